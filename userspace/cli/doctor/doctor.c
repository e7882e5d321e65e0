// SPDX-License-Identifier: MIT
/* agxkit doctor: climbs the ladder, then times and probes. */
#include "cli/doctor/doctor.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/common/device.h"
#include "cli/common/json_report.h"
#include "cli/common/output.h"
#include "cli/doctor/functions.h"
#include "script/text.h"
#include "util/file.h"

#define DEFAULT_TIMEOUT_S 60
#define MAX_TIMEOUT_S 86400

struct doctor {
	struct cli_device_options device;
	struct doctor_child child;
	const char *archive;
	bool json, list, tables, is_child;
	doctor_steps all, chosen;
};

static void choose(struct doctor *doctor, const char *name)
{
	vec_foreach(step, &doctor->chosen) {
		if (!strcmp(step->name, name))
			return;
	}
	vec_foreach(step, &doctor->all) {
		if (!strcmp(step->name, name)) {
			vec_push(&doctor->chosen, *step);
			return;
		}
	}
	cli_usage_error("there is no step '%s'; --list names them", name);
}

static void take_timeout(void *to, char *text)
{
	unsigned *timeout_s = to;
	struct error ignored;

	if (!text_to_uint(text, timeout_s, &ignored) || *timeout_s - 1 >= MAX_TIMEOUT_S)
		cli_usage_error("--step-timeout takes 1 to %d seconds", MAX_TIMEOUT_S);
}

static void parse(struct doctor *doctor, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_OUTPUT("output", "FILE", CLI_OUTPUT_ARCHIVE, &doctor->archive,
			   "Write the archive here (default agxkit-doctor.tar.gz)", .letter = 'o'),
		{ "step-timeout", "SECONDS", "Give up on a step after this long (default 60)",
		  take_timeout, .to = &doctor->child.timeout_s },
		CLI_FLAG("no-capture", &doctor->child.no_capture, "Do not trace the steps"),
		CLI_FLAG("tables", &doctor->tables,
			 "Also dump the special functions' whole tables"),
		CLI_FLAG("list", &doctor->list, "List the steps, and run none"),
		CLI_FLAG("json", &doctor->json, "Print the report as JSON"),
		CLI_FLAG("child", &doctor->is_child, NULL),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "[STEP...]",
		.doc = "Tries the device rung by rung, explains the first failure, probes what the model assumes, and writes an archive for a bug report.\vOn hardware, probes that can fault or hang the GPU are skipped unless AGXKIT_DANGEROUS=1.",
		.options = options,
		.shared = &cli_device_argp,
		.shared_input = &doctor->device,
	};

	for (char **name = cli_parse(&syntax, argc, argv); *name; name++)
		choose(doctor, *name);
	if (doctor->is_child && (doctor->chosen.count != 1 || !doctor->device.device))
		cli_usage_error("--child takes a device and one step");

	bool takes_all = !doctor->chosen.count;

	vec_foreach(step, &doctor->all) {
		if (doctor_is_table(step) ? doctor->tables : takes_all)
			choose(doctor, step->name);
	}
}

/*
 * The other commands fall back to the model when there is no node. On a Mac that would hide the
 * very failure that the first rung explains.
 */
static char *choose_node(const struct cli_device_options *options)
{
	const char *named = options->device;
	bool wants_model = getenv(SIM_ENV_SESSION) || options->sim.model_option ||
			   (named && !strcmp(named, "model"));
	char *node = NULL;

	if (!wants_model && named)
		node = realpath(named, NULL) ?: xasprintf("%s", named);
	else if (!wants_model && cli_device_bound_node())
		node = xasprintf("%s", cli_device_bound_node());
	else if (!wants_model && access("/proc/device-tree/chosen/asahi,os-fw-version", F_OK) == 0)
		node = xasprintf("%s", SIM_NODE);
	return node ?: xasprintf("%s", cli_device_select(options));
}

/* In doubt it is hardware, which is the safe answer. */
static const char *backend_of(const char *node, bool *is_hardware)
{
	int fd = open(node, O_PATH | O_CLOEXEC);
	const char *backend = fd < 0 && !getenv(SIM_ENV_SESSION) ? "unknown: the node is missing" :
								   cli_device_backend(fd);

	*is_hardware = getenv("AGXKIT_ASSUME_HARDWARE") || cli_device_kind(fd) == CAPTURE_HARDWARE;
	if (fd >= 0)
		close(fd);
	return backend;
}

