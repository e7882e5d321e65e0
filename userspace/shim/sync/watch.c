// SPDX-License-Identifier: MIT
/* Makes descriptors readable when their fences signal, for the kernel's poll(). */
#include <poll.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/hazard/hazard.h"
#include "shim/sync/sync.h"

static VEC(struct watch) watches;
static bool thread_running;

static void watch_release(const struct watch *watch)
{
	descriptor_close(watch->fd);
	if (watch->syncobj)
		syncobj_put(watch->syncobj);
}

/* A pipe with no reader is abandoned: writing to it would raise SIGPIPE. */
static bool watch_is_over(struct watch *watch)
{
	struct pollfd target = { .fd = watch->fd, .events = POLLOUT };
	const uint64_t one = 1;

	if (!watch->fence)
		watch->fence = syncobj_get_fence(watch->syncobj, watch->point);
	if (!watch->fence || !(watch->submitted_is_enough || fence_status(watch->fence)))
		return false;

	/* We do not see an eventfd being read. */
	if (watch->syncobj && !watch->submitted_is_enough)
		hazard_note_seen(watch->fence);
	if (poll(&target, 1, 0) == 1 && target.revents == POLLOUT)
		return write(watch->fd, &one, sizeof(one)) > 0 || errno != EINTR;
	return true;
}

void watch_check_all(void)
{
	for (size_t i = watches.count; i-- > 0;) {
		if (watch_is_over(&watches.items[i])) {
			watch_release(&watches.items[i]);
			watches.items[i] = watches.items[--watches.count];
		}
	}
}

/* Our own changes check the watches at once. This is for those of other processes. */
static void *watch_main(void *unused UNUSED)
{
	pthread_mutex_lock(&process.lock);
	for (;;) {
		unsigned changes = fence_changes();

		watch_check_all();
		if (!watches.count)
			break;
		fence_sleep(changes, UINT64_MAX);
	}
	thread_running = false;
	pthread_mutex_unlock(&process.lock);
	return NULL;
}

int watch_add(struct watch watch)
{
	if (watch.syncobj)
		watch.syncobj->references++;

	bool over = watch_is_over(&watch);
	int err = over || thread_running ? 0 : process_start_thread(watch_main, "agxkit-watch");

	if (over || err) {
		watch_release(&watch);
		return err;
	}
	thread_running = true;
	watch.fd = descriptor_keep(watch.fd);
	vec_push(&watches, watch);
	return 0;
}

void watch_forget_all(void)
{
	while (watches.count)
		watch_release(&watches.items[--watches.count]);
	thread_running = false;
}
