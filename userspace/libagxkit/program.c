/* SPDX-License-Identifier: MIT */
/* The public interface's programs, what is bound to them, and their draws and dispatches. */
#include "libagxkit/objects.h"

_Static_assert(sizeof(struct agxkit_capture_counters) == sizeof(struct xfb_counters) &&
		       AGXKIT_CAPTURE_BUFFERS == PIPE_MAX_XFB_BUFFERS,
	       "the kernels write the public struct");
_Static_assert((int)AGXKIT_ONE_MINUS_DST_ALPHA == PIPE_BLEND_ONE_MINUS_DST_ALPHA,
	       "the blend factors have the same numbers");

static void unbind(struct agxkit_program *program, const struct gpu_buffer *memory)
{
	struct pipe_state *state = &program->state;
	struct pipe_bindings *bindings = &state->bindings;

	vec_foreach(descriptor, &program->descriptors) {
		if (descriptor->buffer.buffer == memory)
			descriptor->buffer.buffer = NULL;
		if (descriptor->texture.image && descriptor->texture.image->memory == memory)
			descriptor->texture.image = NULL;
	}
	for (unsigned i = 0; i < PIPE_MAX_XFB_BUFFERS; i++) {
		if (state->xfb.buffers[i].buffer == memory)
			state->xfb.buffers[i].buffer = NULL;
	}
	if (state->xfb.counters.buffer == memory)
		state->xfb.counters.buffer = NULL;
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

void programs_unbind(struct agxkit_device *device, const struct gpu_buffer *memory)
{
	for (struct agxkit_program *program = LIST_FIRST(&device->programs); program;
	     program = LIST_NEXT(program, link))
		unbind(program, memory);
}

struct agxkit_program *agxkit_program_create(struct agxkit_device *device,
					     const struct agxkit_spirv *modules, size_t count)
{
	struct pipe_spirv stages[IR_STAGE_COUNT];

	if (!given(device) || !given(modules))
		return NULL;
	if (count > ARRAY_SIZE(stages)) {
		error_set(&last_error, ERROR_INPUT, "there are more modules than stages");
		return NULL;
	}
	for (size_t i = 0; i < count; i++) {
		if (modules[i].size_B && !given(modules[i].words))
			return NULL;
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
	if (!given(program) || !given(name) || (size_B && !given(values)))
		return false;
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

	if (!given(program))
		return false;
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
	if (!given(program))
		return false;

	struct pipe_bindings *bindings = &program->state.bindings;

	if (binding >= PIPE_MAX_BINDINGS)
		return error_set(&last_error, ERROR_INPUT, "binding %u: bindings go up to %u",
				 binding, PIPE_MAX_BINDINGS - 1);
	return to_slice(program, buffer, &bindings->uniform_buffers[binding]) &&
	       to_slice(program, buffer, &bindings->storage_buffers[binding]);
}

static bool set_descriptor(struct agxkit_program *program, struct pipe_descriptor wanted)
{
	struct pipe_descriptor *place = NULL;
	unsigned last = wanted.element;

	if (wanted.element >= PIPE_MAX_BINDINGS)
		return error_set(&last_error, ERROR_INPUT, "element %u: elements go up to %u",
				 wanted.element, PIPE_MAX_BINDINGS - 1);
	vec_foreach(old, &program->descriptors) {
		if (old->set != wanted.set || old->binding != wanted.binding ||
		    old->only != wanted.only)
			continue;
		last = MAX(last, old->element);
		if (old->element == wanted.element)
			place = old;
	}
	if (place)
		*place = wanted;
	else
		vec_push(&program->descriptors, wanted);
	program->state.bindings.descriptors = program->descriptors.items;
	program->state.bindings.descriptor_count = program->descriptors.count;
	pipe_program_set_length(program->state.program, wanted.set, wanted.binding, last + 1);
	return true;
}

bool agxkit_program_set_descriptor(struct agxkit_program *program, uint32_t set, uint32_t binding,
				   uint32_t element, struct agxkit_buffer *buffer)
{
	struct pipe_descriptor wanted = { set, binding, element, .only = PIPE_ONLY_BUFFERS };

	return given(program) && to_slice(program, buffer, &wanted.buffer) &&
	       set_descriptor(program, wanted);
}

bool agxkit_program_set_texture(struct agxkit_program *program, uint32_t set, uint32_t binding,
				uint32_t element, struct agxkit_texture *texture, unsigned sampling)
{
	enum g13_filter filter = sampling & AGXKIT_LINEAR ? G13_FILTER_LINEAR : G13_FILTER_NEAREST;
	enum g13_wrap wrap = sampling & AGXKIT_REPEAT ? G13_WRAP_REPEAT : G13_WRAP_CLAMP_TO_EDGE;
	struct pipe_descriptor wanted = { set, binding, element, .only = PIPE_ONLY_TEXTURES };

	if (!given(program))
		return false;
	if (sampling & ~(AGXKIT_LINEAR | AGXKIT_REPEAT))
		return error_set(&last_error, ERROR_INPUT, "%#x has unknown sampling flags",
				 sampling);
	if (sampling & AGXKIT_LINEAR && texture && pipe_format_has_integers(texture->image.format))
		return error_set(&last_error, ERROR_INPUT,
				 "a texture of integers cannot be filtered");
	wanted.texture.image = texture ? &texture->image : NULL;
	wanted.texture.sampler = (struct g13_sampler){
		.max_lod_64ths = PIPE_MAX_LOD_64THS,
		.magnify = filter,
		.minify = filter,
		.mip_filter =
			sampling & AGXKIT_LINEAR ? G13_MIP_FILTER_LINEAR : G13_MIP_FILTER_NEAREST,
		.wrap_s = wrap,
		.wrap_t = wrap,
		.wrap_r = wrap,
		.compare = G13_COMPARE_LEQUAL,
	};
	return (!texture || same_device(program, texture->device)) &&
	       set_descriptor(program, wanted);
}

bool agxkit_program_set_blend(struct agxkit_program *program, enum agxkit_factor source,
			      enum agxkit_factor destination)
{
	if (!given(program))
		return false;
	if (MAX((unsigned)source, (unsigned)destination) > AGXKIT_ONE_MINUS_DST_ALPHA)
		return error_set(&last_error, ERROR_INPUT, "there is no such blend factor");
	program->state.blend = source != AGXKIT_ONE || destination != AGXKIT_ZERO;
	program->state.blend_src = (enum pipe_blend_factor)source;
	program->state.blend_dst = (enum pipe_blend_factor)destination;
	return true;
}

bool agxkit_program_set_capture(struct agxkit_program *program, struct agxkit_buffer *counters,
				struct agxkit_buffer *const *buffers, size_t count)
{
	__typeof__(program->state.xfb) xfb = {};

	if (!given(program) || (count && !given(buffers)))
		return false;
	if (count > AGXKIT_CAPTURE_BUFFERS)
		return error_set(&last_error, ERROR_INPUT, "%zu capture buffers: the limit is %u",
				 count, AGXKIT_CAPTURE_BUFFERS);
	if (count && !counters)
		return error_set(&last_error, ERROR_INPUT,
				 "capture buffers need a buffer of counters");

	unsigned needed = count ? pipe_program_xfb_buffers(program->state.program) : 0;

	if (count && !needed)
		return error_set(&last_error, ERROR_INPUT,
				 "the program has no output with an xfb_offset to capture");
	for (size_t i = 0; i < count; i++) {
		if (!to_slice(program, buffers[i], &xfb.buffers[i]))
			return false;
	}
	if (!to_slice(program, counters, &xfb.counters))
		return false;
	program->state.xfb = xfb;
	program->capture_buffers = needed;
	return true;
}

/* This waits for the draw, since a buffer may be destroyed before then. */
static bool check_capture(const struct agxkit_program *program)
{
	foreach_bit(i, program->capture_buffers) {
		if (!program->state.xfb.buffers[i].buffer)
			return error_set(&last_error, ERROR_INPUT,
					 "no buffer is bound for the outputs with xfb_buffer = %u",
					 (unsigned)i);
	}
	return !program->capture_buffers || program->state.xfb.counters.buffer ||
	       error_set(&last_error, ERROR_INPUT, "the capture's counters have been destroyed");
}

/* What a pass has drawn is still in the tile buffer, so a texture would give older pixels. */
static bool check_feedback(const struct agxkit_target *target, const struct agxkit_program *program)
{
	vec_foreach(descriptor, &program->descriptors) {
		if (descriptor->texture.image == &target->texture.image)
			return error_set(&last_error, ERROR_INPUT,
					 "the target is also the texture at set %u, binding %u",
					 descriptor->set, descriptor->binding);
	}
	return true;
}

static bool record_draw(struct agxkit_target *target, struct agxkit_program *program,
			const struct agxkit_draw *draw, struct pipe_draw converted)
{
	converted.topology = (enum pipe_topology)draw->topology;
	converted.index_size_B = draw->indices ? sizeof(uint32_t) : 0;
	program->state.target = &target->target;
	program->state.patch_vertices = draw->patch_vertices;
	program->state.depth_test = draw->depth_test;
	return same_device(program, target->device) && check_feedback(target, program) &&
	       check_capture(program) && to_slice(program, draw->indices, &converted.indices) &&
	       pipe_draw(program->device->context, &program->state, &converted, &last_error);
}

bool agxkit_draw(struct agxkit_target *target, struct agxkit_program *program,
		 const struct agxkit_draw *draw)
{
	return given(target) && given(program) && given(draw) &&
	       record_draw(target, program, draw,
			   (struct pipe_draw){ .first = draw->first,
					       .count = draw->count,
					       .instances = draw->instances });
}

bool agxkit_draw_indirect(struct agxkit_target *target, struct agxkit_program *program,
			  const struct agxkit_draw *draw, struct agxkit_buffer *record,
			  size_t offset_B)
{
	struct pipe_draw converted = { .indirect.offset_B = offset_B };

	return given(target) && given(program) && given(draw) && given(record) &&
	       to_slice(program, record, &converted.indirect) &&
	       record_draw(target, program, draw, converted);
}

bool agxkit_dispatch(struct agxkit_program *program, uint32_t x, uint32_t y, uint32_t z)
{
	return given(program) &&
	       pipe_dispatch(program->device->context, program->state.program,
			     &program->state.bindings, (uint32_t[]){ x, y, z }, &last_error);
}
