/* SPDX-License-Identifier: MIT */
/* Machine IR: G13 instructions on virtual registers, between the marks of nested control flow. */
#pragma once

#include "compiler/compiler.h"
#include "isa/isa.h"

#define MIR_OPERANDS (1 + ISA_MAX_SOURCES) /* the destination, then the sources */
#define MIR_MAX_HALVES 8                   /* in one virtual register */

/* Registers are declared, and cost occupancy, in steps of this many. */
#define MIR_STEP_HALVES 8

#define MIR_INVERTED 8 /* the bit that inverts an isa_icond or isa_fcond */

/*
 * r0l counts the levels that a lane is off by. r0h is zero in every inactive lane, which is what a
 * shuffle under a mask needs of its index: see select_shuffle().
 */
enum {
	MIR_NESTING_HALF,
	MIR_SHUFFLE_HALF
};

enum mir_kind {
	MIR_PURE, /* may be dropped if its result is unused */
	MIR_EFFECT,
	MIR_COPY,   /* a move, which may be coalesced away */
	MIR_DEFINE, /* starts a register's life with no instruction */
	MIR_FENCE,  /* orders accesses as an effect does, with no instruction */
	MIR_IF,     /* holds an if_icmp or if_fcmp */
	MIR_ELSE,
	MIR_LOOP,
	MIR_BLOCK,
	MIR_END,
	MIR_BREAK,
	/* What mir_lower_control() makes of those */
	MIR_MASK, /* changes the execution mask */
	MIR_JUMP,
	MIR_LABEL,
};

/* With a virtual register, the operand's value counts halves from that register's start. */
struct mir_ref {
	uint32_t vreg; /* 0 for none */
	uint8_t halves;
};

struct mir_operand {
	struct isa_operand isa;
	struct mir_ref ref;
};

struct mir_instr {
	struct isa_instr isa;
	struct mir_ref refs[MIR_OPERANDS];
	enum mir_kind kind;
	uint32_t label;   /* the construct, or the label, that it refers to */
	bool reads_state; /* its result depends on memory that may change, or on other lanes */
};

/* Instruction i reads at time 2i and writes at 2i + 1. */
struct mir_range {
	uint32_t start, end;
};

typedef VEC(struct mir_range) mir_ranges;
typedef VEC(struct mir_instr) mir_list;

struct mir_vreg {
	uint8_t halves;
	bool fixed;                      /* at `half`, by the hardware */
	bool temporary;                  /* spilling it would gain nothing */
	uint32_t half;                   /* its first register, once allocated */
	mir_ranges live[MIR_MAX_HALVES]; /* sorted and disjoint */
};

struct mir_program {
	mir_list code;
	VEC(struct mir_vreg) vregs; /* indexed by mir_ref.vreg */
	uint32_t label_count;

	/* In halves. Those reserved come first: none, r0l, or r0l and r0h. */
	unsigned reserved_halves, register_limit;
	bool may_spill;
	struct compiler_binary *binary; /* the caller's, which the steps fill in */
};

static inline struct isa_operand *mir_operand_at(struct mir_instr *instr, unsigned i)
{
	return i ? &instr->isa.src[i - 1] : &instr->isa.dest;
}

struct mir_operand mir_new_vreg(struct mir_program *program, enum isa_size size, unsigned comps);
struct mir_instr mir_make(enum mir_kind kind, struct isa_instr isa,
			  const struct mir_operand operands[MIR_OPERANDS]);
/* An empty list, with room for what a step usually makes of `count` instructions. */
mir_list mir_list_for(size_t count);
void mir_program_free(struct mir_program *program);
void mir_drop_unused(struct mir_program *program);

/* What limits the order of instructions. Nothing moves past one that is pinned. */
bool mir_is_pinned(const struct mir_program *program, const struct mir_instr *instr);
bool mir_changes_state(const struct mir_instr *instr);
bool mir_is_load(const struct mir_instr *instr); /* its result arrives later */

/*
 * The steps, in order. Waits come after allocation and control flow, because they depend on real
 * registers and on where the mask changes. A step that returns false has set the error. `hoist`
 * keeps constants in registers through loops, and for longer.
 */
bool mir_select(struct mir_program *program, struct ir_shader *shader, bool hoist,
		struct error *error);
void mir_reduce_pressure(struct mir_program *program);
bool mir_hide_latency(struct mir_program *program); /* false if it moved nothing */
bool mir_allocate(struct mir_program *program, struct error *error);
void mir_add_hints(struct mir_program *program);
void mir_lower_control(struct mir_program *program);
void mir_insert_waits(struct mir_program *program);
bool mir_encode(struct mir_program *program, struct error *error);

/* Also joins those that touch. */
void mir_ranges_sort(mir_ranges *ranges);
/* Moves ranges into others that they do not overlap. That leaves them sorted only in part. */
void mir_ranges_take(mir_ranges *to, mir_ranges *from);
/* `ranges` are sorted, or as mir_ranges_take() left them. */
bool mir_ranges_overlap(const mir_ranges *ranges, struct mir_range other);

/* The parts of mir_allocate() */
void mir_find_live_ranges(struct mir_program *program);
/* From those ranges, the halves in use as each instruction writes. The caller frees the array. */
int *mir_count_live(const struct mir_program *program);
/* Moves registers to scratch until at most `halves` are live anywhere. False if it moved none. */
bool mir_spill(struct mir_program *program, unsigned halves);
