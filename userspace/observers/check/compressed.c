// SPDX-License-Identifier: MIT
/*
 * Reads of a compressed image through the wrong descriptor. Drivers recycle buffers, and may read
 * texels that are undefined, so a tile that another image left behind proves nothing. A read is
 * therefore a breach only if the whole layer is wrong for its descriptor, still is when the command
 * ends, and no other layer is right.
 */
#include <inttypes.h>

#include "model/raster/fragment.h"
#include "observers/check/check.h"
#include "util/tree.h"

/* Between this many layers and twice as many are remembered. */
#define KEPT_LAYERS 65536

#define VIEW_RULES (RULE_BIT(RULE_COMPRESSED_VIEW) | RULE_BIT(RULE_COMPRESSED_OVERWRITTEN))

/* One layer of one level, with as much of its image as it takes to find its tiles. */
struct slice {
	uint64_t address;
	struct image_level level;
	struct texel_format format;
	unsigned samples, index;
	uint64_t stride_B, metadata_stride_B;
};

struct read {
	struct slice layer;
	bool is_suspect;
	struct model_site site;
	const struct insn *insn;
};

struct compression_checks {
	pthread_mutex_t lock; /* guards the rest */

	/* Trees of the layers that any job last stored with compression: the newer, and the older.
	 */
	void *encoded[2];
	unsigned newer_count;

	/* This job's reads whose first tile did not clear them, so that each is surveyed once. */
	void *reads;
	VEC(struct read *) read_order;
};

struct compression_checks *compression_checks_create(void)
{
	struct compression_checks *checks = xcalloc(1, sizeof(*checks));

	pthread_mutex_init(&checks->lock, NULL);
	return checks;
}

void compression_checks_destroy(struct compression_checks *checks)
{
	tdestroy(checks->encoded[0], free);
	tdestroy(checks->encoded[1], free);
	vec_free(&checks->read_order);
	free(checks);
}

static struct slice slice_of(const struct image *image, unsigned level, unsigned index)
{
	return (struct slice){ image_layer_address(image, level, index),
			       image->levels[level],
			       image->format,
			       image->samples,
			       index,
			       image->layer_stride_B,
			       image->metadata_stride_B };
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(((const struct slice *)a)->address, ((const struct slice *)b)->address);
}

static int compare_shapes(const struct slice *a, const struct slice *b)
{
	return COMPARE(a->level.width, b->level.width)           ?:
		       COMPARE(a->level.height, b->level.height) ?:
		       COMPARE(a->samples, b->samples)           ?:
		       COMPARE(a->format.channels, b->format.channels);
}

static int compare_views(const struct slice *a, const struct slice *b)
{
	return COMPARE(a->level.metadata, b->level.metadata)                   ?:
		       COMPARE(a->level.tiles_per_row, b->level.tiles_per_row) ?:
										 compare_shapes(a, b);
}

static int compare_reads(const void *a, const void *b)
{
	return compare_addresses(a, b) ?: compare_views(a, b);
}

static uint64_t body_size_B(const struct slice *layer)
{
	return (uint64_t)layer->level.width * layer->level.height * layer->samples *
	       layer->format.size_B;
}

/* Only a layer that is all there is looked at, so a survey's work is bounded by memory. */
static bool lies_with_its_metadata(struct check *check, const struct slice *layer)
{
	const struct model_mapping *mapping = mmu_try_mapping(check->worker, layer->address, false);

	return mapping && layer->level.metadata - mapping->address < mapping->size_B &&
	       layer->address - mapping->address + body_size_B(layer) <= mapping->size_B;
}

/* Gives the health of the first tile that has one of `decisive`, or else of the first known one. */
static enum comp_health survey(struct check *check, const struct slice *layer, uint64_t decisive,
			       enum g13_channels *channels)
{
	struct texel_position at = { .layer = layer->index };
	enum comp_health first = COMP_UNKNOWN;

	if (!lies_with_its_metadata(check, layer))
		return COMP_UNKNOWN;

