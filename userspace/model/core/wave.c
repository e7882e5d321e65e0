// SPDX-License-Identifier: MIT
#include "model/core/wave.h"

#include "observers/check/check.h"

/* The hardware leaves anything in registers, so the checker does not start them at zero. */
#define STRICT_REGISTER_FILL 0xa5

struct wave *wave_get(struct worker *worker, unsigned index)
{
	if (!worker->waves[index]) {
		worker->waves[index] = xaligned_calloc(_Alignof(struct wave), sizeof(struct wave));
		worker->waves[index]->worker = worker;
	}
	return worker->waves[index];
}

void wave_destroy(struct wave *wave)
{
	if (wave)
		free(wave->stack);
	free(wave);
}

VECTORISED void wave_start(struct wave *wave, const struct shader *shader,
			   const struct program *program, unsigned register_halves,
			   uint32_t present)
{
	memset(wave->registers, wave->worker->job->strict ? STRICT_REGISTER_FILL : 0,
	       register_halves / 2 * sizeof(lane_bits));
	memset(wave->pending, 0, sizeof(wave->pending));
	memset(wave->global, 0, sizeof(*wave) - offsetof(struct wave, global));
	wave->shader = shader;
	wave->resume = program->insns;
	wave->present = present;
	wave->register_halves = register_halves;
	wave->work = (struct model_work){ .simd_groups = 1 };
	wave->stack_B = 0;
	wave->local_memory_B = 0;
	wave_set_active(wave, present);
}

VECTORISED bool wave_run(struct wave *wave, struct model_work *work)
{
	struct worker *worker = wave->worker;
	uint64_t instructions = 0, lanes = 0;
	bool checked = worker->check;

	if (checked)
		check_enter(wave);
	wave->next = wave->resume;
	wave->resume = NULL;
	for (const struct insn *insn; (insn = wave->next);) {
		worker->insn = insn;
		wave->next = insn + 1;
		instructions++;
		lanes += __builtin_popcount(wave->active);
		(checked ? check_step : insn->exec)(wave, insn);
	}
	worker->insn = NULL;

	wave->work.instructions += instructions;
	wave->work.active_lanes += lanes;
	wave->work.longest_group = wave->work.instructions;
	if (!wave->resume && work && worker->job->report_work)
		work_add(work, &wave->work);
	return wave->resume;
}

void wave_finish(struct wave *wave, struct model_work *work)
{
	while (wave_run(wave, work))
		;
}
