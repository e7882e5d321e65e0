// SPDX-License-Identifier: MIT
/*
 * A program's control flow, its calls of handlers, and its counts of instructions.
 *
 * A block is some inlined instructions, and then perhaps a jump or a call of a handler. The inlined
 * ones are a loop over the wave's parts, since the host's registers hold few whole waves' values.
 * Between blocks, all state is in the wave, so the interpreter can take over there. It does so for
 * the parts that are left, if one finds that something it assumed was false.
 *
 * A block stores only the registers that a later one may read, which is known once all are built.
 * So each gets its stores and its ending in a second pass.
 */
#include "jit/translate.h"

/* LLVM's time for a block grows faster than its length. */
#define MAX_BLOCK_STEPS 256

#define LIKELY_WEIGHT 1000

struct block {
	size_t first, end;              /* its steps */
	unsigned inlined;               /* all of them, or all but the last */
	enum jit_flow flow;             /* of the last */
	bool calls;                     /* the last one's handler */
	LLVMBasicBlockRef llvm, part;   /* its start, and the loop */
	LLVMValueRef lane_instructions; /* of the inlined steps, in the part */
	struct registers registers;
	struct jit_registers live; /* at its start */
};

/* What is known of a step before it is built. */
struct place {
	bool is_target,
		may_be_partial; /* the second if some lanes may be inactive on a jump to it */
	struct block *block;    /* that it begins, or NULL */
};

struct translation {
	const struct build *b;
	const struct jit_layout *layout;
	const struct source *source;
	struct evaluator *evaluator;
	FILE *log;
	unsigned calls;

	LLVMValueRef function, wave, insns, worker;
	LLVMValueRef instructions, lane_instructions, first_lane, active, result; /* variables */
	LLVMBasicBlockRef exit;
	struct place *places;
	VEC(struct block *) blocks;
};

static const struct jit_registers all_registers = { { UINT64_MAX, UINT64_MAX } };

static bool is_jump(enum jit_flow flow)
{
	return flow == JIT_FLOW_JUMP_ANY || flow == JIT_FLOW_JUMP_NONE;
}

static LLVMValueRef insn_at(struct translation *t, size_t index)
{
	return build_offset(t->b, t->insns, index * t->layout->insn.size_B);
}

static void add_to(struct translation *t, LLVMValueRef base, int64_t offset_B, LLVMValueRef amount)
{
	build_store(t->b,
		    build_binary(t->b, LLVMAdd, build_load(t->b, I64, base, offset_B), amount),
		    base, offset_B);
}

static LLVMValueRef count_lanes(struct translation *t, LLVMValueRef active, size_t steps)
{
	LLVMValueRef lanes = build_intrinsic(t->b, "llvm.ctpop", &active, 1);

	return build_binary(t->b, LLVMMul, LLVMBuildZExt(t->b->at, lanes, I64, ""),
			    number(I64, steps));
}

static void call_handler(struct translation *t, size_t index)
{
	LLVMTypeRef type =
		LLVMFunctionType(LLVMVoidType(), (LLVMTypeRef[]){ POINTER, POINTER }, 2, false);
	LLVMValueRef insn = insn_at(t, index);

	build_store(t->b, insn, t->worker, t->layout->worker.insn);
	LLVMBuildCall2(t->b->at, type, build_load(t->b, POINTER, insn, t->layout->insn.exec),
		       (LLVMValueRef[]){ t->wave, insn }, 2, "");
}

/* Inlines the block's next step, or makes it the block's ending. */
static void add_step(struct translation *t, struct block *block)
{
	size_t index = block->end++;
	const struct jit_step *step = &t->source->steps[index];
	const void *insn = t->source->insns + index * t->layout->insn.size_B;
	const char *reason = step->is_watched ? "it is watched" : NULL;

	if (!is_jump(step->flow) && !reason &&
	    !(reason = evaluate_insn(t->evaluator, &block->registers, insn))) {
		block->inlined++;
		return;
	}
	block->flow = step->flow;
	block->calls = !is_jump(step->flow);
	t->calls += block->calls;
	if (block->calls && t->log)
		fprintf(t->log, "; instruction %zu is called: %s\n", index, reason);
}

