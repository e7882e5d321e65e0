// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("The vertex control stream: Index Lists, links, calls and GPU-written words.");

static struct asahi *gpu;

static struct asahi_pass points_pass(void)
{
	struct asahi_pass pass = asahi_pass(gpu);

	asahi_pass_bind(&pass, G13_OBJECT_TYPE_POINT_UV10);
	return pass;
}

static void draw_points(struct cmd_stream *vdm, uint32_t start, uint32_t count)
{
	cmd_vdm_draw(vdm, &(struct cmd_draw){ .start = start, .count = count, .instances = 1 });
}

static void push_return(struct cmd_stream *vdm)
{
	cmd_push(&vdm->cursor, vdm_barrier, .returns = true);
}

#define indexed_draw(type, ...)                                                                    \
	indexed((const type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }), sizeof(type))

static struct cmd_draw indexed(const void *indices, size_t size_B, size_t index_B)
{
	return (struct cmd_draw){
		.count = size_B / index_B,
		.instances = 1,
		.indices = cmd_pool_upload(&gpu->data, indices, size_B),
		.indices_size_B = size_B,
		.index_size = g13_log2(index_B),
	};
}

static struct asahi_pass drawn(struct cmd_draw draw)
{
	struct asahi_pass pass = points_pass();

	cmd_vdm_draw(&pass.vdm, &draw);
	asahi_pass_run(&pass);
	return pass;
}

#define assert_draws(draw, ...)                                                                    \
	({                                                                                         \
		struct asahi_pass result = drawn(draw);                                            \
		asahi_assert_points(&result, __VA_ARGS__);                                         \
	})

#define record(...)                                                                                \
	cmd_pool_upload(&gpu->data, (uint32_t[]){ __VA_ARGS__ },                                   \
			sizeof((uint32_t[]){ __VA_ARGS__ }))

/* Two boxes in one strip. Without the restart, triangles would span the gap between them. */
static void test_restart(struct cmd_draw draw, uint32_t restart_index)
{
	struct asahi_pass pass = asahi_pass(gpu);

	asahi_pass_place_box(&pass, 0, 0, 0, 16, 8, 0);
	asahi_pass_place_box(&pass, 4, 0, 24, 16, 40, 0);
	asahi_pass_bind(&pass, G13_OBJECT_TYPE_TRIANGLE);
	draw.primitive = G13_PRIMITIVE_TRIANGLE_STRIP;
	draw.restart = true;
	cmd_vdm_restart_index(&pass.vdm, restart_index);
	cmd_vdm_draw(&pass.vdm, &draw);
	asahi_pass_run(&pass);
	asahi_assert_covered(&pass, x < 16 && (y < 8 || (y >= 24 && y < 40)));
}

/* Draws point 1, calls `callee`, and draws point 3. No Mesa since 24.2 makes such a call. */
static struct asahi_pass calling_pass(const struct cmd_stream *callee)
{
	struct asahi_pass pass = points_pass();

	asahi_require_faults(gpu);
	draw_points(&pass.vdm, 1, 1);
	cmd_vdm_call(&pass.vdm, callee->start.va);
	draw_points(&pass.vdm, 3, 1);
	return pass;
}

static void test_call(struct cmd_stream callee)
{
	struct asahi_pass pass = calling_pass(&callee);

	draw_points(&callee, 2, 1);
	push_return(&callee);
	asahi_pass_run(&pass);
	asahi_assert_points(&pass, 1, 2, 3);
}

/* Where a draw and a Return end exactly with the buffer's first page. */
static struct cmd_stream stream_to_end_of_page(struct asahi_bo bo)
{
	struct cmd_stream trial = asahi_stream(gpu);

	draw_points(&trial, 0, 1);
	push_return(&trial);
	return asahi_stream_at(gpu, bo, ASAHI_PAGE_B - (asahi_stream_va(&trial) - trial.start.va));
}

/* The VDM reads ahead, by an amount that nobody has measured. So a fault is right too. */
static void test_return_before_hole(void)
{
	struct cmd_stream callee = stream_to_end_of_page(asahi_bo_bound(gpu, 1));
	struct asahi_pass pass = calling_pass(&callee);

	draw_points(&callee, 2, 1);
	push_return(&callee);
	sim_waive("read-ahead");

	int status = asahi_run_status(gpu, asahi_pass_finish(&pass));

	sim_waive("");
	igt_info("Probe: errno %d.\n", status);
	if (status)
		igt_assert_eq(status, EIO);
	else
		asahi_assert_points(&pass, 1, 2, 3);
}

