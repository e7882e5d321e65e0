// SPDX-License-Identifier: MIT
/*
 * A PPP update is a header with a flag for each kind of record, and then the records that it
 * selects, in the order of their flags. What an update leaves out keeps its value. Region clips and
 * viewports repeat for each viewport. Scissors and depth bias are not in the update, which gives
 * indices into the command's arrays. Mesa implies all of this (src/asahi/lib/agx_ppp.h, decode.c).
 *
 * Assumed: the two control words are ORed. Mesa spreads the fields of one layout over both.
 */
#include "streams/ppp.h"

#define TAKE(flag, type, to)                                                                       \
	if (has.flag && !cursor->failed)                                                           \
	to stream_take_as(cursor, ppp_##type, #flag)

#define TAKE_ZEROS(flag, name, what, ...)                                                          \
	if (has.flag)                                                                              \
	stream_take_record(cursor, stream_words(RECORD_ZEROS, name, what, __VA_ARGS__), zeros)

struct g13_ppp_header ppp_take_update(struct stream_cursor *cursor, struct ppp *ppp)
{
	const struct g13_ppp_header has = stream_take(cursor, ppp_header);
	struct stream_record control = { "control", &g13_ppp_control_layout, RECORD_WORDS,
					 "ppp_control", .size_B = G13_PPP_CONTROL_SIZE_B };
	struct stream_record halves = { "varyings_16", &g13_ppp_varyings_layout, RECORD_ZEROS,
					"16-bit varying count", .size_B = G13_PPP_VARYINGS_SIZE_B };
	uint32_t zeros[2];

	if (has.control) {
		ppp->control_addresses[0] = cursor->at;
		stream_take_record(cursor, control, &ppp->control_words[0]);
	}
	control.name = "control_2";
	if (has.control_2) {
		ppp->control_addresses[1] = cursor->at;
		stream_take_record(cursor, control, &ppp->control_words[1]);
	}
	TAKE(front_face, face, ppp->sides[0].face =);
	TAKE(front_object, object, ppp->sides[0].object =);
	TAKE(front_stencil, stencil, ppp->sides[0].stencil =);
	TAKE(back_face, face, ppp->sides[1].face =);
	TAKE(back_object, object, ppp->sides[1].object =);
	TAKE(back_stencil, stencil, ppp->sides[1].stencil =);
	if (has.indices && !cursor->failed)
		ppp->indices = stream_take(cursor, ppp_indices);
	for (unsigned i = 0; i < has.viewport_count; i++)
		TAKE(region_clip, region_clip, ppp->views[i].region =);
	TAKE_ZEROS(viewport, "viewport_control", "viewport control", "word");
	for (unsigned i = 0; i < has.viewport_count; i++)
		TAKE(viewport, viewport, ppp->views[i].viewport =);
	TAKE(w_clamp, w_clamp, ppp->min_w =).min_w;
	TAKE(output_select, output_select, ppp->select =);
	TAKE(varyings_32, varyings, ppp->varyings =);
	if (has.varyings_16)
		stream_take_record(cursor, halves, zeros);
	TAKE(cull, cull, ppp->cull =);
	TAKE(cull_2, cull_2, ppp->cull_2 =);
	if (has.fragment_shader)
		ppp->fragment_shader = stream_take(cursor, ppp_fragment_shader);
	TAKE(occlusion, occlusion, ppp->occlusion_index =).index;
	TAKE(occlusion_2, occlusion_2, (void));
	TAKE_ZEROS(output_unknown, "output_unknown", "output_unknown", "word");
	TAKE(output_size, output_size, ppp->output_words =).words;
	TAKE_ZEROS(varyings_unknown, "varyings_unknown", "varyings_unknown", "first", "second");

	if (has.control || has.control_2 || has.fragment_shader)
		ppp->has_shader_with_control =
			has.fragment_shader && (has.control || has.control_2);
	if (has.viewport && !cursor->failed)
		ppp->view_count = has.viewport_count;
	return has;
}

/* The viewport itself does not clip, so Mesa always scissors to it. */
static void resolve_view(struct stream_cursor *scissors, const struct ppp *ppp,
			 struct ppp_view *view, const struct drm_asahi_cmd_render *command)
{
	const struct g13_ppp_region_clip *region = &view->region;

	view->box = (struct box){ 0, 0, command->width_px, command->height_px };
	view->min_z = 0;
	view->max_z = 1;
	if (region->enable)
		view->box =
			box_intersect(view->box, (struct box){ region->min_x * REGION_UNIT_PX,
							       region->min_y * REGION_UNIT_PX,
							       region->end_x * REGION_UNIT_PX,
							       region->end_y * REGION_UNIT_PX });
	if (!ppp->control.scissor)
		return;

	struct g13_scissor scissor = stream_take(scissors, scissor);

	view->box = box_intersect(view->box, (struct box){ scissor.min_x, scissor.min_y,
							   scissor.end_x, scissor.end_y });
	if (ppp->cull.depth_clamp) {
		view->min_z = scissor.min_z;
		view->max_z = scissor.max_z;
	}
}

void ppp_resolve(struct stream_reader *reader, struct ppp *ppp,
		 const struct drm_asahi_cmd_render *command)
{
	const struct g13_ppp_output_select *select = &ppp->select;
	struct stream_cursor scissors = { reader, command->isp_scissor_base, false };
	struct stream_cursor bias = { reader, command->isp_dbias_base, false };
	uint32_t control = ppp->control_words[0] | ppp->control_words[1];

	scissors.at += ppp->indices.scissor * G13_SCISSOR_SIZE_B;
	bias.at += ppp->indices.depth_bias * G13_DEPTH_BIAS_SIZE_B;
	(void)g13_ppp_control_unpack(&control, &ppp->control);
	for (unsigned i = 0; i < ppp->view_count; i++)
		resolve_view(&scissors, ppp, &ppp->views[i], command);
	if (ppp->control.depth_bias)
		ppp->depth_bias = stream_take(&bias, depth_bias);

	/* The order of a vertex's outputs is that of enum uvs_group in Mesa's lib/agx_uvs.h. */
	ppp->point_size_word =
		POSITION_WORDS + ppp->varyings.smooth + ppp->varyings.flat + ppp->varyings.linear;
	ppp->layer_word = ppp->point_size_word + select->point_size;
	ppp->clip_word = ppp->layer_word + (select->layer || select->viewport);
	ppp->vertex_words = ppp->clip_word + __builtin_popcount(select->clip_distances);
}
