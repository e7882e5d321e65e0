// SPDX-License-Identifier: MIT
#include "cli/common/output.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "shared/capture_format.h"
#include "util/file.h"

#define HEAD_B 16384
#define SPIRV_MAGIC "\x03\x02\x23\x07"

static const struct {
	const char *name;
	const char *suffix;
	const char *magic; /* NULL for a format that has none */
} kinds[] = {
	[CLI_OUTPUT_ARCHIVE] = { "a gzip archive", ".gz", "\x1f\x8b" },
	[CLI_OUTPUT_BYTES] = { "a file of raw bytes", ".bin", NULL },
	[CLI_OUTPUT_CAPTURE] = { "a capture", ".agx", "\x28\xb5\x2f\xfd" /* zstd */ },
	[CLI_OUTPUT_CODE] = { "machine code", ".bin", NULL },
	[CLI_OUTPUT_FINDINGS] = { "a list of findings", ".json", "{\n  \"findings\"" },
	[CLI_OUTPUT_LISTING] = { "a listing of shaders", ".txt", "Shaders by estimated time" },
	[CLI_OUTPUT_PNG] = { "a PNG picture", ".png", "\x89PNG" },
	[CLI_OUTPUT_STATS] = { "a file of statistics", ".json", "{ \"work\"" },
	[CLI_OUTPUT_SVG] = { "an SVG picture", ".svg", "<svg" },
	[CLI_OUTPUT_TIMELINE] = { "a timeline", ".json", "{ \"traceEvents\"" },
};

/* The outputs that will be replaced. A command has at most one of each kind. */
static const char *outputs[ARRAY_SIZE(kinds)];

static bool is_text(const char *head, size_t size_B)
{
	for (size_t i = 0; i < size_B; i++) {
		if (iscntrl((unsigned char)head[i]) && !isspace((unsigned char)head[i]))
			return false;
	}
	return true;
}

static bool has_magic(const char *head, const char *magic)
{
	return magic && !strncmp(head, magic, strlen(magic));
}

/* Machine code and raw bytes have no mark, so they are any binary file that has no other's. */
static bool may_be_code(const char *head, size_t size_B)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (has_magic(head, kinds[i].magic))
			return false;
	}
	return !is_text(head, size_B) && !has_magic(head, ELFMAG) &&
	       !has_magic(head, SPIRV_MAGIC) && !has_magic(head, CAPTURE_MAGIC);
}

static bool starts_as(enum cli_output_kind kind, const char *head, size_t size_B)
{
	return kinds[kind].magic ? has_magic(head, kinds[kind].magic) : may_be_code(head, size_B);
}

/* A file with no suffix says what it is only by its mode and its contents. */
static bool is_an_input(const char *path, const char *head, size_t size_B)
{
	return access(path, X_OK) == 0 || starts_as(CLI_OUTPUT_CAPTURE, head, size_B) ||
	       has_magic(head, CAPTURE_MAGIC) || strcasestr(head, "[require]") ||
	       strcasestr(head, "[test]");
}

static bool is_of_another_kind(const char *path, enum cli_output_kind kind)
{
	const char *suffix = strrchr(basename(path), '.');
	char head[HEAD_B + 1] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	ssize_t size_B = read(fd, head, HEAD_B);

	close(fd);
	if (size_B <= 0 || starts_as(kind, head, size_B))
		return false;
	return suffix ? strcasecmp(suffix, kinds[kind].suffix) != 0 :
			is_an_input(path, head, size_B);
}

static bool are_one_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && file_is_same(&first, &second);
}

/* Otherwise a long run would end with nowhere to put its result. */
static void check_replaceable(const char *path)
{
	struct replacement trial;

	if (!replacement_open(&trial, path, S_IRUSR | S_IWUSR))
		cli_usage_error("%s: %m", path);
	close(trial.fd);
	replacement_free(&trial);
}

void cli_take_output(void *to, char *path)
{
	const struct cli_output *output = to;
	struct stat old;

	*output->path = path;
	outputs[output->kind] = NULL;
	if (!*path)
		cli_usage_error("an output's name is empty");
	if (stat(path, &old) == 0 && S_ISDIR(old.st_mode))
		cli_usage_error("%s: %s", path, strerror(EISDIR));
	if (file_is_written_in_place(path))
		return;

	if (is_of_another_kind(path, output->kind))
		cli_usage_error(
			"%s is not %s, so it is not replaced: name another output, or remove it first",
			path, kinds[output->kind].name);
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		if (outputs[i] && (!strcmp(outputs[i], path) || are_one_file(outputs[i], path)))
			cli_usage_error("%s is named for two outputs", path);
	}
	check_replaceable(path);
	outputs[output->kind] = path;
}

void cli_protect_input(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		if (outputs[i] && are_one_file(outputs[i], strcmp(path, "-") ? path : "/dev/stdin"))
			cli_usage_error("the output %s would replace the input %s", outputs[i],
					path);
	}
}
