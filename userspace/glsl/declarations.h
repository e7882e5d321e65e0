/* SPDX-License-Identifier: MIT */
/*
 * What a preprocessed shader declares at global scope, as it is written. The rules of linking need
 * this, since SPIR-V forgets qualifiers, and does not tell a default from what was spelt out.
 */
#pragma once

#include "glsl/glsl.h"
#include "glsl/token.h"

/* Each is a bit of `qualifiers`. */
enum qualifier {
	Q_CONST,
	Q_IN,
	Q_OUT,
	Q_UNIFORM,
	Q_BUFFER,
	Q_SMOOTH,
	Q_FLAT,
	Q_NOPERSPECTIVE,
	Q_SAMPLE,
	Q_INVARIANT,
	Q_LOWP,
	Q_MEDIUMP,
	Q_HIGHP,
	Q_ORIGIN_UPPER_LEFT,
	Q_PIXEL_CENTER_INTEGER,
	Q_DEPTH_ANY,
	Q_DEPTH_GREATER,
	Q_DEPTH_LESS,
	Q_DEPTH_UNCHANGED,
};

#define INTERPOLATIONS (BIT(Q_SMOOTH) | BIT(Q_FLAT) | BIT(Q_NOPERSPECTIVE))
#define PRECISIONS (BIT(Q_LOWP) | BIT(Q_MEDIUMP) | BIT(Q_HIGHP))
#define FRAGMENT_LAYOUTS (BIT_MASK(Q_DEPTH_UNCHANGED + 1) & ~BIT_MASK(Q_ORIGIN_UPPER_LEFT))

#define NO_BINDING -1

/* A variable, or a block, which goes by the name of its type. */
struct declaration {
	const struct shader *shader;
	const struct token *start, *type, *type_end, *name, *end; /* each end is the next token */
	const struct token *members;                              /* a block's "{" */
	const struct token *initialiser;
	bool varies; /* the initialiser is no constant expression */

	uint32_t qualifiers; /* with the default precision, in GLSL ES */
	long binding;        /* NO_BINDING unless a number is given */
};

struct shader {
	const struct glsl_source *source;
	tokens tokens; /* without directives */
	VEC(struct declaration) declarations;
	void *defined, *used, *invariant; /* trees of names */
	bool all_invariant;               /* by #pragma */
	bool names_subroutines;           /* in #extension */
};

/* Any text gives some result, since the compiler has yet to find its mistakes. */
void shader_read(struct shader *shader, const struct glsl_source *source);
void shader_free(struct shader *shader);

/* Whether the name is that of a function, or of a global variable that is no constant. */
bool shader_defines(const struct shader *shader, const struct token *name);

/* Whether a function or an initialiser mentions the name. Names after a "." do not count. */
bool shader_uses(const struct shader *shader, const struct token *name);

/* Whether `invariant NAME;` or the declaration itself says so. */
bool shader_has_invariant(const struct shader *shader, const struct token *name);

/* The first with this name and all these qualifiers, or NULL. */
const struct declaration *shader_find(const struct shader *shader, const struct token *name,
				      uint32_t qualifiers);

/* All the declarations of a program, by name and then in the order of the shaders. */
typedef VEC(const struct declaration *) declarations;

declarations declarations_sorted(const struct shader *shaders, size_t count);

/* Where the declarations with the name of items[first] end. */
size_t declarations_run_end(const declarations *all, size_t first);
