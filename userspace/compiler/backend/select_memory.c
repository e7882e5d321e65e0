/* SPDX-License-Identifier: MIT */
/*
 * Selects loads, stores, atomics, barriers and operations across lanes. These rules are implied by
 * Mesa:
 *
 * - A device access's offset counts elements, and can be shifted by up to 2 more. Local and stack
 *   offsets count bytes.
 * - An immediate offset is extended by the same bit as a register. Those here are at most
 *   INT16_MAX, and so the same either way.
 * - Compare-exchange takes a pair of registers: the new value, and then the one to compare.
 * - Atomics are written for one cluster. cmd_code_install() adapts them to the chip.
 */
#include "compiler/backend/select.h"

#define LOW_UNIFORMS 256 /* a device address can come only from these */
#define COHERENT_ACCESS 3

enum isa_format select_format(const struct ir_instr *instr, unsigned bits)
{
	static const enum isa_format formats[] = {
		[IR_FORMAT_I8] = ISA_FORMAT_I8,
		[IR_FORMAT_I16] = ISA_FORMAT_I16,
		[IR_FORMAT_I32] = ISA_FORMAT_I32,
		[IR_FORMAT_F16] = ISA_FORMAT_F16,
		[IR_FORMAT_UNORM8] = ISA_FORMAT_UNORM8,
		[IR_FORMAT_SNORM8] = ISA_FORMAT_SNORM8,
		[IR_FORMAT_UNORM16] = ISA_FORMAT_UNORM16,
		[IR_FORMAT_SNORM16] = ISA_FORMAT_SNORM16,
		[IR_FORMAT_RGB10A2] = ISA_FORMAT_RGB10A2,
		[IR_FORMAT_SRGBA8] = ISA_FORMAT_SRGBA8,
		[IR_FORMAT_RG11B10F] = ISA_FORMAT_RG11B10F,
		[IR_FORMAT_RGB9E5] = ISA_FORMAT_RGB9E5,
	};

	if (instr->format != IR_FORMAT_AUTO)
		return formats[instr->format];
	return bits == 32 ? ISA_FORMAT_I32 : bits == 16 ? ISA_FORMAT_I16 : ISA_FORMAT_I8;
}

/* Of two loads that race with another thread, the later must not see the older value. */
enum mir_kind select_load_kind(const struct ir_instr *load)
{
	return load->flags & IR_COHERENT && !ir_is_pure(load) ? MIR_EFFECT : MIR_PURE;
}

static struct mir_operand offset_operand(struct selector *s, ir_value value)
{
	if (!value || (ir_is_const(value) && value->imm <= INT16_MAX))
		return IMMEDIATE(value ? value->imm : 0);
	return select_register(s, value, 32);
}

/* Fills in the one or two operands that give the address. */
static void select_address(struct selector *s, const struct ir_instr *instr,
			   struct mir_operand *operands)
{
	ir_value base = instr->src[0];

	if (instr->op == IR_LOAD_SCRATCH || instr->op == IR_STORE_SCRATCH) {
		operands[0] = offset_operand(s, base);
	} else if (instr->op >= IR_LOAD_LOCAL) {
		operands[0] = ir_is_imm(base, 0) ? IMMEDIATE(0) : select_register(s, base, 16);
		operands[1] = IMMEDIATE(0);
	} else {
		operands[0] = select_stored(s, base, 64);
		if (operands[0].isa.value >= LOW_UNIFORMS)
			operands[0] = select_register(s, base, 64);
		operands[1] = offset_operand(s, instr->src[3]);
		operands[1].isa.sx = instr->flags & IR_SIGNED || operands[1].isa.file == ISA_IMM;
	}
}

static void select_access(struct selector *s, struct ir_instr *instr, enum isa_op op)
{
	bool store = !instr->bits, device = op == ISA_OP_DEVICE_LOAD || op == ISA_OP_DEVICE_STORE;
	ir_value data = store ? instr->src[1] : instr;
	struct mir_operand operands[MIR_OPERANDS] = {};

	operands[store] = store ? select_register(s, data, data->bits) : select_result(s, instr);
	select_address(s, instr, operands + 1 + store);
	select_emit(s, store ? MIR_EFFECT : select_load_kind(instr),
		    FIELDS(op, .format = select_format(instr, data->bits),
			   .mask = BIT_MASK(data->comps), .shift = device ? instr->range : 0,
			   .coherent = device && instr->flags & IR_COHERENT ? COHERENT_ACCESS : 0),
		    operands);
}

