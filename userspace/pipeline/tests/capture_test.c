/* SPDX-License-Identifier: MIT */
/* Primitive assembly and geometry shaders, seen through transform feedback. */
#include <stdio.h>

#include "pipeline/tests/fixture.h"

#define RESTART 0xffff
#define ROOM_B 4096

static const char vertex_id[] = "out int id; void main() { id = gl_VertexID; }";

static void capture_begin(struct fixture *f, const char *const *names, unsigned count,
			  size_t size_B)
{
	assert_ok(f, pipe_program_capture(f->state.program, names, count, false, &f->error));
	f->state.discard = true;
	f->state.xfb.counters = fixture_buffer(f, NULL, sizeof(struct pipe_xfb_counters));
	for (unsigned i = 0; i < PIPE_MAX_XFB_BUFFERS; i++)
		f->state.xfb.buffers[i] = fixture_buffer(f, NULL, size_B);
}

static struct pipe_xfb_counters *counters(struct fixture *f)
{
	assert_ok(f, pipe_flush(f->context, &f->error));
	return f->state.xfb.counters.buffer->map;
}

/* Compares a buffer's words with hexadecimal digits, and rewinds it. Spaces are for the reader. */
static void expect(struct fixture *f, unsigned buffer, const char *digits)
{
	const uint32_t *words = f->state.xfb.buffers[buffer].buffer->map;
	char got[ROOM_B] = "", wanted[ROOM_B] = "";

	for (unsigned i = 0; i < counters(f)->offset_B[buffer] / sizeof(*words); i++)
		got[i] = "0123456789abcdef?"[MIN(words[i], 16)];
	for (char *to = wanted; *digits; digits++) {
		if (*digits != ' ')
			*to++ = *digits;
	}
	assert_string_equal(got, wanted);
	counters(f)->offset_B[buffer] = 0;
}

static struct fixture *ids_create(const char *geometry)
{
	const char *sources[IR_STAGE_COUNT] = { vertex_id, [IR_STAGE_GEOMETRY] = geometry };
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	capture_begin(f, (const char *[]){ geometry ? "copy" : "id" }, 1, ROOM_B);
	return f;
}

/* Emits each input vertex as a point. */
static struct fixture *echo_create(const char *input)
{
	char *text = xasprintf(
		"layout(%s) in; layout(points, max_vertices = 6) out; in int id[]; out int copy;"
		"void main() { for (int i = 0; i < id.length(); i++) { copy = id[i]; EmitVertex(); } }",
		input);
	struct fixture *f = ids_create(text);

	free(text);
	return f;
}

static struct pipe_draw indexed(struct fixture *f, enum pipe_topology topology,
				const uint16_t *indices, unsigned count)
{
	return (struct pipe_draw){
		.topology = topology,
		.count = count,
		.instances = 1,
		.index_size_B = sizeof(*indices),
		.indices = fixture_buffer(f, indices, count * sizeof(*indices)),
		.restart = true,
		.restart_index = RESTART,
	};
}

#define INDEXED(f, topology, ...)                                                                  \
	indexed(f, topology, (uint16_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint16_t[]){ __VA_ARGS__ })))

/* From the tables of the OpenGL specification. `first` is NULL where it is the same as `last`. */
static const struct assembly {
	enum pipe_topology topology;
	unsigned count;
	const char *gs_input, *last, *first;
} assemblies[] = {
	{ PIPE_POINTS, 3, NULL, "0 1 2", NULL },
	{ PIPE_LINES, 5, NULL, "01 23", NULL },
	{ PIPE_LINE_LOOP, 3, NULL, "01 12 20", NULL },
	{ PIPE_LINE_STRIP, 3, NULL, "01 12", NULL },
	{ PIPE_TRIANGLES, 8, NULL, "012 345", NULL },
	{ PIPE_TRIANGLE_STRIP, 5, NULL, "012 213 234", "012 132 234" },
	{ PIPE_TRIANGLE_FAN, 5, NULL, "012 023 034", "120 230 340" },
	{ PIPE_QUADS, 9, NULL, "013 123 457 567", "012 023 456 467" },
	{ PIPE_QUAD_STRIP, 7, NULL, "203 013 425 235", "013 032 235 254" },
	{ PIPE_POLYGON, 5, NULL, "120 230 340", "012 023 034" },
	{ PIPE_LINES_ADJACENCY, 9, NULL, "12 56", NULL },
	{ PIPE_LINE_STRIP_ADJACENCY, 5, NULL, "12 23", NULL },
	{ PIPE_TRIANGLES_ADJACENCY, 13, NULL, "024 68a", NULL },
	{ PIPE_TRIANGLE_STRIP_ADJACENCY, 9, NULL, "024 426", "024 264" },
	{ PIPE_LINE_STRIP_ADJACENCY, 5, "lines_adjacency", "0123 1234", NULL },
	{ PIPE_TRIANGLE_STRIP_ADJACENCY, 6, "triangles_adjacency", "012543", NULL },
	{ PIPE_TRIANGLE_STRIP_ADJACENCY, 8, "triangles_adjacency", "012643 402567",
	  "012643 256740" },
	{ PIPE_TRIANGLE_STRIP_ADJACENCY, 11, "triangles_adjacency", "012643 402568 426987",
	  "012643 256840 426987" },
};

