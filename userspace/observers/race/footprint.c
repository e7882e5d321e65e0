// SPDX-License-Identifier: MIT
#include "observers/footprint.h"

#include <inttypes.h>
#include <stdio.h>

/*
 * A layer takes an eighth of its page's size, or at most a quarter. All of a process's footprints
 * share one limit, but each may have a few layers whatever the others hold.
 */
#define MAX_LAYERS 131072
#define ASSURED_LAYERS 1024

static atomic_uint all_layer_count;

/* In a layer's `blocks`, besides addresses. */
#define FIRST_BLOCK 0
#define NO_ONE_BLOCK 1

const char *access_name(enum access_kind kind)
{
	static const char *const names[ACCESS_KINDS] = {
		[ACCESS_FETCH] = "fetch",          [ACCESS_LOAD] = "shader load",
		[ACCESS_TEXTURE] = "texture read", [ACCESS_ZLS_LOAD] = "depth or stencil load",
		[ACCESS_STORE] = "shader store",   [ACCESS_FLAG] = "shader store",
		[ACCESS_ATOMIC] = "atomic",        [ACCESS_COUNT] = "occlusion count",
		[ACCESS_PBE] = "image write",      [ACCESS_ZLS_STORE] = "depth or stencil store",
	};

	return names[kind];
}

struct footprint *footprint_create(const char *name, bool is_compute)
{
	struct footprint *footprint = xcalloc(1, sizeof(*footprint));

	snprintf(footprint->name, sizeof(footprint->name), "%s", name ?: "the command");
	footprint->is_compute = is_compute;
	pthread_mutex_init(&footprint->lock, NULL);
	return footprint;
}

void footprint_destroy(struct footprint *footprint)
{
	for (struct layer *layer = footprint ? footprint->layers : NULL, *next; layer;
	     layer = next) {
		next = layer->next;
		free(layer->blocks);
		free(layer);
		all_layer_count--;
	}
	free(footprint);
}

static struct layer *find_layer(const struct footprint *footprint, struct layer_key key)
{
	foreach_layer_of(layer, footprint, key.host, BIT(key.kind))
	{
		if (layer->key.in_tiles == key.in_tiles && layer->key.block == key.block)
			return layer;

		/* Blocks run in order, so the newest has no layer behind another's. */
		if (key.block && layer->key.block)
			break;
	}
	return NULL;
}

struct layer *footprint_layer(struct footprint *footprint, struct layer_key key, uint64_t address,
			      uint64_t block)
{
	struct layer *layer = find_layer(footprint, key);

	if (layer || footprint->is_partial)
		return layer;

	pthread_mutex_lock(&footprint->lock);
	layer = find_layer(footprint, key);
	if (!layer) {
		struct layer *_Atomic *bucket = &footprint->buckets[footprint_bucket(key.host)];

		layer = xcalloc(1, sizeof(*layer));
		layer->key = key;
		layer->address = address;
		layer->first_block = block;
		layer->next_in_bucket = *bucket;
		layer->next = footprint->layers;
		footprint->layers = *bucket = layer;
		footprint->layer_count++;
		if (++all_layer_count >= MAX_LAYERS && footprint->layer_count >= ASSURED_LAYERS)
			footprint->is_partial = true;
	}
	pthread_mutex_unlock(&footprint->lock);
	return layer;
}

static uint64_t line_block(const struct layer *layer, unsigned line)
{
	const uint64_t *blocks = layer->blocks;
	uint64_t block = blocks ? __atomic_load_n(&blocks[line], __ATOMIC_RELAXED) : FIRST_BLOCK;

	return block == FIRST_BLOCK ? layer->first_block : block == NO_ONE_BLOCK ? 0 : block;
}

void layer_attribute(struct layer *layer, unsigned line, uint64_t bytes, uint64_t block)
{
	uint64_t old = layer_line(layer, line);

	if (!(bytes & ~old) || line_block(layer, line) == block)
		return;
	if (!layer->blocks) {
		uint64_t *blocks = xcalloc(FOOTPRINT_LINES, sizeof(*blocks));

		if (!atomic_compare_exchange_strong(&layer->blocks, &(uint64_t *){ NULL }, blocks))
			free(blocks);
	}

	/* Subscripting an _Atomic pointer is not an atomic load in gcc. */
	uint64_t *shared = atomic_load(&layer->blocks);

	__atomic_store_n(&shared[line], block && !(old & ~bytes) ? block : NO_ONE_BLOCK,
			 __ATOMIC_RELAXED);
}

void footprint_forget(struct footprint *footprint, const uint8_t *host, size_t size_B)
{
	foreach_layer(layer, footprint)
	{
		if ((uintptr_t)layer->key.host - (uintptr_t)host < size_B)
			layer->key.host = NULL;
	}
}

unsigned layer_next(const struct layer *layer, unsigned start_B, unsigned end_B, bool marked)
{
	for (unsigned at_B = start_B; at_B < end_B; at_B = (at_B | (FOOTPRINT_LINE_B - 1)) + 1) {
		uint64_t line = layer_line(layer, at_B / FOOTPRINT_LINE_B);
		uint64_t found = (marked ? line : ~line) >> at_B % FOOTPRINT_LINE_B;

		if (found)
			return MIN(at_B + __builtin_ctzll(found), end_B);
	}
	return end_B;
}

const char *footprint_describe(const struct footprint *footprint, const struct layer *layer,
			       unsigned offset_B, char text[FOOTPRINT_TEXT_B])
{
	uint64_t block = line_block(layer, offset_B / FOOTPRINT_LINE_B);
	char place[48] = "";

	if (block)
		snprintf(place, sizeof(place), "the %s at %#" PRIx64 " of ",
			 layer->key.kind == ACCESS_FETCH ? "block" :
			 footprint->is_compute           ? "dispatch" :
							   "draw",
			 block);
	snprintf(text, FOOTPRINT_TEXT_B, "the %s by %s%s", access_name(layer->key.kind), place,
		 footprint->name);
	return text;
}
