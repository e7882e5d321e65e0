// SPDX-License-Identifier: MIT
/* Disassembles a shader in GPU memory. */
#include "decode/walk.h"
#include "isa/isa.h"

static void print_instruction(struct walk *walk, struct line line, const struct isa_instr *instr)
{
	char text[ISA_MAX_TEXT];

	line.name = isa_print(instr, text);
	if (!walk_begin(walk, &line))
		return;
	walk->printer->part(walk->printer, PART_REMARKS);
	if (isa_has_target(instr->op))
		print_number(walk->printer, "target", VALUE_ADDRESS,
			     line.address + instr->distance);
	walk_end(walk, &line);
}

/*
 * Nothing gives a program's length, and a stop may be conditional. So it ends at a trap that no
 * jump passes, or where such a stop is followed by zeros or by what is no instruction.
 */
static void disassemble(struct walk *walk, uint64_t start)
{
	static const uint8_t zeros[ISA_MAX_SIZE_B];
	int64_t at_B = 0, furthest_jump_B = 0;
	bool may_end = false;

	while (!walk_is_over(walk)) {
		uint8_t bytes[ISA_MAX_SIZE_B] = { 0 };
		struct line line = { .name = "instruction",
				     .address = start + at_B,
				     .bytes = bytes };
		size_t read_B = walk_read(walk, line.address, bytes, sizeof(bytes));
		bool is_blank = !memcmp(bytes, zeros, sizeof(bytes));
		struct isa_instr instr;

		line.size_B = is_blank ? 0 : isa_decode(bytes, read_B, &instr);
		if (!line.size_B) {
			line.size_B = read_B;
			line.problem = !read_B  ? "this address is not mapped for reading" :
				       is_blank ? "the program runs into zeros, with no stop" :
						  "no instruction has these bytes";
			if (!may_end && walk_begin(walk, &line))
				walk_end(walk, &line);
			return;
		}

		if (isa_has_target(instr.op))
			furthest_jump_B = MAX(furthest_jump_B, at_B + instr.distance);
		at_B += line.size_B;

		bool is_last = instr.op == ISA_OP_TRAP && at_B > furthest_jump_B;

		if (!is_last || !may_end)
			print_instruction(walk, line, &instr);
		if (is_last)
			return;
		may_end = instr.op == ISA_OP_STOP && at_B > furthest_jump_B;
	}
}

void walk_code(struct walk *walk, uint32_t offset)
{
	uint64_t address = walk->request->usc_exec_base + offset;
	struct line again = { .name = "code_as_above", .address = address, .bytes = "" };

	if (walk->request->no_disassembly)
		return;
	if (walk_visit(walk, &(struct visit){ VISIT_CODE, .at = address }))
		disassemble(walk, address);
	else if (walk_begin(walk, &again))
		walk_end(walk, &again);
}
