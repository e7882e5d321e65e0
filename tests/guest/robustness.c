// SPDX-License-Identifier: MIT
/* vagx when its daemon or device goes away, and its guards against users. Only for the guest. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/dma-buf.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shared/vagx_serve.h"
#include "shim/tests/client.h"

#include <drm/vgem_drm.h>

#define PARAMETERS "/sys/module/vagx/parameters/"
#define DRIVER "/sys/bus/platform/drivers/vagx/"
#define NOBODY 65534

/* Runs a line of shell that may use the guest's functions. */
static void shell(const char *line)
{
	pid_t child = fork_test_child();

	if (!child) {
		execlp("bash", "bash", "-ec", ". tools/vm/guest.sh; eval \"$0\"", line, NULL);
		_exit(EXIT_FAILURE);
	}
	assert_exits_cleanly(child);
}

struct backlog {
	int running, queued, blocked;
};

static struct backlog submit_backlog(const struct client *client)
{
	struct backlog jobs = { .running = client_spin(client) };

	jobs.queued = client_submit(client, &client->nothing, -1);
	jobs.blocked = client_submit(client, &client->nothing, jobs.queued);
	return jobs;
}

static void assert_backlog_fails(struct backlog jobs, int err)
{
	assert_int_equal(sync_file_finish(jobs.running), -err);
	assert_int_equal(sync_file_finish(jobs.queued), -err);
	assert_int_equal(sync_file_finish(jobs.blocked), -err);
}

static void assert_works(const struct client *client)
{
	int job = client_spin(client);

	client->flags->released = true;
	assert_int_equal(sync_file_finish(job), 1);
}

static int submit_errno(const struct client *client)
{
	return client_try_submit(client, &client->nothing, 0, client->queue.syncobj, 0);
}

TEST(killing_the_daemon_fails_every_job_and_a_new_one_takes_over)
{
	struct client client;

	client_open(&client);

	struct backlog jobs = submit_backlog(&client);

	shell("serve_stop");
	assert_backlog_fails(jobs, ENODEV);
	assert_int_equal(submit_errno(&client), ENODEV);
	shell("serve_start");
	assert_works(&client);
	client_close(&client);
}

TEST(no_op_completion_needs_no_daemon)
{
	struct client client;

	shell("serve_stop; echo Y >" PARAMETERS "noop");
	client_open(&client);
	assert_int_equal(sync_file_finish(client_submit(&client, &client.spin, -1)), 1);
	assert_false(client.flags->started);
	client_close(&client);
	shell("echo N >" PARAMETERS "noop; serve_start");
}

TEST(the_watchdog_stops_a_hung_job_and_spares_the_next)
{
	struct client client;

	client_open(&client);
	shell("echo 3000 >" PARAMETERS "timeout_ms");

	struct backlog jobs = submit_backlog(&client);

	assert_int_equal(sync_file_finish(jobs.running), -ETIMEDOUT);
	assert_int_equal(sync_file_finish(jobs.queued), 1);
	assert_int_equal(sync_file_finish(jobs.blocked), 1);
	shell("echo 60000 >" PARAMETERS "timeout_ms");
	client_close(&client);
}

TEST(a_stalled_daemon_times_out_every_job_and_can_resume)
{
	struct client client;

	client_open(&client);
	shell("echo 3000 >" PARAMETERS "timeout_ms; kill -STOP $(serve_pid);"
	      "wait_for grep -q stopped /proc/$(serve_pid)/status");

	struct backlog jobs = { .running = client_submit(&client, &client.spin, -1) };

	jobs.queued = client_submit(&client, &client.nothing, -1);
	jobs.blocked = client_submit(&client, &client.nothing, jobs.queued);
	assert_backlog_fails(jobs, ETIMEDOUT);

	/* And again, in the middle of a command. */
	shell("kill -CONT $(serve_pid); echo 10000 >" PARAMETERS "timeout_ms");
	jobs = submit_backlog(&client);
	shell("kill -STOP $(serve_pid); echo 500 >" PARAMETERS "timeout_ms");
	assert_backlog_fails(jobs, ETIMEDOUT);

	shell("echo 60000 >" PARAMETERS "timeout_ms; kill -CONT $(serve_pid)");
	assert_works(&client);
	client_close(&client);
}

