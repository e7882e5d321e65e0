/* SPDX-License-Identifier: MIT */
/*
 * Fills a shader's table and descriptors from the state of one draw or dispatch. G13 has no vertex
 * fetch unit (implied by Mesa), so the table also gives each attribute's address, stride and last
 * element, and the shader loads it.
 */
#include "pipeline/context.h"

uint32_t slice_size_B(const struct pipe_slice *slice)
{
	if (!slice->buffer || slice->offset_B > slice->buffer->size_B)
		return 0;

	/* The limit leaves room to round up to a word, as an index buffer's size is. */
	return MIN(slice->buffer->size_B - slice->offset_B, UINT32_MAX - 3);
}

const struct pipe_attribute *state_attribute(const struct pipe_state *state, unsigned location)
{
	return location == EDGE_FLAG_ATTRIBUTE ? &state->edge_flags : &state->attributes[location];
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
	case PUSH_TEXTURE_WIDTH ... PUSH_TEXTURE_LAYER_B:
		return bind_resource_value(sources, push, value, error);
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