/* A compute command copies `size_B` bytes, and the pass waits for it. */
static void run_after_copy(struct asahi_pass *pass, uint64_t to, uint64_t from, size_t size_B)
{
	struct asahi_arguments copy = { .to = to, .from = from };
	struct cmd_stream cdm = asahi_stream(gpu);
	struct asahi_job job = asahi_job(gpu);

	asahi_launch(&cdm, asahi_kernel(gpu, asahi_copy_text, copy), size_B / sizeof(uint32_t));
	asahi_job_add(&job, asahi_compute_finish(&cdm));
	asahi_job_add_after(&job, asahi_pass_finish(pass), ASAHI_NO_BARRIER, 1);
	asahi_job_run(&job);
}

/* The tessellator's way: U16 indices, a bias for each patch, and no-ops for a culled one. */
static void test_written_call(void)
{
	struct cmd_stream model = asahi_stream(gpu), callee = asahi_stream(gpu);
	struct asahi_pass pass = calling_pass(&callee);
	struct cmd_draw draw = indexed_draw(uint16_t, 10, 20);

	cmd_vdm_draw(&model, &draw);
	for (unsigned i = 0; i < 6; i++)
		cmd_push(&model.cursor, vdm_barrier);
	draw.start = 8192 + 1;
	cmd_vdm_draw(&model, &draw);
	push_return(&model);
	push_return(&callee);
	run_after_copy(&pass, callee.start.va, model.start.va,
		       asahi_stream_va(&model) - model.start.va);
	asahi_assert_points(&pass, 1, 10, 20, 8192 + 11, 8192 + 21, 3);
}

static void test_written_inline(void)
{
	struct asahi_pass pass = points_pass();
	struct cmd_stream model = asahi_stream(gpu);
	uint64_t gap = asahi_stream_va(&pass.vdm);

	draw_points(&model, 7, 2);

	size_t size_B = asahi_stream_va(&model) - model.start.va;

	while (asahi_stream_va(&pass.vdm) < gap + size_B)
		cmd_push(&pass.vdm.cursor, vdm_barrier);
	run_after_copy(&pass, gap, model.start.va, size_B);
	asahi_assert_points(&pass, 7, 8);
}

/* Mesa says only that they are not zero. The model takes them from memory. */
static void test_past_size(void)
{
	struct cmd_draw draw = indexed_draw(uint32_t, 5, 6, 7, 8);

	draw.indices_size_B /= 2;

	struct asahi_pass pass = drawn(draw);

	igt_info("Probe: vertex 0 was%s drawn, and the vertices in memory were%s.\n",
		 pass.pixels[0] ? "" : " not", pass.pixels[7] && pass.pixels[8] ? "" : " not");
	igt_assert_eq_u32(pass.pixels[5], ASAHI_DRAWN(5, 0));
	igt_assert_eq_u32(pass.pixels[6], ASAHI_DRAWN(6, 0));
	if (gpu->backend != ASAHI_HARDWARE)
		asahi_assert_points(&pass, 5, 6, 7, 8);
}

/* As Honeykrisp draws from beyond a buffer's end, but past the end of the zeros too. */
static void test_past_mapping(void)
{
	struct asahi_bo zeros = asahi_bo_bound(gpu, 1);

	asahi_require_faults(gpu);
	assert_draws(((struct cmd_draw){ .count = 8,
					 .instances = 1,
					 .indices = zeros.va + zeros.size_B - 16,
					 .indices_size_B = 4,
					 .index_size = G13_INDEX_SIZE_U32 }),
		     0);
}

