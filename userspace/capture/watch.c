// SPDX-License-Identifier: MIT
#include "capture/watch.h"

#include "util/dirty_ioctl.h"

#define CHUNK_PAGES (DIRTY_CHUNK_B / CAPTURE_PAGE_SIZE)

/* Reading a chunk this often costs a few times what it costs to put it to sleep and wake it. */
#define SCANS_AWAKE 8

struct watch_span {
	uint32_t first, count; /* in chunks */
	unsigned scans;
};

static struct trie by_id;
static uint32_t last_id;

bool watch_start(int fd, bool only_for_jobs)
{
	return !ioctl(
		fd, DIRTY_IOCTL,
		&(struct dirty_args){ .op = only_for_jobs ? DIRTY_START_FOR_JOBS : DIRTY_START });
}

static uint32_t chunk_count(const struct watch *watch)
{
	return DIV_ROUND_UP(watch->pages, CHUNK_PAGES);
}

void watch_init(struct watch *watch, struct space_buffer *mapped, uint32_t handle, uint64_t size_B,
		bool can_sleep)
{
	*watch = (struct watch){ mapped, handle, size_B / CAPTURE_PAGE_SIZE,
				 .can_sleep = can_sleep };
	watch_wake(watch);
}

void watch_free(struct watch *watch)
{
	if (watch->id)
		trie_remove(&by_id, watch->id);
	free(watch->is_asleep);
	vec_free(&watch->awake);
}

void watch_wake(struct watch *watch)
{
	if (watch->is_asleep)
		memset(watch->is_asleep, false, chunk_count(watch));
	watch->awake.count = 0;
	vec_push(&watch->awake, (struct watch_span){ .count = chunk_count(watch) });
	space_wake(watch->mapped);
}

static void wake_chunk(struct watch *watch, uint32_t chunk)
{
	struct watch_span *last =
		watch->awake.count ? &watch->awake.items[watch->awake.count - 1] : NULL;

	watch->is_asleep[chunk] = false;
	if (last && !last->scans &&
	    (chunk + 1 == last->first || chunk == last->first + last->count)) {
		last->first = MIN(last->first, chunk);
		last->count++;
	} else {
		vec_push(&watch->awake, (struct watch_span){ chunk, 1, 0 });
	}
}

void watch_poll(int fd, bool only_for_jobs)
{
	struct dirty_args args = { .op = only_for_jobs ? DIRTY_FIRST_FOR_JOBS : DIRTY_FIRST };

	for (; by_id.root && !ioctl(fd, DIRTY_IOCTL, &args); args.op = DIRTY_NEXT) {
		struct watch *watch = trie_next(&by_id, args.id);

		if (!watch || watch->id != args.id)
			continue;
		for (uint64_t chunk = args.offset_B / DIRTY_CHUNK_B;
		     chunk < chunk_count(watch) &&
		     chunk * DIRTY_CHUNK_B < args.offset_B + args.size_B;
		     chunk++) {
			if (watch->is_asleep[chunk])
				wake_chunk(watch, chunk);
		}
		space_wake(watch->mapped);
	}
}

static bool put_to_sleep(struct watch *watch, int fd, struct watch_span span)
{
	if (!watch->id) {
		watch->id = ++last_id;
		watch->is_asleep = xcalloc(chunk_count(watch), sizeof(bool));
		trie_set(&by_id, watch->id, watch);
	}

	struct dirty_args args = { DIRTY_WATCH, watch->handle, watch->id,
				   (uint64_t)span.first * DIRTY_CHUNK_B,
				   .size_B = (uint64_t)span.count * DIRTY_CHUNK_B };

	watch->can_sleep = !ioctl(fd, DIRTY_IOCTL, &args);
	memset(watch->is_asleep + span.first, watch->can_sleep, span.count);
	return watch->can_sleep;
}

/* A span is read for the last time after it has been put to sleep, so no write falls between. */
bool watch_scan(struct watch *watch, int fd, watch_visit_fn *visit, void *context)
{
	size_t kept = 0;

	vec_foreach(each, &watch->awake) {
		struct watch_span span = *each;
		uint32_t first_page = span.first * CHUNK_PAGES;

		if (!watch->can_sleep || ++span.scans < SCANS_AWAKE ||
		    !put_to_sleep(watch, fd, span))
			watch->awake.items[kept++] = span;
		visit(context, first_page,
		      MIN(span.count * CHUNK_PAGES, watch->pages - first_page));
	}
	watch->awake.count = kept;
	return kept;
}
