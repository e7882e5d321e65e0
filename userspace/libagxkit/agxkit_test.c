/* SPDX-License-Identifier: MIT */
#include <spirv/unified1/spirv.h>

#include "glsl/glsl.h"
#include "libagxkit/agxkit.h"
#include "util/test.h"
#include "vulkan_spirv.h"

#define assert_fails(call, text)                                                                   \
	do {                                                                                       \
		assert_false(call);                                                                \
		assert_non_null(strstr(agxkit_error(), text));                                     \
	} while (0)

static struct agxkit_program *create_from(struct agxkit_device *device,
					  const struct glsl_source *sources, unsigned count)
{
	struct agxkit_spirv modules[IR_STAGE_COUNT];
	struct glsl_program compiled;
	struct error error;

	if (!glsl_compile(sources, count, &compiled, &error))
		fail_msg("%s", error.text);
	for (unsigned i = 0; i < count; i++) {
		__auto_type words = &compiled.spirv[sources[i].stage];

		modules[i] = (struct agxkit_spirv){ words->items, words->count * sizeof(uint32_t) };
	}

	struct agxkit_program *program = agxkit_program_create(device, modules, count);

	glsl_program_free(&compiled);
	assert_non_null(program);
	return program;
}

static struct agxkit_program *create_program(struct agxkit_device *device, enum ir_stage stage,
					     const char *text)
{
	return create_from(device, &(struct glsl_source){ stage, text, "test", 1, 450 }, 1);
}

TEST(a_dispatch_sees_its_uniforms_and_buffers)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *program = create_program(
		device, IR_STAGE_COMPUTE,
		"layout(local_size_x = 5) in; uniform uint scale[2];"
		"layout(binding = 3, std430) buffer Out { uint words[]; };"
		"void main() { words[gl_GlobalInvocationID.x] += scale[gl_WorkGroupID.x] * gl_NumWorkGroups.x; }");
	struct agxkit_buffer *buffer = agxkit_buffer_create(device, (uint32_t[11]){ 1 }, 44);

	assert_fails(agxkit_dispatch(program, 2, 1, 1), "no buffer is bound for Out");
	assert_true(agxkit_program_set_buffer(program, 3, buffer));
	assert_true(agxkit_program_set_uniform(program, "scale", (uint32_t[]){ 3, 4 }, 8));
	assert_true(agxkit_dispatch(program, 2, 1, 1));
	assert_true(agxkit_finish(device));
	assert_memory_equal(agxkit_buffer_map(buffer),
			    ((uint32_t[]){ 7, 6, 6, 6, 6, 8, 8, 8, 8, 8, 0 }), 44);

	assert_fails(agxkit_program_set_uniform(program, "scale[1]", (uint32_t[]){ 3, 4 }, 8),
		     "do not fit");
	assert_fails(agxkit_program_set_uniform(program, "scale[2]", (uint32_t[]){ 3 }, 4),
		     "no uniform named");
	agxkit_buffer_destroy(buffer);
	assert_fails(agxkit_dispatch(program, 2, 1, 1), "no buffer is bound");
	agxkit_close(device);
}

TEST(a_vulkan_module_takes_descriptors_addresses_and_push_constants)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *program = agxkit_program_create(
		device, &(struct agxkit_spirv){ vulkan_comp, sizeof(vulkan_comp) }, 1);
	struct agxkit_buffer *sums = agxkit_buffer_create(device, NULL, 12), *terms[3];
	uint64_t address = agxkit_buffer_address(sums);

	assert_true(agxkit_program_set_uniform(program, "Push.sums", &address, sizeof(address)));
	assert_true(agxkit_program_set_buffer(
		program, 0, agxkit_buffer_create(device, (uint32_t[]){ 100 }, 4)));
	for (uint32_t i = 3; i--;) {
		terms[i] = agxkit_buffer_create(device, (uint32_t[]){ 7 * i }, 4);
		assert_true(agxkit_program_set_descriptor(program, 2, 0, i, terms[i]));
	}
	assert_true(agxkit_dispatch(program, 1, 1, 1));
	assert_true(agxkit_finish(device));
	assert_memory_equal(agxkit_buffer_map(sums), ((uint32_t[]){ 100, 107, 114 }), 12);

	agxkit_buffer_destroy(terms[1]);
	assert_fails(agxkit_dispatch(program, 1, 1, 1), "Term, at set 2, binding 0, element 1");
	agxkit_close(device);
}

