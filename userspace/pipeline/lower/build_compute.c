/* SPDX-License-Identifier: MIT */
/*
 * The stages that run as compute. In a merged kernel a workgroup is one SIMD group, shared among as
 * many patches or primitives ("items") as fit. First a lane runs the earlier stage for each input
 * vertex, into local memory. Then a lane runs the later stage for each of its invocations.
 */
#include "pipeline/lower/lower.h"

#define GROUP_LANES KERNEL_WORKGROUP_THREADS
#define FIXED_ONE 65536

struct merged {
	struct lowering l;
	ir_value item, lane_in_item, is_live;
	struct records all_vertices, own_vertex;
	bool stored[VERTEX_WORDS];
};

static void kernel_begin(struct lowering *l, const struct variant *variant,
			 struct hardware_shader *hardware)
{
	lowering_begin(l, IR_STAGE_COMPUTE, &variant->key, hardware);
	memcpy(l->b.shader->info.workgroup_size, (unsigned[]){ GROUP_LANES, 1, 1 },
	       sizeof(l->b.shader->info.workgroup_size));
}

/* Gives how many items a workgroup takes. */
static unsigned merged_begin(struct merged *m, ir_value item_count, uint64_t slots,
			     unsigned vertices, unsigned invocations)
{
	struct ir_builder *b = &m->l.b;
	unsigned lanes = MAX(vertices, invocations), items = GROUP_LANES / lanes;
	unsigned vertex_B = record_size_B(slots);
	ir_value lane = ir_special_reg(b, IR_SPECIAL_LOCAL_X);

	/* An exact division, for numbers as small as these. */
	ir_value in_group =
		ir_alu_imm(b, IR_USHR, ir_imul_imm(b, lane, DIV_ROUND_UP(FIXED_ONE, lanes)), 16);

	m->item = ir_iadd(b, ir_imul_imm(b, ir_special_reg(b, IR_SPECIAL_WORKGROUP_X), items),
			  in_group);
	m->lane_in_item = ir_isub(b, lane, ir_imul_imm(b, in_group, lanes));
	m->is_live =
		ir_iand(b, ir_alu_imm(b, IR_ULT, in_group, items), ir_ult(b, m->item, item_count));
	memset(m->stored, false, sizeof(m->stored));
	m->all_vertices = (struct records){ slots, ir_imul_imm(b, in_group, vertices * vertex_B),
					    vertices, false, m->stored };
	m->own_vertex = (struct records){
		.slots = slots,
		.base = ir_iadd(b, m->all_vertices.base, ir_imul_imm(b, m->lane_in_item, vertex_B)),
		.stored = m->stored,
	};
	b->shader->info.local_size_B = items * vertices * vertex_B;
	return items;
}

static struct ir_instr *if_lane_below(struct merged *m, unsigned count)
{
	struct ir_builder *b = &m->l.b;

	memset(m->l.sysvals, 0, sizeof(m->l.sysvals));
	m->l.inputs = m->l.outputs = m->l.patch = (struct records){ 0 };
	return ir_if(b, ir_iand(b, m->is_live, ir_alu_imm(b, IR_ULT, m->lane_in_item, count)));
}

static void append_vertex(struct lowering *l, const struct stage_set *set, ir_value index,
			  ir_value instance)
{
	struct ir_builder *b = &l->b;

	l->sysvals[IR_SYSVAL_BASE_VERTEX] = load_draw_value(b, base_vertex);
	l->sysvals[IR_SYSVAL_BASE_INSTANCE] = load_draw_value(b, base_instance);
	l->sysvals[IR_SYSVAL_VERTEX_ID] = ir_iadd(b, index, l->sysvals[IR_SYSVAL_BASE_VERTEX]);
	l->sysvals[IR_SYSVAL_INSTANCE_ID] = instance;
	lowering_append(l, set->stages[IR_STAGE_VERTEX], l->outputs.slots);
}

