// SPDX-License-Identifier: MIT
/* The compute and vertex control streams. Each block's function gives false to end the stream. */
#include "decode/walk.h"

#define VDM_STATE_ALIGNMENT_B 8
#define MAX_IDLE_BLOCKS 65536

struct stream {
	struct walk *walk;
	struct visit place;
	unsigned calls;
	unsigned idle_blocks; /* since the last dispatch or draw */
};

static bool stream_peek(struct stream *stream, const char *name, uint32_t *word)
{
	uint64_t at = stream->place.at;

	if (at % sizeof(*word))
		walk_problem(stream->walk, at, name, "the stream is not word-aligned");
	else if (stream->idle_blocks++ == MAX_IDLE_BLOCKS)
		walk_problem(stream->walk, at, name, "%d blocks in a row launch or draw nothing",
			     MAX_IDLE_BLOCKS);
	else
		return walk_fetch(stream->walk, at, name, word, sizeof(*word));
	return false;
}

static bool stream_link(struct stream *stream, uint64_t target, bool with_return)
{
	if (with_return && stream->calls == WALK_MAX_CALLS) {
		walk_problem(stream->walk, target, "stream", "more than %d calls are nested",
			     WALK_MAX_CALLS);
		return false;
	}
	if (with_return)
		stream->place.returns[stream->calls++] = stream->place.at;
	stream->place.at = target;
	if (walk_visit(stream->walk, &stream->place))
		return true;
	walk_problem(stream->walk, target, "stream",
		     "the link leads back to here, so the stream never ends");
	return false;
}

static bool stream_return(struct stream *stream, uint64_t address)
{
	if (!stream->calls) {
		walk_problem(stream->walk, address, "stream", "a Return outside a call");
		return false;
	}
	stream->place.at = stream->place.returns[--stream->calls];
	stream->place.returns[stream->calls] = 0;
	return true;
}

/* Only its first word counts: the rest is room for the hardware to read ahead. */
static bool stream_terminate(struct stream *stream, const struct g13_layout *layout, uint32_t word)
{
	const uint32_t words[G13_LAYOUT_MAX_B / sizeof(word)] = { word };
	const struct line line = { .address = stream->place.at,
				   .bytes = words,
				   .size_B = sizeof(word) };

	walk_print(stream->walk, line, layout, words);
	return false;
}

static bool cdm_launch(struct walk *walk, uint64_t *at)
{
	struct g13_cdm_launch launch;
	struct g13_cdm_indirect indirect;
	bool ok = walk_take(walk, at, cdm_launch, &launch);

	walk->depth++;
	if (ok && launch.mode == G13_CDM_MODE_DIRECT) {
		ok = walk_layout(walk, at, "threads", &g13_cdm_size_layout, NULL);
	} else if (ok && (ok = walk_take(walk, at, cdm_indirect, &indirect))) {
		bool has_local = launch.mode == G13_CDM_MODE_INDIRECT_LOCAL;

		if (walk_layout(walk, &indirect.address, has_local ? "threads" : "workgroups",
				&g13_cdm_size_layout, NULL) &&
		    has_local)
			walk_layout(walk, &indirect.address, "workgroup_size", &g13_cdm_size_layout,
				    NULL);
	}
	if (ok && launch.mode != G13_CDM_MODE_INDIRECT_LOCAL)
		ok = walk_layout(walk, at, "workgroup_size", &g13_cdm_size_layout, NULL);
	if (ok)
		walk_usc(walk, launch.pipeline, launch.samplers);
	walk->depth--;
	return ok;
}

static bool cdm_block(struct stream *stream)
{
	struct walk *walk = stream->walk;
	uint64_t *at = &stream->place.at, start = *at;
	struct g13_cdm_header header;
	struct g13_cdm_barrier barrier;
	struct g13_cdm_link link;
	uint32_t word;

	if (!stream_peek(stream, "cdm_header", &word))
		return false;
	(void)g13_cdm_header_unpack(&word, &header);

	switch (header.block) {
	case G13_CDM_BLOCK_LAUNCH:
		stream->idle_blocks = 0;
		return cdm_launch(walk, at);
	case G13_CDM_BLOCK_LINK:
		return walk_take(walk, at, cdm_link, &link) &&
		       stream_link(stream, link.target, link.with_return);
	case G13_CDM_BLOCK_BARRIER:
		return walk_take(walk, at, cdm_barrier, &barrier) &&
		       (!barrier.returns || stream_return(stream, start));
	case G13_CDM_BLOCK_RETURN:
		return walk_skip(walk, at, cdm_return) && stream_return(stream, start);
	case G13_CDM_BLOCK_TERMINATE:
		return stream_terminate(stream, &g13_cdm_terminate_layout, word);
	}
	walk_skip(walk, at, cdm_header);
	return false;
}

void walk_cdm(struct walk *walk, unsigned command, uint64_t address)
{
	struct stream stream = { .walk = walk, .place = { VISIT_LINK, command, .at = address } };

	walk_visit(walk, &stream.place);
	while (cdm_block(&stream))
		;
}

struct vdm {
	struct stream stream;
	const struct drm_asahi_cmd_render *render;
	struct g13_shader_counts counts;
	struct ppp_state ppp;
};