static void select_atomic(struct selector *s, struct ir_instr *instr, enum isa_op op)
{
	static const enum isa_atomic kinds[] = {
		[IR_ATOMIC_ADD] = ISA_ATOMIC_ADD,
		[IR_ATOMIC_EXCHANGE] = ISA_ATOMIC_XCHG,
		[IR_ATOMIC_COMPARE_EXCHANGE] = ISA_ATOMIC_CMPXCHG,
		[IR_ATOMIC_UMIN] = ISA_ATOMIC_UMIN,
		[IR_ATOMIC_IMIN] = ISA_ATOMIC_SMIN,
		[IR_ATOMIC_UMAX] = ISA_ATOMIC_UMAX,
		[IR_ATOMIC_IMAX] = ISA_ATOMIC_SMAX,
		[IR_ATOMIC_AND] = ISA_ATOMIC_AND,
		[IR_ATOMIC_OR] = ISA_ATOMIC_OR,
		[IR_ATOMIC_XOR] = ISA_ATOMIC_XOR,
	};
	struct mir_operand operands[MIR_OPERANDS] = {};

	if (instr->uses)
		operands[0] = select_result(s, instr);
	if (instr->src[2]) {
		operands[1] = mir_new_vreg(s->program, ISA_32, 2);
		select_move(s, select_part(operands[1], 0, ISA_32), instr->src[1]);
		select_move(s, select_part(operands[1], 2, ISA_32), instr->src[2]);
	} else {
		operands[1] = select_register(s, instr->src[1], 32);
	}
	select_address(s, instr, operands + 2);
	select_emit(s, MIR_EFFECT,
		    FIELDS(op, .atomic = kinds[instr->mode],
			   .coherent = op == ISA_OP_DEVICE_ATOMIC ? ISA_ATOMIC_IN_ONE_CLUSTER : 0),
		    operands);
}

/* The runs that Mesa emits. Within a workgroup, memory needs only the first of its run. */
static void select_fences(struct selector *s, const struct ir_instr *instr)
{
	static const enum isa_fence runs[][8] = {
		[IR_FENCE_MEMORY] = { ISA_FENCE_MEMORY, ISA_FENCE_UNKNOWN_1, ISA_FENCE_MEMORY_2,
				      ISA_FENCE_DEVICE_2, ISA_FENCE_UNKNOWN_2, ISA_FENCE_MEMORY_3,
				      ISA_FENCE_DEVICE_1 },
		[IR_FENCE_IMAGES_BEFORE] = { ISA_FENCE_IMAGE_1, ISA_FENCE_IMAGE_2 },
		[IR_FENCE_IMAGES_AFTER] = { ISA_FENCE_IMAGE_3, ISA_FENCE_IMAGE_4 },
		[IR_FENCE_AFTER_IMAGE_WRITE] = { ISA_FENCE_IMAGE_1, ISA_FENCE_IMAGE_2,
						 ISA_FENCE_IMAGE_3, ISA_FENCE_IMAGE_4 },
		[IR_FENCE_AFTER_IMAGE_ATOMIC] = { ISA_FENCE_MEMORY, ISA_FENCE_MEMORY_2,
						  ISA_FENCE_IMAGE_1, ISA_FENCE_IMAGE_2,
						  ISA_FENCE_IMAGE_3, ISA_FENCE_IMAGE_4,
						  ISA_FENCE_TO_TEXTURE },
	};

	if (instr->mode == IR_FENCE_COMPILER) {
		EMIT(s, MIR_FENCE, (ISA_OP_FENCE), NO_OPERAND);
		return;
	}
	for (const enum isa_fence *fence = runs[instr->mode]; *fence; fence++) {
		EMIT(s, MIR_EFFECT, (ISA_OP_FENCE, .fence = *fence), NO_OPERAND);
		if (instr->mode == IR_FENCE_MEMORY && !(instr->flags & IR_COHERENT))
			break;
	}
}

