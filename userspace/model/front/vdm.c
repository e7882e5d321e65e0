// SPDX-License-Identifier: MIT
/* The vertex control stream. */
#include "model/front/stream.h"
#include "model/raster/render.h"
#include "observers/check/state.h"

#define STATE_ALIGNMENT_B 8

struct vdm {
	struct stream stream;
	struct render *render;

	uint32_t restart_index;
	struct g13_shader_counts counts;
	uint32_t pipeline;
	bool has_counts, has_pipeline;
	unsigned vertex_words, provoking_vertex;
	struct ppp ppp;
	bool has_rasterised;

	/* Made for the first draw after the state that they follow from changes. */
	const struct shader *vertex_shader;
	const struct ppp *resolved_ppp;
	struct fragment_program *fragment;
};

static void take_state(struct vdm *vdm)
{
	struct stream *stream = &vdm->stream;
	uint64_t start = stream->at;
	struct g13_vdm_state state = stream_take(stream, vdm_state);

	if (state.has_tessellation || state.has_tessellation_scale)
		worker_fault(stream->worker, MODEL_FAULT_UNIMPLEMENTED, "tessellation state");

	if (state.has_restart_index)
		vdm->restart_index = mmu_take_word(stream->worker, &stream->at, "restart index");
	if (state.has_counts)
		vdm->counts = stream_take(stream, shader_counts);
	if (state.has_pipeline)
		vdm->pipeline = stream_take(stream, usc_pointer).offset;
	if (state.has_outputs)
		vdm->vertex_words = stream_take(stream, vdm_outputs).count;
	if (state.has_assembly)
		vdm->provoking_vertex = stream_take(stream, vdm_assembly).provoking_vertex;
	stream->at = start + ALIGN_UP(stream->at - start, STATE_ALIGNMENT_B);

	vdm->has_counts |= state.has_counts;
	vdm->has_pipeline |= state.has_pipeline;
	if (state.has_counts || state.has_pipeline)
		vdm->vertex_shader = NULL;
}

static void take_ppp_state(struct vdm *vdm)
{
	struct g13_vdm_ppp_state state = stream_take(&vdm->stream, vdm_ppp_state);

	if (ppp_update(vdm->stream.worker, &vdm->ppp, state.address, state.size_B))
		vdm->fragment = NULL;
	vdm->resolved_ppp = NULL;
}

static void read_indirect(struct worker *worker, struct index_list *list, uint64_t at)
{
	list->count = mmu_take_word(worker, &at, "indirect draw");
	list->instances = mmu_take_word(worker, &at, "indirect draw");
	if (list->indexed)
		list->first_index = mmu_take_word(worker, &at, "indirect draw");
	list->start = mmu_take_word(worker, &at, "indirect draw");
}

static struct index_list take_index_list(struct vdm *vdm)
{
	struct stream *stream = &vdm->stream;
	struct worker *worker = stream->worker;
	struct g13_vdm_index_list word = stream_take(stream, vdm_index_list);
	struct index_list list = {
		.primitive = word.primitive,
		.instances = 1,
		.indexed = word.has_buffer,
		.restart = word.restart,
		.restart_index = vdm->restart_index,
		.buffer_B = UINT64_MAX,
		.index_B = 1 << word.index_size,
	};

	if (word.has_unknown_pair || word.has_unknown_word)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
			     "an Index List with its unknown words");
	if (!word.has_count && !word.has_indirect)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "an Index List with no count");

	if (word.has_buffer)
		list.buffer = (uint64_t)word.buffer_high << 32 |
			      mmu_take_word(worker, &stream->at, "Index List");
	if (word.has_count)
		list.count = mmu_take_word(worker, &stream->at, "Index List");
	if (word.has_instances)
		list.instances = mmu_take_word(worker, &stream->at, "Index List");
	if (!list.instances)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "an Index List with no instances");
	if (word.has_start)
		list.start = mmu_take_word(worker, &stream->at, "Index List");
	if (word.has_indirect)
		read_indirect(worker, &list, stream_take(stream, vdm_indirect).address);
	if (word.has_buffer_size)
		list.buffer_B = stream_take(stream, vdm_buffer_size).size_B;
	return list;
}

