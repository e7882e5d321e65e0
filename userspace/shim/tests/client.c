// SPDX-License-Identifier: MIT
#include "shim/tests/client.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isa/isa.h"

static const char spin_source[] = "mov_imm16 r0l, 0\n"
				  "mov_imm32 r1, 1\n"
				  "device_store r1, du0, 1, format=i32, mask=1, coherent=3\n"
				  "top: device_load r2, du0, 0, format=i32, mask=1, coherent=3\n"
				  "wait\n"
				  "while_icmp r2, 0, icond=eq, nest=1\n"
				  "jmp_any distance=top\n"
				  "pop_exec nest=1\n"
				  "stop\n";

static struct error error;

#define check(ok)                                                                                  \
	do {                                                                                       \
		if (!(ok))                                                                         \
			fail_msg("%s", error.text);                                                \
	} while (0)

static struct drm_asahi_cmd_compute build_spin(struct client *client)
{
	const uint64_t flags_va = client->flag_buffer->va;
	const struct cmd_grid one_thread = { .threads = { 1, 1, 1 }, .workgroup = { 1, 1, 1 } };
	struct cmd_stream stream = { .pool = &client->data };
	size_t size_B;
	uint8_t *code = isa_assemble("spin", spin_source, &size_B, &error);

	check(code);

	const struct cmd_shader shader = {
		.kind = CMD_SHADER_COMPUTE,
		.code = cmd_pool_upload(&client->usc, code, size_B),
		.register_halves = 8,
		.uniforms[0].va = cmd_pool_upload(&client->data, &flags_va, sizeof(flags_va)),
		.uniforms[0].size_halves = sizeof(flags_va) / sizeof(uint16_t),
	};
	struct cmd_usc usc = cmd_usc_build(&client->usc, &shader);

	free(code);
	cmd_cdm_launch(&stream, &usc, &one_thread);
	return cmd_cdm_finish(&stream);
}

void client_open(struct client *client)
{
	check(gpu_device_open(&client->device, NULL, &error));
	check(gpu_vm_create(&client->vm, &client->device, &error));
	check(gpu_queue_create(&client->queue, &client->vm, &error));
	client->fd = client->device.fd;
	client->flag_buffer = gpu_buffer_create(&client->vm, sizeof(*client->flags),
						GPU_BUFFER_SHAREABLE, &error);
	check(client->flag_buffer);
	client->flags = client->flag_buffer->map;

	cmd_pool_init(&client->data, &client->vm, 0);
	cmd_pool_init(&client->usc, &client->vm, GPU_BUFFER_USC);
	client->spin = build_spin(client);
	client->nothing = cmd_cdm_finish(&(struct cmd_stream){ .pool = &client->data });
	check(cmd_pool_check(&client->data, &error) && cmd_pool_check(&client->usc, &error));
}

void client_close(struct client *client)
{
	cmd_pool_finish(&client->usc);
	cmd_pool_finish(&client->data);
	if (client->flag_buffer)
		gpu_buffer_destroy(client->flag_buffer);
	gpu_queue_destroy(&client->queue);
	gpu_vm_destroy(&client->vm);
	gpu_device_close(&client->device);
}

uint32_t node_create_buffer(int fd, uint64_t size_B)
{
	struct drm_asahi_gem_create args = { .size = size_B };

	assert_int_equal(drmIoctl(fd, DRM_IOCTL_ASAHI_GEM_CREATE, &args), 0);
	return args.handle;
}

void *node_map_buffer(int fd, uint32_t handle)
{
	struct drm_asahi_gem_mmap_offset args = { .handle = handle };

	assert_int_equal(drmIoctl(fd, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &args), 0);

	void *words = mmap(NULL, GPU_PAGE_B, PROT_READ | PROT_WRITE, MAP_SHARED, fd, args.offset);

	assert_true(words != MAP_FAILED);
	return words;
}

