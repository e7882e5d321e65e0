// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "capture/picture.h"
#include "cli/cli.h"
#include "cli/common/context.h"
#include "cli/common/json_report.h"
#include "cli/common/output.h"
#include "cli/common/progress.h"
#include "cli/common/verdict.h"
#include "script/script.h"

struct run {
	struct cli_context context;
	struct script_options options;
	const char *png;
	bool json;
	char **paths;
	unsigned path_count;
};

static void parse(struct run *run, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_OUTPUT("png", "OUT", CLI_OUTPUT_PNG, &run->png, "Save the last picture"),
		CLI_FLAG("wireframe", &run->options.wireframe, "Draw polygons as their edges"),
		CLI_FLAG("indirect", &run->options.indirect, "Make every draw an indirect one"),
		CLI_FLAG("json", &run->json, "Print the results as JSON"),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "FILE...",
		.doc = "Runs piglit .shader_test scripts on agxkit's own stack.\vThe exit status is 2 if a script is bad, else 1 if one failed, else 77 if all were skipped.",
		.options = options,
		.shared = &cli_context_argp,
		.shared_input = &run->context,
	};

	run->paths = cli_parse(&syntax, argc, argv);
	run->path_count = argv + argc - run->paths;
	run->options.want_picture = run->png;
	if (!run->path_count)
		cli_usage_error("name a script to run");
	if (run->png && run->path_count > 1)
		cli_usage_error("--png takes one script");
}

static bool save_png(const char *path, const struct script *script, uint8_t *rgba,
		     struct error *error)
{
	const struct picture picture = { script->width_px, script->height_px, (void *)rgba, false };

	return picture_save(&picture, true, path, error);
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

	cli_json_add_number(code, "shaders", size->shaders);
	cli_json_add_number(code, "instructions", size->instructions);
	cli_json_add_number(code, "half_registers", size->register_halves);
	json_object_object_add(entry, "code", code);
}

static enum cli_status run_and_report(struct run *run, const char *path, json_object *results)
{
	json_object *entry = json_object_new_object(), *messages = json_object_new_array();
	struct script_result result = { 0 };
	struct error error;
	bool finished = run_script(run, path, &result, &error);
	enum cli_status status = result.failures.count ? CLI_FAIL : CLI_PASS;

	cli_progress_clear();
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

	cli_json_add_text(entry, "file", path);
	cli_json_add_text(entry, "result", verdict);
	json_object_object_add(entry, "messages", messages);
	json_object_array_add(results, entry);
	if (!run->json) {
		printf("PIGLIT: {\"result\": \"%s\" }\n", verdict);
		fflush(stdout);
	}
	return status;
}

static enum cli_status run_main(int argc, char **argv)
{
	enum cli_status worst = CLI_SKIP;
	struct run run = { 0 };
	struct error error;

	parse(&run, argc, argv);
	if (!cli_context_open(&run.context, &error))
		return cli_report(&error);

	json_object *report = json_object_new_object(), *results = json_object_new_array();

	cli_json_add_text(report, "device", cli_device_backend(run.context.device.fd));
	json_object_object_add(report, "results", results);
	run.options.line = &cli_progress_line;
	for (unsigned i = 0; i < run.path_count; i++) {
		cli_progress("%u of %u scripts done", i, run.path_count);

		enum cli_status status = run_and_report(&run, run.paths[i], results);

		if (status != CLI_SKIP)
			worst = worst == CLI_SKIP ? status : MAX(worst, status);
	}
	gpu_device_close(&run.context.device);
	cli_json_add_findings(report);
	if (run.json)
		puts(cli_json_text(report));

	json_object_put(report);
	return worst;
}

CLI_COMMAND("run", "run piglit scripts on agxkit's own stack", run_main);
