/* SPDX-License-Identifier: MIT */
/*
 * Finds and reads the texels under a filter, for window_filter.c.
 *
 * Each lane may have a level and a layer of its own. Every index is wrapped into its level, even in
 * a lane that takes no part, so that gathers need no mask. A tiled address is the sum of a part for
 * the column and one for the row, so four texels need only two of each.
 */
#pragma once

#include "model/simd.h"
#include "model/texture/filter.h"
#include "model/texture/image_address.h"

/* In texels. With a weight's bits it fits an integer, and a float holds its index exactly. */
#define COORDINATE_LIMIT 0x1p21f

#define SQUARE_B 1024

enum tap_mode {
	TAP_FETCH,
	TAP_NEAREST,
	TAP_LINEAR,
};

/* The texels under the filter. Bit n of a corner picks the second on axis n. */
struct taps {
	lane_bits levels, layers, index[2][2];
	lane_ints weights[2]; /* of the second texel */
	lane_bits offsets_B[4];
	lane_bits words[4][4]; /* of each corner, as texel_decode_lanes() takes them */
};

INLINE vint of_level(const int32_t *table, const struct image *image, const uint32_t *levels,
		     unsigned i)
{
	return levels ? v_look_up(table, (vint)V(levels[i])) : v_ints(table[image->first_level]);
}

/* Of an index within the coordinate limit, whose quotient is then at most one out. */
INLINE vint modulo(vint index, vint size)
{
	index -= size * v_floor(v_to_floats(index) / v_to_floats(size));
	index += size & (index < 0);
	return index - (size & (index >= size));
}

/* Makes `declined` negative in the lanes that would be on a border or on another face. */
INLINE vint wrap(enum g13_wrap mode, vint index, vint size, vint *declined)
{
	vint last = size - 1, sign = index >> 31;

	if (mode == G13_WRAP_REPEAT)
		return modulo(index, size);
	if (mode == G13_WRAP_CLAMP_TO_EDGE)
		return v_min(index & ~sign, last);
	if (mode == G13_WRAP_MIRRORED_REPEAT) {
		index = modulo(index ^ sign, 2 * size);
		return v_min(index, size + last - index);
	}
	if (mode != G13_WRAP_MIRRORED_CLAMP_TO_EDGE)
		*declined |= index | (last - index);
	return v_min(index ^ sign, last);
}

INLINE enum g13_wrap wrap_mode(const struct sampling *s, enum tap_mode mode, unsigned axis)
{
	return s->is_cube && !s->sampler.cube_seams && mode == TAP_LINEAR ?
		       G13_WRAP_CLAMP_TO_BORDER :
		       filter_wrap_mode(s, axis);
}

/* Any wrap mode. Gives the lanes that it declines. */
static __attribute__((noinline)) uint32_t wrap_slowly(const struct sampling *s,
						      const uint32_t *levels, enum tap_mode mode,
						      unsigned axis, const int32_t *unwrapped,
						      struct taps *taps)
{
	enum g13_wrap wraps = wrap_mode(s, mode, axis);
	uint32_t declined = 0;

	foreach_part(i) {
		vint size = of_level(s->image->window.sizes[axis], s->image, levels, i),
		     bad = { 0 };

		/* A lane that is past the limit takes no part, but must not overflow. */
		vint index = v_min(v_max(V(unwrapped[i]), v_ints(-2 * COORDINATE_LIMIT)),
				   v_ints(2 * COORDINATE_LIMIT));

		for (int side = 0; side <= (mode == TAP_LINEAR); side++)
			V(taps->index[axis][side][i]) =
				(vuint)wrap(wraps, index + side, size, &bad);
		declined |= v_lanes(bad, i);
	}
	return declined;
}

/*
 * Gives false if it declines one of the lanes. One formula both clamps and repeats a power of 2,
 * and it serves for any other mode while no lane crosses an edge.
 */
INLINE bool find_indices(const struct sampling *s, const struct lookups *in, const uint32_t *levels,
			 enum tap_mode mode, unsigned axis, uint32_t lanes,
			 struct taps *restrict taps)
{
	const struct image *image = s->image;
	enum g13_wrap wraps = wrap_mode(s, mode, axis);
	unsigned first_size = image->window.sizes[axis][image->first_level];
	bool repeats = wraps == G13_WRAP_REPEAT && !(first_size & (first_size - 1));
	uint32_t huge = 0, outside = 0;
	lane_ints unwrapped;

