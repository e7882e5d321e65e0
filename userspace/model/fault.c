// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdarg.h>
#include <time.h>

#include "model/program.h"

#define POLLS_PER_CLOCK 16

static const char *const kind_names[] = {
	[MODEL_FAULT_UNMAPPED] = "unmapped address",
	[MODEL_FAULT_PERMISSION] = "no permission",
	[MODEL_FAULT_BAD_WORD] = "bad control word",
	[MODEL_FAULT_BAD_INSTRUCTION] = "bad instruction",
	[MODEL_FAULT_UNIMPLEMENTED] = "not implemented",
	[MODEL_FAULT_STRICT] = "strict",
	[MODEL_FAULT_TIMEOUT] = "timeout",
	[MODEL_FAULT_CANCELLED] = "cancelled",
};

static void append(struct model_fault *fault, const char *format, ...) PRINTF_LIKE(2, 3);

static void append(struct model_fault *fault, const char *format, ...)
{
	size_t used = strlen(fault->text);
	va_list args;

	va_start(args, format);
	vsnprintf(fault->text + used, sizeof(fault->text) - used, format, args);
	va_end(args);
}

static _Noreturn void raise_fault(struct worker *worker, struct model_fault *fault,
				  const char *cause)
{
	struct model *model = worker->model;
	const struct insn *insn = worker->insn;
	char text[ISA_MAX_TEXT];

	append(fault, "%s: %s", kind_names[fault->kind], cause);
	if (insn) {
		fault->pc = insn->pc;
		append(fault, "; at PC %#" PRIx64, insn->pc);
		if (insn->size_B)
			append(fault, " (%s)", isa_print(&insn->isa, text));
	}
	if (worker->site.address) {
		fault->stream_address = worker->site.address;
		fault->stream_word = worker->site.word;
		append(fault, "; in %s word 0x%08x at %#" PRIx64,
		       worker->job->compute ? "CDM" : "VDM", fault->stream_word,
		       fault->stream_address);
	}

	pthread_mutex_lock(&model->lock);
	if (!model->stopped)
		*model->fault = *fault;
	model->stopped = true;
	pthread_mutex_unlock(&model->lock);
	longjmp(*worker->unwind, 1);
}

void worker_fault(struct worker *worker, enum model_fault_kind kind, const char *format, ...)
{
	char cause[256];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	raise_fault(worker, &(struct model_fault){ .kind = kind }, cause);
}

void worker_fault_access(struct worker *worker, enum model_fault_kind kind, uint64_t address,
			 bool write, const char *what)
{
	struct model_fault fault = { .kind = kind, .address = address, .write = write };
	char cause[128];

	snprintf(cause, sizeof(cause), "%s of 0x%" PRIx64 " (%s)", write ? "write" : "read",
		 address, what);
	raise_fault(worker, &fault, cause);
}

void worker_poll(struct worker *worker)
{
	const struct timespec *deadline = &worker->model->deadline;
	const struct model_job *job = worker->job;
	struct timespec now;

	if (atomic_load_explicit(&worker->model->stopped, memory_order_relaxed))
		longjmp(*worker->unwind, 1);
	if (job->cancel && atomic_load_explicit(job->cancel, memory_order_relaxed))
		worker_fault(worker, MODEL_FAULT_CANCELLED, "the job was stopped from outside");
	if (!job->timeout_ms || ++worker->polls % POLLS_PER_CLOCK)
		return;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (now.tv_sec > deadline->tv_sec ||
	    (now.tv_sec == deadline->tv_sec && now.tv_nsec > deadline->tv_nsec))
		worker_fault(worker, MODEL_FAULT_TIMEOUT, "the command did not end in %u ms",
			     job->timeout_ms);
}
