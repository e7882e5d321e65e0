/* SPDX-License-Identifier: MIT */
#pragma once

#include <spirv/unified1/spirv.h>
#include <stdio.h>

#include "glsl/glsl.h"
#include "glsl/token.h"

/* glslang parses a version's built-ins at its first use, and takes thrice as long from 4.50 on. */
#define GLSL_QUICK 440
#define GLSL_LATEST 460

#define SPIRV_HEADER_WORDS 5
#define SPIRV_HEADER_BOUND 3 /* the word that every ID is below */

/* Declares `w`, the first word of each instruction of a module that glslang made. */
#define spirv_foreach(w, words, count)                                                             \
	for (const uint32_t *w = (words) + SPIRV_HEADER_WORDS; w < (words) + (count);              \
	     w += *w >> SpvWordCountShift)

/* Gives sources[index] as GLSL `desktop_version` or ES 3.20, with its line numbers. */
char *glsl_modernise(const struct glsl_source *sources, size_t count, size_t index,
		     unsigned desktop_version);

/* Whether some stage is likely to fail at GLSL_QUICK. */
bool glsl_wants_latest(const struct glsl_source *sources, size_t count);

/* Prints the directives that give GLSL_QUICK what the tokens use of `version`, and renames it. */
void glsl_enable_additions(tokens *list, unsigned version, FILE *out);

/* On failure, *culprit is the stage to blame. */
bool glsl_assign_locations(struct glsl_program *program, enum ir_stage *culprit,
			   struct error *error);

typedef VEC(char *) glsl_strings;

/* Replaces tokens. The caller frees what is added to `made`, after writing them. */
void glsl_repair(tokens *list, unsigned version, glsl_strings *made);

/* Another source's declaration of the size of the stage's arrays, or NULL. The caller frees it. */
char *glsl_shared_layout(const struct glsl_source *sources, size_t count, size_t index);

/* What a stage needs of us, if that and no mistake is the cause of glslang's message. Or NULL. */
const char *glsl_lack(const struct glsl_source *sources, size_t count, enum ir_stage stage,
		      const char *message);

/* Whether a converted `out` argument has an index that is not constant. */
bool glsl_indexes_after_call(const uint32_t *words, size_t count);

/* Decorates the stage's arithmetic with NoContraction, if it says `precise` or `invariant`. */
void glsl_mark_precise(const struct glsl_source *sources, size_t count, enum ir_stage stage,
		       struct glsl_program *program);

/* The limits of size, before and after the preprocessor. */
bool glsl_check_sources(const struct glsl_source *sources, size_t count, struct error *error);
bool glsl_check_preprocessed(const struct glsl_source *source, const char *text,
			     struct error *error);
