// SPDX-License-Identifier: MIT
/* A select() that involves a dma-buf or a sync file becomes a call of our ppoll(). */
#include "util/interpose.h"

#include <dirent.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/time.h>

#include "shim/descriptor.h"
#include "shim/interpose/poll.h"
#include "shim/process.h"

#define US_PER_S 1000000

enum {
	READ_SET,
	WRITE_SET,
	EXCEPT_SET,
	SETS
};

static const struct {
	short asks, answers;
} meanings[SETS] = {
	[READ_SET] = { POLLIN, POLLIN | POLLHUP | POLLERR },
	[WRITE_SET] = { POLLOUT, POLLOUT | POLLERR },
	[EXCEPT_SET] = { POLLPRI, POLLPRI },
};

/* A set may be longer than an fd_set. */
static fd_mask *word_of(fd_set *set, int fd)
{
	return (fd_mask *)set + fd / NFDBITS;
}

static short events_asked(fd_set *const sets[SETS], int fd)
{
	short events = 0;

	for (int set = 0; set < SETS; set++)
		events |= sets[set] && *word_of(sets[set], fd) & BIT(fd % NFDBITS) ?
				  meanings[set].asks :
				  0;
	return events;
}

/*
 * Some programs pass their descriptor limit with sets of the usual size. The kernel stops at the
 * end of its table, which our own descriptors have made longer than the client's would.
 */
static int clamp_end(int end)
{
	DIR *folder = process.session && end > FD_SETSIZE ? opendir("/proc/self/fd") : NULL;
	int client_end = FD_SETSIZE;

	if (!folder)
		return end;
	for (const struct dirent *entry; client_end < end && (entry = readdir(folder));) {
		int fd = strtol(entry->d_name, NULL, 10);

		if (!descriptor_is_kept(fd))
			client_end = MAX(client_end, fd + 1);
	}
	closedir(folder);
	return MIN(end, client_end);
}

static bool involves_a_fence(int end, fd_set *const sets[SETS])
{
	struct stat info;

	for (int fd = 0; process.session && fd < end; fd++) {
		if (events_asked(sets, fd) && has_fences(fd, &info))
			return true;
	}
	return false;
}

static bool answers(const struct pollfd *entry, int set)
{
	return entry->events & meanings[set].asks && entry->revents & meanings[set].answers;
}

/* Counts as select() does. A hang-up that it does not report is left out of the next poll. */
static int count_answers(struct pollfd *entries, int count)
{
	int ready = 0;

	for (struct pollfd *entry = entries; entry < entries + count; entry++) {
		if (entry->revents & POLLNVAL)
			return libc_result(-EBADF);
		for (int set = 0; set < SETS; set++)
			ready += answers(entry, set);
		if (entry->revents)
			entry->fd = -1;
	}
	return ready;
}

static int select_by_poll(int end, fd_set *const sets[SETS], struct timespec *timeout,
			  const sigset_t *signals)
{
	while (!events_asked(sets, end - 1))
		end--;

	struct pollfd *entries = xcalloc(end, sizeof(*entries));
	int ready, polled;

	for (int fd = 0; fd < end; fd++) {
		short events = events_asked(sets, fd);

		entries[fd] = (struct pollfd){ .fd = events ? fd : -1, .events = events };
	}
	do {
		uint64_t start_ns = clock_now_ns();

		polled = ppoll(entries, end, timeout, signals);
		ready = polled > 0 ? count_answers(entries, end) : polled;
		if (timeout)
			*timeout = timeout_left(*timeout, start_ns);
	} while (polled > 0 && !ready);

	for (int set = 0; set < SETS && ready >= 0; set++) {
		for (int fd = 0; sets[set] && fd < end; fd++) {
			if (!answers(&entries[fd], set))
				*word_of(sets[set], fd) &= ~BIT(fd % NFDBITS);
		}
	}
	free(entries);
	return ready;
}

EXPORT int pselect(int end, fd_set *read, fd_set *write, fd_set *except,
		   const struct timespec *timeout, const sigset_t *signals)
{
	fd_set *const sets[SETS] = { read, write, except };

	end = clamp_end(end);
	if (!involves_a_fence(end, sets))
		return NEXT(pselect)(end, read, write, except, timeout, signals);

	struct timespec left = timeout ? *timeout : (struct timespec){ 0 };

	return select_by_poll(end, sets, timeout ? &left : NULL, signals);
}

EXPORT int select(int end, fd_set *read, fd_set *write, fd_set *except, struct timeval *timeout)
{
	fd_set *const sets[SETS] = { read, write, except };
	struct timespec left;

	end = clamp_end(end);
	if (!involves_a_fence(end, sets))
		return NEXT(select)(end, read, write, except, timeout);
	if (!timeout)
		return select_by_poll(end, sets, NULL, NULL);

	left.tv_sec = timeout->tv_sec + timeout->tv_usec / US_PER_S;
	left.tv_nsec = timeout->tv_usec % US_PER_S * (NS_PER_S / US_PER_S);

	int ready = select_by_poll(end, sets, &left, NULL);

	TIMESPEC_TO_TIMEVAL(timeout, &left);
	return ready;
}
EXPORT_ALSO_AS(select, __select);
