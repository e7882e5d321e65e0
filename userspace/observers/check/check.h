/* SPDX-License-Identifier: MIT */
/* What the checker's files share. Most of their functions take one event; checker.c says which. */
#pragma once

#include "model/core/wave.h"
#include "observers/race/race.h"
#include "observers/rules.h"

struct compressed_target {
	uint64_t address, layer_stride_B;
};

struct checker {
	struct observer observer;
	size_t host_page_B;
	struct check *workers; /* during a job */
	rule_set on;
	struct compression_checks *compression;
	uint32_t events; /* those for the rules of this folder; race/ has its own */

	/* This job's, for each lane; 0 for a stage with no helper program. */
	uint32_t stack_limits_B[MODEL_STAGE_FRAGMENT + 1];

	/* The compressed images that this job's tiles store. Only the first worker adds them. */
	VEC(struct compressed_target) targets;

	/* This job's breaches. Whichever worker first counts one fills its record. */
	atomic_uint_fast64_t counts[RULE_COUNT];
	struct model_fault *firsts;

	struct race_job race;
};

/* One worker's state, for one job. */
struct check {
	struct checker *checker;
	struct worker *worker;

	/* Only the first worker uses these. */
	struct model_mapping ahead; /* where the stream's read-ahead last ended */
	uint64_t first_jump;        /* the link that left the stream's first piece */
	uint64_t cycle_at, cycle_return,
		quiet_links; /* the last counts links since memory changed */
	bool has_rasterised, writes_depth;
	const struct program *reload; /* partial_bg's, or NULL */
	struct flow *flow;            /* of the proof that is being made, or NULL */

	struct race_worker race;
	struct filled_pages {
		uintptr_t run;  /* the host's address, divided by the size of 64 of its pages */
		uint64_t known; /* a bit for each of those that need not be looked at again */
	} filled[512];

	struct image_writes *image_writes[WORKER_WAVES]; /* NULL until the wave has made one */
	uint64_t test_pcs[WORKER_WAVES]; /* where each wave last gave samples their first test */

	/* A flag for each byte that has been written. A stack's bytes alternate between lanes. */
	VEC(bool) stack_written[WORKER_WAVES];
	bool local_written[LOCAL_MEMORY_B]; /* it is cleared as it comes into use, so it is last */
};

static inline bool check_is_on(const struct check *check, enum rule_id id)
{
	return check->checker->on & RULE_BIT(id);
}

/*
 * Reports a breach at the worker's place, if the rule is on, and lets the job go on. The arguments
 * after `id` are evaluated only for the job's first. `address` may be 0, and `other`, which names
 * the other party, NULL.
 */
#define check_breach_with(check, id, address, other, ...)                                          \
	(check_is_on(check, id) && !(check)->checker->counts[id]++ ?                               \
		 check_report(check, id, address, other, __VA_ARGS__) :                            \
		 (void)0)
#define check_breach(check, id, ...) check_breach_with(check, id, 0, NULL, __VA_ARGS__)

void check_report(struct check *check, enum rule_id id, uint64_t address, const char *other,
		  const char *format, ...) PRINTF_LIKE(5, 6);

/* shader/ */
void flow_destroy(struct flow *flow);
void check_program(struct check *check, const struct shader *shader, const struct program *program);
void check_output_count(struct check *check, const struct shader *shader, const struct draw *draw);
void check_watch(struct check *check, struct wave *wave, const struct insn *insn);
void check_misaligned(struct check *check, const struct event *event);
void check_texels(struct check *check, const struct unit_transfer *transfer);
void check_barrier(struct check *check, uint32_t waiting, unsigned threads);

/* state.c */
void check_launch(struct check *check, const struct shader *shader, unsigned threads);
void check_draw(struct check *check, const struct draw *draw, const struct ppp *ppp);
void check_tile_shader(struct check *check, const struct shader *shader, const struct draw *draw);

/* draw.c and partial.c, for a draw that is rasterised. */
void check_draw_state(struct check *check, const struct draw *draw);
void check_fragment_shader(struct check *check, const struct shader *shader,
			   const struct draw *draw);
void check_partial_programs(struct check *check);
void check_partial_buffers(struct check *check, const struct ppp *ppp);

/* image.c */
struct image;

void check_note_target(struct check *check, const struct image *image);
void check_image(struct check *check, struct image_access *access);

/* compressed.c */
struct compression_checks *compression_checks_create(void);
void compression_checks_destroy(struct compression_checks *checks);
void compression_note_read(struct check *check, const struct image_access *access);
void compression_note_store(struct check *check, const struct image *image, unsigned level,
			    unsigned layer);
void compression_check_at_end(struct check *check);

/* stream.c */
void check_block(struct check *check, const struct stream *stream);

/* memory.c */
void check_access(struct check *check, struct wave *wave, const struct memory_access *access);
void check_workgroup_store(struct check *check, const struct wave *wave,
			   const struct memory_access *access);
void check_filled(struct check *check, uint64_t address, const char *what);
void check_read(struct check *check, uint64_t address, size_t size_B, const char *what);
