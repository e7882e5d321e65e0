// SPDX-License-Identifier: MIT
/*
 * The helper program. A core has no stacks of its own. It asks a program that the driver supplies,
 * which loops: it rings a doorbell for the next request, maps or unmaps four blocks of memory, and
 * rings to grant or refuse. That half is implied by Mesa (libagx/helper.cl), and the hardware's
 * half is assumed to match it.
 *
 * No source gives the layout of a stack in its blocks. So shaders keep their stacks in host memory,
 * and the helper is run once before each command, only to check the blocks that it hands out.
 */
#include "model/core/helper.h"

#include <stdlib.h>

#include "model/core/exec.h"
#include "util/tree.h"

#define STACK_BLOCKS 4
#define SMALLEST_BLOCK_B 1024
#define MAX_RESIDENT_GROUPS 128 /* Mesa's bound, for one core */
#define HELPER_ENABLE 1

/* Mesa's compiler keeps a helper to this many. */
#define HELPER_REGISTER_HALVES 32

enum request {
	REQUEST_ALLOCATE = 0,
	REQUEST_FREE = 1,
	REQUEST_END = 15,
};

enum doorbell {
	DOORBELL_NONE,
	DOORBELL_NEXT = 32,
	DOORBELL_ACK = 48,
	DOORBELL_NACK = 49,
};

struct helper {
	struct wave *wave;
	uint32_t core, request;
	uint64_t argument;
	uint32_t doorbell;
	uint32_t blocks[STACK_BLOCKS];
};

struct extent {
	uint64_t start, end;
};

struct extents {
	struct extent *items;
	size_t count;
};

#define helper_fault(helper, format, ...)                                                          \
	worker_fault((helper)->wave->worker, MODEL_FAULT_BAD_WORD,                                 \
		     "the helper program of core %u " format, (helper)->core, ##__VA_ARGS__)

static struct helper *helper_of(struct wave *wave)
{
	if (!wave->helper)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "outside a helper program, this instruction is not modelled");
	return wave->helper;
}

/* Mesa's helper falls through doorbells with no lane active, and relies on this to skip them. */
void exec_jmp_doorbell(struct wave *wave, const struct insn *insn)
{
	const struct insn *next = insn + 1;

	helper_of(wave);
	if (next->isa.op != ISA_OP_DOORBELL ||
	    insn->isa.src[0].value != insn->size_B + next->size_B)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a jmp_doorbell over anything but one doorbell");
	if (!wave->active)
		wave->next = next + 1;
}

void exec_doorbell(struct wave *wave, const struct insn *insn)
{
	helper_of(wave)->doorbell = insn->isa.src[0].value;
	exec_barrier(wave, insn);
}

void exec_stack_mapping(struct wave *wave, const struct insn *insn)
{
	struct helper *helper = helper_of(wave);
	bool maps = insn->isa.op == ISA_OP_STACK_MAP;
	uint32_t slot = insn->isa.src[maps].value;
	lane_bits bits = { 0 };

	if (slot >= STACK_BLOCKS)
		helper_fault(helper, "names block %u of a stack's %u", slot, STACK_BLOCKS);
	if (!wave->active)
		return;
	bits[0] = helper->blocks[slot];
	helper->blocks[slot] = maps ? read_bits(wave, &insn->isa.src[0], bits)[0] : 0;
	if (!maps)
		write_bits(wave, &insn->isa.dest, bits);
}

uint32_t helper_special_register(struct wave *wave, enum isa_sr sr)
{
	const struct helper *helper = helper_of(wave);

	if (sr == ISA_SR_CORE)
		return helper->core;
	if (sr == ISA_SR_HELPER_OP)
		return helper->request;
	return sr == ISA_SR_HELPER_ARG_LO ? helper->argument : helper->argument >> 32;
}

static uint32_t run_to_doorbell(struct helper *helper)
{
	helper->doorbell = DOORBELL_NONE;
	wave_run(helper->wave);
	return helper->doorbell;
}

static void await_next(struct helper *helper)
{
	if (run_to_doorbell(helper) != DOORBELL_NEXT)
		helper_fault(helper, "does not ask for its next request");
}

/* Gives whether it was granted. The argument would be a size class, for statistics. */
static bool ask(struct helper *helper, enum request request)
{
	helper->request = request;
	helper->argument = 0;

	uint32_t answer = run_to_doorbell(helper);

	if (answer != DOORBELL_ACK && answer != DOORBELL_NACK)
		helper_fault(helper, "does not answer request %u", request);
	await_next(helper);
	return answer == DOORBELL_ACK;
}

