// SPDX-License-Identifier: MIT
#include <math.h>

#include "pipeline.h"

#define BLUE_PER_PATCH 50 /* as in levels.tesc */

/* All in the upper half of the target. A level of 0 discards its patch. */
static const struct patch {
	VkRect2D rect;
	unsigned level_u, level_v;
} patches[] = {
	{ { { 1, 1 }, { 16, 32 } }, 1, 1 },    { { { 19, 1 }, { 24, 32 } }, 2, 4 },
	{ { { 45, 1 }, { 6, 32 } }, 0, 3 },    { { { 53, 2 }, { 27, 30 } }, 3, 2 },
	{ { { 82, 1 }, { 16, 32 } }, 16, 64 },
};

/* t * t, joined by chords between the multiples of 1 / level, as a byte. */
static int chord(double t, unsigned level)
{
	double low = floor(t * level) / level, high = low + 1.0 / level;

	return lround(255 * (low * low + (t - low) * (low + high)));
}

static uint32_t chords(int x, int y)
{
	for (unsigned i = 0; i < ARRAY_SIZE(patches); i++) {
		const struct patch *patch = &patches[i];
		VkRect2D rect = patch->rect;

		if (patch->level_u && rect_contains(rect, x, y))
			return RGB(chord((x + 0.5 - rect.offset.x) / rect.extent.width,
					 patch->level_u),
				   chord((y + 0.5 - rect.offset.y) / rect.extent.height,
					 patch->level_v),
				   BLUE_PER_PATCH * i);
	}
	return BACKGROUND;
}

static uint32_t chords_twice(int x, int y)
{
	return chords(x, y % (TARGET_HEIGHT / 2));
}

static struct image begin_patches(struct context *context, const char *geometry)
{
	struct image target = image_create(context, (struct image){ 0 });
	const struct pass pass = { .colour = &target };
	struct vertex corners[4 * ARRAY_SIZE(patches)];

	for (unsigned i = 0; i < ARRAY_SIZE(patches); i++)
		vertices_of_rect(&corners[4 * i], patches[i].rect, 0,
				 RGB(patches[i].level_u, patches[i].level_v, 0));
	pass_begin(context, &pass);
	pipeline_bind(context, &pass,
		      (struct pipeline){ .control = "levels.tesc",
					 .evaluation = "squares.tese",
					 .geometry = geometry,
					 .topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST });
	vertices_bind(context, corners, ARRAY_SIZE(corners));
	return target;
}

VULKAN_TEST(tessellation_puts_vertices_on_each_patchs_grid)
{
	struct image target = begin_patches(context, NULL);

	vkCmdDraw(context->commands, 4 * ARRAY_SIZE(patches), 1, 0, 0);
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, chords, 1);
}

VULKAN_TEST(tessellation_of_an_indirect_draw_feeds_a_geometry_shader)
{
	const VkDrawIndirectCommand draw = { 4 * ARRAY_SIZE(patches), 1, 0, 0 };
	struct image target = begin_patches(context, "twice.geom");

	vkCmdDrawIndirect(context->commands, context->buffer,
			  context_offset_B(context, context_alloc(context, &draw, sizeof(draw))), 1,
			  sizeof(draw));
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, chords_twice, 1);
}
