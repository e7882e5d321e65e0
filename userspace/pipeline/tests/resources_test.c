/* SPDX-License-Identifier: MIT */
/* What Vulkan's shaders bind: sets, separate samplers, storage images, attachments and addresses.
 */
#include "pipeline/tests/fixture.h"
#include "resource_spirv.h"

#define MAX_DESCRIPTORS 16
#define RESULT_WORDS 64
#define MODULE(words) ((struct pipe_spirv){ words, ARRAY_SIZE(words) })

#define assert_results(rig, type, ...)                                                             \
	assert_memory_equal((rig)->results, ((type[]){ __VA_ARGS__ }),                             \
			    sizeof((type[]){ __VA_ARGS__ }))

/* Every shader writes its answers to set 0, binding 0. */
struct rig {
	struct fixture *f;
	void *results;
	struct pipe_descriptor descriptors[MAX_DESCRIPTORS];
	struct pipe_image images[MAX_DESCRIPTORS];
	unsigned image_count;
};

static const struct g13_sampler nearest = { .max_lod_64ths = PIPE_MAX_LOD_64THS,
					    .mip_filter = G13_MIP_FILTER_NEAREST };

static struct pipe_descriptor *describe(struct rig *rig, unsigned set, unsigned binding,
					unsigned element)
{
	struct pipe_descriptor *next = &rig->descriptors[rig->f->state.bindings.descriptor_count++];

	*next = (struct pipe_descriptor){ set, binding, element, .texture.sampler = nearest };
	return next;
}

static struct rig *rig_create(struct pipe_spirv first, struct pipe_spirv second)
{
	struct rig *rig = xcalloc(1, sizeof(*rig));

	rig->f = fixture_from_spirv((struct pipe_options){ 0 },
				    (struct pipe_spirv[IR_STAGE_COUNT]){ first, second });
	rig->f->state.bindings.descriptors = rig->descriptors;
	describe(rig, 0, 0, 0)->buffer =
		fixture_buffer(rig->f, (uint32_t[RESULT_WORDS]){ 0 }, RESULT_WORDS * 4);
	rig->results = rig->descriptors->buffer.buffer->map;
	return rig;
}

#define compute(words) rig_create(MODULE(words), (struct pipe_spirv){ 0 })

static void rig_destroy(struct rig *rig)
{
	fixture_destroy(rig->f);
	free(rig);
}

static bool dispatch(struct rig *rig)
{
	struct fixture *f = rig->f;

	return pipe_dispatch(f->context, f->state.program, &f->state.bindings,
			     (uint32_t[]){ 1, 1, 1 }, &f->error);
}

static void assert_refused(struct rig *rig, const char *text)
{
	assert_false(dispatch(rig));
	if (!strstr(rig->f->error.text, text))
		fail_msg("%s", rig->f->error.text);
}

static struct pipe_image *rows(struct rig *rig, enum pipe_format format, unsigned width_px,
			       unsigned height_px, unsigned layers, const void *texels)
{
	struct pipe_image *image = &rig->images[rig->image_count++];

	assert_ok(rig->f, pipe_image_create(rig->f->context, image, format, width_px, height_px,
					    layers, texels, &rig->f->error));
	vec_push(&rig->f->buffers, image->memory);
	return image;
}

/* Each sample is a float whose digits are its level, layer, y, x (two digits each) and number. */
static struct pipe_image *numbered(struct rig *rig, struct pipe_image shape)
{
	struct pipe_image *image = &rig->images[rig->image_count++];
	unsigned samples = MAX(shape.samples, 1);

