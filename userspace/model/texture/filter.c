// SPDX-License-Identifier: MIT
/*
 * Filtering within one level: which texels take part, with wrapping, borders and cube seams.
 *
 * - A texel with no weight is not read (assumed).
 * - A custom border has a word for each channel, encoded as the texture's format would be, with 4
 *   more bits if it is sRGB. The swizzle applies to it too (implied by Mesa's lib/agx_border.c).
 */
#include "model/texture/filter.h"

#include "model/texture/cube.h"

#define BORDER (-1)
#define COORDINATE_LIMIT 0x1p30f

/* The texels under the filter: one or two on each axis. */
struct footprint {
	unsigned level;
	bool crosses_faces;
	lane_ints index[3][2];
	uint32_t outside[3][2]; /* lanes that are on the border, or off a cube's face */
	lane_ints weight[3];    /* of the second texel */
};

/* For an index that is outside the level. */
static int wrap(enum g13_wrap mode, int i, int size)
{
	switch (mode) {
	case G13_WRAP_REPEAT:
		return (i % size + size) % size;
	case G13_WRAP_MIRRORED_REPEAT:
		i = (i < 0 ? ~i : i) % (2 * size);
		return i < size ? i : 2 * size - 1 - i;
	case G13_WRAP_MIRRORED_CLAMP_TO_EDGE:
		return MIN(i < 0 ? ~i : i, size - 1);
	case G13_WRAP_CLAMP_TO_EDGE:
		return i < 0 ? 0 : size - 1;
	default:
		return BORDER;
	}
}

INLINE void wrap_lanes(const struct sampling *s, struct footprint *f, unsigned axis, unsigned side,
		       bool nearest, uint32_t lanes)
{
	enum g13_wrap mode = filter_wrap_mode(s, axis);
	int size = sampling_size(s, f->level, axis);
	int32_t *index = f->index[axis][side];

	if (mode == G13_WRAP_CLAMP_GL && nearest)
		mode = G13_WRAP_CLAMP_TO_EDGE;
	f->outside[axis][side] = 0;
	if (mode == G13_WRAP_REPEAT && !(size & (size - 1))) {
		foreach_lane(i)
			index[i] &= size - 1;
		return;
	}
	if (mode == G13_WRAP_CLAMP_TO_EDGE && !f->crosses_faces) {
		foreach_lane(i)
			index[i] = CLAMP(index[i], 0, size - 1);
		return;
	}

	uint32_t outside = lanes & lanes_where(i, (uint32_t)index[i] >= (uint32_t)size);

	foreach_bit(i, f->crosses_faces ? 0 : outside) {
		index[i] = wrap(mode, index[i], size);
		if (index[i] != BORDER)
			outside &= ~BIT(i);
	}
	f->outside[axis][side] = outside;
}

INLINE void find_footprint(const struct sampling *s, const struct lookups *in, unsigned level,
			   bool nearest, uint32_t lanes, struct footprint *f)
{
	f->level = level;
	f->crosses_faces = s->is_cube && !s->sampler.cube_seams && !nearest;

	for (unsigned axis = 0; axis < sampling_axes(s); axis++) {
		float size = sampling_size(s, level, axis);
		float scale = s->sampler.pixel_coordinates ? 1 : size;
		bool clamps = filter_wrap_mode(s, axis) == G13_WRAP_CLAMP_GL;
		float low = clamps ? 0 : -COORDINATE_LIMIT, high = clamps ? size : COORDINATE_LIMIT;

		foreach_lane(i) {
			float u = in->coordinates[axis][i] * scale;
			int offset = in->offsets[axis][i];

			u = isnan(u) ? 0 : float_clamp(u, low - offset, high - offset);
			u = nearest ? u : filter_snap(u);

			float past_centre = nearest ? 0 : u - floorf(u) - 0.5f;

			f->index[axis][0][i] = (int)floorf(u) - (past_centre < 0) + offset;
			f->index[axis][1][i] = f->index[axis][0][i] + 1;
			f->weight[axis][i] = (int)(past_centre * WEIGHT_ONE) & (WEIGHT_ONE - 1);
		}
		for (unsigned side = 0; side < (nearest ? 1 : 2); side++)
			wrap_lanes(s, f, axis, side, nearest, lanes);
	}
}

