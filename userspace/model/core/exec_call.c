// SPDX-License-Identifier: MIT
/*
 * Calls and returns. Measured on an M2 Max:
 *
 * There is no stack of calls. A call puts the address of the next instruction in r1 of the active
 * lanes. Addresses count from the USC base, and the first active lane's is the one that is taken.
 * Lanes that named another function go along, switched off by one level. A return switches those
 * on, and the lanes that return off by two levels. So a call that keeps the caller's mask is
 *
 *    if_icmp (true), nest=2;  call;  pop_exec nest=2
 *
 * With no lane active, each of them does nothing.
 */
#include "model/core/exec.h"

static void go_to(struct wave *wave, const struct insn *insn, uint64_t address)
{
	wave->next = program_find(insn->program, address);
	if (!wave->next)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a call or return to %#llx, where this program has no instruction",
			     (unsigned long long)address);
	worker_poll(wave->worker);
}

void exec_call(struct wave *wave, const struct insn *insn)
{
	enum isa_op op = insn->isa.op;
	uint64_t base = wave->worker->job->usc_exec_base;
	uint32_t *r0 = wave->registers[0], active = wave->active;

	if (!active)
		return;
	foreach_bit(i, op == ISA_OP_RET ? 0 : active)
		wave->registers[LINK_REGISTER][i] = insn->pc + insn->size_B - base;
	if (op == ISA_OP_CALL)
		return go_to(wave, insn, insn->pc + insn->isa.distance);

	const uint32_t *targets = bits_source(wave, insn, 0);
	uint32_t target = targets[__builtin_ctz(active)];

	foreach_bit(i, wave->present) {
		uint32_t depth = r0[i] & UINT16_MAX;

		if (op == ISA_OP_RET && depth < RETURNED_DEPTH)
			depth = depth ? 0 : RETURNED_DEPTH;
		else if (op == ISA_OP_CALL_INDIRECT && active >> i & 1 && targets[i] != target)
			depth = 1;
		else
			continue;
		r0[i] = (r0[i] & ~(uint32_t)UINT16_MAX) | depth;
		active = (active & ~BIT(i)) | (uint32_t)!depth << i;
	}
	wave_set_active(wave, active);
	go_to(wave, insn, base + target);
}
