/* SPDX-License-Identifier: MIT */
/* Chooses the stages that a program runs under one key, and has them built. */
#include "pipeline/context.h"
#include "pipeline/lower/lower.h"

#define LEVEL_SLOTS (BIT(IR_PATCH_SLOT_OUTER) | BIT(IR_PATCH_SLOT_INNER))
#define CLIP_SLOTS (UINT64_C(3) << IR_SLOT_CLIP_DISTANCE)

/* Room for so few costs less than an atomic for each. No passthrough GS emits more. */
#define MAX_VERTICES_SET_ASIDE 8

static void set_generated(struct stage_set *set, struct ir_shader *shader)
{
	set->stages[shader->info.stage] = set->generated[shader->info.stage] = shader;
}

/* Gives the topology of the tessellator's output. */
static enum pipe_topology plan_tessellation(struct variant *variant, struct stage_set *set)
{
	const struct ir_info *eval = &set->stages[IR_STAGE_TESS_EVAL]->info;
	struct draw_params *params = &variant->params;

	if (!set->stages[IR_STAGE_TESS_CONTROL])
		set_generated(set, generate_default_control(eval->used.inputs,
							    variant->key.patch_vertices));

	const struct ir_info *control = &set->stages[IR_STAGE_TESS_CONTROL]->info;

	set->control_slots = control->used.outputs | control->used.outputs_read | eval->used.inputs;
	set->patch_slots = control->used.patch_outputs | control->used.patch_outputs_read |
			   eval->used.patch_inputs | LEVEL_SLOTS;
	params->rule.least = params->rule.step = variant->key.patch_vertices;
	params->patch_B = params->tess.levels_stride_B =
		record_size_B(set->patch_slots) +
		control->tess.output_vertices * record_size_B(set->control_slots);

	variant->domain = TESS_ISOLINES + (eval->tess.domain - IR_DOMAIN_ISOLINES);
	params->tess.spacing = TESS_EQUAL + (eval->tess.spacing - IR_SPACING_EQUAL);
	if (eval->tess.point_mode) {
		params->tess.output = TESS_POINTS;
		return PIPE_POINTS;
	}
	if (variant->domain == TESS_ISOLINES) {
		params->tess.output = TESS_LINES;
		return PIPE_LINES;
	}

	/* OpenGL's v axis points up, and D3D's down. */
	params->tess.output = eval->tess.winding == IR_WINDING_CW ? TESS_CCW : TESS_CW;
	return PIPE_TRIANGLES;
}

static void add_edge_flag_output(struct stage_set *set)
{
	struct ir_shader *vertex = ir_shader_clone(set->stages[IR_STAGE_VERTEX]);
	struct ir_builder b = ir_at_end(vertex);

	generated_store(
		&b, NULL, IR_SLOT_EDGE_FLAG * SLOT_WORDS,
		generated_load(&b, NULL, (IR_SLOT_USER + EDGE_FLAG_ATTRIBUTE) * SLOT_WORDS));
	set_generated(set, vertex);
}

static bool passthrough_outlines(const struct variant_key *key, const struct stage_set *set,
				 enum pipe_topology topology)
{
	return key->polygon_mode != G13_POLYGON_MODE_FILL && !set->stages[IR_STAGE_GEOMETRY] &&
	       topology_info(topology)->drawn_as == IR_PRIMITIVE_TRIANGLES;
}

/*
 * The lines of an outline and the triangles of a quad know nothing of their polygon, so the
 * passthrough tests its cull distances. It cannot where the culled ones must still be captured.
 */
static bool passthrough_culls(const struct variant_key *key, const struct stage_set *set,
			      enum pipe_topology topology)
{
	return passthrough_outlines(key, set, topology) ||
	       (topology_is_cut_up(topology) && !key->captures);
}

