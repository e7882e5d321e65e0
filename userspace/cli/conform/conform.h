/* SPDX-License-Identifier: MIT */
/*
 * agxkit conform. select.c chooses cases from a suite (cts.c or piglit.c), and workers.c hands them
 * out in batches. attempt.c runs one process, and batch.c runs as many as it takes to give each
 * case its result. journal.c keeps the results, and report.c writes them out.
 */
#pragma once

#include <json.h>
#include <pthread.h>

#include "cli/cli.h"
#include "cli/conform/process.h"

struct test_case {
	char *name;
	const struct piglit_test *piglit; /* NULL for the CTS */
	bool runs_alone;
	bool is_done;
};

typedef VEC(struct test_case) case_list;

/* What one case did in one process. */
struct outcome {
	struct test_case *test;
	struct result result;
	result_list subtests;
	VEC(char) output;
	bool has_ended;
};

/* One process, and what came of it. */
struct attempt {
	struct test_case **cases; /* those it was given, sorted */
	size_t count;
	const char *scratch;

	VEC(struct outcome) outcomes; /* of those it began, in that order */
	struct outcome before;        /* holds the output before the first */
	bool is_complete;             /* the program says that it is done */

	/* What the model found, or how the process died outside any case. NULL if all is well. */
	char *trouble;
	enum status trouble_status;
	bool has_finding;

	struct process *process; /* while it runs */
	bool has_warning;        /* a line has announced a finding */
	bool is_cut;             /* so the process was killed after that case */
};

struct run;

struct suite {
	unsigned batch;         /* cases to a process, by default */
	bool batch_is_shortcut; /* only a pass or a skip counts unless the case ran alone */

	bool (*open)(struct run *run, struct error *error);

	/* Adds the cases that a name stands for. It may hold `*`. */
	bool (*find)(struct run *run, char *name, struct error *error);

	/* Adds the program and its arguments, and chooses the folder. */
	bool (*prepare)(const struct run *run, struct attempt *attempt, struct command *command,
			struct error *error);
	void (*read_line)(struct attempt *attempt, char *line);

	/* Optional. Gives why a case cannot run here, or NULL. */
	const char *(*obstacle)(const struct test_case *test);

	/* Optional. Whether two cases can be given to one process. */
	bool (*can_share)(const struct test_case *a, const struct test_case *b);
};

extern const struct suite cts_suite, piglit_suite;

/* In the scratch folder, for a case that ran alone. */
#define CTS_LOG "log.qpa"

#define LOGS_FOLDER "logs"
#define NO_SUCH_CASE "the suite has no such case"

struct selection {
	word_list lists, names, matches;
	unsigned sample, seed;
	bool counts_supported;  /* so the sample grows as the run goes on */
	unsigned shard, shards; /* from 1 */
};

struct run {
	/* Set before the first case starts. Paths are absolute. */
	const struct suite *suite;
	char *location; /* the CTS's program, or piglit's folder */
	char *folder;   /* of the CTS's program */
	struct piglit *piglit;
	word_list profiles, suite_arguments, launcher;
	char *agxkit;
	char *mesa;          /* the folder that --mesa names, or NULL */
	char *temporary;     /* a folder for what is needed before there is any output */
	word_list variables; /* that the runner has set, to show in logs */
	const char *output_name;
	char *output;
	struct expectations expected;
	unsigned jobs, batch, case_timeout_s;
	bool is_reference;
	case_list cases; /* sorted */
	case_list pool;  /* of a sample that can grow, in order of drawing; it shares the names */
	size_t wanted;   /* supported cases, from that */
	char *identity;  /* what must not change for the run to be resumed */

	atomic_size_t ahead; /* cases that have run in batches which have not ended */

	pthread_mutex_t lock; /* guards the rest, each case's is_done, and stderr */
	int journal;
	json_object *drivers; /* the size and time of each that has been loaded, by its path */
	result_list results;
	size_t done, supported, unexpected;
	unsigned captures_left;
	unsigned false_starts; /* processes, before the first that ran a case on the model */
	bool has_started;
};

/* Sets a variable unless the user has, and gives its value. */
const char *run_set_default(struct run *run, const char *name, const char *value);

bool select_cases(struct run *run, const struct selection *selection, struct error *error);

/* Once every case is done, enlarges a sample that has too few supported ones, if it can. */
bool select_more(struct run *run);

/* Starts it with agxkit sim and its `option`, then `wrapper`, then the launcher. Both may be NULL.
 */
void command_begin(struct command *command, const struct run *run, const char *option,
		   const char *const *wrapper);

/* Fills in the rest of an attempt. It gives false, and needs no freeing, if the run is stopping. */
bool attempt_run(struct run *run, struct attempt *attempt, const char *const *wrapper);
void attempt_free(struct attempt *attempt);

/* A shell's command that runs the case alone. */
char *attempt_command(const struct run *run, struct test_case *test);

/* Puts any trouble down to the last case that began, or else the first, and gives its outcome. */
struct outcome *attempt_blame_last(struct attempt *attempt);

/* For the suites' read_line(). The case that is running, or NULL. */
struct outcome *attempt_current(const struct attempt *attempt);
void attempt_begin_case(struct attempt *attempt, struct test_case *test);
void attempt_end_case(struct attempt *attempt, enum status status, const char *note);

/* Gives each case a result, unless the run stops. It reorders the array. */
void batch_run(struct run *run, const char *scratch, struct test_case **cases, size_t count);

/* Runs the cases that are not done. */
void workers_run(struct run *run);

/* Says why, and stops the run. */
void run_fail(struct run *run, const struct error *error);

bool journal_open(struct run *run, bool resumes, struct error *error);

/* Takes what the journal has for the cases that are not done. */
bool journal_read(struct run *run, struct error *error);

/* Takes the outcome's results. */
void journal_add(struct run *run, struct outcome *outcome);

/* For a case that has not run. A resumed run considers it afresh. */
void journal_add_unrun(struct run *run, struct test_case *test, enum status status,
		       const char *why);

/* They fail if a driver is not what it was when the run first loaded it. */
bool drivers_read(struct run *run, struct error *error);
void drivers_note(struct run *run, const char *path);

/* Where a case's log or capture goes. */
char *report_path(const char *output, const char *name, const char *suffix);
enum cli_status report_write(struct run *run);
bool junit_write(const struct run *run, struct error *error);

enum cli_status compare_runs(const char *old, const char *new);
