// SPDX-License-Identifier: MIT
/*
 * Honeykrisp clears a compressed image by marking its blocks solid, and turns a render pass with
 * no draws into such clears. Every later reader and writer must understand those blocks.
 */
#include "pipeline.h"

static void expect_uniform(const void *texels, size_t count, const void *texel, size_t texel_B)
{
	for (size_t i = 0; i < count; i++)
		assert_memory_equal((const uint8_t *)texels + i * texel_B, texel, texel_B);
}

static void clear_each_part(struct context *context, VkFormat format, unsigned channels,
			    unsigned channel_B)
{
	enum {
		LEVELS = 4, /* the last two are too small to compress */
		PARTS = 3 * LEVELS
	};
	struct image image = image_create(
		context,
		(struct image){ .format = format, .levels = LEVELS, .layers = PARTS / LEVELS });
	uint8_t expected[PARTS][sizeof(VkClearColorValue)];
	const void *texels[PARTS];
	uint64_t seed = format;

	for (unsigned part = 0; part < PARTS; part++) {
		VkClearColorValue value = { 0 };

		for (unsigned i = 0; i < channels; i++) {
			value.uint32[i] = test_random(&seed) & BIT_MASK(8 * channel_B);
			memcpy(&expected[part][i * channel_B], &value.uint32[i], channel_B);
		}
		image_clear(context, &image, part % LEVELS, part / LEVELS, value);
	}
	for (unsigned part = 0; part < PARTS; part++)
		texels[part] = image_read(
			context, &image,
			(VkImageSubresource){ image.aspects, part % LEVELS, part / LEVELS },
			channels * channel_B);
	context_finish(context);

	for (unsigned part = 0; part < PARTS; part++)
		expect_uniform(texels[part],
			       (image.width >> part % LEVELS) * (image.height >> part % LEVELS),
			       expected[part], channels * channel_B);
}

VULKAN_TEST(clear_fills_each_level_and_layer_at_each_texel_size)
{
	clear_each_part(context, VK_FORMAT_R8_UINT, 1, 1);
	clear_each_part(context, VK_FORMAT_R16_UINT, 1, 2);
	clear_each_part(context, VK_FORMAT_R8G8B8A8_UINT, 4, 1);
	clear_each_part(context, VK_FORMAT_R32G32_UINT, 2, 4);
	clear_each_part(context, VK_FORMAT_R32G32B32A32_UINT, 4, 4);
}

/* It covers some blocks wholly, some partly, and leaves some tiles alone. */
static const VkRect2D patch = { { 13, 9 }, { 41, 30 } };

static uint32_t green_patch(int x, int y)
{
	return rect_contains(patch, x, y) ? GREEN : BACKGROUND;
}

static uint32_t red_added(int x, int y)
{
	return rect_contains(patch, x, y) ? BACKGROUND | UINT8_MAX : BACKGROUND;
}

static uint32_t background(int x UNUSED, int y UNUSED)
{
	return BACKGROUND;
}

static struct image cleared_image(struct context *context)
{
	struct image image = image_create(context, (struct image){ 0 });

	image_clear(context, &image, 0, 0, colour_to_clear_value(BACKGROUND));
	return image;
}

VULKAN_TEST(clear_survives_a_copy_into_part_of_the_image)
{
	struct image image = cleared_image(context);
	uint32_t texels[TARGET_WIDTH * TARGET_HEIGHT];

	for (unsigned i = 0; i < ARRAY_SIZE(texels); i++)
		texels[i] = GREEN;
	image_write(context, &image, patch, texels);
	image_expect(context, &image, green_patch, 0);
}

VULKAN_TEST(clear_is_blended_with_and_then_covers_the_draw)
{
	struct image target = cleared_image(context);
	const struct pass pass = { .colour = &target, .load = true };

	pass_begin(context, &pass);
	pipeline_bind(context, &pass,
		      (struct pipeline){ .topology = STRIPS.topology, .add = true });
	draw_rect(context, patch, 0, RED);
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, red_added, 0);

	image_clear(context, &target, 0, 0, colour_to_clear_value(BACKGROUND));
	image_expect(context, &target, background, 0);
}

VULKAN_TEST(clear_by_a_pass_with_no_draws_reaches_colour_depth_and_stencil)
{
	const size_t pixels = TARGET_WIDTH * TARGET_HEIGHT;
	struct image colour = image_create(context, (struct image){ 0 });
	struct image depth =
		image_create(context, (struct image){ .format = VK_FORMAT_D32_SFLOAT_S8_UINT });

	pass_begin(context, &(struct pass){ .colour = &colour, .depth = &depth });
	vkCmdEndRendering(context->commands);

	const float *depths = image_read(
		context, &depth, (VkImageSubresource){ .aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT },
		sizeof(*depths));
	const uint8_t *stencils = image_read(
		context, &depth, (VkImageSubresource){ .aspectMask = VK_IMAGE_ASPECT_STENCIL_BIT },
		sizeof(*stencils));

	image_expect(context, &colour, background, 0);
	expect_uniform(depths, pixels, &(float){ PASS_DEPTH }, sizeof(*depths));
	expect_uniform(stencils, pixels, &(uint8_t){ PASS_STENCIL }, sizeof(*stencils));
}

/* Three passes, so that depth is loaded solid, stored, and loaded again. */
static void test_against_cleared_depth(struct context *context, VkFormat format, unsigned samples)
{
	struct image colour = image_create(context, (struct image){ .samples = samples });
	struct image depth =
		image_create(context, (struct image){ .format = format, .samples = samples });
	struct image resolved = image_create(context, (struct image){ 0 });
	struct pass pass = { .colour = &colour, .depth = &depth };

	pass_begin(context, &pass);
	vkCmdEndRendering(context->commands);

	pass.load = true;
	pass_begin(context, &pass);
	pipeline_bind(context, &pass, STRIPS);
	draw_rect(context, patch, PASS_DEPTH / 4, GREEN);
	vkCmdEndRendering(context->commands);

	pass.resolve = samples > 1 ? &resolved : NULL;
	pass_begin(context, &pass);
	draw_rect(context, patch, PASS_DEPTH / 2, RED);
	draw_rect(context, WHOLE_TARGET, PASS_DEPTH * 1.01f, BLUE);
	vkCmdEndRendering(context->commands);
	image_expect(context, pass.resolve ?: &colour, green_patch, 0);
}

VULKAN_TEST(clear_of_depth_is_tested_against_by_later_passes)
{
	test_against_cleared_depth(context, VK_FORMAT_D16_UNORM, 1);
	test_against_cleared_depth(context, VK_FORMAT_D32_SFLOAT_S8_UINT, 1);
}

VULKAN_TEST(clear_of_multisampled_images_is_loaded_and_resolved)
{
	test_against_cleared_depth(context, VK_FORMAT_D16_UNORM, 4);
	test_against_cleared_depth(context, VK_FORMAT_D32_SFLOAT_S8_UINT, 4);
}
