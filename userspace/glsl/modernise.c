// SPDX-License-Identifier: MIT
/*
 * glslang makes SPIR-V only from recent core-profile GLSL. This rewrites older versions and the
 * compatibility profile as 4.40 or 4.60, and GLSL ES as 3.20. Built-ins that those lack become
 * ordinary variables and macros, declared ahead of the text.
 */
#include <stdio.h>

#include "glsl/private.h"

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

enum varying {
	CLIP_VERTEX,
	FRONT_COLOUR,
	SECONDARY_COLOUR,
	TEX_COORD,
	VARYING_COUNT,
};

/* Each becomes legacy_NAME_STAGE, named for the stage that writes it. */
static const struct {
	const char *name, *fragment_name, *array;
} varyings[VARYING_COUNT] = {
	[CLIP_VERTEX] = { "gl_ClipVertex", NULL, "" },
	[FRONT_COLOUR] = { "gl_FrontColor", "gl_Color", "" },
	[SECONDARY_COLOUR] = { "gl_FrontSecondaryColor", "gl_SecondaryColor", "" },
	[TEX_COORD] = { "gl_TexCoord", "gl_TexCoord", "[8]" },
};

#define NAME_MAX_B 48

struct rewrite {
	enum ir_stage stage, previous;
	bool is_last;      /* before the rasteriser */
	uint32_t varyings; /* that any stage uses */
	char inputs[VARYING_COUNT][NAME_MAX_B], outputs[VARYING_COUNT][NAME_MAX_B];

	const char *interpolation[VARYING_COUNT];

	tokens tokens;
	unsigned version;
	bool es, has_main;
	VEC(const char *) declarations;
};

static int find_varying(const struct token *token, enum ir_stage stage)
{
	for (int i = 0; i < VARYING_COUNT; i++) {
		const char *name =
			stage == IR_STAGE_FRAGMENT ? varyings[i].fragment_name : varyings[i].name;

		if (name && token_is(token, name))
			return i;
	}
	return -1;
}

static uint32_t used_varyings(const struct glsl_source *sources, size_t count)
{
	uint32_t used = 0;

	for (size_t i = 0; i < count; i++) {
		tokens list = tokens_read(sources[i].text);

		vec_foreach(token, &list) {
			int varying = find_varying(token, sources[i].stage);

			used |= varying < 0 ? 0 : BIT(varying);
		}
		vec_free(&list);
	}
	return used;
}

const char *glsl_fixed_fragment(const struct glsl_source *sources, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (sources[i].stage == IR_STAGE_FRAGMENT)
			return NULL;
	}
	return used_varyings(sources, count) & BIT(FRONT_COLOUR) ?
		       "void main() { gl_FragColor = gl_Color; }" :
		       NULL;
}

/* Drops the declaration that a token is in, with any block that it opens. Gives its last token. */
static struct token *drop_declaration(struct rewrite *rewrite, struct token *token)
{
	unsigned depth = 0;

	while (token > rewrite->tokens.items && !token[-1].in_directive &&
	       !strchr(";{}", *token[-1].text))
		token--;
	for (; token[1].length && (depth || !token_is(token, ";")); token++) {
		depth += token_is(token, "{") - token_is(token, "}");
		token->replacement = "";
	}
	token->replacement = "";
	return token;
}

/* Of a name declared as in `flat in vec4 gl_Color`. */
static const char *interpolation_before(const struct rewrite *rewrite, const struct token *name)
{
	if (name - rewrite->tokens.items < 3 || rewrite->stage != IR_STAGE_FRAGMENT)
		return NULL;
	return token_is(name - 3, "flat")          ? "flat " :
	       token_is(name - 3, "noperspective") ? "noperspective " :
						     NULL;
}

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

/* gl_in[i].gl_X becomes legacy_X_STAGE[i]. */
static void rewrite_member(struct rewrite *rewrite, struct token *array)
{
	struct token *token = array + 1;

	for (unsigned depth = 0;
	     token->length && (depth += token_is(token, "[") - token_is(token, "]"));)
		token++;
	if (!token->length || !token_is(token + 1, "."))
		return;

	int varying = find_varying(token + 2, rewrite->stage);

	if (varying >= 0) {
		array->replacement = token_is(array, "gl_in") ? rewrite->inputs[varying] :
								rewrite->outputs[varying];
		token[1].replacement = token[2].replacement = "";
	}
}

/* Inputs could once be invariant, to no effect. */
static struct token *rewrite_invariant(struct rewrite *rewrite, struct token *token)
{
	bool fragment = rewrite->stage == IR_STAGE_FRAGMENT;

	if (fragment && token[1].length && token_is(token + 2, ";"))
		return drop_declaration(rewrite, token);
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

	/* SPIR-V has neither layout, and std140 is a valid way to do both. */
	if ((token_is(token, "shared") || token_is(token, "packed")) && token[1].length &&
	    strchr(",)", *token[1].text) && token > rewrite->tokens.items &&
	    strchr("(,", *token[-1].text))
		token->replacement = "std140";
}

static bool needs_epilogue(const struct rewrite *rewrite)
{
	return rewrite->is_last && rewrite->varyings & ~BIT(TEX_COORD);
}

