// SPDX-License-Identifier: MIT
/* Comparisons, selects, the execution mask and jumps. */
#include "model/exec.h"

/* In both kinds of condition. */
#define CONDITION_INVERTED 8
#define ICOND_SIGNED 4

INLINE void compare_ints(const struct wave *wave, const struct isa_instr *isa,
			 uint32_t *restrict out)
{
	bool is_signed = isa->icond & ICOND_SIGNED;
	uint32_t bias = is_signed ? 1u << 31 : 0, invert = -!!(isa->icond & CONDITION_INVERTED);
	lane_bits sa, sb;
	const uint32_t *a = read_extended(wave, &isa->src[0], is_signed, sa);
	const uint32_t *b = read_extended(wave, &isa->src[1], is_signed, sb);

	switch (isa->icond & ~(ICOND_SIGNED | CONDITION_INVERTED)) {
	case ISA_ICOND_EQ:
		foreach_lane(i)
			out[i] = -(a[i] == b[i]) ^ invert;
		break;
	case ISA_ICOND_ULT:
		foreach_lane(i)
			out[i] = -((a[i] ^ bias) < (b[i] ^ bias)) ^ invert;
		break;
	default:
		foreach_lane(i)
			out[i] = -((a[i] ^ bias) > (b[i] ^ bias)) ^ invert;
	}
}

INLINE void compare_floats(const struct wave *wave, const struct insn *insn, uint32_t *restrict out)
{
	enum isa_fcond cond = insn->isa.fcond & ~CONDITION_INVERTED;
	uint32_t invert = -!!(insn->isa.fcond & CONDITION_INVERTED);
	uint32_t if_less = -(cond == ISA_FCOND_LT || cond == ISA_FCOND_LE || cond == ISA_FCOND_MIN);
	uint32_t if_equal = -(cond == ISA_FCOND_EQ || cond == ISA_FCOND_LE || cond == ISA_FCOND_GE);
	uint32_t if_more = -(cond == ISA_FCOND_GT || cond == ISA_FCOND_GE || cond == ISA_FCOND_MAX);
	uint32_t if_b_nan = -(cond == ISA_FCOND_MIN || cond == ISA_FCOND_MAX);
	lane_floats a, b;

	read_floats(wave, insn, 0, a);
	read_floats(wave, insn, 1, b);
	foreach_lane(i)
		out[i] = ((-(a[i] < b[i]) & if_less) | (-(a[i] == b[i]) & if_equal) |
			  (-(a[i] > b[i]) & if_more) | (-(isnan(b[i]) != 0) & if_b_nan)) ^
			 invert;
}

VECTORISED void exec_compare(const struct wave *wave, const struct insn *insn, bool is_float,
			     lane_bits out)
{
	if (is_float)
		compare_floats(wave, insn, out);
	else
		compare_ints(wave, &insn->isa, out);
}

VECTORISED void exec_select(struct wave *wave, const struct insn *insn)
{
	lane_bits holds, sx, sy;
	const uint32_t *x = read_bits(wave, &insn->isa.src[2], sx);
	const uint32_t *y = read_bits(wave, &insn->isa.src[3], sy);

	exec_compare(wave, insn, insn->isa.op == ISA_OP_FCMPSEL, holds);
	foreach_lane(i)
		holds[i] = (x[i] & holds[i]) | (y[i] & ~holds[i]);
	write_bits(wave, &insn->isa.dest, holds);
}

INLINE void read_depth(const struct wave *wave, uint32_t *restrict depth)
{
	foreach_lane(i)
		depth[i] = wave->registers[0][i] & UINT16_MAX;
}

/* r0l changes in every lane, active or not. Those where it is zero become the active ones. */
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

	exec_compare(wave, insn,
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
	if (insn->target <= insn)
		worker_poll(wave->worker);
	wave->next = insn->target;
}

/* Inside an `if`, only the active lanes stop. The one before the closing traps stops them all. */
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

void exec_wait(struct wave *wave, const struct insn *insn)
{
	wave->pending[insn->isa.slot] = (struct register_set){ 0 };
}
