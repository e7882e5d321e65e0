// SPDX-License-Identifier: MIT
/* The worker thread: it runs one command at a time, of those that fences and barriers allow. */
#include <unistd.h>

#include "shim/node/queue.h"
#include "sim/executor.h"
#include "sim/rules.h"

/* As long as the DRM scheduler waits for the jobs of a file that is closed. */
#define CLOSE_GRACE_NS NS_PER_S

/* A submit waits no longer for its job, which may never end. */
#define SUBMIT_PATIENCE_NS (5 * NS_PER_S)

static struct scheduler {
	_Atomic pid_t process;   /* that has started the worker, or 0 */
	LIST_HEAD(, queue) busy; /* the queues that have jobs */
	uint64_t last_serial, submits;
	bool runs_free; /* a job has outlasted its submit, and we have not been idle since */
	struct command *running;
	atomic_bool cancel;
	unsigned pauses;
	pthread_cond_t work_added;
} scheduler = { .work_added = PTHREAD_COND_INITIALIZER };

static bool all_signalled(fence_list *fences)
{
	while (fences->count && fence_status(fences->items[fences->count - 1]))
		fences->count--;
	return !fences->count;
}

static void release_jobs(struct queue *queue)
{
	for (struct job *job; (job = STAILQ_FIRST(&queue->blocked));) {
		if (queue->file && !all_signalled(&job->in_fences))
			break;

		struct vagx_progress base = queue->queued;

		STAILQ_REMOVE_HEAD(&queue->blocked, link);
		for (struct command *c = job->commands; c < job->commands + job->count; c++) {
			c->after = vagx_order_append(&queue->queued, &base, &c->parsed);
			STAILQ_INSERT_TAIL(&queue->rings[c->parsed.ring], c, link);
		}
		job->end = queue->queued;
		STAILQ_INSERT_TAIL(&queue->sent, job, link);
	}
}

static struct command *choose_command(__u64 *random)
{
	struct command *best = NULL;
	uint64_t best_rank = UINT64_MAX;
	struct queue *queue;

	LIST_FOREACH(queue, &scheduler.busy, busy_link) {
		release_jobs(queue);
		for (int ring = 0; ring < VAGX_RINGS; ring++) {
			struct command *command = STAILQ_FIRST(&queue->rings[ring]);

			if (!command || !vagx_order_ready(&queue->completed, &command->after))
				continue;

			uint64_t rank = vagx_order_rank(random, command->serial);

			if (rank < best_rank) {
				best = command;
				best_rank = rank;
			}
		}
	}
	return best;
}

static void write_stamp(const struct command *command, enum vagx_stamp stamp, uint64_t time_ns)
{
	const struct stamp_object *object = command->parsed.stamps[stamp].object;

	if (object)
		memcpy(object->buffer->host + object->offset_B +
			       command->parsed.stamps[stamp].offset,
		       &time_ns, sizeof(time_ns));
}

/* With no record, the job was cancelled. Only its first failure counts. */
static void report_failure(const struct job *job, const struct model_fault *record)
{
	if (!process.settings.allow_faults && !job->error)
		fence_set_unread(job->out_fence,
				 record ? finding_report_record(record) :
					  finding_report(FINDING_FAULT, FINDING_UNREAD
							 "its file was closed before it ended"));
}

/* The job may be waiting for its client, which must therefore go on. */
static void note_long_loop(struct observer *observer UNUSED, const struct event *event UNUSED)
{
	pthread_mutex_lock(&process.lock);
	if (!scheduler.runs_free)
		fence_wake_all();
	scheduler.runs_free = true;
	pthread_mutex_unlock(&process.lock);
}

