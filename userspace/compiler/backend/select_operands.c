/* SPDX-License-Identifier: MIT */
/* Turns values into operands, folding in immediates, uniforms and modifiers where they fit. */
#include "compiler/backend/select.h"

/* For how many instructions a constant stays in its register for reuse. */
#define KEEP_DISTANCE 48
#define HOISTING_KEEP_DISTANCE 128 /* counted from its last use */
#define MAX_HOISTED 24             /* out of one loop */

struct mir_instr *select_emit(struct selector *s, enum mir_kind kind, struct isa_instr isa,
			      const struct mir_operand operands[MIR_OPERANDS])
{
	return vec_push(&s->program->code, mir_make(kind, isa, operands));
}

void select_fail(struct selector *s, const struct ir_instr *instr)
{
	error_set(s->error, ERROR_UNSUPPORTED, "the compiler does not support %s on %u bits",
		  ir_ops[instr->op].name,
		  MAX(instr->bits, instr->src[0] ? instr->src[0]->bits : 0));
	s->failed = true;
}

/* Booleans are 0 or 1 in 16 bits. An 8-bit value has anything in the top of its 16. */
enum isa_size select_size(unsigned bits)
{
	return bits == 64 ? ISA_64 : bits == 32 ? ISA_32 : ISA_16;
}

struct mir_operand select_part(struct mir_operand whole, unsigned half, enum isa_size size)
{
	whole.isa.value += half;
	whole.isa.size = size;
	whole.ref.halves = 1 << size;
	return whole;
}

struct mir_operand select_result(struct selector *s, const struct ir_instr *instr)
{
	return s->places[instr->index] =
		       mir_new_vreg(s->program, select_size(instr->bits), instr->comps);
}

/* The hardware moves at most 32 bits. `from` is a register, a uniform, or else `number`. */
static void append_move(mir_list *list, struct mir_operand to, struct mir_operand from,
			uint64_t number)
{
	enum isa_size size = MIN(to.isa.size, ISA_32);

	for (unsigned half = 0; half < to.ref.halves; half += 1 << size) {
		struct mir_operand operands[MIR_OPERANDS] = { select_part(to, half, size) };

		if (from.isa.file == ISA_NONE) {
			operands[1] = IMMEDIATE(number >> (half * 16) & BIT_MASK(16 << size));
			vec_push(list, mir_make(MIR_PURE,
						FIELDS(size == ISA_16 ? ISA_OP_MOV_IMM16 :
									ISA_OP_MOV_IMM32),
						operands));
		} else {
			operands[1] = select_part(from, half, size);
			operands[2] = IMMEDIATE(0);
			vec_push(list,
				 mir_make(MIR_COPY, FIELDS(ISA_OP_BITOP, .logic = ISA_LOGIC_MOV),
					  operands));
		}
	}
}

void select_copy(struct selector *s, struct mir_operand to, struct mir_operand from)
{
	append_move(&s->program->code, to, from, 0);
}

void select_move(struct selector *s, struct mir_operand to, ir_value from)
{
	if (from->op == IR_UNDEF)
		EMIT(s, MIR_DEFINE, (ISA_OP_BITOP), to);
	else
		append_move(&s->program->code, to, s->places[from->index], from->imm);
}

static struct mir_operand load(struct selector *s, struct mir_operand from, uint64_t number,
			       enum isa_size size)
{
	struct loaded wanted = { from.isa.file, from.isa.file ? from.isa.value : number,
				 .position = s->program->code.count };
	size_t kept = 0, distance = s->hoist ? HOISTING_KEEP_DISTANCE : KEEP_DISTANCE;

	vec_foreach(old, &s->loaded) {
		if (old->position == SIZE_MAX || wanted.position - old->position < distance)
			s->loaded.items[kept++] = *old;
	}
	s->loaded.count = kept;
	vec_foreach(old, &s->loaded) {
		if (old->file != wanted.file || old->value != wanted.value ||
		    old->reg.isa.size != size)
			continue;
		if (s->hoist)
			old->position = MAX(old->position, wanted.position);
		return old->reg;
	}

	bool hoist = s->hoist && s->outermost_loop && s->before_loop.count < MAX_HOISTED;

	wanted.reg = mir_new_vreg(s->program, size, 1);
	wanted.position = hoist ? SIZE_MAX : wanted.position;
	append_move(hoist ? &s->before_loop : &s->program->code, wanted.reg, from, number);
	return vec_push(&s->loaded, wanted)->reg;
}

/* Arithmetic reads a constant from a uniform register at no cost, as long as some are spare. */
static struct mir_operand constant(struct selector *s, uint64_t number, enum isa_size size)
{
	struct compiler_constants *table = &s->program->binary->constants;
	const uint16_t wanted[] = { number, number >> 16 };
	unsigned halves = 1 << size, at = 0;

