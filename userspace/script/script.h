/* SPDX-License-Identifier: MIT */
/* piglit's .shader_test scripts. Errors name the file and line; ERROR_UNSUPPORTED means skip. */
#pragma once

#include "glsl/glsl.h"
#include "pipeline/pipeline.h"
#include "script/text.h"

/* A 32-bit value from a script. */
union script_value {
	float f;
	int32_t i;
	uint32_t u;
};

/* A column of [vertex data]. */
struct script_column {
	const char *name;
	enum ir_scalar scalar;
	unsigned components, first_component;
	unsigned matrix_column;
};

struct script_vertices {
	unsigned line; /* of the column headings */
	VEC(struct script_column) columns;
	unsigned components; /* in a row */
	VEC(union script_value) values;
};

/* A line of [test]. */
struct script_command {
	const struct command_type *type;
	unsigned line;
	size_t first_argument, argument_count; /* in the script's arguments and values */
};

/* Assembly or control words that get a buffer of their own. */
struct script_block {
	enum {
		BLOCK_CODE,
		BLOCK_USC,
		BLOCK_WORDS
	} kind;
	const char *name, *text;
	unsigned line;   /* of the heading */
	uint32_t size_B; /* of the buffer; 0 until the text is read, unless the heading gives it */
	uint32_t used_B;
};

struct script {
	const char *path;
	char *text; /* which the strings below point into */
	unsigned line_count;

	unsigned width_px, height_px;
	unsigned glsl_version;
	struct glsl_options glsl;
	bool ignore_missing_uniforms;
	bool in_comment; /* while [require] is read */

	VEC(struct glsl_source) sources;
	struct script_vertices vertices;
	VEC(uint32_t) elements;
	VEC(struct script_block) blocks;

	bool has_test;
	VEC(struct script_command) commands;
	text_words arguments;
	VEC(union script_value) values;
};

/* Checks all that needs no device or compiler. Free the script whatever the result. */
bool script_read(struct script *script, const char *path, struct error *error);
bool script_parse(struct script *script, const char *name, const char *text, size_t size_B,
		  struct error *error);
void script_free(struct script *script);

struct script_options {
	bool wireframe;
	bool indirect; /* pass every draw's counts through a buffer */
	bool want_picture;
	_Atomic unsigned *line; /* if set, follows the command being run */
};

struct script_result {
	VEC(char *) failures; /* a message for each probe that failed */
	VEC(char *) dumps;    /* the lines of `#agxkit dump` */
	struct pipe_code_size code;
	uint8_t *rgba; /* the window at the end, from its bottom row up */
};

/* Returns false if the script could not run to its end. Free the result in either case. */
bool script_run(const struct script *script, struct pipe_context *context,
		const struct script_options *options, struct script_result *result,
		struct error *error);
void script_result_free(struct script_result *result);
