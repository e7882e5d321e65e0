// SPDX-License-Identifier: MIT
/* Keeps one run to one build of each driver, even if the user rebuilds Mesa before it has ended. */
#include <stdio.h>
#include <unistd.h>

#include "cli/common/json_report.h"
#include "cli/common/progress.h"
#include "cli/conform/conform.h"
#include "util/file.h"

#define DRIVERS_FILE "%s/drivers.json"

static char *stamp_of(const char *path)
{
	struct stat info = { 0 };

	stat(path, &info);
	return xasprintf("%jd bytes, modified at %jd.%09ld", (intmax_t)info.st_size,
			 (intmax_t)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
}

static bool is_unchanged(const char *path, json_object *recorded, struct error *error)
{
	char *stamp = stamp_of(path);
	bool is_same = !strcmp(stamp, json_object_get_string(recorded) ?: "");

	free(stamp);
	return is_same || error_set(error, ERROR_INPUT,
				    "%s has changed since the run began; start another", path);
}

bool drivers_read(struct run *run, struct error *error)
{
	char *file = xasprintf(DRIVERS_FILE, run->output);

	run->drivers = access(file, F_OK) ? json_object_new_object() : json_object_from_file(file);

	bool ok = json_object_is_type(run->drivers, json_type_object) ||
		  error_set(error, ERROR_INPUT, "%s is damaged", file);

	free(file);
	if (!ok)
		return false;
	json_object_object_foreach(run->drivers, path, recorded) {
		if (!is_unchanged(path, recorded, error))
			return false;
		fprintf(stderr, "agxkit: driver: %s\n", path);
	}
	return true;
}

static bool add(struct run *run, const char *path, struct error *error)
{
	char *file = xasprintf(DRIVERS_FILE, run->output), *stamp = stamp_of(path);

	cli_progress_clear();
	fprintf(stderr, "agxkit: driver: %s\n", path);
	cli_json_add_text(run->drivers, path, stamp);

	const char *text = cli_json_text(run->drivers);
	bool ok = file_replace(file, text, strlen(text), error);

	free(stamp);
	free(file);
	return ok;
}

void drivers_note(struct run *run, const char *path)
{
	struct error error;

	pthread_mutex_lock(&run->lock);

	json_object *recorded = json_object_object_get(run->drivers, path);
	bool ok = recorded ? is_unchanged(path, recorded, &error) : add(run, path, &error);

	pthread_mutex_unlock(&run->lock);
	if (!ok)
		run_fail(run, &error);
}
