// SPDX-License-Identifier: MIT
/* What GLSL 4.50 and 4.60 added, and how much of it can be had at GLSL_QUICK. */
#include "glsl/private.h"

#define DERIVATIVES "GL_ARB_derivative_control"
#define DRAW_PARAMETERS "GL_ARB_shader_draw_parameters"

static const struct addition {
	const char *word;
	unsigned version;
	const char *extension;
	const char *to; /* the extension's name for it, if that differs */
} additions[] = {
	{ "dFdxFine", 450, DERIVATIVES, NULL },
	{ "dFdyFine", 450, DERIVATIVES, NULL },
	{ "fwidthFine", 450, DERIVATIVES, NULL },
	{ "dFdxCoarse", 450, DERIVATIVES, NULL },
	{ "dFdyCoarse", 450, DERIVATIVES, NULL },
	{ "fwidthCoarse", 450, DERIVATIVES, NULL },
	{ "mix", 450, "GL_EXT_shader_integer_mix", NULL },
	{ "textureSamples", 450, "GL_ARB_shader_texture_image_samples", NULL },
	{ "gl_BaseVertex", 460, DRAW_PARAMETERS, "gl_BaseVertexARB" },
	{ "gl_BaseInstance", 460, DRAW_PARAMETERS, "gl_BaseInstanceARB" },
	{ "gl_DrawID", 460, DRAW_PARAMETERS, "gl_DrawIDARB" },
};

/* The starts of the names that glslang declares only from 4.50 on, whatever the extensions. */
static const char *const latest_only[] = {
	"gl_CullDistance",  "gl_MaxCullDistances",   "gl_HelperInvocation", "atomicCounterAdd",
	"atomicCounterAnd", "atomicCounterCompSwap", "atomicCounterM",      "atomicCounterExchange",
	"atomicCounterOr",  "atomicCounterSubtract", "atomicCounterXor",
};

bool glsl_wants_latest(const struct glsl_source *sources, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < ARRAY_SIZE(latest_only); k++) {
			if (strstr(sources[i].text, latest_only[k]))
				return true;
		}
	}
	return false;
}

void glsl_enable_additions(tokens *list, unsigned version, FILE *out)
{
	for (const struct addition *a = additions; a < additions + ARRAY_SIZE(additions); a++) {
		bool used = false;

		if (version < a->version)
			continue;
		vec_foreach(token, list) {
			if (!token->replacement && token_is(token, a->word)) {
				token->replacement = a->to;
				used = true;
			}
		}
		if (used)
			fprintf(out, "#extension %s : enable\n", a->extension);
	}
}
