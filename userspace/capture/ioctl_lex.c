// SPDX-License-Identifier: MIT
#include "capture/ioctl_lex.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "util/clock.h"
#include "util/tree.h"

#define BLANKS " \t\f\v,;"
#define BYTES "bytes."
#define MAX_ERRNO 4095

static bool is_in_word(const char *c)
{
	return isalnum((unsigned char)*c) || (*c && strchr("_.+", *c)) ||
	       (*c == '-' && c[1] != '>');
}

/* Inside brackets, a statement goes on over the ends of lines. */
void lex_next(struct parser *parser)
{
	const char *at = parser->at;

	for (parser->line += parser->token == '\n';; at++, parser->line++) {
		at += strspn(at, BLANKS);
		at += *at == '#' ? strcspn(at, "\n") : 0;
		if (*at != '\n' || !parser->nesting)
			break;
	}

	size_t length = 0;

	while (is_in_word(at + length))
		length++;
	parser->token = length ? 'w' : *at == '-' ? '>' : *at == '>' ? '?' : *at;
	length = length ?: *at == '-' ? strlen("->") : *at != '\0';
	parser->nesting += parser->token == '[' || parser->token == '{';
	parser->nesting -= parser->nesting && (parser->token == ']' || parser->token == '}');
	free(parser->word);
	parser->word = strndup(at, length);
	parser->at = at + length;
}

bool lex_accept(struct parser *parser, char token)
{
	if (parser->token != token)
		return false;
	lex_next(parser);
	return true;
}

bool lex_accept_word(struct parser *parser, const char *word)
{
	return !strcasecmp(parser->word, word) && lex_accept(parser, 'w');
}

bool lex_unexpected(struct parser *parser, const char *wanted)
{
	if (!parser->token || parser->token == '\n')
		return error_set(parser->error, ERROR_INPUT, "expected %s, but the %s ends", wanted,
				 parser->token ? "line" : "file");
	if (!isprint((unsigned char)parser->token))
		return error_set(
			parser->error, ERROR_INPUT,
			"expected %s, but found the byte 0x%02x: outside comments, use plain ASCII",
			wanted, (unsigned char)parser->token);
	return error_set(parser->error, ERROR_INPUT, "expected %s, but found '%.60s'", wanted,
			 parser->word);
}

bool lex_expect(struct parser *parser, char token, const char *wanted)
{
	return lex_accept(parser, token) || lex_unexpected(parser, wanted);
}

static int compare_symbols(const void *a, const void *b)
{
	return strcasecmp(((const struct symbol *)a)->name, ((const struct symbol *)b)->name);
}

struct symbol *lex_symbol(const struct parser *parser, const char *name)
{
	return tree_find(&parser->symbols, &(struct symbol){ .name = (char *)name },
			 compare_symbols);
}

struct symbol *parser_define(struct parser *parser, const char *name, enum uapi_object object)
{
	struct symbol *symbol =
		lex_symbol(parser, name) ?:
					   tree_intern(&parser->symbols,
						       &(struct symbol){ .name = xasprintf("%s", name) },
						       sizeof(*symbol), compare_symbols);

	*symbol = (struct symbol){ .name = symbol->name, .object = object };
	return symbol;
}

bool lex_is_number(const struct parser *parser)
{
	return parser->token == 'w' && isdigit((unsigned char)parser->word[*parser->word == '-']);
}

