/* SPDX-License-Identifier: MIT */
/* Puts the operands of memory, texture and shuffle operations into the hardware's forms. */
#include "compiler/passes.h"

#define QUAD_LANES 4
#define OFFSET_BITS 4

static ir_value access_words(struct ir_builder *b, const struct ir_instr *instr)
{
	ir_value stored = instr->src[1], comps[IR_MAX_COMPS], words[2];

	for (unsigned i = 0; i < 2u * (stored ?: instr)->comps; i++) {
		words[i % 2] = ir_emit(
			b, instr->op, .bits = stored ? 0 : 32, .flags = instr->flags,
			.src = { ir_iadd_imm(b, instr->src[0], i * sizeof(uint32_t)),
				 stored ? ir_unpack(b, ir_extract(b, stored, i / 2), i % 2) :
					  NULL });
		if (i % 2 && !stored)
			comps[i / 2] = ir_pack(b, words[0], words[1]);
	}
	return stored ? IR_REMOVE : ir_vec(b, comps, instr->comps);
}

static ir_value pack_offset(struct ir_builder *b, ir_value offset)
{
	ir_value packed = ir_uint(b, 0);

	for (unsigned i = 0; i < offset->comps; i++) {
		ir_value field = ir_alu_imm(b, IR_IAND, ir_u2u(b, ir_extract(b, offset, i), 32),
					    BIT_MASK(OFFSET_BITS));

		packed = ir_iadd(b, packed, ir_alu_imm(b, IR_ISHL, field, i * OFFSET_BITS));
	}
	return packed;
}

static ir_value lower_texture(struct ir_builder *b, struct ir_instr *instr)
{
	bool fetch = instr->mode == IR_TEX_FETCH || instr->mode == IR_TEX_READ;
	ir_value *src = instr->src, comps[IR_MAX_COMPS];

	if ((instr->format == IR_DIM_2D_ARRAY || instr->format == IR_DIM_CUBE_ARRAY) && !fetch) {
		unsigned last = src[0]->comps - 1;

		for (unsigned i = 0; i <= last; i++)
			comps[i] = ir_extract(b, src[0], i);
		comps[last] = ir_f2u(b, ir_fround(b, comps[last]), src[0]->bits);
		src[0] = ir_vec(b, comps, last + 1);
	}
	if (src[1] && instr->mode != IR_TEX_GRADIENT) {
		for (unsigned i = 0; i < src[1]->comps; i++)
			comps[i] = ir_convert(b, fetch ? IR_U2U : IR_F2F, ir_extract(b, src[1], i),
					      16);
		src[1] = ir_vec(b, comps, src[1]->comps);
	}
	if (src[3])
		src[3] = pack_offset(b, src[3]);
	return instr;
}

/* The lanes of a quad must agree on the low two bits of the index, so each tries all four. */
static ir_value shuffle_word(struct ir_builder *b, ir_value value, ir_value lane, bool uniform)
{
	ir_value quad = ir_alu_imm(b, IR_IAND, lane, ~(QUAD_LANES - 1)), result = NULL;

	for (unsigned i = 0; i < (uniform ? 1 : QUAD_LANES); i++) {
		ir_value from = uniform ? lane : ir_iadd_imm(b, quad, i);
		ir_value word = ir_emit(b, IR_SHUFFLE, .bits = value->bits, .flags = IR_UNIFORM,
					.src = { value, from });

		result = result ? ir_select(b, ir_ieq(b, lane, from), word, result) : word;
	}
	return result;
}

static ir_value lower_shuffle(struct ir_builder *b, const struct ir_instr *instr)
{
	bool uniform = instr->flags & IR_UNIFORM || ir_is_const(instr->src[1]);
	ir_value value = instr->src[0], lane = ir_u2u(b, instr->src[1], 16);

	if (instr->bits == 64)
		return ir_pack(b, shuffle_word(b, ir_unpack(b, value, 0), lane, uniform),
			       shuffle_word(b, ir_unpack(b, value, 1), lane, uniform));
	return shuffle_word(b, value, lane, uniform);
}

static ir_value lower(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	switch (instr->op) {
	case IR_LOAD_GLOBAL:
	case IR_LOAD_LOCAL:
	case IR_LOAD_SCRATCH:
		return instr->bits == 64 ? access_words(b, instr) : NULL;
	case IR_STORE_GLOBAL:
	case IR_STORE_LOCAL:
	case IR_STORE_SCRATCH:
		return instr->src[1]->bits == 64 ? access_words(b, instr) : NULL;
	case IR_TEXTURE:
		return lower_texture(b, instr);
	case IR_SHUFFLE:
		return lower_shuffle(b, instr);
	default:
		return NULL;
	}
}

bool lower_operands(struct ir_shader *shader)
{
	return ir_lower(shader, lower, NULL);
}
