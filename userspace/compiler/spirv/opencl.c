/* SPDX-License-Identifier: MIT */
/* The part of the OpenCL.std instruction set that maps closely to the hardware. */
#include <spirv/unified1/OpenCL.std.h>

#include "compiler/spirv/reader.h"

#define FIRST_OPERAND 4

static const enum ir_op direct[] = {
	[OpenCLstd_Ceil] = IR_FCEIL,         [OpenCLstd_Fabs] = IR_FABS,
	[OpenCLstd_Floor] = IR_FFLOOR,       [OpenCLstd_Fmax] = IR_FMAX,
	[OpenCLstd_Fmin] = IR_FMIN,          [OpenCLstd_FMax_common] = IR_FMAX,
	[OpenCLstd_FMin_common] = IR_FMIN,   [OpenCLstd_Rint] = IR_FROUND,
	[OpenCLstd_Rsqrt] = IR_FRSQRT,       [OpenCLstd_Sqrt] = IR_FSQRT,
	[OpenCLstd_Trunc] = IR_FTRUNC,       [OpenCLstd_Exp2] = IR_FEXP2,
	[OpenCLstd_Log2] = IR_FLOG2,         [OpenCLstd_Native_cos] = IR_FCOS,
	[OpenCLstd_Native_sin] = IR_FSIN,    [OpenCLstd_Native_exp2] = IR_FEXP2,
	[OpenCLstd_Native_log2] = IR_FLOG2,  [OpenCLstd_Native_recip] = IR_FRCP,
	[OpenCLstd_Native_divide] = IR_FDIV, [OpenCLstd_Native_rsqrt] = IR_FRSQRT,
	[OpenCLstd_Native_sqrt] = IR_FSQRT,  [OpenCLstd_SAbs] = IR_IABS,
	[OpenCLstd_SMax] = IR_IMAX,          [OpenCLstd_UMax] = IR_UMAX,
	[OpenCLstd_SMin] = IR_IMIN,          [OpenCLstd_UMin] = IR_UMIN,
	[OpenCLstd_SMul_hi] = IR_IMUL_HIGH,  [OpenCLstd_UMul_hi] = IR_UMUL_HIGH,
	[OpenCLstd_SMul24] = IR_IMUL,        [OpenCLstd_UMul24] = IR_IMUL,
	[OpenCLstd_Popcount] = IR_BIT_COUNT,
};

static ir_value rotate(struct ir_builder *b, ir_value x, ir_value count)
{
	ir_value left = ir_alu_imm(b, IR_IAND, ir_u2u(b, count, 32), x->bits - 1);
	ir_value right = ir_alu_imm(b, IR_IAND, ir_ineg(b, left), x->bits - 1);

	return ir_ior(b, ir_ishl(b, x, left), ir_ushr(b, x, right));
}

static ir_value one_scalar(struct spv_reader *r, const struct spv_instr *in, uint32_t comp)
{
	uint32_t op = in->words[3];
	struct ir_builder *b = r->b;
	ir_value x = spv_comp(r, in, FIRST_OPERAND, comp);
	ir_value y = spv_comp(r, in, MIN(FIRST_OPERAND + 1, in->count - 1), comp);
	ir_value z = spv_comp(r, in, in->count - 1, comp);

	if (op < ARRAY_SIZE(direct) && direct[op] != IR_CONST)
		return ir_alu(b, direct[op], x, ir_ops[direct[op]].alu_sources == 2 ? y : NULL);

	switch (op) {
	case OpenCLstd_Fma:
	case OpenCLstd_Mad:
		return ir_ffma(b, x, y, z);
	case OpenCLstd_FClamp:
		return ir_fmin(b, ir_fmax(b, x, y), z);
	case OpenCLstd_Mix:
		return ir_ffma(b, ir_fsub(b, y, x), z, x);
	case OpenCLstd_Ldexp:
		return spv_ldexp(b, x, y);
	case OpenCLstd_SClamp:
		return ir_imin(b, ir_imax(b, x, y), z);
	case OpenCLstd_UClamp:
		return ir_umin(b, ir_umax(b, x, y), z);
	case OpenCLstd_UAbs:
		return x;
	case OpenCLstd_SAbs_diff:
		return ir_isub(b, ir_imax(b, x, y), ir_imin(b, x, y));
	case OpenCLstd_UAbs_diff:
		return ir_isub(b, ir_umax(b, x, y), ir_umin(b, x, y));
	case OpenCLstd_UAdd_sat:
		return ir_iadd(b, ir_umin(b, x, ir_inot(b, y)), y);
	case OpenCLstd_USub_sat:
		return ir_isub(b, ir_umax(b, x, y), y);
	case OpenCLstd_SMad24:
	case OpenCLstd_UMad24:
		return ir_iadd(b, ir_imul(b, x, y), z);
	case OpenCLstd_UMad_hi:
		return ir_iadd(b, ir_umul_high(b, x, y), z);
	case OpenCLstd_Clz:
		return ir_isub(b, ir_const(b, x->bits, x->bits - 1), ir_find_msb(b, x));
	case OpenCLstd_Ctz:
		return ir_alu_imm(b, IR_UMIN, spv_find_lsb(b, x), x->bits);
	case OpenCLstd_Rotate:
		return rotate(b, x, y);
	case OpenCLstd_Bitselect:
		return ir_ixor(b, x, ir_iand(b, ir_ixor(b, x, y), z));
	case OpenCLstd_Select:
		/* A vector's condition is its top bit. */
		return ir_select(
			b, ir_alu_imm(b, spv_type(r, in, 0)->length ? IR_ILT : IR_INE, z, 0), y, x);
	default:
		spv_unsupported(r, "OpenCL's %s", grammar_find(&grammar_opencl, op)->name);
	}
}

/* vloadn(offset, pointer) and vstoren(value, offset, pointer) */
static void access_vector(struct spv_reader *r, const struct spv_instr *in, bool store)
{
	struct spv_value value = store ? spv_value(r, in, FIRST_OPERAND) : spv_result(r, in);
	struct spv_pointer p = spv_pointer(r, in, FIRST_OPERAND + 1 + store);

	if (p.space > SPV_GLOBAL || value.type->op != SpvOpTypeVector)
		spv_invalid(r, "a vector access has the wrong type");

	ir_value index = ir_u2u(r->b, spv_comp(r, in, FIRST_OPERAND + store, 0), p.dynamic->bits);

	p.type = value.type;
	p.dynamic = ir_iadd(r->b, p.dynamic,
			    ir_imul_imm(r->b, index, p.type->length * p.type->element->size_B));
	if (store)
		spv_store(r, p, value);
	else
		spv_load(r, p, value.comps);
}

void spv_opencl_instruction(struct spv_reader *r, const struct spv_instr *in)
{
	uint32_t op = spv_word(r, in, 3);

	if (op == OpenCLstd_Printf)
		spv_unsupported(r, "printf");
	if (op == OpenCLstd_Vloadn || op == OpenCLstd_Vstoren) {
		access_vector(r, in, op == OpenCLstd_Vstoren);
		return;
	}

	struct spv_value result = spv_result(r, in);

	for (uint32_t i = 0; i < result.type->scalars; i++) {
		spv_count_step(r);
		result.comps[i] = one_scalar(r, in, i);
	}
}
