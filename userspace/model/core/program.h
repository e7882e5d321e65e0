/* SPDX-License-Identifier: MIT */
/* Shaders, decoded once. */
#pragma once

#include "isa/isa.h"
#include "model/worker.h"

/* A call puts the address to return to in r1. A return switches its lanes off by two levels. */
#define LINK_REGISTER 1
#define RETURNED_DEPTH 2

struct wave;
struct insn;

typedef void exec_fn(struct wave *wave, const struct insn *insn);

/* A compiled program. See struct jit_reply. */
typedef uint64_t native_fn(struct wave *wave, const struct insn *insns);

/* A bit for each 16-bit register. */
struct register_set {
	uint64_t words[ISA_REGISTERS / 64];
};

struct insn {
	exec_fn *exec;
	const struct insn *target; /* of a jump or a call; NULL if it leaves the program */
	const struct program *program;
	uint64_t pc;

	/* From here to `register_end`, all follows from its bytes, and agxkit-jit is given it. */
	unsigned size_B;        /* 0 if the bytes are no instruction */
	unsigned plain_sources; /* a bit for each that is a 32-bit register with no modifier */
	struct isa_instr isa;
	uint32_t floats[3]; /* the sources that are float immediates, widened */

	struct register_set reads, writes;
	unsigned register_end;

	exec_fn *watched; /* the handler that insn_watch() replaced, or NULL */
	unsigned marks;   /* all that insn_watch() was given */
};

struct program {
	struct program *next;
	uint64_t address;
	uint8_t *code;
	size_t code_B;
	struct insn *insns; /* the last one always faults */
	size_t insn_count;
	bool has_barrier, writes_memory, ends_unmapped;

	/* Any worker may set these. See jit/jit.c. */
	native_fn *_Atomic native;
	struct compiled *_Atomic compiled; /* from when it is asked for */
	atomic_uint_fast64_t heat;

	/* What the checker has found out about it in each stage. They are freed with the program.
	 */
	void *proofs[MODEL_STAGE_HELPER + 1];
};

/* Only between jobs: programs last until then. */
void program_cache_clear(struct program_cache *cache);

/* Gives the code that is now at an address, decoded. It is the cache's. First worker only. */
const struct program *program_get(struct worker *worker, uint64_t address);

/* NULL if none of its instructions starts at the address. */
const struct insn *program_find(const struct program *program, uint64_t address);

/* Fills in which registers an instruction reads and writes. */
void insn_find_registers(struct insn *insn);

/* How many halves a source covers, with all its components. */
unsigned insn_source_halves(const struct insn *insn, unsigned source);

/*
 * Makes the instruction give EVENT_WATCH from now on, like a breakpoint, at no cost to the others.
 * The marks are the caller's own. Only in an event that is marked "first".
 */
void insn_watch(const struct insn *insn, unsigned marks);

/* The number of texture coordinates, without layer or sample. */
unsigned dim_axes(enum isa_dim dim);
bool dim_is_array(enum isa_dim dim);
bool dim_is_multisampled(enum isa_dim dim);
