// SPDX-License-Identifier: MIT
/*
 * A process may have some 65,000 mappings and perhaps 1,024 descriptors, but any number of buffers.
 * A pool is one shared anonymous mapping that holds many. It needs no descriptor, `ulimit -f` does
 * not apply to it, and mremap() can duplicate a part of it for the client.
 *
 * Parts are taken from the top down, which is how the kernel hands out addresses. It can then join
 * the client's mappings of neighbours into one, so they do not run out at Debian's
 * vm.max_map_count. Asahi's distributions allow 16 times as many.
 *
 * No part is used twice, so a stale mapping never shows another buffer. The pages of a part go back
 * to the kernel once no mapping and no other process can see them.
 */
#include "shim/memory/pool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/memory/dirty.h"
#include "util/tree.h"

/* A new pool is this share of all the others, so their number grows as a logarithm. */
#define GROWTH_DIVISOR 32

/* A sweep reads /proc/self/maps, so it waits until there is enough to gain for each line. */
#define SWEEP_B (16 << 20)
#define SWEEP_PER_MAPPING_B (16 << 10)

#define EXEC_PATIENCE_MS 2000
#define CHUNK_B (64 << 10) /* the largest host page */

struct pool {
	LIST_ENTRY(pool) link;
	uint8_t *host;
	uint64_t size_B, used_B, buffers;
	uint64_t forked_B; /* what was in use at the last fork */
	bool inherited;
	uint8_t *last_mapped, *last_address; /* a part, and where the client got it */
	VEC(struct pool_range) retired; /* of closed buffers, whose pages we could not yet free */
};

static LIST_HEAD(, pool) pools; /* only the first takes new buffers */
static uint64_t used_B, retired_B, next_sweep_B = SWEEP_B;

/* Children hold the write end of this pipe until they exec or end. */
static int children = -1, next_child = -1;
static bool children_are_unknown;

static bool children_remain(int patience_ms)
{
	struct pollfd pipe = { .fd = children };

	return children_are_unknown || (children >= 0 && poll(&pipe, 1, patience_ms) != 1);
}

static bool is_shared(const struct pool_range *range, bool has_children)
{
	return range->host >= range->pool->host + range->pool->size_B - range->pool->forked_B &&
	       (range->pool->inherited || has_children);
}

void pool_before_fork(void)
{
	struct pool *pool;
	int ends[2];

	if (LIST_EMPTY(&pools))
		return;
	LIST_FOREACH(pool, &pools, link)
		pool->forked_B = pool->used_B;
	if (children < 0 && pipe2(ends, O_CLOEXEC) == 0) {
		children = descriptor_keep(ends[0]);
		descriptor_close(ends[1]);
	}
	next_child = descriptor_reopen(children, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	children_are_unknown |= next_child < 0;
}

void pool_after_fork(bool in_child)
{
	struct pool *pool;

	if (next_child >= 0 && in_child)
		descriptor_keep(next_child);
	else if (next_child >= 0)
		descriptor_close(next_child);
	next_child = -1;
	if (!in_child)
		return;
	LIST_FOREACH(pool, &pools, link)
		pool->inherited = true;
	if (children >= 0)
		descriptor_close(children);
	children = -1;
	children_are_unknown = false;
}

struct host_mapping {
	uint64_t device, inode, offset_B, start, end;
	int protection;
};

typedef VEC(struct host_mapping) host_mappings;

/* Lists the process's shared mappings, by rising address. */
static int read_mappings(host_mappings *all)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char *line = NULL, mode[5];
	size_t capacity;

	if (!maps)
		return -errno;
	while (getline(&line, &capacity, maps) > 0) {
		struct host_mapping found;
		unsigned major, minor;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64,
			   &found.start, &found.end, mode, &found.offset_B, &major, &minor,
			   &found.inode) != 7 ||
		    mode[3] != 's')
			continue;
		found.device = makedev(major, minor);
		found.protection = (mode[0] == 'r') * PROT_READ | (mode[1] == 'w') * PROT_WRITE;
		vec_push(all, found);
	}

	int err = feof(maps) ? 0 : -ENOMEM;

	free(line);
	fclose(maps);
	return err;
}

static int compare_addresses(const void *a, const void *b)
{
	const struct host_mapping *x = a, *y = b;

	return COMPARE(x->start, y->start);
}

static const struct host_mapping *mapping_of(const struct pool *pool, const host_mappings *all)
{
	const struct host_mapping key = { .start = (uintptr_t)pool->host };

	return all->count ? bsearch(&key, all->items, all->count, sizeof(key), compare_addresses) :
			    NULL;
}

