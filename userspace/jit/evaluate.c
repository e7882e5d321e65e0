// SPDX-License-Identifier: MIT
/*
 * A partial evaluator of the handlers' bitcode. The instruction is a constant, so all that decodes
 * it is worked out here, and only the arithmetic on registers is left to build.
 *
 * - The body of a foreach_lane() runs once, with a vector as its lane number.
 * - At a branch on a value that is not constant, both ways run, and selects join their values.
 * - Whatever could make that differ from running the handler is refused: a value that one lane
 *   leaves for the next, a loop of unknown length, a conditional store, a call of a function that
 *   the bitcode lacks. The compiled code then calls the handler.
 *
 * LLVM's own inliner and loop vectoriser could do much of this, but they decide by cost whether to,
 * and take milliseconds for each instruction.
 */
#include "jit/arithmetic.h"
#include "jit/handler.h"

#define MAX_STEPS 100000
#define MAX_EDGES 32
#define MAX_PHIS 32
#define MAX_ARGUMENTS 12

/* A way from one block to another, for the lanes where the condition holds. */
struct edge {
	LLVMBasicBlockRef from, to;
	LLVMValueRef condition;
};

/* One call of a function. */
struct frame {
	struct edge edges[MAX_EDGES]; /* those that are still to be followed */
	unsigned edge_count;
	LLVMBasicBlockRef block;
	LLVMValueRef condition;
	bool begins_lanes; /* the next block is the head of a loop over lanes */
};

static struct value calculate(struct evaluator *e, LLVMValueRef instruction, unsigned count)
{
	LLVMValueRef operands[MAX_OPERANDS], result = NULL;

	for (unsigned i = 0; i < MIN(count, MAX_OPERANDS); i++)
		operands[i] = number_operand(e, instruction, i);
	if (count <= MAX_OPERANDS)
		result = arithmetic_apply(e->build, instruction, operands, count);
	if (!result)
		refuse(e, "an operation has no vector form");
	return (struct value){ .llvm = result };
}

static LLVMValueRef load_lanes(struct evaluator *e, struct value array)
{
	if (e->lane_loop)
		refuse(e, "loops over lanes are nested");
	array.lane_stride_B = sizeof(uint32_t);
	return memory_load(e, array, I32).llvm;
}

/* The functions through which the handlers see lanes, in model/core/. False for any other. */
static bool call_special(struct evaluator *e, struct frame *frame, const char *name,
			 const struct value *arguments, struct value *result)
{
	bool begins = !strcmp(name, "lanes_begin");

	if (begins || !strcmp(name, "lanes_end")) {
		if (e->divergence || begins == !!e->lane_loop)
			refuse(e, "a loop over lanes is conditional, nested or left early");
		frame->begins_lanes = begins;
		e->lane_loop = begins ? ++e->lane_loops : 0;
		result->llvm = begins ? e->registers->lane_numbers : number(I32, 0);
	} else if (!strcmp(name, "writes_every_lane")) {
		/* It is told yes, and registers.c masks what it then writes. */
		e->is_masked = true;
		result->llvm = number(I1, 1);
	} else if (!strcmp(name, "lanes_to_mask")) {
		/* No part knows this. It may only become wave->active, which translate.c finds. */
		if (arguments->object != e->wave ||
		    arguments->offset_B != e->layout.wave.active_lanes)
			refuse(e, "it looks across lanes");
		result->object = memory_new(e, (struct object){ .kind = OBJECT_MASK });
	} else if (!strcmp(name, "lanes_have_rare_zero")) {
		/* It is told no, and translate.c has the interpreter take over if that is wrong. */
		registers_assume_not_zero(e->registers, load_lanes(e, arguments[0]));
		result->llvm = number(I1, 0);
	} else if (!strcmp(name, "half_to_float")) {
		result->llvm = arithmetic_from_half(e->build, arguments->llvm);
	} else if (!strcmp(name, "float_to_half")) {
		result->llvm = arithmetic_to_half(e->build, arguments->llvm);
	}
	return result->llvm || result->object;
}

static struct value run_function(struct evaluator *e, LLVMValueRef function,
				 const struct value *arguments);

static struct value call(struct evaluator *e, struct frame *frame, LLVMValueRef instruction)
{
	struct value callee = value_of(e, LLVMGetCalledValue(instruction));
	struct value arguments[MAX_ARGUMENTS] = { 0 }, result = { 0 };
	unsigned count = LLVMGetNumArgOperands(instruction);

	if (!callee.object || callee.object->kind != OBJECT_GLOBAL || count > MAX_ARGUMENTS)
		refuse(e, "it calls through a pointer");

