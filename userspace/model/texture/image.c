// SPDX-License-Identifier: MIT
/* Reading or writing a texel for each lane, from any kind of image. */
#include "model/format/block.h"
#include "model/texture/image_address.h"

static VECTORISED void find_addresses(const struct image *image, unsigned level,
				      const struct lane_positions *at, uint64_t *restrict addresses)
{
	const struct image_level *layout = &image->levels[level];
	unsigned last_sample = image->samples - 1;

	if (image->tiling == G13_TILING_LINEAR)
		foreach_lane(i)
			addresses[i] = address_if(true, image, layout, at->x[i], at->y[i],
						  at->layer[i], at->sample[i] & last_sample);
	else
		foreach_lane(i)
			addresses[i] = address_if(false, image, layout, at->x[i], at->y[i],
						  at->layer[i], at->sample[i] & last_sample);
}

/* Points the lanes in solid tiles at their first texels. Gives those whose body is to be read. */
INLINE uint32_t find_codings(struct worker *worker, const struct image *image, unsigned level,
			     const struct lane_positions *at, uint32_t lanes,
			     uint64_t addresses[LANES], lane_bits keys)
{
	uint32_t kept = lanes;

	while (lanes) {
		unsigned first = __builtin_ctz(lanes);
		struct texel_position tile = { at->x[first], at->y[first], at->layer[first], level,
					       0 };
		uint32_t same = comp_tile_lanes(image, at, &tile);
		struct comp_coding coding = comp_tile_coding(worker, image, &tile);
		uint32_t key = comp_word_key(coding.key, image->format.size_B);

		foreach_lane(i)
			keys[i] |= key & -(same >> i & 1);
		if (!coding.keep)
			kept &= ~same;
		if (coding.is_solid)
			foreach_bit(i, same)
				addresses[i] = comp_tile_address(image, &tile);
		lanes &= ~same;
	}
	return kept;
}

/* False if the page is not resident. */
static bool translate_sparse(struct worker *worker, const struct image *image, uint64_t *address)
{
	uint64_t page = *address / MODEL_PAGE_B;
	uint64_t entry = image->page_table +
			 (page + page / FOLIO_PAGES * FOLIO_PAGES) * G13_SPARSE_BLOCK_SIZE_B;
	struct g13_sparse_block block = mmu_take(worker, sparse_block, entry);

	*address = block.address + *address % MODEL_PAGE_B;
	return block.resident;
}

INLINE void read_words(struct worker *worker, const uint64_t addresses[LANES], uint32_t lanes,
		       unsigned size_B, lane_bits words[4])
{
	unsigned count = DIV_ROUND_UP(size_B, sizeof(uint32_t));
	uint64_t page = UINT64_MAX;
	const uint8_t *mapped = NULL;

	memset(words, 0, count * sizeof(lane_bits));
	foreach_bit(i, lanes) {
		size_t offset_B = addresses[i] % MODEL_PAGE_B;

		if (unlikely(addresses[i] - offset_B != page)) {
			mapped =
				(uint8_t *)mmu_map(worker, addresses[i], false, "image") - offset_B;
			page = addresses[i] - offset_B;
		}
		for (unsigned w = 0; w < count; w++)
			memcpy(&words[w][i], mapped + offset_B + w * sizeof(uint32_t),
			       MIN(size_B, sizeof(uint32_t)));
	}
}

