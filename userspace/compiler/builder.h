/* SPDX-License-Identifier: MIT */
/* Builds and rewrites IR. Nothing is folded here: ir_optimize() does that. */
#pragma once

#include "compiler/ir.h"

struct ir_builder {
	struct ir_shader *shader;
	struct ir_instr *before; /* new instructions go in front of this one */
	uint8_t flags;           /* added to each */
};

struct ir_builder ir_at_start(struct ir_shader *shader);
struct ir_builder ir_at_end(struct ir_shader *shader);

ir_value ir_insert(struct ir_builder *b, const struct ir_instr *instr);

/* Any operation: ir_emit(b, IR_LOAD_GLOBAL, .bits = 32, .comps = 4, .src = { address }). */
#define ir_emit(b, ...) ir_insert(b, &(struct ir_instr){ .op = __VA_ARGS__ })

/* ir_iadd(b, x, y), ir_fneg(b, x), ir_u2u(b, x, 64) and so on. */
ir_value ir_alu(struct ir_builder *b, enum ir_op op, ir_value x, ir_value y);
ir_value ir_convert(struct ir_builder *b, enum ir_op op, ir_value x, unsigned bits);

#define IR_UNARY_BUILDER(op, name, flags)                                                          \
	static inline ir_value ir_##name(struct ir_builder *b, ir_value x)                         \
	{                                                                                          \
		return ir_alu(b, IR_##op, x, NULL);                                                \
	}
#define IR_BINARY_BUILDER(op, name, flags)                                                         \
	static inline ir_value ir_##name(struct ir_builder *b, ir_value x, ir_value y)             \
	{                                                                                          \
		return ir_alu(b, IR_##op, x, y);                                                   \
	}
#define IR_CONVERT_BUILDER(op, name, flags)                                                        \
	static inline ir_value ir_##name(struct ir_builder *b, ir_value x, unsigned bits)          \
	{                                                                                          \
		return ir_convert(b, IR_##op, x, bits);                                            \
	}
IR_UNARY_OPS(IR_UNARY_BUILDER)
IR_BINARY_OPS(IR_BINARY_BUILDER)
IR_CONVERT_OPS(IR_CONVERT_BUILDER)

ir_value ir_const(struct ir_builder *b, unsigned bits, uint64_t value);
ir_value ir_uint(struct ir_builder *b, uint32_t value);
ir_value ir_float(struct ir_builder *b, float value);
ir_value ir_bool(struct ir_builder *b, bool value);
ir_value ir_undef(struct ir_builder *b, unsigned bits);

/* With a constant of the right width as the second source: ir_alu_imm(b, IR_USHR, x, 13). */
ir_value ir_alu_imm(struct ir_builder *b, enum ir_op op, ir_value x, uint64_t y);
ir_value ir_iadd_imm(struct ir_builder *b, ir_value x, uint64_t y);
ir_value ir_imul_imm(struct ir_builder *b, ir_value x, uint64_t y);
ir_value ir_fsub(struct ir_builder *b, ir_value x, ir_value y);
ir_value ir_ffma(struct ir_builder *b, ir_value x, ir_value y, ir_value addend);
ir_value ir_select(struct ir_builder *b, ir_value condition, ir_value if_true, ir_value if_false);

/* A vector of one is the scalar itself. */
ir_value ir_vec(struct ir_builder *b, const ir_value *comps, unsigned count);
ir_value ir_extract(struct ir_builder *b, ir_value vector, unsigned comp);
ir_value ir_pack(struct ir_builder *b, ir_value low, ir_value high);
ir_value ir_unpack(struct ir_builder *b, ir_value value, unsigned half);

/* A 64-bit base plus an unsigned 32-bit number of bytes, whose arithmetic must not overflow. */
ir_value ir_address(struct ir_builder *b, ir_value base, ir_value offset_B);
ir_value ir_load_global(struct ir_builder *b, ir_value address, unsigned bits, unsigned comps);
ir_value ir_load_constant(struct ir_builder *b, ir_value address, unsigned bits, unsigned comps);
void ir_store_global(struct ir_builder *b, ir_value address, ir_value value);
ir_value ir_uniform_reg(struct ir_builder *b, unsigned half, unsigned bits);
ir_value ir_special_reg(struct ir_builder *b, unsigned number);
ir_value ir_sysval(struct ir_builder *b, unsigned sysval);

/*
 * Control flow. ir_if(), ir_loop() and ir_block() return the construct, for the other calls.
 * A value made inside one is not visible after it: pass it out in a variable.
 */
struct ir_instr *ir_if(struct ir_builder *b, ir_value condition);
void ir_else(struct ir_builder *b, struct ir_instr *construct);
struct ir_instr *ir_loop(struct ir_builder *b);
struct ir_instr *ir_block(struct ir_builder *b);
void ir_break(struct ir_builder *b, struct ir_instr *construct);
void ir_break_if(struct ir_builder *b, struct ir_instr *construct, ir_value condition);
void ir_end(struct ir_builder *b, struct ir_instr *construct);

/* A mutable scalar, undefined until stored. */
struct ir_variable {
	uint32_t id;
	uint8_t bits;
};

struct ir_variable ir_variable_create(struct ir_shader *shader, unsigned bits);
ir_value ir_load_var(struct ir_builder *b, struct ir_variable variable);
void ir_store_var(struct ir_builder *b, struct ir_variable variable, ir_value value);

/*
 * Copies the code of another shader to the cursor, which is how stages merge. Its info is not
 * merged, so lower whatever refers to that (I/O, uniforms, resources) first.
 */
void ir_inline(struct ir_builder *b, const struct ir_shader *other);

/*
 * A lowering pass. `lower` sees each instruction in order, with the cursor in front of it, and
 * returns NULL to keep it, the value that replaces it, or IR_REMOVE. It may also edit the
 * instruction in place and return it. What it builds is not visited. True if anything changed.
 */
#define IR_REMOVE ((ir_value)1)
typedef ir_value ir_lower_fn(struct ir_builder *b, struct ir_instr *instr, void *data);
bool ir_lower(struct ir_shader *shader, ir_lower_fn *lower, void *data);
