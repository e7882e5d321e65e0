// SPDX-License-Identifier: MIT
#include "isa/table.h"

/* Wider fields without names are counts and offsets. */
#define WIDEST_FLAG_BITS 2

static void describe_operand(const struct isa_form *form, unsigned index,
			     const struct isa_operand *operand, isa_feature_fn *report,
			     void *context)
{
	static const char *const files[] = { "none", "reg", "uniform", "imm", "fimm" };
	static const char *const sizes[] = { "16", "32", "64" };
	bool sized = operand->file == ISA_REG || operand->file == ISA_UNIFORM;
	const char *features[] = {
		operand->abs ? "abs" : NULL,
		operand->neg ? "neg" : NULL,
		operand->sx ? "sx" : NULL,
	};
	char text[ISA_MAX_TEXT];
	int used = form->has_dest && index == 0 ?
			   sprintf(text, "%s dest=", form->name) :
			   sprintf(text, "%s src%u=", form->name, index - form->has_dest);

	sprintf(text + used, "%s%s", files[operand->file], sized ? sizes[operand->size] : "");
	report(context, text);
	for (unsigned i = 0; i < ARRAY_SIZE(features); i++) {
		if (features[i]) {
			sprintf(text + used, "%s", features[i]);
			report(context, text);
		}
	}
}

void isa_features(const struct isa_instr *instr, isa_feature_fn *report, void *context)
{
	const struct isa_form *form = &isa_forms[instr->op];
	char text[ISA_MAX_TEXT];

	sprintf(text, "%s%s", form->name, instr->unusual_length ? " unusual_length=1" : "");
	report(context, text);

	for (unsigned i = 0; i < form->operand_count; i++)
		describe_operand(form, i, isa_form_operand(form, instr, i), report, context);

	for (unsigned i = 0; i < form->field_count; i++) {
		const struct isa_field *field = &form->fields[i];
		uint32_t value = isa_field_get(field, instr);

		if (field->values)
			sprintf(text, "%s %s=%s", form->name, field->name,
				isa_field_value_name(field, value));
		else if (field->bit_count <= WIDEST_FLAG_BITS)
			sprintf(text, "%s %s=%u", form->name, field->name, value);
		else
			continue;
		report(context, text);
	}
}
