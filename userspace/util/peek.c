// SPDX-License-Identifier: MIT
#include "util/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "util/macros.h"

/* For qemu-user and some sandboxes, which lack process_vm_readv(). */
static bool copy_by_pipe(char *to, const char *from, size_t size_B)
{
	int ends[2];
	bool ok = true;

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
		return false;
	for (size_t at = 0; ok && at < size_B; at += PIPE_BUF) {
		ssize_t part_B = MIN(size_B - at, PIPE_BUF);

		ok = write(ends[1], from + at, part_B) == part_B &&
		     read(ends[0], to + at, part_B) == part_B;
	}

	/* Our callers stand in for close(), and hold their locks. */
	syscall(SYS_close, ends[0]);
	syscall(SYS_close, ends[1]);
	return ok;
}

static bool copy(void *to, const void *from, size_t size_B, bool trusts_source)
{
	const struct iovec target = { to, size_B }, source = { (void *)from, size_B };

	if (!size_B)
		return true;

	ssize_t done_B = trusts_source ? process_vm_writev(gettid(), &source, 1, &target, 1, 0) :
					 process_vm_readv(gettid(), &target, 1, &source, 1, 0);

	if (done_B < 0 && (errno == ENOSYS || errno == EPERM))
		return copy_by_pipe(to, from, size_B);
	return done_B == (ssize_t)size_B;
}

bool peek(void *to, const void *untrusted, size_t size_B)
{
	return copy(to, untrusted, size_B, false);
}

bool poke(void *untrusted, const void *from, size_t size_B)
{
	return copy(untrusted, from, size_B, true);
}
