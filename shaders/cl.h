/* SPDX-License-Identifier: MIT */
/*
 * What lets one source compile as OpenCL C, for G13, and as C, for the CPU. Structures that both
 * sides read hold addresses as uint64_t.
 */
#pragma once

#ifdef __OPENCL_C_VERSION__
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef int int32_t;
typedef ulong uint64_t;

#define GLOBAL global
#else
#include <stdbool.h>
#include <stdint.h>

#define GLOBAL
#endif

/* A call would need a stack, and so scratch memory. */
#define INLINE static inline __attribute__((always_inline))

#define POINTER(type, address) ((GLOBAL type *)(uintptr_t)(address))
