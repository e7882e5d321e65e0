/* SPDX-License-Identifier: MIT */
/* The GLSL.std.450 instruction set. */
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/spirv/reader.h"

#define FIRST_OPERAND 4

static const enum ir_op direct[GLSLstd450Count] = {
	[GLSLstd450Round] = IR_FROUND,       [GLSLstd450RoundEven] = IR_FROUND,
	[GLSLstd450Trunc] = IR_FTRUNC,       [GLSLstd450FAbs] = IR_FABS,
	[GLSLstd450SAbs] = IR_IABS,          [GLSLstd450Floor] = IR_FFLOOR,
	[GLSLstd450Ceil] = IR_FCEIL,         [GLSLstd450Sin] = IR_FSIN,
	[GLSLstd450Cos] = IR_FCOS,           [GLSLstd450Exp2] = IR_FEXP2,
	[GLSLstd450Log2] = IR_FLOG2,         [GLSLstd450Sqrt] = IR_FSQRT,
	[GLSLstd450InverseSqrt] = IR_FRSQRT, [GLSLstd450FMin] = IR_FMIN,
	[GLSLstd450NMin] = IR_FMIN,          [GLSLstd450UMin] = IR_UMIN,
	[GLSLstd450SMin] = IR_IMIN,          [GLSLstd450FMax] = IR_FMAX,
	[GLSLstd450NMax] = IR_FMAX,          [GLSLstd450UMax] = IR_UMAX,
	[GLSLstd450SMax] = IR_IMAX,          [GLSLstd450FindUMsb] = IR_FIND_MSB,
};

static ir_value scale(struct ir_builder *b, ir_value x, double factor)
{
	return ir_fmul(b, x, spv_fimm(b, x, factor));
}

static ir_value add(struct ir_builder *b, ir_value x, double term)
{
	return ir_fadd(b, x, spv_fimm(b, x, term));
}

/* For the functions that GLSL defines by a formula: exact code gets that formula's roundings. */
static ir_value multiply_add(struct ir_builder *b, ir_value x, ir_value y, ir_value term)
{
	return b->flags & IR_EXACT ? ir_fadd(b, ir_fmul(b, x, y), term) : ir_ffma(b, x, y, term);
}

/* Both forms are exact at the ends. The first is also the same from either end of an edge. */
static ir_value mix(struct ir_builder *b, ir_value x, ir_value y, ir_value t)
{
	if (b->flags & IR_EXACT)
		return ir_fadd(b, ir_fmul(b, x, add(b, ir_fneg(b, t), 1)), ir_fmul(b, y, t));
	return ir_ffma(b, y, t, ir_ffma(b, ir_fneg(b, x), t, x));
}

static ir_value clamp(struct ir_builder *b, ir_value x, double low, double high)
{
	return ir_fmin(b, ir_fmax(b, x, spv_fimm(b, x, low)), spv_fimm(b, x, high));
}

static ir_value exponential(struct ir_builder *b, ir_value x)
{
	return ir_fexp2(b, scale(b, x, M_LOG2E));
}

static ir_value logarithm(struct ir_builder *b, ir_value x)
{
	return scale(b, ir_flog2(b, x), M_LN2);
}

static ir_value is_negative(struct ir_builder *b, ir_value x)
{
	return ir_flt(b, x, spv_fimm(b, x, 0));
}

static ir_value hyperbolic(struct ir_builder *b, enum GLSLstd450 op, ir_value x)
{
	enum {
		TANH_IS_ONE = 10
	};
	ir_value e, one = spv_fimm(b, x, 1);

	/* The intermediate values need the range of 32 bits. */
	b->flags &= ~IR_RELAXED;
	switch (op) {
	case GLSLstd450Sinh:
		return scale(b, ir_fsub(b, exponential(b, x), exponential(b, ir_fneg(b, x))), 0.5);
	case GLSLstd450Cosh:
		return scale(b, ir_fadd(b, exponential(b, x), exponential(b, ir_fneg(b, x))), 0.5);
	case GLSLstd450Tanh:
		e = exponential(b, scale(b, clamp(b, x, -TANH_IS_ONE, TANH_IS_ONE), 2));
		return ir_fdiv(b, add(b, e, -1), add(b, e, 1));
	case GLSLstd450Asinh:
		e = logarithm(b, ir_fadd(b, ir_fabs(b, x), ir_fsqrt(b, ir_ffma(b, x, x, one))));
		return ir_select(b, is_negative(b, x), ir_fneg(b, e), e);
	case GLSLstd450Acosh:
		return logarithm(b, ir_fadd(b, x, ir_fsqrt(b, ir_ffma(b, x, x, ir_fneg(b, one)))));
	default:
		return scale(b, logarithm(b, ir_fdiv(b, ir_fadd(b, one, x), ir_fsub(b, one, x))),
			     0.5);
	}
}

