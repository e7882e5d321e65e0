// SPDX-License-Identifier: MIT
/*
 * mprotect() will not do, since read() into a protected page would fail. This uses userfaultfd's
 * write protection, in one of two ways:
 *
 * - The writer waits while our thread notes the fault. This costs nothing for memory that is not
 *   written. It serves our own mappings, but the client's only if the process is privileged, since
 *   no other may make the kernel's writes wait.
 * - The kernel lifts the protection by itself, and PAGEMAP_SCAN finds where it did. Anybody may do
 *   this from Linux 6.7 on, but each scan walks the page tables of all the client's mappings.
 */
#include "shim/memory/trap.h"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/process.h"

/* Linux 6.7's, which the host's headers may lack: struct pm_scan_arg and what goes with it. */
#define FEATURE_WP_UNPOPULATED BIT(13)
#define FEATURE_WP_ASYNC BIT(15)
#define SCAN_IOCTL _IOWR('f', 16, struct scan)
#define SCAN_PROTECTS_AGAIN BIT(0)
#define SCAN_WRITTEN BIT(1)

struct scan {
	uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
	uint64_t inverted, all_of, any_of, returned;
};

struct scan_region {
	uint64_t start, end, categories;
};

#define BATCH 64

static struct {
	pthread_mutex_t lock;
	sigset_t signals; /* of the lock's holder */
	trap_report_fn *report;
	int fds[TRAP_SIDES];
	ino_t inodes[TRAP_SIDES];
	int pagemap; /* -1 if the client's writers wait */
	uintptr_t lowest, highest;
	volatile uint8_t *canary;
} trap;

bool trap_holds_writers(enum trap_side side)
{
	return side == TRAP_OURS || trap.pagemap < 0;
}

/* A signal handler that wrote to an armed page would wait for our thread, and that for the lock. */
void trap_lock(void)
{
	sigset_t all, old;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	pthread_mutex_lock(&trap.lock);
	trap.signals = old;
}

void trap_unlock(void)
{
	sigset_t old = trap.signals;

	pthread_mutex_unlock(&trap.lock);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static int control(int fd, unsigned long request, void *args)
{
	return syscall(SYS_ioctl, fd, request, args) < 0 ? errno : 0;
}

int trap_arm(enum trap_side side, uintptr_t start, size_t size_B, bool armed)
{
	return control(trap.fds[side], UFFDIO_WRITEPROTECT,
		       &(struct uffdio_writeprotect){ { start, size_B },
						      armed ? UFFDIO_WRITEPROTECT_MODE_WP : 0 });
}

bool trap_cover(enum trap_side side, void *start, size_t size_B)
{
	trap.lowest = MIN(trap.lowest, (uintptr_t)start);
	trap.highest = MAX(trap.highest, (uintptr_t)start + size_B);
	return !control(trap.fds[side], UFFDIO_REGISTER,
			&(struct uffdio_register){ .range = { (uintptr_t)start, size_B },
						   .mode = UFFDIO_REGISTER_MODE_WP });
}

/* A raw system call can close even a kept descriptor. */
static bool is_open(enum trap_side side)
{
	struct stat info;

	return trap.fds[side] < 0 ||
	       (!descriptor_stat(trap.fds[side], &info) && info.st_ino == trap.inodes[side]);
}

static void take_message(enum trap_side side, const struct uffd_msg *message)
{
	struct uffdio_range page = { message->arg.pagefault.address, getpagesize() };

	switch (message->event) {
	case UFFD_EVENT_PAGEFAULT:
		trap.report(TRAP_WRITE, page.start, page.start + page.len);

		/* If the page stays armed, the writer comes back. */
		if (trap_arm(side, page.start, page.len, false))
			control(trap.fds[side], UFFDIO_WAKE, &page);
		break;
	case UFFD_EVENT_REMAP:
		trap.report(TRAP_MOVE, message->arg.remap.from,
			    message->arg.remap.from + MAX(message->arg.remap.len, 1));
		break;
	default:
		trap.report(message->event == UFFD_EVENT_UNMAP ? TRAP_UNMAP : TRAP_DISCARD,
			    message->arg.remove.start, message->arg.remove.end);
	}
}

/* Reading a message lets its sender go on, so the lock comes first. */
static void take_messages(enum trap_side side)
{
	struct uffd_msg messages[BATCH];

	pthread_mutex_lock(&trap.lock);

	long read_B = syscall(SYS_read, trap.fds[side], messages, sizeof(messages));

	for (long i = 0; i < read_B / (long)sizeof(*messages); i++)
		take_message(side, &messages[i]);
	pthread_mutex_unlock(&trap.lock);
}

static void close_descriptors(void)
{
	int *all[] = { &trap.fds[TRAP_OURS], &trap.fds[TRAP_CLIENT], &trap.pagemap };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (*all[i] >= 0)
			descriptor_close(*all[i]);
		*all[i] = -1;
	}
}

