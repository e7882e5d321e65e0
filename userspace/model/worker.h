/* SPDX-License-Identifier: MIT */
/* The model's threads, what they share during a job, and how a fault unwinds them. */
#pragma once

#include <pthread.h>
#include <setjmp.h>

#include "model/memory/arena.h"
#include "model/observer.h"
#include "streams/streams.h"

#define TLB_ENTRIES 64
#define LOCAL_MEMORY_B 65536
#define WORKER_WAVES 32

struct worker {
	struct stream_reader reader; /* reads through this worker's TLB, and faults */
	struct model *model;
	unsigned index;    /* from 0 to MODEL_MAX_WORKERS - 1 */
	uint64_t observed; /* the events that any of the job's observers take */
	const struct model_job *job;
	pthread_t thread;
	jmp_buf *unwind;
	struct arena arena;    /* until the job ends */
	struct arena geometry; /* until its tiles are drawn */
	unsigned polls;

	/* Where a fault or finding would be. An observer may change the last four to say more. */
	struct model_site site;
	const struct insn *insn; /* NULL outside a shader */
	const struct wave *wave; /* the one that is running, or NULL */
	int lane;                /* of that wave, or NO_LANE */
	const char *subject;     /* a field of the command that is being followed, or NULL */

	struct model_mapping tlb[TLB_ENTRIES];
	unsigned tlb_epoch;

	/* Allocated on first use, and kept between jobs. */
	struct wave *waves[WORKER_WAVES];
	struct image_cache *images;
	struct block_cache *blocks;
	struct tile *tile;

	uint8_t local_memory[LOCAL_MEMORY_B]; /* a workgroup's memory, or the tile buffer */
};

typedef void worker_task(struct worker *worker, void *context, uint64_t index);

struct model {
	struct worker *workers; /* the first is the caller of model_run() */
	unsigned worker_count, started_count;
	struct program_cache {
		struct program *buckets[1024];
		size_t size_B;
	} programs;
	struct jit *jit;   /* NULL if it only interprets */
	struct arena bins; /* the first worker's lists of each tile's primitives */

	uint64_t deadline_ns;
	atomic_size_t job_memory_B, geometry_B; /* the second is part of the first */
	atomic_bool stopped;
	bool in_order;         /* for model_job.repeatable */
	bool is_drawing_tiles; /* a render is in its second half, or in a partial render */

	/* For each kind of event, the job's observers that take it, and then NULL. */
	struct observer *takers[EVENT_KINDS][MODEL_MAX_OBSERVERS + 1];

	/* Guards all that follows, except `next`, and the filling of solid compression tiles. */
	pthread_mutex_t lock;
	pthread_cond_t wake, idle;
	struct model_fault *fault;

	bool exiting;
	struct {
		worker_task *task;
		void *context;
		struct model_site site;
		uint64_t count, step;
		atomic_uint_fast64_t next;
		unsigned serial, busy;
	} round;
};

/* Runs task(0) to task(count - 1) on all workers. Only the first worker may call it. */
void worker_parallel_for(struct worker *worker, uint64_t count, worker_task *task, void *context);
void workers_stop(struct model *model);

/* Both fault past the limit of host memory for one job. The memory is not cleared. */
void worker_charge(struct worker *worker, size_t size_B);
void *worker_alloc(struct worker *worker, size_t size_B);

/* For vertices and primitives. Only the first worker may free them, between rounds. */
void *worker_alloc_geometry(struct worker *worker, size_t size_B);
void workers_free_geometry(struct model *model);

#define worker_new(worker, ...)                                                                    \
	memcpy(worker_alloc(worker, sizeof(__VA_ARGS__)), &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* Unwinds if the job has faulted, timed out or been cancelled. Every unbounded loop calls it. */
void worker_poll(struct worker *worker);

/* These end the job and unwind. If several workers fault, the first one's record is kept. */
_Noreturn void worker_fault(struct worker *worker, enum model_fault_kind kind, const char *format,
			    ...) PRINTF_LIKE(3, 4);

/* Takes a record with its kind, cause and address. */
_Noreturn void worker_raise(struct worker *worker, struct model_fault *fault);

/* These add the nearest mapping. The second is for an invalid word; `address` may be 0. */
_Noreturn void worker_fault_at(struct worker *worker, enum model_fault_kind kind, uint64_t address,
			       const char *format, ...) PRINTF_LIKE(4, 5);
_Noreturn void worker_fault_layout(struct worker *worker, const struct g13_layout *layout,
				   const void *packed, uint64_t address);

/* For observers: completes a record that has its rule and cause, and gives EVENT_FINDING. */
void worker_finding(struct worker *worker, struct model_fault *finding);

/* Fills in all of a record but its kind, cause and address. */
void worker_locate(const struct worker *worker, struct model_fault *fault);

#define observed(worker, kind) unlikely((worker)->observed >> (kind)&1)

/* For an observer, with kinds that no other takes. It holds until the next call, or the next job.
 */
static inline void worker_set_observed(struct worker *worker, uint64_t kinds, bool on)
{
	worker->observed = on ? worker->observed | kinds : worker->observed & ~kinds;
}

/* Gives an event to the observers that take it. The initialisers are evaluated only if one does. */
#define observe(worker_, kind_, ...)                                                               \
	(observed(worker_, kind_) ?                                                                \
		 worker_notify(&(struct event){ kind_, .worker = worker_, __VA_ARGS__ }) :         \
		 (void)0)

#define observe_transfer(worker, unit, addresses, lanes, size_B)                                   \
	observe(worker, EVENT_TRANSFER, .transfer = { unit, lanes, addresses, size_B })
#define observe_range(worker, unit, address, size_B)                                               \
	observe_transfer(worker, unit, &(uint64_t){ address }, 1, size_B)

static inline void worker_notify(const struct event *event)
{
	for (struct observer **taker = event->worker->model->takers[event->kind]; *taker; taker++)
		(*taker)->notify(*taker, event);
}
