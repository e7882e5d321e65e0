// SPDX-License-Identifier: MIT
#include "model/sample.h"

#include "model/number.h"

#define BORDER (-1)
#define SRGB_BORDER_BITS 12
#define COORDINATE_LIMIT 0x1p30f

/* For each face: the axis that points at it, those along s and t, and their signs. */
static const struct cube_face {
	uint8_t major, s, t;
	int8_t major_sign, s_sign, t_sign;
} cube_faces[CUBE_FACES] = {
	{ 0, 2, 1, +1, -1, -1 }, { 0, 2, 1, -1, +1, -1 }, { 1, 0, 2, +1, +1, +1 },
	{ 1, 0, 2, -1, +1, -1 }, { 2, 0, 1, +1, +1, -1 }, { 2, 0, 1, -1, -1, -1 },
};

static unsigned cube_select(const float direction[3])
{
	float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
	unsigned axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;

	return 2 * axis + (direction[axis] < 0);
}

/* Gives the face. `st` may be `direction`. */
static unsigned cube_project(const float direction[3], float st[2])
{
	unsigned index = cube_select(direction);
	const struct cube_face *face = &cube_faces[index];
	float major = fabsf(direction[face->major]);
	float s = face->s_sign * direction[face->s], t = face->t_sign * direction[face->t];

	st[0] = 0.5f * s / major + 0.5f;
	st[1] = 0.5f * t / major + 0.5f;
	return index;
}

static void cube_derivative(const float direction[3], const float change[3], float out[3])
{
	const struct cube_face *face = &cube_faces[cube_select(direction)];
	float major = direction[face->major], ratio = change[face->major] / major;

	out[0] = 0.5f * (change[face->s] - direction[face->s] * ratio) / major;
	out[1] = 0.5f * (change[face->t] - direction[face->t] * ratio) / major;
}

/* Moves a texel that is just off its face to the neighbouring face. */
static void cube_cross_edge(int position[2], unsigned *layer, int size)
{
	const struct cube_face *face = &cube_faces[*layer % CUBE_FACES];
	float direction[3], st[2];

	direction[face->major] = face->major_sign * size;
	direction[face->s] = face->s_sign * (2 * position[0] + 1 - size);
	direction[face->t] = face->t_sign * (2 * position[1] + 1 - size);
	*layer += cube_project(direction, st) - *layer % CUBE_FACES;
	for (unsigned axis = 0; axis < 2; axis++)
		position[axis] = float_clamp(st[axis] * size, 0, size - 1);
}

static unsigned face_axes(const struct sampling *s)
{
	return s->is_cube ? 2 : s->axes;
}

static int level_size(const struct sampling *s, unsigned level, unsigned axis)
{
	const struct image_level *l = &s->image->levels[level];

	return axis == 0 ? l->width : axis == 1 ? l->height : l->layers;
}

static enum g13_wrap wrap_mode(const struct sampling *s, unsigned axis)
{
	return axis == 0 ? s->sampler.wrap_s : axis == 1 ? s->sampler.wrap_t : s->sampler.wrap_r;
}

