/* SPDX-License-Identifier: MIT */
/* Geometry shaders, uniforms and attributes, seen through transform feedback. */
#include "pipeline/context.h"
#include "pipeline/tests/fixture.h"

static const char vertex_id[] = "out int id; void main() { id = gl_VertexID; }";

static struct fixture *copies_create(const char *geometry)
{
	const char *sources[IR_STAGE_COUNT] = { vertex_id, [IR_STAGE_GEOMETRY] = geometry };
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	xfb_begin(f, (const char *[]){ "copy" }, 1, XFB_ROOM_B);
	return f;
}

TEST(invocations_emit_strips_of_their_own_lengths_in_order)
{
	struct fixture *f = copies_create(
		"layout(points, invocations = 2) in; layout(triangle_strip, max_vertices = 5) out;"
		"in int id[]; out int copy;"
		"void main() {"
		"  for (int i = 0; i < gl_PrimitiveIDIn * 2 + gl_InvocationID + 1; i++) {"
		"    copy = gl_InvocationID * 8 + i; EmitVertex();"
		"  }"
		"}");

	fixture_draw(f, (struct pipe_draw){ .topology = PIPE_POINTS, .count = 3, .instances = 1 });
	xfb_check(f, 0, "012  89a a9b  012 213 234  89a a9b abc");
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

	xfb_begin(f, (const char *[]){ "all", "gl_NextBuffer", "odd", "gl_SkipComponents1" }, 4,
		  10 * sizeof(uint32_t));
	fixture_draw(f, fixture_indirect(f, draw));
	draw.first = 4;
	draw.count = 8;
	fixture_draw(f, draw);
	assert_memory_equal(xfb_counters_of(f)->generated, ((uint32_t[]){ 12, 0, 6, 0 }), 16);
	assert_memory_equal(xfb_counters_of(f)->written, ((uint32_t[]){ 10, 0, 3, 0 }), 16);
	xfb_check(f, 0, "0123456789");
	xfb_check(f, 1, "1f0 3f0 5f0");
	fixture_destroy(f);
}

TEST(a_batch_that_is_repeated_captures_once)
{
	const char *sources[IR_STAGE_COUNT] = { vertex_id };
	struct fixture *f =
		fixture_create((struct pipe_options){ .heap_size_B = 1 << 17 }, sources);
	struct pipe_draw draw = { .topology = PIPE_POINTS, .count = 3, .instances = 1 };

	xfb_begin(f, (const char *[]){ "id" }, 1, XFB_ROOM_B);
	fixture_draw(f, draw);

	/* Each of these is sure to fit alone, so they join the batch. Together they fill the heap.
	 */
	struct pipe_slice counters = f->state.xfb.counters;

	f->state.xfb.counters.buffer = NULL;
	draw = fixture_indexed(f, PIPE_QUADS, (uint16_t[400]){ 0 }, 400);
	for (unsigned i = 0; i < 24; i++)
		fixture_draw(f, draw);
	f->state.xfb.counters = counters;
	xfb_check(f, 0, "012");
	assert_true(f->context->heap.size * HEAP_UNIT_B > 1 << 17);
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

	xfb_begin(f, (const char *[]){ "place" }, 1, XFB_ROOM_B);
	f->state.default_levels = (struct tess_levels){ .outer = { 1, 2 } };
	fixture_draw(f, (struct pipe_draw){ .topology = PIPE_PATCHES, .count = 6, .instances = 1 });
	xfb_check(f, 0, "10 11 11 12  40 41 41 42");
	fixture_destroy(f);
}

TEST(structs_arrays_and_matrices_pass_through)
{
	const char *sources[IR_STAGE_COUNT] = {
		"struct S { int a; ivec3 b[2]; }; out S s; out mat2 m;"
		"void main() { s = S(1, ivec3[](ivec3(2, 3, 4), ivec3(5, 6, 7))); m = mat2(8, 9, 10, 11); }",
	};
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	xfb_begin(f, (const char *[]){ "s.b[1]", "s.a", "s.b", "gl_NextBuffer", "m" }, 5,
		  XFB_ROOM_B);
	fixture_draw(f, (struct pipe_draw){ .topology = PIPE_POINTS, .count = 1, .instances = 1 });
	xfb_check(f, 0, "567 1 234567");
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
	xfb_begin(f, (const char *[]){ "id" }, 1, XFB_ROOM_B);
	fixture_draw(f,
		     (struct pipe_draw){
			     .topology = PIPE_POINTS, .first = 398, .count = 2, .instances = 1 });
	xfb_check(f, 0, "28 29");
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
	xfb_begin(f, (const char *[]){ "id" }, 1, XFB_ROOM_B);
	fixture_draw(f, fixture_indirect(f, draw));
	xfb_check(f, 0, "651 651  651 651  661 661");
	fixture_destroy(f);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(invocations_emit_strips_of_their_own_lengths_in_order),
		cmocka_unit_test(streams_fill_their_buffers_and_count_what_did_not_fit),
		cmocka_unit_test(a_batch_that_is_repeated_captures_once),
		cmocka_unit_test(a_tessellated_draw_is_captured_patch_by_patch),
		cmocka_unit_test(uniforms_past_the_registers_are_loaded),
		cmocka_unit_test(attributes_follow_divisors_and_stay_in_their_buffers),
		cmocka_unit_test(structs_arrays_and_matrices_pass_through),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
