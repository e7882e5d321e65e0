// SPDX-License-Identifier: MIT
/* poll(), select() and epoll on a dma-buf. These pass on vagx too. */
#include <errno.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

#include "shim/tests/client.h"

static void *release_soon(void *client)
{
	usleep(MOMENT_MS * 1000);
	((struct client *)client)->flags->released = true;
	return NULL;
}

TEST(poll_on_a_dma_buf_waits_for_its_fences)
{
	struct client client;

	client_open(&client);

	int dma_buf = client_export_flags(&client);

	assert_int_equal(poll_for(dma_buf, POLLIN | POLLOUT, 0), POLLIN | POLLOUT);
	for (int writing = 0; writing < 2; writing++) {
		int job = client_spin(&client);
		pthread_t thread;

		dma_buf_attach_fence(dma_buf, writing ? DMA_BUF_SYNC_WRITE : DMA_BUF_SYNC_READ,
				     job);
		assert_int_equal(poll_for(dma_buf, POLLIN | POLLOUT, 0), writing ? 0 : POLLIN);
		assert_int_equal(poll_for(dma_buf, POLLOUT, MOMENT_MS), 0);

		/* The other entries of the call still count. */
		struct pollfd entries[] = { { .fd = dma_buf, .events = POLLOUT },
					    { .fd = -1, .events = POLLIN },
					    { .fd = client_submit(&client, &client.nothing, job) },
					    { .fd = STDOUT_FILENO, .events = POLLOUT } };

		assert_int_equal(ppoll(entries, ARRAY_SIZE(entries), NULL, NULL), 1);
		assert_int_equal(entries[3].revents, POLLOUT);

		pthread_create(&thread, NULL, release_soon, &client);
		assert_int_equal(poll_for(dma_buf, POLLOUT, -1), POLLOUT);
		assert_int_equal(sync_file_status(job), 1);
		pthread_join(thread, NULL);
		sync_file_finish(entries[2].fd);
		close(job);
	}
	close(dma_buf);
	client_close(&client);
}

/* Gives the events that select() finds within the time. */
static int selected(int fd, int events, int seconds)
{
	fd_set read = { 0 }, write = { 0 };

	FD_SET(fd, events & POLLIN ? &read : &write);
	FD_SET(fd, events & POLLOUT ? &write : &read);

	int count = select(fd + 1, &read, &write, NULL,
			   &(struct timeval){ 0, seconds * 1000000L + 1000 });

	assert_int_equal(count, FD_ISSET(fd, &read) + FD_ISSET(fd, &write));
	return FD_ISSET(fd, &read) * POLLIN | FD_ISSET(fd, &write) * POLLOUT;
}

TEST(select_waits_for_a_dma_bufs_fences)
{
	struct client client;

	client_open(&client);

	int job = client_spin(&client);
	int dma_buf = client_export_flags(&client);

	dma_buf_attach_fence(dma_buf, DMA_BUF_SYNC_READ, job);
	assert_int_equal(selected(dma_buf, POLLIN | POLLOUT, 0), POLLIN);
	dma_buf_attach_fence(dma_buf, DMA_BUF_SYNC_WRITE, job);
	assert_int_equal(selected(dma_buf, POLLIN | POLLOUT, 0), 0);
	assert_int_equal(selected(job, POLLIN, 0), 0);
	client.flags->released = true;
	assert_int_equal(selected(dma_buf, POLLOUT, 60), POLLOUT);
	assert_int_equal(selected(dma_buf, POLLIN | POLLOUT, 0), POLLIN | POLLOUT);
	assert_int_equal(sync_file_finish(job), 1);
	close(dma_buf);
	client_close(&client);
}

/* The set has one member, whose data is the set's own descriptor. */
static uint32_t epolled(int set, int timeout_ms)
{
	struct epoll_event event = { 0, { .fd = set } };

	assert_in_range(epoll_wait(set, &event, 1, timeout_ms), 0, 1);
	assert_true(!event.events || event.data.fd == set);
	return event.events;
}

TEST(epoll_follows_a_dma_buf_from_one_job_to_the_next)
{
	struct client client;
	int set = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event = { EPOLLOUT, { .fd = set } };

	client_open(&client);

	int dma_buf = client_export_flags(&client);

	for (int round = 0; round < 2; round++) {
		int job = client_spin(&client);

		dma_buf_attach_fence(dma_buf, DMA_BUF_SYNC_WRITE, job);
		if (round)
			close(client_export_flags(&client));
		else
			assert_int_equal(epoll_ctl(set, EPOLL_CTL_ADD, dma_buf, &event), 0);
		assert_int_equal(epolled(set, 1), 0);
		client.flags->released = true;
		assert_int_equal(epolled(set, PATIENCE_MS), EPOLLOUT);
		assert_int_equal(epolled(set, 0), EPOLLOUT);
		assert_int_equal(sync_file_finish(job), 1);
	}
	assert_int_equal(epoll_ctl(set, EPOLL_CTL_ADD, dma_buf, &event), -1);
	assert_int_equal(errno, EEXIST);

	event.events = EPOLLIN | EPOLLONESHOT;
	assert_int_equal(epoll_ctl(set, EPOLL_CTL_MOD, dma_buf, &event), 0);
	assert_int_equal(epolled(set, 0), EPOLLIN);
	assert_int_equal(epolled(set, 0), 0);

	assert_int_equal(epoll_ctl(set, EPOLL_CTL_MOD, dma_buf, &event), 0);
	assert_int_equal(epoll_ctl(set, EPOLL_CTL_DEL, dma_buf, NULL), 0);
	assert_int_equal(epolled(set, 0), 0);
	close(dma_buf);
	close(set);
	client_close(&client);
}

