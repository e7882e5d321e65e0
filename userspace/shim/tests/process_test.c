// SPDX-License-Identifier: MIT
/* What clients do to their threads, processes and descriptors. These pass on vagx too. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shim/tests/client.h"

/* The descriptors that a shell can name. */
#define LOW_DESCRIPTORS 10

/* As a daemon does: the process that made the sync file is gone, and its child waits on it. */
static void wait_as_orphan(const struct client *client, int job, int verdict)
{
	pid_t maker = getpid();
	uint32_t syncobj = client_syncobj(client);

	assert_int_equal(drmSyncobjImportSyncFile(client->fd, syncobj, job), 0);

	int copy = syncobj_to_sync_file(client, syncobj);

	if (fork_test_child())
		_exit(0);
	while (getppid() == maker)
		usleep(1000);

	struct epoll_event event = { .events = EPOLLIN };
	int set = epoll_create1(0);
	bool waited = poll_for(copy, POLLIN, MOMENT_MS) == 0 &&
		      epoll_ctl(set, EPOLL_CTL_ADD, copy, &event) == 0 &&
		      epoll_wait(set, &event, 1, MOMENT_MS) == 0;

	client->flags->released = true;
	waited &= poll_for(copy, POLLIN, -1) == POLLIN && sync_file_status(copy) == 1 &&
		  epoll_wait(set, &event, 1, PATIENCE_MS) == 1 && event.events == EPOLLIN;
	_exit(write(verdict, &waited, sizeof(waited)) < 0);
}

TEST(a_sync_file_outlives_the_process_that_made_it)
{
	struct client client;
	int verdict[2];
	bool waited = false;

	client_open(&client);
	assert_int_equal(pipe(verdict), 0);

	int job = client_spin(&client);
	pid_t child = fork_test_child();

	if (!child)
		wait_as_orphan(&client, job, verdict[1]);
	close(verdict[1]);
	assert_exits_cleanly(child);
	assert_int_equal(read(verdict[0], &waited, sizeof(waited)), sizeof(waited));
	assert_true(waited);
	assert_int_equal(sync_file_finish(job), 1);
	close(verdict[0]);
	client_close(&client);
}

static void close_each(int first)
{
	for (int fd = first; fd < getdtablesize(); fd++)
		close(fd);
}

static void close_as_range(int first)
{
	assert_int_equal(close_range(first, ~0u, 0), 0);
}

static void overwrite_low(int first)
{
	for (int fd = first; fd < LOW_DESCRIPTORS; fd++)
		assert_int_equal(dup2(STDERR_FILENO, fd), fd);
}

/* Keeps only the device, as standard input, and checks that its objects and fences still work. */
static void work_after(void (*tidy)(int first))
{
	struct client client;

	client_open(&client);
	client.fd = client.device.fd = dup2(client.fd, STDIN_FILENO);
	tidy(STDERR_FILENO + 1);

	const struct spin_flags *flags =
		mmap(NULL, GPU_PAGE_B, PROT_READ, MAP_SHARED, client_export_flags(&client), 0);
	int job = client_spin(&client);
	pid_t child = fork_test_child();

	if (!child)
		_exit(sync_file_status(job) != 0);
	assert_exits_cleanly(child);
	assert_true(flags != MAP_FAILED && flags->started);
	client.flags->released = true;
	assert_int_equal(sync_file_finish(job), 1);
}

TEST(a_client_may_close_or_replace_descriptors_that_it_did_not_open)
{
	void (*const ways[])(int) = { close_each, close_as_range, closefrom, overwrite_low };

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		pid_t child = fork_test_child();

		if (!child) {
			work_after(ways[i]);
			_exit(0);
		}
		assert_exits_cleanly(child);
	}
}

static void *export_while_cancelled(void *argument)
{
	const struct client *client = argument;
	uint32_t syncobj = client_syncobj(client);

	assert_int_equal(drmSyncobjSignal(client->fd, &syncobj, 1), 0);
	pthread_cancel(pthread_self());
	close(syncobj_to_sync_file(client, syncobj));
	return NULL;
}

TEST(a_cancelled_thread_leaves_the_device_usable)
{
	struct client client;
	pthread_t thread;
	void *result;

	client_open(&client);
	pthread_create(&thread, NULL, export_while_cancelled, &client);
	pthread_join(thread, &result);
	assert_ptr_equal(result, PTHREAD_CANCELED);
	assert_int_equal(sync_file_finish(client_submit(&client, &client.nothing, -1)), 1);
	client_close(&client);
}

#define RUNNERS 4
#define LAPS 25

struct runner {
	int timeline_fd;
	uint64_t first_point;
};

