// SPDX-License-Identifier: MIT
/* piglit's test patterns. Linear RGBA8 ones are targets too, so that they can be drawn to. */
#include <math.h>

#include "script/runner.h"

#define MIPTREE_PX 8
#define CUBE_FACES 6

/* The shape of the names of OpenGL's internal formats. */
#define FORMATS                                                                                      \
	"GL_(COMPRESSED_[A-Z0-9_]+|(S?RGBA?|RG?|RED|S?LUMINANCE|ALPHA|INTENSITY|DEPTH(_COMPONENT)?)" \
	"[0-9]*(F|U?I|_SNORM)?(_(A|B|E|G|ALPHA|STENCIL)[0-9]*(F|UI)?)*)"

typedef union script_value colour[4];

/* Red, green, blue, white, yellow, magenta, cyan and black. */
static const colour wheel[] = {
	{ { 1 }, { 0 }, { 0 }, { 1 } }, { { 0 }, { 1 }, { 0 }, { 1 } },
	{ { 0 }, { 0 }, { 1 }, { 1 } }, { { 1 }, { 1 }, { 1 }, { 1 } },
	{ { 1 }, { 1 }, { 0 }, { 1 } }, { { 1 }, { 0 }, { 1 }, { 1 } },
	{ { 0 }, { 1 }, { 1 }, { 1 } }, { { 0 }, { 0 }, { 0 }, { 1 } },
};

static bool is_layered(const struct call *call)
{
	return call->variant == TARGET_1D_ARRAY || call->variant == TARGET_2D_ARRAY;
}

static struct pipe_texture *current(struct runner *runner)
{
	return &runner->state.bindings.textures[runner->texture_unit];
}

/* `shape` is tiled if it is not plain RGBA8 in two dimensions. */
static bool create_texture(struct runner *runner, const struct call *call, struct pipe_image shape,
			   struct error *error)
{
	uint32_t unit = call->values[0].u;

	if (!check_below(unit, PIPE_MAX_TEXTURES, "texture unit", error))
		return false;
	if (shape.width_px - 1 >= PIPE_MAX_IMAGE_PX || shape.height_px - 1 >= PIPE_MAX_IMAGE_PX ||
	    shape.layers - 1 >= PIPE_MAX_LAYERS ||
	    (uint64_t)shape.width_px * shape.height_px * shape.layers * 4 > MAX_BUFFER_B)
		return error_set(
			error, ERROR_INPUT,
			"a texture must have sides of 1 to %u, 1 to %u layers and at most %u bytes",
			PIPE_MAX_IMAGE_PX, PIPE_MAX_LAYERS, MAX_BUFFER_B);

	struct pipe_target *texture = &runner->textures[unit];

	if (texture == runner->state.target || texture == runner->read.target)
		return error_set(error, ERROR_UNSUPPORTED,
				 "needs a framebuffer that outlives its texture");
	pipe_target_destroy(runner->context, texture);
	runner->texture_unit = unit;
	runner->texture_target = call->variant;
	*current(runner) = (struct pipe_texture){ .image = &texture->colour,
						  .sampler.max_lod_64ths = PIPE_MAX_LOD_64THS };

	if (shape.format == PIPE_RGBA8 && !shape.mipmapped && shape.dim == IR_DIM_2D)
		return pipe_target_create(runner->context, texture, shape.width_px, shape.height_px,
					  shape.layers, error);
	texture->colour = shape;
	return pipe_tiled_image_create(runner->context, &texture->colour, error);
}

/* The arguments after the unit are the width, and those of height and layers that it has. */
static struct pipe_image read_shape(const struct call *call, size_t first)
{
	const union script_value *v = call->values + first;
	struct pipe_image shape = { .width_px = v++->u, .height_px = 1, .layers = 1 };

	if (call->variant != TARGET_1D && call->variant != TARGET_1D_ARRAY)
		shape.height_px = v++->u;
	if (is_layered(call))
		shape.layers = v->u;
	return shape;
}

static void put_texel(struct runner *runner, unsigned level, unsigned layer, unsigned x, unsigned y,
		      const colour value)
{
	uint8_t *texel = pipe_image_texel(current(runner)->image, level, layer, x, y);

	for (unsigned c = 0; c < 4; c++)
		texel[c] = lroundf(fminf(fmaxf(value[c].f, 0), 1) * UINT8_MAX);
}

