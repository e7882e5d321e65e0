// SPDX-License-Identifier: MIT
/* 2D textures, and drawing to them. Each is an RGBA8 target with one level. */
#include <math.h>

#include "script/runner.h"

/* The LOD is clamped before it chooses a filter, so a limit of 0 would always magnify. */
#define MAX_LOD_64THS (14 * 64)

enum framebuffer_flags {
	FB_DRAW = 1 << 0,
	FB_READ = 1 << 1,
};

static bool create_texture(struct runner *runner, uint32_t unit, uint32_t width_px,
			   uint32_t height_px, uint32_t layers, struct error *error)
{
	if (!check_below(unit, PIPE_MAX_TEXTURES, "texture unit", error))
		return false;
	if (width_px - 1 >= PIPE_MAX_IMAGE_PX || height_px - 1 >= PIPE_MAX_IMAGE_PX ||
	    layers - 1 >= PIPE_MAX_LAYERS ||
	    (uint64_t)width_px * height_px * layers * 4 > MAX_BUFFER_B)
		return error_set(
			error, ERROR_INPUT,
			"a texture must have sides of 1 to %u, 1 to %u layers and at most %u bytes",
			PIPE_MAX_IMAGE_PX, PIPE_MAX_LAYERS, MAX_BUFFER_B);

	struct pipe_target *texture = &runner->textures[unit];

	if (texture == runner->state.target || texture == runner->read.target)
		return error_set(error, ERROR_UNSUPPORTED,
				 "needs a framebuffer that outlives its texture");
	if (texture->colour.memory)
		pipe_target_destroy(runner->context, texture);
	*texture = (struct pipe_target){ 0 };

	runner->texture_unit = unit;
	runner->state.bindings.textures[unit] = (struct pipe_texture){
		.image = &texture->colour,
		.sampler.max_lod_64ths = MAX_LOD_64THS,
	};
	return pipe_target_create(runner->context, texture, width_px, height_px, layers, error);
}

/* The quarters meet at (split_x, split_y), and go by rows from the origin. */
static void fill_quarters(struct runner *runner, unsigned split_x, unsigned split_y,
			  const union script_value *const quarters[4])
{
	const struct pipe_image *image = &runner->textures[runner->texture_unit].colour;

	for (unsigned y = 0; y < image->height_px; y++) {
		uint8_t *texel = (uint8_t *)image->memory->map + (size_t)y * image->stride_B;

		for (unsigned x = 0; x < image->width_px; x++) {
			const union script_value *colour =
				quarters[(x >= split_x) + 2 * (y >= split_y)];

			for (unsigned c = 0; c < 4; c++)
				*texel++ = lroundf(fminf(fmaxf(colour[c].f, 0), 1) * UINT8_MAX);
		}
	}
}

static bool run_rgbw(struct runner *runner, const struct call *call, struct error *error)
{
	static const union script_value colours[4][4] = {
		{ { 1 }, { 0 }, { 0 }, { 1 } },
		{ { 0 }, { 1 }, { 0 }, { 1 } },
		{ { 0 }, { 0 }, { 1 }, { 1 } },
		{ { 1 }, { 1 }, { 1 }, { 1 } },
	};
	const union script_value *v = call->values;

	if (call->count > 3 && strcmp(call->words[3], "GL_RGBA8") != 0 &&
	    strcmp(call->words[3], "GL_RGBA") != 0)
		return error_set(error, ERROR_UNSUPPORTED, "needs %.32s textures", call->words[3]);
	if (!create_texture(runner, v[0].u, v[1].u, v[2].u, 1, error))
		return false;
	fill_quarters(
		runner, v[1].u / 2, v[2].u / 2,
		(const union script_value *[]){ colours[0], colours[1], colours[2], colours[3] });
	return true;
}

/* piglit gives this one a red border. */
static bool run_checkerboard(struct runner *runner, const struct call *call, struct error *error)
{
	const union script_value *v = call->values, *first = v + 4, *second = v + 8;

	if (v[1].u != 0)
		return error_set(error, ERROR_UNSUPPORTED, "needs mipmaps");
	if (!create_texture(runner, v[0].u, v[2].u, v[3].u, 1, error))
		return false;
	fill_quarters(runner, v[2].u / 2, v[3].u / 2,
		      (const union script_value *[]){ first, second, second, first });

	struct pipe_texture *texture = &runner->state.bindings.textures[v[0].u];

	texture->sampler.wrap_s = texture->sampler.wrap_t = G13_WRAP_CLAMP_TO_BORDER;
	texture->sampler.border = G13_BORDER_CUSTOM;
	texture->border[0] = texture->border[3] = 1;
	return true;
}

