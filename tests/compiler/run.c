/* SPDX-License-Identifier: MIT */
#include "tests/compiler/run.h"

#define USC_WORDS_B 64
#define LOCAL_B 4096

void run_kernel(struct rig *rig, const struct compiled_kernel *kernel, unsigned threads)
{
	size_t used_B = rig->used_B;
	uint8_t *words = rig_alloc(rig, USC_WORDS_B), *cursor = words;
	uint64_t *argument = rig_alloc(rig, sizeof(*argument));
	void *code = memcpy(rig_alloc(rig, kernel->size_B), kernel->code, kernel->size_B);

	*argument = rig_address(rig, rig->data);
	cmd_push(&cursor, usc_uniform, .size_halves = 4, .address = rig_address(rig, argument));
	cmd_push(&cursor, usc_shared, .enable = true, .layout = G13_SHARED_LAYOUT_NO_TILE,
		 .samples = 1, .size_B = LOCAL_B);
	cmd_push(&cursor, usc_shader, .code = rig_address(rig, code) - RIG_BASE);
	cmd_push(&cursor, usc_registers, .register_halves = kernel->register_halves);
	cmd_push(&cursor, usc_no_preshader);
	rig_launch(rig, rig_address(rig, words) - RIG_BASE, threads, threads);
	if (!rig_run_compute(rig))
		fail_msg("%s: %s", kernel->name, model_fault_text(&rig->fault));
	rig->used_B = used_B;
}
