// SPDX-License-Identifier: MIT
/* Where the shim's stand-ins run short: each must act as the kernel's object does, or fail. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/tests/client.h"

#define DESCRIPTORS 128
#define FAR_VA (UINT64_C(64) << 32)

/* After this, no new buffer gets a descriptor of its own. */
static void open_crowded(struct client *client)
{
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ DESCRIPTORS, DESCRIPTORS }), 0);
	client_open(client);
	for (int i = 0; i < DESCRIPTORS; i++)
		node_create_buffer(client->fd, GPU_PAGE_B);
}

static int try_export(const struct client *client, uint32_t handle)
{
	int dma_buf;

	return drmPrimeHandleToFD(client->fd, handle, DRM_RDWR, &dma_buf) ? -errno : dma_buf;
}

TEST(half_a_million_bound_buffers_fit)
{
	enum {
		COUNT = 500000,
		FILLED = 70000 /* more than a process may have mappings */
	};
	struct client client;
	uint32_t first = 0;

	client_open(&client);
	for (uint32_t i = 0; i < COUNT; i++) {
		uint32_t handle = node_create_buffer(client.fd, GPU_PAGE_B);

		first = first ?: handle;
		client_bind(&client, handle, FAR_VA + (uint64_t)i * GPU_PAGE_B);
	}
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = COUNT - FILLED; i < COUNT; i++) {
			uint32_t *words = node_map_buffer(client.fd, first + i);

			assert_int_equal(words[2], pass ? i : 0);
			words[2] = i;
			munmap(words, GPU_PAGE_B);
		}
	}

	struct spin_flags *flags = node_map_buffer(client.fd, first + COUNT - 1);

	client_run_on_dma_buf(&client, try_export(&client, first + COUNT - 1), flags);
	client_close(&client);
}

TEST(more_buffers_can_be_mapped_than_a_process_has_mappings)
{
	enum {
		COUNT = 100000
	};
	static uint32_t handles[COUNT], *maps[COUNT];
	struct client client;

	client_open(&client);
	for (uint32_t i = 0; i < COUNT; i++) {
		handles[i] = node_create_buffer(client.fd, GPU_PAGE_B);
		maps[i] = node_map_buffer(client.fd, handles[i]);
	}

	/* One can still move from among its neighbours. */
	for (uint32_t i = COUNT / 2 - 1; i <= COUNT / 2 + 1; i++)
		*maps[i] = i;

	int dma_buf = try_export(&client, handles[COUNT / 2]);
	uint32_t word = 0;

	++*maps[COUNT / 2];
	assert_int_equal(pread(dma_buf, &word, sizeof(word), 0), sizeof(word));
	assert_int_equal(word, COUNT / 2 + 1);
	assert_int_equal(*maps[COUNT / 2 - 1], COUNT / 2 - 1);
	assert_int_equal(*maps[COUNT / 2 + 1], COUNT / 2 + 1);
	for (uint32_t i = 0; i < COUNT; i++)
		munmap(maps[i], GPU_PAGE_B);
	close(dma_buf);
	client_close(&client);
}

/* What the process's shared anonymous mappings hold, whether or not it has looked at the pages. */
static uint64_t pooled_B(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	uint64_t total_B = 0, page_B = getpagesize();
	char line[PATH_MAX], *end;

	while (fgets(line, sizeof(line), maps)) {
		uint64_t start = strtoull(line, &end, 16),
			 size_B = strtoull(end + 1, NULL, 16) - start;

		if (!strstr(line, "/dev/zero"))
			continue;

		uint8_t *resident = xcalloc(size_B / page_B, 1);

		assert_int_equal(mincore((void *)(uintptr_t)start, size_B, resident), 0);
		for (uint64_t i = 0; i < size_B / page_B; i++)
			total_B += (resident[i] & 1) * page_B;
		free(resident);
	}
	fclose(maps);
	return total_B;
}

