// SPDX-License-Identifier: MIT
#include "model/raster/plane.h"
#include "model/raster/test_scene.h"

#define RESUME "mov_imm32 r1, 100\nst_tile r1, 255, _, format=i32, mask=1"

RIG_TEST(samples_on_an_edge_belong_to_the_top_and_left)
{
	struct scene scene = begin(rig);

	memcpy(rig->data, (float[]){ 2.5, 3.5, 42.5, 3.5, 2.5, 43.5, 42.5, 43.5 }, 32);
	push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLE_STRIP, 4);
	assert_true(finish(rig, &scene));
	assert_box(&scene, 2, 3, 42, 43, 1, 0);
}

/* The corners are outside the guard band, so every triangle is clipped. */
RIG_TEST(a_fan_from_any_point_shades_each_pixel_once)
{
	uint64_t seed = 1;

	for (unsigned round = 0; round < 8; round++) {
		struct scene scene = begin(rig);
		float x = test_random(&seed) % 800 / 10.0f, y = test_random(&seed) % 160 / 2.0f;
		float far = round % 2 ? 1e7f : 100;

		memcpy(rig->data,
		       (float[]){ x, y, -far, -far, far, -far, far, far, -far, far, -far, -far },
		       48);
		push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLE_FAN, 6);
		assert_true(finish(rig, &scene));
		assert_box(&scene, 0, 0, SIDE, SIDE, 1, 0);
	}
}

RIG_TEST(empty_tiles_are_left_alone_unless_asked_for)
{
	struct scene scene = begin(rig);

	memset(scene.pixels, 0xff, SIDE * sizeof(*scene.pixels));
	memcpy(rig->data, (float[]){ 32, 32, 64, 32, 32, 64, 64, 64 }, 32);
	scene.command.flags = 0;
	push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLE_STRIP, 4);
	assert_true(finish(rig, &scene));
	assert_box(&scene, 32, 32, 64, 64, 1, UINT32_MAX);
}

/* The shader counts in the tile, which is not opaque. So the count shows what was shaded. */
RIG_TEST(opaque_fragments_hide_earlier_opaque_ones)
{
	static const struct {
		enum g13_pass_type types[3];
		unsigned repeats, shaded;
	} cases[] = {
		{ { G13_PASS_TYPE_OPAQUE, G13_PASS_TYPE_OPAQUE, G13_PASS_TYPE_OPAQUE }, 1, 1 },
		{ { G13_PASS_TYPE_OPAQUE, G13_PASS_TYPE_OPAQUE, G13_PASS_TYPE_OPAQUE }, 50, 1 },
		{ { G13_PASS_TYPE_OPAQUE, G13_PASS_TYPE_TRANSLUCENT, G13_PASS_TYPE_OPAQUE }, 2, 4 },
	};

	memcpy(rig->data, (float[]){ 3, 5, 70, 5, 3, 61, 70, 61 }, 32);
	for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
		struct scene scene = begin(rig);

		for (unsigned t = 0; t < 3; t++) {
			push_state(rig, cases[i].types[t]);
			for (unsigned r = 0; r < cases[i].repeats; r++)
				push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLE_STRIP, 4);
		}
		assert_true(finish(rig, &scene));
		assert_box(&scene, 3, 5, 70, 61, cases[i].shaded, 0);
	}
}

RIG_TEST(a_group_is_two_rows_of_four_quads)
{
	struct scene scene = begin(rig);

	memcpy(rig->data, (float[]){ 0, 0, 200, 0, 0, 200 }, 24);
	push_fragment_state(
		rig, (struct g13_ppp_control){ .pass_type = G13_PASS_TYPE_OPAQUE },
		G13_ZS_FUNC_ALWAYS,
		"get_sr r1, sr=lane\npixel_wait 12\nst_tile r1, 255, _, format=i32, mask=1");
	push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLES, 3);
	assert_true(finish(rig, &scene));
	for (unsigned y = 0; y < SIDE; y++)
		for (unsigned x = 0; x < SIDE; x++)
			assert_int_equal(scene.pixels[y][x],
					 4 * (x / 2 % 4 + y / 2 % 2 * 4) + y % 2 * 2 + x % 2);
}

