// SPDX-License-Identifier: MIT
/* Programs that are hard to trace: `traced-client CASE`, for test_trace_*.py. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "drm/gpu.h"

#define SECRET "hunter2-hunter2-"
#define MARK "written-by-the-case"
#define TERMINATE 0x40000000
#define BUFFER_B (1 << 20)
#define MARK_AT_B (BUFFER_B / 2 + 4090) /* across two host pages */

/* More than it takes the tracer to stop looking at a buffer that does not change. */
#define QUIET_SUBMITS 20

#define REQUIRE(condition) require(condition, #condition)
#define POINTER(object) ((uintptr_t)(object))

static struct gpu_device device;
static struct gpu_vm vm;
static struct gpu_queue queue;
static struct gpu_buffer *buffer;
static struct gpu_commands idle;
static struct error error;

static void require(bool ok, const char *what)
{
	if (!ok) {
		fprintf(stderr, "traced-client: %s: %s (%m)\n", what, error.text);
		exit(3);
	}
}

static void submit(unsigned count)
{
	while (count--)
		REQUIRE(gpu_queue_run(&queue, &idle, 60000, &error));
}

/* Gives a copy with the secret behind it. */
static uint64_t before_secret(const void *bytes, size_t size_B)
{
	static char arena[1 << 20] __attribute__((aligned(16))), *next = arena;
	char *copy = next;

	next = mempcpy(next, bytes, size_B);
	for (unsigned i = 0; i < 1024; i++)
		next = mempcpy(next, SECRET, strlen(SECRET));
	next += -(uintptr_t)next % 16;
	return POINTER(copy);
}

#define LEAKY(...) before_secret(&(__VA_ARGS__), sizeof(__VA_ARGS__))
#define CALL(request, type, ...) ioctl(device.fd, request, &(struct type){ __VA_ARGS__ })
#define RESIZED(request, size_B) _IOC(_IOC_DIR(request), DRM_IOCTL_BASE, _IOC_NR(request), size_B)

static void overread(void)
{
	const struct drm_asahi_gem_bind_op op = { DRM_ASAHI_BIND_READ, buffer->handle, 0,
						  GPU_PAGE_B, 1ull << 36 };
	const struct drm_asahi_sync sync = { .handle = queue.syncobj };
	const uint64_t handles = LEAKY(queue.syncobj), points = LEAKY((uint64_t){ 0 });
	const uint64_t commands = before_secret(idle.bytes.items, idle.bytes.count);
	const unsigned size_B = idle.bytes.count;

	submit(1);
	CALL(DRM_IOCTL_SYNCOBJ_WAIT, drm_syncobj_wait, handles, .count_handles = 256);
	CALL(DRM_IOCTL_SYNCOBJ_RESET, drm_syncobj_array, handles, 256, 0);
	CALL(DRM_IOCTL_SYNCOBJ_SIGNAL, drm_syncobj_array, handles, 256, 1);
	CALL(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, drm_syncobj_timeline_wait, handles, points,
	     .count_handles = 256);
	CALL(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, drm_syncobj_timeline_array, handles, points, 256,
	     0);
	CALL(DRM_IOCTL_SYNCOBJ_QUERY, drm_syncobj_timeline_array, handles, points, 256, 0);
	CALL(DRM_IOCTL_ASAHI_VM_BIND, drm_asahi_vm_bind, vm.id, 64, sizeof(op), 0, LEAKY(op));
	CALL(DRM_IOCTL_ASAHI_VM_BIND, drm_asahi_vm_bind, vm.id, 2, 256, 0, LEAKY(op));
	CALL(DRM_IOCTL_ASAHI_VM_BIND, drm_asahi_vm_bind, vm.id, 64, sizeof(op), 1, LEAKY(op));
	REQUIRE(!CALL(DRM_IOCTL_ASAHI_VM_BIND, drm_asahi_vm_bind, vm.id, 1, 256, 0, LEAKY(op)));
	for (unsigned id = queue.id; id < queue.id + 2; id++) {
		CALL(DRM_IOCTL_ASAHI_SUBMIT, drm_asahi_submit, .queue_id = id, .cmdbuf = commands,
		     .cmdbuf_size = 16000);
		CALL(DRM_IOCTL_ASAHI_SUBMIT, drm_asahi_submit, .queue_id = id, .cmdbuf = commands,
		     .cmdbuf_size = size_B, .syncs = LEAKY(sync), .out_sync_count = 64);
	}
	REQUIRE(!CALL(DRM_IOCTL_VERSION, drm_version, .name = (char *)handles + 4,
		      .name_len = 999));
	REQUIRE(!ioctl(device.fd, RESIZED(DRM_IOCTL_ASAHI_GET_TIME, 4096),
		       LEAKY((struct drm_asahi_get_time){ 0 })));
	ioctl(device.fd, RESIZED(DRM_IOWR(DRM_COMMAND_END - 1, int), 4096), handles);
}

