// SPDX-License-Identifier: MIT
#include "asahi.h"

IGT_TEST_DESCRIPTION("VM_CREATE and VM_DESTROY.");

#define TAG 0x7e0000u

/* The driver shrinks the kernel's range to this alignment. */
#define KERNEL_ALIGNMENT_B (2 * ASAHI_PAGE_B)
#define KERNEL_START BIT(34)

static struct asahi *gpu;

static int attempt(struct drm_asahi_vm_create *create)
{
	return asahi_ioctl(gpu, ASAHI_VM_CREATE, create);
}

static int try_destroy(uint32_t vm, uint32_t pad)
{
	return asahi_ioctl(gpu, ASAHI_VM_DESTROY, (&(struct drm_asahi_vm_destroy){ vm, pad }));
}

static struct drm_asahi_vm_create kernel_at(uint64_t start, uint64_t spare_B)
{
	return (struct drm_asahi_vm_create){
		.kernel_start = start,
		.kernel_end = start + gpu->device.params.vm_kernel_min_size + spare_B,
	};
}

static struct drm_asahi_vm_create roomy(void)
{
	return kernel_at(KERNEL_START, KERNEL_ALIGNMENT_B);
}

static uint32_t created(struct drm_asahi_vm_create create)
{
	igt_assert_eq(attempt(&create), 0);
	igt_assert_neq(create.vm_id, 0);
	return create.vm_id;
}

static int try_bind(uint32_t vm, uint64_t va, uint64_t pages)
{
	struct asahi view = *gpu;
	struct drm_asahi_gem_bind_op op = {
		.flags = ASAHI_READ_WRITE | DRM_ASAHI_BIND_SINGLE_PAGE,
		.handle = asahi_gem_create(gpu, ASAHI_PAGE_B, 0),
		.range = pages * ASAHI_PAGE_B,
		.addr = va,
	};

	view.vm.id = vm;
	return asahi_try_bind(&view, &op, 1);
}