static void a_plane_is_rounded_toward_zero(void **state UNUSED)
{
	uint64_t seed = 1;

	for (unsigned n = 0; n < 1000; n++) {
		float a = (int32_t)test_random(&seed) * 0x1p-37f,
		      b = (int32_t)test_random(&seed) * 0x1p-38f;
		float c = (int32_t)test_random(&seed) * 0x1p-31f, x = n % 32 + 0.5f,
		      y = (n >> 5) + 0.5f;
		long double exact = (long double)a * x + (long double)b * y + c;
		float got = plane_at(wide_all(a), wide_all(b), wide_all(c), wide_all(x),
				     wide_all(y))[0];

		assert_true(fabsf(got) <= fabsl(exact) &&
			    fabsl(exact) < nextafterf(fabsf(got), INFINITY) && got * exact >= 0);
	}
}

static void ignore(struct observer *observer UNUSED, const struct event *event UNUSED)
{
}

/* These events rule out cull.c, and the copying of a plain background. */
RIG_TEST(an_observer_changes_no_pixel)
{
	struct observer observer = { BIT(EVENT_PRIMITIVE) | BIT(EVENT_WAVE_END), .notify = ignore };
	float *positions = (float *)rig->data, x = 0, y = 0;
	struct scene scenes[2];
	uint64_t seed = 1;

	for (unsigned i = 0; i < 300; i++) {
		x = i % 3 ? x : test_random(&seed) % 1000 / 10.f - 10;
		y = i % 3 ? y : test_random(&seed) % 1000 / 10.f - 10;
		positions[2 * i] = i % 41 ? x + test_random(&seed) % 256 / 16.f : 1e7f;
		positions[2 * i + 1] = i % 67 ? y + test_random(&seed) % 256 / 16.f : NAN;
	}
	for (unsigned n = 0; n < 2; n++) {
		scenes[n] = begin(rig);
		rig->job.observers[MODEL_MAX_OBSERVERS - 1] = n ? &observer : NULL;
		push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLES, 300);
		assert_true(finish(rig, &scenes[n]));
	}
	assert_memory_not_equal(scenes[0].pixels[10], scenes[0].pixels[50],
				sizeof(*scenes->pixels));
	assert_memory_equal(scenes[0].pixels, scenes[1].pixels, SIDE * sizeof(*scenes->pixels));
}

struct fates {
	struct observer observer;
	atomic_uint counts[FATE_SHADED + 1];
	atomic_uint sum_x, sum_y;
};

static void count_fate(struct observer *observer, const struct event *event)
{
	struct fates *fates = (struct fates *)observer;

	fates->counts[event->fragment.fate]++;
	fates->sum_x += event->fragment.x;
	fates->sum_y += event->fragment.y;
}

#define TEST_ALL "pixel_wait 1\nsample_mask 255, 1"
#define EMIT_DEPTH(bits) "mov_imm32 r1, " #bits "\npixel_wait 1\nzs_emit 255, r1, depth=1"

/* Each case draws a box of 40 x 10 pixels twice. */
RIG_TEST(each_covered_sample_has_one_fate)
{
	const struct g13_ppp_control opaque = { .pass_type = G13_PASS_TYPE_OPAQUE };
	const struct g13_ppp_control late = { .pass_type = G13_PASS_TYPE_PUNCH_THROUGH };
	const struct {
		struct g13_ppp_control control;
		enum g13_zs_func depth;
		const char *shader;
		unsigned counts[FATE_SHADED + 1];
	} cases[] = {
		{ opaque, G13_ZS_FUNC_ALWAYS, "", { [FATE_HIDDEN] = 400, [FATE_SHADED] = 400 } },
		{ opaque, G13_ZS_FUNC_NEVER, "", { [FATE_FAILED] = 800 } },
		{ { .no_tag_write = true }, G13_ZS_FUNC_ALWAYS, "", { [FATE_NO_SHADER] = 800 } },
		{ late, G13_ZS_FUNC_ALWAYS, TEST_ALL, { [FATE_SHADED] = 800 } },
		{ late, G13_ZS_FUNC_NEVER, TEST_ALL, { [FATE_FAILED] = 800 } },
		{ late, G13_ZS_FUNC_ALWAYS, "sample_mask 255, 0", { [FATE_DISCARDED] = 800 } },
		{ late, G13_ZS_FUNC_ALWAYS, EMIT_DEPTH(0x7f800000), { [FATE_SHADED] = 800 } },
		{ late, G13_ZS_FUNC_ALWAYS, EMIT_DEPTH(0x7fc00000), { [FATE_FAILED] = 800 } },
	};

	memcpy(rig->data, (float[]){ 3, 30, 43, 30, 3, 40, 43, 40 }, 32);
	for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fates fates = { .observer = { BIT(EVENT_FRAGMENT), count_fate, NULL } };
		struct scene scene = begin(rig);

		rig->job.observers[2] = &fates.observer;
		push_fragment_state(rig, cases[i].control, cases[i].depth, cases[i].shader);
		push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLE_STRIP, 4);
		push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLE_STRIP, 4);
		assert_true(finish(rig, &scene));
		for (unsigned fate = 0; fate <= FATE_SHADED; fate++)
			assert_int_equal(fates.counts[fate], cases[i].counts[fate]);
		assert_int_equal(fates.sum_x, 800 * (3 + 42) / 2);
		assert_int_equal(fates.sum_y, 800 * (30 + 39) / 2);
	}
}

