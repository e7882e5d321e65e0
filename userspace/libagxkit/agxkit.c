/* SPDX-License-Identifier: MIT */
/* The public interface: pipeline/, with owned objects and an error for each thread. */
#include "libagxkit/agxkit.h"

#include <sys/queue.h>

#include "pipeline/pipeline.h"

struct agxkit_device {
	struct gpu_device gpu;
	struct pipe_context *context;
	LIST_HEAD(, agxkit_buffer) buffers;
	LIST_HEAD(, agxkit_target) targets;
	LIST_HEAD(, agxkit_program) programs;
};

struct agxkit_buffer {
	struct agxkit_device *device;
	LIST_ENTRY(agxkit_buffer) link;
	struct gpu_buffer *memory;
};

struct agxkit_target {
	struct agxkit_device *device;
	LIST_ENTRY(agxkit_target) link;
	struct pipe_target target;
};

struct agxkit_program {
	struct agxkit_device *device;
	LIST_ENTRY(agxkit_program) link;
	struct pipe_state state;
	VEC(struct pipe_descriptor) descriptors;
};

static _Thread_local struct error last_error;

const char *agxkit_error(void)
{
	/* The two are joined once, which empties the first. */
	if (last_error.detail && *last_error.text) {
		error_attach(&last_error, xasprintf("%s\n%s", last_error.text, last_error.detail));
		*last_error.text = '\0';
	}
	return last_error.detail ?: last_error.text;
}

static struct agxkit_device *device_create(const struct gpu_device *gpu)
{
	struct agxkit_device *device = xcalloc(1, sizeof(*device));

	device->gpu = *gpu;
	device->context =
		pipe_context_create(&device->gpu, &(struct pipe_options){ 0 }, &last_error);
	if (device->context)
		return device;
	agxkit_close(device);
	return NULL;
}

struct agxkit_device *agxkit_open(const char *path)
{
	struct gpu_device gpu;

	return gpu_device_open(&gpu, path, &last_error) ? device_create(&gpu) : NULL;
}

struct agxkit_device *agxkit_open_fd(int fd)
{
	struct gpu_device gpu;

	return gpu_device_from_fd(&gpu, fd, &last_error) ? device_create(&gpu) : NULL;
}

#define destroy_all(list, destroy)                                                                 \
	for (__typeof__(LIST_FIRST(list)) it = LIST_FIRST(list), next; it; it = next) {            \
		next = LIST_NEXT(it, link);                                                        \
		destroy(it);                                                                       \
	}

void agxkit_close(struct agxkit_device *device)
{
	if (!device)
		return;
	destroy_all(&device->programs, agxkit_program_destroy);
	destroy_all(&device->targets, agxkit_target_destroy);
	destroy_all(&device->buffers, agxkit_buffer_destroy);
	pipe_context_destroy(device->context);
	gpu_device_close(&device->gpu);
	free(device);
}

bool agxkit_finish(struct agxkit_device *device)
{
	return pipe_flush(device->context, &last_error);
}

struct agxkit_buffer *agxkit_buffer_create(struct agxkit_device *device, const void *data,
					   size_t size_B)
{
	struct gpu_buffer *memory = pipe_buffer_create(device->context, data, size_B, &last_error);

	if (!memory)
		return NULL;

	struct agxkit_buffer *buffer = xcalloc(1, sizeof(*buffer));

	*buffer = (struct agxkit_buffer){ .device = device, .memory = memory };
	LIST_INSERT_HEAD(&device->buffers, buffer, link);
	return buffer;
}

static void unbind(struct agxkit_program *program, const struct gpu_buffer *memory)
{
	struct pipe_state *state = &program->state;
	struct pipe_bindings *bindings = &state->bindings;

	vec_foreach(descriptor, &program->descriptors) {
		if (descriptor->buffer.buffer == memory)
			descriptor->buffer.buffer = NULL;
	}
	for (unsigned i = 0; i < PIPE_MAX_ATTRIBUTES; i++) {
		if (state->attributes[i].slice.buffer == memory)
			state->attributes[i].slice.buffer = NULL;
	}
	for (unsigned i = 0; i < PIPE_MAX_BINDINGS; i++) {
		if (bindings->uniform_buffers[i].buffer == memory)
			bindings->uniform_buffers[i].buffer = bindings->storage_buffers[i].buffer =
				NULL;
	}
}

