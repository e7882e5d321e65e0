/* SPDX-License-Identifier: MIT */
/* Fills a shader's table and descriptors from the state of one draw or dispatch. */
#include <math.h>

#include "pipeline/context.h"

uint32_t slice_size_B(const struct pipe_slice *slice)
{
	if (!slice->buffer || slice->offset_B > slice->buffer->size_B)
		return 0;
	return MIN(slice->buffer->size_B - slice->offset_B, UINT32_MAX - 3);
}

const struct pipe_attribute *state_attribute(const struct pipe_state *state, unsigned location)
{
	return location == EDGE_FLAG_ATTRIBUTE ? &state->edge_flags : &state->attributes[location];
}

static const struct ir_resource *push_resource(const struct bind_sources *sources,
					       const struct push *push)
{
	return &sources->program->stages[push->stage]->info.resources.items[push->index];
}

static const struct pipe_slice *find_buffer(const struct bind_sources *sources,
					    const struct push *push, struct error *error)
{
	const struct ir_resource *resource = push_resource(sources, push);
	const struct pipe_slice *const tables[] = {
		[IR_RESOURCE_UNIFORM_BUFFER] = sources->bindings->uniform_buffers,
		[IR_RESOURCE_STORAGE_BUFFER] = sources->bindings->storage_buffers,
		[IR_RESOURCE_ATOMIC_COUNTERS] = sources->bindings->atomic_buffers,
		[IR_RESOURCE_TEXTURE] = NULL,
	};
	const struct pipe_slice *table = tables[resource->kind];
	unsigned binding = program_binding(sources->program, resource, push->element);

	if (!table || binding >= PIPE_MAX_BINDINGS || !table[binding].buffer)
		error_set(error, ERROR_INPUT, "no buffer is bound for %s, at binding %u",
			  resource->name, binding);
	else if (slice_size_B(&table[binding]) < resource->size_B ||
		 table[binding].offset_B % sizeof(uint32_t))
		error_set(error, ERROR_INPUT,
			  "%s needs %u bytes at an offset of whole words, but binding %u has %u",
			  resource->name, resource->size_B, binding, slice_size_B(&table[binding]));
	else
		return &table[binding];
	return NULL;
}

static const struct pipe_texture *bound_texture(const struct bind_sources *sources,
						const struct push *push)
{
	unsigned binding =
		program_binding(sources->program, push_resource(sources, push), push->element);

	return binding < PIPE_MAX_TEXTURES && sources->bindings->textures[binding].image ?
		       &sources->bindings->textures[binding] :
		       NULL;
}

static const struct pipe_texture *find_texture(const struct bind_sources *sources,
					       const struct used_texture *used, struct error *error)
{
	const struct ir_resource *resource = push_resource(sources, &used->source);
	const struct pipe_texture *texture = bound_texture(sources, &used->source);

	if (texture && image_is_sampled_as(texture->image, used->dim))
		return texture;
	error_set(error, ERROR_INPUT, "no texture%s is bound for %s, at binding %u",
		  texture ? " of the right shape" : "", resource->name,
		  program_binding(sources->program, resource, used->source.element));
	return NULL;
}

static uint64_t attribute_value(struct pipe_context *context,
				const struct pipe_attribute *attribute, enum push_kind kind)
{
	static const uint32_t zeros[4];
	uint32_t size_B = slice_size_B(&attribute->slice);
	uint32_t element_B = attribute->components * sizeof(uint32_t);
	bool has_elements = attribute->slice.buffer && size_B >= element_B;

	switch (kind) {
	case PUSH_ATTRIBUTE_STRIDE:
		return attribute->stride_B;
	case PUSH_ATTRIBUTE_DIVISOR:
		return attribute->divisor;
	case PUSH_ATTRIBUTE_LAST:
		return has_elements && attribute->stride_B ?
			       (size_B - element_B) / attribute->stride_B :
			       0;
	default:
		if (has_elements)
			return attribute->slice.buffer->va + attribute->slice.offset_B;
		return cmd_pool_upload(&context->data,
				       attribute->slice.buffer ? zeros : attribute->constant,
				       sizeof(zeros));
	}
}

static uint32_t word_at(const void *bytes, size_t offset_B)
{
	uint32_t word;

	memcpy(&word, (const uint8_t *)bytes + offset_B, sizeof(word));
	return word;
}

