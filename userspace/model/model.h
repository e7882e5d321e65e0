/* SPDX-License-Identifier: MIT */
/*
 * The G13 model: executes one compute or render command of the asahi UAPI.
 *
 * front/ walks the command's streams, core/ runs shaders, raster/ turns vertices into tiles of
 * pixels, texture/ and format/ read and write images, and memory/ translates addresses. Whatever
 * only watches is outside the model, behind observer.h.
 *
 * A comment that states a rule of the hardware also gives its evidence:
 * - "Measured": someone ran it on a chip. docs/model.md says who, and on which.
 * - "Implied by Mesa": Mesa's driver, which is conformant on the hardware, relies on it. File names
 *   are under Mesa's src/asahi/; agx_state.c is in src/gallium/drivers/asahi/.
 * - "Assumed": Mesa works with it, but no source says that the hardware does the same.
 */
#pragma once

#include <drm/asahi_drm.h>
#include <stdatomic.h>

#include "model/fault.h"

#define MODEL_PAGE_B 16384
#define MODEL_MAX_WORKERS 256
#define MODEL_MAX_OBSERVERS 8

/*
 * A GPU address space. `translate` gives the mapping around an address, or false. It is called
 * from several threads at once.
 *
 * The model caches translations until `*epoch` changes. To revoke pages mid-job, remove them,
 * then increment the epoch, and keep their host memory mapped until model_run() returns: an
 * access under way may still complete.
 */
struct model_memory {
	void *context;
	bool (*translate)(void *context, uint64_t address, struct model_mapping *mapping);
	const atomic_uint *epoch;

	/* Optional: whether the address was unbound after this job was submitted. */
	bool (*was_unbound)(void *context, uint64_t address);

	/* A host page is absent until something touches it, as in a memfd. */
	bool lazily_filled;
};

struct model_job {
	/* Exactly one is set. Timestamps are the caller's to write. */
	const struct drm_asahi_cmd_compute *compute;
	const struct drm_asahi_cmd_render *render;

	uint64_t usc_exec_base;
	struct model_memory memory;

	/* Optional. Without it no helper program runs, and nothing is checked against a chip. */
	const struct drm_asahi_params_global *chip;

	bool soft_faults; /* unmapped shader loads give 0 and stores vanish */

	/* Forces a partial render after about this many primitives. 0 waits for memory to fill. */
	uint32_t partial_render_primitives;
	size_t tiler_memory_B; /* 0 for the default */

	/* Once a shader that writes memory is loaded, work runs in order, as on one thread. */
	bool repeatable;

	/* Compressed images are stored without encoding, as in captures that lack the flag for it.
	 */
	bool plain_bodies;

	/* For a debugger: the stream ends after this many blocks, unless it is 0. */
	uint64_t max_blocks;

	const char *name; /* optional; ends each report, as "submit 3, command 1" */

	const atomic_bool *cancel; /* optional; polled */
	unsigned timeout_ms;       /* 0 for none */

	/* Those that are not NULL get each event, in this order. See observer.h. */
	struct observer *observers[MODEL_MAX_OBSERVERS];
};

struct model;

/* `threads` 0 means one per processor. Threads start with the first job that can use them. */
struct model *model_create(unsigned threads);
void model_destroy(struct model *model);

/* Which shaders are compiled for the host. The results are the same. */
enum model_jit {
	MODEL_JIT_HOT, /* those that have run for long, in the background */
	MODEL_JIT_NEVER,
	MODEL_JIT_ALWAYS, /* each before it runs, and it is a fault if that fails */
};

/* At most once, before the first job. `path` is that of agxkit-jit. Without it none are. */
void model_use_compiler(struct model *model, const char *path, enum model_jit which);

/*
 * Runs a job to its end, one at a time per model. On false, `fault` says why it stopped, or if it
 * did not stop, what an observer found first.
 */
bool model_run(struct model *model, const struct model_job *job, struct model_fault *fault);
