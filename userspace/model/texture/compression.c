// SPDX-License-Identifier: MIT
/*
 * Lossless framebuffer compression. A compressed image has a body, and 8 bytes of metadata for each
 * compression tile of 16x16 samples: a byte for each 8x4, which says how that part is encoded.
 *
 * The real encodings are not public. Mesa knows only the bytes that mean "not compressed" and "one
 * solid colour" (layout/layout.h). The model reads those two, and writes an encoding of its own,
 * which is as opaque as the real ones: each byte of the body is XORed with a key, and the metadata
 * says what wrote it. All of that is in the buffer, so it survives sharing, copying and captures.
 */
#include "model/texture/image_address.h"

#define EVERY_BYTE UINT64_C(0x0101010101010101)
#define KEY (0xa5 * EVERY_BYTE)
#define ENCODED_MAGIC 0x5c15

union mark {
	uint64_t bits;
	struct {
		uint64_t magic : 16, channels : 8, layout : 16;
		uint64_t digest : 24; /* of the body's first bytes */
	};
};

static uint64_t known_mark(const struct image *image, bool solid)
{
	static const uint8_t plain_marks[] = { 0x1f, 0x3f, 0x7f, 0xff, 0xff };
	static const uint8_t solid_marks[] = { 0x60, 0x01, 0x03, 0x07, 0x07 };

	return (solid ? solid_marks : plain_marks)[g13_log2(image->format.size_B)] * EVERY_BYTE;
}

static union mark encoded_mark(const struct image *image, const struct texel_position *at,
			       const void *body)
{
	const struct image_level *level = &image->levels[at->level];
	uint64_t first = 0;

	memcpy(&first, body,
	       MIN(sizeof(first), MODEL_PAGE_B - comp_tile_address(image, at) % MODEL_PAGE_B));
	return (union mark){
		.magic = ENCODED_MAGIC,
		.channels = image->format.channels,
		.layout = level->tiles_per_row << 5 | level->tile_width_log2 << 2 |
			  image->samples >> 1,
		.digest = first % 16777213, /* the largest prime that fits */
	};
}

static uint64_t metadata_address(const struct image *image, const struct texel_position *at)
{
	const struct image_level *level = &image->levels[at->level];
	unsigned across = DIV_ROUND_UP(level->width * image_samples_across(image), COMP_TILE_SIDE);
	unsigned down = DIV_ROUND_UP(level->height * image_samples_down(image), COMP_TILE_SIDE);
	unsigned x = at->x * image_samples_across(image) / COMP_TILE_SIDE;
	unsigned y = at->y * image_samples_down(image) / COMP_TILE_SIDE;
	unsigned side_log2 = log2_up(MIN(across, down)), inside = BIT(side_log2) - 1;
	uint64_t index =
		interleave(x & inside, y & inside) + ((uint64_t)((x | y) & ~inside) << side_log2);
	uint64_t first =
		(level->metadata + at->layer * image->metadata_stride_B) / COMP_TILE_METADATA_B;

	return (first + index) * COMP_TILE_METADATA_B;
}

static _Atomic uint64_t *map_metadata(struct worker *worker, const struct image *image,
				      const struct texel_position *at, bool write)
{
	return mmu_map(worker, metadata_address(image, at), write, "compression metadata");
}

/* Metadata that means nothing gives zeros, and an encoding of other channels gives the key. */
static struct comp_coding coding_of(const struct worker *worker, const struct image *image,
				    union mark mark)
{
	if (mark.magic == ENCODED_MAGIC)
		return (struct comp_coding){ -(uint64_t)(mark.channels == image->format.channels),
					     .key = KEY };
	if (mark.bits == known_mark(image, true))
		return (struct comp_coding){ UINT64_MAX, .is_solid = true };
	return (struct comp_coding){ .keep = -(uint64_t)(mark.bits == known_mark(image, false) ||
							 worker->job->plain_bodies) };
}

struct comp_coding comp_tile_coding(struct worker *worker, const struct image *image,
				    const struct texel_position *at)
{
	if (!image->levels[at->level].metadata)
		return (struct comp_coding){ .keep = UINT64_MAX };
	return coding_of(worker, image, (union mark){ *map_metadata(worker, image, at, false) });
}

