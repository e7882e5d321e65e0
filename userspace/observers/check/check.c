// SPDX-License-Identifier: MIT
/* The checks on registers and barriers, as a shader runs. */
#include "observers/check/check.h"

#include "model/core/exec.h"

#define VERTEX_ID_REGISTER 5
#define INSTANCE_ID_REGISTER 6

void check_begin_job(struct model *model, const struct model_job *job)
{
	if (!job->strict && !job->trace.enable)
		return;

	for (struct worker *w = model->workers; w < model->workers + model->worker_count; w++) {
		/* The flags are cleared as they come into use. */
		w->check = xreallocarray(NULL, 1, sizeof(*w->check));
		memset(w->check, 0, offsetof(struct check, local_written));
		memset(w->check->stack_written, 0, sizeof(w->check->stack_written));
	}
	if (!job->strict)
		return;
	model->writes = job->writes ?: model_writes_create();
	model->fenced_serial = 0;
	model->has_unfenced_writes = false;
	writes_begin(model->writes, job);
}

void check_end_job(struct model *model)
{
	for (struct worker *w = model->workers; w < model->workers + model->worker_count; w++) {
		for (unsigned i = 0; w->check && i < WORKER_WAVES; i++)
			vec_free(&w->check->stack_written[i]);
		free(w->check);
		w->check = NULL;
	}
	if (model->writes != model->workers->job->writes)
		model_writes_destroy(model->writes);
	model->writes = NULL;
}

void check_enter(struct wave *wave)
{
	struct worker *worker = wave->worker;
	struct check *check = worker->check;
	bool starts = !wave->work.instructions;

	check->wave = wave;
	check->lane = NO_LANE;
	for (check->wave_index = 0; worker->waves[check->wave_index] != wave;)
		check->wave_index++;
	if (starts)
		check->stack_written[check->wave_index].count = 0;
	if (starts && wave->vertices) {
		memcpy(check->vertex_ids, wave->registers[VERTEX_ID_REGISTER], sizeof(lane_bits));
		check->instance_id = wave->registers[INSTANCE_ID_REGISTER][0];
	}

	check->traced_lane = worker->job->trace.enable ? trace_find_lane(wave) : NO_LANE;
	if (starts && check->traced_lane != NO_LANE) {
		check->lane = check->traced_lane;
		worker_announce_trace(worker);
		check->lane = NO_LANE;
	}
}

static void report_pending(struct wave *wave, const struct register_set *used, const char *use)
{
	for (unsigned slot = 0; slot < SCOREBOARD_SLOTS; slot++) {
		for (unsigned w = 0; w < ARRAY_SIZE(used->words); w++) {
			foreach_bit(bit, used->words[w] & wave->pending[slot].words[w]) {
				unsigned half = 64 * w + bit;

				worker_fault(wave->worker, MODEL_FAULT_STRICT,
					     "r%u%c is %s before its wait on slot %u", half / 2,
					     "lh"[half % 2], use, slot);
			}
		}
	}
}

/* The model completes each access at once. The hardware does not, and has no interlock. */
static void check_registers(struct wave *wave, const struct insn *insn)
{
	uint64_t clash = 0;

	if (insn->register_end > wave->register_halves)
		worker_fault(wave->worker, MODEL_FAULT_STRICT,
			     "%u register halves are used, but %u are declared", insn->register_end,
			     wave->register_halves);

	for (unsigned w = 0; w < ARRAY_SIZE(insn->reads.words); w++)
		clash |= (insn->reads.words[w] | insn->writes.words[w]) &
			 (wave->pending[0].words[w] | wave->pending[1].words[w]);
	if (unlikely(clash)) {
		report_pending(wave, &insn->reads, "read");
		report_pending(wave, &insn->writes, "overwritten");
	}

	if (insn->is_async)
		for (unsigned w = 0; w < ARRAY_SIZE(insn->writes.words); w++)
			wave->pending[insn->isa.slot].words[w] |= insn->writes.words[w];
}

static void check_output(struct wave *wave, const struct insn *insn)
{
	lane_bits scratch;
	const uint32_t *words = read_bits(wave, &insn->isa.src[1], scratch);

	foreach_bit(i, wave->vertices ? wave->active : 0) {
		if (words[i] < wave->vertex_words)
			continue;
		wave->worker->check->lane = i;
		worker_fault(wave->worker, MODEL_FAULT_STRICT,
			     "output word %u is written, but %u are declared", words[i],
			     wave->vertex_words);
	}
}

static void check_instruction(struct wave *wave, const struct insn *insn)
{
	check_registers(wave, insn);
	switch (insn->isa.op) {
	case ISA_OP_DEVICE_LOAD:
	case ISA_OP_DEVICE_STORE:
	case ISA_OP_DEVICE_ATOMIC:
		check_device_access(wave, insn);
		break;
	case ISA_OP_LOCAL_LOAD:
	case ISA_OP_LOCAL_STORE:
	case ISA_OP_LOCAL_ATOMIC:
	case ISA_OP_STACK_LOAD:
	case ISA_OP_STACK_STORE:
		check_private_access(wave, insn);
		break;
	case ISA_OP_ST_VAR:
		check_output(wave, insn);
		break;
	default:
		break;
	}
}

void check_step(struct wave *wave, const struct insn *insn)
{
	if (wave->worker->job->strict)
		check_instruction(wave, insn);
	if (unlikely(wave->worker->check->traced_lane != NO_LANE))
		trace_step(wave, insn);
	else
		insn->exec(wave, insn);
}

void check_begin_workgroup(struct worker *worker, unsigned local_memory_B)
{
	memset(worker->check->local_written, false, local_memory_B);
}

/* A short branch has no jump, so a barrier may be passed with no lane active. That is harmless. */
void check_barrier(struct worker *worker, uint32_t waiting, unsigned threads)
{
	struct wave *first = NULL, *lagging = NULL;
	unsigned arrived = 0;

	foreach_bit(index, waiting) {
		struct wave *wave = worker->waves[index];

		if (!first && wave->active)
			first = wave;
		if (first && wave->resume == first->resume)
			arrived += __builtin_popcount(wave->active);
	}
	if (!first || arrived == threads)
		return;

	for (unsigned thread = 0; !lagging; thread++) {
		struct wave *wave = worker->waves[thread / LANES];

		worker->check->lane = thread % LANES;
		if (wave->resume != first->resume || !(wave->active & BIT(thread % LANES)))
			lagging = wave;
	}
	worker->check->wave = lagging;
	worker->insn = first->resume - 1;
	worker_fault(
		worker, MODEL_FAULT_STRICT,
		"a divergent barrier: only %u of the workgroup's %u threads reach it, and this lane does not",
		arrived, threads);
}
