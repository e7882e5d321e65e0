// SPDX-License-Identifier: MIT
/*
 * Which dispatches have their threads checked against each other, and which of their races count.
 *
 * The lanes of a SIMD group run in step, so only different groups can race. An API's atomic load
 * or store is a plain one on this GPU, so a correct program may have what looks like a race. Those
 * that build their own order from locks or device-wide fences are left alone, and so is a load that
 * only steers the program, as one that polls a flag does.
 */
#include "observers/check/shader/proof.h"

/* Control flow that is nested deeper is followed as if it were straight. */
#define MAX_DEPTH 16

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

/* Which registers hold something of a load's value, on the way through nested control flow. */
struct taint {
	struct register_set now;
	struct register_set
		waiting[MAX_DEPTH]; /* in the lanes that each open `if` has masked off */
	unsigned depth;
};

static void open_branch(struct taint *taint, struct register_set masked_off)
{
	if (taint->depth < MAX_DEPTH)
		taint->waiting[taint->depth] = masked_off;
	taint->depth++;
}

static void follow_mask(struct taint *taint, const struct isa_instr *isa)
{
	static const struct register_set none;

	if (isa->op == ISA_OP_IF_ICMP || isa->op == ISA_OP_IF_FCMP) {
		/* A loop opens with one that compares constants, and masks nothing. */
		bool masks = isa->src[0].file == ISA_REG || isa->src[0].file == ISA_UNIFORM ||
			     isa->src[1].file == ISA_REG || isa->src[1].file == ISA_UNIFORM;

		for (unsigned i = 0; i < isa->nest; i++)
			open_branch(taint, masks ? taint->now : none);
	} else if (isa->op == ISA_OP_ELSE_ICMP || isa->op == ISA_OP_ELSE_FCMP) {
		if (!taint->depth)
			open_branch(taint, none);
		if (taint->depth <= MAX_DEPTH) {
			struct register_set taken = taint->now;

			taint->now = taint->waiting[taint->depth - 1];
			taint->waiting[taint->depth - 1] = taken;
		}
	} else if (isa->op == ISA_OP_POP_EXEC) {
		for (unsigned i = 0; i < isa->nest && taint->depth; i++)
			if (--taint->depth < MAX_DEPTH)
				set_add(&taint->now, &taint->waiting[taint->depth]);
	}
}

/* Gives whether the instruction writes the value to memory. */
static bool follow_value(struct taint *taint, const struct insn *insn)
{
	enum isa_op op = insn->isa.op;
	bool uses = set_first_common(&insn->reads, &taint->now) >= 0;

	if (uses)
		set_add(&taint->now, &insn->writes);
	else
		set_remove(&taint->now, &insn->writes);
	taint->now.words[0] &= ~BIT(0); /* r0l is the execution mask's */
	follow_mask(taint, &insn->isa);
	return uses && (op == ISA_OP_DEVICE_STORE || op == ISA_OP_LOCAL_STORE ||
			op == ISA_OP_IMAGE_STORE || op == ISA_OP_ST_TILE || access_is_atomic(insn));
}

/* It follows the code straight on, and once more round each loop that holds the load. */
bool threads_value_is_stored(struct check *check, const struct insn *load)
{
	struct taint taint = { .now = load->writes };

	for (const struct insn *insn = load + 1; insn->isa.op != ISA_OP_TRAP; insn++) {
		worker_poll(check->worker);
		if (follow_value(&taint, insn))
			return true;
		if (insn->isa.op != ISA_OP_JMP_ANY || !insn->target || insn->target > load)
			continue;

		struct taint again = { .now = taint.now };

		for (const struct insn *next = insn->target; next < insn; next++) {
			worker_poll(check->worker);
			if (follow_value(&again, next))
				return true;
		}
		set_add(&taint.now, &again.now);
	}
	return false;
}
