/* SPDX-License-Identifier: MIT */
/* The checker's state for the rules about barriers and races. check.h includes this. */
#pragma once

#include "model/core/wave.h"
#include "observers/footprint.h"

struct check;
struct checker;

/* What a barrier may have to do for two accesses. */
enum hazard {
	HAZARD_OVERLAP,     /* keep a write behind an earlier access */
	HAZARD_STALE,       /* show a write to a later read */
	HAZARD_STALE_IMAGE, /* show a write of the PBE to the texture unit */
	HAZARDS,
};

/* A dispatch, or the vertices of a draw that writes, that no whole barrier follows at once. */
struct open_block {
	uint64_t serial;
	uint64_t index; /* among the job's open blocks */
	uint32_t mask;  /* all the bits of the barriers since */

	/* The serial of the barrier that put an end to each hazard, or 0. */
	uint64_t settled[HAZARDS];
};

/* About as many dispatches as an M1 Max was measured to run at once. Older ones have ended. */
#define OPEN_BLOCKS 64

struct race_job {
	struct race_context context;
	struct footprint *footprint;
	const struct stream *stream;
	bool has_invalidated_usc;

	struct open_block *open[OPEN_BLOCKS]; /* by index, as a ring */
	uint64_t open_count, last_open_serial;
	uint64_t last_settled; /* when the last hazard ended, or UINT64_MAX while one lasts */

	/* Of the running dispatch. */
	bool checks_workgroups;
	struct word_shadow *shadow; /* NULL unless its threads are checked in device memory */
};

/* What a worker last found out about one kind of access to one page. */
struct page_memo {
	uint64_t tag; /* the page's address, with the kind in its low bits */
	uint64_t era;
	struct layer *layer;
	bool is_contested; /* an access that may race with it has been in the page */
};

#define PAGE_MEMOS_LOG2 8

struct race_worker {
	struct page_memo memos[1 << PAGE_MEMOS_LOG2];
	uint64_t workgroup, phase; /* count those that the worker has begun, and their barriers */
	uint64_t run, accesses;    /* one SIMD group in one phase, and what it has made */
	struct phase *local;       /* workgroup memory since the last barrier */
	struct {
		const struct insn *insn;
		bool is_quiet;
	} phase_starts[31];
};

/* The bytes that each lane moves, from its address on. */
static inline uint64_t access_bytes(const struct memory_access *access)
{
	uint64_t bytes = 0;

	if (likely(!(access->element_mask & (access->element_mask + 1))))
		return BIT_MASK(access->size_B);
	foreach_bit(c, access->element_mask)
		bytes |= BIT_MASK(access->element_B) << c * access->element_B;
	return bytes;
}

static inline bool access_is_atomic(const struct insn *insn)
{
	return insn->isa.op == ISA_OP_DEVICE_ATOMIC || insn->isa.op == ISA_OP_LOCAL_ATOMIC;
}

/* The shader asks for this access to bypass the caches, so it expects others to race with it. */
static inline bool access_is_coherent(const struct insn *insn)
{
	enum isa_op op = insn->isa.op;

	return op == ISA_OP_TEXTURE_LOAD ? insn->isa.coherent :
					   op == ISA_OP_DEVICE_LOAD && insn->isa.coherent == 3;
}

#define RACE_EVENTS                                                                                \
	(BIT(EVENT_JOB_BEGIN) | BIT(EVENT_JOB_END) | BIT(EVENT_BLOCK) | BIT(EVENT_PROGRAM) |       \
	 BIT(EVENT_LAUNCH) | BIT(EVENT_LAUNCH_END) | BIT(EVENT_DRAW) | BIT(EVENT_WORKGROUP) |      \
	 BIT(EVENT_BARRIER) | BIT(EVENT_ACCESS) | BIT(EVENT_READ) | BIT(EVENT_TRANSFER))

/* access.c */
void race_notify(struct check *check, const struct event *event);

/* Two stores do no harm where nobody looks, as in the page to which Mesa sends stray ones. */
bool race_is_visible(const struct check *check, uint64_t address);

/* barriers.c */
void barriers_note_block(struct check *check, const struct stream *stream);
void barriers_note_launch(struct check *check);
void barriers_note_draw(struct check *check, const struct shader *shader);

/* Whether an access by the worker's block may race with those of an earlier block's layer. */
bool barriers_leave_open(const struct check *check, const struct layer *layer,
			 enum access_kind kind);
void barriers_report(struct check *check, const struct layer *layer, enum access_kind kind,
		     uint64_t address, const char *what);

/* threads.c */
void threads_begin_launch(struct check *check, const struct shader *shader, unsigned threads);

/* Whether what a load gives goes on to be stored, and is not only tested or thrown away. */
bool threads_value_is_stored(struct check *check, const struct insn *load);

/* workgroup.c */
void workgroup_begin_phase(struct check *check);
void workgroup_look_ahead(struct check *check, uint32_t waiting); /* after that, at a barrier */
void workgroup_access(struct check *check, const struct wave *wave,
		      const struct memory_access *access);
void workgroup_free(struct phase *phase);

/* dispatch.c */
struct word_shadow *shadow_create(void);
void shadow_destroy(struct word_shadow *shadow);
void shadow_access(struct check *check, const struct wave *wave,
		   const struct memory_access *access);
