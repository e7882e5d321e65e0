// SPDX-License-Identifier: MIT
/*
 * Reading and writing texels. The real encoding of losslessly compressed images is unknown, so the
 * model stores texels plainly. It knows two kinds of patch: plain, and solid, where the patch's
 * first texel stands for all.
 */
#include "model/image.h"

#include "model/block.h"

#define PATCH_TEXELS (PATCH_SIDE * PATCH_SIDE)
#define EVERY_BYTE 0x0101010101010101

/* In a tiled level, an element's number is the sum of a part for its column and one for its row. */
INLINE uint32_t tiled_column(const struct image_level *level, unsigned x)
{
	return x >> level->tile_width_log2 << (level->tile_width_log2 + level->tile_height_log2) |
	       spread_bits(x & ((1u << level->tile_width_log2) - 1));
}

INLINE uint32_t tiled_row(const struct image_level *level, unsigned y)
{
	return (y >> level->tile_height_log2) * level->tiles_per_row
		       << (level->tile_width_log2 + level->tile_height_log2) |
	       spread_bits(y & ((1u << level->tile_height_log2) - 1)) << 1;
}

/* Rounded down to the texel's size, so that no texel straddles two pages. */
INLINE uint64_t address_if(bool linear, const struct image *image, const struct image_level *level,
			   unsigned x, unsigned y, unsigned layer, unsigned sample)
{
	uint32_t element = linear ? x : tiled_column(level, x) + tiled_row(level, y);
	uint64_t size_log2 = __builtin_ctz(image->format.size_B);

	return (image->address + level->offset_B + layer * image->layer_stride_B +
		(linear ? y * image->row_stride_B : 0) +
		((uint64_t)(element * image->samples + sample) << size_log2)) &
	       UINT64_MAX << size_log2;
}

static uint64_t element_address(const struct image *image, const struct image_level *level,
				unsigned x, unsigned y, unsigned layer, unsigned sample)
{
	return address_if(image->tiling == G13_TILING_LINEAR, image, level, x, y, layer, sample);
}

INLINE void find_addresses(bool linear, const struct image *image, const struct image_level *level,
			   const struct lane_positions *at, uint64_t *restrict addresses)
{
	foreach_lane(i)
		addresses[i] = address_if(linear, image, level, at->x[i], at->y[i], at->layer[i],
					  at->sample[i]);
}

static unsigned patch_width(const struct image *image)
{
	return PATCH_SIDE / image_samples_across(image);
}

static unsigned patch_height(const struct image *image)
{
	return PATCH_SIDE / image_samples_down(image);
}

static uint64_t patch_address(const struct image *image, const struct texel_position *at)
{
	return element_address(image, &image->levels[at->level], at->x & -patch_width(image),
			       at->y & -patch_height(image), at->layer, 0);
}

static uint64_t patch_mark(const struct image *image, bool solid)
{
	static const uint8_t plain_marks[] = { 0x1f, 0x3f, 0x7f, 0xff, 0xff };
	static const uint8_t solid_marks[] = { 0x60, 0x01, 0x03, 0x07, 0x07 };

	return (solid ? solid_marks : plain_marks)[g13_log2(image->format.size_B)] * EVERY_BYTE;
}

static uint64_t *patch_metadata(struct worker *worker, const struct image *image,
				const struct texel_position *at, bool write)
{
	const struct image_level *level = &image->levels[at->level];
	unsigned across = DIV_ROUND_UP(level->width * image_samples_across(image), PATCH_SIDE);
	unsigned down = DIV_ROUND_UP(level->height * image_samples_down(image), PATCH_SIDE);
	unsigned x = at->x * image_samples_across(image) / PATCH_SIDE;
	unsigned y = at->y * image_samples_down(image) / PATCH_SIDE;
	unsigned side_log2 = log2_up(MIN(across, down)), inside = BIT(side_log2) - 1;
	uint64_t index =
		interleave(x & inside, y & inside) + ((uint64_t)((x | y) & ~inside) << side_log2);
	uint64_t first =
		(level->metadata + at->layer * image->metadata_stride_B) / PATCH_METADATA_B;

	return mmu_map(worker, (first + index) * PATCH_METADATA_B, write, "compression metadata");
}

static bool patch_is_solid(struct worker *worker, const struct image *image,
			   const struct texel_position *at)
{
	return image->levels[at->level].metadata &&
	       *patch_metadata(worker, image, at, false) == patch_mark(image, true);
}

