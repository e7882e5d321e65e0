// SPDX-License-Identifier: MIT
/*
 * Loads and stores convert formats themselves, in device memory and in the tile buffer alike. That
 * is how a GPU with no vertex fetch and no blender reads attributes and writes colours. The integer
 * formats copy bits, and the others go to and from floats. Stores round to nearest even (assumed).
 */
#include "model/core/transfer.h"

#define RGB_MASK 7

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

struct texel_format transfer_texel_format(enum isa_format format)
{
	struct texel_format texel;

	texel_format_init(&texel, formats[format].channels, formats[format].type,
			  format == ISA_FORMAT_SRGBA8 ? RGB_MASK : 0);
	return texel;
}

void transfer_init(struct transfer *transfer, const struct insn *insn)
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

INLINE void move_four_bytes(lane_bits *elements, uint8_t *memory, const uint32_t *offsets_B,
			    uint32_t lanes, bool store)
{
	lane_bits words = { 0 };

	for (unsigned c = 0; store && c < 4; c++)
		foreach_lane(i)
			words[i] |= (elements[c][i] & UINT8_MAX) << 8 * c;
	move_elements(words, memory, offsets_B, lanes, sizeof(uint32_t), store);
	for (unsigned c = 0; !store && c < 4; c++)
		foreach_lane(i)
			elements[c][i] |= words[i] >> 8 * c & UINT8_MAX;
}

INLINE void move(struct transfer *transfer, uint8_t *memory, const uint32_t *offsets_B,
		 uint32_t lanes, unsigned mask, bool store)
{
	if (transfer->element_B == 1 && mask == BIT_MASK(4)) {
		move_four_bytes(transfer->elements, memory, offsets_B, lanes, store);
		return;
	}

	foreach_bit(c, mask) {
		uint32_t *elements = transfer->elements[c];

		if (transfer->element_B == 4)
			move_elements(elements, memory + 4 * c, offsets_B, lanes, 4, store);
		else if (transfer->element_B == 2)
			move_elements(elements, memory + 2 * c, offsets_B, lanes, 2, store);
		else
			move_elements(elements, memory + c, offsets_B, lanes, 1, store);
	}
}

INLINE void broadcast(struct transfer *transfer, const uint8_t *memory, uint32_t lanes,
		      unsigned mask)
{
	foreach_bit(c, mask) {
		uint32_t bits;

		memcpy(&bits, memory + c * sizeof(bits), sizeof(bits));
		foreach_lane(i)
			transfer->elements[c][i] |= bits & -(lanes >> i & 1);
	}
}

VECTORISED void transfer_move(struct transfer *transfer, uint8_t *memory, const lane_bits offsets_B,
			      uint32_t lanes, unsigned mask, bool store)
{
	if (store)
		move(transfer, memory, offsets_B, lanes, mask, true);
	else if (transfer->element_B == sizeof(uint32_t) && lanes &&
		 !(lanes & ~lanes_like(offsets_B, __builtin_ctz(lanes))))
		broadcast(transfer, memory + offsets_B[__builtin_ctz(lanes)], lanes, mask);
	else
		move(transfer, memory, offsets_B, lanes, mask, false);
}

/* Packed and sRGB formats take the general, scalar way. */
static bool is_scalar(enum isa_format format)
{
	return formats[format].packed || format == ISA_FORMAT_SRGBA8;
}

static void encode_scalar(struct transfer *transfer, struct wave *wave, enum isa_format format,
			  lane_floats values[4])
{
	struct texel_format texel_format = transfer_texel_format(format);

	if (format == ISA_FORMAT_RG11B10F_RTZ || format == ISA_FORMAT_RGB9E5_RTZ)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a store that rounds to zero");

	foreach_bit(i, wave->active) {
		union texel texel = { .f = { values[0][i], values[1][i], values[2][i],
					     values[3][i] } };
		uint32_t bits[4];

		texel_encode(&texel_format, texel, bits);
		for (unsigned c = 0; c < 4; c++)
			transfer->elements[c][i] = bits[c];
		if (formats[format].packed)
			texel_join(&texel_format, bits, &transfer->elements[0][i]);
	}
}

static void decode_scalar(const struct transfer *transfer, uint32_t lanes, enum isa_format format,
			  lane_floats values[4])
{
	struct texel_format texel_format = transfer_texel_format(format);

	foreach_bit(i, lanes) {
		uint32_t bits[4] = { 0 };

		foreach_bit(c, transfer->element_mask)
			bits[c] = transfer->elements[c][i];
		if (formats[format].packed)
			texel_split(&texel_format, &transfer->elements[0][i], bits);

		union texel texel = texel_decode(&texel_format, bits);

		for (unsigned c = 0; c < 4; c++)
			values[c][i] = texel.f[c];
	}
}

VECTORISED void transfer_from_registers(struct transfer *transfer, struct wave *wave,
					const struct insn *insn)
{
	enum isa_format format = insn->isa.format;
	enum g13_channel_type type = formats[format].type;
	unsigned width = 8 * transfer->element_B, n = 0;
	lane_floats values[4];

	if (is_scalar(format))
		memset(values, 0, sizeof(values));

	foreach_bit(c, insn->isa.mask) {
		struct isa_operand source = component(&insn->isa.src[0], n++);
		uint32_t *restrict out = transfer->elements[c];
		lane_bits scratch;

		if (type == G13_CHANNEL_TYPE_UINT) {
			const uint32_t *bits = read_bits(wave, &source, scratch);

			foreach_lane(i)
				out[i] = bits[i];
			continue;
		}

		read_plain_floats(wave, &source, values[c]);
		if (is_scalar(format))
			continue;
		if (type == G13_CHANNEL_TYPE_UNORM)
			foreach_lane(i)
				out[i] = float_to_unorm(values[c][i], width);
		else if (type == G13_CHANNEL_TYPE_SNORM)
			foreach_lane(i)
				out[i] = float_to_snorm(values[c][i], width);
		else
			foreach_lane(i)
				out[i] = float_to_half(values[c][i]);
	}

	if (is_scalar(format))
		encode_scalar(transfer, wave, format, values);
}

VECTORISED void transfer_to_registers(struct transfer *transfer, struct wave *wave,
				      const struct insn *insn)
{
	enum isa_format format = insn->isa.format;
	enum g13_channel_type type = formats[format].type;
	unsigned width = 8 * transfer->element_B, n = 0;
	lane_floats values[4];

	if (is_scalar(format)) {
		memset(values, 0, sizeof(values));
		decode_scalar(transfer, wave->active, format, values);
	}

	foreach_bit(c, insn->isa.mask) {
		struct isa_operand dest = component(&insn->isa.dest, n++);
		const uint32_t *in = transfer->elements[c];

		if (type == G13_CHANNEL_TYPE_UINT) {
			write_bits(wave, &dest, in);
			continue;
		}

		if (is_scalar(format))
			;
		else if (type == G13_CHANNEL_TYPE_UNORM)
			foreach_lane(i)
				values[c][i] = unorm_to_float(in[i], width);
		else if (type == G13_CHANNEL_TYPE_SNORM)
			foreach_lane(i)
				values[c][i] = snorm_to_float(in[i], width);
		else
			foreach_lane(i)
				values[c][i] = half_to_float(in[i]);
		write_floats(wave, &dest, values[c]);
	}
}
