// SPDX-License-Identifier: MIT
/* A folder as a .tar.gz with no owners or times. */
#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>

#include "cli/doctor/doctor.h"
#include "util/file.h"

#define MAX_MEMBER_B (256 << 20)

static bool failed(struct archive *archive, struct error *error)
{
	return error_set(error, ERROR_FAILED, "the archive: %s", archive_error_string(archive));
}

static bool add_file(struct archive *archive, const char *folder, const char *name,
		     struct error *error)
{
	char *path = xasprintf("%s/%s", folder, name),
	     *member = xasprintf("agxkit-doctor/%s", name);
	size_t size_B = 0;
	char *data = file_read(path, MAX_MEMBER_B, &size_B, error);
	bool ok = data;

	if (ok && size_B) {
		struct archive_entry *entry = archive_entry_new();

		archive_entry_set_pathname(entry, member);
		archive_entry_set_mode(entry, AE_IFREG | 0644);
		archive_entry_set_size(entry, (la_int64_t)size_B);
		ok = (archive_write_header(archive, entry) == ARCHIVE_OK &&
		      archive_write_data(archive, data, size_B) == (la_ssize_t)size_B) ||
		     failed(archive, error);
		archive_entry_free(entry);
	}
	free(data);
	free(member);
	free(path);
	return ok;
}

static bool add_folder(struct archive *archive, const char *folder, struct error *error)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, alphasort);
	bool ok = true;

	if (count < 0)
		return error_set(error, ERROR_FAILED, "%s: %m", folder);
	for (int i = 0; i < count; i++) {
		if (ok && entries[i]->d_name[0] != '.')
			ok = add_file(archive, folder, entries[i]->d_name, error);
		free(entries[i]);
	}
	free(entries);
	return ok;
}

bool doctor_archive_write(const char *path, const char *folder, struct error *error)
{
	char *bytes;
	size_t size_B;
	FILE *memory = open_memstream(&bytes, &size_B);

	if (!memory)
		return error_set(error, ERROR_FAILED, "%s: %m", path);

	struct archive *archive = archive_write_new();

	archive_write_add_filter_gzip(archive);
	archive_write_set_format_ustar(archive);
	archive_write_set_bytes_in_last_block(archive, 1);

	bool ok = (archive_write_open_FILE(archive, memory) == ARCHIVE_OK ||
		   failed(archive, error)) &&
		  add_folder(archive, folder, error) &&
		  (archive_write_close(archive) == ARCHIVE_OK || failed(archive, error));

	archive_write_free(archive);
	fclose(memory);
	ok = ok && file_replace(path, bytes, size_B, error);
	free(bytes);
	return ok;
}