static void patch_make_plain(struct worker *worker, const struct image *image,
			     const struct texel_position *at)
{
	if (!image->levels[at->level].metadata)
		return;

	uint64_t *mark = patch_metadata(worker, image, at, true);

	if (*mark == patch_mark(image, true)) {
		uint64_t first = patch_address(image, at);
		unsigned size_B = image->format.size_B;
		const void *colour = mmu_map(worker, first, false, "image");

		for (unsigned i = 1; i < PATCH_TEXELS; i++)
			memmove(mmu_map(worker, first + i * size_B, true, "image"), colour, size_B);
	}
	*mark = patch_mark(image, false);
}

/* Points the lanes that are in solid patches at their first texels. */
INLINE void find_solid_patches(struct worker *worker, const struct image *image, unsigned level,
			       const struct lane_positions *at, uint32_t lanes,
			       uint64_t addresses[LANES])
{
	unsigned width = patch_width(image), height = patch_height(image);

	while (lanes) {
		unsigned first = __builtin_ctz(lanes);
		struct texel_position patch = { at->x[first], at->y[first], at->layer[first], level,
						0 };
		uint32_t same = 0;

		foreach_lane(i)
			same |= (uint32_t)(((at->x[i] ^ patch.x) < width) &
					   ((at->y[i] ^ patch.y) < height) &
					   (at->layer[i] == patch.layer))
				<< i;
		if (patch_is_solid(worker, image, &patch))
			foreach_bit(i, same)
				addresses[i] = patch_address(image, &patch);
		lanes &= ~same;
	}
}

/* False if the page is not resident. */
static bool translate_sparse(struct worker *worker, const struct image *image, uint64_t *address)
{
	uint64_t page = *address / MODEL_PAGE_B;
	uint64_t entry = image->page_table +
			 (page + page / FOLIO_PAGES * FOLIO_PAGES) * G13_SPARSE_BLOCK_SIZE_B;
	struct g13_sparse_block block = mmu_take(worker, sparse_block, &entry);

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
	uint32_t absent = 0;

	memset(out, 0, sizeof(*out));
	foreach_bit(i, lanes) {
		unsigned x = at->x[i], y = at->y[i], layer = at->layer[i];

		if (!texels || x - corner.x >= width || y - corner.y >= height ||
		    layer != corner.layer) {
			uint64_t address = element_address(image, &image->levels[level], x / width,
							   y / height, layer, 0);

			if (image->page_table && !translate_sparse(worker, image, &address)) {
				absent |= BIT(i);
				continue;
			}
			corner = (struct texel_position){ x - x % width, y - y % height,
							  .layer = layer };
			texels = block_decode(worker, &image->format,
					      mmu_map(worker, address, false, "image"));
		}
		for (unsigned c = 0; c < 4; c++)
			out->u[c][i] = texels[(y - corner.y) * width + x - corner.x].u[c];
	}
	return absent;
}

/* Gives the body a constant size, so that its copies are single moves. */
#define WITH_CONSTANT(size_B, ...)                                                                 \
	switch (size_B) {                                                                          \
		CONSTANT_CASE(size_B, 1, __VA_ARGS__)                                              \
		CONSTANT_CASE(size_B, 2, __VA_ARGS__)                                              \
		CONSTANT_CASE(size_B, 4, __VA_ARGS__)                                              \
		CONSTANT_CASE(size_B, 8, __VA_ARGS__)                                              \
		CONSTANT_CASE(size_B, 16, __VA_ARGS__)                                             \
	}
#define CONSTANT_CASE(name, value, ...)                                                            \
	case value: {                                                                              \
		const unsigned name = value;                                                       \
		__VA_ARGS__;                                                                       \
		break;                                                                             \
	}

VECTORISED uint32_t image_read(struct worker *worker, const struct image *image, unsigned level,
			       const struct lane_positions *at, uint32_t lanes,
			       union lane_texels *out)
{
	unsigned size_B = image->format.size_B;
	uint64_t addresses[LANES];
	lane_bits words[4];
	uint32_t absent = 0;

	if (lanes && image->format.channels == G13_CHANNELS_SOFTWARE_R32G32B32)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
			     "reading a texel of three 32-bit channels");
	if (texel_has_blocks(&image->format))
		return read_blocks(worker, image, level, at, lanes, out);

	if (image->tiling == G13_TILING_LINEAR)
		find_addresses(true, image, &image->levels[level], at, addresses);
	else
		find_addresses(false, image, &image->levels[level], at, addresses);
	if (image->levels[level].metadata)
		find_solid_patches(worker, image, level, at, lanes, addresses);
	foreach_bit(i, image->page_table ? lanes : 0)
		absent |= (uint32_t)!translate_sparse(worker, image, &addresses[i]) << i;
	WITH_CONSTANT(size_B, read_words(worker, addresses, lanes & ~absent, size_B, words));
	texel_decode_lanes(&image->format, words, out);
	return absent;
}

