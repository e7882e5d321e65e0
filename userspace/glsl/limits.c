// SPDX-License-Identifier: MIT
/* Refuses the shaders on which glslang would take time or memory out of all proportion. */
#include <search.h>

#include "glsl/private.h"

#define MAX_SOURCES 64
#define MAX_TEXT_B (2 << 20)
#define MAX_TOKENS (1 << 20)
#define MAX_STEPS (UINT64_C(4) * MAX_TOKENS)
#define MAX_MACRO_DEPTH 256
#define MAX_MACRO_PARAMETERS 64
#define MAX_MEMBERS 65536

/* glslang recurses once for each operator of a chain, and does not watch its stack. */
#define MAX_OPERATORS 4096

/* A macro or a struct. */
struct definition {
	const struct token *name;
	const struct token *parameters; /* NULL unless it takes any, or an empty list */
	const struct token *body, *end;
	uint64_t members;
	bool expanding;
};

struct counter {
	void *definitions; /* a tree */
	uint64_t steps;
	unsigned depth;
};

/* How many tokens each argument of the macro being expanded has become. */
struct arguments {
	const struct definition *macro;
	uint64_t sizes[MAX_MACRO_PARAMETERS];
};

static int compare_tokens(const struct token *a, const struct token *b)
{
	return a->length != b->length ? (int)a->length - (int)b->length :
					memcmp(a->text, b->text, a->length);
}

static int compare_names(const void *a, const void *b)
{
	return compare_tokens(((const struct definition *)a)->name,
			      ((const struct definition *)b)->name);
}

static struct definition *find(struct counter *c, const struct token *name)
{
	struct definition **found =
		tfind(&(struct definition){ .name = name }, &c->definitions, compare_names);

	return found ? *found : NULL;
}

static struct definition *define(struct counter *c, const struct token *name)
{
	struct definition *definition = find(c, name);

	if (!definition) {
		definition = xcalloc(1, sizeof(*definition));
		definition->name = name;
		if (!tsearch(definition, &c->definitions, compare_names))
			abort();
	}
	return definition;
}

/* Gives the directive's last token. Conditions are ignored, so the latest definition counts. */
static const struct token *read_directive(struct counter *c, const struct token *hash)
{
	const struct token *end = hash + 1;

	while (end->in_directive && !end->starts_line)
		end++;
	if (end - hash < 3 || !token_is(hash + 1, "define"))
		return end - 1;

	const struct token *name = hash + 2, *body = name + 1, *parameters = NULL;

	if (body < end && token_is(body, "(") && body->text == name->text + name->length) {
		for (parameters = body + 1; body < end && !token_is(body - 1, ")");)
			body++;
	}
	*define(c, name) = (struct definition){ name, parameters, body, end, 0, false };
	return end - 1;
}

static uint64_t size_of_word(const struct arguments *given, const struct token *word)
{
	const struct token *first = given ? given->macro->parameters : NULL;

	for (size_t i = 0; first && first + 2 * i < given->macro->body && i < MAX_MACRO_PARAMETERS;
	     i++) {
		if (!compare_tokens(first + 2 * i, word))
			return MAX(given->sizes[i], 1);
	}
	return 1;
}

static uint64_t expanded_size(struct counter *c, const struct token *token, const struct token *end,
			      const struct arguments *given);

/* Gives the closing parenthesis. */
static const struct token *read_arguments(struct counter *c, const struct token *open,
					  const struct token *end, const struct arguments *given,
					  struct arguments *read)
{
	const struct token *start = open + 1, *token = start;

	for (unsigned depth = 1, count = 0; token < end && c->steps++ <= MAX_STEPS; token++) {
		depth += token_is(token, "(") - token_is(token, ")");
		if (!depth || (depth == 1 && token_is(token, ","))) {
			read->sizes[count++ % MAX_MACRO_PARAMETERS] =
				expanded_size(c, start, token, given);
			start = token + 1;
		}
		if (!depth)
			break;
	}
	return token;
}

