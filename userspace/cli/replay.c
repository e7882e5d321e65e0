// SPDX-License-Identifier: MIT
/* agxkit replay: runs a capture again, on any device. */
#include <inttypes.h>
#include <sys/stat.h>

#include "capture/replay.h"
#include "cli/cli.h"
#include "cli/common/capture.h"
#include "cli/common/device.h"
#include "cli/common/json_report.h"
#include "cli/common/progress.h"
#include "cli/common/verdict.h"
#include "shared/vagx_chip.h"
#include "sim/findings.h"
#include "sim/rules.h"

#define MAX_REMARKS 20

struct arguments {
	const char *path, *folder;
	struct cli_submits submits;
	bool flip, json, is_whole, has_breach;
	struct cli_device_options device;
	struct replay replay;
	uint64_t pictures, remarks;
};

/* No option undoes another, in whatever order they come. */
static void ask_for(struct replay *replay, enum replay_comparison comparison)
{
	replay->comparison = MAX(replay->comparison, comparison);
}

static void take_verify(void *to, char *text UNUSED)
{
	ask_for(to, REPLAY_COMPARE_BY_DEVICE);
}

static void take_exact(void *to, char *text UNUSED)
{
	ask_for(to, REPLAY_COMPARE_BYTES);
}

static void take_attachments_only(void *to, char *text UNUSED)
{
	ask_for(to, REPLAY_COMPARE_ATTACHMENTS);
}

static void take_tolerance(void *to, char *text)
{
	struct replay *replay = to;
	char *end;

	ask_for(replay, REPLAY_COMPARE_TOLERANT);
	replay->tolerance = strtod(text, &end);
	if (end == text || *end || !(replay->tolerance >= 0 && replay->tolerance <= UINT8_MAX))
		cli_usage_error("--tolerance takes a number from 0 to 255, not '%s'", text);
}

static void parse(struct arguments *arguments, int argc, char **argv)
{
	struct replay *replay = &arguments->replay;
	const struct cli_option options[] = {
		{ "verify", NULL,
		  "Stop at the first submit whose result differs from the recording in any byte; between two devices, attachments have a tolerance",
		  take_verify, .to = replay },
		{ "exact", NULL, "Verify with no tolerance, on any device", take_exact,
		  .to = replay },
		{ "tolerance", "N", "Verify, letting attachments differ by N/255 (default 2)",
		  take_tolerance, .to = replay },
		{ "attachments-only", NULL, "Verify attachments and fences, but no other memory",
		  take_attachments_only, .to = replay },
		CLI_TEXT("png", "FOLDER", &arguments->folder,
			 "Write each render's attachments there"),
		CLI_FLAG("flip", &arguments->flip,
			 "Put the first row at the bottom, as OpenGL does"),
		{ "submit", "N[-M]", "Run only these submits, counting from 1", cli_take_submits,
		  .to = &arguments->submits },
		CLI_FLAG("json", &arguments->json, "Print the result as JSON"),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "FILE",
		.doc = "Runs a capture's submits again, each from the recorded memory.",
		.options = options,
		.shared = &cli_device_argp,
		.shared_input = &arguments->device,
	};

	arguments->path = cli_one_file(cli_parse(&syntax, argc, argv), "no capture to replay");
}

static void remark(void *context, const struct submit *submit, const char *text)
{
	struct arguments *arguments = context;

	cli_progress_clear();
	if (++arguments->remarks <= MAX_REMARKS)
		fprintf(stderr, "agxkit: submit %" PRIu64 ": %s\n", submit->number, text);
	if (arguments->remarks == MAX_REMARKS + 1)
		fputs("agxkit: further remarks are left out\n", stderr);
}

static bool save_attachment(void *context, const struct submit *submit,
			    const struct attachment *attachment, struct error *error)
{
	struct arguments *arguments = context;
	char *path = xasprintf("%s/submit%04" PRIu64 "-%s.png", arguments->folder, submit->number,
			       attachment->name);
	struct picture picture;
	bool ok = true;

	if (attachment_draw(attachment, mirror_replayed(submit->vm), &picture, error)) {
		ok = picture_save(&picture, arguments->flip, path, error);
		arguments->pictures++;
	} else {
		error_prefix(error, "%s has no picture: ", attachment->name);
		remark(context, submit, error->text);
	}
	free(picture.pixels);
	free(path);
	return ok;
}

/*
 * Shaders are built for a chip, and may rely on soft faults.
 * False if the file is bad before its first submit, so that there is nothing to replay.
 */
static bool take_recorded_settings(const char *path, struct sim_settings *settings,
				   struct error *error)
{
	const struct drm_asahi_params_global *params;
	struct capture_event event = { 0 };
	struct cli_capture capture;
	bool ok = true;

