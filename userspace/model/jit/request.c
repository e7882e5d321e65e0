// SPDX-License-Identifier: MIT
#include "model/jit/request.h"

#include "model/core/wave.h"

_Static_assert(JIT_LANES == LANES && JIT_REGISTERS == ISA_REGISTERS / 2, "the wave's shape");
_Static_assert(LONG_LOOP_TRIPS % JIT_TRIPS_PER_POLL == 0, "a handler must make the long trip");

/* handlers.c, by way of clang and embed_bitcode.py. */
extern const unsigned char handlers_bitcode[];
extern const unsigned handlers_bitcode_B;

#define end_of(type, member) (offsetof(type, member) + sizeof(((type *)NULL)->member))

static const struct jit_layout layout = {
	.wave = {
		.registers = offsetof(struct wave, registers),
		.active_lanes = offsetof(struct wave, active_lanes),
		.scratch = { offsetof(struct wave, sources), end_of(struct wave, result) },
		.worker = offsetof(struct wave, worker),
		.next = offsetof(struct wave, next),
		.present = offsetof(struct wave, present),
		.active = offsetof(struct wave, active),
		.instructions = offsetof(struct wave, instructions),
		.lane_instructions = offsetof(struct wave, lane_instructions),
		.trips = offsetof(struct wave, trips),
	},
	.worker.insn = offsetof(struct worker, insn),
	.insn = {
		.exec = offsetof(struct insn, exec),
		.portable = { offsetof(struct insn, size_B), end_of(struct insn, register_end) },
		.size_B = sizeof(struct insn),
	},
};

struct jit_greeting request_greeting(const void **bitcode)
{
	*bitcode = handlers_bitcode;
	return (struct jit_greeting){ JIT_VERSION, handlers_bitcode_B, layout };
}

/*
 * An instruction that is not listed is still right, and is still inlined if its handler can be. If
 * it is called, all registers go to the wave first.
 */
static enum jit_flow flow_of(const struct insn *insn)
{
	if (insn->isa.op == ISA_OP_TRAP)
		return JIT_FLOW_END;

	switch (insn->isa.op) {
	case ISA_OP_JMP_ANY:
	case ISA_OP_JMP_NONE:
		if (!insn->target || insn->watched)
			return JIT_FLOW_ANY;
		return insn->isa.op == ISA_OP_JMP_ANY ? JIT_FLOW_JUMP_ANY : JIT_FLOW_JUMP_NONE;
	case ISA_OP_STOP:
		return insn[1].isa.op == ISA_OP_TRAP ? JIT_FLOW_END : JIT_FLOW_ANY;
	case ISA_OP_GET_SR:
	case ISA_OP_DFDX:
	case ISA_OP_DFDY:
	case ISA_OP_ICMP_BALLOT:
	case ISA_OP_FCMP_BALLOT:
	case ISA_OP_SHUFFLE:
	case ISA_OP_REDUCE:
	case ISA_OP_SCAN:
	case ISA_OP_MATRIX_FFMA:
	case ISA_OP_MATRIX_HFMA:
	case ISA_OP_FENCE:
	case ISA_OP_DEVICE_LOAD:
	case ISA_OP_DEVICE_STORE:
	case ISA_OP_DEVICE_ATOMIC:
	case ISA_OP_LOCAL_LOAD:
	case ISA_OP_LOCAL_STORE:
	case ISA_OP_LOCAL_ATOMIC:
	case ISA_OP_STACK_LOAD:
	case ISA_OP_STACK_STORE:
	case ISA_OP_ST_VAR:
	case ISA_OP_ITER:
	case ISA_OP_ITERPROJ:
	case ISA_OP_LDCF:
	case ISA_OP_SAMPLE_MASK:
	case ISA_OP_ZS_EMIT:
	case ISA_OP_LD_TILE:
	case ISA_OP_ST_TILE:
	case ISA_OP_TEXTURE_SAMPLE:
	case ISA_OP_TEXTURE_LOAD:
	case ISA_OP_IMAGE_STORE:
		return insn->isa.kill ? JIT_FLOW_MASK : JIT_FLOW_NEXT;
	default:
		return JIT_FLOW_ANY;
	}
}

static struct jit_registers whole_registers(const struct register_set *halves)
{
	struct jit_registers set = { 0 };

	for (unsigned i = 0; i < ARRAY_SIZE(halves->words); i++)
		foreach_bit(half, halves->words[i])
			set.words[i / 2] |= BIT(i % 2 * 32 + half / 2);
	return set;
}

void *request_for(const struct program *program, size_t *size_B)
{
	size_t count = program->insn_count;

	*size_B = sizeof(struct jit_request) +
		  count * (sizeof(struct jit_step) + sizeof(struct insn));

	struct jit_request *request = xcalloc(1, *size_B);
	struct jit_step *steps = (void *)(request + 1);
	struct insn *copies = (void *)(steps + count);
	const uint32_t *portable = layout.insn.portable;

	request->step_count = count;
	for (size_t i = 0; i < count; i++) {
		const struct insn *insn = &program->insns[i];

		steps[i] = (struct jit_step){ flow_of(insn),
					      insn->target ? insn->target - program->insns : 0,
					      insn->watched != NULL, whole_registers(&insn->reads),
					      whole_registers(&insn->writes) };
		memcpy((char *)&copies[i] + portable[0], (const char *)insn + portable[0],
		       portable[1] - portable[0]);
	}
	return request;
}
