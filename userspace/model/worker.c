// SPDX-License-Identifier: MIT
/*
 * The host threads. The first worker, which is the caller of model_run(), walks the streams alone.
 * It shares out workgroups, batches of vertices and tiles in rounds, and waits for each round to
 * end. So the hardware's overlap of dispatches and draws is not modelled, and whatever the first
 * worker changes between rounds needs no lock.
 */
#include "model/worker.h"

#include "model/core/float_mode.h"
#include "util/thread.h"

#define JOB_MEMORY_LIMIT_MIB 2048

/* Memory for the next frame, which would otherwise have to fault its pages in again. */
#define KEPT_GEOMETRY_B (64 << 20)

/* Several turns for each worker even out tasks of unequal length. */
#define TURNS_PER_WORKER 64

static void take_tasks(struct worker *worker)
{
	struct model *model = worker->model;
	jmp_buf *outer = worker->unwind, unwind;

	worker->unwind = &unwind;
	worker->site = model->round.site;
	if (!setjmp(unwind)) {
		uint64_t count = model->round.count, step = model->round.step, first;

		while ((first = atomic_fetch_add(&model->round.next, step)) < count) {
			for (uint64_t i = first; i < MIN(first + step, count); i++) {
				worker_poll(worker);
				model->round.task(worker, model->round.context, i);
			}
		}
	}
	worker->unwind = outer;
	worker->site = model->round.site;
}

static void *worker_main(void *argument)
{
	struct worker *worker = argument;
	struct model *model = worker->model;
	unsigned seen = 0;

	float_mode_swap(FLOAT_MODE_G13);
	pthread_mutex_lock(&model->lock);
	while (!model->exiting) {
		if (seen == model->round.serial || !model->round.task) {
			pthread_cond_wait(&model->wake, &model->lock);
			continue;
		}
		seen = model->round.serial;
		model->round.busy++;
		pthread_mutex_unlock(&model->lock);
		take_tasks(worker);
		pthread_mutex_lock(&model->lock);
		if (--model->round.busy == 0)
			pthread_cond_signal(&model->idle);
	}
	pthread_mutex_unlock(&model->lock);
	return NULL;
}

/* The host program's signals must not land on our threads. */
static void workers_start(struct model *model, unsigned wanted)
{
	for (; model->started_count < wanted; model->started_count++) {
		struct worker *worker = &model->workers[model->started_count];

		if (thread_start_signals_blocked(&worker->thread, worker_main, worker))
			break;
	}
}

void workers_stop(struct model *model)
{
	pthread_mutex_lock(&model->lock);
	model->exiting = true;
	pthread_cond_broadcast(&model->wake);
	pthread_mutex_unlock(&model->lock);
	for (unsigned i = 1; i < model->started_count; i++)
		pthread_join(model->workers[i].thread, NULL);
}

void worker_parallel_for(struct worker *worker, uint64_t count, worker_task *task, void *context)
{
	struct model *model = worker->model;

	workers_start(model, MIN(count, model->worker_count));

	pthread_mutex_lock(&model->lock);
	model->round.task = task;
	model->round.context = context;
	model->round.site = worker->site;
	model->round.count = count;
	model->round.step =
		1 + count / (model->in_order ? 1 : model->worker_count * TURNS_PER_WORKER);
	model->round.next = 0;
	model->round.serial++;
	if (count > model->round.step)
		pthread_cond_broadcast(&model->wake);
	pthread_mutex_unlock(&model->lock);

	take_tasks(worker);

	pthread_mutex_lock(&model->lock);
	while (model->round.busy)
		pthread_cond_wait(&model->idle, &model->lock);
	model->round.task = NULL;
	pthread_mutex_unlock(&model->lock);
	worker_poll(worker);
}

void worker_charge(struct worker *worker, size_t size_B)
{
	if (size_B && atomic_fetch_add(&worker->model->job_memory_B, size_B) + size_B >=
			      (size_t)JOB_MEMORY_LIMIT_MIB << 20)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a command with over %d MiB of geometry, state and code",
			     JOB_MEMORY_LIMIT_MIB);
}

void *worker_alloc(struct worker *worker, size_t size_B)
{
	size_t before_B = worker->arena.total_B;
	void *memory = arena_alloc(&worker->arena, size_B);

	worker_charge(worker, worker->arena.total_B - before_B);
	return memory;
}

void *worker_alloc_geometry(struct worker *worker, size_t size_B)
{
	size_t before_B = worker->geometry.total_B;
	void *memory = arena_alloc(&worker->geometry, size_B);
	size_t added_B = worker->geometry.total_B - before_B;

	if (added_B)
		worker->model->geometry_B += added_B;
	worker_charge(worker, added_B);
	return memory;
}

void workers_free_geometry(struct model *model)
{
	for (unsigned i = 0; i < model->worker_count; i++)
		arena_reset(&model->workers[i].geometry, KEPT_GEOMETRY_B / model->worker_count);
	arena_reset(&model->bins, KEPT_GEOMETRY_B / 8);
	model->job_memory_B -= atomic_exchange(&model->geometry_B, 0);
}
