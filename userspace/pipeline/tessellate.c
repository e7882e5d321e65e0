/* SPDX-License-Identifier: MIT */
/* The tessellator with no stages around it. */
#include "pipeline/context.h"

static uint8_t *heap_map(const struct pipe_context *context, uint64_t va)
{
	return (uint8_t *)context->heap_memory->map + (va - context->heap_memory->va);
}

bool pipe_tessellate(struct pipe_context *context, enum tess_domain domain,
		     enum tess_spacing spacing, enum tess_output output,
		     const struct tess_levels *levels, uint32_t patch_count,
		     struct pipe_tessellation *result, struct error *error)
{
	const struct draw_params template = {
		.values = { .count = patch_count, .instances = 1 },
		.rule = { .least = 1, .step = 1 },
		.patch_B = sizeof(*levels),
		.patches_per_group = 1,
		.tess = { .levels_stride_B = sizeof(*levels),
			  .spacing = spacing,
			  .output = output },
	};
	struct recording recording;

	if (!pipe_flush(context, error) ||
	    !recording_begin(&recording, context, &template, true, error))
		return false;
	recording.path = context->options.tess_path ?: PIPE_TESS_VDM;
	recording.domain = domain;
	if (!recording_set_up(&recording, error))
		return false;

	const struct draw_params *params = recording.params;

	if (patch_count)
		memcpy(heap_map(context, params->tess.levels), levels,
		       patch_count * sizeof(*levels));
	if (!recording_tessellate(&recording, error) || !batch_run_compute(context, error))
		return false;

	*result = (struct pipe_tessellation){
		.heap = context->heap_memory->map,
		.heap_va = context->heap_memory->va,
		.heap_size_B = (uint64_t)context->heap.size * HEAP_UNIT_B,
		.slots = params->has_slots ? heap_map(context, params->tess.slots) : NULL,
		.counts = params->has_slots ? NULL :
					      (uint32_t *)heap_map(context, params->tess.counts),
		.draw = params->tess_draw,
	};
	return true;
}