bool comp_level_has_one_key(struct worker *worker, const struct image *image, unsigned level,
			    uint64_t *key)
{
	const struct image_level *size = &image->levels[level];
	struct texel_position at = { .level = level };
	unsigned count = 0;

	for (; at.layer < size->layers; at.layer++) {
		for (at.y = 0; at.y < size->height; at.y += comp_tile_height(image)) {
			for (at.x = 0; at.x < size->width; at.x += comp_tile_width(image)) {
				_Atomic uint64_t *mark =
					mmu_try(worker, metadata_address(image, &at), false);
				struct comp_coding coding = { 0 };

				if (mark)
					coding = coding_of(worker, image, (union mark){ *mark });
				if (coding.is_solid || !coding.keep ||
				    (count++ && coding.key != *key))
					return false;
				*key = coding.key;
			}
		}
	}
	return true;
}

static uint64_t mark_of_store(const struct worker *worker, const struct image *image,
			      const struct texel_position *at, const void *body)
{
	return worker->job->plain_bodies ? known_mark(image, false) :
					   encoded_mark(image, at, body).bits;
}

/*
 * Several workers may store parts of one compression tile, and only the first may recode the rest.
 * A fault takes the same lock, so the tile, which lies in at most two pages, is mapped before.
 */
static void recode(struct worker *worker, const struct image *image,
		   const struct texel_position *at, uint64_t key)
{
	_Atomic uint64_t *mark = map_metadata(worker, image, at, true);
	uint64_t first = comp_tile_address(image, at);
	unsigned size_B = image->format.size_B, tile_B = COMP_TILE_TEXELS * size_B;
	unsigned head_B = MIN(tile_B, MODEL_PAGE_B - first % MODEL_PAGE_B);
	uint8_t *head = mmu_map(worker, first, true, "image");
	uint8_t *tail = head_B < tile_B ? mmu_map(worker, first + head_B, true, "image") : NULL;

	pthread_mutex_lock(&worker->model->lock);

	struct comp_coding from = coding_of(worker, image, (union mark){ *mark });

	/* Backwards, since a solid tile's colour is its first texel. */
	for (unsigned at_B = tile_B;
	     (from.is_solid || !from.keep || from.key != key) && at_B-- > 0;) {
		uint8_t *byte = at_B < head_B ? head + at_B : tail + (at_B - head_B);

		*byte = ((from.is_solid ? head[at_B & (size_B - 1)] : *byte) & from.keep) ^
			from.key ^ key;
	}
	*mark = mark_of_store(worker, image, at, head);
	pthread_mutex_unlock(&worker->model->lock);
}

struct comp_coding comp_tile_begin_store(struct worker *worker, const struct image *image,
					 const struct texel_position *at, bool is_whole)
{
	bool is_compressed = image->levels[at->level].metadata;
	uint64_t key = is_compressed && !worker->job->plain_bodies ? KEY : 0;

	if (is_compressed && !is_whole)
		recode(worker, image, at, key);
	return (struct comp_coding){ UINT64_MAX, .key = key };
}

void comp_tile_end_store(struct worker *worker, const struct image *image,
			 const struct texel_position *at)
{
	if (!image->levels[at->level].metadata)
		return;

	uint64_t mark = mark_of_store(worker, image, at,
				      mmu_map(worker, comp_tile_address(image, at), true, "image"));

	atomic_store_explicit(map_metadata(worker, image, at, true), mark, memory_order_release);
}

enum comp_health comp_tile_inspect(struct worker *worker, const struct image *image,
				   const struct texel_position *at, enum g13_channels *channels)
{
	uint64_t body = comp_tile_address(image, at), metadata = metadata_address(image, at);
	const struct model_mapping *mapping = mmu_try_mapping(worker, body, false);

	if (!mapping || metadata - mapping->address >= mapping->size_B)
		return COMP_UNKNOWN;

	const uint8_t *host = mapping->host;
	union mark found = { *(const _Atomic uint64_t *)(host + (metadata - mapping->address)) };
	union mark wanted = encoded_mark(image, at, host + (body - mapping->address));

	if (found.bits == known_mark(image, false) || found.bits == known_mark(image, true))
		return COMP_NOT_ENCODED;
	if (found.magic != ENCODED_MAGIC)
		return COMP_UNKNOWN;
	*channels = found.channels;
	return found.channels != wanted.channels ? COMP_OTHER_CHANNELS :
	       found.layout != wanted.layout     ? COMP_OTHER_LAYOUT :
	       found.digest != wanted.digest     ? COMP_OVERWRITTEN :
						   COMP_SOUND;
}
