/* SPDX-License-Identifier: MIT */
/* Loads, stores and copies, one scalar at a time. */
#include "compiler/spirv/reader.h"

static ir_value access_io(struct spv_reader *r, const struct spv_pointer *p, ir_value stored)
{
	static const enum ir_op ops[][2] = {
		{ IR_LOAD_INPUT, IR_LOAD_PATCH_INPUT },
		{ IR_LOAD_OUTPUT, IR_LOAD_PATCH_OUTPUT },
		{ IR_STORE_OUTPUT, IR_STORE_PATCH_OUTPUT },
	};
	uint32_t end_B = p->dynamic ? p->end_B : p->offset_B + SPV_WORD_B;
	enum ir_stage stage = r->shader->info.stage;

	if (p->type->bits != 32)
		spv_unsupported(r, "%u-bit inputs and outputs", p->type->bits);
	if (p->offset_B >= end_B || end_B > IR_SLOT_COUNT * SPV_SLOT_B)
		spv_unsupported(r, "more than %u locations", IR_SLOT_COUNT - IR_SLOT_USER);
	if (stored && p->space == SPV_INPUT)
		spv_invalid(r, "it stores to an input");
	return ir_emit(r->b, ops[stored ? 2 : p->space == SPV_OUTPUT][p->patch],
		       .bits = stored ? 0 : 32, .base = p->offset_B / SPV_WORD_B,
		       .range = p->dynamic ? (end_B - p->offset_B) / SPV_WORD_B : 0,
		       .mode = stage == IR_STAGE_FRAGMENT ? p->interp : 0,
		       .src = { p->dynamic, p->index, stored });
}

static ir_value access_uniform(struct spv_reader *r, const struct spv_pointer *p, unsigned bits)
{
	uint32_t end_B = p->dynamic ? p->end_B : p->offset_B + SPV_WORD_B;

	if (bits == 64) {
		struct spv_pointer high = *p;
		ir_value low = access_uniform(r, p, 32);

		high.offset_B += SPV_WORD_B;
		return ir_pack(r->b, low, access_uniform(r, &high, 32));
	}
	if (bits != 32)
		spv_unsupported(r, "%u-bit uniforms", bits);
	if (p->offset_B >= end_B || end_B > r->shader->info.uniforms_size_B)
		spv_invalid(r, "a uniform lies outside its block");
	return ir_emit(r->b, IR_LOAD_UNIFORM, .bits = 32, .base = p->offset_B,
		       .range = p->dynamic ? end_B - p->offset_B : 0, .src = { p->dynamic });
}

/* A load of `bits`, or a store if `stored` is given. */
static ir_value access_scalar(struct spv_reader *r, struct spv_pointer p, unsigned bits,
			      ir_value stored)
{
	static const enum ir_op ops[][2] = {
		[SPV_PRIVATE] = { IR_LOAD_PRIVATE, IR_STORE_PRIVATE },
		[SPV_LOCAL] = { IR_LOAD_LOCAL, IR_STORE_LOCAL },
		[SPV_GLOBAL] = { IR_LOAD_GLOBAL, IR_STORE_GLOBAL },
	};
	struct ir_builder *b = r->b;

	if (p.space == SPV_INPUT || p.space == SPV_OUTPUT)
		return access_io(r, &p, stored);
	if (p.space == SPV_RESOURCE || p.texel_exists ||
	    (stored && (p.space == SPV_UNIFORM || p.flags & IR_CONSTANT)))
		spv_invalid(r, "this pointer cannot be used so");
	if (p.space == SPV_UNIFORM)
		return access_uniform(r, &p, bits);
	if (!p.align_B || bits <= p.align_B * 8)
		return ir_emit(b, ops[p.space][stored != NULL], .bits = stored ? 0 : bits,
			       .flags = p.flags, .src = { spv_address(r, &p), stored });

	/* The hardware would round a misaligned address down. */
	ir_value halves[2];

	for (unsigned i = 0; i < 2; i++, p.offset_B += bits / 16) {
		ir_value half =
			stored ? ir_u2u(b, ir_alu_imm(b, IR_USHR, stored, i * bits / 2), bits / 2) :
				 NULL;

		halves[i] = access_scalar(r, p, bits / 2, half);
	}
	return stored ? NULL :
			ir_ior(b, ir_u2u(b, halves[0], bits),
			       ir_alu_imm(b, IR_ISHL, ir_u2u(b, halves[1], bits), bits / 2));
}

static unsigned memory_bits(const struct spv_pointer *p)
{
	return p->type->bits == 1 && p->space == SPV_PRIVATE ? 1 : p->type->size_B * 8;
}

static uint32_t first_scalar(const struct spv_type *type, uint32_t child)
{
	return type->members ? type->members[child].first_scalar : child * type->element->scalars;
}