/* We are the daemon here: one that takes a command, maps its memory and never answers. */
static int become_daemon(const struct vagx_serve_control **control)
{
	int fd = open("/dev/" VAGX_SERVE_NAME, O_RDWR | O_CLOEXEC);
	struct vagx_serve_attach attach = { .version = VAGX_SERVE_VERSION };

	assert_int_equal(ioctl(fd, VAGX_SERVE_ATTACH, &attach), 0);
	*control = mmap(NULL, sizeof(**control), PROT_READ, MAP_SHARED, fd, 0);
	assert_true(*control != MAP_FAILED);
	return fd;
}

TEST(one_timeout_revokes_a_stalled_daemons_memory_and_ends_a_whole_chain)
{
	const struct vagx_serve_control *control;
	struct client client;
	int chain[8];

	shell("serve_stop");
	client_open(&client);

	int daemon = become_daemon(&control);
	struct vagx_serve_map map = { .address = client.flag_buffer->va };

	for (size_t i = 0; i < ARRAY_SIZE(chain); i++)
		chain[i] = client_submit(&client, &client.nothing, i ? chain[i - 1] : -1);

	/* Only the command taken here gets the short timeout: we would not outwait another. */
	shell("echo 3000 >" PARAMETERS "timeout_ms");
	assert_int_equal(ioctl(daemon, VAGX_SERVE_NEXT, &(struct vagx_serve_command){ 0 }), 0);
	assert_int_equal(ioctl(daemon, VAGX_SERVE_MAP, &map), 0);

	uint32_t epoch = control->epoch;

	shell("echo 600000 >" PARAMETERS "timeout_ms");
	for (size_t i = 0; i < ARRAY_SIZE(chain); i++)
		assert_int_equal(sync_file_finish(chain[i]), -ETIMEDOUT);
	assert_int_not_equal(control->epoch, epoch);
	assert_int_equal(ioctl(daemon, VAGX_SERVE_MAP, &map), -1);

	munmap((void *)(uintptr_t)map.pointer, map.size);
	munmap((void *)control, sizeof(*control));
	close(daemon);
	shell("echo 60000 >" PARAMETERS "timeout_ms; serve_start");
	assert_works(&client);
	client_close(&client);
}

TEST(unbinding_fails_every_job_and_leaves_buffers_usable)
{
	struct client client, fresh;
	int dma_buf;

	client_open(&client);
	assert_int_equal(drmPrimeHandleToFD(client.fd, client.flag_buffer->handle, 0, &dma_buf), 0);

	struct backlog jobs = submit_backlog(&client);

	shell("echo vagx >" DRIVER "unbind; wait_for has_exited $(serve_pid)");
	assert_backlog_fails(jobs, ENODEV);
	assert_int_equal(submit_errno(&client), ENODEV);
	assert_true(client.flags->started);

	shell("echo vagx >" DRIVER "bind; vagx_open_up; serve_start");
	client_open(&fresh);
	assert_int_equal(drmPrimeFDToHandle(fresh.fd, dma_buf, &(uint32_t){ 0 }), 0);
	assert_works(&fresh);
	close(dma_buf);
	client_close(&client);
	client_close(&fresh);
}

TEST(a_job_writes_to_another_drivers_read_only_dma_buf)
{
	int vgem = open("/dev/dri/card0", O_RDWR | O_CLOEXEC), dma_buf;
	struct drm_mode_create_dumb dumb = { .width = 64, .height = 64, .bpp = 32 };
	struct client client;

	assert_int_equal(drmIoctl(vgem, DRM_IOCTL_MODE_CREATE_DUMB, &dumb), 0);

	struct drm_mode_map_dumb map = { .handle = dumb.handle };

	assert_int_equal(drmIoctl(vgem, DRM_IOCTL_MODE_MAP_DUMB, &map), 0);
	assert_int_equal(drmPrimeHandleToFD(vgem, dumb.handle, 0, &dma_buf), 0);

	void *flags = mmap(NULL, dumb.size, PROT_READ | PROT_WRITE, MAP_SHARED, vgem, map.offset);

	client_open(&client);
	client_run_on_dma_buf(&client, dma_buf, flags);

	/* The core dump reads it too. */
	strcpy((char *)flags + sizeof(struct spin_flags), "foreign marker");
	shell("wait_for dismiss_dumps");
	assert_int_equal(
		sync_file_finish(client_submit(
			&client,
			&(struct drm_asahi_cmd_compute){ .cdm_ctrl_stream_base = GPU_PAGE_B }, -1)),
		-EIO);
	shell("grep -aq 'foreign marker' $(dumps)");
	client_close(&client);
	munmap(flags, dumb.size);
	close(dma_buf);
	close(vgem);
}

