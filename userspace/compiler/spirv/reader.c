/* SPDX-License-Identifier: MIT */
/* Checked access to a module's words and IDs. */
#include "compiler/spirv/reader.h"

#include <stdarg.h>

#define MAX_ALLOCATED_B (256u << 20)
#define MAX_STEPS (32 * IR_MAX_INSTRUCTIONS)
#define SCALARS_PER_STEP 64

void spv_invalid(struct spv_reader *r, const char *format, ...)
{
	char cause[256];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	error_set(r->error, ERROR_INPUT, "invalid SPIR-V at word %zu: %s", r->position, cause);
	longjmp(r->failed, 1);
}

void spv_unsupported(struct spv_reader *r, const char *format, ...)
{
	char need[256];
	va_list args;

	va_start(args, format);
	vsnprintf(need, sizeof(need), format, args);
	va_end(args);
	error_set(r->error, ERROR_UNSUPPORTED, "the compiler does not support %s", need);
	longjmp(r->failed, 1);
}

/* Zeroed, and freed with the reader. */
void *spv_alloc(struct spv_reader *r, size_t count, size_t size_B)
{
	r->allocated_B += count * size_B;
	if (r->allocated_B > MAX_ALLOCATED_B)
		spv_unsupported(r, "a shader that takes %u MiB to read", MAX_ALLOCATED_B >> 20);
	return *vec_push(&r->allocations, xcalloc(count + 1, size_B));
}

char *spv_format(struct spv_reader *r, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	size_t size_B = vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);

	char *text = spv_alloc(r, size_B, 1);

	va_start(args, format);
	vsnprintf(text, size_B, format, args);
	va_end(args);
	return text;
}

/* Called for each unit of work, since inlining and large types multiply a small module. */
void spv_count_step(struct spv_reader *r)
{
	if (++r->steps > MAX_STEPS || (r->shader && r->shader->allocated > IR_MAX_INSTRUCTIONS))
		spv_unsupported(r, "more than %u operations in a shader", IR_MAX_INSTRUCTIONS);
}

struct spv_instr spv_next(struct spv_reader *r, size_t *position)
{
	r->position = *position;
	spv_count_step(r);
	if (*position >= r->word_count)
		spv_invalid(r, "the module ends early");

	const uint32_t *first = &r->words[*position];
	unsigned size = *first >> SpvWordCountShift;

	if (!size || size > r->word_count - *position)
		spv_invalid(r, "an instruction of %u words does not fit", size);
	*position += size;
	return (struct spv_instr){ *first & SpvOpCodeMask, first + 1, size - 1 };
}

uint32_t spv_word(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	if (operand >= in->count)
		spv_invalid(r, "opcode %u has too few operands", in->op);
	return in->words[operand];
}

const char *spv_string(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	if (operand >= in->count ||
	    !memchr(&in->words[operand], 0, (in->count - operand) * SPV_WORD_B))
		spv_invalid(r, "a string has no end");
	return (const char *)&in->words[operand];
}

struct spv_id *spv_id(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	uint32_t id = spv_word(r, in, operand);

	if (id >= r->id_count)
		spv_invalid(r, "%%%u is past the module's bound", id);
	return &r->ids[id];
}

const struct spv_notes *spv_notes(const struct spv_id *id)
{
	static const struct spv_notes none = { .name = "" };

	return id && id->notes ? id->notes : &none;
}

const struct spv_type *spv_type(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	const struct spv_type *type = spv_id(r, in, operand)->type;

	if (!type)
		spv_invalid(r, "%%%u is not a type", in->words[operand]);
	return type;
}

struct spv_value spv_any_value(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	struct spv_value *value = &spv_id(r, in, operand)->value;

	if (!value->type)
		spv_invalid(r, "%%%u is not a value", in->words[operand]);
	if (value->unplaced) {
		unsigned *size_B = &r->shader->info.local_size_B;
		const struct spv_type *type = value->pointer->type;

		value->pointer->dynamic->imm = ALIGN_UP(*size_B, type->align_B);
		*size_B = value->pointer->dynamic->imm + type->size_B;
		value->unplaced = false;
		if (*size_B > COMPILER_MAX_LOCAL_B)
			spv_unsupported(r, "more than %u bytes of workgroup memory",
					COMPILER_MAX_LOCAL_B);
	}
	return *value;
}

struct spv_value spv_value(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	struct spv_value value = spv_any_value(r, in, operand);

	r->steps += value.type->scalars / SCALARS_PER_STEP;
	spv_count_step(r);
	if (!value.comps && value.pointer)
		spv_unsupported(r, "variable pointers (%%%u)", in->words[operand]);
	for (uint32_t i = 0; i == 0 || i < value.type->scalars; i++) {
		if (!value.comps || (value.type->scalars && !value.comps[i]))
			spv_invalid(r, "%%%u has no value here", in->words[operand]);
	}
	return value;
}

ir_value spv_comp(struct spv_reader *r, const struct spv_instr *in, unsigned operand, unsigned comp)
{
	struct spv_value value = spv_value(r, in, operand);

	if (!value.type->bits || (value.type->scalars > 1 && comp >= value.type->scalars))
		spv_invalid(r, "%%%u has the wrong type", in->words[operand]);
	return value.comps[value.type->scalars > 1 ? comp : 0];
}

uint32_t spv_constant(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	ir_value value = spv_comp(r, in, operand, 0);

	if (!ir_is_const(value))
		spv_unsupported(r, "a size or scope that is computed (%%%u)", in->words[operand]);
	return MIN(value->imm, UINT32_MAX);
}

struct spv_value spv_result(struct spv_reader *r, const struct spv_instr *in)
{
	const struct spv_type *type = spv_type(r, in, 0);

	if (type->scalars > SPV_MAX_SCALARS)
		spv_unsupported(r, "a value of more than %u scalars", SPV_MAX_SCALARS);
	return spv_id(r, in, 1)->value =
		       (struct spv_value){ .type = type,
					   .comps = spv_alloc(r, type->scalars, sizeof(ir_value)) };
}

void spv_scalar_result(struct spv_reader *r, const struct spv_instr *in, ir_value value)
{
	struct spv_value result = spv_result(r, in);

	if (result.type->scalars != 1 || result.type->bits != value->bits)
		spv_invalid(r, "the result has the wrong type");
	result.comps[0] = value;
}
