// SPDX-License-Identifier: MIT
/* The libc functions that would disturb the protection of buffers in flight. See hazard/views.h. */
#include "util/interpose.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/hazard/views.h"

/* Allocators call these, and dlsym() may allocate. */
EXPORT int munmap(void *address, size_t size_B)
{
	views_release(address, size_B);
	return syscall(SYS_munmap, address, size_B);
}

EXPORT int mprotect(void *address, size_t size_B, int protection)
{
	views_release(address, size_B);
	return syscall(SYS_mprotect, address, size_B, protection);
}

EXPORT void *mremap(void *address, size_t old_B, size_t new_B, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;

	va_end(rest);
	views_release(address, old_B ?: new_B);
	if (flags & MREMAP_FIXED)
		views_release(target, new_B);
	return (void *)syscall(SYS_mremap, address, old_B, new_B, flags, target);
}
