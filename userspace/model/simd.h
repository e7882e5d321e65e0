/* SPDX-License-Identifier: MIT */
/*
 * The host's vectors, for the few loops over lanes that a compiler cannot make fast by itself:
 * those with gathers, masks of lanes or 16-bit floats. A wave is two, four or eight such *parts*.
 *
 * A file that includes this is listed under simd_sources in meson.build. On x86-64 it is built for
 * AVX-512, AVX2 and SSE2, and the loader picks one build of each SIMD_FUNCTION(). Each operation
 * here has a portable form, which says what it means, and every form gives the same bits.
 */
#pragma once

#include "model/core/wave.h"

#if defined(__AVX512F__) && defined(__AVX512DQ__)
#define PART_LANES 16
#define X86(name) _mm512_##name
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define PART_LANES 8
#define X86(name) _mm256_##name
#else
#define PART_LANES 4
#endif

#ifdef X86
#include <immintrin.h>
#endif

#define SIMD_JOIN(name, suffix) name##_##suffix
#define SIMD_NAME(name, suffix) SIMD_JOIN(name, suffix)

/* Starts the definition of a function that a header declares: SIMD_FUNCTION(void, f)(int n) {} */
#if defined(SIMD_BUILD)
#define SIMD_FUNCTION(type, name)                                                                  \
	__typeof__(name) SIMD_NAME(name, SIMD_BUILD);                                              \
	type SIMD_NAME(name, SIMD_BUILD)
#elif defined(SIMD_PICKS_BUILD)
#include <sys/platform/x86.h>

/*
 * A virtual machine may hide any one feature. This is libc's view of them, so that
 * GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX2 tests the other builds.
 */
#define HAS_X86_64_V3                                                                              \
	(CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2) &&       \
	 CPU_FEATURE_ACTIVE(F16C) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(LZCNT) &&       \
	 CPU_FEATURE_ACTIVE(MOVBE))
#define HAS_X86_64_V4                                                                              \
	(CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) &&                            \
	 CPU_FEATURE_ACTIVE(AVX512CD) && CPU_FEATURE_ACTIVE(AVX512DQ) &&                           \
	 CPU_FEATURE_ACTIVE(AVX512VL))

#define SIMD_FUNCTION(type, name)                                                                  \
	__typeof__(name) name##_avx512, name##_avx2;                                               \
	static __typeof__(name) name##_sse2;                                                       \
	__attribute__((used)) static __typeof__(name) *name##_pick(void)                           \
	{                                                                                          \
		return !HAS_X86_64_V3 ? name##_sse2 : HAS_X86_64_V4 ? name##_avx512 : name##_avx2; \
	}                                                                                          \
	__typeof__(name) name __attribute__((ifunc(#name "_pick")));                               \
	static type name##_sse2
#else
#define SIMD_FUNCTION(type, name) type name
#endif

/* A comparison gives a vint with all ones or zero in each lane. A cast keeps the bits. */
#define VECTOR __attribute__((vector_size(4 * PART_LANES), aligned(4)))
typedef int32_t vint VECTOR;
typedef uint32_t vuint VECTOR;
typedef float vfloat VECTOR;
typedef uint16_t vushort VECTOR; /* two for each lane */
typedef double vdouble VECTOR;   /* half of a part */
typedef long long vlong VECTOR;

/* Declares `i`, the first lane of each part. */
#define foreach_part(i) for (unsigned i = 0; i < LANES; i += PART_LANES)

/* The vector that starts at an element of an array. It may be assigned to. */
#define V(element)                                                                                 \
	(*_Generic(+(element), int32_t                                                             \
		   : (vint *)&(element), uint32_t                                                  \
		   : (vuint *)&(element), float                                                    \
		   : (vfloat *)&(element), double                                                  \
		   : (vdouble *)&(element)))

#define BY_LANE(type, k, ...)                                                                      \
	({                                                                                         \
		type each_;                                                                        \
		for (unsigned k = 0; k < PART_LANES; k++)                                          \
			each_[k] = (__VA_ARGS__);                                                  \
		each_;                                                                             \
	})

#define v_ints(value) ((int32_t)(value) - (vint){ 0 })
#define v_words(value) ((uint32_t)(value) - (vuint){ 0 })
#define v_floats(value) ((float)(value) - (vfloat){ 0 })
#define v_doubles(value) ((double)(value) - (vdouble){ 0 })
#define v_to_floats(ints) __builtin_convertvector((vint)(ints), vfloat)

/* `a` where the mask is set, and `b` elsewhere. */
#define v_select(mask, a, b)                                                                       \
	({                                                                                         \
		vint mask_ = (mask);                                                               \
		(__typeof__(a))((mask_ & (vint)(a)) | (~mask_ & (vint)(b)));                       \
	})

static const lane_bits lane_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };

/* The lanes of a wave whose values in this part are negative. */
INLINE uint32_t v_lanes(vint values, unsigned first)
{
#if PART_LANES == 16
	return (uint32_t)_mm512_movepi32_mask((vlong)values) << first;
#elif PART_LANES == 8
	return (uint32_t)_mm256_movemask_ps((vfloat)values) << first;
#else
	vint bits = (values < 0) & (vint){ 1, 2, 4, 8 };

	return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]) << first;
#endif
}

