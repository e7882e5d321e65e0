/* SPDX-License-Identifier: MIT */
/* The types of instructions on numbers, from a table of signatures. */
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/OpenCL.std.h>

#include "compiler/verify/verify.h"

/*
 * A letter for the result, and then one for each operand:
 *   f i b  floats, integers or booleans; as an operand, as many as the result has
 *   F I B  one of them
 *   2 3 4  that many 32-bit floats
 *   W      a 32-bit integer, as scopes and packed values are
 *   U      four of those
 *   =      the result's type              x  the first operand's type
 *   w      integers of the result's size  y  integers of the first operand's size
 *   c      the result's component         v  floats of any count, with the result as component
 *   a      a vector of booleans           n  numbers or booleans
 *   s      integers of any count          _  no value, or one that is checked elsewhere
 */
static const char *const core[] = {
	[SpvOpConvertFToU... SpvOpConvertFToS] = "if",
	[SpvOpConvertSToF... SpvOpConvertUToF] = "fi",
	[SpvOpUConvert... SpvOpSConvert] = "ii",
	[SpvOpFConvert] = "ff",
	[SpvOpQuantizeToF16] = "f=",
	[SpvOpSNegate] = "iw",
	[SpvOpFNegate] = "f=",
	[SpvOpIAdd] = "iww",
	[SpvOpFAdd] = "f==",
	[SpvOpISub] = "iww",
	[SpvOpFSub] = "f==",
	[SpvOpIMul] = "iww",
	[SpvOpFMul] = "f==",
	[SpvOpUDiv] = "i==",
	[SpvOpSDiv] = "iww",
	[SpvOpFDiv] = "f==",
	[SpvOpUMod] = "i==",
	[SpvOpSRem... SpvOpSMod] = "iww",
	[SpvOpFRem... SpvOpFMod] = "f==",
	[SpvOpVectorTimesScalar] = "f=c",
	[SpvOpDot] = "Fvx",
	[SpvOpAny... SpvOpAll] = "Ba",
	[SpvOpIsNan... SpvOpSignBitSet] = "bf",
	[SpvOpLessOrGreater... SpvOpUnordered] = "bfx",
	[SpvOpLogicalEqual... SpvOpLogicalAnd] = "b==",
	[SpvOpLogicalNot] = "b=",
	[SpvOpIEqual... SpvOpSLessThanEqual] = "biy",
	[SpvOpFOrdEqual... SpvOpFUnordGreaterThanEqual] = "bfx",
	[SpvOpShiftRightLogical... SpvOpShiftLeftLogical] = "iwi",
	[SpvOpBitwiseOr... SpvOpBitwiseAnd] = "iww",
	[SpvOpNot] = "iw",
	[SpvOpBitFieldInsert] = "i==II",
	[SpvOpBitFieldSExtract... SpvOpBitFieldUExtract] = "i=II",
	[SpvOpBitReverse] = "i=",
	[SpvOpBitCount] = "ii",
	[SpvOpDPdx... SpvOpFwidthCoarse] = "f=",
	[SpvOpGroupAll... SpvOpGroupAny] = "BWB",
	[SpvOpGroupBroadcast] = "nW=s",
	[SpvOpGroupIAdd] = "iW_=",
	[SpvOpGroupFAdd... SpvOpGroupFMin] = "fW_=",
	[SpvOpGroupUMin... SpvOpGroupSMin] = "iW_=",
	[SpvOpGroupFMax] = "fW_=",
	[SpvOpGroupUMax... SpvOpGroupSMax] = "iW_=",
	[SpvOpGroupNonUniformElect] = "BW",
	[SpvOpGroupNonUniformAll... SpvOpGroupNonUniformAny] = "BWB",
	[SpvOpGroupNonUniformBroadcast] = "nW=I",
	[SpvOpGroupNonUniformBroadcastFirst] = "nW=",
	[SpvOpGroupNonUniformBallot] = "UWB",
	[SpvOpGroupNonUniformBallotBitCount] = "WW_U",
	[SpvOpGroupNonUniformBallotFindLSB... SpvOpGroupNonUniformBallotFindMSB] = "WWU",
	[SpvOpGroupNonUniformShuffle... SpvOpGroupNonUniformShuffleDown] = "nW=I",
	[SpvOpGroupNonUniformIAdd] = "iW_=",
	[SpvOpGroupNonUniformFAdd] = "fW_=",
	[SpvOpGroupNonUniformIMul] = "iW_=",
	[SpvOpGroupNonUniformFMul] = "fW_=",
	[SpvOpGroupNonUniformSMin... SpvOpGroupNonUniformUMin] = "iW_=",
	[SpvOpGroupNonUniformFMin] = "fW_=",
	[SpvOpGroupNonUniformSMax... SpvOpGroupNonUniformUMax] = "iW_=",
	[SpvOpGroupNonUniformFMax] = "fW_=",
	[SpvOpGroupNonUniformBitwiseAnd... SpvOpGroupNonUniformBitwiseXor] = "iW_=",
};

