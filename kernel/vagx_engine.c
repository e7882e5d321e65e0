// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Does the firmware's part: picks commands as their barriers allow, writes
 * timestamps, times out and signals fences. The daemon runs one at a time.
 */
#include <linux/delay.h>
#include <linux/moduleparam.h>
#include <linux/pid.h>

#include <drm/drm_managed.h>

#include "vagx_drv.h"
#include "vagx_trace.h"

/* How long a daemon has to stop an overdue command before it counts as stalled. */
#define STOP_GRACE_MS 2000

static bool noop;
module_param(noop, bool, 0644);
MODULE_PARM_DESC(noop, "Complete jobs without running them; needs no daemon");

static unsigned int timeout_ms = 60000;
module_param(timeout_ms, uint, 0644);
MODULE_PARM_DESC(timeout_ms, "Longest time for one command, in ms (default 60000)");

#define for_each_step(step, job) \
	for (struct vagx_step *step = (job)->steps; step < (job)->steps + (job)->count; step++)

static bool vagx_step_ready(const struct vagx_engine *engine, const struct vagx_step *step)
{
	return !step->done && step != engine->running &&
	       vagx_order_ready(&step->job->queue->completed, &step->after);
}

static void vagx_step_stamp(const struct vagx_step *step, enum vagx_stamp which, u64 time_ns)
{
	struct vagx_stamp_object *stamps = step->command->stamps[which].object;

	if (stamps)
		iosys_map_memcpy_to(&stamps->map,
				    stamps->offset + step->command->stamps[which].offset,
				    &time_ns, sizeof(time_ns));
}

static void vagx_step_begin(struct vagx_step *step)
{
	step->start_ns = ktime_get_ns();
	vagx_step_stamp(step, VAGX_STAMP_START, step->start_ns);
	trace_vagx_command_start(step);
}

static void vagx_step_end(struct vagx_step *step, bool succeeded)
{
	u64 end_ns = ktime_get_ns(), middle_ns = (step->start_ns + end_ns) / 2;

	step->job->queue->client->busy_ns[step->command->ring] += end_ns - step->start_ns;
	if (succeeded) {
		vagx_step_stamp(step, VAGX_STAMP_VERTEX_END, middle_ns);
		vagx_step_stamp(step, VAGX_STAMP_FRAGMENT_START, middle_ns);
		vagx_step_stamp(step, VAGX_STAMP_END, end_ns);
	}
	trace_vagx_command_done(step);
}

static void vagx_step_retire(struct vagx_step *step)
{
	struct vagx_job *job = step->job;

	step->done = true;
	job->queue->completed.count[step->command->ring]++;
	if (!--job->unfinished)
		job->held_until = vagx_order_hold(&job->queue->queued, &job->end);
}

/* One command has failed. The job's others still run, as the real driver skips none. */
static void vagx_job_set_error(struct vagx_job *job, int error)
{
	job->error = job->error ?: error;
}

static void vagx_job_fail(struct vagx_job *job, int error)
{
	if (!job->unfinished)
		return;
	vagx_job_set_error(job, error);
	job->abandoned = true;
}

static void vagx_engine_rearm(struct vagx_engine *engine, unsigned int delay_ms)
{
	mod_delayed_work(system_dfl_wq, &engine->watchdog, msecs_to_jiffies(delay_ms));
}

/* A command waits only for earlier ones, so one pass finds all that are not to run. */
static void vagx_engine_retire_skipped(struct vagx_engine *engine)
{
	bool skip_all = READ_ONCE(noop);
	struct vagx_job *job;

	list_for_each_entry(job, &engine->jobs, link) {
		if (!engine->has_daemon && !skip_all)
			vagx_job_fail(job, -ENODEV);

		for_each_step(step, job) {
			if (!(job->abandoned || skip_all) || !vagx_step_ready(engine, step))
				continue;
			if (!job->abandoned) {
				vagx_step_begin(step);
				vagx_step_end(step, true);
			}
			vagx_step_retire(step);
		}
	}
}

/* Signals the jobs that are over, and are not held for later ones. */
static void vagx_engine_settle(struct vagx_engine *engine)
{
	bool signalling = dma_fence_begin_signalling();
	struct vagx_job *job, *next;

	lockdep_assert_held(&engine->lock);
	vagx_engine_retire_skipped(engine);

	list_for_each_entry_safe(job, next, &engine->jobs, link) {
		if (job->unfinished || !vagx_order_ready(&job->queue->completed, &job->held_until))
			continue;

		list_del(&job->link);
		trace_vagx_job_done(job);
		if (job->error)
			dma_fence_set_error(job->fence, job->error);
		dma_fence_signal(job->fence);
	}

	dma_fence_end_signalling(signalling);
	wake_up_all(&engine->wake_daemon);
}

