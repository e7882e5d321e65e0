// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("Render commands: each field that shapes a pass, checked in memory.");

#define COLOUR 0xc0107u
#define UNTOUCHED UINT32_MAX
#define PIXELS (ASAHI_SIDE_PX * ASAHI_SIDE_PX)

static struct asahi *gpu;

static void draw(struct asahi_pass *pass, enum g13_primitive primitive, uint32_t start,
		 uint32_t count)
{
	cmd_vdm_draw(&pass->vdm, &(struct cmd_draw){ .primitive = primitive,
						     .start = start,
						     .count = count,
						     .instances = 1 });
}

static void draw_box(struct asahi_pass *pass, unsigned first, unsigned min, unsigned end, float z)
{
	asahi_pass_place_box(pass, first, min, min, end, end, z);
	asahi_pass_bind(pass, G13_OBJECT_TYPE_TRIANGLE);
	draw(pass, G13_PRIMITIVE_TRIANGLE_STRIP, first, 4);
}

static bool in_box(unsigned x, unsigned y, unsigned min, unsigned end)
{
	return MIN(x, y) >= min && MAX(x, y) < end;
}

static struct asahi_pass coloured_pass(void)
{
	struct asahi_pass pass = asahi_pass(gpu);

	pass.clear = asahi_cell(gpu, COLOUR).va;
	return pass;
}

static void test_clear(unsigned width_px, unsigned height_px)
{
	struct asahi_pass pass = coloured_pass();

	pass.width_px = width_px;
	pass.height_px = height_px;
	asahi_pass_run(&pass);
	asahi_assert_pixels(&pass, x < width_px && y < height_px ? COLOUR : UNTOUCHED);
}

/* A tile with no primitive runs no program, which shows the size of the one that has a point. */
static void test_tile(unsigned width_px, unsigned height_px)
{
	struct asahi_pass pass = asahi_pass(gpu);

	pass.tile_width_px = width_px;
	pass.tile_height_px = height_px;
	asahi_pass_place(&pass, 0, 4.5f, 4.5f, 0);
	asahi_pass_bind(&pass, G13_OBJECT_TYPE_POINT_UV10);
	draw(&pass, G13_PRIMITIVE_POINTS, 0, 1);

	struct asahi_command command = asahi_pass_finish(&pass);

	command.render.flags &= ~DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES;
	asahi_run(gpu, command);
	for (unsigned i = 0; i < PIXELS; i++) {
		unsigned x = i % ASAHI_SIDE_PX, y = i / ASAHI_SIDE_PX;

		/* Whether hardware skips a small tile inside a busy 32x32 one is not known. */
		if (x < width_px && y < height_px)
			igt_assert_eq_u32(pass.pixels[i], x == 4 && y == 4 ? ASAHI_DRAWN(0, 0) : 0);
		else if (gpu->backend != ASAHI_HARDWARE || !in_box(x, y, 0, CMD_TILE_PX))
			igt_assert_eq_u32(pass.pixels[i], UNTOUCHED);
	}
}

/* Counts the samples of an 8x8 box in the second occlusion counter. */
static void test_samples(unsigned samples, uint64_t positions)
{
	struct asahi_pass pass = asahi_pass(gpu);
	struct asahi_bo counters = asahi_bo_bound(gpu, 1);
	const uint32_t counting[] = {
		g13_word(ppp_header, 0, .control = true, .occlusion = true),
		g13_word(ppp_control, 0, .scissor = true, .visibility = G13_VISIBILITY_COUNTING),
		g13_word(ppp_occlusion, 0, .index = 1),
	};

	pass.samples = samples;
	pass.tile_width_px = pass.tile_height_px = 16;
	pass.depth.va = 0;
	pass.raster.has_fragment_shader = false;
	asahi_pass_place_box(&pass, 0, 12, 12, 20, 20, 0);
	asahi_pass_bind(&pass, G13_OBJECT_TYPE_TRIANGLE);
	cmd_vdm_ppp(&pass.vdm, counting, sizeof(counting));
	draw(&pass, G13_PRIMITIVE_TRIANGLE_STRIP, 0, 4);

	struct asahi_command command = asahi_pass_finish(&pass);

	command.render.isp_oclqry_base = counters.va;
	command.render.ppp_multisamplectl = positions;
	asahi_run(gpu, command);
	igt_assert_eq_u32(counters.words[0], 0);
	igt_assert_eq_u32(counters.words[2], 8 * 8 * samples);
}

