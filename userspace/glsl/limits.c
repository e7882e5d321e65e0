// SPDX-License-Identifier: MIT
/* Refuses the shaders on which glslang would take time or memory out of all proportion. */
#include <ctype.h>

#include "glsl/private.h"
#include "util/tree.h"

#define MAX_SOURCES 64
#define MAX_TEXT_B (2 << 20)
#define MAX_TOKENS (1 << 20)
#define MAX_STEPS (UINT64_C(4) * MAX_TOKENS)
#define MAX_MACRO_DEPTH 256
#define MAX_MACRO_PARAMETERS 64
#define MAX_MEMBERS 65536

/* What is counted once the macros are expanded. */
enum tally {
	OPERATORS,
	BRANCHES,
	CASES,
	NUMBERS,
	CONSTANTS,
	TYPES,
	OWN_MEMBERS,
	FUNCTIONS,
	CALLS,
	TALLIES
};

static const struct {
	unsigned most;
	const char *whole, *parts;
} limits[TALLIES] = {
	/* glslang recurses once for each of these, and does not watch its stack. */
	[OPERATORS] = { 4096, "a statement of this shader", "operators" },
	[BRANCHES] = { 16384, "a function of this shader", "branches, with two for each loop" },

	/* It compares each of these with all the others. */
	[CASES] = { 4096, "a switch of this shader", "cases" },
	[NUMBERS] = { 16384, "this shader", "different numbers" },
	[CONSTANTS] = { 16384, "this shader", "different vectors and expressions made of numbers" },
	[TYPES] = { 4096, "this shader", "different types of struct, block and array" },
	[OWN_MEMBERS] = { 4096, "a struct or block of this shader", "members" },
	[FUNCTIONS] = { 4096, "this shader", "functions" },
	[CALLS] = { 4096, "this shader", "different pairs of a function and one that it calls" },
};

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

