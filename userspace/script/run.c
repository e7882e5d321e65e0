// SPDX-License-Identifier: MIT
/* A run of a script, from set-up to tear-down. */
#include <stdarg.h>
#include <stdio.h>

#include "script/runner.h"

#define DEFAULT_TOLERANCE 0.01f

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

bool runner_run(struct runner *runner, size_t first, size_t end, struct error *error)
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

static bool set_up(struct runner *runner, struct error *error)
{
	const struct script *script = runner->script;

	if (!script->has_test)
		return error_set(error, ERROR_INPUT,
				 "%s:%u: the script ends with no [test] section", script->path,
				 script->line_count);
	if (!script->commands.count && !script->sources.count)
		return error_set(error, ERROR_INPUT,
				 "%s:%u: the script has neither shaders nor commands", script->path,
				 script->line_count);
	if (!program_set_up(runner, error))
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
	vec_free(&runner->uniform_blocks);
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
			.polygon_mode = options->wireframe ? G13_POLYGON_MODE_LINE : G13_POLYGON_MODE_FILL,
			.depth_func = G13_ZS_FUNC_LESS,
			.blend_src = PIPE_BLEND_ONE,
		},
		.read.target = &runner.window,
		.tolerance = { DEFAULT_TOLERANCE, DEFAULT_TOLERANCE, DEFAULT_TOLERANCE, DEFAULT_TOLERANCE },
		.indexed.index_size_B = sizeof(uint16_t),
		.indirect = options->indirect,
	};

	*result = (struct script_result){ 0 };

	bool ok = set_up(&runner, error) && runner_run(&runner, 0, script->commands.count, error) &&
		  finish(&runner, error);

	/* What was recorded before a skip may still fault. */
	if (!ok && error->kind == ERROR_UNSUPPORTED) {
		struct error fault;

		if (!pipe_flush(context, &fault)) {
			*error = fault;
			error_prefix(error, "%s: ", script->path);
		}
	}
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
