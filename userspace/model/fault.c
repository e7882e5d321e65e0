// SPDX-License-Identifier: MIT
/* Ends a job with a record of the cause and the place. fault_text.c makes a line of it. */
#include <stdarg.h>

#include "model/core/wave.h"
#include "util/clock.h"

#define POLLS_PER_CLOCK 16

/* This and worker_locate() bypass the TLB, whose misses are events. */
static void find_nearest(const struct model_memory *memory, struct model_fault *fault)
{
	struct model_mapping near;
	bool found = memory->translate(memory->context, fault->address, &near);

	fault->was_unbound = !found && memory->was_unbound &&
			     memory->was_unbound(memory->context, fault->address);
	for (uint64_t step_B = MODEL_PAGE_B / 2; !found && step_B <= MODEL_NEAREST_MIB << 20;
	     step_B += MODEL_PAGE_B)
		found = memory->translate(memory->context, fault->address - step_B, &near) ||
			memory->translate(memory->context, fault->address + step_B, &near);
	if (found)
		fault->nearest = (struct model_mapping){ near.address, near.size_B, NULL,
							 near.readable, near.writable };
}

void worker_locate(const struct worker *worker, struct model_fault *fault)
{
	const struct model_job *job = worker->job;
	const struct wave *wave = worker->wave;
	uint64_t second = worker->site.address + sizeof(uint32_t);
	struct model_mapping mapping;

	if (fault->has_address)
		find_nearest(&job->memory, fault);
	if ((fault->has_pc = worker->insn)) {
		fault->pc = worker->insn->pc;
		fault->has_instruction = worker->insn->size_B;
		fault->instruction = worker->insn->isa;
	}
	if ((fault->has_thread = wave && (worker->insn || worker->lane != NO_LANE))) {
		fault->lane = worker->lane;
		fault->active_lanes = wave->active;
		fault->thread = wave_thread(wave, worker->lane != NO_LANE ?
							  worker->lane :
							  __builtin_ctz(wave->active          ?:
										wave->present ?:
												1));
	}
	fault->subject = worker->subject;
	fault->job_name = job->name;
	fault->site = worker->site;
	if (!worker->site.address)
		return;

	fault->is_compute = job->compute;
	fault->stream_start = job->compute ? job->compute->cdm_ctrl_stream_base :
					     job->render->vdm_ctrl_stream_base;
	if (job->memory.translate(job->memory.context, second, &mapping) && mapping.readable)
		memcpy(&fault->second_word, (uint8_t *)mapping.host + (second - mapping.address),
		       sizeof(uint32_t));
}

void worker_raise(struct worker *worker, struct model_fault *fault)
{
	struct model *model = worker->model;

	if (!model->stopped)
		worker_locate(worker, fault);

	pthread_mutex_lock(&model->lock);
	if (!model->stopped)
		*model->fault = *fault;
	model->stopped = true;
	pthread_mutex_unlock(&model->lock);
	longjmp(*worker->unwind, 1);
}

/* Declares `fault`, with these initialisers and with the function's arguments as its detail. */
#define FAULT_WITH_DETAIL(...)                                                                     \
	struct model_fault fault = { __VA_ARGS__ };                                                \
	va_list args;                                                                              \
	va_start(args, format);                                                                    \
	vsnprintf(fault.detail, sizeof(fault.detail), format, args);                               \
	va_end(args)

void worker_fault(struct worker *worker, enum model_fault_kind kind, const char *format, ...)
{
	FAULT_WITH_DETAIL(.kind = kind);
	worker_raise(worker, &fault);
}

void worker_fault_at(struct worker *worker, enum model_fault_kind kind, uint64_t address,
		     const char *format, ...)
{
	FAULT_WITH_DETAIL(kind, .has_address = true, .address = address);
	worker_raise(worker, &fault);
}

void worker_fault_layout(struct worker *worker, const struct g13_layout *layout, const void *packed,
			 uint64_t address)
{
	struct model_fault fault = { MODEL_FAULT_BAD_WORD, .layout = layout, .has_address = address,
				     .address = address };

	memcpy(fault.packed, packed, layout->size_B);
	worker_raise(worker, &fault);
}

void worker_finding(struct worker *worker, struct model_fault *finding)
{
	struct model *model = worker->model;

	finding->kind = MODEL_FAULT_RULE;
	worker_locate(worker, finding);

	pthread_mutex_lock(&model->lock);
	if (!model->fault->kind)
		*model->fault = *finding;
	pthread_mutex_unlock(&model->lock);
	observe(worker, EVENT_FINDING, .fault = finding);
}

void worker_poll(struct worker *worker)
{
	const struct model_job *job = worker->job;

	if (atomic_load_explicit(&worker->model->stopped, memory_order_relaxed))
		longjmp(*worker->unwind, 1);
	if (job->cancel && atomic_load_explicit(job->cancel, memory_order_relaxed))
		worker_fault(worker, MODEL_FAULT_CANCELLED, "the job was stopped from outside");
	if (job->timeout_ms && ++worker->polls % POLLS_PER_CLOCK == 0 &&
	    clock_now_ns() > worker->model->deadline_ns)
		worker_fault(worker, MODEL_FAULT_TIMEOUT, "the command did not end in %u ms",
			     job->timeout_ms);
}