/* Three vertices cover the target, and `at` goes from 0 to 1 across it. */
#define COVER                                                                                      \
	"layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec2 at;"                        \
	"void main() { at = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2;"                          \
	"gl_Position = vec4(at * 2 - 1, 0, 1); }"
#define PAINT(declarations, colour)                                                                \
	"layout(location = 0) in vec2 at; layout(location = 0) out vec4 colour;" declarations      \
	"void main() { colour = " colour "; }"
#define SAMPLER "layout(binding = 1) uniform sampler2D image;"

static const struct agxkit_draw cover = { .topology = AGXKIT_TRIANGLES,
					  .count = 3,
					  .instances = 1 };

static struct agxkit_program *create_painter(struct agxkit_device *device, const char *fragment)
{
	return create_from(
		device,
		(struct glsl_source[]){ { IR_STAGE_VERTEX, COVER, "cover", 1, 450 },
					{ IR_STAGE_FRAGMENT, fragment, "paint", 1, 450 } },
		2);
}

#define assert_pixels(target, ...)                                                                 \
	do {                                                                                       \
		const uint32_t expected[] = { __VA_ARGS__ };                                       \
		uint32_t found[ARRAY_SIZE(expected)];                                              \
                                                                                                   \
		assert_true(agxkit_target_read(target, (uint8_t *)found));                         \
		assert_memory_equal(found, expected, sizeof(expected));                            \
	} while (0)

TEST(a_texture_is_filtered_and_wrapped_as_asked)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *program = create_painter(
		device, PAINT(SAMPLER "layout(binding = 1) uniform Scale { float scale; };",
			      "texture(image, at) * scale"));
	struct agxkit_target *target = agxkit_target_create(device, 4, 1);
	struct agxkit_texture *texture =
		agxkit_texture_create(device, AGXKIT_RGBA8, 2, 1, false, (uint32_t[]){ 0, 200 });

	assert_true(agxkit_program_set_buffer(program, 1,
					      agxkit_buffer_create(device, (float[4]){ 1 }, 16)));
	assert_true(agxkit_program_set_texture(program, 0, 1, 0, texture, 0));
	assert_true(agxkit_draw(target, program, &cover));
	assert_pixels(target, 0, 0, 200, 200);
	assert_true(agxkit_program_set_texture(program, 0, 1, 0, texture, AGXKIT_LINEAR));
	assert_true(agxkit_draw(target, program, &cover));
	assert_pixels(target, 0, 50, 150, 200);
	assert_true(agxkit_program_set_texture(program, 0, 1, 0, texture,
					       AGXKIT_LINEAR | AGXKIT_REPEAT));
	assert_true(agxkit_draw(target, program, &cover));
	agxkit_texture_destroy(texture);
	assert_pixels(target, 50, 50, 150, 150);
	assert_fails(agxkit_draw(target, program, &cover), "no texture is bound for image");
	agxkit_close(device);
}

TEST(each_level_follows_the_one_before)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *program = create_painter(
		device, PAINT(SAMPLER, "textureLod(image, vec2(0.9), floor(gl_FragCoord.x))"));
	struct agxkit_target *target = agxkit_target_create(device, 3, 1);
	const uint32_t texels[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 };

	assert_true(agxkit_program_set_texture(
		program, 0, 1, 0, agxkit_texture_create(device, AGXKIT_RGBA8, 4, 2, true, texels),
		0));
	assert_true(agxkit_draw(target, program, &cover));
	assert_pixels(target, 8, 10, 11);
	assert_fails(agxkit_texture_create(device, AGXKIT_RGBA8, 3, 2, true, NULL),
		     "powers of two");
	agxkit_close(device);
}

TEST(a_target_is_blended_into_another)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *fill = create_painter(device, PAINT("", "vec4(1, 0, 0, 0.2)"));
	struct agxkit_program *copy = create_painter(device, PAINT(SAMPLER, "texture(image, at)"));
	struct agxkit_target *first = agxkit_target_create(device, 1, 1);
	struct agxkit_target *second = agxkit_target_create(device, 1, 1);

	assert_true(agxkit_target_clear(second, (float[]){ 0, 0, 1, 0.2f }));
	assert_true(agxkit_draw(first, fill, &cover));
	assert_true(agxkit_program_set_texture(copy, 0, 1, 0, agxkit_target_texture(first), 0));
	assert_true(agxkit_program_set_blend(copy, AGXKIT_SRC_ALPHA, AGXKIT_ONE_MINUS_SRC_ALPHA));
	assert_true(agxkit_draw(second, copy, &cover));
	assert_pixels(second, 0x33cc0033);
	assert_fails(agxkit_draw(first, copy, &cover), "the target is also the texture");
	agxkit_target_destroy(first);
	assert_fails(agxkit_draw(second, copy, &cover), "no texture is bound");
	agxkit_close(device);
}