static void bind_state(struct vdm *vdm, struct draw *draw)
{
	struct worker *worker = vdm->stream.worker;
	struct shader_request request = shader_request_from(vdm->counts, vdm->pipeline);

	if (!vdm->has_counts || !vdm->has_pipeline)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "a draw before any vertex shader is set");
	if (!vdm->vertex_shader)
		vdm->vertex_shader =
			shader_load(worker, worker_alloc(worker, shader_size_B(request)), request,
				    &draw->vertex_work);
	draw->vertex_shader = vdm->vertex_shader;
	draw->vertex_work.registers = vdm->vertex_shader->register_halves;
	draw->vertex_words = vdm->vertex_words;
	draw->provoking_vertex = vdm->provoking_vertex;

	if (vdm->ppp.cull.discard || vdm->ppp.cull_2.discard) {
		if (worker->job->strict)
			check_discard(worker, &vdm->ppp);
		return;
	}

	if (!vdm->resolved_ppp) {
		ppp_resolve(worker, &vdm->ppp);
		if (worker->job->strict)
			check_region_clips(worker, &vdm->ppp);
		vdm->resolved_ppp = worker_new(worker, vdm->ppp);
	}
	if (!vdm->fragment)
		vdm->fragment = worker_new(worker, (struct fragment_program){ 0 });
	if (vdm->vertex_words < vdm->ppp.vertex_words)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "vertices have %u words, but the PPP state selects %u",
			     vdm->vertex_words, vdm->ppp.vertex_words);
	draw->ppp = vdm->resolved_ppp;
	draw->fragment = vdm->fragment;
}

static void take_draw(struct vdm *vdm)
{
	struct worker *worker = vdm->stream.worker;
	struct render *render = vdm->render;
	struct index_list list = take_index_list(vdm);
	struct draw *draw = worker_alloc(worker, sizeof(*draw));
	uint64_t address = worker->site.address;

	*draw = (struct draw){
		.site = worker->site,
		.vertex_work = { .stage = MODEL_STAGE_VERTEX, .stream_address = address },
		.fragment_work = { .stage = MODEL_STAGE_FRAGMENT, .stream_address = address },
	};
	*render->last_draw = draw;
	render->last_draw = &draw->next;
	if (!list.count || !list.instances)
		return;

	bind_state(vdm, draw);
	if (worker->job->strict && draw->ppp && !vdm->has_rasterised)
		check_partial_programs(worker);
	vdm->has_rasterised |= draw->ppp != NULL;

	/* Draws are shaded side by side, unless one may write what another reads. */
	bool writes = draw->vertex_shader->program->writes_memory;

	if (writes)
		vertex_flush(worker, render);
	assembly_run(worker, render, draw, &list);
	if (writes) {
		vertex_flush(worker, render);
		stream_may_change(&vdm->stream);
	}
}

static void take_barrier(struct vdm *vdm)
{
	struct g13_vdm_barrier barrier = stream_take(&vdm->stream, vdm_barrier);

	if (barrier.invalidate_usc) {
		vdm->vertex_shader = NULL;
		stream_barrier(&vdm->stream);
	}
	if (barrier.returns)
		stream_return(&vdm->stream);
}

void vdm_run(struct worker *worker, struct render *render)
{
	struct vdm vdm = {
		.stream = { .worker = worker, .at = render->command->vdm_ctrl_stream_base },
		.render = render,
	};

	for (;;) {
		uint32_t word = stream_peek(&vdm.stream);

		switch (mmu_unpack_at(worker, vdm_header, &word, vdm.stream.at).block) {
		case G13_VDM_BLOCK_PPP_STATE:
			take_ppp_state(&vdm);
			break;
		case G13_VDM_BLOCK_BARRIER:
			take_barrier(&vdm);
			break;
		case G13_VDM_BLOCK_STATE:
			take_state(&vdm);
			break;
		case G13_VDM_BLOCK_INDEX_LIST:
			take_draw(&vdm);
			break;
		case G13_VDM_BLOCK_LINK: {
			struct g13_vdm_link link = stream_take(&vdm.stream, vdm_link);

			stream_link(&vdm.stream, link.target, link.with_return);
			break;
		}
		case G13_VDM_BLOCK_TESSELLATE:
			worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "the Tessellate block");
		case G13_VDM_BLOCK_TERMINATE:
			stream_terminate(&vdm.stream, &g13_vdm_terminate_layout);
			vertex_flush(worker, render);
			return;
		}
	}
}