	LLVMValueRef function = callee.object->llvm;
	const char *name = LLVMGetValueName2(function, &(size_t){ 0 });

	for (unsigned i = 0; i < count; i++)
		arguments[i] = operand(e, instruction, i);

	if (LLVMIsAMemCpyInst(instruction))
		memory_copy(e, arguments[0], arguments[1], known_operand(e, instruction, 2));
	else if (LLVMIsAMemSetInst(instruction) && !known_operand(e, instruction, 1))
		memory_clear(e, arguments[0], known_operand(e, instruction, 2));
	else if (LLVMGetIntrinsicID(function))
		result = calculate(e, instruction, count);
	else if (call_special(e, frame, name, arguments, &result))
		;
	else if (LLVMIsDeclaration(function) || count != LLVMCountParams(function))
		refuse(e, name);
	else
		result = run_function(e, function, arguments);
	return result;
}

static struct value run_instruction(struct evaluator *e, struct frame *frame,
				    LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMAlloca:
		return (struct value){ .object = memory_new(
					       e, (struct object){ .kind = OBJECT_VARIABLE }) };
	case LLVMGetElementPtr:
		return offset_pointer(e, instruction);
	case LLVMLoad:
		if (LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic)
			refuse(e, "a load is atomic");
		return memory_load(e, operand(e, instruction, 0), LLVMTypeOf(instruction));
	case LLVMStore:
		memory_store(e, operand(e, instruction, 1),
			     LLVMTypeOf(LLVMGetOperand(instruction, 0)),
			     operand(e, instruction, 0));
		return (struct value){ 0 };
	case LLVMCall:
		return call(e, frame, instruction);
	case LLVMSelect:
		return choose(e, number_operand(e, instruction, 0), operand(e, instruction, 1),
			      operand(e, instruction, 2));
	case LLVMICmp:
		if (LLVMTypeOf(LLVMGetOperand(instruction, 0)) == POINTER)
			return compare_pointers(e, instruction);
		/* fall through */
	default:
		return calculate(e, instruction, LLVMGetNumOperands(instruction));
	}
}

static void add_edge(struct evaluator *e, struct frame *frame, LLVMBasicBlockRef to,
		     LLVMValueRef condition)
{
	/* Not an `and`: the condition may be poison in the lanes that did not come this way. */
	if (!is_all_ones(frame->condition))
		condition = is_all_ones(condition) ? frame->condition :
						     build_select(e->build, frame->condition,
								  condition, number(I1, 0));
	if (LLVMIsNull(condition))
		return;
	if (is_all_ones(condition))
		condition = number(I1, 1);

	/* All that began a turn of a loop must begin the next, or none. */
	if (block_slot(e, to)->order <= block_slot(e, frame->block)->order &&
	    block_slot(e, to)->value.llvm != condition)
		refuse(e, "a loop's length is not constant");
	if (frame->edge_count == MAX_EDGES)
		refuse(e, "it has too many branches");
	frame->edges[frame->edge_count++] = (struct edge){ frame->block, to, condition };
}

static void branch(struct evaluator *e, struct frame *frame, LLVMValueRef end)
{
	unsigned taken = 0;

	if (LLVMIsASwitchInst(end)) {
		for (unsigned i = 1; i < LLVMGetNumSuccessors(end); i++)
			if (known_operand(e, end, 2 * i) == known_operand(e, end, 0))
				taken = i;
	} else if (!LLVMIsABranchInst(end)) {
		refuse(e, "it does not return");
	} else if (LLVMIsConditional(end)) {
		LLVMValueRef condition = number_operand(e, end, 0);

		add_edge(e, frame, LLVMGetSuccessor(end, 0), condition);
		add_edge(e, frame, LLVMGetSuccessor(end, 1),
			 LLVMBuildNot(e->build->at, condition, ""));
		return;
	}
	add_edge(e, frame, LLVMGetSuccessor(end, taken), number(I1, 1));
}

static struct value incoming(struct evaluator *e, LLVMValueRef phi, LLVMBasicBlockRef from)
{
	unsigned i = 0;

	while (LLVMGetIncomingBlock(phi, i) != from)
		i++;
	return value_of(e, LLVMGetIncomingValue(phi, i));
}

/* Gives the block's first instruction after its phis. */
static LLVMValueRef join(struct evaluator *e, struct frame *frame, const struct edge *edges,
			 unsigned edge_count)
{
	LLVMValueRef first = LLVMGetFirstInstruction(frame->block), phi;
	struct value values[MAX_PHIS];
	unsigned count = 0;

	for (phi = first; LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi), count++) {
		if (count == (frame->begins_lanes ? 1 : MAX_PHIS))
			refuse(e, "one lane passes something to the next");
		values[count] = incoming(e, phi, edges[edge_count - 1].from);
		for (unsigned i = edge_count - 1; i--;)
			values[count] = choose(e, edges[i].condition,
					       incoming(e, phi, edges[i].from), values[count]);
	}
	frame->begins_lanes = false;
	for (unsigned i = 0; i < count; i++, first = LLVMGetNextInstruction(first))
		slot_of(e, first)->value = values[i];
	return first;
}

