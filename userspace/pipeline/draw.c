/* SPDX-License-Identifier: MIT */
/* Records a draw, by the steps of its variant's plan. */
#include "pipeline/context.h"

#define DEFAULT_PATCH_VERTICES 3

static uint64_t slice_va(const struct pipe_slice *slice)
{
	return slice->buffer ? slice->buffer->va + slice->offset_B : 0;
}

static struct variant_key make_key(const struct pipe_state *state, const struct pipe_draw *draw)
{
	bool patches = draw->topology == PIPE_PATCHES;
	bool outlines = state->polygon_mode != G13_POLYGON_MODE_FILL && !state->discard;
	struct variant_key key = {
		.topology = draw->topology,
		.patch_vertices = patches ? state->patch_vertices ?: DEFAULT_PATCH_VERTICES : 0,
		.index_size_B = draw->index_size_B,
		.restart = draw->restart && draw->index_size_B && !patches,
		.instanced = draw->instances > 1 || draw->indirect.buffer,
		.first_provokes = state->first_vertex_provokes,
		.captures = state->xfb.counters.buffer,
		.discard = state->discard,
		.polygon_mode = outlines ? state->polygon_mode : G13_POLYGON_MODE_FILL,
		.edge_flags = outlines && state->edge_flags.slice.buffer &&
			      topology_info(draw->topology)->has_edge_flags,
		.cull_front = outlines && state->cull_front,
		.cull_back = outlines && state->cull_back,
		.front_is_cw = outlines && state->front_is_cw,
		.program_point_size = state->program_point_size,
		.layered = state->target->colour.layers > 1,
		.clip_distances = state->clip_distances,
		.blend = state->blend,
		.blend_src = state->blend ? state->blend_src : 0,
		.blend_dst = state->blend ? state->blend_dst : 0,
	};

	for (unsigned i = 0; i <= EDGE_FLAG_ATTRIBUTE; i++) {
		const struct pipe_attribute *attribute = state_attribute(state, i);

		key.attributes[i].components =
			attribute->slice.buffer ? attribute->components : SLOT_WORDS;
		key.attributes[i].per_instance = attribute->slice.buffer && attribute->divisor;
	}
	return key;
}

static void describe_draw(struct draw_job *job)
{
	struct draw_params *params = job->recording.params;
	const struct pipe_draw *draw = job->draw;

	params->indirect = slice_va(&draw->indirect);
	params->index_size_B = draw->index_size_B;
	params->restart = job->variant->key.restart && job->variant->plan->has_geometry;
	params->values.count = draw->count;
	params->values.instances = draw->instances;
	params->values.first = draw->first;
	params->values.base_instance = draw->base_instance;
	if (draw->index_size_B) {
		params->values.indices = slice_va(&draw->indices);
		params->values.last_index = slice_size_B(&draw->indices) / draw->index_size_B - 1;
		params->values.restart_index = draw->restart_index;
		params->values.base_vertex = draw->base_vertex;
	}
}

static void describe_piece(struct draw_job *job)
{
	struct draw_params *params = job->recording.params;

	params->values = job->piece->whole;
	params->values.earlier_primitives = job->piece->first;
	params->restart = false;
	job->recording.piece_primitives = job->piece->count;
}

static void describe_capture(struct draw_job *job, unsigned number)
{
	const struct pipe_program *program = job->state->program;
	struct stream_params *stream = &job->recording.params->streams[number];
	struct cmd_ptr words = cmd_pool_alloc(&job->context->data,
					      program->captured.count * sizeof(struct xfb_word));

	stream->words = words.va;
	vec_foreach(captured, &program->captured) {
		const struct pipe_slice *slice = &job->state->xfb.buffers[captured->buffer];

		if (captured->stream != number || !slice->buffer)
			continue;
		stream->buffers[captured->buffer].base = slice_va(slice);
		stream->buffers[captured->buffer].size_B = slice_size_B(slice);
		stream->buffers[captured->buffer].stride_B =
			program->xfb_stride_B[captured->buffer];

		/* An output that is never written is undefined, so any word serves: the first. */
		bool is_written = job->variant->gs_slots & BIT(captured->word / SLOT_WORDS);

		((struct xfb_word *)words.map)[stream->word_count++] = (struct xfb_word){
			.from_B = is_written ?
					  record_offset_B(job->variant->gs_slots, captured->word) :
					  0,
			.buffer = captured->buffer,
			.to_B = captured->offset_B,
		};
	}
}

static void begin_xfb(struct draw_job *job)
{
	const struct pipe_slice *counters = &job->state->xfb.counters;

	job->recording.params->xfb_counters = slice_va(counters);
	batch_save(&job->context->batch, (uint8_t *)counters->buffer->map + counters->offset_B,
		   sizeof(struct xfb_counters));
	for (unsigned s = 0; s < job->recording.params->gs_streams; s++)
		describe_capture(job, s);
}