void agxkit_buffer_destroy(struct agxkit_buffer *buffer)
{
	if (!buffer)
		return;
	for (struct agxkit_program *program = LIST_FIRST(&buffer->device->programs); program;
	     program = LIST_NEXT(program, link))
		unbind(program, buffer->memory);
	pipe_buffer_destroy(buffer->device->context, buffer->memory);
	LIST_REMOVE(buffer, link);
	free(buffer);
}

void *agxkit_buffer_map(struct agxkit_buffer *buffer)
{
	return buffer->memory->map;
}

uint64_t agxkit_buffer_address(const struct agxkit_buffer *buffer)
{
	return buffer->memory->va;
}

struct agxkit_target *agxkit_target_create(struct agxkit_device *device, uint32_t width_px,
					   uint32_t height_px)
{
	struct pipe_target created;

	if (!pipe_target_create(device->context, &created, width_px, height_px, 1, &last_error))
		return NULL;

	struct agxkit_target *target = xcalloc(1, sizeof(*target));

	*target = (struct agxkit_target){ .device = device, .target = created };
	LIST_INSERT_HEAD(&device->targets, target, link);
	return target;
}

void agxkit_target_destroy(struct agxkit_target *target)
{
	if (!target)
		return;
	pipe_target_destroy(target->device->context, &target->target);
	LIST_REMOVE(target, link);
	free(target);
}

bool agxkit_target_clear(struct agxkit_target *target, const float rgba[4])
{
	return pipe_clear(target->device->context, &target->target, rgba, &(float){ 1 },
			  &last_error);
}

bool agxkit_target_read(struct agxkit_target *target, uint8_t *rgba)
{
	return pipe_read_colour(target->device->context, &target->target, 0, rgba, &last_error);
}

struct agxkit_program *agxkit_program_create(struct agxkit_device *device,
					     const struct agxkit_spirv *modules, size_t count)
{
	struct pipe_spirv stages[IR_STAGE_COUNT];

	if (count > ARRAY_SIZE(stages)) {
		error_set(&last_error, ERROR_INPUT, "there are more modules than stages");
		return NULL;
	}
	for (size_t i = 0; i < count; i++) {
		if (modules[i].size_B % sizeof(uint32_t)) {
			error_set(&last_error, ERROR_INPUT,
				  "invalid SPIR-V: %zu bytes are not whole words",
				  modules[i].size_B);
			return NULL;
		}
		stages[i] = (struct pipe_spirv){ modules[i].words,
						 modules[i].size_B / sizeof(uint32_t) };
	}

	struct pipe_program *linked =
		pipe_program_create(device->context, stages, count, &last_error);

	if (!linked)
		return NULL;

	struct agxkit_program *program = xcalloc(1, sizeof(*program));

	program->device = device;
	program->state.program = linked;
	program->state.default_levels = (struct tess_levels){ { 1, 1, 1, 1 }, { 1, 1 } };
	program->state.depth_func = G13_ZS_FUNC_LESS;
	program->state.program_point_size = true;
	program->state.clip_distances = UINT8_MAX;
	LIST_INSERT_HEAD(&device->programs, program, link);
	return program;
}

void agxkit_program_destroy(struct agxkit_program *program)
{
	if (!program)
		return;
	pipe_program_destroy(program->state.program);
	vec_free(&program->descriptors);
	LIST_REMOVE(program, link);
	free(program);
}

bool agxkit_program_set_uniform(struct agxkit_program *program, const char *name,
				const void *values, size_t size_B)
{
	if (size_B % sizeof(uint32_t) || size_B > UINT32_MAX)
		return error_set(&last_error, ERROR_INPUT, "uniform %s cannot take %zu bytes", name,
				 size_B);
	return pipe_program_set_uniform(program->state.program, name, values,
					size_B / sizeof(uint32_t), &last_error);
}