static void vagx_engine_end_running(struct vagx_engine *engine, int error)
{
	struct vagx_step *step = engine->running;

	if (!step)
		return;

	vagx_job_set_error(step->job, error);
	vagx_step_end(step, !error && !engine->overdue && !step->job->abandoned);
	vagx_step_retire(step);
	engine->running = NULL;
	engine->overdue = false;
	WRITE_ONCE(engine->running_vm, NULL);
}

/* Makes the daemon ask again for every mapping that it knows. */
static void vagx_engine_flush_tlb(struct vagx_engine *engine)
{
	/* A daemon that sees the new epoch must also see why it changed. */
	smp_store_release(&engine->control->epoch, atomic_inc_return(&engine->epoch));
}

/*
 * Gives up on the daemon, and on every job that it was to run. If it wakes up
 * later it finds no mappings, so its memory is revoked before any fence signals.
 */
static void vagx_engine_abort(struct vagx_engine *engine, int error)
{
	struct vagx_job *job;

	WRITE_ONCE(engine->control->cancel, true);
	vagx_engine_end_running(engine, error);
	vagx_engine_flush_tlb(engine);
	list_for_each_entry(job, &engine->jobs, link)
		vagx_job_fail(job, error);
	vagx_engine_settle(engine);
}

static void vagx_engine_watchdog(struct work_struct *work)
{
	struct vagx_engine *engine = container_of(work, struct vagx_engine, watchdog.work);

	guard(mutex)(&engine->lock);

	/* There was progress while we waited for the lock. */
	if (delayed_work_pending(&engine->watchdog) || engine->answered)
		return;

	if (engine->running && !engine->overdue) {
		engine->overdue = true;
		vagx_job_set_error(engine->running->job, -ETIMEDOUT);
		WRITE_ONCE(engine->control->cancel, true);
		vagx_engine_rearm(engine, STOP_GRACE_MS);
	} else if (!list_empty(&engine->jobs)) {
		if (engine->running || !engine->held)
			engine->stalled_ns = ktime_get_ns();
		vagx_engine_abort(engine, -ETIMEDOUT);
	}
}

bool vagx_engine_available(struct vagx_engine *engine)
{
	return READ_ONCE(engine->has_daemon) || READ_ONCE(noop);
}

void vagx_engine_add(struct vagx_engine *engine, struct vagx_job *job)
{
	struct vagx_queue *queue = job->queue;
	struct vagx_progress base;

	guard(mutex)(&engine->lock);
	base = queue->queued;
	for_each_step(step, job) {
		step->after = vagx_order_append(&queue->queued, &base, step->command);
		step->serial = ++engine->last_serial;
	}
	job->end = queue->queued;

	if (engine->unplugged)
		vagx_job_fail(job, -ENODEV);
	if (queue->client->closed)
		vagx_job_fail(job, -ECANCELED);
	/* It was behind jobs that the daemon never ran, and has had its timeout with them. */
	if (job->submit_ns < engine->stalled_ns)
		vagx_job_fail(job, -ETIMEDOUT);
	if (list_empty(&engine->jobs))
		vagx_engine_rearm(engine, timeout_ms);
	list_add_tail(&job->link, &engine->jobs);
	vagx_engine_settle(engine);
}

void vagx_engine_close_client(struct vagx_client *client)
{
	struct vagx_engine *engine = &client->vdev->engine;
	struct vagx_job *job;

	guard(mutex)(&engine->lock);
	client->closed = true;
	list_for_each_entry(job, &engine->jobs, link)
		if (job->queue->client == client)
			vagx_job_fail(job, -ECANCELED);

	if (engine->running && engine->running->job->queue->client == client)
		WRITE_ONCE(engine->control->cancel, true);
	vagx_engine_settle(engine);
}

/* The VM's lock is held, which orders it against the daemon's look-ups. */
void vagx_engine_invalidate(struct vagx_engine *engine, const struct vagx_vm *vm)
{
	if (READ_ONCE(engine->running_vm) == vm)
		vagx_engine_flush_tlb(engine);
}

void vagx_engine_hold(struct vagx_engine *engine, bool held)
{
	guard(mutex)(&engine->lock);
	engine->held = held;
	wake_up_all(&engine->wake_daemon);
}

int vagx_engine_attach(struct vagx_engine *engine, const struct vagx_serve_attach *args)
{
	guard(mutex)(&engine->lock);
	if (engine->unplugged)
		return -ENODEV;
	if (engine->has_daemon)
		return -EBUSY;
	if (args->chip >= VAGX_CHIP_COUNT)
		return -EINVAL;

	WRITE_ONCE(engine->has_daemon, true);
	WRITE_ONCE(engine->chip, args->chip);
	WRITE_ONCE(engine->soft_faults, args->soft_faults);
	engine->reorder = args->reorder;
	engine->random = args->seed;
	return 0;
}

