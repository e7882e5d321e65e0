/* SPDX-License-Identifier: MIT */
/* Operand access for the instructions, and their handlers. */
#pragma once

#include "model/core/wave.h"

exec_fn *exec_handler(const struct insn *insn);

exec_fn exec_move, exec_iadd, exec_imad, exec_wide_add, exec_bitfield, exec_bitop, exec_bit_scan;
exec_fn exec_fadd, exec_fmul, exec_ffma, exec_hfma, exec_unary, exec_derivative, exec_convert;
exec_fn exec_select, exec_branch, exec_pop, exec_jump, exec_call, exec_stop, exec_barrier;
exec_fn exec_ballot, exec_shuffle, exec_reduce, exec_matrix, exec_get_sr;
exec_fn exec_device_access, exec_private_access, exec_stack_adjust, exec_atomic;
exec_fn exec_fence, exec_uniform_store, exec_state_store;
exec_fn exec_st_var, exec_iter, exec_ldcf, exec_sample_mask, exec_tile_access;
exec_fn exec_texture, exec_image_store, exec_block_store;

/* The active lanes that are not helpers: only their stores reach memory. */
uint32_t exec_storing_lanes(const struct wave *wave);

/* Component n of a vector operand. */
INLINE struct isa_operand component(const struct isa_operand *operand, unsigned n)
{
	struct isa_operand part = *operand;

	part.value += n << operand->size;
	return part;
}

INLINE uint32_t uniform_bits(const struct wave *wave, unsigned half, enum isa_size size)
{
	uint32_t word;

	memcpy(&word, &wave->shader->uniforms[half], sizeof(word));
	return size == ISA_16 ? word & UINT16_MAX : word;
}

/* Zero-extended. Gives the register itself where it can, else `scratch`. */
INLINE const uint32_t *read_bits(const struct wave *wave, const struct isa_operand *operand,
				 uint32_t *restrict scratch)
{
	unsigned value = operand->value;

	if (operand->file == ISA_REG) {
		if (operand->size != ISA_16)
			return wave->registers[value / 2];
		foreach_lane(i)
			scratch[i] = wave->registers[value / 2][i] >> value % 2 * 16 & UINT16_MAX;
		return scratch;
	}

	if (operand->file == ISA_UNIFORM)
		value = uniform_bits(wave, value, operand->size);
	foreach_lane(i)
		scratch[i] = value;
	return scratch;
}

INLINE const uint32_t *read_extended(const struct wave *wave, const struct isa_operand *operand,
				     bool is_signed, uint32_t *scratch)
{
	const uint32_t *bits = read_bits(wave, operand, scratch);

	if (is_signed && operand->size == ISA_16)
		foreach_lane(i)
			scratch[i] = (int16_t)scratch[i];
	return bits;
}

/* Any size, extended as the operand says. */
INLINE void read_wide(const struct wave *wave, const struct isa_operand *operand,
		      int64_t *restrict out)
{
	lane_bits scratch, high_scratch;

	if (operand->file == ISA_UNIFORM && operand->size == ISA_64) {
		int64_t value;

		memcpy(&value, &wave->shader->uniforms[operand->value], sizeof(value));
		foreach_lane(i)
			out[i] = value;
		return;
	}

	const uint32_t *low = read_extended(wave, operand, operand->sx, scratch);

	if (operand->size == ISA_64) {
		struct isa_operand upper = { operand->file, operand->value + 2, ISA_32, .sx = 0 };
		const uint32_t *high = read_bits(wave, &upper, high_scratch);

		foreach_lane(i)
			out[i] = (uint64_t)high[i] << 32 | low[i];
	} else if (operand->sx) {
		foreach_lane(i)
			out[i] = (int32_t)low[i];
	} else {
		foreach_lane(i)
			out[i] = low[i];
	}
}

/* From registers or uniforms, without modifiers. */
INLINE void read_plain_floats(const struct wave *wave, const struct isa_operand *operand,
			      float *restrict out)
{
	lane_bits scratch;
	const uint32_t *bits = read_bits(wave, operand, scratch);

	if (operand->size == ISA_16)
		foreach_lane(i)
			out[i] = half_to_float(bits[i]);
	else
		foreach_lane(i)
			out[i] = bits_float(float_flush(bits[i]));
}

INLINE const uint32_t *bits_source(struct wave *wave, const struct insn *insn, unsigned n)
{
	return read_bits(wave, &insn->isa.src[n], wave->sources[n]);
}

