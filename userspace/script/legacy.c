// SPDX-License-Identifier: MIT
/* The compatibility profile's state, which the GLSL front end has turned into uniforms. */
#include <stdio.h>

#include "script/runner.h"

/* State that no shader reads has no effect. */
static bool set_state(struct runner *runner, const char *name, const void *words, unsigned count,
		      struct error *error)
{
	return !uniform_find(runner, name) ||
	       pipe_program_set_uniform(runner->state.program, name, words, count, error);
}

static bool run_ortho(struct runner *runner, const struct call *call, struct error *error)
{
	const struct pipe_image *image = &runner->state.target->colour;
	float sides[4] = { 0, image->width_px, 0, image->height_px },
	      matrix[4][4] = { [2][2] = -1, [3][3] = 1 };

	if (call->count != 0 && call->count != ARRAY_SIZE(sides))
		return error_set(error, ERROR_INPUT,
				 "expected: ortho, or ortho LEFT RIGHT BOTTOM TOP");
	for (size_t i = 0; i < call->count; i++) {
		if (!text_to_float(call->words[i], &sides[i], error))
			return false;
	}
	for (unsigned axis = 0; axis < 2; axis++) {
		float low = sides[2 * axis], high = sides[2 * axis + 1];

		matrix[axis][axis] = 2 / (high - low);
		matrix[3][axis] = (low + high) / (low - high);
	}
	return set_state(runner, GLSL_PROJECTION, matrix, 16, error);
}

static bool run_frustum(struct runner *runner, const struct call *call, struct error *error)
{
	float near = call->values[4].f, far = call->values[5].f;
	float matrix[4][4] = {
		[2] = { [2] = (near + far) / (near - far), [3] = -1 },
		[3][2] = 2 * near * far / (near - far),
	};

	for (unsigned axis = 0; axis < 2; axis++) {
		float low = call->values[2 * axis].f, high = call->values[2 * axis + 1].f;

		matrix[axis][axis] = 2 * near / (high - low);
		matrix[2][axis] = (high + low) / (high - low);
	}
	return set_state(runner, GLSL_PROJECTION, matrix, 16, error);
}

static bool run_colour(struct runner *runner, const struct call *call, struct error *error)
{
	return set_state(runner, GLSL_COLOUR, call->values, 4, error);
}

static bool writes_clip_distances(const struct pipe_program *program)
{
	bool found = false;

	for (unsigned stage = 0; program && stage < IR_STAGE_FRAGMENT; stage++) {
		const struct ir_info *info = pipe_program_info(program, stage);

		found = info ? info->clip_distances : found;
	}
	return found;
}

static bool run_clip_plane(struct runner *runner, const struct call *call, struct error *error)
{
	static const char *const arrays[] = { GLSL_CLIP_PLANES, GLSL_READ_PLANES };
	bool ok = check_below(call->values[0].u, GLSL_MAX_CLIP_PLANES, "clip plane", error);

	if (ok && !writes_clip_distances(runner->state.program))
		return error_set(error, ERROR_UNSUPPORTED,
				 "needs clip planes without gl_ClipVertex");
	for (size_t i = 0; ok && i < ARRAY_SIZE(arrays); i++) {
		char name[64];

		snprintf(name, sizeof(name), "%s[%u]", arrays[i], call->values[0].u);
		ok = set_state(runner, name, call->values + 1, 4, error);
	}
	return ok;
}

const struct command_type legacy_commands[] = {
	{ "ortho SIDE...", run_ortho, 0 },
	{ "frustum LEFT:f RIGHT:f BOTTOM:f TOP:f NEAR:f FAR:f", run_frustum, 0 },
	{ "color R:f G:f B:f A:f", run_colour, 0 },
	{ "clip plane INDEX:u A:f B:f C:f D:f", run_clip_plane, 0 },
	{ 0 },
};
