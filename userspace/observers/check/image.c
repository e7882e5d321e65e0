// SPDX-License-Identifier: MIT
/*
 * The rules of images, most of them about compression. Drivers recycle buffers, and may read texels
 * that are undefined, so a tile that another image left behind proves nothing. A read is therefore
 * a breach only if the whole layer is wrong for its descriptor, still is when the command ends, and
 * no other layer is right.
 */
#include <inttypes.h>

#include "model/core/exec.h"
#include "model/raster/fragment.h"
#include "observers/check/check.h"

#define LINEAR_ALIGNMENT_B 16
#define KEPT_LAYERS 32
#define MAX_SUSPECTS 8
#define MAX_TARGETS 16
#define MAX_UNKNOWN_TILES 256 /* at the start of a layer, before it counts as never written */

struct slice {
	uint64_t address; /* 0 in a free entry */
	struct image image;
	unsigned level, index;
};

struct image_checks {
	/* Guards the next two lists. */
	pthread_mutex_t lock;

	/* The last that were stored with compression, by any job. */
	struct slice encoded[KEPT_LAYERS];
	unsigned encoded_count;

	struct suspect {
		struct slice layer;
		struct model_site site;
		const struct insn *insn;
	} suspects[MAX_SUSPECTS];
	unsigned suspect_count;

	/* The compressed images that this job's tiles store. Only the first worker adds them. */
	struct target {
		uint64_t address, layer_stride_B;
	} targets[MAX_TARGETS];
	unsigned target_count;
};

struct image_checks *image_checks_create(void)
{
	struct image_checks *checks = xcalloc(1, sizeof(*checks));

	pthread_mutex_init(&checks->lock, NULL);
	return checks;
}

static struct slice *find_encoded(struct image_checks *checks, uint64_t address)
{
	for (unsigned i = 0; i < KEPT_LAYERS; i++) {
		if (checks->encoded[i].address == address)
			return &checks->encoded[i];
	}
	return NULL;
}

/* Gives the health of the first tile that has one of `decisive`, or else of the first known one. */
static enum comp_health survey(struct check *check, const struct slice *layer, uint64_t decisive,
			       enum g13_channels *channels)
{
	const struct image *image = &layer->image;
	const struct image_level *level = &image->levels[layer->level];
	struct texel_position at = { .layer = layer->index, .level = layer->level };
	enum comp_health first = COMP_UNKNOWN;
	unsigned count = 0;

	for (at.y = 0; at.y < level->height; at.y += comp_tile_height(image)) {
		for (at.x = 0; at.x < level->width; at.x += comp_tile_width(image)) {
			enum g13_channels later;
			enum comp_health health = comp_tile_inspect(check->worker, image, &at,
								    first ? &later : channels);

			first = first ?: health;
			if (decisive & BIT(health) || (!first && ++count == MAX_UNKNOWN_TILES))
				return health;
		}
	}
	return first;
}

static bool has_shape_of(const struct slice *a, const struct slice *b)
{
	const struct image_level *first = &a->image.levels[a->level],
				 *second = &b->image.levels[b->level];

	return first->width == second->width && first->height == second->height &&
	       a->image.samples == b->image.samples &&
	       a->image.format.channels == b->image.format.channels;
}

struct misreading {
	enum rule_id rule;
	const char *problem; /* NULL if nothing is wrong */
};

/* Gives what is wrong with reading the layer through its descriptor. */
static struct misreading find_misreading(struct check *check, const struct slice *layer,
					 enum g13_channels *channels)
{
	struct image_checks *checks = check->checker->images;

	if (layer->image.levels[layer->level].metadata) {
		static const char *const problems[COMP_OVERWRITTEN + 1] = {
			[COMP_OTHER_CHANNELS] = "was compressed with other channels",
			[COMP_OTHER_LAYOUT] = "was compressed with another size or tiling",
			[COMP_OVERWRITTEN] =
				"was overwritten without its metadata, by the CPU or by a store that does not compress",
		};
		enum comp_health health =
			survey(check, layer, BIT(COMP_NOT_ENCODED) | BIT(COMP_SOUND), channels);

		return (struct misreading){ health == COMP_OVERWRITTEN ?
						    RULE_COMPRESSED_OVERWRITTEN :
						    RULE_COMPRESSED_VIEW,
					    problems[health] };
	}

	struct slice stored;

	pthread_mutex_lock(&checks->lock);

	const struct slice *found = find_encoded(checks, layer->address);

	if (found)
		stored = *found;
	pthread_mutex_unlock(&checks->lock);

	bool is_compressed = found && has_shape_of(layer, &stored) &&
			     survey(check, &stored, ~(BIT(COMP_UNKNOWN) | BIT(COMP_SOUND)),
				    channels) == COMP_SOUND;

