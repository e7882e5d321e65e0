// SPDX-License-Identifier: MIT
/*
 * The rules of control streams. The stream processors fetch ahead of the block that they run, and
 * the model does not. A stream that never ends would hang a GPU until its timeout, and is named at
 * once here. Nested calls and reserved bits are refused because no driver has been seen to use
 * them.
 */
#include <inttypes.h>

#include "observers/check/check.h"

/*
 * Implied by Mesa (agx_state.c), whose authors found on hardware that 0x200 mapped bytes after a
 * VDM stream are too few, and 0x400 enough. The CDM is assumed to be the same.
 */
#define READ_AHEAD_B 0x400

static void check_read_ahead(struct check *check)
{
	const struct model_memory *memory = &check->worker->job->memory;
	struct model_mapping *ahead = &check->ahead;
	uint64_t last = check->worker->site.address + READ_AHEAD_B - 1;
	uint64_t page = last - last % MODEL_PAGE_B;

	if (last - ahead->address >= ahead->size_B &&
	    (!memory->translate(memory->context, last, ahead) || !ahead->readable)) {
		ahead->size_B = 0;
		check_breach_with(
			check, RULE_READ_AHEAD, page, NULL,
			"the stream's read-ahead of %d bytes crosses into the unmapped page %#" PRIx64,
			READ_AHEAD_B, page);
	}
}

/* Brent's method: a link's target is remembered at doubling intervals. */
static void check_cycle(struct check *check, const struct stream *stream)
{
	if (check->quiet_links && stream->cursor.at == check->cycle_at &&
	    stream->returns[0] == check->cycle_return && check_is_on(check, RULE_LINK_CYCLE)) {
		check_breach(check, RULE_LINK_CYCLE, "the links form a cycle through %#" PRIx64,
			     stream->cursor.at);
		worker_fault(check->worker, MODEL_FAULT_TIMEOUT, "the command would never end");
	}

	check->quiet_links++;
	if (!(check->quiet_links & (check->quiet_links - 1))) {
		check->cycle_at = stream->cursor.at;
		check->cycle_return = stream->returns[0];
	}
}

/*
 * The UAPI wants the end of the first piece. Mesa's GL driver gives the address of its last block,
 * and Honeykrisp the end of that block or of the whole allocation, so all of those pass.
 */
static void check_stream_end(struct check *check, uint64_t first_jump)
{
	uint64_t end = check->worker->job->compute->cdm_ctrl_stream_end;
	uint64_t terminate = check->worker->site.address;
	uint64_t last = first_jump ?: terminate;

	if (end < last || (first_jump && end == terminate + G13_CDM_TERMINATE_SIZE_B))
		check_breach(check, RULE_STREAM_END,
			     "cdm_ctrl_stream_end is %#" PRIx64
			     ", but the stream's first piece ends with the block at %#" PRIx64,
			     end, last);
}

void check_block(struct check *check, const struct stream *stream)
{
	struct worker *worker = check->worker;
	const struct g13_layout *layout =
		stream_block_layout(stream->is_compute, worker->site.word);
	uint32_t packed[G13_LAYOUT_MAX_B / sizeof(uint32_t)] = { worker->site.word };
	bool ends = stream->block == BLOCK_TERMINATE;
	char problem[200];

	check_read_ahead(check);
	if (stream->error == STREAM_TOO_DEEP)
		check_breach(check, RULE_NESTED_CALL, "a call inside a call");
	if (stream->block == BLOCK_LINK) {
		check->first_jump = check->first_jump ?: stream->path.outer_link;
		check_cycle(check, stream);
	}

	if (ends && stream->is_compute && worker->job->chip)
		check_stream_end(check, check->first_jump);
	if ((ends || stream->block == BLOCK_RETURN) &&
	    g13_explain(layout, packed, problem, sizeof(problem)))
		check_breach(check, RULE_RESERVED_BITS, "%s", problem);
	if (ends && stream->calls)
		check_breach(check, RULE_MISSING_RETURN, "the stream terminates inside a call");
}
