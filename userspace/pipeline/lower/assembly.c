/* SPDX-License-Identifier: MIT */
/*
 * The input assembler, as shader code. A primitive's vertices come in an order that keeps its
 * winding and puts the provoking vertex first or last, as the key says.
 */
#include "pipeline/lower/lower.h"

/* Up to six offsets from -2 to 13, one for each corner. */
#define OFFSET_BIAS 2
#define OFFSET_BITS 4

static ir_value offsets(struct ir_builder *b, const int table[6])
{
	uint32_t packed = 0;

	for (unsigned i = 0; i < 6; i++)
		packed |= (uint32_t)(table[i] + OFFSET_BIAS) << i * OFFSET_BITS;
	return ir_uint(b, packed);
}

#define OFFSETS(b, ...) offsets(b, (const int[6]){ __VA_ARGS__ })

static ir_value corner_offset(struct ir_builder *b, ir_value table, ir_value corner)
{
	ir_value shifted = ir_ushr(b, table, ir_imul_imm(b, corner, OFFSET_BITS));

	return ir_iadd_imm(b, ir_alu_imm(b, IR_IAND, shifted, BIT_MASK(OFFSET_BITS)), -OFFSET_BIAS);
}

static ir_value is_odd(struct ir_builder *b, ir_value number)
{
	return ir_alu_imm(b, IR_INE, ir_alu_imm(b, IR_IAND, number, 1), 0);
}

/* The table of the OpenGL specification's "Triangle Strips with Adjacency". */
static ir_value adjacency_strip_offset(struct ir_builder *b, struct strip_place place,
				       ir_value corner, bool first_provokes)
{
	ir_value odd =
		first_provokes ? OFFSETS(b, 0, 3, 4, 6, 2, -2) : OFFSETS(b, 2, -2, 0, 3, 4, 6);
	ir_value even = ir_select(b, ir_alu_imm(b, IR_IEQ, place.number, 0),
				  OFFSETS(b, 0, 1, 2, 6, 4, 3), OFFSETS(b, 0, -2, 2, 6, 4, 3));
	ir_value offset =
		corner_offset(b, ir_select(b, is_odd(b, place.number), odd, even), corner);
	ir_value is_last =
		ir_ult(b, place.length, ir_iadd_imm(b, ir_imul_imm(b, place.number, 2), 8));

	return ir_select(b, is_last, ir_alu_imm(b, IR_IMIN, offset, 5), offset);
}

static ir_value position_in_strip(struct ir_builder *b, const struct variant_key *key,
				  struct strip_place place, ir_value corner)
{
	unsigned step = key->topology == PIPE_PATCHES ? key->patch_vertices :
							topology_info(key->topology)->rule.step;
	ir_value first = ir_imul_imm(b, place.number, step), plain = ir_iadd(b, first, corner);
	ir_value zero = ir_uint(b, 0), table;

	switch (key->topology) {
	case PIPE_LINE_LOOP:
		return ir_select(b, ir_ieq(b, plain, place.length), zero, plain);
	case PIPE_TRIANGLE_STRIP:
		table = key->first_provokes ? OFFSETS(b, 0, 2, 1) : OFFSETS(b, 1, 0, 2);
		return ir_select(b, is_odd(b, place.number),
				 ir_iadd(b, first, corner_offset(b, table, corner)), plain);
	case PIPE_TRIANGLE_FAN:
	case PIPE_POLYGON:
		/* A polygon's hub always provokes, and a fan's never does. */
		if (key->first_provokes == (key->topology == PIPE_POLYGON))
			return ir_select(b, ir_alu_imm(b, IR_IEQ, corner, 0), zero, plain);
		return ir_select(b, ir_alu_imm(b, IR_IEQ, corner, 2), zero,
				 ir_iadd_imm(b, plain, 1));
	case PIPE_QUAD_STRIP:
		table = key->first_provokes ? OFFSETS(b, 0, 1, 3, 2) : OFFSETS(b, 2, 0, 1, 3);
		return ir_iadd(b, first, corner_offset(b, table, corner));
	case PIPE_TRIANGLE_STRIP_ADJACENCY:
		return ir_iadd(b, first,
			       adjacency_strip_offset(b, place, corner, key->first_provokes));
	default:
		return plain;
	}
}

struct strip_place assembly_place(struct lowering *l, ir_value primitive)
{
	struct ir_builder *b = &l->b;

	if (!l->key->restart)
		return (struct strip_place){ ir_uint(b, 0), load_draw_value(b, count), primitive,
					     ir_uint(b, 0) };

	ir_value address = array_element(b, load_draw_value(b, strips), primitive,
					 sizeof(struct strip_primitive));
	ir_value words = ir_load_constant(b, address, 32, 4);

	return (struct strip_place){ ir_extract(b, words, 0), ir_extract(b, words, 1),
				     ir_extract(b, words, 2), ir_extract(b, words, 3) };
}

ir_value assembly_position(struct lowering *l, struct strip_place place, ir_value corner)
{
	return ir_iadd(&l->b, place.start, position_in_strip(&l->b, l->key, place, corner));
}

/* For a draw with no indices, this is the vertex's number. */
ir_value assembly_index(struct lowering *l, ir_value position)
{
	static const enum ir_format formats[] = {
		[1] = IR_FORMAT_I8,
		[2] = IR_FORMAT_I16,
		[4] = IR_FORMAT_I32,
	};
	struct ir_builder *b = &l->b;

	position = ir_iadd(b, position, load_draw_value(b, first));
	if (!l->key->index_size_B)
		return position;

	ir_value address = array_element(b, load_draw_value(b, indices),
					 ir_umin(b, position, load_draw_value(b, last_index)),
					 l->key->index_size_B);

	return ir_emit(b, IR_LOAD_GLOBAL, .bits = 32, .flags = IR_CONSTANT,
		       .format = formats[l->key->index_size_B], .src = { address });
}

ir_value assembly_split(struct lowering *l, ir_value number, ir_value per_instance,
			ir_value *instance)
{
	struct ir_builder *b = &l->b;

	*instance = l->key->instanced ? ir_udiv(b, number, per_instance) : ir_uint(b, 0);
	return ir_isub(b, number, ir_imul(b, *instance, per_instance));
}

ir_value assembly_primitive(struct lowering *l, ir_value item, ir_value *instance)
{
	struct ir_builder *b = &l->b;

	if (l->key->in_pieces)
		item = ir_iadd(b, item, load_draw_value(b, earlier_primitives));
	return assembly_split(l, item, load_draw_value(b, primitives), instance);
}
