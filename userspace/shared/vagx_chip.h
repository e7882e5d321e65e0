/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The chips that vagx and the shim can stand for, and all that differs between them. */
#ifndef VAGX_CHIP_H
#define VAGX_CHIP_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#endif

#include <drm/asahi_drm.h>

#define VAGX_MAX_CLUSTERS 8

/* The first is the default. */
enum vagx_chip_index {
	VAGX_G13G,
	VAGX_G13S,
	VAGX_G13C,
	VAGX_G13D,
	VAGX_G14G,
	VAGX_G14S,
	VAGX_G14C,
	VAGX_G14D,
	VAGX_CHIP_COUNT,
};

/* Each is implied by Mesa. docs/chips.md has the sources. */
enum vagx_trait {
	/* Atomics need coherent=3: a G13 with several clusters, or any chip with two dies. */
	VAGX_COHERENT_ATOMICS	= 1 << 0,

	/* cdm_launch_g14x follows each cdm_launch: a G14 with several clusters. */
	VAGX_LONG_LAUNCH	= 1 << 1,

	/* A VDM Barrier was seen to fail without any of its bits 4, 24 and 26. */
	VAGX_WIDE_VDM_BARRIER	= 1 << 2,
};

struct vagx_chip {
	const char *gpu, *product;
	__u32 id, generation, revision, dies, clusters, max_frequency_khz;
	unsigned int traits;

	/* How many work in each cluster of the largest part sold. The first cluster is whole. */
	__u8 cores[VAGX_MAX_CLUSTERS];
};

extern const struct vagx_chip vagx_chips[VAGX_CHIP_COUNT];

/* Gives the chip that reports @params, or NULL if they are NULL or of an unknown GPU. */
const struct vagx_chip *vagx_chip_find(const struct drm_asahi_params_global *params);

/* An unknown chip, which is NULL, has no trait. */
static inline bool vagx_chip_has(const struct vagx_chip *chip, enum vagx_trait trait)
{
	return chip && chip->traits & trait;
}

unsigned int vagx_count_cores(const struct drm_asahi_params_global *params);
void vagx_fill_params(struct drm_asahi_params_global *params, __u32 chip_index, bool soft_faults);

#endif
