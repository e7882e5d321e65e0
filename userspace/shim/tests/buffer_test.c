// SPDX-License-Identifier: MIT
/* Files and buffers, as whole programs use them. These pass on vagx too, which keeps us honest. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/tests/client.h"
#include "util/waive.h"

#define SLACK_KIB 16384

static int export(int fd, uint32_t handle)
{
	int dma_buf;

	assert_int_equal(drmPrimeHandleToFD(fd, handle, DRM_RDWR, &dma_buf), 0);
	return dma_buf;
}

static int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

TEST(libdrm_finds_a_platform_device)
{
	struct client client;
	drmDevicePtr by_fd, by_number;
	struct stat info;

	client_open(&client);
	assert_int_equal(fstat(client.fd, &info), 0);
	assert_true(S_ISCHR(info.st_mode));
	assert_int_equal(drmGetNodeTypeFromFd(client.fd), DRM_NODE_RENDER);
	assert_int_equal(drmGetDevice2(client.fd, 0, &by_fd), 0);
	assert_int_equal(drmGetDeviceFromDevId(info.st_rdev, 0, &by_number), 0);
	assert_int_equal(by_fd->bustype, DRM_BUS_PLATFORM);
	assert_true(drmDevicesEqual(by_fd, by_number));

	char *name = drmGetDeviceNameFromFd2(client.fd);

	assert_string_equal(name, by_fd->nodes[DRM_NODE_RENDER]);
	free(name);
	drmFreeDevice(&by_fd);
	drmFreeDevice(&by_number);
	client_close(&client);
}

TEST(every_way_of_listing_finds_a_render_node)
{
	DIR *folder = opendir("/dev/dri");
	struct dirent *entry, **entries;
	glob_t found;

	while ((entry = readdir(folder)) && strcmp(entry->d_name, "renderD128") != 0)
		;
	assert_non_null(entry);
	assert_int_equal(entry->d_type, DT_CHR);
	closedir(folder);

	assert_int_equal(glob("/dev/dri/renderD*", 0, NULL, &found), 0);
	assert_string_equal(found.gl_pathv[0], "/dev/dri/renderD128");
	globfree(&found);

	int count = scandir("/dev/dri", &entries, NULL, alphasort);

	assert_true(count > 0);
	assert_memory_equal(entries[count - 1]->d_name, "renderD", strlen("renderD"));
	while (count)
		free(entries[--count]);
	free(entries);
}

TEST(a_duplicate_shares_handles_and_another_open_does_not)
{
	struct gpu_device first, second;
	struct error error;

	assert_true(gpu_device_open(&first, NULL, &error));
	assert_true(gpu_device_open(&second, NULL, &error));

	uint32_t handle = node_create_buffer(first.fd, GPU_PAGE_B);
	int copy = fcntl(first.fd, F_DUPFD_CLOEXEC, 100);

	gpu_device_close(&first);
	assert_int_not_equal(drmCloseBufferHandle(second.fd, handle), 0);
	assert_int_equal(drmCloseBufferHandle(copy, handle), 0);
	close(copy);
	gpu_device_close(&second);
}

TEST(closing_releases_every_descriptor)
{
	struct gpu_device device;
	struct error error;
	int before = count_descriptors();

	for (int i = 0; i < 50; i++) {
		assert_true(gpu_device_open(&device, NULL, &error));
		node_create_buffer(device.fd, GPU_PAGE_B);
		gpu_device_close(&device);
	}
	assert_int_equal(count_descriptors(), before);
}

TEST(ten_thousand_buffers_fit_under_1024_descriptors)
{
	enum {
		COUNT = 10000
	};
	static uint32_t handles[COUNT], *maps[COUNT];
	struct rlimit limit;
	struct client client;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = 1024;
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	client_open(&client);
	for (int i = 0; i < COUNT; i++) {
		handles[i] = node_create_buffer(client.fd, GPU_PAGE_B);
		maps[i] = node_map_buffer(client.fd, handles[i]);
		maps[i][0] = i;
	}

	/* Each stays one piece of memory when it is exported. */
	for (int i = COUNT - 1; i >= 0; i -= COUNT / 4) {
		int dma_buf = export(client.fd, handles[i]);
		uint32_t *view =
			mmap(NULL, GPU_PAGE_B, PROT_WRITE | PROT_READ, MAP_SHARED, dma_buf, 0);

		assert_int_equal(view[0], i);
		view[1] = ~i;
		assert_int_equal(maps[i][1], (uint32_t)~i);
		munmap(view, GPU_PAGE_B);
		close(dma_buf);
	}

	/* An untouched one still costs no memory. */
	struct rusage before, after;

	getrusage(RUSAGE_SELF, &before);
	close(export(client.fd, node_create_buffer(client.fd, 4L * SLACK_KIB << 10)));
	getrusage(RUSAGE_SELF, &after);
	if (pages_can_be_given_back())
		assert_true(after.ru_maxrss < before.ru_maxrss + SLACK_KIB);

	for (int i = 0; i < COUNT; i++) {
		assert_int_equal(maps[i][0], i);
		munmap(maps[i], GPU_PAGE_B);
	}
	client_close(&client);
}

