/* SPDX-License-Identifier: MIT */
#include "tests/compiler/random_program.h"

#include "compiler/builder.h"
#include "util/test.h"

#define MAX_NESTING 5
#define ARRAYS 3

struct generator {
	struct ir_builder *b;
	uint64_t seed;
	ir_value record;
	VEC(struct ir_variable) variables;
	VEC(struct ir_instr *) targets;
	ir_value arrays[ARRAYS];
};

#define PICK(g, ...)                                                                               \
	((uint64_t[]){ __VA_ARGS__ }[below(g, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))])

static ir_value integer(struct generator *g, unsigned bits, unsigned depth);

static unsigned below(struct generator *g, unsigned limit)
{
	return test_random(&g->seed) % limit;
}

static unsigned any_width(struct generator *g)
{
	return PICK(g, 8, 16, 32, 32, 32, 64);
}

static struct ir_variable any_variable(struct generator *g)
{
	return g->variables.items[below(g, g->variables.count)];
}

static ir_value constant(struct generator *g, unsigned bits)
{
	uint64_t any = test_random(&g->seed), power = BIT(below(g, bits));

	return ir_const(g->b, bits,
			PICK(g, 0, 1, -1, any % 300, -(any % 300), power, power - 1, any));
}

/* An aligned offset that leaves room for four values. */
static ir_value offset(struct generator *g, unsigned size_B, unsigned bits, unsigned depth)
{
	unsigned slots = size_B / 2 / (bits / 8);
	ir_value index = below(g, 2) ? ir_uint(g->b, below(g, slots)) :
				       ir_alu_imm(g->b, IR_IAND, integer(g, 32, depth), slots - 1);

	return ir_imul_imm(g->b, index, bits / 8);
}

static void access_memory(struct generator *g, unsigned bits, ir_value *value, bool store,
			  unsigned depth)
{
	struct ir_builder *b = g->b;
	bool global = below(g, 2);
	ir_value array = g->arrays[below(g, ARRAYS)];
	ir_value at = offset(g, global ? RECORD_B : array->range, bits, depth);
	ir_value address = global ? ir_address(b, g->record, at) : ir_iadd(b, array, at);
	unsigned count = global ? 1 + below(g, 4) : 1, first = below(g, count);

	for (unsigned i = 0; i < count; i++) {
		ir_value element = ir_iadd_imm(b, address, (first + i) % count * bits / 8);

		if (store) {
			ir_emit(b, global ? IR_STORE_GLOBAL : IR_STORE_PRIVATE,
				.src = { element, ir_iadd_imm(b, *value, i) });
		} else {
			ir_value loaded = ir_emit(b, global ? IR_LOAD_GLOBAL : IR_LOAD_PRIVATE,
						  .bits = bits, .src = { element });

			*value = i ? ir_isub(b, loaded, *value) : loaded;
		}
	}
}

/* Only operations whose every bit is defined, on values that stay finite. */
static ir_value real(struct generator *g, unsigned depth)
{
	struct ir_builder *b = g->b;

	if (!depth)
		return below(g, 3) ? ir_convert(b, PICK(g, IR_I2F, IR_U2F), integer(g, 8, 0), 32) :
				     ir_float(b, ((int)below(g, 64) - 32) / 12.0f);

	ir_value x = real(g, depth - 1), y = real(g, below(g, depth)), result;

	if (below(g, 8) == 0)
		result = ir_ffma(b, x, y, real(g, 0));
	else if (below(g, 2))
		result = ir_alu(b, PICK(g, IR_FADD, IR_FMUL, IR_FMIN, IR_FMAX), x, y);
	else
		result = ir_alu(b,
				PICK(g, IR_FNEG, IR_FABS, IR_FSAT, IR_FFLOOR, IR_FCEIL, IR_FROUND),
				x, NULL);
	result->flags = IR_EXACT;
	return result;
}

