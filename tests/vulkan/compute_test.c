// SPDX-License-Identifier: MIT
#include "pipeline.h"

VULKAN_TEST(compute_scans_with_barriers_and_atomics)
{
	enum {
		GROUPS = 7,
		COUNT = GROUPS * SCAN_GROUP
	};
	uint32_t input[COUNT], sum = 0, total = 0;
	uint64_t seed = 1;

	for (unsigned i = 0; i < COUNT; i++)
		input[i] = test_random(&seed);

	const uint32_t *sums = context_alloc(context, input, sizeof(input));
	const uint32_t *counter = context_alloc(context, NULL, sizeof(*counter));

	pipeline_bind_compute(context, "scan.comp");
	context_push(context, (struct constants){ .source = context_word(context, sums),
						  .target = context_word(context, counter) });
	vkCmdDispatch(context->commands, GROUPS, 1, 1);
	context_finish(context);

	for (unsigned i = 0; i < COUNT; i++) {
		sum = (i % SCAN_GROUP ? sum : 0) + input[i];
		total += input[i];
		assert_int_equal(sums[i], sum);
	}
	assert_int_equal(*counter, total);
}

VULKAN_TEST(compute_takes_its_size_from_an_earlier_dispatch)
{
	const unsigned groups = 5, room = 8, digit = 7;
	const VkDispatchIndirectCommand *size =
		context_alloc(context, &(VkDispatchIndirectCommand){ 0, 1, 1 }, sizeof(*size));
	const uint32_t *marks = context_alloc(context, NULL, room * sizeof(*marks));
	const uint32_t size_at = context_word(context, size), at = context_word(context, marks);

	pipeline_bind_compute(context, "append.comp");
	for (unsigned round = 0; round < 2; round++) {
		/* The first round has no workgroups. */
		context_push(context, (struct constants){ at, at, digit });
		vkCmdDispatchIndirect(context->commands, context->buffer,
				      context_offset_B(context, size));
		context_barrier(context);
		context_push(context, (struct constants){ size_at, size_at, groups });
		vkCmdDispatch(context->commands, 1, 1, 1);
		context_barrier(context);
	}
	context_finish(context);

	for (unsigned i = 0; i < room; i++)
		assert_int_equal(marks[i], i < groups ? digit : 0);
}

static uint32_t numbered(int x, int y)
{
	return x ? y * TARGET_WIDTH + x : TARGET_WIDTH;
}

VULKAN_TEST(compute_stores_to_an_image_and_counts_in_it)
{
	struct image image = image_create(
		context, (struct image){ .format = VK_FORMAT_R32_UINT, .storage = true });

	image_bind(context, &image, 0);
	image_clear(context, &image, 0, 0, (VkClearColorValue){ 0 });
	context_barrier(context);
	pipeline_bind_compute(context, "image.comp");
	vkCmdDispatch(context->commands, TARGET_WIDTH / IMAGE_GROUP, TARGET_HEIGHT / IMAGE_GROUP,
		      1);
	image_expect(context, &image, numbered, 0);
}