static void begin_block(struct translation *t, struct block *block)
{
	const struct build *b = t->b;
	struct registers *r = &block->registers;

	block->llvm = LLVMAppendBasicBlock(t->function, "");
	block->part = LLVMAppendBasicBlock(t->function, "");
	LLVMPositionBuilderAtEnd(b->at, block->llvm);
	build_store(b, number(I64, 0), t->first_lane, 0);
	build_store(b, number(I32, 0), t->active, 0);
	LLVMBuildBr(b->at, block->part);

	LLVMPositionBuilderAtEnd(b->at, block->part);
	r->first_lane = build_load(b, I64, t->first_lane, 0);
	r->lane_numbers = build_binary(b, LLVMOr, LLVMBuildTrunc(b->at, r->first_lane, I32, ""),
				       lane_numbers());
}

static struct block *build_block(struct translation *t, size_t first, bool is_whole)
{
	struct block *block = t->places[first].block = xcalloc(1, sizeof(*block));
	struct registers *r = &block->registers;

	*block = (struct block){ first, first, .flow = JIT_FLOW_NEXT,
				 .lane_instructions = number(I64, 0),
				 .registers = { t->b, t->layout, t->wave, .is_whole = is_whole } };
	begin_block(t, block);

	/* Each turn takes a run of steps that have the same active lanes. */
	for (bool goes_on = true; goes_on;) {
		LLVMValueRef active = r->active, active_bits = registers_active_bits(r);
		unsigned before = block->inlined;

		while (goes_on && r->active == active) {
			add_step(t, block);
			goes_on = block->end - first == block->inlined &&
				  block->inlined < MAX_BLOCK_STEPS &&
				  !t->places[block->end].is_target;
		}
		block->lane_instructions = build_binary(
			t->b, LLVMAdd, count_lanes(t, active_bits, block->inlined - before),
			block->lane_instructions);
	}
	return *vec_push(&t->blocks, block);
}

static size_t target_of(const struct translation *t, const struct block *block)
{
	return t->source->steps[block->end - 1].target;
}

static void build_blocks(struct translation *t)
{
	const struct source *source = t->source;
	bool is_whole = true;

	for (size_t i = 0; i < source->count; i++) {
		if (is_jump(source->steps[i].flow)) {
			t->places[source->steps[i].target].is_target = true;
			t->places[source->steps[i].target].may_be_partial |=
				source->steps[i].target <= i;
		}
	}
	for (size_t i = 0; i < source->count;) {
		struct block *block = build_block(t, i, is_whole && !t->places[i].may_be_partial);

		is_whole = block->registers.is_whole && block->flow != JIT_FLOW_ANY &&
			   block->flow != JIT_FLOW_MASK;
		if (is_jump(block->flow))
			t->places[target_of(t, block)].may_be_partial |= !is_whole;

		/* Nothing runs between an end and the next target. */
		for (i = block->end;
		     block->flow == JIT_FLOW_END && i < source->count && !t->places[i].is_target;)
			i++;
	}
}

/* A program's last step is an end. */
static struct block *next_block(const struct translation *t, const struct block *block)
{
	return t->places[block->end].block;
}

static void include(struct jit_registers *set, const struct jit_registers *more)
{
	for (unsigned i = 0; i < ARRAY_SIZE(set->words); i++)
		set->words[i] |= more->words[i];
}

/* After its inlined steps. A handler writes only some lanes, so it needs the others. */
static struct jit_registers live_after(const struct translation *t, const struct block *block)
{
	const struct jit_step *last = &t->source->steps[block->end - 1];
	struct jit_registers live = { 0 };

	if (block->flow == JIT_FLOW_ANY)
		return all_registers;
	if (block->calls) {
		include(&live, &last->reads);
		include(&live, &last->writes);
	}
	if (block->flow != JIT_FLOW_END)
		include(&live, &next_block(t, block)->live);
	if (is_jump(block->flow))
		include(&live, &t->places[last->target].block->live);
	return live;
}

static void find_live_registers(struct translation *t)
{
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (size_t n = t->blocks.count; n--;) {
			struct block *block = t->blocks.items[n];
			struct jit_registers after = live_after(t, block);

			for (unsigned i = 0; i < ARRAY_SIZE(after.words); i++) {
				uint64_t live =
					block->registers.needed.words[i] |
					(after.words[i] & ~block->registers.replaced.words[i]);

				has_changed |= live != block->live.words[i];
				block->live.words[i] = live;
			}
		}
	}
}

static void branch_likely(struct translation *t, LLVMValueRef condition, LLVMBasicBlockRef likely,
			  LLVMBasicBlockRef rare)
{
	LLVMValueRef weights[] = { LLVMMDString("branch_weights", strlen("branch_weights")),
				   number(I32, LIKELY_WEIGHT), number(I32, 1) };

	LLVMSetMetadata(LLVMBuildCondBr(t->b->at, condition, likely, rare),
			LLVMGetMDKindID("prof", strlen("prof")),
			LLVMMDNode(weights, ARRAY_SIZE(weights)));
}

