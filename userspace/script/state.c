// SPDX-License-Identifier: MIT
/* The commands that clear, and those that set fixed-function state. */
#include <stdio.h>

#include "script/runner.h"

/* All of these are off at first, or make no difference here. */
#define MISSING_CAPABILITIES                                                                        \
	"GL_(ALPHA_TEST|COLOR_(LOGIC_OP|MATERIAL|SUM)|DEPTH_CLAMP|DITHER|FOG|FRAMEBUFFER_SRGB|"     \
	"LIGHT([0-7]|ING)|(LINE|POINT|POLYGON)_SMOOTH|(LINE|POLYGON)_STIPPLE|MULTISAMPLE|"          \
	"NORMALIZE|POINT_SPRITE|POLYGON_OFFSET_(FILL|LINE|POINT)|PRIMITIVE_RESTART(_FIXED_INDEX)?|" \
	"SAMPLE_(ALPHA_TO_(COVERAGE|ONE)|COVERAGE|MASK|SHADING)|SCISSOR_TEST|STENCIL_TEST|"         \
	"TEXTURE_([123]D|CUBE_MAP(_SEAMLESS)?|RECTANGLE)|VERTEX_PROGRAM_(POINT_SIZE|TWO_SIDE))"

static void copy_floats(float *to, const struct call *call)
{
	for (size_t i = 0; i < call->count; i++)
		to[i] = call->values[i].f;
}

static bool run_clear_colour(struct runner *runner, const struct call *call,
			     struct error *error UNUSED)
{
	copy_floats(runner->clear_colour, call);
	runner->clears_colour = true;
	return true;
}

static bool run_clear_depth(struct runner *runner, const struct call *call,
			    struct error *error UNUSED)
{
	runner->clear_depth = call->values[0].f;
	runner->clears_depth = true;
	return true;
}

/* As in piglit, this clears only the buffers that have been given a value. */
static bool run_clear(struct runner *runner, const struct call *call UNUSED, struct error *error)
{
	if (runner->draw_layer)
		return error_set(error, ERROR_UNSUPPORTED, "needs clearing one layer of a texture");
	runner_forget_pixels(runner);
	return pipe_clear(runner->context, runner->state.target,
			  runner->clears_colour ? runner->clear_colour : NULL,
			  runner->clears_depth ? &runner->clear_depth : NULL, error);
}

static bool run_enable(struct runner *runner, const struct call *call, struct error *error)
{
	struct pipe_state *state = &runner->state;
	const char *name = call->words[0];
	const struct {
		const char *name;
		bool *flag;
	} switches[] = {
		{ "GL_BLEND", &state->blend },
		{ "GL_CULL_FACE", &state->cull_back },
		{ "GL_DEPTH_TEST", &state->depth_test },
		{ "GL_PROGRAM_POINT_SIZE", &state->program_point_size },
		{ "GL_RASTERIZER_DISCARD", &state->discard },
	};

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		if (!strcasecmp(name, switches[i].name)) {
			*switches[i].flag = call->variant;
			return true;
		}
	}
	for (unsigned i = 0; i < 2 * GLSL_MAX_CLIP_PLANES; i++) {
		char clip[32];

		snprintf(clip, sizeof(clip), "GL_CLIP_%s%u", i % 2 ? "PLANE" : "DISTANCE", i / 2);
		if (!strcasecmp(name, clip)) {
			state->clip_distances &= ~BIT(i / 2);
			state->clip_distances |= call->variant << i / 2;
			return true;
		}
	}
	if (!text_matches(name, MISSING_CAPABILITIES))
		return error_set(error, ERROR_INPUT, "'%.64s' is not an OpenGL capability", name);
	return !call->variant || error_set(error, ERROR_UNSUPPORTED, "needs %.64s", name);
}

static bool run_depth_func(struct runner *runner, const struct call *call, struct error *error)
{
	static const char *const names[] = {
		"GL_NEVER",   "GL_LESS",     "GL_EQUAL",  "GL_LEQUAL",
		"GL_GREATER", "GL_NOTEQUAL", "GL_GEQUAL", "GL_ALWAYS"
	};
	unsigned choice;

	if (!TEXT_CHOOSE(call->words[0], names, &choice, error))
		return false;
	runner->state.depth_func = choice;
	return true;
}

static bool run_blend(struct runner *runner, const struct call *call, struct error *error)
{
	static const char *const names[] = {
		"GL_ZERO",      "GL_ONE",
		"GL_SRC_COLOR", "GL_ONE_MINUS_SRC_COLOR",
		"GL_SRC_ALPHA", "GL_ONE_MINUS_SRC_ALPHA",
		"GL_DST_COLOR", "GL_ONE_MINUS_DST_COLOR",
		"GL_DST_ALPHA", "GL_ONE_MINUS_DST_ALPHA",
	};
	unsigned source, destination;

	if (!TEXT_CHOOSE(call->words[0], names, &source, error) ||
	    !TEXT_CHOOSE(call->words[1], names, &destination, error))
		return false;
	runner->state.blend_src = source;
	runner->state.blend_dst = destination;
	return true;
}

