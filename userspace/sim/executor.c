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
#include "sim/statistics.h"
#include "util/alloc.h"

struct executor {
	struct model *model;
	struct observer *checker;
	struct observer *envelope,
		*trace; /* these and the next are NULL unless they are asked for */
	struct stats_recorder *stats;
	struct sim_settings settings;
	struct drm_asahi_params_global chip;
	VEC(char *) stats_paths;
	atomic_bool has_lost_records;
};

static void note_loss(struct executor *executor, const char *what, const char *path)
{
	const char *cause = strerror(errno);

	if (atomic_exchange(&executor->has_lost_records, true))
		return;
	dprintf(STDERR_FILENO, "agxkit: %s lost: %s: %s\n", what, path, cause);
	finding_report(FINDING_LOSS, "lost %s: %s: %s", what, path, cause);
}

/* One append for each command, so that those of several processes do not interleave. */
static void flush_stats(struct executor *executor)
{
	const uint8_t *record = executor->stats->record.items;
	ssize_t size_B = executor->stats->record.count;

	vec_foreach(path, &executor->stats_paths) {
		int fd = open(*path, O_WRONLY | O_APPEND | O_CLOEXEC);

		/* A short write sets no errno. A file that is gone was that of a run that has
		 * ended. */
		errno = fd < 0 ? errno : ENOSPC;
		if (fd < 0 ? errno != ENOENT : write(fd, record, size_B) != size_B)
			note_loss(executor, "statistics", *path);
		if (fd >= 0)
			close(fd);
	}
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
	executor->stats =
		executor->stats_paths.count ? stats_recorder_create(&executor->chip) : NULL;
	executor->envelope =
		getenv(SIM_ENV_FEATURES) ? envelope_create(record_feature, executor) : NULL;
	executor->trace = thread_trace_create(&settings->traced, print_line, NULL);
	return executor;
}

void executor_destroy(struct executor *executor)
{
	model_destroy(executor->model);
	observer_destroy(executor->checker);
	stats_recorder_destroy(executor->stats);
	observer_destroy(executor->envelope);
	observer_destroy(executor->trace);
	vec_foreach(path, &executor->stats_paths)
		free(*path);
	vec_free(&executor->stats_paths);
	free(executor);
}

int executor_run(struct executor *executor, const struct executor_command *command,
		 struct model_fault *fault)
{
	const struct sim_settings *settings = &executor->settings;
	struct stats_recorder *stats = executor->stats;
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
		.observers = { executor->checker, stats ? stats->counter : NULL,
			       stats ? stats->estimator : NULL,
			       getenv(SIM_ENV_FEATURES) ? executor->envelope : NULL,
			       executor->trace, command->observer },
		.plain_bodies = settings->plain_bodies,

		/* Otherwise what atomics hand out, and so the estimate, varies from run to run. */
		.repeatable = settings->repeatable || stats,
	};

	if (settings->timeout_ms == SIM_NO_TIMEOUT)
		job.timeout_ms = 0;
	if (stats)
		stats->submit = command->submit;
	checker_set_rules(executor->checker, sim_rules() & ~command->waived);
	checker_set_context(executor->checker, &command->race);

	bool done = model_run(executor->model, &job, fault);

	if (executor->trace)
		findings_note_traced(thread_trace_matches(executor->trace));
	if (stats)
		flush_stats(executor);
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
