// SPDX-License-Identifier: MIT
/* The instructions with which a preshader fills state registers. It runs in lane 0. */
#include "model/core/exec.h"

static struct shader *preshaded(struct wave *wave)
{
	if (!wave->preshaded)
		worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION,
			     "only a preshader can write state registers");
	return wave->preshaded;
}

void exec_uniform_store(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	struct shader *shader = preshaded(wave);
	lane_bits scratch;
	uint64_t first = read_bits(wave, &isa->src[1], scratch)[0];
	unsigned n = 0;

	foreach_bit(c, wave->active ? isa->mask : 0) {
		struct isa_operand source = component(&isa->src[0], n++);

		if (first + c >= ISA_UNIFORMS)
			worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION,
				     "it passes the last uniform");
		shader->uniforms[first + c] = read_bits(wave, &source, scratch)[0];
	}
}

void exec_state_store(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	struct shader *shader = preshaded(wave);
	int64_t base[LANES];
	lane_bits scratch;

	if (!wave->active)
		return;

	read_wide(wave, &isa->src[0], base);

	uint64_t address = (uint64_t)base[0] + read_bits(wave, &isa->src[1], scratch)[0];

	if (isa->op == ISA_OP_TEXTURE_STATE_STORE)
		shader_load_texture(wave->worker, shader, isa->state, address);
	else
		shader_load_sampler(wave->worker, shader, isa->state, address);
}