static bool vdm_state(struct vdm *vdm)
{
	struct walk *walk = vdm->stream.walk;
	uint64_t *at = &vdm->stream.place.at, start = *at;
	struct g13_vdm_state has;
	struct g13_usc_pointer pipeline = { 0 };

	if (!walk_take(walk, at, vdm_state, &has))
		return false;
	if (has.has_tessellation || has.has_tessellation_scale) {
		walk_problem(walk, start, "vdm_state", "the tessellation words are unknown");
		return false;
	}

	walk->depth++;

	bool ok = (!has.has_restart_index || walk_words(walk, at, "restart", KEYS("index"))) &&
		  (!has.has_counts || walk_take(walk, at, shader_counts, &vdm->counts)) &&
		  (!has.has_pipeline || walk_take(walk, at, usc_pointer, &pipeline)) &&
		  (!has.has_outputs || walk_skip(walk, at, vdm_outputs)) &&
		  (!has.has_assembly || walk_skip(walk, at, vdm_assembly));

	if (ok && has.has_pipeline)
		walk_usc(walk, pipeline.offset, vdm->counts.samplers);
	walk->depth--;
	*at = start + ALIGN_UP(*at - start, VDM_STATE_ALIGNMENT_B);
	return ok;
}

static bool vdm_draw_words(struct walk *walk, uint64_t *at, const struct g13_vdm_index_list *has)
{
	const struct {
		bool present;
		const char *key;
	} words[] = {
		{ has->has_buffer, "buffer_low" },       { has->has_count, "count" },
		{ has->has_instances, "instances" },     { has->has_start, "start" },
		{ has->has_unknown_pair, "unknown_25" }, { has->has_unknown_pair, "unknown_25b" },
	};
	const char *keys[ARRAY_SIZE(words) + 1] = { NULL };
	struct g13_vdm_indirect indirect;

	for (unsigned i = 0, count = 0; i < ARRAY_SIZE(words); i++) {
		if (words[i].present)
			keys[count++] = words[i].key;
	}
	if (!walk_words(walk, at, "draw", keys) ||
	    (has->has_indirect && !walk_take(walk, at, vdm_indirect, &indirect)))
		return false;
	if (has->has_indirect)
		walk_words(walk, &indirect.address, "draw",
			   has->has_buffer ? KEYS("count", "instances", "first_index", "start") :
					     KEYS("count", "instances", "start"));
	return (!has->has_unknown_word || walk_words(walk, at, "draw", KEYS("unknown_27"))) &&
	       (!has->has_buffer_size || walk_skip(walk, at, vdm_buffer_size));
}

static bool vdm_draw(struct vdm *vdm)
{
	struct walk *walk = vdm->stream.walk;
	struct g13_vdm_index_list list;

	if (!walk_take(walk, &vdm->stream.place.at, vdm_index_list, &list))
		return false;
	walk->depth++;

	bool ok = vdm_draw_words(walk, &vdm->stream.place.at, &list);

	walk_ppp_arrays(walk, &vdm->ppp, vdm->render);
	walk->depth--;
	return ok;
}

static bool vdm_block(struct vdm *vdm)
{
	struct stream *stream = &vdm->stream;
	struct walk *walk = stream->walk;
	uint64_t *at = &stream->place.at, start = *at;
	struct g13_vdm_header header;
	struct g13_vdm_ppp_state ppp;
	struct g13_vdm_barrier barrier;
	struct g13_vdm_link link;
	uint32_t word;

	if (!stream_peek(stream, "vdm_header", &word))
		return false;
	(void)g13_vdm_header_unpack(&word, &header);

	switch (header.block) {
	case G13_VDM_BLOCK_PPP_STATE:
		if (!walk_take(walk, at, vdm_ppp_state, &ppp))
			return false;
		walk->depth++;
		walk_ppp(walk, &vdm->ppp, ppp.address, ppp.size_B);
		walk->depth--;
		return true;
	case G13_VDM_BLOCK_BARRIER:
		return walk_take(walk, at, vdm_barrier, &barrier) &&
		       (!barrier.returns || stream_return(stream, start));
	case G13_VDM_BLOCK_STATE:
		return vdm_state(vdm);
	case G13_VDM_BLOCK_INDEX_LIST:
		stream->idle_blocks = 0;
		return vdm_draw(vdm);
	case G13_VDM_BLOCK_LINK:
		return walk_take(walk, at, vdm_link, &link) &&
		       stream_link(stream, link.target, link.with_return);
	case G13_VDM_BLOCK_TESSELLATE:
		walk_problem(walk, start, "vdm_tessellate", "this block's layout is unknown");
		return false;
	case G13_VDM_BLOCK_TERMINATE:
		return stream_terminate(stream, &g13_vdm_terminate_layout, word);
	}
	walk_skip(walk, at, vdm_header);
	return false;
}

void walk_vdm(struct walk *walk, unsigned command, const struct drm_asahi_cmd_render *render)
{
	struct vdm vdm = {
		.stream = { .walk = walk,
			    .place = { VISIT_LINK, command, .at = render->vdm_ctrl_stream_base } },
		.render = render,
	};

	walk_visit(walk, &vdm.stream.place);
	while (vdm_block(&vdm))
		;
}
