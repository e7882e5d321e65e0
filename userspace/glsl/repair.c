// SPDX-License-Identifier: MIT
/* Rewrites valid GLSL that glslang would refuse or misread into a form that it gets right. */
#include <ctype.h>
#include <float.h>
#include <stdio.h>

#include "glsl/private.h"

#define KEYWORD(word, version)                                                                     \
	{                                                                                          \
#word, "legacy_" #word, version                                                    \
	}
#define MATRICES(n) KEYWORD(mat##n##x2, 120), KEYWORD(mat##n##x3, 120), KEYWORD(mat##n##x4, 120)

/* Each with the version that reserved it. */
static const struct keyword {
	const char *word, *to;
	unsigned version;
} keywords[] = {
	MATRICES(2),
	MATRICES(3),
	MATRICES(4),
	KEYWORD(lowp, 120),
	KEYWORD(mediump, 120),
	KEYWORD(highp, 120),
	KEYWORD(precision, 120),
	KEYWORD(centroid, 120),
	KEYWORD(flat, 130),
	KEYWORD(smooth, 130),
	KEYWORD(uint, 130),
	KEYWORD(layout, 140),
	KEYWORD(precise, 400),
	KEYWORD(subroutine, 400),
	KEYWORD(coherent, 420),
	KEYWORD(restrict, 420),
	KEYWORD(shared, 430),
};

static void rename_keyword(tokens *list, const struct keyword *keyword)
{
	bool is_a_name = false;

	vec_foreach(token, list)
		is_a_name |= token_is(token, keyword->word) &&
			     (token_is(token + 1, "=") || token_is(token + 1, ";"));
	vec_foreach(token, list) {
		if (is_a_name && token_is(token, keyword->word))
			token->replacement = keyword->to;
	}
}

/* glslang 12 lets what a loop's one statement declares reach the `while`. */
static void brace_do_body(struct token *keyword)
{
	static const char *const nesting[] = { "{", "if", "for", "while", "do", "switch" };
	struct token *end = keyword + 1;

	for (size_t i = 0; i < ARRAY_SIZE(nesting); i++) {
		if (token_is(end, nesting[i]))
			return;
	}
	while (end->length && !end->in_directive && !token_is(end, ";") && !token_is(end, "do"))
		end++;
	if (token_is(end, ";") && token_is(end + 1, "while")) {
		keyword->replacement = "do {";
		end->replacement = ";}";
	}
}

/* glslang folds constants as doubles, so it would use the digits that a float does not have. */
static void round_long_literal(struct token *whole, glsl_strings *made)
{
	struct token *fraction = whole + 2;
	char *end;
	float value = strtof(whole->text, &end);

	if (end == whole->text + whole->length || !token_is(whole + 1, ".") ||
	    end != fraction->text + fraction->length || value < 1 || value > 1 / FLT_EPSILON ||
	    whole->length + fraction->length <= FLT_DECIMAL_DIG)
		return;
	whole->replacement = *vec_push(made, xasprintf("%#.*g", DBL_DECIMAL_DIG, value));
	whole[1].replacement = fraction->replacement = "";
}

static bool starts_equality(const struct token *token)
{
	return (token_is(token, "=") || token_is(token, "!")) && token->text[1] == '=';
}

/* What is known of an open parenthesis. */
struct group {
	struct token *open;
	bool compares, may_be_no_bool;
};

/*
 * When glslang 12 folds a comparison of two vectors, the bool keeps the vectors' length, and so
 * equals neither true nor false. A constructor cuts it to one.
 */
static void shorten_comparisons(tokens *list)
{
	VEC(struct group) groups = { 0 };

	vec_push(&groups, (struct group){ 0 });
	for (struct token *token = list->items + 1; token < list->items + list->count; token++) {
		struct group *group = &groups.items[groups.count - 1];
		bool is_call =
			!token_is(token - 1, "return") &&
			(isalnum((unsigned char)*token[-1].text) || strchr("_]", *token[-1].text));

		if (token_is(token, "(")) {
			vec_push(&groups, (struct group){ token, false, is_call });
		} else if (token_is(token, ")") && group->open) {
			if (group->compares && !group->may_be_no_bool && !group->open->replacement)
				group->open->replacement = " bool(";
			groups.count--;
		} else if (starts_equality(token)) {
			group->compares = true;
			token++;
		} else if (token->length && strchr("?,[=", *token->text)) {
			group->may_be_no_bool = true;
		}
	}
	vec_free(&groups);
}

/* The same, for `const bool NAME = VALUE;`. */
static void shorten_constant(struct token *type)
{
	if (!type[1].length || !token_is(type + 2, "="))
		return;

	struct token *end = type + 3;
	bool has_equality = false;

	for (int depth = 0; end->length && !token_is(end, ";") && !token_is(end, "const") &&
			    (depth || !token_is(end, ","));
	     end++) {
		depth += token_is(end, "(") - token_is(end, ")");
		has_equality |= !depth && starts_equality(end);
	}
	if (token_is(end, ";") && !end->replacement && has_equality) {
		type[2].replacement = "= bool(";
		end->replacement = ");";
	}
}

void glsl_repair(tokens *list, unsigned version, glsl_strings *made)
{
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		if (version < keywords[i].version)
			rename_keyword(list, &keywords[i]);
	}
	vec_foreach(token, list) {
		if (token->replacement || token->in_directive)
			continue;
		if (token_is(token, "do"))
			brace_do_body(token);
		else if (token_is(token, "const") && token_is(token + 1, "bool"))
			shorten_constant(token + 1);
		else if (isdigit((unsigned char)*token->text))
			round_long_literal(token, made);
	}
	shorten_comparisons(list);
}
