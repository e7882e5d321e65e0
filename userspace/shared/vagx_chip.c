// SPDX-License-Identifier: GPL-2.0-only OR MIT

#include "vagx_chip.h"
#include "vagx_validate.h"

#define MAX_CORES_PER_CLUSTER 16

const struct vagx_chip vagx_chips[VAGX_CHIP_COUNT] = {
	[VAGX_G13G] = { "G13G", "M1",       0x8103, 13, 0x11, 1, 1, 1278000,
			0, { 8 } },
	[VAGX_G13S] = { "G13S", "M1 Pro",   0x6000, 13, 0x20, 1, 2, 1296000,
			VAGX_COHERENT_ATOMICS, { 8, 8 } },
	[VAGX_G13C] = { "G13C", "M1 Max",   0x6001, 13, 0x20, 1, 4, 1296000,
			VAGX_COHERENT_ATOMICS, { 8, 8, 8, 8 } },
	[VAGX_G13D] = { "G13D", "M1 Ultra", 0x6002, 13, 0x20, 2, 8, 1296000,
			VAGX_COHERENT_ATOMICS | VAGX_WIDE_VDM_BARRIER,
			{ 8, 8, 8, 8, 8, 8, 8, 8 } },
	[VAGX_G14G] = { "G14G", "M2",       0x8112, 14, 0x10, 1, 1, 1398000,
			0, { 10 } },
	[VAGX_G14S] = { "G14S", "M2 Pro",   0x6020, 14, 0x11, 1, 2, 1398000,
			VAGX_LONG_LAUNCH, { 10, 9 } },
	[VAGX_G14C] = { "G14C", "M2 Max",   0x6021, 14, 0x11, 1, 4, 1398000,
			VAGX_LONG_LAUNCH, { 10, 9, 9, 10 } },
	[VAGX_G14D] = { "G14D", "M2 Ultra", 0x6022, 14, 0x11, 2, 8, 1398000,
			VAGX_LONG_LAUNCH | VAGX_COHERENT_ATOMICS,
			{ 10, 9, 9, 10, 10, 9, 9, 10 } },
};

static __u32 variant_of(const struct vagx_chip *chip)
{
	return chip->gpu[3];
}

const struct vagx_chip *vagx_chip_find(const struct drm_asahi_params_global *params)
{
	for (int i = 0; params && i < VAGX_CHIP_COUNT; i++) {
		const struct vagx_chip *chip = &vagx_chips[i];

		/* A real chip may have some of its clusters or cores turned off. */
		if (params->chip_id == chip->id && params->gpu_generation == chip->generation &&
		    params->gpu_variant == variant_of(chip) &&
		    params->num_clusters_total - 1 < chip->clusters &&
		    params->num_cores_per_cluster - 1 < MAX_CORES_PER_CLUSTER)
			return chip;
	}
	return NULL;
}

unsigned int vagx_count_cores(const struct drm_asahi_params_global *params)
{
	unsigned int cores = 0;

	for (__u32 i = 0; i < params->num_clusters_total && i < DRM_ASAHI_MAX_CLUSTERS; i++)
		for (__u64 mask = params->core_masks[i]; mask; mask &= mask - 1)
			cores++;
	return cores;
}

void vagx_fill_params(struct drm_asahi_params_global *params, __u32 chip_index, bool soft_faults)
{
	const struct vagx_chip *chip = &vagx_chips[chip_index];

	*params = (struct drm_asahi_params_global) {
		.features = soft_faults ? DRM_ASAHI_FEATURE_SOFT_FAULTS : 0,
		.gpu_generation = chip->generation,
		.gpu_variant = variant_of(chip),
		.gpu_revision = chip->revision,
		.chip_id = chip->id,
		.num_dies = chip->dies,
		.num_clusters_total = chip->clusters,
		.num_cores_per_cluster = chip->cores[0],
		.max_frequency_khz = chip->max_frequency_khz,
		.vm_start = VAGX_VM_START,
		.vm_end = VAGX_VM_END,
		.vm_kernel_min_size = VAGX_KERNEL_MIN_SIZE,
		.max_commands_per_submission = VAGX_MAX_COMMANDS,
		.max_attachments = VAGX_MAX_ATTACHMENTS,
		.command_timestamp_frequency_hz = 1000000000,
	};
	for (__u32 i = 0; i < chip->clusters; i++)
		params->core_masks[i] = (1U << chip->cores[i]) - 1;
}
