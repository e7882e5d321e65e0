/* SPDX-License-Identifier: MIT */
/* The passes over the IR, one to a file. Each returns whether it changed anything. */
#pragma once

#include "compiler/builder.h"

/* A shader is refused past this many instructions as read, or this many made by all its passes. */
#define IR_MAX_INSTRUCTIONS 500000
#define IR_MAX_ALLOCATED (4 * IR_MAX_INSTRUCTIONS)

/* An array of up to this size stays in registers however it is indexed. */
#define IR_MAX_SELECTED_B 256

/* The hardware shifts the last term of a sum by up to this much. */
#define IR_MAX_ADD_SHIFT 4

bool opt_algebra(struct ir_shader *shader);
bool opt_control(struct ir_shader *shader);
bool opt_cse(struct ir_shader *shader);
bool opt_dead_code(struct ir_shader *shader);
bool opt_flatten(struct ir_shader *shader);
bool opt_fuse(struct ir_shader *shader);
bool opt_fuse_chains(struct ir_shader *shader);
bool opt_narrow(struct ir_shader *shader);
bool opt_phis(struct ir_shader *shader);
bool opt_sink(struct ir_shader *shader);
bool opt_sink_inputs(struct ir_shader *shader);
bool opt_unroll(struct ir_shader *shader);
bool opt_vectorize(struct ir_shader *shader);

bool lower_addresses(struct ir_shader *shader);
bool lower_alu(struct ir_shader *shader);
bool lower_int64(struct ir_shader *shader);
bool lower_mediump(struct ir_shader *shader);
bool lower_operands(struct ir_shader *shader);
bool lower_variables(struct ir_shader *shader);

/* The first takes only the arrays whose every index is constant; the second takes them all. */
bool lower_private_direct(struct ir_shader *shader);
bool lower_private(struct ir_shader *shader);

/*
 * Moves uniform work to a new shader, or gives NULL if too little would be saved. That shader
 * stores its results in uniform registers from `*next_half`, which is not 0, and is moved past
 * them.
 */
struct ir_shader *ir_split_preshader(struct ir_shader *shader, unsigned *next_half,
				     unsigned end_half);

/* Gives an operation's result if its sources are constants and the result is defined. */
bool ir_evaluate(const struct ir_instr *instr, uint64_t *result);
double ir_float_value(const struct ir_instr *constant);
uint64_t ir_float_bits(double value, unsigned bits);

bool ir_is_pure(const struct ir_instr *instr);
bool ir_has_effect(const struct ir_instr *instr);

/* How many low bits of a value are known to be zero. */
unsigned ir_trailing_zeros(const struct ir_instr *value);

/* The size of one element of a memory access, or 0 for the packed formats. */
unsigned ir_element_size_B(const struct ir_instr *access);

/* Points every source at its replacement. */
void ir_resolve(struct ir_shader *shader);

static inline bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

/* Whether `value` is `op` with a constant as its second source. */
static inline bool ir_is_op_imm(const struct ir_instr *value, enum ir_op op)
{
	return value->op == op && ir_is_const(value->src[1]);
}

/* Whether a 64-bit value is the extension of a narrower integer. */
static inline bool ir_is_extension(const struct ir_instr *value)
{
	return (value->op == IR_U2U || value->op == IR_I2I) && value->src[0]->bits < value->bits &&
	       value->src[0]->bits >= 16;
}
