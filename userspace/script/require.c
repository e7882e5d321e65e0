// SPDX-License-Identifier: MIT
/*
 * The [require] section. Versions stand for the language alone: a feature that we lack is named
 * when a shader or command uses it.
 */
#include <math.h>
#include <strings.h>

#include "script/reader.h"

#define DESKTOP_VERSION 460
#define ES_VERSION 320

static const char *const extensions[] = {
	"GL_AMD_conservative_depth",
	"GL_ARB_arrays_of_arrays",
	"GL_ARB_base_instance",
	"GL_ARB_compute_shader",
	"GL_ARB_conservative_depth",
	"GL_ARB_cull_distance",
	"GL_ARB_derivative_control",
	"GL_ARB_draw_instanced",
	"GL_ARB_enhanced_layouts",
	"GL_ARB_explicit_attrib_location",
	"GL_ARB_explicit_uniform_location",
	"GL_ARB_fragment_coord_conventions",
	"GL_ARB_gpu_shader5",
	"GL_ARB_separate_shader_objects",
	"GL_ARB_shader_atomic_counter_ops",
	"GL_ARB_shader_atomic_counters",
	"GL_ARB_shader_bit_encoding",
	"GL_ARB_shader_precision",
	"GL_ARB_shader_storage_buffer_object",
	"GL_ARB_shader_texture_lod",
	"GL_ARB_shading_language_420pack",
	"GL_ARB_shading_language_packing",
	"GL_ARB_tessellation_shader",
	"GL_ARB_texture_gather",
	"GL_ARB_texture_query_levels",
	"GL_ARB_texture_rectangle",
	"GL_ARB_transform_feedback3",
	"GL_ARB_uniform_buffer_object",
	"GL_EXT_demote_to_helper_invocation",
	"GL_EXT_geometry_shader",
	"GL_EXT_provoking_vertex",
	"GL_EXT_shader_integer_mix",
	"GL_EXT_tessellation_shader",
	"GL_EXT_texture_array",
	"GL_MESA_shader_integer_functions",
	"GL_OES_geometry_shader",
	"GL_OES_tessellation_shader",
};

#define VARYING_COMPONENTS 128

/* By how the name ends, since all stages have the same limits. */
static const struct limit {
	const char *suffix;
	int value;
} limits[] = {
	{ "_INPUT_COMPONENTS", VARYING_COMPONENTS },
	{ "_TOTAL_OUTPUT_COMPONENTS", 1024 },
	{ "_OUTPUT_COMPONENTS", VARYING_COMPONENTS },
	{ "_VARYING_COMPONENTS", VARYING_COMPONENTS },
	{ "_UNIFORM_COMPONENTS", 4096 },
	{ "_ATOMIC_COUNTER_BUFFERS", 8 },
	{ "_ATOMIC_COUNTERS", 4096 },
	{ "_SHADER_STORAGE_BLOCKS", 16 },
	{ "_UNIFORM_BLOCKS", 16 },
	{ "_TEXTURE_IMAGE_UNITS", 16 },
	{ "_VERTEX_ATTRIBS", PIPE_MAX_ATTRIBUTES },
	{ "_PATCH_VERTICES", PIPE_MAX_PATCH_VERTICES },
	{ "_TESS_GEN_LEVEL", 64 },
	{ "_CLIP_DISTANCES", 8 },
	{ "_CULL_DISTANCES", 8 },
	{ "_VERTEX_STREAMS", PIPE_MAX_STREAMS },
	{ "_TRANSFORM_FEEDBACK_BUFFERS", PIPE_MAX_XFB_BUFFERS },
};

/* Reads "OP NUMBER" at the end of the line, and checks it against what we have. */
static bool require_number(const text_words *words, size_t at, const char *what, double scale,
			   double have, unsigned *wanted, struct error *error)
{
	enum g13_zs_func comparison;
	float number;

	if (words->count != at + 2)
		return error_set(error, ERROR_INPUT, "expected %s, a comparison and a number",
				 what);
	if (!comparison_read(words->items[at], &comparison, error) ||
	    !text_to_float(words->items[at + 1], &number, error))
		return false;
	if (!comparison_holds(comparison, have, round(number * scale)))
		return error_set(error, ERROR_UNSUPPORTED, "needs %s %s %s, but it is %g", what,
				 words->items[at], words->items[at + 1], have / scale);
	if (wanted && comparison & G13_ZS_FUNC_EQUAL && number >= 0)
		*wanted = lround(fmin(number * scale, have));
	return true;
}