void vagx_engine_detach(struct vagx_engine *engine)
{
	guard(mutex)(&engine->lock);
	WRITE_ONCE(engine->has_daemon, false);
	engine->stalled_ns = 0;
	vagx_engine_abort(engine, -ENODEV);
}

void vagx_engine_unplug(struct vagx_engine *engine)
{
	guard(mutex)(&engine->lock);
	engine->unplugged = true;
	vagx_engine_abort(engine, -ENODEV);
}

static struct vagx_step *vagx_engine_choose(struct vagx_engine *engine)
{
	u64 *random = engine->reorder ? &engine->random : NULL;
	struct vagx_step *best = NULL;
	u64 best_rank = U64_MAX;
	struct vagx_job *job;

	list_for_each_entry(job, &engine->jobs, link) {
		for_each_step(step, job) {
			u64 rank;

			if (!vagx_step_ready(engine, step))
				continue;

			rank = vagx_order_rank(random, step->serial);
			if (rank < best_rank) {
				best = step;
				best_rank = rank;
			}
		}
	}
	return best;
}

static bool vagx_engine_has_work(struct vagx_engine *engine)
{
	return !READ_ONCE(engine->held) && !list_empty(&engine->jobs);
}

/* Waits for a command and makes it the running one. -EAGAIN means that it went away again. */
int vagx_engine_start(struct vagx_engine *engine, struct vagx_serve_command *command)
{
	struct vagx_step *step;

	scoped_guard(mutex, &engine->lock)
		engine->stalled_ns = 0;

	if (wait_event_interruptible(engine->wake_daemon,
				     vagx_engine_has_work(engine) || READ_ONCE(engine->unplugged)))
		return -EINTR;

	/* Only the daemon uses the generator. */
	if (engine->reorder)
		fsleep(vagx_order_delay_us(&engine->random));

	guard(mutex)(&engine->lock);
	if (engine->unplugged)
		return -ENODEV;
	if (engine->running)
		return -EBUSY;

	step = engine->held ? NULL : vagx_engine_choose(engine);
	if (!step)
		return -EAGAIN;

	engine->running = step;
	engine->stalled_ns = 0;
	WRITE_ONCE(engine->running_vm, step->job->queue->vm);
	WRITE_ONCE(engine->control->cancel, false);
	vagx_engine_rearm(engine, timeout_ms);
	vagx_step_begin(step);

	command->usc_exec_base = step->job->queue->usc_exec_base;
	command->ring = step->command->ring;
	command->pid = pid_vnr(step->job->submitter);
	command->payload = step->command->payload;
	return 0;
}

/* Gives a reference, or NULL if nothing is running or its client has gone. */
struct vagx_queue *vagx_engine_running_queue(struct vagx_engine *engine)
{
	struct vagx_queue *queue;

	guard(mutex)(&engine->lock);
	queue = engine->running ? engine->running->job->queue : NULL;
	if (!queue || queue->client->closed)
		return NULL;

	kref_get(&queue->refcount);
	return queue;
}

/* Holds the watchdog off until vagx_engine_finish(): that time is not the daemon's. */
void vagx_engine_note_answer(struct vagx_engine *engine)
{
	guard(mutex)(&engine->lock);
	engine->answered = true;
}

void vagx_engine_finish(struct vagx_engine *engine, int error)
{
	guard(mutex)(&engine->lock);
	engine->answered = false;
	vagx_engine_end_running(engine, error);
	vagx_engine_rearm(engine, timeout_ms);
	vagx_engine_settle(engine);
}

static void vagx_engine_fini(struct drm_device *drm, void *unused)
{
	struct vagx_engine *engine = &to_vagx(drm)->engine;

	disable_delayed_work_sync(&engine->watchdog);
	free_page((unsigned long)engine->control);
	mutex_destroy(&engine->lock);
}

int vagx_engine_init(struct vagx_device *vdev)
{
	struct vagx_engine *engine = &vdev->engine;

	engine->control = (void *)get_zeroed_page(GFP_KERNEL);
	if (!engine->control)
		return -ENOMEM;

	mutex_init(&engine->lock);
	INIT_LIST_HEAD(&engine->jobs);
	init_waitqueue_head(&engine->wake_daemon);
	INIT_DELAYED_WORK(&engine->watchdog, vagx_engine_watchdog);
	return drmm_add_action_or_reset(&vdev->drm, vagx_engine_fini, NULL);
}
