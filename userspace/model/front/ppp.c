// SPDX-License-Identifier: MIT
#include "model/front/ppp.h"

static void update_side(struct worker *worker, struct ppp_side *side, uint64_t *at, bool face,
			bool object, bool stencil)
{
	if (face)
		side->face = mmu_take(worker, ppp_face, at);
	if (object)
		side->object = mmu_take(worker, ppp_object, at);
	if (stencil)
		side->stencil = mmu_take(worker, ppp_stencil, at);
}

/* Records that Mesa always leaves at zero. */
static void take_zeros(struct worker *worker, uint64_t *at, unsigned words, const char *name)
{
	while (words--)
		if (mmu_take_word(worker, at, name))
			worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
				     "a %s record that is not zero", name);
}

static void update_views(struct worker *worker, struct ppp *ppp, uint64_t *at,
			 const struct g13_ppp_header *has)
{
	for (unsigned i = 0; has->region_clip && i < has->viewport_count; i++)
		ppp->views[i].region = mmu_take(worker, ppp_region_clip, at);
	if (!has->viewport)
		return;

	take_zeros(worker, at, 1, "viewport control");
	ppp->view_count = has->viewport_count;
	for (unsigned i = 0; i < has->viewport_count; i++)
		ppp->views[i].viewport = mmu_take(worker, ppp_viewport, at);
}

bool ppp_update(struct worker *worker, struct ppp *ppp, uint64_t address, unsigned size_B)
{
	uint64_t at = address;
	struct g13_ppp_header has = mmu_take(worker, ppp_header, &at);

	if (has.control)
		ppp->control_words[0] = mmu_take_word(worker, &at, "ppp_control");
	if (has.control_2)
		ppp->control_words[1] = mmu_take_word(worker, &at, "ppp_control");
	update_side(worker, &ppp->sides[0], &at, has.front_face, has.front_object,
		    has.front_stencil);
	update_side(worker, &ppp->sides[1], &at, has.back_face, has.back_object, has.back_stencil);
	if (has.indices)
		ppp->indices = mmu_take(worker, ppp_indices, &at);
	update_views(worker, ppp, &at, &has);
	if (has.w_clamp)
		ppp->min_w = mmu_take(worker, ppp_w_clamp, &at).min_w;
	if (has.output_select)
		ppp->select = mmu_take(worker, ppp_output_select, &at);
	if (has.varyings_32)
		ppp->varyings = mmu_take(worker, ppp_varyings, &at);
	take_zeros(worker, &at, has.varyings_16, "16-bit varying count");
	if (has.cull)
		ppp->cull = mmu_take(worker, ppp_cull, &at);
	if (has.cull_2)
		ppp->cull_2 = mmu_take(worker, ppp_cull_2, &at);
	if (has.fragment_shader)
		ppp->fragment_shader = mmu_take(worker, ppp_fragment_shader, &at);
	if (has.occlusion)
		ppp->occlusion_index = mmu_take(worker, ppp_occlusion, &at).index;
	if (has.occlusion_2)
		(void)mmu_take(worker, ppp_occlusion_2, &at);
	take_zeros(worker, &at, has.output_unknown, "output_unknown");
	if (has.output_size)
		(void)mmu_take(worker, ppp_output_size, &at); /* the VDM state has it too */
	take_zeros(worker, &at, 2 * has.varyings_unknown, "varyings_unknown");

	if (at - address != size_B)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "the PPP update at %#llx has %u bytes of records, but declares %u",
			     (unsigned long long)address, (unsigned)(at - address), size_B);
	return has.fragment_shader;
}

static void resolve_view(struct worker *worker, struct ppp *ppp, unsigned index)
{
	const struct drm_asahi_cmd_render *command = worker->job->render;
	struct ppp_view *view = &ppp->views[index];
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

	uint64_t at =
		command->isp_scissor_base + (ppp->indices.scissor + index) * G13_SCISSOR_SIZE_B;
	struct g13_scissor scissor = mmu_take(worker, scissor, &at);

	view->box = box_intersect(view->box, (struct box){ scissor.min_x, scissor.min_y,
							   scissor.end_x, scissor.end_y });
	if (ppp->cull.depth_clamp) {
		view->min_z = scissor.min_z;
		view->max_z = scissor.max_z;
	}
}

void ppp_resolve(struct worker *worker, struct ppp *ppp)
{
	const struct g13_ppp_output_select *select = &ppp->select;
	uint32_t control = ppp->control_words[0] | ppp->control_words[1];

	if (!control || !ppp->view_count)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "a draw before any %s record",
			     control ? "viewport" : "ppp_control");

	ppp->control = mmu_unpack(worker, ppp_control, &control);
	for (unsigned i = 0; i < ppp->view_count; i++)
		resolve_view(worker, ppp, i);

	if (ppp->control.depth_bias) {
		uint64_t at = worker->job->render->isp_dbias_base +
			      ppp->indices.depth_bias * G13_DEPTH_BIAS_SIZE_B;

		ppp->depth_bias = mmu_take(worker, depth_bias, &at);
	}

	ppp->point_size_word =
		POSITION_WORDS + ppp->varyings.smooth + ppp->varyings.flat + ppp->varyings.linear;
	ppp->layer_word = ppp->point_size_word + select->point_size;
	ppp->clip_word = ppp->layer_word + (select->layer || select->viewport);
	ppp->vertex_words = ppp->clip_word + __builtin_popcount(select->clip_distances);
}
