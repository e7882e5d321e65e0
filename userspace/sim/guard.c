// SPDX-License-Identifier: MIT
/*
 * Hiding the real nodes is not enough: a descriptor can arrive over a socket or be inherited, and
 * a program can make its own system calls. But all work reaches a GPU by a DRM ioctl, and the shim
 * answers the model's without the kernel. So a seccomp filter refuses them all.
 *
 * It refuses io_uring too. The shim cannot see a poll that is made through it, and the kernel would
 * find the memfd behind a busy dma-buf ready.
 */
#include "sim/guard.h"

#include <dirent.h>
#include <drm/drm.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What the kernel answers for a descriptor that is no DRM node. */
#define REFUSAL ENOTTY

/* A process can enter the kernel by any of the host's ABIs, and each numbers ioctl() its own way.
 */
static const struct abi {
	uint32_t arch, ioctl;
} abis[] = {
#if defined(__x86_64__)
	{ AUDIT_ARCH_X86_64, SYS_ioctl },
	{ AUDIT_ARCH_X86_64, __X32_SYSCALL_BIT | 514 },
	{ AUDIT_ARCH_I386, 54 },
#elif defined(__aarch64__) && defined(__AARCH64EL__)
	{ AUDIT_ARCH_AARCH64, SYS_ioctl },
	{ AUDIT_ARCH_ARM, 54 },
#else
#error "list this host's ABIs"
#endif
};

/* Of a 64-bit argument this loads the low half, which is all that ioctl() looks at. */
#define LOAD(field)                                                                                \
	(struct sock_filter)                                                                       \
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_UNLESS(value, count)                                                                  \
	(struct sock_filter) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define RETURN(action) (struct sock_filter) BPF_STMT(BPF_RET | BPF_K, action)
#define STEPS_PER_ABI 8
#define LAST_STEPS 4

static bool install_filter(void)
{
	struct sock_filter steps[ARRAY_SIZE(abis) * STEPS_PER_ABI + LAST_STEPS], *next = steps;
	const struct sock_fprog program = { ARRAY_SIZE(steps), steps };

	for (const struct abi *abi = abis; abi < abis + ARRAY_SIZE(abis); abi++) {
		const struct sock_filter test[STEPS_PER_ABI] = {
			LOAD(arch),
			SKIP_UNLESS(abi->arch, 6),
			LOAD(nr),
			SKIP_UNLESS(abi->ioctl, 4),
			LOAD(args[1]),
			BPF_STMT(BPF_ALU | BPF_AND | BPF_K, _IOC_TYPEMASK << _IOC_TYPESHIFT),
			SKIP_UNLESS(DRM_IOCTL_BASE << _IOC_TYPESHIFT, 1),
			RETURN(SECCOMP_RET_ERRNO | REFUSAL),
		};

		next = mempcpy(next, test, sizeof(test));
	}

	/* This call has one number on i386, x86-64, arm and arm64. */
	const struct sock_filter last[LAST_STEPS] = {
		LOAD(nr),
		SKIP_UNLESS(SYS_io_uring_setup, 1),
		RETURN(SECCOMP_RET_ERRNO | ENOSYS),
		RETURN(SECCOMP_RET_ALLOW),
	};

	memcpy(next, last, sizeof(last));

	/* This is no sandbox, so it need not pay for the mitigations that older kernels add. */
	const unsigned flags = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW;

	/* Without CAP_SYS_ADMIN, the price of a filter is that set-user-ID bits stop working. */
	return !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) ||
	       (errno == EACCES && !prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) &&
		!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
}

/* Without the filter, the answer is EBADF. */
static bool is_raised(void)
{
	return syscall(SYS_ioctl, -1, DRM_IOCTL_VERSION, &(struct drm_version){ 0 }) != 0 &&
	       errno == REFUSAL;
}

/* These are system calls because the shim would show us the session's folder. */
static bool lists_a_node(const char *path)
{
	int folder = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	char entries[1024] __attribute__((aligned(8)));
	bool found = false;

	if (folder < 0)
		return errno != ENOENT;
	for (long size_B;
	     (size_B = syscall(SYS_getdents64, folder, entries, sizeof(entries))) > 0;) {
		for (const struct dirent64 *entry = (void *)entries;
		     (char *)entry < entries + size_B;
		     entry = (void *)((char *)entry + entry->d_reclen))
			found |= !strncmp(entry->d_name, "card", 4) ||
				 !strncmp(entry->d_name, "renderD", 7);
	}
	syscall(SYS_close, folder);
	return found;
}

bool guard_raise(struct error *error)
{
	if (is_raised() || install_filter())
		return true;

	int cause = errno;

	/* qemu-user and some sandboxes have no seccomp. */
	return (!lists_a_node("/dev/dri") && !lists_a_node("/sys/class/drm")) ||
	       error_set(
		       error, ERROR_FAILED,
		       "the model will not start, since nothing would keep work from this machine's real GPU: seccomp: %s",
		       strerror(cause));
}