TEST(the_lowest_free_handle_comes_next)
{
	enum {
		COUNT = 61,
		STEP = 23
	};
	struct gpu_device device;
	struct error error;

	assert_true(gpu_device_open(&device, NULL, &error));
	for (int round = 0; round < 2; round++) {
		for (uint32_t i = 0; i < COUNT; i++)
			assert_int_equal(node_create_buffer(device.fd, GPU_PAGE_B), i + 1);
		for (uint32_t i = 0; i < COUNT; i++)
			assert_int_equal(drmCloseBufferHandle(device.fd, i * STEP % COUNT + 1), 0);
	}
	gpu_device_close(&device);
}

TEST(an_untouched_buffer_costs_no_memory)
{
	struct client client;
	struct rusage before, after;
	const uint64_t size_B = UINT64_C(64) << 30;

	client_open(&client);
	getrusage(RUSAGE_SELF, &before);

	int dma_buf = export(client.fd, node_create_buffer(client.fd, size_B));
	uint8_t *bytes = mmap(NULL, size_B, PROT_READ | PROT_WRITE, MAP_SHARED, dma_buf, 0);

	assert_true(bytes != MAP_FAILED);
	bytes[size_B - 1] = 1;
	getrusage(RUSAGE_SELF, &after);
	assert_int_equal(lseek(dma_buf, 0, SEEK_END), size_B);
	assert_true(after.ru_maxrss < before.ru_maxrss + SLACK_KIB);
	munmap(bytes, size_B);
	close(dma_buf);
	client_close(&client);
}

TEST(a_job_writes_to_a_buffer_that_was_exported_read_only)
{
	struct client owner, client;
	int dma_buf;

	client_open(&owner);
	client_open(&client);
	assert_int_equal(drmPrimeHandleToFD(owner.fd, owner.flag_buffer->handle, 0, &dma_buf), 0);
	client_run_on_dma_buf(&client, dma_buf, owner.flags);
	close(dma_buf);
	client_close(&client);
	client_close(&owner);
}

TEST(a_mapping_outlives_its_handle_and_file)
{
	struct client client;

	client_open(&client);

	uint32_t *words = node_map_buffer(client.fd, node_create_buffer(client.fd, GPU_PAGE_B));

	words[0] = 7;
	client_close(&client);
	assert_int_equal(words[0], 7);
	munmap(words, GPU_PAGE_B);
}

TEST(closing_a_buffer_faults_the_job_that_is_using_it)
{
	struct client client;

	client_open(&client);

	int job = client_spin(&client);

	sim_waive("unbound-in-flight");
	gpu_buffer_destroy(client.flag_buffer);
	sim_waive("");
	client.flag_buffer = NULL;
	assert_int_equal(sync_file_finish(job), -EIO);
	assert_int_equal(sync_file_finish(client_submit(&client, &client.nothing, -1)), 1);
	client_close(&client);
}

static void *churn(void *argument)
{
	const struct client *client = argument;

	for (uint32_t i = 0; i < 50; i++) {
		uint32_t handle = node_create_buffer(client->fd, GPU_PAGE_B),
			 *words = node_map_buffer(client->fd, handle);

		assert_int_equal(words[0], 0);
		words[0] = handle;
		assert_int_equal(sync_file_finish(client_submit(client, &client->nothing, -1)), 1);
		assert_int_equal(words[0], handle);
		munmap(words, GPU_PAGE_B);
		assert_int_equal(drmCloseBufferHandle(client->fd, handle), 0);
	}
	return NULL;
}

/*
 * After a fork among threads, ThreadSanitizer cannot follow the thread that a submit starts, and
 * AddressSanitizer's allocator may be locked for good.
 */
static bool child_can_work(const struct client *client)
{
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
	return drmGetCap(client->fd, DRM_CAP_SYNCOBJ, &(uint64_t){ 0 }) == 0;
#else
	return sync_file_finish(client_submit(client, &client->nothing, -1)) == 1;
#endif
}

TEST(threads_share_a_file_while_it_forks)
{
	pthread_t threads[4];
	struct client client;

	client_open(&client);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_create(&threads[i], NULL, churn, &client);
	for (int i = 0; i < 5; i++) {
		pid_t child = fork_test_child();

		if (!child)
			_exit(!child_can_work(&client));
		assert_exits_cleanly(child);
	}
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	client_close(&client);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libdrm_finds_a_platform_device),
		cmocka_unit_test(every_way_of_listing_finds_a_render_node),
		cmocka_unit_test(a_duplicate_shares_handles_and_another_open_does_not),
		cmocka_unit_test(closing_releases_every_descriptor),
		cmocka_unit_test(the_lowest_free_handle_comes_next),
		cmocka_unit_test(an_untouched_buffer_costs_no_memory),
		cmocka_unit_test(a_job_writes_to_a_buffer_that_was_exported_read_only),
		cmocka_unit_test(a_mapping_outlives_its_handle_and_file),
		cmocka_unit_test(closing_a_buffer_faults_the_job_that_is_using_it),
		cmocka_unit_test(threads_share_a_file_while_it_forks),
		cmocka_unit_test(ten_thousand_buffers_fit_under_1024_descriptors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
