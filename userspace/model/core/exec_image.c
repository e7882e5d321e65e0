// SPDX-License-Identifier: MIT
/*
 * Writes through a descriptor of the PBE (the pixel back end): single texels, and whole tiles.
 *
 * Nothing copies a tile to memory by itself. The end-of-tile program does it with `block_store`,
 * once for each attachment (implied by Mesa's lib/agx_bg_eot.c). A PBE's swizzle is the inverse of
 * a texture's: entry n names the component that goes to channel n in memory. Writes outside the
 * level are dropped (assumed).
 */
#include "model/core/exec_image.h"

#include "model/core/transfer.h"

const struct image *image_bind(struct wave *wave, const struct isa_instr *isa, uint32_t index,
			       bool is_pbe)
{
	const struct isa_operand *heap = &isa->src[2];
	uint8_t packed[G13_TEXTURE_SIZE_B];
	uint64_t base;

	if (heap->file == ISA_NONE) {
		if (index >= wave->shader->texture_count)
			worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION,
				     "texture register %u is used, but %u are declared", index,
				     wave->shader->texture_count);
		observe(wave->worker, EVENT_DESCRIPTOR,
			.descriptor = { wave->shader->textures[index], 0, index, is_pbe });
		return image_from_descriptor(wave->worker, wave->shader->textures[index], is_pbe);
	}

	memcpy(&base, &wave->shader->uniforms[heap->value], sizeof(base));
	mmu_read(wave->worker, base + index, packed, sizeof(packed), "bindless descriptor");
	observe(wave->worker, EVENT_DESCRIPTOR, .descriptor = { packed, base + index, 0, is_pbe });
	return image_from_descriptor(wave->worker, packed, is_pbe);
}

VECTORISED void image_read_positions(struct wave *wave, const struct isa_instr *isa,
				     lane_bits positions[3])
{
	lane_bits scratch;

	memset(positions, 0, 3 * sizeof(lane_bits));
	for (unsigned axis = 0; axis < dim_axes(isa->dim); axis++) {
		struct isa_operand part = component(&isa->src[0], axis);

		memcpy(positions[axis], read_extended(wave, &part, true, scratch), sizeof(scratch));
	}
}

VECTORISED void image_read_layers(struct wave *wave, const struct isa_instr *isa, lane_bits layer,
				  lane_bits sample)
{
	bool multisampled = dim_is_multisampled(isa->dim);
	bool is_array = dim_is_array(isa->dim) && !isa->query_lod;

	if (!multisampled && !is_array) {
		foreach_lane(i)
			layer[i] = sample[i] = 0;
		return;
	}

	struct isa_operand part = component(&isa->src[0], dim_axes(isa->dim));
	lane_bits scratch;
	const uint32_t *last = read_bits(wave, &part, scratch);

	foreach_lane(i) {
		sample[i] = multisampled ? last[i] & UINT16_MAX : 0;
		layer[i] = !is_array ? 0 : multisampled ? last[i] >> 16 : last[i] & UINT16_MAX;
	}
}

INLINE uint32_t widen_half(enum g13_channel_type type, uint32_t bits)
{
	return type == G13_CHANNEL_TYPE_SINT ? (uint32_t)(int16_t)bits :
	       type == G13_CHANNEL_TYPE_UINT ? bits :
					       float_bits(half_to_float(bits));
}

/* Gives the lanes that have written, and their addresses. */
INLINE uint32_t store_texels(struct wave *wave, const struct isa_instr *isa,
			     const struct image *image, const struct lane_positions *at,
			     uint32_t lanes, uint64_t *addresses)
{
	const struct image_level *level = &image->levels[image->first_level];
	union lane_texels texels;
	lane_bits words[4];

	for (unsigned c = 0; c < 4; c++) {
		struct isa_operand part = component(&isa->src[4], image->swizzle[c]);
		lane_bits scratch;

		memcpy(texels.u[c], read_bits(wave, &part, scratch), sizeof(scratch));
		if (part.size == ISA_16)
			foreach_lane(i)
				texels.u[c][i] = widen_half(image->format.type, texels.u[c][i]);
	}
	texel_encode_lanes(&image->format, &texels, words);
	lanes &= lanes_where(i, (at->x[i] < level->width) & (at->y[i] < level->height) &
					(at->layer[i] < level->layers));
	image_write(wave->worker, image, at, lanes, words, addresses);
	return lanes;
}

VECTORISED void exec_image_store(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	lane_bits positions[3], scratch[2];
	const uint32_t *lod = read_bits(wave, &isa->src[1], scratch[0]);
	const uint32_t *index = read_bits(wave, &isa->src[3], scratch[1]);
	uint32_t left = exec_storing_lanes(wave);
	struct lane_positions at;

	image_read_positions(wave, isa, positions);
	image_read_layers(wave, isa, at.layer, at.sample);
	foreach_lane(i) {
		at.x[i] = positions[0][i];
		at.y[i] = positions[1][i];
		at.layer[i] += positions[2][i];
	}
	mmu_sync(wave->worker);

	for (uint32_t alike; left; left &= ~alike) {
		const struct image *image = image_bind(wave, isa, index[__builtin_ctz(left)], true);
		uint64_t addresses[LANES];

		alike = left & lanes_like(index, __builtin_ctz(left));
		if (alike & lanes_where(i, lod[i] != 0))
			worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
				     "an image write with a LOD");

		uint32_t stored = store_texels(wave, isa, image, &at, alike, addresses);

		if (stored)
			observe_transfer(wave->worker, UNIT_PBE, addresses, stored,
					 image->format.size_B);
	}
}

