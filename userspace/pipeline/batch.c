/* SPDX-License-Identifier: MIT */
/* Submits a batch, reads the heap's flag after the fence, and repeats the batch if it is set. */
#include "pipeline/context.h"

/* A batch that has grown past these is flushed before the next draw. */
#define BATCH_MAX_POOL_B (64u << 20)
#define BATCH_MAX_SCISSORS UINT16_MAX /* PPP state has a 16-bit index */

bool batch_is_empty(const struct batch *batch)
{
	return !batch->has_pass && !batch->cdm.cursor;
}

void batch_reset(struct pipe_context *context)
{
	vec_free(&context->batch.scissors);
	vec_free(&context->batch.undos);
	context->batch = (struct batch){ .cdm.pool = &context->data, .vdm.pool = &context->data };
	cmd_pool_reset(&context->data);
	cmd_pool_reset(&context->usc);
	vec_foreach(buffer, &context->retired)
		gpu_buffer_destroy(*buffer);
	vec_free(&context->retired);
	context->heap_last_used = context->heap.used;
	context->heap.used = context->heap_kept;
}

bool batch_use_target(struct pipe_context *context, const struct pipe_target *target,
		      struct error *error)
{
	struct batch *batch = &context->batch;
	bool is_large = context->data.total_B > BATCH_MAX_POOL_B ||
			batch->scissors.count >= BATCH_MAX_SCISSORS ||
			context->heap.used > context->heap.size / 2;

	if ((is_large || (batch->has_pass && batch->target.depth != target->depth)) &&
	    !pipe_flush(context, error))
		return false;
	batch->has_pass = true;
	batch->target = *target;
	return true;
}

void batch_save(struct batch *batch, void *map, size_t size_B)
{
	memcpy(vec_push(&batch->undos, (struct undo){ .map = map, .size_B = size_B })->saved, map,
	       size_B);
}

static bool submit_once(struct pipe_context *context, const struct gpu_commands *commands,
			bool *overflowed, struct error *error)
{
	struct heap *gpu_heap = context->batch.gpu_uses_heap ? context->gpu_heap->map : NULL;

	if (gpu_heap) {
		*gpu_heap = context->heap;
		gpu_heap->base = gpu_heap->base_va;
	}
	if (!gpu_queue_run(&context->queue, commands, context->options.timeout_ms, error))
		return false;
	if (context->options.on_finished)
		context->options.on_finished(context->options.data, commands);

	*overflowed = gpu_heap && gpu_heap->overflowed;
	if (gpu_heap && !*overflowed)
		context->heap.used = MIN(gpu_heap->used, context->heap.size);
	return true;
}

static bool submit_until_it_fits(struct pipe_context *context, const struct gpu_commands *commands,
				 struct error *error)
{
	bool overflowed;

	if (!cmd_pool_check(&context->data, error) || !cmd_pool_check(&context->usc, error) ||
	    !cmd_pool_check(&context->code, error))
		return false;

	while (submit_once(context, commands, &overflowed, error)) {
		if (!overflowed)
			return true;
		if (context->batch.compute_has_effects && !context->heap_is_held)
			return error_set(error, ERROR_FAILED,
					 "a draw took more of the geometry heap than it can need");
		if (!heap_grow(context, error))
			return false;
		vec_foreach(undo, &context->batch.undos)
			memcpy(undo->map, undo->saved, undo->size_B);
	}
	return false;
}

/* Whether the pass would be run again in full, and that would give what running it once does. */
static bool pass_is_repeatable(const struct batch *batch)
{
	return !batch->compute_has_effects && !batch->render_has_effects && batch->clears_colour &&
	       (batch->clears_depth || !batch->writes_depth);
}

static bool heap_may_fill(const struct pipe_context *context)
{
	const struct batch *batch = &context->batch;
	double room_B = (double)(context->heap.size - context->heap.used) * HEAP_UNIT_B;

	return batch->gpu_uses_heap && (batch->has_indirect_draw || batch->heap_bound_B > room_B);
}

