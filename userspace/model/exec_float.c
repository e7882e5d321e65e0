// SPDX-License-Identifier: MIT
/* Float arithmetic and conversions. */
#include "model/exec.h"

INLINE void write_result(struct wave *wave, const struct insn *insn, float *values)
{
	if (insn->isa.saturate)
		foreach_lane(i)
			values[i] = float_clamp(values[i], 0, 1);
	write_floats(wave, &insn->isa.dest, values);
}

/* A float has enough bits that rounding a sum or product of halves twice is harmless. */
VECTORISED void exec_fadd(struct wave *wave, const struct insn *insn)
{
	lane_floats a, b;

	read_floats(wave, insn, 0, a);
	read_floats(wave, insn, 1, b);
	foreach_lane(i)
		a[i] += b[i];
	write_result(wave, insn, a);
}

VECTORISED void exec_fmul(struct wave *wave, const struct insn *insn)
{
	lane_floats a, b;

	read_floats(wave, insn, 0, a);
	read_floats(wave, insn, 1, b);
	foreach_lane(i)
		a[i] *= b[i];
	write_result(wave, insn, a);
}

VECTORISED void exec_ffma(struct wave *wave, const struct insn *insn)
{
	lane_floats a, b, c;

	read_floats(wave, insn, 0, a);
	read_floats(wave, insn, 1, b);
	read_floats(wave, insn, 2, c);
	foreach_lane(i)
		a[i] = fmaf(a[i], b[i], c[i]);
	write_result(wave, insn, a);
}

/* The product of halves is exact. The sum is rounded to odd, so that in effect it rounds once. */
VECTORISED void exec_hfma(struct wave *wave, const struct insn *insn)
{
	lane_floats a, b, c;

	read_floats(wave, insn, 0, a);
	read_floats(wave, insn, 1, b);
	read_floats(wave, insn, 2, c);
	foreach_lane(i) {
		float product = a[i] * b[i], sum = product + c[i], from_c = sum - product;
		float lost = (product - (sum - from_c)) + (c[i] - from_c);
		uint32_t bits = float_bits(sum), shrink = (bits ^ float_bits(lost)) >> 31;

		a[i] = bits_float(fabsf(lost) > 0 ? (bits - shrink) | 1 : bits);
	}
	write_result(wave, insn, a);
}

VECTORISED void exec_round(struct wave *wave, const struct insn *insn)
{
	lane_floats a;

	read_floats(wave, insn, 0, a);
	switch (insn->isa.op) {
	case ISA_OP_FLOOR:
		foreach_lane(i)
			a[i] = floorf(a[i]);
		break;
	case ISA_OP_CEIL:
		foreach_lane(i)
			a[i] = ceilf(a[i]);
		break;
	case ISA_OP_TRUNC:
		foreach_lane(i)
			a[i] = truncf(a[i]);
		break;
	default:
		foreach_lane(i)
			a[i] = rintf(a[i]);
	}
	write_result(wave, insn, a);
}

VECTORISED void exec_derivative(struct wave *wave, const struct insn *insn)
{
	unsigned axis = insn->isa.op == ISA_OP_DFDX ? 1 : 2;
	lane_floats a, out;

	read_floats(wave, insn, 0, a);
	foreach_lane(i)
		out[i] = a[i | axis] - a[i & ~axis];
	write_result(wave, insn, out);
}

VECTORISED void exec_reciprocal(struct wave *wave, const struct insn *insn)
{
	lane_floats a;

	read_floats(wave, insn, 0, a);

	/* x times this is sqrt(x), also at zero and infinity. */
	if (insn->isa.op == ISA_OP_RSQRT_FINITE)
		foreach_lane(i)
			a[i] = a[i] == 0 || a[i] == INFINITY ? 1 : a[i];

	if (insn->isa.op == ISA_OP_RCP)
		foreach_lane(i)
			a[i] = 1 / a[i];
	else
		foreach_lane(i)
			a[i] = 1 / sqrt((double)a[i]);
	write_result(wave, insn, a);
}

/* sin(t * pi / 2) / t for t in [-1, 1], by its Taylor series. */
INLINE float sin_ratio(double t)
{
	double x2 = t * t * (M_PI_2 * M_PI_2), sum = 1;

	for (int n = 14; n > 0; n -= 2)
		sum = 1 - sum * x2 * (1.0 / (n * (n + 1)));
	return sum * M_PI_2;
}

VECTORISED void exec_transcendental(struct wave *wave, const struct insn *insn)
{
	lane_floats a;

	read_floats(wave, insn, 0, a);
	switch (insn->isa.op) {
	case ISA_OP_LOG2:
		foreach_bit(i, wave->active)
			a[i] = log2f(a[i]);
		break;
	case ISA_OP_EXP2:
		foreach_bit(i, wave->active)
			a[i] = exp2f(a[i]);
		break;
	case ISA_OP_SIN_FOLD: /* from quadrants in [0, 4] */
		foreach_lane(i)
			a[i] = a[i] <= 1 ? a[i] : a[i] <= 3 ? 2 - a[i] : a[i] - 4;
		break;
	default:
		foreach_lane(i)
			a[i] = sin_ratio(a[i]);
	}
	write_result(wave, insn, a);
}

INLINE void convert_to_int(struct wave *wave, const struct isa_instr *isa, double low, double high)
{
	lane_floats a;
	lane_bits out;

	read_plain_floats(wave, &isa->src[0], a);
	if (isa->round == ISA_ROUND_EVEN)
		foreach_lane(i)
			a[i] = rintf(a[i]);
	foreach_lane(i) {
		double value = isnan(a[i]) ? 0 : a[i];

		value = trunc(value < low ? low : value > high ? high : value);
		out[i] = (int32_t)(value > INT32_MAX ? value - 0x1p32 : value);
	}
	write_bits(wave, &isa->dest, out);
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
	double range = BIT(mode.width - mode.is_signed);

	if (mode.to_int)
		convert_to_int(wave, &insn->isa, mode.is_signed ? -range : 0, range - 1);
	else
		convert_to_float(wave, &insn->isa, mode.width, mode.is_signed);
}
