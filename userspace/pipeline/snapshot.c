/* SPDX-License-Identifier: MIT */
/*
 * A copy of the memory that a draw's dispatches can write, to undo an attempt at the draw.
 * Captured vertices are left out, since the next attempt overwrites them.
 */
#include <search.h>

#include "pipeline/context.h"

static void add_slice(struct snapshot *snapshot, struct pipe_slice slice)
{
	if (slice.buffer && slice.offset_B < slice.buffer->size_B)
		vec_push(&snapshot->ranges,
			 (struct saved_range){ .map = (uint8_t *)slice.buffer->map + slice.offset_B,
					       .size_B = slice.buffer->size_B - slice.offset_B });
}

static void add_buffer(const void *node, VISIT visit, void *snapshot)
{
	if (visit == postorder || visit == leaf)
		add_slice(snapshot, (struct pipe_slice){ *(struct gpu_buffer *const *)node, 0 });
}

static void add_bindings(struct snapshot *snapshot, const struct pipe_bindings *bindings)
{
	for (unsigned i = 0; i < PIPE_MAX_BINDINGS; i++) {
		add_slice(snapshot, bindings->storage_buffers[i]);
		add_slice(snapshot, bindings->atomic_buffers[i]);
	}
	for (size_t i = 0; i < bindings->descriptor_count; i++) {
		const struct pipe_image *image = bindings->descriptors[i].texture.image;

		add_slice(snapshot, bindings->descriptors[i].buffer);
		add_slice(snapshot, (struct pipe_slice){ image ? image->memory : NULL, 0 });
	}
}

static bool writes_by_address(const struct pipe_program *program)
{
	for (unsigned stage = 0; stage <= IR_STAGE_GEOMETRY; stage++) {
		const struct ir_info *info = pipe_program_info(program, stage);

		if (info && info->has_addresses && info->used.writes_memory)
			return true;
	}
	return false;
}

bool snapshot_take(struct snapshot *snapshot, const struct draw_job *job, struct error *error)
{
	add_slice(snapshot, job->state->xfb.counters);
	if (snapshot->ranges.count)
		snapshot->ranges.items->size_B = sizeof(struct xfb_counters);

	if (variant_compute_has_effects(job->variant) && writes_by_address(job->state->program))
		twalk_r(job->context->buffers, add_buffer, snapshot);
	else if (variant_compute_has_effects(job->variant))
		add_bindings(snapshot, &job->state->bindings);

	vec_foreach(range, &snapshot->ranges) {
		range->copy = malloc(range->size_B);
		if (!range->copy)
			return error_set(error, ERROR_FAILED,
					 "no memory to copy a buffer of %zu bytes", range->size_B);
		memcpy(range->copy, range->map, range->size_B);
	}
	return true;
}

void snapshot_finish(struct snapshot *snapshot, bool put_back)
{
	vec_foreach(range, &snapshot->ranges) {
		if (put_back)
			memcpy(range->map, range->copy, range->size_B);
		free(range->copy);
	}
	vec_free(&snapshot->ranges);
}
