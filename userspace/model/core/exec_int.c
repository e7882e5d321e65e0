// SPDX-License-Identifier: MIT
/*
 * Integer arithmetic. The rules are applegpu's, whose hwtest.py checks these instructions on an M1:
 *
 * - Each source of an add is extended by its own flag, so one may be signed and another not.
 * - The last source of an add can be negated, and shifted left by up to 4. A larger shift makes it
 *   0.
 * - A shift count has 7 bits, where most CPUs use 5. So a shift by 40 gives 0, not a shift by 8.
 */
#include "model/core/exec.h"

#define MAX_ADD_SHIFT 4
#define SHIFT_COUNT_MASK 0x7f

VECTORISED void exec_move(struct wave *wave, const struct insn *insn)
{
	write_bits(wave, &insn->isa.dest, bits_source(wave, insn, 0));
}

/* The last source of an add is multiplied by this. */
INLINE int32_t addend_factor(const struct isa_instr *isa, const struct isa_operand *addend)
{
	int32_t factor = isa->shift <= MAX_ADD_SHIFT ? 1 << isa->shift : 0;

	return addend->neg ? -factor : factor;
}

VECTORISED void exec_iadd(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	const uint32_t *a = int_source(wave, insn, 0, isa->src[0].sx);
	const uint32_t *b = int_source(wave, insn, 1, isa->src[1].sx);
	uint32_t factor = addend_factor(isa, &isa->src[1]), *sum = result_begin(wave, &isa->dest);

	foreach_lane_alone(i)
		sum[i] = a[i] + b[i] * factor;
	result_end(wave, &isa->dest, sum);
}

VECTORISED void exec_imad(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	const uint32_t *a = int_source(wave, insn, 0, isa->src[0].sx);
	const uint32_t *b = int_source(wave, insn, 1, isa->src[1].sx);
	const uint32_t *c = int_source(wave, insn, 2, isa->src[2].sx);
	uint32_t factor = addend_factor(isa, &isa->src[2]), *sum = result_begin(wave, &isa->dest);

	foreach_lane_alone(i)
		sum[i] = a[i] * b[i] + c[i] * factor;
	result_end(wave, &isa->dest, sum);
}

static int64_t saturate(__int128 value, unsigned bits, bool is_signed)
{
	int64_t low = is_signed ? -(int64_t)BIT(bits - 1) : 0, high = BIT(bits - is_signed) - 1;

	return CLAMP(value, low, high);
}

/* iadd and imad, with a 64-bit or saturated result. */
VECTORISED void exec_wide_add(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	const struct isa_operand *addend = &isa->src[isa->op == ISA_OP_IMAD ? 2 : 1];
	int64_t a[LANES], b[LANES], c[LANES], factor = addend_factor(isa, addend);
	struct isa_operand upper = isa_reg(isa->dest.value + 2, ISA_32);
	lane_bits low, high;

	read_wide(wave, &isa->src[0], a);
	read_wide(wave, addend, c);
	if (isa->op == ISA_OP_IMAD)
		read_wide(wave, &isa->src[1], b);
	else
		foreach_lane(i)
			b[i] = 1;

	if (isa->saturate && !isa->shift && MAX(isa->dest.size, addend->size) < ISA_64 &&
	    isa->src[0].size < ISA_64) {
		bool is_signed = isa->src[0].sx || isa->src[1].sx || addend->sx;

		foreach_lane(i)
			a[i] = saturate((__int128)a[i] * b[i] + c[i] * factor, 16 << isa->dest.size,
					is_signed);
	} else {
		foreach_lane(i)
			a[i] = (uint64_t)a[i] * b[i] + (uint64_t)c[i] * factor;
	}

	foreach_lane(i) {
		low[i] = a[i];
		high[i] = a[i] >> 32;
	}
	write_bits(wave, &isa->dest, low);
	if (isa->dest.size == ISA_64)
		write_bits(wave, &upper, high);
}

/* A count may be "negative", that is, have wrapped. */
INLINE uint32_t shift_left(uint32_t value, uint32_t count)
{
	return (value << count % 32) & -(count < 32);
}

INLINE uint32_t shift_right(uint32_t value, uint32_t count)
{
	return (value >> count % 32) & -(count < 32);
}

