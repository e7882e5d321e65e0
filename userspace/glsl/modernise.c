// SPDX-License-Identifier: MIT
/*
 * glslang makes SPIR-V only from recent core-profile GLSL. This rewrites preprocessed text of older
 * versions and of the compatibility profile as 4.40 or 4.60, and GLSL ES as 3.20. Built-ins that
 * those lack become constants, or ordinary variables that are declared ahead of the text.
 */
#include <stdio.h>

#include "glsl/declarations.h"
#include "glsl/private.h"
#include "glsl/varyings.h"

/* Words that were free for shaders to use before a version, or an extension, took them. */
static const struct reservation {
	const char *word, *to, *extension;
	unsigned version;
} reservations[] = {
	{ "buffer", "legacy_buffer", "_storage_buffer_object", 430 },
	{ "patch", "legacy_patch", "tessellation", 150 },
	{ "sample", "legacy_sample", "_gpu_shader5", 400 },
	{ "texture", "legacy_texture", "_gpu_shader4", 130 },
};

/* GLSL ES 3.20 forbids a shader its own function of a built-in's name; earlier ones lacked these.
 */
#define LATER(name)                                                                                \
	{                                                                                          \
#name, "own_" #name                                                                \
	}

static const char *const later_functions[][2] = {
	LATER(acosh),
	LATER(asinh),
	LATER(atanh),
	LATER(bitCount),
	LATER(bitfieldExtract),
	LATER(bitfieldInsert),
	LATER(bitfieldReverse),
	LATER(cosh),
	LATER(determinant),
	LATER(findLSB),
	LATER(findMSB),
	LATER(fma),
	LATER(frexp),
	LATER(inverse),
	LATER(isinf),
	LATER(isnan),
	LATER(ldexp),
	LATER(modf),
	LATER(outerProduct),
	LATER(packUnorm4x8),
	LATER(round),
	LATER(roundEven),
	LATER(sinh),
	LATER(tanh),
	LATER(texelFetch),
	LATER(textureGather),
	LATER(textureLod),
	LATER(textureSize),
	LATER(transpose),
	LATER(trunc),
	LATER(unpackUnorm4x8),
};

struct rewrite {
	const struct shader *shader;
	enum ir_stage stage;
	struct varyings varyings;
	tokens tokens;
	unsigned version; /* of desktop GLSL */
	bool es;
	VEC(const char *) declarations;
	VEC(const char *) closings; /* what replaces the ")" of each open bracket, or NULL */
};

/* Inputs could once be invariant, to no effect. */
static struct token *rewrite_invariant(struct rewrite *rewrite, struct token *token)
{
	bool fragment = rewrite->stage == IR_STAGE_FRAGMENT;

	if (fragment && token[1].length && token_is(token + 2, ";"))
		return tokens_drop_declaration(&rewrite->tokens, token);
	if (fragment || token_is(token + 1, "in"))
		token->replacement = "";
	return token;
}

static void declare(struct rewrite *rewrite, const char *declaration)
{
	/* piglit gives its attribute the place of gl_Vertex, so a shader may have both. */
	if (declaration && strstr(declaration, "piglit_vertex") &&
	    shader_defines(rewrite->shader, WORD("piglit_vertex")))
		return;
	vec_foreach(made, &rewrite->declarations) {
		if (declaration && !strcmp(*made, declaration))
			return;
	}
	if (declaration)
		vec_push(&rewrite->declarations, declaration);
}

/* Whether the shader has a function or a variable of that name, which hides the built-in. */
static bool is_own_name(const struct rewrite *rewrite, const struct token *name)
{
	return !token_is(name + 1, "(") || shader_defines(rewrite->shader, name);
}

/* Gives the last token that it has dealt with. */
static struct token *rewrite_built_in(struct rewrite *rewrite, struct token *token,
				      const struct glsl_rename *rename)
{
	if (rename->closing && is_own_name(rewrite, token))
		return token;
	token->replacement = rename->to;
	declare(rewrite, rename->declarations[0]);
	declare(rewrite, rename->declarations[1]);
	if (!rename->closing)
		return token;
	vec_push(&rewrite->closings, rename->closing);
	token[1].replacement = "";
	return token + 1;
}

