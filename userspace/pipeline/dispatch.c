/* SPDX-License-Identifier: MIT */
#include "pipeline/context.h"

#define MAX_WORKGROUPS 65535

bool pipe_dispatch(struct pipe_context *context, struct pipe_program *program,
		   const struct pipe_bindings *bindings, const uint32_t workgroups[3],
		   struct error *error)
{
	const struct ir_info *info = program ? pipe_program_info(program, IR_STAGE_COMPUTE) : NULL;
	const struct bind_sources sources = { program, bindings, NULL, workgroups, 0 };
	struct cmd_grid grid = { 0 };
	struct cmd_usc usc;

	if (!info)
		return error_set(error, ERROR_INPUT, "a dispatch needs a compute program");
	for (unsigned i = 0; i < 3; i++) {
		if (workgroups[i] > MAX_WORKGROUPS)
			return error_set(
				error, ERROR_INPUT,
				"a dispatch of %u workgroups along one axis; the limit is %u",
				workgroups[i], MAX_WORKGROUPS);
		grid.workgroup[i] = info->workgroup_size[i];
		grid.threads[i] = info->workgroup_size[i] * workgroups[i];
	}

	const struct variant *variant = program_variant(program, &(struct variant_key){ 0 }, error);

	/* It has a batch of its own, since one that holds draws may have to be repeated. */
	if (!variant || !pipe_flush(context, error) ||
	    !bind_shader(context, &variant->compute, &sources, &usc, error))
		return false;
	if (workgroups[0] && workgroups[1] && workgroups[2])
		cmd_cdm_launch(&context->batch.cdm, &usc, &grid);
	return pipe_flush(context, error);
}
