// SPDX-License-Identifier: MIT
/*
 * glslang makes SPIR-V only from recent core-profile GLSL. This rewrites older versions and the
 * compatibility profile as 4.40 or 4.60, and GLSL ES as 3.20. Built-ins that those lack become
 * ordinary variables and macros, declared ahead of the text.
 */
#include <stdio.h>

#include "glsl/private.h"
#include "glsl/varyings.h"

#define VS BIT(IR_STAGE_VERTEX)
#define FS BIT(IR_STAGE_FRAGMENT)
#define ANY UINT32_MAX

#define PROJECTION "uniform mat4 " GLSL_PROJECTION " = mat4(1);"
#define VERTEX "in vec4 piglit_vertex;"

#define COUNTER(op)                                                                                \
	{                                                                                          \
		"atomicCounter" op "ARB", "atomicCounter" op, ANY,                                 \
		{                                                                                  \
			0                                                                          \
		}                                                                                  \
	}
#define SAMPLER(shape, old, new)                                                                   \
	{                                                                                          \
		"texture" shape old, "texture" new, ANY,                                           \
		{                                                                                  \
			0                                                                          \
		}                                                                                  \
	}
#define SAMPLERS(shape)                                                                            \
	SAMPLER(shape, "", ""), SAMPLER(shape, "Lod", "Lod"), SAMPLER(shape, "Proj", "Proj"),      \
		SAMPLER(shape, "ProjLod", "ProjLod"), SAMPLER(shape, "GradARB", "Grad"),           \
		SAMPLER(shape, "ProjGradARB", "ProjGrad")

/* Declarations are made once, however many names need them. */
static const struct rename {
	const char *from, *to;
	uint32_t stages;
	const char *declarations[2];
} renames[] = {
	{ "attribute", "in", VS, { 0 } },
	{ "varying", "out", ANY & ~FS, { 0 } },
	{ "varying", "in", FS, { 0 } },
	{ "gl_Vertex", "piglit_vertex", VS, { VERTEX } },
	{ "gl_MultiTexCoord0", "piglit_texcoord", VS, { "in vec4 piglit_texcoord;" } },
	{ "gl_Color", GLSL_COLOUR, VS, { "uniform vec4 " GLSL_COLOUR " = vec4(1);" } },
	{ "gl_FragColor", "legacy_FragColor", FS, { "out highp vec4 legacy_FragColor;" } },
	{ "gl_FragData", "legacy_FragData", FS, { "out highp vec4 legacy_FragData[1];" } },
	{ "gl_ModelViewMatrix", "mat4(1)", ANY, { 0 } },
	{ "gl_ProjectionMatrix", GLSL_PROJECTION, ANY, { PROJECTION } },
	{ "gl_ModelViewProjectionMatrix", GLSL_PROJECTION, ANY, { PROJECTION } },
	{ "ftransform", "legacy_transform", VS, { PROJECTION, VERTEX } },
	{ "gl_InstanceIDARB", "gl_InstanceID", VS, { 0 } },
	COUNTER("Add"),
	COUNTER("Subtract"),
	COUNTER("Min"),
	COUNTER("Max"),
	COUNTER("And"),
	COUNTER("Or"),
	COUNTER("Xor"),
	COUNTER("Exchange"),
	COUNTER("CompSwap"),
	SAMPLERS("1D"),
	SAMPLERS("2D"),
	SAMPLERS("3D"),
	SAMPLERS("Cube"),
	SAMPLERS("2DRect"),
	SAMPLERS("1DArray"),
	SAMPLERS("2DArray"),
};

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

struct rewrite {
	enum ir_stage stage;
	struct varyings varyings;
	tokens tokens;
	unsigned version;
	bool es;
	VEC(const char *) declarations;
};

