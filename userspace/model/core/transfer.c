// SPDX-License-Identifier: MIT
/*
 * Loads and stores convert formats themselves, in device memory and in the tile buffer alike. That
 * is how a GPU with no vertex fetch and no blender reads attributes and writes colours. The integer
 * formats copy bits, and the others go to and from floats. Stores round to nearest (measured on an
 * M2 Max), and ties to even (assumed).
 */
#include "model/core/transfer.h"

#include "model/core/operand_parts.h"
#include "model/format/srgb.h"

#define RGB_MASK 7
#define HALF_LEAST_NORMAL 0x1p-14f

static const struct {
	enum g13_channels channels;
	enum g13_channel_type type;
	unsigned element_B;
	bool packed;
} formats[] = {
	[ISA_FORMAT_I8] = { G13_CHANNELS_R8G8B8A8, G13_CHANNEL_TYPE_UINT, 1, false },
	[ISA_FORMAT_I16] = { G13_CHANNELS_R16G16B16A16, G13_CHANNEL_TYPE_UINT, 2, false },
	[ISA_FORMAT_I32] = { G13_CHANNELS_R32G32B32A32, G13_CHANNEL_TYPE_UINT, 4, false },
	[ISA_FORMAT_F16] = { G13_CHANNELS_R16G16B16A16, G13_CHANNEL_TYPE_FLOAT, 2, false },
	[ISA_FORMAT_UNORM8] = { G13_CHANNELS_R8G8B8A8, G13_CHANNEL_TYPE_UNORM, 1, false },
	[ISA_FORMAT_SNORM8] = { G13_CHANNELS_R8G8B8A8, G13_CHANNEL_TYPE_SNORM, 1, false },
	[ISA_FORMAT_UNORM16] = { G13_CHANNELS_R16G16B16A16, G13_CHANNEL_TYPE_UNORM, 2, false },
	[ISA_FORMAT_SNORM16] = { G13_CHANNELS_R16G16B16A16, G13_CHANNEL_TYPE_SNORM, 2, false },
	[ISA_FORMAT_RGB10A2] = { G13_CHANNELS_R10G10B10A2, G13_CHANNEL_TYPE_UNORM, 4, true },
	[ISA_FORMAT_SRGBA8] = { G13_CHANNELS_R8G8B8A8, G13_CHANNEL_TYPE_UNORM, 1, false },
	[ISA_FORMAT_RG11B10F] = { G13_CHANNELS_R11G11B10, G13_CHANNEL_TYPE_FLOAT, 4, true },
	[ISA_FORMAT_RGB9E5] = { G13_CHANNELS_R9G9B9E5, G13_CHANNEL_TYPE_FLOAT, 4, true },
	[ISA_FORMAT_RG11B10F_RTZ] = { G13_CHANNELS_R11G11B10, G13_CHANNEL_TYPE_FLOAT, 4, true },
	[ISA_FORMAT_RGB9E5_RTZ] = { G13_CHANNELS_R9G9B9E5, G13_CHANNEL_TYPE_FLOAT, 4, true },
};

SIMD_FUNCTION(struct texel_format, transfer_texel_format)(enum isa_format format)
{
	struct texel_format texel;

	texel_format_init(&texel, formats[format].channels, formats[format].type,
			  format == ISA_FORMAT_SRGBA8 ? RGB_MASK : 0);
	return texel;
}

SIMD_FUNCTION(void, transfer_init)(struct transfer *transfer, const struct insn *insn)
{
	transfer->element_B = formats[insn->isa.format].element_B;
	transfer->element_mask = formats[insn->isa.format].packed ? 1 : insn->isa.mask;
	transfer->size_B = (g13_log2(transfer->element_mask) + 1) * transfer->element_B;
}

INLINE void move_element(uint32_t *restrict element, uint8_t *restrict memory, size_t size_B,
			 bool store)
{
	uint32_t bits = 0;

	if (store) {
		memcpy(memory, element, size_B);
	} else {
		memcpy(&bits, memory, size_B);
		*element = bits;
	}
}

INLINE void move_elements(uint32_t *restrict elements, uint8_t *restrict memory,
			  const uint32_t *restrict offsets_B, uint32_t lanes, size_t size_B,
			  bool store)
{
	if (lanes == UINT32_MAX)
		foreach_lane(i)
			move_element(&elements[i], memory + offsets_B[i], size_B, store);
	else
		foreach_bit(i, lanes)
			move_element(&elements[i], memory + offsets_B[i], size_B, store);
}

/* Lanes often share a word, or have words that follow each other. */
enum pattern {
	PATTERN_SCATTERED,
	PATTERN_SAME,
	PATTERN_CONSECUTIVE,
};