static bool same_device(const struct agxkit_program *program, const struct agxkit_device *device)
{
	return program->device == device ||
	       error_set(&last_error, ERROR_INPUT, "the objects belong to different devices");
}

static bool to_slice(const struct agxkit_program *program, const struct agxkit_buffer *buffer,
		     struct pipe_slice *slice)
{
	if (buffer && !same_device(program, buffer->device))
		return false;
	slice->buffer = buffer ? buffer->memory : NULL;
	return true;
}

bool agxkit_program_set_attribute(struct agxkit_program *program, uint32_t location,
				  struct agxkit_buffer *buffer, uint32_t components,
				  size_t offset_B, uint32_t stride_B)
{
	struct pipe_attribute attribute = {
		.slice.offset_B = offset_B,
		.stride_B = stride_B,
		.components = components,
	};

	if (location >= PIPE_MAX_ATTRIBUTES)
		return error_set(&last_error, ERROR_INPUT, "attribute %u: locations go up to %u",
				 location, PIPE_MAX_ATTRIBUTES - 1);
	if (!to_slice(program, buffer, &attribute.slice))
		return false;
	program->state.attributes[location] = attribute;
	return true;
}

bool agxkit_program_set_buffer(struct agxkit_program *program, uint32_t binding,
			       struct agxkit_buffer *buffer)
{
	struct pipe_bindings *bindings = &program->state.bindings;

	if (binding >= PIPE_MAX_BINDINGS)
		return error_set(&last_error, ERROR_INPUT, "binding %u: bindings go up to %u",
				 binding, PIPE_MAX_BINDINGS - 1);
	return to_slice(program, buffer, &bindings->uniform_buffers[binding]) &&
	       to_slice(program, buffer, &bindings->storage_buffers[binding]);
}

bool agxkit_program_set_descriptor(struct agxkit_program *program, uint32_t set, uint32_t binding,
				   uint32_t element, struct agxkit_buffer *buffer)
{
	struct pipe_descriptor wanted = { .set = set, .binding = binding, .element = element };
	struct pipe_descriptor *place = NULL;
	unsigned last = element;

	if (element >= PIPE_MAX_BINDINGS)
		return error_set(&last_error, ERROR_INPUT, "element %u: elements go up to %u",
				 element, PIPE_MAX_BINDINGS - 1);
	if (!to_slice(program, buffer, &wanted.buffer))
		return false;
	vec_foreach(old, &program->descriptors) {
		if (old->set != set || old->binding != binding)
			continue;
		last = MAX(last, old->element);
		if (old->element == element)
			place = old;
	}
	if (place)
		*place = wanted;
	else
		vec_push(&program->descriptors, wanted);
	program->state.bindings.descriptors = program->descriptors.items;
	program->state.bindings.descriptor_count = program->descriptors.count;
	pipe_program_set_length(program->state.program, set, binding, last + 1);
	return true;
}

bool agxkit_draw(struct agxkit_target *target, struct agxkit_program *program,
		 const struct agxkit_draw *draw)
{
	struct pipe_draw converted = {
		.topology = (enum pipe_topology)draw->topology,
		.first = draw->first,
		.count = draw->count,
		.instances = draw->instances,
		.index_size_B = draw->indices ? sizeof(uint32_t) : 0,
	};

	program->state.target = &target->target;
	program->state.patch_vertices = draw->patch_vertices;
	program->state.depth_test = draw->depth_test;
	return same_device(program, target->device) &&
	       to_slice(program, draw->indices, &converted.indices) &&
	       pipe_draw(program->device->context, &program->state, &converted, &last_error);
}

bool agxkit_dispatch(struct agxkit_program *program, uint32_t x, uint32_t y, uint32_t z)
{
	return pipe_dispatch(program->device->context, program->state.program,
			     &program->state.bindings, (uint32_t[]){ x, y, z }, &last_error);
}
