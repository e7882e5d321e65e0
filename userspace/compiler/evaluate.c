/* SPDX-License-Identifier: MIT */
/* Arithmetic on constants, as the hardware would do it. */
#include <math.h>

#include "compiler/passes.h"
#include "util/float_formats.h"

double ir_float_value(const struct ir_instr *constant)
{
	return constant->bits == 16 ? half_to_float(constant->imm) :
				      bits_float(float_flush(constant->imm));
}

uint64_t ir_float_bits(double value, unsigned bits)
{
	return bits == 16 ? float_to_half(value) : float_flush(float_result(value));
}

static double float_operation(enum ir_op op, double x, double y, double z)
{
	/* clang-format off */
	switch (op) {
	case IR_FNEG: return -x;
	case IR_FABS: return fabs(x);
	case IR_FSAT: return x > 0 ? MIN(x, 1) : 0;
	case IR_FFLOOR: return floor(x);
	case IR_FCEIL: return ceil(x);
	case IR_FTRUNC: return trunc(x);
	case IR_FROUND: return rint(x);
	case IR_FRCP: return 1 / x;
	case IR_FRSQRT: return 1 / sqrt(x);
	case IR_FSQRT: return sqrt(x);
	case IR_FLOG2: return log2(x);
	case IR_FEXP2: return exp2(x);
	case IR_FSIN: return sin(x);
	case IR_FCOS: return cos(x);
	case IR_FADD: return x + y;
	case IR_FMUL: return x * y;
	case IR_FDIV: return x / y;
	case IR_FFMA: return fmaf(x, y, z);
	case IR_FMIN: return fmin(x, y);
	case IR_FMAX: return fmax(x, y);
	case IR_FEQ: return x == y;
	case IR_FNE: return x != y;
	case IR_FLT: return x < y;
	case IR_FGE: return x >= y;
	case IR_DDX: case IR_DDY: return 0;
	default: return x;
	}
	/* clang-format on */
}

static uint64_t evaluate_float(const struct ir_instr *instr)
{
	double sources[IR_MAX_SOURCES] = {};

	ir_foreach_source(src, instr)
		sources[src - instr->src] = ir_float_value(*src);

	double value = float_operation(instr->op, sources[0], sources[1], sources[2]);
	double limit = BIT_MASK(MIN(instr->bits, 32) - (instr->op == IR_F2I));

	if (instr->bits == 1)
		return value != 0;
	if (instr->op == IR_F2U || instr->op == IR_F2I)
		return isnan(value) ?
			       0 :
			       (int64_t)CLAMP(value, instr->op == IR_F2I ? -limit - 1 : 0, limit);
	return ir_float_bits(value, instr->bits);
}

static uint64_t reverse_bits(uint64_t value, unsigned bits)
{
	uint64_t reversed = 0;

	foreach_bit(bit, value)
		reversed |= BIT(bits - 1 - bit);
	return reversed;
}

static uint64_t evaluate_integer(const struct ir_instr *instr)
{
	unsigned bits = instr->src[0]->bits;
	uint64_t x = instr->src[0]->imm, y = instr->src[1] ? instr->src[1]->imm : 0;
	int64_t sx = sign_extend(x, bits), sy = sign_extend(y, bits);

	/* clang-format off */
	switch (instr->op) {
	case IR_INEG: return -x;
	case IR_INOT: return ~x;
	case IR_IABS: return sx < 0 ? -x : x;
	case IR_BIT_COUNT: return __builtin_popcountll(x);
	case IR_BIT_REVERSE: return reverse_bits(x, bits);
	case IR_FIND_MSB: return x ? 63 - __builtin_clzll(x) : -1;
	case IR_IADD: return x + y;
	case IR_ISUB: return x - y;
	case IR_IMUL: return x * y;
	case IR_UMUL_HIGH: return (unsigned __int128)x * y >> bits;
	case IR_IMUL_HIGH: return (__int128)sx * sy >> bits;
	case IR_UDIV: return y ? x / y : UINT64_MAX;
	case IR_UMOD: return y ? x % y : x;
	case IR_IDIV: return y ? (__int128)sx / sy : -1;
	case IR_IREM: return y ? (__int128)sx % sy : sx;
	case IR_IMIN: return MIN(sx, sy);
	case IR_IMAX: return MAX(sx, sy);
	case IR_UMIN: return MIN(x, y);
	case IR_UMAX: return MAX(x, y);
	case IR_IAND: return x & y;
	case IR_IOR: return x | y;
	case IR_IXOR: return x ^ y;
	case IR_ISHL: return y < bits ? x << y : 0;
	case IR_ISHR: return sx >> MIN(y, 63);
	case IR_USHR: return y < bits ? x >> y : 0;
	case IR_IEQ: return x == y;
	case IR_INE: return x != y;
	case IR_ILT: return sx < sy;
	case IR_IGE: return sx >= sy;
	case IR_ULT: return x < y;
	case IR_UGE: return x >= y;
	case IR_I2I: return sx;
	case IR_U2F: return ir_float_bits((float)x, instr->bits);
	case IR_I2F: return ir_float_bits((float)sx, instr->bits);
	case IR_PACK: return x | y << bits;
	case IR_UNPACK: return x >> (instr->base * instr->bits);
	default: return x;
	}
	/* clang-format on */
}

/* The GPU's result is not the host's, and exact code must not depend on what was folded. */
static bool is_approximate(enum ir_op op)
{
	return op == IR_FRCP || op == IR_FRSQRT || op == IR_FSQRT || op == IR_FLOG2 ||
	       op == IR_FEXP2 || op == IR_FSIN || op == IR_FCOS || op == IR_FDIV;
}

bool ir_evaluate(const struct ir_instr *instr, uint64_t *result)
{
	const struct ir_op_info *info = &ir_ops[instr->op];

	if (!info->alu_sources && !(info->flags & IR_FLOAT) && instr->op != IR_PACK &&
	    instr->op != IR_UNPACK)
		return false;
	if (instr->flags & IR_EXACT && is_approximate(instr->op))
		return false;
	ir_foreach_source(src, instr) {
		if (!ir_is_const(*src))
			return false;
	}
	*result = (info->flags & IR_FLOAT ? evaluate_float(instr) : evaluate_integer(instr)) &
		  BIT_MASK(instr->bits);
	return true;
}
