// SPDX-License-Identifier: MIT
/* The rules of shaders: registers, barriers, and what the chip needs of a program. */
#include "model/core/exec.h"
#include "observers/check/check.h"

/* Assumed: the hardware leaves anything in registers. So they do not start as zeros here. */
#define REGISTER_FILL 0xa5

void check_wave_start(struct check *check, struct wave *wave)
{
	memset(wave->registers, REGISTER_FILL, wave->register_halves / 2 * sizeof(lane_bits));
	memset(check->pending[wave->index], 0, sizeof(check->pending[0]));
	check->stack_written[wave->index].count = 0;
}

static void report_pending(struct check *check, const struct register_set *pending,
			   const struct register_set *used, const char *use)
{
	for (unsigned slot = 0; slot < SCOREBOARD_SLOTS; slot++) {
		for (unsigned w = 0; w < ARRAY_SIZE(used->words); w++) {
			foreach_bit(bit, used->words[w] & pending[slot].words[w]) {
				unsigned half = 64 * w + bit;

				check_breach(check, RULE_MISSING_WAIT,
					     "r%u%c is %s before its wait on slot %u", half / 2,
					     "lh"[half % 2], use, slot);
			}
		}
	}
}

/*
 * The model completes each access at once. The hardware does not, and has no interlock: a register
 * must not be used until a `wait` on its load's slot (Mesa's compiler/agx_insert_waits.c).
 */
static void check_registers(struct check *check, struct wave *wave, const struct insn *insn)
{
	struct register_set *pending = check->pending[wave->index];
	uint64_t clash = 0;

	if (insn->register_end > wave->register_halves)
		check_breach(check, RULE_TOO_MANY_REGISTERS,
			     "%u register halves are used, but %u are declared", insn->register_end,
			     wave->register_halves);

	for (unsigned w = 0; w < ARRAY_SIZE(insn->reads.words); w++)
		clash |= (insn->reads.words[w] | insn->writes.words[w]) &
			 (pending[0].words[w] | pending[1].words[w]);
	if (unlikely(clash)) {
		report_pending(check, pending, &insn->reads, "read");
		report_pending(check, pending, &insn->writes, "overwritten");
	}

	if (insn->is_async)
		for (unsigned w = 0; w < ARRAY_SIZE(insn->writes.words); w++)
			pending[insn->isa.slot].words[w] |= insn->writes.words[w];
	else if (insn->isa.op == ISA_OP_WAIT)
		pending[insn->isa.slot] = (struct register_set){ 0 };
}

static void check_output(struct check *check, struct wave *wave, const struct insn *insn)
{
	lane_bits scratch;
	const uint32_t *words = read_bits(wave, &insn->isa.src[1], scratch);

	foreach_bit(i, wave->vertices ? wave->active : 0) {
		if (words[i] < wave->vertex_words)
			continue;
		wave->worker->lane = i;
		check_breach(check, RULE_TOO_MANY_OUTPUTS,
			     "output word %u is written, but %u are declared", words[i],
			     wave->vertex_words);
	}
	wave->worker->lane = NO_LANE;
}

void check_instruction(struct check *check, struct wave *wave, const struct insn *insn)
{
	check_registers(check, wave, insn);
	if (insn->isa.op == ISA_OP_ST_VAR)
		check_output(check, wave, insn);
}

/*
 * APIs leave a barrier undefined unless all of a workgroup reaches it; what the hardware does is
 * not known. A short branch has no jump, so a barrier may be passed with no lane active. That is
 * harmless.
 */
void check_barrier(struct check *check, uint32_t waiting, unsigned threads)
{
	struct worker *worker = check->worker;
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

		worker->lane = thread % LANES;
		if (wave->resume != first->resume || !(wave->active & BIT(thread % LANES)))
			lagging = wave;
	}
	worker->wave = lagging;
	worker->insn = first->resume - 1;
	check_breach(check, RULE_DIVERGENT_BARRIER,
		     "only %u of the workgroup's %u threads reach it, and this lane does not",
		     arrived, threads);
	worker->insn = NULL;
	worker->lane = NO_LANE;
}

/* Implied by Mesa, which sets these bits by the chip. docs/chips.md has the source. */
static void check_atomic(struct check *check, const struct insn *insn)
{
	unsigned clusters = check->worker->job->chip->num_clusters_total;
	unsigned wanted = clusters > 1 ? ISA_ATOMIC_ACROSS_CLUSTERS : ISA_ATOMIC_IN_ONE_CLUSTER;

	if (insn->isa.coherent != wanted)
		check_breach(check, RULE_ATOMIC_COHERENCE,
			     "on a chip with %u cluster%s, an atomic needs coherent=%u", clusters,
			     clusters > 1 ? "s" : "", wanted);
}

static void check_stack(struct check *check, const struct insn *insn, enum model_stage stage)
{
	int size_B = (int16_t)insn->isa.src[0].value * (int)sizeof(uint32_t);
	uint32_t limit_B =
		check->stack_limits_B[stage == MODEL_STAGE_TILE ? MODEL_STAGE_FRAGMENT : stage];

	if (size_B > 0 && !limit_B)
		check_breach(
			check, RULE_STACK_TOO_LARGE,
			"the shader has a stack, but the command has no helper program for it%s",
			stage == MODEL_STAGE_VERTEX ? ", or lacks VERTEX_SCRATCH" : "");
	else if (size_B > (int64_t)limit_B)
		check_breach(check, RULE_STACK_TOO_LARGE,
			     "a stack of %d bytes a lane, but the helper program gives %u", size_B,
			     limit_B);
}

/* These rules hold whatever path a thread takes, so they are checked before the program runs. */
void check_program(struct check *check, const struct program *program, enum model_stage stage)
{
	struct worker *worker = check->worker;

	for (size_t i = 0; worker->job->chip && i < program->insn_count; i++) {
		worker->insn = &program->insns[i];
		if (worker->insn->isa.op == ISA_OP_DEVICE_ATOMIC)
			check_atomic(check, worker->insn);
		else if (worker->insn->isa.op == ISA_OP_STACK_ADJUST)
			check_stack(check, worker->insn, stage);
	}
	worker->insn = NULL;
}