	const struct image image = {
		.format = layer->format,
		.tiling = G13_TILING_GPU,
		.address = layer->address - layer->level.offset_B - layer->index * layer->stride_B,
		.samples = layer->samples,
		.layer_stride_B = layer->stride_B,
		.metadata_stride_B = layer->metadata_stride_B,
		.levels = { layer->level },
	};

	for (at.y = 0; at.y < layer->level.height; at.y += comp_tile_height(&image)) {
		for (at.x = 0; at.x < layer->level.width; at.x += comp_tile_width(&image)) {
			enum g13_channels later;
			enum comp_health health = comp_tile_inspect(check->worker, &image, &at,
								    first ? &later : channels);

			first = first ?: health;
			if (decisive & BIT(health))
				return health;
		}
	}
	return first;
}

/* Whether a layer of this shape was last stored at its address with compression. */
static bool find_encoded(struct compression_checks *checks, const struct slice *layer,
			 struct slice *stored)
{
	pthread_mutex_lock(&checks->lock);

	const struct slice *found =
		tree_find(&checks->encoded[0], layer, compare_addresses) ?:
			tree_find(&checks->encoded[1], layer, compare_addresses);

	if (found)
		*stored = *found;
	pthread_mutex_unlock(&checks->lock);
	return found && !compare_shapes(layer, stored);
}

struct misreading {
	enum rule_id rule;
	const char *problem; /* NULL if nothing is wrong */
	enum g13_channels channels;
};

/* Gives what is wrong with reading the layer through its descriptor. */
static struct misreading find_misreading(struct check *check, const struct slice *layer)
{
	static const char *const problems[COMP_OVERWRITTEN + 1] = {
		[COMP_OTHER_CHANNELS] = "was compressed with other channels",
		[COMP_OTHER_LAYOUT] = "was compressed with another size or tiling",
		[COMP_OVERWRITTEN] =
			"was overwritten without its metadata, by the CPU or by a store that does not compress",
	};
	struct misreading found = { .rule = RULE_COMPRESSED_VIEW };
	struct slice stored;

	if (layer->level.metadata) {
		enum comp_health health = survey(
			check, layer, BIT(COMP_NOT_ENCODED) | BIT(COMP_SOUND), &found.channels);

		found.problem = problems[health];
		if (health == COMP_OVERWRITTEN)
			found.rule = RULE_COMPRESSED_OVERWRITTEN;
	} else if (find_encoded(check->checker->compression, layer, &stored) &&
		   survey(check, &stored, ~(BIT(COMP_UNKNOWN) | BIT(COMP_SOUND)),
			  &found.channels) == COMP_SOUND) {
		found.problem = "is compressed, but its descriptor is not";
	}
	return found;
}

static bool is_plainly_right(struct check *check, const struct image_access *access,
			     const struct slice *layer)
{
	struct texel_position at = { .layer = access->layer, .level = access->level };
	enum g13_channels channels;
	struct slice stored;

	if (!layer->level.metadata)
		return !find_encoded(check->checker->compression, layer, &stored);

	enum comp_health health = comp_tile_inspect(check->worker, access->image, &at, &channels);

	return health == COMP_SOUND || health == COMP_NOT_ENCODED;
}

/* Gives NULL if the job has made the same read before. */
static struct read *add_read(struct compression_checks *checks, const struct read *read)
{
	struct read *added = NULL;

	pthread_mutex_lock(&checks->lock);
	if (!tree_find(&checks->reads, read, compare_reads)) {
		added = tree_intern(&checks->reads, read, sizeof(*read), compare_reads);
		vec_push(&checks->read_order, added);
	}
	pthread_mutex_unlock(&checks->lock);
	return added;
}