TEST(a_draw_that_a_kernel_sizes_is_captured)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *painter = create_painter(device, PAINT("", "vec4(1)"));
	struct agxkit_program *kernel = create_program(
		device, IR_STAGE_COMPUTE,
		"layout(local_size_x = 1) in; layout(binding = 0) buffer Out { uvec4 draws[]; };"
		"void main() { draws[1] = uvec4(3, 2, 0, 0); }");
	struct agxkit_target *target = agxkit_target_create(device, 1, 1);
	struct agxkit_buffer *records = agxkit_buffer_create(device, NULL, 32);
	struct agxkit_buffer *vertices = agxkit_buffer_create(device, NULL, 8 * sizeof(float));
	struct agxkit_buffer *counters =
		agxkit_buffer_create(device, NULL, sizeof(struct agxkit_capture_counters));
	const struct agxkit_draw draw = { .topology = AGXKIT_TRIANGLES };

	assert_true(agxkit_program_set_buffer(kernel, 0, records));
	assert_true(agxkit_dispatch(kernel, 1, 1, 1));
	assert_true(agxkit_program_set_capture(painter, counters, &vertices, 1));
	assert_true(agxkit_draw_indirect(target, painter, &draw, records, 16));
	assert_pixels(target, UINT32_MAX);

	/* Only the first instance's triangle has room. */
	assert_memory_equal(agxkit_buffer_map(vertices), ((float[]){ 0, 0, 2, 0, 0, 2, 0, 0 }), 32);
	assert_memory_equal(agxkit_buffer_map(counters),
			    (&(struct agxkit_capture_counters){ { 24 }, { 2 }, { 1 } }),
			    sizeof(struct agxkit_capture_counters));
	assert_fails(agxkit_draw_indirect(target, painter, &draw, records, 20), "and needs 16");
	agxkit_close(device);
}

TEST(a_capture_that_would_lose_outputs_is_refused)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *painter = create_painter(device, PAINT("", "vec4(1)"));
	struct agxkit_program *plain =
		create_program(device, IR_STAGE_VERTEX, "void main() { gl_Position = vec4(0); }");
	struct agxkit_target *target = agxkit_target_create(device, 1, 1);
	struct agxkit_buffer *counters =
		agxkit_buffer_create(device, NULL, sizeof(struct agxkit_capture_counters));
	struct agxkit_buffer *buffers[] = { NULL, agxkit_buffer_create(device, NULL, 64) };

	assert_fails(agxkit_program_set_capture(plain, counters, buffers + 1, 1), "no output");
	assert_true(agxkit_program_set_capture(plain, counters, NULL, 0));
	assert_true(agxkit_draw(target, plain, &cover));
	assert_true(agxkit_finish(device));
	assert_memory_equal(agxkit_buffer_map(counters),
			    &(struct agxkit_capture_counters){ .generated = { 1 } },
			    sizeof(struct agxkit_capture_counters));

	assert_true(agxkit_program_set_capture(painter, counters, buffers, 2));
	assert_fails(agxkit_draw(target, painter, &cover), "outputs with xfb_buffer = 0");
	assert_true(agxkit_program_set_capture(painter, counters, buffers + 1, 1));
	agxkit_buffer_destroy(counters);
	assert_fails(agxkit_draw(target, painter, &cover), "counters have been destroyed");
	assert_true(agxkit_program_set_capture(painter, NULL, NULL, 0));
	assert_true(agxkit_draw(target, painter, &cover));
	agxkit_close(device);
}