static void index_list_subtests(void)
{
	igt_describe("An Index List with no buffer draws `count` vertices from `start`.");
	igt_subtest("not-indexed")
		assert_draws(((struct cmd_draw){ .start = 70, .count = 3, .instances = 1 }), 70, 71,
			     72);

	igt_describe("Indices may be bytes.");
	igt_subtest("index-u8")
		assert_draws(indexed_draw(uint8_t, 9, 200, 3), 9, 200, 3);

	igt_describe("Indices may have 16 bits.");
	igt_subtest("index-u16")
		assert_draws(indexed_draw(uint16_t, 9, 0x8102, 3), 9, 0x8102, 3);

	igt_describe("Indices may have 32 bits.");
	igt_subtest("index-u32")
		assert_draws(indexed_draw(uint32_t, 9, 0x810204, 3), 9, 0x810204, 3);

	igt_describe("The bias is added to 16-bit indices in 32 bits.");
	igt_subtest("index-bias") {
		struct cmd_draw draw = indexed_draw(uint16_t, 0, 0xfff0);

		draw.start = 0x30020;
		assert_draws(draw, 0x30020, 0x40010);
	}

	igt_describe("The bias may be negative.");
	igt_subtest("index-bias-negative") {
		struct cmd_draw draw = indexed_draw(uint16_t, 1000, 1005);

		draw.start = -990;
		assert_draws(draw, 10, 15);
	}

	igt_describe("A draw may use every index up to the size of its buffer.");
	igt_subtest("index-buffer-size") {
		struct cmd_draw draw = indexed_draw(uint32_t, 5, 6, 7, 8);

		draw.count /= 2;
		draw.indices_size_B /= 2;
		assert_draws(draw, 5, 6);
	}

	igt_describe("Indices past the size of the buffer do not fault, and need not read as 0.");
	igt_subtest("index-past-size")
		test_past_size();

	igt_describe("Indices past the size of the buffer do not fault on an unbound page.");
	igt_subtest("index-past-mapping")
		test_past_mapping();

	igt_describe("The restart index ends a strip.");
	igt_subtest("restart")
		test_restart(indexed_draw(uint16_t, 0, 1, 2, 3, 0xffff, 4, 5, 6, 7), 0xffff);

	igt_describe("The restart index is compared before the bias is added.");
	igt_subtest("restart-with-bias") {
		struct cmd_draw draw = indexed_draw(uint8_t, 0, 1, 2, 3, 0xff, 4, 5, 6, 7);

		draw.start = ASAHI_VERTICES;
		test_restart(draw, 0xff);
	}

	igt_describe("With restart off, the restart index is an ordinary vertex.");
	igt_subtest("restart-off") {
		struct asahi_pass pass = points_pass();
		struct cmd_draw draw = indexed_draw(uint16_t, 1, 0xffff, 2);

		cmd_vdm_restart_index(&pass.vdm, 0xffff);
		cmd_vdm_draw(&pass.vdm, &draw);
		asahi_pass_run(&pass);
		asahi_assert_points(&pass, 1, 0xffff, 2);
	}

	igt_describe("Each instance draws every vertex, and instances count from 0.");
	igt_subtest("instances") {
		struct asahi_pass pass = drawn((struct cmd_draw){ .count = 5, .instances = 3 });
		const unsigned rows = ASAHI_INSTANCE_ROWS;

		asahi_assert_pixels(&pass, x < 5 && y % rows == 0 && y / rows < 3 ?
						   ASAHI_DRAWN(x, y / rows) :
						   0);
	}

	igt_describe("An indirect draw reads its count, instances and first vertex from memory.");
	igt_subtest("indirect")
		assert_draws((struct cmd_draw){ .indirect = record(2, 1, 40, 0) }, 40, 41);

	igt_describe("An indexed indirect draw also reads its first index and its bias.");
	igt_subtest("indirect-indexed") {
		struct cmd_draw draw = indexed_draw(uint16_t, 1, 2, 30, 40, 5, 6);

		draw.indirect = record(2, 1, 2, 100, 0);
		assert_draws(draw, 130, 140);
	}

	igt_describe(
		"Indirect draws of no vertices or no instances draw nothing; the stream goes on.");
	igt_subtest("indirect-empty") {
		struct asahi_pass pass = points_pass();

		cmd_vdm_draw(&pass.vdm, &(struct cmd_draw){ .indirect = record(0, 1, 10, 0) });
		cmd_vdm_draw(&pass.vdm, &(struct cmd_draw){ .indirect = record(1, 0, 20, 0) });
		draw_points(&pass.vdm, 30, 1);
		asahi_pass_run(&pass);
		asahi_assert_points(&pass, 30);
	}
}

