/* SPDX-License-Identifier: MIT */
/* The heap grows in place, so a batch that found it full is repeated with the same commands. */
#include "pipeline/context.h"

#define GROWTH 4

/* The VDM may fetch past an index buffer that ends where the heap does. */
#define PADDING_B CMD_READ_AHEAD_B

static void heap_follow_memory(struct pipe_context *context)
{
	context->heap.base = (uintptr_t)context->heap_memory->map;
	context->heap.base_va = context->heap_memory->va;
	context->heap.size = (context->heap_memory->size_B - PADDING_B) / HEAP_UNIT_B;
	context->heap.overflowed = false;
}

bool heap_prepare(struct pipe_context *context, struct error *error)
{
	if (context->heap_memory)
		return true;
	if (!context->gpu_heap)
		context->gpu_heap = gpu_buffer_create(&context->vm, sizeof(struct heap), 0, error);
	if (!context->gpu_heap)
		return false;

	context->heap_memory =
		gpu_buffer_create_growable(&context->vm, context->options.heap_size_B + PADDING_B,
					   context->options.heap_max_B + PADDING_B, error);
	if (context->heap_memory)
		heap_follow_memory(context);
	return context->heap_memory;
}

bool heap_grow(struct pipe_context *context, struct error *error)
{
	uint64_t size_B = context->heap_memory->size_B - PADDING_B;

	context->heap.overflowed = false;
	context->heap_was_full = context->heap_is_held || size_B >= context->options.heap_max_B;
	if (context->heap_was_full)
		return error_set(error, ERROR_FAILED,
				 "the geometry heap is full at its limit of %u bytes",
				 context->options.heap_max_B);

	size_B = MIN(size_B * GROWTH, context->options.heap_max_B);
	if (!gpu_buffer_grow(context->heap_memory, size_B + PADDING_B,
			     (uint64_t)context->heap.used * HEAP_UNIT_B, error))
		return error_prefix(error, "the geometry heap is full, and cannot grow: ");
	heap_follow_memory(context);
	return true;
}
