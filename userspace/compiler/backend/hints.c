/* SPDX-License-Identifier: MIT */
/*
 * Adds the hints for the register cache, whose meaning is from applegpu:
 *
 * - `.cache` asks to keep a register there. We give it where arithmetic soon reads the value.
 * - `.discard` drops one without writing it back, in inactive lanes too. So we give it only to a
 *   last use outside all control flow, as Mesa does.
 *
 * This follows real registers, so one that is read with no defined value also counts as live.
 */
#include "compiler/backend/mir.h"

/* A SIMD group's last 8 results are cached (measured on an M2 Max). */
#define CACHED_RESULTS 8

struct half {
	bool is_live;           /* in the code that follows, outside control flow */
	bool is_read_in_block;  /* before the block writes it */
	size_t next_arithmetic; /* one more than the position of its next such reader, or 0 */
};

static bool is_arithmetic(const struct mir_instr *instr)
{
	switch (instr->isa.op) {
	/* clang-format off */
	case ISA_OP_FADD: case ISA_OP_FMUL: case ISA_OP_FFMA:
	case ISA_OP_HADD: case ISA_OP_HMUL: case ISA_OP_HFMA:
	case ISA_OP_IADD: case ISA_OP_IMAD: case ISA_OP_BITOP:
	case ISA_OP_BFI: case ISA_OP_BFEIL: case ISA_OP_ASR:
	case ISA_OP_ICMPSEL: case ISA_OP_FCMPSEL: case ISA_OP_CONVERT:
	case ISA_OP_FLOOR: case ISA_OP_CEIL: case ISA_OP_TRUNC: case ISA_OP_RINT:
	case ISA_OP_RCP: case ISA_OP_RSQRT: case ISA_OP_RSQRT_FINITE:
	case ISA_OP_LOG2: case ISA_OP_EXP2: case ISA_OP_SIN_FOLD: case ISA_OP_SIN_RATIO:
		/* clang-format on */
		return true;
	default:
		return false;
	}
}

#define foreach_half(it, halves, instr, operand)                                                   \
	for (struct half *it =                                                                     \
		     (halves) +                                                                    \
		     ((instr)->refs[operand].vreg ? mir_operand_at(instr, operand)->value : 0),    \
			 *it##_end = it + ((instr)->refs[operand].vreg ?                           \
						   (instr)->refs[operand].halves :                 \
						   0);                                             \
	     it < it##_end; it++)

static void hint(struct half *halves, struct mir_instr *instr, unsigned i, size_t position,
		 bool may_discard)
{
	struct isa_operand *operand = mir_operand_at(instr, i);

	if (!instr->refs[i].vreg || !is_arithmetic(instr))
		return;

	size_t next = halves[operand->value].next_arithmetic;

	operand->cache = next && next - 1 - position <= CACHED_RESULTS;
	operand->discard = may_discard;
	foreach_half(half, halves, instr, i)
		operand->discard &= !half->is_live && !half->is_read_in_block;
}

void mir_add_hints(struct mir_program *program)
{
	struct half halves[ISA_REGISTERS] = {};
	unsigned depth = 0;

	for (size_t position = program->code.count; position--;) {
		struct mir_instr *instr = &program->code.items[position];

		/* Some lanes may pass a block by, so its writes end no life outside it. */
		for (unsigned i = 0; instr->kind >= MIR_IF && i < program->binary->register_halves;
		     i++)
			halves[i] = (struct half){ .is_live = halves[i].is_live ||
							      halves[i].is_read_in_block };
		depth += instr->kind == MIR_END;
		depth -= instr->kind == MIR_IF || instr->kind == MIR_LOOP ||
			 instr->kind == MIR_BLOCK;

		hint(halves, instr, 0, position, false);
		foreach_half(half, halves, instr, 0)
			*half = (struct half){ .is_live = half->is_live && depth };
		for (unsigned i = 1; i < MIR_OPERANDS; i++)
			hint(halves, instr, i, position, !depth);
		for (unsigned i = 1; i < MIR_OPERANDS; i++) {
			foreach_half(half, halves, instr, i) {
				half->is_read_in_block = true;
				if (is_arithmetic(instr))
					half->next_arithmetic = position + 1;
			}
		}
	}
}
