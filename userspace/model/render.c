// SPDX-License-Identifier: MIT
#include "model/fragment.h"

#define MAX_TILE_BUFFER_B 32768
#define MAX_FRAME_SIDE 16384

static void set_up_tiles(struct worker *worker, struct render *render)
{
	const struct drm_asahi_cmd_render *command = render->command;
	struct tile_layout tile = { command->utile_width_px, command->utile_height_px,
				    command->samples, command->sample_size_B };
	uint64_t positions = command->ppp_multisamplectl;

	if ((tile.width != TILE_SIDE && tile.width != TILE_SIDE / 2) ||
	    (tile.height != TILE_SIDE && tile.height != TILE_SIDE / 2) || !tile.samples ||
	    tile.samples > MAX_SAMPLES || tile.samples == 3 ||
	    tile.width * tile.height * tile.samples * tile.sample_size_B > MAX_TILE_BUFFER_B ||
	    MAX(command->width_px, command->height_px) > MAX_FRAME_SIDE)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "no tile buffer holds %ux%u pixels with %u samples of %u bytes",
			     tile.width, tile.height, tile.samples, tile.sample_size_B);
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

static const struct shader *load_tile_program(struct worker *worker,
					      const struct drm_asahi_bg_eot *program)
{
	struct g13_shader_counts counts = mmu_unpack(worker, shader_counts, &program->rsrc_spec);
	struct shader_request request = shader_request_from(
		counts, mmu_unpack(worker, program_pointer, &program->usc).offset);

	return shader_load(worker, worker_alloc(worker, shader_size_B(request)), request, NULL);
}

void render_run(struct worker *worker)
{
	struct render *render = memset(worker_alloc(worker, sizeof(*render)), 0, sizeof(*render));
	const struct drm_asahi_cmd_render *command = render->command = worker->job->render;
	bool any_tiles = command->flags & DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES;

	render->last_draw = &render->first_draw;
	set_up_tiles(worker, render);
	vdm_run(worker, render);

	for (struct draw *draw = render->first_draw; draw; draw = draw->next) {
		worker->site = draw->site;
		if (draw->reaches_tiles && !draw->ppp->control.no_tag_write)
			fragment_load(worker, draw);
		any_tiles |= draw->reaches_tiles;
	}
	worker->site = (struct site){ 0 };

	if (any_tiles) {
		depth_set_up(worker, render);
		render->background = load_tile_program(worker, &command->bg);
		render->end_of_tile = load_tile_program(worker, &command->eot);
		worker_share(worker,
			     (uint64_t)render->tiles_across * render->tiles_down * command->layers,
			     tile_run, render);
	}

	for (struct draw *draw = render->first_draw; draw; draw = draw->next) {
		worker_report(worker, &draw->vertex_work);
		worker_report(worker, &draw->fragment_work);
	}
}
