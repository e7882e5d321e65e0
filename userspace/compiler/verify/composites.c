/* SPDX-License-Identifier: MIT */
/* The types of instructions that build, take apart, copy and multiply composites. */
#include "compiler/verify/verify.h"

#define UNKNOWN UINT64_MAX

static uint64_t part_count(struct verifier *v, struct instr type)
{
	uint64_t length;

	switch (type.op) {
	case SpvOpTypeVector:
	case SpvOpTypeMatrix:
		return type.words[2];
	case SpvOpTypeStruct:
		return type.count - 1;
	case SpvOpTypeArray:
		return verify_integer(v, type.words[2], &length) ? length : UNKNOWN;
	case SpvOpTypeRuntimeArray:
		return UNKNOWN;
	default:
		verify_fail(v, "%%%u has no parts", type.words[0]);
	}
}

uint32_t verify_part(struct verifier *v, uint32_t id, uint64_t index, bool in_bounds)
{
	struct instr type = verify_type(v, id);
	bool is_struct = type.op == SpvOpTypeStruct;

	require(v, index < part_count(v, type) || (!in_bounds && !is_struct),
		"%%%u has no part %llu", id, (unsigned long long)index);
	return type.words[1 + (is_struct ? index : 0)];
}

void verify_constituents(struct verifier *v)
{
	struct instr type = verify_type(v, v->in.words[0]);
	uint64_t wanted = part_count(v, type), given = 0;

	require(v, type.op != SpvOpTypeRuntimeArray, "its result has no size");
	for (uint32_t i = 2; i < v->in.count; i++) {
		struct numbers n = verify_numbers(v, verify_type_of(v, i));

		if (v->in.op == SpvOpCompositeConstruct && type.op == SpvOpTypeVector &&
		    n.scalar == type.words[1])
			given += n.count;
		else
			verify_same(v, i, verify_part(v, type.words[0], given++, true));
	}
	require(v, given == wanted || wanted == UNKNOWN, "it is given %llu parts of %llu",
		(unsigned long long)given, (unsigned long long)wanted);
}

static uint32_t indexed_type(struct verifier *v, unsigned operand)
{
	uint32_t type = verify_type_of(v, operand);

	require(v, operand + 1 < v->in.count, "it has no indices");
	while (++operand < v->in.count)
		type = verify_part(v, type, v->in.words[operand], true);
	return type;
}

static struct instr vector_operand(struct verifier *v, unsigned operand)
{
	return verify_expect(v, verify_type_of(v, operand), SpvOpTypeVector);
}

static void check_result(struct verifier *v, uint32_t type)
{
	require(v, v->in.words[0] == type, "its result has type %%%u, but needs %%%u",
		v->in.words[0], type);
}

static void check_shuffle(struct verifier *v)
{
	struct instr result = verify_expect(v, v->in.words[0], SpvOpTypeVector);
	struct instr x = vector_operand(v, 2), y = vector_operand(v, 3);

	require(v, x.words[1] == result.words[1] && y.words[1] == result.words[1],
		"its vectors have different components");
	require(v, v->in.count - 4 == result.words[2], "it picks %u components of %u",
		v->in.count - 4, result.words[2]);
	for (uint32_t i = 4; i < v->in.count; i++)
		require(v, v->in.words[i] == UINT32_MAX || v->in.words[i] < x.words[2] + y.words[2],
			"there is no component %u", v->in.words[i]);
}

struct matrix {
	uint32_t scalar, rows, columns;
};

/* `form` is 'm' for a matrix, 'c' for a column vector and 'r' for a row. */
static struct matrix as_matrix(struct verifier *v, uint32_t id, char form)
{
	struct instr type = verify_expect(v, id, form == 'm' ? SpvOpTypeMatrix : SpvOpTypeVector);
	struct numbers n = verify_numbers(v, form == 'm' ? type.words[1] : id);

	require(v, n.op == SpvOpTypeFloat, "%%%u does not hold floats", id);
	return (struct matrix){ n.scalar, form == 'r' ? 1 : n.count,
				form == 'c' ? 1 : type.words[2] };
}