/*
 * A shuffle ORs the low two bits of its index over each quad of lanes, inactive ones included
 * (applegpu, checked on an M1). An ordinary register could hold anything in those, so under a mask
 * the index goes through r0h, which is zero there.
 */
static void select_shuffle(struct selector *s, struct ir_instr *instr)
{
	struct mir_operand value = select_register(s, instr->src[0], instr->bits);
	struct mir_operand lane = select_integer(s, instr->src[1]);
	bool guard = instr->parent && lane.isa.file == ISA_REG;

	if (guard && s->shuffle_lane != instr->src[1]) {
		select_copy(s, SHUFFLE_LANE, lane);
		s->shuffle_lane = instr->src[1];
		s->program->reserved_halves = MIR_SHUFFLE_HALF + 1;
	}
	EMIT(s, MIR_PURE, (ISA_OP_SHUFFLE, .simd = true), select_result(s, instr), value,
	     guard ? SHUFFLE_LANE : lane);
}

static void select_reduction(struct selector *s, struct ir_instr *instr)
{
	static const enum isa_reduce kinds[IR_OP_COUNT] = {
		[IR_IAND] = ISA_REDUCE_AND,  [IR_IOR] = ISA_REDUCE_OR,
		[IR_IXOR] = ISA_REDUCE_XOR,  [IR_FADD] = ISA_REDUCE_FADD,
		[IR_FMUL] = ISA_REDUCE_FMUL, [IR_FMIN] = ISA_REDUCE_FMIN,
		[IR_FMAX] = ISA_REDUCE_FMAX, [IR_IADD] = ISA_REDUCE_IADD,
		[IR_IMIN] = ISA_REDUCE_SMIN, [IR_IMAX] = ISA_REDUCE_SMAX,
		[IR_UMIN] = ISA_REDUCE_UMIN, [IR_UMAX] = ISA_REDUCE_UMAX,
	};

	EMIT(s, MIR_PURE,
	     (instr->op == IR_SCAN ? ISA_OP_SCAN : ISA_OP_REDUCE, .reduce = kinds[instr->mode],
	      .simd = true),
	     select_result(s, instr), select_register(s, instr->src[0], instr->bits));
}

static void select_ballot(struct selector *s, struct ir_instr *instr)
{
	struct condition c = select_condition(s, instr->src[0]);

	if (c.x.isa.file == ISA_UNIFORM || c.y.isa.file == ISA_UNIFORM || c.is_float)
		c = (struct condition){ select_register(s, instr->src[0], 1), IMMEDIATE(0), false,
					ISA_ICOND_NE };
	EMIT(s, MIR_PURE, (ISA_OP_ICMP_BALLOT, .icond = c.code, .simd = true),
	     select_result(s, instr), c.x, c.y);
}

bool select_memory_op(struct selector *s, struct ir_instr *instr)
{
	/* clang-format off */
	switch (instr->op) {
	case IR_LOAD_GLOBAL: select_access(s, instr, ISA_OP_DEVICE_LOAD); break;
	case IR_STORE_GLOBAL: select_access(s, instr, ISA_OP_DEVICE_STORE); break;
	case IR_LOAD_LOCAL: select_access(s, instr, ISA_OP_LOCAL_LOAD); break;
	case IR_STORE_LOCAL: select_access(s, instr, ISA_OP_LOCAL_STORE); break;
	case IR_LOAD_SCRATCH: select_access(s, instr, ISA_OP_STACK_LOAD); break;
	case IR_STORE_SCRATCH: select_access(s, instr, ISA_OP_STACK_STORE); break;
	case IR_ATOMIC_GLOBAL: select_atomic(s, instr, ISA_OP_DEVICE_ATOMIC); break;
	case IR_ATOMIC_LOCAL: select_atomic(s, instr, ISA_OP_LOCAL_ATOMIC); break;
	case IR_BARRIER: EMIT(s, MIR_EFFECT, (ISA_OP_BARRIER), NO_OPERAND); break;
	case IR_MEMORY_BARRIER: select_fences(s, instr); break;
	case IR_SHUFFLE: select_shuffle(s, instr); break;
	case IR_REDUCE: case IR_SCAN: select_reduction(s, instr); break;
	case IR_BALLOT: select_ballot(s, instr); break;
	default: return false;
	}
	/* clang-format on */
	return true;
}
