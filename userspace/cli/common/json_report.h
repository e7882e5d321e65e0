/* SPDX-License-Identifier: MIT */
/* JSON, as --json prints it. */
#pragma once

#include <json.h>

/* The text belongs to the object. */
static inline const char *cli_json_text(json_object *json)
{
	return json_object_to_json_string_ext(json, JSON_C_TO_STRING_PRETTY |
							    JSON_C_TO_STRING_NOSLASHESCAPE);
}

static inline void cli_json_add_text(json_object *json, const char *key, const char *text)
{
	json_object_object_add(json, key, json_object_new_string(text));
}

static inline void cli_json_add_number(json_object *json, const char *key, uint64_t number)
{
	json_object_object_add(json, key, json_object_new_uint64(number));
}