TEST(a_closed_buffer_keeps_its_pages_only_while_it_is_mapped)
{
	enum {
		COUNT = 8000,
		KEPT_ONE_IN = 20
	};
	static struct spin_flags *flags[COUNT];
	struct client client;

	open_crowded(&client);

	/* Makes the pools large, so that those that stay open pin all of them. */
	node_create_buffer(client.fd, UINT64_C(8) << 30);

	uint64_t before_B = pooled_B();

	for (int i = 0; i < COUNT; i++) {
		uint32_t handle = node_create_buffer(client.fd, GPU_PAGE_B);

		flags[i] = memset(node_map_buffer(client.fd, handle), 1, GPU_PAGE_B);
		if (i % KEPT_ONE_IN > 1)
			munmap(flags[i], GPU_PAGE_B);
		if (i % KEPT_ONE_IN)
			assert_int_equal(drmCloseBufferHandle(client.fd, handle), 0);
	}
	for (int i = 0; i < COUNT; i += KEPT_ONE_IN) {
		assert_int_equal(flags[i]->started, 0x01010101);
		assert_int_equal(flags[i + 1]->started, 0x01010101);
	}
	if (pages_can_be_given_back())
		assert_in_range(pooled_B() - before_B, COUNT / KEPT_ONE_IN * GPU_PAGE_B,
				COUNT / 2 * GPU_PAGE_B);
	client_close(&client);
}

/* Gives a child that waits for the first flag, and then sets the second. */
static pid_t fork_echo(struct spin_flags *flags)
{
	pid_t child = fork_test_child();

	if (child)
		return child;
	for (int ms = 0; !flags->released && ms < PATIENCE_MS / 10; ms++)
		usleep(1000);
	flags->started = true;
	_exit(!flags->released);
}

TEST(a_child_still_shares_a_late_buffer_once_it_is_exported)
{
	struct client client;
	struct rlimit limit;
	uint32_t handle;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = DESCRIPTORS;
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	client_open(&client);
	for (int i = 0; i < 4 * DESCRIPTORS; i++)
		handle = node_create_buffer(client.fd, GPU_PAGE_B);
	assert_int_equal(getdtablesize(), DESCRIPTORS);

	struct spin_flags *flags = node_map_buffer(client.fd, handle);
	pid_t child = fork_echo(flags);

	assert_int_equal(close(try_export(&client, handle)), 0);
	flags->released = true;
	assert_exits_cleanly(child);
	assert_true(flags->started);
	client_close(&client);
}

TEST(a_buffer_does_not_move_from_under_a_child)
{
	struct client client;

	open_crowded(&client);

	uint32_t handle = node_create_buffer(client.fd, GPU_PAGE_B);
	struct spin_flags *flags = node_map_buffer(client.fd, handle);
	pid_t child = fork_echo(flags);

	assert_int_equal(try_export(&client, handle), -EBUSY);
	flags->released = true;
	assert_exits_cleanly(child);
	assert_int_equal(close(try_export(&client, handle)), 0);
	assert_true(flags->started);
	client_close(&client);
}

TEST(parent_and_child_create_separate_buffers)
{
	struct client client;

	open_crowded(&client);
	node_create_buffer(client.fd, UINT64_C(1) << 30);
	node_create_buffer(client.fd, GPU_PAGE_B);

	pid_t child = fork_test_child();

	if (child)
		assert_exits_cleanly(child);

	uint32_t *words = node_map_buffer(client.fd, node_create_buffer(client.fd, GPU_PAGE_B));

	assert_int_equal(words[0]++, 0);
	if (!child)
		_exit(0);
	client_close(&client);
}

struct writer {
	volatile uint32_t *words;
	atomic_uint count;
	atomic_bool stop;
};

/* The race is the point. */
__attribute__((no_sanitize("thread"))) static void *keep_counting(void *argument)
{
	struct writer *writer = argument;

	for (; !writer->stop; writer->count++)
		writer->words[0]++;
	return NULL;
}

