// SPDX-License-Identifier: MIT
/*
 * Float arithmetic and conversions.
 *
 * - Adds, multiplies and fused multiply-adds round to nearest even. 32-bit subnormals are flushed,
 *   and 16-bit ones are kept (measured on an M1, by applegpu's hwtest.py).
 * - A 32-bit operation with a 16-bit destination rounds twice (measured on an M1).
 * - Every NaN result is 0x7fc00000. Float to integer saturates, and NaN gives 0 (measured on an M2
 *   Max).
 * - The hardware's rcp, log2, exp2 and sine have been measured, and are not what the model gives:
 *   the model's are closer to the true value. So a shader that needs a correctly rounded rcp passes
 *   here, and can fail on a chip.
 */
#include "model/core/exec.h"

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

VECTORISED void exec_fmul(struct wave *wave, const struct insn *insn)
{
	const uint32_t *a = float_source(wave, insn, 0), *b = float_source(wave, insn, 1);

	write_result(wave, insn, i, bits_float(a[i]) * bits_float(b[i]));
}

VECTORISED void exec_ffma(struct wave *wave, const struct insn *insn)
{
	const uint32_t *a = float_source(wave, insn, 0), *b = float_source(wave, insn, 1),
		       *c = float_source(wave, insn, 2);

	write_result(wave, insn, i, fmaf(bits_float(a[i]), bits_float(b[i]), bits_float(c[i])));
}

/* The product of halves is exact. The sum is rounded to odd, so that in effect it rounds once. */
INLINE float half_fma(float a, float b, float c)
{
	float product = a * b, sum = product + c, from_c = sum - product;
	float lost = (product - (sum - from_c)) + (c - from_c);
	uint32_t bits = float_bits(sum), shrink = (bits ^ float_bits(lost)) >> 31;

	return bits_float(fabsf(lost) > 0 ? (bits - shrink) | 1 : bits);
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

/* x times this is sqrt(x), also at zero and infinity. */
INLINE float rsqrt_finite(float x)
{
	return 1 / sqrtf(((x == 0) | (x == INFINITY)) ? 1 : x);
}

/*
 * Mesa makes a sine as t * sin_ratio(t), with t = sin_fold(x) (compiler/agx_compile.c). Only that
 * product is implied, and how it is split is assumed. This is sin(t * pi / 2) / t for t in [-1, 1],
 * by its Taylor series.
 */
INLINE float sin_ratio(double t)
{
	double x2 = t * t * (M_PI_2 * M_PI_2), sum = 1;

	for (int n = 14; n > 0; n -= 2)
		sum = 1 - sum * x2 * (1.0 / (n * (n + 1)));
	return sum * M_PI_2;
}

/* From quadrants in [0, 4]. */
INLINE float sin_fold(float x)
{
	return x <= 1 ? x : x <= 3 ? 2 - x : x - 4;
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
		UNARY(RCP, 1 /);
		UNARY(RSQRT, 1 / sqrtf);
		UNARY(RSQRT_FINITE, rsqrt_finite);
		UNARY(LOG2, float_log2);
		UNARY(EXP2, float_exp2);
		UNARY(SIN_FOLD, sin_fold);
		UNARY(SIN_RATIO, sin_ratio);
	}
}

/* Saturates to [low, end). */
INLINE void convert_to_int(struct wave *wave, const struct isa_instr *isa, float low, uint64_t end)
{
	float limit = end, below_limit = bits_float(float_bits(limit) - 1);
	uint32_t largest = end - 1, *out = result_begin(wave, &isa->dest);
	lane_floats a;

	read_plain_floats(wave, &isa->src[0], a);
	if (isa->round == ISA_ROUND_EVEN)
		foreach_lane(i)
			a[i] = rintf(a[i]);
	foreach_lane(i) {
		float value = isnan(a[i]) ? 0 : float_clamp(a[i], low, below_limit);

		out[i] = a[i] >= limit ?
				 largest :
				 (uint32_t)(int32_t)(value >= 0x1p31f ? value - 0x1p32f : value);
	}
	result_end(wave, &isa->dest, out);
}

INLINE void convert_to_float(struct wave *wave, const struct isa_instr *isa, unsigned width,
			     bool is_signed)
{
	lane_bits scratch;
	const uint32_t *a = read_bits(wave, &isa->src[0], scratch);
	unsigned unused = 32 - width;
	lane_floats out;

	if (isa->round != ISA_ROUND_EVEN)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "integer to float, rounding to zero");
	if (is_signed)
		foreach_lane(i)
			out[i] = (int32_t)(a[i] << unused) >> unused;
	else
		foreach_lane(i)
			out[i] = a[i] << unused >> unused;
	write_floats(wave, &isa->dest, out);
}

VECTORISED void exec_convert(struct wave *wave, const struct insn *insn)
{
	static const struct {
		bool to_int, is_signed;
		unsigned width;
	} modes[] = {
		[ISA_CONVERT_U8_TO_F] = { false, false, 8 },
		[ISA_CONVERT_S8_TO_F] = { false, true, 8 },
		[ISA_CONVERT_U16_TO_F] = { false, false, 16 },
		[ISA_CONVERT_S16_TO_F] = { false, true, 16 },
		[ISA_CONVERT_U32_TO_F] = { false, false, 32 },
		[ISA_CONVERT_S32_TO_F] = { false, true, 32 },
		[ISA_CONVERT_F_TO_U16] = { true, false, 16 },
		[ISA_CONVERT_F_TO_S16] = { true, true, 16 },
		[ISA_CONVERT_F_TO_U32] = { true, false, 32 },
		[ISA_CONVERT_F_TO_S32] = { true, true, 32 },
	};
	__auto_type mode = modes[insn->isa.convert];
	uint64_t range = BIT(mode.width - mode.is_signed);

	if (mode.to_int)
		convert_to_int(wave, &insn->isa, mode.is_signed ? -(float)range : 0, range);
	else
		convert_to_float(wave, &insn->isa, mode.width, mode.is_signed);
}
