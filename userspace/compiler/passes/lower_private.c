/* SPDX-License-Identifier: MIT */
/*
 * Places each lane's own arrays. One that is indexed by constants becomes variables, and so does
 * a small one that is not, with selects. The others, and any whose address escapes, use scratch.
 */
#include "compiler/passes.h"

struct array {
	uint32_t size_B;
	unsigned cell_bits; /* the width of every access, or 32 if they differ */
	bool dynamic, escapes, mixed;
	enum {
		LATER,
		VARIABLES,
		SCRATCH
	} place;
	uint32_t first; /* variable, or byte of scratch */
};

/* array + constant + some multiple of 2^zeros */
struct address {
	struct array *array;
	uint32_t constant;
	unsigned zeros;
	bool dynamic;
};

struct state {
	struct array *arrays;
	struct address *addresses; /* by instruction index */
	bool everything, any_left;
};

static unsigned size_B(unsigned bits)
{
	return bits == 1 ? 4 : bits / 8;
}

static void trace_sum(struct state *s, struct ir_instr *sum, unsigned which)
{
	struct address *address = &s->addresses[sum->index];
	ir_value term = sum->src[!which];

	*address = s->addresses[sum->src[which]->index];
	if (ir_is_const(term)) {
		address->constant += term->imm;
	} else {
		address->zeros = MIN(address->zeros, ir_trailing_zeros(term));
		address->dynamic = true;
	}
}

static void trace(struct state *s, struct ir_instr *instr)
{
	if (instr->op == IR_PRIVATE) {
		s->arrays[instr->base].size_B = instr->range;
		s->addresses[instr->index] =
			(struct address){ .array = &s->arrays[instr->base], .zeros = 31 };
	}
	ir_foreach_source(src, instr) {
		const struct address *address = &s->addresses[(*src)->index];
		struct array *array = address->array;

		if (!array)
			continue;
		if (instr->op == IR_IADD && !s->addresses[instr->index].array) {
			trace_sum(s, instr, src - instr->src);
		} else if ((instr->op == IR_LOAD_PRIVATE || instr->op == IR_STORE_PRIVATE) &&
			   src == instr->src) {
			unsigned bits = instr->bits ?: instr->src[1]->bits;

			array->dynamic |= address->dynamic;
			array->mixed |= (array->cell_bits && array->cell_bits != bits) ||
					address->constant % size_B(bits);
			array->cell_bits = array->mixed ? 32 : bits;
		} else {
			array->escapes = true;
		}
	}
}

static void place(struct state *s, struct ir_shader *shader, struct array *array)
{
	if (!array->size_B || ((array->dynamic || array->escapes) && !s->everything))
		return;
	if (array->escapes || (array->dynamic && array->size_B > IR_MAX_SELECTED_B)) {
		array->place = SCRATCH;
		array->first = shader->scratch_size_B;
		shader->scratch_size_B += ALIGN_UP(array->size_B, 8);
	} else {
		array->place = VARIABLES;
		array->first = shader->variable_count;
		array->cell_bits = array->cell_bits ?: 32;
		shader->variable_count += DIV_ROUND_UP(array->size_B, size_B(array->cell_bits));
	}
}

static struct ir_variable cell(const struct array *array, uint32_t offset_B)
{
	return (struct ir_variable){ array->first + offset_B / size_B(array->cell_bits),
				     array->cell_bits };
}

static ir_value read_at(struct ir_builder *b, const struct array *array, uint32_t offset_B,
			unsigned bits)
{
	ir_value word = ir_load_var(b, cell(array, offset_B));

	if (bits == array->cell_bits)
		return word;
	if (bits == 1)
		return ir_alu_imm(b, IR_INE, word, 0);
	if (bits == 64)
		return ir_pack(b, word, read_at(b, array, offset_B + 4, 32));
	if (bits == 16)
		return ir_unpack(b, word, offset_B % 4 / 2);
	return ir_u2u(b, ir_alu_imm(b, IR_USHR, word, offset_B % 4 * 8), bits);
}

