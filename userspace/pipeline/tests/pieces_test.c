/* SPDX-License-Identifier: MIT */
/* A draw in pieces writes memory once, however its shaders reach that memory. */
#include "pipeline/tests/fixture.h"

#include "pieces_spirv.h"

#define POINTS 100
#define MODULE(words) ((struct pipe_spirv){ words, ARRAY_SIZE(words) })

static uint32_t runs(const struct gpu_buffer *buffer)
{
	return *(uint32_t *)buffer->map;
}

static void count_runs(struct pipe_spirv geometry, bool by_address)
{
	struct fixture *f =
		fixture_from_spirv((struct pipe_options){ .heap_max_B = 16384 },
				   (struct pipe_spirv[IR_STAGE_COUNT]){ MODULE(cover), geometry });
	struct gpu_buffer *unbound = fixture_buffer(f, NULL, sizeof(uint32_t)).buffer;
	struct pipe_image image;
	const struct pipe_descriptor descriptors[] = {
		{ 1, 0, .buffer = fixture_buffer(f, NULL, sizeof(uint32_t)) },
		{ 1, 1, .texture.image = &image },
	};

	assert_ok(f, pipe_image_create(f->context, &image, PIPE_R32UI, 1, 1, 1, NULL, &f->error));
	assert_ok(f, !by_address || pipe_program_set_uniform(f->state.program, "unbound",
							     &unbound->va, 2, &f->error));
	f->state.bindings.descriptors = descriptors;
	f->state.bindings.descriptor_count = ARRAY_SIZE(descriptors);
	fixture_draw(f, (struct pipe_draw){ PIPE_POINTS, .count = POINTS, .instances = 1 });
	assert_int_equal(runs(descriptors[0].buffer.buffer), POINTS);
	assert_int_equal(runs(image.memory), POINTS);
	assert_int_equal(runs(unbound), by_address ? POINTS : 0);
	pipe_buffer_destroy(f->context, image.memory);
	fixture_destroy(f);
}

TEST(through_descriptors)
{
	count_runs(MODULE(counts), false);
}

TEST(through_an_address)
{
	count_runs(MODULE(counts_by_address), true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(through_descriptors),
		cmocka_unit_test(through_an_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