/* As v_lanes(a > b), for which GCC would go from AVX-512's mask to a vector and back. */
INLINE uint32_t v_lanes_above(vuint a, vuint b, unsigned first)
{
#if PART_LANES == 16
	return (uint32_t)_mm512_cmpgt_epu32_mask((vlong)a, (vlong)b) << first;
#else
	return v_lanes(a > b, first);
#endif
}

#define v_lanes_not_zero(words, first) v_lanes_above(words, v_words(0), first)

/* As lanes_where(), in fewer steps. */
#define lanes_with(i, condition)                                                                   \
	({                                                                                         \
		lane_ints holds_;                                                                  \
		uint32_t lanes_ = 0;                                                               \
		foreach_lane(i)                                                                    \
			holds_[i] = -(int32_t)(condition);                                         \
		foreach_part(i)                                                                    \
			lanes_ |= v_lanes(V(holds_[i]), i);                                        \
		lanes_;                                                                            \
	})

/* The inverse of v_lanes(): a mask for this part. */
INLINE vint v_mask(uint32_t lanes, unsigned first)
{
#if PART_LANES == 16
	return (vint)_mm512_movm_epi32(lanes >> first);
#else
	return (v_words(lanes >> first) & 1 << V(lane_numbers[0])) != 0;
#endif
}

INLINE vint v_min(vint a, vint b)
{
#ifdef X86
	return (vint)X86(min_epi32)((vlong)a, (vlong)b);
#else
	return v_select(a < b, a, b);
#endif
}

INLINE vint v_max(vint a, vint b)
{
#ifdef X86
	return (vint)X86(max_epi32)((vlong)a, (vlong)b);
#else
	return v_select(a > b, a, b);
#endif
}

INLINE vuint v_min_unsigned(vuint a, vuint b)
{
#ifdef X86
	return (vuint)X86(min_epu32)((vlong)a, (vlong)b);
#else
	return v_select(a < b, a, b);
#endif
}

/* As float_clamp(). */
INLINE vfloat v_clamp(vfloat value, float low, float high)
{
#ifdef X86
	return X86(min_ps)(X86(max_ps)(value, v_floats(low)), v_floats(high));
#else
	value = v_select(value > low, value, v_floats(low));
	return v_select(value < high, value, v_floats(high));
#endif
}

/* To nearest even. The value must fit. */
INLINE vint v_round(vfloat value)
{
#ifdef X86
	return (vint)X86(cvtps_epi32)(value);
#else
	return BY_LANE(vint, k, rintf(value[k]));
#endif
}

