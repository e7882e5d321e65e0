// SPDX-License-Identifier: MIT
/*
 * The libagxkit client of scaling.py: `shader-client MODULE NUMBER...` runs one workgroup of a
 * compute shader on a buffer of those numbers, and prints what it leaves there.
 */
#include <agxkit.h>
#include <stdio.h>

#include "util/alloc.h"
#include "util/file.h"

#define MAX_MODULE_B (64 << 20)

static void check(bool ok, const char *cause)
{
	if (!ok) {
		fprintf(stderr, "shader-client: %s\n", cause ?: agxkit_error());
		exit(EXIT_FAILURE);
	}
}

int main(int argc, char **argv)
{
	check(argc > 2, "name a module and some numbers");

	size_t count = argc - 2;
	struct agxkit_spirv module;
	struct error error;
	void *words = file_read(argv[1], MAX_MODULE_B, &module.size_B, &error);
	struct agxkit_device *device = agxkit_open(NULL);

	check(words, error.text);
	check(device, NULL);
	module.words = words;

	struct agxkit_program *program = agxkit_program_create(device, &module, 1);

	check(program, NULL);

	struct agxkit_buffer *buffer = agxkit_buffer_create(device, NULL, count * sizeof(uint32_t));
	uint32_t *numbers = buffer ? agxkit_buffer_map(buffer) : NULL;

	check(numbers, NULL);
	for (size_t i = 0; i < count; i++)
		numbers[i] = strtoul(argv[2 + i], NULL, 10);
	check(agxkit_program_set_buffer(program, 0, buffer) && agxkit_dispatch(program, 1, 1, 1) &&
		      agxkit_finish(device),
	      NULL);
	for (size_t i = 0; i < count; i++)
		printf("%u\n", numbers[i]);

	agxkit_buffer_destroy(buffer);
	agxkit_program_destroy(program);
	agxkit_close(device);
	free(words);
	return 0;
}
