// SPDX-License-Identifier: MIT
/* Builds a script's program and runs its commands. */
#include <stdarg.h>
#include <stdio.h>

#include "compiler/compiler.h"
#include "script/runner.h"

#define DEFAULT_TOLERANCE 0.01f

bool runner_need_program(struct runner *runner, struct error *error)
{
	if (!runner->script->sources.count)
		return error_set(error, ERROR_UNSUPPORTED,
				 "needs fixed function, having no shaders");
	return runner->state.program || error_set(error, ERROR_INPUT, "the program did not link");
}

bool runner_fail(struct runner *runner, const struct call *call, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	vec_push(&runner->result->failures,
		 xasprintf("%s:%u: %s", runner->script->path, call->line, text));
	return true;
}

void runner_forget_pixels(struct runner *runner)
{
	free(runner->pixels);
	runner->pixels = NULL;
}

static void drop_buffer(struct runner *runner, struct gpu_buffer *buffer)
{
	if (buffer)
		pipe_buffer_destroy(runner->context, buffer);
}

bool runner_new_buffer(struct runner *runner, struct gpu_buffer **buffer, const void *data,
		       uint64_t size_B, struct error *error)
{
	if (size_B == 0 || size_B > MAX_BUFFER_B)
		return error_set(error, ERROR_INPUT, "a buffer must have 1 to %u bytes",
				 MAX_BUFFER_B);
	drop_buffer(runner, *buffer);
	*buffer = pipe_buffer_create(runner->context, data, size_B, error);
	return *buffer;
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

	runner->list.first = runner->next_command;
	runner->list.end = end;
	if (only_compile)
		runner->next_command = end;
	return true;
}

static bool run_commands(struct runner *runner, size_t first, size_t end, struct error *error)
{
	const struct script *script = runner->script;

	for (runner->next_command = first; runner->next_command < end;) {
		const struct script_command *command =
			&script->commands.items[runner->next_command++];
		struct call call = {
			.variant = command->type->variant,
			.line = command->line,
			.words = script->arguments.items + command->first_argument,
			.values = script->values.items + command->first_argument,
			.count = command->argument_count,
		};

		if (runner->options->line)
			*runner->options->line = command->line;
		if (!command->type->run(runner, &call, error))
			return error_prefix(error, "%s:%u: ", script->path, command->line);
	}
	return true;
}

static bool run_call_list(struct runner *runner, const struct call *call UNUSED,
			  struct error *error)
{
	size_t next = runner->next_command;
	bool ok = run_commands(runner, runner->list.first, runner->list.end, error);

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

const struct command_type control_commands[] = {
	{ "link success", run_link, false },  { "link error", run_link, true },
	{ "newlist MODE", run_new_list, 0 },  { "endlist", run_nothing, 0 },
	{ "calllist", run_call_list, 0 },     { "shade model smooth", run_nothing, 0 },
	{ "deletelist", run_delete_list, 0 }, { "memory barrier BITS...", run_flush, 0 },
	{ "agxkit flush", run_flush, 0 },     { 0 },
};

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

static bool set_up(struct runner *runner, struct error *error)
{
	const struct script *script = runner->script;

	if (!script->has_test)
		return error_set(error, ERROR_INPUT,
				 "%s:%u: the script ends with no [test] section", script->path,
				 script->line_count);
	if (script->sources.count && !build_program(runner, error) &&
	    !(error->kind == ERROR_INPUT && expects_link_error(script)))
		return false;
	if (runner->state.program && !vertices_set_up(runner, error))
		return error_prefix(error, "%s:%u: ", script->path, script->vertices.line);
	if ((runner->state.program && !uniform_blocks_set_up(runner, error)) ||
	    !pipe_target_create(runner->context, &runner->window, script->width_px,
				script->height_px, 1, error))
		return error_prefix(error, "%s: ", script->path);
	return blocks_set_up(runner, error);
}

static bool finish(struct runner *runner, struct error *error)
{
	const struct script *script = runner->script;
	bool ok = pipe_flush(runner->context, error);

	if (ok && runner->options->want_picture) {
		runner->result->rgba = xcalloc((size_t)script->width_px * script->height_px, 4);
		ok = pipe_read_colour(runner->context, &runner->window, 0, runner->result->rgba,
				      error);
	}
	return ok || error_prefix(error, "%s: ", script->path);
}

static void drop_slices(struct runner *runner, const struct pipe_slice *slices, size_t count)
{
	for (size_t i = 0; i < count; i++)
		drop_buffer(runner, slices[i].buffer);
}

static void tear_down(struct runner *runner)
{
	struct pipe_state *state = &runner->state;

	drop_slices(runner, state->bindings.uniform_buffers, PIPE_MAX_BINDINGS);
	drop_slices(runner, state->bindings.storage_buffers, PIPE_MAX_BINDINGS);
	drop_slices(runner, state->bindings.atomic_buffers, PIPE_MAX_BINDINGS);
	drop_slices(runner, state->xfb.buffers, PIPE_MAX_XFB_BUFFERS);
	drop_buffer(runner, state->edge_flags.slice.buffer);
	drop_buffer(runner, runner->indexed.indices.buffer);
	drop_buffer(runner, runner->scratch.buffer);
	drop_buffer(runner, runner->xfb_counters);
	drop_buffer(runner, runner->vertices);
	overrides_tear_down(runner);
	blocks_tear_down(runner);

	for (unsigned unit = 0; unit < PIPE_MAX_TEXTURES; unit++) {
		if (runner->textures[unit].colour.memory)
			pipe_target_destroy(runner->context, &runner->textures[unit]);
	}
	if (runner->window.colour.memory)
		pipe_target_destroy(runner->context, &runner->window);
	if (state->program)
		pipe_program_destroy(state->program);
	vec_free(&runner->blocks);
	runner_forget_pixels(runner);
}

bool script_run(const struct script *script, struct pipe_context *context,
		const struct script_options *options, struct script_result *result,
		struct error *error)
{
	struct runner runner = {
		.script = script,
		.options = options,
		.result = result,
		.context = context,
		.state = {
			.target = &runner.window,
			.default_levels = { { 1, 1, 1, 1 }, { 1, 1 } },
			.viewport = { .width = script->width_px, .height = script->height_px },
			.wireframe = options->wireframe,
			.depth_func = G13_ZS_FUNC_LESS,
			.blend_src = PIPE_BLEND_ONE,
		},
		.read.target = &runner.window,
		.tolerance = { DEFAULT_TOLERANCE, DEFAULT_TOLERANCE, DEFAULT_TOLERANCE, DEFAULT_TOLERANCE },
		.indexed.index_size_B = sizeof(uint16_t),
		.indirect = options->indirect,
	};

	*result = (struct script_result){ 0 };

	bool ok = set_up(&runner, error) &&
		  run_commands(&runner, 0, script->commands.count, error) && finish(&runner, error);

	if (runner.state.program)
		result->code = pipe_program_code_size(runner.state.program);
	tear_down(&runner);
	return ok;
}

void script_result_free(struct script_result *result)
{
	vec_foreach(failure, &result->failures)
		free(*failure);
	vec_free(&result->failures);
	vec_foreach(line, &result->dumps)
		free(*line);
	vec_free(&result->dumps);
	free(result->rgba);
}