static void rewrite_directive(struct rewrite *rewrite, struct token *token)
{
	bool is_version = token_is(token + 1, "version");

	if (is_version) {
		rewrite->version = strtoul(token[2].text, NULL, 10);
		rewrite->es =
			rewrite->version == 100 || (token[2].length && token_is(token + 3, "es"));
	} else if (!token_is(token + 1, "extension")) {
		return;
	}

	/* glslang refuses to require some extensions that the raised version has made core. */
	do {
		if (is_version)
			token->replacement = "";
		else if (token_is(token, "require"))
			token->replacement = "enable";
		token++;
	} while (token->in_directive && !token_is(token, "#"));
}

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
	vec_foreach(made, &rewrite->declarations) {
		if (declaration && !strcmp(*made, declaration))
			return;
	}
	if (declaration)
		vec_push(&rewrite->declarations, declaration);
}

static void rewrite_word(struct rewrite *rewrite, struct token *token, const char *text)
{
	for (const struct rename *r = renames; r < renames + ARRAY_SIZE(renames); r++) {
		if (r->stages & BIT(rewrite->stage) && token_is(token, r->from)) {
			token->replacement = r->to;
			declare(rewrite, r->declarations[0]);
			declare(rewrite, r->declarations[1]);
		}
	}
	for (const struct reservation *r = reservations;
	     r < reservations + ARRAY_SIZE(reservations); r++) {
		if (!rewrite->es && rewrite->version < r->version && token_is(token, r->word) &&
		    !strstr(text, r->extension))
			token->replacement = r->to;
	}

	if (token_is(token, "__VERSION__"))
		token->replacement = "legacy_version";

	/* SPIR-V has neither layout, and std140 is a valid way to do both. */
	if ((token_is(token, "shared") || token_is(token, "packed")) && token[1].length &&
	    strchr(",)", *token[1].text) && token > rewrite->tokens.items &&
	    strchr("(,", *token[-1].text))
		token->replacement = "std140";
}

static void rewrite_tokens(struct rewrite *rewrite, const char *text)
{
	for (struct token *token = rewrite->tokens.items; token->length; token++) {
		struct token *last = varyings_rewrite(&rewrite->varyings, &rewrite->tokens, token);

		if (last)
			token = last;
		else if (token_is(token, "#"))
			rewrite_directive(rewrite, token);
		else if (token_is(token, "invariant") && !token->in_directive)
			token = rewrite_invariant(rewrite, token);
		else
			rewrite_word(rewrite, token, text);
	}
}

static void print_prologue(FILE *out, const struct rewrite *rewrite)
{
	fprintf(out, "#define legacy_version %u\n", rewrite->version);
	fputs("#define legacy_transform() (" GLSL_PROJECTION " * piglit_vertex)\n", out);
	vec_foreach(declaration, &rewrite->declarations)
		fputs(*declaration, out);
	varyings_print_prologue(&rewrite->varyings, out);
}

char *glsl_modernise(const struct glsl_source *sources, size_t count, size_t index,
		     unsigned desktop_version)
{
	const struct glsl_source *source = &sources[index];
	unsigned version = source->default_version ?: 110;
	struct rewrite rewrite = {
		.stage = source->stage,
		.varyings = varyings_plan(sources, count, source->stage),
		.tokens = tokens_read(source->text),
		.version = version,
		.es = version == 100 || (version >= 300 && version <= 320),
	};

	rewrite_tokens(&rewrite, source->text);

	glsl_strings made = { 0 };

	glsl_repair(&rewrite.tokens, rewrite.es ? UINT32_MAX : rewrite.version, &made);
	declare(&rewrite, *vec_push(&made, glsl_shared_layout(sources, count, index)));

	char *result;
	size_t size_B;
	FILE *out = open_memstream(&result, &size_B);

	if (!out)
		abort();
	if (rewrite.es)
		fputs("#version 320 es\n", out);
	else
		fprintf(out, "#version %u\n", desktop_version);
	if (!rewrite.es && desktop_version == GLSL_QUICK)
		glsl_enable_additions(&rewrite.tokens, rewrite.version, out);

	char *body = tokens_write(&rewrite.tokens, source->text);

	print_prologue(out, &rewrite);
	fprintf(out, "\n#line %u\n%s\n", source->first_line, body);
	varyings_print_epilogue(&rewrite.varyings, out);
	if (fclose(out) != 0)
		abort();

	free(body);
	vec_foreach(string, &made)
		free(*string);
	vec_free(&made);
	vec_free(&rewrite.tokens);
	vec_free(&rewrite.declarations);
	return result;
}
