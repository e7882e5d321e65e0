// SPDX-License-Identifier: MIT
/* Runs glslang on each stage alone. Its own linking of stages refuses programs that GL accepts. */
#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <spirv-tools/libspirv.h>
#include <stdio.h>

#include "glsl/private.h"
#include "glsl/varyings.h"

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

/* The first error of a log. One with no line is put at the start of the source. */
static bool report(const struct glsl_source *sources, size_t count,
		   const struct glsl_source *source, const char *log, struct error *error)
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

	const char *need = glsl_lack(sources, count, source->stage, message);

	if (strstr(message, "memory exhausted"))
		error_set(
			error, ERROR_INPUT,
			"%s:%lu: nested past the limit of the GLSL parser, which is over 1,000 levels",
			source->path, line);
	else if (need)
		error_set(error, ERROR_UNSUPPORTED, "%s:%lu: %s (needs %s)", source->path, line,
			  message, need);
	else
		error_set(error, ERROR_INPUT, "%s:%lu: %s", source->path, line, message);
	free(message);
	return false;
}

static glslang_shader_t *parse(const struct glsl_source *sources, size_t count, size_t index,
			       unsigned version, struct error *error)
{
	glslang_resource_t resource = *glslang_default_resource();
	char *text = glsl_modernise(sources, count, index, version);
	const glslang_input_t input = {
		.language = GLSLANG_SOURCE_GLSL,
		.stage = glslang_stages[sources[index].stage],
		.client = GLSLANG_CLIENT_OPENGL,
		.client_version = GLSLANG_TARGET_OPENGL_450,
		.target_language = GLSLANG_TARGET_SPV,
		.target_language_version = GLSLANG_TARGET_SPV_1_0,
		.code = text,
		.default_version = version,
		.default_profile = GLSLANG_NO_PROFILE,
		.messages = MESSAGES,
		.resource = &resource,
	};

	/* glslang's defaults allow one buffer of atomic counters. */
	resource.max_atomic_counter_bindings = 8;

	glslang_shader_t *shader = glslang_shader_create(&input);

	/* These only stop the parser from asking for locations and bindings: nothing maps them. */
	glslang_shader_set_options(shader, GLSLANG_SHADER_AUTO_MAP_BINDINGS |
						   GLSLANG_SHADER_AUTO_MAP_LOCATIONS);
	bool ok =
		glslang_shader_preprocess(shader, &input) ||
		report(sources, count, &sources[index], glslang_shader_get_info_log(shader), error);

	ok = ok && glsl_check_preprocessed(&sources[index],
					   glslang_shader_get_preprocessed_code(shader), error);
	ok = ok &&
	     (glslang_shader_parse(shader, &input) ||
	      report(sources, count, &sources[index], glslang_shader_get_info_log(shader), error));
	if (!ok) {
		glslang_shader_delete(shader);
		shader = NULL;
	}
	free(text);
	return shader;
}

static const struct glsl_source *first_of_stage(const struct glsl_source *sources, size_t count,
						enum ir_stage stage)
{
	for (size_t i = 0; i < count; i++) {
		if (sources[i].stage == stage)
			return &sources[i];
	}
	return NULL;
}

