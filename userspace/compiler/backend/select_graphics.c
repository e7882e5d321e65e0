/* SPDX-License-Identifier: MIT */
/*
 * Selects varyings, the tile buffer, sample masks and textures. These rules are implied by Mesa:
 *
 * - A varying is a plane, A * x + B * y + C, in a coefficient register. `iter` evaluates it, and
 *   `iterproj` also divides by the plane of 1 / w, which we keep in register 0.
 * - A flat varying is C, the third value that `ldcf` gives. A channel count of 0 means 4.
 * - A pixel wait comes before tile accesses and depth tests, to keep overlapping fragments in
 *   order.
 * - A block store of halves names the format i16.
 */
#include "compiler/backend/select.h"

#define COHERENT_WRITE 3

/* What earlier pixels must have finished, as Mesa asks for it. */
enum {
	WAIT_TESTS = 1,
	WAIT_TILE_LOAD = 8,
	WAIT_TILE_STORE = 12
};

static const enum isa_dim dims[] = {
	[IR_DIM_2D] = ISA_DIM_2D,
	[IR_DIM_2D_ARRAY] = ISA_DIM_2D_ARRAY,
	[IR_DIM_3D] = ISA_DIM_3D,
	[IR_DIM_CUBE] = ISA_DIM_CUBE,
	[IR_DIM_CUBE_ARRAY] = ISA_DIM_CUBE_ARRAY,
	[IR_DIM_2D_MS] = ISA_DIM_2D_MS,
	[IR_DIM_2D_MS_ARRAY] = ISA_DIM_2D_MS_ARRAY,
};

static struct compiler_coefficient coefficient_of(const struct ir_instr *load, unsigned comp)
{
	return (struct compiler_coefficient){ load->base + comp, load->base == COMPILER_VARYING_W ?
									 IR_INTERP_LINEAR :
									 load->mode };
}

/* W sorts first, because its number wraps to zero. */
static uint64_t sort_key(struct compiler_coefficient c)
{
	return (uint64_t)(uint32_t)(c.varying + 1) << 32 | c.interp;
}

/* Gives the register, after making room for it if it is new. */
static unsigned find_coefficient(struct selector *s, struct compiler_coefficient wanted)
{
	struct compiler_binary *binary = s->program->binary;
	struct compiler_coefficient *all = binary->coefficients;
	unsigned i = 0;

	while (i < binary->coefficient_count && sort_key(all[i]) < sort_key(wanted))
		i++;
	if (i < binary->coefficient_count && sort_key(all[i]) == sort_key(wanted))
		return i;
	if (binary->coefficient_count == COMPILER_MAX_COEFFICIENTS) {
		s->failed =
			!error_set(s->error, ERROR_UNSUPPORTED,
				   "the compiler does not support more than %u varying components",
				   COMPILER_MAX_COEFFICIENTS);
		return 0;
	}
	memmove(all + i + 1, all + i, (binary->coefficient_count++ - i) * sizeof(*all));
	all[i] = wanted;
	return i;
}

void select_find_coefficients(struct selector *s)
{
	ir_foreach(instr, s->shader) {
		if (instr->op != IR_LOAD_VARYING)
			continue;
		for (unsigned i = 0; i < instr->comps; i++)
			find_coefficient(s, coefficient_of(instr, i));
		if (instr->mode == IR_INTERP_SMOOTH)
			find_coefficient(s, (struct compiler_coefficient){ COMPILER_VARYING_W,
									   IR_INTERP_LINEAR });
	}
}

static void select_varying(struct selector *s, struct ir_instr *instr)
{
	struct compiler_coefficient wanted = coefficient_of(instr, 0);
	unsigned channels = instr->comps % IR_MAX_COMPS;
	struct mir_operand coefficient = IMMEDIATE(find_coefficient(s, wanted));

	if (wanted.interp == IR_INTERP_FLAT) {
		struct mir_operand plane = mir_new_vreg(s->program, ISA_32, 3);

		EMIT(s, MIR_PURE, (ISA_OP_LDCF, .channels = 1), plane, coefficient);
		s->places[instr->index] = select_part(plane, 4, ISA_32);
	} else if (wanted.interp == IR_INTERP_LINEAR) {
		EMIT(s, MIR_PURE, (ISA_OP_ITER, .channels = channels), select_result(s, instr),
		     coefficient);
	} else {
		EMIT(s, MIR_PURE, (ISA_OP_ITERPROJ, .channels = channels), select_result(s, instr),
		     coefficient, NO_OPERAND, IMMEDIATE(0));
	}
}

