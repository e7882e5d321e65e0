/* SPDX-License-Identifier: MIT */
/* Judges a run on the model by its findings, as well as by its program's exit status. */
#pragma once

#include <json.h>

#include "sim/findings.h"
#include "util/alloc.h"
#include "util/error.h"

struct cli_verdict {
	struct findings *findings;
	uint32_t run;
	int unlisted_before;

	/* Of the enclosing `agxkit sim`, which fails too. NULL if there is none. */
	struct findings *outer_findings;
	uint32_t outer_run;

	VEC(char *) drivers; /* the paths of Mesa's that were loaded, once the program has ended */

	/* Once it is judged. */
	int status; /* to exit with */
	VEC(struct finding) failures;
	unsigned unlisted; /* those that found the list full */
};

/* Call it before the program starts. `enclosing` is that run's session, or NULL. */
bool cli_verdict_begin(struct cli_verdict *verdict, const char *session, const char *enclosing,
		       struct error *error);

/* Adds a finding of the launcher's own. */
void cli_verdict_add(const struct cli_verdict *verdict, enum finding_kind kind, const char *format,
		     ...) PRINTF_LIKE(3, 4);

/* The status of a run that has failed, whatever its program thinks. */
int cli_status_with_failure(int program_status);

void cli_verdict_judge(struct cli_verdict *verdict, int program_status);

/* One line for each failure, as an array. */
json_object *cli_verdict_lines(const struct cli_verdict *verdict);

json_object *cli_verdict_drivers(const struct cli_verdict *verdict);

/* The failures as data. docs/verdict.md has the form. */
json_object *cli_verdict_json(const struct cli_verdict *verdict);

/* For a subcommand's own report: adds this process's findings so far, in that form. */
void cli_json_add_findings(json_object *report);

/* Prints and frees the drivers and the failures. */
void cli_verdict_end(struct cli_verdict *verdict);