/*
 * Channels that are as wide in the tile as in the image are copied. Otherwise the tile must hold
 * 16-bit channels, which are halves unless the image's are integers.
 */
static void convert_sample(const struct image *image, const struct texel_format *tile_format,
			   const uint8_t *from, void *to)
{
	uint32_t tile_bits[4], bits[4];
	union texel texel;

	texel_split(tile_format, from, tile_bits);
	for (unsigned c = 0; c < 4; c++)
		bits[c] = tile_bits[image->swizzle[c]];

	if (tile_format->widths[0] != image->format.widths[0]) {
		for (unsigned c = 0; c < 4; c++)
			texel.u[c] = widen_half(image->format.type, bits[c]);
		texel_encode(&image->format, texel, bits);
	}
	texel_join(&image->format, bits, to);
}

static bool is_plain_copy(const struct image *image, const struct texel_format *tile_format)
{
	for (unsigned c = 0; c < 4 && image->format.widths[c]; c++)
		if (image->swizzle[c] != c || image->format.widths[c] != tile_format->widths[c])
			return false;
	return true;
}

/* The result has the tile's strides, since no texel is larger in the image than in the tile. */
static void convert_tile(const struct image *image, const struct texel_format *tile_format,
			 const struct texel_array *tile, uint8_t *converted)
{
	for (size_t pixel = 0; pixel < (size_t)tile->width * tile->height; pixel++) {
		for (unsigned sample = 0; sample < image->samples; sample++) {
			size_t offset_B =
				pixel * tile->pixel_stride_B + sample * tile->sample_stride_B;

			convert_sample(image, tile_format, (uint8_t *)tile->first + offset_B,
				       converted + offset_B);
		}
	}
}

/* Treats all of the tile as four-byte texels, since that is quicker than finding them. */
static VECTORISED void reorder_bytes(const enum g13_swizzle swizzle[4],
				     const uint8_t *restrict tile, uint8_t *restrict converted,
				     size_t size_B)
{
	for (size_t at = 0; at < size_B; at += sizeof(uint32_t)) {
		uint32_t from, to = 0;

		memcpy(&from, tile + at, sizeof(from));
		for (unsigned c = 0; c < 4; c++)
			to |= (from >> 8 * swizzle[c] & UINT8_MAX) << 8 * c;
		memcpy(converted + at, &to, sizeof(to));
	}
}

static void store_block(struct wave *wave, const struct image *image, enum isa_format format,
			struct texel_position corner, uint32_t offset_B)
{
	const struct tile_layout *tile = &wave->tile;
	struct texel_format tile_format = transfer_texel_format(format);
	unsigned pixel_B = tile->samples * tile->sample_size_B, row_B = tile->width * pixel_B;
	uint8_t converted[LOCAL_MEMORY_B];

	if (tile_format.widths[0] != image->format.widths[0] && tile_format.widths[0] != 16)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a block write from %u-bit channels to %s", tile_format.widths[0],
			     g13_channels_name(image->format.channels));
	if (offset_B >= tile->sample_size_B || image->samples > tile->samples ||
	    tile->height * row_B + sizeof(union texel) > LOCAL_MEMORY_B)
		worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION,
			     "%u samples from offset %u, in a tile with %u samples of %u bytes",
			     image->samples, offset_B, tile->samples, tile->sample_size_B);

	struct texel_array texels = { wave->worker->local_memory + offset_B, tile->width,
				      tile->height, pixel_B, tile->sample_size_B };

	if (!is_plain_copy(image, &tile_format)) {
		if (tile_format.widths[0] == 8 && image->format.widths[3] == 8 &&
		    tile->sample_size_B % sizeof(uint32_t) == 0)
			reorder_bytes(image->swizzle, texels.first, converted,
				      tile->height * row_B);
		else
			convert_tile(image, &tile_format, &texels, converted);
		texels.first = converted;
	}
	image_announce(wave->worker, (struct image_access){ image, IMAGE_BLOCK_STORE, corner.level,
							    .layer = corner.layer });
	image_copy(wave->worker, image, &corner, &texels, true);
}

void exec_block_store(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	lane_bits positions[3], layer, sample, scratch[3];
	const uint32_t *first = read_bits(wave, &isa->src[0], scratch[0]);
	const uint32_t *index = read_bits(wave, &isa->src[3], scratch[1]);
	const uint32_t *offset = read_bits(wave, &isa->src[4], scratch[2]);

	if (isa->explicit) {
		image_read_positions(wave, isa, positions);
		image_read_layers(wave, isa, layer, sample);
	}
	mmu_sync(wave->worker);

	foreach_bit(i, wave->active) {
		const struct image *image = image_bind(wave, isa, index[i], true);
		struct texel_position corner = { wave->global[0][i], wave->global[1][i],
						 .level = image->first_level };

		if (isa->explicit)
			corner = (struct texel_position){ positions[0][i], positions[1][i],
							  layer[i], .level = image->first_level };
		else if (dim_is_array(isa->dim))
			corner.layer =
				first[i] >> (dim_is_multisampled(isa->dim) ? 16 : 0) & UINT16_MAX;
		store_block(wave, image, isa->format, corner, offset[i]);
	}
}