static void add_passthrough(struct variant *variant, struct stage_set *set,
			    const struct ir_info *last, enum pipe_topology topology, uint64_t slots)
{
	const struct variant_key *key = &variant->key;
	struct passthrough options = {
		.topology = topology,
		.slots = slots & last->used.outputs,
		.mode = passthrough_outlines(key, set, topology) ? key->polygon_mode :
								   G13_POLYGON_MODE_FILL,
		.edge_flags = key->edge_flags,
		.cull_front = key->cull_front,
		.cull_back = key->cull_back,
		.front_is_cw = key->front_is_cw,
		.cull_distances = passthrough_culls(key, set, topology) ? last->cull_distances : 0,
	};

	set_generated(set, generate_passthrough(&options));
	set->generated[IR_STAGE_GEOMETRY]->info.clip_distances = last->clip_distances;
	if (key->edge_flags)
		add_edge_flag_output(set);

	uint64_t inputs = set->stages[IR_STAGE_GEOMETRY]->info.used.inputs;

	if (inputs & BIT(MEASURES_SLOT)) {
		variant->params.measures_B = record_offset_B(inputs, MEASURES_SLOT * SLOT_WORDS);
		variant->params.cull_B =
			record_offset_B(inputs, IR_SLOT_CULL_DISTANCE * SLOT_WORDS);
		variant->params.cull_distances = options.cull_distances;
	}
}

static bool plan_geometry(struct variant *variant, struct stage_set *set,
			  const struct pipe_program *program, enum pipe_topology topology,
			  struct error *error)
{
	const struct topology_info *input = topology_info(topology);
	struct draw_params *params = &variant->params;
	uint64_t slots = set->rasterised_slots;

	vec_foreach(captured, &program->captured)
		slots |= variant->key.captures ? BIT(captured->word / SLOT_WORDS) : 0;
	if (!set->stages[IR_STAGE_GEOMETRY])
		add_passthrough(variant, set, program_last_info(program), topology, slots);

	const struct ir_shader *shader = set->stages[IR_STAGE_GEOMETRY];
	const struct ir_info *geometry = &shader->info;

	if (geometry->geometry.input != input->gs_input)
		return error_set(error, ERROR_INPUT, "the geometry shader does not take %s",
				 input->name);

	variant->gs_slots = slots & geometry->used.outputs;
	variant->rasterised = geometry->geometry.output;
	params->gs_vertex_B = record_size_B(variant->gs_slots) + sizeof(struct gs_vertex_end);
	params->gs_max_vertices = geometry->geometry.max_vertices;
	if (params->gs_max_vertices <= MAX_VERTICES_SET_ASIDE)
		params->gs_room_B = params->gs_max_vertices * params->gs_vertex_B;
	params->gs_invocations = MAX(geometry->geometry.invocations, 1);
	params->gs_corners_in = input->corners;
	params->gs_corners_out = topology_info(topology_of_list(variant->rasterised))->corners;
	params->first_provokes = variant->key.first_provokes;
	params->gs_streams = 1;
	ir_foreach(instr, shader) {
		if (instr->op == IR_EMIT_VERTEX && variant->key.captures)
			params->gs_streams =
				MAX(params->gs_streams, instr->base % DRAW_STREAMS + 1);
	}
	return true;
}

static void plan_rasteriser(const struct variant_key *key, struct stage_set *set, bool outlines)
{
	if (key->discard)
		set->stages[IR_STAGE_FRAGMENT] = NULL;
	else if (outlines && set->stages[IR_STAGE_FRAGMENT])
		set_generated(set, generate_outline_fragment(set->stages[IR_STAGE_FRAGMENT]));
	else if (set->cull_distances)
		set_generated(
			set, generate_culling(set->stages[IR_STAGE_FRAGMENT], set->cull_distances));

	set->rasterised_slots = BIT(IR_SLOT_POSITION) | (key->clip_distances ? CLIP_SLOTS : 0) |
				(set->cull_distances ? CULL_SLOTS : 0) |
				(key->program_point_size ? BIT(IR_SLOT_POINT_SIZE) : 0) |
				(key->layered ? BIT(IR_SLOT_LAYER) : 0);
	if (set->stages[IR_STAGE_FRAGMENT]) {
		const struct ir_usage *used = &set->stages[IR_STAGE_FRAGMENT]->info.used;

		set->flat_slots = used->flat_inputs;
		set->rasterised_slots |= used->inputs;
		if (used->sysvals & BIT(IR_SYSVAL_PRIMITIVE_ID))
			set->rasterised_slots |= BIT(IR_SLOT_PRIMITIVE_ID);
	}
}

