/* SPDX-License-Identifier: MIT */
/*
 * Draws that may not fit the heap. Only the shaders know how much they will make, so such a draw is
 * tried whole, in a batch of its own. If the heap fills, all that the attempt wrote is put back,
 * and the primitives are drawn in order, as many at a time as fit.
 */
#include "pipeline/context.h"
#include "shaders/draw_size.h"
#include "util/clock.h"

/* A level-64 quad: what the tessellator takes with U32 indices, rounded up, and its triangles. */
#define LARGEST_PATCH_B (132u << 10)
#define LARGEST_PATCH_PRIMITIVES (2 * 64 * 64)

/* For the words after the slots, and for rounding each array up. */
#define BOUND_SLACK_B (2 * DRAW_READ_AHEAD_B)

/* A piece is this much smaller after one that did not fit, and at most this much larger. */
#define PIECE_STEP 8
#define PIECE_AIM 0.75 /* of the heap */

static struct pipe_draw made_direct(const struct pipe_draw *draw)
{
	struct pipe_draw direct = *draw;

	if (!draw->indirect.buffer)
		return direct;

	const uint32_t *record =
		(uint32_t *)draw->indirect.buffer->map + draw->indirect.offset_B / sizeof(*record);

	direct.count = record[0];
	direct.instances = record[1];
	direct.first = record[2];
	direct.base_vertex = draw->index_size_B ? record[3] : 0;
	direct.base_instance = record[draw->index_size_B ? 4 : 3];
	direct.indirect.buffer = NULL;
	return direct;
}

double draw_heap_bound_B(const struct draw_job *job)
{
	const struct draw_params *params = &job->variant->params;
	struct pipe_draw draw = made_direct(job->draw);
	bool restart = job->variant->key.restart;

	if (!params->patch_B && !params->gs_vertex_B)
		return 0;

	double vertex_B = params->gs_vertex_B + params->gs_corners_out * sizeof(uint32_t);
	double primitive_B = params->gs_invocations * (params->gs_max_vertices * vertex_B +
						       (1 + params->gs_streams) * sizeof(uint32_t));

	if (params->patch_B)
		primitive_B = params->patch_B + TESS_SLOT_B + LARGEST_PATCH_B +
			      LARGEST_PATCH_PRIMITIVES * primitive_B;

	/* No topology has more primitives than vertices. */
	double primitives = restart ? draw.count : rule_primitives(params->rule, draw.count);
	double instance_B = primitives * primitive_B + (double)draw.count * params->vertex_B;

	return draw.instances * instance_B + restart * primitives * sizeof(struct strip_primitive) +
	       BOUND_SLACK_B;
}

/* If the heap was too small, this clears `fits`, and leaves memory and the batch as they were. */
static bool attempt(struct draw_job *job, bool *fits, struct error *error)
{
	struct pipe_context *context = job->context;
	struct snapshot snapshot = { 0 };

	if (!batch_use_target(context, job->state->target, error))
		return false;

	const struct batch before = context->batch;

	context->heap_is_held = true;
	context->heap_was_full = false;
	*fits = snapshot_take(&snapshot, job, error) && draw_record(job, error) &&
		pipe_flush(context, error);
	context->heap_is_held = false;
	snapshot_finish(&snapshot, context->heap_was_full);
	if (*fits)
		return true;

	batch_reset(context);
	return context->heap_was_full &&
	       pipe_clear(context, job->state->target,
			  before.clears_colour ? before.clear_colour : NULL,
			  before.clears_depth ? &before.clear_depth : NULL, error);
}

/* After a piece that was drawn. */
static uint64_t next_count(const struct pipe_context *context, uint32_t count)
{
	double room = context->heap.size - context->heap_kept;
	double used = MAX(context->heap_last_used - context->heap_kept, 1);

	return MAX(count * MIN(PIECE_AIM * room / used, PIECE_STEP), 1);
}

static bool draw_pieces(struct draw_job *job, struct draw_piece *piece, struct error *error)
{
	struct pipe_context *context = job->context;
	uint64_t all = (uint64_t)piece->whole.primitives * piece->whole.instances;
	uint64_t deadline_ns = clock_now_ns() + context->options.timeout_ms * NS_PER_MS;
	uint64_t count = DIV_ROUND_UP(all, PIECE_STEP);
	bool fits;

	if (all > UINT32_MAX)
		return error_set(error, ERROR_INPUT, "a draw of %llu primitives; the limit is %u",
				 (unsigned long long)all, UINT32_MAX);
	if (context->heap_kept > context->heap.size / 2 &&
	    context->heap.size < context->options.heap_max_B / HEAP_UNIT_B &&
	    !heap_grow(context, error))
		return false;

	while (piece->first < all) {
		if (clock_now_ns() > deadline_ns)
			return error_set(
				error, ERROR_FAILED,
				"a draw did not finish within %u ms, at primitive %u of %llu",
				context->options.timeout_ms, piece->first, (unsigned long long)all);
		piece->count = MIN(count, all - piece->first);
		if (!attempt(job, &fits, error))
			return false;
		if (fits) {
			piece->first += piece->count;
			count = next_count(context, piece->count);
		} else if (piece->count > 1) {
			count = DIV_ROUND_UP((uint64_t)piece->count, PIECE_STEP);
		} else if (!heap_grow(context, error)) {
			return error_prefix(error, "primitive %u does not fit: ", piece->first);
		}
	}
	return true;
}

bool draw_large(struct draw_job *job, struct error *error)
{
	struct pipe_context *context = job->context;
	struct pipe_draw direct = made_direct(job->draw);
	struct variant_key key = job->variant->key;
	struct draw_piece piece = { 0 };
	bool fits;

	if (!attempt(job, &fits, error))
		return false;
	if (fits)
		return true;

	key.in_pieces = true;

	struct draw_job part = {
		.context = context,
		.state = job->state,
		.draw = &direct,
		.variant = program_variant(job->state->program, &key, error),
		.piece = &piece,
	};

	if (!part.variant || !draw_run_vertices(&part, &piece.whole, error))
		return false;
	context->heap_kept = context->heap.used;

	bool ok = draw_pieces(&part, &piece, error);

	context->heap_kept = context->heap.used = 0;
	return ok;
}