static bool require_version(struct script *script, const text_words *words, struct error *error)
{
	bool glsl = !strcasecmp(words->items[0], "GLSL");
	const char *profile = words->count > 1 ? words->items[1] : "";
	bool es = !strcasecmp(profile, "ES"), compatibility = !strcasecmp(profile, "COMPAT");

	if (words->count > 2 && !strchr(words->items[words->count - 1], '.') &&
	    strlen(words->items[words->count - 1]) > 1)
		return error_set(error, ERROR_INPUT, "a version is written like 1.50");
	return require_number(words, 1 + (es || compatibility || !strcasecmp(profile, "CORE")),
			      words->items[0], 100, es ? ES_VERSION : DESKTOP_VERSION,
			      glsl ? &script->glsl_version : NULL, error);
}

static bool require_limit(const text_words *words, size_t at, struct error *error)
{
	const char *name = words->items[at];
	size_t length = strlen(name);

	for (const struct limit *limit = limits; limit < limits + ARRAY_SIZE(limits); limit++) {
		size_t suffix = strlen(limit->suffix);

		if (length > suffix && !strcmp(name + length - suffix, limit->suffix))
			return require_number(words, at + 1, name, 1, limit->value, NULL, error);
	}
	return error_set(error, ERROR_UNSUPPORTED, "needs %.64s", name);
}

static bool require_extension(const char *word, struct error *error)
{
	bool wanted = *word != '!';
	unsigned choice;

	if (TEXT_CHOOSE(word + !wanted, extensions, &choice, error) == wanted)
		return true;
	return error_set(error, ERROR_UNSUPPORTED, "needs %s%.64s", wanted ? "" : "the absence of ",
			 word + !wanted);
}

static bool require_size(struct script *script, const text_words *words, struct error *error)
{
	if (words->count != 3)
		return error_set(error, ERROR_INPUT, "expected SIZE WIDTH HEIGHT");
	if (!text_to_uint(words->items[1], &script->width_px, error) ||
	    !text_to_uint(words->items[2], &script->height_px, error))
		return false;
	if (script->width_px - 1 >= PIPE_MAX_IMAGE_PX || script->height_px - 1 >= PIPE_MAX_IMAGE_PX)
		return error_set(error, ERROR_INPUT, "each side must be 1 to %u pixels",
				 PIPE_MAX_IMAGE_PX);
	return true;
}

bool read_requirement(struct script *script, const text_words *words, unsigned line UNUSED,
		      struct error *error)
{
	/* There is always a depth buffer, and separate programs are simply linked together. */
	static const char *const granted[] = { "depthbuffer", "rlimit", "SSO", "SEPARABLE",
					       "SPIRV" };
	const char *first = words->items[0], *second = words->count > 1 ? words->items[1] : "";
	unsigned choice;

	if (script->in_comment || !strncmp(first, "/*", 2)) {
		script->in_comment = !strstr(words->items[words->count - 1], "*/");
		return true;
	}
	if (!strcasecmp(first, "SSO"))
		script->glsl.linkage = GLSL_PROGRAM_PER_STAGE;
	if (!strcasecmp(first, "SEPARABLE"))
		script->glsl.linkage = GLSL_SEPARABLE_PROGRAM;
	if (!strcasecmp(first, "GL") || !strcasecmp(first, "GLSL"))
		return require_version(script, words, error);
	if (!strcasecmp(first, "INT") && *second)
		return require_limit(words, 1, error);
	if (!strncmp(first, "GL_", 3) && *second && strchr("<>=!", *second))
		return require_limit(words, 0, error);
	if (!strncmp(first, "GL_", 3) || !strncmp(first, "!GL_", 4) || !strncmp(first, "ARB_", 4))
		return require_extension(first, error);
	if (!strcasecmp(first, "SIZE"))
		return require_size(script, words, error);
	if (!strcasecmp(first, "SPIRV") && !strcasecmp(second, "ONLY"))
		return error_set(error, ERROR_UNSUPPORTED, "needs shaders in SPIR-V assembly");
	if (!strcasecmp(first, "ignore_missing_uniforms")) {
		script->ignore_missing_uniforms = true;
		return true;
	}
	return TEXT_CHOOSE(first, granted, &choice, error) ||
	       error_set(error, ERROR_INPUT, "unknown requirement '%.64s'", first);
}