/* Gives the size of the stack that is now mapped. */
static uint64_t take_blocks(const struct helper *helper, struct extents *taken)
{
	struct worker *worker = helper->wave->worker;
	unsigned mask_bits = __builtin_ctzll(~(uint64_t)helper->blocks[0]), count = 0;

	if (!mask_bits || mask_bits > CHAR_BIT)
		helper_fault(helper, "grants a stack whose first block is %#x", helper->blocks[0]);

	uint64_t block_B = (uint64_t)SMALLEST_BLOCK_B << 2 * (mask_bits - 1);

	for (; count < STACK_BLOCKS && helper->blocks[count] & 1; count++) {
		uint32_t word = helper->blocks[count] & ~BIT_MASK(count ? 1 : mask_bits);
		struct g13_stack_block block;

		g13_stack_block_unpack(&word, &block);
		if (block.address % block_B)
			helper_fault(helper, "maps %#llx, which is not aligned to its %llu bytes",
				     (unsigned long long)block.address,
				     (unsigned long long)block_B);
		mmu_map(worker, block.address, true, "stack block");
		mmu_map(worker, block.address + block_B - 1, true, "stack block");
		taken->items[taken->count++] =
			(struct extent){ block.address, block.address + block_B };
	}
	return count * block_B;
}

/* A refusal is no error once there is a stack: the SIMD group then waits for one to be freed. */
static uint64_t run_on_core(struct helper *helper, struct extents *taken)
{
	uint32_t stacks[MAX_RESIDENT_GROUPS][STACK_BLOCKS];
	uint64_t least_B = UINT64_MAX;
	unsigned count = 0;

	await_next(helper);
	for (; count < MAX_RESIDENT_GROUPS && ask(helper, REQUEST_ALLOCATE); count++) {
		uint64_t size_B = take_blocks(helper, taken);

		least_B = MIN(least_B, size_B);
		memcpy(stacks[count], helper->blocks, sizeof(helper->blocks));
		memset(helper->blocks, 0, sizeof(helper->blocks));
	}
	if (!count)
		helper_fault(helper, "has no stack to give");

	/* In this order, a free list that is a stack ends as it began. */
	while (count--) {
		memcpy(helper->blocks, stacks[count], sizeof(helper->blocks));
		if (!ask(helper, REQUEST_FREE) || helper->blocks[0])
			helper_fault(helper, "does not take a stack back");
	}
	helper->request = REQUEST_END;
	if (run_to_doorbell(helper) != DOORBELL_NONE || helper->wave->resume)
		helper_fault(helper, "does not end when told to");
	return least_B;
}

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void check_apart(struct worker *worker, struct extents *taken)
{
	qsort(taken->items, taken->count, sizeof(*taken->items), compare_extents);
	for (size_t i = 1; i < taken->count; i++) {
		if (taken->items[i].start < taken->items[i - 1].end)
			worker_fault(worker, MODEL_FAULT_BAD_WORD,
				     "the helper program gives %#llx to two stacks at once",
				     (unsigned long long)taken->items[i].start);
	}
}

static void run_helper(struct worker *worker, enum model_stage stage,
		       const struct drm_asahi_helper_program *fields)
{
	const struct drm_asahi_params_global *chip = worker->job->chip;

	if (!chip || !(fields->binary & HELPER_ENABLE))
		return;

	const struct program *program =
		program_get(worker, worker->job->usc_exec_base + fields->binary - HELPER_ENABLE);
	unsigned cores = chip->num_cores_per_cluster, core_bits = g13_log2(2 * cores - 1);
	size_t most = (size_t)chip->num_clusters_total * cores * MAX_RESIDENT_GROUPS * STACK_BLOCKS;
	struct extents taken = { worker_alloc(worker, most * sizeof(struct extent)), 0 };
	uint64_t least_B = UINT32_MAX;
	const struct shader shader = { MODEL_STAGE_HELPER, program,
				       .register_halves = HELPER_REGISTER_HALVES };

	observe(worker, EVENT_PROGRAM, .shader = &shader, .program = program);
	for (unsigned cluster = 0; cluster < chip->num_clusters_total; cluster++) {
		foreach_bit(core, chip->core_masks[cluster]) {
			struct helper helper = { .wave = wave_start_main(worker, 0, &shader, 1),
						 .core = cluster << core_bits | core,
						 .argument = fields->data };

			helper.wave->helper = &helper;

			uint64_t size_B = run_on_core(&helper, &taken);

			least_B = MIN(least_B, size_B);
		}
	}
	check_apart(worker, &taken);
	observe(worker, EVENT_HELPER, .stacks = { stage, least_B / LANES });
}

void helpers_run(struct worker *worker)
{
	const struct drm_asahi_cmd_render *render = worker->job->render;

	if (!render)
		run_helper(worker, MODEL_STAGE_COMPUTE, &worker->job->compute->helper);
	if (render && render->flags & DRM_ASAHI_RENDER_VERTEX_SCRATCH)
		run_helper(worker, MODEL_STAGE_VERTEX, &render->vertex_helper);
	if (render)
		run_helper(worker, MODEL_STAGE_FRAGMENT, &render->fragment_helper);
}
