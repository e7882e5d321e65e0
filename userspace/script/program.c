// SPDX-License-Identifier: MIT
/* Builds a script's program, and checks whether it linked as the script expects. */
#include "compiler/compiler.h"
#include "script/runner.h"

bool runner_need_program(struct runner *runner, struct error *error)
{
	if (!runner->script->sources.count)
		return error_set(error, ERROR_UNSUPPORTED,
				 "needs fixed function, having no shaders");
	return runner->state.program || error_set(error, ERROR_INPUT, "the program did not link");
}

static bool run_link(struct runner *runner, const struct call *call, struct error *error)
{
	if (!call->variant)
		return runner_need_program(runner, error);
	if (!runner->script->sources.count)
		return error_set(error, ERROR_INPUT, "there are no shaders to link");
	return !runner->state.program ||
	       runner_fail(runner, call, "the program linked, but must not");
}

static bool expects_link_error(const struct script *script)
{
	vec_foreach(command, &script->commands) {
		if (command->type->run == run_link && command->type->variant)
			return true;
	}
	return false;
}

/* The first source of the first stage that the compiler refuses alone, or NULL. */
static const struct glsl_source *refused_source(const struct script *script,
						const struct pipe_spirv *modules)
{
	uint32_t tried = 0;

	vec_foreach(source, &script->sources) {
		const struct pipe_spirv *module = &modules[source->stage];
		struct error ignored;

		if (tried & BIT(source->stage))
			continue;
		tried |= BIT(source->stage);

		struct ir_shader *shader =
			spirv_to_ir(module->words, module->word_count, NULL, &ignored);

		if (!shader)
			return source;
		ir_shader_destroy(shader);
	}
	return NULL;
}

static enum glsl_outcome link_modules(struct runner *runner, const struct glsl_program *compiled,
				      struct error *error)
{
	const struct script *script = runner->script;
	struct pipe_spirv modules[IR_STAGE_COUNT];

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
		modules[stage] = (struct pipe_spirv){ compiled->spirv[stage].items,
						      compiled->spirv[stage].count };

	struct pipe_program *program =
		pipe_program_create(runner->context, modules, IR_STAGE_COUNT, error);

	if (program && program_link(program, error)) {
		runner->state.program = program;
		return GLSL_LINKED;
	}

	const struct glsl_source *refused = program ? NULL : refused_source(script, modules);

	pipe_program_destroy(program);
	error_prefix(error, "%s:%u: ", script->path,
		     (refused ?: script->sources.items)->first_line);
	return refused || error->kind != ERROR_INPUT ? GLSL_REFUSED : GLSL_LINK_ERROR;
}

/* As in piglit, only the linking of one whole program may fail as `link error` says. */
bool program_set_up(struct runner *runner, struct error *error)
{
	const struct script *script = runner->script;
	struct glsl_program compiled;

	if (!script->sources.count)
		return true;

	enum glsl_outcome outcome = glsl_build(script->sources.items, script->sources.count,
					       &script->glsl, &compiled, error);

	runner->reads_depth_mode = compiled.reads_depth_mode;
	if (outcome == GLSL_LINKED)
		outcome = link_modules(runner, &compiled, error);
	glsl_program_free(&compiled);
	return outcome == GLSL_LINKED ||
	       (outcome == GLSL_LINK_ERROR && script->glsl.linkage != GLSL_PROGRAM_PER_STAGE &&
		expects_link_error(script));
}

const struct command_type program_commands[] = {
	{ "link success", run_link, false },
	{ "link error", run_link, true },
	{ 0 },
};