static int run_command(struct executor *executor, struct command *command)
{
	struct queue *queue = command->job->queue;
	const struct executor_command request = {
		.ring = command->parsed.ring,
		.payload = &command->parsed.payload,
		.usc_exec_base = queue->usc_exec_base,
		.memory = vm_memory(queue->vm),
		.cancel = &scheduler.cancel,
		.submit = command->job->number,
		.race = *hazard_begin_run(command),
		.observer = &(struct observer){ BIT(EVENT_LONG_LOOP), note_long_loop, NULL },
	};
	struct model_fault fault;
	uint64_t start_ns = clock_now_ns();

	write_stamp(command, VAGX_STAMP_START, start_ns);
	scheduler.running = command;
	scheduler.cancel = false;
	buffer_defer_frees();
	pthread_mutex_unlock(&process.lock);

	int err = executor_run(executor, &request, &fault);

	if (err == -EIO && fault.kind == MODEL_FAULT_RULE) {
		command->job->has_broken_a_rule = true;
		err = 0;
	} else if (err && err != -ECANCELED) {
		report_failure(command->job, &fault);
	}

	pthread_mutex_lock(&process.lock);
	hazard_end_run(scheduler_awaits_jobs());
	buffer_finish_frees();
	scheduler.running = NULL;

	if (!err) {
		uint64_t end_ns = clock_now_ns();

		write_stamp(command, VAGX_STAMP_VERTEX_END, (start_ns + end_ns) / 2);
		write_stamp(command, VAGX_STAMP_FRAGMENT_START, (start_ns + end_ns) / 2);
		write_stamp(command, VAGX_STAMP_END, end_ns);
	}
	return err;
}

static void signal_job(struct job *job)
{
	struct queue *queue = job->queue;

	STAILQ_REMOVE(&queue->sent, job, job, link);
	if (!--queue->jobs)
		LIST_REMOVE(queue, busy_link);
	scheduler.runs_free &= !LIST_EMPTY(&scheduler.busy);
	fence_signal(job->out_fence, job->error ?: job->has_broken_a_rule ? -EIO : 0);
	job_free(job);
}

static void retire_command(struct command *command)
{
	struct job *job = command->job, *next;
	struct queue *queue = job->queue;

	STAILQ_REMOVE_HEAD(&queue->rings[command->parsed.ring], link);
	queue->completed.count[command->parsed.ring]++;
	if (--job->unfinished)
		return;

	/* The real scheduler has sent these while the command ran. */
	release_jobs(queue);
	job->held_until = vagx_order_hold(&queue->queued, &job->end);

	/* The queue may go with its last job. */
	for (job = STAILQ_FIRST(&queue->sent); job; job = next) {
		next = STAILQ_NEXT(job, link);
		if (!job->unfinished && vagx_order_ready(&queue->completed, &job->held_until))
			signal_job(job);
	}
}

static void sleep_to_reorder(__u64 *random)
{
	uint32_t delay_us = vagx_order_delay_us(random);

	pthread_mutex_unlock(&process.lock);
	usleep(delay_us);
	pthread_mutex_lock(&process.lock);
}

static void *scheduler_main(void *unused UNUSED)
{
	struct executor *executor = executor_create(&process.settings, process.stats_paths);
	__u64 state = process.settings.seed, *random = process.settings.reorder ? &state : NULL;

	pthread_mutex_lock(&process.lock);
	for (;;) {
		while (LIST_EMPTY(&scheduler.busy))
			pthread_cond_wait(&scheduler.work_added, &process.lock);
		if (random)
			sleep_to_reorder(random);

		unsigned changes = fence_changes();
		struct command *command = scheduler.pauses ? NULL : choose_command(random);

		if (!command) {
			fence_sleep(changes, UINT64_MAX);
			continue;
		}

		/* As in the real driver, a fault skips no command. Closing the file does. */
		struct job *job = command->job;
		int err = job->queue->file ? run_command(executor, command) : -ECANCELED;

		if (err == -ECANCELED)
			report_failure(job, NULL);
		job->error = job->error ?: err;
		retire_command(command);
		if (scheduler.pauses)
			fence_wake_all();
	}
	return NULL;
}

