/* SPDX-License-Identifier: MIT */
/* Finds the buffers, images and samplers that a shader names, and writes their descriptors. */
#include <math.h>

#include "pipeline/context.h"

struct search {
	const struct ir_resource *resource;
	unsigned element, binding;                /* the latter in the tables */
	const struct pipe_descriptor *descriptor; /* if there is one */
	bool has_descriptors;
};

static struct search search(const struct bind_sources *sources, const struct push *push)
{
	const struct pipe_bindings *bindings = sources->bindings;
	const struct ir_resource *resource =
		&sources->program->stages[push->stage]->info.resources.items[push->index];
	struct search s = { resource, push->element,
			    program_binding(sources->program, resource, push->element), NULL,
			    bindings->descriptor_count != 0 };

	for (size_t i = 0; i < bindings->descriptor_count && !s.descriptor; i++) {
		const struct pipe_descriptor *d = &bindings->descriptors[i];

		if (d->set == resource->set && d->binding == resource->binding &&
		    d->element == push->element &&
		    d->only != (resource->kind < IR_RESOURCE_TEXTURE ? PIPE_ONLY_TEXTURES :
								       PIPE_ONLY_BUFFERS))
			s.descriptor = d;
	}
	return s;
}

/* Ends a message with the place where the resource belongs, named as the caller names it. */
static void name_place(const struct search *s, const char *problem, struct error *error)
{
	const struct ir_resource *resource = s->resource;

	if (resource->set || s->descriptor || resource->kind > IR_RESOURCE_SAMPLER ||
	    (resource->kind >= IR_RESOURCE_TEXTURE && s->has_descriptors))
		error_set(error, ERROR_INPUT, "%s %s, at set %u, binding %u, element %u", problem,
			  resource->name, resource->set, resource->binding, s->element);
	else
		error_set(error, ERROR_INPUT, "%s %s, at binding %u", problem, resource->name,
			  s->binding);
}

static const struct pipe_slice *find_buffer(const struct pipe_bindings *bindings,
					    const struct search *s, struct error *error)
{
	const struct pipe_slice *const tables[] = {
		[IR_RESOURCE_UNIFORM_BUFFER] = bindings->uniform_buffers,
		[IR_RESOURCE_STORAGE_BUFFER] = bindings->storage_buffers,
		[IR_RESOURCE_ATOMIC_COUNTERS] = bindings->atomic_buffers,
	};
	const struct ir_resource *resource = s->resource;
	const struct pipe_slice *slice = s->descriptor ? &s->descriptor->buffer : NULL;

	if (!slice && !resource->set && s->binding < PIPE_MAX_BINDINGS)
		slice = &tables[resource->kind][s->binding];
	if (!slice || !slice->buffer)
		name_place(s, "no buffer is bound for", error);
	else if (slice_size_B(slice) < resource->size_B || slice->offset_B % sizeof(uint32_t))
		error_set(error, ERROR_INPUT,
			  "%s needs %u bytes at an offset of whole words, but binding %u has %u",
			  resource->name, resource->size_B,
			  s->descriptor ? resource->binding : s->binding, slice_size_B(slice));
	else
		return slice;
	return NULL;
}

static const struct pipe_texture *bound_texture(const struct pipe_bindings *bindings,
						const struct search *s)
{
	enum ir_resource_kind kind = s->resource->kind;
	const struct pipe_texture *texture = s->descriptor ? &s->descriptor->texture : NULL;

	if (texture && kind == IR_RESOURCE_SAMPLER)
		return texture;
	if (!texture && !s->resource->set && kind <= IR_RESOURCE_SAMPLER &&
	    s->binding < PIPE_MAX_TEXTURES)
		texture = &bindings->textures[s->binding];
	return texture && texture->image ? texture : NULL;
}

