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
	if (!runner->state.program)
		return true;

	const char *rules = runner->script->separate_stages ?
				    "separable programs" :
				    glsl_unchecked_rules(runner->script->sources.items,
							 runner->script->sources.count);

	if (rules)
		return error_set(error, ERROR_UNSUPPORTED, "needs a linker that checks %s", rules);
	return runner_fail(runner, call, "the program linked, but must not");
}

static bool expects_link_error(const struct script *script)
{
	vec_foreach(command, &script->commands) {
		if (command->type->run == run_link && command->type->variant)
			return true;
	}
	return false;
}

/* The start of the first stage that the compiler refuses alone, or else of the first of all. */
static unsigned line_to_blame(const struct script *script, const struct pipe_spirv *modules)
{
	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		vec_foreach(source, &script->sources) {
			if (source->stage != stage)
				continue;

			struct error ignored;
			struct ir_shader *shader = spirv_to_ir(
				modules[stage].words, modules[stage].word_count, NULL, &ignored);

			if (!shader)
				return source->first_line;
			ir_shader_destroy(shader);
			break;
		}
	}
	return script->sources.items[0].first_line;
}

static bool build_program(struct runner *runner, struct error *error)
{
	const struct script *script = runner->script;
	struct pipe_spirv modules[IR_STAGE_COUNT];
	struct glsl_program program = { 0 };

	if (!glsl_compile(script->sources.items, script->sources.count, &program, error)) {
		if (script->separate_stages && strstr(error->text, GLSL_UNMATCHED_INPUT))
			error_set(
				error, ERROR_UNSUPPORTED,
				"%s:%u: needs separate programs, whose inputs need no output of their name",
				script->path, script->sources.items[0].first_line);
		return false;
	}
	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
		modules[stage] = (struct pipe_spirv){ program.spirv[stage].items,
						      program.spirv[stage].count };
	runner->state.program =
		pipe_program_create(runner->context, modules, IR_STAGE_COUNT, error);
	if (!runner->state.program)
		error_prefix(error, "%s:%u: ", script->path, line_to_blame(script, modules));
	glsl_program_free(&program);
	if (runner->state.program && !program_link(runner->state.program, error)) {
		pipe_program_destroy(runner->state.program);
		runner->state.program = NULL;
		error_prefix(error, "%s:%u: ", script->path, script->sources.items[0].first_line);
	}
	return runner->state.program;
}

bool program_set_up(struct runner *runner, struct error *error)
{
	return !runner->script->sources.count || build_program(runner, error) ||
	       (error->kind == ERROR_INPUT && expects_link_error(runner->script));
}

const struct command_type program_commands[] = {
	{ "link success", run_link, false },
	{ "link error", run_link, true },
	{ 0 },
};