	return (struct misreading){ RULE_COMPRESSED_VIEW,
				    is_compressed ? "is compressed, but its descriptor is not" :
						    NULL };
}

static void note_read(struct check *check, const struct slice *layer)
{
	struct image_checks *checks = check->checker->images;
	enum g13_channels channels;
	struct misreading found = find_misreading(check, layer, &channels);

	if (!found.problem || !check_is_on(check, found.rule))
		return;
	pthread_mutex_lock(&checks->lock);

	unsigned i = 0;

	while (i < checks->suspect_count && checks->suspects[i].layer.address != layer->address)
		i++;
	if (i == checks->suspect_count && i < MAX_SUSPECTS)
		checks->suspects[checks->suspect_count++] =
			(struct suspect){ *layer, check->worker->site, check->worker->insn };
	pthread_mutex_unlock(&checks->lock);
}

static void note_store(struct check *check, const struct slice *layer)
{
	struct image_checks *checks = check->checker->images;

	pthread_mutex_lock(&checks->lock);

	struct slice *known = find_encoded(checks, layer->address);

	if (layer->image.levels[layer->level].metadata)
		*(known ?: &checks->encoded[checks->encoded_count++ % KEPT_LAYERS]) = *layer;
	else if (known)
		known->address = 0;
	pthread_mutex_unlock(&checks->lock);
}

void check_note_target(struct check *check, const struct image *image)
{
	struct image_checks *checks = check->checker->images;

	if (image->levels[image->first_level].metadata && checks->target_count < MAX_TARGETS)
		checks->targets[checks->target_count++] =
			(struct target){ image_layer_address(image, image->first_level, 0),
					 image->layer_stride_B };
}

/* Gives the layer of the frame that is stored at the address, or -1. */
static int find_target_layer(const struct check *check, uint64_t address)
{
	const struct image_checks *checks = check->checker->images;

	for (const struct target *t = checks->targets; t < checks->targets + checks->target_count;
	     t++) {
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
	const struct wave *wave = check->worker->waves[0];
	int layer = find_target_layer(check, address);

	if (layer < 0 || !wave->quads || !wave->quads->tile->draw)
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

void check_image(struct check *check, struct image_access *access)
{
	const struct image *image = access->image;
	bool is_compressed = image->levels[access->level].metadata;
	uint64_t address = image_layer_address(image, access->level, access->layer);

	if (image->tiling == G13_TILING_LINEAR)
		return check_linear(check, access);
	if (image->page_table || !address)
		return;

	const struct slice layer = { address, *image, access->level, access->layer };

	if (access->use == IMAGE_READ) {
		if (is_read_by_helpers(check->worker->wave, access))
			access->wants_next = true;
		else
			note_read(check, &layer);
		if (is_compressed)
			check_feedback(check, access, address);
	} else if (access->use == IMAGE_TEXEL_STORE && is_compressed) {
		check_breach_with(check, RULE_COMPRESSED_STORE, address, NULL,
				  "a single texel is stored to the compressed image at %#" PRIx64,
				  address);
	} else {
		note_store(check, &layer);
	}
	if (access->use == IMAGE_DEPTH_STORE && check->writes_depth)
		check_note_target(check, image);
}

/* If another layer was stored as the descriptor says, the descriptor is right for its image. */
static bool is_left_over(struct check *check, struct slice layer)
{
	const struct image_level *level = &layer.image.levels[layer.level];
	enum g13_channels channels;

	for (layer.index = 0; level->metadata && layer.index < level->layers; layer.index++) {
		if (survey(check, &layer, ~BIT(COMP_UNKNOWN), &channels) == COMP_SOUND)
			return true;
	}
	return false;
}

void check_images_at_end(struct check *check)
{
	struct image_checks *checks = check->checker->images;
	struct worker *worker = check->worker;

	for (const struct suspect *s = checks->suspects;
	     s < checks->suspects + checks->suspect_count && !worker->model->stopped; s++) {
		enum g13_channels channels;
		struct misreading found = find_misreading(check, &s->layer, &channels);
		char other[64];

		if (!found.problem ||
		    (found.rule == RULE_COMPRESSED_VIEW && is_left_over(check, s->layer)))
			continue;
		snprintf(other, sizeof(other), "the store that compressed it as %s",
			 g13_channels_name(channels) ?: "unknown channels");
		worker->site = s->site;
		worker->insn = s->insn;
		worker->wave = NULL;
		check_breach_with(check, found.rule, s->layer.address, other,
				  "the image at %#" PRIx64 " is read as %s, and %s",
				  s->layer.address,
				  g13_channels_name(s->layer.image.format.channels), found.problem);
	}
	worker->insn = NULL;
	checks->suspect_count = checks->target_count = 0;
}
