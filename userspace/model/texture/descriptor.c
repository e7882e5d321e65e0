// SPDX-License-Identifier: MIT
/*
 * Texture and PBE descriptors, as images. The two have the same size and mostly the same fields, at
 * different bits. Working out an image's levels costs far more than a lookup in it, so each worker
 * keeps its last images and samplers, and finds them by their descriptors' bytes.
 */
#include "model/format/block.h"
#include "model/texture/sample.h"
#include "util/alloc.h"

#define CACHE_SETS_LOG2 5
#define CACHE_WAYS 4
#define SAMPLERS_LOG2 4
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define CACHED_IMAGES (CACHE_WAYS << CACHE_SETS_LOG2)

/* An extended descriptor gives the top two bits of a texture's stride another use. */
#define EXTENDED_STRIDE_LIMIT_B BIT(20)

struct image_cache {
	struct image_key {
		uint64_t packed[G13_TEXTURE_SIZE_B / sizeof(uint64_t)];
		bool valid, is_pbe;
	} keys[CACHED_IMAGES];
	struct image images[CACHED_IMAGES];
	unsigned oldest;

	struct known_sampler {
		uint64_t packed;
		bool valid;
		struct g13_sampler fields;
	} samplers[1 << SAMPLERS_LOG2];
};

/* The fields that both kinds of descriptor have under the same names. */
#define COMMON_FIELDS(d)                                                                           \
	{                                                                                          \
		.dimension = (d).dimension, .tiling = (d).tiling, .channels = (d).channels,        \
		.type = (d).type, .swizzle_r = (d).swizzle_r, .swizzle_g = (d).swizzle_g,          \
		.swizzle_b = (d).swizzle_b, .swizzle_a = (d).swizzle_a, .width = (d).width,        \
		.height = (d).height, .samples = (d).samples, .address = (d).address,              \
		.mipmapped = (d).mipmapped, .compressed = (d).compressed, .mode = (d).mode,        \
		.srgb = (d).srgb, .linear_stride_B = (d).linear_stride_B,                          \
		.page_aligned_layers = (d).page_aligned_layers, .extended = (d).extended,          \
		.metadata = (d).metadata, .linear_layers = (d).linear_layers,                      \
		.linear_layer_stride_B = (d).linear_layer_stride_B,                                \
	}

static struct g13_texture read_pbe(struct worker *worker, const void *packed)
{
	struct g13_pbe pbe = mmu_unpack(worker, pbe, packed);
	struct g13_texture texture = COMMON_FIELDS(pbe);

	if (pbe.rotate_90 || pbe.flip_y)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "a rotated or flipped PBE");
	texture.first_level = texture.last_level = pbe.level;

	/* It counts the slices of its own level. */
	texture.depth = pbe.layers << (pbe.dimension == G13_DIMENSION_3D ? pbe.level : 0);
	return texture;
}

static struct g13_texture read_texture(struct worker *worker, const void *packed)
{
	struct g13_texture texture = mmu_unpack(worker, texture, packed);

	if (texture.extended)
		texture.linear_stride_B %= EXTENDED_STRIDE_LIMIT_B;
	if (texture.dimension == G13_DIMENSION_CUBE ||
	    texture.dimension == G13_DIMENSION_CUBE_ARRAY)
		texture.depth *= CUBE_FACES;
	return texture;
}

static struct texel_format find_format(struct worker *worker, const struct g13_texture *d,
				       bool is_pbe)
{
	unsigned srgb_mask = d->srgb ? BIT_MASK(d->srgb_two_channels ? 2 : 3) : 0;
	struct texel_format format;

	/* Mesa's shaders load these texels themselves, and come here only for the border. */
	bool border_only = d->channels == G13_CHANNELS_SOFTWARE_R32G32B32 && !is_pbe;
	enum g13_channels channels = border_only ? G13_CHANNELS_R32G32B32A32 : d->channels;

	if (!texel_format_init(&format, channels, d->type, srgb_mask) &&
	    !block_format_init(&format, channels, d->type, srgb_mask))
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "the image format %s %s",
			     g13_channels_name(d->channels), g13_channel_type_name(d->type));
	format.channels = d->channels;
	return format;
}