	*image = shape;
	image->format = PIPE_R32F;
	assert_ok(rig->f, pipe_tiled_image_create(rig->f->context, image, &rig->f->error));
	vec_push(&rig->f->buffers, image->memory);
	for (unsigned level = 0; level < pipe_image_levels(image); level++) {
		unsigned width = minify(shape.width_px, level),
			 height = minify(shape.height_px, level);

		for (unsigned i = 0; i < shape.layers * height * width * samples; i++) {
			unsigned x = i / samples % width, y = i / samples / width % height;
			unsigned layer = i / samples / width / height;
			float *texel = pipe_image_texel(image, level, layer, x, y);

			texel[i % samples] =
				(((level * 100 + layer) * 100 + y) * 100 + x) * 10 + i % samples;
		}
	}
	return image;
}

#define SHAPE(kind, width, height, count, ...)                                                     \
	((struct pipe_image){ .dim = IR_DIM_##kind,                                                \
			      .width_px = width,                                                   \
			      .height_px = height,                                                 \
			      .layers = count,                                                     \
			      __VA_ARGS__ })

static struct pipe_slice word(struct rig *rig, uint32_t value)
{
	return fixture_buffer(rig->f, &value, sizeof(value));
}

TEST(sets_and_array_elements_are_bound_apart)
{
	struct rig *rig = compute(sets_comp);

	describe(rig, 0, 1, 0)->buffer = word(rig, 10);
	describe(rig, 0, 1, 1)->buffer = word(rig, 11);
	describe(rig, 0, 2, 0)->buffer = word(rig, 20);
	rig->f->state.bindings.uniform_buffers[1] = word(rig, 99);
	assert_refused(rig, "no buffer is bound for Other, at set 3, binding 1, element 0");
	describe(rig, 3, 1, 0)->buffer = word(rig, 31);
	assert_ok(rig->f, dispatch(rig));
	assert_results(rig, uint32_t, 10, 11, 20, 31);
	rig_destroy(rig);
}

TEST(any_texture_goes_with_any_sampler)
{
	struct rig *rig = compute(samplers_comp);

	describe(rig, 1, 0, 0)->texture.image = rows(rig, PIPE_R32F, 2, 1, 1, (float[]){ 1, 3 });
	describe(rig, 1, 0, 1)->texture.image = rows(rig, PIPE_R32F, 2, 1, 1, (float[]){ 10, 30 });
	describe(rig, 2, 0, 0)->texture.sampler.wrap_s = G13_WRAP_REPEAT;
	describe(rig, 2, 0, 1)->texture.sampler.wrap_s = G13_WRAP_CLAMP_TO_EDGE;
	assert_refused(rig, "no sampler is bound for smooth_one, at set 2, binding 1");
	describe(rig, 2, 1, 0)->texture.sampler =
		(struct g13_sampler){ .magnify = G13_FILTER_LINEAR, .minify = G13_FILTER_LINEAR };
	assert_ok(rig->f, dispatch(rig));
	assert_results(rig, float, 1, 10, 3, 30, 20, 3, 2);
	rig_destroy(rig);
}

TEST(an_unsized_array_takes_the_length_that_it_is_given)
{
	struct rig *rig = compute(unsized_comp);

	for (unsigned i = 0; i < 4; i++)
		describe(rig, 0, 1, i)->texture.image =
			rows(rig, PIPE_R32F, 1, 1, 1, (float[]){ 5 + i });
	assert_refused(rig, "given no length");
	pipe_program_set_length(rig->f->state.program, 0, 1, 4);
	assert_ok(rig->f, dispatch(rig));
	assert_results(rig, float, 8, 7, 6, 5);
	rig_destroy(rig);
}

TEST(cube_arrays_pick_a_cube_and_a_face)
{
	struct rig *rig = compute(cubes_comp);

	describe(rig, 0, 1, 0)->texture.image = numbered(rig, SHAPE(CUBE_ARRAY, 3, 3, 18));
	describe(rig, 0, 2, 0)->texture = (struct pipe_texture){
		numbered(rig, SHAPE(CUBE, 3, 3, 6)),
		.sampler = { .max_lod_64ths = PIPE_MAX_LOD_64THS, .magnify = G13_FILTER_LINEAR },
	};
	assert_ok(rig->f, dispatch(rig));
	assert_results(rig, float, 1010, 901010, 1601010, 1301010, 3, 3, 3, 260, 10, 260, 10);
	rig_destroy(rig);
}