static bool run_patch_vertices(struct runner *runner, const struct call *call, struct error *error)
{
	runner->state.patch_vertices = call->values[0].u;
	return call->values[0].u - 1 < PIPE_MAX_PATCH_VERTICES ||
	       error_set(error, ERROR_INPUT, "a patch must have 1 to %u vertices",
			 PIPE_MAX_PATCH_VERTICES);
}

static bool run_default_levels(struct runner *runner, const struct call *call,
			       struct error *error UNUSED)
{
	struct tess_levels *levels = &runner->state.default_levels;

	copy_floats(call->variant ? levels->inner : levels->outer, call);
	return true;
}

static bool run_provoking_vertex(struct runner *runner, const struct call *call,
				 struct error *error UNUSED)
{
	runner->state.first_vertex_provokes = call->variant;
	return true;
}

static bool run_front_face(struct runner *runner, const struct call *call,
			   struct error *error UNUSED)
{
	runner->state.front_is_cw = call->variant;
	return true;
}

static bool run_polygon_mode(struct runner *runner, const struct call *call, struct error *error)
{
	static const char *const faces[] = { "GL_FRONT_AND_BACK", "GL_FRONT", "GL_BACK" };
	static const char *const modes[] = { [G13_POLYGON_MODE_FILL] = "GL_FILL",
					     [G13_POLYGON_MODE_LINE] = "GL_LINE",
					     [G13_POLYGON_MODE_POINT] = "GL_POINT" };
	unsigned face, mode;

	if (!TEXT_CHOOSE(call->words[0], faces, &face, error) ||
	    !TEXT_CHOOSE(call->words[1], modes, &mode, error))
		return false;
	if (face != 0)
		return error_set(error, ERROR_UNSUPPORTED, "needs polygon mode %.32s %.32s",
				 call->words[0], call->words[1]);
	runner->state.polygon_mode = mode == G13_POLYGON_MODE_FILL && runner->options->wireframe ?
					     G13_POLYGON_MODE_LINE :
					     mode;
	return true;
}

static bool run_viewport(struct runner *runner, const struct call *call, struct error *error)
{
	if (call->values[0].u != 0)
		return error_set(error, ERROR_UNSUPPORTED, "needs more than one viewport");
	if (!(call->values[3].f > 0 && call->values[4].f > 0))
		return error_set(error, ERROR_INPUT, "the viewport's sides must be positive");
	runner->state.viewport.x = call->values[1].f;
	runner->state.viewport.y = call->values[2].f;
	runner->state.viewport.width = call->values[3].f;
	runner->state.viewport.height = call->values[4].f;
	return true;
}

static bool run_edge_flags(struct runner *runner, const struct call *call, struct error *error)
{
	struct pipe_attribute *flags = &runner->state.edge_flags;

	if (!runner_new_buffer(runner, &flags->slice.buffer, NULL, call->count * sizeof(float),
			       error))
		return false;
	flags->stride_B = sizeof(float);
	flags->components = 1;
	for (size_t i = 0; i < call->count; i++) {
		if (!text_to_float(call->words[i], (float *)flags->slice.buffer->map + i, error))
			return false;
	}
	return true;
}

const struct command_type state_commands[] = {
	{ "clear", run_clear, 0 },
	{ "clear color R:f G:f B:f A:f", run_clear_colour, 0 },
	{ "clear depth DEPTH:f", run_clear_depth, 0 },
	{ "enable CAPABILITY", run_enable, true },
	{ "disable CAPABILITY", run_enable, false },
	{ "depthfunc FUNCTION", run_depth_func, 0 },
	{ "frontface cw", run_front_face, true },
	{ "frontface ccw", run_front_face, false },
	{ "patch parameter vertices COUNT:u", run_patch_vertices, 0 },
	{ "patch parameter default level outer A:f B:f C:f D:f", run_default_levels, false },
	{ "patch parameter default level inner A:f B:f", run_default_levels, true },
	{ "polygon mode FACE MODE", run_polygon_mode, 0 },
	{ "provoking vertex first", run_provoking_vertex, true },
	{ "provoking vertex last", run_provoking_vertex, false },
	{ "viewport indexed INDEX:u X:f Y:f WIDTH:f HEIGHT:f", run_viewport, 0 },
	{ "agxkit blend SOURCE DESTINATION", run_blend, 0 },
	{ "agxkit edge flags FLAG...", run_edge_flags, 0 },
	{ 0 },
};
