/* SPDX-License-Identifier: MIT */
#pragma once

#include <spirv/unified1/spirv.h>
#include <stdio.h>

#include "glsl/glsl.h"
#include "glsl/token.h"

/* glslang parses a version's built-ins at its first use, and takes thrice as long from 4.50 on. */
#define GLSL_QUICK 440
#define GLSL_LATEST 460

#define GLSL_MAX_DRAW_BUFFERS 8

#define SPIRV_HEADER_WORDS 5
#define SPIRV_HEADER_BOUND 3 /* the word that every ID is below */

/* Declares `w`, the first word of each instruction of a module that glslang made. */
#define spirv_foreach(w, words, count)                                                             \
	for (const uint32_t *w = (words) + SPIRV_HEADER_WORDS; w < (words) + (count);              \
	     w += *w >> SpvWordCountShift)

/* A source with no macros left, though perhaps comments. Its default_version is the one that it
 * has. */
struct shader;

bool glsl_is_es(unsigned version);

/* Gives the text to preprocess, as GLSL `desktop_version` or ES 3.20, and the version it had. */
char *glsl_raise_version(const struct glsl_source *source, unsigned desktop_version,
			 unsigned *version, struct error *error);

/* Gives the source its version and a new text, which the caller frees. */
bool glsl_preprocess(struct glsl_source *source, unsigned desktop_version, struct error *error);

/* Makes the module of the stage that has `first` as its first source. */
enum glsl_outcome glsl_compile_stage(const struct shader *shaders, size_t count,
				     const struct glsl_source *first, unsigned version,
				     struct glsl_program *program, struct error *error);

/* Whether the preprocessor could change any token of it. */
bool glsl_has_macros(const char *text);

/* The line in the file of a place in a preprocessed text. */
unsigned glsl_line_of(const struct glsl_source *source, const char *place);

/* A shader's text with what it needs from the others of its stage, or NULL if it is alone. */
char *glsl_share(const struct shader *shaders, size_t count, size_t index);

/* Gives `text`, which is that of shaders[index], as GLSL `desktop_version` or ES 3.20. */
char *glsl_modernise(const struct shader *shaders, size_t count, size_t index, const char *text,
		     unsigned desktop_version);

/* What a built-in becomes. Declarations are made once, however many names need them. */
struct glsl_rename {
	const char *from, *to;
	uint32_t stages;
	const char *declarations[2];
	const char *closing; /* if set, `to` replaces a call's "(" too, and this its ")" */
};

const struct glsl_rename *glsl_find_rename(const struct token *word, enum ir_stage stage);

bool glsl_reads_depth_mode(const struct shader *shader);

/* A rule of compiling, which glslang cannot check once the built-ins are renamed. */
bool glsl_check_colour_outputs(const struct shader *shader, struct error *error);

/* For shaders that have compiled. */
bool glsl_check_rules(const struct shader *shaders, size_t count, enum glsl_linkage linkage,
		      struct error *error);

/* Whether some stage is likely to fail at GLSL_QUICK. */
bool glsl_wants_latest(const struct glsl_source *sources, size_t count);

/* Prints the directives that give GLSL_QUICK what the tokens use of `version`, and renames it. */
void glsl_enable_additions(tokens *list, unsigned version, FILE *out);

/* On failure, *culprit is the stage to blame. */
bool glsl_assign_locations(const struct shader *shaders, size_t shader_count,
			   struct glsl_program *program, enum ir_stage *culprit,
			   struct error *error);

void glsl_insert_words(struct glsl_program *program, enum ir_stage stage, size_t at,
		       const uint32_t *words, size_t count);

typedef VEC(char *) glsl_strings;

/* Replaces tokens. The caller frees what is added to `made`, after writing them. */
void glsl_repair(tokens *list, unsigned version, glsl_strings *made);

/* Fails with ERROR_UNSUPPORTED if the shader uses what glslang cannot turn into SPIR-V. */
bool glsl_check_uses(const struct shader *shader, struct error *error);

/* Whether a converted `out` argument has an index that is not constant. */
bool glsl_indexes_after_call(const uint32_t *words, size_t count);

/* Decorates the stage's arithmetic with NoContraction, if it says `precise` or `invariant`. */
void glsl_mark_precise(const struct shader *shaders, size_t count, enum ir_stage stage,
		       struct glsl_program *program);

/* The limits of size, before and after the preprocessor. */
bool glsl_check_sources(const struct glsl_source *sources, size_t count, struct error *error);
bool glsl_check_preprocessed(const struct glsl_source *source, const char *text,
			     struct error *error);