/* Gives any number for a value beyond 1.5 * 2^30. */
INLINE vint v_floor(vfloat value)
{
#if PART_LANES == 16
	return (vint)_mm512_cvt_roundps_epi32(value, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#elif PART_LANES == 8
	return (vint)_mm256_cvttps_epi32(_mm256_floor_ps(value));
#else
	value = v_clamp(value, -0x1.8p30f, 0x1.8p30f);

	vint whole = __builtin_convertvector(value, vint);

	return whole + (v_to_floats(whole) > value);
#endif
}

/* A whole number, up to a divisor of 255, 4080, 4095 or 65535. Fused steps give the same bits. */
INLINE vfloat v_fraction(vuint numerator, float divisor)
{
	vfloat n = v_to_floats(numerator);

#ifdef X86
	float first = 1 / divisor, rest = 1.0 / divisor - first;

	return X86(fmadd_ps)(n, v_floats(first), n * rest);
#else
	return n / divisor;
#endif
}

/* As float_result(). */
INLINE vuint v_result(vfloat value)
{
#if PART_LANES == 16
	return (vuint)_mm512_mask_mov_ps(value, _mm512_cmp_ps_mask(value, value, _CMP_UNORD_Q),
					 (vfloat)v_words(FLOAT_NAN));
#else
	return v_select(((vint)value & INT32_MAX) > (int32_t)FLOAT_INFINITY, v_words(FLOAT_NAN),
			value);
#endif
}

/* From the low half of each word. A NaN's payload is not defined. */
INLINE vfloat v_from_halves(vuint words)
{
#if PART_LANES == 16
	return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((vlong)words));
#elif PART_LANES == 8
	__m256i low = (vlong)(words & UINT16_MAX);

	return _mm256_cvtph_ps(
		_mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
#else
	return BY_LANE(vfloat, k, half_to_float(words[k] & UINT16_MAX));
#endif
}

INLINE vuint v_to_halves(vfloat value)
{
#ifdef X86
	return (vuint)X86(cvtepu16_epi32)(
		X86(cvtps_ph)((vfloat)v_result(value), _MM_FROUND_TO_NEAREST_INT));
#else
	return BY_LANE(vuint, k, float_to_half(value[k]));
#endif
}

/* Half 0 or 1 of a part, and back. */
INLINE vdouble v_widen(vfloat value, unsigned half)
{
#if PART_LANES == 16
	return _mm512_cvtps_pd(half ? _mm512_extractf32x8_ps(value, 1) :
				      _mm512_castps512_ps256(value));
#elif PART_LANES == 8
	return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(value, 1) :
				      _mm256_castps256_ps128(value));
#else
	return (vdouble){ value[2 * half], value[2 * half + 1] };
#endif
}

INLINE vfloat v_narrow(vdouble low, vdouble high)
{
#if PART_LANES == 16
	return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)),
				  _mm512_cvtpd_ps(high), 1);
#elif PART_LANES == 8
	return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
#else
	return (vfloat){ low[0], low[1], high[0], high[1] };
#endif
}

/* The product must be exact, so that it does not matter whether the host fuses the two. */
INLINE vdouble v_multiply_add(vdouble a, vdouble b, vdouble c)
{
#ifdef X86
	return X86(fmadd_pd)(a, b, c);
#else
	return a * b + c;
#endif
}

/* Multiplies the signed 16-bit halves of each lane, and adds the two products. */
INLINE vint v_multiply_halves(vuint a, vuint b)
{
#ifdef X86
	return (vint)X86(madd_epi16)((vlong)a, (vlong)b);
#else
	return ((vint)(a << 16) >> 16) * ((vint)(b << 16) >> 16) +
	       ((vint)a >> 16) * ((vint)b >> 16);
#endif
}

/* Each index is under 16. */
INLINE vint v_look_up(const int32_t table[16], vint indices)
{
#if PART_LANES == 16
	return (vint)_mm512_permutexvar_epi32((vlong)indices, (vlong)V(table[0]));
#elif PART_LANES == 8
	return v_select(indices < 8,
			(vint)_mm256_permutevar8x32_epi32((vlong)V(table[0]), (vlong)indices),
			_mm256_permutevar8x32_epi32((vlong)V(table[8]), (vlong)indices));
#else
	return BY_LANE(vint, k, table[indices[k]]);
#endif
}

INLINE uint32_t word_at(const void *memory, size_t offset_B)
{
	uint32_t word;

	memcpy(&word, (const uint8_t *)memory + offset_B, sizeof(word));
	return word;
}

/* Each offset is under 2^31. */
INLINE vuint v_gather(const void *memory, vuint offsets_B)
{
#if PART_LANES == 16
	return (vuint)_mm512_i32gather_epi32((vlong)offsets_B, memory, 1);
#elif PART_LANES == 8
	return (vuint)_mm256_i32gather_epi32(memory, (vlong)offsets_B, 1);
#else
	return BY_LANE(vuint, k, word_at(memory, offsets_B[k]));
#endif
}

/* x86's offsets are signed, so they and the memory move by half of their range. */
#define BIASED(memory) ((void *)((uintptr_t)(memory) + BIT(31)))
#define BIASED_OFFSETS(offsets_B) ((vlong)((offsets_B) ^ 1u << 31))

