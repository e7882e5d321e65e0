// SPDX-License-Identifier: MIT
#include "glsl/varyings.h"

/* Each becomes legacy_NAME_STAGE, named for the stage that writes it. */
static const struct {
	const char *name, *fragment_name, *type, *array;
} built_ins[VARYING_COUNT] = {
	[CLIP_VERTEX] = { "gl_ClipVertex", NULL, "vec4", "" },
	[FRONT_COLOUR] = { "gl_FrontColor", "gl_Color", "vec4", "" },
	[SECONDARY_COLOUR] = { "gl_FrontSecondaryColor", "gl_SecondaryColor", "vec4", "" },
	[TEX_COORD] = { "gl_TexCoord", "gl_TexCoord", "vec4", "[8]" },
	[FOG_COORD] = { "gl_FogFragCoord", "gl_FogFragCoord", "float", "" },

	/* No fragment gets these, since two-sided colour stays off. */
	[BACK_COLOUR] = { "gl_BackColor", NULL, "vec4", "" },
	[BACK_SECONDARY_COLOUR] = { "gl_BackSecondaryColor", NULL, "vec4", "" },
};

#define CLAMPED (BIT(FRONT_COLOUR) | BIT(SECONDARY_COLOUR))

static int find_varying(const struct token *token, enum ir_stage stage)
{
	if (strncmp(token->text, "gl_", 3) != 0)
		return -1;
	for (int i = 0; i < VARYING_COUNT; i++) {
		const char *name =
			stage == IR_STAGE_FRAGMENT ? built_ins[i].fragment_name : built_ins[i].name;

		if (name && token_is(token, name))
			return i;
	}
	return -1;
}

static uint32_t used_varyings(const struct shader *shaders, size_t count)
{
	uint32_t used = 0;

	for (const struct shader *s = shaders; s < shaders + count; s++) {
		vec_foreach(token, &s->tokens) {
			int varying = find_varying(token, s->source->stage);

			used |= varying < 0 ? 0 : BIT(varying);
		}
	}
	return used;
}

const char *varyings_fixed_fragment(const struct shader *shaders, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (shaders[i].source->stage == IR_STAGE_FRAGMENT)
			return NULL;
	}
	return used_varyings(shaders, count) & BIT(FRONT_COLOUR) ?
		       "void main() { gl_FragColor = gl_Color; }" :
		       NULL;
}

struct varyings varyings_plan(const struct shader *shaders, size_t count, enum ir_stage stage)
{
	struct varyings v = { .stage = stage, .used = used_varyings(shaders, count) };
	bool is_last = stage < IR_STAGE_FRAGMENT; /* before the rasteriser */
	enum ir_stage previous = IR_STAGE_VERTEX;

	for (size_t i = 0; i < count; i++) {
		enum ir_stage other = shaders[i].source->stage;

		if (other < stage)
			previous = MAX(previous, other);
		is_last &= other <= stage || other >= IR_STAGE_FRAGMENT;
	}
	for (unsigned i = 0; i < VARYING_COUNT; i++) {
		const char *name = built_ins[i].name + strlen("gl_");

		snprintf(v.inputs[i], VARYING_NAME_MAX_B, "legacy_%s_%u", name, previous);
		snprintf(v.outputs[i], VARYING_NAME_MAX_B, "legacy_%s_%u", name, stage);
	}
	v.needs_epilogue = is_last && v.used & (BIT(CLIP_VERTEX) | CLAMPED);
	return v;
}

/* Of a name declared as in `flat in vec4 gl_Color`. */
static const char *interpolation_before(const tokens *list, const struct token *name)
{
	if (name - list->items < 3)
		return NULL;
	return token_is(name - 3, "flat")          ? "flat " :
	       token_is(name - 3, "noperspective") ? "noperspective " :
						     NULL;
}

/* gl_in[i].gl_X becomes legacy_X_STAGE[i]. */
static void rewrite_member(struct varyings *v, struct token *array)
{
	struct token *token = array + 1;

	for (unsigned depth = 0;
	     token->length && (depth += token_is(token, "[") - token_is(token, "]"));)
		token++;
	if (!token->length || !token_is(token + 1, "."))
		return;

	int varying = find_varying(token + 2, v->stage);

	if (varying >= 0) {
		array->replacement =
			token_is(array, "gl_in") ? v->inputs[varying] : v->outputs[varying];
		token[1].replacement = token[2].replacement = "";
	}
}

struct token *varyings_rewrite(struct varyings *v, tokens *list, struct token *token)
{
	const char *hooked = v->stage == IR_STAGE_GEOMETRY ? "EmitVertex" : "main";
	int varying = token->replacement ? -1 : find_varying(token, v->stage);
	bool declared =
		varying >= 0 && token > list->items && token_is(token - 1, built_ins[varying].type);
	bool fragment = v->stage == IR_STAGE_FRAGMENT;

	v->has_main |= token_is(token, "main");
	if (declared && fragment)
		v->interpolation[varying] = interpolation_before(list, token);
	if (declared || (v->used && token_is(token, "gl_PerVertex")))
		return tokens_drop_declaration(list, token);

	if (varying >= 0)
		token->replacement = fragment ? v->inputs[varying] : v->outputs[varying];
	else if (token_is(token, "gl_in") || token_is(token, "gl_out"))
		rewrite_member(v, token);
	else if (v->needs_epilogue && token_is(token, hooked))
		token->replacement = "legacy_hook";
	else
		return NULL;
	return token;
}

void varyings_print_prologue(const struct varyings *v, FILE *out)
{
	foreach_bit(i, v->used) {
		if (v->stage != IR_STAGE_VERTEX)
			fprintf(out, "%sin highp %s %s%s%s;", v->interpolation[i] ?: "",
				built_ins[i].type, v->inputs[i],
				v->stage == IR_STAGE_FRAGMENT ? "" : "[]", built_ins[i].array);
		if (v->stage != IR_STAGE_FRAGMENT)
			fprintf(out, "out highp %s %s%s%s;", built_ins[i].type, v->outputs[i],
				v->stage == IR_STAGE_TESS_CONTROL ? "[]" : "", built_ins[i].array);
	}
	if (v->needs_epilogue)
		fputs("void legacy_hook();", out);
}

/* What fixed function does to each vertex on its way to the rasteriser. */
void varyings_print_epilogue(const struct varyings *v, FILE *out)
{
	bool geometry = v->stage == IR_STAGE_GEOMETRY;

	if (!v->needs_epilogue || !v->has_main)
		return;
	if (v->used & BIT(CLIP_VERTEX))
		fprintf(out, "uniform vec4 " GLSL_CLIP_PLANES "[%u];", GLSL_MAX_CLIP_PLANES);
	fputs(geometry ? "void legacy_hook() {" : "void main() { legacy_hook();", out);

	for (unsigned i = 0; v->used & BIT(CLIP_VERTEX) && i < GLSL_MAX_CLIP_PLANES; i++)
		fprintf(out, "gl_ClipDistance[%u] = dot(%s, " GLSL_CLIP_PLANES "[%u]);", i,
			v->outputs[CLIP_VERTEX], i);
	foreach_bit(i, v->used & CLAMPED)
		fprintf(out, "%s = clamp(%s, 0.0, 1.0);", v->outputs[i], v->outputs[i]);
	fputs(geometry ? "EmitVertex(); }\n" : "}\n", out);
}
