// SPDX-License-Identifier: MIT
/* agxkit info: the device's parameters. */
#include <drm/asahi_drm.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/common/device.h"
#include "cli/common/json_report.h"

/* Each of these adds to `json`, or prints a line if that is NULL. */
static void report_text(json_object *json, const char *name, const char *text)
{
	if (json)
		cli_json_add_text(json, name, text);
	else
		printf("%-31s %s\n", name, text);
}

static void report_number(json_object *json, const char *name, uint64_t value, bool hex)
{
	if (json)
		cli_json_add_number(json, name, value);
	else
		printf(hex ? "%-31s 0x%" PRIx64 "\n" : "%-31s %" PRIu64 "\n", name, value);
}

static void report_params(json_object *json, const struct drm_asahi_params_global *params)
{
	char name[32];
	unsigned cores = 0;

	/* The revision is a letter and a digit, one in each nibble. */
	snprintf(name, sizeof(name), "G%u%c %c%u", params->gpu_generation, params->gpu_variant,
		 'A' + (params->gpu_revision >> 4), params->gpu_revision % 16);
	for (unsigned i = 0; i < MIN(params->num_clusters_total, DRM_ASAHI_MAX_CLUSTERS); i++)
		cores += __builtin_popcountll(params->core_masks[i]);
	report_text(json, "gpu", name);
	report_number(json, "cores", cores, false);
	report_number(json, "soft_faults", !!(params->features & DRM_ASAHI_FEATURE_SOFT_FAULTS),
		      false);

#define DECIMAL(field) report_number(json, #field, params->field, false)
#define HEX(field) report_number(json, #field, params->field, true)
	HEX(features);
	HEX(chip_id);
	DECIMAL(gpu_generation);
	DECIMAL(num_dies);
	DECIMAL(num_clusters_total);
	DECIMAL(num_cores_per_cluster);
	DECIMAL(max_frequency_khz);
	HEX(vm_start);
	HEX(vm_end);
	HEX(vm_kernel_min_size);
	DECIMAL(max_commands_per_submission);
	DECIMAL(max_attachments);
	DECIMAL(command_timestamp_frequency_hz);
}

static enum cli_status info_main(int argc, char **argv)
{
	struct cli_device_options device = { 0 };
	bool as_json = false;
	const struct cli_option options[] = { CLI_FLAG("json", &as_json, "Print JSON"), { 0 } };
	const struct cli_syntax syntax = {
		.doc = "Prints the device's parameters, and whether it is hardware, vagx or the model.",
		.options = options,
		.shared = &cli_device_argp,
		.shared_input = &device,
	};
	struct drm_asahi_params_global params = { 0 };
	struct drm_asahi_get_params request = { .pointer = (uintptr_t)&params,
						.size = sizeof(params) };

	cli_parse(&syntax, argc, argv);

	const char *path = cli_device_select(&device);
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0 || ioctl(fd, DRM_IOCTL_ASAHI_GET_PARAMS, &request) != 0) {
		fprintf(stderr, "agxkit: %s: cannot read its parameters: %m\n", path);
		return CLI_FAIL;
	}

	json_object *json = as_json ? json_object_new_object() : NULL;

	cli_device_warn_if_unknown(path);
	report_text(json, "node", path);
	report_text(json, "device", cli_device_backend(fd));
	report_params(json, &params);
	if (json)
		puts(cli_json_text(json));
	json_object_put(json);
	close(fd);
	return CLI_PASS;
}

CLI_COMMAND("info", "print the device's parameters", info_main);
