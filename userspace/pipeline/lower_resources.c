/* SPDX-License-Identifier: MIT */
/* Loose uniforms, buffers and textures become entries of the shader's table, or its registers. */
#include "pipeline/lower.h"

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

static ir_value sample(struct ir_builder *b, struct lowering *l, const struct ir_instr *instr,
		       unsigned element)
{
	struct used_texture texture = { stage_push(l, 0, instr->base, element), instr->format };
	struct ir_instr copy = *instr;
	unsigned i = 0;

	while (i < l->hardware->textures.count &&
	       memcmp(&l->hardware->textures.items[i], &texture, sizeof(texture)) != 0)
		i++;
	if (i == l->hardware->textures.count)
		vec_push(&l->hardware->textures, texture);
	if (i >= MAX_SHADER_TEXTURES)
		l->unsupported = "more than 15 textures in one hardware shader";

	copy.op = IR_TEXTURE;
	copy.base = i;
	copy.range = instr->mode == IR_TEX_FETCH ? 0 : i + 1;
	copy.src[4] = NULL;
	return ir_insert(b, &copy);
}

static ir_value use_element(struct ir_builder *b, struct lowering *l, const struct ir_instr *instr,
			    unsigned element)
{
	enum push_kind kind = instr->op == IR_BUFFER_ADDRESS ? PUSH_BUFFER : PUSH_BUFFER_SIZE;

	if (instr->op == IR_SAMPLE)
		return sample(b, l, instr, element);
	if (instr->op == IR_TEXTURE_SIZE)
		kind = PUSH_TEXTURE_WIDTH + instr->mode;
	return load_push(b, l->hardware, stage_push(l, kind, instr->base, element));
}

static ir_value select_vector(struct ir_builder *b, ir_value condition, ir_value x, ir_value y)
{
	ir_value comps[IR_MAX_COMPS];

	for (unsigned c = 0; c < x->comps; c++)
		comps[c] = ir_select(b, condition, ir_extract(b, x, c), ir_extract(b, y, c));
	return ir_vec(b, comps, x->comps);
}

/* A dynamic index chooses among all the elements. */
static ir_value use_resource(struct ir_builder *b, struct lowering *l, const struct ir_instr *instr,
			     ir_value element)
{
	unsigned length = MAX(l->info->resources.items[instr->base].length, 1);

	if (length > PIPE_MAX_BINDINGS) {
		l->unsupported = "an array of more blocks or samplers than there are bindings";
		length = 1;
	}
	if (element && ir_is_const(element))
		return use_element(b, l, instr, MIN(element->imm, length - 1));

	ir_value result = use_element(b, l, instr, 0);

	for (unsigned i = 1; element && i < length; i++)
		result = select_vector(b, ir_alu_imm(b, IR_IEQ, element, i),
				       use_element(b, l, instr, i), result);
	return result;
}

static ir_value replace_resource(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	switch (instr->op) {
	case IR_LOAD_UNIFORM:
		return load_uniform(b, data, instr);
	case IR_BUFFER_ADDRESS:
	case IR_BUFFER_SIZE:
	case IR_TEXTURE_SIZE:
		return use_resource(b, data, instr, instr->src[0]);
	case IR_SAMPLE:
		return use_resource(b, data, instr, instr->src[4]);
	default:
		return NULL;
	}
}

void lower_resources(struct lowering *l)
{
	ir_lower(l->b.shader, replace_resource, l);
}