static void describe(struct worker *worker, struct image *image, struct g13_texture d, bool is_pbe)
{
	bool multisampled =
		d.dimension == G13_DIMENSION_2D_MS || d.dimension == G13_DIMENSION_2D_MS_ARRAY;
	bool sparse = d.mode == G13_IMAGE_MODE_SPARSE && d.address && !is_pbe;
	struct image_shape shape = {
		.width = d.width,
		.height = d.height,
		.layers = d.depth,
		.is_3d = d.dimension == G13_DIMENSION_3D,
		.mipmapped = d.mipmapped,
		.page_aligned_layers = d.page_aligned_layers,
		.metadata = d.compressed ? d.metadata : 0,
	};

	*image = (struct image){
		.dimension = d.dimension,
		.tiling = d.tiling,
		.swizzle = { d.swizzle_r, d.swizzle_g, d.swizzle_b, d.swizzle_a },
		.address = sparse ? 0 : d.address,
		.page_table = sparse ? d.address : 0,
		.samples = !multisampled                   ? 1 :
			   d.samples == G13_SAMPLE_COUNT_4 ? 4 :
							     2,
		.first_level = d.first_level,
		.last_level = MAX(d.first_level, d.last_level),
	};

	image->format = find_format(worker, &d, is_pbe);
	image->has_bytes = d.type == G13_CHANNEL_TYPE_UNORM && image->format.widths[0] == 8 &&
			   (d.srgb || !texel_has_blocks(&image->format));

	/* A shared exponent is no channel. Mesa leaves the fourth swizzle of such a PBE at red. */
	if (is_pbe && d.channels == G13_CHANNELS_R9G9B9E5)
		image->swizzle[3] = G13_SWIZZLE_A;
	if (texel_has_blocks(&image->format) &&
	    (is_pbe || multisampled || d.compressed || d.tiling == G13_TILING_LINEAR))
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
			     "%s in a written, multisampled, linear or losslessly compressed image",
			     g13_channels_name(d.channels));
	if (d.tiling == G13_TILING_INTERCHANGE || (d.mode != G13_IMAGE_MODE_NORMAL && !sparse))
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
			     "an image with %s tiling in %s mode", g13_tiling_name(d.tiling),
			     g13_image_mode_name(d.mode));

	if (d.compressed && !d.extended)
		worker_fault(
			worker, MODEL_FAULT_BAD_WORD,
			"a compressed image's descriptor is not extended, so it has no metadata");

	if (d.tiling == G13_TILING_LINEAR) {
		shape.layers = d.extended ? d.linear_layers : 1;
		image->row_stride_B = d.linear_stride_B;
		image->layer_stride_B = d.linear_layer_stride_B;
	}
	image_lay_out(image, &shape);
	if (sparse)
		image->layer_stride_B =
			ALIGN_UP(image->layer_stride_B, (uint64_t)FOLIO_PAGES * MODEL_PAGE_B);
}

void image_cache_begin_job(struct image_cache *cache)
{
	for (unsigned i = 0; cache && i < CACHED_IMAGES; i++)
		if (cache->keys[i].valid)
			memset(cache->images[i].announced, 0, sizeof(cache->images[i].announced));
}

static __attribute__((noinline)) const struct image *
add_image(struct worker *worker, unsigned first, const void *packed, bool is_pbe)
{
	struct image_cache *cache = worker->images;
	unsigned i = first + cache->oldest++ % CACHE_WAYS;
	struct image_key *key = &cache->keys[i];

	key->valid = false;
	describe(worker, &cache->images[i], (is_pbe ? read_pbe : read_texture)(worker, packed),
		 is_pbe);
	memcpy(key->packed, packed, sizeof(key->packed));
	key->is_pbe = is_pbe;
	key->valid = true;
	return &cache->images[i];
}

const struct image *image_from_descriptor(struct worker *worker, const void *packed, bool is_pbe)
{
	uint64_t words[G13_TEXTURE_SIZE_B / sizeof(uint64_t)];

	if (unlikely(!worker->images))
		worker->images = xcalloc(1, sizeof(*worker->images));
	memcpy(words, packed, sizeof(words));

	/* The first two words hold the levels and the address. */
	unsigned first =
		((words[0] + words[1]) * GOLDEN_RATIO >> (64 - CACHE_SETS_LOG2)) * CACHE_WAYS;

	for (unsigned i = first; i < first + CACHE_WAYS; i++) {
		const struct image_key *key = &worker->images->keys[i];

		if (!memcmp(key->packed, words, sizeof(words)) && key->valid &&
		    key->is_pbe == is_pbe)
			return &worker->images->images[i];
	}
	return add_image(worker, first, packed, is_pbe);
}

static __attribute__((noinline)) void add_sampler(struct worker *worker,
						  struct known_sampler *known, const void *packed)
{
	known->fields = mmu_unpack(worker, sampler, packed);
	memcpy(&known->packed, packed, sizeof(known->packed));
	known->valid = true;
}

const struct g13_sampler *sampler_from_descriptor(struct worker *worker, const void *packed)
{
	uint64_t word;

	_Static_assert(sizeof(word) == G13_SAMPLER_SIZE_B, "the key is the whole descriptor");
	memcpy(&word, packed, sizeof(word));

	struct known_sampler *known =
		&worker->images->samplers[word * GOLDEN_RATIO >> (64 - SAMPLERS_LOG2)];

	if (known->packed != word || !known->valid || observed(worker, EVENT_WORD))
		add_sampler(worker, known, packed);
	return &known->fields;
}
