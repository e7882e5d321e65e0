// SPDX-License-Identifier: MIT
/* Tells what this front end lacks from what is wrong with a shader. */
#include "glsl/private.h"

/* A message of glslang's, and a text in the shader without which the message is fair. */
static const struct lack {
	const char *message, *text, *need;
	bool in_only_some; /* of the stage's sources */
} lacks[] = {
	{ "when generating SPIR-V", "", "a feature that SPIR-V lacks", false },
	{ "from ' temp block", "", "assignment of interface blocks", false },
	{ "syntax error", "gl_LightSourceParameters", "fixed-function lighting", false },
	{ "before using this method", "_storage_buffer_object",
	  "the length of implicitly sized arrays", false },
	{ "gl_FragCoord redeclarations", "gl_FragCoord",
	  "gl_FragCoord redeclared in only some shaders", true },
	{ "Contradictory depth layouts", "float gl_FragDepth",
	  "gl_FragDepth redeclared in only some shaders", true },
};

static const char *const legacy_stems[] = {
	"gl_Back",   "gl_ClipPlane", "gl_DepthRange", "gl_Eye",    "gl_Fog",    "gl_Front",
	"gl_Light",  "gl_Model",     "gl_MultiTex",   "gl_Normal", "gl_Object", "gl_Point'",
	"gl_Projec", "gl_Secondary", "gl_Texture",    "shadow1D",  "shadow2D",  "texture1D",
	"texture2D", "texture3D",    "textureCube",
};

static const char *const unfolded[] = { "bitCount(", "bitfield", "findLSB(",
					"findMSB(",  "fma(",     "ldexp(" };

static size_t count_with(const struct glsl_source *sources, size_t count, enum ir_stage stage,
			 const char *text)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		found += sources[i].stage == stage && strstr(sources[i].text, text);
	return found;
}

/* Whether some source of the stage has a body for the function that `call` starts with. */
static bool is_defined(const struct glsl_source *sources, size_t count, enum ir_stage stage,
		       const char *call)
{
	char *name = xasprintf("%.*s", (int)strcspn(call, "("), call);
	bool defined = false;

	for (size_t i = 0; i < count; i++) {
		tokens list = tokens_read(sources[i].stage == stage ? sources[i].text : "");
		bool in_heading = false;

		vec_foreach(token, &list) {
			defined |= in_heading && token_is(token, "{");
			in_heading = token_is(token, name) || (in_heading && !token_is(token, ";"));
		}
		vec_free(&list);
	}
	free(name);
	return defined;
}

const char *glsl_lack(const struct glsl_source *sources, size_t count, enum ir_stage stage,
		      const char *message)
{
	static const char no_body[] = "(body) found:";
	size_t all = count_with(sources, count, stage, "");
	const char *call = strstr(message, no_body);

	for (size_t i = 0; *message == '\'' && i < ARRAY_SIZE(legacy_stems); i++) {
		if (!strncmp(message + 1, legacy_stems[i], strlen(legacy_stems[i])))
			return "more of the compatibility profile";
	}
	for (size_t i = 0; strstr(message, "constant") && i < ARRAY_SIZE(unfolded); i++) {
		if (count_with(sources, count, stage, unfolded[i]))
			return "GLSL 4.00's built-in functions in constant expressions";
	}
	for (const struct lack *lack = lacks; lack < lacks + ARRAY_SIZE(lacks); lack++) {
		size_t with_text = count_with(sources, count, stage, lack->text);

		if (strstr(message, lack->message) && with_text &&
		    (with_text < all || !lack->in_only_some))
			return lack->need;
	}
	if (call && all > 1) {
		call += strlen(no_body);
		if (is_defined(sources, count, stage, call + strspn(call, " ")))
			return "overloads resolved between shaders";
	}
	return NULL;
}

/* glslang converts such an argument through a "tempArg", and finds its element after the call. */
bool glsl_indexes_after_call(const uint32_t *words, size_t count)
{
	VEC(uint32_t) temporaries = { 0 };
	bool loaded = false, found = false;

	spirv_foreach(w, words, count) {
		SpvOp op = *w & SpvOpCodeMask;

		if (op == SpvOpName && !strcmp((const char *)&w[2], "tempArg"))
			vec_push(&temporaries, w[1]);
		vec_foreach(id, &temporaries)
			found |= loaded && op == SpvOpLoad && w[3] == *id;
		loaded = op == SpvOpLoad || (loaded && op != SpvOpStore);
	}
	vec_free(&temporaries);
	return found;
}

const char *glsl_unchecked_rules(const struct glsl_source *sources, size_t count)
{
	static const char *const rules[][2] = {
		{ "gl_PerVertex", "redeclared built-in blocks" },
		{ "invariant", "invariance" },
		{ "sample in", "the sample qualifier" },
		{ "sample out", "the sample qualifier" },
		{ "binding = 0", "a binding of 0 against another" },
		{ "mediump", "precision qualifiers" },
		{ "vec4 gl_", "redeclared built-in variables" },
		{ "[];", "unsized arrays" },
	};

	for (size_t i = 0; i < count; i++) {
		const struct glsl_source *source = &sources[i];

		for (size_t rule = 0; rule < ARRAY_SIZE(rules); rule++) {
			if (strstr(source->text, rules[rule][0]) &&
			    (source->stage == IR_STAGE_VERTEX || *rules[rule][0] != '['))
				return rules[rule][1];
		}
		if (count_with(sources, count, source->stage, "") > 1)
			return "stages made of several shaders";
		if (source->default_version && source->default_version <= 120)
			return "outputs that GLSL 1.20 and earlier must write";
	}
	return NULL;
}