/* On a file of its own, submits each of its points once the one before has signalled. */
static void *run_relay(void *argument)
{
	const struct runner *runner = argument;
	struct client client;
	uint32_t timeline;

	client_open(&client);
	assert_int_equal(drmSyncobjFDToHandle(client.fd, runner->timeline_fd, &timeline), 0);
	for (uint64_t point = runner->first_point; point <= RUNNERS * LAPS; point += RUNNERS) {
		uint64_t before = point - 1, reached;

		assert_int_equal(drmSyncobjTimelineWait(client.fd, &timeline, &before, 1, INT64_MAX,
							DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT,
							NULL),
				 0);
		assert_int_equal(drmSyncobjQuery(client.fd, &timeline, &reached, 1), 0);
		assert_int_equal(reached, before);
		assert_int_equal(client_try_submit(&client, &client.nothing, 0, timeline, point),
				 0);
	}
	assert_int_equal(sync_file_finish(client_submit(&client, &client.nothing, -1)), 1);
	client_close(&client);
	return NULL;
}

TEST(two_threads_in_each_of_two_processes_pass_a_timeline_round)
{
	struct client client;
	struct runner runners[2];
	uint64_t reached;
	pthread_t thread;
	uint32_t timeline;
	int timeline_fd;

	client_open(&client);
	assert_int_equal(drmSyncobjCreate(client.fd, DRM_SYNCOBJ_CREATE_SIGNALED, &timeline), 0);
	assert_int_equal(drmSyncobjHandleToFD(client.fd, timeline, &timeline_fd), 0);

	pid_t child = fork_test_child();

	for (unsigned i = 0; i < ARRAY_SIZE(runners); i++)
		runners[i] = (struct runner){ timeline_fd, 2 * i + (child ? 1 : 2) };
	pthread_create(&thread, NULL, run_relay, &runners[0]);
	run_relay(&runners[1]);
	pthread_join(thread, NULL);
	if (!child)
		_exit(0);
	assert_exits_cleanly(child);
	assert_int_equal(drmSyncobjQuery(client.fd, &timeline, &reached, 1), 0);
	assert_int_equal(reached, RUNNERS * LAPS);
	close(timeline_fd);
	client_close(&client);
}

TEST(a_job_runs_on_a_buffer_whose_exporter_has_closed)
{
	struct client exporter, client;
	uint32_t handle, again;

	client_open(&exporter);
	client_open(&client);

	int dma_buf = client_export_flags(&exporter), copy = dup(dma_buf);
	struct spin_flags *flags =
		mmap(NULL, GPU_PAGE_B, PROT_READ | PROT_WRITE, MAP_SHARED, dma_buf, 0);

	exporter.flags->released = true;
	client_close(&exporter);
	assert_int_equal(drmPrimeFDToHandle(client.fd, dma_buf, &handle), 0);
	assert_int_equal(drmPrimeFDToHandle(client.fd, copy, &again), 0);
	assert_int_equal(again, handle);
	close(dma_buf);
	close(copy);

	client_bind_as_flags(&client, handle);
	assert_int_equal(sync_file_finish(client_submit(&client, &client.spin, -1)), 1);
	assert_true(flags->started);
	assert_false(client.flags->started);
	munmap(flags, GPU_PAGE_B);
	client_close(&client);
}

TEST(what_a_child_does_to_inherited_objects_shows_in_its_parent)
{
	struct client client;

	client_open(&client);

	uint32_t timeline = client_syncobj(&client), destroyed = client_syncobj(&client);
	uint64_t point = 5;
	pid_t child = fork_test_child();

	if (!child)
		_exit(drmSyncobjTimelineSignal(client.fd, &timeline, &point, 1) ||
		      drmSyncobjDestroy(client.fd, destroyed));
	assert_exits_cleanly(child);
	assert_int_equal(drmSyncobjQuery(client.fd, &timeline, &point, 1), 0);
	assert_int_equal(point, 5);
	assert_int_not_equal(drmSyncobjDestroy(client.fd, destroyed), 0);
	client_close(&client);
}

TEST(a_job_faults_on_a_buffer_that_a_child_has_closed)
{
	struct client client;

	client_open(&client);
	client.flags->released = true;

	pid_t child = fork_test_child();

	if (!child)
		_exit(drmCloseBufferHandle(client.fd, client.flag_buffer->handle) != 0);
	assert_exits_cleanly(child);
	assert_int_equal(sync_file_finish(client_submit(&client, &client.spin, -1)), -EIO);
	client_close(&client);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_job_faults_on_a_buffer_that_a_child_has_closed),
		cmocka_unit_test(what_a_child_does_to_inherited_objects_shows_in_its_parent),
		cmocka_unit_test(a_client_may_close_or_replace_descriptors_that_it_did_not_open),
		cmocka_unit_test(a_sync_file_outlives_the_process_that_made_it),
		cmocka_unit_test(two_threads_in_each_of_two_processes_pass_a_timeline_round),
		cmocka_unit_test(a_job_runs_on_a_buffer_whose_exporter_has_closed),
		cmocka_unit_test(a_cancelled_thread_leaves_the_device_usable),
	};

	/* Several of these fail by deadlock. */
	alarm(PROGRAM_LIMIT_S);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
