/* SPDX-License-Identifier: MIT */
/* The two control streams. Each is a chain of chunks, joined by plain links. */
#pragma once

#include "cmd/usc.h"

#define CMD_CHUNK_B 16384

/* The VDM fetches ahead. Mesa found 0x200 too little and 0x400 enough, and leaves this much. */
#define CMD_READ_AHEAD_B 0x800

/* All zeros but for `pool` is an empty stream. */
struct cmd_stream {
	struct cmd_pool *pool;       /* owns the chunks */
	struct cmd_ptr start, chunk; /* the first, and the one being filled */
	uint8_t *cursor;             /* where the next block goes; NULL while the stream is empty */
};

/* Makes room at the cursor for one block of any kind. */
void cmd_stream_reserve(struct cmd_stream *stream, bool is_vdm);

struct cmd_grid {
	uint32_t threads[3];   /* in all, so the last workgroup may be partial */
	uint64_t indirect;     /* if set, the address of three workgroup counts, used instead */
	uint32_t workgroup[3]; /* in threads */

	/* `indirect` points to `threads` and `workgroup` instead, as six words. */
	bool has_indirect_workgroup;
};

/* A launch, and the barriers that make earlier writes visible to it, and its own to the rest. */
void cmd_cdm_launch(struct cmd_stream *cdm, const struct cmd_usc *usc, const struct cmd_grid *grid);

/* Terminates the stream, and gives its command. The caller adds the helper program, if any. */
struct drm_asahi_cmd_compute cmd_cdm_finish(struct cmd_stream *cdm);

struct cmd_draw {
	enum g13_primitive primitive;
	uint32_t count, instances; /* neither may be 0 */
	uint32_t start;            /* the first vertex, or the index bias */
	uint64_t indirect;         /* if set, the address of a record that gives those three */
	uint64_t indices;          /* 0 if not indexed */
	uint32_t indices_size_B;
	enum g13_index_size index_size;
	bool restart; /* at the index that cmd_vdm_restart_index() last set */
};

struct cmd_vertex_state {
	struct cmd_usc usc;
	unsigned output_words; /* of each vertex, its position included */
	struct g13_vdm_assembly assembly;
};

/* Opens a render pass's stream. Its first G13_VDM_TERMINATE_SIZE_B bytes are in one chunk. */
void cmd_vdm_begin(struct cmd_stream *vdm);
void cmd_vdm_vertex_state(struct cmd_stream *vdm, const struct cmd_vertex_state *state);
void cmd_vdm_restart_index(struct cmd_stream *vdm, uint32_t index);

/* Points to a ppp_header and its records, which are copied. */
void cmd_vdm_ppp(struct cmd_stream *vdm, const void *records, size_t size_B);
void cmd_vdm_draw(struct cmd_stream *vdm, const struct cmd_draw *draw);

/* Stream Link with Return. The words must end in a Return and CMD_READ_AHEAD_B mapped bytes. */
void cmd_vdm_call(struct cmd_stream *vdm, uint64_t words);
void cmd_vdm_finish(struct cmd_stream *vdm);