static void wait_for_pixels(struct selector *s, const struct ir_instr *instr, unsigned mask)
{
	const struct ir_info *info = &s->shader->info;

	mask &= ~s->pixel_waits_done;
	if (!mask || info->stage != IR_STAGE_FRAGMENT || info->fragment.ignore_tile_order)
		return;
	EMIT(s, MIR_EFFECT, (ISA_OP_PIXEL_WAIT), NO_OPERAND, IMMEDIATE(mask));

	/* A wait inside control flow may be skipped, so only one outside it serves later code. */
	if (!instr->parent)
		s->pixel_waits_done |= mask;
}

static struct mir_operand samples(struct selector *s, ir_value mask)
{
	return ir_is_const(mask) ? IMMEDIATE(mask->imm & UINT8_MAX) : select_register(s, mask, 16);
}

static void select_tile(struct selector *s, struct ir_instr *instr)
{
	bool store = instr->op == IR_STORE_TILE;
	ir_value data = store ? instr->src[1] : instr;
	struct isa_instr isa = FIELDS(
		store ? ISA_OP_ST_TILE : ISA_OP_LD_TILE, .format = select_format(instr, data->bits),
		.mask = instr->mask ?: BIT_MASK(data->comps), .offset = instr->base);
	struct mir_operand operands[MIR_OPERANDS] = {};

	operands[store] = store ? select_register(s, data, data->bits) : select_result(s, instr);
	operands[store + 1] = samples(s, instr->src[0]);
	wait_for_pixels(s, instr, store ? WAIT_TILE_STORE : WAIT_TILE_LOAD);
	select_emit(s, store ? MIR_EFFECT : MIR_PURE, isa, operands);
	s->program->binary->reads_tile |= !store;
}

/* Either value alone, or the two in consecutive 32-bit registers. */
static struct mir_operand pair(struct selector *s, ir_value first, ir_value second,
			       unsigned second_bits)
{
	if (!first || !second)
		return first  ? select_register(s, first, 32) :
		       second ? select_register(s, second, second_bits) :
				NO_OPERAND;

	struct mir_operand both = mir_new_vreg(s->program, ISA_32, 2);

	select_move(s, select_part(both, 0, ISA_32), first);
	select_move(s, select_part(both, 2, ISA_32), second);
	return both;
}

static void select_test(struct selector *s, struct ir_instr *instr)
{
	struct mir_operand tested = samples(s, instr->src[0]);
	ir_value *src = instr->src;

	if (instr->op == IR_DEPTH_STENCIL || !ir_is_imm(src[1], 0))
		wait_for_pixels(s, instr, WAIT_TESTS);
	if (instr->op == IR_SAMPLE_MASK)
		EMIT(s, MIR_EFFECT, (ISA_OP_SAMPLE_MASK), NO_OPERAND, tested, samples(s, src[1]));
	else
		EMIT(s, MIR_EFFECT, (ISA_OP_ZS_EMIT, .depth = !!src[1], .stencil = !!src[2]),
		     NO_OPERAND, tested, pair(s, src[1], src[2], 16));
	s->program->binary->writes_sample_mask = true;
}

