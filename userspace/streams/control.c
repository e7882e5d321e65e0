// SPDX-License-Identifier: MIT
/*
 * The CDM and VDM control streams. These rules are implied by Mesa's decoder
 * (src/asahi/lib/decode.c) and by its builders (src/asahi/libagx/libagx_dgc.h):
 *
 * - A stream runs to its Terminate. cdm_ctrl_stream_end is no bound.
 * - A Link with `with_return` is a call, and the return goes to the word after the Link. A CDM
 *   stream has a Return block. A VDM stream has none, and returns with a flag of its Barrier.
 * - The first word of a State block or an Index List has a flag for each word that may follow.
 * - A G14 with several clusters has two more words in each Launch.
 * - A State block is padded so that its length, not its end, is a multiple of 8 bytes.
 *
 * No source says how deep calls may nest, so each caller sets its own limit.
 */
#include "streams/streams.h"

#include <stdio.h>

#include "shared/vagx_chip.h"

#define STATE_ALIGNMENT_B 8
#define BLOCK_TYPE_SHIFT 29

static const struct block_type {
	enum stream_block block;
	const struct g13_layout *layout;
} cdm_types[8] = {
	[G13_CDM_BLOCK_LAUNCH] = { BLOCK_LAUNCH, &g13_cdm_launch_layout },
	[G13_CDM_BLOCK_LINK] = { BLOCK_LINK, &g13_cdm_link_layout },
	[G13_CDM_BLOCK_TERMINATE] = { BLOCK_TERMINATE, &g13_cdm_terminate_layout },
	[G13_CDM_BLOCK_BARRIER] = { BLOCK_BARRIER, &g13_cdm_barrier_layout },
	[G13_CDM_BLOCK_RETURN] = { BLOCK_RETURN, &g13_cdm_return_layout },
}, vdm_types[8] = {
	[G13_VDM_BLOCK_PPP_STATE] = { BLOCK_PPP_STATE, &g13_vdm_ppp_state_layout },
	[G13_VDM_BLOCK_BARRIER] = { BLOCK_BARRIER, &g13_vdm_barrier_layout },
	[G13_VDM_BLOCK_STATE] = { BLOCK_STATE, &g13_vdm_state_layout },
	[G13_VDM_BLOCK_INDEX_LIST] = { BLOCK_INDEX_LIST, &g13_vdm_index_list_layout },
	[G13_VDM_BLOCK_LINK] = { BLOCK_LINK, &g13_vdm_link_layout },
	[G13_VDM_BLOCK_TESSELLATE] = { BLOCK_TESSELLATE, NULL },
	[G13_VDM_BLOCK_TERMINATE] = { BLOCK_TERMINATE, &g13_vdm_terminate_layout },
};

const struct g13_layout *stream_block_layout(bool is_compute, uint32_t word)
{
	return (is_compute ? cdm_types : vdm_types)[word >> BLOCK_TYPE_SHIFT].layout;
}

void stream_take_record(struct stream_cursor *cursor, struct stream_record record, void *to)
{
	if (stream_read(cursor, &record, to))
		stream_visit(cursor->reader, &record, to, true);
}

static void follow_link(struct stream *stream)
{
	struct stream_path *path = &stream->path;
	bool with_return = stream->link.with_return;

	if (with_return && stream->calls == stream->max_calls) {
		stream->error = STREAM_TOO_DEEP;
		return;
	}
	*(with_return ? &path->call :
	  path->call  ? &path->inner_link :
			&path->outer_link) = stream->address;
	if (with_return)
		stream->returns[stream->calls++] = stream->cursor.at;
	stream->cursor.at = stream->link.target;
}

static void follow_return(struct stream *stream)
{
	if (!stream->calls) {
		stream->error = STREAM_STRAY_RETURN;
		return;
	}
	stream->cursor.at = stream->returns[--stream->calls];
	stream->returns[stream->calls] = stream->path.call = stream->path.inner_link = 0;
}

static bool glance(const struct stream *stream, uint64_t address, void *to, unsigned size_B)
{
	struct stream_record record = { "launch", NULL, RECORD_GLANCE, .size_B = size_B };

	return stream_read(&(struct stream_cursor){ stream->cursor.reader, address, false },
			   &record, to);
}

/*
 * A chip that has no cdm_launch_g14x would take it for a grid that is 0 threads wide and 2^30 high,
 * or for an indirect grid at 1 GiB. Only the second can be meant, and only if memory is there.
 */
