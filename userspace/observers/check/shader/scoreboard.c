// SPDX-License-Identifier: MIT
/*
 * The model completes each access at once. The hardware sends a message, counts it on one of two
 * scoreboard slots, and has no interlock (implied by Mesa's compiler/agx_insert_waits.c):
 *
 *    wrong:  device_load r1 ...        right:  device_load r1 ...
 *            iadd r2, r1, 1                    wait
 *                                              iadd r2, r1, 1
 *
 * Mesa also waits at the end of each block, but only because its analysis stops there. So that is
 * no rule here: a load may stay in flight as long as no path uses its register.
 */
#include "observers/check/shader/proof.h"

#define SLOT_MESSAGES 8

static bool writes_device_memory(const struct insn *insn)
{
	return insn->isa.op == ISA_OP_DEVICE_STORE || insn->isa.op == ISA_OP_DEVICE_ATOMIC;
}

static bool is_message(const struct insn *insn)
{
	enum isa_op op = insn->isa.op;

	return writes_device_memory(insn) || insn_is_texture_read(insn) ||
	       op == ISA_OP_DEVICE_LOAD || op == ISA_OP_STACK_LOAD || op == ISA_OP_STACK_STORE ||
	       op == ISA_OP_TEXTURE_STATE_STORE || op == ISA_OP_SAMPLER_STATE_STORE;
}

static bool fills(const struct insn *insn, unsigned slot, unsigned half)
{
	struct register_set filled = insn_overwrites(insn);

	return is_message(insn) && insn->isa.slot == slot && set_has(&filled, half);
}

static void check_pending(struct step *step, unsigned slot, const struct register_set *used,
			  const char *use)
{
	int half = set_first_common(&step->facts.group.pending[slot], used);

	if (half >= 0)
		step_breach(step, RULE_MISSING_WAIT,
			    step_find_earlier(step, load, fills(load, slot, half)),
			    HALF_FORMAT " is %s before its wait on slot %u", HALF_NAME(half), use,
			    slot);
}

static void check_slot(struct step *step, unsigned slot)
{
	const struct insn *insn = step->insn;
	struct register_set overwritten = insn_overwrites(insn);
	bool orders = insn->isa.op == ISA_OP_BARRIER ||
		      (insn->isa.op == ISA_OP_FENCE && insn->isa.fence == ISA_FENCE_MEMORY);

	check_pending(step, slot, &insn->reads, "read");
	check_pending(step, slot, &overwritten, "overwritten");
	if (orders && step->facts.group.stores[slot])
		step_breach(
			step, RULE_BARRIER_BEFORE_WAIT,
			step_find_earlier(step, store,
					  writes_device_memory(store) && store->isa.slot == slot),
			"a store is still in flight on slot %u, so this does not order it", slot);
}

static void send(struct step *step, unsigned slot)
{
	struct group_facts *group = &step->facts.group;
	struct register_set filled = insn_overwrites(step->insn);

	if (group->messages[slot] == BIT_MASK(SLOT_MESSAGES))
		step_breach(step, RULE_SCOREBOARD_OVERFLOW, NULL,
			    "%u messages may already be in flight on slot %u, which holds no more",
			    SLOT_MESSAGES, slot);
	group->messages[slot] = (group->messages[slot] << 1 | 1) & BIT_MASK(SLOT_MESSAGES);
	group->stores[slot] |= writes_device_memory(step->insn);
	set_add(&group->pending[slot], &filled);
}

static void drain(struct group_facts *group, unsigned slot)
{
	group->pending[slot] = (struct register_set){ 0 };
	group->messages[slot] = 0;
	group->stores[slot] = false;
}

void step_scoreboard(struct step *step)
{
	const struct insn *insn = step->insn;

	for (unsigned slot = 0; slot < SCOREBOARD_SLOTS; slot++)
		if (step->facts.group.messages[slot] || step->facts.group.stores[slot])
			check_slot(step, slot);
	if (is_message(insn))
		send(step, insn->isa.slot);
	else if (insn->isa.op == ISA_OP_WAIT)
		drain(&step->facts.group, insn->isa.slot);
}

/*
 * Mesa's loop over samples carries stores from one turn to the next, and the hardware bears it. In
 * any other stage, the next turn's barrier still has to wait for them.
 */
void scoreboard_forget_stores(struct group_facts *group, enum model_stage stage)
{
	for (unsigned slot = 0; slot < SCOREBOARD_SLOTS; slot++) {
		if (set_first_common(&group->pending[slot], &group->pending[slot]) >= 0)
			continue;
		group->messages[slot] = 0;
		group->stores[slot] &= stage != MODEL_STAGE_FRAGMENT;
	}
}