static uint64_t sample_at(unsigned sample, unsigned x_16ths, unsigned y_16ths)
{
	return (uint64_t)g13_word(sample_position, 0, .x_16ths = x_16ths, .y_16ths = y_16ths)
	       << 8 * sample;
}

static struct asahi_pass depth_pass(void)
{
	struct asahi_pass pass = asahi_pass(gpu);

	pass.raster.face.depth_func = G13_ZS_FUNC_LESS;
	pass.raster.face.no_depth_write = false;
	return pass;
}

/* The depth buffer is tiled, so this counts and does not locate. */
static unsigned count_depths(const struct asahi_pass *pass, float depth)
{
	unsigned count = 0;

	for (unsigned i = 0; i < PIXELS; i++)
		count += pass->depth.words[i] == float_bits(depth);
	return count;
}

static void test_depth_load(void)
{
	struct asahi_pass first = depth_pass(), second = depth_pass();

	draw_box(&first, 0, 8, 40, 0.25f);
	asahi_pass_run(&first);
	second.depth = first.depth;
	draw_box(&second, 0, 0, ASAHI_SIDE_PX, 0.5f);

	struct asahi_command command = asahi_pass_finish(&second);

	command.render.zls_ctrl |= g13_word(zls_control, 0, .depth_load = true);
	asahi_run(gpu, command);
	asahi_assert_covered(&second, !in_box(x, y, 8, 40));
}

static void test_flag(uint32_t flag)
{
	struct asahi_pass pass = asahi_pass(gpu);

	draw_box(&pass, 0, 8, 40, 0);

	struct asahi_command command = asahi_pass_finish(&pass);

	command.render.flags |= flag;
	asahi_run(gpu, command);
	asahi_assert_covered(&pass, in_box(x, y, 8, 40));
}

static void primitive_subtests(void)
{
	igt_describe("A triangle over three tiles covers the pixels whose centres lie inside it.");
	igt_subtest("triangle") {
		struct asahi_pass pass = asahi_pass(gpu);

		asahi_pass_place(&pass, 0, 0, 0, 0);
		asahi_pass_place(&pass, 1, 50.5f, 0, 0);
		asahi_pass_place(&pass, 2, 0, 50.5f, 0);
		asahi_pass_bind(&pass, G13_OBJECT_TYPE_TRIANGLE);
		draw(&pass, G13_PRIMITIVE_TRIANGLES, 0, 3);
		asahi_pass_run(&pass);
		asahi_assert_pixels(&pass, x + y < 50 ? ASAHI_DRAWN(2, 0) : 0);
	}

	igt_describe("A line from one side of the target to the other fills one row.");
	igt_subtest("line") {
		struct asahi_pass pass = asahi_pass(gpu);

		asahi_pass_place(&pass, 0, -2, 40.5f, 0);
		asahi_pass_place(&pass, 1, ASAHI_SIDE_PX + 2, 40.5f, 0);
		asahi_pass_bind(&pass, G13_OBJECT_TYPE_LINE);
		draw(&pass, G13_PRIMITIVE_LINES, 0, 2);
		asahi_pass_run(&pass);
		asahi_assert_covered(&pass, y == 40);
	}

	igt_describe("Pixels outside the rectangle at isp_scissor_base are not drawn.");
	igt_subtest("scissor") {
		struct asahi_pass pass = asahi_pass(gpu);

		pass.scissor = (struct g13_scissor){
			.min_x = 5, .end_x = 37, .min_y = 30, .end_y = 33, .max_z = 1
		};
		draw_box(&pass, 0, 0, ASAHI_SIDE_PX, 0);
		asahi_pass_run(&pass);
		asahi_assert_covered(&pass, x >= 5 && x < 37 && y >= 30 && y < 33);
	}

	igt_describe("A pass draws the same with NO_VERTEX_CLUSTERING.");
	igt_subtest("no-vertex-clustering")
		test_flag(DRM_ASAHI_RENDER_NO_VERTEX_CLUSTERING);

	igt_describe("A pass with no depth bias draws the same with DBIAS_IS_INT.");
	igt_subtest("dbias-is-int")
		test_flag(DRM_ASAHI_RENDER_DBIAS_IS_INT);
}

