// SPDX-License-Identifier: MIT
/*
 * The quick way to filter, for a 2D image or a cube's face that has a window. It gives the bits
 * that filter.c does, and declines whatever needs a border, a seam or a huge coordinate.
 */
#include "model/texture/window_taps.h"

INLINE void decode(const struct sampling *s, const struct lookups *in, const lane_bits words[4],
		   union lane_texels *out)
{
	texel_decode_lanes(&s->image->format, words, out);
	if (s->compares)
		blend_compare(s, in, out);
}

INLINE vint mix(vint a, vint b, vint weight)
{
	return a * WEIGHT_ONE + (b - a) * weight;
}

/* As decode(), blend_begin() and blend_bilinear(), straight from the bytes. */
INLINE void blend_bytes(const struct taps *taps, bool nearest, unsigned c, const int32_t *srgb,
			uint32_t *out)
{
	foreach_part(i) {
		vint t[4];

		for (unsigned corner = 0; corner < (nearest ? 1 : 4); corner++) {
			vuint bytes = V(taps->words[corner][0][i]) >> 8 * c & UINT8_MAX;

			t[corner] =
				(vint)(srgb ? v_gather(srgb, bytes * (int)sizeof(*srgb)) : bytes);
		}

		vint sum = nearest ? t[0] << FIXED_FRACTION_BITS :
				     mix(mix(t[0], t[1], V(taps->weights[0][i])),
					 mix(t[2], t[3], V(taps->weights[0][i])),
					 V(taps->weights[1][i]));

		V(out[i]) = (vuint)sum << (srgb ? 0 : SRGB_LINEAR_BITS - 8);
	}
}

INLINE bool has_plain_bytes(const struct sampling *s)
{
	return blend_is_fixed(s) && s->image->format.size_B == 4 && !s->image->format.srgb_mask;
}

/* As blend_bytes(), for four bytes that are not sRGB. Along a row, each half of a lane takes a
 * channel. */
INLINE void blend_words(const struct taps *taps, union lane_texels *out)
{
	foreach_part(i) {
		vuint x = (vuint)V(taps->weights[0][i]), y = (vuint)V(taps->weights[1][i]);
		vushort right = (vushort)(x | x << 16), left = WEIGHT_ONE - right;

		/* The rows are made signed for the product, and `bias` undoes that. */
		vuint shares = ((WEIGHT_ONE - y) | y << 16) << (SRGB_LINEAR_BITS - 8);
		int32_t bias = WEIGHT_ONE << (15 + SRGB_LINEAR_BITS - 8);

		for (unsigned c = 0; c < 2; c++) {
			vuint rows[2];

			for (size_t row = 0; row < 2; row++) {
				vushort a = (vushort)V(taps->words[2 * row][0][i]);
				vushort b = (vushort)V(taps->words[2 * row + 1][0][i]);

				rows[row] = (vuint)((c ? a >> 8 : a & UINT8_MAX) * left +
						    (c ? b >> 8 : b & UINT8_MAX) * right) ^
					    0x80008000;
			}
			V(out->u[c][i]) =
				(vuint)(v_multiply_halves((rows[0] & UINT16_MAX) | rows[1] << 16,
							  shares) +
					bias);
			V(out->u[c + 2][i]) =
				(vuint)(v_multiply_halves(rows[0] >> 16 | (rows[1] & ~UINT16_MAX),
							  shares) +
					bias);
		}
	}
}

INLINE void blend(const struct sampling *s, const struct lookups *in, const struct taps *taps,
		  bool nearest, union lane_texels *out)
{
	const struct texel_format *format = &s->image->format;
	union lane_texels corners[4];

	if (has_plain_bytes(s)) {
		if (!nearest)
			return blend_words(taps, out);
		for (unsigned c = 0; c < 4; c++)
			blend_bytes(taps, true, c, NULL, out->u[c]);
	} else if (blend_is_fixed(s)) {
		foreach_bit(c, s->channels) {
			if (c >= format->size_B)
				foreach_part(i)
					V(out->u[c][i]) = v_words(
						c < 3 ? 0 : FIXED_ONE << FIXED_FRACTION_BITS);
			else if (format->srgb_mask >> c & 1)
				blend_bytes(taps, nearest, c, srgb_tables()->levels, out->u[c]);
			else
				blend_bytes(taps, nearest, c, NULL, out->u[c]);
		}
	} else if (nearest) {
		decode(s, in, taps->words[0], out);
	} else {
		for (unsigned corner = 0; corner < 4; corner++)
			decode(s, in, taps->words[corner], &corners[corner]);
		blend_bilinear(s, corners, taps->weights, out);
	}
}

static bool read_linear_taps(const struct sampling *s, const struct lookups *in,
			     const uint32_t *levels, uint32_t lanes, struct taps *taps)
{
	return read_taps(s, in, levels, TAP_LINEAR, lanes, taps);
}

SIMD_FUNCTION(bool, window_filter)
(const struct sampling *s, const struct lookups *in, const uint32_t *levels, bool nearest,
 uint32_t lanes, union lane_texels *out)
{
	struct taps taps;

	if (nearest ? !read_taps(s, in, levels, TAP_NEAREST, lanes, &taps) :
		      !read_linear_taps(s, in, levels, lanes, &taps))
		return false;
	if (nearest)
		blend(s, in, &taps, true, out);
	else
		blend(s, in, &taps, false, out);
	return true;
}

SIMD_FUNCTION(bool, window_pick_bytes)
(const struct sampling *s, const struct lookups *in, uint32_t lanes, union lane_texels *out)
{
	const struct image *image = s->image;
	struct taps taps;

	if (!has_plain_bytes(s) || !has_window(s) ||
	    !read_sized_taps(s, in, NULL, TAP_NEAREST, sizeof(uint32_t), lanes, &taps))
		return false;

	for (unsigned c = 0; c < 4; c++) {
		enum g13_swizzle from = image->swizzle[c];

		foreach_part(i)
			V(out->f[c][i]) =
				likely(from <= G13_SWIZZLE_A) ?
					v_fraction(V(taps.words[0][0][i]) >> v_words(8 * from) &
							   UINT8_MAX,
						   UINT8_MAX) :
					v_floats(from == G13_SWIZZLE_ONE);
	}
	return true;
}

SIMD_FUNCTION(bool, window_fetch)
(const struct sampling *s, const struct lookups *in, const uint32_t *levels, uint32_t lanes,
 union lane_texels *out)
{
	struct taps taps;

	if (!read_taps(s, in, levels, TAP_FETCH, lanes, &taps))
		return false;
	decode(s, in, taps.words[0], out);
	return true;
}

SIMD_FUNCTION(bool, window_corners)
(const struct sampling *s, const struct lookups *in, uint32_t lanes, union lane_texels corners[4])
{
	struct taps taps;

	if (!read_linear_taps(s, in, NULL, lanes, &taps))
		return false;
	for (unsigned corner = 0; corner < 4; corner++)
		decode(s, in, taps.words[corner], &corners[corner]);
	return true;
}