/* The count stops a little past MAX_TOKENS. */
static uint64_t expanded_size(struct counter *c, const struct token *token, const struct token *end,
			      const struct arguments *given)
{
	uint64_t size = ++c->depth > MAX_MACRO_DEPTH ? MAX_TOKENS + 1 : 0;

	for (; token < end && size <= MAX_TOKENS; token++) {
		struct definition *macro = find(c, token);

		if (c->steps++ > MAX_STEPS) {
			size = MAX_TOKENS + 1;
		} else if (c->depth == 1 && token_is(token, "#")) {
			token = read_directive(c, token);
		} else if (!macro || macro->expanding ||
			   (macro->parameters && !token_is(token + 1, "("))) {
			size += size_of_word(given, token);
		} else {
			struct arguments read = { .macro = macro };

			if (macro->parameters)
				token = read_arguments(c, token + 1, end, given, &read);
			macro->expanding = true;
			size += expanded_size(c, macro->body, macro->end, &read);
			macro->expanding = false;
		}
	}
	c->depth--;
	return size;
}

static bool expands_too_far(const char *text)
{
	tokens list = tokens_read(text);
	struct counter c = { 0 };
	uint64_t size = expanded_size(&c, list.items, list.items + list.count - 1, NULL);

	tdestroy(c.definitions, free);
	vec_free(&list);
	return size > MAX_TOKENS;
}

bool glsl_check_sources(const struct glsl_source *sources, size_t count, struct error *error)
{
	size_t total_B = 0;

	for (const struct glsl_source *s = sources; s < sources + count; s++) {
		total_B += strlen(s->text);
		if (s - sources == MAX_SOURCES || total_B > MAX_TEXT_B)
			return error_set(
				error, ERROR_INPUT,
				"%s:%u: the limit of a program is %u shaders and %u bytes of GLSL",
				s->path, s->first_line, MAX_SOURCES, MAX_TEXT_B);
		if (expands_too_far(s->text))
			return error_set(
				error, ERROR_INPUT,
				"%s:%u: the limit of a shader is %u tokens once its macros are expanded, %u deep",
				s->path, s->first_line, MAX_TOKENS, MAX_MACRO_DEPTH);
	}
	return true;
}

/* glslang walks a struct's members anew for each time that it is a member itself. */
static uint64_t most_members(const tokens *list)
{
	struct counter c = { 0 };
	uint64_t most = 0;

	for (const struct token *token = list->items; token->length && most <= MAX_MEMBERS;
	     token++) {
		if (!token_is(token, "struct") || !token[1].length || !token_is(token + 2, "{"))
			continue;

		const struct token *name = token + 1;
		uint64_t members = 0, each = 1;

		for (token += 2; token[1].length && !token_is(token, "}"); token++) {
			const struct definition *type = find(&c, token);

			each = type ? type->members : token_is(token - 1, ";") ? 1 : each;
			members += token_is(token, ",") || token_is(token, ";") ? each : 0;
		}
		define(&c, name)->members = members;
		most = MAX(most, members);
	}
	tdestroy(c.definitions, free);
	return most;
}

bool glsl_check_preprocessed(const struct glsl_source *source, const char *text,
			     struct error *error)
{
	tokens list = tokens_read(text);
	unsigned operators = tokens_most_operators(&list);
	uint64_t members = most_members(&list);

	vec_free(&list);
	if (members > MAX_MEMBERS)
		return error_set(
			error, ERROR_INPUT,
			"%s:%u: the limit of a struct is %u members, with those of the structs in it",
			source->path, source->first_line, MAX_MEMBERS);
	return operators <= MAX_OPERATORS ||
	       error_set(error, ERROR_INPUT,
			 "%s:%u: a statement of this shader has %u operators; the limit is %u",
			 source->path, source->first_line, operators, MAX_OPERATORS);
}