static void depth_subtests(void)
{
	igt_describe("Depth starts as isp_bgobjdepth, and is stored to the depth buffer.");
	igt_subtest("depth-clear") {
		struct asahi_pass pass = asahi_pass(gpu);
		struct asahi_command command = asahi_pass_finish(&pass);

		command.render.isp_bgobjdepth = float_bits(0.75f);
		asahi_run(gpu, command);
		igt_assert_eq(count_depths(&pass, 0.75f), PIXELS);
	}

	igt_describe("A later, farther draw does not replace a nearer one's depth.");
	igt_subtest("depth-test") {
		struct asahi_pass pass = depth_pass();

		draw_box(&pass, 0, 8, 40, 0.25f);
		draw_box(&pass, 4, 0, ASAHI_SIDE_PX, 0.5f);
		asahi_pass_run(&pass);
		igt_assert_eq(count_depths(&pass, 0.25f), 32 * 32);
		igt_assert_eq(count_depths(&pass, 0.5f), PIXELS - 32 * 32);
	}

	igt_describe("A pass tests against the depth that an earlier pass stored.");
	igt_subtest("depth-load")
		test_depth_load();

	igt_describe("Stencil starts as isp_bgobjvals, and is stored to the stencil buffer.");
	igt_subtest("stencil-clear") {
		struct asahi_pass pass = asahi_pass(gpu);
		struct asahi_bo stencil = asahi_bo_bound(gpu, 1);
		struct asahi_command command = asahi_pass_finish(&pass);

		command.render.stencil.base = stencil.va;
		command.render.stencil.stride = command.render.depth.stride;
		command.render.zls_ctrl |= g13_word(zls_control, 0, .stencil_store = true);
		command.render.isp_bgobjvals |= g13_word(background_values, 0, .stencil = 0x5a);
		asahi_run(gpu, command);
		for (unsigned i = 0; i < PIXELS; i++)
			igt_assert_eq_u32(((uint8_t *)stencil.words)[i], 0x5a);
	}
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("With no draws, the background and end-of-tile programs clear every tile.");
	igt_subtest("clear")
		test_clear(ASAHI_SIDE_PX, ASAHI_SIDE_PX);

	igt_describe("A pass that is no multiple of the tile writes nothing outside itself.");
	igt_subtest("partial-tiles")
		test_clear(33, 47);

	igt_describe("A pass may be a single pixel.");
	igt_subtest("one-pixel")
		test_clear(1, 1);

	igt_describe("The tile programs run for each layer, and know which it is.");
	igt_subtest("layers") {
		struct asahi_pass pass = coloured_pass();

		pass.layers = 2;
		asahi_pass_run(&pass);
		for (unsigned i = 0; i < pass.layers * PIXELS; i++)
			igt_assert_eq_u32(pass.pixels[i], COLOUR + i / PIXELS);
	}

	igt_describe(
		"Without PROCESS_EMPTY_TILES, only the 32x32 tile with a primitive is written.");
	igt_subtest("empty-tiles")
		test_tile(32, 32);

	igt_describe("Tiles may be 32x16.");
	igt_subtest("utile-32x16")
		test_tile(32, 16);

	igt_describe("Tiles may be 16x16.");
	igt_subtest("utile-16x16")
		test_tile(16, 16);

	igt_describe("The pixels that a draw covers are counted at isp_oclqry_base.");
	igt_subtest("occlusion-query")
		test_samples(1, sample_at(0, 8, 8));

	igt_describe("With two samples, an occlusion query counts two for each pixel.");
	igt_subtest("samples-2")
		test_samples(2, sample_at(0, 12, 12) | sample_at(1, 4, 4));

	igt_describe("With four samples, an occlusion query counts four for each pixel.");
	igt_subtest("samples-4")
		test_samples(4, sample_at(0, 6, 2) | sample_at(1, 14, 6) | sample_at(2, 2, 10) |
					sample_at(3, 10, 14));

	primitive_subtests();
	depth_subtests();

	igt_fixture()
		asahi_close(gpu);
}
