// SPDX-License-Identifier: MIT
#include "cli/common/verdict.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "sim/settings.h"

bool cli_verdict_begin(struct cli_verdict *verdict, const char *session, const char *enclosing,
		       struct error *error)
{
	char number[16];

	*verdict = (struct cli_verdict){ .findings = findings_map(session) };
	if (!verdict->findings)
		return error_set(error, ERROR_FAILED, "%s/" FINDINGS_FILE ": %m", session);
	if (enclosing) {
		verdict->outer_findings =
			strcmp(session, enclosing) ? findings_map(enclosing) : verdict->findings;
		verdict->outer_run = sim_settings_run();
	}
	verdict->run = ++verdict->findings->last_run;
	verdict->unlisted_before = verdict->findings->unlisted;
	snprintf(number, sizeof(number), "%u", verdict->run);
	setenv(SIM_ENV_RUN, number, true);
	return true;
}

void cli_verdict_add(const struct cli_verdict *verdict, enum finding_kind kind, const char *format,
		     ...)
{
	char text[sizeof(verdict->findings->list->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	findings_add(verdict->findings, verdict->run, kind, text);
}

/* Test runners take a skip for no failure. */
int cli_status_with_failure(int program_status)
{
	return program_status == CLI_PASS || program_status == CLI_SKIP ? CLI_FAIL : program_status;
}

void cli_verdict_judge(struct cli_verdict *verdict, int program_status)
{
	struct findings *findings = verdict->findings, *outer = verdict->outer_findings;
	int unlisted = MAX(findings->unlisted - verdict->unlisted_before, 0);

	for (struct finding *f = findings->list; f < findings->list + FINDINGS_LISTED; f++) {
		unsigned kind = f->kind;

		/* The session's first run also answers for inner ones that were killed. */
		if (kind < FINDING_FAULT || kind > FINDING_LOSS ||
		    (outer == findings && f->run != verdict->run))
			continue;
		f->text[sizeof(f->text) - 1] = '\0';
		vec_push(&verdict->failures, xasprintf("%s", f->text));
		verdict->kinds |= BIT(kind);
		if (outer == findings)
			f->run = verdict->outer_run;
		else if (outer)
			findings_add(outer, verdict->outer_run, kind, f->text);
	}
	if (unlisted)
		vec_push(&verdict->failures,
			 xasprintf("%d more, whose causes were printed as they came", unlisted));
	if (outer && outer != findings)
		outer->unlisted += unlisted;

	verdict->status =
		verdict->failures.count ? cli_status_with_failure(program_status) : program_status;
}

void cli_verdict_end(struct cli_verdict *verdict)
{
	vec_foreach(failure, &verdict->failures) {
		fprintf(stderr, "agxkit: failed: %s\n", *failure);
		free(*failure);
	}
	vec_free(&verdict->failures);
	if (verdict->kinds & BIT(FINDING_FAULT))
		fputs("agxkit: if faults are intended, give `sim --allow-faults`\n", stderr);
	if (verdict->kinds & BIT(FINDING_SOFTWARE))
		fputs("agxkit: if another renderer is intended, give `sim --allow-software`\n",
		      stderr);
}
