// SPDX-License-Identifier: MIT
#include "cli/tess/tess.h"
#include "cli/common/verdict.h"

#include <json.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/common/context.h"
#include "cli/common/output.h"
#include "script/text.h"

struct tess {
	struct cli_context context;
	const char *domain, *spacing, *output, *outer, *inner, *svg, *batch;
	bool json;
	struct tess_mode mode;
	struct tess_levels levels;
};

bool tess_mode_read(struct tess_mode *mode, const char *domain, const char *spacing,
		    const char *output, struct error *error)
{
	static const char *const domains[] = { "isolines", "triangles", "quads" };
	static const char *const spacings[] = { "equal", "fractional_odd", "fractional_even" };
	const char *outputs[] = { "points", "lines", "cw", "ccw" };
	unsigned choices[3];

	if (!TEXT_CHOOSE(domain, domains, &choices[0], error))
		return error_prefix(error, "domain: ");
	if (!TEXT_CHOOSE(spacing, spacings, &choices[1], error))
		return error_prefix(error, "spacing: ");

	if (choices[0] == TESS_ISOLINES)
		outputs[TESS_CW] = outputs[TESS_CCW] = NULL;
	else
		outputs[TESS_LINES] = NULL;
	if (!TEXT_CHOOSE(output                      ?:
				 outputs[TESS_LINES] ?:
						       outputs[TESS_CW],
			 outputs, &choices[2], error))
		return error_prefix(error, "output of %s: ", domains[choices[0]]);

	*mode = (struct tess_mode){ choices[0], choices[1], choices[2] };
	return true;
}

static bool read_levels(const char *option, const char *list, float *levels, unsigned least,
			unsigned most, struct error *error)
{
	char *copy = list ? xasprintf("%s", list) : NULL, *rest = copy;
	unsigned count = 0;
	bool ok = true;

	while (ok && rest && count < most)
		ok = text_to_float(strsep(&rest, ","), &levels[count++], error);
	if (ok && (rest || count < least))
		ok = error_set(error, ERROR_INPUT,
			       "this domain takes at least %u levels, and at most %u", least, most);
	free(copy);
	return ok || error_prefix(error, "%s: ", option);
}

static bool check_options(struct tess *tess, struct error *error)
{
	if (tess->batch && (tess->domain || tess->spacing || tess->output || tess->outer ||
			    tess->inner || tess->svg))
		return error_set(error, ERROR_INPUT,
				 "--batch does not go with the options for one patch");
	if (tess->batch)
		return true;
	if (!tess->domain)
		return error_set(error, ERROR_INPUT, "give --domain and its levels, or --batch");

	/* Isolines, triangles and quads have 0, 1 and 2 inner levels, and two more outer ones. */
	return tess_mode_read(&tess->mode, tess->domain, tess->spacing ?: "equal", tess->output,
			      error) &&
	       read_levels("--outer", tess->outer, tess->levels.outer, tess->mode.domain + 2, 4,
			   error) &&
	       read_levels("--inner", tess->inner, tess->levels.inner, tess->mode.domain, 2, error);
}

static void parse(struct tess *tess, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_TEXT("domain", "D", &tess->domain, "isolines, triangles or quads"),
		CLI_TEXT("spacing", "S", &tess->spacing,
			 "equal (the default), fractional_odd or fractional_even"),
		CLI_TEXT("output", "O", &tess->output, "points, lines, cw or ccw, in D3D's terms"),
		CLI_TEXT("outer", "A,B,C,D", &tess->outer, "The outer levels"),
		CLI_TEXT("inner", "A,B", &tess->inner, "The inner levels"),
		CLI_OUTPUT("svg", "OUT", CLI_OUTPUT_SVG, &tess->svg, "Draw the patch"),
		CLI_TEXT("batch", "FILE", &tess->batch,
			 "Print counts and checksums for a table of patches"),
		CLI_FLAG("json", &tess->json, "Print the result as JSON"),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.doc = "Tessellates one patch on the device, and prints its points (u,v in 16.16 fixed point) and indices.",
		.options = options,
		.shared = &cli_context_argp,
		.shared_input = &tess->context,
	};
	struct error error;

	cli_parse(&syntax, argc, argv);
	if (!check_options(tess, &error))
		cli_usage_error("%s", error.text);
	if (tess->batch)
		cli_protect_input(tess->batch);
}

static void print_mesh(const struct tess_mesh *mesh)
{
	fputs("points", stdout);
	vec_foreach(point, &mesh->points)
		printf(" %u,%u", point->u, point->v);
	fputs("\nindices", stdout);
	vec_foreach(index, &mesh->indices)
		printf(" %u", *index);
	putchar('\n');
}

static void print_json(const struct tess_mesh *mesh)
{
	json_object *report = json_object_new_object();
	json_object *points = json_object_new_array(), *indices = json_object_new_array();

	vec_foreach(point, &mesh->points) {
		json_object *pair = json_object_new_array();

		json_object_array_add(pair, json_object_new_int64(point->u));
		json_object_array_add(pair, json_object_new_int64(point->v));
		json_object_array_add(points, pair);
	}
	vec_foreach(index, &mesh->indices)
		json_object_array_add(indices, json_object_new_int64(*index));
	json_object_object_add(report, "points", points);
	json_object_object_add(report, "indices", indices);
	cli_json_add_findings(report);
	puts(json_object_to_json_string(report));
	json_object_put(report);
}

/* A job that breaks a rule fails, so there is no mesh to go with them. */
static void print_findings(void)
{
	json_object *report = json_object_new_object();

	cli_json_add_findings(report);
	puts(json_object_to_json_string(report));
	json_object_put(report);
}

static bool run_patch(struct pipe_context *context, const struct tess *tess, struct error *error)
{
	struct tess_mode mode = tess->mode;
	struct pipe_tessellation written;
	struct tess_mesh mesh = { 0 };
	bool ok = pipe_tessellate(context, mode.domain, mode.spacing, mode.output, &tess->levels, 1,
				  &written, error) &&
		  tess_mesh_read(&mesh, &written, mode, 0, 1, error) &&
		  (!tess->svg || tess_mesh_save_svg(&mesh, mode, tess->svg, error));

	if (ok)
		(tess->json ? print_json : print_mesh)(&mesh);
	tess_mesh_free(&mesh);
	return ok;
}

static enum cli_status tess_main(int argc, char **argv)
{
	struct tess tess = { 0 };
	struct error error;

	parse(&tess, argc, argv);
	if (!cli_context_open(&tess.context, &error))
		return cli_report(&error);

	struct pipe_context *context =
		pipe_context_create(&tess.context.device, &tess.context.options, &error);
	bool ok = context && (tess.batch ? tess_batch(context, tess.batch, tess.json, &error) :
					   run_patch(context, &tess, &error));

	if (!ok && tess.json && error.kind == ERROR_FAILED)
		print_findings();
	if (context)
		pipe_context_destroy(context);
	gpu_device_close(&tess.context.device);
	return ok ? CLI_PASS : cli_report(&error);
}

CLI_COMMAND("tess", "tessellate patches on the device", tess_main);
