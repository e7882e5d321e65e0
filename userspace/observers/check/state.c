// SPDX-License-Identifier: MIT
#include "observers/check/state.h"

/* Mesa's table of occupancies amounts to this much for a core, shared out in these steps. */
#define CORE_REGISTER_HALVES (104 * 1024)
#define OCCUPANCY_STEP_THREADS 64

void check_occupancy(struct worker *worker, const struct shader *shader, unsigned threads)
{
	if (ALIGN_UP(threads, OCCUPANCY_STEP_THREADS) * shader->register_halves >
	    CORE_REGISTER_HALVES)
		worker_fault(
			worker, MODEL_FAULT_STRICT,
			"a workgroup of %u threads with %u register halves each does not fit on a core",
			threads, shader->register_halves);
}

void check_discard(struct worker *worker, const struct ppp *ppp)
{
	uint32_t word = ppp->control_words[0] | ppp->control_words[1];

	if (!word || !mmu_unpack(worker, ppp_control, &word).no_tag_write)
		worker_fault(
			worker, MODEL_FAULT_STRICT,
			"rasteriser discard without ppp_control.no_tag_write, so fragments may still be shaded");
}

void check_region_clips(struct worker *worker, const struct ppp *ppp)
{
	unsigned across = DIV_ROUND_UP(worker->job->render->width_px, REGION_UNIT_PX);
	unsigned down = DIV_ROUND_UP(worker->job->render->height_px, REGION_UNIT_PX);

	for (unsigned i = 0; i < ppp->view_count; i++) {
		const struct g13_ppp_region_clip *region = &ppp->views[i].region;

		if (region->enable && (region->end_x > across || region->end_y > down))
			worker_fault(
				worker, MODEL_FAULT_STRICT,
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

void check_triangle_merging(struct worker *worker, const struct ppp *ppp,
			    const struct shader *fragment)
{
	const struct program *program = fragment->program;

	for (size_t i = 0; !ppp->control.no_triangle_merging && i < program->insn_count; i++) {
		if (!takes_derivative(&program->insns[i].isa))
			continue;
		worker->insn = &program->insns[i];
		worker_fault(
			worker, MODEL_FAULT_STRICT,
			"a derivative without ppp_control.no_triangle_merging, so a quad may span two primitives");
	}
}

void check_tile_size(struct worker *worker, const struct shader *shader)
{
	const struct drm_asahi_cmd_render *command = worker->job->render;
	struct tile_layout tile = shader_tile(shader);

	if (tile.width &&
	    (tile.width != command->utile_width_px || tile.height != command->utile_height_px))
		worker_fault(worker, MODEL_FAULT_STRICT,
			     "usc_shared has tiles of %ux%u, but the command of %ux%u", tile.width,
			     tile.height, command->utile_width_px, command->utile_height_px);
}

static void check_partial_program(struct worker *worker, const struct drm_asahi_bg_eot *program,
				  const char *name)
{
	worker->subject = name;

	struct g13_program_pointer pointer = mmu_unpack(worker, program_pointer, &program->usc);

	if (!pointer.offset)
		worker_fault(worker, MODEL_FAULT_STRICT,
			     "no partial-render program, though any draw may overflow the tiler");

	struct shader_request request = shader_request_from(
		mmu_unpack(worker, shader_counts, &program->rsrc_spec), pointer.offset);

	shader_load(worker, worker_alloc(worker, shader_size_B(request)), request, NULL);
	worker->subject = NULL;
}

void check_partial_programs(struct worker *worker)
{
	check_partial_program(worker, &worker->job->render->partial_bg, "partial_bg");
	check_partial_program(worker, &worker->job->render->partial_eot, "partial_eot");
}