static ir_value other_leg(struct ir_builder *b, ir_value x)
{
	return ir_fsqrt(b, ir_ffma(b, ir_fneg(b, x), x, spv_fimm(b, x, 1)));
}

static ir_value unary(struct ir_builder *b, enum GLSLstd450 op, ir_value x)
{
	switch (op) {
	case GLSLstd450FSign:
		return ir_select(b, ir_flt(b, spv_fimm(b, x, 0), x), spv_fimm(b, x, 1),
				 ir_select(b, is_negative(b, x), spv_fimm(b, x, -1), x));
	case GLSLstd450SSign:
		return ir_alu_imm(b, IR_IMIN, ir_alu_imm(b, IR_IMAX, x, -1), 1);
	case GLSLstd450Fract:
		return ir_fsub(b, x, ir_ffloor(b, x));
	case GLSLstd450Radians:
		return scale(b, x, M_PI / 180);
	case GLSLstd450Degrees:
		return scale(b, x, 180 / M_PI);
	case GLSLstd450Tan:
		return ir_fdiv(b, ir_fsin(b, x), ir_fcos(b, x));
	case GLSLstd450Asin:
		return spv_atan2(b, x, other_leg(b, x));
	case GLSLstd450Acos:
		return spv_atan2(b, other_leg(b, x), x);
	case GLSLstd450Atan:
		return spv_atan2(b, x, spv_fimm(b, x, 1));
	case GLSLstd450Sinh ... GLSLstd450Atanh:
		return hyperbolic(b, op, x);
	case GLSLstd450Exp:
		return exponential(b, x);
	case GLSLstd450Log:
		return logarithm(b, x);
	case GLSLstd450FindILsb:
		return spv_find_lsb(b, x);
	case GLSLstd450FindSMsb:
		return ir_find_msb(b, ir_ixor(b, x, ir_alu_imm(b, IR_ISHR, x, x->bits - 1)));
	default:
		return NULL;
	}
}

static ir_value componentwise(struct spv_reader *r, const struct spv_instr *in, uint32_t comp)
{
	enum GLSLstd450 op = in->words[3];
	struct ir_builder *b = r->b;
	ir_value x = spv_comp(r, in, FIRST_OPERAND, comp), t;

	if (ir_ops[direct[op]].alu_sources == 1)
		return ir_alu(b, direct[op], x, NULL);
	if ((t = unary(b, op, x)))
		return t;

	ir_value y = spv_comp(r, in, FIRST_OPERAND + 1, comp);
	ir_value z = spv_comp(r, in, in->count - 1, comp);

	switch (op) {
	case GLSLstd450Atan2:
		return spv_atan2(b, x, y);
	case GLSLstd450Pow:
		return ir_fexp2(b, ir_fmul(b, ir_flog2(b, x), y));
	case GLSLstd450Step:
		return ir_select(b, ir_flt(b, y, x), spv_fimm(b, x, 0), spv_fimm(b, x, 1));
	case GLSLstd450Ldexp:
		b->flags &= ~IR_RELAXED;
		return spv_ldexp(b, x, y);
	case GLSLstd450FClamp:
	case GLSLstd450NClamp:
		return ir_fmin(b, ir_fmax(b, x, y), z);
	case GLSLstd450UClamp:
		return ir_umin(b, ir_umax(b, x, y), z);
	case GLSLstd450SClamp:
		return ir_imin(b, ir_imax(b, x, y), z);
	case GLSLstd450FMix:
		return mix(b, x, y, z);
	case GLSLstd450SmoothStep:
		t = ir_fsat(b, ir_fdiv(b, ir_fsub(b, z, x), ir_fsub(b, y, x)));
		return ir_fmul(b, ir_fmul(b, t, t), add(b, scale(b, t, -2), 3));
	case GLSLstd450Fma:
		return ir_ffma(b, x, y, z);
	default:
		if (direct[op] == IR_CONST)
			spv_unsupported(r, "GLSL.std.450 instruction %u", op);
		return ir_alu(b, direct[op], x, y);
	}
}

