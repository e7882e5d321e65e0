/* SPDX-License-Identifier: MIT */
#include "compiler/passes.h"

struct ir_builder ir_at_start(struct ir_shader *shader)
{
	return (struct ir_builder){ .shader = shader, .before = shader->list.next };
}

struct ir_builder ir_at_end(struct ir_shader *shader)
{
	return (struct ir_builder){ .shader = shader, .before = &shader->list };
}

ir_value ir_alu(struct ir_builder *b, enum ir_op op, ir_value x, ir_value y)
{
	return ir_emit(b, op, .bits = ir_ops[op].flags & IR_BOOLEAN ? 1 : x->bits, .src = { x, y });
}

ir_value ir_convert(struct ir_builder *b, enum ir_op op, ir_value x, unsigned bits)
{
	if (x->bits == bits && (op == IR_U2U || op == IR_I2I || op == IR_F2F))
		return x;
	return ir_emit(b, op, .bits = bits, .src = { x });
}

ir_value ir_const(struct ir_builder *b, unsigned bits, uint64_t value)
{
	return ir_emit(b, IR_CONST, .bits = bits, .imm = value & BIT_MASK(bits));
}

ir_value ir_uint(struct ir_builder *b, uint32_t value)
{
	return ir_const(b, 32, value);
}

ir_value ir_float(struct ir_builder *b, float value)
{
	return ir_const(b, 32, float_bits(value));
}

ir_value ir_bool(struct ir_builder *b, bool value)
{
	return ir_const(b, 1, value);
}

ir_value ir_undef(struct ir_builder *b, unsigned bits)
{
	return ir_emit(b, IR_UNDEF, .bits = bits);
}

ir_value ir_alu_imm(struct ir_builder *b, enum ir_op op, ir_value x, uint64_t y)
{
	bool shift = op == IR_ISHL || op == IR_ISHR || op == IR_USHR;

	return ir_alu(b, op, x, ir_const(b, shift ? 32 : x->bits, y));
}

ir_value ir_iadd_imm(struct ir_builder *b, ir_value x, uint64_t y)
{
	return y ? ir_alu_imm(b, IR_IADD, x, y) : x;
}

ir_value ir_imul_imm(struct ir_builder *b, ir_value x, uint64_t y)
{
	return y == 1 ? x : ir_alu_imm(b, IR_IMUL, x, y);
}

ir_value ir_fsub(struct ir_builder *b, ir_value x, ir_value y)
{
	return ir_fadd(b, x, ir_fneg(b, y));
}

ir_value ir_ffma(struct ir_builder *b, ir_value x, ir_value y, ir_value addend)
{
	return ir_emit(b, IR_FFMA, .bits = x->bits, .src = { x, y, addend });
}

ir_value ir_select(struct ir_builder *b, ir_value condition, ir_value if_true, ir_value if_false)
{
	return ir_emit(b, IR_SELECT, .bits = if_true->bits,
		       .src = { condition, if_true, if_false });
}

ir_value ir_vec(struct ir_builder *b, const ir_value *comps, unsigned count)
{
	if (count == 1)
		return comps[0];

	ir_value vector = ir_emit(b, IR_VEC, .bits = comps[0]->bits, .comps = count);

	for (unsigned i = 0; i < count; i++)
		vector->src[i] = comps[i];
	return vector;
}

ir_value ir_extract(struct ir_builder *b, ir_value vector, unsigned comp)
{
	if (vector->comps == 1)
		return vector;
	if (vector->op == IR_VEC)
		return vector->src[comp];
	return ir_emit(b, IR_EXTRACT, .bits = vector->bits, .base = comp, .src = { vector });
}

ir_value ir_pack(struct ir_builder *b, ir_value low, ir_value high)
{
	return ir_emit(b, IR_PACK, .bits = low->bits * 2, .src = { low, high });
}

ir_value ir_unpack(struct ir_builder *b, ir_value value, unsigned half)
{
	return ir_emit(b, IR_UNPACK, .bits = value->bits / 2, .base = half, .src = { value });
}

ir_value ir_address(struct ir_builder *b, ir_value base, ir_value offset_B)
{
	return ir_iadd(b, base,
		       ir_emit(b, IR_U2U, .bits = 64, .flags = IR_NO_WRAP, .src = { offset_B }));
}

