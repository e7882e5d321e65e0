// SPDX-License-Identifier: MIT
/*
 * Which dispatches have their threads checked against each other, and which of their races count.
 *
 * The lanes of a SIMD group run in step, so only different groups can race. An API's atomic load
 * or store is a plain one on this GPU, so a correct program may have what looks like a race. Those
 * that build their own order from locks or device-wide fences are left alone, and so is a load that
 * only steers the program, as one that polls a flag does.
 */
#include "observers/check/check.h"

static bool orders_itself(const struct program *program, enum isa_op atomic)
{
	for (const struct insn *insn = program->insns; insn < program->insns + program->insn_count;
	     insn++) {
		const struct isa_instr *isa = &insn->isa;

		if (access_is_atomic(insn) &&
		    (isa->atomic == ISA_ATOMIC_XCHG || isa->atomic == ISA_ATOMIC_CMPXCHG) &&
		    (isa->op == atomic || atomic == ISA_OP_DEVICE_ATOMIC))
			return true;
		if (atomic == ISA_OP_DEVICE_ATOMIC && isa->op == ISA_OP_FENCE &&
		    isa->fence == ISA_FENCE_DEVICE_1)
			return true;
	}
	return false;
}

void threads_begin_launch(struct check *check, const struct shader *shader, unsigned threads)
{
	struct race_job *job = &check->checker->race;

	job->checks_workgroups = check_is_on(check, RULE_WORKGROUP_RACE) && threads > LANES &&
				 shader->shared.enable && shader->shared.size_B &&
				 !orders_itself(shader->program, ISA_OP_LOCAL_ATOMIC);
	if (check_is_on(check, RULE_THREAD_RACE) && shader->program->writes_memory &&
	    !orders_itself(shader->program, ISA_OP_DEVICE_ATOMIC))
		job->shadow = shadow_create();
}

/* It follows the code straight on, since a value that a loop gathers is stored after the loop. */
bool threads_value_is_stored(const struct insn *load)
{
	struct register_set tainted = load->writes;

	for (const struct insn *insn = load + 1; insn->isa.op != ISA_OP_TRAP; insn++) {
		enum isa_op op = insn->isa.op;
		bool uses = false;

		for (size_t i = 0; i < ARRAY_SIZE(tainted.words); i++)
			uses |= insn->reads.words[i] & tainted.words[i];
		if (uses && (op == ISA_OP_DEVICE_STORE || op == ISA_OP_LOCAL_STORE ||
			     op == ISA_OP_IMAGE_STORE))
			return true;

		for (size_t i = 0; i < ARRAY_SIZE(tainted.words); i++)
			tainted.words[i] = uses ? tainted.words[i] | insn->writes.words[i] :
						  tainted.words[i] & ~insn->writes.words[i];
		tainted.words[0] &= ~BIT(0); /* r0l is the execution mask's */
	}
	return false;
}
