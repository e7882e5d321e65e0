/* SPDX-License-Identifier: MIT */
#include "pipeline/context.h"
#include "util/tree.h"

#define DEFAULT_HEAP_B (128u << 20)
#define DEFAULT_TIMEOUT_MS (10 * 60 * 1000)

struct pipe_context *pipe_context_create(const struct gpu_device *device,
					 const struct pipe_options *options, struct error *error)
{
	struct pipe_context *context = xcalloc(1, sizeof(*context));
	struct pipe_options *own = &context->options;

	*own = *options;
	own->heap_max_B = MIN(own->heap_max_B ?: HEAP_MAX_B, HEAP_MAX_B);
	own->heap_size_B = MIN(own->heap_size_B ?: DEFAULT_HEAP_B, own->heap_max_B);
	own->timeout_ms = own->timeout_ms ?: DEFAULT_TIMEOUT_MS;
	cmd_pool_init(&context->data, &context->vm, 0);
	cmd_pool_init(&context->usc, &context->vm, GPU_BUFFER_USC);
	cmd_pool_init(&context->code, &context->vm, GPU_BUFFER_USC);
	batch_reset(context);

	if (gpu_vm_create(&context->vm, device, error) &&
	    gpu_queue_create(&context->queue, &context->vm, error))
		return context;
	pipe_context_destroy(context);
	return NULL;
}

void pipe_context_destroy(struct pipe_context *context)
{
	if (!context)
		return;
	batch_reset(context);
	for (unsigned i = 0; i < TILE_PROGRAM_COUNT; i++) {
		gpu_buffer_destroy(context->tile_programs[i][false].code);
		gpu_buffer_destroy(context->tile_programs[i][true].code);
	}
	for (unsigned kind = 0; kind < ARRAY_SIZE(context->scratch); kind++)
		cmd_scratch_finish(&context->scratch[kind]);
	gpu_buffer_destroy(context->heap_memory);
	gpu_buffer_destroy(context->gpu_heap);
	vec_free(&context->kernels);
	tree_forget(&context->buffers);
	cmd_pool_finish(&context->code);
	cmd_pool_finish(&context->usc);
	cmd_pool_finish(&context->data);
	gpu_queue_destroy(&context->queue);
	gpu_vm_destroy(&context->vm);
	free(context);
}

static int compare_pointers(const void *a, const void *b)
{
	return COMPARE((uintptr_t)a, (uintptr_t)b);
}

struct gpu_buffer *pipe_buffer_create(struct pipe_context *context, const void *data,
				      uint64_t size_B, struct error *error)
{
	struct gpu_buffer *buffer = gpu_buffer_create(&context->vm, size_B, 0, error);

	if (buffer && !tsearch(buffer, &context->buffers, compare_pointers))
		out_of_memory();
	if (buffer && data)
		memcpy(buffer->map, data, size_B);
	return buffer;
}

void pipe_buffer_destroy(struct pipe_context *context, struct gpu_buffer *buffer)
{
	tdelete(buffer, &context->buffers, compare_pointers);
	if (batch_is_empty(&context->batch))
		gpu_buffer_destroy(buffer);
	else if (buffer)
		vec_push(&context->retired, buffer);
}
