/* SPDX-License-Identifier: MIT */
/*
 * Moves what is the same in every thread to a preshader. The hardware runs that before the draw or
 * dispatch, and it leaves its results in uniform registers:
 *
 *   shader:  %m = fmul u0, u2        preshader:  %m = fmul u0, u2; store_uniform %m base=8
 *            %y = fmul %x, %m        shader:     %y = fmul %x, u8
 *
 * A load under a condition stays where it is, because its address may be valid only there.
 */
#include "compiler/passes.h"

/* In instructions. A preshader delays its launch, so it must save each thread at least a few. */
#define LOAD_COST 10
#define LEAST_SAVING 4
#define MAX_COST 255

struct node {
	bool is_uniform;
	bool is_used, needs_register; /* by what stays in the shader */
	bool is_copied;
	uint8_t cost;  /* of computing it from uniform registers */
	uint16_t half; /* the uniform register that takes it, or 0 */
	ir_value copy;
};

static bool may_move(const struct ir_instr *instr)
{
	switch (instr->op) {
	case IR_UNDEF:
	case IR_SPECIAL_REG:
	case IR_PRELOADED:
	case IR_LOAD_VARYING:
		return false;
	default:
		return ir_is_pure(instr) && !(instr->op == IR_LOAD_GLOBAL && instr->parent);
	}
}

/* Those that cost nothing are folded into their users, or only name part of a value. */
static unsigned own_cost(const struct ir_instr *instr)
{
	switch (instr->op) {
	case IR_CONST:
	case IR_UNIFORM_REG:
	case IR_VEC ... IR_UNPACK:
	case IR_FNEG:
	case IR_FABS:
	case IR_U2U:
	case IR_I2I:
		return 0;
	default:
		return instr->op == IR_LOAD_GLOBAL ? LOAD_COST : instr->bits > 1;
	}
}

static void find_uniform_values(struct ir_shader *shader, struct node *nodes)
{
	ir_foreach(instr, shader) {
		struct node *node = &nodes[instr->index];
		unsigned cost = own_cost(instr);

		node->is_uniform = may_move(instr);
		ir_foreach_source(src, instr) {
			node->is_uniform &= nodes[(*src)->index].is_uniform;
			cost += nodes[(*src)->index].cost;
		}
		node->cost = MIN(cost, MAX_COST);
	}
}

static bool takes_uniforms(const struct ir_instr *user, unsigned source)
{
	if (user->op >= IR_LOAD_GLOBAL && user->op <= IR_ATOMIC_GLOBAL)
		return !source;
	return (ir_ops[user->op].alu_sources || user->op == IR_SELECT || user->op == IR_FFMA) &&
	       user->src[source]->bits < 64;
}

/* A 64-bit product takes only values that it extends itself. */
static bool may_be_register(const struct ir_instr *value)
{
	return value->bits >= 16 && value->comps == 1 &&
	       !(value->bits == 64 && ir_is_extension(value));
}

/* Gives the instructions that it saves. The last values go first, if room is short. */
static unsigned choose(struct ir_shader *shader, struct node *nodes, unsigned *next, unsigned end)
{
	unsigned saving = 0;

	ir_foreach_reverse(instr, shader) {
		struct node *node = &nodes[instr->index];
		unsigned halves = instr->bits / 16;
		unsigned moves = node->needs_register ? DIV_ROUND_UP(halves, 2) : 0;

		if (node->is_uniform && node->is_used && may_be_register(instr) &&
		    node->cost > moves && ALIGN_UP(*next, halves) + halves <= end) {
			node->half = ALIGN_UP(*next, halves);
			node->is_copied = true;
			*next = node->half + halves;
			saving += node->cost - moves;
		}

		bool stays = !node->is_uniform || (node->is_used && !node->half);

		ir_foreach_source(src, instr) {
			struct node *source = &nodes[(*src)->index];

			source->is_copied |= node->is_copied;
			source->is_used |= stays;
			source->needs_register |= stays && !takes_uniforms(instr, src - instr->src);
		}
	}
	return saving;
}

static struct ir_shader *move_chosen(struct ir_shader *shader, struct node *nodes)
{
	struct ir_builder b = ir_at_end(ir_shader_create(IR_STAGE_COMPUTE, "preshader"));

	ir_foreach(instr, shader) {
		struct node *node = &nodes[instr->index];
		struct ir_instr copy = *instr;

		if (!node->is_copied)
			continue;
		ir_foreach_source(src, &copy)
			*src = nodes[(*src)->index].copy;
		node->copy = ir_insert(&b, &copy);
		if (!node->half)
			continue;
		ir_emit(&b, IR_STORE_UNIFORM, .base = node->half, .src = { node->copy });
		instr->replacement = ir_uniform_reg(&(struct ir_builder){ shader, instr, 0 },
						    node->half, instr->bits);
	}
	ir_resolve(shader);
	opt_dead_code(shader);
	return b.shader;
}

struct ir_shader *ir_split_preshader(struct ir_shader *shader, unsigned *next_half,
				     unsigned end_half)
{
	struct node *nodes = xcalloc(ir_number(shader) + 1, sizeof(*nodes));
	struct ir_shader *preshader = NULL;
	unsigned next = *next_half;

	find_uniform_values(shader, nodes);
	if (choose(shader, nodes, &next, end_half) >= LEAST_SAVING) {
		preshader = move_chosen(shader, nodes);
		*next_half = next;
	}
	free(nodes);
	return preshader;
}
