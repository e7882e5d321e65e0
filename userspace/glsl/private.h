/* SPDX-License-Identifier: MIT */
#pragma once

#include "glsl/glsl.h"

/* Gives sources[index] in the one dialect that glslang turns into SPIR-V, with its line numbers. */
char *glsl_modernise(const struct glsl_source *sources, size_t count, size_t index);

/* A fragment shader that stands in for the fixed-function one, or NULL if none is needed. */
const char *glsl_fixed_fragment(const struct glsl_source *sources, size_t count);

/* On failure, *culprit is the stage to blame. */
bool glsl_assign_locations(struct glsl_program *program, enum ir_stage *culprit,
			   struct error *error);
