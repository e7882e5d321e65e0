// SPDX-License-Identifier: MIT
/* The `texparameter` command, which sets how the last texture made is sampled. */
#include "script/runner.h"

static const char *const filters[] = {
	"nearest",
	"linear",
	"nearest_mipmap_nearest",
	"linear_mipmap_nearest",
	"nearest_mipmap_linear",
	"linear_mipmap_linear",
};

static const char *const wraps[] = {
	[G13_WRAP_CLAMP_TO_EDGE] = "clamp_to_edge",
	[G13_WRAP_REPEAT] = "repeat",
	[G13_WRAP_CLAMP_TO_BORDER] = "clamp_to_border",
};

static const char *const comparisons[] = {
	[G13_COMPARE_LEQUAL] = "lequal", [G13_COMPARE_GEQUAL] = "gequal",
	[G13_COMPARE_LESS] = "less",     [G13_COMPARE_GREATER] = "greater",
	[G13_COMPARE_EQUAL] = "equal",   [G13_COMPARE_NOTEQUAL] = "notequal",
	[G13_COMPARE_ALWAYS] = "always", [G13_COMPARE_NEVER] = "never",
};

static const char *const channels[] = {
	[G13_SWIZZLE_R] = "red",
	[G13_SWIZZLE_G] = "green",
	[G13_SWIZZLE_B] = "blue",
	[G13_SWIZZLE_A] = "alpha",
};

/* `name` is one of piglit's, so a failure is that of choosing the value. */
static bool set_choice(struct pipe_texture *texture, const char *name, const char *value,
		       struct error *error)
{
	struct g13_sampler *sampler = &texture->sampler;
	unsigned choice;

	if (!strcmp(name, "min") && TEXT_CHOOSE(value, filters, &choice, error)) {
		sampler->minify = choice % 2;
		sampler->mip_filter = choice / 2;
	} else if (!strcmp(name, "mag") && text_choose(value, filters, 2, &choice, error)) {
		sampler->magnify = choice;
	} else if (!strcmp(name, "wrap_s") && TEXT_CHOOSE(value, wraps, &choice, error)) {
		sampler->wrap_s = choice;
	} else if (!strcmp(name, "wrap_t") && TEXT_CHOOSE(value, wraps, &choice, error)) {
		sampler->wrap_t = choice;
	} else if (!strcmp(name, "wrap_r") && TEXT_CHOOSE(value, wraps, &choice, error)) {
		sampler->wrap_r = choice;
	} else if (!strcmp(name, "compare_func") &&
		   TEXT_CHOOSE(value, comparisons, &choice, error)) {
		sampler->compare = choice;
	} else if (!strcmp(name, "swizzle_r") && TEXT_CHOOSE(value, channels, &choice, error)) {
		texture->swizzled = true;
		for (unsigned c = 0; c < ARRAY_SIZE(texture->swizzle); c++)
			texture->swizzle[c] = c ? G13_SWIZZLE_R + c : choice;
	} else {
		return false;
	}
	return true;
}

static bool set_border(struct pipe_texture *texture, const struct call *call, struct error *error)
{
	if (call->count != 2 + ARRAY_SIZE(texture->border))
		return error_set(error, ERROR_INPUT, "a border colour needs 4 values");
	texture->sampler.border = G13_BORDER_CUSTOM;
	for (unsigned c = 0; c < ARRAY_SIZE(texture->border); c++) {
		if (!text_to_float(call->words[2 + c], &texture->border[c], error))
			return false;
	}
	return true;
}

static bool set_level(struct pipe_texture *texture, bool is_first, const char *value,
		      struct error *error)
{
	uint32_t level,
		end = texture->level_count ? texture->first_level + texture->level_count : 0;

	if (!text_to_uint(value, &level, error))
		return false;
	if (is_first)
		texture->first_level = level;
	else
		end = MIN(level, UINT16_MAX) + 1;
	if (end && end <= texture->first_level)
		return error_set(error, ERROR_UNSUPPORTED, "needs incomplete textures");
	texture->level_count = end ? end - texture->first_level : 0;
	return true;
}

/* From GLSL 1.30 on, a comparison gives one number whatever the mode. */
static bool set_depth_mode(const struct runner *runner, const char *value, struct error *error)
{
	static const char *const modes[] = { "luminance", "intensity", "alpha", "red" };
	unsigned mode;

	return TEXT_CHOOSE(value, modes, &mode, error) &&
	       (!mode || !runner->reads_depth_mode ||
		error_set(error, ERROR_UNSUPPORTED, "needs the depth mode %s", modes[mode]));
}

static bool run_parameter(struct runner *runner, const struct call *call, struct error *error)
{
	static const char *const targets[] = {
		[TARGET_1D] = "1D",
		[TARGET_2D] = "2D",
		[TARGET_3D] = "3D",
		[TARGET_RECT] = "Rect",
		[TARGET_CUBE] = "Cube",
		[TARGET_1D_ARRAY] = "1DArray",
		[TARGET_2D_ARRAY] = "2DArray",
		[TARGET_CUBE_ARRAY] = "CubeArray",
	};
	static const char *const names[] = {
		"min",       "mag",          "wrap_s",     "wrap_t",
		"wrap_r",    "compare_func", "depth_mode", "base_level",
		"max_level", "border_color", "swizzle_r",  "lod_bias",
	};
	struct pipe_texture *texture = &runner->state.bindings.textures[runner->texture_unit];
	struct pipe_texture unbound = { 0 };
	unsigned target, choice;

	if (!TEXT_CHOOSE(call->words[0], targets, &target, error) ||
	    !TEXT_CHOOSE(call->words[1], names, &choice, error))
		return false;

	/* As in OpenGL, another target is another texture, which no shader here can sample. */
	if (target != runner->texture_target)
		texture = &unbound;

	const char *name = names[choice], *value = call->count > 2 ? call->words[2] : "";

	if (strcmp(name, "border_color") != 0 && call->count != 3)
		return error_set(error, ERROR_INPUT, "%s takes one value", name);
	if (!strcmp(name, "lod_bias"))
		return error_set(error, ERROR_UNSUPPORTED, "needs texparameter lod_bias");
	if (!strcmp(name, "depth_mode"))
		return set_depth_mode(runner, value, error);
	if (!strcmp(name, "border_color"))
		return set_border(texture, call, error);
	if (!strcmp(name, "base_level") || !strcmp(name, "max_level"))
		return set_level(texture, *name == 'b', value, error);
	return set_choice(texture, name, value, error);
}

const struct command_type sampler_commands[] = {
	{ "texparameter TARGET NAME VALUE...", run_parameter, 0 },
	{ 0 },
};
