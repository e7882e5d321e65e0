/* SPDX-License-Identifier: MIT */
/*
 * What can watch a job on the model. Put any of these in model_job.observers. Each watches one job
 * at a time, and the caller frees it with observer_destroy().
 */
#pragma once

#include "model/observer.h"

/* A bit for each enum rule_id. Only rules.h has those, so that a new rule rebuilds little. */
typedef unsigned __int128 rule_set;

/* Gives EVENT_FINDING for a job's first breach of each rule. All rules are on until they are set.
 */
struct observer *checker_create(void);
void checker_set_rules(struct observer *checker, rule_set on);

/* What a dispatch, or one half of a draw, cost. Preshaders are included. */
struct model_work {
	enum model_stage stage;
	uint64_t stream_address; /* of the Launch or Index List */
	uint64_t simd_groups;
	uint64_t instructions;        /* counted once per SIMD group */
	uint64_t active_lanes;        /* summed over those instructions */
	uint64_t longest_group;       /* most instructions in one SIMD group */
	uint64_t memory_transactions; /* distinct 128-byte lines, per device access */
	uint64_t stored_B;            /* to device memory by plain stores, summed over lanes */
	unsigned registers;           /* declared, in 16-bit halves */
};

/*
 * Reports each dispatch as it ends, and the draws of a render if all of it ends. `report` is called
 * on the thread of model_run(), in stream order.
 */
struct observer *stats_create(void (*report)(void *context, const struct model_work *work),
			      void *context);

/* It may be called on any thread. The text holds only during the call. */
typedef void observer_text_fn(void *context, const char *text);

/*
 * Reports, once, each instruction form and control word value that is used, such as "vdm_link
 * with_return=1". It must watch a model from its first job, or it misses the code decoded before.
 */
struct observer *envelope_create(observer_text_fn *report, void *context);

#define MAX_TRACED_THREADS 32

struct traced_threads {
	unsigned count;
	struct model_thread threads[MAX_TRACED_THREADS];
};

/* Reports a line for each instruction that the threads run. Gives NULL if there are none. */
struct observer *thread_trace_create(const struct traced_threads *traced, observer_text_fn *report,
				     void *context);

/* A bit for each of its threads that has run. */
uint32_t thread_trace_matches(const struct observer *trace);
