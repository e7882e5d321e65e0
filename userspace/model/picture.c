// SPDX-License-Identifier: MIT
#include "model/picture.h"

#include "model/texture/image_address.h"
#include "util/alloc.h"

struct open_picture {
	struct model_picture picture;
	struct model_job job;
	struct model *model;
	struct image image;
	bool is_pbe;
	jmp_buf unwind;
};

void model_picture_set_level(struct model_picture *picture, unsigned level)
{
	const struct image *image = &((struct open_picture *)picture)->image;
	const struct image_level *chosen = &image->levels[level];
	bool is_tiled = image->tiling != G13_TILING_LINEAR;

	picture->level = level;
	picture->width = chosen->width;
	picture->height = chosen->height;
	picture->layers = chosen->layers;
	picture->tile_width = is_tiled << chosen->tile_width_log2;
	picture->tile_height = is_tiled << chosen->tile_height_log2;
	picture->is_compressed = chosen->metadata;
}

static void describe(struct open_picture *open, const void *descriptor)
{
	struct image *image = &open->image;

	*image = *image_from_descriptor(open->model->workers, descriptor, open->is_pbe);
	image->format.srgb_mask = 0;
	open->picture = (struct model_picture){
		.samples = image->samples,
		.first_level = image->first_level,
		.last_level = image->last_level,
		.block_height = image->format.block_height,
		.channels = image->format.channels,
		.type = image->format.type,
		.is_integer = texel_is_integer(&image->format),
	};
	model_picture_set_level(&open->picture, image->first_level);
}

struct model_picture *model_picture_open(struct model_memory memory, const void *descriptor,
					 bool is_pbe)
{
	struct open_picture *open = xcalloc(1, sizeof(*open));

	open->is_pbe = is_pbe;
	open->job.memory = memory;
	open->model = model_create(1);
	open->model->fault = &open->picture.fault;
	open->model->workers->job = &open->job;
	open->model->workers->unwind = &open->unwind;
	if (!setjmp(open->unwind))
		describe(open, descriptor);
	return &open->picture;
}

void model_picture_close(struct model_picture *picture)
{
	model_destroy(((struct open_picture *)picture)->model);
	free(picture);
}

/* A texture's swizzle names each component's channel, and a PBE's each channel's component. */
static void swizzle(const struct open_picture *open, const union lane_texels *texels, unsigned lane,
		    double rgba[4])
{
	const struct image *image = &open->image;

	memcpy(rgba, (const double[]){ 0, 0, 0, 1 }, 4 * sizeof(double));
	for (unsigned c = 0; c < 4; c++) {
		enum g13_swizzle named = image->swizzle[c];

		if (!open->is_pbe)
			rgba[c] = named <= G13_SWIZZLE_A ? channel_value(image->format.type,
									 texels->u[named][lane]) :
							   named == G13_SWIZZLE_ONE;
		else if (image->format.widths[c])
			rgba[named % 4] = channel_value(image->format.type, texels->u[c][lane]);
	}
}

static void read_row(struct open_picture *open, unsigned layer, unsigned y, unsigned sample,
		     double (*row)[4])
{
	for (unsigned x = 0; x < open->picture.width; x += LANES) {
		unsigned count = MIN(LANES, open->picture.width - x);
		struct lane_positions at;
		union lane_texels texels;

		foreach_lane(i) {
			at.x[i] = x + MIN(i, count - 1);
			at.y[i] = y;
			at.layer[i] = layer;
			at.sample[i] = sample;
		}
		image_read(open->model->workers, &open->image, open->picture.level, &at,
			   BIT_MASK(count), &texels);
		for (unsigned i = 0; i < count; i++)
			swizzle(open, &texels, i, row[x + i]);
	}
}

bool model_picture_read(struct model_picture *picture, unsigned layer, unsigned y, unsigned sample,
			double (*row)[4])
{
	struct open_picture *open = (struct open_picture *)picture;

	if (!picture->fault.kind && !setjmp(open->unwind))
		read_row(open, layer, y, sample, row);
	return !picture->fault.kind;
}

size_t model_picture_texel(const struct model_picture *picture, unsigned layer, unsigned x,
			   unsigned y, unsigned sample, uint64_t *address)
{
	const struct image *image = &((const struct open_picture *)picture)->image;

	*address = element_address(image, &image->levels[picture->level],
				   x / image->format.block_width, y / image->format.block_height,
				   layer, sample);
	return image->page_table ? 0 : image->format.size_B;
}

size_t model_picture_span(const struct model_picture *picture, unsigned layer, unsigned y,
			  uint64_t *address)
{
	const struct image *image = &((const struct open_picture *)picture)->image;
	const struct image_level *level = &image->levels[picture->level];
	size_t pixel_B = (size_t)image->format.size_B * image->samples;

	*address = element_address(image, level, 0, y, layer, 0);
	if (image->tiling == G13_TILING_LINEAR)
		return picture->width * pixel_B;
	if (y % BIT(level->tile_height_log2))
		return 0;
	return level->tiles_per_row * pixel_B << (level->tile_width_log2 + level->tile_height_log2);
}