ir_value ir_load_global(struct ir_builder *b, ir_value address, unsigned bits, unsigned comps)
{
	return ir_emit(b, IR_LOAD_GLOBAL, .bits = bits, .comps = comps, .src = { address });
}

ir_value ir_load_constant(struct ir_builder *b, ir_value address, unsigned bits, unsigned comps)
{
	ir_value load = ir_load_global(b, address, bits, comps);

	load->flags |= IR_CONSTANT;
	return load;
}

void ir_store_global(struct ir_builder *b, ir_value address, ir_value value)
{
	ir_emit(b, IR_STORE_GLOBAL, .src = { address, value });
}

ir_value ir_uniform_reg(struct ir_builder *b, unsigned half, unsigned bits)
{
	return ir_emit(b, IR_UNIFORM_REG, .bits = bits, .base = half);
}

ir_value ir_special_reg(struct ir_builder *b, unsigned number)
{
	return ir_emit(b, IR_SPECIAL_REG, .bits = 32, .base = number);
}

ir_value ir_sysval(struct ir_builder *b, unsigned sysval)
{
	return ir_emit(b, IR_LOAD_SYSVAL, .bits = 32, .base = sysval);
}

struct ir_instr *ir_if(struct ir_builder *b, ir_value condition)
{
	return ir_emit(b, IR_IF, .src = { condition });
}

void ir_else(struct ir_builder *b, struct ir_instr *construct)
{
	ir_emit(b, IR_ELSE, .target = construct);
}

struct ir_instr *ir_loop(struct ir_builder *b)
{
	return ir_emit(b, IR_LOOP);
}

struct ir_instr *ir_block(struct ir_builder *b)
{
	return ir_emit(b, IR_BLOCK);
}

void ir_break(struct ir_builder *b, struct ir_instr *construct)
{
	ir_emit(b, IR_BREAK, .target = construct);
}

void ir_break_if(struct ir_builder *b, struct ir_instr *construct, ir_value condition)
{
	struct ir_instr *test = ir_if(b, condition);

	ir_break(b, construct);
	ir_end(b, test);
}

void ir_end(struct ir_builder *b, struct ir_instr *construct)
{
	ir_emit(b, IR_END, .target = construct);
}

struct ir_variable ir_variable_create(struct ir_shader *shader, unsigned bits)
{
	return (struct ir_variable){ shader->variable_count++, bits };
}

ir_value ir_load_var(struct ir_builder *b, struct ir_variable variable)
{
	return ir_emit(b, IR_LOAD_VAR, .bits = variable.bits, .base = variable.id);
}

void ir_store_var(struct ir_builder *b, struct ir_variable variable, ir_value value)
{
	ir_emit(b, IR_STORE_VAR, .base = variable.id, .src = { value });
}

void ir_inline(struct ir_builder *b, const struct ir_shader *other)
{
	struct ir_shader *shader = b->shader;
	/* Numbering changes nothing that the shader means. */
	uint32_t count = ir_number((struct ir_shader *)other);
	ir_value *copies = xcalloc(count + 1, sizeof(ir_value));

	ir_foreach(instr, other) {
		ir_value copy = copies[instr->index] = ir_insert(b, instr);

		ir_foreach_source(src, copy)
			*src = copies[(*src)->index];
		if (copy->op == IR_LOAD_VAR || copy->op == IR_STORE_VAR)
			copy->base += shader->variable_count;
		if (copy->op == IR_PRIVATE)
			copy->base += shader->private_count;
	}
	ir_foreach(instr, other) {
		if (instr->target)
			copies[instr->index]->target = copies[instr->target->index];
	}
	shader->too_large |= other->too_large;
	shader->variable_count += other->variable_count;
	shader->private_count += other->private_count;
	free(copies);
}

bool ir_lower(struct ir_shader *shader, ir_lower_fn *lower, void *data)
{
	bool changed = false;

	ir_foreach(instr, shader) {
		struct ir_builder b = { .shader = shader, .before = instr };

		if (shader->allocated > IR_MAX_ALLOCATED) {
			shader->list.prev = shader->list.next = &shader->list;
			shader->too_large = true;
			break;
		}
		ir_foreach_source(src, instr) {
			while ((*src)->replacement)
				*src = (*src)->replacement;
		}

		ir_value result = lower(&b, instr, data);

		changed |= result != NULL;
		if (!result || result == instr)
			continue;
		if (result != IR_REMOVE)
			instr->replacement = result;
		ir_remove(instr);
	}
	return changed;
}