static void kernel_range_subtests(void)
{
	igt_describe(
		"The pages on both sides of the kernel's range are the user's; its own are not.");
	igt_subtest("kernel-range-edges") {
		struct drm_asahi_vm_create range = kernel_at(KERNEL_START, 0);
		uint32_t vm = created(range);

		igt_assert_eq(try_bind(vm, range.kernel_start - ASAHI_PAGE_B, 1), 0);
		igt_assert_eq(try_bind(vm, range.kernel_start, 1), EINVAL);
		igt_assert_eq(try_bind(vm, range.kernel_end - ASAHI_PAGE_B, 1), EINVAL);
		igt_assert_eq(try_bind(vm, range.kernel_end, 1), 0);
	}

	igt_describe(
		"A bind that runs into, out of or right across the kernel's range is refused.");
	igt_subtest("bad-bind-across-kernel-range") {
		struct drm_asahi_vm_create range = kernel_at(KERNEL_START, 0);
		uint64_t pages = (range.kernel_end - range.kernel_start) / ASAHI_PAGE_B;
		uint32_t vm = created(range);

		igt_assert_eq(try_bind(vm, range.kernel_start - ASAHI_PAGE_B, 2), EINVAL);
		igt_assert_eq(try_bind(vm, range.kernel_end - ASAHI_PAGE_B, 2), EINVAL);
		igt_assert_eq(try_bind(vm, range.kernel_start - ASAHI_PAGE_B, pages + 2), EINVAL);
	}

	igt_describe(
		"The kernel's range may start at vm_start, which frees the page below vm_end.");
	igt_subtest("kernel-range-at-bottom") {
		const struct drm_asahi_params_global *params = &gpu->device.params;
		uint32_t vm = created(kernel_at(params->vm_start, KERNEL_ALIGNMENT_B));

		igt_assert_eq(try_bind(vm, params->vm_end - ASAHI_PAGE_B, 1), 0);
		igt_assert_eq(try_bind(vm, params->vm_end - ASAHI_PAGE_B, 2), EINVAL);
	}

	igt_describe("The kernel's range must have vm_kernel_min_size bytes.");
	igt_subtest("bad-kernel-size")
		asahi_assert_refused(attempt, kernel_at(KERNEL_START, 0), kernel_start,
				     KERNEL_START + ASAHI_PAGE_B, EINVAL);

	igt_describe("The kernel's range cannot end before it starts.");
	igt_subtest("bad-kernel-reversed")
		asahi_assert_refused(attempt, roomy(), kernel_end, KERNEL_START / 2, EINVAL);

	igt_describe("The kernel's range cannot start below vm_start.");
	igt_subtest("bad-kernel-start")
		asahi_assert_refused(attempt, roomy(), kernel_start,
				     gpu->device.params.vm_start - ASAHI_PAGE_B, EINVAL);

	igt_describe("The kernel's range cannot end above vm_end.");
	igt_subtest("bad-kernel-end")
		asahi_assert_refused(attempt, roomy(), kernel_end,
				     gpu->device.params.vm_end + ASAHI_PAGE_B, EINVAL);

	igt_describe(
		"The driver wants both ends of the kernel's range on a page; the header is silent.");
	igt_subtest("bad-kernel-alignment") {
		asahi_assert_refused(attempt, roomy(), kernel_start,
				     KERNEL_START + ASAHI_PAGE_B / 4, EINVAL);
		asahi_assert_refused(attempt, roomy(), kernel_end,
				     roomy().kernel_end + ASAHI_PAGE_B / 4, EINVAL);
	}
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	kernel_range_subtests();

	igt_describe("A destroyed VM's id takes no bind, and cannot be destroyed again.");
	igt_subtest("destroy") {
		uint32_t vm = created(roomy());

		igt_assert_eq(try_bind(vm, BIT(32), 1), 0);
		igt_assert_eq(try_destroy(vm, 0), 0);
		igt_assert_eq(try_bind(vm, BIT(32), 1), ENOENT);
		igt_assert_eq(try_destroy(vm, 0), ENOENT);
	}

	igt_describe("A VM with a queue and mappings can be destroyed, and its buffers live on.");
	igt_subtest("destroy-in-use") {
		struct asahi *other = asahi_open_vm(gpu);
		struct asahi_bo bo = asahi_bo_bound(other, 1);
		uint64_t va = asahi_reserve(gpu, 1);

		asahi_gpu_write(other, bo.va, TAG);
		igt_assert_eq(try_destroy(other->vm.id, 0), 0);
		asahi_queue_destroy(other, other->queue.id);
		asahi_close(other);
		asahi_bind(gpu, bo.handle, 0, 1, va, ASAHI_READ_WRITE);
		igt_assert_eq_u32(asahi_gpu_read(gpu, va), TAG);
	}

	igt_describe("A queue outlives its VM's id, but the VM is empty, so a job faults.");
	igt_subtest("destroy-then-submit") {
		asahi_require_faults(gpu);

		struct asahi *other = asahi_open_vm(gpu);
		struct asahi_cell cell = asahi_cell(other, 0);
		struct asahi_command store = asahi_store(other, ASAHI_COMPUTE, cell.va, TAG);

		igt_assert_eq(try_destroy(other->vm.id, 0), 0);
		igt_assert_eq(asahi_run_status(other, store), EIO);
		igt_assert_eq_u32(*cell.word, 0);
		asahi_close(other);
	}

	igt_describe("Id 0 is never a VM.");
	igt_subtest("bad-destroy-zero")
		igt_assert_eq(try_destroy(0, 0), ENOENT);

	igt_describe("The header forbids padding that is not 0; the driver ignores it.");
	igt_subtest("loose-pad") {
		struct drm_asahi_vm_create create = roomy();

		create.pad = 1;
		asahi_assert_either(attempt(&create), EINVAL, 0);
		asahi_assert_either(try_destroy(created(roomy()), 1), EINVAL, 0);
	}

	igt_fixture()
		asahi_close(gpu);
}
