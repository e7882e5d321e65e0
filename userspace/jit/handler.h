/* SPDX-License-Identifier: MIT */
/* What the evaluator's files share: a handler's values, and the memory that it points into. */
#pragma once

#include <setjmp.h>

#include "jit/evaluate.h"

/* A number if `object` is NULL, and otherwise a pointer. */
struct value {
	LLVMValueRef llvm; /* a number; or a pointer's further offset, if that is no constant */
	struct object *object;
	int64_t offset_B;
	unsigned lane_stride_B; /* each lane's pointer is so much further than the last's */
};

/* Some bytes that have been stored. */
struct cell {
	int64_t offset_B, size_B;
	enum {
		CELL_SCALAR,
		CELL_LANES, /* an array with an element for each lane */
		CELL_ZEROS,
		CELL_TORN, /* a part of something, which cannot be loaded */
	} kind;
	struct value value;
};

struct object {
	enum {
		OBJECT_VARIABLE, /* it exists only while compiling */
		OBJECT_GLOBAL,   /* a constant of the handlers, or one of their functions */
		OBJECT_WAVE,
		OBJECT_HOST, /* something that the wave points to, which is only read */
		OBJECT_MASK, /* no memory, but a word with a bit for each of all the parts' lanes */
	} kind;
	LLVMValueRef llvm;      /* the global, or the host's pointer */
	VEC(struct cell) cells; /* later ones cover earlier ones */
	bool has_pointers;
	unsigned lane_loop; /* the one that it was made in, or 0 */
};

struct slot {
	LLVMValueRef key;
	struct value value;
	unsigned order; /* of a block, in its function; its value is the condition that it ran on */
};

struct evaluator {
	LLVMModuleRef handlers;
	LLVMTargetDataRef data;
	struct jit_layout layout;
	struct slot *slots; /* the value of each instruction, argument and global of the handlers */
	size_t slot_count;

	/* The rest is for one attempt at one instruction. */
	struct registers *registers;
	const struct build *build;
	jmp_buf refusal;
	const char *reason;
	VEC(struct object *) objects;
	struct object *wave; /* its cells are stores, which take effect when the handler ends */

	bool is_exact;  /* registers are true in all lanes, so the handler may change the mask */
	bool is_masked; /* the handler has asked which lanes to write */
	unsigned lane_loop, lane_loops;
	unsigned divergence; /* not 0 while only some lanes, or only some waves, come this way */
	unsigned steps;
};

/* Ends the attempt. */
_Noreturn void refuse(struct evaluator *e, const char *reason);

/* values.c */
void values_init(struct evaluator *e);
struct slot *slot_of(struct evaluator *e, LLVMValueRef key);
struct slot *block_slot(struct evaluator *e, LLVMBasicBlockRef block);
struct value value_of(struct evaluator *e, LLVMValueRef llvm);

/* The second refuses a pointer, and the third all but a constant. */
struct value operand(struct evaluator *e, LLVMValueRef user, unsigned n);
LLVMValueRef number_operand(struct evaluator *e, LLVMValueRef user, unsigned n);
int64_t known_operand(struct evaluator *e, LLVMValueRef user, unsigned n);

/* These run a getelementptr, a select and an icmp. */
struct value offset_pointer(struct evaluator *e, LLVMValueRef gep);
struct value choose(struct evaluator *e, LLVMValueRef condition, struct value yes, struct value no);
struct value compare_pointers(struct evaluator *e, LLVMValueRef compare);

/* memory.c. An object lasts until the attempt ends. */
struct object *memory_new(struct evaluator *e, struct object object);

/* Gives a global the cells of its initialiser. */
void memory_fill(struct evaluator *e, struct object *global, LLVMValueRef constant,
		 int64_t offset_B);

struct value memory_load(struct evaluator *e, struct value pointer, LLVMTypeRef type);
void memory_store(struct evaluator *e, struct value pointer, LLVMTypeRef type, struct value value);
void memory_copy(struct evaluator *e, struct value to, struct value from, int64_t size_B);
void memory_clear(struct evaluator *e, struct value to, int64_t size_B);

/* Makes the handler's stores to the wave. */
void memory_commit(struct evaluator *e);
