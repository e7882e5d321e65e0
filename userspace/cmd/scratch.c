/* SPDX-License-Identifier: MIT */
/*
 * The helper program and its memory. The protocol is implied by Mesa (helper.cl, agx_scratch.c),
 * and no source gives the hardware's half of it:
 *
 * - Each core runs its own copy, which rings doorbell 32 for the next request and then reads it
 *   from a special register: 0 allocates a stack, 1 frees one, and 15 ends the program.
 * - It answers with doorbell 48 if it has done that, and 49 if it refuses.
 * - A stack is up to four blocks of one size, each aligned to that size. Only the first block's
 *   word gives the size.
 * - Any core of core_masks may be missing, and only those that exist get stacks.
 */
#include "cmd/scratch.h"

#include "genxml/g13.h"
#include "isa/isa.h"

#define LANES 32
#define SMALLEST_BLOCK_B 32u /* of each lane; the others are 4, 16, 64... times it */

/* Four blocks make one of the next size, which Mesa takes in their place. */
#define MAX_BLOCKS 3

/* Core numbers go up to 8 clusters of 16. */
#define MAX_CORES 128
#define GROUPS_PER_CORE 128 /* Mesa's bound on those that can be resident */
#define HELPER_ENABLE 1     /* in the low bit of the program's USC offset */

/*
 * Each core has a stack of free allocations. The padding lets the program find a core by a shift of
 * 12, and puts the top of the stack, free[free_count - 1], at 16 * free_count bytes.
 */
struct core {
	uint32_t free_count, padding[3];
	struct g13_stack_block_packed free[GROUPS_PER_CORE][4];
	uint8_t unused[2032];
};

_Static_assert(sizeof(struct core) == 1 << 12 && offsetof(struct core, free) == 16,
	       "the program's layout");

/* dr2 is this core's struct core, r4 its free_count, and entry r4 of dr2 the top of the stack. */
static const char program[] =
	"	get_sr r2, sr=helper_arg_lo\n"
	"	get_sr r3, sr=helper_arg_hi\n"
	"	get_sr r1, sr=core\n"
	"	bfi r1, 0, r1, 12\n"
	"	iadd dr2, dr2, r1\n"
	"	mov_imm16 r0l, 0\n"
	"next:\n"
	"	device_load r4, dr2, 0.sx, format=i32, mask=1\n"
	"	wait\n"
	"	jmp_doorbell 6\n"
	"	doorbell 32\n"
	"	get_sr r6, sr=helper_op\n"
	"	if_icmp r6, 15, icond=eq, nest=1\n"
	"	jmp_any distance=end\n"
	"	pop_exec nest=1\n"
	"	if_icmp r6, 1, icond=eq, nest=1\n"
	"	jmp_any distance=free\n"
	"	pop_exec nest=1\n"
	"	icmpsel r5, r6, 0, r4, 0, icond=eq\n" /* only operation 0 allocates a stack */
	"	if_icmp r5, 0, icond=ne, nest=1\n"
	"	jmp_any distance=allocate\n"
	"	pop_exec nest=1\n"
	"	jmp_doorbell 6\n"
	"	doorbell 49\n"
	"	jmp_any distance=next\n"
	"allocate:\n"
	"	device_load r8, dr2, r4, format=i32, mask=15, shift=2\n"
	"	wait\n"
	"	stack_map r8, 0\n"
	"	stack_map r9, 1\n"
	"	stack_map r10, 2\n"
	"	stack_map r11, 3\n"
	"	iadd r4, r4.sx, 1.neg\n"
	"	jmp_any distance=done\n"
	"free:\n"
	"	iadd r4, r4.sx, 1\n"
	"	stack_unmap r8, 0\n"
	"	stack_unmap r9, 1\n"
	"	stack_unmap r10, 2\n"
	"	stack_unmap r11, 3\n"
	"	device_store r8, dr2, r4, format=i32, mask=15, shift=2\n"
	"done:\n"
	"	device_store r4, dr2, 0.sx, format=i32, mask=1\n"
	"	wait\n"
	"	pop_exec nest=1\n"
	"	jmp_doorbell 6\n"
	"	doorbell 48\n"
	"	jmp_any distance=next\n"
	"end:\n"
	"	fence fence=memory\n"
	"	fence fence=unknown_1\n"
	"	fence fence=memory_2\n"
	"	fence fence=unknown_2\n"
	"	fence fence=memory_3\n"
	"	pop_exec nest=1\n"
	"	stop\n"
	"	trap\n	trap\n	trap\n	trap\n	trap\n	trap\n	trap\n	trap\n";

