// SPDX-License-Identifier: MIT
#include "cli/common/device.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xf86drm.h>

#include "cli/cli.h"
#include "cli/common/child.h"
#include "drm/gpu.h"
#include "shared/vagx_chip.h"
#include "shared/vagx_validate.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/node.h"

/* Set for the second run of a command line, which must not start a third. */
#define ENV_RERUN "AGXKIT_SIM_RERUN"
#define MAX_COMMAND_LINE_B (64 << 20)

enum {
	OPTION_DEVICE = 0x1100
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct cli_device_options *options = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &options->sim;
	else if (key == OPTION_DEVICE)
		options->device = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp cli_device_argp = {
	.options =
		(const struct argp_option[]){
			{ "device", OPTION_DEVICE, "PATH|model",
			  .doc = "The render node to use (default: a real one if there is one, else the model)" },
			{ 0 },
		},
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &cli_sim_argp }, { 0 } },
};

const char *cli_model_name(struct sim_settings settings)
{
	static char name[64];

	sim_settings_inherit(&settings);

	const struct vagx_chip *chip = &vagx_chips[sim_settings_chip(&settings)];

	snprintf(name, sizeof(name), "the model of an Apple %s (%s), in process", chip->product,
		 chip->gpu);
	return name;
}

static enum node_driver driver_of(int fd)
{
	struct stat info;

	return fstat(fd, &info) == 0 ? node_driver(info.st_rdev) : NODE_DRIVER_UNKNOWN;
}

enum capture_backend cli_device_kind(int fd)
{
	if (getenv(SIM_ENV_SESSION))
		return CAPTURE_MODEL;
	return driver_of(fd) == NODE_DRIVER_VAGX ? CAPTURE_VAGX : CAPTURE_HARDWARE;
}

const char *cli_device_backend(int fd)
{
	static const char *const names[] = {
		[NODE_DRIVER_UNKNOWN] = "unknown: there is no sysfs to tell hardware from vagx",
		[NODE_DRIVER_VAGX] = "vagx, the virtual kernel driver",
		[NODE_DRIVER_OTHER] = "hardware",
	};

	return getenv(SIM_ENV_SESSION) ? cli_model_name((struct sim_settings){ 0 }) :
					 names[driver_of(fd)];
}

/* Gives what stands behind the node. */
static const char *probe(const char *path, struct error *error)
{
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0) {
		error_set(error, ERROR_INPUT, "%s: %m", path);
		return NULL;
	}

	drmVersionPtr version = drmGetVersion(fd);
	const char *backend = NULL;

	if (!version)
		error_set(error, ERROR_INPUT, "%s: not a DRM device", path);
	else if (strcmp(version->name, VAGX_DRM_NAME) != 0)
		error_set(error, ERROR_INPUT, "%s: its driver is %s, not asahi", path,
			  version->name);
	else
		backend = cli_device_backend(fd);
	drmFreeVersion(version);
	close(fd);
	return backend;
}

const char *cli_device_bound_node(void)
{
	static char node[PATH_MAX];
	glob_t found = { 0 };

	if (glob("/sys/bus/platform/drivers/{asahi,vagx}/*/drm/renderD*", GLOB_BRACE, NULL,
		 &found) == 0)
		snprintf(node, sizeof(node), DRM_DIR_NAME "/%s", basename(found.gl_pathv[0]));
	globfree(&found);
	return *node ? node : NULL;
}

/* A GPU's node that will not open is an error, or a run on the model would pass for the Mac's. */
static const char *find_node(void)
{
	static char found[PATH_MAX];
	struct error ignored;
	glob_t nodes = { 0 };

	glob("/dev/dri/renderD*", 0, NULL, &nodes);
	for (size_t i = 0; i < nodes.gl_pathc && !*found; i++) {
		if (probe(nodes.gl_pathv[i], &ignored))
			snprintf(found, sizeof(found), "%s", nodes.gl_pathv[i]);
	}
	globfree(&nodes);
	if (*found)
		return found;

	const char *bound = cli_device_bound_node();

	return bound && access(bound, F_OK) == 0 ? bound : NULL;
}

bool cli_device_has_hardware(void)
{
	const char *path = find_node();
	int fd = path ? open(path, O_PATH | O_CLOEXEC) : -1;

	if (fd < 0)
		return false;

	enum capture_backend kind = cli_device_kind(fd);

	close(fd);
	return kind == CAPTURE_HARDWARE;
}

bool cli_device_allows_dangerous(void)
{
	return !strcmp(getenv("AGXKIT_DANGEROUS") ?: "", "1");
}

void cli_device_warn_if_unknown(const char *path)
{
	struct gpu_device device;
	struct error error;

	if (gpu_device_open(&device, path, &error))
		gpu_device_close(&device);
	else if (error.kind == ERROR_UNSUPPORTED)
		fprintf(stderr, "agxkit: %s: agxkit does not know this GPU\n", path);
}

/* argp has permuted our own argv, but the kernel still has the strings in their order. */
static int rerun_on_model(const struct cli_sim_options *options)
{
	VEC(char *) argv = { 0 };
	struct error error;
	size_t size_B;
	char *words = file_read("/proc/self/cmdline", MAX_COMMAND_LINE_B, &size_B, &error);

	if (!words)
		return cli_report(&error);
	for (char *word = words; word < words + size_B; word += strlen(word) + 1)
		vec_push(&argv, word);
	vec_push(&argv, NULL);
	setenv(ENV_RERUN, "1", true);

	/* Without huge pages, a tenth of a small script's time is glslang's page faults. */
	cli_env_add("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x400000", true);

	int status = cli_sim_run(options, "/proc/self/exe", argv.items);

	vec_free(&argv);
	free(words);
	return status;
}

const char *cli_device_select(const struct cli_device_options *options)
{
	bool in_session = getenv(SIM_ENV_SESSION), rerun = getenv(ENV_RERUN);
	bool model_named = options->device && !strcmp(options->device, "model");
	const char *path = model_named ? NULL : options->device;
	struct error error;

	unsetenv(ENV_RERUN);

	/* An option that only the model has asks for the model. */
	if (path && !in_session && options->sim.model_option) {
		error_set(&error, ERROR_INPUT, "--%s is for the model, not for %s",
			  options->sim.model_option, path);
		exit(cli_report(&error));
	}
	if (!path && !model_named && !in_session && !options->sim.model_option)
		path = find_node();
	if (!rerun && (options->sim.model_option || (!path && !in_session)))
		exit(rerun_on_model(&options->sim));

	path = path ?: SIM_NODE;

	const char *backend = probe(path, &error);

	if (!backend) {
		enum cli_status status = cli_report(&error);

		if (!options->device && !in_session)
			fputs("agxkit: to use the model in place of this GPU, give `--device model`\n",
			      stderr);
		exit(status);
	}
	if (in_session)
		fprintf(stderr, "agxkit: device: %s\n", backend);
	else
		fprintf(stderr, "agxkit: device: %s (%s)\n", path, backend);
	return path;
}
