// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>

#include "asahi.h"

IGT_TEST_DESCRIPTION("Failures that only vagx can inject, and what it shows of its state.");

#define DEBUGFS "/sys/kernel/debug/dri/vagx/"
#define VALUE 0x7a9c0000u

static struct asahi *gpu;

/* The text lasts until the next call. */
static const char *read_text(const char *path)
{
	static char text[1 << 16];
	FILE *file = fopen(path, "r");

	igt_assert_f(file, "%s: %m\n", path);
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	return text;
}

static void write_number(const char *path, unsigned number)
{
	int fd = open(path, O_WRONLY);

	igt_assert_f(fd >= 0 && dprintf(fd, "%u\n", number) > 0, "%s: %m\n", path);
	close(fd);
}

static uint64_t number_after(const char *path, const char *label)
{
	const char *found = strstr(read_text(path), label);

	igt_assert_f(found, "%s has no \"%s\"\n", path, label);
	return strtoull(found + strlen(label), NULL, 0);
}

/* The second of three commands fails: the first has run, and the third still does. */
static void test_injection(const char *path, int error)
{
	struct asahi_cell counter = asahi_cell(gpu, 0);
	struct asahi_job job = asahi_job(gpu);

	for (unsigned i = 0; i < 3; i++)
		asahi_job_add(&job, asahi_increment(gpu, counter.va));
	write_number(path, 2);
	asahi_job_submit(&job);
	igt_assert_eq(asahi_job_status(&job), error);
	igt_assert_eq_u32(*counter.word, 2);
	asahi_assert_works(gpu);
}

/* Fails each allocation of the ioctl in turn, until it has none left, and gives their number. */
static unsigned fail_each_allocation(unsigned long request, void *argument, void (*check)(void))
{
	for (unsigned nth = 1;; nth++) {
		write_number(DEBUGFS "inject_alloc", nth);

		int error = drmIoctl(gpu->fd, request, argument) ? errno : 0;
		bool fired = !number_after(DEBUGFS "inject_alloc", "");

		write_number(DEBUGFS "inject_alloc", 0);
		igt_assert_eq(error, fired ? ENOMEM : 0);
		igt_assert_f(fired || nth > 1, "the ioctl allocates nothing\n");
		if (!fired)
			return nth - 1;
		if (check)
			check();
	}
}

static struct asahi_bo watched;

static void check_mapping_is_whole(void)
{
	for (unsigned page = 0; page < 3; page++)
		igt_assert_eq_u32(asahi_gpu_read(gpu, watched.va + page * ASAHI_PAGE_B),
				  VALUE + page);
}

static void test_split_without_memory(void)
{
	watched = asahi_bo_tagged(gpu, 3, VALUE);
	watched.va = asahi_reserve(gpu, 3);
	asahi_bind(gpu, watched.handle, 0, 3, watched.va, ASAHI_READ_WRITE);

	struct drm_asahi_gem_bind_op op = { .flags = ASAHI_READ_WRITE,
					    .handle = watched.handle,
					    .range = ASAHI_PAGE_B,
					    .addr = watched.va + ASAHI_PAGE_B };
	struct drm_asahi_vm_bind bind = {
		.vm_id = gpu->vm.id, .num_binds = 1, .stride = sizeof(op), .userptr = (uintptr_t)&op
	};

	/* The ops, three mappings, and the link between buffer and VM. */
	igt_assert_eq(fail_each_allocation(DRM_IOCTL_ASAHI_VM_BIND, &bind, check_mapping_is_whole),
		      5);
	igt_assert_eq_u32(asahi_gpu_read(gpu, op.addr), VALUE);
}

static void test_submit_without_memory(void)
{
	struct asahi_cell counter = asahi_cell(gpu, 0);
	struct asahi_command command = asahi_increment(gpu, counter.va);
	struct drm_asahi_sync syncs[] = {
		{ .handle = asahi_syncobj(gpu, DRM_SYNCOBJ_CREATE_SIGNALED) },
		{ DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ, asahi_syncobj(gpu, 0), 1 },
	};
	struct drm_asahi_submit submit = {
		.syncs = (uintptr_t)syncs,
		.in_sync_count = 1,
		.out_sync_count = 1,
		.cmdbuf = (uintptr_t)&command,
		.cmdbuf_size = sizeof(command.header) + command.header.size,
		.queue_id = gpu->queue.id,
	};

	/* Syncs, point, bytes, commands, job, its fence, the scheduler's, and the dependency. */
	igt_assert_eq(fail_each_allocation(DRM_IOCTL_ASAHI_SUBMIT, &submit, NULL), 8);
	igt_assert_eq(asahi_sync_status(gpu, syncs[1].handle, 1), 0);
	igt_assert_eq_u32(*counter.word, 1);
}

