/* SPDX-License-Identifier: MIT */
/*
 * Fast ways to move one to four consecutive words for each lane. A gather or a scatter takes some
 * hosts three cycles for each word, so these avoid them where they can. Every lane's words must
 * be in bounds, and no other byte of device memory is touched.
 */
#pragma once

#include "model/core/operand_parts.h"

typedef uint32_t quad_words __attribute__((vector_size(QUAD_LANES * sizeof(uint32_t))));

union part_quads {
	vuint part;
	quad_words quads[PART_LANES / QUAD_LANES];
};

/* Each index picks a lane of `a` and then of `b`, and wraps. */
INLINE vuint v_shuffle(vuint a, vuint b, vuint indices)
{
#ifdef __clang__
	return BY_LANE(vuint, k, (indices[k] & PART_LANES ? b : a)[indices[k] % PART_LANES]);
#else
	return __builtin_shuffle(a, b, indices);
#endif
}

/* Within each quad of lanes, exchanges the four vectors and the four lanes. */
INLINE void transpose_quads(vuint rows[4])
{
	vuint lane = V(lane_numbers[0]) % QUAD_LANES, quad = V(lane_numbers[0]) - lane;
	vuint words = quad + lane / 2 + lane % 2 * PART_LANES;
	vuint pairs = quad + lane % 2 + lane / 2 * PART_LANES;
	vuint low[] = { v_shuffle(rows[0], rows[1], words), v_shuffle(rows[2], rows[3], words) };
	vuint high[] = { v_shuffle(rows[0], rows[1], words + 2),
			 v_shuffle(rows[2], rows[3], words + 2) };

	rows[0] = v_shuffle(low[0], low[1], pairs);
	rows[1] = v_shuffle(low[0], low[1], pairs + 2);
	rows[2] = v_shuffle(high[0], high[1], pairs);
	rows[3] = v_shuffle(high[0], high[1], pairs + 2);
}

INLINE quad_words load_quad(const uint8_t *memory, unsigned count)
{
	quad_words words = { 0 };

#if PART_LANES == 16
	words = (quad_words)_mm_maskz_loadu_epi32(BIT_MASK(count), memory);
#elif PART_LANES == 8
	words = (quad_words)_mm_maskload_epi32((const int *)memory,
					       (__m128i)((quad_words){ 0, 1, 2, 3 } < count));
#else
	if (count == QUAD_LANES)
		memcpy(&words, memory, sizeof(words));
	else
		words = (quad_words){ word_at(memory, 0), word_at(memory, 4),
				      count > 2 ? word_at(memory, 8) : 0 };
#endif
	return words;
}

/* Lane k of each quad. */
INLINE vuint load_quads(const uint8_t *memory, const uint32_t *offsets_B, unsigned count)
{
#define QUAD(q) ((__m128i)load_quad(memory + offsets_B[(q)*QUAD_LANES], count))
#if PART_LANES == 16
	__m512i low = _mm512_castsi256_si512(_mm256_set_m128i(QUAD(1), QUAD(0)));

	return (vuint)_mm512_inserti64x4(low, _mm256_set_m128i(QUAD(3), QUAD(2)), 1);
#elif PART_LANES == 8
	return (vuint)_mm256_set_m128i(QUAD(1), QUAD(0));
#else
	return load_quad(memory + *offsets_B, count);
#endif
#undef QUAD
}

/* The lanes' words are in four vectors from `first`, and are picked from those. */
INLINE vuint pick_words(const uint32_t *first, vuint indices)
{
	vuint low = v_shuffle(V(first[0]), V(first[PART_LANES]), indices);
	vuint high = v_shuffle(V(first[2 * PART_LANES]), V(first[3 * PART_LANES]), indices);

	return v_select((indices & 2 * PART_LANES) != 0, high, low);
}

#define PICKED_B (4 * sizeof(vuint))

/* Gives every active lane the same words. */
INLINE void words_broadcast(struct wave *wave, const struct isa_operand *dest,
			    const uint8_t *memory, unsigned count)
{
	for (unsigned n = 0; n < count; n++)
		foreach_part(i)
			write_part(wave, dest, n, i,
				   v_words(word_at(memory, n * sizeof(uint32_t))));
}