INLINE const uint32_t *int_source(struct wave *wave, const struct insn *insn, unsigned n,
				  bool is_signed)
{
	return read_extended(wave, &insn->isa.src[n], is_signed, wave->sources[n]);
}

/* The bits of 32-bit floats, after the modifiers. Subnormals are left for the host to flush. */
INLINE const uint32_t *float_source(struct wave *wave, const struct insn *insn, unsigned n)
{
	const struct isa_operand *operand = &insn->isa.src[n];
	uint32_t *out = wave->sources[n];

	if (likely(insn->plain_sources >> n & 1))
		return wave->registers[operand->value / 2];

	uint32_t keep = ~(operand->abs << 31), flip = operand->neg << 31, value = insn->floats[n];

	if (operand->file != ISA_REG) {
		if (operand->file == ISA_UNIFORM) {
			value = uniform_bits(wave, operand->value, operand->size);
			if (operand->size == ISA_16)
				value = float_bits(half_to_float(value));
		}
		foreach_lane(i)
			out[i] = (value & keep) ^ flip;
		return out;
	}

	const uint32_t *reg = wave->registers[operand->value / 2];
	unsigned shift = operand->value % 2 * 16;

	if (operand->size == ISA_16)
		foreach_lane_alone(i)
			out[i] = (float_bits(half_to_float(reg[i] >> shift)) & keep) ^ flip;
	else
		foreach_lane_alone(i)
			out[i] = (reg[i] & keep) ^ flip;
	return out;
}

/* Absent lanes are written like active ones, since nothing depends on them. */
INLINE bool writes_every_lane(const struct wave *wave)
{
	return wave->active == wave->present;
}

/* Whether nothing in the register has to be kept. */
INLINE bool is_whole_write(const struct wave *wave, const struct isa_operand *dest)
{
	return writes_every_lane(wave) && dest->size != ISA_16;
}

/* Truncates to 16 bits if the destination has them. */
INLINE void write_bits(struct wave *wave, const struct isa_operand *dest, const uint32_t *bits)
{
	uint32_t *reg = wave->registers[dest->value / 2];
	unsigned shift = dest->value % 2 * 16;
	uint32_t part = dest->size == ISA_16 ? (uint32_t)UINT16_MAX << shift : UINT32_MAX;
	uint32_t written = writes_every_lane(wave) ? UINT32_MAX : wave->active | ~wave->present;

	if (is_whole_write(wave, dest))
		foreach_lane_alone(i)
			reg[i] = bits[i];
	else if (written == UINT32_MAX)
		foreach_lane_alone(i)
			reg[i] = (reg[i] & ~part) | (bits[i] << shift & part);
	else
		foreach_lane_alone(i)
			reg[i] ^= (reg[i] ^ bits[i] << shift) & -(written >> i & 1) & part;
}

/* Where to compute a result: in the register itself if possible. result_end() must follow. */
INLINE uint32_t *result_begin(struct wave *wave, const struct isa_operand *dest)
{
	return likely(is_whole_write(wave, dest)) ? wave->registers[dest->value / 2] : wave->result;
}

INLINE void result_end(struct wave *wave, const struct isa_operand *dest, const uint32_t *result)
{
	if (unlikely(result == wave->result))
		write_bits(wave, dest, wave->result);
}

INLINE void write_floats(struct wave *wave, const struct isa_operand *dest, const float *values)
{
	lane_bits bits;

	if (dest->size == ISA_16)
		foreach_lane(i)
			bits[i] = float_to_half(values[i]);
	else
		foreach_lane(i)
			bits[i] = float_result(values[i]);
	write_bits(wave, dest, bits);
}

/* Within each quad. */
INLINE void lanes_differentiate(const float *restrict u, float *restrict dx, float *restrict dy)
{
	typedef float quad_floats __attribute__((vector_size(QUAD_LANES * sizeof(float))));

	for (unsigned i = 0; i < LANES; i += QUAD_LANES) {
		quad_floats q = { u[i], u[i + 1], u[i + 2], u[i + 3] };
		quad_floats across = __builtin_shufflevector(q, q, 1, 1, 3, 3) -
				     __builtin_shufflevector(q, q, 0, 0, 2, 2);
		quad_floats down = __builtin_shufflevector(q, q, 2, 3, 2, 3) -
				   __builtin_shufflevector(q, q, 0, 1, 0, 1);

		memcpy(dx + i, &across, sizeof(across));
		memcpy(dy + i, &down, sizeof(down));
	}
}
