// SPDX-License-Identifier: MIT
/*
 * A read must be caught as well as a write, and without privileges, so this uses mprotect() and
 * SIGSEGV. The client never sees our handler: whenever it asks about the signal, or has a fault of
 * its own, all protection is lifted and its own handler is put back.
 *
 * Allocators call munmap() with their own locks held, so nothing is allocated under our lock, which
 * comes after the process's. That is why the index is a treap of its own nodes.
 */
#include "util/interpose.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/hazard/flight.h"
#include "shim/hazard/views.h"

struct client_view {
	uintptr_t start, end; /* equal once the client has released it */
	int protection;
	bool is_protected;
	struct client_views *owner;
	LIST_ENTRY(client_view) link;
	struct client_view *below, *above;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct client_view *root;
static atomic_bool has_views, has_signal;
static struct sigaction clients_action;
static uint64_t protections;
static __typeof__(sigaction) *real_sigaction;

static uint64_t rank(const struct client_view *view)
{
	uint64_t mixed = view->start * UINT64_C(0x9e3779b97f4a7c15);

	return (mixed ^ mixed >> 29) * UINT64_C(0x9e3779b97f4a7c15);
}

static struct client_view *join(struct client_view *low, struct client_view *high)
{
	if (!low || !high)
		return low ?: high;
	if (rank(low) > rank(high)) {
		low->above = join(low->above, high);
		return low;
	}
	high->below = join(low, high->below);
	return high;
}

static void split(struct client_view *tree, uintptr_t at, struct client_view **low,
		  struct client_view **high)
{
	if (!tree)
		*low = *high = NULL;
	else if (tree->start < at)
		split((*low = tree)->above, at, &tree->above, high);
	else
		split((*high = tree)->below, at, low, &tree->below);
}

/* The link to a view that overlaps the range, or to NULL. */
static struct client_view **find(uintptr_t start, uintptr_t end)
{
	struct client_view **link = &root;

	while (*link && (end <= (*link)->start || start >= (*link)->end))
		link = end <= (*link)->start ? &(*link)->below : &(*link)->above;
	return link;
}

static void set_protection(uintptr_t start, uintptr_t end, int protection)
{
	syscall(SYS_mprotect, start, end - start, protection);
}

static bool lift(struct client_view *view)
{
	bool was_protected = view->is_protected;

	if (was_protected)
		set_protection(view->start, view->end, view->protection);
	view->is_protected = false;
	return was_protected;
}

static void lift_tree(struct client_view *tree)
{
	for (; tree; tree = tree->above) {
		lift(tree);
		lift_tree(tree->below);
	}
}

static void release(uintptr_t start, uintptr_t end)
{
	for (struct client_view **link, *view;
	     start < end && (view = *(link = find(start, end)));) {
		lift(view);
		*link = join(view->below, view->above);
		view->end = view->start;
	}
}

void views_release(const void *address, size_t size_B)
{
	if (!has_views)
		return;
	pthread_mutex_lock(&lock);
	release((uintptr_t)address, (uintptr_t)address + size_B);
	pthread_mutex_unlock(&lock);
}

static void free_views(struct client_views *views, bool all)
{
	for (struct client_view *view = LIST_FIRST(views), *next; view; view = next) {
		next = LIST_NEXT(view, link);
		pthread_mutex_lock(&lock);
		if (all)
			release(view->start, view->end);

		bool is_released = view->start == view->end;

		pthread_mutex_unlock(&lock);
		if (is_released) {
			LIST_REMOVE(view, link);
			free(view);
		}
	}
}

void views_remove(struct client_views *views)
{
	free_views(views, true);
}

void views_add(struct client_views *views, void *address, size_t size_B, int protection)
{
	struct client_view *view = xcalloc(1, sizeof(*view)), *low, *high;
	uintptr_t start = (uintptr_t)address;

	*view = (struct client_view){ start, ALIGN_UP(start + size_B, (uintptr_t)getpagesize()),
				      protection, .owner = views };
	free_views(views, false);
	LIST_INSERT_HEAD(views, view, link);

	pthread_mutex_lock(&lock);
	has_views = true;
	release(view->start, view->end);
	split(root, start, &low, &high);
	root = join(join(low, view), high);
	pthread_mutex_unlock(&lock);
}

bool views_lift(struct client_views *views)
{
	struct client_view *view;
	bool any = false;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(view, views, link)
		any |= lift(view);
	pthread_mutex_unlock(&lock);
	return any;
}

void views_give_up_signal(void)
{
	if (!has_signal)
		return;
	pthread_mutex_lock(&lock);
	lift_tree(root);
	if (atomic_exchange(&has_signal, false))
		real_sigaction(SIGSEGV, &clients_action, NULL);
	pthread_mutex_unlock(&lock);
}

/* Gives the buffer that is mapped at the address, or NULL. `open` lifts the page's protection. */
static struct buffer *locate(uintptr_t address, uint64_t *offset_B, bool open)
{
	uintptr_t page = address - address % getpagesize();

