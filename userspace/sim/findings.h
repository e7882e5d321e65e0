/* SPDX-License-Identifier: MIT */
/*
 * Findings are what fails a run although its program may exit with 0. The shim in each process
 * lists them in a file of the session, and `agxkit sim` reads that once the program has ended.
 *
 * The file is mapped at start-up and changed with no lock or system call, so a finding outlasts a
 * process that is killed, has no descriptor to spare, or finds the disk full.
 */
#pragma once

#include <stdatomic.h>

#include "util/macros.h"

#define FINDINGS_FILE "findings"
#define FINDINGS_LISTED 32
#define FINDING_UNSEEN_FORMAT "%s, which %s, so it cannot use the model"

enum finding_kind {
	FINDING_NONE,
	FINDING_BEING_WRITTEN,
	FINDING_FAULT,    /* a job failed, and no process has read its status */
	FINDING_SOFTWARE, /* another renderer did the work, or may have */
	FINDING_LOSS,     /* work, fences or records went missing */
};

struct finding {
	atomic_uint kind;
	uint32_t run; /* the innermost `agxkit sim` that has not ended */
	char text[1016];
};

struct findings {
	atomic_uint last_run;
	atomic_uint attachments; /* one for each program that the shim has entered */
	atomic_int unlisted;     /* those that found the list full */
	struct finding list[FINDINGS_LISTED];
};

/* Names a finding, to withdraw it. 0 is none. */
typedef uint32_t finding_id;

/* Stands for the finding that `sim` will make if a job never ends: its process cannot make one. */
#define FINDING_IF_UNFINISHED UINT32_MAX

/* Gives NULL and sets errno on failure. The mapping lasts as long as the process. */
struct findings *findings_map(const char *session);

finding_id findings_add(struct findings *findings, uint32_t run, enum finding_kind kind,
			const char *text);

/* Makes finding_report() list this process's findings there, as those of the given run. */
void findings_attach(struct findings *findings, uint32_t run);
bool findings_are_attached(void);
uint32_t findings_run(void);

/* The text goes on from the name of the process. Does nothing unless the process is attached. */
finding_id finding_report(enum finding_kind kind, const char *format, ...) PRINTF_LIKE(2, 3);
void finding_withdraw(finding_id id);