/* The program that resumes a tile is another, so the picture shows that it ran. */
RIG_TEST(partial_renders_resume_with_their_own_programs)
{
	struct scene scene = begin(rig);

	memcpy(rig->data, (float[]){ -1, -1, 200, -1, -1, 200 }, 24);
	rig->job.partial_render_primitives = 2;
	scene.command.partial_bg.usc = rig_shader(rig, RESUME, NULL);
	for (unsigned i = 0; i < 3; i++)
		push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLES, 3);
	assert_true(finish(rig, &scene));
	assert_box(&scene, 0, 0, SIDE, SIDE, 101, 0);

	scene = begin(rig);
	scene.command.partial_eot.usc = 0;
	rig_stop_checking(rig);
	for (unsigned i = 0; i < 3; i++)
		push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLES, 3);
	assert_false(finish(rig, &scene));
	rig_assert_fault(rig, MODEL_FAULT_BAD_WORD, "a partial render is needed");
}

/* With one byte, the bins are full after each primitive. */
RIG_TEST(full_bins_cause_partial_renders)
{
	struct scene scene = begin(rig);

	memcpy(rig->data, (float[]){ -1, -1, 200, -1, -1, 200 }, 24);
	rig->job.tiler_memory_B = 1;
	scene.command.partial_bg.usc = rig_shader(rig, RESUME, NULL);
	memcpy(rig->data + 6, rig->data, 24);
	push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLES, 6);
	scene.command.eot.usc = rig_shader(rig, "", NULL);
	assert_true(finish(rig, &scene));
	assert_box(&scene, 0, 0, SIDE, SIDE, 101, 0);
}

RIG_TEST(a_triangle_leaves_alone_the_tiles_that_only_its_box_reaches)
{
	struct scene scene = begin(rig);

	memset(scene.pixels, 0xff, SIDE * sizeof(*scene.pixels));
	memcpy(rig->data, (float[]){ 0, 0, 79, 0, 0, 79 }, 24);
	scene.command.flags = 0;
	push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLES, 3);
	assert_true(finish(rig, &scene));
	assert_int_equal(scene.pixels[33][33], 1);
	assert_int_equal(scene.pixels[63][63], 0);
	assert_int_equal(scene.pixels[64][33], UINT32_MAX);
}

/* The words are spelt out as the tessellator writes them. The Return ends the last mapped page. */
RIG_TEST(a_call_draws_biased_indices_and_returns)
{
	struct scene scene = begin(rig);
	uint16_t *indices = memcpy(rig_alloc(rig, 16), (uint16_t[]){ 0, 1, 2, 2, 1, 3 }, 12);
	uint32_t list[] = { 0x61f20601, rig_address(rig, indices), 6, 1, 1000, 3, 0x20000000,
			    0x28000000 };
	void *called =
		memcpy(rig->memory + RIG_PAGES * MODEL_PAGE_B - sizeof(list), list, sizeof(list));

	rig_stop_checking(rig); /* which wants room to read ahead */
	memcpy(rig->data + 2000, (float[]){ 10, 10, 70, 10, 10, 20, 70, 20 }, 32);
	for (unsigned i = 0; i < 2; i++) {
		cmd_push_word(&rig->cursor, 0x90000001);
		cmd_push_word(&rig->cursor, rig_address(rig, called));
	}
	assert_true(finish(rig, &scene));
	assert_box(&scene, 10, 10, 70, 20, 2, 0);

	assert_int_equal(rig->work_count, 4);
	assert_int_equal(rig->work[0].stage, MODEL_STAGE_VERTEX);
	assert_int_equal(rig->work[0].stream_address, rig_address(rig, called));
	assert_int_equal(rig->work[0].active_lanes, 4 * 9);
	assert_int_equal(rig->work[1].stage, MODEL_STAGE_FRAGMENT);
}