static void rewrite_tokens(struct rewrite *rewrite, const char *text)
{
	const char *hooked = rewrite->stage == IR_STAGE_GEOMETRY ? "EmitVertex" : "main";

	for (struct token *token = rewrite->tokens.items; token->length; token++) {
		int varying = token->replacement ? -1 : find_varying(token, rewrite->stage);
		bool declared = token > rewrite->tokens.items && token_is(token - 1, "vec4");

		rewrite->has_main |= token_is(token, "main");
		if (varying >= 0 && declared)
			rewrite->interpolation[varying] = interpolation_before(rewrite, token);
		if (token_is(token, "#"))
			rewrite_directive(rewrite, token);
		else if ((varying >= 0 && declared) ||
			 (rewrite->varyings && token_is(token, "gl_PerVertex")))
			token = drop_declaration(rewrite, token);
		else if (token_is(token, "invariant") && !token->in_directive)
			token = rewrite_invariant(rewrite, token);
		else if (varying >= 0)
			token->replacement = rewrite->stage == IR_STAGE_FRAGMENT ?
						     rewrite->inputs[varying] :
						     rewrite->outputs[varying];
		else if (token_is(token, "gl_in") || token_is(token, "gl_out"))
			rewrite_member(rewrite, token);
		else if (needs_epilogue(rewrite) && token_is(token, hooked))
			token->replacement = "legacy_hook";
		else
			rewrite_word(rewrite, token, text);
	}
}

static void print_prologue(FILE *out, const struct rewrite *rewrite)
{
	enum ir_stage stage = rewrite->stage;

	fputs("#define legacy_transform() (" GLSL_PROJECTION " * piglit_vertex)\n", out);
	vec_foreach(declaration, &rewrite->declarations)
		fputs(*declaration, out);

	foreach_bit(i, rewrite->varyings) {
		if (stage != IR_STAGE_VERTEX)
			fprintf(out, "%sin vec4 %s%s%s;", rewrite->interpolation[i] ?: "",
				rewrite->inputs[i], stage == IR_STAGE_FRAGMENT ? "" : "[]",
				varyings[i].array);
		if (stage != IR_STAGE_FRAGMENT)
			fprintf(out, "out vec4 %s%s%s;", rewrite->outputs[i],
				stage == IR_STAGE_TESS_CONTROL ? "[]" : "", varyings[i].array);
	}
	if (needs_epilogue(rewrite))
		fputs("void legacy_hook();", out);
}

/* What fixed function does to each vertex on its way to the rasteriser. */
static void print_epilogue(FILE *out, const struct rewrite *rewrite)
{
	bool geometry = rewrite->stage == IR_STAGE_GEOMETRY;

	if (rewrite->varyings & BIT(CLIP_VERTEX))
		fprintf(out, "uniform vec4 " GLSL_CLIP_PLANES "[%u];", GLSL_MAX_CLIP_PLANES);
	fputs(geometry ? "void legacy_hook() {" : "void main() { legacy_hook();", out);

	for (unsigned i = 0; rewrite->varyings & BIT(CLIP_VERTEX) && i < GLSL_MAX_CLIP_PLANES; i++)
		fprintf(out, "gl_ClipDistance[%u] = dot(%s, " GLSL_CLIP_PLANES "[%u]);", i,
			rewrite->outputs[CLIP_VERTEX], i);
	foreach_bit(i, rewrite->varyings & (BIT(FRONT_COLOUR) | BIT(SECONDARY_COLOUR)))
		fprintf(out, "%s = clamp(%s, 0.0, 1.0);", rewrite->outputs[i], rewrite->outputs[i]);
	fputs(geometry ? "EmitVertex(); }\n" : "}\n", out);
}

char *glsl_modernise(const struct glsl_source *sources, size_t count, size_t index,
		     unsigned desktop_version)
{
	const struct glsl_source *source = &sources[index];
	unsigned version = source->default_version ?: 110;
	struct rewrite rewrite = {
		.stage = source->stage,
		.is_last = source->stage < IR_STAGE_FRAGMENT,
		.varyings = used_varyings(sources, count),
		.tokens = tokens_read(source->text),
		.version = version,
		.es = version == 100 || (version >= 300 && version <= 320),
	};

	for (size_t i = 0; i < count; i++) {
		if (sources[i].stage < source->stage)
			rewrite.previous = MAX(rewrite.previous, sources[i].stage);
		rewrite.is_last &=
			sources[i].stage <= source->stage || sources[i].stage >= IR_STAGE_FRAGMENT;
	}
	for (unsigned i = 0; i < VARYING_COUNT; i++) {
		const char *name = varyings[i].name + strlen("gl_");

		snprintf(rewrite.inputs[i], NAME_MAX_B, "legacy_%s_%u", name, rewrite.previous);
		snprintf(rewrite.outputs[i], NAME_MAX_B, "legacy_%s_%u", name, rewrite.stage);
	}
	rewrite_tokens(&rewrite, source->text);

	glsl_strings made = { 0 };

	glsl_repair(&rewrite.tokens, rewrite.es ? UINT32_MAX : rewrite.version, &made);
	declare(&rewrite, *vec_push(&made, glsl_shared_layout(sources, count, index)));

	char *body = tokens_write(&rewrite.tokens, source->text), *result;
	size_t size_B;
	FILE *out = open_memstream(&result, &size_B);

	if (!out)
		abort();
	if (rewrite.es)
		fputs("#version 320 es\n", out);
	else if (rewrite.version > desktop_version && strstr(source->text, "__VERSION__"))
		fprintf(out, "#version %u\n", GLSL_LATEST);
	else
		fprintf(out, "#version %u\n", desktop_version);
	print_prologue(out, &rewrite);
	fprintf(out, "\n#line %u\n%s\n", source->first_line, body);
	if (needs_epilogue(&rewrite) && rewrite.has_main)
		print_epilogue(out, &rewrite);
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
