// SPDX-License-Identifier: MIT
/*
 * The hardware decides when a partial render is needed, so any draw needs a command that would
 * survive one. These rules read its programs, and so hold even if it is too small to have one here.
 */
#include <inttypes.h>

#include "model/raster/render.h"
#include "observers/check/check.h"

static const struct shader *load(struct check *check, const struct drm_asahi_bg_eot *program,
				 const char *name)
{
	struct worker *worker = check->worker;
	const struct shader *shader = NULL;

	worker->subject = name;
	if (!mmu_unpack(worker, program_pointer, &program->usc).offset)
		check_breach(check, RULE_NO_PARTIAL_PROGRAM,
			     "no partial-render program, though any draw may overflow the tiler");
	else
		shader = render_load_program(worker, program);
	worker->subject = NULL;
	return shader;
}

/* As many texture registers as an immediate can name. */
#define MAX_IMAGES 256

/* The images that a tile's program reads, or that it stores. */
struct image_list {
	uint64_t addresses[MAX_IMAGES];
	unsigned count;
	bool is_open; /* there may be others, which it takes more than a texture register to name */
};

static bool has_image(const struct image_list *list, uint64_t address)
{
	for (unsigned i = 0; i < list->count; i++)
		if (list->addresses[i] == address)
			return true;
	return false;
}

static void add_image(struct image_list *list, uint64_t address)
{
	if (!has_image(list, address))
		list->addresses[list->count++] = address;
}

static void list_images(struct check *check, const struct shader *shader, bool stores,
			struct image_list *list)
{
	for (size_t i = 0; i < shader->program->insn_count; i++) {
		const struct isa_instr *isa = &shader->program->insns[i].isa;
		const struct isa_operand *index = &isa->src[3];
		bool reads = isa->op == ISA_OP_TEXTURE_LOAD || isa->op == ISA_OP_TEXTURE_SAMPLE;

		list->is_open |=
			stores ? isa->op == ISA_OP_DEVICE_STORE || isa->op == ISA_OP_IMAGE_STORE :
				 isa->op == ISA_OP_DEVICE_LOAD;
		if (stores ? isa->op != ISA_OP_BLOCK_STORE : !reads)
			continue;

		const struct image *image =
			isa->src[2].file == ISA_NONE && index->file == ISA_IMM &&
					index->value < MIN(shader->texture_count, MAX_IMAGES) ?
				image_from_descriptor(check->worker, shader->textures[index->value],
						      stores) :
				NULL;

		if (!image || image->page_table) {
			list->is_open = true;
			continue;
		}
		if (stores)
			check_note_target(check, image);
		add_image(list, image_layer_address(image, image->first_level, 0));
	}
}

/* Gives the first image of `list` that `other` surely lacks, or 0. */
static uint64_t find_lacking(const struct image_list *list, const struct image_list *other)
{
	for (unsigned i = 0; i < list->count && !other->is_open; i++)
		if (!has_image(other, list->addresses[i]))
			return list->addresses[i];
	return 0;
}

/* A partial render loads what it has just stored. */
static void check_round_trip(struct check *check, const struct drm_asahi_cmd_render *command)
{
	struct g13_zls_control zls = mmu_unpack(check->worker, zls_control, &command->zls_ctrl);
	bool depth =
		command->depth.base && (zls.depth_load_tiling != zls.depth_store_tiling ||
					zls.depth_load_compressed != zls.depth_store_compressed);
	bool stencil = command->stencil.base &&
		       (zls.stencil_load_tiling != zls.stencil_store_tiling ||
			zls.stencil_load_compressed != zls.stencil_store_compressed);

	if (depth || stencil)
		check_breach(
			check, RULE_PARTIAL_RELOAD,
			"zls_ctrl loads %s with another tiling or compression than it stores it with",
			depth ? "depth" : "stencil");
}

void check_partial_programs(struct check *check)
{
	const struct drm_asahi_cmd_render *command = check->worker->job->render;
	const struct shader *reload = load(check, &command->partial_bg, "partial_bg");
	const struct shader *store = load(check, &command->partial_eot, "partial_eot");

	check_round_trip(check, command);
	check->reload = reload ? reload->program : NULL;
	if (!reload || !store)
		return;

	struct image_list loaded = { 0 }, stored = { 0 };
	uint64_t address;

	list_images(check, reload, false, &loaded);
	list_images(check, store, true, &stored);
	if ((address = find_lacking(&stored, &loaded)))
		check_breach_with(check, RULE_PARTIAL_RELOAD, address,
				  "the block_store of partial_eot",
				  "partial_bg does not load the target at %#" PRIx64
				  ", so a partial render would lose what was drawn",
				  address);
	else if ((address = find_lacking(&loaded, &stored)))
		check_breach_with(check, RULE_PARTIAL_RELOAD, address,
				  "the texture read of partial_bg",
				  "partial_eot does not store the target at %#" PRIx64
				  ", so a partial render would lose what was drawn",
				  address);
}

static bool compares(enum g13_zs_func func)
{
	return func != G13_ZS_FUNC_ALWAYS && func != G13_ZS_FUNC_NEVER;
}

static bool keeps_depth(const struct ppp_side *side)
{
	return ppp_writes_depth(side) &&
	       (compares(side->face.depth_func) || compares(side->object.depth_func));
}

static bool keeps_stencil(const struct g13_ppp_stencil *stencil)
{
	return compares(stencil->func) && stencil->read_mask & stencil->write_mask &&
	       (stencil->depth_pass != G13_STENCIL_OP_KEEP ||
		stencil->depth_fail != G13_STENCIL_OP_KEEP ||
		stencil->stencil_fail != G13_STENCIL_OP_KEEP);
}

void check_partial_buffers(struct check *check, const struct ppp *ppp)
{
	const struct drm_asahi_cmd_render *command = check->worker->job->render;

	for (unsigned i = 0; i < ARRAY_SIZE(ppp->sides); i++) {
		const struct g13_ppp_stencil *stencil =
			&ppp->sides[ppp->control.two_sided_stencil ? i : 0].stencil;
		const char *lost = NULL;

		if (!command->depth.base && keeps_depth(&ppp->sides[i]))
			lost = "depth";
		else if (!command->stencil.base && ppp->control.stencil_test &&
			 keeps_stencil(stencil))
			lost = "stencil";
		if (lost)
			return check_breach(
				check, RULE_PARTIAL_RELOAD,
				"the draw tests and writes %s, but %s.base is 0, so a partial render would lose it",
				lost, lost);
	}
}
