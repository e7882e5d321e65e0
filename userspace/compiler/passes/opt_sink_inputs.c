/* SPDX-License-Identifier: MIT */
/* Delays each input that is loaded at the top until its slot is first needed, to save registers. */
#include "compiler/passes.h"

bool opt_sink_inputs(struct ir_shader *shader)
{
	VEC(struct ir_instr *) waiting[IR_SLOT_COUNT] = {};
	struct ir_instr *outermost = NULL;
	bool changed = false;

	ir_number(shader);
	ir_foreach(instr, shader) {
		if (!instr->parent && instr->op != IR_END)
			outermost = instr;
		if (instr->op == IR_LOAD_INPUT && !instr->parent && !instr->src[0] &&
		    !instr->src[1] && instr->base / 4 < IR_SLOT_COUNT)
			vec_push(&waiting[instr->base / 4], instr);

		ir_foreach_source(src, instr) {
			if ((*src)->op != IR_LOAD_INPUT || (*src)->base / 4 >= IR_SLOT_COUNT)
				continue;
			vec_foreach(load, &waiting[(*src)->base / 4]) {
				if (*load != outermost) {
					changed |= (*load)->next != outermost;
					ir_move_before(outermost, *load);
				}
			}
			waiting[(*src)->base / 4].count = 0;
		}
	}
	for (unsigned slot = 0; slot < IR_SLOT_COUNT; slot++)
		vec_free(&waiting[slot]);
	return changed;
}
