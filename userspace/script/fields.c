// SPDX-License-Identifier: MIT
/* `#agxkit set`: overrides a field of the UAPI's commands, in every submit from then on. */
#include <strings.h>

#include "pipeline/bare.h"
#include "script/block.h"
#include "script/runner.h"

struct command_field {
	const char *name;
	size_t offset_B, size_B;
};

#define FIELD(kind, member)                                                                        \
	{                                                                                          \
		.name = #kind "." #member, offsetof(struct drm_asahi_cmd_##kind, member),          \
		sizeof(((struct drm_asahi_cmd_##kind *)0)->member)                                 \
	}
#define HELPER(kind, at) FIELD(kind, at.binary), FIELD(kind, at.cfg), FIELD(kind, at.data)
#define PROGRAM(at) FIELD(render, at.usc), FIELD(render, at.rsrc_spec)
#define ZLS(at)                                                                                    \
	FIELD(render, at.base), FIELD(render, at.comp_base), FIELD(render, at.stride),             \
		FIELD(render, at.comp_stride)

static const struct command_field fields[] = {
	FIELD(compute, flags),
	FIELD(compute, sampler_count),
	FIELD(compute, sampler_heap),
	HELPER(compute, helper),
	FIELD(render, flags),
	FIELD(render, isp_zls_pixels),
	HELPER(render, vertex_helper),
	HELPER(render, fragment_helper),
	FIELD(render, isp_scissor_base),
	FIELD(render, isp_dbias_base),
	FIELD(render, isp_oclqry_base),
	ZLS(depth),
	ZLS(stencil),
	FIELD(render, zls_ctrl),
	FIELD(render, ppp_multisamplectl),
	FIELD(render, sampler_heap),
	FIELD(render, ppp_ctrl),
	FIELD(render, width_px),
	FIELD(render, height_px),
	FIELD(render, layers),
	FIELD(render, sampler_count),
	FIELD(render, utile_width_px),
	FIELD(render, utile_height_px),
	FIELD(render, samples),
	FIELD(render, sample_size_B),
	FIELD(render, isp_merge_upper_x),
	FIELD(render, isp_merge_upper_y),
	PROGRAM(bg),
	PROGRAM(eot),
	PROGRAM(partial_bg),
	PROGRAM(partial_eot),
	FIELD(render, isp_bgobjdepth),
	FIELD(render, isp_bgobjvals),
};

struct field_override {
	bool is_set;
	uint64_t value;
};

static void amend(void *data, struct drm_asahi_cmd_compute *compute,
		  struct drm_asahi_cmd_render *render)
{
	const struct field_override *overrides = data;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		uint8_t *command = fields[i].name[0] == 'c' ? (void *)compute : (void *)render;

		if (command && overrides[i].is_set)
			memcpy(command + fields[i].offset_B, &overrides[i].value, fields[i].size_B);
	}
}

static bool run_set(struct runner *runner, const struct call *call, struct error *error)
{
	struct block_scope scope = { runner->script, .buffers = runner->block_buffers };
	struct block_value value;
	size_t i = 0;

	while (i < ARRAY_SIZE(fields) && strcasecmp(fields[i].name, call->words[0]) != 0)
		i++;
	if (i == ARRAY_SIZE(fields))
		return error_set(error, ERROR_INPUT,
				 "'%.64s' is not a compute.FIELD or render.FIELD that can be set",
				 call->words[0]);
	if (!block_value_read(&scope, call->words[1], &value, error))
		return false;
	if (value.block && value.block->kind != BLOCK_WORDS && !value.shifted &&
	    fields[i].size_B < sizeof(uint64_t))
		value.value -= runner->block_buffers[0]->vm->usc_base;
	if (value.value > BIT_MASK(8 * fields[i].size_B))
		return error_set(error, ERROR_INPUT, "%s cannot hold %.64s", fields[i].name,
				 call->words[1]);

	if (!runner->overrides) {
		runner->overrides = xcalloc(ARRAY_SIZE(fields), sizeof(*runner->overrides));
		pipe_bare_amend_commands(runner->context, amend, runner->overrides);
	}
	runner->overrides[i] = (struct field_override){ true, value.value };
	return true;
}

void overrides_tear_down(struct runner *runner)
{
	if (runner->overrides)
		pipe_bare_amend_commands(runner->context, NULL, NULL);
	free(runner->overrides);
}

const struct command_type field_commands[] = {
	{ "agxkit set FIELD VALUE", run_set, 0 },
	{ 0 },
};