static ir_value boolean(struct generator *g, unsigned depth)
{
	struct ir_builder *b = g->b;
	unsigned kind = depth ? below(g, 8) : 7, bits = any_width(g);
	unsigned less = depth ? depth - 1 : 0;
	ir_value x = kind < 3  ? boolean(g, less) :
		     kind == 3 ? real(g, less) :
				 integer(g, bits, less);

	switch (kind) {
	case 0:
		return ir_inot(b, x);
	case 1:
	case 2:
		return ir_alu(b, PICK(g, IR_IAND, IR_IOR, IR_IXOR, IR_IEQ), x, boolean(g, less));
	case 3:
		return ir_alu(b, PICK(g, IR_FEQ, IR_FNE, IR_FLT, IR_FGE), x, real(g, less));
	case 4:
		return ir_alu_imm(b, PICK(g, IR_IEQ, IR_INE), ir_alu_imm(b, IR_IAND, x, 3), 1);
	default:
		return ir_alu(b, IR_IEQ + below(g, IR_UGE - IR_IEQ + 1), x, integer(g, bits, less));
	}
}

static ir_value binary(struct generator *g, ir_value x, unsigned depth)
{
	struct ir_builder *b = g->b;
	enum ir_op op =
		below(g, 3) ? IR_IADD + below(g, IR_USHR - IR_IADD + 1) : PICK(g, IR_IADD, IR_IMUL);
	ir_value y = integer(g, x->bits, below(g, depth + 1));

	if (op >= IR_ISHL)
		y = ir_alu_imm(b, IR_IAND, ir_u2u(b, y, 32), x->bits - 1);
	if (op >= IR_UMUL_HIGH && op <= IR_IREM && x->bits == 64)
		op = IR_ISUB;
	if (op >= IR_UDIV && op <= IR_IREM)
		y = ir_alu_imm(b, IR_UMAX, y, 1);
	return ir_alu(b, op, x, y);
}

static ir_value integer(struct generator *g, unsigned bits, unsigned depth)
{
	struct ir_builder *b = g->b;
	ir_value x;

	if (!depth)
		return below(g, 3) ? ir_u2u(b, ir_load_var(b, any_variable(g)), bits) :
				     constant(g, bits);
	depth--;
	switch (below(g, 12)) {
	case 0:
		x = integer(g, any_width(g), depth);
		return ir_convert(b, PICK(g, IR_U2U, IR_I2I), x, bits);
	case 1:
		x = integer(g, bits, depth);
		return ir_alu(b, IR_INEG + below(g, IR_FIND_MSB - IR_INEG + 1), x, NULL);
	case 2:
		x = boolean(g, depth);
		return ir_select(b, x, integer(g, bits, depth), integer(g, bits, 0));
	case 3:
		return ir_u2u(b, boolean(g, depth), bits);
	case 4:
		x = real(g, depth);
		return ir_u2u(b, ir_convert(b, PICK(g, IR_F2I, IR_F2U), x, 32), bits);
	case 5:
		access_memory(g, bits, &x, false, depth);
		return x;
	default:
		return binary(g, integer(g, bits, depth), depth);
	}
}

static void statements(struct generator *g, unsigned nesting);

static void breakable(struct generator *g, unsigned nesting, bool loop)
{
	struct ir_builder *b = g->b;
	struct ir_variable turns = ir_variable_create(b->shader, 32);

	/* A constant count has the loop unrolled. */
	ir_value count = below(g, 3) ? integer(g, 32, 0) : ir_uint(b, below(g, 4));

	ir_store_var(b, turns, ir_alu_imm(b, IR_IAND, count, 3));

	struct ir_instr *construct = *vec_push(&g->targets, loop ? ir_loop(b) : ir_block(b));
	bool test_first = below(g, 2);

	if (!test_first)
		statements(g, nesting + 1);
	if (loop) {
		ir_break_if(b, construct, ir_alu_imm(b, IR_IEQ, ir_load_var(b, turns), 0));
		ir_store_var(b, turns, ir_iadd_imm(b, ir_load_var(b, turns), -1));
	}
	if (test_first)
		statements(g, nesting + 1);
	ir_end(b, construct);
	g->targets.count--;
}

