/* SPDX-License-Identifier: MIT */
/*
 * Render streams. These rules are implied by Mesa (libagx_dgc.h, agx_state.c):
 *
 * - A stream begins by invalidating the USC cache. Mesa's history has a failure on hardware without
 *   that, and the kernel driver adds no flush.
 * - A block's header says which words follow, and their order is fixed. In an Index List, the
 *   buffer's size comes last, though its bit is the lowest, and it counts 32-bit words.
 * - A VDM State block's length is a multiple of 8 bytes. Barriers and Index Lists are not padded.
 * - A link with return comes back at a Barrier that has its `returns` bit. Only Mesa 24.2 shipped
 *   such calls, and it never nested them.
 */
#include "cmd/ppp.h"

void cmd_vdm_begin(struct cmd_stream *vdm)
{
	/* The CPU may have rewritten memory that an earlier pass left in the USC cache. */
	cmd_stream_reserve(vdm, true);
	cmd_push(&vdm->cursor, vdm_barrier, .invalidate_usc = true);
	cmd_ppp_initial_state(vdm);
}

void cmd_vdm_vertex_state(struct cmd_stream *vdm, const struct cmd_vertex_state *state)
{
	cmd_stream_reserve(vdm, true);
	cmd_push(&vdm->cursor, vdm_state, .has_counts = true, .has_pipeline = true,
		 .has_outputs = true, .has_assembly = true);
	cmd_push_word(&vdm->cursor, g13_shader_counts_encode(state->usc.counts).words[0]);
	cmd_push(&vdm->cursor, usc_pointer, .offset = state->usc.offset);
	cmd_push(&vdm->cursor, vdm_outputs, .count = state->output_words,
		 .count_again = state->output_words);
	cmd_push_word(&vdm->cursor, g13_vdm_assembly_encode(state->assembly).words[0]);
	cmd_push_word(&vdm->cursor, 0); /* to a multiple of 8 bytes */
}

void cmd_vdm_restart_index(struct cmd_stream *vdm, uint32_t index)
{
	cmd_stream_reserve(vdm, true);
	cmd_push(&vdm->cursor, vdm_state, .has_restart_index = true);
	cmd_push_word(&vdm->cursor, index);
}

void cmd_vdm_ppp(struct cmd_stream *vdm, const void *records, size_t size_B)
{
	uint64_t va = cmd_pool_upload(vdm->pool, records, size_B);

	cmd_stream_reserve(vdm, true);
	cmd_push(&vdm->cursor, vdm_ppp_state, .address = va, .size_B = size_B);
}

void cmd_vdm_draw(struct cmd_stream *vdm, const struct cmd_draw *draw)
{
	bool indexed = draw->indices, direct = !draw->indirect;

	cmd_stream_reserve(vdm, true);
	cmd_push(&vdm->cursor, vdm_index_list, .primitive = draw->primitive,
		 .buffer_high = draw->indices >> 32, .restart = indexed && draw->restart,
		 .index_size = indexed ? draw->index_size : 0, .has_buffer = indexed,
		 .has_buffer_size = indexed, .has_count = direct, .has_instances = direct,
		 .has_start = direct, .has_indirect = !direct);
	if (indexed)
		cmd_push_word(&vdm->cursor, draw->indices);
	if (direct) {
		cmd_push_word(&vdm->cursor, draw->count);
		cmd_push_word(&vdm->cursor, draw->instances);
		cmd_push_word(&vdm->cursor, draw->start);
	} else {
		cmd_push(&vdm->cursor, vdm_indirect, .address = draw->indirect);
	}
	if (indexed)
		cmd_push(&vdm->cursor, vdm_buffer_size,
			 .size_B = ALIGN_UP(draw->indices_size_B, 4));
}

void cmd_vdm_call(struct cmd_stream *vdm, uint64_t words)
{
	cmd_stream_reserve(vdm, true);
	cmd_push(&vdm->cursor, vdm_link, .target = words, .with_return = true);
}

void cmd_vdm_finish(struct cmd_stream *vdm)
{
	cmd_stream_reserve(vdm, true);
	cmd_push(&vdm->cursor, vdm_terminate);
}
