/* SPDX-License-Identifier: MIT */
/*
 * A GS thread runs once, so that its side effects do too. It links each vertex to the one before,
 * tags those that complete a primitive, and counts each stream's indices for the prefix sum.
 */
#include "pipeline/lower/lower.h"

#define CULL_BITS (2 * SLOT_WORDS)

struct emitter {
	const struct variant *variant;
	unsigned cull_distances;
	struct ir_variable outside; /* CULL_BITS for each recent vertex: its negative distances */
	ir_value room; /* the ID of the first vertex that is set aside for the thread */
	struct ir_variable words[VERTEX_WORDS];
	bool is_stored[VERTEX_WORDS];
	struct ir_variable emitted, last, in_strip, indices[DRAW_STREAMS];
};

static ir_value increment(struct ir_builder *b, struct ir_variable variable, ir_value amount)
{
	ir_value sum = ir_iadd(b, ir_load_var(b, variable), amount);

	ir_store_var(b, variable, sum);
	return sum;
}

static ir_value heap_member(struct ir_builder *b, unsigned offset_B)
{
	return ir_address(b, load_draw_value(b, heap), ir_uint(b, offset_B));
}

static ir_value heap_atomic(struct ir_builder *b, enum ir_atomic mode, unsigned offset_B,
			    ir_value value)
{
	return ir_emit(b, IR_ATOMIC_GLOBAL, .bits = 32, .mode = mode,
		       .src = { heap_member(b, offset_B), value });
}

/* As heap_take_together(), but for whichever lanes are active. Gives the ID. */
static ir_value take_vertex(struct ir_builder *b, unsigned units, ir_value *fits)
{
	struct ir_variable taken = ir_variable_create(b->shader, 32);
	ir_value size = ir_load_constant(b, heap_member(b, offsetof(struct heap, size)), 32, 1);
	ir_value rank = ir_special_reg(b, IR_SPECIAL_ACTIVE_RANK);
	ir_value total = ir_imul_imm(b, ir_special_reg(b, IR_SPECIAL_ACTIVE_COUNT), units);

	ir_store_var(b, taken, ir_uint(b, 0));

	struct ir_instr *leads = ir_if(b, ir_alu_imm(b, IR_IEQ, rank, 0));
	ir_value first = heap_atomic(b, IR_ATOMIC_ADD, offsetof(struct heap, used), total);

	ir_store_var(b, taken, first);

	struct ir_instr *full = ir_if(b, ir_ult(b, size, ir_iadd(b, first, total)));

	heap_atomic(b, IR_ATOMIC_UMIN, offsetof(struct heap, used), size);
	heap_atomic(b, IR_ATOMIC_OR, offsetof(struct heap, overflowed), ir_uint(b, 1));
	ir_end(b, full);
	ir_end(b, leads);

	first = ir_emit(b, IR_REDUCE, .bits = 32, .mode = IR_IADD,
			.src = { ir_load_var(b, taken) });
	*fits = ir_uge(b, size, ir_iadd(b, first, total));
	return ir_iadd(b, first, ir_imul_imm(b, rank, units));
}

/* Whether one cull distance is negative at this vertex and at the others of its primitive. */
static ir_value is_culled(struct ir_builder *b, const struct emitter *e)
{
	ir_value history = ir_alu_imm(b, IR_ISHL, ir_load_var(b, e->outside), CULL_BITS);

	if (!e->cull_distances)
		return ir_bool(b, false);
	for (unsigned i = 0; i < e->cull_distances; i++) {
		unsigned word = IR_SLOT_CULL_DISTANCE * SLOT_WORDS + i;
		ir_value distance =
			e->is_stored[word] ? ir_load_var(b, e->words[word]) : ir_float(b, 0);

		history = ir_ior(b, history,
				 ir_select(b, ir_flt(b, distance, ir_float(b, 0)),
					   ir_uint(b, BIT(i)), ir_uint(b, 0)));
	}
	ir_store_var(b, e->outside, history);

	ir_value all = ir_uint(b, BIT_MASK(CULL_BITS));

	for (unsigned i = 0; i < e->variant->params.gs_corners_out; i++)
		all = ir_iand(b, all, ir_alu_imm(b, IR_USHR, history, i * CULL_BITS));
	return ir_alu_imm(b, IR_INE, all, 0);
}

static void store_vertex(struct ir_builder *b, const struct emitter *e, unsigned stream,
			 ir_value id)
{
	const struct draw_params *params = &e->variant->params;
	ir_value vertex = array_element(b, load_draw_value(b, heap_base), id, HEAP_UNIT_B);

	for (unsigned word = 0; word < VERTEX_WORDS; word++) {
		if (!e->is_stored[word] || !(e->variant->gs_slots & BIT(word / SLOT_WORDS)))
			continue;

		ir_value offset_B = ir_uint(b, record_offset_B(e->variant->gs_slots, word));

		ir_store_global(b, ir_address(b, vertex, offset_B), ir_load_var(b, e->words[word]));
	}

	ir_value length = increment(b, e->in_strip, ir_uint(b, 1)), zero = ir_uint(b, 0);
	ir_value completes = ir_iand(b, ir_alu_imm(b, IR_UGE, length, params->gs_corners_out),
				     ir_inot(b, is_culled(b, e)));
	ir_value odd = ir_imul_imm(b, ir_alu_imm(b, IR_IAND, ir_inot(b, length), 1), GS_TAG_ODD);
	const ir_value end[] = { ir_select(b, completes, ir_iadd_imm(b, odd, stream + 1), zero),
				 ir_load_var(b, e->last) };

	ir_store_global(b, ir_address(b, vertex, ir_uint(b, record_size_B(e->variant->gs_slots))),
			ir_vec(b, end, ARRAY_SIZE(end)));
	ir_store_var(b, e->last, id);
	increment(b, e->indices[stream],
		  ir_select(b, completes, ir_uint(b, params->gs_corners_out), zero));
}

static void emit_vertex(struct ir_builder *b, const struct emitter *e, unsigned stream)
{
	const struct draw_params *params = &e->variant->params;
	unsigned units = params->gs_vertex_B / HEAP_UNIT_B;
	ir_value number = ir_load_var(b, e->emitted), fits = ir_bool(b, true);
	struct ir_instr *is_allowed =
		ir_if(b, ir_alu_imm(b, IR_ULT, number, params->gs_max_vertices));
	ir_value id = params->gs_room_B ? ir_iadd(b, e->room, ir_imul_imm(b, number, units)) :
					  take_vertex(b, units, &fits);
	struct ir_instr *has_room = ir_if(b, fits);

	store_vertex(b, e, stream, id);
	ir_end(b, has_room);
	increment(b, e->emitted, ir_uint(b, 1));
	ir_end(b, is_allowed);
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

void lower_geometry_outputs(struct lowering *l, const struct variant *variant, ir_value thread,
			    unsigned cull_distances)
{
	const struct draw_params *params = &variant->params;
	struct ir_builder *b = &l->b, after_thread = { b->shader, thread->next, 0 };
	struct emitter e = {
		.variant = variant,
		.cull_distances = cull_distances,
		.outside = counter_create(b->shader),
		.room = ir_iadd(
			&after_thread, load_draw_value(&after_thread, gs_room),
			ir_imul_imm(&after_thread, thread, params->gs_room_B / HEAP_UNIT_B)),
		.last = counter_create(b->shader),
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
			ir_load_var(b, row ? e.indices[row - 1] : e.last));
	}
}