static bool run_array(struct runner *runner, const struct call *call, struct error *error)
{
	return create_texture(runner, call->values[0].u, call->values[1].u, call->values[2].u,
			      call->values[3].u, error);
}

static bool run_parameter(struct runner *runner, const struct call *call, struct error *error)
{
	static const char *const filters[] = {
		[G13_FILTER_NEAREST] = "nearest", [G13_FILTER_LINEAR] = "linear"
	};
	static const char *const wraps[] = {
		[G13_WRAP_CLAMP_TO_EDGE] = "clamp_to_edge",
		[G13_WRAP_REPEAT] = "repeat",
		[G13_WRAP_CLAMP_TO_BORDER] = "clamp_to_border",
	};
	struct g13_sampler *sampler =
		&runner->state.bindings.textures[runner->texture_unit].sampler;
	const char *name = call->words[0], *value = call->count > 1 ? call->words[1] : "";
	unsigned choice;

	if (!strcmp(name, "min") && TEXT_CHOOSE(value, filters, &choice, error))
		sampler->minify = choice;
	else if (!strcmp(name, "mag") && TEXT_CHOOSE(value, filters, &choice, error))
		sampler->magnify = choice;
	else if (!strcmp(name, "wrap_s") && TEXT_CHOOSE(value, wraps, &choice, error))
		sampler->wrap_s = choice;
	else if (!strcmp(name, "wrap_t") && TEXT_CHOOSE(value, wraps, &choice, error))
		sampler->wrap_t = choice;
	else
		return error_set(error, ERROR_UNSUPPORTED, "needs texparameter %.32s %.32s", name,
				 value);
	return true;
}

/* The arguments are none for the window, or UNIT, or UNIT LEVEL LAYER. */
static bool run_framebuffer(struct runner *runner, const struct call *call, struct error *error)
{
	const struct pipe_target *target = &runner->window;
	unsigned layer = call->count == 3 ? call->values[2].u : 0;

	if (call->count > 1 && strcmp(call->words[1], "0") != 0)
		return error_set(error, ERROR_UNSUPPORTED,
				 "needs mipmaps or several colour buffers");
	if (call->count) {
		if (!check_below(call->values[0].u, PIPE_MAX_TEXTURES, "texture unit", error))
			return false;
		target = &runner->textures[call->values[0].u];
		if (!target->colour.memory)
			return error_set(error, ERROR_INPUT, "unit %u has no texture",
					 call->values[0].u);
		if (!check_below(layer, target->colour.layers, "layer", error))
			return false;
	}

	if (call->variant & FB_DRAW) {
		runner->state.target = target;
		runner->draw_layer = layer;
	}
	if (call->variant & FB_READ) {
		runner_forget_pixels(runner);
		runner->read.target = target;
		runner->read.layer = layer;
	}
	return true;
}

#define COLOUR " R:f G:f B:f A:f"

const struct command_type texture_commands[] = {
	{ "texture rgbw UNIT:u WIDTH:u HEIGHT:u FORMAT...", run_rgbw, 0 },
	{ "texture checkerboard UNIT:u LEVEL:u WIDTH:u HEIGHT:u" COLOUR COLOUR, run_checkerboard,
	  0 },
	{ "texture junk 2darray UNIT:u WIDTH:u HEIGHT:u LAYERS:u", run_array, 0 },
	{ "texparameter 2d NAME VALUE...", run_parameter, 0 },
	{ "fb tex 2d UNIT:u MORE...", run_framebuffer, FB_DRAW | FB_READ },
	{ "fb tex layered UNIT:u", run_framebuffer, FB_DRAW | FB_READ },
	{ "fb tex slice 2darray UNIT:u LEVEL:u LAYER:u", run_framebuffer, FB_DRAW | FB_READ },
	{ "fb winsys", run_framebuffer, FB_DRAW | FB_READ },
	{ "fb draw winsys", run_framebuffer, FB_DRAW },
	{ "fb read winsys", run_framebuffer, FB_READ },
	{ 0 },
};
