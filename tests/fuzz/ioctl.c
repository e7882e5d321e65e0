// SPDX-License-Identifier: MIT
/* Takes the input as a script for `agxkit ioctl`, and checks it without running it. */
#include "capture/ioctl_script.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
	char *text = memcpy(xcalloc(size_B + 1, 1), data, size_B);
	struct error error = { 0 };

	fuzz_require_reason(
		ioctl_script_run(&(struct ioctl_script){ .path = "input", .text = text }, &error),
		&error);
	free(text);
	return 0;
}
