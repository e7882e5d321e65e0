/* SPDX-License-Identifier: MIT */
/* What a random program runs in: its inputs, and a dispatch or a draw. */
#pragma once

#include "model/test_rig.h"

#define PROGRAM_UNIFORMS 32 /* halves: du0 is the inputs' address, and du2 the outputs' */
#define PROGRAM_THREADS 128
#define PROGRAM_WORDS 4096 /* of inputs, and of outputs */

/* The memory after rig->used_B that holds a launch's shaders and picture, until the next. */
#define PROGRAM_SCRATCH_B (40 << 10)

/* A fragment is in a box of PROGRAM_THREADS pixels that is so wide. */
#define PROGRAM_WIDTH 16

/* The texture registers: one reads the inputs, and one writes the outputs. */
enum {
	PROGRAM_TEXTURE,
	PROGRAM_PBE,
	PROGRAM_DESCRIPTORS
};

struct launch {
	bool is_draw;
	unsigned threads;   /* in a draw, it shapes the triangle */
	unsigned workgroup; /* of a dispatch */
	unsigned register_halves;
	bool soft_faults, strict;
};

/* Often a float or an integer at which something changes. */
uint32_t random_word(uint64_t bits);

/* False if it faults. The caller fills the inputs and the outputs. */
bool launch_run(struct rig *rig, const struct launch *launch, const char *assembly);
