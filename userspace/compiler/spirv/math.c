/* SPDX-License-Identifier: MIT */
/* Functions that the hardware lacks, built from those that it has. */
#include <math.h>

#include "compiler/spirv/reader.h"

#define FRACTION_BITS 23
#define EXPONENT_MASK 0x7f800000
#define EXPONENT_BIAS 127

ir_value spv_fimm(struct ir_builder *b, ir_value like, double value)
{
	return ir_const(b, like->bits, ir_float_bits(value, like->bits));
}

ir_value spv_dot(struct ir_builder *b, const ir_value *x, const ir_value *y, unsigned count)
{
	ir_value sum = ir_fmul(b, x[0], y[0]);

	for (unsigned i = 1; i < count; i++)
		sum = ir_fadd(b, sum, ir_fmul(b, x[i], y[i]));
	return sum;
}

ir_value spv_is_infinite(struct ir_builder *b, ir_value x)
{
	return ir_feq(b, ir_fabs(b, x), spv_fimm(b, x, INFINITY));
}

ir_value spv_find_lsb(struct ir_builder *b, ir_value x)
{
	return ir_find_msb(b, ir_iand(b, x, ir_ineg(b, x)));
}

static ir_value mirror_if(struct ir_builder *b, ir_value condition, double sum, ir_value angle)
{
	return ir_select(b, condition, ir_fsub(b, spv_fimm(b, angle, sum), angle), angle);
}

ir_value spv_atan2(struct ir_builder *b, ir_value y, ir_value x)
{
	/* atan(t) / t in powers of t squared, for t up to 1: Abramowitz and Stegun, 4.4.49. */
	static const double terms[] = { 0.0028662257,  -0.0161657367, 0.0429096138,
					-0.0752896400, 0.1065626393,  -0.1420889944,
					0.1999355085,  -0.3333314528, 1 };
	ir_value across = ir_fabs(b, x), up = ir_fabs(b, y), zero = spv_fimm(b, x, 0);
	ir_value t = ir_fsat(b, ir_fdiv(b, ir_fmin(b, across, up), ir_fmax(b, across, up)));
	ir_value square = ir_fmul(b, t, t), angle = spv_fimm(b, x, terms[0]);

	for (unsigned i = 1; i < ARRAY_SIZE(terms); i++)
		angle = ir_ffma(b, angle, square, spv_fimm(b, x, terms[i]));
	angle = mirror_if(b, ir_flt(b, across, up), M_PI_2, ir_fmul(b, angle, t));
	angle = mirror_if(b, ir_flt(b, x, zero), M_PI, angle);
	return ir_select(b, ir_flt(b, y, zero), ir_fneg(b, angle), angle);
}

static ir_value power_of_two(struct ir_builder *b, ir_value exponent)
{
	return ir_alu_imm(b, IR_ISHL, ir_iadd_imm(b, exponent, EXPONENT_BIAS), FRACTION_BITS);
}

/* In two steps, since the whole power may not be a normal float. */
ir_value spv_ldexp(struct ir_builder *b, ir_value x, ir_value exponent)
{
	exponent = ir_alu_imm(b, IR_IMAX, exponent, 2 * (1 - EXPONENT_BIAS));
	exponent = ir_alu_imm(b, IR_IMIN, exponent, 2 * EXPONENT_BIAS);

	ir_value half = ir_alu_imm(b, IR_ISHR, exponent, 1);

	return ir_fmul(b, ir_fmul(b, x, power_of_two(b, half)),
		       power_of_two(b, ir_isub(b, exponent, half)));
}

ir_value spv_frexp(struct ir_builder *b, ir_value x, ir_value *exponent)
{
	ir_value field = ir_alu_imm(b, IR_IAND, x, EXPONENT_MASK);
	ir_value zero = ir_alu_imm(b, IR_IEQ, field, 0);
	ir_value biased = ir_alu_imm(b, IR_USHR, field, FRACTION_BITS);

	*exponent = ir_select(b, zero, field, ir_iadd_imm(b, biased, 1 - EXPONENT_BIAS));
	return ir_select(b, zero, x, ir_ior(b, ir_ixor(b, x, field), ir_float(b, 0.5f)));
}

/* The determinant of the columns and rows whose bits are set. opt_cse shares the minors. */
static ir_value minor_of(struct ir_builder *b, const ir_value *matrix, unsigned size,
			 unsigned columns, unsigned rows)
{
	const ir_value *column = matrix + __builtin_ctz(columns) * size;
	ir_value sum = NULL;
	bool odd = false;

	if (is_power_of_two(rows))
		return column[__builtin_ctz(rows)];
	foreach_bit(row, rows) {
		ir_value rest =
			minor_of(b, matrix, size, columns & (columns - 1), rows & ~BIT(row));
		ir_value term = ir_fmul(b, column[row], rest);

		sum = !sum ? term : odd ? ir_fsub(b, sum, term) : ir_fadd(b, sum, term);
		odd = !odd;
	}
	return sum;
}

ir_value spv_determinant(struct ir_builder *b, const ir_value *matrix, unsigned size)
{
	return minor_of(b, matrix, size, BIT_MASK(size), BIT_MASK(size));
}

void spv_inverse(struct ir_builder *b, const ir_value *matrix, unsigned size, ir_value *inverse)
{
	ir_value scale = ir_frcp(b, spv_determinant(b, matrix, size));

	for (unsigned i = 0; i < size * size; i++) {
		unsigned column = i / size, row = i % size;
		ir_value minor = minor_of(b, matrix, size, BIT_MASK(size) & ~BIT(row),
					  BIT_MASK(size) & ~BIT(column));

		inverse[i] = ir_fmul(b, minor, (column + row) % 2 ? ir_fneg(b, scale) : scale);
	}
}