static enum pipe_tess_path choose_path(const struct draw_job *job)
{
	enum pipe_tess_path asked = job->context->options.tess_path;

	if (job->variant->plan->has_geometry)
		return PIPE_TESS_PREFIX_SUM;
	if (asked == PIPE_TESS_DEFAULT)
		return job->draw->indirect.buffer ? PIPE_TESS_PREFIX_SUM : PIPE_TESS_VDM;
	return asked;
}

static bool bind_shaders(struct draw_job *job, struct error *error)
{
	struct pipe_context *context = job->context;
	const struct variant *variant = job->variant;
	const struct bind_sources sources = {
		.program = job->state->program,
		.bindings = &job->state->bindings,
		.state = job->state,
		.draw_values = recording_va(&job->recording, values),
	};

	return bind_shader(context, &variant->unmerged_vertex, &sources, &job->unmerged_vertex,
			   error) &&
	       bind_shader(context, &variant->control, &sources, &job->control, error) &&
	       bind_shader(context, &variant->geometry, &sources, &job->geometry, error) &&
	       bind_shader(context, &variant->vertex, &sources, &job->vertex, error) &&
	       bind_shader(context, &variant->fragment, &sources, &job->fragment, error);
}

static bool record_compute(struct draw_job *job, struct error *error)
{
	struct recording *recording = &job->recording;
	const struct stage_plan *plan = job->variant->plan;

	for (const enum step *step = plan->compute; *step != STEP_END; step++) {
		if (*step == STEP_CONTROL)
			launch_usc(job->context, &job->control,
				   recording_grid(recording, control_grid));
		else if (*step == STEP_GEOMETRY)
			recording_geometry(recording, &job->geometry, plan->has_tessellation);
		else if (!recording_tessellate(recording, error))
			return false;
	}
	return true;
}

static void emit_api_draw(struct cmd_stream *vdm, const struct pipe_draw *draw)
{
	/*
	 * An Index List has one start word: the first vertex, or if it is indexed the bias (implied
	 * by Mesa). So the first index has to go into the buffer's address.
	 */
	uint32_t skipped_B = draw->indirect.buffer ? 0 : draw->first * draw->index_size_B;
	struct cmd_draw command = {
		.primitive = topology_info(draw->topology)->hardware,
		.count = draw->count,
		.instances = draw->instances,
		.start = draw->index_size_B ? (uint32_t)draw->base_vertex : draw->first,
		.indirect = slice_va(&draw->indirect),
	};

	if (draw->index_size_B) {
		command.indices = slice_va(&draw->indices) + skipped_B;
		command.indices_size_B = slice_size_B(&draw->indices) - skipped_B;
		command.index_size = g13_log2(draw->index_size_B);
		command.restart = draw->restart;
		if (draw->restart)
			cmd_vdm_restart_index(vdm, draw->restart_index);
	}
	cmd_vdm_draw(vdm, &command);
}

static void record_render(struct draw_job *job)
{
	const struct recording *recording = &job->recording;
	const struct variant *variant = job->variant;
	struct pipe_context *context = job->context;
	struct cmd_stream *vdm = &context->batch.vdm;

	raster_emit_state(context, job->state, variant, &job->vertex, &job->fragment);
	if (variant->plan->hardware_vertex == IR_STAGE_VERTEX) {
		emit_api_draw(vdm, job->draw);
	} else if (recording->path != PIPE_TESS_PREFIX_SUM) {
		cmd_vdm_call(vdm, recording->params->link ?: recording->params->tess.slots);
	} else {
		struct cmd_draw list = {
			.primitive = topology_info(topology_of_list(variant->rasterised))->hardware,
			.indirect = variant->plan->has_geometry ?
					    recording_va(recording, streams[0].indexed) :
					    recording_va(recording, tess_draw),
			.indices = context->heap.base_va,
			.indices_size_B = context->options.heap_max_B, /* it may yet grow */
			.index_size = G13_INDEX_SIZE_U32,
		};

		cmd_vdm_draw(vdm, &list);
	}
}

static bool begin(struct draw_job *job, struct error *error)
{
	const struct variant *variant = job->variant;
	struct recording *recording = &job->recording;
	bool uses_heap = variant->plan->compute[0] != STEP_END;

	if (!recording_begin(recording, job->context, &variant->params, uses_heap, error) ||
	    !bind_shaders(job, error))
		return false;
	recording->path = choose_path(job);
	recording->domain = variant->domain;
	describe_draw(job);
	return true;
}

bool draw_run_vertices(struct draw_job *job, struct draw_values *whole, struct error *error)
{
	if (!begin(job, error))
		return false;

	struct draw_params *params = job->recording.params;

	params->patch_B = params->gs_vertex_B = 0;
	if (!recording_set_up(&job->recording, error))
		return false;
	recording_vertices(&job->recording, &job->unmerged_vertex);
	if (!batch_run_compute(job->context, error))
		return false;
	*whole = params->values;
	return true;
}

