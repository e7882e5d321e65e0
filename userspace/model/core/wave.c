// SPDX-License-Identifier: MIT
/*
 * The interpreter's loop. A wave is a SIMD group: 32 lanes with one program counter and a mask of
 * the active lanes (applegpu). Each handler works on all 32 lanes at once, with the host's vector
 * instructions, so the cost of choosing a handler is shared among them.
 */
#include "model/core/wave.h"

#include "model/jit/jit.h"

/* Assumed: the hardware leaves anything in registers. So they do not start as zeros here. */
#define REGISTER_FILL 0xa5

struct wave *wave_get(struct worker *worker, unsigned index)
{
	if (!worker->waves[index]) {
		worker->waves[index] = xaligned_calloc(_Alignof(struct wave), sizeof(struct wave));
		worker->waves[index]->worker = worker;
		worker->waves[index]->index = index;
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
	memset(wave->registers, REGISTER_FILL, register_halves / 2 * sizeof(lane_bits));

	memset(wave->global, 0, sizeof(*wave) - offsetof(struct wave, global));
	wave->shader = shader;
	wave->resume = program->insns;
	wave->present = present;
	wave->instructions = wave->lane_instructions = 0;
	wave->stack_B = 0;
	wave->local_memory_B = 0;
	wave_set_active(wave, present);
	observe(wave->worker, EVENT_WAVE_START, .wave = wave);
}

/* `is_observed` is a constant, so that the loop without observers has no trace of them. */
INLINE void run(struct wave *wave, bool is_observed)
{
	struct worker *worker = wave->worker;
	const struct event before = { EVENT_INSTRUCTION, worker, .wave = wave };
	uint64_t instructions = 0, lanes = 0;

	for (const struct insn *insn; (insn = wave->next);) {
		worker->insn = insn;
		wave->next = insn + 1;
		instructions++;
		lanes += __builtin_popcount(wave->active);
		if (is_observed)
			worker_notify(&before);
		insn->exec(wave, insn);
		if (is_observed)
			observe(worker, EVENT_INSTRUCTION_END, .wave = wave);
	}
	worker->insn = NULL;
	wave->instructions += instructions;
	wave->lane_instructions += lanes;
}

/* Runs instructions that compiled code has run for the first few lanes. None looks across lanes. */
static __attribute__((noinline)) void finish_steps(struct wave *wave, unsigned steps, unsigned done)
{
	lane_bits registers[ARRAY_SIZE(wave->registers)], active_lanes;

	memcpy(registers, wave->registers, sizeof(registers));
	memcpy(active_lanes, wave->active_lanes, sizeof(active_lanes));
	wave_set_active(wave, wave->active);
	for (wave->instructions += steps; steps--; wave->next++) {
		wave->lane_instructions += __builtin_popcount(wave->active >> done);
		wave->next->exec(wave, wave->next);
	}
	for (unsigned n = 0; n < ARRAY_SIZE(registers); n++)
		memcpy(wave->registers[n], registers[n], done * sizeof(uint32_t));
	memcpy(wave->active_lanes, active_lanes, done * sizeof(uint32_t));
	wave->active = lanes_to_mask(wave->active_lanes);
}

/* Compiled code may leave some of the work to the interpreter. */
INLINE void run_unobserved(struct wave *wave)
{
	const struct program *program = wave->next->program;
	struct jit *jit = wave->worker->model->jit;
	native_fn *native = program->native ?: jit ? jit_find(wave->worker, program) : NULL;
	uint64_t before = wave->instructions;
	uint64_t unfinished = native ? native(wave, program->insns) : 0;

	if (unlikely(unfinished))
		finish_steps(wave, unfinished / LANES, unfinished % LANES);
	run(wave, false);
	if (jit && !native)
		jit_warm(jit, program, wave->instructions - before);
}

VECTORISED bool wave_run(struct wave *wave)
{
	struct worker *worker = wave->worker;

	worker->wave = wave;
	observe(worker, EVENT_WAVE_RUN, .wave = wave);
	wave->next = wave->resume;
	wave->resume = NULL;
	if (worker->observed & (BIT(EVENT_INSTRUCTION) | BIT(EVENT_INSTRUCTION_END)))
		run(wave, true);
	else
		run_unobserved(wave);
	if (!wave->resume)
		observe(worker, EVENT_WAVE_END, .wave = wave);
	worker->wave = NULL;
	return wave->resume;
}

void wave_finish(struct wave *wave)
{
	while (wave_run(wave))
		;
}

struct model_thread wave_thread(const struct wave *wave, unsigned lane)
{
	uint32_t x = wave->global[0][lane], y = wave->global[1][lane];

	if (wave->helper || wave->preshaded)
		return (struct model_thread){ .stage = wave->helper ? MODEL_STAGE_HELPER :
								      MODEL_STAGE_PRESHADER };
	if (wave->worker->job->compute)
		return (struct model_thread){ MODEL_STAGE_COMPUTE,
					      { x, y, wave->global[2][lane] } };
	if (wave->vertices)
		return (struct model_thread){ MODEL_STAGE_VERTEX,
					      { wave->vertex_ids[lane], wave->instance } };
	return (struct model_thread){ wave->quads ? MODEL_STAGE_FRAGMENT : MODEL_STAGE_TILE,
				      { x, y, wave->group[2] } };
}
