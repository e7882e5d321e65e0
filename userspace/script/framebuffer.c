// SPDX-License-Identifier: MIT
/* Chooses what is drawn to and probed: the window, or a texture. */
#include "script/runner.h"

enum framebuffer_flags {
	FB_DRAW = 1 << 0,
	FB_READ = 1 << 1,
	FB_SLICE = 1 << 2,
};

/* The arguments are none for the window, or units, or for a slice UNIT LEVEL LAYER. */
static bool run_framebuffer(struct runner *runner, const struct call *call, struct error *error)
{
	const struct pipe_target *target = &runner->window;
	bool slice = call->variant & FB_SLICE;
	unsigned layer = slice ? call->values[2].u : 0;

	for (size_t i = 1; !slice && i < call->count; i++) {
		int32_t unit;

		if (!text_to_int(call->words[i], &unit, error))
			return false;
	}
	if (slice ? call->values[1].u != 0 : call->count > 1)
		return error_set(error, ERROR_UNSUPPORTED,
				 "needs mipmaps or several colour buffers");
	if (call->count) {
		if (!check_below(call->values[0].u, PIPE_MAX_TEXTURES, "texture unit", error))
			return false;
		target = &runner->textures[call->values[0].u];
		if (!target->colour.memory)
			return error_set(error, ERROR_INPUT, "unit %u has no texture",
					 call->values[0].u);
		if (!target->depth)
			return error_set(error, ERROR_UNSUPPORTED,
					 "needs drawing to a texture of this kind");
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

const struct command_type framebuffer_commands[] = {
	{ "fb tex 2d UNIT:u MORE...", run_framebuffer, FB_DRAW | FB_READ },
	{ "fb tex layered UNIT:u", run_framebuffer, FB_DRAW | FB_READ },
	{ "fb tex slice 2darray UNIT:u LEVEL:u LAYER:u", run_framebuffer,
	  FB_DRAW | FB_READ | FB_SLICE },
	{ "fb winsys", run_framebuffer, FB_DRAW | FB_READ },
	{ "fb draw winsys", run_framebuffer, FB_DRAW },
	{ "fb read winsys", run_framebuffer, FB_READ },
	{ 0 },
};
