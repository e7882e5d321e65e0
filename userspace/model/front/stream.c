// SPDX-License-Identifier: MIT
/*
 * What the two stream processors share. A block is read only when its turn comes, because the
 * dispatch before it may have written it: that is how the tessellator issues its draws.
 */
#include "model/front/stream.h"

#include <inttypes.h>

static bool peek(struct stream *stream, uint32_t *word)
{
	struct worker *worker = (struct worker *)stream->cursor.reader;
	uint64_t at = stream->address;

	worker_poll(worker);
	observe(worker, EVENT_FETCH, .read = { at, sizeof(*word), "control stream" });
	if (mmu_try_read(worker, at, word, sizeof(*word)) < sizeof(*word))
		mmu_fault(worker, at, false, "control stream");

	/* The read is announced once the word is the site, so that a report can decode it. */
	worker->site = (struct model_site){ at, *word, worker->site.serial + 1, stream->path };
	observe(worker, EVENT_READ, .read = { at, sizeof(*word), "control stream" });

	if (stream->is_compute)
		(void)mmu_unpack_at(worker, cdm_header, word, at);
	else
		(void)mmu_unpack_at(worker, vdm_header, word, at);
	return true;
}

struct stream front_open(struct worker *worker, uint64_t address)
{
	return (struct stream){ mmu_cursor(worker, address), worker->job->compute, 1,
				.peek = peek };
}

bool front_next(struct stream *stream)
{
	struct worker *worker = (struct worker *)stream->cursor.reader;
	char text[128];

	if (worker->job->max_blocks && worker->site.serial == worker->job->max_blocks)
		return false;
	if (!stream_next(stream) && stream->error == STREAM_MISALIGNED)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "the stream at %#" PRIx64 " is not word-aligned", stream->address);
	observe(worker, EVENT_BLOCK, .stream = stream);
	if (stream->error == STREAM_TOO_DEEP)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a nested call: no source shows what the hardware does");
	if (stream->error == STREAM_STRAY_RETURN)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "a Return outside a call");
	if (stream->error == STREAM_OTHER_CHIP)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "%s",
			     stream_other_chip_text(stream, text, sizeof(text)));
	return stream->block != BLOCK_TERMINATE;
}
