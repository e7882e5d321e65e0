// SPDX-License-Identifier: MIT
/* Chooses each instruction's handler. */
#include "model/core/exec.h"

#include "model/core/helper.h"

/* For instructions that only order accesses, which the model completes in order. */
static void exec_ordering(struct wave *wave UNUSED, const struct insn *insn UNUSED)
{
}

static void exec_unknown(struct wave *wave, const struct insn *insn)
{
	uint8_t bytes[ISA_MAX_SIZE_B];
	char hex[2 * ISA_MAX_SIZE_B + 1];

	mmu_read(wave->worker, insn->pc, bytes, sizeof(bytes), "instruction fetch");
	for (unsigned i = 0; i < sizeof(bytes); i++)
		sprintf(hex + 2 * i, "%02x", bytes[i]);
	worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION, "no instruction starts with %s",
		     hex);
}

static void exec_trap(struct wave *wave, const struct insn *insn UNUSED)
{
	worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION, "the program ran past its end");
}

static void exec_overrun(struct wave *wave, const struct insn *insn UNUSED)
{
	worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION,
		     "an operand passes the last register");
}

static void exec_unimplemented(struct wave *wave, const struct insn *insn)
{
	worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
		     "the instruction %s, whose behaviour is not known", isa_op_name(insn->isa.op));
}