static int wrap(enum g13_wrap mode, int i, int size)
{
	if (i >= 0 && i < size)
		return i;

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

static union texel border_colour(const struct sampling *s)
{
	struct texel_format format = s->image->format;
	uint32_t one = texel_is_integer(&format) ? 1 : float_bits(1), bits[4];
	uint32_t rgb = s->sampler.border == G13_BORDER_OPAQUE_WHITE ? one : 0;

	if (s->sampler.border != G13_BORDER_CUSTOM)
		return (union texel){
			.u = { rgb, rgb, rgb,
			       s->sampler.border == G13_BORDER_TRANSPARENT_BLACK ? 0 : one }
		};

	for (unsigned c = 0; c < 4; c++) {
		if (format.widths[c] && format.srgb_mask >> c & 1)
			format.widths[c] = SRGB_BORDER_BITS;
		if (format.widths[c] && format.type == G13_CHANNEL_TYPE_FLOAT)
			format.widths[c] = MAX(format.widths[c], 16);
		bits[c] = s->border[c] & BIT_MASK(format.widths[c]);
	}
	if (format.channels == G13_CHANNELS_R9G9B9E5)
		format.channels = G13_CHANNELS_R16G16B16A16;
	return texel_decode(&format, bits);
}

static bool compare(enum g13_compare function, float reference, float value)
{
	switch (function) {
	case G13_COMPARE_LEQUAL:
		return reference <= value;
	case G13_COMPARE_GEQUAL:
		return reference >= value;
	case G13_COMPARE_LESS:
		return reference < value;
	case G13_COMPARE_GREATER:
		return reference > value;
	case G13_COMPARE_EQUAL:
		return reference == value;
	case G13_COMPARE_NOTEQUAL:
		return reference != value;
	default:
		return function == G13_COMPARE_ALWAYS;
	}
}

/* One texel, wrapped and compared. `position` is changed. */
static union texel read_texel(const struct sampling *s, const struct lookup *lookup, unsigned level,
			      int position[3], bool nearest)
{
	const struct image *image = s->image;
	unsigned layer = lookup->layer;
	bool outside = false;
	union texel texel;
	uint32_t bits[4];

	for (unsigned axis = 0; axis < face_axes(s); axis++) {
		enum g13_wrap mode = wrap_mode(s, axis);
		int size = level_size(s, level, axis);

		if (s->is_cube && !s->sampler.cube_seams) {
			if (!nearest && (position[axis] < 0 || position[axis] >= size))
				cube_cross_edge(position, &layer, size);
			mode = G13_WRAP_CLAMP_TO_EDGE;
		}
		if (mode == G13_WRAP_CLAMP_GL && nearest)
			mode = G13_WRAP_CLAMP_TO_EDGE;
		position[axis] = wrap(mode, position[axis], size);
		outside |= position[axis] == BORDER;
	}

	if (outside) {
		texel = border_colour(s);
	} else {
		struct texel_position at = {
			.x = position[0],
			.y = MIN((unsigned)position[1], image->levels[level].height - 1),
			.layer = face_axes(s) == 3 ? (unsigned)position[2] :
						     MIN(layer, image->levels[level].layers - 1),
			.level = level,
			.sample = lookup->sample % image->samples,
		};

		at.x = MIN(at.x, image->levels[level].width - 1);
		texel_split(&image->format, image_texel(s->worker, image, &at), bits);
		texel = texel_decode(&image->format, bits);
	}

	if (s->compares) {
		bool is_unorm = image->format.type == G13_CHANNEL_TYPE_UNORM;
		float reference =
			is_unorm ? float_clamp(lookup->reference, 0, 1) : lookup->reference;

		texel.f[0] = compare(s->sampler.compare, reference, texel.f[0]);
	}
	return texel;
}

static uint32_t swizzled(const struct sampling *s, const union texel *texel, unsigned channel)
{
	enum g13_swizzle from = s->image->swizzle[channel];

	if (from == G13_SWIZZLE_ONE)
		return texel_is_integer(&s->image->format) ? 1 : float_bits(1);
	return from == G13_SWIZZLE_ZERO ? 0 : texel->u[from];
}

static union texel swizzle(const struct sampling *s, union texel texel)
{
	return (union texel){ .u = { swizzled(s, &texel, 0), swizzled(s, &texel, 1),
				     swizzled(s, &texel, 2), swizzled(s, &texel, 3) } };
}

/* The first texel under the filter on each axis, and the weight of the second. */
static void footprint(const struct sampling *s, const struct lookup *lookup, unsigned level,
		      bool nearest, int first[3], float weight[3])
{
	for (unsigned axis = 0; axis < face_axes(s); axis++) {
		float size = level_size(s, level, axis), u = lookup->coordinates[axis];

		if (!s->sampler.pixel_coordinates)
			u *= size;
		if (wrap_mode(s, axis) == G13_WRAP_CLAMP_GL)
			u = float_clamp(u, 0, size);
		u = isnan(u) ? 0 : float_clamp(u, -COORDINATE_LIMIT, COORDINATE_LIMIT);
		u -= nearest ? 0 : 0.5f;
		first[axis] = (int)floorf(u) + lookup->offset[axis];
		weight[axis] = u - floorf(u);
	}
}

/* Equal values stay as they are, infinities included. */
static void blend(union texel *into, const union texel *other, float weight)
{
	for (unsigned c = 0; c < 4; c++)
		if (into->u[c] != other->u[c])
			into->f[c] = into->f[c] * (1 - weight) + other->f[c] * weight;
}

/* Interpolates along the first `axes` axes. A texel with no weight is not read. */
static union texel interpolate(const struct sampling *s, const struct lookup *lookup,
			       unsigned level, const int first[3], const float weight[3],
			       unsigned axes)
{
	int position[3] = { first[0], first[1], first[2] };

	if (!axes--)
		return read_texel(s, lookup, level, position, false);

	union texel texel = interpolate(s, lookup, level, first, weight, axes);

	if (weight[axes] > 0) {
		position[axes]++;

		union texel next = interpolate(s, lookup, level, position, weight, axes);

		blend(&texel, &next, weight[axes]);
	}
	return texel;
}

static union texel filter_level(const struct sampling *s, const struct lookup *lookup,
				unsigned level, bool nearest)
{
	int first[3] = { 0 };
	float weight[3];

	footprint(s, lookup, level, nearest, first, weight);
	return nearest ? read_texel(s, lookup, level, first, true) :
			 interpolate(s, lookup, level, first, weight, face_axes(s));
}

static struct lookup on_face(const struct sampling *s, struct lookup lookup)
{
	if (s->is_cube) {
		unsigned cubes = MAX(s->image->levels->layers / CUBE_FACES, 1);

		lookup.layer = MIN(lookup.layer, cubes - 1) * CUBE_FACES +
			       cube_project(lookup.coordinates, lookup.coordinates);
	}
	return lookup;
}

float sample_lod(const struct sampling *s, const float coordinates[3], const float dx[3],
		 const float dy[3])
{
	float face_dx[3], face_dy[3], x2 = 0, y2 = 0;

	if (s->is_cube) {
		cube_derivative(coordinates, dx, face_dx);
		cube_derivative(coordinates, dy, face_dy);
		dx = face_dx;
		dy = face_dy;
	}
	for (unsigned axis = 0; axis < face_axes(s); axis++) {
		float size = s->sampler.pixel_coordinates ?
				     1 :
				     level_size(s, s->image->first_level, axis);

		x2 += (dx[axis] * size) * (dx[axis] * size);
		y2 += (dy[axis] * size) * (dy[axis] * size);
	}
	return 0.5f * log2f(MAX(x2, y2));
}

static float clamp_lod(const struct sampling *s, float lod)
{
	return float_clamp(lod, s->sampler.min_lod_64ths / 64.0f, s->sampler.max_lod_64ths / 64.0f);
}

float sample_level(const struct sampling *s, float lod)
{
	float level =
		float_clamp(clamp_lod(s, lod), 0, s->image->last_level - s->image->first_level);

	switch (s->sampler.mip_filter) {
	case G13_MIP_FILTER_NONE:
		return 0;
	case G13_MIP_FILTER_NEAREST:
		return ceilf(level + 0.5f) - 1;
	default:
		return level;
	}
}

union texel sample_filter(const struct sampling *s, const struct lookup *lookup, float lod)
{
	enum g13_filter filter = clamp_lod(s, lod) > 0 ? s->sampler.minify : s->sampler.magnify;
	bool is_integer = texel_is_integer(&s->image->format);
	bool nearest = filter == G13_FILTER_NEAREST || is_integer;
	struct lookup placed = on_face(s, *lookup);
	float level = sample_level(s, lod), fraction = level - (int)level;
	unsigned first = s->image->first_level + (int)level;

	if (filter == G13_FILTER_BICUBIC)
		worker_fault(s->worker, MODEL_FAULT_UNIMPLEMENTED, "bicubic filtering");

	union texel texel = filter_level(s, &placed, first, nearest);

	if (fraction > 0 && !is_integer) {
		union texel next = filter_level(s, &placed, first + 1, nearest);

		blend(&texel, &next, fraction);
	}
	return swizzle(s, texel);
}

union texel sample_gather(const struct sampling *s, const struct lookup *lookup, unsigned channel)
{
	static const int corners[4][2] = { { 0, 1 }, { 1, 1 }, { 1, 0 }, { 0, 0 } };
	struct lookup placed = on_face(s, *lookup);
	unsigned level = s->image->first_level;
	int first[3] = { 0 };
	float weight[3];
	union texel out;

	footprint(s, &placed, level, false, first, weight);
	for (unsigned i = 0; i < 4; i++) {
		int position[3] = { first[0] + corners[i][0], first[1] + corners[i][1], first[2] };
		union texel texel = read_texel(s, &placed, level, position, false);

		out.u[i] = s->compares ? texel.u[0] : swizzled(s, &texel, channel);
	}
	return out;
}

union texel sample_fetch(const struct sampling *s, const struct lookup *lookup,
			 const int32_t position[3], int lod)
{
	int moved[3];

	for (unsigned axis = 0; axis < 3; axis++)
		moved[axis] = (uint32_t)position[axis] + lookup->offset[axis];
	return swizzle(s, read_texel(s, lookup, s->image->first_level + (int)sample_level(s, lod),
				     moved, true));
}