RIG_TEST(a_draw_of_no_instances_draws_nothing)
{
	struct scene scene = begin(rig);

	memcpy(rig->data, (float[]){ 3, 5, 70, 5, 3, 61, 70, 61 }, 32);
	for (unsigned instances = 0; instances <= 2; instances += 2) {
		cmd_push(&rig->cursor, vdm_index_list, .primitive = G13_PRIMITIVE_TRIANGLE_STRIP,
			 .has_count = true, .has_instances = true);
		cmd_push_word(&rig->cursor, 4);
		cmd_push_word(&rig->cursor, instances);
	}
	assert_true(finish(rig, &scene));
	assert_box(&scene, 3, 5, 70, 61, 2, 0);
}

RIG_TEST(a_fault_in_a_vertex_shader_names_its_draw)
{
	struct scene scene = begin(rig);

	push_draw(&rig->cursor, G13_PRIMITIVE_POINTS, 1);

	uint8_t *bad = rig->cursor;

	cmd_push(&rig->cursor, vdm_index_list, .has_count = true, .has_start = true);
	cmd_push_word(&rig->cursor, 1);
	cmd_push_word(&rig->cursor, 1 << 24);
	assert_false(finish(rig, &scene));
	rig_assert_fault(rig, MODEL_FAULT_UNMAPPED, "read of 0x108000000");
	assert_int_equal(rig->fault.site.address, rig_address(rig, bad));
}

/* Updates the state with a ppp_header and its records, draws a triangle, and ends the command. */
static bool draw_after(struct rig *rig, const struct scene *scene, const uint8_t *records,
		       const uint8_t *end)
{
	memcpy(rig->data, (float[]){ 1, 1, 50, 9, 7, 60 }, 24);
	cmd_push(&rig->cursor, vdm_ppp_state, .address = rig_address(rig, records),
		 .size_B = end - records);
	push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLES, 3);
	return finish(rig, scene);
}

RIG_TEST(a_region_clip_must_end_within_the_frame)
{
	/* The last is what an end of 0 wraps to. */
	static const unsigned ends[][2] = { { 3, 3 }, { 4, 3 }, { 3, 4 }, { 512, 512 } };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		struct scene scene = begin(rig);
		uint8_t *records = rig_alloc(rig, 64), *at = records;

		cmd_push(&at, ppp_header, .region_clip = true, .viewport_count = 1);
		cmd_push(&at, ppp_region_clip, .enable = true, .end_x = ends[i][0],
			 .end_y = ends[i][1]);
		assert_int_equal(draw_after(rig, &scene, records, at), i == 0);
		if (i)
			rig_assert_fault(rig, MODEL_FAULT_RULE, "but the frame at 3,3");
	}
}

RIG_TEST(a_frame_with_no_layers_is_a_fault)
{
	struct scene scene = begin(rig);

	scene.command.layers = 0;
	push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLES, 3);
	assert_false(finish(rig, &scene));
	rig_assert_fault(rig, MODEL_FAULT_BAD_WORD, "no layers");
}

RIG_TEST(discard_must_turn_off_tag_writes)
{
	for (unsigned off = 0; off < 2; off++) {
		struct scene scene = begin(rig);
		uint8_t *records = rig_alloc(rig, 64), *at = records;

		cmd_push(&at, ppp_header, .control_2 = true, .cull = true);
		cmd_push(&at, ppp_control, .no_tag_write = off);
		cmd_push(&at, ppp_cull, .discard = true);
		assert_int_equal(draw_after(rig, &scene, records, at), off);
		if (!off)
			rig_assert_fault(rig, MODEL_FAULT_RULE, "no_tag_write");
	}
}

