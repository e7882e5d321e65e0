/* SPDX-License-Identifier: MIT */
/* The texture unit, for one lane at a time. It follows the Vulkan specification's arithmetic. */
#pragma once

#include "model/image.h"

struct sampling {
	struct worker *worker;
	const struct image *image;
	struct g13_sampler sampler;
	uint32_t border[4];
	unsigned axes;
	bool is_cube, compares;
};

struct lookup {
	float coordinates[3];
	unsigned layer, sample;
	int offset[3];
	float reference;
};

/* From the coordinates' derivatives in x and y; before any clamp, relative to the first level. */
float sample_lod(const struct sampling *s, const float coordinates[3], const float dx[3],
		 const float dy[3]);

/* The level that a LOD selects, with the fraction of the next that is blended in. */
float sample_level(const struct sampling *s, float lod);

/* These three apply the texture's swizzle. */
union texel sample_filter(const struct sampling *s, const struct lookup *lookup, float lod);
union texel sample_gather(const struct sampling *s, const struct lookup *lookup, unsigned channel);
union texel sample_fetch(const struct sampling *s, const struct lookup *lookup,
			 const int32_t position[3], int lod);