	foreach_part(i) {
		vint size = of_level(image->window.sizes[axis], image, levels, i), last = size - 1;
		vuint kept = (vuint)last | -(uint32_t)!repeats;
		vint index;

		if (mode == TAP_FETCH) {
			index = (vint)V(in->positions[axis][i]);
			huge |= v_lanes_above((vuint)index + (int)COORDINATE_LIMIT,
					      v_words(2 * COORDINATE_LIMIT), i);
		} else {
			vfloat u = V(in->coordinates[axis][i]);

			if (likely(!s->sampler.pixel_coordinates))
				u *= v_to_floats(size);
			huge |= v_lanes_above((vuint)u & INT32_MAX,
					      v_words(float_bits(COORDINATE_LIMIT)), i);
			index = v_floor(mode == TAP_NEAREST ? u : u * (2 * WEIGHT_ONE));
		}
		if (mode == TAP_LINEAR) {
			index = (vint)((vuint)index + 1 - WEIGHT_ONE) >> 1;
			V(taps->weights[axis][i]) = index & (WEIGHT_ONE - 1);
			index >>= WEIGHT_BITS;
		}
		V(unwrapped[i]) = (vint)((vuint)index + (vuint)V(in->offsets[axis][i]));
		for (unsigned side = 0; side <= (mode == TAP_LINEAR); side++) {
			vuint at = (vuint)V(unwrapped[i]) + side;

			V(taps->index[axis][side][i]) =
				(vuint)v_min(v_max((vint)(at & kept), v_ints(0)), last);
		}
	}
	if (likely(repeats || wraps == G13_WRAP_CLAMP_TO_EDGE))
		return !(lanes & huge);

	foreach_part(i)
		for (unsigned side = 0; side <= (mode == TAP_LINEAR); side++)
			outside |= v_lanes_not_zero(
				V(taps->index[axis][side][i]) - side - (vuint)V(unwrapped[i]), i);
	return !(lanes & huge) &&
	       !(lanes & outside && lanes & wrap_slowly(s, levels, mode, axis, unwrapped, taps));
}

/* As tiled_column() and tiled_row(), in elements. One word spreads the bits of both. */
INLINE void find_tiled(const struct image *image, const uint32_t *levels, unsigned i, vuint *x,
		       vuint *y)
{
	const struct image_window *window = &image->window;
	vuint across = (vuint)of_level(window->tile_bits[0], image, levels, i);
	vuint down = (vuint)of_level(window->tile_bits[1], image, levels, i);
	vuint left = *x & UINT32_MAX << across, top = *y & UINT32_MAX << down;
	vuint both = (*x ^ left) | (*y ^ top) << 16;

	both = (both | both << 4) & 0x0f0f0f0f;
	both = (both | both << 2) & 0x33333333;
	both = (both | both << 1) & 0x55555555;
	*x = left << down | (both & UINT16_MAX);
	*y = top * (vuint)of_level(window->row_elements, image, levels, i) | both >> 15;
}

INLINE void find_offsets(const struct image *image, const struct lookups *in,
			 const uint32_t *levels, unsigned sides, unsigned size_log2,
			 struct taps *restrict taps)
{
	unsigned last_layer = image->levels[image->first_level].layers - 1;

	foreach_part(i) {
		vuint start_B = (vuint)of_level(image->window.offsets_B, image, levels, i);
		vuint layers = v_min_unsigned(V(in->layer[i]), v_words(last_layer));
		vuint columns_B[2], rows_B[2];

		V(taps->layers[i]) = layers;
		V(taps->levels[i]) = levels ? V(levels[i]) : v_words(image->first_level);
		if (last_layer)
			start_B += layers * (uint32_t)image->layer_stride_B;
		for (unsigned side = 0; side < sides; side++) {
			vuint x = V(taps->index[0][side][i]), y = V(taps->index[1][side][i]);

			if (image->tiling == G13_TILING_LINEAR) {
				y *= (uint32_t)image->row_stride_B;
			} else {
				find_tiled(image, levels, i, &x, &y);
				y <<= size_log2;
			}
			columns_B[side] = x << size_log2;
			rows_B[side] = start_B + y;
		}
		for (unsigned corner = 0; corner < sides * sides; corner++)
			V(taps->offsets_B[corner][i]) = columns_B[corner & 1] + rows_B[corner >> 1];
	}
}

/* A bit for each level that one of the lanes has. */
INLINE uint32_t levels_of(const struct image *image, const uint32_t *levels, uint32_t lanes)
{
	uint32_t used = levels ? 0 : BIT(image->first_level);

	while (levels && lanes) {
		uint32_t level = levels[__builtin_ctz(lanes)], others = 0;

		used |= BIT(level);
		foreach_part(i)
			others |= v_lanes_not_zero(V(levels[i]) - level, i);
		lanes &= others;
	}
	return used;
}

INLINE void report(struct worker *worker, const struct image *image, const struct taps *taps,
		   uint32_t used_levels, uint32_t lanes)
{
	uint64_t addresses[LANES];

	foreach_bit(level, used_levels) {
		uint32_t alike = lanes;

		if (used_levels != BIT(level))
			alike &= lanes_with(i, taps->levels[i] == level);
		image_announce(worker, (struct image_access){ image, IMAGE_READ, level,
							      taps->layers[__builtin_ctz(alike)],
							      taps->index[0][0], taps->index[1][0],
							      .lanes = alike });
	}

	/* No texel of a compressed level is read alone, and observers take whole lines more
	 * quickly. */
	uint64_t size_B =
		used_levels & ~image->window.compressed ? image->format.size_B : HOST_LINE_B;

	foreach_lane(i)
		addresses[i] = (image->address + taps->offsets_B[0][i]) & -size_B;
	observe_transfer(worker, UNIT_TEXTURE, addresses, lanes, size_B);
}