/* A thread for each vertex of each instance, whatever primitives it is part of. */
static bool build_unmerged_vertex(struct variant *variant, const struct stage_set *set,
				  uint64_t slots, struct error *error)
{
	struct lowering l;
	struct ir_builder *b = &l.b;
	ir_value instance;

	kernel_begin(&l, variant, &variant->unmerged_vertex);
	variant->params.vertex_B = record_size_B(slots | BIT(IR_SLOT_POSITION));

	ir_value thread = ir_special_reg(b, IR_SPECIAL_GLOBAL_X);
	ir_value position = assembly_split(&l, thread, load_draw_value(b, count), &instance);
	ir_value index = assembly_index(&l, position);
	ir_value runs = ir_ult(b, thread, load_draw_value(b, all_vertices));

	if (variant->key.restart)
		runs = ir_iand(b, runs, ir_ine(b, index, load_draw_value(b, restart_index)));

	struct ir_instr *in_range = ir_if(b, runs);

	l.outputs.slots = slots;
	l.outputs.base =
		array_element(b, load_draw_value(b, vertices), thread, variant->params.vertex_B);
	append_vertex(&l, set, index, instance);
	ir_end(b, in_range);
	return lowering_finish(&l, set->vm, CMD_SHADER_COMPUTE, NULL, error);
}

/* Runs the VS for this lane's vertex, or copies what the unmerged VS left. */
static void merge_vertex(struct merged *m, const struct variant *variant,
			 const struct stage_set *set)
{
	struct lowering *l = &m->l;
	struct ir_builder *b = &l->b;
	struct ir_instr *has_vertex = if_lane_below(m, m->all_vertices.vertices);
	ir_value instance;
	ir_value primitive = assembly_primitive(l, m->item, &instance);
	ir_value position = assembly_position(l, assembly_place(l, primitive), m->lane_in_item);

	l->outputs = m->own_vertex;
	if (variant->unmerged_vertex.code) {
		struct ir_shader *copy = generate_copy(l->outputs.slots);
		ir_value vertex =
			ir_iadd(b, ir_imul(b, instance, load_draw_value(b, count)), position);

		l->inputs = (struct records){
			.slots = l->outputs.slots,
			.base = array_element(b, load_draw_value(b, vertices), vertex,
					      variant->params.vertex_B),
			.is_constant = true,
		};
		lowering_append(l, copy, l->outputs.slots);
		ir_shader_destroy(copy);
	} else {
		append_vertex(l, set, assembly_index(l, position), instance);
	}
	ir_end(b, has_vertex);
	ir_emit(b, IR_BARRIER);
}

/* A patch's record holds its own slots, and then each output vertex. */
static void locate_patch(struct lowering *l, const struct variant *variant,
			 const struct stage_set *set, ir_value patch, struct records *vertices)
{
	struct ir_builder *b = &l->b;
	bool is_constant = vertices == &l->inputs;
	ir_value base =
		array_element(b, load_draw_value(b, patches), patch, variant->params.patch_B);
	ir_value instance;

	l->patch = (struct records){ .slots = set->patch_slots,
				     .base = base,
				     .is_constant = is_constant };
	*vertices = (struct records){
		.slots = set->control_slots,
		.base = ir_address(b, base, ir_uint(b, record_size_B(set->patch_slots))),
		.vertices = set->stages[IR_STAGE_TESS_CONTROL]->info.tess.output_vertices,
		.is_constant = is_constant,
	};
	l->sysvals[IR_SYSVAL_PRIMITIVE_ID] = assembly_primitive(l, patch, &instance);
}

static bool prepare_vertex(struct variant *variant, const struct stage_set *set, uint64_t slots,
			   struct error *error)
{
	return !(set->stages[IR_STAGE_VERTEX]->info.used.writes_memory ||
		 slots & BIT(MEASURES_SLOT)) ||
	       build_unmerged_vertex(variant, set, slots, error);
}

