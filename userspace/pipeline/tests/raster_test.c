/* SPDX-License-Identifier: MIT */
/* What reaches the pixels: provoking vertices, outlines, edge flags, layers and depth. */
#include "pipeline/lower/lower.h"
#include "pipeline/tests/fixture.h"

/* Four corners, at pixel centres, anticlockwise from the bottom left. */
#define LOW 8
#define HIGH 56
#define MIDDLE 32

static const char *const square_sources[IR_STAGE_COUNT] = {
	[IR_STAGE_VERTEX] =
		"flat out int id;"
		"void main() {"
		"  id = gl_VertexID;"
		"  vec2 pixel = vec2(id == 1 || id == 2 ? 56.5 : 8.5, id >= 2 ? 56.5 : 8.5);"
		"  gl_Position = vec4(pixel / 32 - 1, 0.5, 1);"
		"}",
	[IR_STAGE_FRAGMENT] = "flat in int id; out vec4 colour;"
			      "void main() { colour = vec4((id + 1) / 255.0, 0, 0, 0); }",
};

/* The middles of the bottom, right, top and left edges, of the diagonals, and two places inside. */
static const unsigned probes[][2] = {
	{ MIDDLE, LOW }, { HIGH, MIDDLE }, { MIDDLE, HIGH }, { LOW, MIDDLE },
	{ 20, 20 },      { 20, 44 },       { 48, 20 },       { 16, 40 },
};

/* A probe's expected digit is the provoking vertex; '.' is nothing, and '?' anything. */
static const struct shape {
	enum pipe_topology topology;
	const char *vertices;
	const char *filled[2], *outlined[2]; /* last provokes, first provokes */
} shapes[] = {
	{ PIPE_LINES, "0123", { "1.3.....", "0.2....." }, { "1.3.....", "0.2....." } },
	{ PIPE_LINE_STRIP, "0123", { "123.....", "012....." }, { "123.....", "012....." } },
	{ PIPE_LINE_LOOP, "0123", { "1230....", "0123...." }, { "1230....", "0123...." } },
	{ PIPE_LINES_ADJACENCY, "0123", { ".2......", ".1......" }, { ".2......", ".1......" } },
	{ PIPE_LINE_STRIP_ADJACENCY,
	  "01230",
	  { ".23.....", ".12....." },
	  { ".23.....", ".12....." } },
	{ PIPE_TRIANGLES, "012", { "??..?.2.", "??..?.0." }, { "22..2...", "00..0..." } },
	{ PIPE_TRIANGLE_STRIP, "1203", { "??????03", "??????12" }, { "00333...", "11222..." } },
	{ PIPE_TRIANGLE_FAN, "0123", { "??????23", "??????12" }, { "22333...", "11222..." } },
	{ PIPE_QUADS, "0123", { "????3333", "????0000" }, { "3333....", "0000...." } },
	{ PIPE_QUAD_STRIP, "0132", { "????2222", "????0000" }, { "2222....", "0000...." } },
	{ PIPE_POLYGON, "1230", { "????1111", "????1111" }, { "1111....", "1111...." } },
	{ PIPE_TRIANGLES_ADJACENCY,
	  "031323",
	  { "??..?.2.", "??..?.0." },
	  { "22..2...", "00..0..." } },
	{ PIPE_TRIANGLE_STRIP_ADJACENCY,
	  "11210131",
	  { "??????03", "??????12" },
	  { "00333...", "11222..." } },
};

