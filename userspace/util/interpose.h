/* SPDX-License-Identifier: MIT */
/* For the files that define libc's own functions. Include it first. */
#pragma once

/* These would rename or wrap the functions being defined. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <sys/types.h>

#define EXPORT __attribute__((visibility("default")))

#define EXPORT_ALSO_AS(name, alias)                                                                \
	__asm__(".globl " #alias "\n.type " #alias ", STT_FUNC\n.set " #alias ", " #name)

/* On a 64-bit host, NAME64 is the same function as NAME. */
#define EXPORT_ALSO_AS_64(name) EXPORT_ALSO_AS(name, name##64)

/* How a function of _FORTIFY_SOURCE reports a buffer that is too small. */
_Noreturn void __chk_fail(void);

_Static_assert(sizeof(off_t) == 8, "interposing needs a 64-bit host");

/* The definition that ours hides. */
#define NEXT(name)                                                                                 \
	({                                                                                         \
		static void *_Atomic next_;                                                        \
		if (!next_)                                                                        \
			next_ = dlsym(RTLD_NEXT, #name);                                           \
		(__typeof__(name) *)next_;                                                         \
	})

/* Turns a negative errno into libc's convention. */
static inline int libc_result(int result)
{
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}
