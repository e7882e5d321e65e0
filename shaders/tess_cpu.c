/* SPDX-License-Identifier: MIT */
/* The CPU fallback: the kernels' own source, with a loop in place of the grid. */
#include "shaders/tessellator.cl" // NOLINT(bugprone-suspicious-include)

void tess_draw_on_cpu(enum tess_domain domain, const struct tess_params *params)
{
	struct work work;

	for (uint32_t number = 0; number < params->patch_count; number++)
		tessellate(params, domain, false, number, &work);
}
