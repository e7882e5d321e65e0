// SPDX-License-Identifier: MIT
#include "script/text.h"

#include <regex.h>
#include <stdio.h>
#include <strings.h>

#include "util/file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define SEPARATORS " \t\f\v,;()"

char *text_clean(const char *path, const char *raw, size_t size_B, struct error *error)
{
	const char *end = raw + size_B, *nul = memchr(raw, '\0', size_B);
	size_t mark_B = strlen(BYTE_ORDER_MARK);

	if (nul) {
		unsigned line = 1;

		for (const char *at = raw; at < nul; at++)
			line += *at == '\n';
		error_set(error, ERROR_INPUT,
			  "%s:%u: a NUL byte: this is not text, or is UTF-16; save it as UTF-8",
			  path, line);
		return NULL;
	}
	if (size_B >= mark_B && !memcmp(raw, BYTE_ORDER_MARK, mark_B))
		raw += mark_B;

	char *text = xcalloc(size_B + 1, 1), *to = text;

	for (; raw < end; raw++) {
		if (raw + 1 < end && !memcmp(raw, NO_BREAK_SPACE, 2)) {
			*to++ = ' ';
			raw++;
		} else if (*raw != '\r') {
			*to++ = *raw;
		} else if (raw + 1 == end || raw[1] != '\n') {
			*to++ = '\n';
		}
	}
	return text;
}

char *text_read(const char *path, struct error *error)
{
	size_t size_B;
	char *raw = file_read(path, TEXT_MAX_B, &size_B, error);
	char *text = raw ? text_clean(path, raw, size_B, error) : NULL;

	free(raw);
	return text;
}

void text_split(char *line, text_words *words)
{
	char *comment = strstr(line, "//"), *rest;

	if (comment)
		*comment = '\0';
	*strchrnul(line, '#') = '\0';

	words->count = 0;
	for (char *word = strtok_r(line, SEPARATORS, &rest); word;
	     word = strtok_r(NULL, SEPARATORS, &rest))
		vec_push(words, word);
}

static bool is_hex(const char *word)
{
	return !strncasecmp(word, "0x", 2);
}

/* Hexadecimal spells any 32 bits, and so does a negative number if `least` allows one. */
static bool to_integer(const char *word, int64_t least, int64_t most, uint32_t *value,
		       struct error *error)
{
	char *end;
	int64_t wide = strtoll(word, &end, is_hex(word + (*word == '-')) ? 16 : 10);

	if (end == word || (*end && strcasecmp(end, "u") != 0))
		return error_set(error, ERROR_INPUT, "'%.64s' is not a whole number", word);
	if (wide < least || wide > (is_hex(word) ? UINT32_MAX : most))
		return error_set(error, ERROR_INPUT, "%.64s is not between %lld and %lld", word,
				 (long long)least, (long long)most);
	*value = wide;
	return true;
}

bool text_to_int(const char *word, int32_t *value, struct error *error)
{
	return to_integer(word, INT32_MIN, INT32_MAX, (uint32_t *)value, error);
}

bool text_to_uint(const char *word, uint32_t *value, struct error *error)
{
	return to_integer(word, 0, UINT32_MAX, value, error);
}

bool text_to_float(const char *word, float *value, struct error *error)
{
	char *end;

	if (is_hex(word) && !strpbrk(word, ".pP")) {
		uint32_t bits = 0;
		bool ok = text_to_uint(word, &bits, error);

		*value = bits_float(bits);
		return ok;
	}

	*value = strtof(word, &end);
	if (end == word || (*end && strcasecmp(end, "f") != 0))
		return error_set(error, ERROR_INPUT, "'%.64s' is not a number", word);
	return true;
}

bool text_matches(const char *word, const char *pattern)
{
	char *whole = xasprintf("^(%s)$", pattern);
	regex_t compiled;

	if (regcomp(&compiled, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
		out_of_memory();

	bool matches = regexec(&compiled, word, 0, NULL, 0) == 0;

	regfree(&compiled);
	free(whole);
	return matches;
}

bool text_choose(const char *word, const char *const *names, size_t count, unsigned *choice,
		 struct error *error)
{
	char list[1024] = "";

	for (*choice = 0; *choice < count; ++*choice) {
		const char *name = names[*choice];
		size_t used = strlen(list);

		if (!name)
			continue;
		if (!strcasecmp(word, name))
			return true;
		snprintf(list + used, sizeof(list) - used, "%s%s", used ? ", " : "", name);
	}
	return error_set(error, ERROR_INPUT, "'%.64s' is not one of %s", word, list);
}
