/* SPDX-License-Identifier: MIT */
/*
 * Lays out the varyings that a compiled fragment shader reads, and binds them to its coefficient
 * registers. The slots are W, then Z if it is read, then the smooth, flat and linear varyings.
 */
#include "pipeline/lower/lower.h"

#define MAX_BINDINGS 127
#define BINDING_COMPONENTS 4

static bool is_vertex_output(const struct variant *variant, uint32_t varying)
{
	if (varying == IR_SLOT_PRIMITIVE_ID * SLOT_WORDS)
		return variant->plan->hardware_vertex != IR_STAGE_VERTEX;
	return varying < VERTEX_WORDS;
}

static unsigned add_varyings(struct variant *variant, const struct compiler_binary *fragment,
			     enum ir_interp interp, unsigned *slots)
{
	struct linkage *linkage = &variant->linkage;
	unsigned count = 0;

	for (unsigned i = 0; i < fragment->coefficient_count; i++) {
		const struct compiler_coefficient *coefficient = &fragment->coefficients[i];

		if (coefficient->interp == interp &&
		    is_vertex_output(variant, coefficient->varying)) {
			vec_push(&linkage->varyings, coefficient->varying);
			slots[i] = linkage->header.slot_count++;
			count++;
		}
	}
	return count;
}

/* Flat varyings say flat_0 here: the draw puts in its provoking vertex. */
static struct g13_cf_binding bind(struct variant *variant,
				  const struct compiler_coefficient *coefficient, unsigned slot)
{
	static const enum g13_shade_model models[] = {
		[IR_INTERP_SMOOTH] = G13_SHADE_MODEL_PERSPECTIVE,
		[IR_INTERP_FLAT] = G13_SHADE_MODEL_FLAT_0,
		[IR_INTERP_LINEAR] = G13_SHADE_MODEL_LINEAR,
	};
	struct g13_cf_binding binding = {
		.components = 1,
		.shade_model = models[coefficient->interp],
		.slot = slot,
	};

	if (coefficient->varying == COMPILER_VARYING_W) {
		binding.shade_model = G13_SHADE_MODEL_LINEAR;
	} else if (coefficient->varying == VARYING_Z) {
		binding.source = G13_CF_SOURCE_FRAG_Z;
		binding.slot = 1;
	} else if (coefficient->varying >= VARYING_POINT_X) {
		binding.source = G13_CF_SOURCE_POINT_COORD;
	} else if (!is_vertex_output(variant, coefficient->varying)) {
		binding.source = G13_CF_SOURCE_PRIMITIVE_ID;
		variant->linkage.generates_primitive_id = true;
	}
	return binding;
}

static bool continues(const struct g13_cf_binding *last, const struct g13_cf_binding *next)
{
	if (last->source != next->source || last->shade_model != next->shade_model)
		return false;
	return last->source == G13_CF_SOURCE_POINT_COORD ||
	       (last->slot && last->components < BINDING_COMPONENTS &&
		next->slot == last->slot + last->components);
}

bool linkage_build(struct variant *variant, const struct compiler_binary *fragment,
		   struct error *error)
{
	struct linkage *linkage = &variant->linkage;
	unsigned slots[COMPILER_MAX_COEFFICIENTS] = { 0 };
	struct g13_cf_binding *last = NULL;

	for (unsigned i = 0; i < fragment->coefficient_count; i++)
		linkage->select.frag_z |= fragment->coefficients[i].varying == VARYING_Z;
	linkage->select.varyings = fragment->coefficient_count;
	linkage->header.register_count = fragment->coefficient_count;
	linkage->header.slot_count = 1 + linkage->select.frag_z;
	linkage->counts.smooth = add_varyings(variant, fragment, IR_INTERP_SMOOTH, slots);
	linkage->counts.flat = add_varyings(variant, fragment, IR_INTERP_FLAT, slots);
	linkage->counts.linear = add_varyings(variant, fragment, IR_INTERP_LINEAR, slots);

	for (unsigned i = 0; i < fragment->coefficient_count; i++) {
		struct g13_cf_binding next = bind(variant, &fragment->coefficients[i], slots[i]);

		next.first_register = i;
		if (last && continues(last, &next))
			last->components++;
		else
			last = vec_push(&linkage->bindings, next);
	}
	if (linkage->bindings.count > MAX_BINDINGS)
		return error_set(error, ERROR_UNSUPPORTED,
				 "the fragment shader's inputs need more than %u bindings",
				 MAX_BINDINGS);
	return true;
}
