/* SPDX-License-Identifier: MIT */
/* The compatibility profile's built-in varyings, and the fixed function that acts on them. */
#pragma once

#include <stdio.h>

#include "glsl/declarations.h"

#define VARYING_NAME_MAX_B 48

enum varying {
	CLIP_VERTEX,
	FRONT_COLOUR,
	SECONDARY_COLOUR,
	TEX_COORD,
	FOG_COORD,
	BACK_COLOUR,
	BACK_SECONDARY_COLOUR,
	VARYING_COUNT,
};

/* What becomes of them in one source. */
struct varyings {
	enum ir_stage stage;
	uint32_t used; /* by any stage */
	bool needs_epilogue, has_main;
	char inputs[VARYING_COUNT][VARYING_NAME_MAX_B], outputs[VARYING_COUNT][VARYING_NAME_MAX_B];
	const char *interpolation[VARYING_COUNT];
};

struct varyings varyings_plan(const struct shader *shaders, size_t count, enum ir_stage stage);

/* Call it for each token. Gives the last that it has dealt with, or NULL if this is not its own. */
struct token *varyings_rewrite(struct varyings *v, tokens *list, struct token *token);

/* What goes before and after the rewritten text. */
void varyings_print_prologue(const struct varyings *v, FILE *out);
void varyings_print_epilogue(const struct varyings *v, FILE *out);

/* A fragment shader that stands in for the fixed-function one, or NULL if none is needed. */
const char *varyings_fixed_fragment(const struct shader *shaders, size_t count);
