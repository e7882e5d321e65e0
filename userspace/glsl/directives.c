// SPDX-License-Identifier: MIT
/* #version and #extension, for a preprocessor that runs at a later version than the shader's. */
#include "glsl/private.h"

static const unsigned versions[] = { 100, 110, 120, 130, 140, 150, 300, 310, 320,
				     330, 400, 410, 420, 430, 440, 450, 460 };

/* The raised version has what these add, but glslang refuses to require them. */
static const char *const core_extensions[] = {
	"GL_AMD_conservative_depth",
	"GL_ARB_arrays_of_arrays",
	"GL_ARB_conservative_depth",
	"GL_ARB_cull_distance",
	"GL_ARB_draw_buffers",
	"GL_ARB_fragment_layer_viewport",
	"GL_ARB_shader_precision",
	"GL_ARB_shader_subroutine", /* so that its use is what is named */
	"GL_ARB_texture_query_levels",
	"GL_EXT_draw_buffers",
	"GL_EXT_separate_shader_objects",
	"GL_EXT_texture_array",
	"GL_MESA_shader_integer_functions",
};

bool glsl_is_es(unsigned version)
{
	return version == 100 || (version >= 300 && version <= 320);
}

static bool ends_line(const struct token *token)
{
	return !token->in_directive || token->starts_line;
}

/* Drops the directive, which must be `#version NUMBER [PROFILE]`. */
static bool read_version(struct token *hash, unsigned *version)
{
	struct token *number = hash + 2, *end;
	bool known = false;
	char *after;

	if (ends_line(number))
		return false;
	*version = strtoul(number->text, &after, 10);
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		known |= *version == versions[i] && after == number->text + number->length;

	end = number + 1;
	if (glsl_is_es(*version) && *version > 100) {
		known &= !ends_line(end) && token_is(end, "es");
		end += known;
	} else if (*version >= 150 && !ends_line(end)) {
		end += token_is(end, "core") || token_is(end, "compatibility");
	}
	while (hash < end)
		hash++->replacement = "";
	return known && ends_line(end);
}

static bool is_core_extension(const struct token *name)
{
	bool found = false;

	for (size_t i = 0; name->in_directive && i < ARRAY_SIZE(core_extensions); i++)
		found |= token_is(name, core_extensions[i]);
	return found;
}

/* Its name is either that of a directive or a macro. */
static void rewrite_core_extension(struct token *name)
{
	if (!token_is(name - 1, "extension"))
		name->replacement =
			token_is(name, "GL_ARB_shader_subroutine") ? NULL : "legacy_supported";
	else if (token_is(name + 1, ":") && token_is(name + 2, "require"))
		name[2].replacement = "enable";
}

static unsigned line_within(const struct glsl_source *source, const struct token *token)
{
	unsigned line = source->first_line;

	for (const char *at = source->text; at < token->text; at++)
		line += *at == '\n';
	return line;
}

char *glsl_raise_version(const struct glsl_source *source, unsigned desktop_version,
			 unsigned *version, struct error *error)
{
	tokens list = tokens_read(source->text);
	char *result = NULL;
	bool ok = true;

	*version = source->default_version ?: 110;
	for (struct token *token = list.items; ok && token->length; token++) {
		if (token_is(token, "__VERSION__"))
			token->replacement = "legacy_version";
		else if (is_core_extension(token))
			rewrite_core_extension(token);
		else if (token_is(token, "GL_compatibility_profile") && !glsl_is_es(*version) &&
			 token_is(list.items + MIN(3, list.count - 1), "compatibility"))
			token->replacement = "legacy_supported";
		else if (token_is(token, "#") && token_is(token + 1, "version") &&
			 (token > list.items || !read_version(token, version)))
			ok = error_set(error, ERROR_INPUT, "%s:%u: #version %s", source->path,
				       line_within(source, token),
				       token > list.items ? "must come first" :
							    "names no version of GLSL");
	}
	if (ok) {
		char *body = tokens_write(&list, source->text);

		result = xasprintf("#version %u%s\n#define legacy_version %u\n"
				   "#define legacy_supported 1\n#line %u\n%s\n",
				   glsl_is_es(*version) ? 320 : desktop_version,
				   glsl_is_es(*version) ? " es" : "", *version, source->first_line,
				   body);
		free(body);
	}
	vec_free(&list);
	return result;
}

bool glsl_has_macros(const char *text)
{
	tokens list = tokens_read(text);
	bool found = strchr(text, '\\');

	for (const struct token *token = list.items; !found && token->length; token++) {
		if (token_is(token, "#"))
			found = !token_is(token + 1, "version") &&
				!token_is(token + 1, "extension");
		else if (!token->in_directive)
			found = !strncmp(token->text, "__", 2) || !strncmp(token->text, "GL_", 3);
	}
	vec_free(&list);
	return found;
}

unsigned glsl_line_of(const struct glsl_source *source, const char *place)
{
	unsigned line = source->first_line;

	for (const char *at = source->text; at < place; at++) {
		line += *at == '\n';
		if (!strncmp(at, "#line ", 6))
			line = strtoul(at + 6, NULL, 10) - 1;
	}
	return line;
}
