// SPDX-License-Identifier: MIT
#include "model/stream.h"

uint32_t stream_peek(struct stream *stream)
{
	struct worker *worker = stream->worker;
	uint64_t at = stream->at;

	worker_poll(worker);
	if (at % sizeof(uint32_t))
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "the stream at %#llx is not word-aligned", (unsigned long long)at);

	uint32_t word = mmu_take_word(worker, &at, "control stream");

	worker->site = (struct site){ stream->at, word };
	return word;
}

void stream_link(struct stream *stream, uint64_t target, bool with_return)
{
	if (with_return && stream->return_to)
		worker_fault(stream->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a nested call: no source shows what the hardware does");
	if (with_return)
		stream->return_to = stream->at;
	stream->at = target;
}

void stream_return(struct stream *stream)
{
	if (!stream->return_to)
		worker_fault(stream->worker, MODEL_FAULT_BAD_WORD, "a Return outside a call");
	stream->at = stream->return_to;
	stream->return_to = 0;
}
