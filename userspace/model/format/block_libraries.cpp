// SPDX-License-Identifier: MIT
#include "model/format/block_libraries.h"

#include <squish.h>

void s3tc_decode(const uint8_t *block, unsigned number, uint8_t texels[16][4])
{
	static const int flags[] = { squish::kDxt1, squish::kDxt3, squish::kDxt5 };

	squish::Decompress(texels[0], block, flags[number - 1]);
}

#ifdef HAVE_ASTCENC

#define ASTCENC_DYNAMIC_LIBRARY
#include <astcenc.h>

#define ASTC_BLOCK_B 16

struct astc_decoder {
	astcenc_context *context;
	unsigned width, height;
};

astc_decoder *astc_create(astc_profile profile, unsigned width, unsigned height)
{
	static const astcenc_profile profiles[] = { ASTCENC_PRF_LDR, ASTCENC_PRF_LDR_SRGB,
						    ASTCENC_PRF_HDR };
	astcenc_config config;
	astcenc_context *context;

	if (astcenc_config_init(profiles[profile], width, height, 1, ASTCENC_PRE_FASTEST,
				ASTCENC_FLG_DECOMPRESS_ONLY, &config) != ASTCENC_SUCCESS ||
	    astcenc_context_alloc(&config, 1, &context) != ASTCENC_SUCCESS)
		return nullptr;
	return new astc_decoder{ context, width, height };
}

void astc_destroy(astc_decoder *decoder)
{
	if (decoder)
		astcenc_context_free(decoder->context);
	delete decoder;
}

void astc_decode(astc_decoder *decoder, const uint8_t *block, float *texels)
{
	const astcenc_swizzle rgba = { ASTCENC_SWZ_R, ASTCENC_SWZ_G, ASTCENC_SWZ_B, ASTCENC_SWZ_A };
	void *slice = texels;
	astcenc_image image = { decoder->width, decoder->height, 1, ASTCENC_TYPE_F32, &slice };

	/* It fails only for bad arguments, whatever the block holds. */
	astcenc_decompress_image(decoder->context, block, ASTC_BLOCK_B, &image, &rgba, 0);
	astcenc_decompress_reset(decoder->context);
}

#else

astc_decoder *astc_create(astc_profile, unsigned, unsigned)
{
	return nullptr;
}

void astc_destroy(astc_decoder *)
{
}

void astc_decode(astc_decoder *, const uint8_t *, float *)
{
}

#endif