static exec_fn *const handlers[ISA_OP_COUNT] = {
	[ISA_OP_MOV_IMM16] = exec_move,
	[ISA_OP_MOV_IMM32] = exec_move,
	[ISA_OP_GET_SR] = exec_get_sr,
	[ISA_OP_IADD] = exec_iadd,
	[ISA_OP_IMAD] = exec_imad,
	[ISA_OP_BFI] = exec_bitfield,
	[ISA_OP_BFEIL] = exec_bitfield,
	[ISA_OP_EXTR] = exec_bitfield,
	[ISA_OP_SHLHI] = exec_bitfield,
	[ISA_OP_SHRHI] = exec_bitfield,
	[ISA_OP_ASR] = exec_bitfield,
	[ISA_OP_ASRH] = exec_bitfield,
	[ISA_OP_BITOP] = exec_bitop,
	[ISA_OP_INTERLEAVE] = exec_bit_scan,
	[ISA_OP_BITREV] = exec_bit_scan,
	[ISA_OP_POPCOUNT] = exec_bit_scan,
	[ISA_OP_FIND_MSB] = exec_bit_scan,
	[ISA_OP_CONVERT] = exec_convert,
	[ISA_OP_ICMPSEL] = exec_select,
	[ISA_OP_FCMPSEL] = exec_select,
	[ISA_OP_FADD] = exec_fadd,
	[ISA_OP_HADD] = exec_fadd,
	[ISA_OP_FMUL] = exec_fmul,
	[ISA_OP_HMUL] = exec_fmul,
	[ISA_OP_FFMA] = exec_ffma,
	[ISA_OP_HFMA] = exec_hfma,
	[ISA_OP_FLOOR] = exec_unary,
	[ISA_OP_CEIL] = exec_unary,
	[ISA_OP_TRUNC] = exec_unary,
	[ISA_OP_RINT] = exec_unary,
	[ISA_OP_DFDX] = exec_derivative,
	[ISA_OP_DFDY] = exec_derivative,
	[ISA_OP_RCP] = exec_unary,
	[ISA_OP_RSQRT] = exec_unary,
	[ISA_OP_RSQRT_FINITE] = exec_unary,
	[ISA_OP_LOG2] = exec_unary,
	[ISA_OP_EXP2] = exec_unary,
	[ISA_OP_SIN_FOLD] = exec_unary,
	[ISA_OP_SIN_RATIO] = exec_unary,
	[ISA_OP_IF_ICMP] = exec_branch,
	[ISA_OP_ELSE_ICMP] = exec_branch,
	[ISA_OP_WHILE_ICMP] = exec_branch,
	[ISA_OP_IF_FCMP] = exec_branch,
	[ISA_OP_ELSE_FCMP] = exec_branch,
	[ISA_OP_WHILE_FCMP] = exec_branch,
	[ISA_OP_POP_EXEC] = exec_pop,
	[ISA_OP_JMP_ANY] = exec_jump,
	[ISA_OP_JMP_NONE] = exec_jump,
	[ISA_OP_CALL] = exec_call,
	[ISA_OP_CALL_INDIRECT] = exec_call,
	[ISA_OP_RET] = exec_call,
	[ISA_OP_STOP] = exec_stop,
	[ISA_OP_TRAP] = exec_trap,
	[ISA_OP_BARRIER] = exec_barrier,
	[ISA_OP_ICMP_BALLOT] = exec_ballot,
	[ISA_OP_FCMP_BALLOT] = exec_ballot,
	[ISA_OP_SHUFFLE] = exec_shuffle,
	[ISA_OP_REDUCE] = exec_reduce,
	[ISA_OP_SCAN] = exec_reduce,
	[ISA_OP_MATRIX_FFMA] = exec_matrix,
	[ISA_OP_MATRIX_HFMA] = exec_matrix,
	[ISA_OP_WAIT] = exec_ordering,
	[ISA_OP_FENCE] = exec_fence,
	[ISA_OP_DEVICE_LOAD] = exec_device_access,
	[ISA_OP_DEVICE_STORE] = exec_device_access,
	[ISA_OP_DEVICE_ATOMIC] = exec_atomic,
	[ISA_OP_UNIFORM_STORE] = exec_uniform_store,
	[ISA_OP_TEXTURE_STATE_STORE] = exec_state_store,
	[ISA_OP_SAMPLER_STATE_STORE] = exec_state_store,
	[ISA_OP_LOCAL_LOAD] = exec_private_access,
	[ISA_OP_LOCAL_STORE] = exec_private_access,
	[ISA_OP_LOCAL_ATOMIC] = exec_atomic,
	[ISA_OP_STACK_LOAD] = exec_private_access,
	[ISA_OP_STACK_STORE] = exec_private_access,
	[ISA_OP_STACK_ADJUST] = exec_stack_adjust,
	[ISA_OP_STACK_MAP] = exec_stack_mapping,
	[ISA_OP_STACK_UNMAP] = exec_stack_mapping,
	[ISA_OP_DOORBELL] = exec_doorbell,
	[ISA_OP_JMP_DOORBELL] = exec_jmp_doorbell,
	[ISA_OP_ST_VAR] = exec_st_var,
	[ISA_OP_NO_VAR] = exec_ordering,
	[ISA_OP_ITER] = exec_iter,
	[ISA_OP_ITERPROJ] = exec_iter,
	[ISA_OP_LDCF] = exec_ldcf,
	[ISA_OP_SAMPLE_MASK] = exec_sample_mask,
	[ISA_OP_ZS_EMIT] = exec_sample_mask,
	[ISA_OP_PIXEL_WAIT] = exec_ordering,
	[ISA_OP_PIXEL_SIGNAL] = exec_ordering,
	[ISA_OP_LD_TILE] = exec_tile_access,
	[ISA_OP_ST_TILE] = exec_tile_access,
	[ISA_OP_TEXTURE_SAMPLE] = exec_texture,
	[ISA_OP_TEXTURE_LOAD] = exec_texture,
	[ISA_OP_IMAGE_STORE] = exec_image_store,
	[ISA_OP_BLOCK_STORE] = exec_block_store,
};

/* Assumed: a lane counts as a helper once it has no sample left, and ends as at a `stop`. */
static void exec_killing(struct wave *wave, const struct insn *insn)
{
	handlers[insn->isa.op](wave, insn);

	uint32_t living = exec_storing_lanes(wave);

	wave->present &= living | ~wave->active;
	wave_set_active(wave, living);
}

exec_fn *exec_handler(const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;

	if (!insn->size_B)
		return exec_unknown;
	if (insn->register_end > ISA_REGISTERS)
		return exec_overrun;
	if (isa->kill)
		return exec_killing;
	if ((isa->op == ISA_OP_IADD || isa->op == ISA_OP_IMAD) &&
	    (isa->saturate || isa->dest.size == ISA_64))
		return exec_wide_add;
	if (isa->op == ISA_OP_BITOP &&
	    (isa->logic == ISA_LOGIC_MOV || isa->logic == ISA_LOGIC_MOV_3 ||
	     isa->logic == ISA_LOGIC_MOV_12))
		return exec_move;

	/* On an M2 Max the others are no plain rotation, and may leave lanes undefined. */
	if (isa->rotate && isa->shuffle != ISA_SHUFFLE_UP)
		return exec_unimplemented;
	return handlers[isa->op] ?: exec_unimplemented;
}