/* Blocks are in the order of the source, so the earliest has all the edges that it will get. */
static LLVMValueRef enter_next_block(struct evaluator *e, struct frame *frame)
{
	struct edge arriving[MAX_EDGES];
	unsigned count = 0, kept = 0;

	frame->block = frame->edges->to;
	for (unsigned i = 1; i < frame->edge_count; i++)
		if (block_slot(e, frame->edges[i].to)->order < block_slot(e, frame->block)->order)
			frame->block = frame->edges[i].to;
	for (unsigned i = 0; i < frame->edge_count; i++)
		*(frame->edges[i].to == frame->block ? &arriving[count++] : &frame->edges[kept++]) =
			frame->edges[i];
	frame->edge_count = kept;

	frame->condition = kept ? arriving->condition : number(I1, 1);
	for (unsigned i = 1; kept && i < count; i++)
		frame->condition =
			build_binary(e->build, LLVMOr, frame->condition, arriving[i].condition);
	block_slot(e, frame->block)->value.llvm = frame->condition;
	return join(e, frame, arriving, count);
}

static struct value run_function(struct evaluator *e, LLVMValueRef function,
				 const struct value *arguments)
{
	struct frame frame = { .block = LLVMGetEntryBasicBlock(function),
			       .condition = number(I1, 1) };
	LLVMValueRef at = LLVMGetFirstInstruction(frame.block);
	unsigned divergence = e->divergence;

	for (unsigned i = 0; i < LLVMCountParams(function); i++)
		slot_of(e, LLVMGetParam(function, i))->value = arguments[i];

	while (!LLVMIsAReturnInst(at)) {
		if (++e->steps > MAX_STEPS)
			refuse(e, "it is too long");
		if (LLVMIsATerminatorInst(at)) {
			branch(e, &frame, at);
			at = enter_next_block(e, &frame);
			e->divergence = divergence + frame.edge_count;
		} else {
			struct value value = run_instruction(e, &frame, at);

			slot_of(e, at)->value = value;
			at = LLVMGetNextInstruction(at);
		}
	}
	if (frame.edge_count)
		refuse(e, "a function returns in two places");
	return LLVMGetNumOperands(at) ? operand(e, at, 0) : (struct value){ 0 };
}

static void run_handler(struct evaluator *e, const uint8_t *insn)
{
	const uint32_t *portable = e->layout.insn.portable;
	struct value arguments[MAX_ARGUMENTS] = {
		{ .object = e->wave = memory_new(e, (struct object){ .kind = OBJECT_WAVE }) },
		{ .object = memory_new(e, (struct object){ .kind = OBJECT_VARIABLE }) },
	};

	for (uint32_t at = portable[0], word; at < portable[1]; at += sizeof(word)) {
		memcpy(&word, insn + at, sizeof(word));
		vec_push(&arguments[1].object->cells,
			 (struct cell){
				 at, sizeof(word), CELL_SCALAR, { .llvm = number(I32, word) } });
	}
	run_function(e, LLVMGetNamedFunction(e->handlers, "jit_step"), arguments);
	if (e->lane_loop)
		refuse(e, "a loop over lanes is left early");
	memory_commit(e);
}

static const char *attempt(struct evaluator *e, const void *insn, bool is_exact)
{
	e->reason = NULL;
	e->is_exact = is_exact;
	e->is_masked = false;
	e->lane_loop = e->divergence = e->steps = 0;
	if (!setjmp(e->refusal))
		run_handler(e, insn);

	vec_foreach(object, &e->objects) {
		vec_free(&(*object)->cells);
		free(*object);
	}
	e->objects.count = 0;
	return e->reason;
}

const char *evaluate_insn(struct evaluator *e, struct registers *registers, const void *insn)
{
	e->registers = registers;
	e->build = registers->build;
	return attempt(e, insn, false) ? attempt(e, insn, true) : NULL;
}

struct evaluator *evaluator_create(LLVMModuleRef handlers, const struct jit_layout *layout)
{
	struct evaluator *e = xcalloc(1, sizeof(*e));

	e->handlers = handlers;
	e->data = LLVMGetModuleDataLayout(handlers);
	e->layout = *layout;
	values_init(e);
	return e;
}
