/* SPDX-License-Identifier: MIT */
/*
 * All that one thread's SIMD group did. Each step keeps only the registers that it changed, so any
 * step's state comes from the start without another run, and the debugger can go backwards.
 */
#pragma once

#include "model/core/wave.h"
#include "query/call.h"

#define REGISTERS (ISA_REGISTERS / 2)

struct code_line {
	uint64_t pc, target; /* the second is 0 unless it jumps */
	uint64_t runs;
	struct register_set reads, writes;
	char text[ISA_MAX_TEXT];
};

struct register_change {
	unsigned number;
	uint32_t lanes[LANES];
};

struct kept_access {
	struct memory_access access; /* without its pointers */
	uint64_t addresses[LANES];
};

struct kept_descriptor {
	uint8_t packed[G13_TEXTURE_SIZE_B];
};

struct kept_texel {
	uint32_t descriptor; /* among the recording's */
	uint16_t x, y, layer;
	uint8_t lane, level, sample, type;
	uint64_t address;
	uint32_t bits[4];
};

/* Its changes, accesses and texels end where those of the next step start. */
struct step {
	const struct code_line *line; /* NULL in the last, which is the state at the end */
	uint32_t active;
	uint32_t first_change, first_access, first_texel;
};

struct recording {
	struct cache cache;
	char *choice; /* the parameters that it answers */

	struct model_thread thread, threads[LANES];
	unsigned lane, run;
	uint32_t present, helpers;
	enum {
		END_FAULT,
		END_STOPPED,
		END_TRUNCATED
	} end;

	void *code; /* a tree of struct code_line */
	unsigned register_count, uniform_count;
	uint32_t uniforms[ISA_UNIFORMS / 2], first_registers[REGISTERS][LANES];

	VEC(struct step) steps;
	VEC(struct register_change) changes;
	VEC(struct kept_access) accesses;
	VEC(struct kept_descriptor) descriptors;
	VEC(struct kept_texel) texels;
};

/* Of the parameters `event`, `thread` and `run`. It is the cache's. */
const struct recording *recording_find(struct call *call, struct place *place);

/* The fault that ended the place's command, or NULL. */
const struct survey_problem *place_fault(const struct place *place);
