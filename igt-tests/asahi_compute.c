// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("Compute launches: grids, indirect forms, and what one leaves for the next.");

#define VALUE 0xc0de0000u

static struct asahi *gpu;

/* Adds 1 to to[x + 16 y + 256 z]. */
static const char visit_text[] = "get_sr r1, sr=global_x\n"
				 "get_sr r2, sr=global_y\n"
				 "get_sr r3, sr=global_z\n"
				 "imad r1, r2, 16, r1\n"
				 "bfi r3, 0, r3, 8\n"
				 "iadd r1, r1, r3\n"
				 "mov_imm32 r2, 1\n"
				 "device_atomic r3, r2, du0, r1, atomic=add, coherent=1\n"
				 "wait";

/* Each thread gives its global number to workgroup memory, and takes its mirror image's. */
static const char mirror_text[] = "get_sr r1, sr=local_x\n"
				  "get_sr r2, sr=global_x\n"
				  "bfi r3, 0, r1, 2\n"
				  "local_store r2, r3l, 0, format=i32, mask=1\n"
				  "barrier\n"
				  "iadd r3, u4, r3.neg\n"
				  "local_load r4, r3l, 0, format=i32, mask=1\n"
				  "device_store r4, du0, r2, format=i32, mask=1\n"
				  "wait";

static struct cmd_usc store_kernel(uint64_t to, uint32_t value)
{
	return asahi_kernel(gpu, asahi_store_text,
			    (struct asahi_arguments){ .to = to, .value = value });
}

static void assert_stored(struct asahi_bo bo, uint32_t threads)
{
	for (uint32_t i = 0; i < bo.size_B / sizeof(*bo.words); i++)
		igt_assert_eq_u32(bo.words[i], i < threads ? VALUE + i : 0);
}

static void test_row(struct cmd_grid grid, uint32_t threads)
{
	struct asahi_bo bo = asahi_bo_bound(gpu, threads / ASAHI_PAGE_WORDS + 1);

	asahi_run(gpu, asahi_dispatch(gpu, store_kernel(bo.va, VALUE), grid));
	assert_stored(bo, threads);
}

static void test_direct(uint32_t threads, uint32_t workgroup)
{
	test_row(
		(struct cmd_grid){ .threads = { threads, 1, 1 }, .workgroup = { workgroup, 1, 1 } },
		threads);
}

static void test_indirect(uint32_t groups)
{
	const uint32_t counts[] = { groups, 1, 1 }, workgroup = 32;
	uint64_t va = cmd_pool_upload(&gpu->data, counts, sizeof(counts));

	test_row((struct cmd_grid){ .indirect = va, .workgroup = { workgroup, 1, 1 } },
		 groups * workgroup);
}

static void assert_visited(struct asahi_bo bo, uint32_t x, uint32_t y, uint32_t z)
{
	for (uint32_t i = 0; i < ASAHI_PAGE_WORDS; i++)
		igt_assert_eq_u32(bo.words[i], i % 16 < x && i / 16 % 16 < y && i / 256 < z);
}

static struct cmd_usc visit_kernel(struct asahi_bo bo)
{
	return asahi_kernel(gpu, visit_text, (struct asahi_arguments){ .to = bo.va });
}

static void test_indirect_local(void)
{
	const uint32_t sizes[] = { 12, 6, 1, 4, 2, 1 };
	struct asahi_bo bo = asahi_bo_bound(gpu, 1);
	struct cmd_usc usc = visit_kernel(bo);
	struct cmd_stream cdm = asahi_stream(gpu);

	cmd_cdm_launch(
		&cdm, &usc,
		&(struct cmd_grid){ .indirect = cmd_pool_upload(&gpu->data, sizes, sizeof(sizes)),
				    .has_indirect_workgroup = true });
	asahi_run(gpu, asahi_compute_finish(&cdm));
	assert_visited(bo, sizes[0], sizes[1], sizes[2]);
}

static void test_workgroup_memory(void)
{
	const uint32_t size = 256, threads = 3 * size;
	struct asahi_bo bo = asahi_bo_bound(gpu, 1);
	struct asahi_arguments arguments = { .to = bo.va, .value = (size - 1) * sizeof(uint32_t) };
	struct cmd_shader shader = asahi_shader(gpu, CMD_SHADER_COMPUTE, mirror_text, arguments);
	struct cmd_grid grid = { .threads = { threads, 1, 1 }, .workgroup = { size, 1, 1 } };

	shader.local_size_B = size * sizeof(uint32_t);
	asahi_run(gpu, asahi_dispatch(gpu, cmd_usc_build(&gpu->usc, &shader), grid));
	for (uint32_t i = 0; i < threads; i++)
		igt_assert_eq_u32(bo.words[i], i ^ (size - 1));
}

static void test_written_uniforms(void)
{
	struct asahi_bo bo = asahi_bo_bound(gpu, 1);
	struct cmd_shader second = asahi_shader(gpu, CMD_SHADER_COMPUTE, asahi_store_text,
						(struct asahi_arguments){ .to = bo.va });
	uint64_t value_va = second.uniforms[0].va + offsetof(struct asahi_arguments, value);
	struct cmd_stream cdm = asahi_stream(gpu);

	asahi_launch(&cdm, store_kernel(value_va, VALUE), 1);
	asahi_launch(&cdm, cmd_usc_build(&gpu->usc, &second), 8);
	asahi_run(gpu, asahi_compute_finish(&cdm));
	assert_stored(bo, 8);
}