static int compare_files(const struct host_mapping *x, const struct host_mapping *y)
{
	return COMPARE(x->device, y->device) ?: COMPARE(x->inode, y->inode);
}

static uint64_t end_offset_B(const struct host_mapping *mapping)
{
	return mapping->offset_B + (mapping->end - mapping->start);
}

static int compare_offsets(const void *a, const void *b)
{
	const struct host_mapping *x = a, *y = b;

	return compare_files(x, y) ?: COMPARE(x->offset_B, y->offset_B);
}

/* Those that show some of the same memory are equal. */
static int compare_contents(const void *a, const void *b)
{
	const struct host_mapping *x = a, *y = b;

	return compare_files(x, y) ?:
		       (x->offset_B >= end_offset_B(y)) - (y->offset_B >= end_offset_B(x));
}

/* The memory that the client has mapped, in order and with no overlaps. */
static host_mappings client_contents(const host_mappings *all)
{
	bool *is_own = xcalloc(all->count, sizeof(*is_own));
	host_mappings found = { 0 };
	const struct pool *pool;
	size_t kept = 0;

	LIST_FOREACH(pool, &pools, link) {
		const struct host_mapping *own = mapping_of(pool, all);

		if (own)
			is_own[own - all->items] = true;
	}
	vec_reserve(&found, 1);
	for (size_t i = 0; i < all->count; i++) {
		if (!is_own[i])
			vec_push(&found, all->items[i]);
	}
	qsort(found.items, found.count, sizeof(*found.items), compare_offsets);
	vec_foreach(next, &found) {
		struct host_mapping *last = kept ? &found.items[kept - 1] : NULL;

		if (!last || compare_contents(last, next))
			found.items[kept++] = *next;
		else if (end_offset_B(next) > end_offset_B(last))
			last->end += end_offset_B(next) - end_offset_B(last);
	}
	found.count = kept;
	free(is_own);
	return found;
}

static struct host_mapping contents_of(const struct pool_range *range,
				       const struct host_mapping *pool)
{
	return (struct host_mapping){ pool->device, pool->inode, range->host - range->pool->host,
				      .end = range->size_B };
}

static void sweep_pool(struct pool *pool, const struct host_mapping *own,
		       const host_mappings *clients, bool has_children)
{
	for (size_t i = pool->retired.count; i-- > 0;) {
		struct pool_range *range = &pool->retired.items[i];
		struct host_mapping key = contents_of(range, own);

		if (is_shared(range, has_children) ||
		    bsearch(&key, clients->items, clients->count, sizeof(key), compare_contents))
			continue;
		madvise(range->host, range->size_B, MADV_REMOVE);
		retired_B -= range->size_B;
		*range = pool->retired.items[--pool->retired.count];
	}
}

static void sweep(void)
{
	bool has_children = children_remain(0);
	host_mappings all = { 0 };
	struct pool *pool;

	if (read_mappings(&all))
		all.count = 0;

	host_mappings clients = client_contents(&all);

	LIST_FOREACH(pool, &pools, link) {
		const struct host_mapping *own = mapping_of(pool, &all);

		if (own)
			sweep_pool(pool, own, &clients, has_children);
	}
	next_sweep_B = 2 * retired_B + SWEEP_B + all.count * SWEEP_PER_MAPPING_B;
	vec_free(&clients);
	vec_free(&all);
}