static uint32_t read_blocks(struct worker *worker, const struct image *image, unsigned level,
			    const struct lane_positions *at, uint32_t lanes, union lane_texels *out)
{
	unsigned width = image->format.block_width, height = image->format.block_height;
	struct texel_position corner = { 0 };
	const union texel *texels = NULL;
	uint64_t addresses[LANES], address = 0;
	uint32_t absent = 0;

	memset(out, 0, sizeof(*out));
	foreach_bit(i, lanes) {
		unsigned x = at->x[i], y = at->y[i], layer = at->layer[i];

		if (!texels || x - corner.x >= width || y - corner.y >= height ||
		    layer != corner.layer) {
			address = element_address(image, &image->levels[level], x / width,
						  y / height, layer, 0);

			if (image->page_table && !translate_sparse(worker, image, &address)) {
				absent |= BIT(i);
				texels = NULL;
				continue;
			}
			corner = (struct texel_position){ x - x % width, y - y % height,
							  .layer = layer };
			observe_range(worker, UNIT_TEXTURE, address, image->format.size_B);
			texels = block_decode(worker, &image->format,
					      mmu_map(worker, address, false, "image"));
		}
		for (unsigned c = 0; c < 4; c++)
			out->u[c][i] = texels[(y - corner.y) * width + x - corner.x].u[c];
		addresses[i] = address;
	}
	observe(worker, EVENT_TEXELS,
		.texels =
			&(struct texel_reads){ image, level, lanes & ~absent, at, addresses, out });
	return absent;
}

VECTORISED uint32_t image_read(struct worker *worker, const struct image *image, unsigned level,
			       const struct lane_positions *at, uint32_t lanes,
			       union lane_texels *out)
{
	unsigned size_B = image->format.size_B;
	uint64_t addresses[LANES];
	lane_bits words[4], keys = { 0 };
	uint32_t absent = 0, wanted = lanes;

	if (lanes && image->format.channels == G13_CHANNELS_SOFTWARE_R32G32B32)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
			     "reading a texel of three 32-bit channels");
	if (texel_has_blocks(&image->format))
		return read_blocks(worker, image, level, at, lanes, out);

	find_addresses(image, level, at, addresses);
	if (lanes)
		image_announce(worker, (struct image_access){ image, IMAGE_READ, level,
							      at->layer[__builtin_ctz(lanes)],
							      at->x, at->y, .lanes = lanes });
	if (image->levels[level].metadata)
		lanes = find_codings(worker, image, level, at, lanes, addresses, keys);
	foreach_bit(i, image->page_table ? lanes : 0)
		absent |= (uint32_t)!translate_sparse(worker, image, &addresses[i]) << i;
	if (lanes & ~absent)
		observe_transfer(worker, UNIT_TEXTURE, addresses, lanes & ~absent, size_B);
	WITH_CONSTANT(size_B, read_words(worker, addresses, lanes & ~absent, size_B, words));
	for (unsigned w = 0; image->levels[level].metadata && w * sizeof(uint32_t) < size_B; w++)
		foreach_lane(i)
			words[w][i] ^= keys[i];
	texel_decode_lanes(&image->format, words, out);
	observe(worker, EVENT_TEXELS,
		.texels = &(struct texel_reads){ image, level, wanted & ~absent, at, addresses,
						 out });
	return absent;
}

INLINE void write_words(struct worker *worker, const uint64_t addresses[LANES], uint32_t lanes,
			unsigned size_B, const lane_bits words[4])
{
	foreach_bit(i, lanes) {
		uint8_t *texel = mmu_map(worker, addresses[i], true, "image");

		for (unsigned w = 0; w * sizeof(uint32_t) < size_B; w++)
			memcpy(texel + w * sizeof(uint32_t), &words[w][i],
			       MIN(size_B, sizeof(uint32_t)));
	}
}

VECTORISED void image_write(struct worker *worker, const struct image *image,
			    const struct lane_positions *at, uint32_t lanes,
			    const lane_bits words[4], uint64_t addresses[LANES])
{
	unsigned level = image->first_level, size_B = image->format.size_B;

	for (uint32_t left = lanes; left; left &= ~lanes_like(at->layer, __builtin_ctz(left)))
		image_announce(worker,
			       (struct image_access){ image, IMAGE_TEXEL_STORE, level,
						      .layer = at->layer[__builtin_ctz(left)] });
	find_addresses(image, level, at, addresses);
	WITH_CONSTANT(size_B, write_words(worker, addresses, lanes, size_B, words));
}