/* Closing a userfaultfd lifts its protection, so that nobody is left waiting. */
static void give_up(void)
{
	pthread_mutex_lock(&trap.lock);
	trap.report(TRAP_FAILURE, 0, UINTPTR_MAX);
	for (enum trap_side side = 0; side < TRAP_SIDES; side++)
		trap.fds[side] = is_open(side) ? trap.fds[side] : -1;
	trap.pagemap = -1;
	close_descriptors();
	pthread_mutex_unlock(&trap.lock);
}

static void *serve(void *unused UNUSED)
{
	for (;;) {
		struct pollfd fds[TRAP_SIDES] = { { trap.fds[TRAP_OURS], POLLIN, 0 },
						  { trap.fds[TRAP_CLIENT], POLLIN, 0 } };

		syscall(SYS_ppoll, fds, TRAP_SIDES, NULL, NULL, 0);
		for (enum trap_side side = 0; side < TRAP_SIDES; side++) {
			if (fds[side].revents && !is_open(side)) {
				give_up();
				return NULL;
			}
			if (fds[side].revents)
				take_messages(side);
		}
	}
}

static bool scan(void)
{
	struct scan_region regions[BATCH];
	struct scan args = { .size = sizeof(args),
			     .flags = SCAN_PROTECTS_AGAIN,
			     .end = trap.highest,
			     .walk_end = trap.lowest,
			     .regions = (uintptr_t)regions,
			     .region_count = BATCH,
			     .all_of = SCAN_WRITTEN,
			     .returned = SCAN_WRITTEN };

	while ((args.start = args.walk_end) < args.end) {
		long count = syscall(SYS_ioctl, trap.pagemap, SCAN_IOCTL, &args);

		if (count < 0)
			return false;
		for (long i = 0; i < count; i++)
			trap.report(TRAP_WRITE, regions[i].start, regions[i].end);
	}
	return true;
}

/*
 * A child can write to all that it has inherited, and clone() and _Fork() call no handler. But any
 * fork makes the next write to a private page fault.
 */
static bool has_forked(void)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	*trap.canary = 1;
	getrusage(RUSAGE_THREAD, &after);
	return after.ru_minflt + after.ru_majflt != before.ru_minflt + before.ru_majflt;
}

void trap_poll(enum trap_side last)
{
	trap_lock();

	bool scans = !trap_holds_writers(last);

	if (has_forked() || !is_open(TRAP_OURS) || !is_open(TRAP_CLIENT) || (scans && !scan()))
		trap.report(TRAP_FAILURE, 0, UINTPTR_MAX);
	trap_unlock();

	/* A mapping that another thread has just removed has taken its page tables with it. */
	while (scans && trap_arm(TRAP_CLIENT, 0, 0, false) == EAGAIN)
		sched_yield();
}

static bool open_side(enum trap_side side, int flags, uint64_t features)
{
	struct uffdio_api api = { UFFD_API, features | UFFD_FEATURE_WP_HUGETLBFS_SHMEM, 0 };
	int fd = syscall(SYS_userfaultfd, flags | O_CLOEXEC | O_NONBLOCK);
	struct stat info;

	if (fd < 0)
		return false;
	if (control(fd, UFFDIO_API, &api) || descriptor_stat(fd, &info)) {
		descriptor_close(fd);
		return false;
	}
	trap.fds[side] = descriptor_keep(fd);
	trap.inodes[side] = info.st_ino;
	return true;
}

static bool open_client_side(void)
{
	const uint64_t events =
		UFFD_FEATURE_EVENT_REMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_UNMAP;

	if (open_side(TRAP_CLIENT, 0, events))
		return true;
	trap.pagemap = syscall(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	if (trap.pagemap < 0)
		return false;
	trap.pagemap = descriptor_keep(trap.pagemap);
	return open_side(TRAP_CLIENT, UFFD_USER_MODE_ONLY,
			 events | FEATURE_WP_ASYNC | FEATURE_WP_UNPOPULATED);
}

bool trap_start(enum trap_side last, trap_report_fn *report)
{
	void *canary = (void *)trap.canary ?:
					     mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
						  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (canary == MAP_FAILED)
		return false;
	if (trap.report)
		close_descriptors();
	trap = (__typeof__(trap)){ PTHREAD_MUTEX_INITIALIZER, .report = report,
				   .fds = { -1, -1 },         .pagemap = -1,
				   .lowest = UINTPTR_MAX,     .canary = canary };

	/* NUMA balancing would make it fault too. */
	syscall(SYS_mbind, canary, getpagesize(), MPOL_LOCAL, NULL, 0, 0);
	*trap.canary = 1;

	if (open_side(TRAP_OURS, UFFD_USER_MODE_ONLY, 0) &&
	    (last == TRAP_OURS || open_client_side()) &&
	    !process_start_thread(serve, "agxkit-trap"))
		return true;
	close_descriptors();
	return false;
}