static void check_assembly(struct fixture *f, const struct assembly *row, const char *expected)
{
	struct pipe_draw plain = { .topology = row->topology, .count = row->count, .instances = 1 };
	uint16_t indices[32] = { RESTART };
	char twice[128];

	fixture_draw(f, plain);
	expect(f, 0, expected);

	snprintf(twice, sizeof(twice), "%s%s", expected, expected);
	plain.instances = 2;
	fixture_draw(f, fixture_indirect(f, plain));
	expect(f, 0, twice);

	for (unsigned i = 0; i < 2 * (row->count + 1); i++)
		indices[1 + i] =
			i % (row->count + 1) == row->count ? RESTART : i % (row->count + 1);
	fixture_draw(f, indexed(f, row->topology, indices, 2 * row->count + 2));
	expect(f, 0, twice);
}

TEST(every_topology_is_assembled_with_either_provoking_vertex)
{
	for (const struct assembly *row = assemblies; row < assemblies + ARRAY_SIZE(assemblies);
	     row++) {
		struct fixture *f = row->gs_input ? echo_create(row->gs_input) : ids_create(NULL);

		check_assembly(f, row, row->last);
		f->state.first_vertex_provokes = true;
		check_assembly(f, row, row->first ?: row->last);
		fixture_destroy(f);
	}
}

TEST(indexed_draws_into_a_geometry_shader)
{
	struct fixture *f = echo_create("triangles");
	struct pipe_draw draw;

	fixture_draw(f, INDEXED(f, PIPE_TRIANGLE_STRIP, 0, 1, 2, 3, RESTART, 4, 5, 6));
	fixture_draw(f,
		     INDEXED(f, PIPE_TRIANGLE_STRIP, 7, 8, RESTART, RESTART, 9, 10, 11, RESTART));
	expect(f, 0, "012 213 456 9ab");

	draw = INDEXED(f, PIPE_TRIANGLES, 2, 0, 1);
	draw.count = 0;
	draw.indices.buffer = NULL;
	fixture_draw(f, draw);
	expect(f, 0, "");

	draw = INDEXED(f, PIPE_TRIANGLES, 2, 0, 1);
	draw.base_vertex = 1;
	fixture_draw(f, draw);
	expect(f, 0, "312");

	draw = INDEXED(f, PIPE_TRIANGLE_FAN, 9, 9, 9, 0, 1, 2, 3, RESTART, 4, 5, 6);
	draw.first = 3;
	draw.count -= 3;
	fixture_draw(f, fixture_indirect(f, draw));
	expect(f, 0, "012 023 456");
	fixture_destroy(f);
}

TEST(invocations_emit_strips_of_their_own_lengths_in_order)
{
	struct fixture *f = ids_create(
		"layout(points, invocations = 2) in; layout(triangle_strip, max_vertices = 5) out;"
		"in int id[]; out int copy;"
		"void main() {"
		"  for (int i = 0; i < gl_PrimitiveIDIn * 2 + gl_InvocationID + 1; i++) {"
		"    copy = gl_InvocationID * 8 + i; EmitVertex();"
		"  }"
		"}");

	fixture_draw(f, (struct pipe_draw){ .topology = PIPE_POINTS, .count = 3, .instances = 1 });
	expect(f, 0, "012  89a a9b  012 213 234  89a a9b abc");
	fixture_destroy(f);
}

TEST(streams_fill_their_buffers_and_count_what_did_not_fit)
{
	const char *sources[IR_STAGE_COUNT] = {
		vertex_id,
		[IR_STAGE_GEOMETRY] =
			"layout(points) in; layout(points, max_vertices = 2) out; in int id[];"
			"layout(stream = 0) out int all; layout(stream = 2) out ivec2 odd;"
			"void main() {"
			"  all = id[0]; EmitStreamVertex(0);"
			"  if (id[0] % 2 == 1) { odd = ivec2(id[0], 15); EmitStreamVertex(2); }"
			"}",
	};
	struct fixture *f = fixture_create((struct pipe_options){ .heap_size_B = 64 }, sources);
	struct pipe_draw draw = { .topology = PIPE_POINTS, .count = 4, .instances = 1 };

	capture_begin(f, (const char *[]){ "all", "gl_NextBuffer", "odd", "gl_SkipComponents1" }, 4,
		      10 * sizeof(uint32_t));
	fixture_draw(f, fixture_indirect(f, draw));
	draw.first = 4;
	draw.count = 8;
	fixture_draw(f, draw);
	assert_memory_equal(counters(f)->generated, ((uint32_t[]){ 12, 0, 6, 0 }), 16);
	assert_memory_equal(counters(f)->written, ((uint32_t[]){ 10, 0, 3, 0 }), 16);
	expect(f, 0, "0123456789");
	expect(f, 1, "1f0 3f0 5f0");
	fixture_destroy(f);
}