static bool compile_stage(const struct glsl_source *sources, size_t count, enum ir_stage stage,
			  unsigned version, struct glsl_program *program, struct error *error)
{
	const struct glsl_source *first = first_of_stage(sources, count, stage);
	glslang_program_t *linked = glslang_program_create();
	VEC(glslang_shader_t *) shaders = { 0 };
	bool ok = true, has_local_size = false;

	for (size_t i = 0; ok && i < count; i++) {
		glslang_shader_t *shader = NULL;

		has_local_size |= strstr(sources[i].text, "local_size_") != NULL;
		if (sources[i].stage == stage &&
		    (ok = (shader = parse(sources, count, i, version, error))))
			glslang_program_add_shader(linked, *vec_push(&shaders, shader));
	}
	if (ok && !glslang_program_link(linked, MESSAGES))
		ok = report(sources, count, first, glslang_program_get_info_log(linked), error);
	if (ok && stage == IR_STAGE_COMPUTE && !has_local_size)
		ok = error_set(error, ERROR_INPUT, "%s:%u: no compute shader gives a local_size",
			       first->path, first->first_line);
	if (ok) {
		glslang_program_SPIRV_generate_with_options(
			linked, glslang_stages[stage],
			&(glslang_spv_options_t){ .disable_optimizer = true });
		program->spirv[stage].count = glslang_program_SPIRV_get_size(linked);
		vec_reserve(&program->spirv[stage], program->spirv[stage].count);
		glslang_program_SPIRV_get(linked, program->spirv[stage].items);
		glsl_mark_precise(sources, count, stage, program);
		if (glsl_indexes_after_call(program->spirv[stage].items,
					    program->spirv[stage].count))
			ok = error_set(
				error, ERROR_UNSUPPORTED,
				"%s:%u: needs out arguments that are both converted and indexed by a variable",
				first->path, first->first_line);
	}

	glslang_program_delete(linked);
	vec_foreach(shader, &shaders)
		glslang_shader_delete(*shader);
	vec_free(&shaders);
	return ok;
}

/* All stages start at one version, to parse one set of built-ins. The error is the latest's. */
static bool compile_at_any_version(const struct glsl_source *sources, size_t count,
				   enum ir_stage stage, struct glsl_program *program,
				   struct error *error)
{
	static const unsigned versions[] = { GLSL_LATEST, GLSL_QUICK, GLSL_LATEST };

	for (size_t i = glsl_wants_latest(sources, count) ? 0 : 1; i < ARRAY_SIZE(versions); i++) {
		if (compile_stage(sources, count, stage, versions[i], program, error))
			return true;
		if (strstr(error->text, " the limit "))
			break;
	}
	return false;
}

bool glsl_compile(const struct glsl_source *given, size_t count, struct glsl_program *program,
		  struct error *error)
{
	static bool initialised;
	struct glsl_source *sources =
		memcpy(xcalloc(count + 1, sizeof(*sources)), given, count * sizeof(*sources));
	enum ir_stage culprit = IR_STAGE_VERTEX;
	bool ok = glsl_check_sources(given, count, error);
	const char *fragment = ok ? varyings_fixed_fragment(given, count) : NULL;

	/* It is never finalised: that would throw away the built-ins, which are slow to parse. */
	initialised = initialised || glslang_initialize_process();

	if (fragment)
		sources[count++] = (struct glsl_source){ IR_STAGE_FRAGMENT, fragment, given->path,
							 given->first_line, 0 };

	*program = (struct glsl_program){ 0 };
	for (unsigned stage = 0; ok && stage < IR_STAGE_COUNT; stage++)
		ok = !first_of_stage(sources, count, stage) ||
		     compile_at_any_version(sources, count, stage, program, error);
	if (ok && !glsl_assign_locations(program, &culprit, error)) {
		const struct glsl_source *source = first_of_stage(sources, count, culprit);

		ok = error_prefix(error, "%s:%u: ", source->path, source->first_line);
	}

	if (!ok)
		glsl_program_free(program);
	free(sources);
	return ok;
}

void glsl_program_free(struct glsl_program *program)
{
	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
		vec_free(&program->spirv[stage]);
}

bool spirv_validate(const uint32_t *words, size_t word_count, struct error *error)
{
	spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
	spv_diagnostic diagnostic = NULL;
	bool ok = spvValidateBinary(context, words, word_count, &diagnostic) == SPV_SUCCESS ||
		  error_set(error, ERROR_INPUT, "invalid SPIR-V: %s",
			    diagnostic ? diagnostic->error : "no reason given");

	spvDiagnosticDestroy(diagnostic);
	spvContextDestroy(context);
	return ok;
}
