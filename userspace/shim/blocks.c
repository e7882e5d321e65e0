// SPDX-License-Identifier: MIT
/*
 * The model's decoders for S3TC and ASTC, loaded at their first use. They bring libstdc++ and
 * libgomp, and a client with its own copies of those would otherwise be given the host's.
 */
#include <dlfcn.h>
#include <libgen.h>

#include "model/format/block_libraries.h"
#include "shim/process.h"
#include "util/limit.h"

static void *module;

static void load(void)
{
	Dl_info shim;
	char *path = dladdr(&module, &shim) ? realpath(shim.dli_fname, NULL) : NULL;
	char *beside = xasprintf("%s/libagxkit-blocks.so", dirname(path));

	module = dlopen(beside, RTLD_NOW | RTLD_LOCAL);
	if (!module)
		limit_reached(ENOMEM, "cannot decode a compressed texture: %s", dlerror());
	free(beside);
	free(path);
}

static void *find(const char *name)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return dlsym(module, name);
}

#define LOADED(name)                                                                               \
	({                                                                                         \
		static void *_Atomic loaded_;                                                      \
		if (!loaded_)                                                                      \
			loaded_ = find(#name);                                                     \
		(__typeof__(name) *)loaded_;                                                       \
	})

void s3tc_decode(const uint8_t *block, unsigned number, uint8_t texels[16][4])
{
	LOADED(s3tc_decode)(block, number, texels);
}

struct astc_decoder *astc_create(enum astc_profile profile, unsigned width, unsigned height)
{
	return LOADED(astc_create)(profile, width, height);
}

void astc_destroy(struct astc_decoder *decoder)
{
	if (decoder)
		LOADED(astc_destroy)(decoder);
}

void astc_decode(struct astc_decoder *decoder, const uint8_t *block, float *texels)
{
	LOADED(astc_decode)(decoder, block, texels);
}
