// SPDX-License-Identifier: MIT
#include "cli/stats/run.h"
#include "util/file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

json_object *stats_read_json(const char *path, const char *what, struct error *error)
{
	size_t size_B;
	char *bytes = file_read(path, STATS_MAX_FILE_B, &size_B, error);

	if (!bytes)
		return NULL;

	const char *text = bytes + (strncmp(bytes, BYTE_ORDER_MARK, 3) ? 0 : 3);
	json_tokener *tokener = json_tokener_new();
	json_object *top = json_tokener_parse_ex(tokener, text, bytes + size_B + 1 - text);
	const char *end = MIN(text + json_tokener_get_parse_end(tokener), bytes + size_B);
	const char *cause = !top ? json_tokener_error_desc(json_tokener_get_error(tokener)) :
			    !json_object_is_type(top, json_type_object) ? "it is no JSON object" :
			    end < bytes + size_B                        ? "more follows its end" :
									  NULL;

	if (cause) {
		unsigned line = 1;

		for (const char *c = text; c < end; c++)
			line += *c == '\n';
		error_set(error, ERROR_INPUT, "%s:%u: not %s: %s", path, line, what, cause);
		json_object_put(top);
		top = NULL;
	}
	json_tokener_free(tokener);
	free(bytes);
	return top;
}