/* The handler of a jump back counts it, and checks for a timeout. Most are only counted. */
static LLVMBasicBlockRef build_jump_back(struct translation *t, const struct block *block,
					 LLVMBasicBlockRef target)
{
	const struct build *b = t->b;
	LLVMBasicBlockRef start = LLVMAppendBasicBlock(t->function, "");
	LLVMBasicBlockRef counting = LLVMAppendBasicBlock(t->function, "");
	LLVMBasicBlockRef polling = LLVMAppendBasicBlock(t->function, "");

	LLVMPositionBuilderAtEnd(b->at, start);

	LLVMValueRef trips = build_binary(
		b, LLVMAdd, build_load(b, I64, t->wave, t->layout->wave.trips), number(I64, 1));
	LLVMValueRef since = build_binary(b, LLVMURem, trips, number(I64, JIT_TRIPS_PER_POLL));

	branch_likely(t, LLVMBuildIsNotNull(b->at, since, ""), counting, polling);
	LLVMPositionBuilderAtEnd(b->at, counting);
	build_store(b, trips, t->wave, t->layout->wave.trips);
	LLVMBuildBr(b->at, target);
	LLVMPositionBuilderAtEnd(b->at, polling);
	call_handler(t, block->end - 1);
	LLVMBuildBr(b->at, target);
	return start;
}

/* Goes on in a new block if all that was assumed is true. */
static void check_assumptions(struct translation *t, const struct block *block)
{
	const struct build *b = t->b;
	LLVMBasicBlockRef rest = LLVMAppendBasicBlock(t->function, "");
	LLVMBasicBlockRef giving_up = LLVMAppendBasicBlock(t->function, "");
	LLVMValueRef wrong =
		build_lanes_to_mask(b, LLVMBuildIsNull(b->at, block->registers.assumed, ""));

	branch_likely(t, LLVMBuildIsNull(b->at, wrong, ""), rest, giving_up);
	LLVMPositionBuilderAtEnd(b->at, giving_up);
	build_store(b, insn_at(t, block->first), t->wave, t->layout->wave.next);
	build_store(b,
		    build_binary(b, LLVMAdd, block->registers.first_lane,
				 number(I64, block->inlined * JIT_LANES)),
		    t->result, 0);
	LLVMBuildBr(b->at, t->exit);
	LLVMPositionBuilderAtEnd(b->at, rest);
}

/* Ends the loop over the parts. */
static void finish_parts(struct translation *t, struct block *block,
			 const struct jit_registers *live)
{
	const struct build *b = t->b;
	struct registers *r = &block->registers;
	LLVMValueRef next = build_binary(b, LLVMAdd, r->first_lane, number(I64, part_lanes));

	if (r->assumed)
		check_assumptions(t, block);
	registers_store(r, live);
	add_to(t, t->lane_instructions, 0, block->lane_instructions);

	LLVMValueRef active =
		build_binary(b, LLVMOr, build_load(b, I32, t->active, 0),
			     build_binary(b, LLVMShl, registers_active_bits(r),
					  LLVMBuildTrunc(b->at, r->first_lane, I32, "")));
	LLVMBasicBlockRef after = LLVMAppendBasicBlock(t->function, "");

	build_store(b, active, t->active, 0);
	build_store(b, next, t->first_lane, 0);
	LLVMBuildCondBr(b->at, LLVMBuildICmp(b->at, LLVMIntEQ, next, number(I64, JIT_LANES), ""),
			after, block->part);
	LLVMPositionBuilderAtEnd(b->at, after);
	if (r->active)
		build_store(b, active, t->wave, t->layout->wave.active);
}

static void build_jump(struct translation *t, const struct block *block, LLVMValueRef active)
{
	const struct build *b = t->b;
	LLVMBasicBlockRef here = LLVMGetInsertBlock(b->at);
	LLVMBasicBlockRef target = t->places[target_of(t, block)].block->llvm;
	LLVMValueRef is_taken =
		LLVMBuildICmp(b->at, block->flow == JIT_FLOW_JUMP_ANY ? LLVMIntNE : LLVMIntEQ,
			      active, number(I32, 0), "");

	if (target_of(t, block) < block->end)
		target = build_jump_back(t, block, target);
	LLVMPositionBuilderAtEnd(b->at, here);
	LLVMBuildCondBr(b->at, is_taken, target, next_block(t, block)->llvm);
}