static bool is_skipped(const struct doctor_step *step, bool on_hardware)
{
	if (step->kind == DOCTOR_TIMING)
		return !on_hardware;
	return step->dangerous && on_hardware && !cli_device_allows_dangerous();
}

/*
 * A probe asks hardware a question, and another value is an answer, as is a fault that the probe
 * risks on purpose. Where the model runs, they mean that the model is not as its page says.
 */
static bool is_an_answer(const struct doctor_step *step, enum doctor_outcome outcome,
			 bool on_hardware)
{
	return on_hardware && step->kind == DOCTOR_PROBE &&
	       (outcome == DOCTOR_WRONG || (outcome == DOCTOR_FAULT && step->dangerous));
}

static const char *run_steps(struct doctor *doctor, struct doctor_report *report, bool on_hardware)
{
	const doctor_steps *steps = &doctor->chosen;
	bool failed = false, ran = false, guarded = false, from_the_bottom = true;

	vec_foreach(step, steps) {
		struct doctor_child child = doctor->child;

		child.no_capture |= doctor_is_table(step);
		from_the_bottom &= step->name == doctor->all.items[step - steps->items].name;
		doctor_report_start(report, step);

		enum doctor_outcome outcome = is_skipped(step, on_hardware) ?
						      DOCTOR_SKIP :
						      doctor_child_run(&child, step);

		doctor_report_outcome(report, step, outcome, from_the_bottom);
		ran |= outcome != DOCTOR_SKIP;
		guarded |= outcome == DOCTOR_SKIP && step->dangerous;
		if (outcome == DOCTOR_INTERRUPTED)
			return "interrupted";
		if (outcome == DOCTOR_PASS || outcome == DOCTOR_SKIP)
			continue;
		if (step->kind == DOCTOR_RUNG)
			return "fail";
		failed |= !is_an_answer(step, outcome, on_hardware);
		if (outcome == DOCTOR_TIMEOUT) {
			doctor_report_print(report,
					    "\nThe GPU may be hung, so the rest is left out.\n");
			break;
		}
	}
	if (guarded)
		doctor_report_print(
			report,
			"\nThe skipped probes can fault or hang the GPU. AGXKIT_DANGEROUS=1 runs them.\n");
	return failed ? "fail" : ran ? "pass" : "skip";
}

static enum cli_status examine(struct doctor *doctor)
{
	char *node = choose_node(&doctor->device);
	bool on_hardware;
	const char *backend = backend_of(node, &on_hardware), *result = NULL;
	struct doctor_report report;
	struct error error;

	doctor_child_catch_signals();

	bool is_stdout_taken = doctor->json || file_is_stdout(doctor->archive);
	bool ok = doctor_report_open(&report, doctor->archive, is_stdout_taken ? stderr : stdout,
				     backend, &error);

	if (ok) {
		doctor->child.node = node;
		doctor->child.folder = report.folder;
		doctor_report_print(&report, "device: %s (%s)\n\n", node, backend);
		result = run_steps(doctor, &report, on_hardware);
		doctor_report_print(&report, "\nresult: %s\n", result);
		ok = doctor_report_finish(&report, result, &error);
		if (doctor->json)
			puts(cli_json_text(report.json));
	}
	doctor_report_close(&report);
	free(node);
	if (!ok)
		return cli_report(&error);
	fprintf(stderr, "agxkit: wrote %s, for a bug report\n", doctor->archive);
	return !strcmp(result, "pass") ? CLI_PASS : !strcmp(result, "skip") ? CLI_SKIP : CLI_FAIL;
}

static enum cli_status doctor_main(int argc, char **argv)
{
	struct doctor doctor = {
		.archive = "agxkit-doctor.tar.gz",
		.child.timeout_s = DEFAULT_TIMEOUT_S,
		.all = doctor_steps_list(),
	};
	enum cli_status status = CLI_PASS;

	doctor_add_table_steps(&doctor.all);
	parse(&doctor, argc, argv);
	doctor.child.node = doctor.device.device;
	if (doctor.list) {
		vec_foreach(step, &doctor.all)
			printf("%-19s %s%s\n", step->name, step->summary,
			       step->dangerous       ? " (dangerous)" :
			       doctor_is_table(step) ? " (with --tables)" :
						       "");
	} else if (doctor.is_child) {
		status = doctor_child_main(&doctor.child, doctor.chosen.items);
	} else {
		status = examine(&doctor);
	}
	vec_free(&doctor.chosen);
	vec_free(&doctor.all);
	return status;
}

CLI_COMMAND("doctor", "try a device step by step, for a bug report", doctor_main);