RIG_TEST(derivatives_must_turn_off_triangle_merging)
{
	for (unsigned off = 0; off < 2; off++) {
		struct scene scene = begin(rig);
		uint8_t *records = rig_alloc(rig, 64), *at = records;

		cmd_push(&at, ppp_header, .control_2 = true, .fragment_shader = true);
		cmd_push(&at, ppp_control, .no_triangle_merging = off);
		cmd_push(&at, ppp_fragment_shader,
			 .pipeline = rig_shader(rig, "mov_imm32 r1, 0\ndfdy r2, r1", NULL));
		assert_int_equal(draw_after(rig, &scene, records, at), off);
		if (!off) {
			rig_assert_fault(rig, MODEL_FAULT_RULE, "no_triangle_merging");
			rig_assert_fault(rig, MODEL_FAULT_RULE, "dfdy r2, r1");
		}
	}
}

RIG_TEST(a_program_s_tile_must_be_the_command_s)
{
	for (unsigned height_px = 16; height_px <= 32; height_px *= 2) {
		struct scene scene = begin(rig);

		g13_pack(rig->memory + scene.command.bg.usc + G13_USC_UNIFORM_SIZE_B, usc_shared,
			 .enable = true, .layout = G13_SHARED_LAYOUT_32X16, .samples = 1);
		scene.command.utile_height_px = height_px;
		assert_int_equal(finish(rig, &scene), height_px == 16);
	}
	rig_assert_fault(rig, MODEL_FAULT_RULE, "tiles of 32x16, but the command of 32x32");
}

/* Flipped bits in streams, state, code and vertices may fault, but nothing else. */
RIG_TEST(damaged_renders_do_no_harm)
{
	size_t start_B = rig->used_B;
	uint64_t seed = 1;
	unsigned ended = 0;

	rig_use_one_thread(rig);
	rig_stop_checking(rig);
	rig->job.timeout_ms = 50; /* enough for a sound render under ThreadSanitizer */
	for (unsigned round = 0; round < 3000; round++) {
		rig->used_B = start_B;

		struct scene scene = begin(rig);
		uint8_t *state = (uint8_t *)scene.pixels[SIDE];

		memcpy(rig->data, (float[]){ 1, 1, 50, 9, 7, 60, 70, 70 }, 32);
		push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLE_STRIP, 4);

		struct {
			void *start;
			size_t size_B;
		} areas[] = { { rig->stream, rig->cursor - rig->stream },
			      { rig->data, 32 },
			      { state, rig->memory + rig->used_B - state },
			      { &scene.command, offsetof(struct drm_asahi_cmd_render, width_px) } };

		for (unsigned flip = 0; flip < 4; flip++) {
			__auto_type area = areas[test_random(&seed) % ARRAY_SIZE(areas)];

			((uint8_t *)area.start)[test_random(&seed) % area.size_B] ^=
				1 << test_random(&seed) % 8;
		}
		ended += finish(rig, &scene);
	}
	assert_in_range(ended, 100, 2900);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_unit_test(samples_on_an_edge_belong_to_the_top_and_left),
		rig_unit_test(a_fan_from_any_point_shades_each_pixel_once),
		rig_unit_test(empty_tiles_are_left_alone_unless_asked_for),
		rig_unit_test(opaque_fragments_hide_earlier_opaque_ones),
		rig_unit_test(a_group_is_two_rows_of_four_quads),
		cmocka_unit_test(a_plane_is_rounded_toward_zero),
		rig_unit_test(an_observer_changes_no_pixel),
		rig_unit_test(each_covered_sample_has_one_fate),
		rig_unit_test(partial_renders_resume_with_their_own_programs),
		rig_unit_test(full_bins_cause_partial_renders),
		rig_unit_test(a_triangle_leaves_alone_the_tiles_that_only_its_box_reaches),
		rig_unit_test(a_call_draws_biased_indices_and_returns),
		rig_unit_test(a_draw_of_no_instances_draws_nothing),
		rig_unit_test(a_fault_in_a_vertex_shader_names_its_draw),
		rig_unit_test(a_region_clip_must_end_within_the_frame),
		rig_unit_test(a_frame_with_no_layers_is_a_fault),
		rig_unit_test(discard_must_turn_off_tag_writes),
		rig_unit_test(derivatives_must_turn_off_triangle_merging),
		rig_unit_test(a_program_s_tile_must_be_the_command_s),
		rig_unit_test(damaged_renders_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
