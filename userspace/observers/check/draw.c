// SPDX-License-Identifier: MIT
/*
 * State that contradicts its draw or its shaders. The hardware takes the driver's word for what a
 * shader does, and for what a primitive is.
 */
#include <inttypes.h>

#include "model/raster/render.h"
#include "observers/check/shader/proof.h"

#define CONTROL_TEXT_B 128

/* Adds the addresses of the records that make up ppp_control, which are what to mend. */
static const char *locate_control(const struct ppp *ppp, const char *state, char *text)
{
	int length = snprintf(text, CONTROL_TEXT_B, "%s", state);
	const char *joint = ", from";

	for (unsigned i = 0; i < ARRAY_SIZE(ppp->control_addresses); i++) {
		if (!ppp->control_addresses[i])
			continue;
		length += snprintf(text + length, CONTROL_TEXT_B - length, "%s %s at %#" PRIx64,
				   joint, i ? "control_2" : "control", ppp->control_addresses[i]);
		joint = " and";
	}
	return text;
}

#define control_text(ppp, state) locate_control(ppp, state, (char[CONTROL_TEXT_B]){ 0 })

/* A breach, if there is such an instruction. */
static void forbid(struct check *check, enum rule_id id, const struct insn *insn, const char *what,
		   const struct ppp *ppp, const char *state)
{
	if (insn)
		check_breach_at(check, id, insn, control_text(ppp, state), "the fragment shader %s",
				what);
}

/* partial_bg stores every channel of every target, so it shows which bytes of a sample matter. */
static void check_whole_store(struct check *check, const struct proof *proof, const struct ppp *ppp,
			      const char *state)
{
	unsigned __int128 left =
		check->reload ? proof_get(check, check->reload, MODEL_STAGE_TILE)->tile_bytes &
					~proof->tile_bytes :
				0;

	if (left)
		check_breach_with(
			check, RULE_MASK_PASS_TYPE, 0, control_text(ppp, state),
			"the fragment shader leaves byte %d of a sample unwritten, in a pass that is not translucent",
			(uint64_t)left ? __builtin_ctzll(left) : 64 + __builtin_ctzll(left >> 64));
}

static void check_pass_type(struct check *check, const struct shader *shader, const struct ppp *ppp)
{
	static const char *const states[] = {
		[G13_PASS_TYPE_OPAQUE] = "pass_type=opaque",
		[G13_PASS_TYPE_TRANSLUCENT] = "pass_type=translucent",
		[G13_PASS_TYPE_PUNCH_THROUGH] = "pass_type=punch_through",
		[G13_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH] = NULL,
	};
	const struct proof *proof = proof_get(check, shader->program, shader->stage);
	enum g13_pass_type type = ppp->control.pass_type;

	if (!(type & G13_PASS_TYPE_TRANSLUCENT)) {
		forbid(check, RULE_BLEND_PASS_TYPE, proof->tile_load,
		       "reads the tile buffer, in a pass that is not translucent", ppp,
		       states[type]);
		check_whole_store(check, proof, ppp, states[type]);
	}
	if (!(type & G13_PASS_TYPE_PUNCH_THROUGH))
		forbid(check, RULE_DISCARD_PASS_TYPE, proof->test,
		       "kills or tests samples, in a pass that is not punch-through", ppp,
		       states[type]);
	else if (shader->early_z && proof->test)
		check_breach_at(
			check, RULE_DISCARD_PASS_TYPE, proof->test, "usc_fragment.early_z",
			"the fragment shader kills or tests samples, but declares early tests");
	if (type == G13_PASS_TYPE_OPAQUE && !proof->test)
		forbid(check, RULE_EFFECT_PASS_TYPE, proof->effect,
		       "writes memory, in an opaque pass", ppp, states[type]);
	if (!ppp->control.no_triangle_merging)
		forbid(check, RULE_TRIANGLE_MERGING, proof->derivative ?: proof->effect,
		       proof->derivative ?
			       "takes a derivative, but a quad may span two primitives" :
			       "writes memory, but a quad may span two primitives",
		       ppp, "a clear no_triangle_merging");
}