/* Four rectangles of this size, by rows from the origin, are repeated over the level. */
static void fill_quarters(struct runner *runner, unsigned level, unsigned layer, unsigned width_px,
			  unsigned height_px, const union script_value *const quarters[4])
{
	const struct pipe_image *image = current(runner)->image;

	for (unsigned y = 0; y < minify(image->height_px, level); y++) {
		for (unsigned x = 0; x < minify(image->width_px, level); x++)
			put_texel(
				runner, level, layer, x, y,
				quarters[x / MAX(width_px, 1) % 2 + y / MAX(height_px, 1) % 2 * 2]);
	}
}

#define QUARTERS(...) ((const union script_value *const[]){ __VA_ARGS__ })
#define FOUR_OF(colours) QUARTERS((colours)[0], (colours)[1], (colours)[2], (colours)[3])

static void fill_solid(struct runner *runner, unsigned level, unsigned layer, const colour solid)
{
	fill_quarters(runner, level, layer, 0, 0, QUARTERS(solid, solid, solid, solid));
}

static bool run_rgbw(struct runner *runner, const struct call *call, struct error *error)
{
	struct pipe_image shape = read_shape(call, 1);

	if (call->count > 3 && !text_matches(call->words[3], "GL_RGBA8?"))
		return text_matches(call->words[3], FORMATS) ?
			       error_set(error, ERROR_UNSUPPORTED, "needs %.32s textures",
					 call->words[3]) :
			       error_set(error, ERROR_INPUT, "'%.64s' is not a texture format",
					 call->words[3]);
	if (!create_texture(runner, call, shape, error))
		return false;
	for (unsigned y = 0; y < shape.height_px; y++) {
		for (unsigned x = 0; x < shape.width_px; x++)
			put_texel(
				runner, 0, 0, x, y,
				wheel[(x >= shape.width_px / 2) + 2 * (y >= shape.height_px / 2)]);
	}
	return true;
}

static bool run_rgbw_1d(struct runner *runner, const struct call *call, struct error *error)
{
	if (!create_texture(runner, call,
			    (struct pipe_image){ .width_px = 4, .height_px = 1, .layers = 1 },
			    error))
		return false;
	for (unsigned x = 0; x < 4; x++)
		put_texel(runner, 0, 0, x, 0, wheel[x]);
	return true;
}

static bool run_rgbw_3d(struct runner *runner, const struct call *call, struct error *error)
{
	const struct pipe_image shape = {
		.width_px = 2, .height_px = 2, .layers = 2, .dim = IR_DIM_3D
	};

	if (!create_texture(runner, call, shape, error))
		return false;
	fill_quarters(runner, 0, 0, 1, 1, FOUR_OF(wheel));
	fill_quarters(runner, 0, 1, 1, 1, FOUR_OF(wheel + 4));
	return true;
}

static bool run_rgbw_array(struct runner *runner, const struct call *call, struct error *error)
{
	struct pipe_image shape = read_shape(call, 1);

	if (!create_texture(runner, call, shape, error))
		return false;
	for (unsigned layer = 0; layer < shape.layers; layer++)
		fill_solid(runner, 0, layer, wheel[layer % 4]);
	return true;
}

static bool run_cube(struct runner *runner, const struct call *call, struct error *error)
{
	const struct pipe_image shape = { .width_px = call->values[1].u,
					  .height_px = call->values[1].u,
					  .layers = CUBE_FACES,
					  .dim = IR_DIM_CUBE };

	if (!create_texture(runner, call, shape, error))
		return false;
	for (unsigned face = 0; face < CUBE_FACES; face++)
		fill_solid(runner, 0, face, wheel[face]);
	return true;
}

static bool run_miptree(struct runner *runner, const struct call *call, struct error *error)
{
	const struct pipe_image shape = {
		.width_px = MIPTREE_PX, .height_px = MIPTREE_PX, .layers = 1, .mipmapped = true
	};

	if (!create_texture(runner, call, shape, error))
		return false;
	for (unsigned level = 0; level < pipe_image_levels(&shape); level++)
		fill_solid(runner, level, 0, wheel[level]);
	current(runner)->sampler.mip_filter = G13_MIP_FILTER_NEAREST;
	return true;
}

