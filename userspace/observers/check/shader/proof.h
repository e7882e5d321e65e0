/* SPDX-License-Identifier: MIT */
/* What is proved about a program once, before it first runs. flow.c says how. */
#pragma once

#include "observers/check/check.h"

#define SCOREBOARD_SLOTS 2
#define REGISTER_WORDS (ISA_REGISTERS / 64)

/* The bits of a pixel_wait that each use of a pixel needs. */
#define WAIT_TO_TEST 0x1
#define WAIT_TO_LOAD 0x8
#define WAIT_TO_STORE 0xc

/* For insn_watch(). */
#define MARK_MASKS_SAMPLES 1 /* its program has a sample_mask or zs_emit */
#define MARK_UNWAITED_TEST 2 /* a sample_mask that may run with no pixel wait before it */
#define MARK_FIRST_STACK 4   /* a fragment shader's first stack_adjust */

/* The most of something that a program needs, and the first instruction that needs so much. */
struct need {
	unsigned count;
	const struct insn *insn;
};

struct breach {
	enum rule_id rule;
	const struct insn *insn, *other; /* the second may be NULL */
	char text[160];
};

/* Only instructions that can be reached count. */
struct proof {
	enum model_stage stage;
	struct need registers, uniforms, samplers, outputs;
	struct state_set state_read, state_stored;
	const struct insn *stack;      /* the first stack_adjust */
	const struct insn *atomics[4]; /* the first with each value of `coherent` */
	bool may_read_back;

	/* The first instruction of each kind, or NULL. A test is a sample_mask or a zs_emit. */
	const struct insn *derivative, *test, *tile_load, *store, *local_access;

	/* As `store`, but not an atomic that only counts, as those of pipeline statistics do. */
	const struct insn *effect;

	/* The bytes of a sample that some st_tile writes, and the end of the last. */
	unsigned __int128 tile_bytes;
	struct need sample_B;

	/* The first breach of each rule that needs nothing but the code. */
	unsigned breach_count;
	struct breach breaches[];
};

/*
 * What may be so just before an instruction. A set bit is always the worse case, so where paths
 * meet, their facts are ORed.
 */
struct facts {
	/* Of the SIMD group, which issues instructions whether or not a lane is active. */
	struct group_facts {
		struct register_set pending[SCOREBOARD_SLOTS]; /* a load is yet to write them */
		uint16_t messages[SCOREBOARD_SLOTS];           /* in flight, counted in unary */
		bool stores[SCOREBOARD_SLOTS]; /* one of them writes device memory */
		uint16_t unwaited;             /* bits that no pixel_wait has had */
		bool outputs_open, outputs_ended;
		bool helpers_killed;
		bool wrote_image;
		uint8_t fences_owed;       /* since the last image store or atomic; see images.c */
		uint8_t pixel_fences_owed; /* since the last that a pixel wait had ordered */
	} group;

	/* Of each lane's registers. */
	struct lane_facts {
		struct register_set discarded, clobbered, forwarded;

		/* Discarded under the present mask, or an earlier one: so in inactive lanes too. */
		struct register_set losing, lost;

		/* Since the last iter without `elide`: written by those with it, and used at all.
		 */
		struct register_set elided, touched;
		bool counter_unset;
	} lanes;
};

/* One instruction on the way through a program. */
struct step {
	const struct program *program;
	struct proof *proof;
	struct facts facts;
	const struct insn *insn;
	bool is_masked; /* some lanes may be inactive */
	bool is_last;   /* a stop that ends every lane */

	/* From here on, the code may be a fragment epilog. */
	const struct insn *colour_tail;
};

/* flow.c. The proof is the program's. First worker only, and it may end the job. */
const struct proof *proof_get(struct check *check, const struct program *program,
			      enum model_stage stage);

/* Evaluates the other arguments only for the program's first breach of the rule. */
#define step_breach(step, rule, other, ...)                                                        \
	(step_has_broken(step, rule) ? (void)0 : step_add_breach(step, rule, other, __VA_ARGS__))

bool step_has_broken(const struct step *step, enum rule_id rule);
void step_add_breach(struct step *step, enum rule_id rule, const struct insn *other,
		     const char *format, ...) PRINTF_LIKE(4, 5);

