// SPDX-License-Identifier: MIT
/*
 * The CDM (compute data master) runs a compute command: a dispatch for each Launch block.
 *
 * - A direct Launch counts threads, not workgroups, so the last workgroup on an axis may be
 *   partial. Of the indirect forms, one counts workgroups, and the other threads (implied by Mesa's
 *   libagx/libagx_dgc.h).
 * - A workgroup's threads fill SIMD groups of 32 in order, with x changing fastest (assumed).
 * - Dispatches run one after another here. On the hardware they overlap, about two to a core,
 *   unless a Barrier parts them (measured on an M1 Max). Only the checker sees a missing one.
 */

#include "model/core/wave.h"
#include "model/front/stream.h"

#define MAX_WORKGROUP 1024
#define MAX_WORKGROUPS BIT(62)
#define MAX_TEXTURES 256

struct dispatch {
	const struct shader *shader;
	uint64_t threads[3], groups[3];
	uint32_t local[3];
};

/* Exact for the numbers in a workgroup, and unlike an integer division it vectorises. */
INLINE int quotient(int dividend, int divisor)
{
	return (dividend + 0.5f) / divisor;
}

static VECTORISED void assign_threads(struct wave *restrict wave, const struct dispatch *dispatch,
				      const uint32_t group[3], const uint32_t size[3],
				      unsigned first)
{
	const struct g13_usc_shared *shared = &dispatch->shader->shared;

	foreach_lane(i) {
		int row = quotient(first + i, size[0]), slice = quotient(row, size[1]);

		wave->local[0][i] = first + i - row * size[0];
		wave->local[1][i] = row - slice * size[1];
		wave->local[2][i] = slice;
	}
	for (unsigned axis = 0; axis < 3; axis++) {
		wave->group[axis] = group[axis];
		wave->group_size[axis] = size[axis];
		wave->launch_size[axis] = dispatch->local[axis];
		foreach_lane(i)
			wave->global[axis][i] =
				group[axis] * dispatch->local[axis] + wave->local[axis][i];
	}
	wave->simd_group = first / LANES;
	wave->local_memory_B = shared->enable ? shared->size_B : 0;
	wave->tile = shader_tile(dispatch->shader);
}

static void run_workgroup(struct worker *worker, void *context, uint64_t index)
{
	struct dispatch *dispatch = context;
	const struct shader *shader = dispatch->shader;
	uint32_t group[3], size[3], waiting = 0;

	/* The last workgroup on each axis may be partial. */
	for (unsigned axis = 0; axis < 3; index /= dispatch->groups[axis++]) {
		group[axis] = index % dispatch->groups[axis];
		size[axis] = MIN(dispatch->local[axis],
				 dispatch->threads[axis] -
					 (uint64_t)group[axis] * dispatch->local[axis]);
	}

	unsigned threads = size[0] * size[1] * size[2];

	observe(worker, EVENT_WORKGROUP, .shader = shader);

	/*
	 * With no barrier, each SIMD group ends before the next starts, so they can share one wave.
	 */
	for (unsigned first = 0; first < threads; first += LANES) {
		unsigned slot = shader->program->has_barrier ? first / LANES : 0;
		struct wave *wave =
			wave_start_main(worker, slot, shader, MIN(threads - first, LANES));

		assign_threads(wave, dispatch, group, size, first);
		if (wave_run(wave))
			waiting |= BIT(slot);
	}
	while (waiting) {
		observe(worker, EVENT_BARRIER, .threads = threads, .waiting = waiting);
		foreach_bit(slot, waiting)
			if (!wave_run(worker->waves[slot]))
				waiting &= ~BIT(slot);
	}
}

/* Gives the number of workgroups. */
static uint64_t read_grid(struct worker *worker, struct stream *stream, struct dispatch *dispatch)
{
	struct g13_cdm_size grid, local;

	cdm_take_grid(stream, &grid, &local);

	unsigned __int128 threads = (unsigned __int128)local.x * local.y * local.z, groups = 1;

	if (!grid.x || !grid.y || !grid.z)
		return 0;
	if (!threads || threads > MAX_WORKGROUP)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "a workgroup of %u x %u x %u threads",
			     local.x, local.y, local.z);

	for (unsigned axis = 0; axis < 3; axis++) {
		uint64_t size = dispatch->local[axis] =
			(uint32_t[]){ local.x, local.y, local.z }[axis];

		dispatch->threads[axis] =
			(uint32_t[]){ grid.x, grid.y, grid.z }[axis] *
			(stream->launch.mode == G13_CDM_MODE_INDIRECT_GLOBAL ? size : 1);
		dispatch->groups[axis] = DIV_ROUND_UP(dispatch->threads[axis], size);
		groups *= dispatch->groups[axis];
	}
	if (groups > MAX_WORKGROUPS)
		worker_fault(worker, MODEL_FAULT_TIMEOUT, "a grid of %u x %u x %u would never end",
			     grid.x, grid.y, grid.z);
	return groups;
}

static void launch(struct worker *worker, struct stream *stream, void *shader_memory)
{
	struct dispatch dispatch = { 0 };
	uint64_t groups = read_grid(worker, stream, &dispatch);

	if (groups) {
		dispatch.shader =
			shader_load(worker, shader_memory,
				    shader_request_from(MODEL_STAGE_COMPUTE, stream->launch,
							stream->launch.pipeline));
		observe(worker, EVENT_LAUNCH, .shader = dispatch.shader,
			.threads = dispatch.local[0] * dispatch.local[1] * dispatch.local[2]);
		worker_parallel_for(worker, groups, run_workgroup, &dispatch);
	}
	observe(worker, EVENT_LAUNCH_END);
}

void cdm_run(struct worker *worker)
{
	struct stream stream = front_open(worker, worker->job->compute->cdm_ctrl_stream_base);
	void *shader_memory = worker_alloc(
		worker, shader_size_B((struct shader_request){ .texture_count = MAX_TEXTURES }));

	/* Dispatches already run one after another, so a Barrier has nothing to do. */
	while (front_next(&stream))
		if (stream.block == BLOCK_LAUNCH)
			launch(worker, &stream, shader_memory);
}