/* Two to four words for each lane, from anywhere. Every lane's offset must be in bounds. */
INLINE void words_load_vectors(struct wave *wave, const struct isa_operand *dest,
			       const uint8_t *memory, const uint32_t *offsets_B, unsigned count)
{
	foreach_part(i) {
		vuint rows[] = { load_quads(memory, &offsets_B[i], count),
				 load_quads(memory, &offsets_B[i + 1], count),
				 load_quads(memory, &offsets_B[i + 2], count),
				 load_quads(memory, &offsets_B[i + 3], count) };

		transpose_quads(rows);
		for (unsigned n = 0; n < QUAD_LANES; n++)
			if (n < count)
				write_part(wave, dest, n, i, rows[n]);
	}
}

/*
 * Loads the active lanes' destination registers. It may change the other lanes' offsets. Memory
 * below `readable_B` may be read in passing.
 */
INLINE void words_load(struct wave *wave, const struct isa_instr *isa, unsigned count,
		       const uint8_t *memory, uint32_t *offsets_B, uint32_t readable_B)
{
	const struct isa_operand dest = isa_reg(isa->dest.value, ISA_32);
	uint32_t active = wave->active, first_B = offsets_B[__builtin_ctz(active)];
	uint32_t differ = 0, far = 0, out_of_row = 0;
	const uint32_t *first = (const uint32_t *)(memory + first_B);

	foreach_part(i) {
		differ |= v_lanes_not_zero(V(offsets_B[i]) - first_B, i);
		far |= v_lanes_above(V(offsets_B[i]) - first_B, v_words(PICKED_B - 1), i);
	}
	if (!(differ & active))
		return words_broadcast(wave, &dest, memory + first_B, count);

	if (PART_LANES == 16 && !(far & active) &&
	    (uint64_t)first_B + PICKED_B + sizeof(quad_words) <= readable_B) {
		for (unsigned n = 0; n < count; n++)
			foreach_part(i)
				write_part(wave, &dest, n, i,
					   pick_words(first + n, (V(offsets_B[i]) - first_B) / 4));
		return;
	}

	if (count > 1) {
		foreach_part(i)
			V(offsets_B[i]) = v_select((vint)V(wave->active_lanes[i]), V(offsets_B[i]),
						   v_words(first_B));
		return words_load_vectors(wave, &dest, memory, offsets_B, count);
	}

	foreach_part(i)
		out_of_row |=
			v_lanes_not_zero(V(offsets_B[i]) - first_B - 4 * V(lane_numbers[i]), i);
	foreach_part(i)
		write_part(wave, &dest, 0, i,
			   active == UINT32_MAX && !out_of_row && first_B <= INT32_MAX ?
				   V(first[i]) :
				   v_gather_lanes(memory, V(offsets_B[i]), active, i));
}

/* Two to four words for each lane, in the order of the lanes. */
INLINE void words_store_vectors(const lane_bits *elements, unsigned size_B, uint8_t *memory,
				const uint32_t *offsets_B, uint32_t lanes)
{
	foreach_part(i) {
		vuint rows[QUAD_LANES];
		union part_quads quads[QUAD_LANES];

		for (unsigned n = 0; n < QUAD_LANES; n++)
			rows[n] = V(elements[MIN(n, size_B / 4 - 1)][i]);
		transpose_quads(rows);
		memcpy(quads, rows, sizeof(quads));
		if (lanes == UINT32_MAX && size_B == sizeof(quad_words)) {
#pragma GCC unroll 16
			for (unsigned k = 0; k < PART_LANES; k++)
				memcpy(memory + offsets_B[i + k],
				       &quads[k % QUAD_LANES].quads[k / QUAD_LANES], size_B);
			continue;
		}
		foreach_bit(k, lanes >> i & BIT_MASK(PART_LANES)) {
			const uint8_t *from =
				(uint8_t *)&quads[k % QUAD_LANES].quads[k / QUAD_LANES];
			uint8_t *to = memory + offsets_B[i + k];

			/* The two overlap unless there are four words. */
			memcpy(to, from, sizeof(uint64_t));
			memcpy(to + size_B - sizeof(uint64_t), from + size_B - sizeof(uint64_t),
			       sizeof(uint64_t));
		}
	}
}
