/* SPDX-License-Identifier: MIT */
/*
 * What the generated packers share, in C and in OpenCL C. Include "genxml/g13.h", which gives
 * each layout NAME of the XML:
 *
 *   struct g13_NAME, G13_NAME_SIZE_B      the fields in natural units, and the packed size
 *   g13_pack(to, NAME, .field = ...)      writes it; fields left out pack as their least value
 *   g13_word(NAME, i, .field = ...)       its word i
 *   bool g13_NAME_unpack(from, &fields)   C only; false if g13_explain() has something to say
 *   g13_NAME_layout                       C only; for the functions of genxml/layout.h
 *
 * and each enum NAME `enum g13_NAME`, G13_NAME_VALUE and g13_NAME_name(), NULL for a bad value.
 */
#pragma once

#define G13_INLINE static inline __attribute__((always_inline))

#define g13_pack(to, name, ...) g13_##name##_pack(to, (struct g13_##name){ __VA_ARGS__ })
#define g13_word(name, i, ...) (g13_##name##_encode((struct g13_##name){ __VA_ARGS__ }).words[i])

#ifdef __OPENCL_C_VERSION__

#define G13_GLOBAL global
#define g13_float_bits as_uint

typedef uint uint32_t;
typedef ulong uint64_t;

/* Kernels pack only whole, aligned words. */
#define g13_store(to, word, value, size_B) (((global uint *)(to))[word] = (value))

#else

#include "util/macros.h"

#define G13_GLOBAL
#define g13_float_bits float_bits

G13_INLINE void g13_store(void *to, size_t word, uint32_t value, size_t size_B)
{
	memcpy((uint8_t *)to + word * sizeof(value), &value, size_B);
}

/* Packs a layout at a byte cursor, and moves the cursor past it. */
#define cmd_push(cursor, name, ...)                                                                \
	(g13_pack(*(cursor), name, __VA_ARGS__), *(cursor) += g13_##name##_layout.size_B)

static inline void cmd_push_word(uint8_t **cursor, uint32_t word)
{
	memcpy(*cursor, &word, sizeof(word));
	*cursor += sizeof(word);
}

#endif

/* Zero groups would mean the maximum, so nothing is rounded up to one group. */
G13_INLINE uint32_t g13_groups(uint32_t value, uint32_t group)
{
	return value ? (value + group - 1) / group : 1;
}

G13_INLINE uint32_t g13_log2(uint32_t value)
{
	return 31 - __builtin_clz(value | 1);
}
