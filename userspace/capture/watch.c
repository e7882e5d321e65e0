// SPDX-License-Identifier: MIT
#include "capture/watch.h"

#include "util/dirty_ioctl.h"

#define CHUNK_PAGES (DIRTY_CHUNK_B / CAPTURE_PAGE_SIZE)

/*
 * Reading a chunk this often costs about what it costs to put it to sleep and wake it. One that is
 * woken again within as many scans, as a framebuffer is, stays awake for longer each time.
 */
#define FEWEST_SCANS 8
#define MOST_SCANS 128
#define BACK_OFF 4

struct watch_chunk {
	uint32_t slept_at; /* in polls */
	uint8_t scans;     /* for which it last stayed awake; 0 at first */
	bool is_asleep;
};

struct watch_span {
	uint32_t first, count; /* in chunks */
	unsigned scans_left;
};

static struct trie by_id;
static uint32_t last_id, polls;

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
	free(watch->chunks);
	vec_free(&watch->awake);
}

void watch_wake(struct watch *watch)
{
	if (watch->chunks)
		memset(watch->chunks, 0, chunk_count(watch) * sizeof(*watch->chunks));
	watch->awake.count = 0;
	vec_push(&watch->awake, (struct watch_span){ 0, chunk_count(watch), FEWEST_SCANS });
	space_wake(watch->mapped);
}

static void wake_chunk(struct watch *watch, uint32_t index)
{
	struct watch_chunk *chunk = &watch->chunks[index];
	struct watch_span *last =
		watch->awake.count ? &watch->awake.items[watch->awake.count - 1] : NULL;
	bool is_busy = chunk->scans && polls - chunk->slept_at <= FEWEST_SCANS;

	chunk->is_asleep = false;
	chunk->scans = is_busy ? MIN(chunk->scans * BACK_OFF, MOST_SCANS) : FEWEST_SCANS;
	if (last && last->scans_left == chunk->scans &&
	    (index + 1 == last->first || index == last->first + last->count)) {
		last->first = MIN(last->first, index);
		last->count++;
	} else {
		vec_push(&watch->awake, (struct watch_span){ index, 1, chunk->scans });
	}
}

void watch_poll(int fd, bool only_for_jobs)
{
	struct dirty_args args = { .op = only_for_jobs ? DIRTY_FIRST_FOR_JOBS : DIRTY_FIRST };

	for (polls++; by_id.root && !ioctl(fd, DIRTY_IOCTL, &args); args.op = DIRTY_NEXT) {
		struct watch *watch = trie_next(&by_id, args.id);

		if (!watch || watch->id != args.id)
			continue;
		for (uint64_t chunk = args.offset_B / DIRTY_CHUNK_B;
		     chunk < chunk_count(watch) &&
		     chunk * DIRTY_CHUNK_B < args.offset_B + args.size_B;
		     chunk++) {
			if (watch->chunks[chunk].is_asleep)
				wake_chunk(watch, chunk);
		}
		space_wake(watch->mapped);
	}
}

static bool put_to_sleep(struct watch *watch, int fd, struct watch_span span)
{
	if (!watch->id) {
		watch->id = ++last_id;
		watch->chunks = xcalloc(chunk_count(watch), sizeof(*watch->chunks));
		trie_set(&by_id, watch->id, watch);
	}

	struct dirty_args args = { DIRTY_WATCH, watch->handle, watch->id,
				   (uint64_t)span.first * DIRTY_CHUNK_B,
				   .size_B = (uint64_t)span.count * DIRTY_CHUNK_B };

	watch->can_sleep = !ioctl(fd, DIRTY_IOCTL, &args);
	for (uint32_t i = span.first; i < span.first + span.count; i++) {
		watch->chunks[i].is_asleep = watch->can_sleep;
		watch->chunks[i].slept_at = polls;
	}
	return watch->can_sleep;
}

/* A span is read for the last time after it has been put to sleep, so no write falls between. */
bool watch_scan(struct watch *watch, int fd, watch_visit_fn *visit, void *context)
{
	size_t kept = 0;

	vec_foreach(each, &watch->awake) {
		struct watch_span span = *each;
		uint32_t first_page = span.first * CHUNK_PAGES;

		if (!watch->can_sleep || --span.scans_left || !put_to_sleep(watch, fd, span))
			watch->awake.items[kept++] = span;
		visit(context, first_page,
		      MIN(span.count * CHUNK_PAGES, watch->pages - first_page));
	}
	watch->awake.count = kept;
	return kept;
}
