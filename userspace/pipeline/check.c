/* SPDX-License-Identifier: MIT */
/* Refuses draws that are malformed, or that would reach outside their buffers. */
#include "pipeline/context.h"

static bool check_slice(const char *what, const struct pipe_slice *slice, unsigned alignment_B,
			uint64_t size_B, struct error *error)
{
	if (slice->offset_B % alignment_B)
		return error_set(error, ERROR_INPUT, "the offset of %s is not a multiple of %u",
				 what, alignment_B);
	if (slice_size_B(slice) < size_B)
		return error_set(error, ERROR_INPUT,
				 "the buffer of %s has %u bytes, and needs %llu", what,
				 slice_size_B(slice), (unsigned long long)size_B);
	return true;
}

static bool check_attributes(const struct pipe_state *state, struct error *error)
{
	for (unsigned i = 0; i <= EDGE_FLAG_ATTRIBUTE; i++) {
		const struct pipe_attribute *attribute = state_attribute(state, i);

		if (attribute->slice.buffer &&
		    (attribute->components - 1 >= SLOT_WORDS ||
		     (attribute->stride_B | attribute->slice.offset_B) % sizeof(uint32_t)))
			return error_set(
				error, ERROR_INPUT,
				"attribute %u must have 1 to 4 components, and an offset and stride of whole words",
				i);
	}
	return true;
}

static bool check_capture(const struct pipe_state *state, struct error *error)
{
	for (unsigned i = 0; i < PIPE_MAX_XFB_BUFFERS; i++) {
		if (!check_slice("transform feedback", &state->xfb.buffers[i], sizeof(uint32_t), 0,
				 error))
			return false;
	}
	return check_slice("transform feedback counters", &state->xfb.counters, sizeof(uint32_t),
			   sizeof(struct xfb_counters), error);
}

static bool check_sources(const struct pipe_draw *draw, struct error *error)
{
	unsigned size_B = draw->index_size_B, record_words = size_B ? 5 : 4;
	uint64_t end = draw->indirect.buffer ? 1 :
		       draw->count           ? (uint64_t)draw->first + draw->count :
					       0;

	if (size_B == 3 || size_B > 4)
		return error_set(error, ERROR_INPUT, "indices cannot have %u bytes", size_B);
	return (!size_B || check_slice("indices", &draw->indices, size_B, end * size_B, error)) &&
	       (!draw->indirect.buffer ||
		check_slice("an indirect draw", &draw->indirect, sizeof(uint32_t),
			    record_words * sizeof(uint32_t), error));
}

bool draw_check(const struct pipe_state *state, const struct pipe_draw *draw, struct error *error)
{
	if (!state->target || !state->program || state->program->stages[IR_STAGE_COMPUTE])
		return error_set(error, ERROR_INPUT,
				 "a draw needs a target and a graphics program");
	if (draw->topology > PIPE_PATCHES)
		return error_set(error, ERROR_INPUT, "there is no topology %u", draw->topology);

	bool tessellates = state->program->stages[IR_STAGE_TESS_EVAL];

	if (tessellates != (draw->topology == PIPE_PATCHES))
		return error_set(error, ERROR_INPUT, "a program %s tessellation cannot draw %s",
				 tessellates ? "with" : "without",
				 topology_info(draw->topology)->name);
	if (state->patch_vertices > PIPE_MAX_PATCH_VERTICES)
		return error_set(error, ERROR_INPUT, "a patch has %u vertices; the limit is %u",
				 state->patch_vertices, PIPE_MAX_PATCH_VERTICES);
	if (MAX(state->blend_src, state->blend_dst) > PIPE_BLEND_ONE_MINUS_DST_ALPHA)
		return error_set(error, ERROR_INPUT, "there is no such blend factor");
	if (state->polygon_mode > G13_POLYGON_MODE_POINT)
		return error_set(error, ERROR_INPUT, "there is no such polygon mode");
	return check_attributes(state, error) && check_sources(draw, error) &&
	       (!state->xfb.counters.buffer || check_capture(state, error));
}