static void write_at(struct ir_builder *b, const struct array *array, uint32_t offset_B,
		     ir_value value)
{
	struct ir_variable variable = cell(array, offset_B);
	unsigned shift = offset_B % 4 * 8;

	if (value->bits == variable.bits || value->bits == 1) {
		value = ir_u2u(b, value, variable.bits);
	} else if (value->bits == 64) {
		write_at(b, array, offset_B + 4, ir_unpack(b, value, 1));
		value = ir_unpack(b, value, 0);
	} else if (value->bits == 16) {
		ir_value other = ir_unpack(b, ir_load_var(b, variable), !shift);

		value = shift ? ir_pack(b, other, value) : ir_pack(b, value, other);
	} else {
		ir_value rest =
			ir_alu_imm(b, IR_IAND, ir_load_var(b, variable), ~(BIT_MASK(8) << shift));

		value = ir_ior(b, rest, ir_alu_imm(b, IR_ISHL, ir_u2u(b, value, 32), shift));
	}
	ir_store_var(b, variable, value);
}

/* Out of bounds, a store does nothing and a load gives some value. */
static ir_value access_variables(struct ir_builder *b, struct ir_instr *instr,
				 const struct address *address)
{
	const struct array *array = address->array;
	ir_value stored = instr->src[1], result = NULL;
	unsigned bits = instr->bits ?: stored->bits;
	uint64_t step_B = MAX(BIT(address->zeros), size_B(bits));
	uint64_t first_B = address->dynamic ? address->constant % step_B : address->constant;

	for (uint64_t at_B = first_B; at_B + size_B(bits) <= array->size_B; at_B += step_B) {
		ir_value here =
			address->dynamic ? ir_alu_imm(b, IR_IEQ, instr->src[0], at_B) : NULL;
		ir_value old = here || !stored ? read_at(b, array, at_B, bits) : NULL;

		if (stored)
			write_at(b, array, at_B, here ? ir_select(b, here, stored, old) : stored);
		else
			result = result ? ir_select(b, here, old, result) : old;
	}
	return stored ? IR_REMOVE : result ?: ir_undef(b, bits);
}

static ir_value access_scratch(struct ir_builder *b, struct ir_instr *instr)
{
	ir_value stored = instr->src[1];
	unsigned element_B = size_B(instr->bits ?: stored->bits);

	/* An index out of bounds must not reach another lane's stack. */
	ir_value offset_B =
		ir_alu_imm(b, IR_UMIN, instr->src[0],
			   (MAX(b->shader->scratch_size_B / element_B, 1) - 1) * element_B);

	if (stored) {
		ir_emit(b, IR_STORE_SCRATCH,
			.src = { offset_B, stored->bits == 1 ? ir_u2u(b, stored, 32) : stored });
		return IR_REMOVE;
	}

	ir_value value =
		ir_emit(b, IR_LOAD_SCRATCH, .bits = size_B(instr->bits) * 8, .src = { offset_B });

	return instr->bits == 1 ? ir_alu_imm(b, IR_INE, value, 0) : value;
}

static ir_value lower(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	struct state *s = data;

	if (instr->op == IR_PRIVATE) {
		const struct array *array = &s->arrays[instr->base];

		s->any_left |= array->place == LATER;
		if (array->place == LATER)
			return NULL;

		/* In place, so that its index still finds its address. */
		instr->op = IR_CONST;
		instr->imm = array->place == SCRATCH ? array->first : 0;
		instr->base = instr->range = 0;
		return instr;
	}
	if (instr->op != IR_LOAD_PRIVATE && instr->op != IR_STORE_PRIVATE)
		return NULL;

	const struct address *address = &s->addresses[instr->index];

	if (address->array && address->array->place == VARIABLES)
		return access_variables(b, instr, address);
	s->any_left |= !s->everything;
	return s->everything ? access_scratch(b, instr) : NULL;
}

static bool run(struct ir_shader *shader, bool everything)
{
	if (!shader->private_count)
		return false;

	struct state s = {
		.arrays = xcalloc(shader->private_count, sizeof(*s.arrays)),
		.addresses = xcalloc(ir_number(shader) + 1, sizeof(*s.addresses)),
		.everything = everything,
	};

	ir_foreach(instr, shader)
		trace(&s, instr);
	ir_foreach(instr, shader) {
		if (instr->op == IR_LOAD_PRIVATE || instr->op == IR_STORE_PRIVATE)
			s.addresses[instr->index] = s.addresses[instr->src[0]->index];
	}
	for (uint32_t i = 0; i < shader->private_count; i++)
		place(&s, shader, &s.arrays[i]);

	bool changed = ir_lower(shader, lower, &s);

	if (everything || !s.any_left)
		shader->private_count = 0;
	free(s.arrays);
	free(s.addresses);
	return changed;
}

bool lower_private_direct(struct ir_shader *shader)
{
	return run(shader, false);
}

bool lower_private(struct ir_shader *shader)
{
	return run(shader, true);
}
