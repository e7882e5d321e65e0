// SPDX-License-Identifier: MIT
/* Runs glslang on one stage. Its own linking of stages refuses programs that GL accepts. */
#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>

#include "glsl/declarations.h"
#include "glsl/private.h"

#define MESSAGES GLSLANG_MSG_SPV_RULES_BIT
#define ERROR_MARK "ERROR: "

static const glslang_stage_t glslang_stages[IR_STAGE_COUNT] = {
	[IR_STAGE_VERTEX] = GLSLANG_STAGE_VERTEX,
	[IR_STAGE_TESS_CONTROL] = GLSLANG_STAGE_TESSCONTROL,
	[IR_STAGE_TESS_EVAL] = GLSLANG_STAGE_TESSEVALUATION,
	[IR_STAGE_GEOMETRY] = GLSLANG_STAGE_GEOMETRY,
	[IR_STAGE_FRAGMENT] = GLSLANG_STAGE_FRAGMENT,
	[IR_STAGE_COMPUTE] = GLSLANG_STAGE_COMPUTE,
};

/* glslang finds these as it parses, but OpenGL leaves them to the linker. */
static const char *const link_messages[] = {
	"overlapping use of location", "sharing the same location",
	"compilation errors.  No code generated.", /* the count that ends a log */
};

/* An error of a log. One with no line is put at the start of the source. */
static bool report(const struct glsl_source *source, const char *log, struct error *error)
{
	const char *start = strstr(log, ERROR_MARK);
	unsigned long line = source->first_line;
	char *rest;

	start = start ? start + strlen(ERROR_MARK) : log;
	if (!strncmp(start, "0:", 2)) {
		line = strtoul(start + 2, &rest, 10);
		start = rest + strspn(rest, ": ");
	}

	int length = strcspn(start, "\n");

	/* A link error goes on to the next line when its first ends in a colon. */
	if (length > 1 && memchr(start + length - 2, ':', 2) && start[length])
		length += 1 + strcspn(start + length + 1, "\n");

	char *message = xasprintf("%.*s", length, start);

	*strchrnul(message, '\n') = strchr(message, '\n') ? ' ' : '\0';
	error_set(error, ERROR_INPUT, "%s:%lu: %s", source->path, line,
		  strstr(message, "memory exhausted") ?
			  "nested past the limit of the GLSL parser, which is over 1,000 levels" :
			  message);
	free(message);
	return false;
}

/* Whether the error that starts here is not the compiler's to find. */
static bool is_linkers(const char *message)
{
	bool found = false;

	for (size_t i = 0; message && i < ARRAY_SIZE(link_messages); i++)
		found |= !!memmem(message, strcspn(message, "\n"), link_messages[i],
				  strlen(link_messages[i]));
	return found;
}

enum depth {
	PREPROCESS,
	PARSE,
	PARSE_PAST_ERRORS,
};

/* The caller deletes *shader, whatever the outcome. */
static enum glsl_outcome run_front_end(const struct glsl_source *source, const char *text,
				       enum depth depth, glslang_shader_t **shader,
				       struct error *error)
{
	static bool initialised;
	glslang_resource_t resource = *glslang_default_resource();
	const glslang_input_t input = {
		.language = GLSLANG_SOURCE_GLSL,
		.stage = glslang_stages[source->stage],
		.client = GLSLANG_CLIENT_OPENGL,
		.client_version = GLSLANG_TARGET_OPENGL_450,
		.target_language = GLSLANG_TARGET_SPV,
		.target_language_version = GLSLANG_TARGET_SPV_1_0,
		.code = text,
		.default_version = GLSL_QUICK,
		.default_profile = GLSLANG_NO_PROFILE,
		.messages = MESSAGES |
			    (depth == PARSE_PAST_ERRORS ? GLSLANG_MSG_CASCADING_ERRORS_BIT : 0),
		.resource = &resource,
	};

	/* It is never finalised: that would throw away the built-ins, which are slow to parse. */
	initialised = initialised || glslang_initialize_process();

	/* glslang's defaults allow one buffer of atomic counters, and 256 vertices from a GS. */
	resource.max_atomic_counter_bindings = 8;
	resource.max_geometry_output_vertices = 1024;
	resource.max_draw_buffers = GLSL_MAX_DRAW_BUFFERS;
	*shader = glslang_shader_create(&input);