	if (!cli_capture_preview(&capture, path, error))
		return false;
	while (ok && event.type != CAPTURE_END && !event.submit && !capture.reader.has_device)
		ok = capture_next(&capture.reader, &event, error);
	ok = ok || capture.reader.submit.number;

	params = &capture.reader.device.params;
	sim_settings_inherit(settings);
	settings->plain_bodies = !(capture.reader.header.flags & CAPTURE_MODEL_ENCODES);
	settings->soft_faults |= params->features & DRM_ASAHI_FEATURE_SOFT_FAULTS;
	if (!settings->chip && vagx_chip_find(params))
		settings->chip = 1 + (vagx_chip_find(params) - vagx_chips);
	cli_capture_close(&capture);
	return ok;
}

static bool open_device(struct arguments *arguments, struct gpu_device *device, struct error *error)
{
	struct cli_sim_options *sim = &arguments->device.sim;

	if (!take_recorded_settings(arguments->path, &sim->settings, error))
		return false;
	sim->settings.repeatable = true;

	/* A capture leaves out pages of zeros, whether or not the program wrote them. */
	sim->settings.waived |= RULE_BIT(RULE_UNWRITTEN_PAGE);

	/* This process already has the enclosing run's settings, so it must start again. */
	if (getenv(SIM_ENV_SESSION) && !sim->model_option)
		sim->model_option = "soft-faults";
	if (!gpu_device_open(device, cli_device_select(&arguments->device), error))
		return false;
	arguments->replay.backend = cli_device_kind(device->fd);

	/* The shim has its own copy of these. Ours is for the breaches that the capture tells of.
	 */
	if (arguments->replay.backend == CAPTURE_MODEL) {
		sim_settings_inherit(&sim->settings);
		sim_rules_configure(&sim->settings);
		findings_attach(findings_map(getenv(SIM_ENV_SESSION)), sim_settings_run());
	}
	return true;
}

static void compare_devices(const struct capture_device *recorded, const struct gpu_device *device)
{
	if (recorded->params.chip_id != device->params.chip_id)
		fprintf(stderr,
			"agxkit: it was recorded on chip %#x, and this is %#x: its launches, atomics and scratch memory may not suit\n",
			recorded->params.chip_id, device->params.chip_id);
	if (recorded->params.features & ~device->params.features & DRM_ASAHI_FEATURE_SOFT_FAULTS)
		fputs("agxkit: it was recorded with soft faults, which this device has off\n",
		      stderr);
}

static void take_note(struct arguments *arguments, uint64_t submits_before, const char *text)
{
	cli_progress_clear();
	if (arguments->remarks++ < MAX_REMARKS) {
		fputs("agxkit: the recording says: ", stderr);
		print_escaped(stderr, text);
		fputc('\n', stderr);
	}
	if (arguments->replay.backend == CAPTURE_MODEL &&
	    submits_before >= arguments->submits.first)
		arguments->has_breach |= sim_repeat_breach(text);
}

static bool run(struct arguments *arguments, struct cli_capture *capture,
		const struct gpu_device *device, struct error *error)
{
	const struct capture_reader *reader = &capture->reader;
	struct capture_event event = { 0 };
	bool has_compared_devices = false;

	while (event.type != CAPTURE_END && !arguments->replay.difference.submit &&
	       reader->submit.number < arguments->submits.last) {
		if (!cli_capture_next(capture, &event, true, error))
			return false;
		if (event.type == CAPTURE_DEVICE && !has_compared_devices) {
			compare_devices(&reader->device, device);
			has_compared_devices = true;
		} else if (event.type == CAPTURE_NOTE) {
			take_note(arguments, reader->submit.number, event.text);
		} else if (event.submit && event.submit->number < arguments->submits.first) {
			replay_skip(reader);
		} else if (event.submit &&
			   !replay_submit(&arguments->replay, reader, event.submit, error)) {
			return false;
		}
	}
	return cli_capture_finish(capture, arguments->submits.first, error);
}

static enum cli_status verdict(const struct arguments *arguments, const char **reason)
{
	const struct replay *replay = &arguments->replay;

	*reason = replay->difference.submit ? "a submit differs" :
		  replay->failures          ? "a job failed" :
		  arguments->has_breach     ? "the program broke a rule while it was recorded" :
		  !arguments->is_whole      ? "the capture is not whole" :
		  replay->not_compared      ? "not every submit could be compared" :
					      NULL;
	if (*reason)
		return CLI_FAIL;
	if (!replay->submits)
		*reason = replay->comparison ? "no submit could be compared" : "no submit was run";
	else if (replay->comparison == REPLAY_COMPARE_ATTACHMENTS && !replay->attachments)
		*reason = "no attachment could be compared";
	return *reason ? CLI_SKIP : CLI_PASS;
}