void spv_load(struct spv_reader *r, struct spv_pointer p, ir_value *comps)
{
	if (spv_is_scalar(p.type)) {
		ir_value value = access_scalar(r, p, memory_bits(&p), NULL);

		*comps = p.type->bits == 1 ? ir_alu_imm(r->b, IR_INE, value, 0) :
					     ir_u2u(r->b, value, p.type->bits);
		return;
	}
	for (uint32_t i = 0; i < p.type->length; i++)
		spv_load(r, spv_child(r, p, i), comps + first_scalar(p.type, i));
}

static void store_scalars(struct spv_reader *r, struct spv_pointer p, const ir_value *comps)
{
	if (spv_is_scalar(p.type)) {
		access_scalar(r, p, memory_bits(&p), ir_u2u(r->b, *comps, memory_bits(&p)));
		return;
	}
	for (uint32_t i = 0; i < p.type->length; i++)
		store_scalars(r, spv_child(r, p, i), comps + first_scalar(p.type, i));
}

void spv_store(struct spv_reader *r, struct spv_pointer p, struct spv_value value)
{
	if (value.type->scalars != p.type->scalars)
		spv_invalid(r, "a stored value has the wrong type");
	store_scalars(r, p, value.comps);
}

void spv_copy(struct spv_reader *r, struct spv_pointer to, struct spv_pointer from)
{
	struct spv_value value = { .type = from.type,
				   .comps = spv_alloc(r, from.type->scalars, sizeof(ir_value)) };

	spv_load(r, from, value.comps);
	spv_store(r, to, value);
}

static struct spv_pointer with_operands(struct spv_reader *r, const struct spv_instr *in,
					unsigned pointer, unsigned operand)
{
	const uint32_t shared = SpvMemoryAccessVolatileMask | SpvMemoryAccessNonPrivatePointerMask;
	struct spv_pointer p = spv_pointer(r, in, pointer);
	uint32_t mask = operand < in->count ? in->words[operand] : 0;

	if (mask & shared && (p.space == SPV_GLOBAL || p.space == SPV_LOCAL))
		p.flags = IR_COHERENT;
	if (mask & SpvMemoryAccessAlignedMask)
		p.align_B = MIN(spv_word(r, in, operand + 1), SPV_SLOT_B);
	return p;
}

static void copy_bytes(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer to = with_operands(r, in, 0, 3), from = with_operands(r, in, 1, 3);
	uint32_t size_B = spv_constant(r, in, 2);
	uint32_t step_B = 1u << __builtin_ctz(size_B | (to.align_B ?: 1) | SPV_WORD_B);

	if (to.space > SPV_GLOBAL || from.space > SPV_GLOBAL)
		spv_invalid(r, "bytes are copied outside memory");
	for (uint32_t i = 0; i < size_B; i += step_B) {
		spv_count_step(r);
		access_scalar(r, to, step_B * 8, access_scalar(r, from, step_B * 8, NULL));
		to.offset_B += step_B;
		from.offset_B += step_B;
	}
}

static void load(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer p = with_operands(r, in, 2, 3);

	if (p.space == SPV_RESOURCE)
		spv_pointer_result(r, in, p);
	else if (spv_type(r, in, 0)->scalars != p.type->scalars)
		spv_invalid(r, "a loaded value has the wrong type");
	else
		spv_load(r, p, spv_result(r, in).comps);
}

static void array_length(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer p = spv_child(r, spv_pointer(r, in, 2), spv_word(r, in, 3));
	struct ir_builder *b = r->b;

	if (p.type->op != SpvOpTypeRuntimeArray || !p.explicit_layout || p.space != SPV_GLOBAL)
		spv_invalid(r, "only a buffer's last array has a length");
	if (p.physical)
		spv_unsupported(r, "the length of an array that is reached by its address");

	ir_value size_B =
		ir_emit(b, IR_BUFFER_SIZE, .bits = 32, .base = p.resource, .src = { p.index });

	size_B = ir_alu_imm(b, IR_ISUB, ir_alu_imm(b, IR_UMAX, size_B, p.offset_B), p.offset_B);
	spv_scalar_result(r, in, ir_alu_imm(b, IR_UDIV, size_B, spv_stride_B(&p)));
}

bool spv_memory(struct spv_reader *r, const struct spv_instr *in)
{
	switch (in->op) {
	case SpvOpVariable:
		spv_variable(r, in);
		return true;
	case SpvOpLoad:
		load(r, in);
		return true;
	case SpvOpStore:
		if (!spv_id(r, in, 0)->table)
			spv_store(r, with_operands(r, in, 0, 2), spv_value(r, in, 1));
		return true;
	case SpvOpCopyMemory:
		spv_copy(r, with_operands(r, in, 0, 2), with_operands(r, in, 1, 2));
		return true;
	case SpvOpCopyMemorySized:
		copy_bytes(r, in);
		return true;
	case SpvOpAccessChain:
	case SpvOpInBoundsAccessChain:
	case SpvOpPtrAccessChain:
	case SpvOpInBoundsPtrAccessChain:
		spv_access_chain(r, in);
		return true;
	case SpvOpArrayLength:
		array_length(r, in);
		return true;
	default:
		return false;
	}
}
