/* SPDX-License-Identifier: MIT */
/*
 * What lets one source compile as OpenCL C, for G13, and as C, for the CPU. Structures that both
 * sides read hold addresses as uint64_t.
 */
#pragma once

#include "genxml/pack.h" /* uint32_t and uint64_t */

#ifdef __OPENCL_C_VERSION__
typedef uchar uint8_t;
typedef ushort uint16_t;

#define GLOBAL global
#define CONSTANT constant
#define LOCAL local
#define UNROLL _Pragma("unroll")
#else
#define GLOBAL
#define CONSTANT const
#define LOCAL
#define UNROLL
#endif

/* A call would need a stack, and so scratch memory. */
#define INLINE static inline __attribute__((always_inline))

#define POINTER(type, address) ((GLOBAL type *)(uintptr_t)(address))
