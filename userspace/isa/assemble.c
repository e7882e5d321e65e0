// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <strings.h>

#include "isa/isa.h"
#include "util/alloc.h"

#define BLANKS " \t\r\f\v"
#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* A label's definition, or a jump to one. */
struct mark {
	char *label;
	size_t offset_B;
	unsigned line;
};

struct assembler {
	VEC(uint8_t) code;
	VEC(struct mark) labels, jumps;
	unsigned line;
};

static int mark_compare(const void *a, const void *b)
{
	return strcmp(((const struct mark *)a)->label, ((const struct mark *)b)->label);
}

static bool assemble_bytes(struct assembler *as, const char *digits, struct error *error)
{
	for (; *(digits += strspn(digits, BLANKS)); digits += 2) {
		char pair[] = { digits[0], digits[1], '\0' };

		if (!isxdigit((unsigned char)pair[0]) || !isxdigit((unsigned char)pair[1]))
			return error_set(error, ERROR_INPUT,
					 ISA_BYTES " takes pairs of hexadecimal digits");
		vec_push(&as->code, strtoul(pair, NULL, 16));
	}
	return true;
}

/* Leaves a distance of 0 in the place of a label. */
static void take_jump(struct assembler *as, char *line)
{
	char *distance = strcasestr(line, "distance=");
	char *label = distance ? strchr(distance, '=') + 1 : NULL;

	if (!label || !(isalpha((unsigned char)*label) || *label == '_'))
		return;

	int label_B = strspn(label, LABEL_CHARACTERS);

	vec_push(&as->jumps,
		 (struct mark){ xasprintf("%.*s", label_B, label), as->code.count, as->line });
	memset(label, ' ', label_B);
	*label = '0';
}

static bool assemble_line(struct assembler *as, char *line, struct error *error)
{
	struct isa_instr instr;
	char *comment = strstr(line, "//");

	if (comment)
		*comment = '\0';
	line[strcspn(line, "#")] = '\0';
	line += strspn(line, BLANKS);

	size_t word_B = strspn(line, LABEL_CHARACTERS);

	if (word_B && line[word_B] == ':') {
		line[word_B] = '\0';
		vec_push(&as->labels, (struct mark){ line, as->code.count, as->line });
		line += word_B + 1;
	}
	line += strspn(line, BLANKS);
	if (!*line)
		return true;
	if (!strncasecmp(line, ISA_BYTES, strlen(ISA_BYTES)))
		return assemble_bytes(as, line + strlen(ISA_BYTES), error);

	take_jump(as, line);
	if (!isa_parse(line, &instr, error))
		return false;

	vec_reserve(&as->code, as->code.count + ISA_MAX_SIZE_B);

	unsigned size_B = isa_encode(&instr, as->code.items + as->code.count);

	as->code.count += size_B;
	return size_B || error_set(error, ERROR_INPUT, "%s cannot take these operands and fields",
				   isa_op_name(instr.op));
}

static bool resolve_jumps(struct assembler *as, struct error *error)
{
	struct mark *labels = vec_reserve(&as->labels, 1);

	qsort(labels, as->labels.count, sizeof(*labels), mark_compare);
	for (size_t i = 1; i < as->labels.count; i++) {
		as->line = MAX(labels[i - 1].line, labels[i].line);
		if (!mark_compare(&labels[i - 1], &labels[i]))
			return error_set(error, ERROR_INPUT, "a second label '%s'",
					 labels[i].label);
	}

	vec_foreach(jump, &as->jumps) {
		const struct mark *target =
			bsearch(jump, labels, as->labels.count, sizeof(*labels), mark_compare);
		uint8_t *code = as->code.items + jump->offset_B;
		struct isa_instr instr;

		as->line = jump->line;
		if (!target)
			return error_set(error, ERROR_INPUT, "no label '%s'", jump->label);
		isa_decode(code, as->code.count - jump->offset_B, &instr);
		instr.distance = target->offset_B - jump->offset_B;
		isa_encode(&instr, code);
	}
	return true;
}

uint8_t *isa_assemble_at(const char *name, unsigned first_line, const char *text, size_t *size_B,
			 struct error *error)
{
	struct assembler as = { .line = first_line - 1 };
	char *copy = xasprintf("%s", text), *rest = copy;
	bool ok = true;

	vec_reserve(&as.code, 1);
	while (ok && rest) {
		as.line++;
		ok = assemble_line(&as, strsep(&rest, "\n"), error);
	}
	if (!ok || !resolve_jumps(&as, error)) {
		error_prefix(error, "%s:%u: ", name, as.line);
		vec_free(&as.code);
	}

	vec_foreach(jump, &as.jumps)
		free(jump->label);
	vec_free(&as.labels);
	vec_free(&as.jumps);
	free(copy);
	*size_B = as.code.count;
	return as.code.items;
}

uint8_t *isa_assemble(const char *name, const char *text, size_t *size_B, struct error *error)
{
	return isa_assemble_at(name, 1, text, size_B, error);
}