struct span {
	uint32_t first, last;
};

/* The other lanes repeat the first of `lanes`. Widens the span to hold them all. */
INLINE void keep_lanes(const int32_t *all, uint32_t lanes, uint32_t *restrict kept,
		       struct span *span)
{
	uint32_t stand_in = all[__builtin_ctz(lanes)], first = span->first, last = span->last;

	foreach_lane(i) {
		kept[i] = stand_in ^ ((stand_in ^ all[i]) & -(lanes >> i & 1));
		first = MIN(first, kept[i]);
		last = MAX(last, kept[i]);
	}
	*span = (struct span){ first, last };
}

/* True also if there are too many patches to look at. */
static bool may_be_solid(struct worker *worker, const struct image *image, struct texel_position at,
			 struct span x, struct span y)
{
	if ((x.last - x.first + PATCH_SIDE) * (y.last - y.first + PATCH_SIDE) >
	    LANES * PATCH_TEXELS)
		return true;
	for (at.y = y.first & -PATCH_SIDE; at.y <= y.last; at.y += PATCH_SIDE)
		for (at.x = x.first & -PATCH_SIDE; at.x <= x.last; at.x += PATCH_SIDE)
			if (patch_is_solid(worker, image, &at))
				return true;
	return false;
}

VECTORISED bool image_open_window(struct worker *worker, const struct image *image, unsigned level,
				  unsigned layer, const lane_ints x[2], const lane_ints y[2],
				  unsigned sides, uint32_t lanes,
				  struct image_window *restrict window)
{
	const struct image_level layout = image->levels[level];
	unsigned size_log2 = g13_log2(image->format.size_B);
	struct span across = { UINT32_MAX, 0 }, down = across;

	if (image->tiling == G13_TILING_LINEAR || image->samples > 1 || image->page_table ||
	    texel_has_blocks(&image->format) ||
	    image->format.channels == G13_CHANNELS_SOFTWARE_R32G32B32)
		return false;

	for (unsigned side = 0; side < sides; side++) {
		uint32_t *columns = window->columns_B[side], *rows = window->rows_B[side];

		keep_lanes(x[side], lanes, columns, &across);
		keep_lanes(y[side], lanes, rows, &down);
		foreach_lane(i) {
			columns[i] = tiled_column(&layout, columns[i]) << size_log2;
			rows[i] = tiled_row(&layout, rows[i]) << size_log2;
		}
	}

	uint64_t start = address_if(false, image, &layout, 0, 0, layer, 0);
	uint64_t end_B =
		((uint64_t)tiled_column(&layout, across.last) + tiled_row(&layout, down.last) + 1)
		<< size_log2;
	const struct model_mapping *mapping = mmu_try_mapping(worker, start, false);

	if (!mapping || end_B > MIN(mapping->size_B - (start - mapping->address), UINT32_MAX))
		return false;
	window->host = (const uint8_t *)mapping->host + (start - mapping->address);
	return !layout.metadata ||
	       !may_be_solid(worker, image,
			     (struct texel_position){ .layer = layer, .level = level }, across,
			     down);
}

INLINE void gather_words(const uint8_t *restrict host, const uint32_t *restrict offsets_B,
			 unsigned size_B, lane_bits *restrict words)
{
	for (unsigned w = 0; w < DIV_ROUND_UP(size_B, sizeof(uint32_t)); w++) {
		foreach_lane(i) {
			uint32_t word = 0;

			memcpy(&word, host + offsets_B[i] + w * sizeof(word),
			       MIN(size_B, sizeof(word)));
			words[w][i] = word;
		}
	}
}

VECTORISED void image_read_window(const struct image *image, const struct image_window *window,
				  unsigned corner, union lane_texels *out)
{
	unsigned size_B = image->format.size_B;
	lane_bits offsets_B, words[4];

	foreach_lane(i)
		offsets_B[i] = window->columns_B[corner & 1][i] + window->rows_B[corner >> 1][i];
	WITH_CONSTANT(size_B, gather_words(window->host, offsets_B, size_B, words));
	texel_decode_lanes(&image->format, words, out);
}

void *image_texel_to_write(struct worker *worker, const struct image *image,
			   const struct texel_position *at)
{
	patch_make_plain(worker, image, at);
	return mmu_map(worker,
		       element_address(image, &image->levels[at->level], at->x, at->y, at->layer,
				       at->sample),
		       true, "image");
}

INLINE void copy_texel(void *restrict texel, void *restrict host, bool store, unsigned size_B)
{
	memcpy(store ? texel : host, store ? host : texel, size_B);
}

/* The part of an array that lies in one patch. */
struct patch_part {
	struct texel_position at;
	unsigned x, y, width, height; /* in the array */
};

