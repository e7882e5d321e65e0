// SPDX-License-Identifier: MIT
/* The rules of images. compressed.c has those that need to know how an image was last stored. */
#include <inttypes.h>

#include "model/core/exec.h"
#include "model/raster/fragment.h"
#include "observers/check/check.h"

#define LINEAR_ALIGNMENT_B 16

/* image_announce() takes layers that are this far apart for repeats. */
#define ANNOUNCED_LAYERS 64

void check_note_target(struct check *check, const struct image *image)
{
	const struct compressed_target target = { image_layer_address(image, image->first_level, 0),
						  image->layer_stride_B };

	vec_foreach(known, &check->checker->targets) {
		if (!memcmp(known, &target, sizeof(target)))
			return;
	}
	if (image->levels[image->first_level].metadata)
		vec_push(&check->checker->targets, target);
}

/* Gives the layer of the frame that is stored at the address, or -1. */
static int find_target_layer(const struct check *check, uint64_t address)
{
	vec_foreach(t, &check->checker->targets) {
		uint64_t layer = (address - t->address) / MAX(t->layer_stride_B, 1);

		if (layer < check->worker->job->render->layers &&
		    t->address + layer * t->layer_stride_B == address)
			return layer;
	}
	return -1;
}

static bool is_drawn_elsewhere(const struct tile *tile, unsigned layer, int x, int y)
{
	const struct render *render = tile->render;
	const struct bin *bins = render->bins[layer];

	if (!bins || x >= render->command->width_px || y >= render->command->height_px ||
	    (layer == tile->layer &&
	     !box_is_empty(box_intersect(tile->box, (struct box){ x, y, x + 1, y + 1 }))))
		return false;
	return bins[y / render->tile.height * render->tiles_across + x / render->tile.width]
		.is_used;
}

static void check_feedback(struct check *check, struct image_access *access, uint64_t address)
{
	const struct isa_instr *isa = &check->worker->insn->isa;
	const struct wave *wave = check->worker->wave;

	/* A fragment shader's read may yet come, and must not be taken for a repeat. */
	if (!check->worker->model->is_drawing_tiles || !wave->quads) {
		access->wants_next |= check->worker->job->render != NULL;
		return;
	}

	int layer = find_target_layer(check, address);

	if (layer < 0 || !wave->quads->tile->draw)
		return;

	const struct tile *tile = wave->quads->tile;
	bool may_be_input = isa->op == ISA_OP_TEXTURE_LOAD && dim_is_array(isa->dim);

	access->wants_next = true;
	foreach_bit(i, access->lanes & exec_storing_lanes(wave)) {
		unsigned x = access->x[i], y = access->y[i];

		if (!may_be_input && (unsigned)layer == tile->layer && x == wave->global[0][i] &&
		    y == wave->global[1][i])
			check_breach_with(
				check, RULE_COMPRESSED_FEEDBACK, address, "the store of its tile",
				"pixel %u,%u reads itself from a compressed target of its own pass",
				x, y);
		else if (is_drawn_elsewhere(tile, layer, x, y))
			check_breach_with(
				check, RULE_COMPRESSED_NEIGHBOUR, address,
				"the store of that texel's tile",
				"pixel %u,%u reads texel %u,%u of a compressed target of its own pass",
				wave->global[0][i], wave->global[1][i], x, y);
	}
}

/*
 * A helper lies outside its primitive, so it may stray to a cube's face or a layer that nothing has
 * written. The event names only the layer of its first lane.
 */
static bool is_read_by_helpers(const struct wave *wave, const struct image_access *access)
{
	bool is_layered = access->image->levels[access->level].layers > 1;

	return !(exec_storing_lanes(wave) &
		 (is_layered ? access->lanes & -access->lanes : access->lanes));
}

