// SPDX-License-Identifier: MIT
#include "cli/common/verdict.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/common/json_report.h"
#include "sim/settings.h"

/* deqp-runner takes 1 for an ordinary end, and would believe what the suite has printed. */
#define STATUS_FOR_DEQP_RUNNER 3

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
	struct finding_facts facts = { 0 };
	va_list args;

	va_start(args, format);
	vsnprintf(facts.text, sizeof(facts.text), format, args);
	va_end(args);
	findings_add(verdict->findings, verdict->run, kind, &facts, 1);
}

/* Test runners take a skip for no failure. */
int cli_status_with_failure(int program_status)
{
	if (getenv("DEQP_RUNNER_THREAD") &&
	    (program_status <= CLI_FAIL || program_status == CLI_SKIP))
		return STATUS_FOR_DEQP_RUNNER;
	return program_status == CLI_PASS || program_status == CLI_SKIP ? CLI_FAIL : program_status;
}

/* Any process of the run may have scribbled on the list. */
#define terminate(text) (text)[sizeof(text) - 1] = '\0'

static bool take_finding(const struct finding *listed, struct finding *finding)
{
	*finding = *listed;
	terminate(finding->facts.name);
	terminate(finding->facts.other);
	terminate(finding->facts.text);
	return finding->kind >= FINDING_FAULT && finding->kind <= FINDING_LOSS;
}

void cli_verdict_judge(struct cli_verdict *verdict, int program_status)
{
	struct findings *findings = verdict->findings, *outer = verdict->outer_findings;

	verdict->unlisted = MAX(findings->unlisted - verdict->unlisted_before, 0);
	for (struct finding *f = findings->list; f < findings->list + FINDINGS_LISTED; f++) {
		struct finding taken;

		/* The session's first run also answers for inner ones that were killed. */
		if (!take_finding(f, &taken) || (outer == findings && f->run != verdict->run))
			continue;
		vec_push(&verdict->failures, taken);
		if (outer == findings)
			f->run = verdict->outer_run;
		else if (outer)
			findings_add(outer, verdict->outer_run, taken.kind, &taken.facts,
				     taken.count);
	}
	if (outer && outer != findings)
		outer->unlisted += verdict->unlisted;

	verdict->status = verdict->failures.count || verdict->unlisted ?
				  cli_status_with_failure(program_status) :
				  program_status;
}

static void add_line(json_object *lines, char *text)
{
	json_object_array_add(lines, json_object_new_string(text));
	free(text);
}

json_object *cli_verdict_lines(const struct cli_verdict *verdict)
{
	json_object *lines = json_object_new_array();

	vec_foreach(f, &verdict->failures)
		add_line(lines, f->count > 1 ? xasprintf("%s; %" PRIu64 " times", f->facts.text,
							 f->count) :
					       xasprintf("%s", f->facts.text));
	if (verdict->unlisted)
		add_line(lines, xasprintf("%u more, whose causes were printed as they came",
					  verdict->unlisted));
	return lines;
}

json_object *cli_verdict_drivers(const struct cli_verdict *verdict)
{
	json_object *paths = json_object_new_array();

	vec_foreach(path, &verdict->drivers)
		json_object_array_add(paths, json_object_new_string(*path));
	return paths;
}

static json_object *finding_to_json(const struct finding *finding)
{
	static const char *const kinds[] = {
		[FINDING_FAULT] = "fault", [FINDING_RULE] = "rule", [FINDING_SOFTWARE] = "software",
		[FINDING_MESA] = "mesa",   [FINDING_LOSS] = "loss",
	};
	const struct finding_facts *facts = &finding->facts;
	json_object *entry = json_object_new_object();

	cli_json_add_text(entry, "kind", kinds[finding->kind]);
	cli_json_add_text(entry, "name", facts->name);
	cli_json_add_number(entry, "count", finding->count);
	cli_json_add_number(entry, "process", facts->process);
	cli_json_add_text(entry, "text", facts->text);
	cli_json_add_text(entry, "other", facts->other);
	cli_json_add_number(entry, "pc", facts->pc);
	cli_json_add_number(entry, "address", facts->address);
	cli_json_add_number(entry, "block", facts->block);
	return entry;
}

json_object *cli_verdict_json(const struct cli_verdict *verdict)
{
	json_object *top = json_object_new_object(), *list = json_object_new_array();

	/* It comes first, since output.c knows the file by it. */
	json_object_object_add(top, "findings", list);
	vec_foreach(finding, &verdict->failures)
		json_object_array_add(list, finding_to_json(finding));
	cli_json_add_number(top, "unlisted", verdict->unlisted);
	cli_json_add_number(top, "exit_status", verdict->status);
	json_object_object_add(top, "drivers", cli_verdict_drivers(verdict));
	return top;
}

void cli_json_add_findings(json_object *report)
{
	const char *session = getenv(SIM_ENV_SESSION);
	const struct findings *findings = session ? findings_map(session) : NULL;
	json_object *list = json_object_new_array();
	struct finding taken;

	for (unsigned i = 0; findings && i < FINDINGS_LISTED; i++) {
		if (take_finding(&findings->list[i], &taken) &&
		    taken.facts.process == (uint32_t)getpid())
			json_object_array_add(list, finding_to_json(&taken));
	}
	json_object_object_add(report, "findings", list);
}

void cli_verdict_end(struct cli_verdict *verdict)
{
	json_object *lines = cli_verdict_lines(verdict);
	uint64_t kinds = 0;

	vec_foreach(path, &verdict->drivers) {
		fprintf(stderr, "agxkit: driver: %s\n", *path);
		free(*path);
	}
	vec_free(&verdict->drivers);
	for (size_t i = 0; i < json_object_array_length(lines); i++)
		fprintf(stderr, "agxkit: failed: %s\n",
			json_object_get_string(json_object_array_get_idx(lines, i)));
	json_object_put(lines);
	vec_foreach(failure, &verdict->failures)
		kinds |= BIT(failure->kind);
	vec_free(&verdict->failures);
	if (kinds & BIT(FINDING_RULE))
		fputs("agxkit: `agxkit rules NAME` says how to mend a breach, and `--waive NAME` allows it\n",
		      stderr);
	if (kinds & BIT(FINDING_FAULT))
		fputs("agxkit: if faults are intended, give `sim --allow-faults`\n", stderr);
	if (kinds & BIT(FINDING_SOFTWARE))
		fputs("agxkit: if another renderer is intended, give `sim --allow-software`\n",
		      stderr);
}
