// SPDX-License-Identifier: MIT
#include "cli/common/context.h"

#include "script/text.h"

enum {
	OPTION_TESS_PATH = 0x300,
	OPTION_HEAP,
	OPTION_SPLIT_SUBMITS,
};

static const struct argp_option options[] = {
	{ "tess-path", OPTION_TESS_PATH, "PATH", 0, "Tessellate by vdm, prefix-sum or cpu", 0 },
	{ "heap", OPTION_HEAP, "KIB", 0, "Keep the geometry heap to this size", 0 },
	{ "split-submits", OPTION_SPLIT_SUBMITS, NULL, 0,
	  "Wait for a pass's dispatches before submitting its draws", 0 },
	{ 0 },
};

const char *const cli_tess_paths[] = {
	[PIPE_TESS_VDM] = "vdm",
	[PIPE_TESS_PREFIX_SUM] = "prefix-sum",
	[PIPE_TESS_CPU] = "cpu",
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct cli_context *context = state->input;
	struct error error;
	uint32_t number = 0;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &context->device_options;
		return 0;
	case OPTION_TESS_PATH:
		if (!TEXT_CHOOSE(argument, cli_tess_paths, &number, &error))
			argp_error(state, "--tess-path: %s", error.text);
		context->options.tess_path = number;
		return 0;
	case OPTION_HEAP:
		if (!text_to_uint(argument, &number, &error) || number - 1 >= HEAP_MAX_B / 1024)
			argp_error(state, "--heap takes 1 to %u KiB", HEAP_MAX_B / 1024);
		context->options.heap_size_B = context->options.heap_max_B = number * 1024;
		return 0;
	case OPTION_SPLIT_SUBMITS:
		context->options.split_submits = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child children[] = { { .argp = &cli_device_argp }, { 0 } };

const struct argp cli_context_argp = { .options = options, .parser = parse, .children = children };

bool cli_context_open(struct cli_context *context, struct error *error)
{
	return gpu_device_open(&context->device, cli_device_select(&context->device_options),
			       error);
}