TEST(a_texture_must_suit_its_sampler)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *floats =
		create_painter(device, PAINT(SAMPLER, "texture(image, at)"));
	struct agxkit_program *integers =
		create_painter(device, PAINT("layout(binding = 1) uniform usampler2D images[2];",
					     "texture(images[1], at) / 255.0"));
	struct agxkit_target *target = agxkit_target_create(device, 1, 1);
	struct agxkit_texture *colours =
		agxkit_texture_create(device, AGXKIT_RGBA8, 1, 1, false, NULL);
	struct agxkit_texture *numbers =
		agxkit_texture_create(device, AGXKIT_R32UI, 1, 1, false, &(uint32_t){ 7 });

	assert_true(agxkit_program_set_texture(floats, 0, 1, 0, numbers, 0));
	assert_fails(agxkit_draw(target, floats, &cover),
		     "integers is bound for the floats of image");
	assert_true(agxkit_program_set_texture(integers, 0, 2, 0, numbers, 0));
	assert_fails(agxkit_draw(target, integers, &cover),
		     "images, at set 0, binding 1, element 1");
	assert_true(agxkit_program_set_texture(integers, 0, 1, 1, colours, 0));
	assert_fails(agxkit_draw(target, integers, &cover), "floats is bound for the integers");
	assert_fails(agxkit_program_set_texture(integers, 0, 1, 1, numbers, AGXKIT_LINEAR),
		     "cannot be filtered");
	assert_true(agxkit_program_set_texture(integers, 0, 1, 1, numbers, 0));
	assert_true(agxkit_draw(target, integers, &cover));
	assert_pixels(target, 0x01000007);
	agxkit_close(device);
}

TEST(patches_are_displaced_by_a_texture_and_drawn_again_from_their_capture)
{
	static const struct glsl_source stages[] = {
		{ IR_STAGE_VERTEX, "void main() {}", "corner", 1, 450 },
		{ IR_STAGE_TESS_EVAL,
		  "layout(quads) in;" SAMPLER "layout(location = 0, xfb_offset = 0) out vec4 place;"
		  "void main() { float height = texelFetch(image, ivec2(gl_PrimitiveID, 0), 0).r;"
		  "gl_Position = place = vec4(gl_PrimitiveID - 1 + gl_TessCoord.x,"
		  "2 * gl_TessCoord.y - 1, height, 1); }",
		  "ground", 1, 450 },
		{ IR_STAGE_FRAGMENT,
		  "layout(location = 0) out vec4 colour; void main() { colour = vec4(0, 0, 1, 0); }",
		  "land", 1, 450 },
	};
	static const struct glsl_source again[] = {
		{ IR_STAGE_VERTEX,
		  "layout(location = 0) in vec4 place;"
		  "void main() { gl_Position = vec4(place.xy, 0, 1); }",
		  "level", 1, 450 },
		{ IR_STAGE_FRAGMENT,
		  "layout(location = 0) out vec4 colour; void main() { colour = vec4(0, 1, 0, 0); }",
		  "water", 1, 450 },
	};
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *land = create_from(device, stages, ARRAY_SIZE(stages));
	struct agxkit_program *water = create_from(device, again, ARRAY_SIZE(again));
	struct agxkit_target *target = agxkit_target_create(device, 2, 1);
	struct agxkit_buffer *places = agxkit_buffer_create(device, NULL, 12 * sizeof(float[4]));
	struct agxkit_draw draw = { AGXKIT_PATCHES, 1, .depth_test = true };

	assert_true(agxkit_program_set_texture(
		land, 0, 1, 0,
		agxkit_texture_create(device, AGXKIT_R32F, 2, 1, false, (float[]){ -0.5f, 0.5f }),
		0));
	assert_true(agxkit_program_set_capture(
		land, agxkit_buffer_create(device, NULL, sizeof(struct agxkit_capture_counters)),
		&places, 1));
	assert_true(agxkit_target_clear(target, (float[4]){}));
	assert_true(agxkit_draw_indirect(
		target, land, &draw, agxkit_buffer_create(device, (uint32_t[4]){ 2, 1 }, 16), 0));

	/* The water lies between the two heights. */
	draw = (struct agxkit_draw){ AGXKIT_TRIANGLES, .count = 12, .instances = 1,
				     .depth_test = true };
	assert_true(agxkit_program_set_attribute(water, 0, places, 4, 0, sizeof(float[4])));
	assert_true(agxkit_program_set_blend(water, AGXKIT_ONE, AGXKIT_ONE));
	assert_true(agxkit_draw(target, water, &draw));
	assert_pixels(target, 0xff0000, 0xffff00);
	agxkit_close(device);
}

