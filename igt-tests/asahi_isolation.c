// SPDX-License-Identifier: MIT
#include "asahi.h"

IGT_TEST_DESCRIPTION(
	"One file cannot use another's objects, and one VM cannot see another's pages.");

#define MINE 0x111e0000u
#define THEIRS 0x7e150000u

/* In `gpu` these ids are taken, and in a new file they are not. */
static struct asahi *gpu, *stranger;

static uint32_t timestamp_object(const struct asahi *file)
{
	struct drm_asahi_gem_bind_object bind = {
		.flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
		.handle = asahi_gem_create(file, ASAHI_PAGE_B, 0),
		.range = ASAHI_PAGE_B,
	};

	asahi_do(file, ASAHI_GEM_BIND_OBJECT, &bind);
	return bind.object_handle;
}

/* Both bind a buffer of their own at one address. Takes over `theirs`. */
static void test_same_address(struct asahi *theirs)
{
	struct asahi *mine = asahi_open_vm(gpu);
	struct asahi_bo my_bo = asahi_bo_bound(mine, 1), their_bo = asahi_bo_bound(theirs, 1);

	igt_assert_eq_u64(my_bo.va, their_bo.va);
	for (unsigned i = 0; i < 4; i++) {
		asahi_gpu_write(mine, my_bo.va, MINE + i);
		asahi_gpu_write(theirs, their_bo.va, THEIRS + i);
		igt_assert_eq_u32(asahi_gpu_read(mine, my_bo.va), MINE + i);
		igt_assert_eq_u32(their_bo.words[0], THEIRS + i);
	}
	asahi_close(mine);
	asahi_close(theirs);
}

/* Takes over `theirs`. */
static void test_invisible(struct asahi *theirs)
{
	struct asahi_bo bo = asahi_bo_bound(gpu, 1);

	asahi_gpu_write(gpu, bo.va, MINE);
	asahi_assert_unmapped(theirs, bo.va);
	asahi_close(theirs);
}

static void id_subtests(void)
{
	igt_describe(
		"Another file's VM takes no queue from this one, and cannot be destroyed by it.");
	igt_subtest("foreign-vm") {
		struct asahi *owner = asahi_open_vm(gpu);

		igt_assert_eq(
			asahi_ioctl(stranger, ASAHI_QUEUE_CREATE,
				    &(struct drm_asahi_queue_create){ .vm_id = owner->vm.id }),
			ENOENT);
		igt_assert_eq(asahi_ioctl(stranger, ASAHI_VM_DESTROY,
					  &(struct drm_asahi_vm_destroy){ .vm_id = owner->vm.id }),
			      ENOENT);
		asahi_assert_works(owner);
		asahi_close(owner);
	}

	igt_describe("Another file's queue takes no job from this one.");
	igt_subtest("foreign-queue") {
		struct asahi_job job = asahi_job(stranger);

		job.queue = asahi_queue_create(gpu);
		asahi_job_add(&job, asahi_increment(stranger, asahi_cell(stranger, 0).va));
		igt_assert_eq(asahi_job_try(&job), ENOENT);
	}

	igt_describe("Another file's buffer cannot be bound.");
	igt_subtest("foreign-buffer") {
		struct drm_asahi_gem_bind_op op = { .flags = ASAHI_READ_WRITE,
						    .range = ASAHI_PAGE_B,
						    .addr = asahi_reserve(stranger, 1) };

		for (unsigned i = 0; i < 8; i++)
			op.handle = asahi_gem_create(gpu, ASAHI_PAGE_B, 0);
		igt_assert_eq(asahi_try_bind(stranger, &op, 1), ENOENT);
	}

	igt_describe("Another file's timestamp object cannot be written.");
	igt_subtest("foreign-timestamp") {
		struct asahi_command command =
			asahi_increment(stranger, asahi_cell(stranger, 0).va);

		command.compute.ts.end.handle = timestamp_object(gpu);
		igt_assert_eq(asahi_try_run(stranger, command), ENOENT);
	}
}

int igt_main()
{
	igt_fixture() {
		gpu = asahi_open();
		stranger = asahi_open();
	}

	id_subtests();

	igt_describe("One address is different memory in two VMs of a file.");
	igt_subtest("same-address-two-vms")
		test_same_address(asahi_open_vm(gpu));

	igt_describe("One address is different memory in two files.");
	igt_subtest("same-address-two-files")
		test_same_address(asahi_open());

	igt_describe("A page that a job has just used is unmapped in the file's other VM.");
	igt_subtest("invisible-in-other-vm")
		test_invisible(asahi_open_vm(gpu));

	igt_describe("A page that a job has just used is unmapped in another file.");
	igt_subtest("invisible-in-other-file")
		test_invisible(asahi_open());

	igt_describe("An unbind in one VM leaves the same buffer at the same address in another.");
	igt_subtest("unbind-in-one-vm") {
		struct asahi *other = asahi_open_vm(gpu);
		struct asahi_bo bo = asahi_bo_bound(gpu, 1);

		asahi_bind(other, bo.handle, 0, 1, bo.va, ASAHI_READ_WRITE);
		asahi_gpu_write(other, bo.va, THEIRS);
		asahi_unbind(other, bo.va, 1);
		igt_assert_eq_u32(asahi_gpu_read(gpu, bo.va), THEIRS);
		asahi_close(other);
	}

	igt_describe("GEM_CLOSE unbinds a buffer from every VM of the file.");
	igt_subtest("close-in-all-vms") {
		struct asahi *other = asahi_open_vm(gpu);
		struct asahi_bo bo = asahi_bo_bound(gpu, 1);

		asahi_bind(other, bo.handle, 0, 1, bo.va, ASAHI_READ_WRITE);
		asahi_gpu_write(other, bo.va, THEIRS);
		asahi_gem_close(gpu, bo.handle);
		asahi_assert_unmapped(other, bo.va);
		asahi_assert_unmapped(gpu, bo.va);
		asahi_close(other);
	}

	igt_describe(
		"A file that is closed with work queued leaves no stuck fence to its neighbour.");
	igt_subtest("close-with-work-queued") {
		asahi_require_faults(gpu);

		struct asahi *other = asahi_open();
		struct asahi_cell release = asahi_cell(gpu, 0);
		struct asahi_job job = asahi_job(other);
		uint32_t spinning = asahi_submit(gpu, gpu->queue.id, asahi_spin(gpu, release));

		asahi_job_wait_for(&job, asahi_sync_share(gpu, spinning, other), 0);
		asahi_job_add(&job, asahi_increment(other, asahi_cell(other, 0).va));
		asahi_job_submit(&job);

		uint32_t orphan = asahi_sync_share(other, job.done, gpu);

		asahi_close(other);
		*release.word = 1;

		int status = asahi_sync_status(gpu, orphan, 0);

		/* The real driver's close() waits for the job to be sent, so it may have run. */
		if (status || gpu->backend != ASAHI_HARDWARE)
			igt_assert_f(status == ECANCELED || status == EIO, "errno %d\n", status);
		asahi_assert_works(gpu);
	}

	igt_fixture() {
		asahi_close(stranger);
		asahi_close(gpu);
	}
}
