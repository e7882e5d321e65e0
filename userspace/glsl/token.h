/* SPDX-License-Identifier: MIT */
/* Just enough of a lexer to rename things in GLSL. It does not preprocess. */
#pragma once

#include "util/alloc.h"

/* A word, a number or one other character. An empty token ends the list. */
struct token {
	const char *text;
	unsigned length;
	bool in_directive, starts_line;
	const char *replacement; /* NULL to keep the token */
};

typedef VEC(struct token) tokens;

tokens tokens_read(const char *text);
bool token_is(const struct token *token, const char *word);
bool token_is_name(const struct token *token);

/* An order of the tokens' texts, for sorting. */
int token_compare(const struct token *a, const struct token *b);

#define WORD(word) (&(const struct token){ .text = (word), .length = strlen(word) })

/* Gives the text with the replacements made. Blanks, comments and lines stay as they are. */
char *tokens_write(const tokens *list, const char *text);

/* Drops the declaration that a token is in, with any block that it opens. Gives its last token. */
struct token *tokens_drop_declaration(tokens *list, struct token *token);

/* The most binary operators in one statement. The commas of calls and initialisers do not count. */
unsigned tokens_most_operators(const tokens *list);
