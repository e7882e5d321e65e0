/* SPDX-License-Identifier: MIT */
/*
 * The texture unit, for the lanes that share a texture and a sampler.
 */
#pragma once

#include "model/texture/image.h"

struct sampling {
	struct worker *worker;
	const struct image *image;
	struct g13_sampler sampler;
	uint32_t border[4];
	unsigned axes;
	bool is_cube, compares;
	unsigned channels; /* a bit for each that is wanted, before the swizzle */
	uint32_t *absent;  /* optional: collects the lanes that touch a page that is not resident */
};

struct lookups {
	lane_floats coordinates[3], reference;
	lane_bits positions[3]; /* for fetches */
	lane_bits layer, sample;
	lane_ints offsets[3];
};

/* An anisotropic filter averages `count` lookups, spread evenly along `span`. */
struct probes {
	lane_floats count, span[3];
};

/* Only after image_from_descriptor(). The result holds until the worker's next call. */
const struct g13_sampler *sampler_from_descriptor(struct worker *worker, const void *packed);

/* The axes along which texels are filtered. */
INLINE unsigned sampling_axes(const struct sampling *s)
{
	return s->is_cube ? 2 : s->axes;
}

INLINE int sampling_size(const struct sampling *s, unsigned level, unsigned axis)
{
	const struct image_level *l = &s->image->levels[level];

	return axis == 0 ? l->width : axis == 1 ? l->height : l->layers;
}

/* With any filter: Honeykrisp passes the setting on, and Vulkan's conformance tests see its effect.
 */
INLINE bool sampling_is_anisotropic(const struct sampling *s)
{
	return s->sampler.max_anisotropy > 1 && !texel_is_integer(&s->image->format);
}

INLINE bool sampling_needs_lod(const struct sampling *s)
{
	return s->sampler.minify != s->sampler.magnify || sampling_is_anisotropic(s) ||
	       (s->sampler.mip_filter != G13_MIP_FILTER_NONE &&
		s->image->last_level > s->image->first_level);
}

INLINE void lanes_merge(union lane_texels *restrict into, const union lane_texels *restrict from,
			uint32_t lanes)
{
	if (lanes == UINT32_MAX) {
		*into = *from;
		return;
	}
	for (unsigned c = 0; c < 4; c++)
		foreach_lane(i)
			into->u[c][i] ^= (into->u[c][i] ^ from->u[c][i]) & -(lanes >> i & 1);
}

/*
 * From the coordinates' derivatives in x and y; before any clamp, relative to the first level.
 * `probes` is set if the sampling is anisotropic.
 */
void sample_lod(const struct sampling *s, const struct lookups *in, const lane_floats dx[3],
		const lane_floats dy[3], float *lod, struct probes *probes);

/* Gives the level that a LOD selects, with the fraction of the next, and then the LOD itself. */
void sample_query_lod(const struct sampling *s, const float *lod, union lane_texels *out);

/* These apply the texture's swizzle. Only the results of `lanes` mean anything. */
void sample_filter(const struct sampling *s, const struct lookups *in, const float *lod,
		   uint32_t lanes, union lane_texels *out);
void sample_first_level(const struct sampling *s, const struct lookups *in, uint32_t lanes,
			union lane_texels *out); /* the same, unless sampling_needs_lod() */
void sample_probes(const struct sampling *s, const struct lookups *in, const struct probes *probes,
		   const float *lod, uint32_t lanes, union lane_texels *out);
void sample_gather(const struct sampling *s, const struct lookups *in, unsigned channel,
		   uint32_t lanes, union lane_texels *out);
void sample_fetch(const struct sampling *s, const struct lookups *in, const float *lod,
		  uint32_t lanes, union lane_texels *out);
