// SPDX-License-Identifier: MIT
/* State that the model could run with, but that Mesa takes care never to give the hardware. */
#include "model/raster/render.h"
#include "observers/check/check.h"

/*
 * A workgroup runs on one core, whose register file has 208 KiB (measured on an M1 Max and an M2
 * Max). With these steps, that gives Mesa's table of occupancies (compiler/agx_performance.c).
 */
#define CORE_REGISTER_HALVES (104 * 1024)
#define OCCUPANCY_STEP_THREADS 64

void check_occupancy(struct check *check, const struct shader *shader, unsigned threads)
{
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

/* lod=auto does not count: Mesa also uses it for a constant level of 0. */
static bool takes_derivative(const struct isa_instr *isa)
{
	if (isa->op == ISA_OP_TEXTURE_SAMPLE)
		return isa->lod == ISA_LOD_BIAS || isa->lod == ISA_LOD_BIAS_UNIFORM ||
		       isa->lod == ISA_LOD_BIAS_MIN || isa->lod == ISA_LOD_BIAS_MIN_UNIFORM;
	return isa->op == ISA_OP_DFDX || isa->op == ISA_OP_DFDY;
}

/*
 * Implied by Mesa, which forbids merging in any shader with derivatives (compiler/agx_compile.c).
 */
static void check_triangle_merging(struct check *check, const struct ppp *ppp,
				   const struct shader *fragment)
{
	const struct program *program = fragment->program;

	for (size_t i = 0; !ppp->control.no_triangle_merging && i < program->insn_count; i++) {
		if (!takes_derivative(&program->insns[i].isa))
			continue;
		check->worker->wave = NULL; /* the last to run is another program's */
		check->worker->insn = &program->insns[i];
		check_breach(
			check, RULE_TRIANGLE_MERGING,
			"a derivative without ppp_control.no_triangle_merging, so a quad may span two primitives");
		check->worker->insn = NULL;
		return;
	}
}

void check_tile_shader(struct check *check, const struct shader *shader, const struct draw *draw)
{
	const struct drm_asahi_cmd_render *command = check->worker->job->render;
	struct tile_layout tile = shader_tile(shader);

	if (tile.width &&
	    (tile.width != command->utile_width_px || tile.height != command->utile_height_px))
		check_breach(check, RULE_TILE_SIZE,
			     "usc_shared has tiles of %ux%u, but the command of %ux%u", tile.width,
			     tile.height, command->utile_width_px, command->utile_height_px);
	if (draw)
		check_triangle_merging(check, draw->ppp, shader);
}

/* The hardware decides when a partial render is needed, so any draw needs the programs for one. */
static void check_partial_program(struct check *check, const struct drm_asahi_bg_eot *program,
				  const char *name)
{
	struct worker *worker = check->worker;

	worker->subject = name;
	if (!mmu_unpack(worker, program_pointer, &program->usc).offset)
		check_breach(check, RULE_NO_PARTIAL_PROGRAM,
			     "no partial-render program, though any draw may overflow the tiler");
	else if (check_is_on(check, RULE_NO_PARTIAL_PROGRAM))
		render_load_program(worker, program);
	worker->subject = NULL;
}

void check_draw(struct check *check, const struct draw *draw, const struct ppp *ppp)
{
	if (!draw->ppp)
		return check_discard(check, ppp);

	check_region_clips(check, ppp);
	if (!check->has_rasterised) {
		check_partial_program(check, &check->worker->job->render->partial_bg, "partial_bg");
		check_partial_program(check, &check->worker->job->render->partial_eot,
				      "partial_eot");
	}
	check->has_rasterised = true;
}