	/* These only stop the parser from asking for locations and bindings: nothing maps them. */
	glslang_shader_set_options(*shader, GLSLANG_SHADER_AUTO_MAP_BINDINGS |
						    GLSLANG_SHADER_AUTO_MAP_LOCATIONS);
	if (!glslang_shader_preprocess(*shader, &input)) {
		report(source, glslang_shader_get_info_log(*shader), error);
		return GLSL_REFUSED;
	}
	if (depth == PREPROCESS || glslang_shader_parse(*shader, &input))
		return GLSL_LINKED;

	const char *log = glslang_shader_get_info_log(*shader), *mistake = strstr(log, ERROR_MARK);

	/* An error of linking must not hide one of compiling. */
	if (depth == PARSE && is_linkers(mistake)) {
		glslang_shader_delete(*shader);
		return run_front_end(source, text, PARSE_PAST_ERRORS, shader, error);
	}
	while (is_linkers(mistake))
		mistake = strstr(mistake + 1, ERROR_MARK);
	report(source, mistake ?: log, error);
	return mistake || depth == PARSE ? GLSL_REFUSED : GLSL_LINK_ERROR;
}

bool glsl_preprocess(struct glsl_source *source, unsigned desktop_version, struct error *error)
{
	char *text = glsl_raise_version(source, desktop_version, &source->default_version, error);
	glslang_shader_t *shader = NULL;
	const char *result = text;
	bool ok = text;

	/* Each run of glslang parses some built-ins anew, which is much of a small shader's time.
	 */
	if (ok && glsl_has_macros(source->text)) {
		ok = run_front_end(source, text, PREPROCESS, &shader, error) == GLSL_LINKED;
		result = glslang_shader_get_preprocessed_code(shader);
	}
	ok = ok && glsl_check_preprocessed(source, result, error);

	/* The first line is the raised #version. */
	source->text = ok ? xasprintf("%s", strchrnul(result, '\n')) : NULL;
	glslang_shader_delete(shader);
	free(text);
	return ok;
}

/* A shader that compiles alone, but not with what it shares with the others, is the linker's. */
static enum glsl_outcome parse(const struct shader *shaders, size_t count, size_t index,
			       unsigned version, glslang_shader_t **parsed, struct error *error)
{
	const struct glsl_source *source = shaders[index].source;
	char *shared = glsl_share(shaders, count, index);
	char *text = glsl_modernise(shaders, count, index, shared ?: source->text, version);
	enum glsl_outcome outcome = run_front_end(source, text, PARSE, parsed, error);

	if (outcome == GLSL_REFUSED && shared) {
		struct error alone;

		glslang_shader_delete(*parsed);
		free(text);
		text = glsl_modernise(shaders, count, index, source->text, version);
		if (run_front_end(source, text, PARSE, parsed, &alone) != GLSL_REFUSED)
			outcome = GLSL_LINK_ERROR;
	}
	free(text);
	free(shared);
	return outcome;
}

enum glsl_outcome glsl_compile_stage(const struct shader *shaders, size_t count,
				     const struct glsl_source *first, unsigned version,
				     struct glsl_program *program, struct error *error)
{
	enum ir_stage stage = first->stage;
	enum glsl_outcome outcome = GLSL_LINKED;
	glslang_program_t *linked = glslang_program_create();
	VEC(glslang_shader_t *) parsed = { 0 };

	for (size_t i = 0; outcome != GLSL_REFUSED && i < count; i++) {
		if (shaders[i].source->stage != stage)
			continue;

		enum glsl_outcome own =
			parse(shaders, count, i, version, vec_push(&parsed, NULL), error);

		outcome = MAX(outcome, own);
		glslang_program_add_shader(linked, parsed.items[parsed.count - 1]);
	}
	if (outcome == GLSL_LINKED && !glslang_program_link(linked, MESSAGES)) {
		report(first, glslang_program_get_info_log(linked), error);
		outcome = GLSL_LINK_ERROR;
	}
	if (outcome == GLSL_LINKED) {
		glslang_program_SPIRV_generate_with_options(
			linked, glslang_stages[stage],
			&(glslang_spv_options_t){ .disable_optimizer = true });
		program->spirv[stage].count = glslang_program_SPIRV_get_size(linked);
		vec_reserve(&program->spirv[stage], program->spirv[stage].count);
		glslang_program_SPIRV_get(linked, program->spirv[stage].items);
	}

	glslang_program_delete(linked);
	vec_foreach(shader, &parsed)
		glslang_shader_delete(*shader);
	vec_free(&parsed);
	return outcome;
}
