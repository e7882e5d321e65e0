// SPDX-License-Identifier: MIT
#include "asahi.h"

IGT_TEST_DESCRIPTION("GEM_MMAP_OFFSET, and CPU mappings of buffers.");

#define TAG 0x3a90000u

static struct asahi *gpu;

static int attempt(struct drm_asahi_gem_mmap_offset *get)
{
	return asahi_ioctl(gpu, ASAHI_GEM_MMAP_OFFSET, get);
}

static struct drm_asahi_gem_mmap_offset valid(void)
{
	return (struct drm_asahi_gem_mmap_offset){ .handle =
							   asahi_gem_create(gpu, ASAHI_PAGE_B, 0) };
}

static int try_mmap(const struct asahi *file, uint64_t offset, uint64_t size_B)
{
	void *map = mmap(NULL, size_B, PROT_READ, MAP_SHARED, file->fd, offset);

	return map == MAP_FAILED ? errno : munmap(map, size_B);
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("A buffer keeps its offset, and no two buffers' ranges overlap.");
	igt_subtest("offsets") {
		const uint64_t size_B = 3 * ASAHI_PAGE_B;
		uint32_t first = asahi_gem_create(gpu, size_B, 0);
		uint64_t a = asahi_mmap_offset(gpu, first);
		uint64_t b = asahi_mmap_offset(gpu, asahi_gem_create(gpu, size_B, 0));

		igt_assert_eq_u64(asahi_mmap_offset(gpu, first), a);
		igt_assert_lte_u64(size_B, MAX(a, b) - MIN(a, b));
	}

	igt_describe("Two mappings of a buffer, one of them partial, are the same memory.");
	igt_subtest("twice") {
		struct asahi_bo bo = asahi_bo_tagged(gpu, 2, TAG);
		volatile uint32_t *again = asahi_mmap(gpu, bo.handle, ASAHI_PAGE_B);

		igt_assert_eq_u32(again[0], TAG);
		again[1] = TAG + 7;
		igt_assert_eq_u32(*(volatile uint32_t *)&bo.words[1], TAG + 7);
	}

	igt_describe("Contents last while a buffer has no mapping at all.");
	igt_subtest("remap") {
		struct asahi_bo bo = asahi_bo_tagged(gpu, 2, TAG);

		munmap(bo.words, bo.size_B);
		igt_assert_eq_u32(asahi_mmap(gpu, bo.handle, bo.size_B)[ASAHI_PAGE_WORDS], TAG + 1);
	}

	igt_describe("A buffer's first mapping shows what the GPU wrote before it was made.");
	igt_subtest("after-gpu-write") {
		uint32_t handle = asahi_gem_create(gpu, ASAHI_PAGE_B, 0);
		uint64_t va = asahi_reserve(gpu, 1);

		asahi_bind(gpu, handle, 0, 1, va, ASAHI_READ_WRITE);
		asahi_gpu_write(gpu, va, TAG);
		igt_assert_eq_u32(asahi_mmap(gpu, handle, ASAHI_PAGE_B)[0], TAG);
	}

	igt_describe(
		"A mapping outlives its handle and its file, and new buffers do not share it.");
	igt_subtest("outlives-file") {
		struct asahi *other = asahi_open();
		struct asahi_bo bo = asahi_bo_tagged(other, 1, TAG);

		asahi_gem_close(other, bo.handle);
		asahi_close(other);
		asahi_bo_tagged(gpu, 1, ~TAG);
		igt_assert_eq_u32(bo.words[0], TAG);
		munmap(bo.words, bo.size_B);
	}

	igt_describe("The GPU reads what a child wrote through an inherited mapping.");
	igt_subtest("fork") {
		struct asahi_bo bo = asahi_bo_bound(gpu, 1);

		igt_fork(child, 1)
			bo.words[0] = TAG;
		igt_waitchildren();
		igt_assert_eq_u32(asahi_gpu_read(gpu, bo.va), TAG);
	}

	igt_describe("Flags must be 0.");
	igt_subtest("bad-flags")
		asahi_assert_refused(attempt, valid(), flags, 1, EINVAL);

	igt_describe("The handle must exist.");
	igt_subtest("bad-handle")
		asahi_assert_refused(attempt, valid(), handle, ASAHI_UNKNOWN_ID, ENOENT);

	igt_describe("A mapping cannot be longer than its buffer.");
	igt_subtest("bad-length") {
		uint64_t offset = asahi_mmap_offset(gpu, valid().handle);

		igt_assert_eq(try_mmap(gpu, offset, ASAHI_PAGE_B + getpagesize()), EINVAL);
		igt_assert_eq(try_mmap(gpu, offset, ASAHI_PAGE_B), 0);
	}

	igt_describe("The offset of a freed buffer maps nothing.");
	igt_subtest("bad-stale-offset") {
		uint32_t handle = valid().handle;
		uint64_t offset = asahi_mmap_offset(gpu, handle);

		asahi_gem_close(gpu, handle);
		igt_assert_eq(try_mmap(gpu, offset, ASAHI_PAGE_B), EINVAL);
	}

	igt_describe("A file with no handle to a buffer cannot map it by its offset.");
	igt_subtest("bad-other-file") {
		struct asahi *other = asahi_open();
		uint64_t offset = asahi_mmap_offset(gpu, valid().handle);

		igt_assert_eq(try_mmap(other, offset, ASAHI_PAGE_B), EACCES);
		igt_assert_eq(try_mmap(gpu, offset, ASAHI_PAGE_B), 0);
		asahi_close(other);
	}

	igt_fixture()
		asahi_close(gpu);
}
