// SPDX-License-Identifier: MIT
/* agxkit query: asks one question about a capture. */
#include <errno.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/common/output.h"
#include "cli/common/progress.h"
#include "cli/common/query_options.h"
#include "util/alloc.h"
#include "util/file.h"

struct arguments {
	const char *paths[2], *png, *raw;
	bool json, each;
	struct query_settings settings;
	VEC(struct query_parameter) parameters;
	struct query_request request;
	uint64_t answers; /* so far, for --each */
};

static void show_progress(void *context UNUSED, const char *what, double fraction)
{
	if (fraction < 0)
		cli_progress("%s", what);
	else
		cli_progress("%s, %.0f%%", what, 100 * fraction);
}

static char *describe_queries(void)
{
	char *text = NULL;
	size_t size_B;
	FILE *out = open_memstream(&text, &size_B);

	if (!out)
		out_of_memory();
	fputs("Answers one query about a capture or a core dump, replaying it on the model as needed. "
	      "An event is SUBMIT[.COMMAND[.DRAW]], counting from 1, as in `agxkit query bug.agx state event=3.1.2`."
	      "\vThe queries, with their parameters:\n",
	      out);
	query_print_help(out);
	fclose(out);
	return text;
}

/* A file's name may have "=" in it, but the query's comes before the first parameter. */
static void take_operands(struct arguments *arguments, char **operands)
{
	size_t count = 0;

	while (operands[count])
		count++;
	if (count < 2)
		cli_usage_error(count ? "no query; try `summary` or `events`" : "no capture");

	size_t files = count > 2 && !strchr(operands[2], '=') && !query_exists(operands[1]) ? 2 : 1;

	memcpy(arguments->paths, operands, files * sizeof(*operands));
	arguments->request.name = operands[files];
	if (!query_exists(operands[files]))
		cli_usage_error("there is no query '%s'", operands[files]);
	for (char **operand = operands + files + 1; *operand; operand++) {
		char *equals = strchr(*operand, '=');

		if (!equals)
			cli_usage_error("a parameter is NAME=VALUE, not '%s'", *operand);
		*equals = '\0';
		vec_push(&arguments->parameters, (struct query_parameter){ *operand, equals + 1 });
	}
	arguments->request.parameters = arguments->parameters.items;
	arguments->request.parameter_count = arguments->parameters.count;
}

/* Only once all options are known, because with --each the name is a folder's. */
static void take_output(struct arguments *arguments)
{
	struct cli_output output = { &arguments->raw, CLI_OUTPUT_BYTES };

	if (arguments->png)
		output = (struct cli_output){ &arguments->png, CLI_OUTPUT_PNG };
	if (!*output.path || arguments->each)
		return;

	cli_take_output(&output, (char *)*output.path);
	for (size_t i = 0; i < ARRAY_SIZE(arguments->paths) && arguments->paths[i]; i++)
		cli_protect_input(arguments->paths[i]);
}

static void parse(struct arguments *arguments, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_FLAG("json", &arguments->json, "Print JSON"),
		CLI_TEXT("png", "FILE", &arguments->png, "Write a picture or a wireframe"),
		CLI_TEXT("raw", "FILE", &arguments->raw,
			 "Write memory's bytes, or a picture's values as doubles"),
		CLI_FLAG(
			"each", &arguments->each,
			"Answer for each draw or launch of the event, or of the whole capture. FILE is then a folder"),
		{ 0 },
	};
	char *doc = describe_queries();
	const struct cli_syntax syntax = {
		.operands = "CAPTURE [OTHER] QUERY [NAME=VALUE...]",
		.doc = doc,
		.options = options,
		.shared = &cli_query_argp,
		.shared_input = &arguments->settings,
	};

	take_operands(arguments, cli_parse(&syntax, argc, argv));
	if (arguments->json + !!arguments->png + !!arguments->raw > 1)
		cli_usage_error("choose one of --json, --png and --raw");
	take_output(arguments);
	arguments->request.format = arguments->json ? QUERY_JSON :
				    arguments->png  ? QUERY_PNG :
				    arguments->raw  ? QUERY_RAW :
						      QUERY_TEXT;
	arguments->request.progress = show_progress;
	free(doc);
}

static bool write_answer(const char *path, const struct query_answer *answer, struct error *error)
{
	cli_progress_clear();
	if (path)
		return file_replace_private(path, answer->bytes, answer->size_B, error);
	fwrite(answer->bytes, 1, answer->size_B, stdout);
	return true;
}

static bool write_in_folder(const char *folder, const char *event, const char *suffix,
			    const struct query_answer *answer, struct error *error)
{
	char *path = xasprintf("%s/%s.%s", folder, event, suffix);
	bool ok = !mkdir(folder, ACCESSPERMS) || errno == EEXIST ?
			  write_answer(path, answer, error) :
			  error_set(error, ERROR_FAILED, "%s: %m", folder);

	free(path);
	return ok;
}

/* As JSON, each answer is a line. */
static bool take_answer(void *context, const char *event, const struct query_answer *answer,
			struct error *error)
{
	struct arguments *arguments = context;
	const char *folder = arguments->png ?: arguments->raw;

	cli_progress_clear();
	if (!answer) {
		fflush(stdout);
		fprintf(stderr, "agxkit: event %s: %s\n", event, error->text);
		return true;
	}

	arguments->answers++;
	if (folder)
		return write_in_folder(folder, event, arguments->png ? "png" : "bin", answer,
				       error);
	if (arguments->json)
		printf("{\"event\":\"%s\",\"answer\":%.*s}\n", event, (int)answer->size_B - 1,
		       (const char *)answer->bytes);
	else
		printf("%sevent %s\n%.*s", arguments->answers > 1 ? "\n" : "", event,
		       (int)answer->size_B, (const char *)answer->bytes);
	return !ferror(stdout) || error_set(error, ERROR_FAILED, "standard output: %m");
}

static enum cli_status ask(struct query_session *session, struct arguments *arguments)
{
	struct query_answer answer = { 0 };
	struct error error;
	bool ok;

	if (arguments->each)
		ok = query_run_each(session, &arguments->request, take_answer, arguments, &error) &&
		     (arguments->answers ||
		      error_set(&error, ERROR_UNSUPPORTED, "no event has an answer"));
	else
		ok = query_run(session, &arguments->request, &answer, &error) &&
		     write_answer(arguments->png ?: arguments->raw, &answer, &error);
	free(answer.bytes);
	fflush(stdout);
	if (!ok || !query_finish(session, &error))
		return cli_report(&error);
	return answer.is_difference ? CLI_FAIL : CLI_PASS;
}

static enum cli_status query_main(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct error error;

	parse(&arguments, argc, argv);

	struct query_session *session =
		query_open(arguments.paths[0], arguments.paths[1], arguments.settings, &error);
	enum cli_status status = session ? ask(session, &arguments) : cli_report(&error);

	if (session)
		query_close(session);
	vec_free(&arguments.parameters);
	return status;
}

CLI_COMMAND("query", "show a capture's events, state, pictures, pixels and threads", query_main);
