// SPDX-License-Identifier: MIT
/*
 * epoll refuses a dma-buf's memfd, and would report the hang-up of a sync file's pipe. In the place
 * of either, the set gets a new sync file, whose events we translate. If a dma-buf has become busy
 * again, another takes over.
 */
#include "util/interpose.h"

#include <limits.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/interpose/poll.h"
#include "shim/process.h"

/* The upper half of our events' data. No pointer or small number looks like it. */
#define TAG UINT64_C(0xa6c5d3a7)
#define TAG_SHIFT 32
#define MODES (EPOLLET | EPOLLONESHOT)

struct member {
	int set, fd, stand_in;
	pid_t pid; /* a child must leave its parent's set alone */
	uint64_t inode, cookie;
	struct epoll_event event;
};

static VEC(struct member) members;

/* The descriptors that have been a member or its set since they were opened. */
static atomic_bool involved[DESCRIPTOR_LIMIT];
static atomic_uint involved_end;

static void member_disarm(struct member *member)
{
	if (member->stand_in < 0)
		return;
	NEXT(epoll_ctl)(member->set, EPOLL_CTL_DEL, member->stand_in, NULL);
	descriptor_close(member->stand_in);
	member->stand_in = -1;
}

/* With no fence, the member stays silent. */
static int member_arm(struct member *member, fence_id fence)
{
	struct epoll_event event = { EPOLLIN | (member->event.events & MODES),
				     { .u64 = member->cookie } };

	member_disarm(member);
	if (!fence)
		return 0;

	int fd = sync_file_create(fence);

	if (fd < 0)
		return fd;
	member->stand_in = descriptor_keep(fd);
	return NEXT(epoll_ctl)(member->set, EPOLL_CTL_ADD, member->stand_in, &event) ? -errno : 0;
}

static void member_remove(struct member *member)
{
	member_disarm(member);
	*member = members.items[--members.count];
}

static int member_control(int set, int operation, int fd, uint64_t inode,
			  const struct epoll_event *event)
{
	static uint32_t serial;
	struct member *member = NULL;

	vec_foreach(known, &members) {
		if (known->set == set && known->fd == fd && known->inode == inode)
			member = known;
	}
	if (operation == EPOLL_CTL_ADD) {
		if (member)
			return -EEXIST;
		if ((unsigned)set >= DESCRIPTOR_LIMIT || fd >= DESCRIPTOR_LIMIT)
			return -EBADF;
		vec_push(&members, ((struct member){ set, fd, -1, getpid(), inode,
						     .cookie = TAG << TAG_SHIFT | ++serial }));
		member = &members.items[members.count - 1];
		involved[set] = involved[fd] = true;
		involved_end = MAX(involved_end, MAX(set, fd) + 1u);
	} else if (operation != EPOLL_CTL_MOD && operation != EPOLL_CTL_DEL) {
		return -EINVAL;
	} else if (!member) {
		return -ENOENT;
	}

	int err = 0;

	if (operation != EPOLL_CTL_DEL) {
		struct awaited fences;
		struct stat info;

		err = user_read(&member->event, (uintptr_t)event, sizeof(*event));

		/* The kernel's poll of an idle dma-buf wakes the set again, so edges never stop. */
		if (descriptor_is(fd, DESCRIPTOR_DMA_BUF, &info))
			member->event.events &= ~EPOLLET;
		err = err ?: awaited_of(fd, member->event.events, &fences);
		err = err ?: member_arm(member, fences.in ?: fences.out);
	}
	if (operation == EPOLL_CTL_DEL || (err && operation == EPOLL_CTL_ADD))
		member_remove(member);
	return err;
}

EXPORT int epoll_ctl(int set, int operation, int fd, struct epoll_event *event)
{
	struct stat info;

	if (!process.session || !has_fences(fd, &info))
		return NEXT(epoll_ctl)(set, operation, fd, event);

	process_enter();

	int err = fence_attach() ?: member_control(set, operation, fd, info.st_ino, event);

	process_leave();
	return libc_result(err);
}

void epoll_forget(unsigned first, unsigned last)
{
	unsigned fd = first;

	/* Without the lock, since signal handlers may close their own descriptors. */
	while (fd <= last && fd < involved_end && !involved[fd])
		fd++;
	if (fd > last || fd >= involved_end)
		return;

	process_enter();
	for (size_t i = members.count; i-- > 0;) {
		struct member *member = &members.items[i];

		if ((member->set - first <= last - first || member->fd - first <= last - first) &&
		    member->pid == getpid())
			member_remove(member);
	}
	for (; fd <= last && fd < involved_end; fd++)
		involved[fd] = false;
	process_leave();
}

/* Turns one of our events into the client's. It is left empty if there is nothing to report. */
static void translate(struct epoll_event *event)
{
	event->events = 0;
	vec_foreach(member, &members) {
		if (member->cookie != event->data.u64)
			continue;

		struct awaited fences;
		struct stat info;

		/* It was closed in a way that we do not see. */
		if (!has_fences(member->fd, &info) || info.st_ino != member->inode) {
			member_remove(member);
			return;
		}

		int err = awaited_of(member->fd, member->event.events, &fences);

		*event = (struct epoll_event){ awaited_events(fences), member->event.data };
		if (!event->events)
			err = err ?: member_arm(member, fences.in ?: fences.out);
		else if ((member->event.events & MODES) == EPOLLET)
			err = member_arm(member, FENCE_NONE);
		if (err)
			event->events |= EPOLLERR;
		return;
	}
}

static int translate_all(struct epoll_event *events, int count)
{
	int kept = 0;

	process_enter();
	for (int i = 0; i < count; i++) {
		if (events[i].data.u64 >> TAG_SHIFT == TAG)
			translate(&events[i]);
		if (events[i].events)
			events[kept++] = events[i];
	}
	process_leave();
	return kept;
}

/* `count` is what the first wait gave. Waits again for as long as there is nothing to report. */
static int finish_wait(int count, uint64_t start_ns, int set, struct epoll_event *events, int room,
		       const struct timespec *timeout, const sigset_t *signals)
{
	while (count > 0 && involved_end && !(count = translate_all(events, count))) {
		int left_ms = -1;

		if (timeout) {
			struct timespec left = timeout_left(*timeout, start_ns);

			left_ms = MIN(left.tv_sec, INT_MAX / MS_PER_S - 1) * MS_PER_S +
				  DIV_ROUND_UP(left.tv_nsec, NS_PER_MS);
		}
		count = NEXT(epoll_pwait)(set, events, room, left_ms, signals);
	}
	return count;
}

EXPORT int epoll_pwait2(int set, struct epoll_event *events, int room,
			const struct timespec *timeout, const sigset_t *signals)
{
	uint64_t start_ns = clock_now_ns();

	return finish_wait(NEXT(epoll_pwait2)(set, events, room, timeout, signals), start_ns, set,
			   events, room, timeout, signals);
}

EXPORT int epoll_pwait(int set, struct epoll_event *events, int room, int timeout_ms,
		       const sigset_t *signals)
{
	uint64_t start_ns = clock_now_ns();
	struct timespec timeout;

	return finish_wait(NEXT(epoll_pwait)(set, events, room, timeout_ms, signals), start_ns, set,
			   events, room, timeout_from_ms(timeout_ms, &timeout), signals);
}

EXPORT int epoll_wait(int set, struct epoll_event *events, int room, int timeout_ms)
{
	return epoll_pwait(set, events, room, timeout_ms, NULL);
}