/* The nearest instruction before the step's that passes a test, going round a loop if need be. */
#define step_find_earlier(step, insn_, test)                                                       \
	({                                                                                         \
		const struct insn *first_ = (step)->program->insns, *insn_ = NULL;                 \
		size_t count_ = (step)->program->insn_count, back_ = 1;                            \
		for (; back_ <= count_; back_++) {                                                 \
			insn_ = first_ + ((step)->insn - first_ + count_ - back_) % count_;        \
			if (test)                                                                  \
				break;                                                             \
		}                                                                                  \
		back_ <= count_ ? insn_ : NULL;                                                    \
	})

/* Each checks the step's instruction against the facts, and then brings them up to date. */
void step_scoreboard(struct step *step);
void step_registers(struct step *step);
void step_stage(struct step *step);
void step_needs(struct step *step);
void step_images(struct step *step);

/* effects.c: notes what the instruction does, for the rules about state. */
void step_effects(struct step *step);

/* scoreboard.c: for the facts that go round a loop. */
void scoreboard_forget_stores(struct group_facts *group, enum model_stage stage);

/* registers.c: the registers that an instruction writes, with those that it only spoils. */
struct register_set insn_overwrites(const struct insn *insn);

/* watch.c: marks the instructions whose rules depend on values. */
void watch_program(const struct program *program, const struct proof *proof);

/* images.c */
void check_image_watch(struct check *check, struct wave *wave, const struct insn *insn);

/* Reports a breach at an instruction that is not running. */
#define check_breach_at(check, rule, insn_, other, ...)                                            \
	((check)->worker->insn = (insn_), check_breach_with(check, rule, 0, other, __VA_ARGS__),   \
	 (void)((check)->worker->insn = NULL))

/* "the instruction at PC 0x... (...)", or NULL for none. It lasts as long as the enclosing block.
 */
#define insn_name(insn) insn_describe(insn, (char[ISA_MAX_TEXT + 64]){ 0 }, ISA_MAX_TEXT + 64)
const char *insn_describe(const struct insn *insn, char *text, size_t size_B);

/* For printing a half register. */
#define HALF_FORMAT "r%u%c"
#define HALF_NAME(half) (half) / 2, "lh"[(half) % 2]

static inline bool insn_is_texture_read(const struct insn *insn)
{
	return insn->isa.op == ISA_OP_TEXTURE_SAMPLE || insn->isa.op == ISA_OP_TEXTURE_LOAD;
}

static inline bool insn_is_iter(const struct insn *insn)
{
	return insn->isa.op == ISA_OP_ITER || insn->isa.op == ISA_OP_ITERPROJ;
}

static inline bool insn_sets_mask(const struct insn *insn)
{
	enum isa_op op = insn->isa.op;

	return op == ISA_OP_IF_ICMP || op == ISA_OP_IF_FCMP || op == ISA_OP_ELSE_ICMP ||
	       op == ISA_OP_ELSE_FCMP || op == ISA_OP_WHILE_ICMP || op == ISA_OP_WHILE_FCMP ||
	       op == ISA_OP_POP_EXEC || op == ISA_OP_CALL_INDIRECT || op == ISA_OP_RET;
}

static inline bool set_has(const struct register_set *set, unsigned half)
{
	return half < ISA_REGISTERS && set->words[half / 64] >> half % 64 & 1;
}

static inline void set_add_range(struct register_set *set, unsigned first, unsigned count)
{
	for (unsigned half = first; half < MIN(first + count, ISA_REGISTERS); half++)
		set->words[half / 64] |= BIT(half % 64);
}

static inline void set_add(struct register_set *set, const struct register_set *more)
{
	for (unsigned w = 0; w < REGISTER_WORDS; w++)
		set->words[w] |= more->words[w];
}

static inline void set_remove(struct register_set *set, const struct register_set *fewer)
{
	for (unsigned w = 0; w < REGISTER_WORDS; w++)
		set->words[w] &= ~fewer->words[w];
}

/* The lowest half that is in both, or -1. */
static inline int set_first_common(const struct register_set *a, const struct register_set *b)
{
	for (unsigned w = 0; w < REGISTER_WORDS; w++)
		if (a->words[w] & b->words[w])
			return 64 * w + __builtin_ctzll(a->words[w] & b->words[w]);
	return -1;
}