static int compare_names(const void *a, const void *b)
{
	return token_compare(((const struct definition *)a)->name,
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
			out_of_memory();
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
		if (!token_compare(first + 2 * i, word))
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

/* A piece of text, which counts once for its tally in each scope. */
struct sighting {
	enum tally tally;
	size_t scope;
	struct token text;
};

/* An open brace. */
struct brace {
	bool is_type;
	size_t count; /* of its cases or members */
};

struct census {
	size_t most[TALLIES];
	void *seen; /* a tree of sightings */
	VEC(struct brace) braces;
	size_t branches; /* of the function so far */
};

static int compare_sightings(const void *a, const void *b)
{
	const struct sighting *x = a, *y = b;

	return COMPARE(x->tally, y->tally)         ?:
		       COMPARE(x->scope, y->scope) ?:
						     token_compare(&x->text, &y->text);
}

static bool has_seen(struct census *c, enum tally tally, const struct token *token)
{
	return tree_find(&c->seen, &(struct sighting){ tally, 0, *token }, compare_sightings);
}

/* True if the text from `first` to `last` is new. */
static bool see(struct census *c, enum tally tally, size_t scope, const struct token *first,
		const struct token *last)
{
	struct sighting sighting = { tally,
				     scope,
				     { .text = first->text,
				       .length = last->text + last->length - first->text } };

	if (tree_find(&c->seen, &sighting, compare_sightings))
		return false;
	tree_intern(&c->seen, &sighting, sizeof(sighting), compare_sightings);
	return true;
}

static bool is_digits(const struct token *token)
{
	return isdigit((unsigned char)*token->text);
}

/* The lexer cuts 1.5e-3 into five tokens. */
static const struct token *end_of_number(const struct token *last)
{
	for (; last[1].length && last[1].text == last->text + last->length; last++) {
		bool signs_exponent = strchr("+-", *last[1].text) && strchr("eE", last[1].text[-1]);

		if (!is_digits(last + 1) && !token_is_name(last + 1) && *last[1].text != '.' &&
		    !signs_exponent)
			break;
	}
	return last;
}

/* Numbers with only punctuation between them may be folded into one more constant. */
static void count_constants(struct census *c, const tokens *list)
{
	const struct token *first = NULL, *last = NULL;
	bool several = false;

	for (const struct token *token = list->items; token < list->items + list->count; token++) {
		if (is_digits(token) && !token->in_directive) {
			last = end_of_number(token);
			c->most[NUMBERS] += see(c, NUMBERS, 0, token, last);
			several = first;
			first = first ?: token;
			token = last;
		} else if (token_is_name(token) || strchr(";:", *token->text)) {
			c->most[CONSTANTS] += several && see(c, CONSTANTS, 0, first, last);
			first = NULL;
			several = false;
		}
	}
}

static void open_brace(struct census *c, const struct token *token)
{
	bool is_function = !c->braces.count && token_is(token - 1, ")");
	bool is_type = token_is_name(token - 1) && !token_is(token - 1, "else") &&
		       !token_is(token - 1, "do");

	vec_push(&c->braces, (struct brace){ is_type, 0 });
	c->most[TYPES] += is_type;
	c->most[FUNCTIONS] += is_function;
	c->branches = is_function ? 0 : c->branches;
}

static unsigned branches_of(const struct token *token)
{
	if (token_is(token, "for") || token_is(token, "while"))
		return 2;
	if (token_is(token, "&") || token_is(token, "|"))
		return *token[1].text == *token->text;
	return token_is(token, "if") || token_is(token, "?") || token_is(token, "switch") ||
	       token_is(token, "case");
}

/* `token` is neither the first of the list nor the last. */
static void count_token(struct census *c, const struct token *token)
{
	struct brace *inner = c->braces.count ? &c->braces.items[c->braces.count - 1] : NULL;

	c->branches += branches_of(token);
	c->most[BRANCHES] = MAX(c->most[BRANCHES], c->branches);
	if (token_is(token, "{")) {
		open_brace(c, token);
	} else if (inner && token_is(token, "}")) {
		c->braces.count--;
	} else if (inner && (inner->is_type ? strchr(",;", *token->text) != NULL :
					      token_is(token, "case"))) {
		size_t *most = &c->most[inner->is_type ? OWN_MEMBERS : CASES];

		inner->count++;
		*most = MAX(*most, inner->count);
	} else if (token_is_name(token) && token_is(token + 1, "(")) {
		/* After a type, it is a declaration. */
		if (!inner && (token_is_name(token - 1) || token_is(token - 1, "]")))
			see(c, FUNCTIONS, 0, token, token);
		else if (has_seen(c, FUNCTIONS, token))
			c->most[CALLS] += see(c, CALLS, c->most[FUNCTIONS], token, token);
	} else if (token_is_name(token - 1) && token_is_name(token) && token_is(token + 1, "[") &&
		   is_digits(token + 2) && !token_is(token - 1, "return") &&
		   !token_is(token - 1, "else")) {
		c->most[TYPES] += see(c, TYPES, 0, token + 2, token + 2);
	}
}

bool glsl_check_preprocessed(const struct glsl_source *source, const char *text,
			     struct error *error)
{
	tokens list = tokens_read(text);
	struct census c = { .most[OPERATORS] = tokens_most_operators(&list) };
	uint64_t members = most_members(&list);

	count_constants(&c, &list);
	for (size_t i = 1; i + 1 < list.count; i++)
		count_token(&c, &list.items[i]);
	tdestroy(c.seen, free);
	vec_free(&c.braces);
	vec_free(&list);
	if (members > MAX_MEMBERS)
		return error_set(
			error, ERROR_INPUT,
			"%s:%u: the limit of a struct is %u members, with those of the structs in it",
			source->path, source->first_line, MAX_MEMBERS);
	for (unsigned i = 0; i < TALLIES; i++) {
		if (c.most[i] > limits[i].most)
			return error_set(error, ERROR_INPUT,
					 "%s:%u: %s has %zu %s; the limit is %u", source->path,
					 source->first_line, limits[i].whole, c.most[i],
					 limits[i].parts, limits[i].most);
	}
	return true;
}
