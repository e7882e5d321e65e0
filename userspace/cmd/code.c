/* SPDX-License-Identifier: MIT */
/*
 * Installs machine code. A device atomic has coherent=1 on some chips, and coherent=3 on others
 * (implied by Mesa's agx_pack.c). Kernels are compiled before the chip is known, so all code is
 * written with 1 and adapted here.
 */
#include "cmd/usc.h"
#include "isa/isa.h"

static void make_atomics_coherent(uint8_t *code, size_t size_B)
{
	uint8_t encoded[ISA_MAX_SIZE_B];
	struct isa_instr instr;

	for (unsigned length_B; (length_B = isa_decode(code, size_B, &instr));
	     code += length_B, size_B -= length_B) {
		if (instr.op != ISA_OP_DEVICE_ATOMIC)
			continue;
		instr.coherent = ISA_ATOMIC_ACROSS_CLUSTERS;
		memcpy(code, encoded, isa_encode(&instr, encoded));
	}
}

void cmd_code_install(const struct gpu_device *device, void *map, const uint8_t *code,
		      size_t size_B)
{
	/* The map is write-combined, and so very slow to read. */
	uint8_t *copy = memcpy(xcalloc(size_B, 1), code, size_B);

	if (vagx_chip_has(device->chip, VAGX_COHERENT_ATOMICS))
		make_atomics_coherent(copy, size_B);
	memcpy(map, copy, size_B);
	free(copy);
}

uint64_t cmd_code_upload(struct cmd_pool *pool, const uint8_t *code, size_t size_B)
{
	struct cmd_ptr ptr = cmd_pool_alloc(pool, size_B);

	cmd_code_install(pool->vm->device, ptr.map, code, size_B);
	return ptr.va;
}