/* The pool hands out the same addresses again after a reset. */
static void test_replaced_code(void)
{
	struct asahi_cell cell = asahi_cell(gpu, 0);
	const char *const texts[] = { asahi_store_text, asahi_increment_text };
	struct cmd_grid one = { .threads = { 1, 1, 1 }, .workgroup = { 1, 1, 1 } };
	struct asahi_arguments arguments = { .to = cell.va, .value = VALUE };
	uint64_t code[ARRAY_SIZE(texts)];

	for (unsigned i = 0; i < ARRAY_SIZE(texts); i++) {
		cmd_pool_reset(&gpu->usc);

		struct cmd_shader shader =
			asahi_shader(gpu, CMD_SHADER_COMPUTE, texts[i], arguments);

		code[i] = shader.code;
		asahi_run(gpu, asahi_dispatch(gpu, cmd_usc_build(&gpu->usc, &shader), one));
		igt_assert_eq_u32(*cell.word, VALUE + i);
	}
	igt_assert_eq_u64(code[0], code[1]);
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("One thread stores one word, and nothing else changes.");
	igt_subtest("one-thread")
		test_direct(1, 1);

	igt_describe("A grid of many workgroups fills several pages.");
	igt_subtest("many-workgroups")
		test_direct(3 * ASAHI_PAGE_WORDS, 64);

	igt_describe("A grid counts threads, so its last workgroup may be partial.");
	igt_subtest("partial-workgroup")
		test_direct(100, 64);

	igt_describe("A workgroup may have 1,024 threads.");
	igt_subtest("largest-workgroup")
		test_direct(2048, 1024);

	igt_describe("Each thread of a grid that is partial on three axes runs exactly once.");
	igt_subtest("three-dimensions") {
		struct asahi_bo bo = asahi_bo_bound(gpu, 1);
		struct cmd_grid grid = { .threads = { 13, 7, 5 }, .workgroup = { 4, 4, 2 } };

		asahi_run(gpu, asahi_dispatch(gpu, visit_kernel(bo), grid));
		assert_visited(bo, 13, 7, 5);
	}

	igt_describe("No atomic add is lost when many workgroups share one counter.");
	igt_subtest("atomics") {
		struct asahi_cell counter = asahi_cell(gpu, 0);
		struct asahi_arguments arguments = { .to = counter.va };
		struct cmd_grid grid = { .threads = { 10000, 1, 1 }, .workgroup = { 64, 1, 1 } };

		asahi_run(gpu,
			  asahi_dispatch(gpu, asahi_kernel(gpu, asahi_increment_text, arguments),
					 grid));
		igt_assert_eq_u32(*counter.word, 10000);
	}

	igt_describe("SIMD groups exchange words through workgroup memory, across a barrier.");
	igt_subtest("workgroup-memory")
		test_workgroup_memory();

	igt_describe("An indirect launch reads a count of workgroups from memory.");
	igt_subtest("indirect")
		test_indirect(5);

	igt_describe("An indirect launch of no workgroups completes and runs nothing.");
	igt_subtest("indirect-empty")
		test_indirect(0);

	igt_describe("A launch reads both its grid and its workgroup size from memory.");
	igt_subtest("indirect-local")
		test_indirect_local();

	igt_describe("An indirect launch uses the counts that the launch before it wrote.");
	igt_subtest("gpu-written-indirect") {
		struct asahi_bo bo = asahi_bo_bound(gpu, 1), counts = asahi_bo_bound(gpu, 1);
		struct cmd_stream cdm = asahi_stream(gpu);
		struct cmd_usc visit = visit_kernel(bo);

		asahi_launch(&cdm, store_kernel(counts.va, 2), 3);
		cmd_cdm_launch(
			&cdm, &visit,
			&(struct cmd_grid){ .indirect = counts.va, .workgroup = { 1, 1, 1 } });
		asahi_run(gpu, asahi_compute_finish(&cdm));
		assert_visited(bo, 2, 3, 4);
	}

	igt_describe("A launch loads the uniforms that the launch before it wrote.");
	igt_subtest("gpu-written-uniforms")
		test_written_uniforms();

	igt_describe("After a stream barrier, a launch reads all that the one before it stored.");
	igt_subtest("dependent-launches") {
		struct asahi_bo middle = asahi_bo_bound(gpu, 1), last = asahi_bo_bound(gpu, 1);
		struct asahi_arguments copy = { .to = last.va, .from = middle.va };
		struct cmd_stream cdm = asahi_stream(gpu);

		asahi_launch(&cdm, store_kernel(middle.va, VALUE), ASAHI_PAGE_WORDS);
		asahi_launch(&cdm, asahi_kernel(gpu, asahi_copy_text, copy), ASAHI_PAGE_WORDS);
		asahi_run(gpu, asahi_compute_finish(&cdm));
		assert_stored(last, ASAHI_PAGE_WORDS);
	}

	igt_describe("New code at an old address runs, and not a cached copy of the old.");
	igt_subtest("replaced-code")
		test_replaced_code();

	igt_fixture()
		asahi_close(gpu);
}