bool build_control(struct variant *variant, const struct stage_set *set, struct error *error)
{
	const struct ir_shader *control = set->stages[IR_STAGE_TESS_CONTROL];
	unsigned invocations = control->info.tess.output_vertices;
	struct merged m;
	struct lowering *l = &m.l;
	struct ir_builder *b = &l->b;

	if (!prepare_vertex(variant, set, control->info.used.inputs, error))
		return false;

	kernel_begin(l, variant, &variant->control);
	variant->params.patches_per_group =
		merged_begin(&m, load_draw_value(b, all_primitives), control->info.used.inputs,
			     variant->key.patch_vertices, invocations);
	merge_vertex(&m, variant, set);

	struct ir_instr *is_invocation = if_lane_below(&m, invocations);

	l->inputs = m.all_vertices;
	locate_patch(l, variant, set, m.item, &l->outputs);
	l->sysvals[IR_SYSVAL_INVOCATION_ID] = m.lane_in_item;
	l->sysvals[IR_SYSVAL_PATCH_VERTICES] = ir_uint(b, variant->key.patch_vertices);
	for (unsigned i = 0; i < sizeof(struct tess_levels) / sizeof(float); i++) {
		struct push level = { .kind = PUSH_DEFAULT_LEVEL, .index = i };

		if (set->generated[IR_STAGE_TESS_CONTROL])
			l->sysvals[SYSVAL_DEFAULT_LEVEL + i] = load_push(b, l->hardware, level);
	}
	lowering_append(l, control, set->control_slots);
	ir_end(b, is_invocation);
	return lowering_finish(l, set->vm, CMD_SHADER_COMPUTE, NULL, error);
}

static ir_value load_heap_unit(struct ir_builder *b, ir_value unit)
{
	return ir_load_constant(
		b, array_element(b, load_draw_value(b, heap_base), unit, HEAP_UNIT_B), 32, 2);
}

/* A struct tess_block. */
static ir_value load_block(struct ir_builder *b, ir_value id)
{
	return load_heap_unit(b, ir_alu_imm(b, IR_USHR, id, TESS_BLOCK_SHIFT));
}

void append_tess_eval(struct lowering *l, const struct variant *variant,
		      const struct stage_set *set, ir_value id, ir_value instance,
		      uint64_t needed_slots)
{
	struct ir_builder *b = &l->b;
	ir_value block = load_block(b, id);
	ir_value point = load_heap_unit(b, ir_iadd(b, id, ir_extract(b, block, 0)));
	ir_value *coordinates = &l->sysvals[IR_SYSVAL_TESS_COORD_X];

	for (unsigned i = 0; i < 2; i++)
		coordinates[i] = ir_fmul(b, ir_u2f(b, ir_extract(b, point, i), 32),
					 ir_float(b, 1.0f / FIXED_ONE));

	/* All three are multiples of 2^-16, so nothing is rounded. */
	coordinates[2] =
		variant->domain == TESS_TRIANGLES ?
			ir_fsub(b, ir_fsub(b, ir_float(b, 1), coordinates[0]), coordinates[1]) :
			ir_float(b, 0);
	locate_patch(l, variant, set, ir_iadd(b, ir_extract(b, block, 1), instance), &l->inputs);
	l->sysvals[IR_SYSVAL_PATCH_VERTICES] = ir_uint(b, l->inputs.vertices);
	lowering_append(l, set->stages[IR_STAGE_TESS_EVAL], needed_slots);
}

static ir_value tessellated_id(struct merged *m, ir_value corner)
{
	struct ir_builder *b = &m->l.b;
	ir_value first = ir_iadd(b, load_draw_value(b, tess_first_index),
				 ir_imul_imm(b, m->item, m->all_vertices.vertices));
	ir_value address = array_element(b, load_draw_value(b, heap_base),
					 ir_iadd(b, first, corner), sizeof(uint32_t));

	return ir_load_constant(b, address, 32, 1);
}

static void merge_tess_eval(struct merged *m, const struct variant *variant,
			    const struct stage_set *set)
{
	struct ir_instr *has_vertex = if_lane_below(m, m->all_vertices.vertices);

	m->l.outputs = m->own_vertex;
	append_tess_eval(&m->l, variant, set, tessellated_id(m, m->lane_in_item),
			 ir_uint(&m->l.b, 0), m->own_vertex.slots);
	ir_end(&m->l.b, has_vertex);
	ir_emit(&m->l.b, IR_BARRIER);
}