TEST(samples_are_fetched_by_number)
{
	struct rig *rig = compute(samples_comp);

	describe(rig, 0, 1, 0)->texture.image =
		numbered(rig, SHAPE(2D_MS, 70, 40, 1, .samples = 4));
	describe(rig, 0, 2, 0)->texture.image =
		numbered(rig, SHAPE(2D_MS_ARRAY, 70, 40, 3, .samples = 2));
	assert_ok(rig->f, dispatch(rig));
	assert_results(rig, float, 35693, 5371, 235690, 105371, 0, 4, 2, 70, 40, 3);
	rig_destroy(rig);
}

TEST(storage_images_are_read_and_written)
{
	struct rig *rig = compute(images_comp);
	struct pipe_image *bytes = rows(rig, PIPE_RGBA8, 4, 1, 1, NULL);
	struct pipe_image *floats = rows(rig, PIPE_RGBA32F, 2, 2, 2, NULL);
	struct pipe_image *volume = numbered(rig, SHAPE(3D, 4, 4, 4));
	struct pipe_image *cube = numbered(rig, SHAPE(CUBE, 4, 4, 6));
	struct pipe_image *levels = numbered(rig, SHAPE(2D, 8, 8, 1, .mipmapped = true));
	struct pipe_image *pair[] = { rows(rig, PIPE_R32I, 4, 1, 1, NULL),
				      rows(rig, PIPE_R32I, 4, 1, 1, NULL) };

	describe(rig, 1, 0, 0)->texture.image = bytes;
	describe(rig, 1, 1, 0)->texture.image = floats;
	describe(rig, 1, 2, 0)->texture.image = volume;
	describe(rig, 1, 3, 0)->texture.image = cube;
	describe(rig, 1, 4, 0)->texture = (struct pipe_texture){ levels, .first_level = 1 };
	describe(rig, 1, 5, 0)->texture.image = pair[0];
	describe(rig, 1, 5, 1)->texture.image = pair[1];
	assert_ok(rig->f, dispatch(rig));
	assert_results(rig, float, 302010, 501020, 10003020, 0, 4, 1, 3, 2, 1, 0);
	assert_memory_equal(bytes->memory->map,
			    ((uint32_t[]){ 0xff663300, 0xff663301, 0xff663302, 0xff663303 }), 16);
	assert_memory_equal(pipe_image_texel(floats, 0, 1, 0, 1), ((float[]){ 1, -2, 3, 4 }), 16);
	assert_memory_equal(pipe_image_texel(floats, 0, 0, 0, 1), ((float[4]){ 0 }), 16);
	assert_true(*(float *)pipe_image_texel(volume, 0, 2, 3, 1) == -1);
	assert_true(*(float *)pipe_image_texel(cube, 0, 4, 3, 1) == -2);
	assert_true(*(float *)pipe_image_texel(levels, 1, 0, 3, 1) == -3);
	assert_memory_equal(pair[0]->memory->map, ((int32_t[]){ -5, 0, -3, 0 }), 16);
	assert_memory_equal(pair[1]->memory->map, ((int32_t[]){ 0, -4, 0, -2 }), 16);
	rig_destroy(rig);
}

TEST(image_atomics_stay_inside_the_image)
{
	struct rig *rig = compute(atomics_comp);
	struct pipe_image *image = rows(rig, PIPE_R32UI, 3, 2, 2, (uint32_t[12]){ [5] = 7 });
	struct pipe_descriptor *descriptor = describe(rig, 0, 1, 0);

	descriptor->texture.image = numbered(rig, SHAPE(2D_ARRAY, 3, 2, 2));
	assert_refused(rig, "no untiled image of 32-bit texels is bound for the atomics on counts");
	descriptor->texture.image = image;
	*(uint32_t *)pipe_image_texel(image, 0, 0, 3, 0) = 77;
	assert_ok(rig->f, dispatch(rig));
	assert_results(rig, uint32_t, 7, 0, 64 * 3, 9);
	assert_int_equal(*(uint32_t *)pipe_image_texel(image, 0, 1, 1, 1), 64 * 3);
	assert_int_equal(*(uint32_t *)pipe_image_texel(image, 0, 0, 3, 0), 77);
	rig_destroy(rig);
}