bool draw_record(struct draw_job *job, struct error *error)
{
	const struct variant *variant = job->variant;
	struct recording *recording = &job->recording;
	struct batch *batch = &job->context->batch;

	if (!batch_use_target(job->context, job->state->target, error) || !begin(job, error))
		return false;
	if (job->piece)
		describe_piece(job);
	if (variant->key.captures)
		begin_xfb(job);
	if (!recording_set_up(recording, error))
		return false;

	/* Less than one whole primitive. */
	if (!recording->sized_on_gpu && !recording->params->values.all_primitives)
		return true;

	batch->heap_bound_B += draw_heap_bound_B(job);
	batch->has_indirect_draw |= job->draw->indirect.buffer != NULL;
	batch->captures |= variant->key.captures;
	batch->compute_has_effects |= variant_compute_has_effects(variant);
	batch->render_has_effects |= variant_render_has_effects(variant);
	if (!job->piece)
		recording_vertices(recording, &job->unmerged_vertex);
	if (!record_compute(job, error))
		return false;
	if (!job->state->discard || variant->vertex.writes_memory)
		record_render(job);
	return true;
}

static bool end_earlier_draws(struct pipe_context *context, struct error *error)
{
	return (!context->batch.vdm.cursor && !context->batch.cdm.cursor) ||
	       pipe_flush(context, error);
}

/*
 * A draw that can need more than this must run while we have its state, in case it has to be split.
 * Patches seldom come near their bound, so they may count on growth. But growing repeats the batch,
 * so a draw whose dispatches write memory may not.
 */
static double room_to_defer_B(const struct draw_job *job)
{
	const struct pipe_context *context = job->context;

	if (variant_compute_has_effects(job->variant))
		return (double)(context->heap.size - context->heap.used) * HEAP_UNIT_B;
	return job->variant->plan->has_geometry ? context->heap.size * HEAP_UNIT_B :
						  context->options.heap_max_B;
}

static bool schedule(struct draw_job *job, struct error *error)
{
	struct pipe_context *context = job->context;
	const struct variant *variant = job->variant;
	bool has_effects =
		variant_compute_has_effects(variant) || variant_render_has_effects(variant);

	/*
	 * A batch's dispatches all run before its draws, so memory writes would be out of order.
	 * And the record of an indirect draw, which is read below, may be still to be captured.
	 */
	if ((has_effects || variant->key.captures ||
	     (job->draw->indirect.buffer && context->batch.captures)) &&
	    !end_earlier_draws(context, error))
		return false;

	double bound_B = draw_heap_bound_B(job);

	if (bound_B && !heap_prepare(context, error))
		return false;

	/* Draws that fit in the heap one by one must not fail for sharing it. */
	if (context->batch.heap_bound_B + bound_B > context->options.heap_max_B &&
	    !end_earlier_draws(context, error))
		return false;

	/* An attempt that fills the heap is thrown away, with all else that its batch holds. */
	if (bound_B > room_to_defer_B(job))
		return end_earlier_draws(context, error) && draw_large(job, error);
	return draw_record(job, error) && (!has_effects || pipe_flush(context, error));
}

/* Whether the GS would outline or cull primitives that must be captured as they are. */
static bool must_capture_apart(const struct pipe_program *program, const struct variant_key *key)
{
	bool outlines = key->polygon_mode != G13_POLYGON_MODE_FILL;

	if (!key->captures || key->discard)
		return false;
	if (program_last_info(program)->cull_distances)
		return outlines || topology_is_cut_up(key->topology);
	return outlines && !program->stages[IR_STAGE_GEOMETRY];
}

static bool capture_then_draw(struct pipe_context *context, const struct pipe_state *state,
			      const struct pipe_draw *draw, struct error *error)
{
	struct pipe_state half = *state;

	for (unsigned stage = 0; stage <= IR_STAGE_GEOMETRY; stage++) {
		const struct ir_info *info = pipe_program_info(state->program, stage);

		if (info && info->used.writes_memory)
			return error_set(
				error, ERROR_UNSUPPORTED,
				"transform feedback of outlines or of culled quads, from shaders that write memory");
	}
	half.discard = true;
	if (!pipe_draw(context, &half, draw, error))
		return false;
	half.discard = false;
	half.xfb.counters.buffer = NULL;
	return pipe_draw(context, &half, draw, error);
}

bool pipe_draw(struct pipe_context *context, const struct pipe_state *state,
	       const struct pipe_draw *draw, struct error *error)
{
	if (!draw_check(state, draw, error))
		return false;

	struct variant_key key = make_key(state, draw);

	if (must_capture_apart(state->program, &key))
		return capture_then_draw(context, state, draw, error);

	struct draw_job job = {
		.context = context,
		.state = state,
		.draw = draw,
		.variant = program_variant(state->program, &key, error),
	};

	if (!job.variant)
		return false;
	if (!draw->indirect.buffer && (!draw->count || !draw->instances))
		return true;
	return schedule(&job, error);
}