/* 1 + ceil(log2(units)), or 0 for no stack. Mesa's helper uses it only to keep statistics. */
unsigned cmd_scratch_bucket(unsigned size_B)
{
	unsigned units = DIV_ROUND_UP(size_B, SMALLEST_BLOCK_B);

	return units > 1 ? 2 + g13_log2(units - 1) : units;
}

static bool load_program(struct cmd_scratch *scratch, struct gpu_vm *vm, struct error *error)
{
	size_t size_B;
	uint8_t *code = isa_assemble("helper program", program, &size_B, error);

	scratch->code = code ? gpu_buffer_create(vm, size_B, GPU_BUFFER_USC, error) : NULL;
	if (scratch->code)
		memcpy(scratch->code->map, code, size_B);
	free(code);
	return scratch->code;
}

/* A core's number is cluster * stride + core, with the stride rounded up to a power of two. */
static bool core_exists(const struct drm_asahi_params_global *params, unsigned number)
{
	unsigned stride = 1u << g13_log2(2 * params->num_cores_per_cluster - 1);

	return number / stride < MIN(params->num_clusters_total, DRM_ASAHI_MAX_CLUSTERS) &&
	       params->core_masks[number / stride] & BIT(number % stride % 64);
}

static void fill_core(struct core *core, uint64_t *va, unsigned blocks, unsigned size_log4)
{
	core->free_count = GROUPS_PER_CORE;
	for (unsigned group = 0; group < GROUPS_PER_CORE; group++) {
		for (unsigned i = 0; i < blocks; i++) {
			g13_pack(&core->free[group][i], stack_block, .address = *va,
				 .size_mask = BIT_MASK(1 + (i ? 0 : size_log4)));
			*va += (uint64_t)LANES * SMALLEST_BLOCK_B << 2 * size_log4;
		}
	}
}

bool cmd_scratch_prepare(struct cmd_scratch *scratch, struct gpu_vm *vm, unsigned size_B,
			 struct drm_asahi_helper_program *helper, struct error *error)
{
	const struct drm_asahi_params_global *params = &vm->device->params;
	unsigned size_log4 = 0, cores = 0;

	if (!size_B)
		return true;
	while (size_B > MAX_BLOCKS * SMALLEST_BLOCK_B << 2 * size_log4)
		size_log4++;
	for (unsigned number = 0; number < MAX_CORES; number++)
		cores += core_exists(params, number);

	uint64_t block_B = (uint64_t)LANES * SMALLEST_BLOCK_B << 2 * size_log4;
	uint64_t blocks = DIV_ROUND_UP((uint64_t)size_B * LANES, block_B);
	size_t header_B = MAX_CORES * sizeof(struct core);

	/* The spare block leaves room to align the first. */
	uint64_t total_B = header_B + (1 + blocks * cores * GROUPS_PER_CORE) * block_B;

	if (!scratch->memory || scratch->memory->size_B < total_B) {
		gpu_buffer_destroy(scratch->memory);
		scratch->memory = gpu_buffer_create(vm, total_B, 0, error);
	}
	if (!scratch->memory || (!scratch->code && !load_program(scratch, vm, error)))
		return false;

	struct core *header = memset(scratch->memory->map, 0, header_B);
	uint64_t va = ALIGN_UP(scratch->memory->va + header_B, block_B);

	for (unsigned number = 0; number < MAX_CORES; number++) {
		if (core_exists(params, number))
			fill_core(&header[number], &va, blocks, size_log4);
	}
	helper->binary = (scratch->code->va - vm->usc_base) | HELPER_ENABLE;
	helper->data = scratch->memory->va;
	return true;
}

void cmd_scratch_finish(struct cmd_scratch *scratch)
{
	gpu_buffer_destroy(scratch->code);
	gpu_buffer_destroy(scratch->memory);
}