TEST(buffers_are_reached_by_address)
{
	struct rig *rig = compute(addresses_comp);
	struct node {
		uint64_t next;
		uint32_t values[2];
	} last = { 0, { 30, 40 } };
	struct gpu_buffer *second = fixture_buffer(rig->f, &last, sizeof(last)).buffer;
	struct node first = { second->va, { 1, 2 } };
	uint64_t head = fixture_buffer(rig->f, &first, sizeof(first)).buffer->va;

	assert_ok(rig->f, pipe_program_set_uniform(rig->f->state.program, "head", &head, 2,
						   &rig->f->error));
	assert_ok(rig->f, dispatch(rig));
	assert_results(rig, uint32_t, 31, 42);
	assert_memory_equal(((struct node *)second->map)->values, ((uint32_t[]){ 31, 41 }), 8);
	rig_destroy(rig);
}

static const struct pipe_draw whole_target = { PIPE_TRIANGLES, .count = 3, .instances = 1 };

TEST(attachments_are_read_at_the_pixel)
{
	struct rig *rig = rig_create(MODULE(cover_vert), MODULE(attachments_frag));
	struct fixture *f = rig->f;
	struct pipe_descriptor *plain = describe(rig, 0, 1, 0);

	describe(rig, 0, 2, 0)->texture.image =
		numbered(rig, SHAPE(2D_MS, SIDE_PX, SIDE_PX, 1, .samples = 4));
	describe(rig, 0, 3, 0)->texture.image = rows(rig, PIPE_R32UI, 1, 1, 1, NULL);
	plain->texture.image = &f->target.colour;
	assert_false(pipe_draw(f->context, &f->state, &whole_target, &f->error));
	assert_string_equal(f->error.text, "plain is the image that is being drawn to");

	plain->texture.image = numbered(rig, SHAPE(2D, SIDE_PX, SIDE_PX, 1));
	fixture_draw(f, whole_target);
	fixture_read(f);
	for (unsigned y = 0; y < SIDE_PX; y++) {
		for (unsigned x = 0; x < SIDE_PX; x++)
			assert_int_equal(f->pixels[y][x], 3 << 24 | x << 16 | y << 8 | x);
	}
	assert_int_equal(*(uint32_t *)rig->images[1].memory->map, SIDE_PX * SIDE_PX);
	rig_destroy(rig);
}

TEST(a_minimum_level_holds_after_the_bias)
{
	struct rig *rig = rig_create(MODULE(cover_vert), MODULE(levels_frag));

	describe(rig, 0, 1, 0)->texture.image =
		numbered(rig, SHAPE(2D, SIDE_PX, SIDE_PX, 1, .mipmapped = true));
	fixture_draw(rig->f, whole_target);
	fixture_read(rig->f);
	assert_results(rig, float, 0, 2, 3, 4, 1);
	rig_destroy(rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sets_and_array_elements_are_bound_apart),
		cmocka_unit_test(any_texture_goes_with_any_sampler),
		cmocka_unit_test(an_unsized_array_takes_the_length_that_it_is_given),
		cmocka_unit_test(cube_arrays_pick_a_cube_and_a_face),
		cmocka_unit_test(samples_are_fetched_by_number),
		cmocka_unit_test(storage_images_are_read_and_written),
		cmocka_unit_test(image_atomics_stay_inside_the_image),
		cmocka_unit_test(buffers_are_reached_by_address),
		cmocka_unit_test(attachments_are_read_at_the_pixel),
		cmocka_unit_test(a_minimum_level_holds_after_the_bias),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
