// SPDX-License-Identifier: MIT
#include <math.h>

#include "pipeline.h"

/* Twice the signed area of the triangle of a, b and a point. */
static double area(const struct vertex *a, const struct vertex *b, double x, double y)
{
	return (b->x - a->x) * (y - a->y) - (b->y - a->y) * (x - a->x);
}

/* Whether the pixel's centre is inside. The tests put no centre on an edge. */
static bool barycentrics(const struct vertex *a, const struct vertex *b, const struct vertex *c,
			 int x, int y, double weights[3])
{
	double whole = area(a, b, c->x, c->y);

	weights[0] = area(b, c, x + 0.5, y + 0.5) / whole;
	weights[1] = area(c, a, x + 0.5, y + 0.5) / whole;
	weights[2] = area(a, b, x + 0.5, y + 0.5) / whole;
	return weights[0] > 0 && weights[1] > 0 && weights[2] > 0;
}

/* Each edge's two extents differ in parity, which keeps it off the centres. */
static const struct vertex triangle[] = { { 3, 5, 0, RED },
					  { 96, 21, 0, GREEN },
					  { 31, 68, 0, BLUE } };

static uint32_t shaded_triangle(int x, int y)
{
	double w[3];

	if (!barycentrics(&triangle[0], &triangle[1], &triangle[2], x, y, w))
		return BACKGROUND;
	return RGB(lround(255 * w[0]), lround(255 * w[1]), lround(255 * w[2]));
}

VULKAN_TEST(draw_interpolates_a_triangle)
{
	struct image target = image_create(context, (struct image){ 0 });
	const struct pass pass = { .colour = &target };

	pass_begin(context, &pass);
	pipeline_bind(context, &pass,
		      (struct pipeline){ .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST });
	vertices_bind(context, triangle, ARRAY_SIZE(triangle));
	vkCmdDraw(context->commands, ARRAY_SIZE(triangle), 1, 0, 0);
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, shaded_triangle, 1);
}

static const struct vertex fan[] = {
	{ 50, 36, 0, RGB(1, 2, 3) },    { 95, 10, 0, RED },
	{ 85, 64, 0, GREEN },           { 21, 66, 0, BLUE },
	{ 5, 20, 0, RGB(200, 100, 0) }, { 41, 2, 0, RGB(0, 100, 200) },
};

/* In Vulkan a fan's triangle takes its flat inputs from its first vertex on the rim. */
static uint32_t flat_fan(int x, int y)
{
	double weights[3];

	for (unsigned i = 1; i + 1 < ARRAY_SIZE(fan); i++) {
		if (barycentrics(&fan[0], &fan[i], &fan[i + 1], x, y, weights))
			return fan[i].colour;
	}
	return BACKGROUND;
}

static struct image begin_fans(struct context *context, bool restart)
{
	struct image target = image_create(context, (struct image){ 0 });
	const struct pass pass = { .colour = &target };

	pass_begin(context, &pass);
	pipeline_bind(context, &pass,
		      (struct pipeline){ .fragment = "flat.frag",
					 .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN,
					 .restart = restart });
	vertices_bind(context, fan, ARRAY_SIZE(fan));
	return target;
}

static void indices_bind(struct context *context, const uint16_t *indices, size_t size_B)
{
	vkCmdBindIndexBuffer(context->commands, context->buffer,
			     context_offset_B(context, context_alloc(context, indices, size_B)),
			     VK_INDEX_TYPE_UINT16);
}

VULKAN_TEST(draw_shades_a_fan_flat_from_its_rim)
{
	struct image target = begin_fans(context, false);

	vkCmdDraw(context->commands, ARRAY_SIZE(fan), 1, 0, 0);
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, flat_fan, 0);
}

VULKAN_TEST(draw_restarts_a_fan)
{
	static const uint16_t indices[] = { 0, 3, 4, 5, UINT16_MAX, 0, 1, 2, 3 };
	struct image target = begin_fans(context, true);

	indices_bind(context, indices, sizeof(indices));
	vkCmdDrawIndexed(context->commands, ARRAY_SIZE(indices), 1, 0, 0, 0);
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, flat_fan, 0);
}

