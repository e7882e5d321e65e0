// SPDX-License-Identifier: MIT
/* What a bug report needs to know of the system, and nothing that names its owner. */
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/common/json_report.h"
#include "cli/doctor/doctor.h"
#include "util/file.h"

#define MAX_FILE_B 65536

/* Adds what follows `after` in the file, to the end of its line or quotation. */
static void add_from_file(json_object *json, const char *key, const char *path, const char *after)
{
	struct error ignored;
	size_t size_B;
	char *text = file_read(path, MAX_FILE_B, &size_B, &ignored);
	char *value = text ? strstr(text, after) : NULL;

	if (value) {
		value += strlen(after);
		json_object_object_add(
			json, key, json_object_new_string_len(value, (int)strcspn(value, "\"\n")));
	}
	free(text);
}

json_object *doctor_versions(void)
{
	json_object *json = json_object_new_object();
	struct utsname system;

	uname(&system);
	cli_json_add_text(json, "agxkit", AGXKIT_VERSION);
	cli_json_add_text(json, "compiler", __VERSION__);
	cli_json_add_text(json, "kernel", system.release);
	cli_json_add_text(json, "architecture", system.machine);
	json_object_object_add(json, "page_size", json_object_new_int(getpagesize()));
	add_from_file(json, "distribution", "/etc/os-release", "PRETTY_NAME=\"");
	add_from_file(json, "machine", "/proc/device-tree/model", "");
	add_from_file(json, "firmware", "/proc/device-tree/chosen/asahi,os-fw-version", "");
	return json;
}