static const char *find_unlike_rows(const struct image *image)
{
	if (image->samples > 1)
		return "is multisampled";
	if (image->last_level)
		return "has several levels";
	if (image->dimension == G13_DIMENSION_3D || image->dimension == G13_DIMENSION_CUBE ||
	    image->dimension == G13_DIMENSION_CUBE_ARRAY)
		return "is 3D or a cube";
	return image->levels->height > 1 && image->row_stride_B % LINEAR_ALIGNMENT_B ?
		       "has a stride that is no multiple of 16 bytes" :
		       NULL;
}

/*
 * The PBE drops a store outside its image. But a shader works out a sample's address by itself, and
 * stores through a linear image that covers the whole buffer, so nothing clips that.
 */
static void check_background_store(struct check *check, struct image_access *access)
{
	const struct wave *wave = check->worker->wave;
	const struct drm_asahi_cmd_render *command = check->worker->job->render;

	if (!wave->quads || wave->quads->tile->draw)
		return;

	uint32_t outside = exec_storing_lanes(wave) &
			   lanes_where(i, wave->global[0][i] >= command->width_px ||
						  wave->global[1][i] >= command->height_px);

	access->wants_next = true;
	if (!outside)
		return;
	check->worker->lane = __builtin_ctz(outside);
	check_breach_with(check, RULE_STORE_PAST_FRAME, access->image->address, NULL,
			  "a pixel outside the %ux%u frame stores to the linear image at %#" PRIx64,
			  command->width_px, command->height_px, access->image->address);
	check->worker->lane = NO_LANE;
}

static void check_linear(struct check *check, struct image_access *access)
{
	const struct image *image = access->image;
	const char *problem = find_unlike_rows(image);

	if (problem)
		check_breach_with(check, RULE_LINEAR_IMAGE, image->address, NULL,
				  "the linear image at %#" PRIx64 " %s", image->address, problem);
	if (access->use == IMAGE_TEXEL_STORE)
		check_background_store(check, access);
}

static void check_read_image(struct check *check, struct image_access *access, uint64_t address)
{
	if (is_read_by_helpers(check->worker->wave, access))
		access->wants_next = true;
	else
		compression_note_read(check, access);
	if (access->image->levels[access->level].metadata)
		check_feedback(check, access, address);
}

static void check_pbe_store(struct check *check, struct image_access *access, uint64_t address)
{
	const struct image *image = access->image;
	const struct image_level *level = &image->levels[access->level];

	if (access->layer && access->layer < level->layers && image->layer_stride_B % MODEL_PAGE_B)
		check_breach_with(check, RULE_UNALIGNED_LAYERS, address, NULL,
				  "layer %u of the image at %#" PRIx64
				  " is written, but its layers are %" PRIu64 " bytes apart",
				  access->layer, image->address, image->layer_stride_B);
	if (access->use == IMAGE_TEXEL_STORE && level->metadata)
		check_breach_with(check, RULE_COMPRESSED_STORE, address, NULL,
				  "a single texel is stored to the compressed image at %#" PRIx64,
				  address);
	else
		compression_note_store(check, image, access->level, access->layer);
	access->wants_next |= access->use == IMAGE_BLOCK_STORE && level->layers > ANNOUNCED_LAYERS;
}

static void note_zls_store(struct check *check, const struct image *image)
{
	for (unsigned layer = 0; layer < image->levels->layers; layer++)
		compression_note_store(check, image, 0, layer);
	if (check->writes_depth && image->format.channels != G13_CHANNELS_R8)
		check_note_target(check, image);
}

void check_image(struct check *check, struct image_access *access)
{
	const struct image *image = access->image;
	uint64_t address = image_layer_address(image, access->level, access->layer);

	if (image->tiling == G13_TILING_LINEAR)
		return check_linear(check, access);
	if (image->page_table || !address)
		return;
	if (access->use == IMAGE_READ)
		check_read_image(check, access, address);
	else if (access->use == IMAGE_DEPTH_STORE)
		note_zls_store(check, image);
	else
		check_pbe_store(check, access, address);
}
