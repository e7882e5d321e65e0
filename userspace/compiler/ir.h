/* SPDX-License-Identifier: MIT */
/*
 * The compiler's IR: one list of instructions in SSA form, with nested IF, LOOP and BLOCK
 * constructs. An instruction is also its result. Values have a width but no type.
 */
#pragma once

#include <stdio.h>

#include "compiler/ir_info.h"
#include "util/error.h"

#define IR_MAX_SOURCES 5
#define IR_MAX_COMPS 4

enum ir_instr_flags {
	IR_CONSTANT = 1 << 0, /* a load from memory that nothing writes while the shader runs */
	IR_COHERENT = 1 << 1, /* an access that other threads may race with: it keeps its order */
	IR_EXACT = 1 << 2,    /* float arithmetic that may not be fused or rearranged */
	IR_RELAXED = 1 << 3,  /* mediump: may be computed in 16 bits */
	IR_NO_WRAP = 1 << 4,  /* on U2U: the sums and products that made its source fit 32 bits */
	IR_UNIFORM = 1 << 5,  /* on SHUFFLE: every lane names the same lane */
	IR_SIGNED = 1 << 6,   /* on a global access, of its index; with IR_SHORT, of the result */
	IR_SHORT = 1 << 7,    /* mediump: an integer result of which only 16 bits need be kept */
};

struct ir_instr {
	enum ir_op op;
	uint8_t bits;  /* of the result: 1 (a boolean), 8, 16, 32 or 64; 0 if it has none */
	uint8_t comps; /* ir_emit() makes it 1 if there is a result */
	uint8_t flags, mode, format, mask;
	uint32_t base, range;
	uint64_t imm;
	struct ir_instr *src[IR_MAX_SOURCES];
	struct ir_instr *target;

	/* The rest belongs to the compiler. */
	struct ir_instr *prev, *next;
	struct ir_instr *replacement;
	/* As of the last ir_number(): */
	uint32_t index, uses;
	struct ir_instr *parent;          /* the innermost construct around it */
	struct ir_instr *otherwise, *end; /* a construct's ELSE, if any, and END */
};

typedef struct ir_instr *ir_value;

struct ir_shader {
	struct ir_info info;
	struct ir_instr list; /* the head of a ring, whose index is the count */
	uint32_t variable_count, private_count;
	uint32_t scratch_size_B;
	VEC(struct ir_instr *) pool;
	size_t allocated;
	size_t reserve_drawn; /* by lower_variables() */
	bool just_numbered; /* ir_optimize() vouches that the next ir_number() has nothing to do */
	bool too_large; /* a pass outgrew the limit, and dropped the code: see ir_check_size() */
};

struct ir_shader *ir_shader_create(enum ir_stage stage, const char *name);
struct ir_shader *ir_shader_clone(const struct ir_shader *shader);
void ir_shader_destroy(struct ir_shader *shader);

/*
 * The list mostly runs in the order of memory. A walk that waited for each link would be several
 * times as slow on a shader that outgrows the cache.
 */
static inline struct ir_instr *ir_prefetch(struct ir_instr *instr, int direction)
{
	enum {
		AHEAD_B = 4096,
		LINE_B = 64
	};

	for (unsigned at_B = 0; at_B < sizeof(*instr); at_B += LINE_B)
		__builtin_prefetch((void *)((uintptr_t)instr + direction * AHEAD_B + at_B));
	return instr;
}

/* Declares `it`. The body may remove `it`; what it inserts next to `it` is not visited. */
#define ir_foreach(it, shader)                                                                     \
	for (struct ir_instr *it = (shader)->list.next, *it##_next = it->next;                     \
	     it != &(shader)->list; it = it##_next, it##_next = ir_prefetch(it, 1)->next)

#define ir_foreach_reverse(it, shader)                                                             \
	for (struct ir_instr *it = (shader)->list.prev, *it##_prev = it->prev;                     \
	     it != &(shader)->list; it = it##_prev, it##_prev = ir_prefetch(it, -1)->prev)

/* Declares `it`, a pointer to each source that is not NULL. */
#define ir_foreach_source(it, instr)                                                               \
	for (__typeof__(&(instr)->src[0]) it = (instr)->src; it < (instr)->src + IR_MAX_SOURCES;   \
	     it++)                                                                                 \
		if (*it)

static inline bool ir_is_const(const struct ir_instr *value)
{
	return value->op == IR_CONST;
}

static inline bool ir_is_imm(const struct ir_instr *value, uint64_t imm)
{
	return value->op == IR_CONST && value->imm == (imm & BIT_MASK(value->bits));
}

static inline bool ir_is_construct(const struct ir_instr *instr)
{
	return instr->op == IR_IF || instr->op == IR_LOOP || instr->op == IR_BLOCK;
}

void ir_insert_before(struct ir_instr *position, struct ir_instr *instr);
void ir_remove(struct ir_instr *instr);
void ir_move_before(struct ir_instr *position, struct ir_instr *instr);
void ir_move_range_before(struct ir_instr *position, struct ir_instr *first, struct ir_instr *last);

/* Numbers the instructions from 0 and counts their uses. Returns how many there are. */
uint32_t ir_number(struct ir_shader *shader);

/* Recomputes info.used. */
void ir_gather(struct ir_shader *shader);

/* The text form, which ir_parse() reads back. It holds the code, and no info. */
void ir_print(struct ir_shader *shader, FILE *out);
struct ir_shader *ir_parse(enum ir_stage stage, const char *text, struct error *error);

/* Gives an error if the shader is too_large. */
bool ir_check_size(const struct ir_shader *shader, struct error *error);

/* Checks nesting, widths and that each definition reaches its uses. */
bool ir_validate(struct ir_shader *shader, struct error *error);
