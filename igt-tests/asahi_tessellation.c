// SPDX-License-Identifier: MIT
#include <math.h>

#include "agxkit.h"
#include "asahi.h"
#include "shaders/patch_spirv.h"

IGT_TEST_DESCRIPTION("Draws with VS, TCS, TES and FS, whose Index Lists the GPU writes and calls.");

#define SIDE_PX 112 /* as in patch.tesc */
#define PATCH_PX 96
#define MARGIN_PX 8
#define ORIGIN_PX (MARGIN_PX + 0.4f) /* keeps every point of the patch off the pixels' edges */
#define LEVEL 2.5f
#define ISOLINES 3 /* their number is the level rounded up, whatever the spacing */
#define TOLERANCE (2.0f / UINT8_MAX)
#define FRONT 255
#define BACK 51

#define SPIRV(words) ((struct agxkit_spirv){ words, sizeof(words) })
#define check(call) igt_assert_f(call, "%s\n", agxkit_error())

enum domain {
	DOMAIN_isolines,
	DOMAIN_triangles,
	DOMAIN_quads,
};

enum output {
	OUTPUT_ccw,
	OUTPUT_cw,
	OUTPUT_point_mode,
};

/* Where D3D11 cuts an edge at LEVEL. */
static const struct spacing {
	unsigned segments;
	float cuts[5];
} spacing_equal = { 3, { 0, 1 / 3.0f, 2 / 3.0f, 1 } },
  spacing_fractional_odd = { 3, { 0, 0.25f, 0.75f, 1 } },
  spacing_fractional_even = { 4, { 0, 0.4375f, 0.5f, 0.5625f, 1 } };

struct mode {
	const char *name;
	struct agxkit_spirv evaluation;
	enum domain domain;
	const struct spacing *spacing;
	enum output output;
};

