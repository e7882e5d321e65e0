/* SPDX-License-Identifier: MIT */
#include "tests/compiler/run.h"

#define USC_WORDS_B 256
#define WORD_HALVES 64
#define LOCAL_B 4096

void run_binary(struct rig *rig, const char *name, const struct compiler_binary *binary,
		const uint64_t *uniforms, unsigned uniform_count, unsigned threads)
{
	size_t used_B = rig->used_B;
	uint8_t *words = rig_alloc(rig, USC_WORDS_B), *cursor = words;
	uint64_t *registers = rig_alloc(rig, COMPILER_UNIFORM_HALVES * sizeof(uint16_t));
	void *code = memcpy(rig_alloc(rig, binary->size_B), binary->code, binary->size_B);
	uint32_t code_offset = rig_address(rig, code) - RIG_BASE;

	registers[0] = rig_address(rig, rig->data);
	for (unsigned i = 0; i < uniform_count; i++)
		registers[1 + i] = uniforms[i];
	memcpy(registers + binary->constants.first_half / 4, binary->constants.halves,
	       binary->constants.count * sizeof(uint16_t));
	for (unsigned half = 0; half < COMPILER_UNIFORM_HALVES / 2; half += WORD_HALVES) {
		cmd_push(&cursor, usc_uniform, .start_halves = half, .size_halves = WORD_HALVES,
			 .address = rig_address(rig, registers + half / 4));
		cmd_push(&cursor, usc_uniform_high, .start_halves = half,
			 .size_halves = WORD_HALVES,
			 .address = rig_address(
				 rig, registers + (COMPILER_UNIFORM_HALVES / 2 + half) / 4));
	}
	cmd_push(&cursor, usc_shared, .enable = true, .layout = G13_SHARED_LAYOUT_NO_TILE,
		 .samples = 1, .size_B = LOCAL_B);
	cmd_push(&cursor, usc_shader, .code = code_offset);
	cmd_push(&cursor, usc_registers, .register_halves = binary->register_halves);
	if (binary->preshader.offset_B)
		cmd_push(&cursor, usc_preshader, .code = code_offset + binary->preshader.offset_B);
	else
		cmd_push(&cursor, usc_no_preshader);
	cmd_push(&rig->cursor, cdm_launch, .pipeline = rig_address(rig, words) - RIG_BASE,
		 .uniform_halves = binary->uniform_halves,
		 .preshader_halves = binary->preshader.register_halves);
	cmd_push(&rig->cursor, cdm_size, threads, 1, 1);
	cmd_push(&rig->cursor, cdm_size, threads, 1, 1);
	if (!rig_run_compute(rig))
		fail_msg("%s: %s", name, model_fault_text(&rig->fault));
	rig->used_B = used_B;
}

void run_kernel(struct rig *rig, const struct compiled_kernel *kernel, unsigned threads)
{
	const struct compiler_binary binary = { .code = (uint8_t *)kernel->code,
						.size_B = kernel->size_B,
						.register_halves = kernel->register_halves,
						.uniform_halves = kernel->arguments_size_B / 2 };

	run_binary(rig, kernel->name, &binary, NULL, 0, threads);
}
