// SPDX-License-Identifier: MIT
/*
 * The rules that depend on values, and so cannot be proved. Only the few instructions that could
 * break one are watched as they run.
 *
 * In a shader with a sample_mask or a zs_emit, each sample is killed or else tested exactly once,
 * before it is stored (implied by Mesa's compiler/agx_nir_lower_sample_mask.c):
 *
 *    right:  sample_mask discarded, 0;      sample_mask all, all
 *    wrong:  sample_mask all, ~discarded;   sample_mask all, all        tested twice
 *    wrong:  sample_mask all, all;          sample_mask discarded, 0    killed after its test
 *    wrong:  sample_mask discarded, 0                                   never tested
 *
 * Mesa's loop over the samples repeats the right sequence for all of them on each turn, and a Mac
 * passes the GLES suite's cases of it. So only an instruction after the one that tested is wrong.
 */
#include "model/core/exec.h"
#include "model/raster/fragment.h"
#include "observers/check/shader/proof.h"

#define HELPER_FOR_PRESHADERS BIT(16)

static bool is_watched(const struct isa_instr *isa, const struct proof *proof)
{
	switch (isa->op) {
	case ISA_OP_SAMPLE_MASK:
	case ISA_OP_ZS_EMIT:
	case ISA_OP_ST_TILE:
		return proof->test;
	case ISA_OP_STOP:
		return proof->test || proof->may_read_back;
	case ISA_OP_IMAGE_STORE:
	case ISA_OP_DEVICE_ATOMIC:
	case ISA_OP_FENCE:
		return proof->may_read_back;
	case ISA_OP_ST_VAR:
	case ISA_OP_SHUFFLE:
		return isa->src[1].file == ISA_REG;
	default:
		return isa->op == ISA_OP_STACK_ADJUST;
	}
}

void watch_program(const struct program *program, const struct proof *proof)
{
	for (size_t i = 0; i < program->insn_count; i++)
		if (is_watched(&program->insns[i].isa, proof))
			insn_watch(&program->insns[i], proof->test ? MARK_MASKS_SAMPLES : 0);
	if (proof->stack && proof->stage == MODEL_STAGE_FRAGMENT)
		insn_watch(proof->stack, MARK_FIRST_STACK);
}

/* Makes the first of some lanes the place of a breach, and gives it. */
static unsigned blame(struct check *check, uint32_t lanes)
{
	return check->worker->lane = __builtin_ctz(lanes);
}

/* Reports the first sample, in the first active lane, for which an expression of `i` has a bit. */
#define forbid_samples(check, wave, rule, samples, what)                                           \
	do {                                                                                       \
		uint32_t lanes_ = (wave)->active & lanes_where(i, (samples) != 0);                 \
		if (unlikely(lanes_)) {                                                            \
			unsigned i = blame(check, lanes_);                                         \
			check_breach(check, rule, "sample %d %s", __builtin_ctz(samples), what);   \
		}                                                                                  \
	} while (0)

static VECTORISED void check_sample_mask(struct check *check, struct wave *wave,
					 const struct insn *insn)
{
	const struct quads *quads = wave->quads;
	lane_bits scratch[2], tests, kills;
	const uint32_t *targets = read_bits(wave, &insn->isa.src[0], scratch[0]);
	const uint32_t *values = read_bits(wave, &insn->isa.src[1], scratch[1]);
	uint32_t may_kill = -(insn->isa.op == ISA_OP_SAMPLE_MASK);

	foreach_lane(i) {
		kills[i] = targets[i] & quads->coverage[i] & ~values[i] & may_kill;
		tests[i] = targets[i] & quads->coverage[i] & ~kills[i];
	}
	if (insn->pc > check->test_pcs[wave->index]) {
		forbid_samples(check, wave, RULE_SAMPLE_TESTED_TWICE,
			       tests[i] & ~quads->untested[i],
			       "goes through the depth and stencil tests a second time");
		forbid_samples(check, wave, RULE_SAMPLE_KILLED_AFTER_TEST,
			       kills[i] & ~quads->untested[i],
			       "is killed after it has passed the depth and stencil tests");
	}
	if (wave->active & lanes_where(i, (tests[i] & quads->untested[i]) != 0))
		check->test_pcs[wave->index] = insn->pc;
	if (insn->marks & MARK_UNWAITED_TEST)
		forbid_samples(check, wave, RULE_MISSING_PIXEL_WAIT, tests[i],
			       "is tested with no `pixel_wait 0x1` before it on every path");
}

static VECTORISED void check_tested(struct check *check, struct wave *wave, const struct insn *insn)
{
	const struct quads *quads = wave->quads;
	bool stores = insn->isa.op == ISA_OP_ST_TILE;
	const struct isa_operand all = isa_imm(UINT8_MAX);
	lane_bits scratch;
	const uint32_t *named = read_bits(wave, stores ? &insn->isa.src[1] : &all, scratch);

	forbid_samples(check, wave, RULE_SAMPLE_NOT_TESTED,
		       named[i] & quads->coverage[i] & quads->untested[i],
		       stores ? "is stored before a sample_mask or zs_emit has tested it" :
				"has been neither killed nor tested");
}

