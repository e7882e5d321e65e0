// SPDX-License-Identifier: MIT
/* Fences within and between processes. These pass on vagx too, which keeps us honest. */
/* This brings its own drm.h. Others may be too old for the eventfd ioctl. */
#include <drm/asahi_drm.h>

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/tests/client.h"

#define CONSUMER_ARGUMENT "--consumer"

static bool is_readable(int fd)
{
	return poll_for(fd, POLLIN, 0);
}

static uint64_t signalled_point(const struct client *client, uint32_t timeline)
{
	uint64_t point;

	assert_int_equal(drmSyncobjQuery(client->fd, &timeline, &point, 1), 0);
	return point;
}

static int wait_for_point(int fd, uint32_t timeline, uint64_t point, int64_t deadline_ns)
{
	return -drmSyncobjTimelineWait(fd, &timeline, &point, 1, deadline_ns,
				       DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT, NULL);
}

static int implicit_fence(int dma_buf, uint32_t access)
{
	struct dma_buf_export_sync_file args = { .flags = access };

	assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &args), 0);
	return args.fd;
}

union descriptor_message {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static void send_descriptor(int socket, int fd)
{
	union descriptor_message control = { { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ "", 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	assert_int_equal(sendmsg(socket, &message, 0), 1);
}

static int receive_descriptor(int socket)
{
	union descriptor_message control;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	int fd;

	assert_int_equal(recvmsg(socket, &message, 0), 1);
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

TEST(a_sync_file_becomes_readable_when_its_job_ends)
{
	struct client client;

	client_open(&client);

	int job = client_spin(&client);

	assert_false(is_readable(job));
	assert_int_equal(sync_file_status(job), 0);
	client.flags->released = true;
	assert_int_equal(sync_file_finish(job), 1);
	client_close(&client);
}

TEST(a_merged_fence_waits_for_both_and_keeps_an_error)
{
	const struct drm_asahi_cmd_compute unmapped = { .cdm_ctrl_stream_base = GPU_PAGE_B };
	struct client client;

	client_open(&client);

	int first = client_spin(&client);
	struct sync_merge_data merge = { .fd2 = client_submit(&client, &unmapped, first) };

	assert_int_equal(ioctl(first, SYNC_IOC_MERGE, &merge), 0);
	assert_false(is_readable(merge.fence));
	client.flags->released = true;
	assert_int_equal(sync_file_finish(merge.fence), -EIO);
	assert_int_equal(sync_file_finish(merge.fd2), -EIO);
	assert_int_equal(sync_file_finish(first), 1);
	client_close(&client);
}

TEST(a_timeline_point_waits_for_those_before_it)
{
	struct client client;

	client_open(&client);

	uint32_t timeline = client_syncobj(&client);
	struct drm_syncobj_eventfd event = { .handle = timeline, .point = 8, .fd = eventfd(0, 0) };

	assert_int_equal(drmIoctl(client.fd, DRM_IOCTL_SYNCOBJ_EVENTFD, &event), 0);
	assert_int_equal(drmSyncobjTimelineSignal(client.fd, &timeline, &(uint64_t){ 2 }, 1), 0);
	assert_int_equal(client_try_submit(&client, &client.spin, 0, timeline, 5), 0);
	assert_int_equal(drmSyncobjTimelineSignal(client.fd, &timeline, &(uint64_t){ 9 }, 1), 0);

	assert_int_equal(signalled_point(&client, timeline), 2);
	assert_int_equal(wait_for_point(client.fd, timeline, 2, 0), 0);
	assert_int_equal(wait_for_point(client.fd, timeline, 3, 0), ETIME);
	assert_int_equal(wait_for_point(client.fd, timeline, 9, 0), ETIME);
	assert_false(is_readable(event.fd));

	client.flags->released = true;
	assert_int_equal(eventfd_read(event.fd, &(eventfd_t){ 0 }), 0);
	assert_int_equal(wait_for_point(client.fd, timeline, 9, INT64_MAX), 0);
	assert_int_equal(signalled_point(&client, timeline), 9);
	close(event.fd);
	client_close(&client);
}

TEST(a_sync_file_carries_its_timeline_point_until_it_is_merged)
{
	struct client client;

	client_open(&client);

	uint32_t timeline = client_syncobj(&client), copy = client_syncobj(&client);

	assert_int_equal(drmSyncobjTimelineSignal(client.fd, &timeline, &(uint64_t){ 3 }, 1), 0);

	struct sync_merge_data merge = { .fd2 = syncobj_to_sync_file(&client, timeline) };

	assert_int_equal(drmSyncobjImportSyncFile(client.fd, copy, merge.fd2), 0);
	assert_int_equal(signalled_point(&client, copy), 3);
	assert_int_equal(wait_for_point(client.fd, copy, 2, 0), 0);

	assert_int_equal(ioctl(merge.fd2, SYNC_IOC_MERGE, &merge), 0);
	assert_int_equal(drmSyncobjImportSyncFile(client.fd, copy, merge.fence), 0);
	assert_int_equal(signalled_point(&client, copy), 0);
	close(merge.fence);
	close(merge.fd2);
	client_close(&client);
}

TEST(a_reader_holds_up_writers_but_not_other_readers)
{
	struct client client;

	client_open(&client);

	int job = client_spin(&client);
	int dma_buf = client_export_flags(&client);

	dma_buf_attach_fence(dma_buf, DMA_BUF_SYNC_READ, job);

	int to_write = implicit_fence(dma_buf, DMA_BUF_SYNC_WRITE);

	assert_int_equal(sync_file_finish(implicit_fence(dma_buf, DMA_BUF_SYNC_READ)), 1);
	assert_false(is_readable(to_write));
	client.flags->released = true;
	assert_int_equal(sync_file_finish(to_write), 1);
	close(job);
	close(dma_buf);
	client_close(&client);
}

/* The other half of the next test, in a new program that has only the socket. */
static int consumer_main(int socket)
{
	struct client client;
	uint32_t timeline, handle;

	client_open(&client);

	int dma_buf = receive_descriptor(socket);
	struct spin_flags *flags =
		mmap(NULL, GPU_PAGE_B, PROT_READ | PROT_WRITE, MAP_SHARED, dma_buf, 0);
	int written = implicit_fence(dma_buf, DMA_BUF_SYNC_READ);
	int job = client_submit(&client, &client.nothing, written);

	assert_int_equal(drmPrimeFDToHandle(client.fd, dma_buf, &handle), 0);
	assert_int_equal(drmSyncobjFDToHandle(client.fd, receive_descriptor(socket), &timeline), 0);
	usleep(MOMENT_MS * 1000);
	assert_false(is_readable(written));
	assert_false(is_readable(job));

	flags->released = true;
	assert_int_equal(sync_file_finish(written), 1);
	assert_int_equal(sync_file_finish(job), 1);
	return client_try_submit(&client, &client.nothing, 0, timeline, 3) ?:
		       wait_for_point(client.fd, timeline, 3, INT64_MAX);
}

TEST(buffers_and_fences_cross_exec_and_a_socket)
{
	struct client client;
	int sockets[2], timeline_fd;

	client_open(&client);
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);

	pid_t child = fork_test_child();

	if (!child) {
		dup2(sockets[1], STDIN_FILENO);
		execl("/proc/self/exe", "consumer", CONSUMER_ARGUMENT, NULL);
		_exit(EXIT_FAILURE);
	}

	uint32_t timeline = client_syncobj(&client);
	int job = client_spin(&client);
	int dma_buf = client_export_flags(&client);

	dma_buf_attach_fence(dma_buf, DMA_BUF_SYNC_WRITE, job);
	assert_int_equal(drmSyncobjHandleToFD(client.fd, timeline, &timeline_fd), 0);
	send_descriptor(sockets[0], dma_buf);
	send_descriptor(sockets[0], timeline_fd);
	assert_exits_cleanly(child);
	assert_int_equal(signalled_point(&client, timeline), 3);
	assert_int_equal(sync_file_finish(job), 1);
	close(timeline_fd);
	close(dma_buf);
	close(sockets[0]);
	close(sockets[1]);
	client_close(&client);
}

TEST(a_forked_child_sees_its_parents_job_end)
{
	struct client client;

	client_open(&client);

	int job = client_spin(&client);
	pid_t child = fork_test_child();

	if (!child) {
		int next = client_submit(&client, &client.nothing, job);

		assert_false(is_readable(next));
		client.flags->released = true;
		_exit(sync_file_finish(next) != 1);
	}
	assert_exits_cleanly(child);
	assert_int_equal(sync_file_finish(job), 1);
	client_close(&client);
}

TEST(killing_a_client_cancels_its_jobs)
{
	struct client client;
	int sockets[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);

	pid_t child = fork_test_child();

	client_open(&client);
	if (!child) {
		send_descriptor(sockets[1], client_spin(&client));
		send_descriptor(sockets[1], client_submit(&client, &client.nothing, -1));
		pause();
	}

	int running = receive_descriptor(sockets[0]), queued = receive_descriptor(sockets[0]);
	int ours = client_submit(&client, &client.nothing, queued);

	kill(child, SIGKILL);
	assert_int_equal(sync_file_finish(ours), 1);
	assert_int_equal(sync_file_finish(running), -ECANCELED);
	assert_int_equal(sync_file_finish(queued), -ECANCELED);
	waitpid(child, NULL, 0);
	close(sockets[0]);
	close(sockets[1]);
	client_close(&client);
}

TEST(closing_the_file_cancels_its_jobs)
{
	static struct client client; /* it is never closed, and so not a leak */

	client_open(&client);

	int running = client_spin(&client);
	int queued = client_submit(&client, &client.nothing, -1);
	int blocked = client_submit(&client, &client.nothing, queued);

	/* A mapping keeps a real file open. */
	munmap(client.flags, GPU_PAGE_B);
	vec_foreach(slab, &client.data.slabs)
		munmap((*slab)->map, (*slab)->size_B);
	vec_foreach(slab, &client.usc.slabs)
		munmap((*slab)->map, (*slab)->size_B);
	close(client.fd);

	assert_int_equal(sync_file_finish(running), -ECANCELED);
	assert_int_equal(sync_file_finish(queued), -ECANCELED);
	assert_int_equal(sync_file_finish(blocked), -ECANCELED);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sync_file_becomes_readable_when_its_job_ends),
		cmocka_unit_test(a_merged_fence_waits_for_both_and_keeps_an_error),
		cmocka_unit_test(a_timeline_point_waits_for_those_before_it),
		cmocka_unit_test(a_sync_file_carries_its_timeline_point_until_it_is_merged),
		cmocka_unit_test(a_reader_holds_up_writers_but_not_other_readers),
		cmocka_unit_test(buffers_and_fences_cross_exec_and_a_socket),
		cmocka_unit_test(a_forked_child_sees_its_parents_job_end),
		cmocka_unit_test(killing_a_client_cancels_its_jobs),
		cmocka_unit_test(closing_the_file_cancels_its_jobs),
	};

	if (argc == 2 && !strcmp(argv[1], CONSUMER_ARGUMENT))
		return consumer_main(STDIN_FILENO);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
