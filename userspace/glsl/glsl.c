// SPDX-License-Identifier: MIT
/* The steps from sources to a program: preprocess, compile each stage, and link. */
#include "glsl/private.h"
#include "glsl/varyings.h"

static const char fixed_vertex_text[] =
	"void main() { gl_Position = ftransform(); gl_FrontColor = gl_Color;"
	"gl_TexCoord[0] = gl_MultiTexCoord0; }\n";

/* The given sources come first, and then at most one that stands in for fixed function. */
struct build {
	struct glsl_source *sources; /* preprocessed */
	struct shader *shaders;
	size_t count;
	unsigned version; /* at which all stages start, to parse one set of built-ins */
};

static bool add_source(struct build *build, struct glsl_source given, struct error *error)
{
	struct glsl_source *source = &build->sources[build->count];

	*source = given;
	if (!glsl_preprocess(source, build->version, error))
		return false;

	struct shader *shader = &build->shaders[build->count++];

	shader_read(shader, source);
	return glsl_check_uses(shader, error) && glsl_check_colour_outputs(shader, error);
}

static const struct glsl_source *first_of_stage(const struct build *build, enum ir_stage stage)
{
	for (size_t i = 0; i < build->count; i++) {
		if (build->sources[i].stage == stage)
			return &build->sources[i];
	}
	return NULL;
}

static bool add_fixed_stage(struct build *build, bool wants_vertex, struct error *error)
{
	struct glsl_source source = build->sources[0];

	for (size_t i = 0; i < build->count; i++)
		wants_vertex &= build->sources[i].stage == IR_STAGE_FRAGMENT;
	source.default_version = 0;
	source.stage = wants_vertex ? IR_STAGE_VERTEX : IR_STAGE_FRAGMENT;
	source.text = wants_vertex ? fixed_vertex_text :
				     varyings_fixed_fragment(build->shaders, build->count);
	return !build->count || !source.text || add_source(build, source, error);
}

/* A failure is that of the latest version. */
static enum glsl_outcome compile_at_any_version(const struct build *build,
						const struct glsl_source *first,
						struct glsl_program *program, struct error *error)
{
	static const unsigned versions[] = { GLSL_LATEST, GLSL_QUICK, GLSL_LATEST };
	enum glsl_outcome outcome = GLSL_REFUSED;

	for (size_t i = build->version == GLSL_LATEST ? 0 : 1; i < ARRAY_SIZE(versions); i++) {
		outcome = glsl_compile_stage(build->shaders, build->count, first, versions[i],
					     program, error);
		if (outcome == GLSL_LINKED || strstr(error->text, " the limit "))
			break;
	}
	return outcome;
}

/* After a link error the other stages are still compiled, since a mistake in one comes first. */
static enum glsl_outcome compile_stages(const struct build *build, struct glsl_program *program,
					struct error *error)
{
	enum glsl_outcome outcome = GLSL_LINKED;

	for (unsigned stage = 0; outcome != GLSL_REFUSED && stage < IR_STAGE_COUNT; stage++) {
		const struct glsl_source *first = first_of_stage(build, stage);
		struct error own_error;
		enum glsl_outcome own =
			first ? compile_at_any_version(build, first, program, &own_error) :
				GLSL_LINKED;

		if (own > outcome) {
			outcome = own;
			*error = own_error;
		}
	}
	return outcome;
}

static bool finish_modules(const struct build *build, struct glsl_program *program,
			   struct error *error)
{
	enum ir_stage culprit = IR_STAGE_VERTEX;
	bool ok = glsl_assign_locations(build->shaders, build->count, program, &culprit, error);

	for (unsigned stage = 0; ok && stage < IR_STAGE_COUNT; stage++) {
		if (!program->spirv[stage].count)
			continue;
		culprit = stage;
		glsl_mark_precise(build->shaders, build->count, stage, program);
		if (glsl_indexes_after_call(program->spirv[stage].items,
					    program->spirv[stage].count))
			ok = error_set(
				error, ERROR_UNSUPPORTED,
				"needs out arguments that are both converted and indexed by a variable");
	}
	return ok || error_prefix(error, "%s:%u: ", first_of_stage(build, culprit)->path,
				  first_of_stage(build, culprit)->first_line);
}

enum glsl_outcome glsl_build(const struct glsl_source *sources, size_t count,
			     const struct glsl_options *options, struct glsl_program *program,
			     struct error *error)
{
	struct build build = {
		.sources = xcalloc(count + 1, sizeof(*build.sources)),
		.shaders = xcalloc(count + 1, sizeof(*build.shaders)),
		.version = glsl_wants_latest(sources, count) ? GLSL_LATEST : GLSL_QUICK,
	};
	enum glsl_outcome outcome = GLSL_REFUSED;
	bool ok = glsl_check_sources(sources, count, error);

	*program = (struct glsl_program){ 0 };
	for (size_t i = 0; ok && i < count; i++)
		ok = add_source(&build, sources[i], error);
	if (ok && add_fixed_stage(&build, options->fixed_vertex_stage, error))
		outcome = compile_stages(&build, program, error);
	if (outcome == GLSL_LINKED &&
	    (!glsl_check_rules(build.shaders, count, options->linkage, error) ||
	     !finish_modules(&build, program, error)))
		outcome = error->kind == ERROR_INPUT ? GLSL_LINK_ERROR : GLSL_REFUSED;

	if (outcome != GLSL_LINKED)
		glsl_program_free(program);
	for (size_t i = 0; i < build.count; i++) {
		program->reads_depth_mode |= glsl_reads_depth_mode(&build.shaders[i]);
		shader_free(&build.shaders[i]);
		free((char *)build.sources[i].text);
	}
	free(build.shaders);
	free(build.sources);
	return outcome;
}

bool glsl_compile(const struct glsl_source *sources, size_t count, struct glsl_program *program,
		  struct error *error)
{
	return glsl_build(sources, count, &(struct glsl_options){ 0 }, program, error) ==
	       GLSL_LINKED;
}

void glsl_insert_words(struct glsl_program *program, enum ir_stage stage, size_t at,
		       const uint32_t *words, size_t count)
{
	__auto_type module = &program->spirv[stage];

	if (!count)
		return;
	vec_reserve(module, module->count + count);
	memmove(module->items + at + count, module->items + at,
		(module->count - at) * sizeof(*words));
	memcpy(module->items + at, words, count * sizeof(*words));
	module->count += count;
}

void glsl_program_free(struct glsl_program *program)
{
	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
		vec_free(&program->spirv[stage]);
}
