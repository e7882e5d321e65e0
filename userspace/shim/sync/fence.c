// SPDX-License-Identifier: MIT
/* The session's table of fences. Links make timelines and merged fences, like dma_fence_chain. */
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/sync/sync.h"
#include "util/limit.h"

#define LONGEST_SLEEP_NS (NS_PER_S / 4)

static struct session_table *table;
static int table_fd;

static uint32_t owner; /* see session_owner_lock() */

static int table_map(void)
{
	char *path = xasprintf("%s/" SESSION_TABLE_FILE, process.session);
	struct stat info;

	table_fd = open(path, O_RDWR | O_CLOEXEC);
	free(path);
	if (table_fd < 0)
		return errno == ENOENT ? -ENODEV : -errno;
	descriptor_stat(table_fd, &info);

	void *mapped = mmap(NULL, info.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, table_fd, 0);

	if (mapped == MAP_FAILED) {
		descriptor_close(table_fd);
		return process_refuse_exhausted(-ENOMEM, "map the table of fences");
	}
	table_fd = descriptor_keep(table_fd);
	table = mapped;
	return 0;
}

static uint64_t serial_of(fence_id fence)
{
	return fence % BIT(SESSION_FENCE_SERIAL_BITS);
}

/* A store to a hole is SIGBUS if the disk is full, so the file is filled well ahead of its use. */
static int table_allocate_ahead(void)
{
	uint64_t used_B = session_table_size_B(serial_of(table->next_fence));
	uint64_t size_B = session_table_size_B(table->fence_capacity);
	uint64_t start_B = table->allocated_B;

	if (start_B >= MIN(used_B + SESSION_AHEAD_B, size_B))
		return 0;

	uint64_t end_B = MIN(used_B + 2 * SESSION_AHEAD_B, size_B);
	int err = posix_fallocate(table_fd, start_B, end_B - start_B);

	if (!err)
		table->allocated_B = end_B;
	return -err;
}

int fence_attach(void)
{
	return (table ? 0 : table_map()) ?: table_allocate_ahead();
}

void fence_forget_owner(void)
{
	owner = 0;
}

static bool owner_is_gone(uint32_t id)
{
	return id != owner && session_owner_is_gone(table_fd, id);
}

void fence_lock(void)
{
	if (pthread_mutex_lock(&table->lock) == EOWNERDEAD)
		pthread_mutex_consistent(&table->lock);
}

void fence_unlock(void)
{
	pthread_mutex_unlock(&table->lock);
}

bool fence_is_foreign(fence_id fence)
{
	return fence > FENCE_SIGNALLED && (fence ^ table->next_fence) >> SESSION_FENCE_SERIAL_BITS;
}

static struct session_fence *slot_of(fence_id fence)
{
	return &table->fences[serial_of(fence) % table->fence_capacity];
}

/* NULL for the two constants, and for a fence that succeeded and has given up its entry. */
static struct session_fence *entry_of(fence_id fence)
{
	return fence > FENCE_SIGNALLED && slot_of(fence)->id == fence ? slot_of(fence) : NULL;
}

struct command_set fence_commands(fence_id fence)
{
	const struct session_fence *entry = entry_of(fence);

	return entry ? entry->commands : (struct command_set){ 0 };
}

fence_id fence_context(fence_id fence)
{
	const struct session_fence *entry = entry_of(fence);

	return entry ? entry->context : FENCE_NONE;
}

bool fence_stands_for(fence_id later, fence_id earlier)
{
	return later > earlier && fence_context(later) &&
	       fence_context(later) == fence_context(earlier);
}

uint64_t fence_number_commands(unsigned count)
{
	fence_lock();

	uint64_t first = table->command_count;

	table->command_count += count;
	fence_unlock();
	return first;
}

struct command_set fence_see(struct command_set commands)
{
	fence_lock();

	struct command_set before = table->seen;

	table->seen = command_set_union(before, commands);
	fence_unlock();
	return before;
}

const struct session_command *fence_add_sharer(const struct session_command *command)
{
	struct session_command *added = &table->sharers[table->sharer_count++ % SESSION_SHARERS];

	*added = *command;
	added->ended_before = table->command_count;
	return table->sharers;
}

/* The kernel drops a fence that has signalled. We may only once that order is known anyway. */
static bool has_unseen_commands(fence_id fence)
{
	return command_set_exceeds(fence_commands(fence), table->seen, COMMAND_WINDOW);
}

/* Steps over the entries of pending and failed fences, which must not come to look signalled. */
static fence_id entry_add(struct session_fence fields)
{
	/* Only a link has parts. */
	if (!fields.owner) {
		fields.commands = command_set_union(fields.commands, fence_commands(fields.inner));
		fields.commands =
			command_set_union(fields.commands, fence_commands(fields.earlier));
	}
	for (uint32_t tries = 0; tries < table->fence_capacity; tries++) {
		fence_id fence = table->next_fence++;
		struct session_fence *entry = slot_of(fence);

		if (fence_status(entry->id) == 1) {
			entry->id = FENCE_NONE;
			*entry = fields;
			entry->id = fence;
			return fence;
		}
	}
	limit_reached(EFBIG, "more than %u fences are pending or have failed",
		      table->fence_capacity);
}

