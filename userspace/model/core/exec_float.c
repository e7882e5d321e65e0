// SPDX-License-Identifier: MIT
/*
 * Float arithmetic and conversions.
 *
 * - Adds, multiplies and fused multiply-adds round to nearest even. 32-bit subnormals are flushed,
 *   and 16-bit ones are kept (measured on an M1, by applegpu's hwtest.py).
 * - A 32-bit operation with a 16-bit destination rounds twice (measured on an M1).
 * - Every NaN result is 0x7fc00000 (measured on an M2 Max).
 * - arithmetic.h and special.h have the rules for one lane.
 */
#include "model/core/arithmetic.h"
#include "model/core/exec.h"
#include "model/core/float_mode.h"
#include "model/core/special.h"

INLINE uint32_t *float_begin(struct wave *wave, const struct insn *insn)
{
	return insn->isa.saturate ? wave->result : result_begin(wave, &insn->isa.dest);
}

static VECTORISED void merge_floats(struct wave *wave, const struct insn *insn)
{
	uint32_t *bits = wave->result;

	if (insn->isa.saturate)
		foreach_lane(i)
			bits[i] = float_bits(float_clamp(bits_float(bits[i]), 0, 1));
	if (insn->isa.dest.size == ISA_16)
		foreach_lane(i)
			bits[i] = float_to_half(bits_float(bits[i]));
	write_bits(wave, &insn->isa.dest, bits);
}

/* Writes the destination with an expression of the lane number `i`. */
#define write_result(wave, insn, i, expression)                                                    \
	do {                                                                                       \
		uint32_t *out_ = float_begin(wave, insn);                                          \
		foreach_lane_alone(i)                                                              \
			out_[i] = float_result(expression);                                        \
		if (unlikely(out_ == (wave)->result))                                              \
			merge_floats(wave, insn);                                                  \
	} while (0)

/* A float has enough bits that rounding a sum or product of halves twice is harmless. */
VECTORISED void exec_fadd(struct wave *wave, const struct insn *insn)
{
	const uint32_t *a = float_source(wave, insn, 0), *b = float_source(wave, insn, 1);

	write_result(wave, insn, i, bits_float(a[i]) + bits_float(b[i]));
}

/* Mends the rare products that the host has rounded up to the least normal. `c` may be NULL. */
INLINE void flush_before_rounding(float *results, const uint32_t *a, const uint32_t *b,
				  const uint32_t *c)
{
	lane_bits from_least;

	foreach_lane(i)
		from_least[i] =
			(float_bits(results[i]) & ~FLOAT_SIGN) ^ float_bits(FLOAT_LEAST_NORMAL);
	if (!HOST_FLUSHES_BEFORE_ROUNDING && lanes_have_rare_zero(from_least))
		foreach_lane(i)
			results[i] =
				flush_if_rounded_up(results[i], bits_float(a[i]), bits_float(b[i]),
						    c ? bits_float(c[i]) : 0);
}

VECTORISED void exec_fmul(struct wave *wave, const struct insn *insn)
{
	const uint32_t *a = float_source(wave, insn, 0), *b = float_source(wave, insn, 1);
	lane_floats product;

	foreach_lane(i)
		product[i] = bits_float(a[i]) * bits_float(b[i]);
	flush_before_rounding(product, a, b, NULL);
	write_result(wave, insn, i, product[i]);
}

VECTORISED void exec_ffma(struct wave *wave, const struct insn *insn)
{
	const uint32_t *a = float_source(wave, insn, 0), *b = float_source(wave, insn, 1),
		       *c = float_source(wave, insn, 2);
	lane_floats sum;

	foreach_lane(i)
		sum[i] = fmaf(bits_float(a[i]), bits_float(b[i]), bits_float(c[i]));
	flush_before_rounding(sum, a, b, c);
	write_result(wave, insn, i, sum[i]);
}

VECTORISED void exec_hfma(struct wave *wave, const struct insn *insn)
{
	const uint32_t *a = float_source(wave, insn, 0), *b = float_source(wave, insn, 1),
		       *c = float_source(wave, insn, 2);

	write_result(wave, insn, i, half_fma(bits_float(a[i]), bits_float(b[i]), bits_float(c[i])));
}

VECTORISED void exec_derivative(struct wave *wave, const struct insn *insn)
{
	lane_floats a, dx, dy;

	memcpy(a, float_source(wave, insn, 0), sizeof(a));
	lanes_differentiate(a, dx, dy);

	const float *change = insn->isa.op == ISA_OP_DFDX ? dx : dy;

	write_result(wave, insn, i, change[i]);
}

#define UNARY(op, function)                                                                        \
	case ISA_OP_##op:                                                                          \
		write_result(wave, insn, i, function(bits_float(a[i])));                           \
		break

VECTORISED void exec_unary(struct wave *wave, const struct insn *insn)
{
	const uint32_t *a = float_source(wave, insn, 0);

	switch ((int)insn->isa.op) {
		UNARY(FLOOR, floorf);
		UNARY(CEIL, ceilf);
		UNARY(TRUNC, truncf);
		UNARY(RINT, rintf);
		UNARY(RCP, special_rcp);
		UNARY(RSQRT, special_rsqrt);
		UNARY(RSQRT_FINITE, special_rsqrt_finite);
		UNARY(LOG2, special_log2);
		UNARY(EXP2, special_exp2);
		UNARY(SIN_FOLD, special_sin_fold);
		UNARY(SIN_RATIO, special_sin_ratio);
	}
}

INLINE void convert_to_integer(struct wave *wave, const struct isa_instr *isa, unsigned width,
			       bool is_signed)
{
	uint32_t *out = result_begin(wave, &isa->dest);
	lane_floats a;

	read_plain_floats(wave, &isa->src[0], a);
	if (isa->round == ISA_ROUND_EVEN)
		foreach_lane(i)
			a[i] = rintf(a[i]);
	foreach_lane(i)
		out[i] = float_to_integer(a[i], width, is_signed);
	result_end(wave, &isa->dest, out);
}

INLINE void convert_to_float(struct wave *wave, const struct insn *insn, unsigned width,
			     bool is_signed)
{
	const struct isa_instr *isa = &insn->isa;
	const uint32_t *a = bits_source(wave, insn, 0);
	unsigned mantissa = isa->dest.size == ISA_16 ? HALF_MANTISSA_BITS : FLOAT_MANTISSA_BITS;
	lane_floats out;

	if (isa->round == ISA_ROUND_EVEN || width <= mantissa)
		foreach_lane(i)
			out[i] = integer_to_float(a[i], width, is_signed);
	else
		foreach_lane(i)
			out[i] = integer_to_float_truncated(a[i], width, is_signed, mantissa);
	write_floats(wave, &isa->dest, out);
}

/* A mode's bits are the sign, two for the integer's size, and the direction. */
VECTORISED void exec_convert(struct wave *wave, const struct insn *insn)
{
	enum isa_convert mode = insn->isa.convert;
	unsigned width = 8 << (mode >> 1 & 3);

	if (mode >= ISA_CONVERT_U8_TO_F)
		convert_to_float(wave, insn, width, mode & 1);
	else
		convert_to_integer(wave, &insn->isa, width, mode & 1);
}
