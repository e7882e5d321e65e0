// SPDX-License-Identifier: MIT
/*
 * The kernel's poll() is too early in two cases. A dma-buf's memfd is always ready, and a sync
 * file's pipe hangs up when the process that made it ends. We then poll again, with a new sync file
 * standing in for each of our descriptors.
 */
#include "util/interpose.h"

#include <poll.h>

#include "shim/descriptor.h"
#include "shim/hazard/hazard.h"
#include "shim/interpose/poll.h"
#include "shim/process.h"

/* What _FORTIFY_SOURCE turns calls into. */
int __poll_chk(struct pollfd *entries, nfds_t count, int timeout_ms, size_t room_B);
int __ppoll_chk(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
		const sigset_t *signals, size_t room_B);

int awaited_of(int fd, unsigned events, struct awaited *fences)
{
	struct stat info;

	*fences = (struct awaited){ FENCE_NONE, FENCE_NONE };
	if (!descriptor_is(fd, DESCRIPTOR_DMA_BUF, &info)) {
		fence_id fence = sync_file_fence(fd);

		fences->in = events & POLLIN ? fence : FENCE_NONE;
		return fence ? 0 : -EINVAL;
	}
	if (descriptor_is_foreign(fd))
		return descriptor_refuse_foreign("dma-buf");
	if (events & POLLIN)
		fences->in = reservation_get(info.st_ino, true);
	if (events & POLLOUT)
		fences->out = reservation_get(info.st_ino, false);
	return 0;
}

bool has_fences(int fd, struct stat *info)
{
	return descriptor_stat(fd, info) == 0 &&
	       (info->st_mode == DESCRIPTOR_DMA_BUF || info->st_mode == DESCRIPTOR_SYNC_FILE);
}

/* The answer must reach the client. */
static bool is_ready(fence_id fence)
{
	if (!fence || !fence_status(fence))
		return false;
	hazard_note_seen(fence);
	return true;
}

/* Also hides the hang-up of a sync file's pipe, which follows its one write. */
static bool is_too_early(struct pollfd *entry)
{
	struct stat info;

	if (!entry->revents || !has_fences(entry->fd, &info))
		return false;
	entry->revents &= ~POLLHUP;
	if (info.st_mode == DESCRIPTOR_DMA_BUF || !entry->revents)
		return true;

	/* The shim itself polls only for POLLOUT, and may then hold the lock. */
	if (entry->revents & POLLIN) {
		process_enter();
		if (!fence_attach() && !fence_is_foreign(info.st_atim.tv_sec))
			is_ready(sync_file_fence(entry->fd));
		process_leave();
	}
	return false;
}

/* Replaces the entry if it is one of ours. */
static int stand_in(struct pollfd *entry, struct awaited *awaited)
{
	struct awaited fences;
	struct stat info;

	if (!has_fences(entry->fd, &info))
		return 0;

	int err = awaited_of(entry->fd, entry->events, &fences);

	/* poll() skips a -1. */
	entry->fd = -1;
	if (!fences.in && !fences.out)
		return err;

	*entry = (struct pollfd){ sync_file_create(fences.in ?: fences.out), .events = POLLIN };
	if (entry->fd < 0)
		return -ENOMEM;
	*awaited = fences;
	return 0;
}

short awaited_events(struct awaited fences)
{
	return (is_ready(fences.in) ? POLLIN : 0) | (is_ready(fences.out) ? POLLOUT : 0);
}

static int poll_stand_ins(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
			  const sigset_t *signals)
{
	struct pollfd *copies = xcalloc(count, sizeof(*copies));
	struct awaited *awaited = xcalloc(count, sizeof(*awaited));
	int ready = 0;

	memcpy(copies, entries, count * sizeof(*copies));
	process_enter();

	int err = fence_attach();

	for (nfds_t i = 0; i < count && !err; i++)
		err = stand_in(&copies[i], &awaited[i]);
	process_leave();

	if (!err && NEXT(ppoll)(copies, count, timeout, signals) < 0)
		err = -errno;

	process_enter();
	for (nfds_t i = 0; i < count; i++) {
		bool stood_in = awaited[i].in || awaited[i].out;

		entries[i].revents = stood_in ? awaited_events(awaited[i]) : copies[i].revents;
		ready += !!entries[i].revents;
		if (stood_in)
			descriptor_close(copies[i].fd);
	}
	process_leave();
	free(awaited);
	free(copies);
	return libc_result(err ?: ready);
}

struct timespec *timeout_from_ms(int ms, struct timespec *timeout)
{
	*timeout = (struct timespec){ ms / MS_PER_S, ms % MS_PER_S * NS_PER_MS };
	return ms < 0 ? NULL : timeout;
}

struct timespec timeout_left(struct timespec timeout, uint64_t start_ns)
{
	uint64_t spent_ns = clock_now_ns() - start_ns;

	timeout.tv_sec -= spent_ns / NS_PER_S;
	timeout.tv_nsec -= spent_ns % NS_PER_S;
	if (timeout.tv_nsec < 0) {
		timeout.tv_nsec += NS_PER_S;
		timeout.tv_sec--;
	}
	return timeout.tv_sec < 0 ? (struct timespec){ 0 } : timeout;
}

EXPORT int ppoll(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
		 const sigset_t *signals)
{
	uint64_t start_ns = clock_now_ns();
	int ready = NEXT(ppoll)(entries, count, timeout, signals);

	for (nfds_t i = 0; ready > 0 && process.session && i < count; i++) {
		if (is_too_early(&entries[i])) {
			struct timespec left = { 0 };

			if (timeout)
				left = timeout_left(*timeout, start_ns);
			return poll_stand_ins(entries, count, timeout ? &left : NULL, signals);
		}
	}
	return ready;
}

EXPORT int poll(struct pollfd *entries, nfds_t count, int timeout_ms)
{
	struct timespec timeout;

	return ppoll(entries, count, timeout_from_ms(timeout_ms, &timeout), NULL);
}
EXPORT_ALSO_AS(poll, __poll);

EXPORT int __poll_chk(struct pollfd *entries, nfds_t count, int timeout_ms, size_t room_B)
{
	if (room_B / sizeof(*entries) < count)
		__chk_fail();
	return poll(entries, count, timeout_ms);
}

EXPORT int __ppoll_chk(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
		       const sigset_t *signals, size_t room_B)
{
	if (room_B / sizeof(*entries) < count)
		__chk_fail();
	return ppoll(entries, count, timeout, signals);
}
