// SPDX-License-Identifier: MIT
/*
 * Reductions and exclusive scans. Measured on an M2 Max:
 *
 * - A reduction is a tree of pairs, and a scan of the SIMD group is the Sklansky network that
 *   contains that tree. A scan of a quad goes lane by lane. Floats round at each step.
 * - A 16-bit source is combined in 16 bits.
 * - An inactive lane counts as the identity, which for a float minimum or maximum is NaN.
 * - A minimum or maximum gives one of its operands, bit for bit: the left one if they tie.
 */
#include "model/core/arithmetic.h"
#include "model/core/exec.h"

static bool is_arithmetic(enum isa_reduce op)
{
	return op == ISA_REDUCE_FADD || op == ISA_REDUCE_FMUL;
}

static float to_float(uint32_t bits, bool is_half)
{
	return is_half ? half_to_float(bits) : bits_float(bits);
}

static uint32_t from_float(float value, bool is_half)
{
	return is_half ? float_to_half(value) : float_result(value);
}

static uint32_t identity(enum isa_reduce op, bool is_half)
{
	uint32_t largest = is_half ? INT16_MAX : INT32_MAX;

	if (op == ISA_REDUCE_SMIN || op == ISA_REDUCE_SMAX)
		return op == ISA_REDUCE_SMIN ? largest : ~largest;
	if (op == ISA_REDUCE_FMIN || op == ISA_REDUCE_FMAX)
		return from_float(NAN, is_half);
	if (is_arithmetic(op))
		return from_float(op == ISA_REDUCE_FADD ? -0.0f : 1, is_half);
	return op == ISA_REDUCE_AND || op == ISA_REDUCE_UMIN ? UINT32_MAX : 0;
}

static uint32_t combine_floats(enum isa_reduce op, bool is_half, uint32_t left, uint32_t right)
{
	float a = to_float(left, is_half), b = to_float(right, is_half);

	if (is_arithmetic(op))
		return from_float(op == ISA_REDUCE_FADD ? a + b : float_fma(a, b, -0.0f), is_half);
	return (op == ISA_REDUCE_FMIN ? b < a : b > a) || (isnan(a) && !isnan(b)) ? right : left;
}

static uint32_t combine(enum isa_reduce op, bool is_half, uint32_t a, uint32_t b)
{
	switch (op) {
	case ISA_REDUCE_AND:
		return a & b;
	case ISA_REDUCE_OR:
		return a | b;
	case ISA_REDUCE_XOR:
		return a ^ b;
	case ISA_REDUCE_IADD:
		return a + b;
	case ISA_REDUCE_SMIN:
		return MIN((int32_t)a, (int32_t)b);
	case ISA_REDUCE_SMAX:
		return MAX((int32_t)a, (int32_t)b);
	case ISA_REDUCE_UMIN:
		return MIN(a, b);
	case ISA_REDUCE_UMAX:
		return MAX(a, b);
	default:
		return combine_floats(op, is_half, a, b);
	}
}

/* Makes each value the total of its window up to there, or only each window's last. */
static void accumulate(const struct isa_instr *isa, bool is_half, unsigned window, uint32_t *values)
{
	bool scans = isa->op == ISA_OP_SCAN;

	if (scans && !isa->simd) {
		foreach_lane(i)
			if (i % window)
				values[i] = combine(isa->reduce, is_half, values[i - 1], values[i]);
		return;
	}
	for (unsigned block = 1; block < window; block *= 2)
		for (unsigned upper = block; upper < LANES; upper += 2 * block)
			for (unsigned i = scans ? upper : upper + block - 1; i < upper + block; i++)
				values[i] =
					combine(isa->reduce, is_half, values[upper - 1], values[i]);
}

void exec_reduce(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	enum isa_reduce op = isa->reduce;
	bool is_float = is_arithmetic(op) || op == ISA_REDUCE_FMIN || op == ISA_REDUCE_FMAX;
	bool is_half = isa->src[0].size == ISA_16 && isa->src[0].file != ISA_IMM;
	unsigned window = isa->simd ? LANES : QUAD_LANES;
	uint32_t nothing = identity(op, is_half);
	const uint32_t *a =
		int_source(wave, insn, 0, op == ISA_REDUCE_SMIN || op == ISA_REDUCE_SMAX);
	lane_bits totals, out;

	foreach_lane(i)
		totals[i] = wave->active_lanes[i] ? a[i] : nothing;
	accumulate(isa, is_half, window, totals);
	foreach_lane(i) {
		out[i] = isa->op == ISA_OP_REDUCE ? totals[i | (window - 1)] :
			 i % window               ? totals[i - 1] :
						    nothing;
		out[i] &= is_half ? UINT16_MAX : UINT32_MAX;
	}

	/* A scan's second lane has been through no arithmetic yet. Assumed: sizes are converted. */
	if (is_arithmetic(op) || (is_float && is_half != (isa->dest.size == ISA_16)))
		foreach_lane(i)
			out[i] = from_float(
				to_float(is_half ? out[i] : float_flush(out[i]), is_half),
				isa->dest.size == ISA_16);
	write_bits(wave, &isa->dest, out);
}
