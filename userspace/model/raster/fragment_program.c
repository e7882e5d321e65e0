// SPDX-License-Identifier: MIT
/* Loads a draw's fragment shader, and the bindings that say what its coefficient registers hold. */
#include "model/raster/fragment.h"

static void load_bindings(struct worker *worker, struct fragment_program *program,
			  const struct g13_ppp_fragment_shader *word)
{
	struct stream_cursor cursor =
		mmu_cursor(worker, worker->job->usc_exec_base + word->cf_bindings);
	struct g13_cf_header header = stream_take(&cursor, cf_header);
	unsigned count = program->coefficient_count = header.register_count;
	size_t size_B = count * sizeof(struct coefficient);

	program->slot_count = header.slot_count;
	program->coefficients = memset(worker_alloc(worker, size_B), 0, size_B);
	for (unsigned i = 0; i < word->cf_binding_count; i++) {
		struct g13_cf_binding binding = stream_take(&cursor, cf_binding);

		if (binding.source == G13_CF_SOURCE_BARYCENTRIC)
			worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "barycentric coefficients");
		if (binding.first_register + binding.components > count)
			worker_fault(worker, MODEL_FAULT_BAD_WORD,
				     "binding %u passes the %u coefficient registers", i, count);
		for (unsigned c = 0; c < binding.components; c++)
			program->coefficients[binding.first_register + c] =
				(struct coefficient){ binding.source, binding.shade_model, c,
						      .slot = binding.slot + c };
	}
	for (unsigned i = count; i-- > 0;) {
		struct coefficient *at = &program->coefficients[i];
		bool goes_on = i + 1 < count && at[1].source == at->source &&
			       at[1].shade_model == at->shade_model && at[1].slot == at->slot + 1;

		at->run = goes_on ? at[1].run + 1 : 1;
	}
}

void fragment_load(struct worker *worker, struct draw *draw)
{
	const struct g13_ppp_fragment_shader *word = &draw->ppp->fragment_shader;
	struct shader_request request =
		shader_request_from(MODEL_STAGE_FRAGMENT, *word, word->pipeline);
	struct fragment_program *program = draw->fragment;

	if (!word->texture_count)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "a draw before any fragment shader is set");
	if (!program->shader) {
		program->shader = shader_load(worker, NULL, request);
		if (word->cf_binding_count)
			load_bindings(worker, program, word);
	}
	observe(worker, EVENT_TILE_SHADER, .shader = program->shader, .draw = draw);
}