void compression_note_read(struct check *check, const struct image_access *access)
{
	struct worker *worker = check->worker;
	const struct slice layer = slice_of(access->image, access->level, access->layer);

	if (!(check->checker->on & VIEW_RULES) || is_plainly_right(check, access, &layer))
		return;

	struct read *read =
		add_read(check->checker->compression,
			 &(struct read){ layer, .site = worker->site, .insn = worker->insn });

	if (!read)
		return;
	worker_charge(worker, sizeof(*read));
	worker_poll(worker);

	struct misreading found = find_misreading(check, &layer);

	read->is_suspect = found.problem && check_is_on(check, found.rule);
}

static void forget_layer(void **tree, const struct slice *layer)
{
	struct slice *known = tree_find(tree, layer, compare_addresses);

	if (known)
		tdelete(layer, tree, compare_addresses);
	free(known);
}

static void remember_layer(struct compression_checks *checks, const struct slice *layer)
{
	struct slice *known = tree_find(&checks->encoded[0], layer, compare_addresses);

	if (known) {
		*known = *layer;
		return;
	}
	if (checks->newer_count++ == KEPT_LAYERS) {
		tdestroy(checks->encoded[1], free);
		checks->encoded[1] = checks->encoded[0];
		checks->encoded[0] = NULL;
		checks->newer_count = 1;
	}
	tree_intern(&checks->encoded[0], layer, sizeof(*layer), compare_addresses);
}

void compression_note_store(struct check *check, const struct image *image, unsigned level,
			    unsigned index)
{
	struct compression_checks *checks = check->checker->compression;
	const struct slice layer = slice_of(image, level, index);

	pthread_mutex_lock(&checks->lock);
	forget_layer(&checks->encoded[1], &layer);
	if (layer.level.metadata)
		remember_layer(checks, &layer);
	else
		forget_layer(&checks->encoded[0], &layer);
	pthread_mutex_unlock(&checks->lock);
}

/* If another layer was stored as the descriptor says, the descriptor is right for its image. */
static bool is_left_over(struct check *check, struct slice layer)
{
	enum g13_channels channels;

	layer.address -= layer.index * layer.stride_B;
	for (layer.index = 0; layer.level.metadata && layer.index < layer.level.layers;
	     layer.index++, layer.address += layer.stride_B) {
		if (survey(check, &layer, ~BIT(COMP_UNKNOWN), &channels) == COMP_SOUND)
			return true;
	}
	return false;
}

static void report(struct check *check, const struct read *read, struct misreading found)
{
	struct worker *worker = check->worker;
	char other[64];

	snprintf(other, sizeof(other), "the store that compressed it as %s",
		 g13_channels_name(found.channels) ?: "unknown channels");
	worker->site = read->site;
	worker->insn = read->insn;
	worker->wave = NULL;
	check_breach_with(check, found.rule, read->layer.address, other,
			  "the image at %#" PRIx64 " is read as %s, and %s", read->layer.address,
			  g13_channels_name(read->layer.format.channels), found.problem);
	worker->insn = NULL;
}

/* The layers of a view come together, in an order that the threads have no part in. */
static int compare_for_reports(const void *a, const void *b)
{
	const struct slice *first = &(*(struct read *const *)a)->layer,
			   *second = &(*(struct read *const *)b)->layer;

	return compare_views(first, second) ?: compare_addresses(first, second);
}

void compression_check_at_end(struct check *check)
{
	struct compression_checks *checks = check->checker->compression;
	const struct slice *last = NULL;
	bool is_excused = false;

	if (!checks->reads)
		return;
	qsort(checks->read_order.items, checks->read_order.count, sizeof(struct read *),
	      compare_for_reports);
	vec_foreach(at, &checks->read_order) {
		const struct read *read = *at;

		if (!read->is_suspect || check->worker->model->stopped)
			continue;

		struct misreading found = find_misreading(check, &read->layer);

		if (found.problem && found.rule == RULE_COMPRESSED_VIEW) {
			if (!last || compare_views(last, &read->layer))
				is_excused = is_left_over(check, read->layer);
			last = &read->layer;
			if (is_excused)
				continue;
		}
		if (found.problem)
			report(check, read, found);
	}
	tdestroy(checks->reads, free);
	checks->reads = NULL;
	checks->read_order.count = 0;
}