/*
 * Misses in the host's cache cost more than all the rest. If lanes stay in a square of texels that
 * was not used of late, the next waves will want the rest of it.
 */
INLINE void prefetch(const struct image *image, const uint32_t *offsets_B)
{
	struct image_window *window = (struct image_window *)&image->window;

	for (unsigned i = 0; i < LANES; i += LANES - QUAD_LANES) {
		uint32_t square = offsets_B[i] / SQUARE_B;
		uint32_t *recent =
			&window->recent_squares[square % ARRAY_SIZE(window->recent_squares)];

		if (likely(*recent == square) || offsets_B[i ^ 2 * QUAD_LANES] / SQUARE_B != square)
			continue;
		*recent = square;
		for (size_t at_B = 0; at_B < SQUARE_B; at_B += HOST_LINE_B)
			__builtin_prefetch(window->host + (size_t)square * SQUARE_B + at_B);
	}
}

/* Gives word `w` of each texel. The clamp keeps any mistake in a layout away from the host. */
INLINE vuint gather(const struct image *image, unsigned size_B, vuint offsets_B, unsigned w)
{
	const struct image_window *window = &image->window;

	offsets_B = v_min_unsigned(offsets_B, v_words(window->last_B));
	if (size_B >= sizeof(uint32_t))
		return v_gather(window->host + w * sizeof(uint32_t), offsets_B);
	return v_gather(window->host, offsets_B & ~3u) >> (offsets_B & 3) * 8;
}

static __attribute__((noinline)) void read_coded(struct worker *worker, const struct image *image,
						 struct taps *taps, unsigned corner, uint32_t lanes)
{
	struct window_texels texels = { 0 };
	struct lane_positions at;

	foreach_part(i) {
		V(at.x[i]) = V(taps->index[0][corner & 1][i]);
		V(at.y[i]) = V(taps->index[1][corner >> 1][i]);
		V(at.layer[i]) = V(taps->layers[i]);
		V(texels.offsets_B[i]) = V(taps->offsets_B[corner][i]);
	}
	image_find_window_codings(worker, image, taps->levels, &at, lanes, &texels);
	for (unsigned w = 0; w * sizeof(uint32_t) < image->format.size_B; w++)
		foreach_part(i)
			V(taps->words[corner][w][i]) =
				(gather(image, image->format.size_B, V(texels.offsets_B[i]), w) &
				 V(texels.keep[i])) ^
				V(texels.keys[i]);
}

INLINE bool read_sized_taps(const struct sampling *s, const struct lookups *in,
			    const uint32_t *levels, enum tap_mode mode, unsigned size_B,
			    uint32_t lanes, struct taps *restrict taps)
{
	const struct image *image = s->image;
	unsigned sides = mode == TAP_LINEAR ? 2 : 1;

	if (!find_indices(s, in, levels, mode, 0, lanes, taps) ||
	    !find_indices(s, in, levels, mode, 1, lanes, taps))
		return false;
	find_offsets(image, in, levels, sides, __builtin_ctz(size_B), taps);

	uint32_t used_levels = levels_of(image, levels, lanes);

	if (unlikely(used_levels & ~image->window.coded_alike)) {
		report(s->worker, image, taps, used_levels, lanes);
		for (unsigned corner = 0; corner < sides * sides; corner++)
			read_coded(s->worker, image, taps, corner, lanes);
		return true;
	}

	/* The observers' work comes last, to fill the wait for the texels. */
	for (unsigned w = 0; w * sizeof(uint32_t) < size_B; w++) {
		foreach_part(i) {
			vuint keys = (vuint)of_level(image->window.keys, image, levels, i);

			for (unsigned corner = 0; corner < sides * sides; corner++)
				V(taps->words[corner][w][i]) =
					gather(image, size_B, V(taps->offsets_B[corner][i]), w) ^
					keys;
		}
	}
	prefetch(image, taps->offsets_B[0]);
	report(s->worker, image, taps, used_levels, lanes);
	return true;
}

INLINE bool has_window(const struct sampling *s)
{
	return sampling_axes(s) == 2 && s->image->dimension != G13_DIMENSION_3D &&
	       image_has_window(s->worker, s->image);
}

INLINE bool read_taps(const struct sampling *s, const struct lookups *in, const uint32_t *levels,
		      enum tap_mode mode, uint32_t lanes, struct taps *taps)
{
	unsigned size_B = s->image->format.size_B;

	if (!has_window(s))
		return false;

	/* The commonest cases get their own code. */
	if (size_B != sizeof(uint32_t))
		return read_sized_taps(s, in, levels, mode, size_B, lanes, taps);
	return levels ? read_sized_taps(s, in, levels, mode, sizeof(uint32_t), lanes, taps) :
			read_sized_taps(s, in, NULL, mode, sizeof(uint32_t), lanes, taps);
}