static void draw_and_probe(struct fixture *f, enum pipe_topology topology, const char *vertices,
			   const char *expected)
{
	struct pipe_draw draw = {
		.topology = topology,
		.count = strlen(vertices),
		.instances = 1,
		.index_size_B = 1,
		.indices = fixture_buffer(f, vertices, strlen(vertices)),
		.base_vertex = -'0',
	};
	char got[ARRAY_SIZE(probes) + 1] = "";

	assert_ok(f, pipe_clear(f->context, f->state.target, (float[4]){ 0 }, NULL, &f->error));
	fixture_draw(f, draw);
	fixture_read(f);
	for (unsigned i = 0; i < ARRAY_SIZE(probes); i++)
		got[i] = ".0123!?"[expected[i] == '?' ?
					   6 :
					   MIN(f->pixels[probes[i][1]][probes[i][0]], 5)];
	if (strcmp(got, expected) != 0)
		fail_msg("topology %u gave %s, not %s", topology, got, expected);
}

TEST(every_topology_keeps_its_provoking_vertex_filled_and_outlined)
{
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, square_sources);

	f->state.cull_back = true;
	for (const struct shape *shape = shapes; shape < shapes + ARRAY_SIZE(shapes); shape++) {
		for (unsigned first = 0; first < 2; first++) {
			f->state.first_vertex_provokes = first;
			f->state.polygon_mode = G13_POLYGON_MODE_FILL;
			draw_and_probe(f, shape->topology, shape->vertices, shape->filled[first]);
			f->state.polygon_mode = G13_POLYGON_MODE_LINE;
			draw_and_probe(f, shape->topology, shape->vertices, shape->outlined[first]);
		}
	}
	draw_and_probe(f, PIPE_TRIANGLES, "021", "........");
	fixture_destroy(f);
}

TEST(edge_flags_hide_edges_of_separate_primitives)
{
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, square_sources);

	f->state.polygon_mode = G13_POLYGON_MODE_LINE;
	f->state.edge_flags = (struct pipe_attribute){
		.slice = fixture_buffer(f, (uint32_t[]){ 1, 0, 1, 1 }, 16),
		.stride_B = sizeof(uint32_t),
		.components = 1,
	};
	draw_and_probe(f, PIPE_TRIANGLES, "012", "2...2...");
	draw_and_probe(f, PIPE_QUADS, "0123", "3.33....");
	draw_and_probe(f, PIPE_POLYGON, "0123", "0.00....");
	draw_and_probe(f, PIPE_TRIANGLE_FAN, "0123", "22333...");
	f->state.first_vertex_provokes = true;
	draw_and_probe(f, PIPE_POLYGON, "2301", "2.22....");
	fixture_destroy(f);
}

/* OpenGL applies them only to separate triangles, separate quads and polygons. */
TEST(edge_flags_on_every_topology_with_either_provoking_vertex)
{
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, square_sources);

	f->state.polygon_mode = G13_POLYGON_MODE_LINE;
	for (unsigned way = 0; way < 4; way++) {
		uint32_t shown = way % 2, first = way / 2;

		f->state.first_vertex_provokes = first;
		f->state.edge_flags =
			(struct pipe_attribute){ fixture_buffer(f, &shown, sizeof(shown)),
						 .components = 1 };
		for (const struct shape *shape = shapes; shape < shapes + ARRAY_SIZE(shapes);
		     shape++) {
			bool hidden = !shown && (shape->topology == PIPE_TRIANGLES ||
						 shape->topology == PIPE_QUADS ||
						 shape->topology == PIPE_POLYGON);

			draw_and_probe(f, shape->topology, shape->vertices,
				       hidden ? "........" : shape->outlined[first]);
		}
	}
	fixture_destroy(f);
}

TEST(the_passthrough_touches_neither_layer_nor_view_index)
{
	for (unsigned way = 0; way < 2 * PIPE_PATCHES; way++) {
		const struct passthrough options = {
			.topology = way / 2,
			.slots = UINT64_MAX,
			.mode = way % 2 && topology_info(way / 2)->drawn_as ==
							IR_PRIMITIVE_TRIANGLES ?
					G13_POLYGON_MODE_LINE :
					G13_POLYGON_MODE_FILL,
		};
		struct ir_shader *shader = generate_passthrough(&options);
		const struct ir_usage *used = &shader->info.used;

		assert_int_equal(used->outputs, ~(BIT(IR_SLOT_LAYER) | BIT(IR_SLOT_EDGE_FLAG)));
		assert_false(used->inputs & BIT(IR_SLOT_LAYER) ||
			     used->sysvals & BIT(IR_SYSVAL_VIEW_INDEX));
		ir_shader_destroy(shader);
	}
}

