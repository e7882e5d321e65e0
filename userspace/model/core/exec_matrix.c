// SPDX-License-Identifier: MIT
/*
 * D = A * B + C, on 8x8 matrices that are spread over a SIMD group. Each lane holds two elements of
 * a row, in consecutive registers, and each eight lanes hold a 4x4 quarter:
 *
 *     0  0  1  1   8  8  9  9
 *     2  2  3  3  10 10 11 11
 *     4  4  5  5  12 12 13 13
 *     6  6  7  7  14 14 15 15
 *    16 16 17 17  24 24 25 25   and so on
 *
 * An element starts as C's, and takes eight fused multiply-adds in order, each rounded to D's size
 * (measured on an M2 Max). matrix_ffma also takes halves (measured on an M1).
 */
#include "model/core/arithmetic.h"
#include "model/core/exec.h"

#define ORDER 8
#define PER_LANE 2

typedef float matrix[ORDER][ORDER];

INLINE float *element(matrix m, unsigned lane, unsigned n)
{
	return &m[lane / 16 * 4 + lane / 2 % 4][lane / 8 % 2 * 4 + lane % 2 * 2 + n];
}

/* Assumed: the modifiers apply to each element, and an immediate fills the matrix. */
INLINE void read_matrix(struct wave *wave, const struct insn *insn, unsigned source, matrix m)
{
	const struct isa_operand *operand = &insn->isa.src[source];
	uint32_t keep = ~(operand->abs << 31), flip = operand->neg << 31;
	lane_floats values;

	for (unsigned n = 0; n < PER_LANE; n++) {
		struct isa_operand part = component(operand, n);

		if (operand->file == ISA_FIMM)
			foreach_lane(i)
				values[i] = bits_float(insn->floats[source]);
		else
			read_plain_floats(wave, &part, values);
		foreach_lane(i)
			*element(m, i, n) = bits_float((float_bits(values[i]) & keep) ^ flip);
	}
}

static bool has_measured_sizes(const struct isa_instr *isa)
{
	if (isa->op == ISA_OP_MATRIX_FFMA)
		return isa->dest.size == ISA_32;
	return (isa->dest.size | isa->src[0].size | isa->src[1].size | isa->src[2].size) == ISA_16;
}

VECTORISED void exec_matrix(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	matrix a, b, d;
	lane_floats values;

	if (!wave->active)
		return;
	if (wave->active != UINT32_MAX)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a matrix multiply with inactive lanes, which nobody has measured");
	if (!has_measured_sizes(isa))
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a matrix multiply with these sizes, which nobody has measured");

	read_matrix(wave, insn, 0, a);
	read_matrix(wave, insn, 1, b);
	read_matrix(wave, insn, 2, d);
	for (unsigned k = 0; k < ORDER; k++) {
		for (unsigned y = 0; y < ORDER; y++) {
			if (isa->op == ISA_OP_MATRIX_FFMA)
				for (unsigned x = 0; x < ORDER; x++)
					d[y][x] = float_fma(a[y][k], b[k][x], d[y][x]);
			else
				for (unsigned x = 0; x < ORDER; x++)
					d[y][x] = half_to_float(
						float_to_half(half_fma(a[y][k], b[k][x], d[y][x])));
		}
	}

	for (unsigned n = 0; n < PER_LANE; n++) {
		struct isa_operand part = component(&isa->dest, n);

		foreach_lane(i)
			values[i] = *element(d, i, n);
		write_floats(wave, &part, values);
	}
}