static bool needs_passthrough(const struct variant_key *key, const struct stage_set *set,
			      enum pipe_topology topology)
{
	const struct topology_info *info = topology_info(topology);

	/* The hardware starts a fan's triangles with the hub, which must not provoke. */
	if (topology == PIPE_TRIANGLE_FAN && key->first_provokes && set->flat_slots)
		return true;
	return !info->in_hardware || key->captures || passthrough_outlines(key, set, topology);
}

static bool build_graphics(struct variant *variant, struct stage_set *set,
			   const struct pipe_program *program, struct error *error)
{
	const struct variant_key *key = &variant->key;
	bool tessellates = set->stages[IR_STAGE_TESS_EVAL];

	variant->params.rule = topology_info(key->topology)->rule;

	enum pipe_topology topology = tessellates ? plan_tessellation(variant, set) : key->topology;
	bool outlines = passthrough_outlines(key, set, topology);

	if (set->stages[IR_STAGE_GEOMETRY] && !key->captures)
		set->gs_cull_distances = program_last_info(program)->cull_distances;
	else if (!passthrough_culls(key, set, topology))
		set->cull_distances = program_last_info(program)->cull_distances;
	plan_rasteriser(key, set, outlines);

	bool has_geometry = set->stages[IR_STAGE_GEOMETRY] || needs_passthrough(key, set, topology);

	variant->plan = stage_plan_find(tessellates, has_geometry);
	variant->rasterised = topology_info(topology)->drawn_as;
	return (!has_geometry || plan_geometry(variant, set, program, topology, error)) &&
	       (!tessellates || build_control(variant, set, error)) &&
	       (!has_geometry || build_geometry(variant, set, error)) &&
	       build_fragment(variant, set, error) && build_vertex(variant, set, error);
}

#define VARIANT_SHADERS(v)                                                                         \
	{                                                                                          \
		&(v)->unmerged_vertex, &(v)->control, &(v)->geometry, &(v)->vertex,                \
			&(v)->fragment, &(v)->compute                                              \
	}

struct pipe_code_size pipe_program_code_size(const struct pipe_program *program)
{
	struct pipe_code_size size = { 0 };

	vec_foreach(variant, &program->variants) {
		const struct hardware_shader *shaders[] = VARIANT_SHADERS(*variant);

		for (unsigned i = 0; i < ARRAY_SIZE(shaders); i++) {
			size.shaders += shaders[i]->code != NULL;
			size.instructions += shaders[i]->instructions;
			size.register_halves =
				MAX(size.register_halves, shaders[i]->usc.register_halves);
		}
	}
	return size;
}

static void variant_destroy(struct pipe_context *context, struct variant *variant)
{
	struct hardware_shader *shaders[] = VARIANT_SHADERS(variant);

	for (unsigned i = 0; i < ARRAY_SIZE(shaders); i++) {
		pipe_buffer_destroy(context, shaders[i]->code);
		vec_free(&shaders[i]->pushes);
		vec_free(&shaders[i]->textures);
	}
	vec_free(&variant->linkage.varyings);
	vec_free(&variant->linkage.bindings);
	free(variant);
}

const struct variant *program_variant(struct pipe_program *program, const struct variant_key *key,
				      struct error *error)
{
	vec_foreach(old, &program->variants) {
		if (!memcmp(&(*old)->key, key, sizeof(*key)))
			return *old;
	}

	struct variant *variant = xcalloc(1, sizeof(*variant));
	struct stage_set set = { .vm = &program->context->vm };

	variant->key = *key;
	memcpy(set.stages, program->stages, sizeof(set.stages));

	bool ok = set.stages[IR_STAGE_COMPUTE] ? build_compute(variant, &set, error) :
						 build_graphics(variant, &set, program, error);

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		if (set.generated[stage])
			ir_shader_destroy(set.generated[stage]);
	}
	if (ok)
		return *vec_push(&program->variants, variant);
	variant_destroy(program->context, variant);
	return NULL;
}

void program_drop_variants(struct pipe_program *program)
{
	vec_foreach(variant, &program->variants)
		variant_destroy(program->context, *variant);
	vec_free(&program->variants);
}
