/* SPDX-License-Identifier: MIT */
/*
 * G13 rounds to nearest and flushes 32-bit subnormals to zero, in operands and results (measured on
 * an M1). The model's threads make the host's floating-point unit do the same, which costs nothing
 * for each instruction. An M2 Max is measured to flush before it rounds. x86-64 does not, so there
 * exec_float.c mends the few results that differ.
 */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)

/* MXCSR: flush to zero, denormals are zero, and every exception masked. */
#define FLOAT_MODE_G13 (0x8000 | 0x0040 | 0x1f80)
#define HOST_FLUSHES_BEFORE_ROUNDING false

/* Gives the mode that the thread had. */
static inline uint64_t float_mode_swap(uint64_t mode)
{
	uint32_t old = __builtin_ia32_stmxcsr();

	__builtin_ia32_ldmxcsr(mode);
	return old;
}

#elif defined(__aarch64__)

/* FPCR.FZ */
#define FLOAT_MODE_G13 (1 << 24)
#define HOST_FLUSHES_BEFORE_ROUNDING true

static inline uint64_t float_mode_swap(uint64_t mode)
{
	uint64_t old;

	__asm__ volatile("mrs %0, fpcr\n\tmsr fpcr, %1" : "=&r"(old) : "r"(mode) : "memory");
	return old;
}

#else
#error "the model needs an x86-64 or arm64 host"
#endif
