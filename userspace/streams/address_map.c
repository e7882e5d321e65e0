// SPDX-License-Identifier: MIT
#include "streams/address_map.h"

#include "util/alloc.h"

static uint64_t mapping_key(const struct mapping *mapping)
{
	return mapping->end / VAGX_PAGE_SIZE - 1;
}

struct mapping *address_map_next(const struct address_map *map, uint64_t address)
{
	return trie_next(&map->mappings, address / VAGX_PAGE_SIZE);
}

struct mapping *address_map_find(const struct address_map *map, uint64_t address)
{
	struct mapping *mapping = address_map_next(map, address);

	return mapping && mapping->start <= address ? mapping : NULL;
}

uint64_t mapping_offset_B(const struct mapping *mapping, uint64_t address)
{
	bool repeats = mapping->flags & DRM_ASAHI_BIND_SINGLE_PAGE;

	return mapping->offset_B + (repeats ? address % VAGX_PAGE_SIZE : address - mapping->start);
}

static void add_piece(const struct mapping *whole, uint64_t start, uint64_t end)
{
	if (start >= end)
		return;

	struct mapping *piece = memcpy(xcalloc(1, whole->ops->size_B), whole, whole->ops->size_B);

	piece->start = start;
	piece->end = end;
	piece->offset_B = mapping_offset_B(whole, start);
	trie_set(&piece->map->mappings, mapping_key(piece), piece);
	LIST_INSERT_HEAD(piece->buffer, piece, link);
	piece->map->count++;
	piece->ops->added(piece);
}

void mapping_add(const struct mapping *fields)
{
	add_piece(fields, fields->start, fields->end);
}

void mapping_cut(struct mapping *mapping, struct vagx_range hole)
{
	hole = (struct vagx_range){ MAX(hole.start, mapping->start), MIN(hole.end, mapping->end) };
	if (mapping->ops->cutting)
		mapping->ops->cutting(mapping, &hole);
	trie_remove(&mapping->map->mappings, mapping_key(mapping));
	LIST_REMOVE(mapping, link);
	mapping->map->count--;

	add_piece(mapping, mapping->start, hole.start);
	add_piece(mapping, hole.end, mapping->end);
	mapping->ops->removed(mapping);
	free(mapping);
}

void address_map_unmap(struct address_map *map, struct vagx_range range)
{
	struct mapping *mapping;

	while (range.start < range.end && (mapping = address_map_next(map, range.start)) &&
	       mapping->start < range.end)
		mapping_cut(mapping, range);
}
