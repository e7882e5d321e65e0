/* SPDX-License-Identifier: MIT */
/* What the cmocka programs add to the scenes: programs written in GLSL. */
#pragma once

#include "pipeline/tests/scenes.h"
#include "util/test.h"

/* Draws a red of 1/255, as the grid does. */
#define FAINT_RED "out vec4 colour; void main() { colour = vec4(1.0 / 255, 0, 0, 0); }"

/* `sources` are GLSL 4.50, by stage. */
struct fixture *fixture_create(struct pipe_options options,
			       const char *const sources[IR_STAGE_COUNT]);

/* The stages with no source come from `base`. */
struct fixture *fixture_create_over(struct pipe_options options,
				    const struct pipe_spirv base[IR_STAGE_COUNT],
				    const char *const sources[IR_STAGE_COUNT]);
