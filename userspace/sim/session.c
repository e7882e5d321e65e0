// SPDX-License-Identifier: MIT
#include "sim/session.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shared/vagx_chip.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/limit.h"

#define EXIT_GRACE_NS (2 * NS_PER_S) /* for a process that outlives the program */
#define FEWEST_FENCES 256
#define ADDRESS_SPACE_DIVISOR 32 /* the table takes no more of `ulimit -v` than this share */

#define PLATFORM_DEVICE "devices/platform/agxkit-sim"
#define DEVICE "sys/" PLATFORM_DEVICE
#define MINOR DEVICE "/drm/renderD128"

/* What libdrm reads to list a platform device. */
static const struct entry {
	const char *path;
	const char *text, *link; /* neither for a folder */
} entries[] = {
	{ .path = "dev" },
	{ .path = "dev/dri" },
	{ .path = "dev/char" },
	{ .path = "dev/char/226:128", .link = "../dri/renderD128" },
	{ .path = "sys" },
	{ .path = "sys/bus" },
	{ .path = "sys/bus/platform" },
	{ .path = "sys/devices" },
	{ .path = "sys/devices/platform" },
	{ .path = DEVICE },
	{ .path = DEVICE "/subsystem", .link = "../../../bus/platform" },
	{ .path = DEVICE "/drm" },
	{ .path = MINOR },
	{ .path = MINOR "/dev", .text = "226:128\n" },
	{ .path = MINOR "/subsystem", .link = "../../../../../class/drm" },
	{ .path = MINOR "/device", .link = "../../../agxkit-sim" },
	{ .path = MINOR "/uevent",
	  .text = "MAJOR=226\nMINOR=128\nDEVNAME=dri/renderD128\nDEVTYPE=drm_minor\n" },
	{ .path = "sys/class" },
	{ .path = "sys/class/drm" },
	{ .path = "sys/class/drm/renderD128", .link = "../../" PLATFORM_DEVICE "/drm/renderD128" },
	{ .path = "sys/dev" },
	{ .path = "sys/dev/char" },
	{ .path = "sys/dev/char/226:128", .link = "../../" PLATFORM_DEVICE "/drm/renderD128" },
};

static bool create_entry(int folder, const struct entry *entry)
{
	if (entry->link)
		return symlinkat(entry->link, folder, entry->path) == 0;
	if (!entry->text)
		return mkdirat(folder, entry->path, 0755) == 0;

	int fd = openat(folder, entry->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0444);

	if (fd < 0)
		return false;

	bool written = dprintf(fd, "%s", entry->text) > 0;

	return close(fd) == 0 && written;
}

/* The driver matches the first compatible string. */
static bool create_uevent(int folder, const struct vagx_chip *chip)
{
	char *text = xasprintf("DRIVER=agxkit-sim\nOF_NAME=gpu\nOF_FULLNAME=/soc/gpu@%s\n"
			       "OF_COMPATIBLE_0=apple,agx-t%x\nOF_COMPATIBLE_1=apple,agx-g%u%c\n"
			       "OF_COMPATIBLE_N=2\n",
			       chip->clusters > 1 ? "406400000" : "206400000", chip->id,
			       chip->generation, tolower(chip->gpu[3]));
	bool ok = create_entry(folder, &(struct entry){ .path = DEVICE "/uevent", .text = text });

	free(text);
	return ok;
}

static bool create_node(int folder)
{
	const char *path = "dev/dri/renderD128";

	return mkfifoat(folder, path, 0) == 0 &&
	       fchmodat(folder, path, DESCRIPTOR_DEVICE & ALLPERMS, 0) == 0;
}

