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

#include "model/fault.h"

#define FINDINGS_FILE "findings"
#define FINDINGS_LISTED 32
#define FINDING_UNREAD "never learned that a job failed: "
#define FINDING_UNSEEN_FORMAT "%s, which %s, so it cannot use the model"

enum finding_kind {
	FINDING_NONE,
	FINDING_BEING_WRITTEN,
	FINDING_FAULT,    /* a job failed, and no process has read its status */
	FINDING_RULE,     /* one of the checker's rules was broken */
	FINDING_SOFTWARE, /* another renderer did the work, or may have */
	FINDING_MESA,     /* the Mesa that --mesa names was not the one that ran */
	FINDING_LOSS,     /* work, fences or records went missing */
};

/* Whatever is not known is 0 or empty. */
struct finding_facts {
	uint32_t process;
	char name[48]; /* of the rule, or of the kind of fault */
	char other[sizeof(((struct model_fault *)NULL)->other)];
	uint64_t pc, address, block;
	char text[1016];
};

struct finding {
	atomic_uint kind;
	uint32_t run; /* the innermost `agxkit sim` that has not ended */
	_Atomic uint64_t count;
	struct finding_facts facts;
};

struct findings {
	atomic_uint last_run;
	atomic_uint attachments; /* one for each program that the shim has entered */
	atomic_uint traced;      /* a bit for each thread of --trace-thread that has run */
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
			const struct finding_facts *facts, uint64_t count);

/* Makes finding_report() list this process's findings there, as those of the given run. */
void findings_attach(struct findings *findings, uint32_t run);
bool findings_are_attached(void);
uint32_t findings_run(void);
void findings_note_traced(uint32_t threads);

/* The text goes on from the name of the process. Does nothing unless the process is attached. */
finding_id finding_report(enum finding_kind kind, const char *format, ...) PRINTF_LIKE(2, 3);

/* Likewise for a breach of a rule, or a fault whose status nobody has read yet. */
finding_id finding_report_record(const struct model_fault *record);

void finding_repeat(finding_id id, uint64_t times);
void finding_withdraw(finding_id id);