INLINE enum pattern find_pattern(const uint32_t *offsets_B, uint32_t lanes, bool store)
{
	uint32_t first_B = offsets_B[__builtin_ctz(lanes)];

	if (!store && !(lanes & lanes_with(i, offsets_B[i] != first_B)))
		return PATTERN_SAME;
	if (lanes == UINT32_MAX && first_B <= INT32_MAX &&
	    !lanes_with(i, offsets_B[i] != first_B + i * (unsigned)sizeof(uint32_t)))
		return PATTERN_CONSECUTIVE;
	return PATTERN_SCATTERED;
}

/* Moves the elements that make up one word of each lane. */
INLINE void move_word(lane_bits *elements, unsigned element_B, uint8_t *memory,
		      const uint32_t *offsets_B, uint32_t lanes, enum pattern pattern, bool store)
{
	unsigned width = 8 * element_B, count = sizeof(uint32_t) / element_B;
	uint8_t *first = memory + offsets_B[__builtin_ctz(lanes)];

	foreach_part(i) {
		vuint words = { 0 };

		for (unsigned c = 0; store && c < count; c++)
			words |= (V(elements[c][i]) & (uint32_t)BIT_MASK(width)) << c * width;

		if (store && pattern == PATTERN_CONSECUTIVE)
			memcpy(first + i * sizeof(uint32_t), &words, sizeof(words));
		else if (store)
			v_scatter_lanes(memory, V(offsets_B[i]), words, lanes, i);
		else if (pattern == PATTERN_CONSECUTIVE)
			memcpy(&words, first + i * sizeof(uint32_t), sizeof(words));
		else if (pattern == PATTERN_SAME)
			words = (vuint)v_mask(lanes, i) & word_at(first, 0);
		else
			words = v_gather_lanes(memory, V(offsets_B[i]), lanes, i);

		for (unsigned c = 0; !store && c < count; c++)
			V(elements[c][i]) |= words >> c * width & (uint32_t)BIT_MASK(width);
	}
}

INLINE void move(lane_bits *elements, unsigned element_B, uint8_t *memory,
		 const uint32_t *offsets_B, uint32_t lanes, unsigned mask, bool store)
{
	enum pattern pattern = find_pattern(offsets_B, lanes, store);
	unsigned whole = BIT_MASK(sizeof(uint32_t) / element_B);

	while (mask) {
		unsigned c = __builtin_ctz(mask);
		bool is_word = (mask >> c & whole) == whole;

		if (is_word)
			move_word(&elements[c], element_B, memory + c * element_B, offsets_B, lanes,
				  pattern, store);
		else
			move_elements(elements[c], memory + c * element_B, offsets_B, lanes,
				      element_B, store);
		mask &= ~((is_word ? whole : 1) << c);
	}
}

INLINE void move_sized(struct transfer *transfer, uint8_t *memory, const uint32_t *offsets_B,
		       uint32_t lanes, unsigned mask, bool store)
{
	if (transfer->element_B == 4)
		move(transfer->elements, 4, memory, offsets_B, lanes, mask, store);
	else if (transfer->element_B == 2)
		move(transfer->elements, 2, memory, offsets_B, lanes, mask, store);
	else
		move(transfer->elements, 1, memory, offsets_B, lanes, mask, store);
}

SIMD_FUNCTION(void, transfer_move)
(struct transfer *transfer, uint8_t *memory, const lane_bits offsets_B, uint32_t lanes,
 unsigned mask, bool store)
{
	if (lanes && store)
		move_sized(transfer, memory, offsets_B, lanes, mask, true);
	else if (lanes)
		move_sized(transfer, memory, offsets_B, lanes, mask, false);
}

static void encode_packed(struct transfer *transfer, struct wave *wave, const struct insn *insn)
{
	enum isa_format format = insn->isa.format;
	struct texel_format texel_format = transfer_texel_format(format);
	union lane_texels values = { 0 };
	lane_bits words[4];
	unsigned n = 0;

	if (format == ISA_FORMAT_RG11B10F_RTZ || format == ISA_FORMAT_RGB9E5_RTZ)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a store that rounds to zero");

	foreach_bit(c, insn->isa.mask) {
		foreach_part(i)
			V(values.f[c][i]) = read_part_floats(wave, &insn->isa.src[0], n, i);
		n++;
	}
	texel_encode_lanes(&texel_format, &values, words);
	memcpy(transfer->elements[0], words[0], sizeof(words[0]));
}

INLINE bool is_srgb(enum isa_format format, unsigned c)
{
	return format == ISA_FORMAT_SRGBA8 && RGB_MASK >> c & 1;
}

