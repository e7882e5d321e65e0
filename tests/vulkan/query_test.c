// SPDX-License-Identifier: MIT
#include "pipeline.h"

#define RESULT_FLAGS (VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT)

static VkQueryPool pool_create(struct context *context, VkQueryType type, unsigned count)
{
	VkQueryPool pool;

	CHECK(vkCreateQueryPool(context->device,
				INFO(VkQueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
				     .queryType = type, .queryCount = count),
				NULL, &pool));
	context_own(context, VK_OBJECT_TYPE_QUERY_POOL, pool);
	vkCmdResetQueryPool(context->commands, pool, 0, count);
	return pool;
}

/* Finishes, and checks that the GPU and the host read the same. */
static const uint64_t *pool_results(struct context *context, VkQueryPool pool, unsigned count)
{
	size_t size_B = count * sizeof(uint64_t);
	uint64_t *copied = context_alloc(context, NULL, size_B);
	uint64_t *fetched = context_alloc(context, NULL, size_B);

	vkCmdCopyQueryPoolResults(context->commands, pool, 0, count, context->buffer,
				  context_offset_B(context, copied), sizeof(*copied), RESULT_FLAGS);
	context_finish(context);
	CHECK(vkGetQueryPoolResults(context->device, pool, 0, count, size_B, fetched,
				    sizeof(*fetched), RESULT_FLAGS));
	assert_memory_equal(copied, fetched, size_B);
	return fetched;
}

static void count_samples(struct context *context, unsigned samples)
{
	static const struct {
		VkRect2D rect;
		float z;
		bool stripes;
		unsigned pixels;
	} draws[] = {
		{ { { 10, 10 }, { 40, 30 } }, 0.2f, false, 40 * 30 },
		{ { { 30, 20 }, { 50, 45 } }, 0.3f, false, 50 * 45 - 20 * 20 },
		{ { { 0, 0 }, { 100, 70 } }, 0.9f, false, 0 },
		{ { { 0, 0 }, { 99, 70 } }, 0.1f, true, 33 * 70 },
	};
	struct image colour = image_create(context, (struct image){ .samples = samples });
	struct image depth = image_create(
		context, (struct image){ .format = VK_FORMAT_D16_UNORM, .samples = samples });
	const struct pass pass = { .colour = &colour, .depth = &depth };
	VkQueryPool pool = pool_create(context, VK_QUERY_TYPE_OCCLUSION, ARRAY_SIZE(draws));

	pass_begin(context, &pass);
	for (unsigned i = 0; i < ARRAY_SIZE(draws); i++) {
		struct pipeline pipeline = STRIPS;

		if (draws[i].stripes)
			pipeline.fragment = "stripes.frag";
		pipeline_bind(context, &pass, pipeline);
		vkCmdBeginQuery(context->commands, pool, i, VK_QUERY_CONTROL_PRECISE_BIT);
		draw_rect(context, draws[i].rect, draws[i].z, RED);
		vkCmdEndQuery(context->commands, pool, i);
	}
	vkCmdEndRendering(context->commands);

	const uint64_t *counts = pool_results(context, pool, ARRAY_SIZE(draws));

	for (unsigned i = 0; i < ARRAY_SIZE(draws); i++)
		assert_int_equal(counts[i], draws[i].pixels * samples);
}

VULKAN_TEST(query_counts_the_samples_that_pass)
{
	count_samples(context, 1);
	count_samples(context, 4);
}

VULKAN_TEST(query_adds_up_the_samples_of_several_passes)
{
	const unsigned passes = 3;
	struct image colour = image_create(context, (struct image){ 0 });
	const struct pass pass = { .colour = &colour };
	VkQueryPool pool = pool_create(context, VK_QUERY_TYPE_OCCLUSION, 1);

	pipeline_bind(context, &pass, STRIPS);
	vkCmdBeginQuery(context->commands, pool, 0, VK_QUERY_CONTROL_PRECISE_BIT);
	for (unsigned i = 0; i < passes; i++) {
		pass_begin(context, &pass);
		draw_rect(context, WHOLE_TARGET, 0, RED);
		vkCmdEndRendering(context->commands);
	}
	vkCmdEndQuery(context->commands, pool, 0);
	assert_int_equal(*pool_results(context, pool, 1), passes * TARGET_WIDTH * TARGET_HEIGHT);
}

VULKAN_TEST(query_timestamps_rise_across_compute_and_render)
{
	const VkPipelineStageFlagBits end = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
	const unsigned count = 3;
	struct image colour = image_create(context, (struct image){ 0 });
	const struct pass pass = { .colour = &colour };
	VkQueryPool pool = pool_create(context, VK_QUERY_TYPE_TIMESTAMP, count);
	uint32_t at = context_word(context, context_alloc(context, NULL, sizeof(uint32_t)));

	vkCmdWriteTimestamp(context->commands, end, pool, 0);
	pipeline_bind_compute(context, "append.comp");
	context_push(context, (struct constants){ at, at, 1 });
	vkCmdDispatch(context->commands, 1, 1, 1);
	vkCmdWriteTimestamp(context->commands, end, pool, 1);
	pass_begin(context, &pass);
	pipeline_bind(context, &pass, STRIPS);
	draw_rect(context, WHOLE_TARGET, 0, RED);
	vkCmdEndRendering(context->commands);
	vkCmdWriteTimestamp(context->commands, end, pool, 2);

	const uint64_t *times = pool_results(context, pool, count);

	assert_true(times[0] > 0);
	assert_true(times[0] <= times[1] && times[1] < times[2]);
}