static void check_product(struct verifier *v, const char *forms)
{
	struct matrix result = as_matrix(v, v->in.words[0], forms[0]);
	struct matrix x = as_matrix(v, verify_type_of(v, 2), forms[1]);
	struct matrix y = as_matrix(v, verify_type_of(v, 3), forms[2]);

	require(v,
		x.scalar == result.scalar && y.scalar == result.scalar && x.columns == y.rows &&
			x.rows == result.rows && y.columns == result.columns,
		"its factors and its result do not fit together");
}

static void check_transpose(struct verifier *v)
{
	struct matrix to = as_matrix(v, v->in.words[0], 'm');
	struct matrix from = as_matrix(v, verify_type_of(v, 2), 'm');

	require(v, to.scalar == from.scalar && to.rows == from.columns && to.columns == from.rows,
		"its result has the wrong shape");
}

/* The bits in one side of a bitcast, or 0 for a pointer. */
static unsigned cast_bits(struct verifier *v, uint32_t type, uint32_t other)
{
	struct numbers n = verify_numbers(v, type);
	SpvOp other_op = verify_numbers(v, other).op;

	if (n.op != SpvOpTypePointer) {
		require(v, n.bits > 1, "%%%u is not a type of numbers", type);
		return n.bits * n.count;
	}
	require(v,
		(v->kernel ||
		 verify_type(v, type).words[1] == SpvStorageClassPhysicalStorageBuffer) &&
			(other_op == SpvOpTypePointer || other_op == SpvOpTypeInt),
		"this pointer cannot be cast so");
	return 0;
}

static void check_cast(struct verifier *v)
{
	uint32_t to = v->in.words[0], from = verify_type_of(v, 2);
	unsigned to_bits = cast_bits(v, to, from), from_bits = cast_bits(v, from, to);

	if (v->in.op != SpvOpBitcast) {
		verify_expect(v, v->in.op == SpvOpConvertPtrToU ? to : from, SpvOpTypeInt);
		verify_expect(v, v->in.op == SpvOpConvertPtrToU ? from : to, SpvOpTypePointer);
	}
	require(v, to_bits == from_bits || !to_bits || !from_bits, "it changes the size");
}

bool verify_composite(struct verifier *v)
{
	const uint32_t *w = v->in.words;
	uint32_t type, count;

	switch (v->in.op) {
	case SpvOpVectorExtractDynamic:
		check_result(v, vector_operand(v, 2).words[1]);
		verify_operand(v, 3, SpvOpTypeInt, 1);
		break;
	case SpvOpVectorInsertDynamic:
		verify_same(v, 2, w[0]);
		verify_same(v, 3, vector_operand(v, 2).words[1]);
		verify_operand(v, 4, SpvOpTypeInt, 1);
		break;
	case SpvOpVectorShuffle:
		check_shuffle(v);
		break;
	case SpvOpCompositeConstruct:
		verify_constituents(v);
		break;
	case SpvOpCompositeExtract:
		check_result(v, indexed_type(v, 2));
		break;
	case SpvOpCompositeInsert:
		verify_same(v, 2, indexed_type(v, 3));
		/* fall through */
	case SpvOpCopyObject:
		verify_same(v, v->in.op == SpvOpCopyObject ? 2 : 3, w[0]);
		break;
	case SpvOpCopyLogical:
		type = verify_type_of(v, 2);
		require(v,
			type != w[0] && v->ids[type].shape &&
				v->ids[type].shape == v->ids[w[0]].shape,
			"%%%u and %%%u are equal, or do not match", type, w[0]);
		break;
	case SpvOpSelect:
		count = verify_operand(v, 2, SpvOpTypeBool, 0).count;
		require(v, count == 1 || count == verify_numbers(v, w[0]).count,
			"its condition has %u components", count);
		verify_same(v, 3, w[0]);
		verify_same(v, 4, w[0]);
		break;
	case SpvOpTranspose:
		check_transpose(v);
		break;
	case SpvOpMatrixTimesScalar:
		verify_same(v, 2, w[0]);
		verify_same(v, 3, as_matrix(v, w[0], 'm').scalar);
		break;
	case SpvOpVectorTimesMatrix ... SpvOpOuterProduct:
		check_product(v, (const char *[]){ "rrm", "cmc", "mmm",
						   "mcr" }[v->in.op - SpvOpVectorTimesMatrix]);
		break;
	case SpvOpBitcast:
	case SpvOpConvertPtrToU:
	case SpvOpConvertUToPtr:
		check_cast(v);
		break;
	default:
		return false;
	}
	return true;
}