static bool prepare_scratch(struct pipe_context *context, enum cmd_shader_kind kind,
			    struct drm_asahi_helper_program *helper, struct error *error)
{
	return cmd_scratch_prepare(&context->scratch[kind], &context->vm,
				   context->batch.scratch_size_B[kind], helper, error);
}

static bool add_compute(struct pipe_context *context, struct gpu_commands *commands,
			struct error *error)
{
	struct drm_asahi_cmd_compute compute = cmd_cdm_finish(&context->batch.cdm);

	if (!prepare_scratch(context, CMD_SHADER_COMPUTE, &compute.helper, error))
		return false;
	if (context->amend)
		context->amend(context->amend_data, &compute, NULL);
	gpu_commands_add_compute(commands, &compute);
	return true;
}

static bool add_render(struct pipe_context *context, struct gpu_commands *commands,
		       struct drm_asahi_cmd_render *render, struct error *error)
{
	const struct pipe_target *target = &context->batch.target;
	const struct drm_asahi_attachment attachments[] = {
		{ .pointer = target->colour.memory->va, .size = target->colour.memory->size_B },
		{ .pointer = target->depth->va, .size = target->depth->size_B },
	};

	if (!prepare_scratch(context, CMD_SHADER_VERTEX, &render->vertex_helper, error) ||
	    !prepare_scratch(context, CMD_SHADER_FRAGMENT, &render->fragment_helper, error))
		return false;

	/* A vertex shader's stack needs this flag as well as its helper (implied by Mesa). */
	if (render->vertex_helper.binary)
		render->flags |= DRM_ASAHI_RENDER_VERTEX_SCRATCH;
	if (context->amend)
		context->amend(context->amend_data, NULL, render);
	gpu_commands_add_render(commands, render, attachments, ARRAY_SIZE(attachments));
	return true;
}

static bool submit(struct pipe_context *context, bool with_pass, struct error *error)
{
	struct batch *batch = &context->batch;
	struct gpu_commands commands = { 0 };
	struct drm_asahi_cmd_render render;

	if (with_pass && !pass_finish(context, &render, error))
		return false;
	if (with_pass && heap_may_fill(context) && !pass_is_repeatable(batch))
		launch_skip_pass_if_full(context);

	bool ok = (!batch->cdm.cursor || add_compute(context, &commands, error)) &&
		  (!with_pass || add_render(context, &commands, &render, error)) &&
		  (!commands.bytes.count || submit_until_it_fits(context, &commands, error));

	vec_free(&commands.bytes);
	vec_free(&batch->undos);
	batch->cdm = (struct cmd_stream){ .pool = &context->data };
	batch->gpu_uses_heap = batch->compute_has_effects = false;
	return ok;
}

bool batch_run_compute(struct pipe_context *context, struct error *error)
{
	if (submit(context, false, error))
		return true;
	batch_reset(context);
	return false;
}

bool pipe_flush(struct pipe_context *context, struct error *error)
{
	const struct batch *batch = &context->batch;
	bool renders = batch->vdm.cursor || batch->clears_colour || batch->clears_depth;
	bool ok = (!context->options.split_submits || submit(context, false, error)) &&
		  submit(context, renders, error);

	batch_reset(context);
	return ok;
}

bool pipe_clear(struct pipe_context *context, const struct pipe_target *target,
		const float colour[4], const float *depth, struct error *error)
{
	struct batch *batch = &context->batch;

	if ((batch->vdm.cursor && !pipe_flush(context, error)) ||
	    !batch_use_target(context, target, error))
		return false;
	if (colour) {
		batch->clears_colour = true;
		memcpy(batch->clear_colour, colour, sizeof(batch->clear_colour));
	}
	if (depth) {
		batch->clears_depth = true;
		batch->clear_depth = CLAMP(*depth, 0, 1);
	}
	return true;
}
