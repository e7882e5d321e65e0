/* SPDX-License-Identifier: MIT */
/* The checker behind --strict, and the thread tracer. docs/strict.md lists what they report. */
#pragma once

#include "model/core/wave.h"
#include "util/alloc.h"

#define NO_LANE (-1)

/* A worker has one in a job that is strict or traced, and NULL otherwise. */
struct check {
	/* Where a report would be. */
	struct wave *wave;
	int lane;
	uint32_t vertex_ids[LANES], instance_id;

	int traced_lane;
	bool in_plain_read; /* one that check_read() sees, so that its misses need no check */

	struct model_mapping ahead;
	uint64_t first_jump, cycle_at, cycle_return, quiet_links;

	struct site writer_site; /* that `writer` stands for */
	unsigned writer;
	uintptr_t filled_pages[64]; /* of the host: known to have been written */

	/* A flag for each byte that has been written. A stack's bytes alternate between lanes. */
	bool local_written[LOCAL_MEMORY_B];
	unsigned wave_index;
	VEC(bool) stack_written[WORKER_WAVES];
};

/* check.c */
void check_begin_job(struct model *model, const struct model_job *job);
void check_end_job(struct model *model);

/* Comes before a wave runs or resumes. */
void check_enter(struct wave *wave);

/* Checks the instruction if the job is strict, and executes it. */
void check_step(struct wave *wave, const struct insn *insn);

void check_begin_workgroup(struct worker *worker, unsigned local_memory_B);

/* `waiting` has a bit for each of the worker's waves that has just reached a barrier. */
void check_barrier(struct worker *worker, uint32_t waiting, unsigned threads);

void check_read_ahead(struct worker *worker);
void check_block(struct worker *worker, const struct stream *stream);

/* check_memory.c */
void check_device_access(struct wave *wave, const struct insn *insn);
void check_private_access(struct wave *wave, const struct insn *insn);

/* A read by a fixed-function unit. */
void check_read(struct worker *worker, uint64_t address, size_t size_B, const char *what);

/* The part of it that must come before the bytes are touched. */
void check_filled(struct worker *worker, uint64_t address, const char *what);

/* Sees a translation before it is cached, and narrows it so that later accesses miss too. */
void check_translation(struct worker *worker, uint64_t address, bool write,
		       struct model_mapping *mapping);

/* check_writes.c. Both take bytes of one page. */
void writes_add(struct worker *worker, uint64_t address, unsigned size_B);
const struct site *writes_find(const struct model_writes *writes, uint64_t address, unsigned size_B,
			       uint64_t *found);
bool writes_have_page(const struct model_writes *writes, uint64_t address);
void writes_begin(struct model_writes *writes, const struct model_job *job);

/* "CDM word 0x... at 0x...", with the job's name if it has one. */
const char *writes_describe(const struct model_writes *writes, const struct site *site, char *text,
			    size_t size_B);

/* check_trace.c */
int trace_find_lane(const struct wave *wave);
void trace_step(struct wave *wave, const struct insn *insn);
