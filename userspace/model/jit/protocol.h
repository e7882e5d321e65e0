/* SPDX-License-Identifier: MIT */
/*
 * What the model and agxkit-jit say to each other, over a socket that is the latter's descriptor 0.
 *
 *    model:  a jit_greeting, and the bitcode of its instruction handlers
 *    model:  a jit_request, its steps, and then a struct insn for each step
 *    reply:  a jit_reply, and the code or the reason why there is none
 *
 * The last two repeat. agxkit-jit includes no other header of the model: what an instruction means,
 * and where a wave keeps things, come from the model that is running. So the two cannot disagree.
 */
#pragma once

#include <stdint.h>

/* Change it with anything in this file, or in what agxkit-jit assumes of the handlers. */
#define JIT_VERSION 2

#define JIT_LANES 32
#define JIT_REGISTERS 128 /* of 32 bits */

/* Compiled code counts a wave's jumps back, and leaves every so-manyth to the handler. */
#define JIT_TRIPS_PER_POLL 16

/* Offsets in bytes. Each range is a first and an end. */
struct jit_layout {
	struct {
		uint32_t registers, active_lanes, scratch[2], worker, next, present, active;
		uint32_t instructions, lane_instructions, trips;
	} wave;
	struct {
		uint32_t insn;
	} worker;
	struct {
		uint32_t exec, portable[2]; /* the range does not depend on where the program is */
		uint32_t size_B;
	} insn;
};

struct jit_greeting {
	uint32_t version, bitcode_B;
	struct jit_layout layout;
};

/* What may follow an instruction, if its handler is called. */
enum jit_flow {
	JIT_FLOW_ANY,       /* anything: it may jump, wait, or change which lanes are active */
	JIT_FLOW_NEXT,      /* the next, with the same lanes */
	JIT_FLOW_MASK,      /* the next, with other lanes */
	JIT_FLOW_END,       /* nothing */
	JIT_FLOW_JUMP_ANY,  /* the target if any lane is active, else the next */
	JIT_FLOW_JUMP_NONE, /* the target if none is */
};

struct jit_registers {
	uint64_t words[JIT_REGISTERS / 64];
};

struct jit_step {
	enum jit_flow flow;
	uint32_t target;
	uint64_t is_watched; /* so its handler must be called */
	struct jit_registers reads, writes;
};

struct jit_request {
	uint64_t step_count;
};

/*
 * The code is a function of a wave and its program's instructions. It runs from wave->next for as
 * long as it can, and leaves the rest, if wave->next is not NULL, to the interpreter. It starts at
 * its first byte, refers to nothing outside itself, and runs at any multiple of 4 KiB.
 *
 * It gives 0, or else STEPS * JIT_LANES + DONE if it has left STEPS instructions, from wave->next,
 * half done: their results and counts are in the wave for the first DONE lanes alone.
 */
struct jit_reply {
	uint32_t has_code, size_B;
	uint32_t calls; /* the steps that are left to their handlers */
};
