// SPDX-License-Identifier: MIT
/*
 * Selects, the execution mask and jumps. Measured on an M1, by applegpu's hwtest.py:
 *
 * Lanes never branch apart. Instead r0l counts, for each lane, how many levels of nesting must end
 * before it is active again. `if`, `else`, `while` and `pop_exec` change that count in every lane,
 * and then make the lanes where it is zero the active ones. Writing r0l in any other way leaves the
 * mask alone. So `if (c) a else b` is
 *
 *    if_icmp c;  a;  else_icmp (true);  b;  pop_exec
 *
 * and both `a` and `b` are issued, perhaps with no lane active. Every handler must bear an empty
 * mask. A jump only skips such work, or closes a loop.
 */
#include "model/core/compare.h"

VECTORISED void exec_select(struct wave *wave, const struct insn *insn)
{
	const uint32_t *x = bits_source(wave, insn, 2), *y = bits_source(wave, insn, 3);
	uint32_t *out = result_begin(wave, &insn->isa.dest);
	lane_bits holds;

	compare_sources(wave, insn, insn->isa.op == ISA_OP_FCMPSEL, holds);
	foreach_lane_alone(i)
		out[i] = (x[i] & holds[i]) | (y[i] & ~holds[i]);
	result_end(wave, &insn->isa.dest, out);
}

INLINE void read_depth(const struct wave *wave, uint32_t *restrict depth)
{
	foreach_lane(i)
		depth[i] = wave->registers[0][i] & UINT16_MAX;
}

/* Absent lanes stay off whatever r0l holds (assumed), or a pop would wake them. */
INLINE void write_depth(struct wave *wave, const uint32_t *restrict depth)
{
	uint32_t *r0 = wave->registers[0], present = wave->present;

	foreach_lane(i) {
		r0[i] = (r0[i] & ~(uint32_t)UINT16_MAX) | (depth[i] & UINT16_MAX);
		wave->active_lanes[i] = -(!(depth[i] & UINT16_MAX) && (present >> i & 1));
	}
	wave->active = lanes_to_mask(wave->active_lanes);
}

VECTORISED void exec_branch(struct wave *wave, const struct insn *insn)
{
	enum isa_op op = insn->isa.op;
	uint32_t nest = insn->isa.nest;
	lane_bits holds, depth;

	compare_sources(wave, insn,
			op == ISA_OP_IF_FCMP || op == ISA_OP_ELSE_FCMP || op == ISA_OP_WHILE_FCMP,
			holds);
	read_depth(wave, depth);
	if (op == ISA_OP_IF_ICMP || op == ISA_OP_IF_FCMP)
		foreach_lane(i)
			depth[i] = depth[i] ? depth[i] + nest : ~holds[i] & 1;
	else if (op == ISA_OP_ELSE_ICMP || op == ISA_OP_ELSE_FCMP)
		foreach_lane(i)
			depth[i] = depth[i] == 0 ? nest : depth[i] - (holds[i] & (depth[i] == 1));
	else
		foreach_lane(i)
			depth[i] = depth[i] < nest ? ~holds[i] & nest : depth[i];
	write_depth(wave, depth);
}

VECTORISED void exec_pop(struct wave *wave, const struct insn *insn)
{
	uint32_t nest = insn->isa.nest;
	lane_bits depth;

	read_depth(wave, depth);
	foreach_lane(i)
		depth[i] -= MIN(depth[i], nest);
	write_depth(wave, depth);
}

void exec_jump(struct wave *wave, const struct insn *insn)
{
	if ((insn->isa.op == ISA_OP_JMP_ANY) != (wave->active != 0))
		return;
	if (!insn->target)
		worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION,
			     "the target is no instruction of this program");
	if (insn->target <= insn) {
		worker_poll(wave->worker);
		if (++wave->trips == LONG_LOOP_TRIPS)
			observe(wave->worker, EVENT_LONG_LOOP, .wave = wave);
	}
	wave->next = insn->target;
}

/*
 * Inside an `if`, only the active lanes stop (measured on an M2 Max). The one before the closing
 * traps stops them all.
 */
void exec_stop(struct wave *wave, const struct insn *insn)
{
	wave->present &= ~wave->active;
	if (!wave->present || insn[1].isa.op == ISA_OP_TRAP)
		wave->next = NULL;
	else
		wave_set_active(wave, 0);
}

void exec_barrier(struct wave *wave, const struct insn *insn UNUSED)
{
	wave->resume = wave->next;
	wave->next = NULL;
}