static ir_value refract(struct ir_builder *b, ir_value incident, ir_value normal, ir_value cosine,
			ir_value eta)
{
	ir_value one = spv_fimm(b, eta, 1),
		 sine2 = multiply_add(b, ir_fneg(b, cosine), cosine, one);
	ir_value k = ir_fsub(b, one, ir_fmul(b, ir_fmul(b, eta, eta), sine2));
	ir_value along = multiply_add(b, eta, cosine, ir_fsqrt(b, k));

	return ir_select(b, is_negative(b, k), spv_fimm(b, eta, 0),
			 ir_fsub(b, ir_fmul(b, eta, incident), ir_fmul(b, along, normal)));
}

static ir_value geometric(struct spv_reader *r, const struct spv_instr *in, uint32_t i)
{
	unsigned count = spv_value(r, in, FIRST_OPERAND).type->scalars;
	ir_value v[3][IR_MAX_COMPS] = {}, *x = v[0], *y = v[1], *z = v[2];
	struct ir_builder *b = r->b;

	if (count > IR_MAX_COMPS || i >= count)
		spv_invalid(r, "a geometric function has the wrong type");
	for (unsigned k = 0; k < 3 * count; k++)
		v[k / count][k % count] =
			spv_comp(r, in, MIN(FIRST_OPERAND + k / count, in->count - 1), k % count);

	switch (in->words[3]) {
	case GLSLstd450Distance:
		for (unsigned k = 0; k < count; k++)
			x[k] = ir_fsub(b, x[k], y[k]);
		/* fall through */
	case GLSLstd450Length:
		b->flags &= ~IR_RELAXED; /* the square may not fit 16 bits */
		return count == 1 ? ir_fabs(b, x[0]) : ir_fsqrt(b, spv_dot(b, x, x, count));
	case GLSLstd450Normalize:
		b->flags &= ~IR_RELAXED;
		return ir_fmul(b, x[i], ir_frsqrt(b, spv_dot(b, x, x, count)));
	case GLSLstd450Cross:
		return ir_fsub(b, ir_fmul(b, x[(i + 1) % count], y[(i + 2) % count]),
			       ir_fmul(b, x[(i + 2) % count], y[(i + 1) % count]));
	case GLSLstd450FaceForward:
		return ir_select(b, is_negative(b, spv_dot(b, y, z, count)), x[i],
				 ir_fneg(b, x[i]));
	case GLSLstd450Reflect:
		return multiply_add(b, scale(b, spv_dot(b, x, y, count), -2), y[i], x[i]);
	default:
		return refract(b, x[i], y[i], spv_dot(b, x, y, count), z[0]);
	}
}

static const struct packing {
	enum GLSLstd450 pack, unpack;
	unsigned bits;
	enum {
		UNORM,
		SNORM,
		HALF
	} kind;
} packings[] = {
	{ GLSLstd450PackSnorm4x8, GLSLstd450UnpackSnorm4x8, 8, SNORM },
	{ GLSLstd450PackUnorm4x8, GLSLstd450UnpackUnorm4x8, 8, UNORM },
	{ GLSLstd450PackSnorm2x16, GLSLstd450UnpackSnorm2x16, 16, SNORM },
	{ GLSLstd450PackUnorm2x16, GLSLstd450UnpackUnorm2x16, 16, UNORM },
	{ GLSLstd450PackHalf2x16, GLSLstd450UnpackHalf2x16, 16, HALF },
};

static ir_value pack(struct spv_reader *r, const struct spv_instr *in, const struct packing *p)
{
	struct ir_builder *b = r->b;
	ir_value word = ir_uint(b, 0);

	for (unsigned i = 0; i < 32 / p->bits; i++) {
		ir_value x = spv_comp(r, in, FIRST_OPERAND, i);

		if (p->kind == HALF) {
			x = ir_f2f(b, x, 16);
		} else {
			x = scale(b, clamp(b, x, -(p->kind == SNORM), 1),
				  BIT_MASK(p->bits - (p->kind == SNORM)));
			x = ir_u2u(b, ir_f2i(b, ir_fround(b, x), 32), p->bits);
		}
		word = ir_ior(b, word, ir_alu_imm(b, IR_ISHL, ir_u2u(b, x, 32), i * p->bits));
	}
	return word;
}

