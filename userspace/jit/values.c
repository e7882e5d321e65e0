// SPDX-License-Identifier: MIT
/* The values that a handler has as it runs, and arithmetic on its pointers. */
#include "jit/handler.h"

void refuse(struct evaluator *e, const char *reason)
{
	e->reason = reason;
	longjmp(e->refusal, 1);
}

/* No handler is recursive, so each of its values needs only one place. */
struct slot *slot_of(struct evaluator *e, LLVMValueRef key)
{
	size_t at = (uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	while (e->slots[at %= e->slot_count].key && e->slots[at].key != key)
		at++;
	e->slots[at].key = key;
	return &e->slots[at];
}

struct slot *block_slot(struct evaluator *e, LLVMBasicBlockRef block)
{
	return slot_of(e, LLVMBasicBlockAsValue(block));
}

static struct value constant_value(struct evaluator *e, LLVMValueRef constant)
{
	if (LLVMIsAConstantExpr(constant)) {
		if (LLVMGetConstOpcode(constant) != LLVMGetElementPtr)
			refuse(e, "a constant is an expression");
		return offset_pointer(e, constant);
	}
	if (LLVMIsUndef(constant))
		constant = LLVMConstNull(LLVMTypeOf(constant));
	if (LLVMGetTypeKind(LLVMTypeOf(constant)) == LLVMVectorTypeKind)
		refuse(e, "it has vectors of its own");
	if (!LLVMIsAGlobalValue(constant))
		return (struct value){ .llvm = constant };

	struct value *value = &slot_of(e, constant)->value;

	if (!value->object) {
		struct object *global = value->object = xcalloc(1, sizeof(*global));

		*global = (struct object){ OBJECT_GLOBAL, .llvm = constant };
		if (LLVMIsAGlobalVariable(constant) && LLVMIsGlobalConstant(constant) &&
		    LLVMGetInitializer(constant))
			memory_fill(e, global, LLVMGetInitializer(constant), 0);
	}
	return *value;
}

struct value value_of(struct evaluator *e, LLVMValueRef llvm)
{
	return LLVMIsConstant(llvm) ? constant_value(e, llvm) : slot_of(e, llvm)->value;
}

struct value operand(struct evaluator *e, LLVMValueRef user, unsigned n)
{
	return value_of(e, LLVMGetOperand(user, n));
}

LLVMValueRef number_operand(struct evaluator *e, LLVMValueRef user, unsigned n)
{
	struct value value = operand(e, user, n);

	if (value.object || LLVMTypeOf(value.llvm) == POINTER)
		refuse(e, "a pointer is used as a number");
	return value.llvm;
}

int64_t known_operand(struct evaluator *e, LLVMValueRef user, unsigned n)
{
	LLVMValueRef value = number_operand(e, user, n);

	if (!LLVMIsAConstantInt(value))
		refuse(e, "a size or a case is not constant");
	return LLVMConstIntGetSExtValue(value);
}

static bool is_lane_number(const struct evaluator *e, LLVMValueRef index)
{
	return (LLVMIsAZExtInst(index) ? LLVMGetOperand(index, 0) : index) ==
	       e->registers->lane_numbers;
}

struct value offset_pointer(struct evaluator *e, LLVMValueRef gep)
{
	const struct build *b = e->build;
	struct value pointer = operand(e, gep, 0);
	LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);

	if (!pointer.object)
		refuse(e, "a null pointer is followed");
	for (int n = 1; n < LLVMGetNumOperands(gep); n++) {
		if (n > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
			unsigned member = known_operand(e, gep, n);

			pointer.offset_B += LLVMOffsetOfElement(e->data, type, member);
			type = LLVMStructGetTypeAtIndex(type, member);
			continue;
		}

		LLVMValueRef index = number_operand(e, gep, n);

		type = n > 1 ? LLVMGetElementType(type) : type;

		int64_t stride_B = LLVMABISizeOfType(e->data, type);

		if (LLVMIsAConstantInt(index)) {
			pointer.offset_B += LLVMConstIntGetSExtValue(index) * stride_B;
		} else if (is_lane_number(e, index)) {
			pointer.lane_stride_B += stride_B;
		} else {
			index = LLVMBuildIntCast2(b->at, index, type_like(I32, index), true, "");
			index = build_binary(b, LLVMMul, index, number(I32, stride_B));
			pointer.llvm =
				build_binary(b, LLVMAdd, index, pointer.llvm ?: number(I32, 0));
		}
	}
	return pointer;
}

static bool is_same(struct value a, struct value b)
{
	return a.llvm == b.llvm && a.object == b.object && a.offset_B == b.offset_B &&
	       a.lane_stride_B == b.lane_stride_B;
}

struct value choose(struct evaluator *e, LLVMValueRef condition, struct value yes, struct value no)
{
	if (is_same(yes, no) || is_all_ones(condition))
		return yes;
	if (LLVMIsNull(condition))
		return no;
	if (yes.object || no.object)
		refuse(e, "a pointer is chosen as it runs");
	return (struct value){ .llvm = build_select(e->build, condition, yes.llvm, no.llvm) };
}

struct value compare_pointers(struct evaluator *e, LLVMValueRef compare)
{
	LLVMIntPredicate predicate = LLVMGetICmpPredicate(compare);
	struct value a = operand(e, compare, 0), b = operand(e, compare, 1);

	if ((predicate != LLVMIntEQ && predicate != LLVMIntNE) ||
	    (a.object && (a.object->kind == OBJECT_HOST || a.llvm || a.lane_stride_B)) ||
	    (b.object && (b.object->kind == OBJECT_HOST || b.llvm || b.lane_stride_B)))
		refuse(e, "pointers are compared as it runs");
	return (struct value){ .llvm = number(I1, is_same(a, b) == (predicate == LLVMIntEQ)) };
}

static size_t count_values(LLVMModuleRef module)
{
	size_t count = 0;

	for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; g = LLVMGetNextGlobal(g))
		count++;
	for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
		count += 1 + LLVMCountParams(f) + LLVMCountBasicBlocks(f);
		for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(f); b;
		     b = LLVMGetNextBasicBlock(b))
			for (LLVMValueRef i = LLVMGetFirstInstruction(b); i;
			     i = LLVMGetNextInstruction(i))
				count++;
	}
	return count;
}

void values_init(struct evaluator *e)
{
	unsigned order = 0;

	e->slot_count = 2 * count_values(e->handlers);
	e->slots = xcalloc(e->slot_count, sizeof(*e->slots));
	for (LLVMValueRef f = LLVMGetFirstFunction(e->handlers); f; f = LLVMGetNextFunction(f))
		for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(f); b;
		     b = LLVMGetNextBasicBlock(b))
			block_slot(e, b)->order = order++;
}
