/* SPDX-License-Identifier: MIT */
/* Decodes a submit that has failed. */
#include "drm/gpu.h"

#include "decode/decode.h"

/* Past the first, shader code is left out. */
#define SHORT_B (64 << 10)
#define MAX_LINES 4000

static size_t read_vm(void *vm, uint64_t address, void *to, size_t size_B)
{
	return gpu_vm_read(vm, address, to, size_B);
}

char *gpu_submit_describe(const struct gpu_vm *vm, const void *commands, size_t size_B)
{
	struct decode_request request = {
		.commands = commands,
		.size_B = size_B,
		.usc_exec_base = vm->usc_base,
		.memory = { .context = (void *)vm, .read = read_vm },
		.chip = &vm->device->params,
		.max_lines = MAX_LINES,
	};
	char *lines = decode_submit_text(&request);

	if (strlen(lines) > SHORT_B) {
		free(lines);
		request.no_disassembly = true;
		lines = decode_submit_text(&request);
	}

	char *text = xasprintf(
		"the submit%s:\n%s",
		request.no_disassembly ? ", less its code (`agxkit trace -o` records all)" : "",
		lines);

	free(lines);
	return text;
}