static bool create_table(int folder)
{
	int fd = openat(folder, SESSION_TABLE_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	const uint64_t room_B =
		MIN(limit_get(RLIMIT_FSIZE), limit_get(RLIMIT_AS) / ADDRESS_SPACE_DIVISOR);
	const uint64_t size_B = CLAMP(room_B, session_table_size_B(FEWEST_FENCES),
				      session_table_size_B(SESSION_FENCES));
	const uint64_t start_B = MIN(sizeof(struct session_table) + 2 * SESSION_AHEAD_B, size_B);
	struct session_table *table = MAP_FAILED;
	pthread_mutexattr_t attributes;

	if (fd < 0)
		return false;
	if (ftruncate(fd, size_B) == 0 && !(errno = posix_fallocate(fd, 0, start_B)))
		table = mmap(NULL, sizeof(*table), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (table == MAP_FAILED)
		return false;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&table->lock, &attributes);
	pthread_mutexattr_destroy(&attributes);

	/* Far from another session's, so that its fences cannot be taken for ours. */
	table->next_fence = (uint64_t)getpid() << SESSION_FENCE_SERIAL_BITS;
	table->fence_capacity = (size_B - sizeof(*table)) / sizeof(*table->fences);
	table->allocated_B = start_B;
	munmap(table, sizeof(*table));
	return true;
}

/* It is allocated whole, since a store to a hole is SIGBUS if the disk is full. */
static bool create_findings(int folder)
{
	int fd = openat(folder, FINDINGS_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return false;

	int err = posix_fallocate(fd, 0, sizeof(struct findings));

	close(fd);
	errno = err;
	return !err;
}

static bool populate(const char *path, const struct vagx_chip *chip)
{
	int folder = open(path, O_DIRECTORY | O_CLOEXEC);
	bool ok = folder >= 0 && fchmod(folder, 0755) == 0;

	for (size_t i = 0; ok && i < ARRAY_SIZE(entries); i++)
		ok = create_entry(folder, &entries[i]);
	ok = ok && create_uevent(folder, chip) && create_node(folder) && create_table(folder) &&
	     create_findings(folder);
	if (folder >= 0)
		close(folder);
	return ok;
}

char *session_create(uint32_t chip, struct error *error)
{
	const char *parent = getenv("TMPDIR");

	if (!parent || parent[0] != '/' || strchr(parent, ':'))
		parent = "/tmp";

	/* Going over the limit would kill us with SIGXFSZ. */
	if (limit_get(RLIMIT_FSIZE) < session_table_size_B(FEWEST_FENCES)) {
		error_set(error, ERROR_FAILED, "the model needs a file of %u KiB for its fences%s",
			  (unsigned)DIV_ROUND_UP(session_table_size_B(FEWEST_FENCES), 1024),
			  limit_note(EFBIG).text);
		return NULL;
	}

	char *path = xasprintf("%s/agxkit-sim-XXXXXX", parent);
	bool made = mkdtemp(path);

	if (made && populate(path, &vagx_chips[chip]))
		return path;

	error_set(error, ERROR_FAILED, "cannot set up a folder in %s: %s%s", parent,
		  strerror(errno), limit_note(errno).text);
	if (made)
		folder_remove(path);
	free(path);
	return NULL;
}

static uint32_t settle_table(int fd, const struct session_table *table, bool (*pause)(void))
{
	const fence_id end = table->next_fence;
	uint64_t used = MIN(end % BIT(SESSION_FENCE_SERIAL_BITS), table->fence_capacity);
	uint32_t unfinished = 0;

	for (const struct session_fence *f = table->fences; f < table->fences + used; f++) {
		while (f->owner && f->id < end && !f->status &&
		       !session_owner_is_gone(fd, f->owner) && pause())
			;
		unfinished += f->owner && f->id < end && f->unread == FINDING_IF_UNFINISHED &&
			      (!f->status || f->status == -ECANCELED);
	}
	return unfinished;
}

static bool has_live_client(int fd, const struct session_table *table)
{
	uint64_t used =
		MIN(table->next_fence % BIT(SESSION_FENCE_SERIAL_BITS), table->fence_capacity);
	uint32_t gone = 0;

	for (const struct session_fence *f = table->fences; f < table->fences + used; f++) {
		if (!f->owner || f->owner == gone || f->unread != FINDING_IF_UNFINISHED)
			continue;
		if (!session_owner_is_gone(fd, f->owner))
			return true;
		gone = f->owner;
	}
	return false;
}

struct session_end session_settle(const char *path, bool (*pause)(void))
{
	char *file = xasprintf("%s/" SESSION_TABLE_FILE, path);
	int fd = open(file, O_RDONLY | O_CLOEXEC);
	off_t size_B = lseek(fd, 0, SEEK_END);
	struct session_table *table = mmap(NULL, size_B, PROT_READ, MAP_SHARED, fd, 0);
	struct session_end end = { 0 };

	if (table != MAP_FAILED) {
		settle_table(fd, table, pause);

		const uint64_t deadline_ns = clock_now_ns() + EXIT_GRACE_NS;

		while ((end.has_live_client = has_live_client(fd, table)) &&
		       (uint64_t)clock_now_ns() < deadline_ns && pause())
			;
		end.unfinished = settle_table(fd, table, pause);
		munmap(table, size_B);
	}
	if (fd >= 0)
		close(fd);
	free(file);
	return end;
}