static void test_create_without_memory(void)
{
	const struct drm_asahi_params_global *params = &gpu->device.params;
	struct drm_asahi_vm_create vm = { params->vm_end - params->vm_kernel_min_size,
					  params->vm_end, 0, 0 };
	struct drm_asahi_gem_create buffer = { .size = ASAHI_PAGE_B };
	uint64_t vms = number_after(DEBUGFS "objects", "vms ");

	igt_assert_eq(fail_each_allocation(DRM_IOCTL_ASAHI_VM_CREATE, &vm, NULL), 4);
	igt_assert_eq(fail_each_allocation(DRM_IOCTL_ASAHI_GEM_CREATE, &buffer, NULL), 3);

	struct drm_asahi_queue_create queue = { .vm_id = vm.vm_id };
	struct drm_asahi_gem_bind_object object = {
		.flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
		.handle = buffer.handle,
		.range = ASAHI_PAGE_B,
	};
	char node[64];

	igt_assert_eq(fail_each_allocation(DRM_IOCTL_ASAHI_QUEUE_CREATE, &queue, NULL), 3);
	igt_assert_eq(fail_each_allocation(DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, &object, NULL), 3);

	snprintf(node, sizeof(node), "/proc/self/fd/%d", gpu->fd);
	write_number(DEBUGFS "inject_alloc", 1);
	igt_assert_eq(open(node, O_RDWR) < 0 ? errno : 0, ENOMEM);
	igt_assert_lte_u64(number_after(DEBUGFS "objects", "vms "), vms + 1);
}

/* Writing to a dump dismisses it. The kernel keeps one at a time for a device. */
static size_t for_each_dump(bool dismiss)
{
	glob_t dumps = { 0 };

	glob("/sys/class/devcoredump/devcd*/data", 0, NULL, &dumps);

	size_t count = dumps.gl_pathc;

	for (size_t i = 0; i < count; i++) {
		int fd = dismiss ? open(dumps.gl_pathv[i], O_WRONLY) : -1;

		if (fd >= 0) {
			dprintf(fd, "1");
			close(fd);
		}
		if (!dismiss)
			igt_assert(strstr(read_text(dumps.gl_pathv[i]), "AGXKCAP"));
	}
	globfree(&dumps);
	return count;
}

static void test_coredump(void)
{
	for (unsigned tries = 0; for_each_dump(true); tries++) {
		igt_assert(tries < ASAHI_WAIT_S * 100);
		usleep(10000);
	}
	test_injection(DEBUGFS "inject_fault", EIO);
	igt_assert_eq(for_each_dump(false), 1);
}

int igt_main()
{
	igt_fixture() {
		gpu = asahi_open();
		igt_require_f(gpu->backend == ASAHI_VAGX, "The device is not vagx.\n");
		igt_require_f(!access(DEBUGFS "hold", W_OK), "vagx's debugfs is not writable.\n");
	}

	igt_describe("An injected fault gives EIO for one command, and the queue goes on.");
	igt_subtest("inject-fault")
		test_injection(DEBUGFS "inject_fault", EIO);

	igt_describe("An injected timeout gives ETIMEDOUT for one command, and the queue goes on.");
	igt_subtest("inject-timeout")
		test_injection(DEBUGFS "inject_timeout", ETIMEDOUT);

	igt_describe("A fault leaves a devcoredump.");
	igt_subtest("coredump")
		test_coredump();

	igt_describe("Creating each kind of object gives ENOMEM when any one allocation fails.");
	igt_subtest("no-memory-create")
		test_create_without_memory();

	igt_describe(
		"A bind that runs out of memory leaves the mapping that it would split whole.");
	igt_subtest("no-memory-bind")
		test_split_without_memory();

	igt_describe("A submit that runs out of memory runs nothing.");
	igt_subtest("no-memory-submit")
		test_submit_without_memory();

	igt_describe("A held device takes a job and starts it only when it is let go.");
	igt_subtest("hold") {
		struct asahi_cell cell = asahi_cell(gpu, 0);

		write_number(DEBUGFS "hold", 1);

		uint32_t done = asahi_submit(gpu, gpu->queue.id, asahi_increment(gpu, cell.va));

		usleep(100000);

		bool was_held = asahi_sync_is_busy(gpu, done, 0) && !*cell.word;

		write_number(DEBUGFS "hold", 0);
		igt_assert(was_held);
		igt_assert_eq(asahi_sync_status(gpu, done, 0), 0);
		igt_assert_eq_u32(*cell.word, 1);
	}

	igt_describe("debugfs lists a mapping for as long as it is bound.");
	igt_subtest("debugfs-mappings") {
		struct asahi_bo bo = asahi_bo_bound(gpu, 2);
		char end[32];

		snprintf(end, sizeof(end), "%" PRIx64 " rw-", bo.va + bo.size_B);
		igt_assert(strstr(read_text(DEBUGFS "vms"), end));
		asahi_unbind(gpu, bo.va, 2);
		igt_assert(!strstr(read_text(DEBUGFS "vms"), end));
	}

	igt_describe("fdinfo charges a compute job to the compute engine alone.");
	igt_subtest("fdinfo") {
		struct asahi *file = asahi_open();
		char path[64];

		snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", file->fd);
		asahi_run(file, asahi_increment(file, asahi_cell(file, 0).va));
		igt_assert(number_after(path, "drm-engine-compute:") > 0);
		igt_assert_eq_u64(number_after(path, "drm-engine-render:"), 0);
		asahi_close(file);
	}

	igt_fixture()
		asahi_close(gpu);
}
