/* SPDX-License-Identifier: MIT */
/* The hardware vertex and fragment shaders. */
#include "pipeline/lower/lower.h"

#define MAX_POINT_SIZE_PX 511.95f

static void note_fragment_needs(struct variant *variant, const struct ir_shader *shader)
{
	variant->needs_whole_quads = variant->fragment.writes_memory;
	ir_foreach(instr, shader) {
		variant->writes_depth |= instr->op == IR_DEPTH_STENCIL;
		variant->needs_whole_quads |=
			instr->op == IR_DDX || instr->op == IR_DDY ||
			(instr->op >= IR_BALLOT && instr->op <= IR_SCAN) ||
			(instr->op == IR_TEXTURE && instr->mode <= IR_TEX_BIAS);
	}
}

bool build_fragment(struct variant *variant, const struct stage_set *set, struct error *error)
{
	struct compiler_binary binary = { 0 };
	struct lowering l;

	if (set->stages[IR_STAGE_FRAGMENT]) {
		lowering_begin(&l, IR_STAGE_FRAGMENT, &variant->key, &variant->fragment);
		lowering_append(&l, set->stages[IR_STAGE_FRAGMENT],
				BIT(IR_SLOT_USER) | BIT(IR_SLOT_FRAG_DEPTH));
		lower_fragment_outputs(&l, variant->fragment.writes_memory);
		note_fragment_needs(variant, l.b.shader);
		variant->is_translucent = l.info->fragment.early_tests && l.info->used.discards;
		if (!lowering_finish(&l, set->vm, CMD_SHADER_FRAGMENT, &binary, error))
			return false;
	}
	variant->is_translucent |= binary.reads_tile;
	return linkage_build(variant, &binary, error);
}

static ir_value output_word(struct lowering *l, unsigned word)
{
	return l->collected[word] ? l->collected[word] : ir_uint(&l->b, 0);
}

static void store_next(struct lowering *l, struct linkage *linkage, ir_value value)
{
	ir_emit(&l->b, IR_STORE_VARYING, .base = linkage->output_words++, .src = { value });
}

static ir_value point_size(struct lowering *l)
{
	struct ir_builder *b = &l->b;
	ir_value size = l->collected[IR_SLOT_POINT_SIZE * SLOT_WORDS];

	if (!size || !l->key->program_point_size)
		size = load_push(b, l->hardware, (struct push){ .kind = PUSH_POINT_SIZE });
	return ir_fmin(b, ir_fmax(b, size, ir_float(b, 1)), ir_float(b, MAX_POINT_SIZE_PX));
}

/* In the order that the hardware fixes. */
static void store_outputs(struct lowering *l, struct variant *variant)
{
	struct linkage *linkage = &variant->linkage;
	struct ir_builder *b = &l->b;
	ir_value layer = l->collected[IR_SLOT_LAYER * SLOT_WORDS], w = output_word(l, 3);

	/* The hardware clips z to [0, w]. */
	store_next(l, linkage, output_word(l, 0));
	store_next(l, linkage, output_word(l, 1));
	store_next(l, linkage, ir_fmul(b, ir_fadd(b, output_word(l, 2), w), ir_float(b, 0.5f)));
	store_next(l, linkage, w);

	vec_foreach(word, &linkage->varyings)
		store_next(l, linkage, output_word(l, *word));

	linkage->select.point_size = variant->rasterised == IR_PRIMITIVE_POINTS ||
				     (variant->rasterised == IR_PRIMITIVE_TRIANGLES &&
				      l->key->polygon_mode == G13_POLYGON_MODE_POINT);
	if (linkage->select.point_size)
		store_next(l, linkage, point_size(l));

	/* The viewport's number is the high half of this word. */
	linkage->select.layer = linkage->select.viewport = layer && l->key->layered;
	if (linkage->select.layer)
		store_next(l, linkage, ir_alu_imm(b, IR_UMIN, layer, UINT16_MAX));

	foreach_bit(plane, l->key->clip_distances) {
		ir_value distance = l->collected[IR_SLOT_CLIP_DISTANCE * SLOT_WORDS + plane];

		if (distance) {
			linkage->select.clip_distances = linkage->select.clip_distances << 1 | 1;
			store_next(l, linkage, distance);
		}
	}
}

static void append_geometry_reader(struct lowering *l, const struct variant *variant,
				   const struct stage_set *set, ir_value id)
{
	struct ir_shader *copy = generate_copy(variant->gs_slots);
	const struct ir_info *geometry = &set->stages[IR_STAGE_GEOMETRY]->info;

	l->inputs = (struct records){
		.slots = variant->gs_slots,
		.base = array_element(&l->b, load_draw_value(&l->b, heap_base), id, HEAP_UNIT_B),
		.is_constant = true,
	};
	lowering_append(l, copy, set->rasterised_slots);
	ir_shader_destroy(copy);

	/* The rest of the distances' slots was never written, and must not clip. */
	for (unsigned i = geometry->clip_distances; i < 2 * SLOT_WORDS; i++)
		l->collected[IR_SLOT_CLIP_DISTANCE * SLOT_WORDS + i] = NULL;
}

bool build_vertex(struct variant *variant, const struct stage_set *set, struct error *error)
{
	struct lowering l;
	struct ir_builder *b = &l.b;

	lowering_begin(&l, IR_STAGE_VERTEX, &variant->key, &variant->vertex);

	ir_value id = ir_emit(b, IR_PRELOADED, .bits = 32, .base = IR_PRELOADED_VERTEX_ID);
	ir_value instance = ir_emit(b, IR_PRELOADED, .bits = 32, .base = IR_PRELOADED_INSTANCE_ID);

	if (variant->plan->hardware_vertex == IR_STAGE_GEOMETRY) {
		append_geometry_reader(&l, variant, set, id);
	} else if (variant->plan->hardware_vertex == IR_STAGE_TESS_EVAL) {
		append_tess_eval(&l, variant, set, id, instance, set->rasterised_slots);
		l.collected[IR_SLOT_PRIMITIVE_ID * SLOT_WORDS] = l.sysvals[IR_SYSVAL_PRIMITIVE_ID];
	} else {
		l.sysvals[IR_SYSVAL_VERTEX_ID] = id;
		l.sysvals[IR_SYSVAL_INSTANCE_ID] = instance;
		l.sysvals[IR_SYSVAL_BASE_VERTEX] = load_draw_value(b, base_vertex);
		l.sysvals[IR_SYSVAL_BASE_INSTANCE] = load_draw_value(b, base_instance);
		lowering_append(&l, set->stages[IR_STAGE_VERTEX], set->rasterised_slots);
	}
	for (unsigned i = 0; i < set->cull_distances; i++) {
		ir_value distance = output_word(&l, IR_SLOT_CULL_DISTANCE * SLOT_WORDS + i);

		l.collected[SURVIVES_SLOT * SLOT_WORDS + i] = ir_select(
			b, ir_flt(b, distance, ir_float(b, 0)), ir_float(b, 0), ir_float(b, 1));
	}
	store_outputs(&l, variant);
	return lowering_finish(&l, set->vm, CMD_SHADER_VERTEX, NULL, error);
}
