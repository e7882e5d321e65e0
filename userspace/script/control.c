// SPDX-License-Identifier: MIT
/* The commands that decide what runs when: display lists, barriers and flushes. */
#include "script/runner.h"

static bool is_check(const struct script_command *command)
{
	return text_matches(command->type->form,
			    "(agxkit |relative )?(probe|verify|active|link) .*");
}

/* A display list is a range of the script's commands. */
static bool run_new_list(struct runner *runner, const struct call *call, struct error *error)
{
	static const char *const modes[] = { "GL_COMPILE_AND_EXECUTE", "GL_COMPILE" };
	const struct script *script = runner->script;
	size_t end = runner->next_command;
	unsigned only_compile;

	if (!TEXT_CHOOSE(call->words[0], modes, &only_compile, error))
		return false;
	while (end < script->commands.count &&
	       !strstr(script->commands.items[end].type->form, "list"))
		end++;
	if (end == script->commands.count ||
	    strcmp(script->commands.items[end].type->form, "endlist") != 0)
		return error_set(error, ERROR_INPUT, "the next list command must be endlist");

	for (size_t i = runner->next_command; only_compile && i < end; i++) {
		if (is_check(&script->commands.items[i]))
			return error_set(error, ERROR_INPUT,
					 "the check on line %u would not run in this display list",
					 script->commands.items[i].line);
	}

	runner->list.first = runner->next_command;
	runner->list.end = end;
	if (only_compile)
		runner->next_command = end;
	return true;
}

static bool run_call_list(struct runner *runner, const struct call *call UNUSED,
			  struct error *error)
{
	if (!runner->list.first)
		return error_set(error, ERROR_INPUT, "there has been no newlist");

	size_t next = runner->next_command;
	bool ok = runner_run(runner, runner->list.first, runner->list.end, error);

	runner->next_command = next;
	return ok;
}

static bool run_delete_list(struct runner *runner, const struct call *call UNUSED,
			    struct error *error UNUSED)
{
	runner->list.end = runner->list.first;
	return true;
}

static bool run_nothing(struct runner *runner UNUSED, const struct call *call UNUSED,
			struct error *error UNUSED)
{
	return true;
}

static bool run_flush(struct runner *runner, const struct call *call UNUSED, struct error *error)
{
	return pipe_flush(runner->context, error);
}

static bool run_barrier(struct runner *runner, const struct call *call, struct error *error)
{
	for (size_t i = 0; i < call->count; i++) {
		if (!text_matches(call->words[i], "(GL_[A-Z_]+_BARRIER_BITS?|\\|)+"))
			return error_set(error, ERROR_INPUT, "'%.64s' is not a barrier bit",
					 call->words[i]);
	}
	return pipe_flush(runner->context, error);
}

const struct command_type control_commands[] = {
	{ "newlist MODE", run_new_list, 0 },  { "endlist", run_nothing, 0 },
	{ "calllist", run_call_list, 0 },     { "shade model smooth", run_nothing, 0 },
	{ "deletelist", run_delete_list, 0 }, { "memory barrier BITS...", run_barrier, 0 },
	{ "agxkit flush", run_flush, 0 },     { 0 },
};
