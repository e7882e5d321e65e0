/* SPDX-License-Identifier: MIT */
/*
 * Gives each asynchronous access a scoreboard slot, and waits before its result is touched. The
 * rules are implied by Mesa (agx_insert_waits.c):
 *
 * - Device, stack and texture accesses finish later, and nothing stalls for them but `wait`.
 * - There are two slots. A wait is for everything on its slot.
 * - At most 8 accesses may be pending on a slot, or results are wrong.
 *
 *   wrong:  device_load r0 ...        right:  device_load r0 ...
 *           iadd r1, r0, 1                    wait
 *                                             iadd r1, r0, 1
 *
 * Overwriting a pending result needs a wait too, or the load could land on the new value. An access
 * is assumed to read its sources at once, as Mesa assumes.
 */
#include "compiler/backend/mir.h"

#define SLOTS 2
#define MAX_PENDING 8

struct slot {
	unsigned pending;
	bool writing[ISA_REGISTERS];
};

static bool is_asynchronous(enum isa_op op)
{
	return op == ISA_OP_DEVICE_LOAD || op == ISA_OP_DEVICE_STORE ||
	       op == ISA_OP_DEVICE_ATOMIC || op == ISA_OP_STACK_LOAD || op == ISA_OP_STACK_STORE ||
	       op == ISA_OP_TEXTURE_SAMPLE || op == ISA_OP_TEXTURE_LOAD;
}

static bool must_wait(const struct slot *slot, struct mir_instr *instr)
{
	/* As in Mesa, nothing stays pending while the mask changes. */
	if (instr->kind >= MIR_MASK || instr->isa.op == ISA_OP_BARRIER ||
	    instr->isa.op == ISA_OP_FENCE)
		return true;
	for (unsigned i = 0; i < MIR_OPERANDS; i++) {
		const struct isa_operand *operand = mir_operand_at(instr, i);

		if (operand->file == ISA_REG &&
		    memchr(slot->writing + operand->value, true, instr->refs[i].halves))
			return true;
	}
	return false;
}

static void wait_for(mir_list *code, struct slot *slots, unsigned index)
{
	vec_push(code, (struct mir_instr){ .isa = { .op = ISA_OP_WAIT, .slot = index } });
	slots[index] = (struct slot){};
}

void mir_insert_waits(struct mir_program *program)
{
	struct slot slots[SLOTS] = {};
	unsigned current = 0;
	mir_list code = mir_list_for(program->code.count);

	vec_foreach(instr, &program->code) {
		for (unsigned i = 0; i < SLOTS; i++) {
			if (slots[i].pending && must_wait(&slots[i], instr))
				wait_for(&code, slots, i);
		}
		if (is_asynchronous(instr->isa.op)) {
			/*
			 * A full slot is left to finish while the other fills, which puts off the
			 * wait.
			 */
			current ^= slots[current].pending == MAX_PENDING;
			if (slots[current].pending == MAX_PENDING)
				wait_for(&code, slots, current);
			instr->isa.slot = current;
			slots[current].pending++;
			memset(slots[current].writing + instr->isa.dest.value, true,
			       instr->refs[0].halves);
		}
		vec_push(&code, *instr);
	}
	vec_free(&program->code);
	program->code = code;
}
