/* SPDX-License-Identifier: MIT */
/* Operand access as in exec.h, for the part of a wave that starts at lane `i`. See simd.h. */
#pragma once

#include "model/core/exec.h"
#include "model/simd.h"

/* Component n, zero-extended. */
INLINE vuint read_part(const struct wave *wave, const struct isa_operand *operand, unsigned n,
		       unsigned i)
{
	unsigned half = operand->value + (n << operand->size);

	if (unlikely(operand->file != ISA_REG))
		return v_words(operand->file == ISA_UNIFORM ?
				       uniform_bits(wave, half, operand->size) :
				       half);
	if (operand->size == ISA_16)
		return V(wave->registers[half / 2][i]) >> half % 2 * 16 & UINT16_MAX;
	return V(wave->registers[half / 2][i]);
}

/* Subnormals are left for the host to flush. */
INLINE vfloat read_part_floats(const struct wave *wave, const struct isa_operand *operand,
			       unsigned n, unsigned i)
{
	vuint bits = read_part(wave, operand, n, i);

	return operand->size == ISA_16 ? v_from_halves(bits) : (vfloat)bits;
}

INLINE void write_part(struct wave *wave, const struct isa_operand *dest, unsigned n, unsigned i,
		       vuint bits)
{
	unsigned half = dest->value + (n << dest->size), shift = half % 2 * 16;
	vuint *reg = &V(wave->registers[half / 2][i]);
	vint mask = (vint)V(wave->active_lanes[i]);

	if (dest->size == ISA_16) {
		mask &= (int32_t)((uint32_t)UINT16_MAX << shift);
		bits <<= shift;
	}
	*reg = v_select(mask, bits, *reg);
}

INLINE void write_part_floats(struct wave *wave, const struct isa_operand *dest, unsigned n,
			      unsigned i, vfloat values)
{
	write_part(wave, dest, n, i, dest->size == ISA_16 ? v_to_halves(values) : v_result(values));
}
