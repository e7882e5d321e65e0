// SPDX-License-Identifier: MIT
#include "asahi.h"

IGT_TEST_DESCRIPTION("The arguments of VM_BIND: its array of ops, and each op's fields.");

#define TAG 0xb1d000u
#define PAGES 4
#define SMALL_PAGE_B 4096 /* aligned for the CPU, perhaps, but not for the GPU */

static struct asahi *gpu;
static struct asahi_bo bo;

static struct drm_asahi_gem_bind_op map(void)
{
	return (struct drm_asahi_gem_bind_op){
		.flags = ASAHI_READ_WRITE,
		.handle = bo.handle,
		.range = 2 * ASAHI_PAGE_B,
		.addr = asahi_reserve(gpu, 2 * PAGES),
	};
}

static struct drm_asahi_gem_bind_op single_page(void)
{
	struct drm_asahi_gem_bind_op op = map();

	op.flags |= DRM_ASAHI_BIND_SINGLE_PAGE;
	return op;
}

static struct drm_asahi_gem_bind_op unmap(void)
{
	return (struct drm_asahi_gem_bind_op){ .flags = DRM_ASAHI_BIND_UNBIND,
					       .range = 2 * ASAHI_PAGE_B,
					       .addr = map().addr };
}

static int attempt_op(struct drm_asahi_gem_bind_op *op)
{
	return asahi_try_bind(gpu, op, 1);
}

static int attempt(struct drm_asahi_vm_bind *bind)
{
	return asahi_ioctl(gpu, ASAHI_VM_BIND, bind);
}

static struct drm_asahi_vm_bind bind_of(struct drm_asahi_gem_bind_op op)
{
	static struct drm_asahi_gem_bind_op ops[2];

	ops[0] = op;
	return (struct drm_asahi_vm_bind){
		.vm_id = gpu->vm.id, .num_binds = 1, .stride = sizeof(op), .userptr = (uintptr_t)ops
	};
}

static uint64_t kernel_va(void)
{
	return gpu->device.params.vm_end - 4 * ASAHI_PAGE_B;
}

/* An op that was read in full would take its address from the start of the next one. */
static void test_short_stride(void)
{
	struct drm_asahi_gem_bind_op op = map();

	igt_assert_eq(attempt_op(&op), 0);
	op.offset = ASAHI_PAGE_B;

	struct drm_asahi_vm_bind bind = bind_of(op);

	bind.num_binds = 2;
	bind.stride = offsetof(struct drm_asahi_gem_bind_op, addr);
	igt_assert_eq(attempt(&bind), EINVAL);
	igt_assert_eq_u32(asahi_gpu_read(gpu, op.addr), TAG);
}

static void array_subtests(void)
{
	igt_describe("The ops of one call are applied in order.");
	igt_subtest("ops-in-order") {
		struct drm_asahi_gem_bind_op ops[] = { map(), unmap(), map(), map() };

		ops[1].addr = ops[2].addr = ops[0].addr;
		ops[2].offset = 2 * ASAHI_PAGE_B;
		igt_assert_eq(asahi_try_bind(gpu, ops, ARRAY_SIZE(ops)), 0);
		igt_assert_eq_u32(asahi_gpu_read(gpu, ops[0].addr), TAG + 2);
		igt_assert_eq_u32(asahi_gpu_read(gpu, ops[3].addr), TAG);
	}

	igt_describe(
		"A bad op ends the call: those before it stay applied, those after it are not.");
	igt_subtest("ops-stop-at-error") {
		struct drm_asahi_gem_bind_op ops[] = { map(), map(), map() };

		ops[1].handle = ASAHI_UNKNOWN_ID;
		ops[1].addr = ops[2].addr = ops[0].addr;
		ops[2].offset = 2 * ASAHI_PAGE_B;
		igt_assert_eq(asahi_try_bind(gpu, ops, ARRAY_SIZE(ops)), ENOENT);
		igt_assert_eq_u32(asahi_gpu_read(gpu, ops[0].addr), TAG);
	}

	igt_describe("A call with no ops succeeds, and does not read the array.");
	igt_subtest("no-ops")
		igt_assert_eq(asahi_try_bind(gpu, NULL, 0), 0);

	igt_describe("A newer client's longer op works if its tail is zero.");
	igt_subtest("stride-long") {
		struct drm_asahi_gem_bind_op op = map();
		struct drm_asahi_vm_bind bind = bind_of(op);

		bind.stride += sizeof(uint64_t);
		igt_assert_eq(attempt(&bind), 0);
		igt_assert_eq_u32(asahi_gpu_read(gpu, op.addr), TAG);
	}

	igt_describe(
		"The header refuses a longer op whose tail is not zero; the driver ignores it.");
	igt_subtest("loose-stride-tail") {
		struct drm_asahi_gem_bind_op ops[] = { map(), { .flags = 1 } };
		struct drm_asahi_vm_bind bind = bind_of(ops[0]);

		bind.stride = sizeof(ops);
		bind.userptr = (uintptr_t)ops;
		asahi_assert_either(attempt(&bind), EINVAL, 0);
	}

	igt_describe("A shorter op is extended with zeros, so one with no address is refused.");
	igt_subtest("bad-stride-short")
		test_short_stride();

	igt_describe("The stride cannot be 0, even with no ops.");
	igt_subtest("bad-stride-zero") {
		struct drm_asahi_vm_bind bind = bind_of(map());

		bind.num_binds = 0;
		asahi_assert_refused(attempt, bind, stride, 0, EINVAL);
	}

	igt_describe("Padding must be 0.");
	igt_subtest("bad-pad")
		asahi_assert_refused(attempt, bind_of(map()), pad, 1, EINVAL);

	igt_describe("The array must be readable.");
	igt_subtest("bad-pointer")
		asahi_assert_refused(attempt, bind_of(map()), userptr, ASAHI_BAD_POINTER, EFAULT);

	igt_describe("The VM must exist, for a bind and for an unbind.");
	igt_subtest("bad-vm") {
		asahi_assert_refused(attempt, bind_of(map()), vm_id, ASAHI_UNKNOWN_ID, ENOENT);
		asahi_assert_refused(attempt, bind_of(unmap()), vm_id, ASAHI_UNKNOWN_ID, ENOENT);
	}
}

