// SPDX-License-Identifier: MIT
/*
 * The filter's arithmetic, as measured on an M2 Max:
 *
 * - 8-bit unorm texels are blended exactly, across texels, slices and levels. The result is rounded
 *   once, half up, to 4080ths, or to 4095ths if they are sRGB.
 * - A bilinear blend of 32-bit floats is the exact one, rounded once. That of 16-bit floats is
 *   rounded to 16 bits. The hardware is one ulp from these in under 1% of results.
 * - Comparison comes before filtering, with the reference on the left.
 *
 * Other formats are assumed to be filtered as 32-bit floats are.
 */
#include <float.h>

#include "model/simd.h"
#include "model/texture/filter.h"

/* The 12-bit integer that stands for 1. */
INLINE float fixed_unit(const struct sampling *s, unsigned channel)
{
	return s->image->format.srgb_mask >> channel & 1 ? SRGB_LINEAR_MAX : FIXED_ONE;
}

SIMD_FUNCTION(void, blend_compare)
(const struct sampling *s, const struct lookups *in, union lane_texels *texels)
{
	enum {
		LESS = 1,
		EQUAL = 2,
		GREATER = 4,
		UNORDERED = 8
	};
	static const uint8_t outcomes[] = {
		[G13_COMPARE_LEQUAL] = LESS | EQUAL,
		[G13_COMPARE_GEQUAL] = GREATER | EQUAL,
		[G13_COMPARE_LESS] = LESS,
		[G13_COMPARE_GREATER] = GREATER,
		[G13_COMPARE_EQUAL] = EQUAL,
		[G13_COMPARE_NOTEQUAL] = LESS | GREATER | UNORDERED,
		[G13_COMPARE_ALWAYS] = LESS | EQUAL | GREATER | UNORDERED,
		[G13_COMPARE_NEVER] = 0,
	};

	foreach_part(i) {
		vfloat a = V(in->reference[i]), b = V(texels->f[0][i]);

		if (s->image->format.type == G13_CHANNEL_TYPE_UNORM)
			a = v_clamp(a, 0, 1);

		vint outcome = ((a < b) & LESS) | ((a == b) & EQUAL) | ((a > b) & GREATER);

		outcome |= (outcome == 0) & UNORDERED;
		V(texels->u[0][i]) =
			(vuint)((outcome & outcomes[s->sampler.compare]) != 0) & float_bits(1);
	}
}

SIMD_FUNCTION(void, blend_begin)(const struct sampling *s, union lane_texels *texels)
{
	if (!blend_is_fixed(s))
		return;
	foreach_bit(c, s->channels)
		foreach_part(i)
			V(texels->u[c][i]) = (vuint)v_round(V(texels->f[c][i]) * fixed_unit(s, c))
					     << FIXED_FRACTION_BITS;
}

/* Rounded down, in two steps so that it fits. That changes no later rounding to a whole number. */
INLINE vint mix_fixed(vint a, vint b, vint weight)
{
	vint change = (vint)((vuint)b - (vuint)a);
	vuint coarse = (vuint)(change >> WEIGHT_BITS) * (vuint)weight;

	return (vint)((vuint)a + coarse +
		      (vuint)((change & (WEIGHT_ONE - 1)) * weight >> WEIGHT_BITS));
}

/*
 * Each product is exact. Zero weights take no part, and where only the first has any, its bits are
 * kept. The flush is explicit, since hosts differ on a result that rounds up to the least normal.
 */
INLINE vuint mix_floats(unsigned count, const vfloat *values, const vfloat *weights)
{
	vdouble sums[2] = { -v_doubles(0), -v_doubles(0) };

	for (unsigned n = 0; n < count; n++) {
		vfloat value = v_select(weights[n] > 0, values[n], -v_floats(0));

		for (unsigned h = 0; h < 2; h++)
			sums[h] =
				v_multiply_add(v_widen(value, h), v_widen(weights[n], h), sums[h]);
	}
	for (unsigned h = 0; h < 2; h++) {
		vlong bits = (vlong)sums[h];

		sums[h] = (vdouble)(bits & ~(((vdouble)(bits & INT64_MAX) < FLT_MIN) & INT64_MAX));
	}
	return v_select(weights[0] == 1, (vuint)values[0], v_result(v_narrow(sums[0], sums[1])));
}

