// SPDX-License-Identifier: MIT
#include <sched.h>

#include "model/core/float_mode.h"
#include "model/core/helper.h"
#include "model/core/wave.h"
#include "model/format/block.h"
#include "model/front/stream.h"
#include "model/jit/jit.h"
#include "model/raster/render.h"
#include "util/alloc.h"
#include "util/clock.h"

#define KEPT_PROGRAMS_B (64 << 20)

static unsigned processor_count(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) ? MODEL_MAX_WORKERS : CPU_COUNT(&set);
}

struct model *model_create(unsigned threads)
{
	struct model *model = xcalloc(1, sizeof(*model));

	threads = threads ?: processor_count();
	model->worker_count = MIN(threads, MODEL_MAX_WORKERS);
	model->started_count = 1;

	model->workers = xcalloc(model->worker_count, sizeof(*model->workers));
	for (unsigned i = 0; i < model->worker_count; i++) {
		model->workers[i].reader =
			(struct stream_reader){ mmu_read_record, mmu_visit_record, NULL };
		model->workers[i].model = model;
		model->workers[i].index = i;
	}

	pthread_mutex_init(&model->lock, NULL);
	pthread_cond_init(&model->wake, NULL);
	pthread_cond_init(&model->idle, NULL);
	return model;
}

void model_use_compiler(struct model *model, const char *path, enum model_jit which)
{
	if (which != MODEL_JIT_NEVER)
		model->jit = jit_create(path, which == MODEL_JIT_ALWAYS);
}

void model_destroy(struct model *model)
{
	if (!model)
		return;

	workers_stop(model);
	for (struct worker *w = model->workers; w < model->workers + model->worker_count; w++) {
		for (unsigned i = 0; i < ARRAY_SIZE(w->waves); i++)
			wave_destroy(w->waves[i]);
		free(w->images);
		block_cache_destroy(w->blocks);
		free(w->tile);
		arena_reset(&w->geometry, 0);
	}
	arena_reset(&model->bins, 0);
	pthread_cond_destroy(&model->idle);
	pthread_cond_destroy(&model->wake);
	pthread_mutex_destroy(&model->lock);

	program_cache_clear(&model->programs);
	jit_destroy(model->jit);
	free(model->workers);
	free(model);
}

/* Gives the kinds of event that have any. */
static uint64_t list_takers(struct model *model, const struct model_job *job)
{
	uint64_t observed = 0;

	for (unsigned kind = 0; kind < EVENT_KINDS; kind++) {
		struct observer **next = model->takers[kind];

		for (unsigned i = 0; i < MODEL_MAX_OBSERVERS; i++)
			if (job->observers[i] && job->observers[i]->events & BIT(kind))
				*next++ = job->observers[i];
		*next = NULL;
		observed |= (uint64_t)(next != model->takers[kind]) << kind;
	}
	return observed;
}

static void begin_job(struct model *model, const struct model_job *job, struct model_fault *fault)
{
	*fault = (struct model_fault){ 0 };
	model->fault = fault;
	model->stopped = false;
	model->job_memory_B = 0;
	model->in_order = model->is_drawing_tiles = false;
	model->deadline_ns = clock_now_ns() + job->timeout_ms * NS_PER_MS;
	if (model->programs.size_B + jit_size_B(model->jit) > KEPT_PROGRAMS_B) {
		program_cache_clear(&model->programs);
		jit_clear(model->jit);
	}

	uint64_t observed = list_takers(model, job);

	for (struct worker *w = model->workers; w < model->workers + model->worker_count; w++) {
		w->job = job;
		w->reader.chip = job->chip;
		w->site = (struct model_site){ 0 };
		w->observed = observed;
		w->insn = NULL;
		w->wave = NULL;
		w->lane = NO_LANE;
		w->subject = NULL;
		mmu_flush(w);
		image_cache_begin_job(w->images);
	}
	observe(model->workers, EVENT_JOB_BEGIN);
}

bool model_run(struct model *model, const struct model_job *job, struct model_fault *fault)
{
	uint64_t float_mode = float_mode_swap(FLOAT_MODE_G13);
	jmp_buf unwind;

	begin_job(model, job, fault);
	model->workers->unwind = &unwind;
	if (!setjmp(unwind)) {
		helpers_run(model->workers);
		if (job->compute)
			cdm_run(model->workers);
		else
			render_run(model->workers);
	}

	model->workers->unwind = NULL;
	if (model->stopped)
		observe(model->workers, EVENT_FAULT, .fault = fault);
	observe(model->workers, EVENT_JOB_END);
	for (unsigned i = 0; i < model->worker_count; i++)
		arena_reset(&model->workers[i].arena, 0);
	workers_free_geometry(model);
	float_mode_swap(float_mode);
	return !fault->kind;
}