/* Both take any offsets, and touch only some lanes of the wave. The second stores them in order. */
INLINE vuint v_gather_lanes(const void *memory, vuint offsets_B, uint32_t lanes, unsigned first)
{
#if PART_LANES == 16
	return (vuint)_mm512_mask_i32gather_epi32((vlong){ 0 }, lanes >> first,
						  BIASED_OFFSETS(offsets_B), BIASED(memory), 1);
#elif PART_LANES == 8
	return (vuint)_mm256_mask_i32gather_epi32((vlong){ 0 }, BIASED(memory),
						  BIASED_OFFSETS(offsets_B),
						  (vlong)v_mask(lanes, first), 1);
#else
	return BY_LANE(vuint, k, lanes >> (first + k) & 1 ? word_at(memory, offsets_B[k]) : 0);
#endif
}

INLINE void v_scatter_lanes(void *memory, vuint offsets_B, vuint words, uint32_t lanes,
			    unsigned first)
{
#if PART_LANES == 16
	_mm512_mask_i32scatter_epi32(BIASED(memory), lanes >> first, BIASED_OFFSETS(offsets_B),
				     (vlong)words, 1);
#else
	for (unsigned k = 0; k < PART_LANES; k++)
		if (likely(lanes >> (first + k) & 1))
			memcpy((uint8_t *)memory + offsets_B[k], &(uint32_t){ words[k] },
			       sizeof(uint32_t));
#endif
}

/* The same two, where the words of each quad are 8 bytes apart, and all may be read. */
INLINE vuint v_gather_quads(const uint8_t *memory, const uint32_t offsets_B[LANES], unsigned first)
{
#if PART_LANES == 16
	vlong pairs[2];

	for (unsigned n = 0, i = first; n < 2; n++, i += 2 * QUAD_LANES)
		pairs[n] = _mm512_inserti64x4(
			_mm512_castsi256_si512(
				_mm256_loadu_si256((const void *)(memory + offsets_B[i]))),
			_mm256_loadu_si256((const void *)(memory + offsets_B[i + QUAD_LANES])), 1);
	return (vuint)_mm512_permutex2var_epi32(pairs[0], (vlong)(2 * V(lane_numbers[0])),
						pairs[1]);
#else
	return v_gather(memory, V(offsets_B[first]));
#endif
}

INLINE void v_scatter_quads(uint8_t *memory, const uint32_t offsets_B[LANES], vuint words,
			    uint32_t lanes, unsigned first)
{
#if PART_LANES == 16
	uint32_t mask = _pdep_u32(lanes >> first, 0x55555555);

	for (unsigned k = 0; k < PART_LANES; k += QUAD_LANES)
		_mm256_mask_storeu_epi32(
			memory + offsets_B[first + k], mask >> 2 * k,
			_mm512_castsi512_si256(_mm512_permutexvar_epi32(
				(vlong)(V(lane_numbers[0]) / 2 + k), (vlong)words)));
#else
	v_scatter_lanes(memory, V(offsets_B[first]), words, lanes, first);
#endif
}

/* Gives the four lanes of each quad the values of its lanes a, b, c and d. */
#if PART_LANES == 4
#define v_within_quads(value, ...) __builtin_shufflevector(value, value, __VA_ARGS__)
#else
#define v_within_quads(value, a, b, c, d) ((vfloat)X86(permute_ps)(value, _MM_SHUFFLE(d, c, b, a)))
#endif

/* Gives the lanes of each quad `q` in the part the word that an expression of `q` gives. */
#define v_by_quad(q, first, word)                                                                  \
	({                                                                                         \
		vuint all_ = { 0 };                                                                \
		for (unsigned k_ = 0; k_ < PART_LANES; k_ += QUAD_LANES) {                         \
			unsigned q = ((first) + k_) / QUAD_LANES;                                  \
			all_ = v_from_lane(all_, k_, word);                                        \
		}                                                                                  \
		all_;                                                                              \
	})

INLINE vuint v_from_lane(vuint words, unsigned lane, uint32_t word)
{
#if PART_LANES == 16
	if (lane)
		return (vuint)_mm512_mask_set1_epi32((vlong)words, UINT16_MAX << lane, word);
#endif
	return v_select(V(lane_numbers[0]) >= lane, v_words(word), words);
}
