// SPDX-License-Identifier: MIT
/*
 * Holds what a program needs against what its shader declares and loads. The model has room for
 * every register whatever the counts, and starts state registers as zeros. The hardware hands out
 * only what is declared, so the rest belongs to another shader.
 */
#include "model/raster/render.h"
#include "observers/check/shader/proof.h"
#include "shared/vagx_chip.h"

/* The hardware puts the vertex and instance IDs in r5 and r6, used or not. */
#define VERTEX_PRELOAD_HALVES 14

static void raise_need(struct need *need, unsigned count, const struct insn *insn)
{
	if (count > need->count)
		*need = (struct need){ count, insn };
}

static void add_state_reads(struct state_set *set, const struct insn *insn)
{
	const struct isa_operand *src = insn->isa.src;
	bool reads = insn_is_texture_read(insn);
	bool writes = insn->isa.op == ISA_OP_IMAGE_STORE || insn->isa.op == ISA_OP_BLOCK_STORE;

	for (unsigned i = 0; i < ISA_MAX_SOURCES; i++)
		if (src[i].file == ISA_UNIFORM)
			state_set_add(set, STATE_UNIFORM, src[i].value,
				      insn_source_halves(insn, i));
	if ((reads || writes) && src[3].file == ISA_IMM)
		state_set_add(set, STATE_TEXTURE, src[3].value, 1);
	if (reads && src[4].file == ISA_IMM && src[4].value < SAMPLER_REGISTERS)
		state_set_add(set, STATE_SAMPLER, src[4].value, 1);
}

static void add_state_stores(struct state_set *set, const struct isa_instr *isa)
{
	if (isa->op == ISA_OP_TEXTURE_STATE_STORE)
		state_set_add(set, STATE_TEXTURE, isa->state, 1);
	else if (isa->op == ISA_OP_SAMPLER_STATE_STORE)
		state_set_add(set, STATE_SAMPLER, isa->state, 1);
	else if (isa->op == ISA_OP_UNIFORM_STORE && isa->src[1].file != ISA_IMM)
		state_set_add(set, STATE_UNIFORM, 0, ISA_UNIFORMS);
	else if (isa->op == ISA_OP_UNIFORM_STORE)
		foreach_bit(c, isa->mask)
			state_set_add(set, STATE_UNIFORM, isa->src[1].value + c, 1);
}

void step_needs(struct step *step)
{
	const struct insn *insn = step->insn;
	const struct isa_instr *isa = &insn->isa;
	struct proof *proof = step->proof;

	raise_need(&proof->registers, insn->register_end, insn);
	if (insn_is_texture_read(insn))
		raise_need(&proof->registers, isa->dest.value + (4 << isa->dest.size), insn);
	add_state_reads(&proof->state_read, insn);
	add_state_stores(&proof->state_stored, isa);

	if (isa->op == ISA_OP_UNIFORM_STORE && isa->src[1].file == ISA_IMM && isa->mask)
		raise_need(&proof->uniforms, isa->src[1].value + g13_log2(isa->mask) + 1, insn);
	for (unsigned i = 0; i < ISA_MAX_SOURCES; i++)
		if (isa->src[i].file == ISA_UNIFORM)
			raise_need(&proof->uniforms,
				   isa->src[i].value + insn_source_halves(insn, i), insn);
	if (insn_is_texture_read(insn) && isa->src[4].file == ISA_IMM &&
	    isa->src[4].value < SAMPLER_REGISTERS)
		raise_need(&proof->samplers, isa->src[4].value + 1, insn);

	if (isa->op == ISA_OP_ST_VAR && isa->src[1].file == ISA_IMM)
		raise_need(&proof->outputs, isa->src[1].value + 1, insn);
	else if (isa->op == ISA_OP_STACK_ADJUST)
		proof->stack = proof->stack ?: insn;
	else if (isa->op == ISA_OP_DEVICE_ATOMIC)
		proof->atomics[isa->coherent] = proof->atomics[isa->coherent] ?: insn;
}

static void check_registers(struct check *check, const struct proof *proof, unsigned declared)
{
	if (proof->registers.count > declared)
		check_breach_at(check, RULE_TOO_MANY_REGISTERS, proof->registers.insn, NULL,
				"%u register halves are used, but %u are declared%s",
				proof->registers.count, declared,
				proof->stage == MODEL_STAGE_PRESHADER ? " for the preshader" : "");
	else if (proof->stage == MODEL_STAGE_VERTEX && declared < VERTEX_PRELOAD_HALVES)
		check_breach(check, RULE_TOO_MANY_REGISTERS,
			     "a vertex shader starts with r5 and r6 set, but declares %u halves",
			     declared);
	else if (proof->stage == MODEL_STAGE_PRESHADER && proof->stack && declared < ISA_REGISTERS)
		check_breach_at(check, RULE_TOO_MANY_REGISTERS, proof->stack, NULL,
				"a preshader with a stack needs all %u register halves, not %u",
				ISA_REGISTERS, declared);
}