/* The job is then all that is left of its file and of the device. */
TEST(a_job_that_waits_for_another_driver_survives_unbinding)
{
	int vgem = open("/dev/dri/card0", O_RDWR | O_CLOEXEC), dma_buf;
	struct drm_mode_create_dumb dumb = { .width = 64, .height = 64, .bpp = 32 };
	struct client client;

	assert_int_equal(drmIoctl(vgem, DRM_IOCTL_MODE_CREATE_DUMB, &dumb), 0);
	assert_int_equal(drmPrimeHandleToFD(vgem, dumb.handle, DRM_RDWR, &dma_buf), 0);
	client_open(&client);

	struct drm_vgem_fence_attach attach = { .handle = dumb.handle, .flags = VGEM_FENCE_WRITE };
	struct dma_buf_export_sync_file foreign = { .flags = DMA_BUF_SYNC_READ };

	assert_int_equal(drmIoctl(vgem, DRM_IOCTL_VGEM_FENCE_ATTACH, &attach), 0);
	assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &foreign), 0);

	int job = client_submit(&client, &client.nothing, foreign.fd);

	client_close(&client);
	assert_int_equal(sync_file_status(job), 0);
	shell("echo vagx >" DRIVER "unbind");
	close(vgem); /* which signals its fences */
	assert_true(sync_file_finish(job) < 0);
	close(foreign.fd);
	close(dma_buf);
	shell("echo vagx >" DRIVER "bind; vagx_open_up; serve_start");
}

static void try_as_nobody(uint64_t victims_address, uint64_t victims_offset,
			  uint32_t victims_handle)
{
	struct client client;
	struct gpu_device device;
	struct error error;
	int dma_buf;

	assert_int_equal(setgroups(0, NULL) | setgid(NOBODY) | setuid(NOBODY), 0);
	assert_int_equal(open("/dev/vagx", O_RDWR), -1);
	assert_int_equal(errno, EPERM);
	assert_int_equal(open("/sys/kernel/debug/dri/vagx/vms", O_RDONLY), -1);

	assert_true(gpu_device_open(&device, NULL, &error));
	assert_true(mmap(NULL, GPU_PAGE_B, PROT_READ, MAP_SHARED, device.fd, victims_offset) ==
		    MAP_FAILED);
	assert_int_equal(errno, EACCES);
	assert_int_not_equal(drmPrimeHandleToFD(device.fd, victims_handle, 0, &dma_buf), 0);

	/* Its own jobs run, but one that stores to the victim's address finds nothing there. */
	client_open(&client);
	assert_works(&client);
	assert_int_equal(client.flag_buffer->va, victims_address);
	gpu_buffer_destroy(client.flag_buffer);
	assert_int_equal(sync_file_finish(client_submit(&client, &client.spin, -1)), -EIO);
}

TEST(a_user_reaches_neither_the_daemons_device_nor_anothers_memory)
{
	struct client victim;

	client_open(&victim);
	assert_works(&victim);
	victim.flags->started = false;

	struct drm_asahi_gem_mmap_offset map = { .handle = victim.flag_buffer->handle };

	assert_int_equal(drmIoctl(victim.fd, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &map), 0);

	/* Even if the node's mode is wrong. */
	assert_int_equal(chmod("/dev/vagx", 0666), 0);

	pid_t child = fork_test_child();

	if (!child) {
		try_as_nobody(victim.flag_buffer->va, map.offset, map.handle);
		_exit(EXIT_SUCCESS);
	}
	assert_exits_cleanly(child);
	assert_int_equal(chmod("/dev/vagx", 0600), 0);
	assert_false(victim.flags->started);
	client_close(&victim);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(killing_the_daemon_fails_every_job_and_a_new_one_takes_over),
		cmocka_unit_test(no_op_completion_needs_no_daemon),
		cmocka_unit_test(the_watchdog_stops_a_hung_job_and_spares_the_next),
		cmocka_unit_test(a_stalled_daemon_times_out_every_job_and_can_resume),
		cmocka_unit_test(
			one_timeout_revokes_a_stalled_daemons_memory_and_ends_a_whole_chain),
		cmocka_unit_test(a_job_writes_to_another_drivers_read_only_dma_buf),
		cmocka_unit_test(unbinding_fails_every_job_and_leaves_buffers_usable),
		cmocka_unit_test(a_job_that_waits_for_another_driver_survives_unbinding),
		cmocka_unit_test(a_user_reaches_neither_the_daemons_device_nor_anothers_memory),
	};

	if (access("/run/share/vagx.ko", F_OK) != 0) {
		fputs("this program runs only in the guest of tools/vm/run\n", stderr);
		return EXIT_FAILURE;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
