/* SPDX-License-Identifier: MIT */
/* The G13 model: executes one compute or render command of the asahi UAPI. */
#pragma once

#include <drm/asahi_drm.h>
#include <stdatomic.h>

#include "util/macros.h"

#define MODEL_PAGE_B 16384

/* Whole pages that are contiguous for the GPU and the host, with one set of permissions. */
struct model_mapping {
	uint64_t address;
	uint64_t size_B;
	void *host;
	bool readable, writable;
};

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

enum model_stage {
	MODEL_STAGE_COMPUTE,
	MODEL_STAGE_VERTEX,
	MODEL_STAGE_FRAGMENT,
};

/* What a dispatch, or one half of a draw, cost. Preshaders are included. */
struct model_work {
	enum model_stage stage;
	uint64_t stream_address; /* of the Launch or Index List */
	uint64_t simd_groups;
	uint64_t instructions;        /* counted once per SIMD group */
	uint64_t active_lanes;        /* summed over those instructions */
	uint64_t longest_group;       /* most instructions in one SIMD group */
	uint64_t memory_transactions; /* distinct 128-byte lines, per device access */
	uint64_t stored_B;            /* to device memory by plain stores, summed over lanes */
	unsigned registers;           /* declared, in 16-bit halves */
};

/* What one strict job wrote. */
struct model_writes;

struct model_writes *model_writes_create(void);
void model_writes_destroy(struct model_writes *writes);

/* A thread's x, y and z; a vertex and its instance; or a pixel's x, y and layer. */
struct model_trace {
	bool enable;
	enum model_stage stage;
	uint32_t id[3];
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
	bool strict;      /* fault on what works only by luck */

	/* Forces a partial render after about this many primitives. 0 waits for memory to fill. */
	uint32_t partial_render_primitives;
	size_t tiler_memory_B; /* 0 for the default */

	/* Once a shader that writes memory is loaded, work runs in order, as on one thread. */
	bool repeatable;

	/* Optional, if strict: a new record to fill, and those of jobs that may overlap it. */
	struct model_writes *writes;
	const struct model_writes *const *unordered;
	unsigned unordered_count;

	struct model_trace trace; /* needs report_line */
	const char *name;         /* optional; ends each report, as "submit 3, command 1" */

	const atomic_bool *cancel; /* optional; polled */
	unsigned timeout_ms;       /* 0 for none */

	/* Optional. Called on the thread of model_run(), in stream order. */
	void (*report_work)(void *context, const struct model_work *work);

	/* Optional. Called once for each new feature of the envelope, such as "vdm_link
	 * with_return=1". */
	void (*report_feature)(void *context, const char *feature);

	/* Optional. Gets the trace, and findings that do not stop the job, from any thread. */
	void (*report_line)(void *context, const char *line);
	void *report_context;
};

enum model_fault_kind {
	MODEL_FAULT_NONE,
	MODEL_FAULT_UNMAPPED,
	MODEL_FAULT_PERMISSION,
	MODEL_FAULT_BAD_WORD, /* in a stream, state record or descriptor */
	MODEL_FAULT_BAD_INSTRUCTION,
	MODEL_FAULT_UNIMPLEMENTED,
	MODEL_FAULT_STRICT,
	MODEL_FAULT_TIMEOUT,
	MODEL_FAULT_CANCELLED,
};

struct model_fault {
	enum model_fault_kind kind;
	uint64_t address; /* of the access or word, if there is one */
	bool write;
	uint64_t stream_address; /* the block being executed, and its first word */
	uint32_t stream_word;
	uint64_t pc;     /* 0 outside a shader */
	char text[1536]; /* all of the above, as one line for the user */
};

struct model;

/* `threads` 0 means one per processor. Threads start with the first job that can use them. */
struct model *model_create(unsigned threads);
void model_destroy(struct model *model);

/* Runs a job to its end, one at a time per model. On false, `fault` says why it stopped. */
bool model_run(struct model *model, const struct model_job *job, struct model_fault *fault);
