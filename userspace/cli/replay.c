// SPDX-License-Identifier: MIT
/* agxkit replay: runs a capture again, on any device. */
#include <inttypes.h>
#include <json-c/json.h>
#include <sys/stat.h>

#include "capture/replay.h"
#include "cli/capture.h"
#include "cli/cli.h"
#include "cli/device.h"
#include "kernel/vagx_validate.h"

#define MAX_REMARKS 20

struct arguments {
	const char *path, *folder;
	uint64_t first_submit, last_submit;
	bool flip, json;
	struct cli_device_options device;
	struct replay replay;
	uint64_t pictures, remarks;
};

enum {
	OPTION_VERIFY = 0x100,
	OPTION_EXACT,
	OPTION_TOLERANCE,
	OPTION_PNG,
	OPTION_FLIP,
	OPTION_SUBMIT,
	OPTION_JSON,
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct replay *replay = &arguments->replay;
	char *end;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->device;
		return 0;
	case OPTION_VERIFY:
		replay->comparison = replay->comparison ?: REPLAY_COMPARE_BY_DEVICE;
		return 0;
	case OPTION_EXACT:
		replay->comparison = REPLAY_COMPARE_BYTES;
		return 0;
	case OPTION_TOLERANCE:
		replay->comparison = REPLAY_COMPARE_ATTACHMENTS;
		replay->tolerance = strtod(text, &end);
		if (end == text || *end ||
		    !(replay->tolerance >= 0 && replay->tolerance <= UINT8_MAX))
			argp_error(state, "--tolerance takes a number from 0 to 255, not '%s'",
				   text);
		return 0;
	case OPTION_PNG:
		arguments->folder = text;
		return 0;
	case OPTION_FLIP:
		arguments->flip = true;
		return 0;
	case OPTION_SUBMIT:
		cli_parse_submits(state, text, &arguments->first_submit, &arguments->last_submit);
		return 0;
	case OPTION_JSON:
		arguments->json = true;
		return 0;
	case ARGP_KEY_ARG:
		if (arguments->path)
			argp_error(state, "it takes one file");
		arguments->path = text;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "no capture to replay");
		return EINVAL;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "verify", OPTION_VERIFY,
			  .doc = "Stop at the first submit whose result differs from the recording: in any byte from the model to the model, and otherwise in an attachment" },
			{ "exact", OPTION_EXACT, .doc = "Verify every byte, on any device" },
			{ "tolerance", OPTION_TOLERANCE, "N",
			  .doc = "Verify attachments, to within N/255 (default 2)" },
			{ "png", OPTION_PNG, "FOLDER",
			  .doc = "Write each render's attachments there" },
			{ "flip", OPTION_FLIP,
			  .doc = "Put the first row at the bottom, as OpenGL does" },
			{ "submit", OPTION_SUBMIT, "N[-M]",
			  .doc = "Run only these submits, counting from 1" },
			{ "json", OPTION_JSON, .doc = "Print the result as JSON" },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "FILE",
	.doc = "Runs a capture's submits again, each from the recorded memory.",
	.children = (const struct argp_child[]){ { .argp = &cli_device_argp }, { 0 } },
};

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

/* Shaders are built for a chip, and may rely on soft faults. Only a file can be read twice. */
static void take_recorded_settings(const char *path, struct sim_settings *settings)
{
	const struct drm_asahi_params_global *params;
	struct capture_event event = { 0 };
	struct cli_capture capture;
	struct error ignored;
	struct stat info;

	if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) ||
	    !cli_capture_open(&capture, path, NULL, &ignored))
		return;
	while (event.type != CAPTURE_END && !capture.reader.has_device &&
	       capture_next(&capture.reader, &event, &ignored))
		;

	params = &capture.reader.device.params;
	sim_settings_inherit(settings);
	settings->soft_faults |= params->features & DRM_ASAHI_FEATURE_SOFT_FAULTS;
	for (unsigned i = 0; i < VAGX_CHIP_COUNT && !settings->chip; i++)
		settings->chip = vagx_chips[i].id == params->chip_id ? i + 1 : 0;
	cli_capture_close(&capture);
}

static bool open_device(struct arguments *arguments, struct gpu_device *device, struct error *error)
{
	struct cli_sim_options *sim = &arguments->device.sim;

	take_recorded_settings(arguments->path, &sim->settings);
	setenv(SIM_ENV_REPEATABLE, "1", true);

	/* This process already has the enclosing run's settings, so it must start again. */
	if (getenv(SIM_ENV_SESSION) && !sim->model_option)
		sim->model_option = "soft-faults";
	if (!gpu_device_open(device, cli_device_select(&arguments->device), error))
		return false;
	arguments->replay.backend = cli_device_kind(device->fd);
	return true;
}