static void set_geometry_sysvals(struct merged *m, const struct variant *variant,
				 const struct stage_set *set)
{
	struct lowering *l = &m->l;
	struct ir_builder *b = &l->b;
	ir_value number = m->item, instance;

	/* After tessellation, the primitive ID is the patch's. */
	if (variant->plan->has_tessellation)
		number = ir_extract(b, load_block(b, tessellated_id(m, ir_uint(b, 0))), 1);
	number = assembly_primitive(l, number, &instance);

	struct strip_place place = assembly_place(l, number);

	l->sysvals[IR_SYSVAL_PRIMITIVE_ID] = number;
	l->sysvals[IR_SYSVAL_INVOCATION_ID] = m->lane_in_item;
	l->sysvals[SYSVAL_FLAT_SLOTS] = ir_uint(b, set->flat_slots);
	l->sysvals[SYSVAL_FLAT_SLOTS + 1] = ir_uint(b, set->flat_slots >> 32);
	l->sysvals[SYSVAL_FIRST_PROVOKES] = ir_uint(b, variant->key.first_provokes);
	l->sysvals[SYSVAL_STRIP] = place.strip;
	l->sysvals[SYSVAL_OPENS_STRIP] = ir_u2u(b, ir_alu_imm(b, IR_IEQ, place.number, 0), 32);
	l->sysvals[SYSVAL_CLOSES_STRIP] = ir_u2u(
		b,
		ir_ieq(b, ir_iadd_imm(b, place.number, variant->params.rule.least), place.length),
		32);
}

bool build_geometry(struct variant *variant, const struct stage_set *set, struct error *error)
{
	const struct ir_shader *geometry = set->stages[IR_STAGE_GEOMETRY];
	bool follows_vertex = variant->plan->before_geometry == IR_STAGE_VERTEX;
	struct draw_params *params = &variant->params;
	struct merged m;
	struct lowering *l = &m.l;
	struct ir_builder *b = &l->b;

	if (follows_vertex && !prepare_vertex(variant, set, geometry->info.used.inputs, error))
		return false;

	kernel_begin(l, variant, &variant->geometry);
	params->gs_per_group =
		merged_begin(&m, load_draw_value(b, gs_primitives), geometry->info.used.inputs,
			     params->gs_corners_in, params->gs_invocations);
	if (follows_vertex)
		merge_vertex(&m, variant, set);
	else
		merge_tess_eval(&m, variant, set);

	struct ir_instr *is_invocation = if_lane_below(&m, params->gs_invocations);
	ir_value thread =
		ir_iadd(b, ir_imul_imm(b, m.item, params->gs_invocations), m.lane_in_item);

	l->inputs = m.all_vertices;
	set_geometry_sysvals(&m, variant, set);
	lowering_append(l, geometry, variant->gs_slots | CULL_SLOTS);
	lower_geometry_outputs(l, variant, thread, set->gs_cull_distances);
	ir_end(b, is_invocation);
	return lowering_finish(l, set->vm, CMD_SHADER_COMPUTE, NULL, error);
}

bool build_compute(struct variant *variant, const struct stage_set *set, struct error *error)
{
	const struct ir_shader *compute = set->stages[IR_STAGE_COMPUTE];
	struct lowering l;

	lowering_begin(&l, IR_STAGE_COMPUTE, &variant->key, &variant->compute);
	memcpy(l.b.shader->info.workgroup_size, compute->info.workgroup_size,
	       sizeof(compute->info.workgroup_size));
	l.b.shader->info.local_size_B = compute->info.local_size_B;
	for (unsigned i = 0; i < 3; i++)
		l.sysvals[IR_SYSVAL_WORKGROUP_COUNT_X + i] =
			load_push(&l.b, l.hardware,
				  (struct push){ .kind = PUSH_WORKGROUP_COUNT, .index = i });
	lowering_append(&l, compute, 0);
	return lowering_finish(&l, set->vm, CMD_SHADER_COMPUTE, NULL, error);
}