SIMD_FUNCTION(void, blend_bilinear)
(const struct sampling *s, const union lane_texels corners[4], const lane_ints weights[2],
 union lane_texels *out)
{
	foreach_bit(c, s->channels) {
		foreach_part(i) {
			vint x = V(weights[0][i]), y = V(weights[1][i]);
			vfloat values[4], shares[4];

			for (unsigned n = 0; n < 4; n++) {
				values[n] = V(corners[n].f[c][i]);
				shares[n] = v_to_floats(n & 1 ? x : WEIGHT_ONE - x) *
					    (v_to_floats(n & 2 ? y : WEIGHT_ONE - y) /
					     (WEIGHT_ONE * WEIGHT_ONE));
			}
			V(out->u[c][i]) =
				!blend_is_fixed(s) ?
					mix_floats(4, values, shares) :
					(vuint)mix_fixed(
						mix_fixed((vint)values[0], (vint)values[1], x),
						mix_fixed((vint)values[2], (vint)values[3], x), y);
		}
	}
}

SIMD_FUNCTION(void, blend_floats)
(const struct sampling *s, union lane_texels *into, const union lane_texels *other,
 const float *weights)
{
	foreach_bit(c, s->channels)
		foreach_part(i)
			V(into->u[c][i]) =
				mix_floats(2, (vfloat[]){ V(into->f[c][i]), V(other->f[c][i]) },
					   (vfloat[]){ 1 - V(weights[i]), V(weights[i]) });
}

SIMD_FUNCTION(void, blend_linear)
(const struct sampling *s, union lane_texels *into, const union lane_texels *other,
 const int32_t *weights)
{
	lane_floats shares;

	if (blend_is_fixed(s)) {
		foreach_bit(c, s->channels)
			foreach_part(i)
				V(into->u[c][i]) =
					(vuint)mix_fixed((vint)V(into->u[c][i]),
							 (vint)V(other->u[c][i]), V(weights[i]));
		return;
	}
	foreach_part(i)
		V(shares[i]) = v_to_floats(V(weights[i])) / WEIGHT_ONE;
	blend_floats(s, into, other, shares);
}

INLINE void round_fixed(const uint32_t *sums, float unit, float *out)
{
	foreach_part(i)
		V(out[i]) = v_fraction(
			(V(sums[i]) + (1 << FIXED_FRACTION_BITS) / 2) >> FIXED_FRACTION_BITS, unit);
}

SIMD_FUNCTION(void, blend_end)
(const struct sampling *s, const union lane_texels *texels, union lane_texels *out)
{
	const struct texel_format *format = &s->image->format;
	const enum g13_swizzle *swizzle = s->image->swizzle;
	unsigned wanted = s->channels;
	bool is_fixed = blend_is_fixed(s);
	unsigned plain = is_fixed ? wanted & ~format->srgb_mask : 0;

	for (unsigned c = 0; c < 4; c++) {
		enum g13_swizzle from = swizzle[c];

		if (likely(plain >> from & 1))
			round_fixed(texels->u[from], FIXED_ONE, out->f[c]);
		else if (from > G13_SWIZZLE_A)
			foreach_part(i)
				V(out->u[c][i]) =
					v_words(from == G13_SWIZZLE_ONE ? texel_one(format) : 0);
		else if (!(wanted >> from & 1))
			continue;
		else if (is_fixed)
			round_fixed(texels->u[from], SRGB_LINEAR_MAX, out->f[c]);
		else if (format->type == G13_CHANNEL_TYPE_FLOAT && format->widths[0] == 16)
			foreach_part(i)
				V(out->u[c][i]) =
					v_result(v_from_halves(v_to_halves(V(texels->f[from][i]))));
		else
			foreach_part(i)
				V(out->u[c][i]) = V(texels->u[from][i]);
	}
}
