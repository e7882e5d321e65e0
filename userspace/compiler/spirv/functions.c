/* SPDX-License-Identifier: MIT */
/* Translates a function's blocks in their nested order. Every call is inlined. */
#include "compiler/spirv/cfg.h"

struct call {
	struct ir_instr *body; /* the BLOCK that a return leaves */
	const struct spv_type *result;
	uint32_t first_variable;
};

static void emit_blocks(struct spv_reader *r, const struct call *call, struct spv_block *block);
static void inline_function(struct spv_reader *r, struct spv_id *function,
			    const struct spv_instr *caller);

static void store_variables(struct spv_reader *r, uint32_t first, const struct spv_type *type,
			    struct spv_value value)
{
	for (uint32_t i = 0; i < type->scalars; i++) {
		unsigned bits = spv_scalar_bits(type, i);

		if (value.type->scalars != type->scalars || value.comps[i]->bits != bits)
			spv_invalid(r, "a phi's or function's result has the wrong type");
		ir_store_var(r->b, (struct ir_variable){ first + i, bits }, value.comps[i]);
	}
}

static void load_variables(struct spv_reader *r, uint32_t first, struct spv_value result)
{
	for (uint32_t i = 0; i < result.type->scalars; i++)
		result.comps[i] = ir_load_var(
			r->b, (struct ir_variable){ first + i, spv_scalar_bits(result.type, i) });
}

/* Takes an edge. Returns the block if its code belongs right here. */
static struct spv_block *take_edge(struct spv_reader *r, struct spv_block *from, unsigned edge)
{
	struct spv_block *to = from->successors[edge];

	for (const struct spv_phi_input *it = from->phi_inputs[edge]; it; it = it->next)
		store_variables(r, spv_id(r, &it->phi, 1)->first_variable, spv_type(r, &it->phi, 0),
				spv_value(r, &it->phi, it->operand));
	if (to->order > from->order && !to->is_follower)
		return to;
	ir_break(r->b, to->order > from->order ? to->arrive : to->repeat);
	return NULL;
}

static struct spv_block *emit_switch(struct spv_reader *r, const struct call *call,
				     struct spv_block *block)
{
	const struct spv_instr *in = &block->terminator;
	ir_value selector = spv_comp(r, in, 0, 0);
	unsigned step = selector->bits == 64 ? 3 : 2;

	if (!block->successor_count || in->count != 2 + (block->successor_count - 1) * step)
		spv_invalid(r, "a switch's cases do not fit its selector");
	for (unsigned i = 1; i < block->successor_count; i++) {
		const uint32_t *literal = &in->words[2 + (i - 1) * step];
		uint64_t value = literal[0] | (step == 3 ? (uint64_t)literal[1] << 32 : 0);
		struct ir_instr *test = ir_if(r->b, ir_alu_imm(r->b, IR_IEQ, selector, value));

		emit_blocks(r, call, take_edge(r, block, i));
		ir_end(r->b, test);
	}
	return take_edge(r, block, 0);
}

static struct spv_block *emit_terminator(struct spv_reader *r, const struct call *call,
					 struct spv_block *block)
{
	const struct spv_instr *in = &block->terminator;
	struct ir_instr *test;

	switch (in->op) {
	case SpvOpBranch:
		return take_edge(r, block, 0);
	case SpvOpBranchConditional:
		test = ir_if(r->b, spv_comp(r, in, 0, 0));
		emit_blocks(r, call, take_edge(r, block, 0));
		ir_else(r->b, test);
		emit_blocks(r, call, take_edge(r, block, 1));
		ir_end(r->b, test);
		return NULL;
	case SpvOpSwitch:
		return emit_switch(r, call, block);
	case SpvOpKill:
	case SpvOpTerminateInvocation:
		spv_check_stage(r, in);
		ir_emit(r->b, IR_DISCARD);
		ir_break(r->b, r->main_block);
		return NULL;
	case SpvOpReturnValue:
		store_variables(r, call->first_variable, call->result, spv_value(r, in, 0));
		/* fall through */
	default:
		ir_break(r->b, call->body);
		return NULL;
	}
}