static void branch(struct generator *g, unsigned nesting)
{
	struct ir_instr *construct = ir_if(g->b, boolean(g, below(g, 3)));

	for (unsigned side = 0, sides = 1 + below(g, 2); side < sides; side++) {
		if (side)
			ir_else(g->b, construct);
		statements(g, nesting + 1);
		if (g->targets.count && below(g, 3) == 0)
			ir_break(g->b, g->targets.items[below(g, g->targets.count)]);
	}
	ir_end(g->b, construct);
}

static void statements(struct generator *g, unsigned nesting)
{
	for (unsigned count = nesting ? below(g, 4) : 8; count--;) {
		unsigned kind = below(g, nesting < MAX_NESTING ? 9 : 5);
		struct ir_variable variable = any_variable(g);
		ir_value value;

		if (kind < 4) {
			value = variable.bits == 1 ? boolean(g, kind) :
						     integer(g, variable.bits, kind);
			ir_store_var(g->b, variable, value);
		} else if (kind == 4) {
			value = integer(g, any_width(g), 1);
			access_memory(g, value->bits, &value, true, 1);
		} else if (kind < 7) {
			branch(g, nesting);
		} else {
			breakable(g, nesting, kind == 7);
		}
	}
}

static ir_value word_of_record(struct generator *g, unsigned i)
{
	return ir_iadd_imm(g->b, g->record, i * sizeof(uint64_t) % RECORD_B);
}

struct ir_shader *random_program(uint64_t seed, unsigned variables)
{
	struct ir_shader *shader = ir_shader_create(IR_STAGE_COMPUTE, "random");
	struct ir_builder builder = ir_at_end(shader), *b = &builder;
	struct generator g = { .b = b, .seed = seed };

	g.record = ir_address(b, ir_uniform_reg(b, 0, 64),
			      ir_imul_imm(b, ir_special_reg(b, IR_SPECIAL_GLOBAL_X), RECORD_B));
	shader->info.wants_preshader = true;
	shader->info.spare_uniforms = seed % 2 ? 4 + 4 * UNIFORM_INPUTS : 0;
	for (unsigned i = 0; i < variables; i++) {
		struct ir_variable variable =
			ir_variable_create(shader, i % 5 == 4 ? 1 : any_width(&g));
		ir_value word = seed % 2 && i % 3 && i < UNIFORM_INPUTS ?
					ir_uniform_reg(b, 4 + 4 * i, 64) :
					ir_load_global(b, word_of_record(&g, i), 64, 1);

		ir_store_var(b, *vec_push(&g.variables, variable),
			     variable.bits == 1 ? ir_alu_imm(b, IR_ILT, word, 0) :
						  ir_u2u(b, word, variable.bits));
	}
	for (unsigned i = 0; i < ARRAYS; i++) {
		unsigned size_B = i == 0 && seed % 4 == 0 ? 512 : 16;

		g.arrays[i] = ir_emit(b, IR_PRIVATE, .bits = 32, .base = shader->private_count++,
				      .range = size_B);
		for (unsigned at_B = 0; at_B < size_B; at_B += sizeof(uint32_t))
			ir_emit(b, IR_STORE_PRIVATE,
				.src = { ir_iadd_imm(b, g.arrays[i], at_B),
					 ir_uint(b, at_B * 999) });
	}
	statements(&g, 0);
	for (unsigned i = 0; i < variables; i++) {
		ir_value address = word_of_record(&g, i);
		ir_value value = ir_u2u(b, ir_load_var(b, g.variables.items[i]), 64);

		ir_store_global(b, address, ir_iadd(b, ir_load_global(b, address, 64, 1), value));
	}
	vec_free(&g.variables);
	vec_free(&g.targets);
	return shader;
}
