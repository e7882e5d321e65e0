// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The chips that vagx and the shim can stand for, and that our driver accepts. */

#include "vagx_validate.h"

const struct vagx_chip vagx_chips[VAGX_CHIP_COUNT] = {
	{ "G13G", "M1",       0x8103, 0x11, 1, 1, 1278000 },
	{ "G13S", "M1 Pro",   0x6000, 0x20, 1, 2, 1296000 },
	{ "G13C", "M1 Max",   0x6001, 0x20, 1, 4, 1296000 },
	{ "G13D", "M1 Ultra", 0x6002, 0x20, 2, 8, 1296000 },
};

/* Every cluster has all its eight cores. */
void vagx_fill_params(struct drm_asahi_params_global *params, __u32 chip_index, bool soft_faults)
{
	const struct vagx_chip *chip = &vagx_chips[chip_index];

	*params = (struct drm_asahi_params_global) {
		.features = soft_faults ? DRM_ASAHI_FEATURE_SOFT_FAULTS : 0,
		.gpu_generation = 13,
		.gpu_variant = chip->gpu[3],
		.gpu_revision = chip->revision,
		.chip_id = chip->id,
		.num_dies = chip->dies,
		.num_clusters_total = chip->clusters,
		.num_cores_per_cluster = 8,
		.max_frequency_khz = chip->max_frequency_khz,
		.vm_start = VAGX_VM_START,
		.vm_end = VAGX_VM_END,
		.vm_kernel_min_size = VAGX_KERNEL_MIN_SIZE,
		.max_commands_per_submission = VAGX_MAX_COMMANDS,
		.max_attachments = VAGX_MAX_ATTACHMENTS,
		.command_timestamp_frequency_hz = 1000000000,
	};
	for (__u32 i = 0; i < chip->clusters; i++)
		params->core_masks[i] = 0xff;
}
