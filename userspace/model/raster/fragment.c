// SPDX-License-Identifier: MIT
/*
 * Gathers quads into SIMD groups and runs the fragment shader on them.
 *
 * - A quad is 2x2 pixels, with x in bit 0 of the lane and y in bit 1. Quads of several primitives
 *   share a SIMD group (measured on an M2 Max), here unless the state forbids triangle merging.
 * - A quad's uncovered pixels run as helper lanes, for derivatives, and their stores are dropped.
 *   Killed lanes run on as helpers (assumed).
 * - The shader runs once for each pixel. Shading by sample is a loop that the driver adds to it.
 * - Two fragments of one sample never share a SIMD group, so that blending sees them in order.
 */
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
						      binding.slot + c };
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

void fragment_report(struct tile *tile, enum fragment_fate fate, const struct primitive *primitive,
		     unsigned pixel, unsigned sample)
{
	observe(tile->worker, EVENT_FRAGMENT,
		.fragment = { fate, primitive, tile->box.min_x + pixel_x(pixel),
			      tile->box.min_y + pixel_y(pixel), sample });
}

static bool shader_tests(const struct g13_ppp_control *control)
{
	return !control->no_tag_write &&
	       (control->pass_type == G13_PASS_TYPE_PUNCH_THROUGH ||
		control->pass_type == G13_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH);
}

INLINE void spread_samples(const struct samples *samples, unsigned count, uint32_t *restrict masks)
{
	foreach_lane(i)
		masks[i] = samples->lanes[0] >> i & 1;
	for (unsigned s = 1; s < count; s++)
		foreach_lane(i)
			masks[i] |= (samples->lanes[s] >> i & 1) << s;
}

/* Gives each lane its pixel and samples. Absent quads repeat the last one, with no samples. */
INLINE void assign_pixels(struct tile *tile)
{
	struct quads *quads = &tile->quads;
	unsigned samples = tile->render->tile.samples;
	float left = tile->box.min_x % TILE_SIDE + 0.5f, top = tile->box.min_y % TILE_SIDE + 0.5f;

	for (unsigned q = quads->count; q < WAVE_QUADS; q++) {
		quads->first_pixels[q] = quads->first_pixels[q - 1];
		quads->surfaces[q] = quads->surfaces[q - 1];
	}
	for (unsigned q = 0; q < WAVE_QUADS; q++)
		for (unsigned i = 0; i < QUAD_LANES; i++)
			quads->pixels[q * QUAD_LANES + i] = quads->first_pixels[q] + i;

	quads->tests_late = tile->draw && shader_tests(&tile->draw->ppp->control);
	spread_samples(&quads->live, samples, quads->coverage);
	spread_samples(&quads->rasterised, samples, quads->input_coverage);
	foreach_lane(i) {
		quads->x[i] = pixel_x(quads->pixels[i]);
		quads->y[i] = pixel_y(quads->pixels[i]);
		quads->centre_x[i] = left + (int)quads->x[i];
		quads->centre_y[i] = top + (int)quads->y[i];
		quads->untested[i] = quads->coverage[i];
	}
}

/* With no quads, one lane runs at the tile's corner. */
VECTORISED void tile_shade(struct tile *tile, const struct shader *shader)
{
	struct quads *quads = tile->quads.count ? &tile->quads : NULL;
	struct wave *wave =
		wave_start_main(tile->worker, 0, shader, quads ? quads->count * QUAD_LANES : 1);
	uint32_t used = quads ? UINT32_MAX : 0, x = tile->box.min_x, y = tile->box.min_y;

	if (quads)
		assign_pixels(tile);
	wave->tile = tile->render->tile;
	wave->group[2] = tile->layer;
	wave->quads = quads;
	foreach_lane_alone(i) {
		wave->global[0][i] = x + (tile->quads.x[i] & used);
		wave->global[1][i] = y + (tile->quads.y[i] & used);
	}
	wave_finish(wave);
	for (unsigned s = 0; observed(tile->worker, EVENT_FRAGMENT) && s < MAX_SAMPLES; s++)
		quads_report(quads, FATE_SHADED, s,
			     quads ? lanes_where(i, quads->coverage[i] >> s & 1) : 0);
	tile->quads.count = 0;
	tile->quads.live = tile->quads.rasterised = (struct samples){ 0 };
}

