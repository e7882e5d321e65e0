// SPDX-License-Identifier: MIT
/*
 * A buffer is written through its views: our own mapping, which jobs use, and the client's.
 * Watching a range arms it in every view. Whenever that may not catch all writes, the buffer is
 * lost: it is reported as written, and cannot be watched again. trap_lock() guards all but `owner`.
 */
#include "shim/memory/dirty.h"

#include <sched.h>
#include <sys/queue.h>
#include <unistd.h>

#include "shim/memory/trap.h"

#define KEY_PAGE_B 4096 /* the smallest host page */

struct view {
	uintptr_t start, end;
	struct dirty_buffer *buffer;
	enum trap_side side;
	LIST_ENTRY(view) link;
};

struct dirty_buffer {
	pid_t owner;
	uint64_t id, size_B;
	bool is_watched; /* in any part, since it was last reported whole */
	bool was_armed, is_lost;
	LIST_HEAD(, view) views;
};

static struct dirty {
	pid_t owner; /* a forked child starts again, and leaves its parent's memory alone */
	bool works, hears_client;
	struct trie views; /* by the number of their last page */
	VEC(struct dirty_args) reports;
} dirty;

static bool is_active(void)
{
	return dirty.works && dirty.owner == getpid();
}

static struct dirty_buffer *state_of(const struct buffer *buffer)
{
	return buffer->dirty && is_active() && buffer->dirty->owner == dirty.owner ? buffer->dirty :
										     NULL;
}

static struct view *first_view(uintptr_t start, uintptr_t end)
{
	struct view *view = start / KEY_PAGE_B < BIT(TRIE_KEY_BITS) ?
				    trie_next(&dirty.views, start / KEY_PAGE_B) :
				    NULL;

	return view && view->start < end ? view : NULL;
}

static void drop_view(struct view *view)
{
	trie_remove(&dirty.views, (view->end - 1) / KEY_PAGE_B);
	LIST_REMOVE(view, link);
	free(view);
}

static void report(const struct dirty_buffer *buffer, uint64_t offset_B, uint64_t size_B)
{
	if (buffer->is_watched)
		vec_push(&dirty.reports, (struct dirty_args){ .id = buffer->id,
							      .offset_B = offset_B,
							      .size_B = size_B });
}

static void report_whole(struct dirty_buffer *buffer)
{
	report(buffer, 0, buffer->size_B);
	buffer->is_watched = false;
}

static void lose(struct dirty_buffer *buffer)
{
	report_whole(buffer);
	buffer->is_lost = true;
	for (struct view *view = LIST_FIRST(&buffer->views), *next; view; view = next) {
		next = LIST_NEXT(view, link);
		if (buffer->was_armed)
			trap_arm(view->side, view->start, view->end - view->start, false);
		drop_view(view);
	}
}

static void note_write(const struct view *view, uintptr_t start, uintptr_t end)
{
	uint64_t from_B = (MAX(start, view->start) - view->start) / DIRTY_CHUNK_B * DIRTY_CHUNK_B;
	uint64_t to_B =
		MIN(ALIGN_UP(end - view->start, (uint64_t)DIRTY_CHUNK_B), view->end - view->start);

	report(view->buffer, from_B, to_B - from_B);
	if (trap_holds_writers(view->side))
		trap_arm(view->side, view->start + from_B, to_B - from_B, false);
}

static void take_event(enum trap_event event, uintptr_t start, uintptr_t end)
{
	uintptr_t at = start;

	for (struct view *view; at < end && (view = first_view(at, end));) {
		at = view->end;
		if (event == TRAP_WRITE) {
			note_write(view, start, end);
		} else if (event == TRAP_DISCARD) {
			report_whole(view->buffer);
		} else if (event == TRAP_UNMAP && start <= view->start && end >= view->end) {
			report_whole(view->buffer);
			drop_view(view);
		} else {
			lose(view->buffer);
		}
	}
}

static void add_view(struct dirty_buffer *buffer, void *address, size_t size_B, enum trap_side side)
{
	uintptr_t start = (uintptr_t)address,
		  end = ALIGN_UP(start + size_B, (uintptr_t)getpagesize());

	/* Another thread's munmap() is yet to be reported, and would be taken for this view's. */
	bool overlaps = first_view(start, end);

	take_event(TRAP_FAILURE, start, end);
	report_whole(buffer);
	if (overlaps || (end - 1) / KEY_PAGE_B >= BIT(TRIE_KEY_BITS) ||
	    (side == TRAP_CLIENT && !trap_cover(side, address, end - start)))
		lose(buffer);
	if (buffer->is_lost)
		return;

	struct view *view = xcalloc(1, sizeof(*view));

	*view = (struct view){ start, end, buffer, .side = side };
	LIST_INSERT_HEAD(&buffer->views, view, link);
	trie_set(&dirty.views, (end - 1) / KEY_PAGE_B, view);
}

