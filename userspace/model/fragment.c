// SPDX-License-Identifier: MIT
/* Gathers quads into SIMD groups and runs the fragment shader on them. */
#include "model/fragment.h"

static void load_bindings(struct worker *worker, struct fragment_program *program,
			  const struct g13_ppp_fragment_shader *word)
{
	uint64_t at = worker->job->usc_exec_base + word->cf_bindings;
	unsigned count = program->coefficient_count =
		mmu_take(worker, cf_header, &at).register_count;
	size_t size_B = count * sizeof(struct coefficient);

	program->coefficients = memset(worker_alloc(worker, size_B), 0, size_B);
	for (unsigned i = 0; i < word->cf_binding_count; i++) {
		struct g13_cf_binding binding = mmu_take(worker, cf_binding, &at);

		if (binding.source == G13_CF_SOURCE_BARYCENTRIC)
			worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "barycentric coefficients");
		if (binding.first_register + binding.components > count)
			worker_fault(worker, MODEL_FAULT_BAD_WORD,
				     "binding %u passes the %u coefficient registers", i, count);
		for (unsigned c = 0; c < binding.components; c++)
			program->coefficients[binding.first_register + c] =
				(struct coefficient){ binding.source, binding.shade_model, c,
						      binding.slot + c };
	}
}

void fragment_load(struct worker *worker, struct draw *draw)
{
	const struct g13_ppp_fragment_shader *word = &draw->ppp->fragment_shader;
	struct shader_request request = shader_request_from(*word, word->pipeline);
	struct fragment_program *program = draw->fragment;

	if (!word->texture_count)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "a draw before any fragment shader is set");
	if (!program->shader) {
		program->shader = shader_load(worker, worker_alloc(worker, shader_size_B(request)),
					      request, &draw->fragment_work);
		if (word->cf_binding_count)
			load_bindings(worker, program, word);
	}
	draw->fragment_work.registers = program->shader->register_halves;
}

void fragment_flush(struct tile *tile)
{
	const struct quads *quads = &tile->quads;

	for (unsigned i = 0; i < quads->count * QUAD_LANES; i += QUAD_LANES)
		tile->waiting[quads->y[i] / 2][quads->x[i] / 2] = 0;
	if (quads->count)
		tile_shade(tile, tile->draw->fragment->shader, &tile->draw->fragment_work);
}

static bool shader_tests(const struct g13_ppp_control *control)
{
	return !control->no_tag_write &&
	       (control->pass_type == G13_PASS_TYPE_PUNCH_THROUGH ||
		control->pass_type == G13_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH);
}

static unsigned pixel_samples(uint32_t coverage, unsigned pixel)
{
	return coverage >> pixel * MAX_SAMPLES & BIT_MASK(MAX_SAMPLES);
}

void fragment_add_quad(struct tile *tile, unsigned x, unsigned y, uint32_t coverage)
{
	const struct g13_ppp_control *control = &tile->draw->ppp->control;
	struct surface *surface = &tile->surfaces[tile->surface_index];
	uint16_t *waiting = &tile->waiting[y / 2][x / 2];
	bool late = shader_tests(control);
	uint32_t live = late ? coverage : depth_test(tile, surface, x, y, coverage, NULL);
	struct quads *quads = &tile->quads;

	if (!live || control->no_tag_write)
		return;
	if (live & *waiting)
		fragment_flush(tile);
	*waiting |= live;

	if (!tile->surface_used) {
		surface_find_coefficients(surface, tile);
		tile->surface_used = true;
	}
	for (unsigned i = 0, lane = quads->count * QUAD_LANES; i < QUAD_LANES; i++, lane++) {
		quads->x[lane] = x + i % 2;
		quads->y[lane] = y + i / 2;
		quads->coverage[lane] = pixel_samples(live, i);
		quads->input_coverage[lane] = pixel_samples(coverage, i);
		quads->untested[lane] = late ? pixel_samples(live, i) : 0;
	}
	quads->surfaces[quads->count++] = surface;
	if (quads->count == WAVE_QUADS)
		fragment_flush(tile);
}
