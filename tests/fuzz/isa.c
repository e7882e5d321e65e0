// SPDX-License-Identifier: MIT
/* Takes the input as machine code and as assembly. Whatever code results must round-trip. */
#include "isa/isa.h"

#include "fuzz.h"

static void round_trip(const uint8_t *code, size_t size_B)
{
	struct error error;
	size_t text_B, again_B;
	char *text;
	FILE *out = open_memstream(&text, &text_B);

	isa_write_source(code, size_B, out);
	fflush(out);

	uint8_t *again = isa_assemble("disassembly", text, &again_B, &error);

	fuzz_require(again && again_B == size_B && !memcmp(again, code, size_B));
	isa_disassemble(code, size_B, out);
	fclose(out);
	free(again);
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
	char *text = memcpy(xcalloc(size_B + 1, 1), data, size_B);
	struct error error = { 0 };
	size_t code_B;
	uint8_t *code = isa_assemble("input", text, &code_B, &error);

	fuzz_require_reason(code, &error);
	if (code_B)
		round_trip(code, code_B);
	else
		round_trip(data, size_B);
	free(code);
	free(text);
	return 0;
}
