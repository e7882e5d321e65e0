// SPDX-License-Identifier: MIT
#include "glsl/token.h"

#include <ctype.h>

static const char *skip_blanks(const char *at, bool *new_line)
{
	for (;;) {
		if (!strncmp(at, "//", 2)) {
			at = strchrnul(at, '\n');
		} else if (!strncmp(at, "/*", 2)) {
			const char *end = strstr(at + 2, "*/");

			at = end ? end + 2 : at + strlen(at);
		} else if (!strncmp(at, "\\\n", 2)) {
			at += 2;
		} else if (isspace((unsigned char)*at)) {
			*new_line |= *at++ == '\n';
		} else {
			return at;
		}
	}
}

tokens tokens_read(const char *text)
{
	bool in_directive = false;
	tokens list = { 0 };
	unsigned length;

	do {
		bool new_line = false;

		text = skip_blanks(text, &new_line);
		in_directive &= !new_line;
		for (length = 0; isalnum((unsigned char)text[length]) || text[length] == '_';)
			length++;
		length += !length && *text;
		in_directive |= *text == '#';
		vec_push(&list,
			 (struct token){ text, length, in_directive && length, new_line, NULL });
		text += length;
	} while (length);
	return list;
}

bool token_is(const struct token *token, const char *word)
{
	return *token->text == *word && !strncmp(token->text, word, token->length) &&
	       !word[token->length];
}

bool token_is_name(const struct token *token)
{
	return isalpha((unsigned char)*token->text) || *token->text == '_';
}

int token_compare(const struct token *a, const struct token *b)
{
	return a->length != b->length ? (int)a->length - (int)b->length :
					memcmp(a->text, b->text, a->length);
}

char *tokens_write(const tokens *list, const char *text)
{
	size_t size_B = strlen(text) + 1;

	vec_foreach(token, list)
		size_B += token->replacement ? strlen(token->replacement) : 0;

	char *result = xcalloc(size_B, 1), *to = result;

	vec_foreach(token, list) {
		to = mempcpy(to, text, token->text - text);
		to = token->replacement ? stpcpy(to, token->replacement) :
					  mempcpy(to, token->text, token->length);
		text = token->text + token->length;
	}
	return result;
}

struct token *tokens_drop_declaration(tokens *list, struct token *token)
{
	unsigned depth = 0;

	while (token > list->items && !token[-1].in_directive && !strchr(";{}", *token[-1].text))
		token--;
	for (; token[1].length && (depth || !token_is(token, ";")); token++) {
		depth += token_is(token, "{") - token_is(token, "}");
		token->replacement = "";
	}
	token->replacement = "";
	return token;
}

unsigned tokens_most_operators(const tokens *list)
{
	VEC(bool) in_list = { 0 }; /* for each open bracket */
	unsigned most = 0, count = 0;
	bool after_operand = false, after_number = false;

	vec_foreach(token, list) {
		char first = *token->text;

		if (first == ';')
			count = 0;
		else if (first == '(' || first == '{')
			vec_push(&in_list, first == '(' ? after_operand :
							  token > list->items &&
								  strchr("=,{", *token[-1].text));
		else if (first == ')' || first == '}')
			in_list.count -= in_list.count != 0;
		else if (first == ',')
			count += !in_list.count || !in_list.items[in_list.count - 1];
		else if (first && after_operand &&
			 strchr(after_number ? "+-*/%&|^<>=!" : "+-*/%&|^<>=!.[", first))
			count++;

		most = MAX(most, count);
		after_number = isdigit((unsigned char)first) || (after_number && first == '.');
		after_operand = after_number || isalpha((unsigned char)first) ||
				(first && strchr("_)]", first));
	}
	vec_free(&in_list);
	return most;
}
