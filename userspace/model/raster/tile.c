// SPDX-License-Identifier: MIT
/*
 * One tile, from start to end. Clears, loads and stores of colour are not fixed functions, but
 * programs that the driver supplies (implied by Mesa's lib/agx_bg_eot.c):
 *
 * 1. Depth and stencil are loaded, or set to their clear values.
 * 2. The background program runs on every pixel, and clears or loads the tile buffer.
 * 3. The tile's primitives are drawn in order.
 * 4. The end-of-tile program stores the tile buffer. It is assumed to run in one lane.
 * 5. Depth and stencil are stored.
 *
 * A tile with no primitive is skipped, and its memory is left alone, unless the command has
 * PROCESS_EMPTY_TILES (the UAPI's header).
 */
#include "model/raster/fragment.h"
#include "util/alloc.h"

void fragment_report(struct tile *tile, enum fragment_fate fate, const struct primitive *primitive,
		     unsigned pixel, unsigned sample)
{
	observe(tile->worker, EVENT_FRAGMENT,
		.fragment = { fate, primitive, tile->box.min_x + pixel_x(pixel),
			      tile->box.min_y + pixel_y(pixel), sample });
}

static void switch_draw(struct tile *tile, struct draw *draw)
{
	fragment_flush(tile);
	depth_count(tile);
	tile->draw = draw;
	tile->worker->site = draw ? draw->site : (struct model_site){ 0 };
}

void tile_begin_primitive(struct tile *tile, const struct primitive *primitive)
{
	if (primitive->draw != tile->draw)
		switch_draw(tile, primitive->draw);
	else if (tile->draw->ppp->control.no_triangle_merging)
		fragment_flush(tile);
}

/* Whether a program, such as a clear, cannot tell its pixels apart, and nobody counts its runs. */
static bool is_the_same_everywhere(const struct worker *worker, const struct program *program)
{
	if (worker->observed & (BIT(EVENT_WAVE_START) | BIT(EVENT_WAVE_RUN) | BIT(EVENT_WAVE_END) |
				BIT(EVENT_INSTRUCTION) | BIT(EVENT_INSTRUCTION_END)))
		return false;

	for (const struct insn *insn = program->insns; !insn->watched; insn++) {
		enum isa_op op = insn->isa.op;

		if (op == ISA_OP_STOP)
			return true;
		if (op != ISA_OP_MOV_IMM16 && op != ISA_OP_MOV_IMM32 && op != ISA_OP_PIXEL_SIGNAL &&
		    op != ISA_OP_BITOP && op != ISA_OP_PIXEL_WAIT &&
		    (op != ISA_OP_ST_TILE || insn->isa.src[2].file == ISA_REG))
			return false;
	}
	return false;
}

/*
 * A SIMD group for each block, even past the frame's edge. Implied by Mesa, which met such
 * coordinates in its stores to spilled targets (lib/agx_nir_lower_tilebuffer.c).
 */
static void run_background(struct tile *tile)
{
	const struct tile_layout *layout = &tile->render->tile;
	const struct shader *shader = tile->render->backgrounds[tile->resumes];
	size_t block_B = (size_t)LANES * layout->samples * layout->sample_size_B;
	unsigned blocks = layout->width * layout->height / LANES;
	unsigned shaded = is_the_same_everywhere(tile->worker, shader->program) ? 1 : blocks;
	uint8_t *memory = tile->worker->local_memory;

	memset(memory, 0, shaded * block_B);
	for (unsigned block = 0; block < shaded; block++)
		tile_shade_block(tile, shader, block);
	for (; shaded < blocks; shaded *= 2)
		memcpy(memory + shaded * block_B, memory, shaded * block_B);
}

static struct tile *begin(struct worker *worker, const struct render *render, unsigned layer,
			  unsigned index)
{
	const struct tile_layout *layout = &render->tile;
	int x = index % render->tiles_across * layout->width;
	int y = index / render->tiles_across * layout->height;

	if (!worker->tile)
		worker->tile = xaligned_calloc(_Alignof(struct tile), sizeof(struct tile));

	struct tile *tile = worker->tile;

	tile->worker = worker;
	tile->render = render;
	tile->box = box_intersect(
		(struct box){ x, y, x + layout->width, y + layout->height },
		(struct box){ 0, 0, render->command->width_px, render->command->height_px });
	tile->layer = layer;
	tile->draw = NULL;
	tile->passed_samples = 0;
	tile->deferred_count = 0;
	tile->quads.tile = tile;
	tile->queue = (struct quad_list){ 0 };
	memset(tile->waiting, 0, sizeof(tile->waiting));
	return tile;
}

/* Another processor may have made them, long ago. */
INLINE void prefetch(const struct bin_block *block)
{
	if (block->next)
		for (size_t at_B = 0; at_B < sizeof(*block); at_B += HOST_LINE_B)
			__builtin_prefetch((const uint8_t *)block->next + at_B);
	for (unsigned i = 0; i < block->count; i++)
		for (size_t at_B = 0; at_B < sizeof(struct primitive); at_B += HOST_LINE_B)
			__builtin_prefetch((const uint8_t *)block->primitives[i] + at_B);
}

void tile_run(struct worker *worker, void *context, uint64_t index)
{
	const struct render *render = context;
	unsigned per_layer = render->tiles_across * render->tiles_down, layer = index / per_layer;
	struct bin *bins = render->bins[layer], empty = { 0 };
	struct bin *bin = bins ? &bins[index % per_layer] : &empty;
	const struct bin_block *block = bin->first;

	if (!block &&
	    (render->is_partial ||
	     !(bin->resumes || render->command->flags & DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES)))
		return;

	struct tile *tile = begin(worker, render, layer, index % per_layer);

	tile->resumes = bin->resumes;
	bin->first = bin->last = NULL;
	bin->resumes = true;
	if (block)
		prefetch(block);
	zls_load(tile);
	observe(worker, EVENT_TILE, .tile = tile);
	run_background(tile);
	for (; block; block = block->next) {
		worker_poll(worker);
		if (block->next)
			prefetch(block->next);
		for (unsigned i = 0; i < block->count; i++) {
			const struct primitive *primitive = block->primitives[i];
			bool defers = hidden_defers(tile, primitive->draw);

			tile_begin_primitive(tile, primitive);
			observe(worker, EVENT_BINNED, .binned = { tile, primitive });
			fragment_draw(tile, primitive, defers);
		}
	}
	hidden_resolve(tile);
	switch_draw(tile, NULL);
	tile_shade_corner(tile, render->end_of_tile);
	zls_store(tile);
}
