/* SPDX-License-Identifier: MIT */
/* The conditions of selects, branches and ballots. */
#pragma once

#include "model/core/exec.h"

/* In both kinds of condition. */
#define CONDITION_INVERTED 8
#define ICOND_SIGNED 4

INLINE void compare_ints(struct wave *wave, const struct insn *insn, uint32_t *restrict out)
{
	enum isa_icond cond = insn->isa.icond;
	bool is_signed = cond & ICOND_SIGNED;
	uint32_t bias = is_signed ? 0 : 1u << 31, invert = -!!(cond & CONDITION_INVERTED);
	const uint32_t *a = int_source(wave, insn, 0, is_signed);
	const uint32_t *b = int_source(wave, insn, 1, is_signed);

	switch (cond & ~(ICOND_SIGNED | CONDITION_INVERTED)) {
	case ISA_ICOND_EQ:
		foreach_lane(i)
			out[i] = -(a[i] == b[i]) ^ invert;
		break;
	case ISA_ICOND_ULT:
		foreach_lane(i)
			out[i] = -((int32_t)(a[i] ^ bias) < (int32_t)(b[i] ^ bias)) ^ invert;
		break;
	case ISA_ICOND_UGT:
		foreach_lane(i)
			out[i] = -((int32_t)(a[i] ^ bias) > (int32_t)(b[i] ^ bias)) ^ invert;
		break;
	default:
		foreach_lane(i)
			out[i] = invert;
	}
}

INLINE void compare_floats(struct wave *wave, const struct insn *insn, uint32_t *restrict out)
{
	enum isa_fcond cond = insn->isa.fcond & ~CONDITION_INVERTED;
	uint32_t invert = -!!(insn->isa.fcond & CONDITION_INVERTED);
	bool swaps = cond == ISA_FCOND_GT || cond == ISA_FCOND_GE || cond == ISA_FCOND_MAX;
	const uint32_t *a = float_source(wave, insn, 0), *b = float_source(wave, insn, 1);
	const uint32_t *low = swaps ? b : a, *high = swaps ? a : b;

	switch (cond) {
	case ISA_FCOND_EQ:
		foreach_lane(i)
			out[i] = -(bits_float(a[i]) == bits_float(b[i])) ^ invert;
		break;
	case ISA_FCOND_LT:
	case ISA_FCOND_GT:
		foreach_lane(i)
			out[i] = -(bits_float(low[i]) < bits_float(high[i])) ^ invert;
		break;
	case ISA_FCOND_LE:
	case ISA_FCOND_GE:
		foreach_lane(i)
			out[i] = -(bits_float(low[i]) <= bits_float(high[i])) ^ invert;
		break;
	case ISA_FCOND_NEVER:
		foreach_lane(i)
			out[i] = invert;
		break;
	default: /* for a minimum or maximum, which prefers a number to a NaN */
		foreach_lane(i) {
			uint32_t ordered = bits_float(low[i]) < bits_float(high[i]);
			uint32_t a_is_number = !isnan(bits_float(a[i]));
			uint32_t b_is_nan = isnan(bits_float(b[i])) != 0;

			out[i] = -(ordered | (b_is_nan & a_is_number)) ^ invert;
		}
	}
}

/* All ones in the lanes where the instruction's condition holds for its first two sources. */
INLINE void compare_sources(struct wave *wave, const struct insn *insn, bool is_float,
			    uint32_t *restrict out)
{
	if (is_float)
		compare_floats(wave, insn, out);
	else
		compare_ints(wave, insn, out);
}
