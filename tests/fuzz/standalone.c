// SPDX-License-Identifier: MIT
/* Stands in for libFuzzer in an ordinary build: runs a target on each file that is named. */
#include "fuzz.h"
#include "util/file.h"

#define MAX_INPUT_B (64 << 20)

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct error error;
		size_t size_B;
		char *data = file_read(argv[i], MAX_INPUT_B, &size_B, &error);

		if (!data) {
			fprintf(stderr, "%s\n", error.text);
			return 2;
		}
		LLVMFuzzerTestOneInput((uint8_t *)data, size_B);
		free(data);
	}
	return 0;
}
