/* SPDX-License-Identifier: MIT */
/*
 * Ends a render pass: the background program fills each tile, and end-of-tile stores it. These
 * rules are implied by Mesa (agx_bg_eot.c):
 *
 * - The hardware loads and stores depth, but not colour. The background program runs as a fragment
 *   shader on every pixel, and only end-of-tile writes a tile's colour to memory.
 * - End-of-tile stores a whole tile with one instruction, whose texture register holds a PBE
 *   descriptor.
 * - A partial render can stop any pass half way, so even one that clears needs a program to reload.
 * - A texel fetch still obeys sampler 0, so that program binds one.
 */
#include "cmd/render.h"
#include "pipeline/context.h"
#include "pipeline/lower/lower.h"

static ir_value background_colour(struct ir_builder *b, enum tile_program which, bool layered)
{
	ir_value parts[4];

	if (which == TILE_CLEAR) {
		for (unsigned c = 0; c < 4; c++)
			parts[c] = ir_uniform_reg(b, 2 * c, 32);
		return ir_vec(b, parts, 4);
	}
	parts[0] = ir_special_reg(b, IR_SPECIAL_GLOBAL_X);
	parts[1] = ir_special_reg(b, IR_SPECIAL_GLOBAL_X + 1);
	parts[2] = ir_special_reg(b, IR_SPECIAL_LAYER);
	return ir_emit(b, IR_TEXTURE, .bits = 32, .comps = 4, .mode = IR_TEX_FETCH,
		       .format = layered ? IR_DIM_2D_ARRAY : IR_DIM_2D,
		       .src = { ir_vec(b, parts, 2 + layered), ir_uint(b, 0) });
}

static bool build_tile_program(struct pipe_context *context, enum tile_program which, bool layered,
			       struct error *error)
{
	struct lowering l;
	struct ir_builder *b = &l.b;

	lowering_begin(&l, which == TILE_STORE ? IR_STAGE_COMPUTE : IR_STAGE_FRAGMENT, NULL,
		       &context->tile_programs[which][layered]);
	if (which == TILE_STORE) {
		ir_emit(b, IR_STORE_BLOCK, .format = IR_FORMAT_UNORM8,
			.mode = layered ? IR_DIM_2D_ARRAY : IR_DIM_2D,
			.src = { ir_uint(b, 0),
				 layered ? ir_special_reg(b, IR_SPECIAL_LAYER) : NULL });
	} else {
		b->shader->info.fragment.ignore_tile_order = true;
		ir_emit(b, IR_STORE_TILE, .format = IR_FORMAT_UNORM8,
			.src = { ir_uint(b, ALL_SAMPLES), background_colour(b, which, layered) });
	}
	return lowering_finish(&l, &context->vm, CMD_SHADER_TILE, NULL, error);
}

static bool bind_tile_program(struct pipe_context *context, enum tile_program which,
			      struct cmd_usc *usc, struct error *error)
{
	const struct batch *batch = &context->batch;
	const struct pipe_image *image = &batch->target.colour;
	bool layered = image->layers > 1;

	if (!context->tile_programs[which][layered].code &&
	    !build_tile_program(context, which, layered, error))
		return false;

	struct cmd_shader shader = context->tile_programs[which][layered].usc;

	if (which == TILE_CLEAR) {
		shader.uniforms[0] = (struct cmd_uniforms){
			.va = cmd_pool_upload(&context->data, batch->clear_colour,
					      sizeof(batch->clear_colour)),
			.size_halves = sizeof(batch->clear_colour) / 2,
		};
	} else if (which == TILE_LOAD) {
		struct g13_sampler_packed sampler = g13_sampler_encode(fetch_sampler);

		shader.textures = image_upload_texture(&context->data, image);
		shader.samplers = cmd_pool_upload(&context->data, &sampler, sizeof(sampler));
		shader.texture_count = shader.sampler_count = 1;
	} else {
		shader.textures = image_upload_pbe(&context->data, image);
		shader.texture_count = 1;
	}
	*usc = cmd_usc_build(&context->usc, &shader);
	return true;
}

bool pass_finish(struct pipe_context *context, struct drm_asahi_cmd_render *render,
		 struct error *error)
{
	struct batch *batch = &context->batch;

	if (!batch->vdm.cursor)
		cmd_vdm_begin(&batch->vdm);
	cmd_vdm_finish(&batch->vdm);

	struct cmd_pass pass = {
		.width_px = batch->target.colour.width_px,
		.height_px = batch->target.colour.height_px,
		.layers = batch->target.colour.layers,
		.vdm = batch->vdm.start.va,
		.scissors = cmd_pool_upload(&context->data, batch->scissors.items,
					    batch->scissors.count * G13_SCISSOR_SIZE_B),
		.depth_biases = cmd_pool_alloc(&context->data, G13_DEPTH_BIAS_SIZE_B).va,
		.clears_colour = batch->clears_colour,
		.depth = batch->target.depth->va,
		.depth_layer_B = target_depth_layer_B(&batch->target),
		.clears_depth = batch->clears_depth,
		.clear_depth = batch->clear_depth,
	};

	if (!bind_tile_program(context, batch->clears_colour ? TILE_CLEAR : TILE_LOAD,
			       &pass.background, error) ||
	    !bind_tile_program(context, TILE_LOAD, &pass.reload, error) ||
	    !bind_tile_program(context, TILE_STORE, &pass.end_of_tile, error))
		return false;
	*render = cmd_render_build(&pass);
	return true;
}
