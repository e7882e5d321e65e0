// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("What the GPU sees after VM_BIND: splits, overlaps and permissions.");

/* Page N of a tagged buffer holds its tag plus N. */
#define A 0xa000u
#define B 0xb000u
#define HOLE 0
#define SINGLE_PAGE (ASAHI_READ_WRITE | DRM_ASAHI_BIND_SINGLE_PAGE)

static struct asahi *gpu;
static struct asahi_bo a, b;
static uint64_t base;

static uint64_t page_va(uint64_t page)
{
	return base + page * ASAHI_PAGE_B;
}

static void begin(void)
{
	a = asahi_bo_tagged(gpu, 6, A);
	b = asahi_bo_tagged(gpu, 6, B);
	base = asahi_reserve(gpu, 8);
}

static void map(struct asahi_bo bo, unsigned first_page, unsigned pages, unsigned at)
{
	asahi_bind(gpu, bo.handle, first_page, pages, page_va(at), ASAHI_READ_WRITE);
}

#define assert_pages(...)                                                                          \
	assert_page_list((const uint32_t[]){ __VA_ARGS__ },                                        \
			 sizeof((uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))

/* Holes come last, since looking at them may skip on hardware. */
static void assert_page_list(const uint32_t *tags, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		if (tags[i] != HOLE)
			igt_assert_eq_u32(asahi_gpu_read(gpu, page_va(i)), tags[i]);
	}
	for (unsigned i = 0; i < count; i++) {
		if (tags[i] == HOLE)
			asahi_assert_unmapped(gpu, page_va(i));
	}
}

/* The job has read these pages, so a missing TLB flush shows. */
static void begin_with_a(void)
{
	begin();
	map(a, 0, 4, 0);
	assert_pages(A, A + 1, A + 2, A + 3);
}

/* With soft faults, a forbidden access may be dropped instead. */
static void assert_forbidden(struct asahi_command access)
{
	asahi_require_faults(gpu);

	int status = asahi_run_status(gpu, access);

	igt_assert_f(status == EIO || (asahi_has_soft_faults(gpu) && !status), "errno %d\n",
		     status);
}

static void assert_read_only(unsigned page, uint32_t tag)
{
	assert_forbidden(asahi_store(gpu, ASAHI_COMPUTE, page_va(page), ~tag));
	igt_assert_eq_u32(asahi_gpu_read(gpu, page_va(page)), tag);
}

static void test_address(uint64_t va)
{
	begin();
	base = va;
	map(a, 0, 2, 0);
	assert_pages(A, A + 1);
}

static void overlap_subtests(void)
{
	igt_describe("A bind of the same range replaces a mapping.");
	igt_subtest("overlap-exact") {
		begin_with_a();
		map(b, 0, 4, 0);
		assert_pages(B, B + 1, B + 2, B + 3);
	}

	igt_describe("A bind over a mapping's start leaves its end, at the right offset.");
	igt_subtest("overlap-start") {
		begin_with_a();
		map(b, 4, 2, 0);
		assert_pages(B + 4, B + 5, A + 2, A + 3);
	}

	igt_describe("A bind over a mapping's end, and beyond, leaves its start.");
	igt_subtest("overlap-end") {
		begin_with_a();
		map(b, 0, 2, 3);
		assert_pages(A, A + 1, A + 2, B, B + 1);
	}

	igt_describe("A bind inside a mapping splits it in two.");
	igt_subtest("overlap-middle") {
		begin_with_a();
		map(b, 3, 1, 1);
		assert_pages(A, B + 3, A + 2, A + 3);
	}

	igt_describe("One bind trims two mappings, and swallows a third and a hole.");
	igt_subtest("overlap-several") {
		begin();
		map(a, 0, 2, 0);
		map(a, 2, 1, 2);
		map(a, 4, 2, 4);
		map(b, 0, 4, 1);
		assert_pages(A, B, B + 1, B + 2, B + 3, A + 5);
	}

	igt_describe("A buffer may be bound over its own mapping, shifted by a page.");
	igt_subtest("overlap-self") {
		begin_with_a();
		map(a, 0, 2, 1);
		assert_pages(A, A, A + 1, A + 3);
	}
}

static void unbind_subtests(void)
{
	igt_describe("An unbind removes a mapping and spares the neighbours that touch it.");
	igt_subtest("unbind") {
		begin_with_a();
		map(b, 0, 2, 1);
		asahi_unbind(gpu, page_va(1), 2);
		assert_pages(A, HOLE, HOLE, A + 3);
	}

	igt_describe("An unbind inside a mapping splits it.");
	igt_subtest("unbind-middle") {
		begin_with_a();
		asahi_unbind(gpu, page_va(1), 1);
		assert_pages(A, HOLE, A + 2, A + 3);
	}

	igt_describe("One unbind trims two mappings, and passes over a third and a hole.");
	igt_subtest("unbind-several") {
		begin();
		map(a, 0, 2, 0);
		map(b, 0, 1, 2);
		map(a, 4, 2, 4);
		asahi_unbind(gpu, page_va(1), 4);
		assert_pages(A, HOLE, HOLE, HOLE, HOLE, A + 5);
	}

	igt_describe("An unbind of addresses with no mapping succeeds, and changes nothing.");
	igt_subtest("unbind-nothing") {
		begin_with_a();
		asahi_unbind(gpu, page_va(4), 2);
		assert_pages(A, A + 1, A + 2, A + 3);
	}

	igt_describe(
		"GEM_CLOSE removes both halves of a split mapping, and not what lies between.");
	igt_subtest("close-split") {
		begin_with_a();
		map(b, 0, 1, 1);
		asahi_gem_close(gpu, a.handle);
		assert_pages(HOLE, B, HOLE, HOLE);
	}
}