static void compare_devices(const struct capture_device *recorded, const struct gpu_device *device)
{
	if (recorded->params.chip_id != device->params.chip_id)
		fprintf(stderr,
			"agxkit: it was recorded on chip %#x, and this is %#x: its atomics and scratch memory may not suit\n",
			recorded->params.chip_id, device->params.chip_id);
	if (recorded->params.features & ~device->params.features & DRM_ASAHI_FEATURE_SOFT_FAULTS)
		fputs("agxkit: it was recorded with soft faults, which this device has off\n",
		      stderr);
}

static bool run(struct arguments *arguments, struct cli_capture *capture,
		const struct gpu_device *device, struct error *error)
{
	const struct capture_reader *reader = &capture->reader;
	struct capture_event event = { 0 };
	bool has_compared_devices = false;

	while (event.type != CAPTURE_END && !arguments->replay.difference.submit &&
	       reader->submit.number < arguments->last_submit) {
		if (!cli_capture_next(capture, &event, true, error))
			return false;
		if (event.type == CAPTURE_DEVICE && !has_compared_devices) {
			compare_devices(&reader->device, device);
			has_compared_devices = true;
		} else if (event.type == CAPTURE_NOTE && arguments->remarks++ < MAX_REMARKS) {
			fputs("agxkit: the recording says: ", stderr);
			print_escaped(stderr, event.text);
			fputc('\n', stderr);
		} else if (event.submit && event.submit->number < arguments->first_submit) {
			replay_skip(reader);
		} else if (event.submit &&
			   !replay_submit(&arguments->replay, reader, event.submit, error)) {
			return false;
		}
	}
	if (!capture_check_rest(&capture->reader, error))
		return false;
	return reader->submit.number >= arguments->first_submit ||
	       error_set(error, ERROR_INPUT, "%s has no submit %" PRIu64 ": the last is %" PRIu64,
			 reader->name, arguments->first_submit, reader->submit.number);
}

static void print_json(const struct arguments *arguments, const char *picture)
{
	const struct replay *replay = &arguments->replay;
	const struct replay_difference *difference = &replay->difference;
	json_object *report = json_object_new_object(), *found = NULL;

	json_object_object_add(report, "device",
			       json_object_new_string(capture_backend_name(replay->backend)));
	json_object_object_add(report, "submits", json_object_new_uint64(replay->submits));
	json_object_object_add(report, "failed", json_object_new_uint64(replay->failures));
	json_object_object_add(report, "compared", json_object_new_uint64(replay->compared));
	json_object_object_add(report, "exact", json_object_new_boolean(replay->compared_bytes));
	json_object_object_add(report, "attachments", json_object_new_uint64(replay->attachments));
	json_object_object_add(report, "pictures", json_object_new_uint64(arguments->pictures));
	if (difference->submit) {
		found = json_object_new_object();
		json_object_object_add(found, "submit", json_object_new_uint64(difference->submit));
		json_object_object_add(found, "address",
				       json_object_new_uint64(difference->address));
		json_object_object_add(found, "text", json_object_new_string(difference->text));
		json_object_object_add(found, "picture",
				       picture ? json_object_new_string(picture) : NULL);
	}
	json_object_object_add(report, "difference", found);
	puts(json_object_to_json_string_ext(report, JSON_C_TO_STRING_PRETTY |
							    JSON_C_TO_STRING_NOSLASHESCAPE));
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
	if (replay->other_differences)
		printf("; submits with bytes that differ: %" PRIu64, replay->other_differences);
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
	if (replay->failures || replay->difference.submit)
		return CLI_FAIL;
	if (!replay->comparison || replay->compared)
		return CLI_PASS;
	fputs("agxkit: no submit could be compared\n", stderr);
	return CLI_SKIP;
}

static enum cli_status replay_main(int argc, char **argv)
{
	struct arguments arguments = { .last_submit = UINT64_MAX,
				       .replay.tolerance = REPLAY_DEFAULT_TOLERANCE };
	struct replay *replay = &arguments.replay;
	struct gpu_device device;
	struct memory_mirror mirror = mirror_on(&device);
	struct cli_capture capture;
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	replay->may_run_failures = !strcmp(getenv("AGXKIT_DANGEROUS") ?: "", "1");
	replay->show = arguments.folder ? save_attachment : NULL;
	replay->remark = remark;
	replay->context = &arguments;
	if (!open_device(&arguments, &device, &error) ||
	    !cli_capture_open(&capture, arguments.path, &mirror, &error))
		return cli_report(&error);

	bool ok = (!arguments.folder || mkdir(arguments.folder, ACCESSPERMS) == 0 ||
		   errno == EEXIST || error_set(&error, ERROR_INPUT, "%s: %m", arguments.folder)) &&
		  run(&arguments, &capture, &device, &error);

	cli_capture_close(&capture);
	gpu_device_close(&device);

	enum cli_status status = ok ? report(&arguments) : cli_report(&error);

	free(replay->difference.picture.pixels);
	return status;
}

CLI_COMMAND("replay", "run a capture again, and compare the results", replay_main);
