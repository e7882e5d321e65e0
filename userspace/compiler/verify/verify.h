/* SPDX-License-Identifier: MIT */
/*
 * Checks a module before the reader sees it, with only libc. It goes through the instructions three
 * times: to find the definitions; to check operands, types and control flow; and to check the
 * decorations and entry points, which come before what they name. A check that fails does not
 * return. Operands are numbered as words, from the one after the opcode.
 */
#pragma once

#include <setjmp.h>
#include <spirv/unified1/spirv.h>

#include "compiler/compiler.h"
#include "compiler/verify/grammar.h"

#define VERIFY_HEADER_WORDS 5
#define WHOLE UINT32_MAX /* in place of a member's number */

struct instr {
	SpvOp op;
	const uint32_t *words;
	uint32_t count;
	uint32_t position; /* of its first word in the module */
};

struct definition {
	uint32_t position;        /* 0 if the ID has none */
	uint32_t type;            /* of a value or function */
	uint32_t function, block; /* their IDs and numbers; 0 outside any */
	uint32_t announced;       /* the position of its OpTypeForwardPointer */
	uint32_t seen;            /* a mark, for finding repeats */

	/* Entry points only: masks that interface.c keeps */
	uint32_t models, mode_groups;

	/* Types only */
	uint32_t align_B;   /* its widest scalar */
	uint32_t layout_of; /* a type within it that lacks an offset or stride, or 0 */
	bool bare_matrix;   /* it is a matrix, or an array of them */
	uint64_t shape;     /* a hash, which is equal for types that match logically */
};

struct decoration {
	uint32_t target, member, kind, value, position;
};

struct block {
	uint32_t label;
	uint32_t checked_to; /* the position of the last phi or variable so far */
	struct instr merge, terminator;
	uint32_t first_edge, edge_count; /* its predecessors are in `edges` */
	uint32_t enter, leave; /* its span in a walk of the dominator tree; 0 if unreachable */
};

struct verifier {
	const uint32_t *words;
	uint32_t word_count, id_count;
	struct definition *ids;
	bool *capabilities; /* by place in the grammar's table */
	bool kernel, has_extensions;
	VEC(struct decoration) decorations;

	/* The instruction at hand, and where it is. Blocks count from 1 in each function. */
	struct instr in;
	uint32_t function, block;
	VEC(struct block) blocks;
	VEC(uint32_t) edges;
	VEC(uint64_t) scratch;
	uint32_t mark;

	struct error *error;
	jmp_buf failed;
};

/* A scalar or vector type. Any other has op set, and no components. */
struct numbers {
	SpvOp op; /* of the scalars */
	uint32_t scalar, bits, count;
};

/* ids.c */
_Noreturn void verify_fail(struct verifier *v, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void verify_unsupported(struct verifier *v, const char *format, ...) PRINTF_LIKE(2, 3);
#define require(v, condition, ...) ((condition) ? (void)0 : verify_fail(v, __VA_ARGS__))

struct instr verify_at(const struct verifier *v, uint32_t position);
struct definition *verify_id(struct verifier *v, uint32_t id);
struct instr verify_source(struct verifier *v, uint32_t id); /* what defines it */
struct instr verify_expect(struct verifier *v, uint32_t id, SpvOp op);
struct instr verify_type(struct verifier *v, uint32_t id);
uint32_t verify_type_of(struct verifier *v, unsigned operand); /* which must be a value */
struct numbers verify_numbers(struct verifier *v, uint32_t type);
struct instr verify_innermost(struct verifier *v, uint32_t type); /* under any arrays */
bool verify_is_constant(struct verifier *v, uint32_t id);
bool verify_integer(struct verifier *v, uint32_t id, uint64_t *value); /* if it is known */

/* An operand must have that type; or be `count` numbers of a kind, or any number of them if 0. */
void verify_same(struct verifier *v, unsigned operand, uint32_t type);
struct numbers verify_operand(struct verifier *v, unsigned operand, SpvOp op, unsigned count);
struct numbers verify_result(struct verifier *v, SpvOp op, unsigned count);

/* operands.c */
const struct grammar_entry *verify_lookup(struct verifier *v, const struct grammar_table *table,
					  uint32_t value);
void verify_add_capability(struct verifier *v, uint32_t capability);
bool verify_has_capability(struct verifier *v, uint32_t capability);
void verify_operands(struct verifier *v);

/* decorations.c */
void verify_note_decoration(struct verifier *v);
void verify_sort_decorations(struct verifier *v);
const struct decoration *verify_decoration(struct verifier *v, uint32_t target, uint32_t member,
					   SpvDecoration kind);
void verify_decorations(struct verifier *v);
void verify_note_layout(struct verifier *v);
void verify_layout(struct verifier *v, uint32_t type);

/* interface.c */
void verify_entry_point(struct verifier *v);
void verify_execution_mode(struct verifier *v);
void verify_required_modes(struct verifier *v);

/* dominators.c: fills in each block's span. `successors` are grouped as `first` says. */
void verify_find_dominators(struct verifier *v, const uint32_t *first, const uint32_t *successors);

/* flow.c */
void verify_reaches(struct verifier *v, uint32_t id, uint32_t block);

/* Each of these checks the instructions that it knows, and returns false for the others. */
bool verify_declaration(struct verifier *v);
bool verify_flow(struct verifier *v);
bool verify_arithmetic(struct verifier *v);
bool verify_composite(struct verifier *v);
bool verify_memory(struct verifier *v);
bool verify_image(struct verifier *v);

/* composites.c: the type of a composite's part. An array of unknown length takes any index. */
uint32_t verify_part(struct verifier *v, uint32_t type, uint64_t index, bool in_bounds);
void verify_constituents(struct verifier *v);