int scheduler_start(void)
{
	if (scheduler.process)
		return 0;

	int err = process_start_thread(scheduler_main, "agxkit-gpu");

	scheduler.process = err ? 0 : getpid();
	return err;
}

bool scheduler_is_running(void)
{
	return scheduler.process && scheduler.process == getpid();
}

uint64_t scheduler_submits(void)
{
	return scheduler.submits;
}

/* --reorder needs several jobs to choose from. */
bool scheduler_awaits_jobs(void)
{
	return !scheduler.runs_free && !process.settings.reorder &&
	       sim_rules() &
		       (RULE_BIT(RULE_UNWAITED_ACCESS) | RULE_BIT(RULE_OVERWRITTEN_IN_FLIGHT));
}

static void await_job(fence_id fence)
{
	uint64_t deadline_ns = clock_now_ns() + SUBMIT_PATIENCE_NS;

	for (unsigned changes; changes = fence_changes(), !fence_status(fence);) {
		scheduler.runs_free |= clock_now_ns() > deadline_ns;
		if (!scheduler_awaits_jobs())
			return;
		fence_sleep(changes, deadline_ns);
	}
}

void scheduler_add(struct job *job)
{
	struct queue *queue = job->queue;

	/* With none of ours to wait for, it waits for another process's job that runs free. */
	scheduler.runs_free |= job->in_fences.count && LIST_EMPTY(&scheduler.busy);
	job->number = ++scheduler.submits;
	for (unsigned i = 0; i < job->count; i++)
		job->commands[i].serial = ++scheduler.last_serial;
	if (!queue->jobs++)
		LIST_INSERT_HEAD(&scheduler.busy, queue, busy_link);
	STAILQ_INSERT_TAIL(&queue->blocked, job, link);
	pthread_cond_signal(&scheduler.work_added);
	fence_wake_all();
	await_job(job->out_fence);
}

static bool has_jobs(const struct file *file)
{
	struct queue *queue;

	LIST_FOREACH(queue, &scheduler.busy, busy_link) {
		if (queue->file == file)
			return true;
	}
	return false;
}

void scheduler_cancel_file(const struct file *file)
{
	uint64_t deadline_ns = clock_now_ns() + CLOSE_GRACE_NS;
	struct queue *queue;

	/* Whether a fault is seen should not depend on how soon the client closes its file. */
	while (has_jobs(file) && clock_now_ns() < deadline_ns)
		fence_sleep(fence_changes(), deadline_ns);

	hazard_note_close(file);
	if (scheduler.running && scheduler.running->job->queue->file == file)
		scheduler.cancel = true;
	LIST_FOREACH(queue, &scheduler.busy, busy_link) {
		if (queue->file == file)
			queue->file = NULL;
	}
	fence_wake_all();
}

/* The jobs and the model are leaked: the parent's worker may have been halfway through them. */
void scheduler_forget_jobs(void)
{
	struct queue *queue;

	LIST_FOREACH(queue, &scheduler.busy, busy_link) {
		STAILQ_INIT(&queue->blocked);
		STAILQ_INIT(&queue->sent);
		for (int ring = 0; ring < VAGX_RINGS; ring++)
			STAILQ_INIT(&queue->rings[ring]);
		queue->completed = queue->queued;
		queue->jobs = 0;
	}
	scheduler = (struct scheduler){ .submits = scheduler.submits,
					.work_added = PTHREAD_COND_INITIALIZER };
	buffer_finish_frees();
}

void scheduler_wait_between_commands(void)
{
	scheduler.pauses++;
	while (scheduler.running)
		fence_sleep(fence_changes(), UINT64_MAX);
	scheduler.pauses--;
	fence_wake_all();
}

/* At exit. Another process may share the file, and the verdict should not depend on a race. */
void scheduler_drain(void)
{
	/* Other threads may never stop submitting. */
	const uint64_t last = scheduler.last_serial;

	for (const struct command *oldest;
	     (oldest = choose_command(NULL)) && oldest->serial <= last;)
		fence_sleep(fence_changes(), UINT64_MAX);
}
