// SPDX-License-Identifier: MIT
/* agxkit serve: runs vagx's commands on the model. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/common/device.h"
#include "cli/serve/memory.h"
#include "sim/executor.h"
#include "sim/rules.h"
#include "util/waive.h"

#define SERVE_NODE "/dev/" VAGX_SERVE_NAME

static const char *explain(int err)
{
	switch (err) {
	case ENOENT:
		return "the vagx module is not loaded";
	case EACCES:
	case EPERM:
		return "only root can serve it";
	case EBUSY:
		return "it already has a daemon";
	case EPROTO:
	case ENOTTY:
		return "the module is from another version of agxkit";
	case ENODEV:
		return "the device was removed";
	default:
		return strerror(err);
	}
}

/* /proc shows the environment that the process started with, and none once it has ended. */
static rule_set read_waivers(unsigned pid)
{
	static const char prefix[] = ENV_WAIVE "=";
	char path[32], *entry = NULL;
	rule_set waived = 0;
	size_t capacity_B = 0;

	snprintf(path, sizeof(path), "/proc/%u/environ", pid);

	FILE *environment = fopen(path, "re");

	if (!environment)
		return 0;
	while (getdelim(&entry, &capacity_B, '\0', environment) > 0) {
		if (strncmp(entry, prefix, strlen(prefix)) != 0)
			continue;
		if (entry[strlen(prefix)] && rules_parse(entry + strlen(prefix), &waived))
			fprintf(stderr, "agxkit: process %u has a name that is no rule's in %s\n",
				pid, ENV_WAIVE);
		break;
	}
	free(entry);
	fclose(environment);
	return waived;
}

/* Returns only on failure, with errno set. */
static void serve_commands(int fd, const struct vagx_serve_control *control,
			   struct executor *executor)
{
	for (;;) {
		struct vagx_serve_command next;

		if (ioctl(fd, VAGX_SERVE_NEXT, &next) != 0) {
			if (errno == EAGAIN || errno == EINTR)
				continue;
			return;
		}

		struct serve_memory memory;
		const struct executor_command command = {
			.ring = next.ring,
			.payload = &next.payload,
			.usc_exec_base = next.usc_exec_base,
			.memory = serve_memory_init(&memory, fd, control),
			.cancel = (const atomic_bool *)&control->cancel,
			.waived = read_waivers(next.pid),
		};
		struct model_fault fault;
		struct vagx_serve_done done = { .error = executor_run(executor, &command, &fault) };

		serve_memory_finish(&memory);
		if (done.error)
			snprintf(done.text, sizeof(done.text), "%.*s", (int)sizeof(done.text) - 1,
				 model_fault_text(&fault));
		if (ioctl(fd, VAGX_SERVE_DONE, &done) != 0)
			return;
	}
}

static enum cli_status serve_main(int argc, char **argv)
{
	struct cli_sim_options options = { 0 };
	const struct cli_syntax syntax = {
		.doc = "Runs the jobs of the vagx kernel driver on the model, until it is stopped.",
		.shared = &cli_model_argp,
		.shared_input = &options,
	};

	cli_parse(&syntax, argc, argv);
	sim_settings_read_jit(&options.settings);
	sim_rules_configure(&options.settings);

	const struct vagx_serve_attach attach = {
		.version = VAGX_SERVE_VERSION,
		.soft_faults = options.settings.soft_faults,
		.reorder = options.settings.reorder,
		.seed = options.settings.seed,
		.chip = sim_settings_chip(&options.settings),
	};
	const struct vagx_serve_control *control = MAP_FAILED;
	int fd = open(SERVE_NODE, O_RDWR | O_CLOEXEC), err;

	if (fd >= 0 && ioctl(fd, VAGX_SERVE_ATTACH, &attach) == 0)
		control = mmap(NULL, sizeof(*control), PROT_READ, MAP_SHARED, fd, 0);
	err = errno;

	if (control != MAP_FAILED) {
		struct executor *executor = executor_create(&options.settings, NULL);

		fputs("agxkit: serving " SERVE_NODE " with the model\n", stderr);
		serve_commands(fd, control, executor);
		err = errno;
		executor_destroy(executor);
	}
	fprintf(stderr, "agxkit: " SERVE_NODE ": %s\n", explain(err));
	return CLI_FAIL;
}

CLI_COMMAND("serve", "run the vagx kernel driver's jobs on the model", serve_main);