static const char *const glsl[GLSLstd450Count] = {
	[GLSLstd450Round... GLSLstd450FAbs] = "f=",
	[GLSLstd450SAbs] = "iw",
	[GLSLstd450FSign] = "f=",
	[GLSLstd450SSign] = "iw",
	[GLSLstd450Floor... GLSLstd450Atanh] = "f=",
	[GLSLstd450Atan2... GLSLstd450Pow] = "f==",
	[GLSLstd450Exp... GLSLstd450InverseSqrt] = "f=",
	[GLSLstd450FMin] = "f==",
	[GLSLstd450UMin... GLSLstd450SMin] = "iww",
	[GLSLstd450FMax] = "f==",
	[GLSLstd450UMax... GLSLstd450SMax] = "iww",
	[GLSLstd450FClamp] = "f===",
	[GLSLstd450UClamp... GLSLstd450SClamp] = "iwww",
	[GLSLstd450FMix] = "f===",
	[GLSLstd450Step] = "f==",
	[GLSLstd450SmoothStep... GLSLstd450Fma] = "f===",
	[GLSLstd450Ldexp] = "f=i",
	[GLSLstd450PackSnorm4x8... GLSLstd450PackUnorm4x8] = "W4",
	[GLSLstd450PackSnorm2x16... GLSLstd450PackHalf2x16] = "W2",
	[GLSLstd450UnpackSnorm2x16... GLSLstd450UnpackHalf2x16] = "2W",
	[GLSLstd450UnpackSnorm4x8... GLSLstd450UnpackUnorm4x8] = "4W",
	[GLSLstd450Length] = "Fv",
	[GLSLstd450Distance] = "Fvx",
	[GLSLstd450Cross] = "f==",
	[GLSLstd450Normalize] = "f=",
	[GLSLstd450FaceForward] = "f===",
	[GLSLstd450Reflect] = "f==",
	[GLSLstd450Refract] = "f==F",
	[GLSLstd450FindILsb... GLSLstd450FindUMsb] = "iw",
	[GLSLstd450InterpolateAtCentroid] = "f_",
	[GLSLstd450InterpolateAtSample] = "f_W",
	[GLSLstd450InterpolateAtOffset] = "f_2",
	[GLSLstd450NMin... GLSLstd450NMax] = "f==",
	[GLSLstd450NClamp] = "f===",
	[GLSLstd450Modf] = "f=_",
	[GLSLstd450Frexp] = "f=_",
};

/* Those that the reader translates. Operands that an instruction does not have are not checked. */
static const char *const opencl[] = {
	[OpenCLstd_Ceil] = "f=",
	[OpenCLstd_Exp2] = "f=",
	[OpenCLstd_Fabs... OpenCLstd_Fmin] = "f===",
	[OpenCLstd_Ldexp] = "f=s",
	[OpenCLstd_Log2] = "f=",
	[OpenCLstd_Mad] = "f===",
	[OpenCLstd_Rint] = "f=",
	[OpenCLstd_Rsqrt] = "f=",
	[OpenCLstd_Sqrt] = "f=",
	[OpenCLstd_Trunc... OpenCLstd_Mix] = "f===",
	[OpenCLstd_SAbs... OpenCLstd_USub_sat] = "iwww",
	[OpenCLstd_Popcount... OpenCLstd_UMul24] = "iwww",
	[OpenCLstd_Bitselect] = "n===",
	[OpenCLstd_Select] = "n==w",
	[OpenCLstd_UAbs... OpenCLstd_UMad_hi] = "iwww",
};

static SpvOp kind_of(char letter)
{
	return strchr("fFv234", letter) ? SpvOpTypeFloat :
	       strchr("bBa", letter)    ? SpvOpTypeBool :
					  SpvOpTypeInt;
}

/* How many components the letter itself asks for, or 0. */
static unsigned count_of(char letter)
{
	return strchr("FIBW", letter) ? 1 :
	       letter == 'U'          ? 4 :
	       strchr("234", letter)  ? letter - '0' :
					0;
}

static void check_width(struct verifier *v, unsigned operand, struct numbers n, unsigned bits)
{
	require(v, n.bits == bits, "%%%u has %u bits, but needs %u", v->in.words[operand], n.bits,
		bits);
}

static void check_operand(struct verifier *v, char letter, unsigned operand, unsigned first,
			  struct numbers result)
{
	struct numbers like = letter == 'y' ? verify_numbers(v, verify_type_of(v, first)) : result;

