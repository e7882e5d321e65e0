// SPDX-License-Identifier: MIT
/* Reads text files of names, rows or regular expressions, one to a line. */
#define PCRE2_CODE_UNIT_WIDTH 8

#include <ctype.h>
#include <pcre2.h>

#include "cli/conform/results.h"
#include "util/file.h"

#define MAX_LIST_B (UINT64_C(1) << 30)
#define BOM "\xef\xbb\xbf"

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	return text + strspn(text, " \t");
}

bool lines_read(const char *path, line_taker *take, void *data, struct error *error)
{
	size_t size_B;
	char *text = file_read(path, MAX_LIST_B, &size_B, error);

	if (!text)
		return false;

	bool ok = strlen(text) == size_B ||
		  error_set(error, ERROR_INPUT, "%s: this is not text in UTF-8", path);
	const char *line_end = strchr(text, '\n') ? "\n" : "\r";
	char *rest = text;

	for (size_t number = 1; ok && rest; number++) {
		char *line = strsep(&rest, line_end);

		/* Files that were joined have a mark each. A spreadsheet's blank row is commas. */
		line = trim(text_after(line, BOM) ?: line);
		if (line[strspn(line, ",")] && *line != '#' && !take(data, path, line, error))
			ok = error_prefix(error, "%s:%zu: ", path, number);
	}
	free(text);
	return ok;
}

/* Our names hold no commas, so quotes can only be a spreadsheet's, around a whole field. */
static char *unquote(char *field)
{
	size_t length = strlen(field);

	if (length < 2 || field[0] != '"' || field[length - 1] != '"')
		return field;
	field[length - 1] = '\0';
	return field + 1;
}

char *row_next_field(char **row)
{
	return unquote(trim(strsep(row, ",")));
}

char *row_name(char *row)
{
	for (char *comma = row; (comma = strchr(comma, ',')); comma++) {
		char *field = xasprintf("%.*s", (int)strcspn(comma + 1, ","), comma + 1);
		const char *word = unquote(trim(field));
		const bool ends_name = !*word || status_parse(word, &(enum status){ 0 });

		free(field);
		if (ends_name) {
			*comma = '\0';
			break;
		}
	}
	return unquote(trim(row));
}

bool patterns_add(pattern_list *patterns, const char *regex, struct error *error)
{
	PCRE2_UCHAR cause[128];
	PCRE2_SIZE offset;
	int code;
	pcre2_code *pattern =
		pcre2_compile((PCRE2_SPTR)regex, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);

	if (!pattern) {
		pcre2_get_error_message(code, cause, sizeof(cause));
		return error_set(error, ERROR_INPUT, "'%s' is not a regular expression: %s", regex,
				 (char *)cause);
	}
	pcre2_jit_compile(pattern, PCRE2_JIT_COMPLETE);
	vec_push(patterns, pattern);
	return true;
}

static bool take_pattern(void *data, const char *path UNUSED, char *line, struct error *error)
{
	return patterns_add(data, line, error);
}

bool patterns_read(pattern_list *patterns, const char *path, struct error *error)
{
	return lines_read(path, take_pattern, patterns, error);
}

bool patterns_match(const pattern_list *patterns, const char *name)
{
	pcre2_match_data *match = pcre2_match_data_create(1, NULL);
	bool found = false;

	if (!match)
		out_of_memory();
	for (size_t i = 0; i < patterns->count && !found; i++)
		found = pcre2_match(patterns->items[i], (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0,
				    0, match, NULL) >= 0;
	pcre2_match_data_free(match);
	return found;
}

void patterns_free(pattern_list *patterns)
{
	vec_foreach(pattern, patterns)
		pcre2_code_free(*pattern);
	vec_free(patterns);
}