static union texel border_colour(const struct sampling *s)
{
	struct texel_format format = s->image->format;
	uint32_t one = texel_one(&format), bits[4];
	uint32_t rgb = s->sampler.border == G13_BORDER_OPAQUE_WHITE ? one : 0;

	if (s->sampler.border != G13_BORDER_CUSTOM)
		return (union texel){
			.u = { rgb, rgb, rgb,
			       s->sampler.border == G13_BORDER_TRANSPARENT_BLACK ? 0 : one }
		};

	for (unsigned c = 0; c < 4; c++) {
		if (format.widths[c] && format.srgb_mask >> c & 1)
			format.widths[c] = SRGB_LINEAR_BITS;
		if (format.widths[c] && format.type == G13_CHANNEL_TYPE_FLOAT)
			format.widths[c] = MAX(format.widths[c], 16);
		bits[c] = s->border[c] & BIT_MASK(format.widths[c]);
	}

	/* The border of an sRGB texture is linear already, which is why it has more bits. */
	format.srgb_mask = 0;
	if (format.channels == G13_CHANNELS_R9G9B9E5)
		format.channels = G13_CHANNELS_R16G16B16A16;
	return texel_decode(&format, bits);
}

static void cross_faces(struct lane_positions *at, uint32_t lanes, int size)
{
	foreach_bit(i, lanes) {
		int position[2] = { at->x[i], at->y[i] };
		unsigned face = at->layer[i] % CUBE_FACES;

		at->layer[i] += cube_cross_edge(face, position, size) - face;
		at->x[i] = position[0];
		at->y[i] = position[1];
	}
}

/* Bit n of `corner` picks the second texel on axis n. */
static VECTORISED void read_texels(const struct sampling *s, const struct lookups *in,
				   const struct footprint *f, unsigned corner, uint32_t lanes,
				   union lane_texels *out)
{
	const struct image_level *level = &s->image->levels[f->level];
	struct lane_positions at;
	uint32_t *positions[3] = { at.x, at.y, at.layer }, outside = 0;

	foreach_lane(i) {
		at.y[i] = 0;
		at.layer[i] = in->layer[i];
		at.sample[i] = in->sample[i];
	}
	for (unsigned axis = 0; axis < sampling_axes(s); axis++) {
		memcpy(positions[axis], f->index[axis][corner >> axis & 1], sizeof(lane_bits));
		outside |= f->outside[axis][corner >> axis & 1] & lanes;
	}
	if (f->crosses_faces) {
		cross_faces(&at, outside, level->width);
		outside = 0;
	}
	foreach_lane(i) {
		at.y[i] = MIN(at.y[i], level->height - 1);
		at.layer[i] = MIN(at.layer[i], level->layers - 1);
	}

	uint32_t absent = image_read(s->worker, s->image, f->level, &at, lanes & ~outside, out);

	if (s->absent)
		*s->absent |= absent;
	if (outside) {
		union texel border = border_colour(s);

		for (unsigned c = 0; c < 4; c++)
			foreach_lane(i)
				out->u[c][i] = outside >> i & 1 ? border.u[c] : out->u[c][i];
	}
	if (s->compares)
		blend_compare(s, in, out);
}

/* Beyond a cube's corner there is no texel. The mean of the three that meet there stands in. */
static void mend_cube_corner(const struct sampling *s, const struct lookups *in,
			     const struct footprint *f, unsigned corner, uint32_t lanes,
			     union lane_texels *out)
{
	union lane_texels mean, next;
	lane_floats weight;

	for (unsigned n = 0; n < 3; n++) {
		read_texels(s, in, f, corner ^ (n + 1), lanes, n ? &next : &mean);
		foreach_lane(i)
			weight[i] = 1.0f / (n + 1);
		if (n)
			blend_floats(s, &mean, &next, weight);
	}
	lanes_merge(out, &mean, lanes);
}

static void read_corner(const struct sampling *s, const struct lookups *in,
			const struct footprint *f, unsigned corner, uint32_t lanes,
			union lane_texels *out)
{
	read_texels(s, in, f, corner, lanes, out);
	if (!f->crosses_faces || texel_is_integer(&s->image->format))
		return;

