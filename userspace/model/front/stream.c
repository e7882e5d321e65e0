// SPDX-License-Identifier: MIT
#include "model/front/stream.h"

#include <inttypes.h>

#include "observers/check/check.h"
#include "observers/envelope.h"

/* Mesa found that 0x200 mapped bytes after a stream are too few, and 0x400 enough. */
#define READ_AHEAD_B 0x400

static void check_read_ahead(struct stream *stream)
{
	const struct model_memory *memory = &stream->worker->job->memory;
	uint64_t last = stream->at + READ_AHEAD_B - 1;
	struct model_mapping mapping;

	if (last >= stream->mapped_start && last < stream->mapped_end)
		return;
	if (!memory->translate(memory->context, last, &mapping) || !mapping.readable)
		worker_fault_at(
			stream->worker, MODEL_FAULT_STRICT, last - last % MODEL_PAGE_B,
			"the stream's read-ahead of %d bytes crosses into the unmapped page %#" PRIx64,
			READ_AHEAD_B, last - last % MODEL_PAGE_B);
	stream->mapped_start = mapping.address;
	stream->mapped_end = mapping.address + mapping.size_B;
}

uint32_t stream_peek(struct stream *stream)
{
	struct worker *worker = stream->worker;
	uint32_t word;

	worker_poll(worker);
	if (stream->at % sizeof(word))
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "the stream at %#" PRIx64 " is not word-aligned", stream->at);

	if (unlikely(!stream->serial && worker->job->report_feature))
		envelope_note_stream(worker, stream->at);

	/* The word is checked once it is the place, which the report then decodes. */
	if (unlikely(worker->job->strict)) {
		worker->check->in_plain_read = true;
		check_filled(worker, stream->at, "control stream");
	}
	if (mmu_try_read(worker, stream->at, &word, sizeof(word)) < sizeof(word))
		mmu_fault(worker, stream->at, false, "control stream");
	worker->site = (struct site){ stream->at, word, ++stream->serial, stream->path };
	if (unlikely(worker->job->strict)) {
		check_read(worker, stream->at, sizeof(word), "control stream");
		worker->check->in_plain_read = false;
		check_read_ahead(stream);
	}
	return word;
}

static void check_cycle(struct stream *stream)
{
	if (stream->quiet_links && stream->at == stream->cycle_at &&
	    stream->return_to == stream->cycle_return_to)
		worker_fault(stream->worker, MODEL_FAULT_TIMEOUT,
			     "the links form a cycle through %#" PRIx64
			     ", so the command would never end",
			     stream->at);

	stream->quiet_links++;
	if (!(stream->quiet_links & (stream->quiet_links - 1))) {
		stream->cycle_at = stream->at;
		stream->cycle_return_to = stream->return_to;
	}
}

void stream_link(struct stream *stream, uint64_t target, bool with_return)
{
	struct worker *worker = stream->worker;
	struct stream_path *path = &stream->path;

	if (with_return && stream->return_to)
		worker_fault(worker,
			     worker->job->strict ? MODEL_FAULT_STRICT : MODEL_FAULT_UNIMPLEMENTED,
			     "a nested call: no source shows what the hardware does");

	*(with_return ? &path->call :
	  path->call  ? &path->inner_link :
			&path->outer_link) = worker->site.address;
	if (with_return)
		stream->return_to = stream->at;
	stream->at = target;
	if (worker->job->strict)
		check_cycle(stream);
}

void stream_return(struct stream *stream)
{
	if (!stream->return_to)
		worker_fault(stream->worker, MODEL_FAULT_BAD_WORD, "a Return outside a call");
	stream->at = stream->return_to;
	stream->return_to = stream->path.call = stream->path.inner_link = 0;
}

void stream_check_word(struct stream *stream, const struct g13_layout *layout)
{
	struct worker *worker = stream->worker;
	uint32_t packed[G13_LAYOUT_MAX_B / sizeof(uint32_t)] = { worker->site.word };

	if (worker->job->strict && g13_explain(layout, packed, NULL, 0))
		worker_fault_layout(worker, layout, packed, worker->site.address);
}

void stream_terminate(struct stream *stream, const struct g13_layout *layout)
{
	stream_check_word(stream, layout);
	if (stream->return_to && stream->worker->job->strict)
		worker_fault(stream->worker, MODEL_FAULT_STRICT,
			     "a missing Return: the stream terminates inside a call");
}

void stream_barrier(struct stream *stream)
{
	stream->worker->model->fenced_serial = stream->serial;
	stream->worker->model->has_unfenced_writes = false;
}
