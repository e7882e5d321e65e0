// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("The fields of render and compute commands that SUBMIT checks.");

#define MAX_SIDE_PX 16384
#define MAX_LAYERS 2048
#define VALUE 0x9a710adu

static struct asahi *gpu;
static struct asahi_cell result;

static struct asahi_command valid(enum asahi_engine engine)
{
	result = asahi_cell(gpu, 0);
	return asahi_store(gpu, engine, result.va, VALUE);
}

static int attempt(struct asahi_command *command)
{
	int error = asahi_try_run(gpu, *command);

	igt_assert_eq_u32(*result.word, error ? 0 : VALUE);
	return error;
}

#define assert_render_refused(field, value)                                                        \
	asahi_assert_refused(attempt, valid(ASAHI_RENDER), render.field, value, EINVAL)

/* A point in the first tile of a huge pass. No other tile has work, so none is written. */
static void test_extent(unsigned width_px, unsigned height_px, unsigned layers)
{
	struct asahi_pass pass = asahi_pass(gpu);

	pass.depth.va = 0;
	asahi_pass_bind(&pass, G13_OBJECT_TYPE_POINT_UV10);
	cmd_vdm_draw(&pass.vdm, &(struct cmd_draw){ .count = 1, .instances = 1 });

	struct asahi_command command = asahi_pass_finish(&pass);

	command.render.flags &= ~DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES;
	command.render.width_px = width_px;
	command.render.height_px = height_px;
	command.render.layers = layers;
	asahi_run(gpu, command);
	igt_assert_eq_u32(pass.pixels[0], ASAHI_DRAWN(0, 0));
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("A pass may be 16,384 pixels wide.");
	igt_subtest("widest")
		test_extent(MAX_SIDE_PX, ASAHI_SIDE_PX, 1);

	igt_describe("A pass may be 16,384 pixels high.");
	igt_subtest("highest")
		test_extent(ASAHI_SIDE_PX, MAX_SIDE_PX, 1);

	igt_describe("A pass may have 2,048 layers.");
	igt_subtest("most-layers") {
		/* With several clusters, the real driver allocates about 513 MiB for it. */
		if (gpu->device.params.num_clusters_total > 1)
			asahi_require_faults(gpu);
		test_extent(ASAHI_SIDE_PX, ASAHI_SIDE_PX, MAX_LAYERS);
	}

	igt_describe("A compute command has no flags.");
	igt_subtest("bad-compute-flags")
		asahi_assert_refused(attempt, valid(ASAHI_COMPUTE), compute.flags, 1, EINVAL);

	igt_describe("Each unknown render flag is refused.");
	igt_subtest("bad-render-flags") {
		const uint32_t known =
			DRM_ASAHI_RENDER_VERTEX_SCRATCH | DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES |
			DRM_ASAHI_RENDER_NO_VERTEX_CLUSTERING | DRM_ASAHI_RENDER_DBIAS_IS_INT;

		foreach_bit(bit, ~known)
			assert_render_refused(flags, BIT(bit));
	}

	igt_describe("The width must be from 1 to 16,384.");
	igt_subtest("bad-width") {
		assert_render_refused(width_px, 0);
		assert_render_refused(width_px, MAX_SIDE_PX + 1);
	}

	igt_describe("The height must be from 1 to 16,384.");
	igt_subtest("bad-height") {
		assert_render_refused(height_px, 0);
		assert_render_refused(height_px, MAX_SIDE_PX + 1);
	}

	igt_describe("The layers must number from 1 to 2,048.");
	igt_subtest("bad-layers") {
		assert_render_refused(layers, 0);
		assert_render_refused(layers, MAX_LAYERS + 1);
	}

	igt_describe("A tile's sides must be 16 or 32.");
	igt_subtest("bad-utile-size") {
		assert_render_refused(utile_width_px, 0);
		assert_render_refused(utile_width_px, 64);
		assert_render_refused(utile_height_px, 8);
	}

	igt_describe("A tile cannot be higher than it is wide.");
	igt_subtest("bad-utile-shape")
		assert_render_refused(utile_width_px, 16);

	igt_describe("There must be 1, 2 or 4 samples.");
	igt_subtest("bad-samples") {
		assert_render_refused(samples, 0);
		assert_render_refused(samples, 3);
		assert_render_refused(samples, 8);
	}

	igt_describe("A render command with no payload is all zeros, so its size is refused.");
	igt_subtest("bad-render-empty")
		asahi_assert_refused(attempt, valid(ASAHI_RENDER), header.size, 0, EINVAL);

	igt_fixture()
		asahi_close(gpu);
}
