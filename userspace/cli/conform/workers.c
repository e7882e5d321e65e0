// SPDX-License-Identifier: MIT
/* Hands batches of cases to threads, and shows how far they are. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/common/progress.h"
#include "cli/conform/conform.h"
#include "util/file.h"
#include "util/thread.h"

#define LOG_PROGRESS_S 60

struct queue {
	struct run *run;
	VEC(struct test_case *) cases;
	size_t next, batch; /* guarded by the run's lock */
	atomic_uint last_worker;
};

void run_fail(struct run *run, const struct error *error)
{
	if (!atomic_compare_exchange_strong(&process_stop, &(int){ 0 }, -1))
		return;
	pthread_mutex_lock(&run->lock);
	cli_report(error);
	pthread_mutex_unlock(&run->lock);
}

static bool can_share(const struct suite *suite, const struct test_case *a,
		      const struct test_case *b)
{
	return !a->runs_alone && !b->runs_alone && (!suite->can_share || suite->can_share(a, b));
}

static size_t take_batch(struct queue *queue, struct test_case ***cases)
{
	size_t count = 0;

	pthread_mutex_lock(&queue->run->lock);
	*cases = queue->cases.items + queue->next;
	while (queue->next + count < queue->cases.count && count < queue->batch &&
	       (!count || can_share(queue->run->suite, **cases, (*cases)[count])))
		count++;
	queue->next += count;
	pthread_mutex_unlock(&queue->run->lock);
	return count;
}

static void *work(void *data)
{
	struct queue *queue = data;
	char *scratch = xasprintf("%s/scratch/%u", queue->run->output, ++queue->last_worker);
	struct test_case **cases;
	struct error error;

	if (mkdir(scratch, 0777)) {
		error_set(&error, ERROR_FAILED, "%s: %m", scratch);
		run_fail(queue->run, &error);
	}
	for (size_t count; !process_stop && (count = take_batch(queue, &cases));)
		batch_run(queue->run, scratch, cases, count);
	free(scratch);
	return NULL;
}

/* Those that can share a process go together, and first, as they take longest. */
static void fill_queue(struct queue *queue)
{
	struct run *run = queue->run;

	vec_foreach(test, &run->cases) {
		if (test->is_done)
			continue;

		const char *obstacle = run->suite->obstacle ? run->suite->obstacle(test) : NULL;

		if (patterns_match(&run->expected.skips, test->name))
			obstacle = "it is on a list of skips";
		if (obstacle)
			journal_add_unrun(run, test, STATUS_SKIP, obstacle);
		else if (!test->runs_alone)
			vec_push(&queue->cases, test);
	}
	queue->batch = CLAMP(DIV_ROUND_UP(queue->cases.count, run->jobs), 1, run->batch);
	vec_foreach(test, &run->cases) {
		if (!test->is_done && test->runs_alone)
			vec_push(&queue->cases, test);
	}
}

static void show_progress(struct run *run, size_t done_before, uint64_t seconds)
{
	char text[96];

	pthread_mutex_lock(&run->lock);

	const size_t total = run->cases.count, done = MIN(run->done + run->ahead, total);
	const int length = snprintf(text, sizeof(text), "%zu/%zu, %zu unexpected", done, total,
				    run->unexpected);

	if (done > done_before)
		snprintf(text + length, sizeof(text) - length, ", %zu min left",
			 DIV_ROUND_UP((total - done) * seconds / (done - done_before), 60));
	cli_progress("%s", text);
	if (!isatty(STDERR_FILENO) && seconds % LOG_PROGRESS_S == 0)
		fprintf(stderr, "agxkit: %s\n", text);
	pthread_mutex_unlock(&run->lock);
}

static bool ends_within_a_second(pthread_t thread)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec++;
	return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

static void note_signal(int number)
{
	process_stop = number;
}

void workers_run(struct run *run)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	char *scratch = xasprintf("%s/scratch", run->output);
	struct queue queue = { .run = run };
	VEC(pthread_t) threads = { 0 };
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (signal(signals[i], note_signal) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	}
	fprintf(stderr, "agxkit: cases to run: %zu of %zu\n", run->cases.count - run->done,
		run->cases.count);
	fill_queue(&queue);
	folder_remove(scratch);
	mkdir(scratch, 0777);

	const size_t done_before = run->done;
	uint64_t seconds = 0;
	pthread_t thread;

	while (threads.count < run->jobs &&
	       !(errno = thread_start_signals_blocked(&thread, work, &queue)))
		vec_push(&threads, thread);
	if (!threads.count) {
		error_set(&error, ERROR_FAILED, "cannot start a thread: %m");
		run_fail(run, &error);
	}
	vec_foreach(worker, &threads) {
		while (!ends_within_a_second(*worker))
			show_progress(run, done_before, ++seconds);
	}
	cli_progress_clear();
	folder_remove(scratch);
	free(scratch);
	vec_free(&threads);
	vec_free(&queue.cases);
}
