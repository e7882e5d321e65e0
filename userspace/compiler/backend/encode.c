/* SPDX-License-Identifier: MIT */
/*
 * Lays out the machine code and resolves its jumps. A jump's distance is in bytes from its own
 * first byte (implied by Mesa's agx_pack.c).
 */
#include "compiler/backend/mir.h"

/* Apple's compiler ends a program so, and Mesa follows it. */
#define TRAILING_TRAPS 8

static bool encode_once(struct mir_program *program, uint32_t *labels_B, struct error *error)
{
	struct compiler_binary *binary = program->binary;
	char text[ISA_MAX_TEXT];

	binary->size_B = binary->stats.instructions = 0;
	vec_foreach(instr, &program->code) {
		if (instr->kind == MIR_LABEL) {
			labels_B[instr->label] = binary->size_B;
			continue;
		}
		if (instr->kind == MIR_JUMP)
			instr->isa.distance = labels_B[instr->label] - binary->size_B;

		unsigned size_B = isa_encode(&instr->isa, binary->code + binary->size_B);

		if (!size_B)
			return error_set(error, ERROR_UNSUPPORTED,
					 "the hardware has no instruction `%s`",
					 isa_print(&instr->isa, text));
		binary->size_B += size_B;
		binary->stats.instructions++;
	}
	return true;
}

static void mark_last_output(mir_list *code)
{
	for (size_t i = code->count; i--;) {
		if (code->items[i].isa.op == ISA_OP_ST_VAR) {
			code->items[i].isa.last = true;
			return;
		}
	}
}

bool mir_encode(struct mir_program *program, struct error *error)
{
	struct compiler_binary *binary = program->binary;
	uint32_t *labels_B = xcalloc(program->label_count + 1, sizeof(*labels_B));
	bool ok = true;

	mark_last_output(&program->code);
	binary->code = xcalloc(program->code.count + TRAILING_TRAPS, ISA_MAX_SIZE_B);

	/*
	 * A jump has one size, so the first pass finds every label. Only code with control flow has
	 * any, and that always reserves r0l.
	 */
	for (unsigned pass = 0; ok && pass < (program->reserved_halves ? 2 : 1); pass++)
		ok = encode_once(program, labels_B, error);
	for (unsigned i = 0; i < TRAILING_TRAPS; i++)
		binary->size_B += isa_encode(&(struct isa_instr){ .op = ISA_OP_TRAP },
					     binary->code + binary->size_B);
	free(labels_B);
	if (!ok)
		compiler_binary_free(binary);
	return ok;
}
