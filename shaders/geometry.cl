/* SPDX-License-Identifier: MIT */
/* What follows a GS and the scan of its counts, once for each vertex stream. */
#include "shaders/draw_size.h"

_Static_assert(sizeof(struct gs_vertex_end) == HEAP_UNIT_B, "vertex IDs index an array of them");

/*
 * A thread for each GS thread: turns its strips into a list, at its place in the index buffer.
 * The vertices are linked from the last, so the list is written from its end.
 */
kernel void list_primitives(CONSTANT struct stream_params *stream)
{
	CONSTANT struct draw_params *draw = (CONSTANT struct draw_params *)stream->draw;
	uint32_t thread = get_global_id(0), corners = draw->gs_corners_out;

	if (thread >= draw->values.gs_threads || stream->indexed.index_count == 0)
		return;

	GLOBAL uint32_t *places = POINTER(uint32_t, stream->scan.counts);
	GLOBAL uint32_t *out =
		POINTER(uint32_t, draw->values.heap_base) + stream->indexed.first_index;

	/*
	 * A vertex's ID counts heap units, so with this base ends[ID] is that vertex's last unit.
	 */
	GLOBAL struct gs_vertex_end *ends =
		POINTER(struct gs_vertex_end, draw->values.heap_base + draw->gs_vertex_B) - 1;
	uint32_t start = places[thread], id = POINTER(uint32_t, draw->values.gs_counts)[thread];
	uint32_t place = thread + 1 < draw->values.gs_threads ? places[thread + 1] :
								stream->indexed.index_count;

	for (; place > start; id = ends[id].previous) {
		uint32_t tag = ends[id].tag, before = ends[id].previous;

		if ((tag & GS_TAG_STREAM) != stream->number + 1)
			continue;

		/*
		 * An odd triangle swaps the two vertices that do not provoke, which keeps the
		 * strip's winding. Emitted as a b c, it is listed as b a c, or as a c b if the
		 * first provokes.
		 */
		uint32_t odd = corners == 3 && (tag & GS_TAG_ODD);
		uint32_t swap_first = odd && !draw->first_provokes, swap_last = odd - swap_first;

		out[place - 1 - swap_last] = id;
		if (corners >= 2)
			out[place - 2 - swap_first + swap_last] = before;
		if (corners == 3)
			out[place - 3 + swap_first] = ends[before].previous;
		place -= corners;
	}
}

/* Finds how many whole primitives fit in the stream's buffers, and advances the counters. */
kernel void set_up_xfb(GLOBAL struct stream_params *stream)
{
	GLOBAL struct draw_params *draw = POINTER(struct draw_params, stream->draw);
	GLOBAL struct xfb_counters *counters = POINTER(struct xfb_counters, draw->xfb_counters);
	uint32_t corners = draw->gs_corners_out, generated = stream->indexed.index_count / corners;
	uint32_t written = stream->word_count ? generated : 0;

	if (simd_lane())
		return;

	for (uint32_t i = 0; i < DRAW_XFB_BUFFERS; i++) {
		uint32_t size_B = stream->buffers[i].size_B;

		if (stream->buffers[i].stride_B)
			written = umin(written, (size_B - umin(counters->offset_B[i], size_B)) /
							(stream->buffers[i].stride_B * corners));
	}
	for (uint32_t i = 0; i < DRAW_XFB_BUFFERS; i++) {
		stream->buffers[i].next = stream->buffers[i].base + counters->offset_B[i];
		counters->offset_B[i] += written * corners * stream->buffers[i].stride_B;
	}
	counters->generated[stream->number] += generated;
	counters->written[stream->number] += written;
	stream->captured_vertices = written * corners;
	set_grid(stream->capture_grid, written * corners, KERNEL_WORKGROUP_THREADS);
}

/* A thread for each captured vertex. */
kernel void write_xfb(CONSTANT struct stream_params *stream)
{
	CONSTANT struct draw_params *draw = (CONSTANT struct draw_params *)stream->draw;
	uint32_t position = get_global_id(0);

	if (position >= stream->captured_vertices)
		return;

	uint32_t id =
		POINTER(uint32_t, draw->values.heap_base)[stream->indexed.first_index + position];
	uint64_t vertex = draw->values.heap_base + id * HEAP_UNIT_B;

	for (uint32_t i = 0; i < stream->word_count; i++) {
		GLOBAL struct xfb_word *word = POINTER(struct xfb_word, stream->words) + i;
		uint64_t to = stream->buffers[word->buffer].next +
			      position * stream->buffers[word->buffer].stride_B;

		*POINTER(uint32_t, to + word->to_B) = *POINTER(uint32_t, vertex + word->from_B);
	}
}