static ir_value unpack(struct spv_reader *r, ir_value word, const struct packing *p, uint32_t comp)
{
	struct ir_builder *b = r->b;
	ir_value x = ir_u2u(b, ir_alu_imm(b, IR_USHR, word, comp * p->bits), p->bits);

	b->flags = IR_EXACT;
	if (p->kind == HALF)
		return ir_f2f(b, x, 32);
	x = ir_convert(b, p->kind == SNORM ? IR_I2F : IR_U2F, x, 32);

	/*
	 * One product is right at 0 and 1, and within 1 ULP between. With the reciprocal in two
	 * parts, every result is the correctly rounded quotient, as piglit expects of a constant.
	 */
	double reciprocal = 1.0 / BIT_MASK(p->bits - (p->kind == SNORM));

	if (r->exact || ir_is_const(word))
		x = ir_ffma(b, x, ir_float(b, reciprocal),
			    scale(b, x, reciprocal - (float)reciprocal));
	else
		x = scale(b, x, reciprocal);
	return p->kind == SNORM ? ir_fmax(b, x, ir_float(b, -1)) : x;
}

/* Modf and Frexp give their second result through a pointer, or as the rest of a struct. */
static void split(struct spv_reader *r, const struct spv_instr *in, struct spv_value result)
{
	enum GLSLstd450 op = in->words[3];
	struct spv_value x = spv_value(r, in, FIRST_OPERAND);
	bool as_struct = op == GLSLstd450ModfStruct || op == GLSLstd450FrexpStruct;
	uint32_t count = x.type->scalars;
	struct spv_value second = { .type = x.type,
				    .comps = as_struct ? result.comps + count :
							 spv_alloc(r, count, sizeof(ir_value)) };

	if (result.type->scalars != count << as_struct)
		spv_invalid(r, "the result has the wrong type");
	for (uint32_t i = 0; i < count; i++) {
		if (op == GLSLstd450Modf || op == GLSLstd450ModfStruct) {
			second.comps[i] = ir_ftrunc(r->b, x.comps[i]);
			result.comps[i] = ir_fsub(r->b, x.comps[i], second.comps[i]);
		} else {
			result.comps[i] = spv_frexp(r->b, x.comps[i], &second.comps[i]);
		}
	}
	if (!as_struct)
		spv_store(r, spv_pointer(r, in, FIRST_OPERAND + 1), second);
}

static void matrix(struct spv_reader *r, const struct spv_instr *in, struct spv_value result)
{
	struct spv_value m = spv_value(r, in, FIRST_OPERAND);
	bool inverse = in->words[3] == GLSLstd450MatrixInverse;

	if (m.type->op != SpvOpTypeMatrix || m.type->length != m.type->element->length ||
	    result.type->scalars != (inverse ? m.type->scalars : 1))
		spv_invalid(r, "a matrix is not square");
	r->b->flags &= ~IR_RELAXED; /* the determinant may not fit 16 bits */
	if (inverse)
		spv_inverse(r->b, m.comps, m.type->length, result.comps);
	else
		result.comps[0] = spv_determinant(r->b, m.comps, m.type->length);
}

static ir_value one_scalar(struct spv_reader *r, const struct spv_instr *in, uint32_t comp)
{
	enum GLSLstd450 op = in->words[3];

	for (const struct packing *p = packings; p < packings + ARRAY_SIZE(packings); p++) {
		if (op == p->pack)
			return pack(r, in, p);
		if (op == p->unpack)
			return unpack(r, spv_comp(r, in, FIRST_OPERAND, 0), p, comp);
	}
	if (op >= GLSLstd450Length && op <= GLSLstd450Refract)
		return geometric(r, in, comp);
	return componentwise(r, in, comp);
}

void spv_glsl_instruction(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_value result = spv_result(r, in);
	uint32_t op = spv_word(r, in, 3);

	if (op >= GLSLstd450Count)
		spv_invalid(r, "GLSL.std.450 has no instruction %u", op);
	switch (op) {
	case GLSLstd450Modf ... GLSLstd450ModfStruct:
	case GLSLstd450Frexp ... GLSLstd450FrexpStruct:
		split(r, in, result);
		break;
	case GLSLstd450Determinant:
	case GLSLstd450MatrixInverse:
		matrix(r, in, result);
		break;
	case GLSLstd450InterpolateAtCentroid:
	case GLSLstd450InterpolateAtSample:
	case GLSLstd450InterpolateAtOffset:
		spv_interpolate(r, in, result);
		break;
	default:
		for (uint32_t i = 0; i < result.type->scalars; i++) {
			spv_count_step(r);
			result.comps[i] = one_scalar(r, in, i);
		}
	}
}
