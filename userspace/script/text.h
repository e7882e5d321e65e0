/* SPDX-License-Identifier: MIT */
/* Lines, words and numbers. The splitting functions cut the text up in place. */
#pragma once

#include "util/alloc.h"
#include "util/error.h"

#define TEXT_MAX_B (64 << 20)

/* A file's text, with no byte order mark, plain spaces for no-break ones and "\n" line endings. */
char *text_read(const char *path, struct error *error);

/* The same for text in memory, which is copied. `path` names it in messages. */
char *text_clean(const char *path, const char *raw, size_t size_B, struct error *error);

typedef VEC(char *) text_words;

/* Words are parted by blanks, commas, semicolons and parentheses. "#" and "//" end the line. */
void text_split(char *line, text_words *words);

/* These take a whole word. As in piglit, a float written 0x3f800000 is its bits. */
bool text_to_float(const char *word, float *value, struct error *error);
bool text_to_int(const char *word, int32_t *value, struct error *error);
bool text_to_uint(const char *word, uint32_t *value, struct error *error);

/* Whether an extended regular expression matches the whole word, in any letter case. */
bool text_matches(const char *word, const char *pattern);

/* Finds a word, in any letter case, among `count` names. NULL names are gaps. */
bool text_choose(const char *word, const char *const *names, size_t count, unsigned *choice,
		 struct error *error);
#define TEXT_CHOOSE(word, names, choice, error)                                                    \
	text_choose(word, names, ARRAY_SIZE(names), choice, error)