TEST(what_a_failed_call_gave_is_refused)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *program = create_painter(device, PAINT("", "vec4(1)"));
	struct agxkit_target *target = agxkit_target_create(device, 1, 1);

	assert_fails(agxkit_finish(NULL), "agxkit_finish(): `device` is NULL");
	assert_fails(agxkit_buffer_create(NULL, NULL, 4), "`device`");
	assert_fails(agxkit_buffer_map(NULL), "`buffer`");
	assert_fails(agxkit_buffer_address(NULL), "`buffer`");
	assert_fails(agxkit_texture_create(NULL, AGXKIT_RGBA8, 1, 1, false, NULL), "`device`");
	assert_fails(agxkit_target_create(NULL, 1, 1), "`device`");
	assert_fails(agxkit_target_clear(NULL, NULL), "`target`");
	assert_fails(agxkit_target_read(target, NULL), "`rgba`");
	assert_fails(agxkit_target_texture(NULL), "`target`");
	assert_fails(agxkit_program_create(device, &(struct agxkit_spirv){ NULL, 20 }, 1), "words");
	assert_fails(agxkit_program_set_uniform(program, NULL, "", 0), "`name`");
	assert_fails(agxkit_program_set_attribute(NULL, 0, NULL, 1, 0, 0), "`program`");
	assert_fails(agxkit_program_set_buffer(NULL, 0, NULL), "`program`");
	assert_fails(agxkit_program_set_descriptor(NULL, 0, 0, 0, NULL), "`program`");
	assert_fails(agxkit_program_set_texture(NULL, 0, 0, 0, NULL, 0), "`program`");
	assert_fails(agxkit_program_set_blend(NULL, AGXKIT_ONE, AGXKIT_ONE), "`program`");
	assert_fails(agxkit_program_set_capture(program, NULL, NULL, 1), "`buffers`");
	assert_fails(agxkit_draw(NULL, program, &cover), "`target`");
	assert_fails(agxkit_draw_indirect(target, program, &cover, NULL, 0), "`record`");
	assert_fails(agxkit_dispatch(NULL, 1, 1, 1), "`program`");
	agxkit_close(device);
}

TEST(an_invalid_module_is_refused)
{
	struct agxkit_device *device = agxkit_open(NULL);
	uint32_t words[ARRAY_SIZE(vulkan_comp)], *sum = words;

	memcpy(words, vulkan_comp, sizeof(words));
	assert_fails(agxkit_program_create(device,
					   &(struct agxkit_spirv){ words, sizeof(words) - 1 }, 1),
		     "not whole words");
	while (*sum != (5 << SpvWordCountShift | SpvOpIAdd))
		sum++;
	*sum += SpvOpFAdd - SpvOpIAdd;
	assert_fails(
		agxkit_program_create(device, &(struct agxkit_spirv){ words, sizeof(words) }, 1),
		"is not a scalar or vector of floats");
	agxkit_close(device);
}

TEST(bad_arguments_are_named)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *program =
		create_program(device, IR_STAGE_VERTEX, "void main() { gl_Position = vec4(0); }");
	struct agxkit_target *target = agxkit_target_create(device, 8, 8);
	struct agxkit_draw draw = { .topology = AGXKIT_PATCHES, .count = 3, .instances = 1 };

	assert_fails(agxkit_open("/dev/null"), "not an asahi DRM device");
	assert_fails(agxkit_target_create(device, 0, 8), "sides go from 1");
	assert_fails(agxkit_buffer_create(device, NULL, SIZE_MAX), "out of GPU addresses");
	assert_fails(
		agxkit_program_create(device, &(struct agxkit_spirv){ (uint32_t[8]){ 0 }, 32 }, 1),
		"SPIR-V");
	assert_fails(agxkit_program_set_attribute(program, 32, NULL, 4, 0, 0),
		     "locations go up to");
	assert_fails(agxkit_dispatch(program, 1, 1, 1), "needs a compute program");
	assert_fails(agxkit_draw(target, program, &draw),
		     "without tessellation cannot draw patches");
	draw.topology = AGXKIT_TRIANGLES;
	draw.indices = agxkit_buffer_create(device, NULL, 8);
	assert_fails(agxkit_draw(target, program, &draw), "has 8 bytes, and needs 12");
	agxkit_close(device);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dispatch_sees_its_uniforms_and_buffers),
		cmocka_unit_test(a_vulkan_module_takes_descriptors_addresses_and_push_constants),
		cmocka_unit_test(a_texture_is_filtered_and_wrapped_as_asked),
		cmocka_unit_test(each_level_follows_the_one_before),
		cmocka_unit_test(a_target_is_blended_into_another),
		cmocka_unit_test(a_draw_that_a_kernel_sizes_is_captured),
		cmocka_unit_test(a_capture_that_would_lose_outputs_is_refused),
		cmocka_unit_test(a_texture_must_suit_its_sampler),
		cmocka_unit_test(
			patches_are_displaced_by_a_texture_and_drawn_again_from_their_capture),
		cmocka_unit_test(what_a_failed_call_gave_is_refused),
		cmocka_unit_test(an_invalid_module_is_refused),
		cmocka_unit_test(bad_arguments_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