/* As FENCE_SIGNALLED, but it still comes after the fence's commands. */
static fence_id signalled_after(fence_id fence)
{
	const struct session_fence stub = { .status = 1,
					    .time_ns = 1,
					    .commands = fence_commands(fence) };

	return has_unseen_commands(fence) ? entry_add(stub) : FENCE_SIGNALLED;
}

fence_id fence_create(struct command_set commands, fence_id *context)
{
	if (!owner) {
		owner = ++table->last_owner;

		struct flock lock = session_owner_lock(owner);

		fcntl(table_fd, F_SETLK, &lock);
	}
	fence_lock();

	bool must_end = !process.settings.allow_faults && !process.settings.allow_unfinished;
	fence_id fence =
		entry_add((struct session_fence){ .owner = owner,
						  .unread = must_end ? FINDING_IF_UNFINISHED : 0,
						  .commands = commands });

	*context = entry_of(fence)->context = *context ?: fence;
	fence_unlock();
	return fence;
}

static void entry_signal(struct session_fence *entry, int status)
{
	int pending = 0;

	atomic_compare_exchange_strong(&entry->time_ns, &(uint64_t){ 0 }, clock_now_ns());
	atomic_compare_exchange_strong(&entry->status, &pending, status);
}

void fence_signal(fence_id fence, int error)
{
	struct session_fence *entry = entry_of(fence);

	if (entry)
		entry_signal(entry, error ?: 1);
	fence_wake_all();
}

/* A point has its own job's error; a merged fence has that of any part. */
static int link_status(const struct session_fence *link)
{
	bool merged = !link->point;
	int first = fence_status(link->inner), worst = first;

	for (int status = first; status; worst = MIN(worst, status)) {
		fence_id fence = link->earlier;

		link = entry_of(fence);
		if (!link || link->owner || link->status) {
			status = fence_status(fence);
			return !status ? 0 : merged ? MIN(worst, status) : first;
		}
		status = fence_status(link->inner);
	}
	return 0;
}

int fence_status(fence_id fence)
{
	struct session_fence *entry = entry_of(fence);

	if (!entry)
		return 1;

	int status = entry->status;

	if (!status) {
		status = !entry->owner               ? link_status(entry) :
			 owner_is_gone(entry->owner) ? -ECANCELED :
						       0;
		if (status && entry->id == fence)
			entry_signal(entry, status);
		status = entry->status;
	}

	/* We hold no lock, so another process may have reused the entry meanwhile. */
	return entry->id == fence ? status : 1;
}

uint64_t fence_time_ns(fence_id fence)
{
	const struct session_fence *entry = entry_of(fence);

	/* The kernel lists a link's parts, so there the time tells which job failed. */
	while (entry && !entry->owner && fence_status(entry->id) < 0)
		entry = entry_of(fence_status(entry->inner) < 0 ? entry->inner : entry->earlier);
	return entry ? entry->time_ns : 1;
}

void fence_set_unread(fence_id fence, finding_id finding)
{
	entry_of(fence)->unread = finding;
}

/* It takes the way of link_status(), since only those jobs can have given the error. */
void fence_mark_read(fence_id fence)
{
	struct session_fence *entry = entry_of(fence);

	for (; entry && !entry->owner; entry = entry->point ? NULL : entry_of(entry->earlier))
		fence_mark_read(entry->inner);
	if (entry)
		finding_withdraw(atomic_exchange(&entry->unread, 0));
}

static fence_id merge_locked(fence_id a, fence_id b)
{
	if (a == b || (fence_status(b) == 1 && !has_unseen_commands(b)))
		return a ?: FENCE_SIGNALLED;
	if (fence_status(a) == 1 && !has_unseen_commands(a))
		return b;

	/* link_status() loops over `earlier` but recurses into `inner`, so keep that the job's. */
	const struct session_fence *first = entry_of(a);
	bool swap = first && !first->owner;

	return entry_add((struct session_fence){ .inner = swap ? b : a, .earlier = swap ? a : b });
}

uint64_t fence_point(fence_id fence)
{
	const struct session_fence *entry = entry_of(fence);

	return entry ? entry->point : 0;
}

/* The kernel takes a timeline's link apart to merge it, so the result never has a point. */
static fence_id without_point(fence_id fence)
{
	return fence_point(fence) ? entry_add((struct session_fence){ .inner = fence }) : fence;
}

/*
 * The kernel first leaves out the fences that have signalled. On a real GPU, both of two that no
 * client has seen to signal may still be busy. A failure is kept, so that it cannot go unnoticed.
 */
