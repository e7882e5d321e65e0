/* SPDX-License-Identifier: MIT */
/* The small stages that only move data. */
#include "pipeline/lower/lower.h"

ir_value generated_load(struct ir_builder *b, ir_value vertex, unsigned word)
{
	return ir_emit(b, IR_LOAD_INPUT, .bits = 32, .base = word, .src = { NULL, vertex });
}

void generated_store(struct ir_builder *b, ir_value vertex, unsigned word, ir_value value)
{
	ir_emit(b, IR_STORE_OUTPUT, .base = word, .src = { NULL, vertex, value });
}

static void copy_slots(struct ir_builder *b, ir_value vertex, uint64_t slots)
{
	foreach_bit(slot, slots) {
		for (unsigned word = slot * SLOT_WORDS; word < (slot + 1) * SLOT_WORDS; word++)
			generated_store(b, vertex, word, generated_load(b, vertex, word));
	}
}

struct ir_shader *generate_default_control(uint64_t slots, unsigned vertices)
{
	struct ir_shader *shader = ir_shader_create(IR_STAGE_TESS_CONTROL, "default_control");
	struct ir_builder b = ir_at_end(shader);

	shader->info.tess.output_vertices = vertices;
	copy_slots(&b, ir_sysval(&b, IR_SYSVAL_INVOCATION_ID), slots);
	for (unsigned i = 0; i < sizeof(struct tess_levels) / sizeof(float); i++)
		ir_emit(&b, IR_STORE_PATCH_OUTPUT, .base = i,
			.src = { NULL, NULL, ir_sysval(&b, SYSVAL_DEFAULT_LEVEL + i) });
	ir_gather(shader);
	return shader;
}

struct ir_shader *generate_copy(uint64_t slots)
{
	struct ir_shader *shader = ir_shader_create(IR_STAGE_VERTEX, "copy");
	struct ir_builder b = ir_at_end(shader);

	copy_slots(&b, NULL, slots);
	ir_gather(shader);
	return shader;
}

/* A primitive is culled if one such word is 0 at all its vertices, and so all over its plane. */
struct ir_shader *generate_culling(const struct ir_shader *fragment, unsigned distances)
{
	struct ir_shader *shader = fragment ? ir_shader_clone(fragment) :
					      ir_shader_create(IR_STAGE_FRAGMENT, "culling");
	struct ir_builder start = ir_at_start(shader), *b = &start;
	ir_value least = ir_float(b, 1);

	for (unsigned i = 0; i < distances; i++) {
		ir_value here = ir_emit(b, IR_LOAD_INPUT, .bits = 32, .mode = IR_INTERP_LINEAR,
					.base = SURVIVES_SLOT * SLOT_WORDS + i);
		ir_value slope =
			ir_fadd(b, ir_fabs(b, ir_emit(b, IR_DDX, .bits = 32, .src = { here })),
				ir_fabs(b, ir_emit(b, IR_DDY, .bits = 32, .src = { here })));

		least = ir_fmin(b, least, ir_fadd(b, ir_fabs(b, here), slope));
	}

	struct ir_instr *culled = ir_if(b, ir_feq(b, least, ir_float(b, 0)));

	if (shader->info.fragment.early_tests)
		fragment_set_samples(b, 0);
	else
		ir_emit(b, IR_DISCARD);
	ir_end(b, culled);
	if (shader->info.fragment.early_tests)
		fragment_set_samples(b, ALL_SAMPLES);
	ir_gather(shader);
	return shader;
}

static ir_value read_facing(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	if (instr->op != IR_LOAD_SYSVAL || instr->base != IR_SYSVAL_FRONT_FACING)
		return NULL;
	return ir_emit(b, IR_LOAD_INPUT, .bits = 32, .mode = IR_INTERP_FLAT,
		       .base = FACING_SLOT * SLOT_WORDS);
}

struct ir_shader *generate_outline_fragment(const struct ir_shader *fragment)
{
	struct ir_shader *shader = ir_shader_clone(fragment);

	ir_lower(shader, read_facing, NULL);
	ir_gather(shader);
	return shader;
}