#define MODE(name, domain, spacing, output)                                                        \
	{                                                                                          \
		name, { domain##_##spacing##_##output, sizeof(domain##_##spacing##_##output) },    \
			DOMAIN_##domain, &spacing_##spacing, OUTPUT_##output                       \
	}
#define MODES(domain, output, suffix)                                                              \
	MODE(#domain "-equal" suffix, domain, equal, output),                                      \
		MODE(#domain "-fractional-odd" suffix, domain, fractional_odd, output),            \
		MODE(#domain "-fractional-even" suffix, domain, fractional_even, output)

static const struct mode modes[] = {
	MODES(isolines, ccw, ""),
	MODES(isolines, point_mode, "-points"),
	MODES(triangles, ccw, "-ccw"),
	MODES(triangles, cw, "-cw"),
	MODES(triangles, point_mode, "-points"),
	MODES(quads, ccw, "-ccw"),
	MODES(quads, cw, "-cw"),
	MODES(quads, point_mode, "-points"),
};

struct patch {
	struct {
		float x_px, y_px, level, instance_step_px;
	} corners[3];
};

struct point {
	float u, v;
};

typedef VEC(struct point) point_list;

static struct asahi *gpu;
static struct agxkit_device *device;

/* As patch.frag writes them. A pixel that nothing covers has a `face` of 0. */
static struct pixel {
	uint8_t u, v, u_squared, face;
} pixels[SIDE_PX][SIDE_PX];

static struct patch patch_at(float x_px, float y_px, float side_px, float level)
{
	return (struct patch){ { { x_px, y_px, level, side_px },
				 { x_px + side_px, y_px, level, side_px },
				 { x_px, y_px + side_px, level, side_px } } };
}

static void render(struct agxkit_spirv evaluation, const struct patch *patches, unsigned vertices,
		   unsigned instances)
{
	const struct agxkit_spirv stages[] = { SPIRV(patch_vert), SPIRV(patch_tesc), evaluation,
					       SPIRV(patch_frag) };
	const struct agxkit_draw draw = {
		.topology = AGXKIT_PATCHES,
		.patch_vertices = ARRAY_SIZE(patches->corners),
		.count = vertices,
		.instances = instances,
	};
	const size_t vertex_B = sizeof(*patches->corners);
	struct agxkit_program *program = agxkit_program_create(device, stages, ARRAY_SIZE(stages));
	struct agxkit_buffer *buffer = agxkit_buffer_create(device, patches, vertices * vertex_B);
	struct agxkit_target *target = agxkit_target_create(device, SIDE_PX, SIDE_PX);

	check(program && buffer && target);
	check(agxkit_program_set_attribute(program, 0, buffer, 4, 0, vertex_B));
	check(agxkit_target_clear(target, (const float[4]){ 0 }));
	check(agxkit_draw(target, program, &draw));
	check(agxkit_target_read(target, (uint8_t *)pixels));
	agxkit_target_destroy(target);
	agxkit_buffer_destroy(buffer);
	agxkit_program_destroy(program);
}

/* Each ring's points, on the edge where v is least and on the two rotations of it. */
static void add_triangle_points(point_list *points, const struct spacing *spacing)
{
	for (unsigned ring = 0; 2 * ring <= spacing->segments; ring++) {
		float inset = spacing->cuts[ring] * 2 / 3;

		for (unsigned i = ring; i <= spacing->segments - ring; i++) {
			float along = spacing->cuts[i] - inset / 2, rest = 1 - along - inset;

			vec_push(points, (struct point){ along, inset });
			vec_push(points, (struct point){ inset, rest });
			vec_push(points, (struct point){ rest, along });
		}
	}
}

static point_list expected_points(const struct mode *mode)
{
	const struct spacing *spacing = mode->spacing;
	bool is_quad = mode->domain == DOMAIN_quads;
	point_list points = { 0 };

	if (mode->domain == DOMAIN_triangles) {
		add_triangle_points(&points, spacing);
		return points;
	}
	for (unsigned row = 0; row < (is_quad ? spacing->segments + 1 : ISOLINES); row++) {
		for (unsigned i = 0; i <= spacing->segments; i++)
			vec_push(&points, (struct point){ spacing->cuts[i],
							  is_quad ? spacing->cuts[row] :
								    (float)row / ISOLINES });
	}
	return points;
}

static bool is_near(uint8_t channel, float value)
{
	return fabsf((float)channel / UINT8_MAX - value) <= TOLERANCE;
}

static float domain_at(unsigned pixel)
{
	return (pixel + 0.5f - ORIGIN_PX) / PATCH_PX;
}

static unsigned pixel_at(float coordinate)
{
	return ORIGIN_PX + coordinate * PATCH_PX;
}

static bool is_covered(const struct mode *mode, const point_list *points, unsigned x, unsigned y)
{
	float u = domain_at(x), v = domain_at(y);

	if (mode->output == OUTPUT_point_mode) {
		vec_foreach(point, points) {
			if (x == pixel_at(point->u) && y == pixel_at(point->v))
				return true;
		}
		return false;
	}
	if (MIN(u, v) < 0 || MAX(u, v) > 1)
		return false;
	if (mode->domain == DOMAIN_isolines)
		return (y - MARGIN_PX) % (PATCH_PX / ISOLINES) == 0;
	return mode->domain == DOMAIN_quads || u + v < 1;
}

static bool holds_a_point(const point_list *points, struct pixel pixel)
{
	vec_foreach(point, points) {
		if (is_near(pixel.u, point->u) && is_near(pixel.v, point->v))
			return true;
	}
	return false;
}

/* Between two cuts, u squared is interpolated along the chord. That shows where the cuts are. */
static void assert_chords(const struct spacing *spacing)
{
	for (unsigned x = MARGIN_PX, i = 0; x < MARGIN_PX + PATCH_PX - 1; x++) {
		float u = domain_at(x);

		i += u > spacing->cuts[i + 1];

		float a = spacing->cuts[i], b = spacing->cuts[i + 1];

		igt_assert_f(is_near(pixels[MARGIN_PX][x].u_squared, (a + b) * u - a * b),
			     "pixel (%u, %u) is off the chord\n", x, MARGIN_PX);
	}
}

static void test_mode(const struct mode *mode)
{
	struct patch patch = patch_at(ORIGIN_PX, ORIGIN_PX, PATCH_PX, LEVEL);
	point_list points = expected_points(mode);
	bool is_lines = mode->domain == DOMAIN_isolines && mode->output != OUTPUT_point_mode;

	render(mode->evaluation, &patch, ARRAY_SIZE(patch.corners), 1);
	for (unsigned y = 0; y < SIDE_PX; y++) {
		for (unsigned x = 0; x < SIDE_PX; x++) {
			struct pixel pixel = pixels[y][x];
			unsigned face = mode->output == OUTPUT_cw ? BACK : FRONT;
			bool covered = is_covered(mode, &points, x, y);

			/* No source gives the G13's rule for the last pixel of a line. */
			if (is_lines && x == MARGIN_PX + PATCH_PX)
				continue;
			igt_assert_f(pixel.face == (covered ? face : 0),
				     "pixel (%u, %u) has face %u\n", x, y, pixel.face);
			igt_assert_f(!covered || holds_a_point(&points, pixel),
				     "pixel (%u, %u) comes from no point of the patch\n", x, y);
		}
	}
	if (mode->output != OUTPUT_point_mode)
		assert_chords(mode->spacing);
	vec_free(&points);
}

#define CELL_PX 14
#define CELLS (SIDE_PX / CELL_PX)

/* Bit (x + CELLS * y) says that the cell is filled, with no crack. The others must be empty. */
static void assert_cells(uint64_t filled)
{
	for (unsigned y = 0; y < SIDE_PX; y++) {
		for (unsigned x = 0; x < SIDE_PX; x++) {
			bool covered = filled & BIT(x / CELL_PX + CELLS * (y / CELL_PX));

			igt_assert_f(pixels[y][x].face == (covered ? FRONT : 0),
				     "pixel (%u, %u) has face %u\n", x, y, pixels[y][x].face);
		}
	}
}

static void render_cells(const float *levels, unsigned vertices, unsigned instances)
{
	struct patch patches[CELLS * CELLS];

	for (unsigned i = 0; i < DIV_ROUND_UP(vertices, 3); i++) {
		unsigned x_px = i % CELLS * CELL_PX, y_px = i / CELLS * CELL_PX;

		patches[i] = patch_at(x_px, y_px, CELL_PX, levels[i]);
	}
	render(SPIRV(quads_equal_ccw), patches, vertices, instances);
}

int igt_main()
{
	igt_fixture() {
		gpu = asahi_open();

		/* libagxkit calls the tessellator's words, as no Mesa has since 24.2. */
		asahi_require_faults(gpu);
		check(device = agxkit_open_fd(gpu->fd));
	}

	for (const struct mode *mode = modes; mode < modes + ARRAY_SIZE(modes); mode++) {
		igt_describe_f("A patch in the mode %s has the right points, coverage and facing.",
			       mode->name);
		igt_subtest(mode->name)
			test_mode(mode);
	}

	igt_describe(
		"64 patches tile the target, in Index Lists of one patch, a run, or instances.");
	igt_subtest("many-patches") {
		float levels[CELLS * CELLS];

		for (unsigned i = 0; i < ARRAY_SIZE(levels); i++)
			levels[i] = 1 + i * 2 / 3 * 5 % 7;
		render_cells(levels, 3 * ARRAY_SIZE(levels), 1);
		assert_cells(UINT64_MAX);
	}

	igt_describe(
		"A patch at level 64 has no cracks, and leaves the next patch's points alone.");
	igt_subtest("highest-level") {
		render_cells((const float[]){ 64, 2 }, 6, 1);
		assert_cells(BIT(0) | BIT(1));
	}

	igt_describe(
		"Patches whose level is zero, negative or NaN are skipped; the others are drawn.");
	igt_subtest("culled-patches") {
		render_cells((const float[]){ 0, 3, -1, NAN, 2, 0 }, 18, 1);
		assert_cells(BIT(1) | BIT(4));
	}

	igt_describe("Vertices that do not make a whole patch are ignored.");
	igt_subtest("partial-patch") {
		render_cells((const float[]){ 2, 2 }, 5, 1);
		assert_cells(BIT(0));
	}

	igt_describe("Each instance is tessellated on its own.");
	igt_subtest("instances") {
		render_cells((const float[]){ 3 }, 3, 5);
		assert_cells(BIT_MASK(5));
	}

	igt_fixture() {
		agxkit_close(device);
		asahi_close(gpu);
	}
}