static bool is_merged_away(fence_id earlier, fence_id later)
{
	int status = fence_status(later), earlier_status = fence_status(earlier);

	return fence_stands_for(later, earlier) && earlier_status >= 0 &&
	       (!status || (earlier_status && has_unseen_commands(later)));
}

fence_id fence_merge(fence_id a, fence_id b)
{
	fence_lock();

	fence_id merged = is_merged_away(a, b) ? b :
			  is_merged_away(b, a) ? a :
						 without_point(merge_locked(a, b));

	fence_unlock();
	return merged;
}

/* As in the kernel, a point that is out of order joins the latest one. */
void timeline_add(struct timeline *timeline, fence_id fence, uint64_t point)
{
	struct command_set commands = fence_commands(timeline->fence);
	bool in_order = point > timeline->point;

	if (!timeline->point && !fence_status(timeline->fence)) {
		fence = merge_locked(fence, timeline->fence);
		timeline->fence = FENCE_NONE;
	}
	timeline->fence = entry_add((struct session_fence){
		.inner = fence,
		.earlier = timeline->point ? timeline->fence : FENCE_NONE,
		.point = MAX(point, timeline->point),
		.earlier_point = in_order ? timeline->point : 0,
		.commands = commands,
	});
	timeline->point = MAX(point, timeline->point);
}

fence_id timeline_find(const struct timeline *timeline, uint64_t point)
{
	fence_id fence = timeline->fence;
	bool is_passed = false;

	if (point > timeline->point)
		return FENCE_NONE;

	for (const struct session_fence *link;
	     point && (link = entry_of(fence)) && link->earlier_point >= point;
	     fence = link->earlier) {
		is_passed |= link->status;
		if (is_passed && !has_unseen_commands(fence))
			break;
	}
	return is_passed ? signalled_after(fence) : fence;
}

uint64_t timeline_signalled_point(const struct timeline *timeline)
{
	struct timeline signalled = *timeline;

	for (const struct session_fence *link = entry_of(timeline->fence);
	     signalled.point && link && !link->status; link = entry_of(link->earlier)) {
		if (!fence_status(link->inner))
			signalled = (struct timeline){ link->earlier, link->earlier_point };
	}

	/* This marks the link, so that the next walk ends there. */
	fence_status(signalled.fence);
	return signalled.point;
}

static struct session_reservation *reservation_find(uint64_t inode)
{
	for (uint32_t i = 0; i < table->reservation_count; i++) {
		if (table->reservations[i].inode == inode)
			return &table->reservations[i];
	}
	return NULL;
}

static bool reservation_is_free(const struct session_reservation *reservation)
{
	return fence_status(reservation->all) &&
	       (table->reservation_count == SESSION_RESERVATIONS ||
		!has_unseen_commands(reservation->all));
}

static struct session_reservation *reservation_create(uint64_t inode)
{
	uint32_t i = 0;

	while (i < table->reservation_count && !reservation_is_free(&table->reservations[i]))
		i++;
	if (i == SESSION_RESERVATIONS)
		return NULL;
	table->reservation_count = MAX(table->reservation_count, i + 1);
	table->reservations[i] = (struct session_reservation){ .inode = inode };
	return &table->reservations[i];
}

static fence_id if_pending(fence_id fence)
{
	return fence_status(fence) ? signalled_after(fence) : fence;
}

int reservation_add(uint64_t inode, fence_id fence, bool write)
{
	fence_lock();

	struct session_reservation *found = reservation_find(inode) ?: reservation_create(inode);

	if (found) {
		fence = without_point(fence);
		found->all = merge_locked(fence, if_pending(found->all));
		if (write)
			found->writes = merge_locked(fence, if_pending(found->writes));
	}
	fence_unlock();
	return found ? 0 :
		       process_refuse(-ENOMEM, "more than %u dma-bufs have pending fences",
				      SESSION_RESERVATIONS);
}

fence_id reservation_get(uint64_t inode, bool writes_only)
{
	fence_lock();

	const struct session_reservation *found = reservation_find(inode);
	fence_id fence = if_pending(!found ? FENCE_NONE : writes_only ? found->writes : found->all);

	fence_unlock();
	return fence;
}

unsigned fence_changes(void)
{
	return table->changes;
}

void fence_sleep(unsigned changes, uint64_t deadline_ns)
{
	uint64_t until_ns = MIN(deadline_ns, clock_now_ns() + LONGEST_SLEEP_NS);
	struct timespec until = { until_ns / NS_PER_S, until_ns % NS_PER_S };

	pthread_mutex_unlock(&process.lock);
	syscall(SYS_futex, &table->changes, FUTEX_WAIT_BITSET, changes, &until, NULL,
		FUTEX_BITSET_MATCH_ANY);
	pthread_mutex_lock(&process.lock);
}

void fence_wake_all(void)
{
	watch_check_all();
	table->changes++;
	syscall(SYS_futex, &table->changes, FUTEX_WAKE, INT_MAX);
}