INLINE vuint encode(enum isa_format format, unsigned c, vfloat values)
{
	unsigned width = 8 * formats[format].element_B;

	if (is_srgb(format, c)) {
		const struct srgb_tables *tables = srgb_tables();

		return BY_LANE(vuint, k, float_to_srgb(tables, values[k]));
	}
	if (formats[format].type == G13_CHANNEL_TYPE_UNORM)
		return (vuint)v_round(v_clamp(values, 0, 1) * (float)((1 << width) - 1));
	if (formats[format].type == G13_CHANNEL_TYPE_SNORM)
		return BY_LANE(vuint, k, float_to_snorm(values[k], width));
	return v_to_halves(values);
}

INLINE vfloat decode(enum isa_format format, unsigned c, vuint bits)
{
	unsigned width = 8 * formats[format].element_B;

	if (is_srgb(format, c))
		return (vfloat)v_gather(srgb_tables()->values,
					(bits & UINT8_MAX) * (int)sizeof(float));
	if (formats[format].type == G13_CHANNEL_TYPE_UNORM)
		return width == 8 ? v_fraction(bits, UINT8_MAX) : v_fraction(bits, UINT16_MAX);
	if (formats[format].type == G13_CHANNEL_TYPE_SNORM)
		return BY_LANE(vfloat, k, snorm_to_float(bits[k], width));
	return v_from_halves(bits);
}

INLINE bool is_16_bit_fraction(enum isa_format format)
{
	return format == ISA_FORMAT_UNORM16 || format == ISA_FORMAT_SNORM16;
}

/* A device store flushes a subnormal half (measured on an M2 Max). Only 16 bits can show that. */
INLINE vfloat stored_floats(const struct wave *wave, const struct isa_instr *isa,
			    enum isa_format format, unsigned n, unsigned i)
{
	vfloat values = read_part_floats(wave, &isa->src[0], n, i);

	if (!is_16_bit_fraction(format) || isa->op != ISA_OP_DEVICE_STORE ||
	    isa->src[0].size != ISA_16)
		return values;
	return BY_LANE(vfloat, k, fabsf(values[k]) < HALF_LEAST_NORMAL ? 0 : values[k]);
}

/*
 * A fraction is rounded to a half once (measured on an M2 Max). Making an inexact float odd, on the
 * side of the exact value, keeps its second rounding from meeting a tie.
 */
INLINE float make_odd_if_inexact(float fraction, float divisor)
{
	float excess = fmaf(fraction, divisor, -rintf(fraction * divisor));
	uint32_t bits = float_bits(fraction);

	return bits_float(excess == 0 ? bits : (bits - (excess * fraction > 0)) | 1);
}

INLINE vfloat loaded_floats(const struct isa_instr *isa, unsigned c, vuint bits)
{
	vfloat values = decode(isa->format, c, bits);
	float divisor = isa->format == ISA_FORMAT_UNORM16 ? UINT16_MAX : INT16_MAX;

	if (!is_16_bit_fraction(isa->format) || isa->dest.size != ISA_16)
		return values;
	return BY_LANE(vfloat, k, make_odd_if_inexact(values[k], divisor));
}

INLINE void from_registers(struct transfer *transfer, struct wave *wave, const struct insn *insn,
			   enum isa_format format)
{
	const struct isa_operand source = insn->isa.src[0];
	unsigned n = 0;

	foreach_bit(c, insn->isa.mask) {
		foreach_part(i)
			V(transfer->elements[c][i]) =
				formats[format].type == G13_CHANNEL_TYPE_UINT ?
					read_part(wave, &source, n, i) :
					encode(format, c,
					       stored_floats(wave, &insn->isa, format, n, i));
		n++;
	}
}

SIMD_FUNCTION(void, transfer_from_registers)
(struct transfer *transfer, struct wave *wave, const struct insn *insn)
{
	enum isa_format format = insn->isa.format;

	if (format == ISA_FORMAT_UNORM8) /* gets its own code */
		from_registers(transfer, wave, insn, ISA_FORMAT_UNORM8);
	else if (formats[format].packed)
		encode_packed(transfer, wave, insn);
	else
		from_registers(transfer, wave, insn, format);
}

SIMD_FUNCTION(void, transfer_to_registers)
(struct transfer *transfer, struct wave *wave, const struct insn *insn)
{
	const struct isa_operand dest = insn->isa.dest;
	enum isa_format format = insn->isa.format;
	union lane_texels unpacked;
	unsigned n = 0;

	if (formats[format].packed) {
		struct texel_format texel_format = transfer_texel_format(format);

		texel_decode_lanes(&texel_format, transfer->elements, &unpacked);
	}
	foreach_bit(c, insn->isa.mask) {
		foreach_part(i) {
			if (formats[format].type == G13_CHANNEL_TYPE_UINT)
				write_part(wave, &dest, n, i, V(transfer->elements[c][i]));
			else
				write_part_floats(
					wave, &dest, n, i,
					formats[format].packed ?
						V(unpacked.f[c][i]) :
						loaded_floats(&insn->isa, c,
							      V(transfer->elements[c][i])));
		}
		n++;
	}
}
