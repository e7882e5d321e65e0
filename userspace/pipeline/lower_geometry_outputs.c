/* SPDX-License-Identifier: MIT */
/*
 * A GS thread runs once, so that its side effects do too. It writes its vertices to room of its
 * own, tags those that complete a primitive, and counts each stream's indices for the prefix sum.
 */
#include "pipeline/lower.h"

struct emitter {
	const struct variant *variant;
	ir_value first_vertex;
	struct ir_variable words[VERTEX_WORDS];
	bool is_stored[VERTEX_WORDS];
	struct ir_variable emitted, in_strip, indices[DRAW_STREAMS];
};

static ir_value increment(struct ir_builder *b, struct ir_variable variable, ir_value amount)
{
	ir_value sum = ir_iadd(b, ir_load_var(b, variable), amount);

	ir_store_var(b, variable, sum);
	return sum;
}

static void emit_vertex(struct ir_builder *b, const struct emitter *e, unsigned stream)
{
	const struct draw_params *params = &e->variant->params;
	ir_value number = ir_load_var(b, e->emitted), zero = ir_uint(b, 0);
	struct ir_instr *has_room =
		ir_if(b, ir_alu_imm(b, IR_ULT, number, params->gs_max_vertices));
	ir_value vertex = array_element(b, e->first_vertex, number, params->gs_vertex_B);

	for (unsigned word = 0; word < VERTEX_WORDS; word++) {
		if (!e->is_stored[word] || !(e->variant->gs_slots & BIT(word / SLOT_WORDS)))
			continue;

		ir_value offset_B = ir_uint(b, record_offset_B(e->variant->gs_slots, word));

		ir_store_global(b, ir_address(b, vertex, offset_B), ir_load_var(b, e->words[word]));
	}

	ir_value length = increment(b, e->in_strip, ir_uint(b, 1));
	ir_value completes = ir_alu_imm(b, IR_UGE, length, params->gs_corners_out);
	ir_value odd = ir_imul_imm(b, ir_alu_imm(b, IR_IAND, ir_inot(b, length), 1), GS_TAG_ODD);

	ir_store_global(b, ir_address(b, vertex, ir_uint(b, record_size_B(e->variant->gs_slots))),
			ir_select(b, completes, ir_iadd_imm(b, odd, stream + 1), zero));
	increment(b, e->indices[stream],
		  ir_select(b, completes, ir_uint(b, params->gs_corners_out), zero));
	increment(b, e->emitted, ir_uint(b, 1));
	ir_end(b, has_room);
}

static ir_value replace_output(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	struct emitter *e = data;

	switch (instr->op) {
	case IR_STORE_OUTPUT:
		if (!e->is_stored[instr->base])
			e->words[instr->base] = ir_variable_create(b->shader, 32);
		e->is_stored[instr->base] = true;
		ir_store_var(b, e->words[instr->base], instr->src[2]);
		return IR_REMOVE;
	case IR_EMIT_VERTEX:
		emit_vertex(b, e, instr->base % DRAW_STREAMS);
		return IR_REMOVE;
	case IR_END_PRIMITIVE:
		ir_store_var(b, e->in_strip, ir_uint(b, 0));
		return IR_REMOVE;
	default:
		return NULL;
	}
}

static struct ir_variable counter_create(struct ir_shader *shader)
{
	struct ir_builder start = ir_at_start(shader);
	struct ir_variable counter = ir_variable_create(shader, 32);

	ir_store_var(&start, counter, ir_uint(&start, 0));
	return counter;
}

void lower_geometry_outputs(struct lowering *l, const struct variant *variant, ir_value thread)
{
	const struct draw_params *params = &variant->params;
	struct ir_builder *b = &l->b, after_thread = { b->shader, thread->next, 0 };
	struct emitter e = {
		.variant = variant,
		.first_vertex =
			array_element(&after_thread, load_draw_value(&after_thread, gs_vertices),
				      thread, params->gs_max_vertices * params->gs_vertex_B),
		.emitted = counter_create(b->shader),
		.in_strip = counter_create(b->shader),
	};

	for (unsigned s = 0; s < DRAW_STREAMS; s++)
		e.indices[s] = counter_create(b->shader);
	ir_lower(b->shader, replace_output, &e);

	for (unsigned row = 0; row <= params->gs_streams; row++) {
		ir_value index =
			ir_iadd(b, thread, ir_imul_imm(b, load_draw_value(b, gs_threads), row));

		ir_store_global(
			b, array_element(b, load_draw_value(b, gs_counts), index, sizeof(uint32_t)),
			ir_load_var(b, row ? e.indices[row - 1] : e.emitted));
	}
}