/* Decimal or hex: a leading zero does not mean octal. A negative number is its two's complement. */
static bool lex_number(struct parser *parser, const struct uapi_field *field, uint64_t *value)
{
	bool is_negative = *parser->word == '-';
	const char *digits = parser->word + is_negative;
	uint64_t mask = BIT_MASK(8 * field->size_B);
	char *end;

	errno = 0;
	*value = strtoull(digits, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
	if (*end)
		return lex_unexpected(parser, "a whole number, in decimal or after 0x");
	if (errno || *value > (is_negative ? mask / 2 + 1 : mask))
		return error_set(parser->error, ERROR_INPUT, "%.60s does not fit in %u bits",
				 parser->word, 8 * field->size_B);
	*value = (is_negative ? -*value : *value) & mask;
	return lex_accept(parser, 'w');
}

static bool lex_name(struct parser *parser, const struct uapi_field *field, uint64_t *value)
{
	char wanted[256] = "a number";

	for (const struct uapi_name *name = field->names; name && name->name; name++) {
		*value = name->value;
		if (lex_accept_word(parser, name->name))
			return true;
		snprintf(wanted + strlen(wanted), sizeof(wanted) - strlen(wanted), "%s %s",
			 name[1].name ? "," : " or", name->name);
	}
	return lex_unexpected(parser, wanted);
}

static bool lex_handle(struct parser *parser, const struct uapi_field *field, uint64_t *value)
{
	static const char *const kinds[UAPI_OBJECTS] = {
		[UAPI_FILE] = "a file",    [UAPI_FD] = "a descriptor",
		[UAPI_VM] = "a VM",        [UAPI_BO] = "a buffer",
		[UAPI_QUEUE] = "a queue",  [UAPI_STAMPS] = "a timestamp object",
		[UAPI_SYNC] = "a syncobj",
	};
	const struct symbol *symbol = lex_symbol(parser, parser->word);

	if (parser->token != 'w')
		return lex_unexpected(parser, "a name or a number");
	if (!symbol)
		return error_set(parser->error, ERROR_INPUT,
				 "no earlier line has given the name '%.60s'", parser->word);
	if (symbol->object != field->object)
		return error_set(parser->error, ERROR_INPUT, "%.60s is %s, not %s", symbol->name,
				 kinds[symbol->object], kinds[field->object]);
	*value = symbol->value;
	return lex_accept(parser, 'w');
}

static bool lex_deadline(struct parser *parser, uint64_t *value)
{
	char *end = parser->word;
	uint64_t count =
		*end == '+' && isdigit((unsigned char)end[1]) ? strtoull(end, &end, 10) : 0;
	uint64_t unit_ns = !strcasecmp(end, "ms") ? NS_PER_MS :
			   !strcasecmp(end, "s")  ? NS_PER_S :
						    0;

	*value = INT64_MAX;
	if (lex_accept_word(parser, "FOREVER"))
		return true;
	if (!unit_ns || end == parser->word)
		return lex_unexpected(parser, "a time such as +500ms, +2s or FOREVER");
	if (count < (INT64_MAX - parser->now_ns) / unit_ns)
		*value = parser->now_ns + count * unit_ns;
	return lex_accept(parser, 'w');
}

bool lex_value(struct parser *parser, const struct uapi_field *field, uint64_t *value)
{
	*value = 0;
	do {
		uint64_t part = 0;

		if (!(lex_is_number(parser)        ? lex_number(parser, field, &part) :
		      field->kind == UAPI_HANDLE   ? lex_handle(parser, field, &part) :
		      field->kind == UAPI_DEADLINE ? lex_deadline(parser, &part) :
						     lex_name(parser, field, &part)))
			return false;
		*value |= part;
	} while (field->kind == UAPI_FLAGS && lex_accept(parser, '|'));
	return true;
}

bool lex_errno(struct parser *parser, unsigned *error)
{
	for (*error = 1; *error <= MAX_ERRNO; ++*error) {
		if (lex_accept_word(parser, errno_name(*error)))
			return true;
	}
	*error = ENOTSUP;
	return lex_accept_word(parser, "ENOTSUP") ||
	       lex_unexpected(parser, "an errno such as EINVAL, or a result as FIELD=VALUE");
}

bool lex_has_bytes(const struct parser *parser)
{
	return !strncasecmp(parser->word, BYTES, strlen(BYTES));
}

bool lex_check_list_size(struct parser *parser, size_t size_B)
{
	return size_B <= UAPI_MAX_ARRAY_B ||
	       error_set(parser->error, ERROR_INPUT, "a list has more than the limit of %u bytes",
			 UAPI_MAX_ARRAY_B);
}

bool lex_bytes(struct parser *parser, byte_list *bytes)
{
	if (!lex_check_list_size(parser, strlen(parser->word + strlen(BYTES)) / 2))
		return false;
	for (const char *at = parser->word + strlen(BYTES); *at; at += 2) {
		if (!isxdigit((unsigned char)at[0]) || !isxdigit((unsigned char)at[1]))
			return lex_unexpected(parser, "two hex digits for each byte");
		vec_push(bytes, strtoul((char[]){ at[0], at[1], '\0' }, NULL, 16));
	}
	return lex_accept(parser, 'w');
}
