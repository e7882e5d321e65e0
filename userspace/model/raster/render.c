// SPDX-License-Identifier: MIT
/*
 * Runs the two halves of a render command, and the partial renders between them.
 *
 * - A tile is 32x32, 32x16 or 16x16 pixels, and all its samples must fit in 32 KiB (implied by
 *   Mesa's lib/agx_tilebuffer.c).
 * - When the memory for geometry is full, the tiles so far are drawn and stored with partial_eot.
 *   They later resume with partial_bg, which must load what was stored (implied by Mesa's
 *   agx_state.c). That only tiles with primitives take part is assumed.
 * - A fragment shader's words are read only if its draw reaches a tile and has tag writes.
 *   Otherwise they may be stale (assumed).
 */
#include "model/raster/fragment.h"

#define MAX_TILE_BUFFER_B 32768
#define MAX_FRAME_SIDE 16384

static void set_up_tiles(struct worker *worker, struct render *render)
{
	const struct drm_asahi_cmd_render *command = render->command;
	struct tile_layout tile = { command->utile_width_px, command->utile_height_px,
				    command->samples, command->sample_size_B };
	uint64_t positions = command->ppp_multisamplectl;

	if ((tile.width != TILE_SIDE && tile.width != TILE_SIDE / 2) ||
	    (tile.height != tile.width && tile.height != TILE_SIDE / 2) || !tile.samples ||
	    tile.samples > MAX_SAMPLES || tile.samples == 3 ||
	    tile.width * tile.height * tile.samples * tile.sample_size_B > MAX_TILE_BUFFER_B ||
	    MAX(command->width_px, command->height_px) > MAX_FRAME_SIDE)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "no tile buffer holds %ux%u pixels with %u samples of %u bytes",
			     tile.width, tile.height, tile.samples, tile.sample_size_B);
	if (!command->layers)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "a render command has no layers");
	if (mmu_unpack(worker, render_control, &command->ppp_ctrl).opengl)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "OpenGL clip space in ppp_ctrl");

	render->tile = tile;
	render->tiles_across = DIV_ROUND_UP(command->width_px, tile.width);
	render->tiles_down = DIV_ROUND_UP(command->height_px, tile.height);
	for (unsigned i = 0; i < tile.samples; i++, positions >>= 8) {
		struct g13_sample_position position =
			mmu_unpack(worker, sample_position, &positions);

		render->sample_positions[i].x = position.x_16ths * SUBPIXELS / 16;
		render->sample_positions[i].y = position.y_16ths * SUBPIXELS / 16;
	}

	size_t layers_B = command->layers * sizeof(*render->bins);

	render->bins = memset(worker_alloc(worker, layers_B), 0, layers_B);
}

const struct shader *render_load_program(struct worker *worker,
					 const struct drm_asahi_bg_eot *program)
{
	struct g13_shader_counts counts = mmu_unpack(worker, shader_counts, &program->rsrc_spec);
	uint32_t pipeline = mmu_unpack(worker, program_pointer, &program->usc).offset;

	return shader_load(worker, NULL, shader_request_from(MODEL_STAGE_TILE, counts, pipeline));
}

static const struct shader *load_tile_program(struct worker *worker,
					      const struct drm_asahi_bg_eot *program)
{
	const struct shader *shader = render_load_program(worker, program);

	observe(worker, EVENT_TILE_SHADER, .shader = shader);
	return shader;
}

/* Gives whether any of the draws since the last partial render has something to draw. */
static bool load_fragment_programs(struct worker *worker, struct render *render)
{
	bool any = false;

	for (struct draw *draw = render->first_waiting_draw ?: render->first_draw; draw;
	     draw = draw->next) {
		worker->site = draw->site;
		if (draw->reaches_tiles && !draw->ppp->control.no_tag_write)
			fragment_load(worker, draw);
		any |= draw->reaches_tiles;
	}
	worker->site = (struct model_site){ 0 };
	return any;
}

static void draw_tiles(struct worker *worker, struct render *render)
{
	const struct drm_asahi_cmd_render *command = render->command;
	bool any = load_fragment_programs(worker, render);

	if (!render->is_partial)
		any |= render->had_partial || command->flags & DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES;
	if (!any)
		return;
	if (render->is_partial && (!command->partial_bg.usc || !command->partial_eot.usc))
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "a partial render is needed, but the command has no program for it");

	zls_set_up(worker, render);
	if (!render->backgrounds[0])
		render->backgrounds[0] = load_tile_program(worker, &command->bg);
	if (render->had_partial && !render->backgrounds[1])
		render->backgrounds[1] = load_tile_program(worker, &command->partial_bg);
	if (!render->had_partial || !render->is_partial)
		render->end_of_tile = load_tile_program(
			worker, render->is_partial ? &command->partial_eot : &command->eot);
	worker_parallel_for(worker,
			    (uint64_t)render->tiles_across * render->tiles_down * command->layers,
			    tile_run, render);
	render->had_partial |= render->is_partial;
}

void render_partially(struct worker *worker, struct render *render)
{
	struct model_site site = worker->site;

	render->is_partial = true;
	worker->model->is_drawing_tiles = true;
	draw_tiles(worker, render);
	worker->model->is_drawing_tiles = false;
	render->is_partial = false;
	arena_reset(&worker->model->bins, SIZE_MAX);
	worker->site = site;
}

void render_release(struct worker *worker, struct render *render, struct draw *draw)
{
	vertex_flush(worker, render);
	render_partially(worker, render);
	workers_free_geometry(worker->model);
	memset(render->scratches, 0, worker->model->worker_count * sizeof(struct scratch));
	render->waiting_primitives = 0;
	render->first_waiting_draw = draw;
}

void render_run(struct worker *worker)
{
	struct render *render = memset(worker_alloc(worker, sizeof(*render)), 0, sizeof(*render));
	size_t scratches_B = worker->model->worker_count * sizeof(struct scratch);

	render->command = worker->job->render;
	render->last_draw = &render->first_draw;
	render->scratches = memset(worker_alloc(worker, scratches_B), 0, scratches_B);
	set_up_tiles(worker, render);
	vdm_run(worker, render);
	worker->model->is_drawing_tiles = true;
	draw_tiles(worker, render);
}