static void select_texture(struct selector *s, struct ir_instr *instr)
{
	static const enum isa_lod lods[] = {
		[IR_TEX_BIAS] = ISA_LOD_BIAS,   [IR_TEX_LOD] = ISA_LOD_LEVEL,
		[IR_TEX_FETCH] = ISA_LOD_LEVEL, [IR_TEX_GRADIENT] = ISA_LOD_GRADIENT,
		[IR_TEX_GATHER] = ISA_LOD_AUTO, [IR_TEX_READ] = ISA_LOD_LEVEL,
	};
	static const enum isa_gather gathers[] = { ISA_GATHER_R, ISA_GATHER_G, ISA_GATHER_B,
						   ISA_GATHER_A };
	ir_value *src = instr->src;
	bool fetch = instr->mode == IR_TEX_FETCH, read = instr->mode == IR_TEX_READ;
	bool has_minimum = instr->mode == IR_TEX_BIAS && src[1]->comps > 1;
	bool implicit = !src[1] || (fetch && ir_is_imm(src[1], 0));
	struct mir_operand coordinates = select_register(s, src[0], src[0]->bits);
	struct mir_operand lod = implicit ? NO_OPERAND : select_register(s, src[1], src[1]->bits);
	struct mir_operand extra = pair(s, src[2], src[3], 32);

	EMIT(s, select_load_kind(instr),
	     (fetch || read ? ISA_OP_TEXTURE_LOAD : ISA_OP_TEXTURE_SAMPLE,
	      .dim = dims[instr->format], .mask = BIT_MASK(instr->comps), .compare = !!src[2],
	      .has_offset = !!src[3],
	      .gather = instr->mode == IR_TEX_GATHER ? gathers[instr->mask % ARRAY_SIZE(gathers)] :
						       ISA_GATHER_NONE,
	      .writable = read, .coherent = read && instr->flags & IR_COHERENT,
	      .lod = implicit    ? ISA_LOD_AUTO :
		     has_minimum ? ISA_LOD_BIAS_MIN :
				   lods[instr->mode]),
	     select_result(s, instr), coordinates, lod, NO_OPERAND, IMMEDIATE(instr->base),
	     IMMEDIATE(instr->range), extra);
}

static void select_image_store(struct selector *s, struct ir_instr *instr)
{
	struct mir_operand coordinates = select_register(s, instr->src[0], 32);
	struct mir_operand texel = select_register(s, instr->src[1], 32);

	EMIT(s, MIR_EFFECT,
	     (ISA_OP_IMAGE_STORE, .dim = dims[instr->format],
	      .coherent = instr->flags & IR_COHERENT ? COHERENT_WRITE : 0),
	     NO_OPERAND, coordinates, IMMEDIATE(0), NO_OPERAND, IMMEDIATE(instr->base), texel);
}

static void select_block_store(struct selector *s, struct ir_instr *instr)
{
	struct mir_operand offset = select_register(s, instr->src[0], 32);
	struct mir_operand layer = { .isa = isa_reg(0, ISA_32) }; /* unread without layers */
	enum isa_format format = select_format(instr, 32);

	if (instr->src[1])
		layer = select_register(s, instr->src[1], 32);
	EMIT(s, MIR_EFFECT,
	     (ISA_OP_BLOCK_STORE, .dim = dims[instr->mode],
	      .format = format == ISA_FORMAT_F16 ? ISA_FORMAT_I16 : format),
	     NO_OPERAND, layer, IMMEDIATE(0), NO_OPERAND, IMMEDIATE(instr->base), offset);
}

bool select_graphics_op(struct selector *s, struct ir_instr *instr)
{
	switch (instr->op) {
	case IR_STORE_VARYING:
		EMIT(s, MIR_EFFECT, (ISA_OP_ST_VAR), NO_OPERAND,
		     select_register(s, instr->src[0], 32), IMMEDIATE(instr->base));
		break;
	case IR_LOAD_VARYING:
		select_varying(s, instr);
		break;
	case IR_LOAD_TILE:
	case IR_STORE_TILE:
		select_tile(s, instr);
		break;
	case IR_SAMPLE_MASK:
	case IR_DEPTH_STENCIL:
		select_test(s, instr);
		break;
	case IR_TEXTURE:
		select_texture(s, instr);
		break;
	case IR_STORE_IMAGE:
		select_image_store(s, instr);
		break;
	case IR_STORE_BLOCK:
		select_block_store(s, instr);
		break;
	default:
		return false;
	}
	return true;
}