static void link_subtests(void)
{
	igt_describe("A Link skips the words after it, and the state outlives it.");
	igt_subtest("link") {
		struct asahi_pass pass = points_pass();
		struct cmd_stream second = asahi_stream_at(gpu, asahi_bo_bound(gpu, 1), 0);

		draw_points(&pass.vdm, 1, 1);
		cmd_push(&pass.vdm.cursor, vdm_link, .target = second.start.va);
		draw_points(&pass.vdm, 2, 1);
		draw_points(&second, 3, 1);
		cmd_vdm_finish(&second);
		asahi_pass_run(&pass);
		asahi_assert_points(&pass, 1, 3);
	}

	igt_describe("Draws keep their order along a stream of several linked chunks.");
	igt_subtest("link-chain") {
		struct asahi_pass pass = points_pass();
		uint32_t last = 0;

		for (unsigned links = 0; links < 2;) {
			uint64_t chunk = pass.vdm.chunk.va;

			draw_points(&pass.vdm, last += ASAHI_VERTICES, 1);
			links += pass.vdm.chunk.va != chunk;
		}
		asahi_pass_run(&pass);
		asahi_assert_points(&pass, last);
	}

	igt_describe("A Link with Return draws the target's words, then those after the link.");
	igt_subtest("link-with-return")
		test_call(asahi_stream(gpu));

	igt_describe("A called stream may hold nothing but its Return.");
	igt_subtest("return-at-once") {
		struct cmd_stream callee = asahi_stream(gpu);
		struct asahi_pass pass = calling_pass(&callee);

		push_return(&callee);
		draw_points(&callee, 2, 1);
		asahi_pass_run(&pass);
		asahi_assert_points(&pass, 1, 3);
	}

	igt_describe("Each of two calls of one stream returns to its own link.");
	igt_subtest("call-twice") {
		struct cmd_stream callee = asahi_stream(gpu);
		struct asahi_pass pass = calling_pass(&callee);

		draw_points(&callee, 2, 1);
		push_return(&callee);
		draw_points(&pass.vdm, 2 + ASAHI_VERTICES, 1); /* the second call draws over it */
		cmd_vdm_call(&pass.vdm, callee.start.va);
		draw_points(&pass.vdm, 4, 1);
		asahi_pass_run(&pass);
		asahi_assert_points(&pass, 1, 2, 3, 4);
	}

	igt_describe(
		"A Return in the last word of a page returns; the next page's words do not run.");
	igt_subtest("return-at-end-of-page") {
		struct asahi_bo bo = asahi_bo_bound(gpu, 2);
		struct cmd_stream beyond = asahi_stream_at(gpu, bo, ASAHI_PAGE_B);

		draw_points(&beyond, 9, 1);
		cmd_vdm_finish(&beyond);
		test_call(stream_to_end_of_page(bo));
	}

	igt_describe("A Return just before an unbound page either returns or faults cleanly.");
	igt_subtest("return-before-unbound-page")
		test_return_before_hole();

	igt_describe("An Index List's words may lie on both sides of a page boundary.");
	igt_subtest("block-across-pages")
		test_call(asahi_stream_at(gpu, asahi_bo_bound(gpu, 2),
					  ASAHI_PAGE_B - 2 * sizeof(uint32_t)));
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	index_list_subtests();
	link_subtests();

	igt_describe("A pass calls Index Lists that a compute command of the same submit wrote.");
	igt_subtest("gpu-written-call")
		test_written_call();

	igt_describe(
		"A compute command writes an Index List over no-ops in the pass's own stream.");
	igt_subtest("gpu-written-inline")
		test_written_inline();

	igt_describe("A draw uses the indices that a compute command of the same submit wrote.");
	igt_subtest("gpu-written-indices") {
		struct asahi_pass pass = points_pass();
		struct cmd_draw draw = indexed_draw(uint32_t, 0, 0);

		cmd_vdm_draw(&pass.vdm, &draw);
		run_after_copy(&pass, draw.indices, record(11, 22), draw.indices_size_B);
		asahi_assert_points(&pass, 11, 22);
	}

	igt_fixture()
		asahi_close(gpu);
}