static void end_block(struct translation *t, struct block *block)
{
	const struct build *b = t->b;
	const struct jit_registers live = live_after(t, block);
	unsigned next_B = t->layout->wave.next;
	bool has_effect = registers_change(&block->registers, &live);
	size_t steps = block->end - block->first;

	LLVMPositionBuilderAtEnd(b->at, block->part);
	if (has_effect)
		finish_parts(t, block, &live);

	LLVMValueRef active = build_load(b, I32, t->wave, t->layout->wave.active);

	add_to(t, t->instructions, 0, number(I64, steps));
	add_to(t, t->lane_instructions, 0,
	       count_lanes(t, active, steps - (has_effect ? block->inlined : 0)));

	if (block->flow == JIT_FLOW_ANY)
		build_store(b, insn_at(t, block->end), t->wave, next_B);
	if (block->calls)
		call_handler(t, block->end - 1);

	if (is_jump(block->flow))
		build_jump(t, block, active);
	else if (block->flow == JIT_FLOW_ANY)
		branch_likely(t,
			      LLVMBuildICmp(b->at, LLVMIntEQ,
					    build_load(b, POINTER, t->wave, next_B),
					    insn_at(t, block->end), ""),
			      next_block(t, block)->llvm, t->exit);
	else
		LLVMBuildBr(b->at,
			    block->flow == JIT_FLOW_END ? t->exit : next_block(t, block)->llvm);
}

static LLVMValueRef build_variable(struct translation *t, LLVMTypeRef type)
{
	LLVMValueRef variable = LLVMBuildAlloca(t->b->at, type, "");

	build_store(t->b, number(type, 0), variable, 0);
	return variable;
}

/* A wave starts at the first instruction, or resumes after one such as a barrier. */
static void build_entry(struct translation *t)
{
	const struct build *b = t->b;
	LLVMValueRef next = build_load(b, I64, t->wave, t->layout->wave.next);
	LLVMValueRef offset =
		build_binary(b, LLVMSub, next, LLVMBuildPtrToInt(b->at, t->insns, I64, ""));
	LLVMValueRef choice = LLVMBuildSwitch(b->at, offset, t->exit, 1);

	vec_foreach(block, &t->blocks)
		if (block == t->blocks.items || block[-1]->flow == JIT_FLOW_ANY)
			LLVMAddCase(choice, number(I64, (*block)->first * t->layout->insn.size_B),
				    (*block)->llvm);
}

unsigned translate(const struct build *b, struct evaluator *evaluator, const struct source *source,
		   FILE *log)
{
	const struct jit_layout *layout = source->layout;
	struct translation t = { b,      layout,
				 source, evaluator,
				 log,    .places = xcalloc(source->count, sizeof(*t.places)) };

	t.function = LLVMAddFunction(
		b->module, "shader",
		LLVMFunctionType(I64, (LLVMTypeRef[]){ POINTER, POINTER }, 2, false));
	t.wave = LLVMGetParam(t.function, 0);
	t.insns = LLVMGetParam(t.function, 1);

	LLVMBasicBlockRef entry = LLVMAppendBasicBlock(t.function, "entry");

	LLVMPositionBuilderAtEnd(b->at, entry);
	t.instructions = build_variable(&t, I64);
	t.lane_instructions = build_variable(&t, I64);
	t.first_lane = build_variable(&t, I64);
	t.active = build_variable(&t, I32);
	t.result = build_variable(&t, I64);
	t.worker = build_load(b, POINTER, t.wave, layout->wave.worker);
	build_blocks(&t);
	find_live_registers(&t);

	t.exit = LLVMAppendBasicBlock(t.function, "exit");
	LLVMPositionBuilderAtEnd(b->at, t.exit);
	add_to(&t, t.wave, layout->wave.instructions, build_load(b, I64, t.instructions, 0));
	add_to(&t, t.wave, layout->wave.lane_instructions,
	       build_load(b, I64, t.lane_instructions, 0));
	LLVMBuildRet(b->at, build_load(b, I64, t.result, 0));

	vec_foreach(block, &t.blocks)
		end_block(&t, *block);
	LLVMPositionBuilderAtEnd(b->at, entry);
	build_entry(&t);

	vec_foreach(block, &t.blocks)
		free(*block);
	vec_free(&t.blocks);
	free(t.places);
	return t.calls;
}
