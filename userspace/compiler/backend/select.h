/* SPDX-License-Identifier: MIT */
/* What the files of instruction selection share. */
#pragma once

#include "compiler/backend/mir.h"
#include "compiler/passes.h"

/* A constant or uniform that has been copied to a register. */
struct loaded {
	enum isa_file file;
	uint64_t value;
	struct mir_operand reg;
	size_t position; /* in the code, or SIZE_MAX if it lasts for the whole loop */
};

struct selector {
	struct mir_program *program;
	struct ir_shader *shader;
	struct mir_operand *places; /* by instruction index: a register or a uniform */
	struct mir_operand *phi_inputs;
	struct mir_operand *variables; /* by ID */
	VEC(struct loaded) loaded;

	bool hoist;
	struct ir_instr *outermost_loop;
	size_t loop_position;
	mir_list before_loop;

	ir_value shuffle_lane;     /* what r0h holds, or NULL for zero */
	unsigned pixel_waits_done; /* the bits that every lane has already waited for */
	struct error *error;
	bool failed; /* `error` is set */
};

/* A comparison, as the instructions that take one have it. */
struct condition {
	struct mir_operand x, y;
	bool is_float;
	unsigned code; /* an isa_icond or isa_fcond */
};

#define NO_OPERAND ((struct mir_operand){})
#define SHUFFLE_LANE ((struct mir_operand){ isa_reg(MIR_SHUFFLE_HALF, ISA_16), { .halves = 1 } })
#define IMMEDIATE(value) ((struct mir_operand){ .isa = isa_imm(value) })

/* EMIT(s, kind, (ISA_OP_IADD, .shift = 2), dest, sources...) */
#define FIELDS(...) ((struct isa_instr){ .op = __VA_ARGS__ })
#define EMIT(s, kind, fields, ...)                                                                 \
	select_emit(s, kind, FIELDS fields, (struct mir_operand[MIR_OPERANDS]){ __VA_ARGS__ })

/* select_operands.c */
struct mir_instr *select_emit(struct selector *s, enum mir_kind kind, struct isa_instr isa,
			      const struct mir_operand operands[MIR_OPERANDS]);
void select_fail(struct selector *s, const struct ir_instr *instr);
enum isa_size select_size(unsigned bits);
struct mir_operand select_part(struct mir_operand whole, unsigned half, enum isa_size size);
struct mir_operand select_result(struct selector *s, const struct ir_instr *instr);
void select_move(struct selector *s, struct mir_operand to, ir_value from);
void select_copy(struct selector *s, struct mir_operand to, struct mir_operand from);
/* The low `bits` of a value: in a register; or also a uniform; or also an 8-bit immediate. */
struct mir_operand select_register(struct selector *s, ir_value value, unsigned bits);
struct mir_operand select_stored(struct selector *s, ir_value value, unsigned bits);
struct mir_operand select_integer(struct selector *s, ir_value value);
struct mir_operand select_number(struct selector *s, uint64_t value, unsigned bits);
struct mir_operand select_float(struct selector *s, ir_value value, bool only_16);
struct mir_operand select_float_number(struct selector *s, double value, unsigned bits);
struct condition select_condition(struct selector *s, ir_value value);

/* Each returns false for what is not its kind. */
bool select_integer_op(struct selector *s, struct ir_instr *instr);
bool select_float_op(struct selector *s, struct ir_instr *instr);
bool select_memory_op(struct selector *s, struct ir_instr *instr);
bool select_graphics_op(struct selector *s, struct ir_instr *instr);

void select_compare(struct selector *s, struct mir_operand dest, struct condition condition,
		    struct mir_operand if_true, struct mir_operand if_false);
enum isa_format select_format(const struct ir_instr *instr, unsigned bits);
enum mir_kind select_load_kind(const struct ir_instr *load);
void select_find_coefficients(struct selector *s);