static struct pool *pool_create(uint64_t size_B)
{
	void *host = mmap(NULL, size_B, PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (host == MAP_FAILED)
		return NULL;

	/* A core dump would fill every page. The kernel leaves buffers out too. */
	madvise(host, size_B, MADV_DONTDUMP);
	dirty_note_memory(host, size_B);

	struct pool *pool = xcalloc(1, sizeof(*pool));

	*pool = (struct pool){ .host = host, .size_B = size_B };
	LIST_INSERT_HEAD(&pools, pool, link);
	return pool;
}

int pool_take(uint64_t size_B, struct pool_range *range)
{
	const uint64_t page_B = getpagesize();
	struct pool *pool = LIST_FIRST(&pools);

	size_B = ALIGN_UP(size_B, page_B);
	if (!pool || pool->inherited || pool->size_B - pool->used_B < size_B)
		pool = pool_create(MAX(size_B, ALIGN_UP(used_B / GROWTH_DIVISOR, page_B))) ?:
			       pool_create(size_B);
	if (!pool)
		return -ENOMEM;
	pool->buffers++;
	pool->used_B += size_B;
	used_B += size_B;
	*range = (struct pool_range){ pool, pool->host + pool->size_B - pool->used_B, size_B,
				      false };
	return 0;
}

static void pool_destroy(struct pool *pool)
{
	vec_foreach(range, &pool->retired)
		retired_B -= range->size_B;
	used_B -= pool->used_B;
	munmap(pool->host, pool->size_B);
	LIST_REMOVE(pool, link);
	vec_free(&pool->retired);
	free(pool);
}

void pool_give_back(struct pool_range range)
{
	if (!--range.pool->buffers) {
		pool_destroy(range.pool);
	} else if (!range.was_mapped && !is_shared(&range, true)) {
		madvise(range.host, range.size_B, MADV_REMOVE);
	} else {
		vec_push(&range.pool->retired, range);
		retired_B += range.size_B;
		if (retired_B >= next_sweep_B)
			sweep();
	}
}

void *pool_suggest_address(const struct pool_range *range)
{
	const struct pool *pool = range->pool;

	return range->host + range->size_B == pool->last_mapped ?
		       pool->last_address - range->size_B :
		       NULL;
}

int pool_map(struct pool_range *range, void *address, size_t size_B, int protection)
{
	range->was_mapped = true;
	range->pool->last_mapped = range->host;
	range->pool->last_address = address;
	if (mremap(range->host, 0, size_B, MREMAP_MAYMOVE | MREMAP_FIXED, address) == MAP_FAILED)
		return -errno;
	return mprotect(address, size_B, protection) ? -errno : 0;
}

/* Leaves the memfd's pages untouched where there are only zeros. */
static void copy_contents(const struct pool_range *range, uint8_t *to, uint8_t *snapshot)
{
	static const uint8_t zeros[CHUNK_B];

	for (uint64_t at = 0; at < range->size_B; at += CHUNK_B) {
		size_t size_B = MIN(CHUNK_B, range->size_B - at);
		uint8_t *from = range->host + at;

		if (memcmp(from, zeros, size_B) != 0)
			memcpy(to + at, snapshot ? memcpy(snapshot + at, from, size_B) : from,
			       size_B);
		else if (!snapshot)
			madvise(from, size_B, MADV_REMOVE); /* looking has filled it */
	}
}

static int move_mappings(const struct pool_range *range, const host_mappings *all, int fd)
{
	const struct host_mapping *own = mapping_of(range->pool, all);
	const struct host_mapping contents = contents_of(range, own);
	int err = 0;

	vec_foreach(mapping, all) {
		if (mapping == own || compare_contents(mapping, &contents))
			continue;

		uint64_t start_B = MAX(mapping->offset_B, contents.offset_B);
		uint64_t end_B = MIN(end_offset_B(mapping), end_offset_B(&contents));

		if (mmap((void *)(uintptr_t)(mapping->start + start_B - mapping->offset_B),
			 end_B - start_B, mapping->protection, MAP_SHARED | MAP_FIXED, fd,
			 start_B - contents.offset_B) == MAP_FAILED)
			err = process_refuse_exhausted(-errno, "move a buffer's mapping");
	}
	return err;
}

static int refuse_move(const char *cause)
{
	return process_refuse(-EBUSY,
			      "cannot export a buffer that has no descriptor of its own, since %s: "
			      "raise ulimit -n, or keep fewer shareable buffers",
			      cause);
}

/* Brings over what was written between the copy and the move. A thread may have seen it undone. */
static int catch_up(const struct pool_range *range, uint8_t *to, const uint8_t *snapshot)
{
	if (!memcmp(range->host, snapshot, range->size_B))
		return 0;
	for (uint64_t at = 0; at < range->size_B; at++) {
		if (range->host[at] != snapshot[at] && to[at] == snapshot[at])
			to[at] = range->host[at];
	}
	return refuse_move("another thread is writing to it");
}

int pool_move(const struct pool_range *range, int fd, uint8_t *host, bool *moved)
{
	*moved = false;

	/* Most children are about to exec. */
	if (is_shared(range, false) ||
	    (is_shared(range, true) && children_remain(EXEC_PATIENCE_MS)))
		return refuse_move("it is shared through fork");
	if (!range->was_mapped) {
		copy_contents(range, host, NULL);
		*moved = true;
		return 0;
	}

	host_mappings all = { 0 };
	uint8_t *snapshot = calloc(1, range->size_B);
	int err = snapshot ? read_mappings(&all) : -ENOMEM;

	*moved = !err && mapping_of(range->pool, &all);
	if (*moved) {
		copy_contents(range, host, snapshot);
		err = move_mappings(range, &all, fd) ?: catch_up(range, host, snapshot);
	} else {
		err = process_refuse_exhausted(err ?: -ENOENT, "find a buffer's mappings");
	}
	vec_free(&all);
	free(snapshot);
	return err;
}
