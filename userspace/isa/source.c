// SPDX-License-Identifier: MIT
/* Disassembly that the assembler takes back. */
#include "isa/isa.h"
#include "util/alloc.h"

#define UNKNOWN_STEP_B 2
#define COMMENT_COLUMN 64

enum {
	STARTS_LINE = 1 << 0,
	IS_TARGET = 1 << 1,
};

static unsigned step_B(unsigned known_B, size_t left_B)
{
	return known_B ?: MIN(UNKNOWN_STEP_B, left_B);
}

/* One byte of marks for each offset, the end included. */
static uint8_t *find_marks(const uint8_t *code, size_t size_B)
{
	uint8_t *marks = xcalloc(size_B + 1, 1);

	for (size_t at = 0; at < size_B;) {
		struct isa_instr instr;
		unsigned known_B = isa_decode(code + at, size_B - at, &instr);
		size_t target = known_B ? at + (int32_t)instr.distance : at;

		marks[at] |= STARTS_LINE;
		if (target != at && target <= size_B)
			marks[target] |= IS_TARGET;
		at += step_B(known_B, size_B - at);
	}
	marks[size_B] |= STARTS_LINE;
	return marks;
}

static int write_instruction(FILE *out, const struct isa_instr *instr, size_t at,
			     const uint8_t *marks, size_t size_B)
{
	size_t target = at + (int32_t)instr->distance;
	char text[ISA_MAX_TEXT];
	const char *line = isa_print(instr, text), *distance = strstr(line, "distance=");

	if (!distance || target > size_B || !(marks[target] & STARTS_LINE))
		return fprintf(out, "%s", line);
	return fprintf(out, "%.*sdistance=at_%zx%s", (int)(distance - line), line, target,
		       strchrnul(distance, ','));
}

static int write_bytes(FILE *out, const uint8_t *bytes, unsigned size_B)
{
	for (unsigned i = 0; i < size_B; i++)
		fprintf(out, "%02x", bytes[i]);
	return 2 * size_B;
}

size_t isa_write_source(const void *code, size_t size_B, FILE *out)
{
	const uint8_t *bytes = code;
	uint8_t *marks = find_marks(bytes, size_B);
	size_t first_unknown = size_B;

	for (size_t at = 0;;) {
		if (marks[at] & IS_TARGET)
			fprintf(out, "at_%zx:\n", at);
		if (at == size_B)
			break;

		struct isa_instr instr;
		unsigned known_B = isa_decode(bytes + at, size_B - at, &instr);
		unsigned line_B = step_B(known_B, size_B - at);
		int column = fprintf(out, "    ");

		if (known_B) {
			column += write_instruction(out, &instr, at, marks, size_B);
		} else {
			column += fprintf(out, ISA_BYTES " ");
			column += write_bytes(out, bytes + at, line_B);
			first_unknown = MIN(first_unknown, at);
		}
		fprintf(out, "%*s # %4zx: ", MAX(COMMENT_COLUMN - column, 0), "", at);
		write_bytes(out, bytes + at, line_B);
		fputc('\n', out);
		at += line_B;
	}
	free(marks);
	return first_unknown;
}
