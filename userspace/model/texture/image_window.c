// SPDX-License-Identifier: MIT
/*
 * Finds out once, for a round of work, what every lookup in an image would otherwise have to: where
 * its levels are on the host, and how their compression tiles are coded.
 *
 * A level's coding is taken to hold for the round. Within one, only a pass that stores the tiles it
 * reads could change it, and that reads each tile before it stores it.
 */
#include "model/texture/image_address.h"

/* An offset is a signed index of a gather. */
#define WINDOW_LIMIT_B BIT(31)

/* A lookup that finds its own codings costs about as much as scanning this many tiles. */
#define TILES_FOR_A_LOOKUP 32

static bool is_plain(const struct image *image)
{
	const struct image_level *first = &image->levels[image->first_level];

	return image->samples == 1 && !image->page_table && !texel_has_blocks(&image->format) &&
	       image->format.channels != G13_CHANNELS_SOFTWARE_R32G32B32 &&
	       first->tile_width_log2 <= WINDOW_TILE_BITS &&
	       (image->address | image->row_stride_B | image->layer_stride_B) %
			       sizeof(union texel) ==
		       0;
}

static uint64_t count_comp_tiles(const struct image_level *level)
{
	return (uint64_t)DIV_ROUND_UP(level->width, COMP_TILE_SIDE) *
	       DIV_ROUND_UP(level->height, COMP_TILE_SIDE) * level->layers;
}

void image_open_window(struct worker *worker, const struct image *image)
{
	struct image_window *window = (struct image_window *)&image->window;
	uint64_t end_B = 0;

	window->round = worker->model->round.serial;
	window->tlb_epoch = worker->tlb_epoch;
	window->host = NULL;
	window->compressed = window->coded_alike = 0;
	window->tiles_to_scan = 0;
	if (!is_plain(image))
		return;

	for (unsigned l = image->first_level; l <= image->last_level; l++) {
		const struct image_level *level = &image->levels[l];
		uint64_t last = element_address(image, level, level->width - 1, level->height - 1,
						level->layers - 1, 0);

		end_B = MAX(end_B, last - image->address + image->format.size_B);
		window->sizes[0][l] = level->width;
		window->sizes[1][l] = level->height;
		window->offsets_B[l] = level->offset_B;
		window->tile_bits[0][l] = level->tile_width_log2;
		window->tile_bits[1][l] = level->tile_height_log2;
		window->row_elements[l] = level->tiles_per_row << level->tile_width_log2;
		window->keys[l] = 0;
		window->compressed |= (level->metadata != 0) << l;
		if (level->metadata)
			window->tiles_to_scan += count_comp_tiles(level);
		else
			window->coded_alike |= BIT(l);
	}

	const struct model_mapping *mapping = mmu_try_mapping(worker, image->address, false);

	if (mapping &&
	    end_B <= MIN(mapping->size_B - (image->address - mapping->address), WINDOW_LIMIT_B)) {
		window->host = (const uint8_t *)mapping->host + (image->address - mapping->address);
		window->last_B = end_B - image->format.size_B;
	}
}

/* The scan waits until lookups have paid for it, since a round may hardly touch a large image. */
static void scan_when_due(struct worker *worker, const struct image *image)
{
	struct image_window *window = (struct image_window *)&image->window;

	if (!window->tiles_to_scan)
		return;
	window->tiles_to_scan -= MIN(window->tiles_to_scan, TILES_FOR_A_LOOKUP);
	for (unsigned l = image->first_level; !window->tiles_to_scan && l <= image->last_level;
	     l++) {
		uint64_t key;

		if (image->levels[l].metadata && comp_level_has_one_key(worker, image, l, &key)) {
			window->keys[l] = key;
			window->coded_alike |= BIT(l);
		}
	}
}

VECTORISED void image_find_window_codings(struct worker *worker, const struct image *image,
					  const uint32_t *levels, const struct lane_positions *at,
					  uint32_t lanes, struct window_texels *texels)
{
	scan_when_due(worker, image);
	for (uint32_t alike; lanes; lanes &= ~alike) {
		unsigned first = __builtin_ctz(lanes);
		struct texel_position tile = { at->x[first], at->y[first], at->layer[first],
					       .level = levels[first] };
		struct comp_coding coding = comp_tile_coding(worker, image, &tile);
		uint32_t solid_B =
			coding.is_solid ? comp_tile_address(image, &tile) - image->address : 0;

		alike = lanes_like(levels, first) & comp_tile_lanes(image, at, &tile);
		foreach_lane(i) {
			bool is_in = alike >> i & 1;

			texels->keep[i] = is_in ? coding.keep : texels->keep[i];
			texels->keys[i] = is_in ? coding.key : texels->keys[i];
			texels->offsets_B[i] =
				is_in && coding.is_solid ? solid_B : texels->offsets_B[i];
		}
	}
}