	lanes &= f->outside[0][corner & 1] & f->outside[1][corner >> 1];
	if (lanes)
		mend_cube_corner(s, in, f, corner, lanes, out);
}

/* One slice, or the only one. */
static void filter_slice(const struct sampling *s, const struct lookups *in,
			 const struct footprint *f, const uint32_t weighted[2], unsigned slice,
			 uint32_t lanes, union lane_texels *out)
{
	union lane_texels corners[4];

	for (unsigned n = 0; n < 4; n++) {
		uint32_t needed =
			lanes & (n & 1 ? weighted[0] : lanes) & (n & 2 ? weighted[1] : lanes);

		if (!needed) {
			corners[n] = corners[0];
			continue;
		}
		read_corner(s, in, f, 4 * slice + n, needed, &corners[n]);
		blend_begin(s, &corners[n]);
	}
	blend_bilinear(s, corners, f->weight, out);
}

static VECTORISED void filter_level(const struct sampling *s, const struct lookups *in,
				    unsigned level, bool nearest, uint32_t lanes,
				    union lane_texels *out)
{
	uint32_t weighted[3];
	union lane_texels next;
	struct footprint f;

	/* With `nearest` a constant, its loops have no weights. */
	if (nearest) {
		find_footprint(s, in, level, true, lanes, &f);
		read_corner(s, in, &f, 0, lanes, out);
		blend_begin(s, out);
		return;
	}

	memset(f.weight, 0, sizeof(f.weight));
	find_footprint(s, in, level, false, lanes, &f);
	for (unsigned axis = 0; axis < 3; axis++)
		weighted[axis] = lanes_where(i, f.weight[axis][i] > 0);
	filter_slice(s, in, &f, weighted, 0, lanes, out);
	if (lanes & weighted[2]) {
		filter_slice(s, in, &f, weighted, 1, lanes & weighted[2], &next);
		blend_linear(s, out, &next, f.weight[2]);
	}
}

static VECTORISED void fetch_level(const struct sampling *s, const struct lookups *in,
				   unsigned level, bool nearest, uint32_t lanes,
				   union lane_texels *out)
{
	struct footprint f;

	f.level = level;
	f.crosses_faces = false;
	for (unsigned axis = 0; axis < sampling_axes(s); axis++) {
		foreach_lane(i)
			f.index[axis][0][i] = in->positions[axis][i] + in->offsets[axis][i];
		wrap_lanes(s, &f, axis, 0, nearest, lanes);
	}
	read_corner(s, in, &f, 0, lanes, out);
}

static VECTORISED void read_by_level(__typeof__(filter_level) *read, const struct sampling *s,
				     const struct lookups *in, const uint32_t *levels, bool nearest,
				     uint32_t lanes, union lane_texels *out)
{
	union lane_texels texels;

	for (uint32_t left = lanes, alike; left; left &= ~alike) {
		unsigned first = __builtin_ctz(left);

		alike = levels ? left & lanes_like(levels, first) : left;
		read(s, in, levels ? levels[first] : s->image->first_level, nearest, alike,
		     left == lanes ? out : &texels);
		if (left != lanes)
			lanes_merge(out, &texels, alike);
	}
}

void filter_levels(const struct sampling *s, const struct lookups *in, const uint32_t *levels,
		   bool nearest, uint32_t lanes, union lane_texels *out)
{
	if (!window_filter(s, in, levels, nearest, lanes, out))
		read_by_level(filter_level, s, in, levels, nearest, lanes, out);
}

void filter_fetch(const struct sampling *s, const struct lookups *in, const uint32_t *levels,
		  uint32_t lanes, union lane_texels *out)
{
	if (!window_fetch(s, in, levels, lanes, out))
		read_by_level(fetch_level, s, in, levels, true, lanes, out);
}

VECTORISED void filter_corners(const struct sampling *s, const struct lookups *in, uint32_t lanes,
			       union lane_texels corners[4])
{
	struct footprint f;

	if (window_corners(s, in, lanes, corners))
		return;
	find_footprint(s, in, s->image->first_level, false, lanes, &f);
	for (unsigned corner = 0; corner < 4; corner++)
		read_corner(s, in, &f, corner, lanes, &corners[corner]);
}
