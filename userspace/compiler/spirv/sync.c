/* SPDX-License-Identifier: MIT */
/* Atomics and barriers. */
#include "compiler/spirv/reader.h"

static void atomic(struct spv_reader *r, const struct spv_instr *in)
{
	static const enum ir_atomic modes[] = {
		[SpvOpAtomicExchange] = IR_ATOMIC_EXCHANGE,
		[SpvOpAtomicCompareExchange] = IR_ATOMIC_COMPARE_EXCHANGE,
		[SpvOpAtomicCompareExchangeWeak] = IR_ATOMIC_COMPARE_EXCHANGE,
		[SpvOpAtomicSMin] = IR_ATOMIC_IMIN,
		[SpvOpAtomicUMin] = IR_ATOMIC_UMIN,
		[SpvOpAtomicSMax] = IR_ATOMIC_IMAX,
		[SpvOpAtomicUMax] = IR_ATOMIC_UMAX,
		[SpvOpAtomicAnd] = IR_ATOMIC_AND,
		[SpvOpAtomicOr] = IR_ATOMIC_OR,
		[SpvOpAtomicXor] = IR_ATOMIC_XOR,
	};
	struct spv_pointer p = spv_pointer(r, in, 2);
	ir_value value, comparand = NULL;

	if (p.space != SPV_GLOBAL && p.space != SPV_LOCAL)
		spv_unsupported(r, "atomics outside buffers and workgroup memory");
	if (p.type->bits != 32)
		spv_unsupported(r, "%u-bit atomics", p.type->bits);

	if (in->op == SpvOpAtomicIIncrement || in->op == SpvOpAtomicIDecrement) {
		value = ir_uint(r->b, in->op == SpvOpAtomicIIncrement ? 1 : -1);
	} else if (modes[in->op] == IR_ATOMIC_COMPARE_EXCHANGE) {
		value = spv_comp(r, in, 6, 0);
		comparand = spv_comp(r, in, 7, 0);
	} else {
		value = spv_comp(r, in, 5, 0);
		value = in->op == SpvOpAtomicISub ? ir_ineg(r->b, value) : value;
	}
	spv_scalar_result(r, in,
			  ir_emit(r->b, p.space == SPV_GLOBAL ? IR_ATOMIC_GLOBAL : IR_ATOMIC_LOCAL,
				  .bits = 32, .mode = modes[in->op],
				  .src = { spv_address(r, &p), value, comparand }));
}

static void atomic_move(struct spv_reader *r, const struct spv_instr *in)
{
	bool store = in->op == SpvOpAtomicStore;
	struct spv_pointer p = spv_pointer(r, in, store ? 0 : 2);
	ir_value loaded;

	if (!spv_is_scalar(p.type))
		spv_invalid(r, "an atomic is not a scalar");
	p.flags = p.space == SPV_GLOBAL ? IR_COHERENT : 0;
	if (store) {
		spv_store(r, p, spv_value(r, in, 3));
	} else {
		spv_load(r, p, &loaded);
		spv_scalar_result(r, in, loaded);
	}
}

static void memory_barrier(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	const uint32_t device_memory = SpvMemorySemanticsUniformMemoryMask |
				       SpvMemorySemanticsCrossWorkgroupMemoryMask |
				       SpvMemorySemanticsAtomicCounterMemoryMask;
	SpvScope scope = spv_constant(r, in, operand);

	if (spv_constant(r, in, operand + 1) & device_memory)
		ir_emit(r->b, IR_MEMORY_BARRIER,
			.flags = scope < SpvScopeWorkgroup || scope == SpvScopeQueueFamily ?
					 IR_COHERENT :
					 0);
}

bool spv_sync(struct spv_reader *r, const struct spv_instr *in)
{
	switch (in->op) {
	case SpvOpAtomicLoad:
	case SpvOpAtomicStore:
		atomic_move(r, in);
		return true;
	case SpvOpAtomicExchange ... SpvOpAtomicXor:
		atomic(r, in);
		return true;
	case SpvOpMemoryBarrier:
		memory_barrier(r, in, 0);
		return true;
	case SpvOpControlBarrier:
		memory_barrier(r, in, 1);
		if (r->shader->info.stage == IR_STAGE_TESS_CONTROL)
			ir_emit(r->b, IR_PATCH_BARRIER);
		else if (spv_constant(r, in, 0) != SpvScopeSubgroup)
			ir_emit(r->b, IR_BARRIER);
		return true;
	default:
		return false;
	}
}
