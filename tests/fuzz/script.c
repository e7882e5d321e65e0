// SPDX-License-Identifier: MIT
/* Reads a script, with its blocks of assembly and control words. */
#include "script/script.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
	struct error error = { 0 };
	struct script script;
	bool ok = script_parse(&script, "input", (const char *)data, size_B, &error);

	fuzz_require_reason(ok, &error);
	fuzz_require(ok || !strncmp(error.text, "input:", strlen("input:")));
	script_free(&script);
	return 0;
}
