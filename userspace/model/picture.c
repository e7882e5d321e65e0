// SPDX-License-Identifier: MIT
#include "model/picture.h"

#include "model/texture/image_address.h"
#include "util/alloc.h"

struct open_picture {
	struct model_picture picture;
	struct model_job job;
	struct model *model;
	struct image image;
	jmp_buf unwind;
};

static void describe(struct open_picture *open, const void *pbe)
{
	struct image *image = &open->image;

	*image = *image_from_descriptor(open->model->workers, pbe, true);
	image->format.srgb_mask = 0;
	open->picture = (struct model_picture){
		.width = image->levels[image->first_level].width,
		.height = image->levels[image->first_level].height,
		.layers = image->levels[image->first_level].layers,
		.samples = image->samples,
		.is_integer = texel_is_integer(&image->format),
	};
}

struct model_picture *model_picture_open(struct model_memory memory, const void *pbe)
{
	struct open_picture *open = xcalloc(1, sizeof(*open));

	open->job.memory = memory;
	open->model = model_create(1);
	open->model->fault = &open->picture.fault;
	open->model->workers->job = &open->job;
	open->model->workers->unwind = &open->unwind;
	if (!setjmp(open->unwind))
		describe(open, pbe);
	return &open->picture;
}

void model_picture_close(struct model_picture *picture)
{
	model_destroy(((struct open_picture *)picture)->model);
	free(picture);
}

/* In a PBE descriptor, a channel's swizzle names the component that it holds. */
static void unswizzle(const struct image *image, const union lane_texels *texels, unsigned lane,
		      double rgba[4])
{
	memcpy(rgba, (const double[]){ 0, 0, 0, 1 }, 4 * sizeof(double));
	for (unsigned c = 0; c < 4 && image->format.widths[c]; c++) {
		double *component = &rgba[image->swizzle[c] % 4];

		if (image->format.type == G13_CHANNEL_TYPE_UINT)
			*component = texels->u[c][lane];
		else if (image->format.type == G13_CHANNEL_TYPE_SINT)
			*component = (int32_t)texels->u[c][lane];
		else
			*component = texels->f[c][lane];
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
		image_read(open->model->workers, &open->image, open->image.first_level, &at,
			   BIT_MASK(count), &texels);
		for (unsigned i = 0; i < count; i++)
			unswizzle(&open->image, &texels, i, row[x + i]);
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

size_t model_picture_span(const struct model_picture *picture, unsigned layer, unsigned y,
			  uint64_t *address)
{
	const struct image *image = &((const struct open_picture *)picture)->image;
	const struct image_level *level = &image->levels[image->first_level];
	size_t pixel_B = (size_t)image->format.size_B * image->samples;

	*address = element_address(image, level, 0, y, layer, 0);
	if (image->tiling == G13_TILING_LINEAR)
		return picture->width * pixel_B;
	if (y % BIT(level->tile_height_log2))
		return 0;
	return level->tiles_per_row * pixel_B << (level->tile_width_log2 + level->tile_height_log2);
}