bool bind_resource_value(const struct bind_sources *sources, const struct push *push,
			 uint64_t *value, struct error *error)
{
	struct search s = search(sources, push);

	if (s.resource->kind < IR_RESOURCE_TEXTURE) {
		const struct pipe_slice *slice = find_buffer(sources->bindings, &s, error);

		if (slice)
			*value = push->kind == PUSH_BUFFER ? slice->buffer->va + slice->offset_B :
							     slice_size_B(slice);
		return slice;
	}

	const struct pipe_texture *texture = bound_texture(sources->bindings, &s);

	if (push->kind != PUSH_BUFFER) {
		*value = texture ? texture_size(texture, push->kind - PUSH_TEXTURE_WIDTH) : 0;
		return true;
	}
	if (!texture || texture->image->tiled ||
	    image_texel_B(texture->image) != sizeof(uint32_t)) {
		name_place(&s, "no untiled image of 32-bit texels is bound for the atomics on",
			   error);
		return false;
	}
	*value = texture->image->memory->va;
	return true;
}

/* Gives the image and the sampler as one. */
static bool find_texture(const struct bind_sources *sources, const struct used_texture *used,
			 struct pipe_texture *found, struct error *error)
{
	struct search s = search(sources, &used->source), other = search(sources, &used->sampler);
	const struct pipe_texture *texture = bound_texture(sources->bindings, &s);
	const struct pipe_texture *sampler = bound_texture(sources->bindings, &other);

	if (!texture || !image_has_shape(texture->image, s.resource->kind, used->dim)) {
		name_place(&s,
			   texture ? "no texture of the right shape is bound for" :
				     "no texture is bound for",
			   error);
		return false;
	}
	if (pipe_format_has_integers(texture->image->format) != s.resource->has_integers) {
		name_place(&s,
			   s.resource->has_integers ?
				   "a texture of floats is bound for the integers of" :
				   "a texture of integers is bound for the floats of",
			   error);
		return false;
	}
	if (!sampler) {
		name_place(&other, "no sampler is bound for", error);
		return false;
	}
	/* What the pass has drawn is still in the tile buffer. */
	if (s.resource->kind >= IR_RESOURCE_IMAGE && sources->state &&
	    texture->image->memory == sources->state->target->colour.memory)
		return error_set(error, ERROR_UNSUPPORTED, "%s is the image that is being drawn to",
				 s.resource->name);
	*found = *texture;
	found->sampler = sampler->sampler;
	found->sampler.compare_enable |= used->is_compared;
	memcpy(found->border, sampler->border, sizeof(found->border));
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

bool bind_textures(struct pipe_context *context, const struct hardware_shader *shader,
		   const struct bind_sources *sources, struct cmd_shader *usc, struct error *error)
{
	struct pipe_texture bound[MAX_SHADER_TEXTURES];
	unsigned count = shader->textures.count;

	for (unsigned i = 0; i < count; i++) {
		if (!find_texture(sources, &shader->textures.items[i], &bound[i], error))
			return false;
		usc->has_borders |= bound[i].sampler.border == G13_BORDER_CUSTOM;
	}

	struct cmd_ptr textures =
		cmd_pool_alloc(&context->data, (size_t)count * G13_TEXTURE_SIZE_B);
	struct cmd_ptr samplers =
		cmd_pool_alloc(&context->data, ((size_t)count + 1) * (G13_SAMPLER_SIZE_B +
								      G13_BORDER_COLOUR_SIZE_B));
	uint8_t *cursor = samplers.map;

	push_sampler(&cursor, &(struct pipe_texture){ .sampler = fetch_sampler }, usc->has_borders);
	for (unsigned i = 0; i < count; i++) {
		const struct used_texture *used = &shader->textures.items[i];
		void *packed = (struct g13_texture_packed *)textures.map + i;

		if (used->is_written)
			g13_pbe_pack(packed, texture_pbe(&bound[i], used->dim));
		else
			g13_texture_pack(packed, texture_descriptor(&bound[i], used->dim));
		push_sampler(&cursor, &bound[i], usc->has_borders);
	}
	usc->textures = textures.va;
	usc->texture_count = count;
	usc->samplers = samplers.va;
	usc->sampler_count = count + 1;
	return true;
}

void pipe_program_set_length(struct pipe_program *program, unsigned set, unsigned binding,
			     unsigned length)
{
	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		if (!program->stages[stage])
			continue;
		vec_foreach(resource, &program->stages[stage]->info.resources) {
			if (!resource->unsized || resource->set != set ||
			    resource->binding != binding || resource->length == length)
				continue;
			resource->length = length;
			program_drop_variants(program);
		}
	}
}