static VECTORISED void check_output(struct check *check, struct wave *wave, const struct insn *insn)
{
	lane_bits scratch;
	const uint32_t *words = read_bits(wave, &insn->isa.src[1], scratch);
	uint32_t lanes = wave->active & lanes_where(i, words[i] >= wave->vertex_words);

	if (lanes && wave->vertices)
		check_breach(check, RULE_TOO_MANY_OUTPUTS,
			     "output word %u is written, but %u are declared",
			     words[blame(check, lanes)], wave->vertex_words);
}

/* A quad ORs the low bits of its lanes' indices, active or not (measured on an M1, by applegpu). */
static void check_shuffle(struct check *check, struct wave *wave, const struct insn *insn)
{
	lane_bits scratch;
	const uint32_t *indices = read_bits(wave, &insn->isa.src[1], scratch);

	foreach_bit(idle, wave->present & ~wave->active) {
		uint32_t peers = wave->active & BIT_MASK(QUAD_LANES) << (idle - idle % QUAD_LANES);
		uint32_t wanted = 0;

		foreach_bit(peer, peers)
			wanted |= indices[peer];
		if (peers && indices[idle] % QUAD_LANES & ~wanted)
			return check_breach(check, RULE_SHUFFLE_INDEX,
					    "inactive lane %u has the index %u, which is ORed into "
					    "the %u of this lane in its quad",
					    (unsigned)idle, indices[idle],
					    indices[blame(check, peers)]);
	}
}

static bool is_stack_declared(const struct model_job *job, const struct wave *wave)
{
	const struct drm_asahi_helper_program *helper =
		job->compute                              ? &job->compute->helper :
		wave->shader->stage == MODEL_STAGE_VERTEX ? &job->render->vertex_helper :
							    &job->render->fragment_helper;

	return wave->preshaded ? helper->cfg & HELPER_FOR_PRESHADERS : wave->shader->spill_bucket;
}

static void check_stack(struct check *check, struct wave *wave, const struct insn *insn)
{
	enum model_stage stage = wave->shader->stage;
	int64_t size_B =
		wave->stack_B + (int16_t)insn->isa.src[0].value * (int64_t)sizeof(uint32_t);

	if (stage == MODEL_STAGE_HELPER || !check->worker->job->chip)
		return;

	uint32_t limit_B =
		check->checker
			->stack_limits_B[stage == MODEL_STAGE_TILE ? MODEL_STAGE_FRAGMENT : stage];

	if (size_B > 0 && !limit_B)
		check_breach(
			check, RULE_STACK_TOO_LARGE,
			"the shader has a stack, but the command has no helper program for it%s",
			stage == MODEL_STAGE_VERTEX ? ", or lacks VERTEX_SCRATCH" : "");
	else if (size_B > limit_B)
		check_breach(check, RULE_STACK_TOO_LARGE,
			     "a stack of %lld bytes a lane, but the helper program gives %u",
			     (long long)size_B, limit_B);
	else if (size_B > 0 && !is_stack_declared(check->worker->job, wave))
		check_breach(
			check, RULE_STACK_SET_UP, "%s",
			wave->preshaded ?
				"the preshader has a stack, but the helper's cfg lacks bit 16" :
				"the shader has a stack, but usc_registers.spill_bucket is 0");
	else if (insn->marks & MARK_FIRST_STACK && wave->stack_B)
		check_breach(check, RULE_STACK_SET_UP,
			     "a loop makes the stack again, without having given it back");
}

void check_watch(struct check *check, struct wave *wave, const struct insn *insn)
{
	struct worker *worker = check->worker;
	enum isa_op op = insn->isa.op;
	bool masks_samples =
		insn->marks & MARK_MASKS_SAMPLES && wave->quads && wave->quads->tile->draw;

	if (masks_samples && (op == ISA_OP_SAMPLE_MASK || op == ISA_OP_ZS_EMIT))
		check_sample_mask(check, wave, insn);
	else if (masks_samples && (op == ISA_OP_ST_TILE || op == ISA_OP_STOP))
		check_tested(check, wave, insn);
	else if (op == ISA_OP_ST_VAR)
		check_output(check, wave, insn);
	else if (op == ISA_OP_SHUFFLE)
		check_shuffle(check, wave, insn);
	else if (op == ISA_OP_STACK_ADJUST)
		check_stack(check, wave, insn);
	if (op == ISA_OP_IMAGE_STORE || op == ISA_OP_DEVICE_ATOMIC ||
	    check->image_writes[wave->index])
		check_image_watch(check, wave, insn);
	worker->lane = NO_LANE;
}

/* A helper lane's load, or one that a soft fault absorbs, may have any address. */
void check_misaligned(struct check *check, const struct event *event)
{
	struct worker *worker = check->worker;
	enum isa_op op = worker->insn->isa.op;
	uint64_t address = event->misaligned.address;
	bool is_device =
		op == ISA_OP_DEVICE_LOAD || op == ISA_OP_DEVICE_STORE || op == ISA_OP_DEVICE_ATOMIC;

	if (!(exec_storing_lanes(event->wave) & BIT(event->misaligned.lane)) ||
	    (is_device && !mmu_try(worker, address, false)))
		return;

	worker->lane = event->misaligned.lane;
	check_breach_with(check, RULE_MISALIGNED_ACCESS, is_device ? address : 0, NULL,
			  "%s %#llx is not aligned to its %u-byte elements, so it is rounded down",
			  is_device ? "address" : "offset", (unsigned long long)address,
			  event->misaligned.element_B);
	worker->lane = NO_LANE;
}
