// SPDX-License-Identifier: MIT
#include "sim/executor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shared/vagx_chip.h"
#include "sim/findings.h"
#include "sim/rules.h"
#include "util/alloc.h"

struct executor {
	struct model *model;
	struct observer *checker;
	struct observer *stats, *envelope, *trace; /* each NULL unless it is asked for */
	struct sim_settings settings;
	struct drm_asahi_params_global chip;
	VEC(char *) stats_paths;
	VEC(struct model_work) work; /* of the running command */
	atomic_bool has_lost_records;
};

static void record_work(void *context, const struct model_work *work)
{
	struct executor *executor = context;

	vec_push(&executor->work, *work);
}

static void note_loss(struct executor *executor, const char *what, const char *path)
{
	const char *cause = strerror(errno);

	if (atomic_exchange(&executor->has_lost_records, true))
		return;
	dprintf(STDERR_FILENO, "agxkit: %s lost: %s: %s\n", what, path, cause);
	finding_report(FINDING_LOSS, "lost %s: %s: %s", what, path, cause);
}

/* One append for each command, so that those of several processes do not interleave. */
static void flush_work(struct executor *executor)
{
	ssize_t size_B = executor->work.count * sizeof(struct model_work);

	vec_foreach(path, &executor->stats_paths) {
		int fd = open(*path, O_WRONLY | O_APPEND | O_CLOEXEC);

		/* A short write sets no errno. A file that is gone was that of a run that has
		 * ended. */
		errno = fd < 0 ? errno : ENOSPC;
		if (fd < 0 ? errno != ENOENT : write(fd, executor->work.items, size_B) != size_B)
			note_loss(executor, "statistics", *path);
		if (fd >= 0)
			close(fd);
	}
	executor->work.count = 0;
}

static void record_feature(void *context, const char *feature)
{
	const char *path = getenv(SIM_ENV_FEATURES);
	int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, DEFFILEMODE);

	if (fd < 0 || dprintf(fd, "%s\n", feature) < 0)
		note_loss(context, "features", path);
	if (fd >= 0)
		close(fd);
}

static void print_line(void *context UNUSED, const char *line)
{
	dprintf(STDERR_FILENO, "agxkit: %s\n", line);
}

static void report_breaches(const struct observer *checker)
{
	for (unsigned id = 0; id < RULE_COUNT; id++) {
		const struct model_fault *first;
		uint64_t count = checker_breaches(checker, id, &first);

		if (count)
			sim_report_breach(id, first, count);
	}
}

struct executor *executor_create(const struct sim_settings *settings, const char *stats_paths)
{
	struct executor *executor = xcalloc(1, sizeof(*executor));

	executor->model = model_create(settings->threads);
	model_use_compiler(executor->model, settings->compiler, settings->jit);
	executor->settings = *settings;
	vagx_fill_params(&executor->chip, sim_settings_chip(settings), settings->soft_faults);
	for (const char *path = stats_paths; path && *path;) {
		int length = strcspn(path, ":");

		vec_push(&executor->stats_paths, xasprintf("%.*s", length, path));
		path += length + (path[length] == ':');
	}
	executor->checker = checker_create();
	executor->stats = executor->stats_paths.count ? stats_create(record_work, executor) : NULL;
	executor->envelope =
		getenv(SIM_ENV_FEATURES) ? envelope_create(record_feature, executor) : NULL;
	executor->trace = thread_trace_create(&settings->traced, print_line, NULL);
	return executor;
}

void executor_destroy(struct executor *executor)
{
	model_destroy(executor->model);
	observer_destroy(executor->checker);
	observer_destroy(executor->stats);
	observer_destroy(executor->envelope);
	observer_destroy(executor->trace);
	vec_foreach(path, &executor->stats_paths)
		free(*path);
	vec_free(&executor->stats_paths);
	vec_free(&executor->work);
	free(executor);
}

int executor_run(struct executor *executor, const struct executor_command *command,
		 struct model_fault *fault)
{
	const struct sim_settings *settings = &executor->settings;
	bool render = command->ring == VAGX_RING_RENDER;
	struct model_job job = {
		.render = render ? &command->payload->render : NULL,
		.compute = render ? NULL : &command->payload->compute,
		.usc_exec_base = command->usc_exec_base,
		.memory = command->memory,
		.chip = &executor->chip,
		.soft_faults = settings->soft_faults,

		.partial_render_primitives = settings->partial_renders,

		.name = command->race.footprint ? command->race.footprint->name : NULL,
		.cancel = command->cancel,
		.timeout_ms = settings->timeout_ms ?: SIM_DEFAULT_TIMEOUT_MS,
		.observers = { executor->checker, executor->stats,
			       getenv(SIM_ENV_FEATURES) ? executor->envelope : NULL,
			       executor->trace, command->observer },
		.plain_bodies = settings->plain_bodies,
		.repeatable = settings->repeatable,
	};

	if (settings->timeout_ms == SIM_NO_TIMEOUT)
		job.timeout_ms = 0;
	checker_set_rules(executor->checker, sim_rules());
	checker_set_context(executor->checker, &command->race);

	bool done = model_run(executor->model, &job, fault);

	if (executor->trace)
		findings_note_traced(thread_trace_matches(executor->trace));
	if (executor->work.count)
		flush_work(executor);
	if (done)
		return 0;

	/* A cancelled job may fault on its vanishing memory before it sees the flag. */
	if (*command->cancel)
		return -ECANCELED;

	/* What leads up to an intended fault, such as a stream that runs off its end, is part of
	 * it. */
	if (fault->kind == MODEL_FAULT_RULE || !settings->allow_faults)
		report_breaches(executor->checker);
	if (fault->kind != MODEL_FAULT_RULE)
		dprintf(STDERR_FILENO, "agxkit: GPU fault: %s\n", model_fault_text(fault));
	return fault->kind == MODEL_FAULT_TIMEOUT ? -ETIMEDOUT : -EIO;
}