static void check_coefficients(struct check *check, const struct draw *draw)
{
	const struct fragment_program *program = draw->fragment;
	const struct ppp *ppp = draw->ppp;
	unsigned slots = 1 + ppp->select.frag_z + ppp->point_size_word - POSITION_WORDS;

	if (!ppp->fragment_shader.cf_binding_count)
		return;
	if (!ppp->select.varyings)
		check_breach(check, RULE_VARYING_STATE,
			     "coefficients are bound without ppp_output_select.varyings");
	if (ppp->cull.provoking_vertex != draw->assembly.provoking_vertex)
		check_breach(check, RULE_PROVOKING_VERTEX,
			     "ppp_cull has provoking vertex %u, but vdm_assembly %u",
			     ppp->cull.provoking_vertex, draw->assembly.provoking_vertex);
	if (program->slot_count < slots)
		check_breach(check, RULE_VARYING_STATE,
			     "cf_header.slot_count is %u, but the PPP state selects %u slots",
			     program->slot_count, slots);

	for (unsigned i = 0; i < program->coefficient_count; i++) {
		enum g13_cf_source source = program->coefficients[i].source;

		if (source == G13_CF_SOURCE_FRAG_Z && !ppp->select.frag_z)
			check_breach(
				check, RULE_VARYING_STATE,
				"coefficient register %u is Z, without ppp_output_select.frag_z",
				i);
		if (source == G13_CF_SOURCE_PRIMITIVE_ID &&
		    !(draw->assembly.generate_primitive_id && ppp->cull_2.primitive_id))
			check_breach(check, RULE_VARYING_STATE,
				     "coefficient register %u is the primitive ID, without %s", i,
				     ppp->cull_2.primitive_id ?
					     "vdm_assembly.generate_primitive_id" :
					     "ppp_cull_2.primitive_id");
	}
}

void check_fragment_shader(struct check *check, const struct shader *shader,
			   const struct draw *draw)
{
	check_pass_type(check, shader, draw->ppp);
	check_coefficients(check, draw);
}

/* A shader from an earlier update may be stale, since Mesa sets none if it needs none. */
static void check_tag_writes(struct check *check, const struct ppp *ppp)
{
	const struct g13_ppp_fragment_shader *word = &ppp->fragment_shader;

	if (!ppp->control.no_tag_write || !ppp->has_shader_with_control || !word->pipeline ||
	    !check_is_on(check, RULE_TAG_WRITES))
		return;

	const struct shader *shader =
		shader_load(check->worker, NULL,
			    shader_request_from(MODEL_STAGE_FRAGMENT, *word, word->pipeline));
	const struct proof *proof = proof_get(check, shader->program, shader->stage);

	forbid(check, RULE_TAG_WRITES, proof->test ?: proof->store,
	       proof->test ? "kills or tests samples, but will not run" :
			     "writes memory, but will not run",
	       ppp, "no_tag_write");
}

static void check_primitive(struct check *check, const struct draw *draw)
{
	static const char *const kinds[] = { [1] = "points", [2] = "lines", [3] = "triangles" };
	const struct ppp *ppp = draw->ppp;
	enum g13_polygon_mode front = ppp->sides[0].face.polygon_mode,
			      back = ppp->sides[1].face.polygon_mode;

	if (draw->corners < 3 && ppp->control.depth_bias &&
	    (ppp->depth_bias.units || ppp->depth_bias.slope))
		check_breach(check, RULE_DEPTH_BIAS_ON_LINES,
			     "%s are drawn with ppp_control.depth_bias", kinds[draw->corners]);
	if (draw->corners == 3 && !ppp->cull.front && !ppp->cull.back && front != back)
		check_breach(check, RULE_TWO_SIDED_FILL,
			     "front faces have polygon_mode=%s, but back faces %s",
			     g13_polygon_mode_name(front), g13_polygon_mode_name(back));
	for (unsigned side = 0; side < ARRAY_SIZE(ppp->sides); side++) {
		enum g13_object_type type = ppp->sides[side].object.object_type;

		if (draw->corners != (type == G13_OBJECT_TYPE_TRIANGLE ? 3 :
				      type == G13_OBJECT_TYPE_LINE     ? 2 :
									 1))
			check_breach(check, RULE_OBJECT_TYPE,
				     "%s are drawn with ppp_object.object_type=%s",
				     kinds[draw->corners], g13_object_type_name(type));
	}
}

void check_draw_state(struct check *check, const struct draw *draw)
{
	const struct ppp *ppp = draw->ppp;

	if (MIN(draw->vertex_words_again, ppp->output_words) < ppp->vertex_words)
		check_breach(
			check, RULE_OUTPUT_COUNTS,
			"the PPP state selects %u words of a vertex, but vdm_outputs.count_again is %u and ppp_output_size %u",
			ppp->vertex_words, draw->vertex_words_again, ppp->output_words);
	check_primitive(check, draw);
	check_tag_writes(check, ppp);
}
