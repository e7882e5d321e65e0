// SPDX-License-Identifier: MIT
/* Fixed-function state. */
#include "decode/walk.h"

static void fragment_shader(struct walk *walk, const struct g13_ppp_fragment_shader *shader)
{
	uint64_t at = walk->request->usc_exec_base + shader->cf_bindings;

	walk->depth++;
	if (shader->cf_binding_count && walk_skip(walk, &at, cf_header)) {
		for (unsigned i = 0;
		     i < shader->cf_binding_count && walk_skip(walk, &at, cf_binding); i++)
			;
	}
	walk_usc(walk, shader->pipeline, shader->samplers);
	walk->depth--;
}

/* A record that the header selects: it is printed under the header's name for it. */
#define RECORD(flag, layout)                                                                       \
	(!has->flag || walk_layout(walk, at, #flag, &g13_##layout##_layout, NULL))
#define UNKNOWN(flag, ...) (!has->flag || walk_words(walk, at, #flag, KEYS(__VA_ARGS__)))

static bool control(struct walk *walk, uint64_t *at, const char *name, uint32_t *word)
{
	return walk_layout(walk, at, name, &g13_ppp_control_layout, word);
}

static bool views(struct walk *walk, uint64_t *at, const struct g13_ppp_header *has)
{
	bool ok = true;

	for (unsigned i = 0; i < has->viewport_count; i++)
		ok = ok && RECORD(region_clip, ppp_region_clip);
	if (has->viewport)
		ok = ok && walk_words(walk, at, "viewport_control", KEYS("word"));
	for (unsigned i = 0; i < has->viewport_count; i++)
		ok = ok && RECORD(viewport, ppp_viewport);
	return ok;
}

static bool records(struct walk *walk, struct ppp_state *state, uint64_t *at,
		    const struct g13_ppp_header *has)
{
	struct g13_ppp_fragment_shader shader;

	if (!((!has->control || control(walk, at, "control", &state->control_words[0])) &&
	      (!has->control_2 || control(walk, at, "control_2", &state->control_words[1])) &&
	      RECORD(front_face, ppp_face) && RECORD(front_object, ppp_object) &&
	      RECORD(front_stencil, ppp_stencil) && RECORD(back_face, ppp_face) &&
	      RECORD(back_object, ppp_object) && RECORD(back_stencil, ppp_stencil) &&
	      (!has->indices || walk_take(walk, at, ppp_indices, &state->indices)) &&
	      views(walk, at, has) && RECORD(w_clamp, ppp_w_clamp) &&
	      RECORD(output_select, ppp_output_select) && RECORD(varyings_32, ppp_varyings) &&
	      RECORD(varyings_16, ppp_varyings) && RECORD(cull, ppp_cull) &&
	      RECORD(cull_2, ppp_cull_2)))
		return false;

	if (has->fragment_shader) {
		if (!walk_take(walk, at, ppp_fragment_shader, &shader))
			return false;
		fragment_shader(walk, &shader);
	}
	return RECORD(occlusion, ppp_occlusion) && RECORD(occlusion_2, ppp_occlusion_2) &&
	       UNKNOWN(output_unknown, "word") && RECORD(output_size, ppp_output_size) &&
	       UNKNOWN(varyings_unknown, "first", "second");
}

void walk_ppp(struct walk *walk, struct ppp_state *state, uint64_t address, unsigned size_B)
{
	struct g13_ppp_header has;
	uint64_t at = address;

	if (!walk_take(walk, &at, ppp_header, &has) || !records(walk, state, &at, &has))
		return;
	if (at - address != size_B)
		walk_problem(walk, address, "ppp_header",
			     "its records have %u bytes, but vdm_ppp_state declares %u",
			     (unsigned)(at - address), size_B);
	if (has.viewport)
		state->viewport_count = has.viewport_count;
	state->changed |= has.control || has.control_2 || has.indices || has.viewport;
}

void walk_ppp_arrays(struct walk *walk, struct ppp_state *state,
		     const struct drm_asahi_cmd_render *render)
{
	uint32_t word = state->control_words[0] | state->control_words[1];
	uint64_t scissor = render->isp_scissor_base + state->indices.scissor * G13_SCISSOR_SIZE_B;
	uint64_t bias = render->isp_dbias_base + state->indices.depth_bias * G13_DEPTH_BIAS_SIZE_B;
	struct g13_ppp_control enabled;

	if (!state->changed)
		return;
	state->changed = false;
	(void)g13_ppp_control_unpack(&word, &enabled);
	for (unsigned i = 0; enabled.scissor && i < state->viewport_count; i++) {
		if (!walk_skip(walk, &scissor, scissor))
			break;
	}
	if (enabled.depth_bias)
		walk_skip(walk, &bias, depth_bias);
}
