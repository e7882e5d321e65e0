/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "pipeline/context.h"
#include "pipeline/tests/fixture.h"

/* Runs a case on each path, with a direct and with an indirect draw. */
struct route {
	struct pipe_options options;
	bool indirect;
};

#define ROUTE_TEST(name)                                                                           \
	static void name##_on(struct route route);                                                 \
	TEST(name)                                                                                 \
	{                                                                                          \
		for (unsigned path = PIPE_TESS_VDM; path <= PIPE_TESS_CPU; path++) {               \
			name##_on((struct route){ { .tess_path = path }, false });                 \
			name##_on((struct route){ { .tess_path = path }, true });                  \
		}                                                                                  \
	}                                                                                          \
	static void name##_on(struct route route)

static struct pipe_draw routed(struct fixture *f, struct route route, struct pipe_draw draw)
{
	return route.indirect ? fixture_indirect(f, draw) : draw;
}

ROUTE_TEST(culled_patches_and_empty_draws_draw_nothing)
{
	static const float culling[] = { 0, -0.0f, -1, -INFINITY, NAN };
	struct fixture *f = grid_create(route.options, 4, 1);
	struct pipe_draw no_instances = grid_patches(4);

	no_instances.instances = 0;
	fixture_draw(f, routed(f, route, no_instances));
	fixture_draw(f, routed(f, route, grid_patches(0)));
	f->state.patch_vertices = 3;
	fixture_draw(f, routed(f, route, grid_patches(2)));
	for (unsigned i = 0; i < ARRAY_SIZE(culling); i++) {
		fixture_uniform(f, "level", culling[i]);
		fixture_draw(f, routed(f, route, grid_patches(9)));
	}
	grid_check(f, 4, 0);

	/* One whole patch, and two vertices of the next. */
	fixture_uniform(f, "level", 3);
	fixture_draw(f, routed(f, route, grid_patches(5)));
	grid_check(f, 4, 1);
	fixture_destroy(f);
}

ROUTE_TEST(indices_bases_and_instances_pick_the_patches)
{
	static const uint16_t indices[] = { 9, 9, 9, 7, 5, 6, 8 };
	struct fixture *f = grid_create(route.options, 4, 2);
	struct pipe_draw draw = grid_patches(4);

	draw.indices = fixture_buffer(f, indices, sizeof(indices));
	draw.index_size_B = sizeof(*indices);
	draw.first = 3;
	draw.base_vertex = -5;
	draw.instances = 3;
	draw.base_instance = 2;
	fixture_uniform(f, "per_instance", 4);
	fixture_uniform(f, "skipped", 2 * 4);
	fixture_draw(f, routed(f, route, draw));
	grid_check(f, 4, 12);
	fixture_destroy(f);
}

ROUTE_TEST(patches_past_524288)
{
	struct fixture *f = grid_create(route.options, 8, 2);

	fixture_uniform(f, "skipped", 524288 - 20);
	fixture_draw(f, routed(f, route, grid_patches(524288 + 30)));
	grid_check(f, 8, 50);
	fixture_destroy(f);
}

/* The pass blends onto an earlier one's pixels, so any part of it that ran twice would show. */
ROUTE_TEST(a_full_heap_grows_and_nothing_is_drawn_twice)
{
	route.options.heap_size_B = 16384;

	struct fixture *f = grid_create(route.options, 8, 1);
	struct pipe_draw draw = grid_patches(2);

	fixture_draw(f, draw);
	grid_check(f, 8, 2);
	draw.first = 2;
	fixture_draw(f, draw);

	draw = grid_patches(56);
	draw.first = 4;
	fixture_uniform(f, "level", 24);
	fixture_draw(f, routed(f, route, draw));
	grid_check(f, 8, 60);
	fixture_destroy(f);
}

TEST(an_indirect_draw_that_grows_before_the_flush_is_not_drawn_twice)
{
	struct fixture *f = grid_create((struct pipe_options){ .heap_size_B = 512 << 10 }, 8, 1);
	struct pipe_draw draw = grid_patches(1);

	grid_check(f, 8, 0);
	fixture_draw(f, draw);
	draw.indirect = fixture_buffer(f, (uint32_t[]){ 1, 1, 1, 0 }, 4 * sizeof(uint32_t));
	fixture_uniform(f, "level", 48);
	fixture_draw(f, draw);
	*(uint32_t *)draw.indirect.buffer->map = 15;
	grid_check(f, 8, 16);
	assert_true(f->context->heap.size > (512 << 10) / HEAP_UNIT_B);
	fixture_destroy(f);
}

ROUTE_TEST(a_draw_beyond_the_heap_is_split_and_only_a_larger_patch_is_an_error)
{
	route.options.heap_max_B = 65536;

	struct fixture *f = grid_create(route.options, 8, 64);
	struct pipe_draw draw = routed(f, route, grid_patches(64));

	assert_false(pipe_draw(f->context, &f->state, &draw, &f->error));
	assert_non_null(strstr(f->error.text, "heap is full at its limit of 65536 bytes"));
	fixture_uniform(f, "level", 24);
	fixture_draw(f, draw);
	grid_check(f, 8, 64);
	fixture_destroy(f);
}