static uint8_t *place(void)
{
	return (uint8_t *)buffer->map + MARK_AT_B;
}

static void *store(void *unused UNUSED)
{
	return memcpy(place(), MARK, sizeof(MARK));
}

static void by_store(void)
{
	store(NULL);
}

static void by_thread(void)
{
	pthread_t thread;

	REQUIRE(!pthread_create(&thread, NULL, store, NULL) && !pthread_join(thread, NULL));
}

static void by_read(void)
{
	int ends[2];

	REQUIRE(!pipe(ends) && write(ends[1], MARK, sizeof(MARK)) > 0);
	REQUIRE(syscall(SYS_read, ends[0], place(), sizeof(MARK)) == sizeof(MARK));
}

static void by_vm_write(void)
{
	const struct iovec from = { MARK, sizeof(MARK) }, to = { place(), sizeof(MARK) };

	REQUIRE(process_vm_writev(getpid(), &from, 1, &to, 1, 0) == sizeof(MARK));
}

/* The child writes once its parent's buffers have been quiet again. */
static void by_child(pid_t (*start)(void))
{
	int ends[2], status;
	char byte = 0;

	REQUIRE(!pipe(ends));
	if (!start())
		syscall(SYS_exit, read(ends[0], &byte, 1) != 1 || !store(NULL));
	submit(QUIET_SUBMITS);
	REQUIRE(write(ends[1], &byte, 1) == 1 && wait(&status) > 0 && !status);
}

static void by_fork(void)
{
	by_child(fork);
}

static pid_t clone_unseen(void)
{
	return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void by_clone(void)
{
	by_child(clone_unseen);
}

static void by_dma_buf(void)
{
	int fd;

	REQUIRE(!drmPrimeHandleToFD(device.fd, buffer->handle, DRM_RDWR, &fd));
	buffer->map = mmap(NULL, BUFFER_B, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	submit(QUIET_SUBMITS);
	store(NULL);
}

static void map_again(int protection)
{
	struct drm_asahi_gem_mmap_offset args = { .handle = buffer->handle };

	REQUIRE(gpu_ioctl(&device, ASAHI_GEM_MMAP_OFFSET, &args, &error));
	buffer->map = mmap(NULL, BUFFER_B, protection, MAP_SHARED, device.fd, args.offset);
}

static void by_new_mapping(void)
{
	map_again(PROT_READ | PROT_WRITE);
	store(NULL);
}

static void by_mprotect(void)
{
	map_again(PROT_READ);
	submit(QUIET_SUBMITS);
	REQUIRE(!mprotect(buffer->map, BUFFER_B, PROT_READ | PROT_WRITE));
	store(NULL);
}

static void by_moved_mapping(void)
{
	buffer->map = mremap(buffer->map, 0, BUFFER_B, MREMAP_MAYMOVE);
	submit(QUIET_SUBMITS);
	store(NULL);
}

static void by_cut_mapping(void)
{
	REQUIRE(!munmap((uint8_t *)buffer->map + GPU_PAGE_B, GPU_PAGE_B));
	submit(QUIET_SUBMITS);
	store(NULL);
}

static void then_unmap(void)
{
	store(NULL);
	REQUIRE(!munmap(buffer->map, BUFFER_B));
}

static void then_drop_pages(void)
{
	store(NULL);
	REQUIRE(!madvise(buffer->map, BUFFER_B, MADV_DONTNEED));
}

static void after_closing_all(void)
{
	for (int fd = device.fd + 1; fd < 1024; fd++)
		close(fd);
	submit(QUIET_SUBMITS);
	store(NULL);
}

static void after_closing_unseen(void)
{
	char path[64], target[64];

	for (int fd = 0; fd < 1024; fd++) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		memset(target, 0, sizeof(target));
		if (readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, "userfaultfd"))
			syscall(SYS_close, fd);
	}
	store(NULL);
}

