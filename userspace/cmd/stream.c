/* SPDX-License-Identifier: MIT */
/*
 * A block is never split between chunks. Each chunk keeps room for the link that leaves it, and
 * after that for the read-ahead, which faults if it meets an unmapped page (Mesa met that on
 * hardware). Compute streams get the same room, though only the VDM is known to need it.
 */
#include "cmd/stream.h"

/* The longest block, with a link after it. */
#define BLOCK_MAX_B 64

void cmd_stream_reserve(struct cmd_stream *stream, bool is_vdm)
{
	if (stream->cursor && stream->cursor - (uint8_t *)stream->chunk.map <=
				      CMD_CHUNK_B - CMD_READ_AHEAD_B - BLOCK_MAX_B)
		return;

	stream->chunk = cmd_pool_alloc(stream->pool, CMD_CHUNK_B);
	if (!stream->cursor)
		stream->start = stream->chunk;
	else if (is_vdm)
		g13_pack(stream->cursor, vdm_link, .target = stream->chunk.va);
	else
		g13_pack(stream->cursor, cdm_link, .target = stream->chunk.va);
	stream->cursor = stream->chunk.map;
}