/* If this fails, so does arming. */
void dirty_note_memory(void *host, size_t size_B)
{
	if (!is_active())
		return;
	trap_lock();
	trap_cover(TRAP_OURS, host, ALIGN_UP(size_B, (size_t)getpagesize()));
	trap_unlock();
}

void dirty_note_buffer(struct buffer *buffer)
{
	if (!is_active())
		return;
	if (buffer->fd >= 0)
		dirty_note_memory(buffer->host, buffer->size_B);
	buffer->dirty = xcalloc(1, sizeof(*buffer->dirty));
	*buffer->dirty = (struct dirty_buffer){ .owner = dirty.owner, .size_B = buffer->size_B };
	trap_lock();
	add_view(buffer->dirty, buffer->host, buffer->size_B, TRAP_OURS);
	trap_unlock();
}

void dirty_note_mmap(struct buffer *buffer, void *address, size_t size_B)
{
	if (!state_of(buffer) || !dirty.hears_client)
		return;
	trap_lock();
	add_view(buffer->dirty, address, size_B, TRAP_CLIENT);
	trap_unlock();
}

void dirty_forget_buffer(struct buffer *buffer)
{
	if (state_of(buffer)) {
		trap_lock();
		lose(buffer->dirty);
		trap_unlock();
	}
	free(buffer->dirty);
	buffer->dirty = NULL;
}

static int arm(struct dirty_buffer *buffer, const struct dirty_args *args)
{
	const struct view *view;

	if (buffer->is_lost)
		return EBUSY;
	buffer->id = args->id;
	buffer->is_watched = buffer->was_armed = true;
	LIST_FOREACH(view, &buffer->views, link) {
		uint64_t view_B = view->end - view->start;
		uint64_t size_B = MIN(args->size_B, view_B - MIN(view_B, args->offset_B));
		int err = size_B ?
				  trap_arm(view->side, view->start + args->offset_B, size_B, true) :
				  0;

		if (err && err != EAGAIN)
			lose(buffer);
		if (err)
			return err;
	}
	return 0;
}

static int watch(struct dirty_buffer *buffer, const struct dirty_args *args)
{
	for (;; sched_yield()) {
		trap_lock();

		int err = arm(buffer, args);

		trap_unlock();
		if (err != EAGAIN)
			return -err;
	}
}

static int next_report(struct dirty_args *args)
{
	if (!is_active())
		return -ENODATA;
	if (args->op != DIRTY_NEXT)
		trap_poll(args->op == DIRTY_FIRST ? TRAP_CLIENT : TRAP_OURS);
	trap_lock();

	bool has_one = dirty.reports.count;

	if (has_one)
		*args = dirty.reports.items[--dirty.reports.count];
	trap_unlock();
	return has_one ? 0 : -ENODATA;
}

static int answer(struct file *file, struct dirty_args *args)
{
	const struct buffer *buffer = handles_find(&file->buffers, args->handle);

	switch (args->op) {
	case DIRTY_START:
	case DIRTY_START_FOR_JOBS:
		if (dirty.owner != getpid()) {
			dirty = (struct dirty){ getpid(), .hears_client = args->op == DIRTY_START };
			dirty.works = trap_start(dirty.hears_client ? TRAP_CLIENT : TRAP_OURS,
						 take_event);
		}
		return dirty.works ? 0 : -EOPNOTSUPP;
	case DIRTY_WATCH:
		return buffer && state_of(buffer) ? watch(buffer->dirty, args) : -EBUSY;
	case DIRTY_FIRST:
	case DIRTY_FIRST_FOR_JOBS:
	case DIRTY_NEXT:
		return next_report(args);
	case DIRTY_LOCATE:
		args->address = buffer ? (uintptr_t)buffer->host : 0;
		return buffer ? 0 : -ENOENT;
	default:
		return -EINVAL;
	}
}

int dirty_ioctl(struct file *file, uint64_t user_args)
{
	struct dirty_args args;

	return user_read(&args, user_args, sizeof(args)) ?:
		       answer(file, &args)               ?:
							   user_write(user_args, &args, sizeof(args));
}
