/* SPDX-License-Identifier: MIT */
#include "pipeline/program.h"

#define MAX_GS_VERTICES 1024
#define MAX_GS_INVOCATIONS 32

static bool add_stage(struct pipe_program *program, const struct pipe_spirv *module,
		      struct error *error)
{
	struct ir_shader *shader = spirv_to_ir(module->words, module->word_count, NULL, error);

	if (!shader)
		return false;

	const struct ir_info *info = &shader->info;

	if (program->stages[info->stage]) {
		error_set(error, ERROR_INPUT, "there are two %s shaders",
			  ir_stage_name(info->stage));
		ir_shader_destroy(shader);
		return false;
	}
	program->stages[info->stage] = shader;
	program->uniforms[info->stage] = xcalloc(1, info->uniforms_size_B + 1);
	if (info->uniform_defaults)
		memcpy(program->uniforms[info->stage], info->uniform_defaults,
		       info->uniforms_size_B);
	return true;
}

/* SPIR-V lets either stage give each mode. Afterwards the TES has them, but for the TCS's own. */
static bool link_tessellation(struct ir_info *control, struct ir_info *eval, struct error *error)
{
	if (control) {
		eval->tess.domain = eval->tess.domain ?: control->tess.domain;
		eval->tess.spacing = eval->tess.spacing ?: control->tess.spacing;
		eval->tess.winding = eval->tess.winding ?: control->tess.winding;
		eval->tess.point_mode |= control->tess.point_mode;
		control->tess.output_vertices =
			control->tess.output_vertices ?: eval->tess.output_vertices;
		if (control->tess.output_vertices - 1 >= PIPE_MAX_PATCH_VERTICES)
			return error_set(error, ERROR_INPUT,
					 "a patch has %u output vertices; it must have 1 to %u",
					 control->tess.output_vertices, PIPE_MAX_PATCH_VERTICES);
	}
	eval->tess.spacing = eval->tess.spacing ?: IR_SPACING_EQUAL;
	return eval->tess.domain ||
	       error_set(error, ERROR_INPUT, "no shader says isolines, triangles or quads");
}

static bool check_geometry(const struct ir_shader *shader, struct error *error)
{
	const struct ir_info *info = &shader->info;

	if (!info->geometry.input || !info->geometry.output)
		return error_set(error, ERROR_INPUT,
				 "the geometry shader lacks an input or output primitive");
	if (info->geometry.max_vertices > MAX_GS_VERTICES ||
	    info->geometry.invocations > MAX_GS_INVOCATIONS)
		return error_set(
			error, ERROR_INPUT,
			"a geometry shader may have %u vertices and %u invocations at most",
			MAX_GS_VERTICES, MAX_GS_INVOCATIONS);
	ir_foreach(instr, shader) {
		if (instr->op == IR_EMIT_VERTEX && instr->base &&
		    info->geometry.output != IR_PRIMITIVE_POINTS)
			return error_set(error, ERROR_INPUT,
					 "only points can be emitted to stream %u", instr->base);
	}
	return true;
}

static bool check_compute(const struct pipe_program *program, struct error *error)
{
	const unsigned *size = program->stages[IR_STAGE_COMPUTE]->info.workgroup_size;
	double threads = (double)size[0] * size[1] * size[2];

	for (unsigned stage = 0; stage < IR_STAGE_COMPUTE; stage++) {
		if (program->stages[stage])
			return error_set(error, ERROR_INPUT,
					 "a compute shader cannot be linked with other stages");
	}
	if (threads < 1 || threads > COMPILER_MAX_THREADS)
		return error_set(error, ERROR_INPUT, "a workgroup must have 1 to %u invocations",
				 COMPILER_MAX_THREADS);
	return true;
}

static bool link_stages(struct pipe_program *program, struct error *error)
{
	struct ir_shader *control = program->stages[IR_STAGE_TESS_CONTROL];
	struct ir_shader *eval = program->stages[IR_STAGE_TESS_EVAL];
	struct ir_shader *geometry = program->stages[IR_STAGE_GEOMETRY];

	if (program->stages[IR_STAGE_COMPUTE])
		return check_compute(program, error);
	if (!program->stages[IR_STAGE_VERTEX])
		return error_set(error, ERROR_INPUT, "the program has no vertex shader");
	if (control && !eval)
		return error_set(error, ERROR_INPUT,
				 "a tessellation control shader needs an evaluation shader");
	return (!eval || link_tessellation(control ? &control->info : NULL, &eval->info, error)) &&
	       (!geometry || check_geometry(geometry, error)) &&
	       program_set_declared_xfb(program, error);
}

struct pipe_program *pipe_program_create(struct pipe_context *context,
					 const struct pipe_spirv *modules, unsigned count,
					 struct error *error)
{
	struct pipe_program *program = xcalloc(1, sizeof(*program));
	bool ok = true;

	program->context = context;
	for (unsigned i = 0; ok && i < count; i++)
		ok = !modules[i].word_count || add_stage(program, &modules[i], error);
	if (ok && link_stages(program, error))
		return program;
	pipe_program_destroy(program);
	return NULL;
}

void pipe_program_destroy(struct pipe_program *program)
{
	if (!program)
		return;
	program_drop_variants(program);
	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		if (program->stages[stage])
			ir_shader_destroy(program->stages[stage]);
		free(program->uniforms[stage]);
	}
	vec_free(&program->captured);
	vec_free(&program->element_bindings);
	free(program);
}

const struct ir_info *pipe_program_info(const struct pipe_program *program, enum ir_stage stage)
{
	return program->stages[stage] ? &program->stages[stage]->info : NULL;
}

const struct ir_info *program_last_info(const struct pipe_program *program)
{
	return pipe_program_info(program, IR_STAGE_GEOMETRY)          ?:
		       pipe_program_info(program, IR_STAGE_TESS_EVAL) ?:
		       pipe_program_info(program, IR_STAGE_VERTEX);
}
