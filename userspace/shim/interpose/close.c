// SPDX-License-Identifier: MIT
/* The libc functions that close a descriptor. They spare our own, and notice the last of a node. */
#include "util/interpose.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/interpose/poll.h"
#include "shim/process.h"

/* Gives whether the descriptor is a node. */
static bool before_closing(int fd)
{
	int saved_errno = errno;
	struct stat info;

	epoll_forget(fd, fd);

	bool is_node = file_any_open() && descriptor_is(fd, DESCRIPTOR_DEVICE, &info);

	errno = saved_errno;
	return is_node;
}

/* A last descriptor that goes without libc is noticed at the next open or close of a node. */
static int after_closing(bool was_node, int result)
{
	int saved_errno = errno;

	if (was_node) {
		process_enter();
		file_reap();
		process_leave();
	}
	errno = saved_errno;
	return result;
}

EXPORT int close(int fd)
{
	if (descriptor_is_kept(fd))
		return libc_result(-EBADF);

	bool is_node = before_closing(fd);

	return after_closing(is_node, NEXT(close)(fd));
}
EXPORT_ALSO_AS(close, __close);

EXPORT int fclose(FILE *stream)
{
	int saved_errno = errno, fd = fileno(stream);

	errno = saved_errno;

	bool is_node = fd >= 0 && before_closing(fd);

	return after_closing(is_node, NEXT(fclose)(stream));
}
EXPORT_ALSO_AS(fclose, _IO_fclose);

EXPORT int dup3(int from, int to, int flags)
{
	if (descriptor_is_kept(to))
		return libc_result(process_refuse(
			-EBADF, "descriptor %d is in use by the model, and cannot be replaced",
			to));

	bool is_node = from != to && before_closing(to);

	return after_closing(is_node, NEXT(dup3)(from, to, flags));
}

EXPORT int dup2(int from, int to)
{
	return from == to ? NEXT(dup2)(from, to) : dup3(from, to, 0);
}
EXPORT_ALSO_AS(dup2, __dup2);

static void close_each(unsigned first, unsigned last)
{
	if (NEXT(close_range)(first, last, 0) == 0)
		return;
	while (first <= last)
		NEXT(close)(first++);
}

/* Closes what lies below the last of our own in the range, and gives where the rest starts. */
static unsigned close_among_ours(unsigned first, unsigned last)
{
	for (int kept; (kept = descriptor_next_kept(first, last)) >= 0; first = kept + 1) {
		if (first < (unsigned)kept)
			close_each(first, kept - 1);
	}
	return first;
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
	if (flags & CLOSE_RANGE_CLOEXEC || first > last)
		return NEXT(close_range)(first, last, flags);

	/* An empty range, for CLOSE_RANGE_UNSHARE to take effect first. */
	if (flags && NEXT(close_range)(UINT_MAX, UINT_MAX, flags) != 0)
		return -1;

	epoll_forget(first, last);
	first = close_among_ours(first, last);
	return after_closing(file_any_open(), first > last ? 0 : NEXT(close_range)(first, last, 0));
}

EXPORT void closefrom(int first)
{
	epoll_forget(MAX(first, 0), UINT_MAX);
	NEXT(closefrom)(close_among_ours(MAX(first, 0), UINT_MAX));
	after_closing(file_any_open(), 0);
}