	if (letter == '=' || letter == 'x' || letter == 'c') {
		verify_same(v, operand,
			    letter == '=' ? v->in.words[0] :
			    letter == 'c' ? result.scalar :
					    verify_type_of(v, first));
		return;
	}

	struct numbers n = verify_operand(v, operand, kind_of(letter),
					  strchr("fibwy", letter) ? like.count : count_of(letter));

	if (strchr("wyvWU234", letter))
		check_width(v, operand, n, count_of(letter) ? 32 : like.bits);
	require(v, letter != 'a' || n.count > 1, "%%%u is not a vector", v->in.words[operand]);
}

static void check_signature(struct verifier *v, const char *letters, unsigned first)
{
	struct numbers result = verify_numbers(v, v->in.words[0]);

	require(v, result.count, "its result is not a scalar or vector");
	if (*letters != 'n')
		verify_result(v, kind_of(*letters), count_of(*letters));
	if (strchr("WU234", *letters))
		check_width(v, 1, result, 32);
	for (unsigned i = first; *++letters && i < v->in.count; i++) {
		if (*letters != '_')
			check_operand(v, *letters, i, first, result);
	}
}

/* The result is a struct of two members. Gives them. */
static const uint32_t *result_pair(struct verifier *v)
{
	struct instr pair = verify_expect(v, v->in.words[0], SpvOpTypeStruct);

	require(v, pair.count == 3, "its result does not have two members");
	return pair.words + 1;
}

static uint32_t pointee(struct verifier *v, unsigned operand)
{
	return verify_expect(v, verify_type_of(v, operand), SpvOpTypePointer).words[2];
}

static void check_split(struct verifier *v, uint32_t first, uint32_t second, bool exponent)
{
	struct numbers x = verify_operand(v, 4, SpvOpTypeFloat, 0), y = verify_numbers(v, second);

	verify_same(v, 4, first);
	require(v, exponent ? y.op == SpvOpTypeInt && y.count == x.count : second == first,
		"its second result has the wrong type");
}

static void check_glsl(struct verifier *v, enum GLSLstd450 op)
{
	const uint32_t *w = v->in.words;
	struct instr type;

	require(v, op != GLSLstd450IMix, "IMix is reserved");
	if (op < ARRAY_SIZE(glsl) && glsl[op])
		check_signature(v, glsl[op], 4);
	switch (op) {
	case GLSLstd450Modf:
	case GLSLstd450Frexp:
		check_split(v, w[0], pointee(v, 5), op == GLSLstd450Frexp);
		break;
	case GLSLstd450ModfStruct:
	case GLSLstd450FrexpStruct:
		check_split(v, result_pair(v)[0], result_pair(v)[1], op == GLSLstd450FrexpStruct);
		break;
	case GLSLstd450Determinant:
	case GLSLstd450MatrixInverse:
		type = verify_expect(v, verify_type_of(v, 4), SpvOpTypeMatrix);
		require(v, verify_numbers(v, type.words[1]).count == type.words[2],
			"its matrix is not square");
		require(v,
			w[0] == (op == GLSLstd450Determinant ?
					 verify_numbers(v, type.words[1]).scalar :
					 type.words[0]),
			"its result has the wrong type");
		break;
	case GLSLstd450Cross:
		verify_result(v, SpvOpTypeFloat, 3);
		break;
	case GLSLstd450InterpolateAtCentroid ... GLSLstd450InterpolateAtOffset:
		require(v, pointee(v, 4) == w[0], "its result is not of the input's type");
		break;
	default:
		break;
	}
}

static void check_extended(struct verifier *v)
{
	const char *set = (const char *)&verify_source(v, v->in.words[2]).words[1];
	uint32_t op = v->in.words[3];

	if (!strcmp(set, "GLSL.std.450"))
		check_glsl(v, op);
	else if (!strcmp(set, "OpenCL.std") && op < ARRAY_SIZE(opencl) && opencl[op])
		check_signature(v, opencl[op], 4);
}

bool verify_arithmetic(struct verifier *v)
{
	SpvOp op = v->in.op;

	if (op < ARRAY_SIZE(core) && core[op]) {
		check_signature(v, core[op], 2);
		if (op == SpvOpVectorTimesScalar || op == SpvOpDot)
			verify_expect(v, verify_type_of(v, 2), SpvOpTypeVector);
	} else if (op == SpvOpExtInst) {
		check_extended(v);
	} else if (op >= SpvOpIAddCarry && op <= SpvOpSMulExtended) {
		verify_operand(v, 2, SpvOpTypeInt, 0);
		for (unsigned i = 0; i < 4; i++)
			verify_same(v, 2 + i % 2, result_pair(v)[i / 2]);
	} else if (op == SpvOpEmitStreamVertex || op == SpvOpEndStreamPrimitive) {
		verify_operand(v, 0, SpvOpTypeInt, 1);
	} else {
		return false;
	}
	return true;
}