static bool is_long_launch(const struct stream *stream, bool is_expected)
{
	uint8_t bytes[G13_CDM_LAUNCH_G14X_SIZE_B];
	struct g13_cdm_launch_g14x words;
	struct g13_cdm_indirect indirect;

	if (!glance(stream, stream->cursor.at, bytes, sizeof(bytes)))
		return is_expected;
	if (!g13_cdm_launch_g14x_unpack(bytes, &words))
		return false;
	(void)g13_cdm_indirect_unpack(bytes, &indirect);
	return is_expected || stream->launch.mode == G13_CDM_MODE_DIRECT ||
	       !glance(stream, indirect.address, bytes, sizeof(uint32_t));
}

static void take_launch(struct stream *stream)
{
	const struct vagx_chip *chip = vagx_chip_find(stream->cursor.reader->chip);
	bool is_expected = vagx_chip_has(chip, VAGX_LONG_LAUNCH);

	stream->launch = stream_take(&stream->cursor, cdm_launch);
	if (stream->cursor.failed)
		return;

	bool is_long = is_long_launch(stream, is_expected);

	if (chip && is_long != is_expected)
		stream->error = STREAM_OTHER_CHIP;
	else if (is_long)
		(void)stream_take(&stream->cursor, cdm_launch_g14x);
}

const char *stream_other_chip_text(const struct stream *stream, char *text, size_t size_B)
{
	const struct vagx_chip *chip = vagx_chip_find(stream->cursor.reader->chip);

	snprintf(
		text, size_B,
		vagx_chip_has(chip, VAGX_LONG_LAUNCH) ?
			"a Launch in the form of a G13 or G14G: a %s needs cdm_launch_g14x next" :
			"a Launch in the form of a G14S, G14C or G14D: a %s has no cdm_launch_g14x",
		chip->gpu);
	return text;
}

/* Gives whether the block returns. */
static bool take_first_record(struct stream *stream, const struct g13_layout *layout)
{
	struct stream_cursor *cursor = &stream->cursor;
	struct stream_record mark = { layout ? layout->name : NULL, layout, RECORD_MARK,
				      .size_B = sizeof(uint32_t) };
	uint8_t bytes[G13_LAYOUT_MAX_B] = { 0 };

	switch (stream->block) {
	case BLOCK_UNKNOWN: /* the visit of an invalid header says what is wrong */
		stream->is_compute ? (void)stream_take(cursor, cdm_header) :
				     (void)stream_take(cursor, vdm_header);
		break;
	case BLOCK_LAUNCH:
		take_launch(stream);
		break;
	case BLOCK_STATE:
		stream->state = stream_take(cursor, vdm_state);
		break;
	case BLOCK_INDEX_LIST:
		stream->index_list = stream_take(cursor, vdm_index_list);
		break;
	case BLOCK_PPP_STATE:
		stream->ppp_state = stream_take(cursor, vdm_ppp_state);
		break;
	case BLOCK_BARRIER:
		return stream->is_compute ?
			       (stream->cdm_barrier = stream_take(cursor, cdm_barrier)).returns :
			       (stream->vdm_barrier = stream_take(cursor, vdm_barrier)).returns;
	case BLOCK_LINK:
		if (stream->is_compute)
			stream->link = stream_take(cursor, cdm_link);
		else
			stream->vdm_link = stream_take(cursor, vdm_link);
		follow_link(stream);
		break;
	case BLOCK_RETURN:
		mark.size_B = G13_CDM_RETURN_SIZE_B;
		/* fall through */
	case BLOCK_TERMINATE: /* only its first word counts: the rest is room to read ahead */
		stream_take_record(cursor, mark, bytes);
		break;
	case BLOCK_TESSELLATE:
		break;
	}
	return stream->block == BLOCK_RETURN;
}

bool stream_next(struct stream *stream)
{
	uint32_t word;

	stream->address = stream->cursor.at;
	if (stream->address % sizeof(word) && !stream->cursor.failed)
		stream->error = STREAM_MISALIGNED;
	if (stream->error || stream->cursor.failed || !stream->peek(stream, &word))
		return false;

	struct block_type type =
		(stream->is_compute ? cdm_types : vdm_types)[word >> BLOCK_TYPE_SHIFT];

	stream->block = type.block;
	if (take_first_record(stream, type.layout) && !stream->cursor.failed)
		follow_return(stream);
	return !stream->error && !stream->cursor.failed;
}