/* A whole patch has the array's order. False if this is not one, or not in one page. */
INLINE bool copy_whole_patch(struct worker *worker, const struct image *image,
			     const struct patch_part *part, const struct texel_array *array,
			     bool store, unsigned size_B)
{
	const struct image_level *level = &image->levels[part->at.level];
	uint64_t address = patch_address(image, &part->at);
	size_t stride_B = array->pixel_stride_B;

	if (image->tiling == G13_TILING_LINEAR || image->samples > 1 ||
	    MIN(part->width, part->height) < PATCH_SIDE || (part->x | part->y) % PATCH_SIDE ||
	    BIT(MIN(level->tile_width_log2, level->tile_height_log2)) < PATCH_SIDE ||
	    address % MODEL_PAGE_B + PATCH_TEXELS * size_B > MODEL_PAGE_B)
		return false;

	uint8_t *texels = mmu_map(worker, address, store, "image");
	uint8_t *host = (uint8_t *)array->first + interleave(part->x, part->y) * stride_B;

	if (stride_B == size_B)
		copy_texel(texels, host, store, PATCH_TEXELS * size_B);
	else
		for (unsigned i = 0; i < PATCH_TEXELS; i++)
			copy_texel(texels + i * size_B, host + i * stride_B, store, size_B);
	return true;
}

INLINE void copy_patch(struct worker *worker, const struct image *image,
		       const struct patch_part *part, const struct texel_array *array, bool store,
		       unsigned size_B)
{
	const struct texel_position *at = &part->at;
	const struct image_level *level = &image->levels[at->level];
	bool solid = !store && patch_is_solid(worker, image, at);
	uint32_t offsets_B[PATCH_SIDE * 2], host_offsets_B[PATCH_SIDE * 2];
	unsigned count = 0;

	if (store)
		patch_make_plain(worker, image, at);
	if (!solid && copy_whole_patch(worker, image, part, array, store, size_B))
		return;

	for (unsigned x = 0; x < part->width; x++) {
		uint32_t column =
			image->tiling == G13_TILING_LINEAR ?
				x :
				tiled_column(level, at->x + x) - tiled_column(level, at->x);

		for (unsigned sample = 0; sample < image->samples; sample++) {
			offsets_B[count] = solid ? 0 : (column * image->samples + sample) * size_B;
			host_offsets_B[count++] =
				interleave(part->x + x, 0) * array->pixel_stride_B +
				sample * array->sample_stride_B;
		}
	}

	for (unsigned y = 0; count && y < part->height; y++) {
		uint64_t row =
			solid ? patch_address(image, at) :
				element_address(image, level, at->x, at->y + y, at->layer, 0);
		uint8_t *mapped = mmu_map(worker, row, store, "image");
		uint8_t *host = (uint8_t *)array->first +
				interleave(0, part->y + y) * array->pixel_stride_B;
		uint32_t mapped_B = MODEL_PAGE_B - row % MODEL_PAGE_B;

		for (unsigned i = 0; i < count; i++)
			copy_texel(likely(offsets_B[i] < mapped_B) ?
					   mapped + offsets_B[i] :
					   mmu_map(worker, row + offsets_B[i], store, "image"),
				   host + host_offsets_B[i], store, size_B);
	}
}

INLINE void copy_array(struct worker *worker, const struct image *image,
		       const struct texel_position *corner, const struct texel_array *array,
		       bool store)
{
	const struct image_level *level = &image->levels[corner->level];
	unsigned size_B = image->format.size_B;
	struct patch_part part = { .at = *corner };
	struct texel_position *at = &part.at;

	if (at->x >= level->width || at->y >= level->height || at->layer >= level->layers)
		return;

	unsigned end_x = MIN(at->x + array->width, level->width);
	unsigned end_y = MIN(at->y + array->height, level->height);

	for (; at->y < end_y; at->y += part.height) {
		part.y = at->y - corner->y;
		part.height = MIN(end_y, (at->y | (patch_height(image) - 1)) + 1) - at->y;
		for (at->x = corner->x; at->x < end_x; at->x += part.width) {
			part.x = at->x - corner->x;
			part.width = MIN(end_x, (at->x | (patch_width(image) - 1)) + 1) - at->x;
			WITH_CONSTANT(size_B,
				      copy_patch(worker, image, &part, array, store, size_B));
		}
	}
}

void image_load(struct worker *worker, const struct image *image,
		const struct texel_position *corner, const struct texel_array *to)
{
	copy_array(worker, image, corner, to, false);
}

void image_store(struct worker *worker, const struct image *image,
		 const struct texel_position *corner, const struct texel_array *from)
{
	copy_array(worker, image, corner, from, true);
}
