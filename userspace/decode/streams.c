// SPDX-License-Identifier: MIT
/* Lists a control stream. Each function that gives a bool gives false to end the stream. */
#include "decode/walk.h"
#include "streams/ppp.h"
#include "util/tree.h"

#define MAX_IDLE_BLOCKS 65536

struct listing {
	struct stream stream;
	struct walk *walk;
	unsigned command;
	unsigned idle_blocks; /* since the last dispatch or draw */

	const struct drm_asahi_cmd_render *render;
	struct vdm_state state;
	struct ppp ppp;
	bool arrays_changed; /* the next draw may use other scissors or another depth bias */
};

static const char *header_name(const struct stream *stream)
{
	return stream->is_compute ? "cdm_header" : "vdm_header";
}

static bool peek(struct stream *stream, uint32_t *word)
{
	struct listing *listing = (struct listing *)stream;

	if (listing->idle_blocks++ < MAX_IDLE_BLOCKS)
		return walk_fetch(listing->walk, stream->address, header_name(stream), word,
				  sizeof(*word));
	walk_problem(listing->walk, stream->address, header_name(stream),
		     "%d blocks in a row launch or draw nothing", MAX_IDLE_BLOCKS);
	return false;
}

static bool is_new_place(struct listing *listing)
{
	struct visit place = { VISIT_LINK, listing->command, .at = listing->stream.cursor.at };

	memcpy(place.returns, listing->stream.returns, sizeof(place.returns));
	if (walk_visit(listing->walk, &place))
		return true;
	walk_problem(listing->walk, place.at, "stream",
		     "the link leads back to here, so the stream never ends");
	return false;
}

void walk_fragment_shader(struct walk *walk, const void *packed)
{
	struct g13_ppp_fragment_shader shader;

	(void)g13_ppp_fragment_shader_unpack(packed, &shader);

	struct stream_cursor bindings = { &walk->reader,
					  .at = walk->request->usc_exec_base + shader.cf_bindings };

	walk->depth++;
	if (shader.cf_binding_count && walk_take(&bindings, cf_header))
		while (shader.cf_binding_count-- && walk_take(&bindings, cf_binding))
			;
	walk_usc(walk, shader.pipeline, shader.samplers);
	walk->depth--;
}

static void list_ppp_update(struct listing *listing, struct g13_vdm_ppp_state block)
{
	struct stream_cursor cursor = { &listing->walk->reader, .at = block.address };
	struct g13_ppp_header has = ppp_take_update(&cursor, &listing->ppp);

	if (cursor.failed)
		return;
	if (cursor.at - block.address != block.size_B)
		walk_problem(listing->walk, block.address, "ppp_header",
			     "its records have %u bytes, but vdm_ppp_state declares %u",
			     (unsigned)(cursor.at - block.address), block.size_B);
	listing->arrays_changed |= has.control || has.control_2 || has.indices || has.viewport;
}

/* What follows a block's first record, and what the block points to, go under it. */
static bool list_rest(struct listing *listing)
{
	struct stream *stream = &listing->stream;
	struct walk *walk = listing->walk;
	struct g13_cdm_size grid, local;
	bool is_known = true;

	walk->depth++;
	if (stream->block == BLOCK_LAUNCH) {
		listing->idle_blocks = 0;
		cdm_take_grid(stream, &grid, &local);
		if (!stream->cursor.failed)
			walk_usc(walk, stream->launch.pipeline, stream->launch.samplers);
	} else if (stream->block == BLOCK_STATE) {
		is_known = vdm_take_state(stream, &listing->state);
		if (is_known && !stream->cursor.failed && stream->state.has_pipeline)
			walk_usc(walk, listing->state.pipeline.offset,
				 listing->state.counts.samplers);
	} else if (stream->block == BLOCK_PPP_STATE && walk->request->detail != DECODE_ONLY_WORDS) {
		list_ppp_update(listing, stream->ppp_state);
	} else if (stream->block == BLOCK_INDEX_LIST) {
		listing->idle_blocks = 0;
		vdm_take_index_list(&stream->cursor, &stream->index_list);
		if (listing->arrays_changed)
			ppp_resolve(&walk->reader, &listing->ppp, listing->render);
		listing->arrays_changed = false;
	}
	walk->depth--;

	if (!is_known)
		walk_problem(walk, stream->address, "vdm_state",
			     "the tessellation words are unknown");
	if (stream->block == BLOCK_TESSELLATE)
		walk_problem(walk, stream->address, "vdm_tessellate",
			     "this block's layout is unknown");
	return is_known && stream->block != BLOCK_TESSELLATE && stream->block != BLOCK_TERMINATE &&
	       stream->block != BLOCK_UNKNOWN;
}

void walk_stream(struct walk *walk, unsigned command, const struct drm_asahi_cmd_render *render,
		 uint64_t address)
{
	struct listing listing = {
		{ { &walk->reader, .at = address }, !render, STREAM_MAX_CALLS, .peek = peek },
		walk,
		command,
		.render = render,
	};
	struct stream *stream = &listing.stream;
	char text[128];

	if (walk->request->detail == DECODE_NO_STREAMS)
		return;
	is_new_place(&listing);
	while (stream_next(stream) && list_rest(&listing) &&
	       (stream->block != BLOCK_LINK || is_new_place(&listing)))
		;

	if (stream->error == STREAM_MISALIGNED)
		walk_problem(walk, stream->address, header_name(stream),
			     "the stream is not word-aligned");
	else if (stream->error == STREAM_TOO_DEEP)
		walk_problem(walk, stream->link.target, "stream", "more than %d calls are nested",
			     STREAM_MAX_CALLS);
	else if (stream->error == STREAM_STRAY_RETURN)
		walk_problem(walk, stream->address, "stream", "a Return outside a call");
	else if (stream->error == STREAM_OTHER_CHIP)
		walk_problem(walk, stream->address, "cdm_launch", "%s",
			     stream_other_chip_text(stream, text, sizeof(text)));
}

void decode_blocks(struct printer *printer, const struct decode_request *request,
		   const struct drm_asahi_cmd_render *render, const uint64_t *addresses,
		   size_t count)
{
	struct walk walk = walk_open(printer, request);
	struct listing listing = { .walk = &walk, .render = render };

	for (size_t i = 0; i < count; i++) {
		/* Any may be a call or a return. */
		listing.stream = (struct stream){ { &walk.reader, .at = addresses[i] },
						  !render,
						  STREAM_MAX_CALLS,
						  peek,
						  .calls = 1 };
		if (stream_next(&listing.stream))
			list_rest(&listing);
	}
	tdestroy(walk.visits, free);
}