/* Depth rises from 0 at the left to 1 at the right. */
static bool run_shadow(struct runner *runner, const struct call *call, struct error *error)
{
	struct pipe_image shape = read_shape(call, 1);

	shape.format = PIPE_R32F;
	shape.dim = is_layered(call) ? IR_DIM_2D_ARRAY : IR_DIM_2D;
	if (!create_texture(runner, call, shape, error))
		return false;
	for (unsigned row = 0; row < shape.height_px * shape.layers; row++) {
		for (unsigned x = 0; x < shape.width_px; x++)
			*(float *)pipe_image_texel(current(runner)->image, 0, row / shape.height_px,
						   x, row % shape.height_px) =
				(float)x / MAX(shape.width_px - 1, 1);
	}
	current(runner)->sampler.compare_enable = true;
	current(runner)->sampler.compare = G13_COMPARE_GREATER;
	return true;
}

/* UNIT LEVEL WIDTH HEIGHT, then two colours, or a rectangle's size and four. The border is red. */
static bool run_quarters(struct runner *runner, const struct call *call, struct error *error)
{
	const union script_value *v = call->values;
	bool is_checkerboard = call->count == 4 + 2 * 4;

	if (v[1].u != 0)
		return error_set(error, ERROR_UNSUPPORTED, "needs textures made level by level");
	if (!create_texture(runner, call, read_shape(call, 2), error))
		return false;
	if (is_checkerboard)
		fill_quarters(runner, 0, 0, v[2].u / 2, v[3].u / 2,
			      QUARTERS(v + 4, v + 8, v + 8, v + 4));
	else
		fill_quarters(runner, 0, 0, v[4].u, v[5].u,
			      QUARTERS(v + 6, v + 10, v + 14, v + 18));

	struct pipe_texture *texture = current(runner);

	texture->sampler.wrap_s = texture->sampler.wrap_t = G13_WRAP_CLAMP_TO_BORDER;
	texture->sampler.border = G13_BORDER_CUSTOM;
	texture->border[0] = texture->border[3] = 1;
	return true;
}

static bool run_junk(struct runner *runner, const struct call *call, struct error *error)
{
	return create_texture(runner, call, read_shape(call, 1), error);
}

#define COLOUR " R:f G:f B:f A:f"

const struct command_type texture_commands[] = {
	{ "texture rgbw UNIT:u WIDTH:u HEIGHT:u [FORMAT]", run_rgbw, TARGET_2D },
	{ "texture rgbw 1d UNIT:u", run_rgbw_1d, TARGET_1D },
	{ "texture rgbw 3d UNIT:u", run_rgbw_3d, TARGET_3D },
	{ "texture rgbw 1darray UNIT:u WIDTH:u LAYERS:u", run_rgbw_array, TARGET_1D_ARRAY },
	{ "texture rgbw 2darray UNIT:u WIDTH:u HEIGHT:u LAYERS:u", run_rgbw_array,
	  TARGET_2D_ARRAY },
	{ "texture miptree UNIT:u", run_miptree, TARGET_2D },
	{ "texture shadow1d UNIT:u WIDTH:u", run_shadow, TARGET_1D },
	{ "texture shadow2d UNIT:u WIDTH:u HEIGHT:u", run_shadow, TARGET_2D },
	{ "texture shadowrect UNIT:u WIDTH:u HEIGHT:u", run_shadow, TARGET_RECT },
	{ "texture shadow1darray UNIT:u WIDTH:u LAYERS:u", run_shadow, TARGET_1D_ARRAY },
	{ "texture shadow2darray UNIT:u WIDTH:u HEIGHT:u LAYERS:u", run_shadow, TARGET_2D_ARRAY },
	{ "texture checkerboard UNIT:u LEVEL:u WIDTH:u HEIGHT:u" COLOUR COLOUR, run_quarters,
	  TARGET_2D },
	{ "texture quads UNIT:u LEVEL:u WIDTH:u HEIGHT:u X:u Y:u" COLOUR COLOUR COLOUR COLOUR,
	  run_quarters, TARGET_2D },
	{ "texture junk 2darray UNIT:u WIDTH:u HEIGHT:u LAYERS:u", run_junk, TARGET_2D_ARRAY },
	{ "agxkit texture cube UNIT:u SIDE:u", run_cube, TARGET_CUBE },
	{ 0 },
};