TEST(an_outlined_draw_captures_its_triangles)
{
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, square_sources);

	assert_ok(f, pipe_program_set_xfb(f->state.program, (const char *[]){ "id" }, 1, false,
					  &f->error));
	f->state.xfb.counters = fixture_buffer(f, NULL, sizeof(struct xfb_counters));
	f->state.xfb.buffers[0] = fixture_buffer(f, NULL, 16);
	f->state.polygon_mode = G13_POLYGON_MODE_LINE;
	draw_and_probe(f, PIPE_TRIANGLES, "123", ".33..3..");
	assert_memory_equal(f->state.xfb.buffers[0].buffer->map, ((uint32_t[]){ 1, 2, 3, 0 }), 16);
	fixture_destroy(f);
}

TEST(a_captured_quad_is_culled_whole_or_not_at_all)
{
	const char *sources[IR_STAGE_COUNT] = {
		[IR_STAGE_VERTEX] =
			"uniform float inside; out int id;"
			"void main() {"
			"  id = gl_VertexID;"
			"  gl_Position = vec4(id % 3 > 0 ? 1 : -1, id > 1 ? 1 : -1, 0, 1);"
			"  gl_CullDistance[0] = id == inside ? 1 : -1;"
			"}",
		[IR_STAGE_FRAGMENT] = FAINT_RED,
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	xfb_begin(f, (const char *[]){ "id" }, 1, XFB_ROOM_B);
	f->state.discard = false;
	for (int inside = -1; inside <= 0; inside++) {
		fixture_uniform(f, "inside", inside);
		fixture_draw(f, (struct pipe_draw){
					.topology = PIPE_QUADS, .count = 4, .instances = 1 });
		xfb_check(f, 0, "013 123");
		assert_int_equal(fixture_read(f), inside < 0 ? 0 : SIDE_PX * SIDE_PX);
	}
	fixture_destroy(f);
}

static unsigned layer_pixel(struct fixture *f, unsigned layer)
{
	assert_ok(f,
		  pipe_read_colour(f->context, &f->target, layer, (uint8_t *)f->pixels, &f->error));
	return f->pixels[20][48];
}

static struct fixture *layered_create(const char *const *sources)
{
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	pipe_target_destroy(f->context, &f->target);
	assert_ok(f, pipe_target_create(f->context, &f->target, SIDE_PX, SIDE_PX, 3, &f->error));
	return f;
}

TEST(a_geometry_shader_chooses_the_layer)
{
	const char *sources[IR_STAGE_COUNT] = {
		square_sources[IR_STAGE_VERTEX],
		[IR_STAGE_GEOMETRY] =
			"layout(triangles, invocations = 2) in; layout(triangle_strip, max_vertices = 3) out;"
			"void main() {"
			"  for (int i = 0; i < 3; i++) {"
			"    gl_Position = gl_in[i].gl_Position;"
			"    gl_Layer = gl_InvocationID * 2; gl_PrimitiveID = 7 + gl_InvocationID;"
			"    EmitVertex();"
			"  }"
			"}",
		[IR_STAGE_FRAGMENT] =
			"out vec4 colour; void main() { colour = vec4(gl_PrimitiveID / 255.0, 0, 0, 0); }",
	};
	struct fixture *f = layered_create(sources);

	fixture_draw(f,
		     (struct pipe_draw){ .topology = PIPE_TRIANGLES, .count = 3, .instances = 1 });
	assert_int_equal(layer_pixel(f, 0), 7);
	assert_int_equal(layer_pixel(f, 1), 0);
	assert_int_equal(layer_pixel(f, 2), 8);
	fixture_destroy(f);
}

TEST(the_passthrough_does_not_copy_the_layer)
{
	const char *vertex =
		"#extension GL_ARB_shader_viewport_layer_array : require\n"
		"void main() { gl_Layer = 1; gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }";
	const char *sources[IR_STAGE_COUNT] = {
		[IR_STAGE_VERTEX] = vertex,
		[IR_STAGE_FRAGMENT] = FAINT_RED,
	};
	struct fixture *f = layered_create(sources);

	fixture_draw(f, (struct pipe_draw){ .topology = PIPE_POLYGON, .count = 3, .instances = 1 });
	assert_int_equal(layer_pixel(f, 0), 1);
	assert_int_equal(layer_pixel(f, 1), 0);
	fixture_draw(f,
		     (struct pipe_draw){ .topology = PIPE_TRIANGLES, .count = 3, .instances = 1 });
	assert_int_equal(layer_pixel(f, 1), 1);
	fixture_destroy(f);
}

TEST(depth_is_read_back_at_any_size)
{
	static const unsigned sizes[][2] = {
		{ 1, 1 }, { 20, 9 }, { 100, 40 }, { 33, 130 }, { 150, 70 }
	};
	const char *sources[IR_STAGE_COUNT] = {
		"void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }",
		[IR_STAGE_FRAGMENT] =
			"void main() { gl_FragDepth = (gl_FragCoord.x + gl_FragCoord.y * 256) / 65536; }",
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);
	static float depth[150 * 130];

	f->state.depth_test = true;
	f->state.depth_func = G13_ZS_FUNC_LESS;
	for (unsigned i = 0; i < ARRAY_SIZE(sizes); i++) {
		unsigned width = sizes[i][0], height = sizes[i][1];

		pipe_target_destroy(f->context, &f->target);
		assert_ok(
			f,
			pipe_target_create(f->context, &f->target, width, height, 1, &f->error) &&
				pipe_clear(f->context, &f->target, NULL, &(float){ 1 }, &f->error));
		fixture_draw(f, (struct pipe_draw){
					.topology = PIPE_TRIANGLES, .count = 3, .instances = 1 });
		assert_ok(f, pipe_read_depth(f->context, &f->target, 0, depth, &f->error));
		for (unsigned p = 0; p < width * height; p++)
			assert_int_equal(depth[p] * 65536, p % width + p / width * 256 + 128);
	}
	fixture_destroy(f);
}

TEST(a_point_s_coordinate_starts_at_its_top)
{
	const char *sources[IR_STAGE_COUNT] = {
		[IR_STAGE_VERTEX] =
			"void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 16; }",
		[IR_STAGE_FRAGMENT] =
			"out vec4 c; void main() { c = vec4(gl_PointCoord.y * 32 / 255); }",
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	f->state.program_point_size = true;
	fixture_draw(f, (struct pipe_draw){ .topology = PIPE_POINTS, .count = 1, .instances = 1 });
	assert_int_equal(fixture_read(f), 16 * 16);
	assert_int_equal(f->pixels[MIDDLE + 7][MIDDLE] & UINT8_MAX, 1);
	assert_int_equal(f->pixels[MIDDLE - 8][MIDDLE] & UINT8_MAX, 31);
	fixture_destroy(f);
}

TEST(a_geometry_shader_s_triangles_are_outlined)
{
	const char *geometry =
		"layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;"
		"flat out int id;"
		"void main() {"
		"  for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; id = 1; EmitVertex(); }"
		"}";
	const char *sources[IR_STAGE_COUNT] = {
		[IR_STAGE_VERTEX] = square_sources[IR_STAGE_VERTEX],
		[IR_STAGE_GEOMETRY] = geometry,
		[IR_STAGE_FRAGMENT] = square_sources[IR_STAGE_FRAGMENT],
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	f->state.polygon_mode = G13_POLYGON_MODE_LINE;
	draw_and_probe(f, PIPE_TRIANGLES, "012", "11..1...");
	fixture_destroy(f);
}

TEST(discarded_and_helper_lanes_write_no_memory)
{
	const char *fragment =
		"layout(binding = 0) buffer Counts { uint before, after; }; out vec4 colour;"
		"void main() {"
		"  atomicAdd(before, 1);"
		"  if (int(gl_FragCoord.x) % 2 == 1 || !gl_FrontFacing) discard;"
		"  atomicAdd(after, 1);"
		"  colour = vec4(dFdx(gl_FragCoord.x) + 1);"
		"}";
	const char *sources[IR_STAGE_COUNT] = {
		[IR_STAGE_VERTEX] = square_sources[IR_STAGE_VERTEX],
		[IR_STAGE_FRAGMENT] = fragment,
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);
	const unsigned covered = (HIGH - LOW) * (HIGH - LOW);

	f->state.bindings.storage_buffers[0] = fixture_buffer(f, NULL, 8);
	fixture_draw(
		f, (struct pipe_draw){ .topology = PIPE_TRIANGLE_FAN, .count = 4, .instances = 1 });
	assert_int_equal(fixture_read(f), covered / 2);
	assert_memory_equal(f->state.bindings.storage_buffers[0].buffer->map,
			    ((uint32_t[]){ covered, covered / 2 }), 8);
	fixture_destroy(f);
}

TEST(every_stage_can_have_a_stack)
{
#define LOOK_UP                                                                                    \
	"uniform float n; int look_up(int key) { int t[100]; for (int i = 0; i < n; i++) t[i] = i + 1; return t[key]; }"
	const char *sources[IR_STAGE_COUNT] = {
		[IR_STAGE_VERTEX] =
			LOOK_UP "out int a; void main() { a = look_up(gl_VertexID + 4); }",
		[IR_STAGE_TESS_EVAL] = LOOK_UP
		"layout(quads) in; in int a[]; flat out int b;"
		"void main() { b = look_up(a[2]); gl_Position = vec4(gl_TessCoord.xy, 0, 1); }",
		[IR_STAGE_FRAGMENT] =
			LOOK_UP "flat in int b; out vec4 colour;"
				"void main() { colour = vec4(look_up(b) / 255.0, 0, 0, 0); }",
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	fixture_uniform(f, "n", 100);
	f->state.default_levels = (struct tess_levels){ { 1, 1, 1, 1 }, { 1, 1 } };
	fixture_draw(f, grid_patches(3));
	assert_int_equal(fixture_read(f), SIDE_PX * SIDE_PX / 4);
	assert_int_equal(f->pixels[40][50], 9);
	fixture_destroy(f);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_topology_keeps_its_provoking_vertex_filled_and_outlined),
		cmocka_unit_test(edge_flags_hide_edges_of_separate_primitives),
		cmocka_unit_test(edge_flags_on_every_topology_with_either_provoking_vertex),
		cmocka_unit_test(the_passthrough_touches_neither_layer_nor_view_index),
		cmocka_unit_test(an_outlined_draw_captures_its_triangles),
		cmocka_unit_test(a_captured_quad_is_culled_whole_or_not_at_all),
		cmocka_unit_test(a_geometry_shader_chooses_the_layer),
		cmocka_unit_test(the_passthrough_does_not_copy_the_layer),
		cmocka_unit_test(a_point_s_coordinate_starts_at_its_top),
		cmocka_unit_test(a_geometry_shader_s_triangles_are_outlined),
		cmocka_unit_test(discarded_and_helper_lanes_write_no_memory),
		cmocka_unit_test(every_stage_can_have_a_stack),
		cmocka_unit_test(depth_is_read_back_at_any_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