static void map_subtests(void)
{
	igt_describe("An unknown flag is refused.");
	igt_subtest("bad-flags")
		asahi_assert_refused(attempt_op, map(), flags,
				     ASAHI_READ_WRITE | DRM_ASAHI_BIND_SINGLE_PAGE << 1, EINVAL);

	igt_describe("A bind needs READ or WRITE.");
	igt_subtest("bad-no-access")
		asahi_assert_refused(attempt_op, map(), flags, 0, EINVAL);

	igt_describe("The buffer must exist.");
	igt_subtest("bad-handle")
		asahi_assert_refused(attempt_op, map(), handle, ASAHI_UNKNOWN_ID, ENOENT);

	igt_describe("The address must be a multiple of 16 KiB.");
	igt_subtest("bad-address-alignment")
		asahi_assert_refused(attempt_op, map(), addr, map().addr + SMALL_PAGE_B, EINVAL);

	igt_describe("The range must be a multiple of 16 KiB.");
	igt_subtest("bad-range-alignment")
		asahi_assert_refused(attempt_op, map(), range, SMALL_PAGE_B, EINVAL);

	igt_describe("The offset must be a multiple of 16 KiB.");
	igt_subtest("bad-offset-alignment")
		asahi_assert_refused(attempt_op, map(), offset, SMALL_PAGE_B, EINVAL);

	igt_describe("The range cannot be longer than the buffer.");
	igt_subtest("bad-range")
		asahi_assert_refused(attempt_op, map(), range, bo.size_B + ASAHI_PAGE_B, EINVAL);

	igt_describe("The offset cannot push the range past the buffer's end.");
	igt_subtest("bad-offset")
		asahi_assert_refused(attempt_op, map(), offset, bo.size_B - ASAHI_PAGE_B, EINVAL);

	igt_describe("Offset plus range cannot wrap round into the buffer.");
	igt_subtest("bad-offset-overflow")
		asahi_assert_refused(attempt_op, map(), offset, -ASAHI_PAGE_B, EINVAL);

	igt_describe("Address plus range cannot wrap round into the VM.");
	igt_subtest("bad-address-overflow")
		asahi_assert_refused(attempt_op, single_page(), range, -ASAHI_PAGE_B, EINVAL);

	igt_describe("Nothing can be bound below vm_start.");
	igt_subtest("bad-address-low")
		asahi_assert_refused(attempt_op, map(), addr,
				     gpu->device.params.vm_start - ASAHI_PAGE_B, EINVAL);

	igt_describe("Nothing can be bound at vm_end.");
	igt_subtest("bad-address-high")
		asahi_assert_refused(attempt_op, map(), addr, gpu->device.params.vm_end, EINVAL);

	igt_describe("The page of a SINGLE_PAGE bind must be in the buffer.");
	igt_subtest("bad-single-page-offset")
		asahi_assert_refused(attempt_op, single_page(), offset, bo.size_B, EINVAL);
}

static void unmap_subtests(void)
{
	igt_describe("UNBIND takes no other flag.");
	igt_subtest("bad-unbind-flags")
		asahi_assert_refused(attempt_op, unmap(), flags,
				     DRM_ASAHI_BIND_UNBIND | DRM_ASAHI_BIND_READ, EINVAL);

	igt_describe("UNBIND takes no buffer.");
	igt_subtest("bad-unbind-handle")
		asahi_assert_refused(attempt_op, unmap(), handle, bo.handle, EINVAL);

	igt_describe("UNBIND takes no offset.");
	igt_subtest("bad-unbind-offset")
		asahi_assert_refused(attempt_op, unmap(), offset, ASAHI_PAGE_B, EINVAL);

	igt_describe("UNBIND's address and range must be multiples of 16 KiB.");
	igt_subtest("bad-unbind-alignment") {
		asahi_assert_refused(attempt_op, unmap(), addr, map().addr + SMALL_PAGE_B, EINVAL);
		asahi_assert_refused(attempt_op, unmap(), range, SMALL_PAGE_B, EINVAL);
	}

	igt_describe("UNBIND's address plus range cannot wrap round.");
	igt_subtest("bad-unbind-overflow")
		asahi_assert_refused(attempt_op, unmap(), range, -ASAHI_PAGE_B, EINVAL);

	igt_describe("UNBIND cannot remove the driver's own page at vm_end.");
	igt_subtest("bad-unbind-high")
		asahi_assert_refused(attempt_op, unmap(), addr, gpu->device.params.vm_end, EINVAL);

	igt_describe("UNBIND cannot touch the kernel's range.");
	igt_subtest("bad-unbind-kernel-range")
		asahi_assert_refused(attempt_op, unmap(), addr, kernel_va(), EINVAL);
}

int igt_main()
{
	igt_fixture() {
		gpu = asahi_open();
		bo = asahi_bo_tagged(gpu, PAGES, TAG);
	}

	array_subtests();
	map_subtests();
	unmap_subtests();

	igt_fixture()
		asahi_close(gpu);
}
