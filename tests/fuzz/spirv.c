// SPDX-License-Identifier: MIT
/* Reads a module, as libagxkit does, and compiles an entry point. */
#include "compiler/compiler.h"
#include "fuzz.h"

/* The reader ignores this word of the header, so it may choose the entry point. */
#define HEADER_GENERATOR 2

static void compile(const uint32_t *words, size_t count, const char *entry)
{
	struct error error = { 0 };
	struct compiler_binary binary = { 0 };
	struct ir_shader *shader = spirv_to_ir(words, count, entry, &error);
	bool ok = shader && compiler_compile_standalone(shader, &binary, &error);

	fuzz_require_reason(ok, &error);
	fuzz_require(!ok || binary.size_B);
	compiler_binary_free(&binary);
	ir_shader_destroy(shader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
	size_t count = size_B / sizeof(uint32_t);
	uint32_t *words = memcpy(xcalloc(count, sizeof(*words)), data, count * sizeof(*words));
	struct error error = { 0 };
	spirv_names names = { 0 };
	bool ok = spirv_entry_points(words, count, &names, &error);

	fuzz_require_reason(ok, &error);
	if (ok && names.count)
		compile(words, count, names.items[words[HEADER_GENERATOR] % names.count]);
	vec_foreach(name, &names)
		free(*name);
	vec_free(&names);
	free(words);
	return 0;
}
