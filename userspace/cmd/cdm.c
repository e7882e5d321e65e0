/* SPDX-License-Identifier: MIT */
/*
 * Compute streams. The kernel driver adds no flush to a stream, so these rules are kept here:
 *
 * - A barrier follows every launch. Without the right bits in it, a launch can miss what the one
 *   before it wrote (measured on an M1 Max and Ultra, by aquarat's got-bringup).
 * - A stream begins with a barrier too, since each batch reuses the last one's addresses. Mesa's
 *   streams do not, but Honeykrisp puts one before its query writes, so it is assumed to be safe.
 * - A direct launch counts threads, and an indirect one workgroups (implied by Mesa).
 */
#include "cmd/stream.h"

/*
 * Mesa sets all 20 flush bits after every launch, since few of them are understood. They include
 * the one that chips with several clusters need. Some smaller masks are measured to work for
 * buffers, but Mesa found on hardware that images need more.
 */
#define FLUSH_EVERYTHING 0xfffff

static void push_size(uint8_t **cursor, const uint32_t size[3])
{
	cmd_push(cursor, cdm_size, .x = size[0], .y = size[1], .z = size[2]);
}

static void push_grid(uint8_t **cursor, const struct cmd_grid *grid)
{
	if (grid->indirect)
		cmd_push(cursor, cdm_indirect, .address = grid->indirect);
	else
		push_size(cursor, grid->threads);
	if (!grid->has_indirect_workgroup)
		push_size(cursor, grid->workgroup);
}

void cmd_cdm_launch(struct cmd_stream *cdm, const struct cmd_usc *usc, const struct cmd_grid *grid)
{
	/* The CPU may have rewritten memory that an earlier command left in the USC cache. */
	cmd_stream_reserve(cdm, false);
	if (cdm->cursor == cdm->start.map)
		cmd_push(&cdm->cursor, cdm_barrier, .flush = FLUSH_EVERYTHING);
	cmd_push(&cdm->cursor, cdm_launch, .uniform_halves = usc->counts.uniform_halves,
		 .preshader_halves = usc->counts.preshader_halves,
		 .texture_count = usc->counts.texture_count, .samplers = usc->counts.samplers,
		 .mode = grid->has_indirect_workgroup ? G13_CDM_MODE_INDIRECT_LOCAL :
			 grid->indirect               ? G13_CDM_MODE_INDIRECT_GLOBAL :
							G13_CDM_MODE_DIRECT,
		 .pipeline = usc->offset);
	if (vagx_chip_has(cdm->pool->vm->device->chip, VAGX_LONG_LAUNCH))
		cmd_push(&cdm->cursor, cdm_launch_g14x);
	push_grid(&cdm->cursor, grid);
	cmd_push(&cdm->cursor, cdm_barrier, .flush = FLUSH_EVERYTHING);
}

struct drm_asahi_cmd_compute cmd_cdm_finish(struct cmd_stream *cdm)
{
	cmd_stream_reserve(cdm, false);
	cmd_push(&cdm->cursor, cdm_terminate);

	/*
	 * The UAPI header asks for the end of the first chunk, wherever the stream goes on from
	 * there. Mesa does not keep to that once it links, so the hardware may not care.
	 */
	size_t first_B = cdm->chunk.va == cdm->start.va ?
				 (size_t)(cdm->cursor - (uint8_t *)cdm->start.map) :
				 CMD_CHUNK_B - CMD_READ_AHEAD_B;

	return (struct drm_asahi_cmd_compute){
		.cdm_ctrl_stream_base = cdm->start.va,
		.cdm_ctrl_stream_end = cdm->start.va + first_B,
	};
}
