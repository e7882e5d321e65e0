/* SPDX-License-Identifier: MIT */
#include "cmd/stream.h"

/* Mesa sets every flush bit after every launch, since few of them are understood. */
#define FLUSH_EVERYTHING 0xfffff

static void push_size(uint8_t **cursor, const uint32_t size[3])
{
	cmd_push(cursor, cdm_size, .x = size[0], .y = size[1], .z = size[2]);
}

void cmd_cdm_launch(struct cmd_stream *cdm, const struct cmd_usc *usc, const struct cmd_grid *grid)
{
	bool is_first = !cdm->cursor;

	/* The CPU may have rewritten memory that an earlier command left in the USC cache. */
	cmd_stream_reserve(cdm, false);
	if (is_first)
		cmd_push(&cdm->cursor, cdm_barrier, .flush = FLUSH_EVERYTHING);
	cmd_push(&cdm->cursor, cdm_launch, .uniform_halves = usc->counts.uniform_halves,
		 .texture_count = usc->counts.texture_count, .samplers = usc->counts.samplers,
		 .mode = grid->indirect ? G13_CDM_MODE_INDIRECT_GLOBAL : G13_CDM_MODE_DIRECT,
		 .pipeline = usc->offset);
	if (grid->indirect)
		cmd_push(&cdm->cursor, cdm_indirect, .address = grid->indirect);
	else
		push_size(&cdm->cursor, grid->threads);
	push_size(&cdm->cursor, grid->workgroup);
	cmd_push(&cdm->cursor, cdm_barrier, .flush = FLUSH_EVERYTHING);
}

struct drm_asahi_cmd_compute cmd_cdm_finish(struct cmd_stream *cdm)
{
	cmd_stream_reserve(cdm, false);
	cmd_push(&cdm->cursor, cdm_terminate);

	/* The end is that of the first chunk, wherever the stream goes on from there. */
	size_t first_B = cdm->chunk.va == cdm->start.va ?
				 (size_t)(cdm->cursor - (uint8_t *)cdm->start.map) :
				 CMD_CHUNK_B - CMD_READ_AHEAD_B;

	return (struct drm_asahi_cmd_compute){
		.cdm_ctrl_stream_base = cdm->start.va,
		.cdm_ctrl_stream_end = cdm->start.va + first_B,
	};
}
