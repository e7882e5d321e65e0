// SPDX-License-Identifier: MIT
#include "observers/check/chip.h"

#include "model/memory/mmu.h"

static void check_atomic(struct worker *worker, const struct insn *insn)
{
	unsigned clusters = worker->job->chip->num_clusters_total;
	unsigned wanted = clusters > 1 ? ISA_ATOMIC_ACROSS_CLUSTERS : ISA_ATOMIC_IN_ONE_CLUSTER;

	if (insn->isa.coherent != wanted)
		worker_fault(worker, MODEL_FAULT_STRICT,
			     "on a chip with %u cluster%s, an atomic needs coherent=%u", clusters,
			     clusters > 1 ? "s" : "", wanted);
}

static void check_stack(struct worker *worker, const struct insn *insn, enum model_stage stage)
{
	int size_B = (int16_t)insn->isa.src[0].value * (int)sizeof(uint32_t);
	uint32_t limit_B = worker->stack_limits_B[stage];

	if (size_B > 0 && !limit_B)
		worker_fault(
			worker, MODEL_FAULT_STRICT,
			"the shader has a stack, but the command has no helper program for it%s",
			stage == MODEL_STAGE_VERTEX ? ", or lacks VERTEX_SCRATCH" : "");
	if (size_B > (int64_t)limit_B)
		worker_fault(worker, MODEL_FAULT_STRICT,
			     "a stack of %d bytes a lane, but the helper program gives %u", size_B,
			     limit_B);
}

void check_chip_program(struct worker *worker, const struct program *program,
			const struct model_work *work)
{
	if (!worker->job->strict || !worker->job->chip)
		return;
	for (size_t i = 0; i < program->insn_count; i++) {
		worker->insn = &program->insns[i];
		if (worker->insn->isa.op == ISA_OP_DEVICE_ATOMIC)
			check_atomic(worker, worker->insn);
		else if (worker->insn->isa.op == ISA_OP_STACK_ADJUST)
			check_stack(worker, worker->insn,
				    work ? work->stage : MODEL_STAGE_FRAGMENT);
	}
	worker->insn = NULL;
}
