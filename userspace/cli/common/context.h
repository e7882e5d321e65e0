/* SPDX-License-Identifier: MIT */
/* What the subcommands that use our own stack share: its options, and opening it. */
#pragma once

#include "cli/common/device.h"
#include "pipeline/pipeline.h"

struct cli_context {
	struct cli_device_options device_options;
	struct pipe_options options;
	struct gpu_device device;
};

/* As --tess-path spells them. */
extern const char *const cli_tess_paths[PIPE_TESS_CPU + 1];

/* For cli_syntax.shared: --tess-path, --heap and the device's options. Its input is a cli_context.
 */
extern const struct argp cli_context_argp;

/* See cli_device_select() for when to call it. */
bool cli_context_open(struct cli_context *context, struct error *error);