void cdm_take_grid(struct stream *stream, struct g13_cdm_size *grid, struct g13_cdm_size *local)
{
	struct stream_cursor *block = &stream->cursor, indirect = { .reader = block->reader };
	enum g13_cdm_mode mode = stream->launch.mode;

	if (mode != G13_CDM_MODE_DIRECT) {
		indirect.at = stream_take(block, cdm_indirect).address;
		indirect.failed = block->failed;
	}
	*grid = stream_take_as(mode == G13_CDM_MODE_DIRECT ? block : &indirect, cdm_size,
			       mode == G13_CDM_MODE_DIRECT || mode == G13_CDM_MODE_INDIRECT_LOCAL ?
				       "threads" :
				       "workgroups");
	*local = stream_take_as(mode == G13_CDM_MODE_INDIRECT_LOCAL ? &indirect : block, cdm_size,
				"workgroup_size");
}

bool vdm_take_state(struct stream *stream, struct vdm_state *state)
{
	struct stream_cursor *cursor = &stream->cursor;
	const struct g13_vdm_state *has = &stream->state;

	if (has->has_tessellation || has->has_tessellation_scale)
		return false;
	if (has->has_restart_index)
		stream_take_record(cursor,
				   stream_words(RECORD_WORDS, "restart", "restart index", "index"),
				   &state->restart_index);
	if (has->has_counts)
		state->counts = stream_take(cursor, shader_counts);
	if (has->has_pipeline)
		state->pipeline = stream_take(cursor, usc_pointer);
	if (has->has_outputs)
		state->outputs = stream_take(cursor, vdm_outputs);
	if (has->has_assembly)
		state->assembly = stream_take(cursor, vdm_assembly);
	cursor->at = stream->address + ALIGN_UP(cursor->at - stream->address, STATE_ALIGNMENT_B);
	return true;
}

struct draw_word {
	bool is_present;
	const char *key;
	uint32_t *value;
};

/* Takes, as one record, those of the words that are present. */
static void take_draw_words(struct stream_cursor *cursor, const char *what,
			    const struct draw_word *words, unsigned count)
{
	uint32_t values[G13_LAYOUT_MAX_B / sizeof(uint32_t)] = { 0 };
	const char *keys[ARRAY_SIZE(values)] = { NULL };
	unsigned present = 0;

	for (unsigned i = 0; i < count; i++)
		if (words[i].is_present)
			keys[present++] = words[i].key;
	if (present)
		stream_take_record(cursor,
				   (struct stream_record){ "draw", NULL, RECORD_WORDS, what, keys,
							   .size_B = present * sizeof(uint32_t) },
				   values);
	for (unsigned i = count; i-- > 0;)
		if (words[i].is_present)
			*words[i].value = values[--present];
}

struct vdm_index_list vdm_take_index_list(struct stream_cursor *cursor,
					  const struct g13_vdm_index_list *has)
{
	struct vdm_index_list list = { .instances = 1, .buffer_B = UINT64_MAX };
	uint32_t buffer_low = 0, unknown;
	const struct draw_word direct[] = {
		{ has->has_buffer, "buffer_low", &buffer_low },
		{ has->has_count, "count", &list.count },
		{ has->has_instances, "instances", &list.instances },
		{ has->has_start, "start", &list.start },
		{ has->has_unknown_pair, "unknown_25", &unknown },
		{ has->has_unknown_pair, "unknown_25b", &unknown },
	};

	/* The record of glDrawArraysIndirect or glDrawElementsIndirect, less its base instance. */
	const struct draw_word indirect[] = {
		{ true, "count", &list.count },
		{ true, "instances", &list.instances },
		{ has->has_buffer, "first_index", &list.first_index },
		{ true, "start", &list.start },
	};

	take_draw_words(cursor, "Index List", direct, ARRAY_SIZE(direct));
	list.buffer = (uint64_t)has->buffer_high << 32 | buffer_low;
	if (has->has_indirect) {
		uint64_t at = stream_take(cursor, vdm_indirect).address;

		take_draw_words(&(struct stream_cursor){ cursor->reader, at, cursor->failed },
				"indirect draw", indirect, ARRAY_SIZE(indirect));
	}
	take_draw_words(cursor, "Index List",
			&(struct draw_word){ has->has_unknown_word, "unknown_27", &unknown }, 1);
	if (has->has_buffer_size)
		list.buffer_B = stream_take(cursor, vdm_buffer_size).size_B;
	return list;
}