static void emit_instructions(struct spv_reader *r, const struct spv_block *block)
{
	size_t position = block->first_word;

	for (struct spv_instr in; (in = spv_next(r, &position)).words != block->terminator.words;) {
		if (in.op == SpvOpPhi)
			load_variables(r, spv_id(r, &in, 1)->first_variable, spv_result(r, &in));
		else if (in.op == SpvOpFunctionCall)
			inline_function(r, spv_id(r, &in, 2), &in);
		else
			spv_instruction(r, &in);
	}
}

static void open_followers(struct spv_reader *r, struct spv_block *follower)
{
	while (follower && follower->next_follower)
		follower = follower->next_follower;
	for (; follower; follower = follower->previous_follower)
		follower->arrive = ir_block(r->b);
}

/* Emits `next` and then each follower but the last, which it returns: a chain does not recurse. */
static struct spv_block *close_followers(struct spv_reader *r, const struct call *call,
					 struct spv_block *next, struct spv_block *follower)
{
	for (; follower; next = follower, follower = follower->next_follower) {
		emit_blocks(r, call, next);
		ir_end(r->b, follower->arrive);
	}
	return next;
}

/* Every path through what this emits ends in a break. */
static void emit_blocks(struct spv_reader *r, const struct call *call, struct spv_block *block)
{
	if (++r->depth > SPV_MAX_DEPTH)
		spv_unsupported(r, "control flow nested more than %u deep", SPV_MAX_DEPTH);
	while (block) {
		struct ir_instr *loop = NULL;

		open_followers(r, block->followers[1]);
		if (block->loop == block) {
			loop = ir_loop(r->b);
			block->repeat = ir_block(r->b);
		}
		open_followers(r, block->followers[0]);
		emit_instructions(r, block);

		struct spv_block *next = emit_terminator(r, call, block);

		next = close_followers(r, call, next, block->followers[0]);
		if (loop) {
			emit_blocks(r, call, next);
			ir_end(r->b, block->repeat);
			ir_end(r->b, loop);
			next = close_followers(r, call, NULL, block->followers[1]);
		}
		block = next;
	}
	r->depth--;
}

/* `caller` is NULL for the entry point. */
static void inline_function(struct spv_reader *r, struct spv_id *function,
			    const struct spv_instr *caller)
{
	size_t position = function->function;

	if (!position || function->being_inlined)
		spv_invalid(r, "a function is missing or calls itself");

	struct spv_instr in = spv_next(r, &position);
	struct call call = { .result = spv_type(r, &in, 0) };

	for (unsigned operand = 3;; operand++) {
		size_t next = position;

		in = spv_next(r, &next);
		if (in.op != SpvOpFunctionParameter)
			break;
		if (!caller && !r->kernel)
			spv_invalid(r, "the entry point has parameters");
		spv_id(r, &in, 1)->value =
			caller ? spv_any_value(r, caller, operand) : spv_kernel_argument(r, &in);
		position = next;
	}
	if (call.result->scalars > SPV_MAX_SCALARS ||
	    (caller && spv_type(r, caller, 0) != call.result))
		spv_invalid(r, "a function's result has the wrong type");

	call.first_variable = r->shader->variable_count;
	r->shader->variable_count += call.result->scalars;
	call.body = ir_block(r->b);
	r->main_block = r->main_block ?: call.body;
	function->being_inlined = true;
	emit_blocks(r, &call, spv_plan_function(r, position));
	function->being_inlined = false;
	ir_end(r->b, call.body);
	if (caller)
		load_variables(r, call.first_variable, spv_result(r, caller));
}

void spv_inline_entry(struct spv_reader *r, struct spv_id *function)
{
	inline_function(r, function, NULL);
	if (r->shader->info.stage != IR_STAGE_GEOMETRY)
		spv_store_outputs(r);
}
