/* SPDX-License-Identifier: MIT */
/* What an ID stands for. Each of these fails if it is not what the caller needs. */
#include <stdarg.h>

#include "compiler/verify/verify.h"

void verify_fail(struct verifier *v, const char *format, ...)
{
	const struct grammar_entry *op =
		v->in.position ? grammar_find(&grammar_opcode, v->in.op) : NULL;
	char cause[256];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	error_set(v->error, ERROR_INPUT, "invalid SPIR-V at word %u: %s%s%s", v->in.position,
		  op ? op->name : "", op ? ": " : "", cause);
	longjmp(v->failed, 1);
}

void verify_unsupported(struct verifier *v, const char *format, ...)
{
	va_list args;

	error_set(v->error, ERROR_UNSUPPORTED, "%s", "");
	va_start(args, format);
	vsnprintf(v->error->text, sizeof(v->error->text), format, args);
	va_end(args);
	error_prefix(v->error, "the compiler does not support ");
	longjmp(v->failed, 1);
}

struct instr verify_at(const struct verifier *v, uint32_t position)
{
	const uint32_t *first = &v->words[position];

	return (struct instr){ *first & SpvOpCodeMask, first + 1, (*first >> SpvWordCountShift) - 1,
			       position };
}

struct definition *verify_id(struct verifier *v, uint32_t id)
{
	require(v, id && id < v->id_count, "%%%u is outside the module's bound", id);
	return &v->ids[id];
}

struct instr verify_source(struct verifier *v, uint32_t id)
{
	require(v, verify_id(v, id)->position, "%%%u is not defined", id);
	return verify_at(v, v->ids[id].position);
}

struct instr verify_expect(struct verifier *v, uint32_t id, SpvOp op)
{
	struct instr source = verify_source(v, id);

	require(v, source.op == op, "%%%u is not an %s", id,
		grammar_find(&grammar_opcode, op)->name);
	return source;
}

struct instr verify_type(struct verifier *v, uint32_t id)
{
	struct instr source = verify_source(v, id);

	/* Every type is given an alignment when it is found. */
	require(v, v->ids[id].align_B, "%%%u is not a type", id);
	return source;
}

uint32_t verify_type_of(struct verifier *v, unsigned operand)
{
	require(v, operand < v->in.count, "it has too few operands");

	uint32_t id = v->in.words[operand], type = verify_id(v, id)->type;

	require(v,
		verify_source(v, id).op != SpvOpFunction && type &&
			verify_type(v, type).op != SpvOpTypeVoid,
		"%%%u is not a value", id);
	return type;
}

struct numbers verify_numbers(struct verifier *v, uint32_t type)
{
	struct instr in = verify_type(v, type);
	uint32_t count = 1;

	if (in.op == SpvOpTypeVector) {
		count = in.words[2];
		in = verify_type(v, in.words[1]);
	}
	if (in.op < SpvOpTypeBool || in.op > SpvOpTypeFloat)
		return (struct numbers){ .op = in.op };
	return (struct numbers){ in.op, in.words[0], in.op == SpvOpTypeBool ? 1 : in.words[1],
				 count };
}

struct instr verify_innermost(struct verifier *v, uint32_t type)
{
	struct instr in = verify_type(v, type);

	while (in.op == SpvOpTypeArray || in.op == SpvOpTypeRuntimeArray)
		in = verify_type(v, in.words[1]);
	return in;
}

bool verify_is_constant(struct verifier *v, uint32_t id)
{
	SpvOp op = verify_source(v, id).op;

	return op >= SpvOpConstantTrue && op <= SpvOpSpecConstantOp;
}

bool verify_integer(struct verifier *v, uint32_t id, uint64_t *value)
{
	struct instr in = verify_source(v, id);

	if ((in.op != SpvOpConstant && in.op != SpvOpSpecConstant && in.op != SpvOpConstantNull) ||
	    verify_type(v, in.words[0]).op != SpvOpTypeInt)
		return false;
	*value =
		(in.count > 2 ? in.words[2] : 0) | (in.count > 3 ? (uint64_t)in.words[3] << 32 : 0);
	return true;
}

void verify_same(struct verifier *v, unsigned operand, uint32_t type)
{
	uint32_t actual = verify_type_of(v, operand);

	require(v, actual == type, "%%%u has type %%%u, but needs %%%u", v->in.words[operand],
		actual, type);
}

static struct numbers expect_numbers(struct verifier *v, uint32_t id, uint32_t type, SpvOp op,
				     unsigned count)
{
	struct numbers n = verify_numbers(v, type);
	const char *kind = op == SpvOpTypeBool ? "boolean" :
			   op == SpvOpTypeInt  ? "integer" :
						 "float";

	require(v, n.op == op, "%%%u is not a scalar or vector of %ss", id, kind);
	require(v, !count || n.count == count, "%%%u has %u components, but needs %u", id, n.count,
		count);
	return n;
}

struct numbers verify_operand(struct verifier *v, unsigned operand, SpvOp op, unsigned count)
{
	uint32_t type = verify_type_of(v, operand);

	return expect_numbers(v, v->in.words[operand], type, op, count);
}

struct numbers verify_result(struct verifier *v, SpvOp op, unsigned count)
{
	return expect_numbers(v, v->in.words[1], v->in.words[0], op, count);
}