/* qemu-user accepts MADV_REMOVE and does nothing. ThreadSanitizer keeps its shadow of a page. */
bool pages_can_be_given_back(void)
{
#ifdef __SANITIZE_THREAD__
	return false;
#endif
	uint8_t *page =
		mmap(NULL, GPU_PAGE_B, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	page[0] = 1;
	assert_int_equal(madvise(page, GPU_PAGE_B, MADV_REMOVE), 0);

	bool removed = !page[0];

	munmap(page, GPU_PAGE_B);
	return removed;
}

uint32_t client_syncobj(const struct client *client)
{
	uint32_t handle;

	assert_int_equal(drmSyncobjCreate(client->fd, 0, &handle), 0);
	return handle;
}

int client_try_submit(const struct client *client, const struct drm_asahi_cmd_compute *command,
		      uint32_t in, uint32_t out, uint64_t out_point)
{
	const struct drm_asahi_sync syncs[] = {
		{ .handle = in },
		{ out_point ? DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ : DRM_ASAHI_SYNC_SYNCOBJ, out,
		  out_point },
	};
	struct gpu_commands commands = { 0 };

	gpu_commands_add_compute(&commands, command);

	struct drm_asahi_submit submit = {
		.syncs = (uintptr_t)&syncs[!in],
		.in_sync_count = !!in,
		.out_sync_count = 1,
		.cmdbuf = (uintptr_t)commands.bytes.items,
		.cmdbuf_size = commands.bytes.count,
		.queue_id = client->queue.id,
	};
	int err = drmIoctl(client->fd, DRM_IOCTL_ASAHI_SUBMIT, &submit) ? errno : 0;

	vec_free(&commands.bytes);
	return err;
}

int syncobj_to_sync_file(const struct client *client, uint32_t syncobj)
{
	int fd;

	assert_int_equal(drmSyncobjExportSyncFile(client->fd, syncobj, &fd), 0);
	return fd;
}

int client_submit(const struct client *client, const struct drm_asahi_cmd_compute *command,
		  int in_sync_file)
{
	uint32_t syncobj = client_syncobj(client);
	bool waits = in_sync_file >= 0;

	/* It becomes a timeline's point, since a queue does not wait for its own bare fence. */
	if (waits) {
		assert_int_equal(drmSyncobjImportSyncFile(client->fd, syncobj, in_sync_file), 0);
		assert_int_equal(drmSyncobjTransfer(client->fd, syncobj, 1, syncobj, 0, 0), 0);
	}
	assert_int_equal(client_try_submit(client, command, waits ? syncobj : 0, syncobj, 0), 0);

	int fd = syncobj_to_sync_file(client, syncobj);

	drmSyncobjDestroy(client->fd, syncobj);
	return fd;
}

int client_spin(const struct client *client)
{
	client->flags->released = client->flags->started = false;

	int fd = client_submit(client, &client->spin, -1);

	for (int ms = 0; !client->flags->started; ms++) {
		assert_true(ms < PATIENCE_MS);
		assert_true(sync_file_status(fd) == 0 || client->flags->started);
		usleep(1000);
	}
	return fd;
}

int client_export_flags(const struct client *client)
{
	int dma_buf;

	assert_int_equal(
		drmPrimeHandleToFD(client->fd, client->flag_buffer->handle, DRM_RDWR, &dma_buf), 0);
	return dma_buf;
}

void client_bind(const struct client *client, uint32_t handle, uint64_t address)
{
	struct drm_asahi_gem_bind_op op = {
		.flags = DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE,
		.handle = handle,
		.range = GPU_PAGE_B,
		.addr = address,
	};
	struct drm_asahi_vm_bind bind = { client->vm.id, 1, sizeof(op), 0, (uintptr_t)&op };

	assert_int_equal(drmIoctl(client->fd, DRM_IOCTL_ASAHI_VM_BIND, &bind), 0);
}

void client_bind_as_flags(const struct client *client, uint32_t handle)
{
	client_bind(client, handle, client->flag_buffer->va);
}

void client_run_on_dma_buf(struct client *client, int dma_buf, struct spin_flags *mapped)
{
	uint32_t handle;

	assert_int_equal(drmPrimeFDToHandle(client->fd, dma_buf, &handle), 0);
	client_bind_as_flags(client, handle);
	client->flags = mapped;

	int job = client_spin(client);

	mapped->released = true;
	assert_int_equal(sync_file_finish(job), 1);
}

int sync_file_status(int fd)
{
	struct sync_file_info info = { 0 };

	assert_int_equal(ioctl(fd, SYNC_IOC_FILE_INFO, &info), 0);
	return info.status;
}

int sync_file_finish(int fd)
{
	assert_int_equal(poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, PATIENCE_MS), 1);

	int status = sync_file_status(fd);

	close(fd);
	return status;
}

void dma_buf_attach_fence(int dma_buf, uint32_t access, int sync_file)
{
	struct dma_buf_import_sync_file args = { .flags = access, .fd = sync_file };

	assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &args), 0);
}

short poll_for(int fd, short events, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = events };
	int ready = poll(&entry, 1, timeout_ms);

	assert_int_equal(ready, !!entry.revents);
	return entry.revents;
}

void assert_exits_cleanly(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

pid_t fork_test_child(void)
{
	fflush(NULL);

	pid_t child = fork();

	assert_true(child >= 0);
	if (!child)
		setenv("CMOCKA_TEST_ABORT", "1", true);
	return child;
}
