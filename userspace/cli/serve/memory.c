// SPDX-License-Identifier: MIT
#include "cli/serve/memory.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "util/tree.h"

struct piece {
	struct vagx_serve_map map;
	unsigned epoch; /* when the driver last confirmed it */
};

static int compare_pieces(const void *a, const void *b)
{
	const struct vagx_serve_map *x = a, *y = b;

	if (x->address < y->address)
		return y->address - x->address < x->size ? 0 : -1;
	return x->address - y->address < y->size ? 0 : 1;
}

static struct piece *find_overlap(struct serve_memory *memory, const struct vagx_serve_map *map)
{
	return tree_find(&memory->current, map, compare_pieces);
}

static void unmap(const struct vagx_serve_map *map)
{
	munmap((void *)(uintptr_t)map->pointer, map->size);
}

static struct piece *find_piece(struct serve_memory *memory, uint64_t address)
{
	struct vagx_serve_map map = { .address = address, .size = 1 };
	struct piece *piece = find_overlap(memory, &map);
	unsigned epoch = *memory->epoch;

	if (piece && piece->epoch == epoch)
		return piece;

	if (ioctl(memory->fd, VAGX_SERVE_MAP, &map) != 0) {
		if (errno != ENOENT)
			perror("agxkit: cannot map a job's buffer");
		return NULL;
	}

	if (piece && !memcmp(&piece->map, &map, offsetof(struct vagx_serve_map, pointer))) {
		unmap(&map);
	} else {
		while ((piece = find_overlap(memory, &map)))
			tdelete(piece, &memory->current, compare_pieces);
		piece = xcalloc(1, sizeof(*piece));
		piece->map = map;
		tsearch(piece, &memory->current, compare_pieces);
		vec_push(&memory->pieces, piece);
	}
	piece->epoch = epoch;
	return piece;
}

static bool translate(void *context, uint64_t address, struct model_mapping *mapping)
{
	struct serve_memory *memory = context;

	pthread_mutex_lock(&memory->lock);

	const struct piece *piece = find_piece(memory, address);

	if (piece) {
		*mapping = (struct model_mapping){
			.address = piece->map.address,
			.size_B = piece->map.size,
			.host = (void *)(uintptr_t)piece->map.pointer,
			.readable = piece->map.flags & DRM_ASAHI_BIND_READ,
			.writable = piece->map.flags & DRM_ASAHI_BIND_WRITE,
		};
	}
	pthread_mutex_unlock(&memory->lock);
	return piece != NULL;
}

struct model_memory serve_memory_init(struct serve_memory *memory, int fd,
				      const struct vagx_serve_control *control)
{
	*memory = (struct serve_memory){
		.fd = fd,
		.epoch = (const atomic_uint *)&control->epoch,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return (struct model_memory){ .context = memory,
				      .translate = translate,
				      .epoch = memory->epoch };
}

void serve_memory_finish(struct serve_memory *memory)
{
	tree_forget(&memory->current);
	vec_foreach(piece, &memory->pieces) {
		unmap(&(*piece)->map);
		free(*piece);
	}
	vec_free(&memory->pieces);
}