TEST(a_signalled_sync_file_is_readable_and_no_more)
{
	struct client client;
	int set = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event = { EPOLLIN | EPOLLOUT | EPOLLET, { .fd = set } };

	client_open(&client);

	int job = client_spin(&client);

	assert_int_equal(epoll_ctl(set, EPOLL_CTL_ADD, job, &event), 0);
	assert_int_equal(epolled(set, 0), 0);
	client.flags->released = true;
	assert_int_equal(epolled(set, PATIENCE_MS), EPOLLIN);
	assert_int_equal(epolled(set, MOMENT_MS), 0);
	assert_int_equal(poll_for(job, POLLIN | POLLOUT, 0), POLLIN);

	event.events = EPOLLIN;
	assert_int_equal(epoll_ctl(set, EPOLL_CTL_MOD, job, &event), 0);
	assert_int_equal(epolled(set, 0), EPOLLIN);
	assert_int_equal(dup2(STDERR_FILENO, job), job);
	assert_int_equal(epolled(set, 0), 0);
	close(job);
	close(set);
	client_close(&client);
}

TEST(edge_triggered_epoll_sees_a_dma_bufs_later_fences)
{
	struct client client;
	int set = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event = { EPOLLOUT | EPOLLET, { .fd = set } };

	client_open(&client);

	int dma_buf = client_export_flags(&client);

	assert_int_equal(epoll_ctl(set, EPOLL_CTL_ADD, dma_buf, &event), 0);
	assert_int_equal(epolled(set, 0), EPOLLOUT);

	int job = client_spin(&client);

	dma_buf_attach_fence(dma_buf, DMA_BUF_SYNC_WRITE, job);
	assert_int_equal(epolled(set, MOMENT_MS), 0);
	client.flags->released = true;
	assert_int_equal(epolled(set, PATIENCE_MS), EPOLLOUT);
	assert_int_equal(epolled(set, 0), EPOLLOUT);
	assert_int_equal(sync_file_finish(job), 1);
	close(dma_buf);
	close(set);
	client_close(&client);
}

TEST(select_takes_sets_of_any_size)
{
	enum {
		HIGH = FD_SETSIZE + 3 * NFDBITS
	};
	struct {
		fd_mask words[HIGH / NFDBITS + 1];
	} set = { 0 }, before;
	struct client client;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	client_open(&client);

	int job = client_spin(&client), dma_buf = client_export_flags(&client);

	/* What follows an ordinary set is left alone, though the count runs over it. */
	set.words[FD_SETSIZE / NFDBITS] = -1;
	before = set;
	assert_int_equal(
		select(getdtablesize(), (fd_set *)&set, NULL, NULL, &(struct timeval){ 0 }), 0);
	assert_memory_equal(&set, &before, sizeof(set));

	dma_buf_attach_fence(dma_buf, DMA_BUF_SYNC_WRITE, job);
	assert_int_equal(dup2(dma_buf, HIGH), HIGH);
	set.words[FD_SETSIZE / NFDBITS] = 0;
	for (int ready = 0; ready < 2; ready++) {
		set.words[HIGH / NFDBITS] = 1;
		client.flags->released = ready;
		assert_int_equal(select(HIGH + 1, (fd_set *)&set, NULL, NULL,
					&(struct timeval){ ready * PATIENCE_MS / 1000, 0 }),
				 ready);
		assert_int_equal(set.words[HIGH / NFDBITS], ready);
	}
	close(HIGH);
	close(dma_buf);
	close(job);
	client_close(&client);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(select_takes_sets_of_any_size),
		cmocka_unit_test(a_signalled_sync_file_is_readable_and_no_more),
		cmocka_unit_test(edge_triggered_epoll_sees_a_dma_bufs_later_fences),
		cmocka_unit_test(poll_on_a_dma_buf_waits_for_its_fences),
		cmocka_unit_test(select_waits_for_a_dma_bufs_fences),
		cmocka_unit_test(epoll_follows_a_dma_buf_from_one_job_to_the_next),
	};

	/* A wait that misses its fence never ends. */
	alarm(PROGRAM_LIMIT_S);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