TEST(the_pieces_of_a_draw_share_one_timeout)
{
	struct fixture *f =
		grid_create((struct pipe_options){ .heap_max_B = 65536, .timeout_ms = 500 }, 8, 1);
	struct pipe_draw draw = grid_patches(UINT32_MAX);

	assert_false(pipe_draw(f->context, &f->state, &draw, &f->error));
	assert_non_null(strstr(f->error.text, "did not finish within 500 ms"));
	fixture_destroy(f);
}

TEST(draws_that_each_fit_the_heap_need_no_flush_between_them)
{
	struct fixture *f = grid_create((struct pipe_options){ .heap_max_B = 65536 }, 8, 24);
	struct pipe_draw draw = grid_patches(2);

	for (; draw.first < 64; draw.first += draw.count)
		fixture_draw(f, draw);
	grid_check(f, 8, 64);
	fixture_destroy(f);
}

static struct fixture *counting_create(struct pipe_options options)
{
	const char *sources[IR_STAGE_COUNT] = { 0 };

	sources[IR_STAGE_VERTEX] =
		"layout(binding = 0) buffer Runs { uint runs; }; out float number;"
		"void main() { number = gl_VertexID / 2; atomicAdd(runs, 1); }";

	sources[IR_STAGE_TESS_CONTROL] =
		"layout(vertices = 1) out; in float number[]; patch out int cell;"
		"void main() {"
		"  cell = int(number[0]);"
		"  gl_TessLevelOuter = float[](1, 1, 1, 1);"
		"  gl_TessLevelInner[0] = gl_TessLevelInner[1] = cell < 32 ? 2 : cell;"
		"}";

	struct fixture *f = fixture_create_over(options, grid_modules, sources);

	f->state.bindings.storage_buffers[0] = fixture_buffer(f, NULL, sizeof(uint32_t));
	f->state.patch_vertices = 2;
	fixture_uniform(f, "cells", 8);
	return f;
}

static uint32_t runs(const struct fixture *f)
{
	return *(uint32_t *)f->state.bindings.storage_buffers[0].buffer->map;
}

ROUTE_TEST(a_vertex_shader_that_writes_memory_runs_once_for_each_vertex)
{
	struct fixture *f = counting_create(route.options);

	fixture_draw(f, routed(f, route, grid_patches(41)));
	grid_check(f, 8, 20);
	assert_int_equal(runs(f), 41);
	fixture_destroy(f);
}

ROUTE_TEST(a_draw_that_fills_the_heap_writes_memory_once)
{
	route.options.heap_size_B = 65536;

	struct fixture *f = counting_create(route.options);

	assert_ok(f, pipe_clear(f->context, &f->target, (float[4]){ 0 }, NULL, &f->error));
	fixture_draw(f, routed(f, route, grid_patches(128)));
	assert_int_equal(runs(f), 128);
	grid_check(f, 8, 64);
	fixture_destroy(f);
}

TEST(a_default_control_shader_passes_1_to_32_vertices)
{
	const char *sources[IR_STAGE_COUNT] = {
		[IR_STAGE_VERTEX] = "out int id; void main() { id = gl_VertexID; }",
		[IR_STAGE_TESS_EVAL] =
			"layout(quads) in; in int id[];"
			"void main() {"
			"  int cell = (id[gl_PatchVerticesIn - 1] + 1) / gl_PatchVerticesIn - 1;"
			"  vec2 corner = vec2(cell % 8, gl_PrimitiveID / 8);"
			"  gl_Position = vec4((corner + gl_TessCoord.xy) / 4 - 1, 0, 1);"
			"}",
		[IR_STAGE_FRAGMENT] = FAINT_RED,
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	f->state.default_levels = (struct tess_levels){ { 1, 2, 3, 4 }, { 5, 6 } };
	for (unsigned n = 1; n <= PIPE_MAX_PATCH_VERTICES; n++) {
		f->state.patch_vertices = n;
		assert_ok(f, pipe_clear(f->context, &f->target, (float[4]){ 0 }, NULL, &f->error));
		fixture_draw(f, grid_patches(n * (n + 20)));
		grid_check(f, 8, n + 20);
	}
	fixture_destroy(f);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(culled_patches_and_empty_draws_draw_nothing),
		cmocka_unit_test(indices_bases_and_instances_pick_the_patches),
		cmocka_unit_test(patches_past_524288),
		cmocka_unit_test(a_full_heap_grows_and_nothing_is_drawn_twice),
		cmocka_unit_test(an_indirect_draw_that_grows_before_the_flush_is_not_drawn_twice),
		cmocka_unit_test(
			a_draw_beyond_the_heap_is_split_and_only_a_larger_patch_is_an_error),
		cmocka_unit_test(the_pieces_of_a_draw_share_one_timeout),
		cmocka_unit_test(draws_that_each_fit_the_heap_need_no_flush_between_them),
		cmocka_unit_test(a_vertex_shader_that_writes_memory_runs_once_for_each_vertex),
		cmocka_unit_test(a_draw_that_fills_the_heap_writes_memory_once),
		cmocka_unit_test(a_default_control_shader_passes_1_to_32_vertices),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