TEST(an_export_that_meets_a_write_keeps_it_or_fails)
{
	struct client client;
	pthread_t thread;

	open_crowded(&client);

	uint32_t handle = node_create_buffer(client.fd, 64 << 20);
	struct writer writer = { .words = node_map_buffer(client.fd, handle) };

	pthread_create(&thread, NULL, keep_counting, &writer);
	while (!writer.count)
		usleep(1000);

	int dma_buf = try_export(&client, handle);

	writer.stop = true;
	pthread_join(thread, NULL);
	if (dma_buf != -EBUSY) {
		assert_int_equal(close(dma_buf), 0);
		assert_int_equal(writer.words[0], writer.count);
	}
	client_close(&client);
}

TEST(the_shims_own_descriptors_cannot_be_replaced)
{
	struct client client;
	int refused = 0;

	open_crowded(&client);
	for (int fd = DESCRIPTORS / 2; fd < DESCRIPTORS / 2 + 4; fd++) {
		refused += (fd % 2 ? dup2(STDERR_FILENO, fd) : dup3(STDERR_FILENO, fd, 0)) < 0;
		close(fd);
	}
	assert_true(refused > 0);

	const struct spin_flags *flags =
		mmap(NULL, GPU_PAGE_B, PROT_READ, MAP_SHARED, client_export_flags(&client), 0);

	client.flags->started = true;
	assert_true(flags != MAP_FAILED && flags->started);
	client_close(&client);
}

/* Enough to go round the table of fences, which holds 2^20. */
static void make_many_fences(const struct client *client)
{
	enum {
		BATCH = 1 << 12
	};
	static uint32_t handles[BATCH];
	static uint64_t points[BATCH];
	uint32_t timeline = client_syncobj(client);

	for (uint64_t point = 0; point <= 1 << 20;) {
		for (int i = 0; i < BATCH; i++) {
			handles[i] = timeline;
			points[i] = ++point;
		}
		assert_int_equal(drmSyncobjTimelineSignal(client->fd, handles, points, BATCH), 0);
	}
}

TEST(an_old_fence_keeps_its_status)
{
	const struct drm_asahi_cmd_compute unmapped = { .cdm_ctrl_stream_base = GPU_PAGE_B };
	struct client client;

	client_open(&client);

	int failed = client_submit(&client, &unmapped, -1);

	assert_int_equal(poll_for(failed, POLLIN, PATIENCE_MS), POLLIN);

	uint32_t pending = client_syncobj(&client);

	assert_int_equal(client_try_submit(&client, &client.spin, 0, pending, 0), 0);
	make_many_fences(&client);

	int job = syncobj_to_sync_file(&client, pending);

	assert_int_equal(sync_file_status(job), 0);
	client.flags->released = true;
	assert_int_equal(sync_file_finish(job), 1);
	assert_int_equal(sync_file_finish(failed), -EIO);
	client_close(&client);
}

TEST(a_childs_handle_is_never_taken_for_the_parents)
{
	struct client client;

	client_open(&client);

	pid_t child = fork_test_child();

	if (!child) {
		client.flags->started = node_create_buffer(client.fd, GPU_PAGE_B);
		_exit(0);
	}
	assert_exits_cleanly(child);
	assert_int_not_equal(node_create_buffer(client.fd, GPU_PAGE_B), client.flags->started);
	assert_int_equal(try_export(&client, client.flags->started), -ENOENT);
	client_close(&client);
}

/* The other half of the next test. Gives its new handle on standard input, or 0 for a failure. */
static int heir_main(void)
{
	uint32_t handle = node_create_buffer(STDIN_FILENO, GPU_PAGE_B);

	return drmCloseBufferHandle(STDIN_FILENO, 1) == 0 || handle > UINT8_MAX ? 0 : (int)handle;
}

TEST(nor_is_one_from_before_exec)
{
	struct client client;
	int status;

	client_open(&client);

	pid_t child = fork_test_child();

	if (!child) {
		dup2(client.fd, STDIN_FILENO);
		execl("/proc/self/exe", "heir", "--heir", NULL);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WEXITSTATUS(status) > 1);
	for (int i = 0; i < UINT8_MAX; i++)
		assert_int_not_equal(node_create_buffer(client.fd, GPU_PAGE_B),
				     WEXITSTATUS(status));
	client_close(&client);
}

enum {
	FOREIGN_SYNC_FILE = 20,
	FOREIGN_SYNCOBJ,
	FOREIGN_DMA_BUF,
};