/* The counts that say 16 also cover the register that Mesa keeps for fetches. */
static unsigned declared_samplers(enum g13_sampler_count count)
{
	if (count == G13_SAMPLER_COUNT_COMPACT_16 || count == G13_SAMPLER_COUNT_EXTENDED_16)
		return SAMPLER_REGISTERS;
	return count == G13_SAMPLER_COUNT_EXTENDED_8 ? 8 : 4 * count;
}

static void check_state_counts(struct check *check, const struct proof *proof,
			       const struct shader *shader)
{
	unsigned samplers = declared_samplers(shader->sampler_count);

	if (proof->uniforms.count > shader->uniform_halves)
		check_breach_at(check, RULE_TOO_MANY_UNIFORMS, proof->uniforms.insn, NULL,
				"%u uniform halves are used, but %u are declared",
				proof->uniforms.count, shader->uniform_halves);
	if (proof->samplers.count > samplers)
		check_breach_at(check, RULE_TOO_MANY_SAMPLERS, proof->samplers.insn, NULL,
				"sampler register %u is used, but %u are declared",
				proof->samplers.count - 1, samplers);
}

static const struct insn *find_reader(const struct program *program, enum state_file file,
				      unsigned index)
{
	for (const struct insn *insn = program->insns;; insn++) {
		struct state_set read = { 0 };

		add_state_reads(&read, insn);
		if (read.words[file][index / 64] & BIT(index % 64))
			return insn;
	}
}

/* A preshader's store counts even if it is conditional, since the read may be so too. */
static void check_loaded(struct check *check, const struct program *program,
			 const struct proof *proof, const struct shader *shader)
{
	static const char *const names[] = { "uniform half", "texture register",
					     "sampler register" };
	static const struct state_set nothing;
	const struct state_set *stored =
		shader->preshader ?
			&proof_get(check, shader->preshader, MODEL_STAGE_PRESHADER)->state_stored :
			&nothing;

	for (enum state_file file = 0; file < STATE_FILES; file++) {
		for (unsigned w = 0; w < ARRAY_SIZE(stored->words[0]); w++) {
			uint64_t missing = proof->state_read.words[file][w] &
					   ~shader->loaded.words[file][w] & ~stored->words[file][w];

			if (likely(!missing))
				continue;

			unsigned index = 64 * w + __builtin_ctzll(missing);

			return check_breach_at(
				check, RULE_STATE_NOT_LOADED, find_reader(program, file, index),
				NULL, "%s %u is read, but no USC word or preshader loads it",
				names[file], index);
		}
	}
}

/* Implied by Mesa, which sets these bits by the chip. docs/chips.md has the source. */
static void check_atomics(struct check *check, const struct proof *proof,
			  const struct vagx_chip *chip)
{
	unsigned wanted = vagx_chip_has(chip, VAGX_COHERENT_ATOMICS) ? ISA_ATOMIC_ACROSS_CLUSTERS :
								       ISA_ATOMIC_IN_ONE_CLUSTER;

	for (unsigned coherent = 0; coherent < ARRAY_SIZE(proof->atomics); coherent++)
		if (proof->atomics[coherent] && coherent != wanted)
			check_breach_at(check, RULE_ATOMIC_COHERENCE, proof->atomics[coherent],
					NULL, "on a %s, an atomic needs coherent=%u", chip->gpu,
					wanted);
}

void check_program(struct check *check, const struct shader *shader, const struct program *program)
{
	bool is_preshader = program != shader->program;
	const struct vagx_chip *chip = vagx_chip_find(check->worker->job->chip);
	const struct proof *proof =
		proof_get(check, program, is_preshader ? MODEL_STAGE_PRESHADER : shader->stage);

	for (const struct breach *breach = proof->breaches;
	     breach < proof->breaches + proof->breach_count; breach++)
		check_breach_at(check, breach->rule, breach->insn, insn_name(breach->other), "%s",
				breach->text);

	check_registers(check, proof,
			is_preshader ? shader->preshader_halves : shader->register_halves);
	check_state_counts(check, proof, shader);
	check_loaded(check, program, proof, shader);
	if (chip)
		check_atomics(check, proof, chip);
}

void check_output_count(struct check *check, const struct shader *shader, const struct draw *draw)
{
	const struct need *outputs = &proof_get(check, shader->program, shader->stage)->outputs;

	if (outputs->count > draw->vertex_words)
		check_breach_at(check, RULE_TOO_MANY_OUTPUTS, outputs->insn, NULL,
				"output word %u is written, but %u are declared",
				outputs->count - 1, draw->vertex_words);
}
