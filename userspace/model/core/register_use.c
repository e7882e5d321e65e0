// SPDX-License-Identifier: MIT
/*
 * The registers that an instruction touches. Registers are counted in 16-bit halves, and a vector
 * operand names only its first, so the rest follow from the instruction's mask or dimension. The
 * checker and the thread trace need the sets; execution needs only their end, to stay inside the
 * wave.
 */
#include "model/core/program.h"

unsigned dim_axes(enum isa_dim dim)
{
	switch (dim) {
	case ISA_DIM_1D:
	case ISA_DIM_1D_ARRAY:
		return 1;
	case ISA_DIM_3D:
	case ISA_DIM_CUBE:
	case ISA_DIM_CUBE_ARRAY:
		return 3;
	default:
		return 2;
	}
}

bool dim_is_array(enum isa_dim dim)
{
	return dim == ISA_DIM_1D_ARRAY || dim == ISA_DIM_2D_ARRAY || dim == ISA_DIM_CUBE_ARRAY ||
	       dim == ISA_DIM_2D_MS_ARRAY;
}

bool dim_is_multisampled(enum isa_dim dim)
{
	return dim == ISA_DIM_2D_MS || dim == ISA_DIM_2D_MS_ARRAY;
}

static unsigned coordinate_count(const struct isa_instr *isa)
{
	bool layer_or_sample = dim_is_array(isa->dim) || dim_is_multisampled(isa->dim);

	return dim_axes(isa->dim) + (layer_or_sample && !isa->query_lod);
}

static unsigned lod_count(const struct isa_instr *isa)
{
	switch (isa->lod) {
	case ISA_LOD_GRADIENT:
		return 2 * dim_axes(isa->dim);
	case ISA_LOD_GRADIENT_MIN:
		return 2 * dim_axes(isa->dim) + 1;
	case ISA_LOD_BIAS_MIN:
		return 2;
	default:
		return 1;
	}
}

/* In components of the operand's size. */
static void count_components(const struct isa_instr *isa, unsigned *dest, unsigned *src)
{
	unsigned masked = __builtin_popcount(isa->mask);

	switch (isa->op) {
	case ISA_OP_DEVICE_LOAD:
	case ISA_OP_LOCAL_LOAD:
	case ISA_OP_STACK_LOAD:
	case ISA_OP_LD_TILE:
		*dest = masked;
		break;
	case ISA_OP_ST_TILE:
		src[2] = 2;
		/* fall through */
	case ISA_OP_DEVICE_STORE:
	case ISA_OP_LOCAL_STORE:
	case ISA_OP_STACK_STORE:
	case ISA_OP_UNIFORM_STORE:
		src[0] = masked;
		break;
	case ISA_OP_DEVICE_ATOMIC:
	case ISA_OP_LOCAL_ATOMIC:
		src[0] = 1 + (isa->atomic == ISA_ATOMIC_CMPXCHG);
		break;
	case ISA_OP_ITER:
	case ISA_OP_ITERPROJ:
		*dest = isa->channels ?: 4;
		break;
	case ISA_OP_LDCF:
		*dest = 3 * (isa->channels ?: 4);
		break;
	case ISA_OP_MATRIX_FFMA:
	case ISA_OP_MATRIX_HFMA:
		*dest = src[0] = src[1] = src[2] = 2;
		break;
	case ISA_OP_ZS_EMIT:
		src[1] = isa->depth + isa->stencil;
		break;
	case ISA_OP_TEXTURE_SAMPLE:
	case ISA_OP_TEXTURE_LOAD:
		*dest = masked + isa->sparse;
		src[0] = coordinate_count(isa);
		src[1] = lod_count(isa);
		src[5] = isa->compare + isa->has_offset;
		break;
	case ISA_OP_IMAGE_STORE:
		src[0] = coordinate_count(isa);
		src[4] = 4;
		break;
	case ISA_OP_BLOCK_STORE:
		src[0] = isa->explicit ? coordinate_count(isa) : dim_is_array(isa->dim);
		break;
	default:
		break;
	}
}

unsigned insn_source_halves(const struct insn *insn, unsigned source)
{
	unsigned dest, src[ISA_MAX_SOURCES] = { 1, 1, 1, 1, 1, 1 };

	count_components(&insn->isa, &dest, src);
	return src[source] << insn->isa.src[source].size;
}

static void add_operand(struct insn *insn, struct register_set *set,
			const struct isa_operand *operand, unsigned components)
{
	unsigned end = operand->value + (components << operand->size);

	if (operand->file != ISA_REG || !components)
		return;

	insn->register_end = MAX(insn->register_end, end);
	for (unsigned half = operand->value; half < MIN(end, ISA_REGISTERS); half++)
		set->words[half / 64] |= BIT(half % 64);
}

void insn_find_registers(struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	unsigned dest = 1, src[ISA_MAX_SOURCES] = { 1, 1, 1, 1, 1, 1 };

	count_components(isa, &dest, src);
	add_operand(insn, &insn->writes, &isa->dest, dest);
	for (unsigned i = 0; i < ISA_MAX_SOURCES; i++)
		add_operand(insn, &insn->reads, &isa->src[i], src[i]);

	if (isa->op == ISA_OP_CALL || isa->op == ISA_OP_CALL_INDIRECT) {
		struct isa_operand link = isa_reg(2 * LINK_REGISTER, ISA_32);

		add_operand(insn, &insn->writes, &link, 1);
	}

	switch (isa->op) {
	case ISA_OP_CALL_INDIRECT:
	case ISA_OP_RET:
	case ISA_OP_IF_ICMP:
	case ISA_OP_IF_FCMP:
	case ISA_OP_ELSE_ICMP:
	case ISA_OP_ELSE_FCMP:
	case ISA_OP_WHILE_ICMP:
	case ISA_OP_WHILE_FCMP:
	case ISA_OP_POP_EXEC:
		insn->reads.words[0] |= 1; /* r0l */
		break;
	default:
		break;
	}
}