	if (!table->first_half || size == ISA_64)
		return load(s, NO_OPERAND, number, size);
	while (at < table->count &&
	       memcmp(&table->halves[at], wanted, halves * sizeof(*wanted)) != 0)
		at += halves;
	if (table->first_half + at == ISA_UNIFORMS)
		return load(s, NO_OPERAND, number, size);
	if (at == table->count) {
		memcpy(&table->halves[at], wanted, sizeof(wanted));
		table->count += ARRAY_SIZE(wanted);
	}
	return select_part((struct mir_operand){ .isa = isa_uniform(table->first_half + at, size) },
			   0, size);
}

struct mir_operand select_stored(struct selector *s, ir_value value, unsigned bits)
{
	struct mir_operand place = s->places[value->index];
	enum isa_size size = select_size(bits);

	if (place.isa.file == ISA_NONE)
		return load(s, NO_OPERAND, value->imm & BIT_MASK(bits), size);
	return value->comps > 1 ? place : select_part(place, 0, size);
}

struct mir_operand select_register(struct selector *s, ir_value value, unsigned bits)
{
	struct mir_operand place = select_stored(s, value, bits);

	return place.isa.file == ISA_REG ? place : load(s, place, 0, place.isa.size);
}

struct mir_operand select_number(struct selector *s, uint64_t value, unsigned bits)
{
	return value <= UINT8_MAX ? IMMEDIATE(value) : constant(s, value, select_size(bits));
}

struct mir_operand select_integer(struct selector *s, ir_value value)
{
	if (s->places[value->index].isa.file == ISA_NONE)
		return select_number(s, value->imm, value->bits);
	return value->bits == 64 ? select_register(s, value, 64) : s->places[value->index];
}

struct mir_operand select_float_number(struct selector *s, double value, unsigned bits)
{
	struct mir_operand operand = {};

	if (isa_fimm(value, &operand.isa))
		return operand;
	return constant(s, ir_float_bits(value, bits), select_size(bits));
}

struct mir_operand select_float(struct selector *s, ir_value value, bool only_16)
{
	bool abs = false, neg = false;

	for (;; value = value->src[0]) {
		if (value->op == IR_FNEG)
			neg ^= !abs;
		else if (value->op == IR_FABS)
			abs = true;
		else if (value->op != IR_F2F || value->bits != 32 || only_16)
			break;
	}

	struct mir_operand operand = s->places[value->index];

	if (operand.isa.file == ISA_NONE) {
		double number = ir_float_value(value);

		/* A number and its negative share a register. */
		if (number < 0 && !isa_fimm(number, &operand.isa)) {
			number = -number;
			neg ^= !abs;
		}
		operand = select_float_number(s, number, value->bits);
	}
	operand.isa.abs = abs;
	operand.isa.neg = neg;
	return operand;
}

struct condition select_condition(struct selector *s, ir_value value)
{
	static const unsigned codes[IR_OP_COUNT] = {
		[IR_IEQ] = ISA_ICOND_EQ,  [IR_INE] = ISA_ICOND_NE,  [IR_ILT] = ISA_ICOND_SLT,
		[IR_IGE] = ISA_ICOND_SGE, [IR_ULT] = ISA_ICOND_ULT, [IR_UGE] = ISA_ICOND_UGE,
		[IR_FEQ] = ISA_FCOND_EQ,  [IR_FNE] = ISA_FCOND_NE,  [IR_FLT] = ISA_FCOND_LT,
		[IR_FGE] = ISA_FCOND_GE,
	};
	unsigned inverted = 0;

	for (; value->op == IR_INOT; value = value->src[0])
		inverted ^= MIR_INVERTED;

	enum ir_op_flags flags = ir_ops[value->op].flags;
	ir_value x = value->src[0], y = value->src[1];

	if (!(flags & IR_BOOLEAN))
		return (struct condition){ select_integer(s, value), IMMEDIATE(0), false,
					   ISA_ICOND_NE ^ inverted };

	struct condition c = { .is_float = flags & IR_FLOAT, .code = codes[value->op] ^ inverted };

	c.x = c.is_float ? select_float(s, x, false) : select_integer(s, x);
	c.y = c.is_float ? select_float(s, y, false) : select_integer(s, y);
	return c;
}

void select_compare(struct selector *s, struct mir_operand dest, struct condition c,
		    struct mir_operand if_true, struct mir_operand if_false)
{
	bool swap = c.code & MIR_INVERTED;
	unsigned code = c.code & ~MIR_INVERTED;

	select_emit(s, MIR_PURE,
		    c.is_float ? FIELDS(ISA_OP_FCMPSEL, .fcond = code) :
				 FIELDS(ISA_OP_ICMPSEL, .icond = code),
		    (struct mir_operand[MIR_OPERANDS]){ dest, c.x, c.y, swap ? if_false : if_true,
							swap ? if_true : if_false });
}