static void print_json(const struct arguments *arguments, const char *picture)
{
	const struct replay *replay = &arguments->replay;
	const struct replay_difference *difference = &replay->difference;
	json_object *report = json_object_new_object(), *found = NULL;
	const char *reason;
	enum cli_status status = verdict(arguments, &reason);

	cli_json_add_text(report, "result",
			  !status            ? "pass" :
			  status == CLI_SKIP ? "skip" :
					       "fail");
	json_object_object_add(report, "reason", reason ? json_object_new_string(reason) : NULL);
	json_object_object_add(report, "whole", json_object_new_boolean(arguments->is_whole));
	cli_json_add_text(report, "device", capture_backend_name(replay->backend));
	cli_json_add_number(report, "submits", replay->submits);
	cli_json_add_number(report, "failed", replay->failures);
	cli_json_add_number(report, "compared", replay->compared);
	cli_json_add_number(report, "not_compared", replay->not_compared);
	json_object_object_add(report, "exact", json_object_new_boolean(replay->compared_bytes));
	cli_json_add_number(report, "attachments", replay->attachments);
	cli_json_add_number(report, "pictures", arguments->pictures);
	if (difference->submit) {
		found = json_object_new_object();
		cli_json_add_number(found, "submit", difference->submit);
		cli_json_add_number(found, "address", difference->address);
		cli_json_add_text(found, "text", difference->text);
		json_object_object_add(found, "picture",
				       picture ? json_object_new_string(picture) : NULL);
	}
	json_object_object_add(report, "difference", found);
	cli_json_add_findings(report);
	puts(cli_json_text(report));
	json_object_put(report);
}

static void print_text_report(const struct arguments *arguments, const char *picture)
{
	const struct replay *replay = &arguments->replay;

	if (replay->difference.submit) {
		printf("submit %" PRIu64 " differs: %s\n", replay->difference.submit,
		       replay->difference.text);
		if (picture)
			printf("  %s shows the recording, the replay and where they differ\n",
			       picture);
		return;
	}
	printf("submits: %" PRIu64 " run, %" PRIu64 " failed", replay->submits, replay->failures);
	if (replay->compared && replay->compared_bytes)
		printf(", %" PRIu64 " identical to the recording", replay->compared);
	else if (replay->comparison)
		printf(", %" PRIu64 " compared; attachments: %" PRIu64 " within %g/255",
		       replay->compared, replay->attachments, replay->tolerance);
	if (replay->ignored)
		printf("; submits with other bytes that differ: %" PRIu64, replay->ignored);
	else if (replay->compared && !replay->compared_bytes)
		printf("; other bytes: identical");
	if (replay->not_compared)
		printf("; not compared: %" PRIu64, replay->not_compared);
	if (arguments->folder)
		printf("; pictures: %" PRIu64, arguments->pictures);
	putchar('\n');
}

static enum cli_status report(const struct arguments *arguments)
{
	const struct replay *replay = &arguments->replay;
	const struct picture *picture = &replay->difference.picture;
	char *path = xasprintf("%s/submit%04" PRIu64 "-difference.png", arguments->folder ?: ".",
			       replay->difference.submit);
	struct error error;
	bool is_saved = picture->pixels && picture_save(picture, arguments->flip, path, &error);

	(arguments->json ? print_json : print_text_report)(arguments, is_saved ? path : NULL);
	if (picture->pixels && !is_saved)
		cli_report(&error);
	free(path);

	const char *reason;
	enum cli_status status = verdict(arguments, &reason);

	fflush(stdout);
	if (reason && !replay->failures && !replay->difference.submit)
		fprintf(stderr, "agxkit: no pass: %s\n", reason);
	return status;
}

static enum cli_status replay_main(int argc, char **argv)
{
	struct arguments arguments = { .submits.last = UINT64_MAX,
				       .replay.tolerance = REPLAY_DEFAULT_TOLERANCE };
	struct replay *replay = &arguments.replay;
	struct gpu_device device;
	struct memory_mirror mirror = mirror_on(&device);
	struct cli_capture capture;
	struct error error;

	parse(&arguments, argc, argv);
	replay->may_run_failures = cli_device_allows_dangerous();
	replay->show = arguments.folder ? save_attachment : NULL;
	replay->remark = remark;
	replay->context = &arguments;
	if (!open_device(&arguments, &device, &error) ||
	    !cli_capture_open(&capture, arguments.path, &mirror, &error))
		return cli_report(&error);

	bool ok = (!arguments.folder || mkdir(arguments.folder, ACCESSPERMS) == 0 ||
		   errno == EEXIST || error_set(&error, ERROR_INPUT, "%s: %m", arguments.folder)) &&
		  run(&arguments, &capture, &device, &error);

	arguments.is_whole = ok && capture.is_whole;
	cli_capture_close(&capture);
	gpu_device_close(&device);

	enum cli_status status = ok ? report(&arguments) : cli_report(&error);

	free(replay->difference.picture.pixels);
	return status;
}

CLI_COMMAND("replay", "run a capture again, and compare the results", replay_main);
