/* SPDX-License-Identifier: MIT */
/*
 * G13 has no blender, and a shader that discards or writes depth runs the depth test itself: each
 * sample must be killed or tested exactly once, before the colour is stored. So a sample that was
 * tested early cannot be killed: a discard then only keeps the lane from storing anything.
 */
#include "pipeline/lower/lower.h"

#define ALPHA 3

void fragment_set_samples(struct ir_builder *b, unsigned live)
{
	ir_emit(b, IR_SAMPLE_MASK, .src = { ir_uint(b, ALL_SAMPLES), ir_uint(b, live) });
}

/* The hardware drops a helper lane's plain stores, but not its atomics. */
static ir_value guard_atomic(struct ir_builder *b, const struct ir_instr *instr)
{
	struct ir_variable result = ir_variable_create(b->shader, instr->bits);

	ir_store_var(b, result, ir_const(b, instr->bits, 0));

	struct ir_instr *live =
		ir_if(b, ir_alu_imm(b, IR_INE, ir_special_reg(b, IR_SPECIAL_NOT_HELPER), 0));

	ir_store_var(b, result, ir_insert(b, instr));
	ir_end(b, live);
	return ir_load_var(b, result);
}

static ir_value lower_discard(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	if (instr->op != IR_DISCARD)
		return NULL;
	fragment_set_samples(b, 0);
	return IR_REMOVE;
}

static ir_value lower_atomic(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	return instr->op == IR_ATOMIC_GLOBAL ? guard_atomic(b, instr) : NULL;
}

static ir_value blend_factor(struct ir_builder *b, enum pipe_blend_factor factor,
			     const ir_value *src, const ir_value *dst, unsigned channel)
{
	const ir_value plain[] = {
		[PIPE_BLEND_ZERO / 2] = ir_float(b, 0),  [PIPE_BLEND_SRC_COLOUR / 2] = src[channel],
		[PIPE_BLEND_SRC_ALPHA / 2] = src[ALPHA], [PIPE_BLEND_DST_COLOUR / 2] = dst[channel],
		[PIPE_BLEND_DST_ALPHA / 2] = dst[ALPHA],
	};

	return factor % 2 ? ir_fsub(b, ir_float(b, 1), plain[factor / 2]) : plain[factor / 2];
}

static void blend(struct ir_builder *b, const struct variant_key *key, ir_value *colour)
{
	ir_value tile = ir_emit(b, IR_LOAD_TILE, .bits = 32, .comps = 4, .format = IR_FORMAT_UNORM8,
				.src = { ir_uint(b, 1) });
	ir_value src[4], dst[4];

	for (unsigned c = 0; c < 4; c++) {
		src[c] = ir_fsat(b, colour[c]);
		dst[c] = ir_extract(b, tile, c);
	}
	for (unsigned c = 0; c < 4; c++)
		colour[c] =
			ir_ffma(b, src[c], blend_factor(b, key->blend_src, src, dst, c),
				ir_fmul(b, dst[c], blend_factor(b, key->blend_dst, src, dst, c)));
}

/* `data` is a variable: the samples that the lane may still store. */
static ir_value mask_discard(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	const struct ir_variable *live = data;

	if (instr->op == IR_DISCARD) {
		ir_store_var(b, *live, ir_uint(b, 0));
		return IR_REMOVE;
	}
	if (instr->op == IR_SPECIAL_REG && instr->base == IR_SPECIAL_NOT_HELPER)
		return ir_select(b, ir_alu_imm(b, IR_IEQ, ir_load_var(b, *live), 0), ir_uint(b, 0),
				 ir_insert(b, instr));
	if (instr->op != IR_STORE_GLOBAL && instr->op != IR_STORE_IMAGE)
		return NULL;

	struct ir_instr *is_live = ir_if(b, ir_alu_imm(b, IR_INE, ir_load_var(b, *live), 0));

	ir_insert(b, instr);
	ir_end(b, is_live);
	return IR_REMOVE;
}

/* Gives the samples to store. */
static ir_value run_early_tests(struct lowering *l, bool writes_memory)
{
	struct ir_builder *b = &l->b, start = ir_at_start(b->shader);
	bool is_tested = false;

	/* A test of cull distances comes before the depth test, and brings that with it. */
	ir_foreach(instr, b->shader)
		is_tested |= instr->op == IR_SAMPLE_MASK;
	if (!is_tested && (writes_memory || l->info->used.discards))
		fragment_set_samples(&start, ALL_SAMPLES);
	if (!l->info->used.discards)
		return ir_uint(b, ALL_SAMPLES);

	struct ir_variable live = ir_variable_create(b->shader, 32);

	ir_store_var(&start, live, ir_uint(&start, ALL_SAMPLES));
	ir_lower(b->shader, mask_discard, &live);
	return ir_load_var(b, live);
}

static ir_value run_late_tests(struct lowering *l, bool writes_memory)
{
	struct ir_builder *b = &l->b;
	ir_value depth = l->collected[IR_SLOT_FRAG_DEPTH * SLOT_WORDS];
	bool discards = ir_lower(b->shader, lower_discard, NULL);

	/* Otherwise hidden-surface removal would skip fragments whose writes the API promises. */
	if (writes_memory && !depth)
		depth = ir_emit(b, IR_LOAD_VARYING, .bits = 32, .base = VARYING_Z,
				.mode = IR_INTERP_LINEAR);
	if (depth)
		ir_emit(b, IR_DEPTH_STENCIL, .src = { ir_uint(b, ALL_SAMPLES), ir_fsat(b, depth) });
	else if (discards)
		fragment_set_samples(b, ALL_SAMPLES);
	return ir_uint(b, ALL_SAMPLES);
}

void lower_fragment_outputs(struct lowering *l, bool writes_memory)
{
	struct ir_builder *b = &l->b;
	ir_value colour[4];

	ir_lower(b->shader, lower_atomic, NULL);

	ir_value samples = l->info->fragment.early_tests ? run_early_tests(l, writes_memory) :
							   run_late_tests(l, writes_memory);

	for (unsigned c = 0; c < 4; c++) {
		ir_value written = l->collected[IR_SLOT_USER * SLOT_WORDS + c];

		colour[c] = written ? written : ir_float(b, c == ALPHA);
	}
	if (l->key->blend)
		blend(b, l->key, colour);
	ir_emit(b, IR_STORE_TILE, .format = IR_FORMAT_UNORM8,
		.src = { samples, ir_vec(b, colour, 4) });
}