static void rewrite_word(struct rewrite *rewrite, struct token *token, const char *text)
{
	for (const struct reservation *r = reservations;
	     r < reservations + ARRAY_SIZE(reservations); r++) {
		if (rewrite->version < r->version && token_is(token, r->word) &&
		    !strstr(text, r->extension))
			token->replacement = r->to;
	}

	for (size_t i = 0; rewrite->es && i < ARRAY_SIZE(later_functions); i++) {
		if (token_is(token, later_functions[i][0]) && token_is(token + 1, "(") &&
		    shader_defines(rewrite->shader, token))
			token->replacement = later_functions[i][1];
	}

	/* SPIR-V has neither layout, and std140 is a valid way to do both. */
	if ((token_is(token, "shared") || token_is(token, "packed")) && token[1].length &&
	    strchr(",)", *token[1].text) && token > rewrite->tokens.items &&
	    strchr("(,", *token[-1].text))
		token->replacement = "std140";
}

static void rewrite_tokens(struct rewrite *rewrite, const char *text)
{
	for (struct token *token = rewrite->tokens.items; token->length; token++) {
		if (token->in_directive)
			continue;

		struct token *last = varyings_rewrite(&rewrite->varyings, &rewrite->tokens, token);
		const struct glsl_rename *rename = glsl_find_rename(token, rewrite->stage);

		if (last)
			token = last;
		else if (rename)
			token = rewrite_built_in(rewrite, token, rename);
		else if (token_is(token, "("))
			vec_push(&rewrite->closings, NULL);
		else if (token_is(token, ")") && rewrite->closings.count)
			token->replacement = rewrite->closings.items[--rewrite->closings.count];
		else if (token_is(token, "invariant"))
			token = rewrite_invariant(rewrite, token);
		else
			rewrite_word(rewrite, token, text);
	}
}

/* The version that has reserved much the same words. */
static unsigned desktop_equivalent(unsigned version)
{
	return version == 100 ? 120 : version == 300 ? 330 : glsl_is_es(version) ? 430 : version;
}

char *glsl_modernise(const struct shader *shaders, size_t count, size_t index, const char *text,
		     unsigned desktop_version)
{
	const struct glsl_source *source = shaders[index].source;
	struct rewrite rewrite = {
		.shader = &shaders[index],
		.stage = source->stage,
		.varyings = varyings_plan(shaders, count, source->stage),
		.tokens = tokens_read(text),
		.version = desktop_equivalent(source->default_version),
		.es = glsl_is_es(source->default_version),
	};
	glsl_strings made = { 0 };

	rewrite_tokens(&rewrite, text);
	glsl_repair(&rewrite.tokens, rewrite.version, &made);

	char *result;
	size_t size_B;
	FILE *out = open_memstream(&result, &size_B);

	if (!out)
		out_of_memory();
	if (rewrite.es)
		fputs("#version 320 es\n", out);
	else
		fprintf(out, "#version %u\n", desktop_version);
	if (!rewrite.es && desktop_version == GLSL_QUICK)
		glsl_enable_additions(&rewrite.tokens, rewrite.version, out);

	char *body = tokens_write(&rewrite.tokens, text);

	vec_foreach(declaration, &rewrite.declarations)
		fputs(*declaration, out);
	varyings_print_prologue(&rewrite.varyings, out);
	fprintf(out, "\n#line %u\n%s\n", source->first_line, body);
	varyings_print_epilogue(&rewrite.varyings, out);
	if (fclose(out) != 0)
		out_of_memory();

	free(body);
	vec_foreach(string, &made)
		free(*string);
	vec_free(&made);
	vec_free(&rewrite.tokens);
	vec_free(&rewrite.declarations);
	vec_free(&rewrite.closings);
	return result;
}
