// SPDX-License-Identifier: MIT
/*
 * The VDM (vertex data master) runs the geometry of a render command: a draw for each Index List.
 *
 * - State blocks and PPP updates change only the words that they hold, and the rest lasts from draw
 *   to draw (implied by Mesa's agx_state.c, which emits only what is dirty).
 * - A vertex shader's uniforms are read, and its preshader runs, at the first draw after its State
 *   block or after a Barrier that invalidates the USC cache (assumed).
 * - Vertices are shaded even when nothing is rasterised, since a vertex shader may write memory
 *   (assumed).
 * - An Index List with no vertices or no instances draws nothing (implied by Mesa's
 * libagx/draws.cl, which turns any indirect draw into a direct one to make its indices robust).
 */
#include "model/front/stream.h"
#include "model/raster/render.h"

struct vdm {
	struct stream stream;
	struct worker *worker;
	struct render *render;

	struct vdm_state state;
	bool has_counts, has_pipeline;
	struct ppp ppp;

	/* Made for the first draw after the state that they follow from changes. */
	const struct shader *vertex_shader;
	const struct ppp *resolved_ppp;
	struct fragment_program *fragment;
};

static void take_state(struct vdm *vdm)
{
	const struct g13_vdm_state *has = &vdm->stream.state;

	if (!vdm_take_state(&vdm->stream, &vdm->state))
		worker_fault(vdm->worker, MODEL_FAULT_UNIMPLEMENTED, "tessellation state");
	vdm->has_counts |= has->has_counts;
	vdm->has_pipeline |= has->has_pipeline;
	if (has->has_counts || has->has_pipeline)
		vdm->vertex_shader = NULL;
}

static void take_ppp_update(struct vdm *vdm, struct g13_vdm_ppp_state block)
{
	struct stream_cursor cursor = mmu_cursor(vdm->worker, block.address);

	if (ppp_take_update(&cursor, &vdm->ppp).fragment_shader)
		vdm->fragment = NULL;
	vdm->resolved_ppp = NULL;
	if (cursor.at - block.address != block.size_B)
		worker_fault(vdm->worker, MODEL_FAULT_BAD_WORD,
			     "the PPP update at %#llx has %u bytes of records, but declares %u",
			     (unsigned long long)block.address,
			     (unsigned)(cursor.at - block.address), block.size_B);
}

static struct index_list take_index_list(struct vdm *vdm)
{
	struct index_list list = { vdm->stream.index_list,
				   .restart_index = vdm->state.restart_index };

	if (list.flags.has_unknown_pair || list.flags.has_unknown_word)
		worker_fault(vdm->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "an Index List with its unknown words");
	if (!list.flags.has_count && !list.flags.has_indirect)
		worker_fault(vdm->worker, MODEL_FAULT_BAD_WORD, "an Index List with no count");

	list.words = vdm_take_index_list(&vdm->stream.cursor, &list.flags);
	return list;
}

static const struct ppp *resolve_ppp(struct worker *worker, struct ppp *ppp)
{
	uint32_t control = ppp->control_words[0] | ppp->control_words[1];

	if (!control || !ppp->view_count)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "a draw before any %s record",
			     control ? "viewport" : "ppp_control");
	(void)mmu_unpack(worker, ppp_control, &control);
	ppp_resolve(&worker->reader, ppp, worker->job->render);

	return worker_new(worker, *ppp);
}

static void bind_state(struct vdm *vdm, struct draw *draw)
{
	struct worker *worker = vdm->worker;
	struct shader_request request = shader_request_from(MODEL_STAGE_VERTEX, vdm->state.counts,
							    vdm->state.pipeline.offset);

	if (!vdm->has_counts || !vdm->has_pipeline)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "a draw before any vertex shader is set");
	if (!vdm->vertex_shader)
		vdm->vertex_shader = shader_load(worker, NULL, request);
	draw->vertex_shader = vdm->vertex_shader;

	draw->vertex_words = vdm->state.outputs.count;
	draw->vertex_words_again = vdm->state.outputs.count_again;
	draw->assembly = vdm->state.assembly;

	if (vdm->ppp.cull.discard || vdm->ppp.cull_2.discard)
		return;

	if (!vdm->resolved_ppp)
		vdm->resolved_ppp = resolve_ppp(worker, &vdm->ppp);
	if (!vdm->fragment)
		vdm->fragment = worker_new(worker, (struct fragment_program){ 0 });
	if (draw->vertex_words < vdm->ppp.vertex_words)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "vertices have %u words, but the PPP state selects %u",
			     draw->vertex_words, vdm->ppp.vertex_words);
	draw->ppp = vdm->resolved_ppp;
	draw->fragment = vdm->fragment;
}

static void take_draw(struct vdm *vdm)
{
	struct worker *worker = vdm->worker;
	struct render *render = vdm->render;
	struct index_list list = take_index_list(vdm);
	struct draw *draw = worker_new(worker, (struct draw){ .site = worker->site });

	*render->last_draw = draw;
	render->last_draw = &draw->next;
	if (!list.words.count || !list.words.instances)
		return;

	draw->corners = list.flags.primitive == G13_PRIMITIVE_POINTS    ? 1 :
			list.flags.primitive <= G13_PRIMITIVE_LINE_LOOP ? 2 :
									  3;
	bind_state(vdm, draw);
	observe(worker, EVENT_DRAW, .shader = draw->vertex_shader, .draw = draw, .ppp = &vdm->ppp);

	/* Draws are shaded side by side, unless one may write what another reads. */
	bool writes = draw->vertex_shader->program->writes_memory;

	if (writes)
		vertex_flush(worker, render);
	assembly_run(worker, render, draw, &list);
	if (writes)
		vertex_flush(worker, render);
}

void vdm_run(struct worker *worker, struct render *render)
{
	struct vdm vdm = { front_open(worker, render->command->vdm_ctrl_stream_base), worker,
			   .render = render };

	while (front_next(&vdm.stream)) {
		if (vdm.stream.block == BLOCK_PPP_STATE)
			take_ppp_update(&vdm, vdm.stream.ppp_state);
		else if (vdm.stream.block == BLOCK_STATE)
			take_state(&vdm);
		else if (vdm.stream.block == BLOCK_INDEX_LIST)
			take_draw(&vdm);
		else if (vdm.stream.block == BLOCK_BARRIER && vdm.stream.vdm_barrier.invalidate_usc)
			vdm.vertex_shader =
				NULL; /* its uniforms are read again, and its preshader runs */
		else if (vdm.stream.block == BLOCK_TESSELLATE)
			worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "the Tessellate block");
	}
	vertex_flush(worker, render);
}