TEST(a_tessellated_draw_is_captured_patch_by_patch)
{
	const char *sources[IR_STAGE_COUNT] = {
		vertex_id,
		[IR_STAGE_TESS_EVAL] = "layout(isolines) in; in int id[]; out ivec2 place;"
				       "void main() { place = ivec2(id[1], gl_TessCoord.x * 2); }",
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	capture_begin(f, (const char *[]){ "place" }, 1, ROOM_B);
	f->state.default_levels = (struct tess_levels){ .outer = { 1, 2 } };
	fixture_draw(f, (struct pipe_draw){ .topology = PIPE_PATCHES, .count = 6, .instances = 1 });
	expect(f, 0, "10 11 11 12  40 41 41 42");
	fixture_destroy(f);
}

TEST(structs_arrays_and_matrices_pass_through)
{
	const char *sources[IR_STAGE_COUNT] = {
		"struct S { int a; ivec3 b[2]; }; out S s; out mat2 m;"
		"void main() { s = S(1, ivec3[](ivec3(2, 3, 4), ivec3(5, 6, 7))); m = mat2(8, 9, 10, 11); }",
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	capture_begin(f, (const char *[]){ "s.b[1]", "s.a", "s.b", "gl_NextBuffer", "m" }, 5,
		      ROOM_B);
	fixture_draw(f, (struct pipe_draw){ .topology = PIPE_POINTS, .count = 1, .instances = 1 });
	expect(f, 0, "567 1 234567");
	assert_memory_equal(f->state.xfb.buffers[1].buffer->map, ((float[]){ 8, 9, 10, 11 }), 16);
	fixture_destroy(f);
}

TEST(uniforms_past_the_registers_are_loaded)
{
	enum {
		COUNT = 400
	};
	char *sum = xasprintf("0");

	for (unsigned i = 0; i < COUNT; i++) {
		char *longer = xasprintf("%s + int(u[%u] != %u)", sum, i, i);

		free(sum);
		sum = longer;
	}

	char *vertex = xasprintf(
		"uniform int u[%u]; out ivec2 id; void main() { id = ivec2(%s, u[gl_VertexID] - 390); }",
		COUNT, sum);
	struct fixture *f = fixture_create((struct pipe_options){ 0 },
					   (const char *[IR_STAGE_COUNT]){ vertex });
	uint32_t values[COUNT];

	for (unsigned i = 0; i < COUNT; i++)
		values[i] = i == 3 || i == 390 ? 0 : i;
	assert_ok(f, pipe_program_set_uniform(f->state.program, "u", values, COUNT, &f->error));
	capture_begin(f, (const char *[]){ "id" }, 1, ROOM_B);
	fixture_draw(f,
		     (struct pipe_draw){
			     .topology = PIPE_POINTS, .first = 398, .count = 2, .instances = 1 });
	expect(f, 0, "28 29");
	fixture_destroy(f);
	free(vertex);
	free(sum);
}

TEST(attributes_follow_divisors_and_stay_in_their_buffers)
{
	const char *sources[IR_STAGE_COUNT] = {
		[IR_STAGE_VERTEX] =
			"layout(location = 0) in int a; layout(location = 5) in ivec4 b; out ivec3 id; void main() { id = ivec3(a, b.x, b.w); }",
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);
	struct pipe_slice words = fixture_buffer(f, (uint32_t[]){ 4, 5, 6 }, 12);
	struct pipe_draw draw = {
		.topology = PIPE_POINTS, .first = 2, .count = 2, .instances = 3, .base_instance = 1
	};

	f->state.attributes[0] = (struct pipe_attribute){ words, .stride_B = 4, .components = 1 };
	f->state.attributes[5] = f->state.attributes[0];
	f->state.attributes[5].divisor = 2;
	capture_begin(f, (const char *[]){ "id" }, 1, ROOM_B);
	fixture_draw(f, fixture_indirect(f, draw));
	expect(f, 0, "651 651  651 651  661 661");
	fixture_destroy(f);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_topology_is_assembled_with_either_provoking_vertex),
		cmocka_unit_test(indexed_draws_into_a_geometry_shader),
		cmocka_unit_test(invocations_emit_strips_of_their_own_lengths_in_order),
		cmocka_unit_test(streams_fill_their_buffers_and_count_what_did_not_fit),
		cmocka_unit_test(a_tessellated_draw_is_captured_patch_by_patch),
		cmocka_unit_test(uniforms_past_the_registers_are_loaded),
		cmocka_unit_test(attributes_follow_divisors_and_stay_in_their_buffers),
		cmocka_unit_test(structs_arrays_and_matrices_pass_through),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
