/* SPDX-License-Identifier: MIT */
/* State that changes no pixel on the model, but that the hardware needs. */
#include "cmd/ppp.h"
#include "pipeline/bare.h"
#include "pipeline/context.h"
#include "pipeline/tests/fixture.h"

/* Its first three vertices cover the target. */
#define VERTEX_SHADER                                                                              \
	"out vec2 at;"                                                                             \
	"void main() {"                                                                            \
	"  at = vec2(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1);"                       \
	"  gl_Position = vec4(at, 0, 1);"                                                          \
	"}"

static const struct pipe_draw triangle = { .topology = PIPE_TRIANGLES, .count = 3, .instances = 1 };

struct submit {
	struct fixture *f;
	char *text;
};

static void describe_submit(void *data, const struct gpu_commands *commands)
{
	struct submit *submit = data;

	free(submit->text);
	submit->text = gpu_submit_describe(&submit->f->context->vm, commands->bytes.items,
					   commands->bytes.count);
}

static struct fixture *create(struct pipe_options options, const char *fragment)
{
	return fixture_create(options, (const char *[IR_STAGE_COUNT]){
					       [IR_STAGE_VERTEX] = VERTEX_SHADER,
					       [IR_STAGE_FRAGMENT] = fragment,
				       });
}

TEST(a_viewport_outside_the_target_has_a_region_clip_inside_it)
{
	static const float corners[][2] = { { -20, 0 }, { 0, -20 }, { SIDE_PX, SIDE_PX } };
	struct fixture *f = create((struct pipe_options){ 0 }, FAINT_RED);

	f->state.viewport.width = f->state.viewport.height = 10;
	for (size_t i = 0; i < ARRAY_SIZE(corners); i++) {
		f->state.viewport.x = corners[i][0];
		f->state.viewport.y = corners[i][1];
		fixture_draw(f, triangle);
		assert_int_equal(fixture_read(f), 0);
	}
	fixture_destroy(f);
}

/* The pipeline drops the fragment shader of such a draw, but other users of cmd/ need not. */
TEST(discard_turns_off_the_tag_writes_of_a_fragment_shader)
{
	struct fixture *f = create((struct pipe_options){ 0 }, FAINT_RED);
	struct cmd_stream vdm = { .pool = &f->context->data };

	fixture_draw(f, triangle);
	cmd_ppp_raster(&vdm, &(struct cmd_raster_state){ .cull.discard = true,
							 .has_fragment_shader = true });
	cmd_vdm_draw(&vdm, &(struct cmd_draw){ .primitive = G13_PRIMITIVE_TRIANGLES,
					       .count = 3,
					       .instances = 1 });
	cmd_vdm_finish(&vdm);
	assert_ok(f, pipe_bare_submit(f->context, 0, vdm.start.va, &f->target, &f->error));
	assert_int_equal(fixture_read(f), SIDE_PX * SIDE_PX);
	fixture_destroy(f);
}

TEST(triangles_merge_only_where_mesa_lets_them)
{
	static const struct {
		const char *colour;
		enum pipe_topology topology;
		bool merges;
	} cases[] = {
		{ "at.xyxy", PIPE_TRIANGLES, true },
		{ "textureLod(image, at, 1)", PIPE_TRIANGLES, true },
		{ "texture(image, at, 1)", PIPE_TRIANGLES, false },
		{ "texture(image, at)", PIPE_TRIANGLES, false },
		{ "dFdx(at).xyxy", PIPE_TRIANGLES, false },
		{ "vec4(atomicAdd(word, 1))", PIPE_TRIANGLES, false },
		{ "at.xyxy", PIPE_LINES, false },
		{ "at.xyxy", PIPE_POINTS, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *fragment = xasprintf(
			"in vec2 at; out vec4 colour; uniform sampler2D image;"
			"layout(binding = 0) buffer Out { uint word; }; void main() { colour = %s; }",
			cases[i].colour);
		struct submit submit = { 0 };
		struct pipe_options options = { .on_finished = describe_submit, .data = &submit };
		struct fixture *f = submit.f = create(options, fragment);
		struct pipe_draw draw = triangle;
		struct pipe_image image;

		assert_ok(f, pipe_image_create(f->context, &image, PIPE_RGBA8, 1, 1, 1, "abcd",
					       &f->error));
		vec_push(&f->buffers, image.memory);
		f->state.bindings.textures[0].image = &image;
		f->state.bindings.storage_buffers[0] = fixture_buffer(f, "abcd", 4);
		draw.topology = cases[i].topology;
		fixture_draw(f, draw);
		fixture_read(f);
		if (!strstr(submit.text, "no_triangle_merging") != cases[i].merges)
			fail_msg("case %zu: %s", i, submit.text);
		free(submit.text);
		free(fragment);
		fixture_destroy(f);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_viewport_outside_the_target_has_a_region_clip_inside_it),
		cmocka_unit_test(discard_turns_off_the_tag_writes_of_a_fragment_shader),
		cmocka_unit_test(triangles_merge_only_where_mesa_lets_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
