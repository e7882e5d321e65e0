// SPDX-License-Identifier: MIT
#include "asahi.h"

IGT_TEST_DESCRIPTION("GEM_CREATE and GEM_CLOSE.");

#define TAG 0x6e0000u

static struct asahi *gpu;

static int attempt(struct drm_asahi_gem_create *create)
{
	return asahi_ioctl(gpu, ASAHI_GEM_CREATE, create);
}

static struct drm_asahi_gem_create shared(void)
{
	return (struct drm_asahi_gem_create){ .size = ASAHI_PAGE_B };
}

static struct drm_asahi_gem_create private(void)
{
	return (struct drm_asahi_gem_create){ .size = ASAHI_PAGE_B,
					      .flags = DRM_ASAHI_GEM_VM_PRIVATE,
					      .vm_id = gpu->vm.id };
}

/* The GPU reads what the CPU wrote, and the CPU what the GPU wrote, in the buffer's last page. */
static void test_round_trip(uint64_t size_B, uint32_t flags)
{
	uint64_t pages = DIV_ROUND_UP(size_B, ASAHI_PAGE_B), va = asahi_reserve(gpu, 1);
	uint32_t handle = asahi_gem_create(gpu, size_B, flags);
	uint32_t *words = asahi_mmap(gpu, handle, pages * ASAHI_PAGE_B);
	volatile uint32_t *last = &words[pages * ASAHI_PAGE_WORDS - 1];
	uint64_t last_va = va + ASAHI_PAGE_B - sizeof(*last);

	asahi_bind(gpu, handle, pages - 1, 1, va, ASAHI_READ_WRITE);
	*last = TAG;
	igt_assert_eq_u32(asahi_gpu_read(gpu, last_va), TAG);
	asahi_gpu_write(gpu, last_va, TAG + 1);
	igt_assert_eq_u32(*last, TAG + 1);
	munmap(words, pages * ASAHI_PAGE_B);
	asahi_gem_close(gpu, handle);
}

static void test_zeroed(void)
{
	const uint64_t size_B = 4 * ASAHI_PAGE_B;

	for (unsigned round = 0; round < 8; round++) {
		uint32_t handle = asahi_gem_create(gpu, size_B, DRM_ASAHI_GEM_WRITEBACK);
		uint32_t *words = asahi_mmap(gpu, handle, size_B);

		for (size_t i = 0; i < size_B / sizeof(*words); i++)
			igt_assert_eq_u32(words[i], 0);
		memset(words, UINT8_MAX, size_B);
		munmap(words, size_B);
		asahi_gem_close(gpu, handle);
	}
}

static void close_subtests(void)
{
	igt_describe("Closing a buffer removes each of its mappings, as Mesa expects.");
	igt_subtest("close-unbinds") {
		struct asahi_bo bo = asahi_bo_tagged(gpu, 1, TAG);
		uint64_t va = asahi_reserve(gpu, 2);

		asahi_bind(gpu, bo.handle, 0, 1, va, ASAHI_READ_WRITE);
		asahi_bind(gpu, bo.handle, 0, 1, va + ASAHI_PAGE_B, ASAHI_READ_WRITE);
		igt_assert_eq_u32(asahi_gpu_read(gpu, va), TAG);
		asahi_gem_close(gpu, bo.handle);
		asahi_assert_unmapped(gpu, va);
		asahi_assert_unmapped(gpu, va + ASAHI_PAGE_B);
	}

	igt_describe("Closing a buffer spares the one that has since been bound at its address.");
	igt_subtest("close-after-rebind") {
		struct asahi_bo old = asahi_bo_bound(gpu, 1), new = asahi_bo_tagged(gpu, 1, TAG);

		asahi_bind(gpu, new.handle, 0, 1, old.va, ASAHI_READ_WRITE);
		asahi_gem_close(gpu, old.handle);
		igt_assert_eq_u32(asahi_gpu_read(gpu, old.va), TAG);
	}

	igt_describe("A handle can be closed only once.");
	igt_subtest("bad-close-twice") {
		struct drm_gem_close args = { .handle = asahi_gem_create(gpu, ASAHI_PAGE_B, 0) };

		asahi_do(gpu, GEM_CLOSE, &args);
		igt_assert_eq(asahi_ioctl(gpu, GEM_CLOSE, &args), EINVAL);
	}
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("A write-combined buffer is coherent between the CPU and the GPU.");
	igt_subtest("write-combined")
		test_round_trip(ASAHI_PAGE_B, 0);

	igt_describe("A WRITEBACK buffer is coherent with no cache maintenance.");
	igt_subtest("writeback")
		test_round_trip(ASAHI_PAGE_B, DRM_ASAHI_GEM_WRITEBACK);

	igt_describe("A VM_PRIVATE buffer works in its VM.");
	igt_subtest("private")
		test_round_trip(ASAHI_PAGE_B, DRM_ASAHI_GEM_VM_PRIVATE);

	igt_describe("A size is rounded up to a whole 16 KiB page, all of it usable.");
	igt_subtest("size-rounds-up")
		test_round_trip(ASAHI_PAGE_B + 1, 0);

	igt_describe("The end of a 64 MiB buffer is usable.");
	igt_subtest("large")
		test_round_trip(64 << 20, 0);

	igt_describe("A new buffer is zero, even just after a dirty one was freed.");
	igt_subtest("zeroed")
		test_zeroed();

	close_subtests();

	igt_describe("An unknown flag is refused.");
	igt_subtest("bad-flags")
		asahi_assert_refused(attempt, shared(), flags, DRM_ASAHI_GEM_VM_PRIVATE << 1,
				     EINVAL);

	igt_describe("Only a VM_PRIVATE buffer may name a VM.");
	igt_subtest("bad-vm-without-private")
		asahi_assert_refused(attempt, shared(), vm_id, gpu->vm.id, EINVAL);

	igt_describe("A VM_PRIVATE buffer's VM must exist.");
	igt_subtest("bad-private-vm")
		asahi_assert_refused(attempt, private(), vm_id, ASAHI_UNKNOWN_ID, ENOENT);

	igt_describe(
		"An empty buffer is refused. The real driver's errno is not known for certain.");
	igt_subtest("bad-size-zero") {
		int error = attempt(&(struct drm_asahi_gem_create){ .size = 0 });

		igt_assert_f(error == ENOSPC || error == EINVAL, "errno %d\n", error);
	}

	igt_describe("The header forbids padding that is not 0; the driver ignores it.");
	igt_subtest("loose-pad") {
		struct drm_asahi_gem_create create = shared();

		create.pad = 1;
		asahi_assert_either(attempt(&create), EINVAL, 0);
	}

	igt_describe(
		"The header ties a VM_PRIVATE buffer to its VM; the driver binds it anywhere.");
	igt_subtest("loose-private-in-other-vm") {
		struct asahi *other = asahi_open_vm(gpu);
		struct drm_asahi_gem_bind_op op = {
			.flags = ASAHI_READ_WRITE,
			.handle = asahi_gem_create(gpu, ASAHI_PAGE_B, DRM_ASAHI_GEM_VM_PRIVATE),
			.range = ASAHI_PAGE_B,
			.addr = asahi_reserve(other, 1),
		};

		asahi_assert_either(asahi_try_bind(other, &op, 1), EINVAL, 0);
		asahi_close(other);
	}

	igt_fixture()
		asahi_close(gpu);
}