static bool push_value(struct pipe_context *context, const struct bind_sources *sources,
		       const struct push *push, uint64_t *value, struct error *error)
{
	const struct pipe_program *program = sources->program;
	const struct pipe_texture *texture;
	const struct pipe_slice *slice;

	switch (push->kind) {
	case PUSH_UNIFORM_WORD:
		*value = word_at(program->uniforms[push->stage], push->index);
		break;
	case PUSH_UNIFORM_BLOCK:
		*value = cmd_pool_upload(&context->data, program->uniforms[push->stage],
					 program->stages[push->stage]->info.uniforms_size_B);
		break;
	case PUSH_BUFFER:
	case PUSH_BUFFER_SIZE:
		slice = find_buffer(sources, push, error);
		if (!slice)
			return false;
		*value = push->kind == PUSH_BUFFER ? slice->buffer->va + slice->offset_B :
						     slice_size_B(slice);
		break;
	case PUSH_TEXTURE_WIDTH ... PUSH_TEXTURE_LEVELS:
		texture = bound_texture(sources, push);
		*value = texture ? texture_size(texture, push->kind - PUSH_TEXTURE_WIDTH) : 0;
		break;
	case PUSH_ATTRIBUTE:
	case PUSH_ATTRIBUTE_STRIDE:
	case PUSH_ATTRIBUTE_LAST:
	case PUSH_ATTRIBUTE_DIVISOR:
		if (!sources->state)
			return error_set(error, ERROR_INPUT, "a compute shader has no inputs");
		*value = attribute_value(context, state_attribute(sources->state, push->index),
					 push->kind);
		break;
	case PUSH_DEFAULT_LEVEL:
		*value = word_at(&sources->state->default_levels, push->index * sizeof(float));
		break;
	case PUSH_POINT_SIZE:
		*value = float_bits(sources->state->point_size);
		break;
	case PUSH_TARGET_HEIGHT:
		*value = sources->state->target->colour.height_px;
		break;
	case PUSH_WORKGROUP_COUNT:
		*value = sources->workgroups[push->index];
		break;
	}
	return true;
}

static bool bind_table(struct pipe_context *context, const struct hardware_shader *shader,
		       const struct bind_sources *sources, struct cmd_uniforms *uniforms,
		       struct error *error)
{
	struct cmd_ptr table = cmd_pool_alloc(&context->data, shader->table_B);

	memcpy(table.map, &table.va, sizeof(table.va));
	vec_foreach(push, &shader->pushes) {
		uint64_t value = 0;

		if (!push_value(context, sources, push, &value, error))
			return false;
		memcpy((uint8_t *)table.map + push->offset_B, &value, push_size_B(push->kind));
	}
	*uniforms = (struct cmd_uniforms){
		.va = table.va,
		.start_halves = TABLE_START_HALVES,
		.size_halves = MIN(shader->table_B, TABLE_IN_REGISTERS_B) / 2,
	};
	return true;
}

static void push_sampler(uint8_t **cursor, const struct pipe_texture *texture, bool has_borders)
{
	g13_sampler_pack(*cursor, texture->sampler);
	*cursor += G13_SAMPLER_SIZE_B;

	for (unsigned c = 0; has_borders && c < ARRAY_SIZE(texture->border); c++) {
		float value = texture->border[c];
		bool is_unorm = texture->image && texture->image->format == PIPE_RGBA8;

		cmd_push_word(cursor,
			      is_unorm ? (uint32_t)lrintf(fminf(fmaxf(value, 0), 1) * UINT8_MAX) :
					 float_bits(value));
	}
}

static bool bind_textures(struct pipe_context *context, const struct hardware_shader *shader,
			  const struct bind_sources *sources, struct cmd_shader *usc,
			  struct error *error)
{
	const struct pipe_texture *bound[MAX_SHADER_TEXTURES];
	unsigned count = shader->textures.count;

	for (unsigned i = 0; i < count; i++) {
		bound[i] = find_texture(sources, &shader->textures.items[i], error);
		if (!bound[i])
			return false;
		usc->has_borders |= bound[i]->sampler.border == G13_BORDER_CUSTOM;
	}

	struct cmd_ptr textures =
		cmd_pool_alloc(&context->data, (size_t)count * G13_TEXTURE_SIZE_B);
	struct cmd_ptr samplers =
		cmd_pool_alloc(&context->data, ((size_t)count + 1) * (G13_SAMPLER_SIZE_B +
								      G13_BORDER_COLOUR_SIZE_B));
	uint8_t *cursor = samplers.map;

	push_sampler(&cursor, &(struct pipe_texture){ .sampler = fetch_sampler }, usc->has_borders);
	for (unsigned i = 0; i < count; i++) {
		g13_texture_pack((struct g13_texture_packed *)textures.map + i,
				 texture_descriptor(bound[i], shader->textures.items[i].dim));
		push_sampler(&cursor, bound[i], usc->has_borders);
	}
	usc->textures = textures.va;
	usc->texture_count = count;
	usc->samplers = samplers.va;
	usc->sampler_count = count + 1;
	return true;
}

bool bind_shader(struct pipe_context *context, const struct hardware_shader *shader,
		 const struct bind_sources *sources, struct cmd_usc *usc, struct error *error)
{
	struct cmd_shader bound = shader->usc;

	if (!shader->code)
		return true;
	if (sources->draw_values && bound.kind != CMD_SHADER_FRAGMENT)
		bound.uniforms[0] =
			(struct cmd_uniforms){ sources->draw_values, 0, TABLE_START_HALVES };
	if ((shader->pushes.count &&
	     !bind_table(context, shader, sources, &bound.uniforms[1], error)) ||
	    (shader->textures.count && !bind_textures(context, shader, sources, &bound, error)))
		return false;

	unsigned *scratch_B = &context->batch.scratch_size_B[bound.kind];

	*scratch_B = MAX(*scratch_B, bound.scratch_size_B);
	*usc = cmd_usc_build(&context->usc, &bound);
	return true;
}
