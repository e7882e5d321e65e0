// SPDX-License-Identifier: MIT
/* What clients do to their threads, processes and descriptors. These pass on vagx too. */
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shim/test_client.h"

#define MOMENT_MS 50
#define PATIENCE_S 300

/* The descriptors that a shell can name. */
#define LOW_DESCRIPTORS 10

static short poll_for(int fd, short events, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = events };
	int ready = poll(&entry, 1, timeout_ms);

	assert_int_equal(ready, !!entry.revents);
	return entry.revents;
}

static int export_flags(const struct client *client)
{
	int dma_buf;

	assert_int_equal(
		drmPrimeHandleToFD(client->fd, client->flag_buffer->handle, DRM_RDWR, &dma_buf), 0);
	return dma_buf;
}

static void attach_fence(int dma_buf, uint32_t access, int fence)
{
	struct dma_buf_import_sync_file args = { .flags = access, .fd = fence };

	assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &args), 0);
}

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

	int dma_buf = export_flags(&client);

	assert_int_equal(poll_for(dma_buf, POLLIN | POLLOUT, 0), POLLIN | POLLOUT);
	for (int writing = 0; writing < 2; writing++) {
		int job = client_spin(&client);
		pthread_t thread;

		attach_fence(dma_buf, writing ? DMA_BUF_SYNC_WRITE : DMA_BUF_SYNC_READ, job);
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

	bool waited = poll_for(copy, POLLIN, MOMENT_MS) == 0;

	client->flags->released = true;
	waited &= poll_for(copy, POLLIN, -1) & POLLIN && sync_file_status(copy) == 1;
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
	for (int fd = first; fd < FD_SETSIZE; fd++)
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
		mmap(NULL, GPU_PAGE_B, PROT_READ, MAP_SHARED, export_flags(&client), 0);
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

	int dma_buf = export_flags(&exporter), copy = dup(dma_buf);
	struct spin_flags *flags =
		mmap(NULL, GPU_PAGE_B, PROT_READ | PROT_WRITE, MAP_SHARED, dma_buf, 0);

	exporter.flags->released = true;
	client_close(&exporter);
	assert_int_equal(drmPrimeFDToHandle(client.fd, dma_buf, &handle), 0);
	assert_int_equal(drmPrimeFDToHandle(client.fd, copy, &again), 0);
	assert_int_equal(again, handle);
	close(dma_buf);
	close(copy);

	const struct drm_asahi_gem_bind_op op = { .flags = DRM_ASAHI_BIND_READ |
							   DRM_ASAHI_BIND_WRITE,
						  .handle = handle,
						  .range = GPU_PAGE_B,
						  .addr = client.flag_buffer->va };
	struct drm_asahi_vm_bind bind = { .vm_id = client.vm.id,
					  .num_binds = 1,
					  .stride = sizeof(op),
					  .userptr = (uintptr_t)&op };

	assert_int_equal(drmIoctl(client.fd, DRM_IOCTL_ASAHI_VM_BIND, &bind), 0);
	assert_int_equal(sync_file_finish(client_submit(&client, &client.spin, -1)), 1);
	assert_true(flags->started);
	assert_false(client.flags->started);
	munmap(flags, GPU_PAGE_B);
	client_close(&client);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_client_may_close_or_replace_descriptors_that_it_did_not_open),
		cmocka_unit_test(poll_on_a_dma_buf_waits_for_its_fences),
		cmocka_unit_test(a_sync_file_outlives_the_process_that_made_it),
		cmocka_unit_test(two_threads_in_each_of_two_processes_pass_a_timeline_round),
		cmocka_unit_test(a_job_runs_on_a_buffer_whose_exporter_has_closed),
		cmocka_unit_test(a_cancelled_thread_leaves_the_device_usable),
	};

	/* Several of these fail by deadlock. */
	alarm(PATIENCE_S);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
