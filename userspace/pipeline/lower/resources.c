/* SPDX-License-Identifier: MIT */
/* Loose uniforms, buffers and textures become entries of the shader's table, or its registers. */
#include "pipeline/lower/lower.h"

static struct push stage_push(const struct lowering *l, enum push_kind kind, unsigned index,
			      unsigned element)
{
	return (struct push){ kind, l->info->stage, index, element, 0 };
}

static ir_value load_uniform(struct ir_builder *b, struct lowering *l, const struct ir_instr *instr)
{
	if (instr->base + sizeof(uint32_t) > l->info->uniforms_size_B)
		return ir_uint(b, 0);
	if (!instr->src[0])
		return load_push(b, l->hardware, stage_push(l, PUSH_UNIFORM_WORD, instr->base, 0));

	unsigned last_B = l->info->uniforms_size_B - sizeof(uint32_t) - instr->base;
	ir_value block = load_push(b, l->hardware, stage_push(l, PUSH_UNIFORM_BLOCK, 0, 0));
	ir_value address = ir_address(b, block, ir_alu_imm(b, IR_UMIN, instr->src[0], last_B));

	return ir_load_constant(b, ir_address(b, address, ir_uint(b, instr->base)), 32, 1);
}

/* Which elements an instruction uses: of its resource, and of a separate sampler. */
enum {
	RESOURCE,
	SAMPLER,
	ELEMENTS
};

static ir_value use_texture(struct ir_builder *b, struct lowering *l, const struct ir_instr *instr,
			    const unsigned *elements)
{
	struct push source = stage_push(l, 0, instr->base, elements[RESOURCE]);
	struct used_texture texture = {
		.source = source,
		.sampler = instr->range ? stage_push(l, 0, instr->range - 1, elements[SAMPLER]) :
					  source,
		.dim = instr->format,
		.is_written = instr->op == IR_WRITE_IMAGE,
		.is_compared = instr->op == IR_SAMPLE && instr->src[2],
	};
	struct ir_instr copy = *instr;
	unsigned i = 0;

	while (i < l->hardware->textures.count &&
	       memcmp(&l->hardware->textures.items[i], &texture, sizeof(texture)) != 0)
		i++;
	if (i >= MAX_SHADER_TEXTURES)
		l->unsupported = "more than 15 textures in one hardware shader";
	else if (i == l->hardware->textures.count)
		vec_push(&l->hardware->textures, texture);

	copy.op = texture.is_written ? IR_STORE_IMAGE : IR_TEXTURE;
	copy.base = i;
	copy.range = instr->mode == IR_TEX_FETCH || instr->mode == IR_TEX_READ ? 0 : i + 1;
	copy.src[4] = NULL;
	return ir_insert(b, &copy);
}

static ir_value use_elements(struct ir_builder *b, struct lowering *l, const struct ir_instr *instr,
			     const unsigned *elements)
{
	enum push_kind kind = instr->op == IR_BUFFER_ADDRESS ? PUSH_BUFFER : PUSH_BUFFER_SIZE;

	if (instr->op == IR_SAMPLE || instr->op == IR_WRITE_IMAGE)
		return use_texture(b, l, instr, elements);
	if (instr->op == IR_TEXTURE_SIZE)
		kind = PUSH_TEXTURE_WIDTH + instr->mode;
	return load_push(b, l->hardware, stage_push(l, kind, instr->base, elements[RESOURCE]));
}

static ir_value select_vector(struct ir_builder *b, ir_value condition, ir_value x, ir_value y)
{
	ir_value comps[IR_MAX_COMPS];

	for (unsigned c = 0; c < x->comps; c++)
		comps[c] = ir_select(b, condition, ir_extract(b, x, c), ir_extract(b, y, c));
	return ir_vec(b, comps, x->comps);
}

static unsigned array_length(struct lowering *l, unsigned index)
{
	const struct ir_resource *resource = &l->info->resources.items[index];

	if (resource->unsized && !resource->length)
		l->unsupported = "an unsized array of blocks or textures that was given no length";
	if (resource->length > PIPE_MAX_BINDINGS)
		l->unsupported = "an array of more blocks or samplers than there are bindings";
	return l->unsupported ? 1 : MAX(resource->length, 1);
}

/*
 * Settles the elements from `which` on. With a dynamic index, every element is read and one result
 * is chosen, so that derivatives hold however the index varies. A write is made under a condition.
 */
static ir_value use_resource(struct ir_builder *b, struct lowering *l, const struct ir_instr *instr,
			     const ir_value *indices, unsigned *elements, unsigned which)
{
	if (which == ELEMENTS || !indices[which])
		return use_elements(b, l, instr, elements);

	ir_value index = indices[which], result = NULL;
	unsigned length = array_length(l, which == RESOURCE ? instr->base : instr->range - 1);

	if (ir_is_const(index)) {
		elements[which] = MIN(index->imm, length - 1);
		return use_resource(b, l, instr, indices, elements, which + 1);
	}
	for (unsigned i = 0; i < length && !(result && l->unsupported); i++) {
		ir_value chosen = ir_alu_imm(b, IR_IEQ, index, i);
		struct ir_instr *guard = instr->bits ? NULL : ir_if(b, chosen);

		elements[which] = i;

		ir_value value = use_resource(b, l, instr, indices, elements, which + 1);

		if (guard)
			ir_end(b, guard);
		result = result && !guard ? select_vector(b, chosen, value, result) : value;
	}
	return result;
}

static ir_value replace_resource(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	ir_value indices[ELEMENTS] = { instr->src[0] };
	unsigned elements[ELEMENTS] = {};

	switch (instr->op) {
	case IR_LOAD_UNIFORM:
		return load_uniform(b, data, instr);
	case IR_BUFFER_ADDRESS:
	case IR_BUFFER_SIZE:
	case IR_TEXTURE_SIZE:
		return use_resource(b, data, instr, indices, elements, RESOURCE);
	case IR_SAMPLE:
	case IR_WRITE_IMAGE:
		indices[RESOURCE] = ir_extract(b, instr->src[4], RESOURCE);
		indices[SAMPLER] = instr->range ? ir_extract(b, instr->src[4], SAMPLER) : NULL;
		return use_resource(b, data, instr, indices, elements, RESOURCE);
	default:
		return NULL;
	}
}

void lower_resources(struct lowering *l)
{
	ir_lower(l->b.shader, replace_resource, l);
}
