// SPDX-License-Identifier: MIT
/* State that the model could run with, but that Mesa takes care never to give the hardware. */
#include "model/raster/render.h"
#include "observers/check/shader/proof.h"

/*
 * A workgroup runs on one core, whose register file has 208 KiB (measured on an M1 Max and an M2
 * Max). With these steps, that gives Mesa's table of occupancies (compiler/agx_performance.c).
 */
#define CORE_REGISTER_HALVES (104 * 1024)
#define OCCUPANCY_STEP_THREADS 64

/* Implied by Mesa, whose drivers offer no more. */
#define MAX_WORKGROUP_MEMORY_B 32768

void check_launch(struct check *check, const struct shader *shader, unsigned threads)
{
	const struct insn *access = proof_get(check, shader->program, shader->stage)->local_access;

	if (access && !shader->shared.enable)
		check_breach_at(check, RULE_WORKGROUP_MEMORY, access, NULL,
				"workgroup memory is used, but usc_shared does not enable any");
	if (shader->shared.enable && shader->shared.size_B > MAX_WORKGROUP_MEMORY_B)
		check_breach(check, RULE_WORKGROUP_MEMORY,
			     "usc_shared asks for %u bytes, but a workgroup can have only %u",
			     shader->shared.size_B, MAX_WORKGROUP_MEMORY_B);
	if (ALIGN_UP(threads, OCCUPANCY_STEP_THREADS) * shader->register_halves >
	    CORE_REGISTER_HALVES)
		check_breach(
			check, RULE_WORKGROUP_TOO_LARGE,
			"a workgroup of %u threads with %u register halves each does not fit on a core",
			threads, shader->register_halves);
}

/* Implied by Mesa, whose agx_state.c notes that the discard bit alone is not always obeyed. */
static void check_discard(struct check *check, const struct ppp *ppp)
{
	uint32_t word = ppp->control_words[0] | ppp->control_words[1];

	if (!word || !mmu_unpack(check->worker, ppp_control, &word).no_tag_write)
		check_breach(
			check, RULE_DISCARD_TAG_WRITE,
			"rasteriser discard without ppp_control.no_tag_write, so fragments may still be shaded");
}

/*
 * Implied by Mesa (agx_state.c), which keeps each end inside the frame, and above 0. The field
 * holds the end less 1, so the end of an empty viewport would wrap to the largest.
 */
static void check_region_clips(struct check *check, const struct ppp *ppp)
{
	unsigned across = DIV_ROUND_UP(check->worker->job->render->width_px, REGION_UNIT_PX);
	unsigned down = DIV_ROUND_UP(check->worker->job->render->height_px, REGION_UNIT_PX);

	for (unsigned i = 0; i < ppp->view_count; i++) {
		const struct g13_ppp_region_clip *region = &ppp->views[i].region;

		if (region->enable && (region->end_x > across || region->end_y > down))
			check_breach(
				check, RULE_REGION_CLIP,
				"viewport %u's region clip ends at tile %u,%u, but the frame at %u,%u",
				i, region->end_x, region->end_y, across, down);
	}
}

void check_tile_shader(struct check *check, const struct shader *shader, const struct draw *draw)
{
	const struct drm_asahi_cmd_render *command = check->worker->job->render;
	struct tile_layout tile = shader_tile(shader);
	const struct need *stored = &proof_get(check, shader->program, shader->stage)->sample_B;

	if (stored->count > command->sample_size_B)
		check_breach_at(check, RULE_SAMPLE_LAYOUT, stored->insn, NULL,
				"byte %u of a sample is stored, but the command's samples have %u",
				stored->count - 1, command->sample_size_B);
	if (tile.width &&
	    (tile.width != command->utile_width_px || tile.height != command->utile_height_px))
		check_breach(check, RULE_TILE_SIZE,
			     "usc_shared has tiles of %ux%u, but the command of %ux%u", tile.width,
			     tile.height, command->utile_width_px, command->utile_height_px);
	if (tile.width &&
	    (tile.samples != command->samples || tile.sample_size_B != command->sample_size_B ||
	     shader->shared.size_B < tile.width * tile.height * tile.samples * tile.sample_size_B))
		check_breach(
			check, RULE_SAMPLE_LAYOUT,
			"usc_shared has %u samples of %u bytes in %u bytes, but the command %u of %u",
			tile.samples, tile.sample_size_B, shader->shared.size_B, command->samples,
			command->sample_size_B);
	if (draw)
		check_fragment_shader(check, shader, draw);
}

void check_draw(struct check *check, const struct draw *draw, const struct ppp *ppp)
{
	if (!draw->ppp)
		return check_discard(check, ppp);

	check_region_clips(check, ppp);
	check_draw_state(check, draw);
	check_partial_buffers(check, ppp);
	if (!check->has_rasterised)
		check_partial_programs(check);
	check->has_rasterised = true;
	check->writes_depth |= ppp_writes_depth(&ppp->sides[0]) || ppp_writes_depth(&ppp->sides[1]);
}
