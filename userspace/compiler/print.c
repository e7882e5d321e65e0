/* SPDX-License-Identifier: MIT */
/* The text form of the IR. Constants are written where they are used; docs/compiler.md has more. */
#include <inttypes.h>
#include <math.h>

#include "compiler/passes.h"

static void print_constant(const struct ir_instr *value, bool as_float, FILE *out)
{
	double number = ir_float_value(value);
	int64_t integer = sign_extend(value->imm, value->bits);

	if (as_float && isfinite(number) && ir_float_bits(number, value->bits) == value->imm)
		fprintf(out, number == rint(number) ? "%.1f" : "%#.9g", number);
	else if (value->bits > 1 && integer > INT16_MIN && integer <= UINT16_MAX)
		fprintf(out, "%" PRId64, integer);
	else
		fprintf(out, "%#" PRIx64, value->imm);
	if (value->bits != 32)
		fprintf(out, ":%u", value->bits);
}

static void print_operands(const struct ir_instr *instr, const uint32_t *names, FILE *out)
{
	const struct {
		const char *name;
		uint32_t value;
	} fields[] = {
		{ "base", instr->base },     { "range", instr->range }, { "mode", instr->mode },
		{ "format", instr->format }, { "mask", instr->mask },   { "flags", instr->flags },
	};
	unsigned count = 0;

	ir_foreach_source(src, instr)
		count = src - instr->src + 1;
	for (unsigned i = 0; i < count; i++) {
		fputs(i ? ", " : " ", out);
		if (!instr->src[i])
			fputc('_', out);
		else if (ir_is_const(instr->src[i]))
			print_constant(instr->src[i], ir_ops[instr->op].flags & IR_FLOAT, out);
		else
			fprintf(out, "%%%u", names[instr->src[i]->index]);
	}
	if (instr->op == IR_BREAK || instr->op == IR_SET_PHI)
		fprintf(out, " to=%%%u", names[instr->target->index]);
	for (unsigned i = 0; i < ARRAY_SIZE(fields); i++) {
		if (fields[i].value)
			fprintf(out, " %s=%u", fields[i].name, fields[i].value);
	}
}

static bool has_name(const struct ir_instr *instr)
{
	return (instr->bits && !ir_is_const(instr)) || instr->op == IR_LOOP ||
	       instr->op == IR_BLOCK;
}

void ir_print(struct ir_shader *shader, FILE *out)
{
	uint32_t *names = xcalloc(ir_number(shader) + 1, sizeof(*names));
	uint32_t count = 0;
	int depth = 0;

	ir_foreach(instr, shader) {
		if (has_name(instr))
			names[instr->index] = count++;
	}
	ir_foreach(instr, shader) {
		if (ir_is_const(instr))
			continue;
		depth -= instr->op == IR_END || instr->op == IR_ELSE;
		fprintf(out, "%*s", depth * 2, "");
		depth += ir_is_construct(instr) || instr->op == IR_ELSE;
		if (has_name(instr))
			fprintf(out, "%%%u = ", names[instr->index]);
		fputs(ir_ops[instr->op].name, out);
		if (instr->comps > 1)
			fprintf(out, ".%ux%u", instr->bits, instr->comps);
		else if (instr->bits && instr->bits != 32 &&
			 !(ir_ops[instr->op].flags & IR_BOOLEAN))
			fprintf(out, ".%u", instr->bits);
		print_operands(instr, names, out);
		fputc('\n', out);
	}
	free(names);
}