/* The other half of the next test, under another `agxkit sim`. Memory alone can be shared. */
static int stranger_main(void)
{
	struct pollfd dma_buf = { .fd = FOREIGN_DMA_BUF, .events = POLLIN };
	struct client client;
	uint32_t handle;

	client_open(&client);
	assert_int_not_equal(
		drmSyncobjImportSyncFile(client.fd, client_syncobj(&client), FOREIGN_SYNC_FILE), 0);
	assert_int_equal(
		ioctl(FOREIGN_SYNC_FILE, SYNC_IOC_FILE_INFO, &(struct sync_file_info){ 0 }), -1);
	assert_int_not_equal(drmSyncobjFDToHandle(client.fd, FOREIGN_SYNCOBJ, &handle), 0);
	assert_int_equal(ioctl(FOREIGN_DMA_BUF, DMA_BUF_IOCTL_SYNC,
			       &(struct dma_buf_sync){ DMA_BUF_SYNC_READ }),
			 -1);
	assert_int_equal(poll(&dma_buf, 1, 0), -1);
	assert_int_equal(drmPrimeFDToHandle(client.fd, FOREIGN_DMA_BUF, &handle), 0);
	client_close(&client);
	puts("the stranger was refused");
	return 0;
}

TEST(a_pending_fence_from_another_run_is_not_taken_as_signalled)
{
	char *self = realpath("/proc/self/exe", NULL),
	     *agxkit = xasprintf("%.*s/agxkit", (int)(strrchr(self, '/') - self), self);
	struct client client;
	int syncobj;

	client_open(&client);

	int job = client_spin(&client), dma_buf = client_export_flags(&client);

	dma_buf_attach_fence(dma_buf, DMA_BUF_SYNC_WRITE, job);
	assert_int_equal(drmSyncobjHandleToFD(client.fd, client_syncobj(&client), &syncobj), 0);

	pid_t child = fork_test_child();

	if (!child) {
		dup2(job, FOREIGN_SYNC_FILE);
		dup2(syncobj, FOREIGN_SYNCOBJ);
		dup2(dma_buf, FOREIGN_DMA_BUF);
		execl(agxkit, agxkit, "sim", "--chip", "G13S", "--", self, "--stranger", NULL);
		_exit(EXIT_FAILURE);
	}
	assert_int_equal(waitpid(child, NULL, 0), child);
	client.flags->released = true;
	assert_int_equal(sync_file_finish(job), 1);
	close(syncobj);
	close(dma_buf);
	free(agxkit);
	free(self);
	client_close(&client);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_old_fence_keeps_its_status),
		cmocka_unit_test(a_childs_handle_is_never_taken_for_the_parents),
		cmocka_unit_test(nor_is_one_from_before_exec),
		cmocka_unit_test(half_a_million_bound_buffers_fit),
		cmocka_unit_test(more_buffers_can_be_mapped_than_a_process_has_mappings),
		cmocka_unit_test(a_child_still_shares_a_late_buffer_once_it_is_exported),

		/* These lower the hard limit, for good. */
		cmocka_unit_test(a_closed_buffer_keeps_its_pages_only_while_it_is_mapped),
		cmocka_unit_test(a_buffer_does_not_move_from_under_a_child),
		cmocka_unit_test(parent_and_child_create_separate_buffers),
		cmocka_unit_test(an_export_that_meets_a_write_keeps_it_or_fails),
		cmocka_unit_test(the_shims_own_descriptors_cannot_be_replaced),
	};

	/* It fails the run that it is in, so tests/sim/test_sim_limits.py runs it apart. */
	const struct CMUnitTest foreign[] = {
		cmocka_unit_test(a_pending_fence_from_another_run_is_not_taken_as_signalled),
	};

	if (argc == 2 && !strcmp(argv[1], "--foreign"))
		return cmocka_run_group_tests(foreign, NULL, NULL);
	if (argc == 2 && !strcmp(argv[1], "--heir"))
		return heir_main();
	if (argc == 2 && !strcmp(argv[1], "--stranger"))
		return stranger_main();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
