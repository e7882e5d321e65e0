/* SPDX-License-Identifier: MIT */
/*
 * A draw's VDM and PPP state. These rules are implied by Mesa (agx_state.c):
 *
 * - The provoking vertex is set in three places: the VDM's assembly word, the PPP's cull record,
 *   and each flat varying's binding. The output size and primitive ID go to both the VDM and the
 *   PPP.
 * - Clipping is to 0 <= z <= w, so the viewport leaves z as it is.
 * - A scissor is an index into an array that the render command names.
 */
#include <math.h>

#include "cmd/ppp.h"
#include "pipeline/context.h"

#define MAX_LINE_WIDTH_PX 16 /* the field holds 1 to 256 sixteenths */

static unsigned edge_px(float edge, unsigned size_px)
{
	return (unsigned)fminf(fmaxf(edge, 0), (float)size_px);
}

/* The viewport does not clip, so a scissor does. */
static void emit_viewport(struct batch *batch, const struct pipe_state *state)
{
	const struct pipe_image *image = &state->target->colour;
	bool is_whole = state->viewport.width == 0;
	float x = is_whole ? 0 : state->viewport.x, y = is_whole ? 0 : state->viewport.y;
	float width = is_whole ? (float)image->width_px : state->viewport.width;
	float height = is_whole ? (float)image->height_px : state->viewport.height;
	struct g13_ppp_viewport viewport = {
		.translate_x = x + width / 2,
		.scale_x = width / 2,
		.translate_y = y + height / 2,
		.scale_y = height / 2,
		.scale_z = 1,
	};
	struct g13_scissor scissor = {
		.min_x = edge_px(x, image->width_px),
		.end_x = edge_px(ceilf(x + width), image->width_px),
		.min_y = edge_px(y, image->height_px),
		.end_y = edge_px(ceilf(y + height), image->height_px),
		.max_z = 1,
	};

	vec_push(&batch->scissors, g13_scissor_encode(scissor));
	cmd_ppp_viewport(&batch->vdm, &viewport, &scissor, batch->scissors.count - 1);
}

static unsigned provoking_vertex(const struct variant *variant)
{
	return variant->key.first_provokes ? 0 : 2;
}

static uint32_t upload_bindings(struct pipe_context *context, const struct variant *variant)
{
	const struct linkage *linkage = &variant->linkage;

	if (!linkage->bindings.count)
		return 0;

	struct cmd_ptr ptr =
		cmd_pool_alloc(&context->usc, G13_CF_HEADER_SIZE_B + linkage->bindings.count *
									     G13_CF_BINDING_SIZE_B);
	uint8_t *cursor = ptr.map;

	cmd_push_word(&cursor, g13_cf_header_encode(linkage->header).words[0]);
	vec_foreach(template, &linkage->bindings) {
		struct g13_cf_binding binding = *template;

		if (binding.shade_model == G13_SHADE_MODEL_FLAT_0 && !variant->key.first_provokes)
			binding.shade_model = G13_SHADE_MODEL_FLAT_2;
		cmd_push_word(&cursor, g13_cf_binding_encode(binding).words[0]);
	}
	return ptr.va - context->vm.usc_base;
}

static struct g13_ppp_face face_state(const struct pipe_state *state, const struct variant *variant)
{
	/* A program's own GS leaves no room for the passthrough, so the hardware outlines. */
	bool has_polygons = variant->rasterised == IR_PRIMITIVE_TRIANGLES;

	return (struct g13_ppp_face){
		.line_width_16ths =
			(uint32_t)(fminf(fmaxf(state->line_width, 1), MAX_LINE_WIDTH_PX) * 16),
		.polygon_mode = has_polygons ? variant->key.polygon_mode : G13_POLYGON_MODE_FILL,
		.no_depth_write = !state->depth_test || state->depth_read_only,
		.depth_func = state->depth_test ? state->depth_func : G13_ZS_FUNC_ALWAYS,
	};
}

void raster_emit_state(struct pipe_context *context, const struct pipe_state *state,
		       const struct variant *variant, const struct cmd_usc *vertex,
		       const struct cmd_usc *fragment)
{
	static const enum g13_object_type object_types[] = {
		[IR_PRIMITIVE_POINTS] = G13_OBJECT_TYPE_POINT_UV10,
		[IR_PRIMITIVE_LINES] = G13_OBJECT_TYPE_LINE,
		[IR_PRIMITIVE_TRIANGLES] = G13_OBJECT_TYPE_TRIANGLE,
	};
	const struct linkage *linkage = &variant->linkage;
	struct batch *batch = &context->batch;
	struct cmd_vertex_state vertex_state = {
		.usc = *vertex,
		.output_words = linkage->output_words,
		.assembly.provoking_vertex = provoking_vertex(variant),
		.assembly.unknown_4 = state->discard,
		.assembly.unknown_5 = state->discard,
		.assembly.generate_primitive_id = linkage->generates_primitive_id,
	};
	struct cmd_raster_state raster = {
		.face = face_state(state, variant),
		.object_type = object_types[variant->rasterised],
		.cull.front = state->cull_front,
		.cull.back = state->cull_back,
		.cull.provoking_vertex = provoking_vertex(variant),
		.cull.depth_clip = true,
		.cull.front_ccw = state->front_is_cw, /* the hardware sees row 0 as the top */
		.cull.discard = state->discard,
		.primitive_id = linkage->generates_primitive_id,
		.outputs = linkage->select,
		.varyings = linkage->counts,
		.output_words = linkage->output_words,
		.has_fragment_shader = variant->fragment.code,
		.fragment = *fragment,
		.cf_bindings = upload_bindings(context, variant),
		.cf_binding_count = linkage->bindings.count,
		.is_translucent = variant->is_translucent,
		.writes_sample_mask = variant->fragment.usc.writes_sample_mask,
		.writes_depth = variant->writes_depth,
		.needs_whole_quads = variant->needs_whole_quads,
	};

	if (!batch->vdm.cursor)
		cmd_vdm_begin(&batch->vdm);
	cmd_vdm_vertex_state(&batch->vdm, &vertex_state);
	emit_viewport(batch, state);
	cmd_ppp_raster(&batch->vdm, &raster);
	batch->writes_depth |= !raster.face.no_depth_write;
}