static void single_page_subtests(void)
{
	igt_describe(
		"SINGLE_PAGE repeats the page at the offset, over a range longer than the rest.");
	igt_subtest("single-page") {
		begin();
		asahi_bind(gpu, a.handle, 5, 3, base, SINGLE_PAGE);
		assert_pages(A + 5, A + 5, A + 5);
	}

	igt_describe("A write through one repeat of a single page shows in the others.");
	igt_subtest("single-page-write") {
		begin();
		asahi_bind(gpu, a.handle, 1, 3, base, SINGLE_PAGE);
		asahi_gpu_write(gpu, page_va(2), B);
		assert_pages(B, B, B);
		igt_assert_eq_u32(a.words[3 * ASAHI_PAGE_WORDS], A + 3);
	}

	igt_describe("Both halves of a split SINGLE_PAGE mapping go on repeating the same page.");
	igt_subtest("single-page-split") {
		begin();
		asahi_bind(gpu, a.handle, 1, 5, base, SINGLE_PAGE);
		map(b, 0, 1, 2);
		assert_pages(A + 1, A + 1, B, A + 1, A + 1);
	}

	igt_describe("One page can back 1 GiB, as it does for a sparse resource.");
	igt_subtest("single-page-sparse") {
		const uint64_t pages = BIT(30) / ASAHI_PAGE_B;

		begin();
		base = asahi_reserve(gpu, pages);
		asahi_bind(gpu, a.handle, 0, pages, base, SINGLE_PAGE);
		igt_assert_eq_u32(asahi_gpu_read(gpu, page_va(pages - 1)), A);
		asahi_unbind(gpu, base, pages);
	}
}

static void permission_subtests(void)
{
	igt_describe("A read-only alias shows what is written through a writable one.");
	igt_subtest("read-only-alias") {
		begin();
		map(a, 0, 1, 0);
		asahi_bind(gpu, a.handle, 0, 1, page_va(1), DRM_ASAHI_BIND_READ);
		asahi_gpu_write(gpu, base, B);
		assert_pages(B, B);
	}

	igt_describe("Binding a writable page again with READ alone takes the permission away.");
	igt_subtest("read-only") {
		begin();
		map(a, 0, 1, 0);
		asahi_gpu_write(gpu, base, B);
		asahi_bind(gpu, a.handle, 0, 1, base, DRM_ASAHI_BIND_READ);
		assert_read_only(0, B);
	}

	igt_describe("Both halves of a split read-only mapping stay read-only.");
	igt_subtest("read-only-split") {
		begin();
		asahi_bind(gpu, a.handle, 0, 3, base, DRM_ASAHI_BIND_READ);
		map(b, 0, 1, 1);
		asahi_gpu_write(gpu, page_va(1), 1);
		assert_read_only(0, A);
		assert_read_only(2, A + 2);
	}

	igt_describe("A page bound with WRITE alone takes stores, and gives nothing to loads.");
	igt_subtest("write-only") {
		struct asahi_cell result = asahi_cell(gpu, 0);

		asahi_require_faults(gpu);
		begin();
		asahi_bind(gpu, a.handle, 0, 1, base, DRM_ASAHI_BIND_WRITE);
		asahi_gpu_write(gpu, base, B);
		igt_assert_eq_u32(a.words[0], B);
		assert_forbidden(asahi_copy(gpu, ASAHI_COMPUTE, result.va, base));
		igt_assert_eq_u32(*result.word, 0);
	}
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("A bind maps the pages from its offset on, in order.");
	igt_subtest("offset") {
		begin();
		map(a, 3, 3, 0);
		assert_pages(A + 3, A + 4, A + 5);
	}

	igt_describe("A bind of part of a buffer maps no page before or after that part.");
	igt_subtest("range") {
		begin();
		map(a, 2, 1, 1);
		assert_pages(HOLE, A + 2, HOLE);
	}

	igt_describe("One launch stores across the seam between two buffers.");
	igt_subtest("adjacent") {
		struct cmd_stream cdm = asahi_stream(gpu);

		begin();
		map(a, 0, 1, 0);
		map(b, 0, 1, 1);
		asahi_launch(
			&cdm,
			asahi_kernel(gpu, asahi_store_text,
				     (struct asahi_arguments){ .to = page_va(1) - sizeof(uint32_t),
							       .value = 1 }),
			2);
		asahi_run(gpu, asahi_compute_finish(&cdm));
		igt_assert_eq_u32(a.words[ASAHI_PAGE_WORDS - 1], 1);
		igt_assert_eq_u32(a.words[ASAHI_PAGE_WORDS], A + 1);
		igt_assert_eq_u32(b.words[0], 2);
	}

	igt_describe("The page at vm_start is usable.");
	igt_subtest("lowest-address")
		test_address(gpu->device.params.vm_start);

	igt_describe(
		"A mapping may cross 64 GiB, where every level of the page table changes entry.");
	igt_subtest("across-page-tables")
		test_address(BIT(36) - ASAHI_PAGE_B);

	overlap_subtests();
	unbind_subtests();
	single_page_subtests();
	permission_subtests();

	igt_fixture()
		asahi_close(gpu);
}
