// SPDX-License-Identifier: MIT
#include <json.h>
#include <png.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/context.h"
#include "cli/run_progress.h"
#include "script/script.h"
#include "util/file.h"

struct run {
	struct cli_context context;
	struct script_options options;
	struct run_progress progress;
	const char *png;
	bool json;
	char **paths;
	int path_count;
};

enum {
	OPTION_PNG = 0x100,
	OPTION_JSON,
	OPTION_WIREFRAME,
	OPTION_INDIRECT,
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct run *run = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &run->context;
		return 0;
	case OPTION_PNG:
		run->png = argument;
		run->options.want_picture = true;
		return 0;
	case OPTION_JSON:
		run->json = true;
		return 0;
	case OPTION_WIREFRAME:
		run->options.wireframe = true;
		return 0;
	case OPTION_INDIRECT:
		run->options.indirect = true;
		return 0;
	case ARGP_KEY_ARGS:
		run->paths = state->argv + state->next;
		run->path_count = state->argc - state->next;
		if (run->png && run->path_count > 1)
			argp_error(state, "--png takes one script");
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "name a script to run");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "png", OPTION_PNG, "OUT", 0, "Save the last picture", 0 },
			{ "wireframe", OPTION_WIREFRAME, NULL, 0, "Draw polygons as their edges",
			  0 },
			{ "indirect", OPTION_INDIRECT, NULL, 0, "Make every draw an indirect one",
			  0 },
			{ "json", OPTION_JSON, NULL, 0, "Print the results as JSON", 0 },
			{ 0 },
		},
	.parser = parse,
	.args_doc = "FILE...",
	.doc = "Runs piglit .shader_test scripts on agxkit's own stack.\vThe exit status is 2 if a script is bad, else 1 if one failed, else 77 if all were skipped.",
	.children = (const struct argp_child[]){ { .argp = &cli_context_argp }, { 0 } },
};

static bool save_png(const char *path, const struct script *script, const uint8_t *rgba,
		     struct error *error)
{
	png_image image = {
		.version = PNG_IMAGE_VERSION,
		.width = script->width_px,
		.height = script->height_px,
		.format = PNG_FORMAT_RGBA,
	};
	png_int_32 bottom_up = -(png_int_32)PNG_IMAGE_ROW_STRIDE(image);
	png_alloc_size_t size_B = PNG_IMAGE_PNG_SIZE_MAX(image);
	void *png = xcalloc(size_B, 1);
	bool ok = png_image_write_to_memory(&image, png, &size_B, false, rgba, bottom_up, NULL) ?
			  file_replace(path, png, size_B, error) :
			  error_set(error, ERROR_FAILED, "%s: %s", path, image.message);

	free(png);
	return ok;
}

/* Each script has a context of its own, so that one's fault cannot touch the next. */
static bool run_script(struct run *run, const char *path, struct script_result *result,
		       struct error *error)
{
	struct pipe_context *context = NULL;
	struct script script;
	bool ok = script_read(&script, path, error) &&
		  (context = pipe_context_create(&run->context.device, &run->context.options,
						 error)) &&
		  script_run(&script, context, &run->options, result, error) &&
		  (!run->png || save_png(run->png, &script, result->rgba, error));

	if (context)
		pipe_context_destroy(context);
	script_free(&script);
	return ok;
}

static void report_dumps(const struct run *run, const struct script_result *result,
			 json_object *entry)
{
	json_object *dumps = json_object_new_array();

	vec_foreach(line, &result->dumps) {
		json_object_array_add(dumps, json_object_new_string(*line));
		if (!run->json)
			puts(*line);
	}
	if (result->dumps.count)
		json_object_object_add(entry, "dumps", dumps);
	else
		json_object_put(dumps);
}

static void report_code(const struct pipe_code_size *size, json_object *entry)
{
	json_object *code = json_object_new_object();

	json_object_object_add(code, "shaders", json_object_new_uint64(size->shaders));
	json_object_object_add(code, "instructions", json_object_new_uint64(size->instructions));
	json_object_object_add(code, "half_registers",
			       json_object_new_uint64(size->register_halves));
	json_object_object_add(entry, "code", code);
}

static enum cli_status run_and_report(struct run *run, const char *path, json_object *results)
{
	json_object *entry = json_object_new_object(), *messages = json_object_new_array();
	struct script_result result = { 0 };
	struct error error;
	bool finished = run_script(run, path, &result, &error);
	enum cli_status status = result.failures.count ? CLI_FAIL : CLI_PASS;

	run_progress_pause(&run->progress);
	report_dumps(run, &result, entry);
	report_code(&result.code, entry);
	vec_foreach(failure, &result.failures) {
		fprintf(stderr, "agxkit: %s\n", *failure);
		json_object_array_add(messages, json_object_new_string(*failure));
	}
	if (!finished) {
		enum cli_status stopped = cli_report(&error);

		status = stopped == CLI_SKIP && status == CLI_FAIL ? CLI_FAIL : stopped;
		json_object_array_add(messages, json_object_new_string(error.text));
	}
	script_result_free(&result);

	const char *verdict = status == CLI_PASS ? "pass" : status == CLI_SKIP ? "skip" : "fail";

	json_object_object_add(entry, "file", json_object_new_string(path));
	json_object_object_add(entry, "result", json_object_new_string(verdict));
	json_object_object_add(entry, "messages", messages);
	json_object_array_add(results, entry);
	if (!run->json) {
		printf("PIGLIT: {\"result\": \"%s\" }\n", verdict);
		fflush(stdout);
	}
	run_progress_next(&run->progress);
	return status;
}

static enum cli_status run_main(int argc, char **argv)
{
	enum cli_status worst = CLI_SKIP;
	struct run run = { 0 };
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &run);
	if (!cli_context_open(&run.context, &error))
		return cli_report(&error);

	json_object *report = json_object_new_object(), *results = json_object_new_array();

	json_object_object_add(report, "device",
			       json_object_new_string(cli_device_backend(run.context.device.fd)));
	json_object_object_add(report, "results", results);
	run_progress_begin(&run.progress, run.path_count);
	run.options.line = &run.progress.line;
	for (int i = 0; i < run.path_count; i++) {
		enum cli_status status = run_and_report(&run, run.paths[i], results);

		if (status != CLI_SKIP)
			worst = worst == CLI_SKIP ? status : MAX(worst, status);
	}
	if (run.json)
		puts(json_object_to_json_string_ext(
			report, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_NOSLASHESCAPE));

	json_object_put(report);
	gpu_device_close(&run.context.device);
	return worst;
}

CLI_COMMAND("run", "run piglit scripts on agxkit's own stack", run_main);
