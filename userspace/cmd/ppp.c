/* SPDX-License-Identifier: MIT */
/*
 * The rasteriser's state. These rules are implied by Mesa (agx_ppp.h, agx_state.c):
 *
 * - An update is a header, then the records that it selects, in the order of its bits. Records have
 *   no tags, so one that is missing or out of order shifts all the rest.
 * - State lasts until it is replaced, so a pass sets every record that it relies on.
 * - Fragment control comes twice, and so does the depth state, in a face and in its object record.
 *   Both depth functions must pass, and depth is written if either allows it.
 * - Triangles may share a quad of lanes, unless merging is turned off. It must be for points,
 *   lines, and shaders that take derivatives or write memory.
 */
#include "cmd/ppp.h"

#define UPDATE_MAX_B 128
#define REGION_PX 32 /* the region clip's unit */
#define MIN_W 1e-10f /* Mesa's value */

#define push_fields(cursor, name, fields)                                                          \
	(g13_##name##_pack(*(cursor), fields), *(cursor) += g13_##name##_layout.size_B)

void cmd_ppp_initial_state(struct cmd_stream *vdm)
{
	uint8_t records[UPDATE_MAX_B], *cursor = records;

	cmd_push(&cursor, ppp_header, .w_clamp = true, .occlusion_2 = true, .output_unknown = true,
		 .varyings_unknown = true);
	cmd_push(&cursor, ppp_w_clamp, .min_w = MIN_W);
	cmd_push(&cursor, ppp_occlusion_2);
	cmd_push_word(&cursor, 0); /* output_unknown */
	cmd_push_word(&cursor, 0); /* varyings_unknown */
	cmd_push_word(&cursor, 0);
	cmd_vdm_ppp(vdm, records, cursor - records);
}

void cmd_ppp_viewport(struct cmd_stream *vdm, const struct g13_ppp_viewport *viewport,
		      const struct g13_scissor *scissor, unsigned scissor_index)
{
	uint8_t records[UPDATE_MAX_B], *cursor = records;

	cmd_push(&cursor, ppp_header, .indices = true, .region_clip = true, .viewport = true,
		 .viewport_count = 1);
	cmd_push(&cursor, ppp_indices, .scissor = scissor_index);

	/* An end of 0 packs as 1, the least that the field holds. The scissor does the rest. */
	cmd_push(&cursor, ppp_region_clip, .enable = true, .min_x = scissor->min_x / REGION_PX,
		 .min_y = scissor->min_y / REGION_PX,
		 .end_x = DIV_ROUND_UP(scissor->end_x, REGION_PX),
		 .end_y = DIV_ROUND_UP(scissor->end_y, REGION_PX));
	cmd_push_word(&cursor, 0); /* viewport control */
	push_fields(&cursor, ppp_viewport, *viewport);
	cmd_vdm_ppp(vdm, records, cursor - records);
}

/*
 * The pass type tells hidden-surface removal what it may skip. Blending needs a translucent pass,
 * or what lies behind is never shaded. Discard needs punch-through, in which the shader runs the
 * depth test. Both are implied by Mesa.
 */
static enum g13_pass_type pass_type(const struct cmd_raster_state *state)
{
	if (state->writes_sample_mask)
		return state->is_translucent ? G13_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH :
					       G13_PASS_TYPE_PUNCH_THROUGH;
	return state->is_translucent ? G13_PASS_TYPE_TRANSLUCENT : G13_PASS_TYPE_OPAQUE;
}

/* The object record passes everything and writes nothing, which leaves the face to decide. */
static void push_face(uint8_t **cursor, const struct cmd_raster_state *state)
{
	push_fields(cursor, ppp_face, state->face);
	cmd_push(cursor, ppp_object, .no_depth_write = true, .depth_func = G13_ZS_FUNC_ALWAYS,
		 .conservative_depth = state->writes_depth ? G13_CONSERVATIVE_DEPTH_ANY :
							     G13_CONSERVATIVE_DEPTH_UNCHANGED,
		 .object_type = state->object_type);
	cmd_push(cursor, ppp_stencil, .read_mask = UINT8_MAX, .write_mask = UINT8_MAX,
		 .func = G13_ZS_FUNC_ALWAYS);
}

void cmd_ppp_raster(struct cmd_stream *vdm, const struct cmd_raster_state *state)
{
	const struct g13_shader_counts *counts = &state->fragment.counts;
	uint8_t records[UPDATE_MAX_B], *cursor = records;

	cmd_push(&cursor, ppp_header, .control = true, .control_2 = true, .front_face = true,
		 .front_object = true, .front_stencil = true, .back_face = true,
		 .back_object = true, .back_stencil = true, .output_select = true,
		 .varyings_32 = true, .varyings_16 = true, .cull = true, .cull_2 = true,
		 .fragment_shader = state->has_fragment_shader, .occlusion = true,
		 .output_size = true);
	cmd_push(&cursor, ppp_control, .scissor = true,
		 .no_triangle_merging = state->object_type != G13_OBJECT_TYPE_TRIANGLE);

	/* Mesa found that the hardware does not always obey cull.discard alone. */
	cmd_push(&cursor, ppp_control,
		 .no_tag_write = !state->has_fragment_shader || state->cull.discard,
		 .no_triangle_merging = state->needs_whole_quads, .pass_type = pass_type(state));
	push_face(&cursor, state);
	push_face(&cursor, state);
	push_fields(&cursor, ppp_output_select, state->outputs);
	push_fields(&cursor, ppp_varyings, state->varyings);
	cmd_push(&cursor, ppp_varyings);
	push_fields(&cursor, ppp_cull, state->cull);
	cmd_push(&cursor, ppp_cull_2, .clamp_w = true, .primitive_id = state->primitive_id);

	/* The rule for unknown_96 is Mesa's, which calls it a guess. */
	if (state->has_fragment_shader)
		cmd_push(&cursor, ppp_fragment_shader, .uniform_halves = counts->uniform_halves,
			 .preshader_halves = counts->preshader_halves,
			 .texture_count = counts->texture_count, .samplers = counts->samplers,
			 .cf_binding_count = state->cf_binding_count,
			 .pipeline = state->fragment.offset, .cf_bindings = state->cf_bindings,
			 .unknown_96 = counts->texture_count >= 4);
	cmd_push(&cursor, ppp_occlusion);
	cmd_push(&cursor, ppp_output_size, .words = state->output_words);
	cmd_vdm_ppp(vdm, records, cursor - records);
}
