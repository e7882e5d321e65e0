// SPDX-License-Identifier: MIT
/*
 * Decodes a shader once, into instructions that each point to their handler, and keeps it. The
 * hardware keeps code by address, but a driver may put new code at an old one and rely on a barrier
 * that the model ignores. So a kept program is compared with memory each time that it is asked for.
 */
#include <xxhash.h>

#include "model/core/exec.h"
#include "util/alloc.h"
#include "util/tree.h"

#define PROGRAM_LIMIT_B (4 << 20)

void program_cache_clear(struct program_cache *cache)
{
	for (unsigned i = 0; i < ARRAY_SIZE(cache->buckets); i++) {
		while (cache->buckets[i]) {
			struct program *program = cache->buckets[i];

			cache->buckets[i] = program->next;
			free(program->insns);
			free(program->code);
			for (unsigned stage = 0; stage < ARRAY_SIZE(program->proofs); stage++)
				free(program->proofs[stage]);
			free(program);
		}
	}
	cache->size_B = 0;
}

static int compare_pc(const void *pc, const void *insn)
{
	return COMPARE(*(const uint64_t *)pc, ((const struct insn *)insn)->pc);
}

const struct insn *program_find(const struct program *program, uint64_t address)
{
	return bsearch(&address, program->insns, program->insn_count, sizeof(struct insn),
		       compare_pc);
}

static void prepare(struct program *program, struct insn *insn)
{
	enum isa_op op = insn->isa.op;

	insn->program = program;
	insn_find_registers(insn);
	insn->exec = exec_handler(insn);
	for (unsigned i = 0; i < ARRAY_SIZE(insn->floats); i++) {
		const struct isa_operand *source = &insn->isa.src[i];

		insn->floats[i] = float_bits(isa_fimm_value(source->value));
		if (source->file == ISA_REG && source->size != ISA_16 && !source->abs &&
		    !source->neg)
			insn->plain_sources |= BIT(i);
	}
	if (isa_has_target(op))
		insn->target = program_find(program, insn->pc + insn->isa.distance);

	program->has_barrier |= op == ISA_OP_BARRIER;
	program->writes_memory |=
		op == ISA_OP_DEVICE_STORE || op == ISA_OP_DEVICE_ATOMIC || op == ISA_OP_IMAGE_STORE;
}

/*
 * Some fields of a device access do not mean what their names say. Measured on an M1, and the first
 * two on an M2 Max:
 *
 * - A shift of 3 is one of 2.
 * - f16 copies bits, even to or from a 32-bit register.
 * - A packed load has no shift, and writes every channel whatever its mask.
 */
static void settle_device_access(struct isa_instr *isa)
{
	bool is_rgb = isa->format == ISA_FORMAT_RG11B10F || isa->format == ISA_FORMAT_RGB9E5;

	isa->shift = MIN(isa->shift, 2);
	if (isa->format == ISA_FORMAT_F16)
		isa->format = ISA_FORMAT_I16;
	if (isa->op == ISA_OP_DEVICE_LOAD && (is_rgb || isa->format == ISA_FORMAT_RGB10A2)) {
		isa->shift = 0;
		isa->mask = BIT_MASK(is_rgb ? 3 : 4);
	}
}

/*
 * Nothing gives a program's length, and a stop may be conditional. So decode up to a trap that
 * no jump or call passes, or to bytes that are no instruction; those fault only if they are
 * reached.
 */
static struct program *decode(struct worker *worker, uint64_t address)
{
	struct program *program = xcalloc(1, sizeof(*program));
	VEC(struct insn) insns = { 0 };
	VEC(uint8_t) code = { 0 };
	int64_t furthest_jump = 0;

	for (;;) {
		struct insn *insn = vec_push(&insns, (struct insn){ .pc = address + code.count });
		uint8_t *bytes = vec_reserve(&code, code.count + ISA_MAX_SIZE_B) + code.count;
		size_t read_B = mmu_try_read(worker, insn->pc, bytes, ISA_MAX_SIZE_B);

		if (code.count < PROGRAM_LIMIT_B)
			insn->size_B = isa_decode(bytes, read_B, &insn->isa);
		if (!insn->size_B) {
			insn->isa = (struct isa_instr){ .op = ISA_OP_TRAP };
			program->ends_unmapped = read_B < ISA_MAX_SIZE_B;
			code.count += read_B;
			break;
		}
		if (insn->isa.op == ISA_OP_DEVICE_LOAD || insn->isa.op == ISA_OP_DEVICE_STORE)
			settle_device_access(&insn->isa);
		if (isa_has_target(insn->isa.op))
			furthest_jump =
				MAX(furthest_jump, (int64_t)code.count + insn->isa.distance);
		code.count += insn->size_B;
		if (insn->isa.op == ISA_OP_TRAP && (int64_t)code.count > furthest_jump)
			break;
	}

	program->address = address;
	program->code = code.items;
	program->code_B = code.count;
	program->insns = xreallocarray(insns.items, insns.count, sizeof(struct insn));
	program->insn_count = insns.count;
	for (size_t i = 0; i < program->insn_count; i++)
		prepare(program, &program->insns[i]);
	return program;
}

static void exec_watched(struct wave *wave, const struct insn *insn)
{
	observe(wave->worker, EVENT_WATCH, .wave = wave);
	insn->watched(wave, insn);
}

void insn_watch(const struct insn *insn, unsigned marks)
{
	struct insn *changed = (struct insn *)insn;
	struct program *program = (struct program *)insn->program;

	/* The code may have inlined it. */
	if (!insn->watched) {
		program->native = NULL;
		program->compiled = NULL;
	}
	changed->watched = insn->watched ?: insn->exec;
	changed->exec = exec_watched;
	changed->marks |= marks;
}

static bool is_current(struct worker *worker, const struct program *program)
{
	uint8_t bytes[512];

	for (size_t at = 0; at < program->code_B; at += sizeof(bytes)) {
		size_t part_B = MIN(sizeof(bytes), program->code_B - at);

		if (mmu_try_read(worker, program->address + at, bytes, part_B) < part_B ||
		    memcmp(bytes, program->code + at, part_B) != 0)
			return false;
	}
	return !program->ends_unmapped ||
	       !mmu_try(worker, program->address + program->code_B, false);
}

const struct program *program_get(struct worker *worker, uint64_t address)
{
	struct program_cache *cache = &worker->model->programs;
	struct program **bucket = &cache->buckets[XXH3_64bits(&address, sizeof(address)) %
						  ARRAY_SIZE(cache->buckets)];

	for (struct program *program = *bucket; program; program = program->next)
		if (program->address == address && is_current(worker, program))
			return program;

	struct program *program = decode(worker, address);
	size_t size_B = program->insn_count * sizeof(struct insn);

	program->next = *bucket;
	*bucket = program;
	cache->size_B += size_B;
	worker_charge(worker, size_B);
	observe(worker, EVENT_DECODE, .program = program);
	return program;
}