	pthread_mutex_lock(&lock);

	const struct client_view *view = *find(address, address + 1);
	char *owner = view ? (char *)view->owner : NULL;

	*offset_B = view ? address - view->start : 0;
	if (view && open)
		set_protection(page, page + getpagesize(), view->protection);
	pthread_mutex_unlock(&lock);
	return owner ? (struct buffer *)(owner - offsetof(struct buffer, views)) : NULL;
}

/*
 * The fault interrupts only the client's use of a buffer, so it is safe to take locks. Another
 * thread may have lifted the protection since, so a fault is the client's own only if it repeats.
 */
static bool take_touch(uintptr_t address)
{
	static _Thread_local struct {
		uintptr_t address;
		uint64_t protections;
	} last;
	uint64_t offset_B;

	if (!locate(address, &offset_B, false))
		return false;
	process_enter();

	struct buffer *buffer = locate(address, &offset_B, false);
	bool is_ours = address != last.address || protections != last.protections;

	if (buffer && is_ours)
		cpu_note_touch(buffer, offset_B);
	locate(address, &offset_B, true);
	last.address = address;
	last.protections = protections;
	process_leave();
	return is_ours;
}

/* On return the access is made again, and if it is the client's own fault goes to its handler. */
static void on_fault(int signal, siginfo_t *info, void *context UNUSED)
{
	int saved_errno = errno;

	if (info->si_code != SEGV_ACCERR || !take_touch((uintptr_t)info->si_addr)) {
		views_give_up_signal();
		if (info->si_code <= 0)
			raise(signal);
	}
	errno = saved_errno;
}

static void take_signal(void)
{
	struct sigaction ours = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	struct sigaction old;

	/* The child of a vfork() may have given it up in our name. */
	if (!atomic_exchange(&has_signal, true) && !real_sigaction(SIGSEGV, &ours, &old) &&
	    old.sa_sigaction != on_fault)
		clients_action = old;
}

void views_protect(struct client_views *views, uint64_t start_B, uint64_t end_B)
{
	struct client_view *view;

	real_sigaction = real_sigaction ?: NEXT(sigaction);
	pthread_mutex_lock(&lock);
	protections++;
	LIST_FOREACH(view, views, link) {
		if (start_B >= view->end - view->start)
			continue;
		take_signal();
		view->is_protected = true;
		set_protection(view->start + start_B, MIN(view->start + end_B, view->end),
			       PROT_NONE);
	}
	pthread_mutex_unlock(&lock);
}

void views_before_fork(void)
{
	pthread_mutex_lock(&lock);
}

void views_after_fork_in_parent(void)
{
	pthread_mutex_unlock(&lock);
}

void views_after_fork_in_child(void)
{
	pthread_mutex_unlock(&lock);
	views_give_up_signal();
}