void fragment_flush(struct tile *tile)
{
	const struct quads *quads = &tile->quads;

	for (unsigned q = 0; q < quads->count; q++)
		tile->waiting[quads->first_pixels[q] / LANES] = (struct samples){ 0 };
	if (quads->count)
		tile_shade(tile, tile->draw->fragment->shader);
}

/* Moves the quads of a block from `first` on, to the end of the queue. */
INLINE void append(struct tile *tile, unsigned block, unsigned first, unsigned count,
		   const struct samples *live, const struct samples *covered)
{
	struct quads *quads = &tile->quads;
	uint32_t lanes = BIT_MASK(count * QUAD_LANES) << first;
	unsigned to = quads->count * QUAD_LANES;

	for (unsigned s = 0; s < MAX_SAMPLES; s++) {
		tile->waiting[block].lanes[s] |= live->lanes[s] & lanes;
		quads->live.lanes[s] |= (live->lanes[s] & lanes) >> first << to;
		quads->rasterised.lanes[s] |= (covered->lanes[s] & lanes) >> first << to;
	}
	for (unsigned q = 0; q < count; q++) {
		quads->first_pixels[quads->count] = block * LANES + first + q * QUAD_LANES;
		quads->surfaces[quads->count++] = &tile->surfaces[tile->surface_index];
	}
}

void fragment_next_surface(struct tile *tile, const struct primitive *primitive)
{
	tile->surface_index =
		(tile->surface_index + tile->surface_used) % ARRAY_SIZE(tile->surfaces);
	tile->surface_used = false;
	surface_init(&tile->surfaces[tile->surface_index], tile, primitive);
}

void fragment_queue(struct tile *tile, unsigned block, const struct samples *live,
		    const struct samples *covered)
{
	uint32_t any = 0, clash = 0;

	for (unsigned s = 0; s < MAX_SAMPLES; s++) {
		any |= live->lanes[s];
		clash |= live->lanes[s] & tile->waiting[block].lanes[s];
	}
	if (clash)
		fragment_flush(tile);
	if (!tile->surface_used) {
		surface_find_coefficients(&tile->surfaces[tile->surface_index], tile);
		tile->surface_used = true;
	}

	/* All four bits of each quad that lives. */
	uint64_t left =
		((any | any >> 1 | any >> 2 | any >> 3) & 0x11111111) * BIT_MASK(QUAD_LANES);

	while (left) {
		unsigned first = __builtin_ctzll(left);
		unsigned count = MIN(__builtin_ctzll(~(left >> first)) / QUAD_LANES,
				     WAVE_QUADS - (int)tile->quads.count);

		append(tile, block, first, count, live, covered);
		left &= UINT64_MAX << (first + count * QUAD_LANES);
		if (tile->quads.count == WAVE_QUADS)
			fragment_flush(tile);
	}
}

void fragment_add_block(struct tile *tile, unsigned block, const struct samples *covered)
{
	const struct g13_ppp_control *control = &tile->draw->ppp->control;
	const struct surface *surface = &tile->surfaces[tile->surface_index];
	struct deferred_block *added = &tile->deferred[tile->deferred_count];
	uint32_t any = 0;

	*added = (struct deferred_block){ surface->primitive, block, *covered, *covered };
	for (unsigned s = 0; s < tile->render->tile.samples; s++) {
		uint32_t *lanes = &added->live.lanes[s];

		if (*lanes && !shader_tests(control))
			*lanes = depth_test_block(tile, surface, block, s, *lanes);
		any |= *lanes;
	}
	for (unsigned s = 0; observed(tile->worker, EVENT_FRAGMENT) && s < MAX_SAMPLES; s++) {
		uint32_t live = added->live.lanes[s];

		block_report(tile, FATE_FAILED, surface->primitive, block, s,
			     covered->lanes[s] & ~live);
		block_report(tile, FATE_NO_SHADER, surface->primitive, block, s,
			     control->no_tag_write ? live : 0);
	}

	if (any && tile->defers)
		tile->deferred_count++;
	else if (any && !control->no_tag_write)
		fragment_queue(tile, block, &added->live, covered);
}