/* Each draw is a row of squares. The last is beyond the count, which the GPU writes. */
static const VkRect2D square = { { 2, 3 }, { 9, 8 } };
static const struct row {
	uint32_t colour, first, count;
} rows[] = { { RED, 0, 3 }, { GREEN, 2, 5 }, { RED, 1, 0 }, { BLUE, 7, 1 }, { GREEN, 0, 8 } };

#define ROWS_DRAWN (ARRAY_SIZE(rows) - 1)

static uint32_t rows_of_squares(int x, int y)
{
	const struct row *row = &rows[MIN((unsigned)y / STEP_PX, ROWS_DRAWN)];
	bool drawn = row < rows + ROWS_DRAWN && x / STEP_PX - row->first < row->count;

	return drawn && rect_contains(square, x % STEP_PX, y % STEP_PX) ? row->colour : BACKGROUND;
}

/* Gives the offset of a buffer that is zero until the GPU has copied the contents there. */
static VkDeviceSize written_by_gpu(struct context *context, const void *contents, size_t size_B)
{
	const VkBufferCopy copy = {
		.srcOffset = context_offset_B(context, context_alloc(context, contents, size_B)),
		.dstOffset = context_offset_B(context, context_alloc(context, NULL, size_B)),
		.size = size_B,
	};

	vkCmdCopyBuffer(context->commands, context->buffer, context->buffer, 1, &copy);
	return copy.dstOffset;
}

static struct image begin_rows(struct context *context)
{
	struct image target = image_create(context, (struct image){ 0 });
	const struct pass pass = { .colour = &target };
	struct vertex corners[4 * ARRAY_SIZE(rows)];

	for (unsigned i = 0; i < ARRAY_SIZE(rows); i++)
		vertices_of_rect(&corners[4 * i], square, 0, rows[i].colour);
	pass_begin(context, &pass);
	pipeline_bind(context, &pass, STRIPS);
	vertices_bind(context, corners, ARRAY_SIZE(corners));
	return target;
}

VULKAN_TEST(draw_indirect_reads_what_the_gpu_wrote)
{
	VkDrawIndirectCommand draws[ARRAY_SIZE(rows)];

	for (unsigned i = 0; i < ARRAY_SIZE(rows); i++)
		draws[i] = (VkDrawIndirectCommand){ 4, rows[i].count, 4 * i, rows[i].first };

	VkDeviceSize draws_at = written_by_gpu(context, draws, sizeof(draws));
	struct image target = begin_rows(context);

	vkCmdDrawIndirect(context->commands, context->buffer, draws_at, ROWS_DRAWN, sizeof(*draws));
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, rows_of_squares, 0);
}

VULKAN_TEST(draw_indexed_indirect_obeys_a_count_and_a_negative_bias)
{
	enum {
		SKIPPED = 1,
		BIAS = 9
	};
	static const uint16_t indices[] = { [SKIPPED] = BIAS, BIAS + 1, BIAS + 2, BIAS + 3 };
	VkDrawIndexedIndirectCommand draws[ARRAY_SIZE(rows)];

	for (int i = 0; i < (int)ARRAY_SIZE(rows); i++)
		draws[i] = (VkDrawIndexedIndirectCommand){ 4, rows[i].count, SKIPPED, 4 * i - BIAS,
							   rows[i].first };

	VkDeviceSize draws_at = written_by_gpu(context, draws, sizeof(draws));
	VkDeviceSize count_at =
		written_by_gpu(context, &(uint32_t){ ROWS_DRAWN }, sizeof(uint32_t));
	struct image target = begin_rows(context);

	indices_bind(context, indices, sizeof(indices));
	vkCmdDrawIndexedIndirectCount(context->commands, context->buffer, draws_at, context->buffer,
				      count_at, ARRAY_SIZE(draws), sizeof(*draws));
	vkCmdEndRendering(context->commands);
	image_expect(context, &target, rows_of_squares, 0);
}
