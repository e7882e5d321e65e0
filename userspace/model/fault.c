// SPDX-License-Identifier: MIT
/* Faults and the checker's notes: one line that gives the cause, and then the place. */
#include <inttypes.h>
#include <stdarg.h>

#include "model/core/program.h"
#include "model/fault_text.h"
#include "util/alloc.h"
#include "util/clock.h"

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

static _Noreturn void raise_fault(struct worker *worker, struct model_fault *fault,
				  const char *cause, bool has_address)
{
	struct model *model = worker->model;

	if (!model->stopped)
		fault_describe(worker, fault, kind_names[fault->kind], cause, has_address);

	pthread_mutex_lock(&model->lock);
	if (!model->stopped)
		*model->fault = *fault;
	model->stopped = true;
	pthread_mutex_unlock(&model->lock);
	longjmp(*worker->unwind, 1);
}

#define FORMAT_CAUSE(cause, format)                                                                \
	char cause[512];                                                                           \
	va_list args;                                                                              \
	va_start(args, format);                                                                    \
	vsnprintf(cause, sizeof(cause), format, args);                                             \
	va_end(args)

void worker_fault(struct worker *worker, enum model_fault_kind kind, const char *format, ...)
{
	FORMAT_CAUSE(cause, format);
	raise_fault(worker, &(struct model_fault){ .kind = kind }, cause, false);
}

void worker_fault_at(struct worker *worker, enum model_fault_kind kind, uint64_t address,
		     const char *format, ...)
{
	FORMAT_CAUSE(cause, format);
	raise_fault(worker, &(struct model_fault){ .kind = kind, .address = address }, cause, true);
}

void worker_fault_access(struct worker *worker, enum model_fault_kind kind, uint64_t address,
			 bool write, const char *what)
{
	struct model_fault fault = { .kind = kind, .address = address, .write = write };
	char cause[128];

	snprintf(cause, sizeof(cause), "%s of 0x%" PRIx64 " (%s)", write ? "write" : "read",
		 address, what);
	raise_fault(worker, &fault, cause, true);
}

void worker_fault_layout(struct worker *worker, const struct g13_layout *layout, const void *packed,
			 uint64_t address)
{
	char cause[512] = "";
	FILE *out = fmemopen(cause, sizeof(cause) - 1, "w");
	char problem[200];

	if (!out)
		abort();
	g13_explain(layout, packed, problem, sizeof(problem));
	fputs(problem, out);

	/* A stream's own word is decoded with the place. */
	if (address != worker->site.address || !address) {
		if (address)
			fprintf(out, " at %#" PRIx64, address);
		fputs(" (", out);
		fault_print_layout(out, layout, packed);
		fputc(')', out);
	}
	fclose(out);
	raise_fault(worker,
		    &(struct model_fault){ .kind = MODEL_FAULT_BAD_WORD, .address = address },
		    cause, address);
}

/* True the first time that it sees a place, for as many as it can remember. */
static bool is_new_place(struct model *model, uint64_t place)
{
	pthread_mutex_lock(&model->lock);

	bool is_new = model->note_count < ARRAY_SIZE(model->noted_places);

	for (unsigned i = 0; is_new && i < model->note_count; i++)
		is_new = model->noted_places[i] != place;
	if (is_new)
		model->noted_places[model->note_count++] = place;
	pthread_mutex_unlock(&model->lock);
	return is_new;
}

static void report(struct worker *worker, uint64_t address, const char *kind, const char *cause)
{
	struct model_fault note = { .address = address };

	fault_describe(worker, &note, kind, cause, address);
	worker->job->report_line(worker->job->report_context, note.text);
}

void worker_note(struct worker *worker, uint64_t address, const char *format, ...)
{
	if (!worker->job->report_line ||
	    !is_new_place(worker->model, worker->insn ? worker->insn->pc : worker->site.address))
		return;

	FORMAT_CAUSE(cause, format);
	report(worker, address, kind_names[MODEL_FAULT_STRICT], cause);
}

void worker_announce_trace(struct worker *worker)
{
	report(worker, 0, "trace", "a thread starts");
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
