/* SPDX-License-Identifier: MIT */
/* The parts of `agxkit doctor`. The first process only watches: each step runs in a child. */
#pragma once

#include <json.h>
#include <stdio.h>

#include "pipeline/pipeline.h"

/* The first six are also a child's exit status, less DOCTOR_STATUS_BASE. */
enum doctor_outcome {
	DOCTOR_PASS,
	DOCTOR_WRONG,
	DOCTOR_REFUSED,
	DOCTOR_FAULT,
	DOCTOR_TIMEOUT,
	DOCTOR_UNKNOWN_GPU,
	DOCTOR_CRASH,
	DOCTOR_INTERRUPTED,
	DOCTOR_SKIP,
};

#define DOCTOR_STATUS_BASE 40

/* What a probe prints before an assumption that the device bears out. */
#define DOCTOR_HOLDS "holds: "

enum doctor_kind {
	DOCTOR_RUNG,
	DOCTOR_TIMING,
	DOCTOR_PROBE,
};

struct doctor_step;

/* A step at work. It prints its findings on stdout, and all else on stderr. */
struct doctor_run {
	const struct doctor_step *step;
	const char *node;
	unsigned timeout_ms;
	struct gpu_device device; /* open, for all but the first rung */
	bool wrong;               /* a result was not the expected one */
};

struct doctor_step {
	const char *name, *summary;
	bool (*run)(struct doctor_run *run, struct error *error);
	const char *implies; /* of a rung that fails after those below it have passed */
	enum doctor_kind kind;
	bool dangerous;     /* it can fault or hang a real GPU */
	bool suits_any_gpu; /* it submits nothing */
	const char *script;
};

/* steps.c */
typedef VEC(struct doctor_step) doctor_steps;
doctor_steps doctor_steps_list(void);

/* uapi.c */
bool doctor_check_open(struct doctor_run *run, struct error *error);
bool doctor_check_params(struct doctor_run *run, struct error *error);
bool doctor_check_bind(struct doctor_run *run, struct error *error);
bool doctor_check_empty_submit(struct doctor_run *run, struct error *error);

/* script.c */
struct pipe_context *doctor_context_create(struct doctor_run *run, enum pipe_tess_path path,
					   struct error *error);
bool doctor_run_text(struct doctor_run *run, struct pipe_context *context, const char *text,
		     struct error *error);
bool doctor_check_script(struct doctor_run *run, struct error *error);
bool doctor_check_script_on_each_path(struct doctor_run *run, struct error *error);

/* tessellator.c, timing.c, costs.c */
bool doctor_check_tessellator(struct doctor_run *run, struct error *error);
bool doctor_time_tessellation(struct doctor_run *run, struct error *error);
bool doctor_measure_costs(struct doctor_run *run, struct error *error);

/* child.c. A step leaves NAME.out, NAME.log and perhaps NAME.capture in the folder. */
struct doctor_child {
	const char *node, *folder;
	unsigned timeout_s;
	bool no_capture;
};

/* From here on, Ctrl-C and the like end the step that is running, or the next, and not us. */
void doctor_child_catch_signals(void);
enum doctor_outcome doctor_child_run(const struct doctor_child *child,
				     const struct doctor_step *step);
int doctor_child_main(const struct doctor_child *child, const struct doctor_step *step);

/* report.c */
struct doctor_report {
	const char *archive;
	char *folder;
	FILE *terminal;
	FILE *journal; /* beside the archive and on the disk, to outlive a hang of the machine */
	char *journal_path;
	bool has_unarchived_run; /* the journal has an earlier one, and so must stay */
	FILE *text;
	json_object *json, *steps;
};

bool doctor_report_open(struct doctor_report *report, const char *archive, FILE *terminal,
			const char *backend, struct error *error);
void doctor_report_print(struct doctor_report *report, const char *format, ...) PRINTF_LIKE(2, 3);
void doctor_report_start(struct doctor_report *report, const struct doctor_step *step);

/* `from_the_bottom`: every step before this one has run. */
void doctor_report_outcome(struct doctor_report *report, const struct doctor_step *step,
			   enum doctor_outcome outcome, bool from_the_bottom);

/* Writes the archive. */
bool doctor_report_finish(struct doctor_report *report, const char *result, struct error *error);
void doctor_report_close(struct doctor_report *report);

/* versions.c, archive.c */
json_object *doctor_versions(void);
bool doctor_archive_write(const char *path, const char *folder, struct error *error);
