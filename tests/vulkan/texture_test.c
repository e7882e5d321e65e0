// SPDX-License-Identifier: MIT
/* Honeykrisp reads descriptors from the set's memory, and samplers from the device's heap. */
#include "pipeline.h"

static void sampler_bind(struct context *context, unsigned index, VkSamplerCreateInfo info)
{
	VkDescriptorImageInfo descriptor = { 0 };

	info.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO;
	CHECK(vkCreateSampler(context->device, &info, NULL, &descriptor.sampler));
	context_own(context, VK_OBJECT_TYPE_SAMPLER, descriptor.sampler);
	vkUpdateDescriptorSets(
		context->device, 1,
		INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = context->set,
		     .dstBinding = BINDING_SAMPLERS, .dstArrayElement = index, .descriptorCount = 1,
		     .descriptorType = VK_DESCRIPTOR_TYPE_SAMPLER, .pImageInfo = &descriptor),
		0, NULL);
}

static struct image begin_textured(struct context *context, const char *fragment)
{
	struct image target = image_create(context, (struct image){ 0 });
	const struct pass pass = { .colour = &target };

	pass_begin(context, &pass);
	pipeline_bind(context, &pass,
		      (struct pipeline){ .fragment = fragment, .topology = STRIPS.topology });
	return target;
}

/* A texture's red names it, and its green rises with the level. Sampler s has the LOD s / 8. */
#define LEVELS 6
#define STEPS_PER_LEVEL 8
#define RED_PER_TEXTURE 5
#define GREEN_PER_STEP 6

static uint32_t texture_and_sampler(int x, int y)
{
	return RGB(x % TEXTURE_COUNT * RED_PER_TEXTURE, y % SAMPLER_COUNT * GREEN_PER_STEP, 0);
}

VULKAN_TEST(texture_and_sampler_differ_in_each_lane)
{
	const unsigned size = 1 << (LEVELS - 1);

	for (unsigned t = 0; t < TEXTURE_COUNT; t++) {
		struct image texture = image_create(
			context, (struct image){ .width = size, .height = size, .levels = LEVELS });

		for (unsigned level = 0; level < LEVELS; level++)
			image_clear(context, &texture, level, 0,
				    colour_to_clear_value(
					    RGB(t * RED_PER_TEXTURE,
						level * STEPS_PER_LEVEL * GREEN_PER_STEP, 0)));
		image_bind(context, &texture, t);
	}
	for (unsigned s = 0; s < SAMPLER_COUNT; s++) {
		float lod = (float)s / STEPS_PER_LEVEL;

		sampler_bind(context, s,
			     (VkSamplerCreateInfo){ .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
						    .minLod = lod,
						    .maxLod = lod });
	}

	struct image target = begin_textured(context, "bindless.frag");

	draw_rect(context, WHOLE_TARGET, 0, 0);
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, texture_and_sampler, 1);
}

/* Each address mode has a band of rows; the texture is narrower than the target. */
#define WIDTH 24
#define HEIGHT 64
#define MODES (VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER + 1)
#define BAND_PX DIV_ROUND_UP(TARGET_HEIGHT, MODES)

static uint32_t texel_at(int u, int v)
{
	return RGB(10 * u, 4 * v, 0);
}

static uint32_t wrapped(int x, int y)
{
	int u = x - STEP_PX, v = MAX(y - STEP_PX, 0), period = (u + 2 * WIDTH) % (2 * WIDTH);

	switch (y / BAND_PX) {
	case VK_SAMPLER_ADDRESS_MODE_REPEAT:
		return texel_at(period % WIDTH, v);
	case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT:
		return texel_at(MIN(period, 2 * WIDTH - 1 - period), v);
	case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE:
		return texel_at(CLAMP(u, 0, WIDTH - 1), v);
	default:
		return u >= 0 && u < WIDTH ? texel_at(u, v) : RGB(255, 255, 255);
	}
}

VULKAN_TEST(texture_wraps_as_the_sampler_of_each_draw_says)
{
	struct image texture =
		image_create(context, (struct image){ .width = WIDTH, .height = HEIGHT });
	uint32_t texels[WIDTH * HEIGHT];

	for (unsigned i = 0; i < ARRAY_SIZE(texels); i++)
		texels[i] = texel_at(i % WIDTH, i / WIDTH);
	image_write(context, &texture, (VkRect2D){ .extent = { WIDTH, HEIGHT } }, texels);
	image_bind(context, &texture, 0);

	struct image target = begin_textured(context, "texture.frag");

	for (int mode = 0; mode < MODES; mode++) {
		sampler_bind(context, mode,
			     (VkSamplerCreateInfo){
				     .addressModeU = mode,
				     .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
				     .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE });
		context_push(context, (struct constants){ .value = mode });
		draw_rect(context, (VkRect2D){ { 0, mode * BAND_PX }, { TARGET_WIDTH, BAND_PX } },
			  0, 0);
	}
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, wrapped, 0);
}

/* Honeykrisp samples a sparse image through a page table. Each layer here needs two folios. */
#define SPARSE_WIDTH 1280
#define SPARSE_HEIGHT 1024
#define BLOCK_PX 128
#define BLOCK_B 65536

/* In layer 1. The second starts more than a folio into the layer. */
static const VkOffset3D resident[] = { { 1 * BLOCK_PX, 0, 0 }, { 8 * BLOCK_PX, 6 * BLOCK_PX, 0 } };

static uint32_t green_or_absent(int x, int y)
{
	for (unsigned i = 0; i < ARRAY_SIZE(resident); i++)
		if (rect_contains(
			    (VkRect2D){ { resident[i].x, resident[i].y }, { BLOCK_PX, BLOCK_PX } },
			    x * STEP_PX + STEP_PX / 2, y * STEP_PX + STEP_PX / 2))
			return GREEN;
	return BLUE;
}

static void bind_blocks(struct context *context, VkImage image)
{
	VkSparseImageMemoryBind binds[ARRAY_SIZE(resident)];
	VkMemoryRequirements needs;

	vkGetImageMemoryRequirements(context->device, image, &needs);
	needs.size = ARRAY_SIZE(binds) * BLOCK_B;

	VkDeviceMemory memory = context_memory(context, needs, NULL);

	for (unsigned i = 0; i < ARRAY_SIZE(binds); i++)
		binds[i] = (VkSparseImageMemoryBind){ { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1 },
						      resident[i],
						      { BLOCK_PX, BLOCK_PX, 1 },
						      memory,
						      i * BLOCK_B,
						      0 };
	CHECK(vkQueueBindSparse(
		context->queue, 1,
		INFO(VkBindSparseInfo, BIND_SPARSE_INFO, .imageBindCount = 1,
		     .pImageBinds =
			     &(VkSparseImageMemoryBindInfo){ image, ARRAY_SIZE(binds), binds }),
		VK_NULL_HANDLE));
	CHECK(vkQueueWaitIdle(context->queue));
}

VULKAN_TEST(sparse_texture_reports_what_is_resident)
{
	struct image texture = image_create(context, (struct image){ .width = SPARSE_WIDTH,
								     .height = SPARSE_HEIGHT,
								     .layers = 2,
								     .sparse = true });

	bind_blocks(context, texture.handle);
	image_clear(context, &texture, 0, 1, colour_to_clear_value(GREEN));
	image_bind(context, &texture, 0);
	sampler_bind(context, 0, (VkSamplerCreateInfo){ 0 });

	struct image target = begin_textured(context, "sparse.frag");

	draw_rect(context, WHOLE_TARGET, 0, 0);
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, green_or_absent, 0);
}