static void while_unbound(void)
{
	struct drm_asahi_gem_bind_op op = { DRM_ASAHI_BIND_UNBIND, 0, 0, BUFFER_B, buffer->va };

	REQUIRE(!CALL(DRM_IOCTL_ASAHI_VM_BIND, drm_asahi_vm_bind, vm.id, 1, sizeof(op), 0,
		      POINTER(&op)));
	store(NULL);
	submit(QUIET_SUBMITS);
	op.flags = DRM_ASAHI_BIND_READ;
	op.handle = buffer->handle;
	REQUIRE(!CALL(DRM_IOCTL_ASAHI_VM_BIND, drm_asahi_vm_bind, vm.id, 1, sizeof(op), 0,
		      POINTER(&op)));
}

/* Its parent ends first. It then submits, or stays until its input ends. */
static void outlive(bool stays)
{
	pid_t parent = getpid();
	int ends[2];
	char byte;

	REQUIRE(!pipe(ends));
	if (fork())
		_exit(read(ends[0], &byte, 1) != 1);
	submit(1);
	REQUIRE(write(ends[1], "", 1) == 1);
	while (getppid() == parent)
		usleep(1000);
	usleep(100000);
	REQUIRE(!stays || read(STDIN_FILENO, &byte, 1) == 0);
	submit(1);
}

/* The driver takes any number of commands that only name attachments. */
static void submit_huge(void)
{
	const struct drm_asahi_cmd_header nothing = { DRM_ASAHI_SET_COMPUTE_ATTACHMENTS, 0,
						      DRM_ASAHI_BARRIER_NONE,
						      DRM_ASAHI_BARRIER_NONE };

	submit(1);
	for (; idle.bytes.count < 5 << 20; idle.bytes.count += sizeof(nothing))
		memcpy(vec_reserve(&idle.bytes, idle.bytes.count + sizeof(nothing)) +
			       idle.bytes.count,
		       &nothing, sizeof(nothing));
	submit(1);
}

static void write_late(const char *how)
{
	/* clang-format off */
#define WAY(name) { #name, name }
	static const struct {
		const char *name;
		void (*write)(void);
	} ways[] = {
		WAY(by_store), WAY(by_thread), WAY(by_read), WAY(by_vm_write), WAY(by_fork),
		WAY(by_clone), WAY(by_dma_buf), WAY(by_new_mapping), WAY(by_mprotect),
		WAY(by_moved_mapping), WAY(by_cut_mapping), WAY(then_unmap), WAY(then_drop_pages),
		WAY(after_closing_all), WAY(after_closing_unseen), WAY(while_unbound),
	}, *way = ways;
	/* clang-format on */

	while (strcmp(way->name, how) != 0)
		REQUIRE(++way < ways + ARRAY_SIZE(ways));
	memset(buffer->map, 1, BUFFER_B / 2);
	submit(QUIET_SUBMITS);
	way->write();
	submit(1);
}

int main(int argc, char **argv)
{
	REQUIRE(argc >= 2 && gpu_device_open(&device, NULL, &error) &&
		gpu_vm_create(&vm, &device, &error) && gpu_queue_create(&queue, &vm, &error));

	struct gpu_buffer *stream = gpu_buffer_create(&vm, GPU_PAGE_B, 0, &error);

	REQUIRE(stream &&
		(buffer = gpu_buffer_create(&vm, BUFFER_B, GPU_BUFFER_SHAREABLE, &error)));
	*(uint32_t *)stream->map = TERMINATE;
	gpu_commands_add_compute(
		&idle, &(struct drm_asahi_cmd_compute){ .cdm_ctrl_stream_base = stream->va,
							.cdm_ctrl_stream_end = stream->va + 8 });
	if (!strcmp(argv[1], "overread"))
		overread();
	else if (!strcmp(argv[1], "outlives") || !strcmp(argv[1], "stays"))
		outlive(!strcmp(argv[1], "stays"));
	else if (!strcmp(argv[1], "huge"))
		submit_huge();
	else
		write_late(argv[1]);
}