VECTORISED void exec_bitfield(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	bool is_asr = isa->op == ISA_OP_ASR || isa->op == ISA_OP_ASRH;
	const uint32_t *a = int_source(wave, insn, 0, is_asr), *b = bits_source(wave, insn, 1);
	const uint32_t *c = is_asr ? b : bits_source(wave, insn, 2);
	uint32_t mask = isa->width ? BIT(isa->width) - 1 : UINT32_MAX;
	uint32_t *out = result_begin(wave, &isa->dest);

	switch (isa->op) {
	case ISA_OP_BFI:
		foreach_lane_alone(i)
			out[i] = (a[i] & ~shift_left(mask, c[i] & SHIFT_COUNT_MASK)) |
				 shift_left(b[i] & mask, c[i] & SHIFT_COUNT_MASK);
		break;
	case ISA_OP_BFEIL:
		foreach_lane_alone(i)
			out[i] = (a[i] & ~mask) |
				 (shift_right(b[i], c[i] & SHIFT_COUNT_MASK) & mask);
		break;
	case ISA_OP_EXTR:
		foreach_lane_alone(i) {
			uint32_t count = c[i] & SHIFT_COUNT_MASK;

			out[i] = (shift_right(a[i], count) | shift_left(b[i], 32 - count) |
				  shift_right(b[i], count - 32)) &
				 mask;
		}
		break;
	case ISA_OP_SHLHI:
		foreach_lane_alone(i) {
			uint32_t count = c[i] & SHIFT_COUNT_MASK;
			uint32_t field = shift_left(mask, MAX(count, 32) - 32);
			uint32_t high =
				shift_right(b[i], 32 - count) | shift_left(b[i], count - 32);

			out[i] = (a[i] & ~field) | (high & field);
		}
		break;
	case ISA_OP_SHRHI:
		foreach_lane_alone(i) {
			uint32_t count = c[i] & SHIFT_COUNT_MASK;
			uint32_t field = shift_left(mask, 32 - MIN(count, 32));
			uint32_t low = shift_left(b[i], 32 - count) | shift_right(b[i], count - 32);

			out[i] = (a[i] & ~field) | (low & field);
		}
		break;
	case ISA_OP_ASRH:
		foreach_lane_alone(i)
			out[i] =
				(int64_t)((uint64_t)a[i] << 32) >> MIN(c[i] & SHIFT_COUNT_MASK, 63);
		break;
	default:
		foreach_lane_alone(i)
			out[i] = (int32_t)a[i] >> MIN(c[i] & SHIFT_COUNT_MASK, 31);
	}
	result_end(wave, &isa->dest, out);
}

/* The truth table, as an exclusive or of the terms 1, a, b and a & b. */
VECTORISED void exec_bitop(struct wave *wave, const struct insn *insn)
{
	const uint32_t *a = bits_source(wave, insn, 0), *b = bits_source(wave, insn, 1);
	uint32_t table = insn->isa.logic, *out = result_begin(wave, &insn->isa.dest);
	uint32_t one = -(table & 1), of_a = one ^ -(table >> 1 & 1), of_b = one ^ -(table >> 2 & 1);
	uint32_t of_both = one ^ of_a ^ of_b ^ -(table >> 3);

	foreach_lane_alone(i)
		out[i] = one ^ (a[i] & of_a) ^ (b[i] & (of_b ^ (a[i] & of_both)));
	result_end(wave, &insn->isa.dest, out);
}

INLINE uint32_t reverse_bits(uint32_t bits)
{
	bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
	bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
	bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
	return __builtin_bswap32(bits);
}

VECTORISED void exec_bit_scan(struct wave *wave, const struct insn *insn)
{
	lane_bits sa, sb, out;
	const uint32_t *a = read_bits(wave, &insn->isa.src[0], sa);
	const uint32_t *b = read_bits(wave, &insn->isa.src[1], sb);

	switch (insn->isa.op) {
	case ISA_OP_INTERLEAVE:
		foreach_lane(i)
			out[i] = interleave(a[i], b[i]);
		break;
	case ISA_OP_BITREV:
		foreach_lane(i)
			out[i] = reverse_bits(a[i]);
		break;
	case ISA_OP_POPCOUNT:
		foreach_lane(i)
			out[i] = __builtin_popcount(a[i]);
		break;
	default:
		foreach_lane(i)
			out[i] = a[i] ? 31 - __builtin_clz(a[i]) : -1;
	}
	write_bits(wave, &insn->isa.dest, out);
}
