/* SPDX-License-Identifier: MIT */
/* Stand-ins for what a pipeline would supply, so that one stage can be compiled by itself. */
#include "compiler/compiler.h"
#include "compiler/passes.h"

#define WORD_B 4
#define VERTEX_B (IR_SLOT_COUNT * 4 * WORD_B)
#define ALL_SAMPLES 0xff
#define TEXTURE_REGISTERS 16

/* Uniform registers, in halves. */
enum {
	INPUTS = 0,
	OUTPUTS = 4,
	TABLE = 8,
	SYSVALS = 12,
	UNIFORMS = 128,
	END = 512
};

static ir_value io_address(struct ir_builder *b, const struct ir_instr *instr, unsigned base)
{
	ir_value offset_B = ir_uint(b, instr->base * WORD_B);

	for (unsigned i = 0; i < 2; i++) {
		if (instr->src[i])
			offset_B = ir_iadd(b, offset_B,
					   ir_imul_imm(b, instr->src[i], i ? VERTEX_B : WORD_B));
	}
	return ir_address(b, ir_uniform_reg(b, base, 64), offset_B);
}

static ir_value from_table(struct ir_builder *b, const struct ir_instr *instr, unsigned stride_B)
{
	ir_value index = ir_iadd_imm(b, instr->src[0] ?: ir_uint(b, 0), instr->base);

	return ir_load_constant(
		b, ir_address(b, ir_uniform_reg(b, TABLE, 64), ir_imul_imm(b, index, stride_B)),
		instr->bits, 1);
}

static ir_value store_output(struct ir_builder *b, const struct ir_instr *instr)
{
	enum ir_stage stage = b->shader->info.stage;

	if (stage == IR_STAGE_FRAGMENT)
		ir_emit(b, IR_STORE_TILE, .base = instr->base % (IR_SLOT_USER * 4) * WORD_B,
			.src = { ir_uint(b, ALL_SAMPLES), instr->src[2] });
	else if (stage == IR_STAGE_VERTEX)
		ir_emit(b, IR_STORE_VARYING, .base = instr->base, .src = { instr->src[2] });
	else
		ir_store_global(b, io_address(b, instr, OUTPUTS), instr->src[2]);
	return IR_REMOVE;
}

static ir_value lower(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	switch (instr->op) {
	case IR_LOAD_INPUT:
		if (b->shader->info.stage == IR_STAGE_FRAGMENT)
			return ir_emit(b, IR_LOAD_VARYING, .bits = 32, .base = instr->base,
				       .mode = instr->mode);
		/* fall through */
	case IR_LOAD_PATCH_INPUT:
		return ir_load_constant(b, io_address(b, instr, INPUTS), 32, 1);
	case IR_LOAD_OUTPUT:
	case IR_LOAD_PATCH_OUTPUT:
		return ir_load_global(b, io_address(b, instr, OUTPUTS), 32, 1);
	case IR_STORE_OUTPUT:
	case IR_STORE_PATCH_OUTPUT:
		return store_output(b, instr);
	case IR_LOAD_SYSVAL:
		return ir_uniform_reg(b, SYSVALS + instr->base * 2, 32);
	case IR_LOAD_UNIFORM:
		if (!instr->src[0] && UNIFORMS + instr->base / 2 < END)
			return ir_uniform_reg(b, UNIFORMS + instr->base / 2, 32);
		return from_table(b, instr, 1);
	case IR_BUFFER_ADDRESS ... IR_TEXTURE_SIZE:
		return from_table(b, instr, sizeof(uint64_t));
	case IR_SAMPLE:
	case IR_WRITE_IMAGE:
		instr->op = instr->op == IR_SAMPLE ? IR_TEXTURE : IR_STORE_IMAGE;
		instr->base %= TEXTURE_REGISTERS;
		instr->range %= TEXTURE_REGISTERS;
		instr->src[4] = NULL;
		return instr;
	case IR_DISCARD:
		ir_emit(b, IR_SAMPLE_MASK, .src = { ir_uint(b, ALL_SAMPLES), ir_uint(b, 0) });
		return IR_REMOVE;
	case IR_EMIT_VERTEX ... IR_PATCH_BARRIER:
		return IR_REMOVE;
	default:
		return NULL;
	}
}

bool compiler_compile_standalone(const struct ir_shader *original, struct compiler_binary *binary,
				 struct error *error)
{
	struct ir_shader *shader = ir_shader_clone(original);
	enum ir_stage *stage = &shader->info.stage;

	if (*stage == IR_STAGE_TESS_EVAL)
		*stage = IR_STAGE_VERTEX;
	if (*stage == IR_STAGE_TESS_CONTROL || *stage == IR_STAGE_GEOMETRY)
		*stage = IR_STAGE_COMPUTE;
	ir_lower(shader, lower, NULL);

	bool ok = compiler_compile(shader, binary, error);

	ir_shader_destroy(shader);
	return ok;
}
