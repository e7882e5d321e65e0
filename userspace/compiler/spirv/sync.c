/* SPDX-License-Identifier: MIT */
/* Atomics and barriers. */
#include "compiler/spirv/reader.h"

#define RELEASES                                                                                   \
	(SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask |                    \
	 SpvMemorySemanticsSequentiallyConsistentMask)
#define ACQUIRES                                                                                   \
	(SpvMemorySemanticsAcquireMask | SpvMemorySemanticsAcquireReleaseMask |                    \
	 SpvMemorySemanticsSequentiallyConsistentMask)

/*
 * Gives whether it orders images, whose second half of the fences follows any wait. The hardware
 * needs no fence for workgroup memory (implied by Mesa), but the compiler does.
 */
static bool memory_barrier(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	const uint32_t device_memory = SpvMemorySemanticsUniformMemoryMask |
				       SpvMemorySemanticsCrossWorkgroupMemoryMask |
				       SpvMemorySemanticsAtomicCounterMemoryMask;
	SpvScope scope = spv_constant(r, in, operand);
	uint32_t semantics = spv_constant(r, in, operand + 1);
	bool images = r->has_images && semantics & SpvMemorySemanticsImageMemoryMask;

	if (images || semantics & device_memory)
		ir_emit(r->b, IR_MEMORY_BARRIER,
			.flags = scope < SpvScopeWorkgroup || scope == SpvScopeQueueFamily ?
					 IR_COHERENT :
					 0);
	else if (semantics & SpvMemorySemanticsWorkgroupMemoryMask)
		ir_emit(r->b, IR_MEMORY_BARRIER, .mode = IR_FENCE_COMPILER);
	if (images)
		ir_emit(r->b, IR_MEMORY_BARRIER, .mode = IR_FENCE_IMAGES_BEFORE);
	return images;
}

/* An atomic that releases has a barrier before it, and one that acquires has one after it. */
static void fence_atomic(struct spv_reader *r, const struct spv_instr *in, uint32_t orders)
{
	unsigned scope = in->op == SpvOpAtomicStore ? 1 : 3;

	if (spv_constant(r, in, scope + 1) & orders && memory_barrier(r, in, scope))
		ir_emit(r->b, IR_MEMORY_BARRIER, .mode = IR_FENCE_IMAGES_AFTER);
}

/* Outside the image, nothing changes and the result is 0. */
static ir_value texel_atomic(struct ir_builder *b, const struct spv_pointer *p,
			     const struct ir_instr *atomic)
{
	struct ir_variable old = ir_variable_create(b->shader, atomic->bits);

	ir_store_var(b, old, ir_uint(b, 0));

	struct ir_instr *inside = ir_if(b, p->texel_exists);

	ir_store_var(b, old, ir_insert(b, atomic));
	ir_end(b, inside);
	if (!p->write_only)
		ir_emit(b, IR_MEMORY_BARRIER, .mode = IR_FENCE_AFTER_IMAGE_ATOMIC);
	return ir_load_var(b, old);
}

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
	if (p.flags & IR_CONSTANT)
		spv_invalid(r, "an atomic changes a uniform buffer");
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

	struct ir_instr instr = {
		.op = p.space == SPV_GLOBAL ? IR_ATOMIC_GLOBAL : IR_ATOMIC_LOCAL,
		.bits = 32,
		.mode = modes[in->op],
		.src = { spv_address(r, &p), value, comparand },
	};

	spv_scalar_result(
		r, in, p.texel_exists ? texel_atomic(r->b, &p, &instr) : ir_insert(r->b, &instr));
}

static void atomic_move(struct spv_reader *r, const struct spv_instr *in)
{
	bool store = in->op == SpvOpAtomicStore;
	struct spv_pointer p = spv_pointer(r, in, store ? 0 : 2);
	ir_value loaded;

	if (!spv_is_scalar(p.type))
		spv_invalid(r, "an atomic is not a scalar");
	if (p.texel_exists)
		spv_unsupported(r, "atomic loads and stores of texels");
	p.flags = p.space == SPV_GLOBAL || p.space == SPV_LOCAL ? IR_COHERENT : 0;
	if (store) {
		spv_store(r, p, spv_value(r, in, 3));
	} else {
		spv_load(r, p, &loaded);
		spv_scalar_result(r, in, loaded);
	}
}

static void barrier(struct spv_reader *r, const struct spv_instr *in)
{
	bool waits = in->op == SpvOpControlBarrier, images = memory_barrier(r, in, waits);

	if (waits && r->shader->info.stage == IR_STAGE_TESS_CONTROL)
		ir_emit(r->b, IR_PATCH_BARRIER);
	else if (waits && spv_constant(r, in, 0) != SpvScopeSubgroup)
		ir_emit(r->b, IR_BARRIER);
	if (images)
		ir_emit(r->b, IR_MEMORY_BARRIER, .mode = IR_FENCE_IMAGES_AFTER);
}

bool spv_sync(struct spv_reader *r, const struct spv_instr *in)
{
	switch (in->op) {
	case SpvOpAtomicLoad ... SpvOpAtomicXor:
		fence_atomic(r, in, RELEASES);
		if (in->op == SpvOpAtomicLoad || in->op == SpvOpAtomicStore)
			atomic_move(r, in);
		else
			atomic(r, in);
		fence_atomic(r, in, ACQUIRES);
		return true;
	case SpvOpMemoryBarrier:
	case SpvOpControlBarrier:
		barrier(r, in);
		return true;
	default:
		return false;
	}
}
