/* SPDX-License-Identifier: MIT */
#include "pipeline/bare.h"

#include "pipeline/context.h"

const struct vagx_chip *pipe_bare_chip(const struct pipe_context *context)
{
	return context->vm.device->chip;
}

struct gpu_buffer *pipe_bare_buffer_create(struct pipe_context *context, uint64_t size_B,
					   enum gpu_buffer_flags flags, struct error *error)
{
	return gpu_buffer_create(&context->vm, size_B, flags, error);
}

bool pipe_bare_dispatch(struct pipe_context *context, const struct pipe_bare_kernel *kernel,
			struct error *error)
{
	size_t arguments_B = kernel->argument_count * sizeof(*kernel->arguments);

	if (!pipe_flush(context, error))
		return false;

	struct cmd_shader shader = {
		.kind = CMD_SHADER_COMPUTE,
		.code = kernel->code,
		.register_halves = kernel->register_halves,
		.uniforms[0].va = cmd_pool_upload(&context->data, kernel->arguments, arguments_B),
		.uniforms[0].size_halves = arguments_B / sizeof(uint16_t),
	};
	struct cmd_usc usc = cmd_usc_build(&context->usc, &shader);

	cmd_cdm_launch(&context->batch.cdm, &usc,
		       &(struct cmd_grid){ .threads = { kernel->threads, 1, 1 },
					   .workgroup = { kernel->workgroup, 1, 1 } });
	return pipe_flush(context, error);
}

bool pipe_bare_submit(struct pipe_context *context, uint64_t cdm, uint64_t vdm,
		      const struct pipe_target *target, struct error *error)
{
	struct batch *batch = &context->batch;

	if (vdm ? !batch_use_target(context, target, error) : !pipe_flush(context, error))
		return false;
	if (cdm) {
		cmd_stream_reserve(&batch->cdm, false);
		cmd_push(&batch->cdm.cursor, cdm_link, .target = cdm);
		batch->compute_has_effects = true;
	}
	if (vdm) {
		if (!batch->vdm.cursor)
			cmd_vdm_begin(&batch->vdm);
		cmd_stream_reserve(&batch->vdm, true);
		cmd_push(&batch->vdm.cursor, vdm_link, .target = vdm);
		batch->render_has_effects = batch->writes_depth = true;
	}
	return pipe_flush(context, error);
}

void pipe_bare_amend_commands(struct pipe_context *context,
			      void (*amend)(void *data, struct drm_asahi_cmd_compute *compute,
					    struct drm_asahi_cmd_render *render),
			      void *data)
{
	context->amend = amend;
	context->amend_data = data;
}
