// SPDX-License-Identifier: MIT
#include "isa/table.h"

const char *isa_op_name(enum isa_op op)
{
	return isa_forms[op].name;
}

static void print_operand(FILE *out, const struct isa_operand *operand, unsigned signed_bits)
{
	float number = isa_fimm_value(operand->value);

	switch (operand->file) {
	case ISA_NONE:
		fputc('_', out);
		break;
	case ISA_IMM:
		if (signed_bits && operand->value >> (signed_bits - 1))
			fprintf(out, "-%u", (uint32_t)BIT(signed_bits) - operand->value);
		else
			fprintf(out, operand->value > UINT8_MAX ? "%#x" : "%u", operand->value);
		break;
	case ISA_FIMM:
		fprintf(out, number == (int)number ? "%.1f" : "%.7g", number);
		break;
	case ISA_REG:
	case ISA_UNIFORM:
		fprintf(out, "%s%c%u", operand->size == ISA_64 ? "d" : "",
			operand->file == ISA_REG ? 'r' : 'u', operand->value / 2);
		if (operand->size == ISA_16)
			fputc("lh"[operand->value % 2], out);
		break;
	}
	fprintf(out, "%s%s%s%s%s", operand->sx ? ".sx" : "", operand->abs ? ".abs" : "",
		operand->neg ? ".neg" : "", operand->cache ? ".cache" : "",
		operand->discard ? ".discard" : "");
}

static void print_instr(FILE *out, const struct isa_instr *instr)
{
	const struct isa_form *form = &isa_forms[instr->op];
	const char *separator = " ";

	fputs(form->name, out);
	if (instr->unusual_length)
		fputs(form->usually_long ? ".short" : ".long", out);

	for (unsigned i = 0; i < form->operand_count; i++, separator = ", ") {
		fputs(separator, out);
		print_operand(out, isa_form_operand(form, instr, i),
			      isa_signed_bits(&form->operands[i]));
	}

	for (const struct isa_field *f = form->fields; f && f < form->fields + form->field_count;
	     f++) {
		uint32_t value = isa_field_get(f, instr);
		const char *name = isa_field_value_name(f, value);

		if (name)
			fprintf(out, "%s%s=%s", separator, f->name, name);
		else if (value)
			fprintf(out, f->is_signed ? "%s%s=%d" : "%s%s=%u", separator, f->name,
				value);
		else
			continue;
		separator = ", ";
	}
}

const char *isa_print(const struct isa_instr *instr, char text[ISA_MAX_TEXT])
{
	FILE *out = fmemopen(text, ISA_MAX_TEXT, "w");

	if (!out)
		return isa_op_name(instr->op);
	print_instr(out, instr);
	fclose(out);
	return text;
}

bool isa_disassemble(const void *code, size_t size_B, FILE *out)
{
	const uint8_t *bytes = code;
	bool all_known = true;

	for (size_t at = 0; at < size_B;) {
		struct isa_instr instr;
		unsigned known_B = isa_decode(bytes + at, size_B - at, &instr);
		unsigned shown_B = known_B ?: MIN(2, size_B - at);

		fprintf(out, "%5zx: ", at);
		for (unsigned i = 0; i < shown_B; i++)
			fprintf(out, "%02x", bytes[at++]);
		fprintf(out, "%*s", 2 * (ISA_MAX_SIZE_B - shown_B) + 1, "");
		if (known_B)
			print_instr(out, &instr);
		fputs(known_B ? "\n" : "(unknown)\n", out);
		all_known &= known_B > 0;
	}
	return all_known;
}
