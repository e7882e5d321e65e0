// SPDX-License-Identifier: MIT
/*
 * Says whether a DRM ioctl reaches the kernel's driver.
 *
 *   reach libc|syscall|i386 SOURCE    SOURCE is a path, which is opened by a system call, `socket`,
 *                                     or the number of a descriptor
 *   reach send NODE COMMAND...        runs the command with the node waiting in a socket
 *   reach without-seccomp COMMAND...  runs it as on a kernel that has no seccomp
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SOCKET 9

static long must(long result)
{
	if (result < 0) {
		perror("reach");
		exit(2);
	}
	return result;
}

/* Sends `fd` through the socket, or with -1 receives one. */
static int pass(int socket, int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(fd))];
	} control = { { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec byte = { &(char){ 0 }, 1 };
	struct msghdr message = { NULL, 0, &byte, 1, &control, sizeof(control), 0 };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	must(fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static void take_seccomp_away(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	must(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
	must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, steps }));
}

/* The argument is NULL, so what a driver gets to see fails with EFAULT. */
static int try_ioctl(const char *way, int fd)
{
	const unsigned request = _IOWR('d', 0x0c, char[16]); /* DRM_IOCTL_GET_CAP */

#ifdef __x86_64__
	if (!strcmp(way, "i386")) {
		int result = 54;

		__asm__ volatile("int $0x80"
				 : "+a"(result)
				 : "b"(fd), "c"(request), "d"(0)
				 : "r8", "r9", "r10", "r11");
		return -result;
	}
#endif
	if (!strcmp(way, "libc"))
		ioctl(fd, request, NULL);
	else
		syscall(SYS_ioctl, fd, request | 0xffffffff00000000, NULL);
	return errno;
}

int main(int argc, char **argv)
{
	int ends[2];

	if (argc < 3)
		return 2;
	if (!strcmp(argv[1], "send")) {
		must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
		pass(ends[0], must(open(argv[2], O_RDWR | O_CLOEXEC)));
		must(dup2(ends[1], SOCKET));
		must(execvp(argv[3], argv + 3));
	}
	if (!strcmp(argv[1], "without-seccomp")) {
		take_seccomp_away();
		must(execvp(argv[2], argv + 2));
	}

	int fd = *argv[2] == '/'            ? must(syscall(SYS_openat, AT_FDCWD, argv[2], O_RDWR)) :
		 !strcmp(argv[2], "socket") ? pass(SOCKET, -1) :
					      (int)strtol(argv[2], NULL, 10);
	int error = try_ioctl(argv[1], fd);

	puts(error == EFAULT ? "reached" : error == ENOTTY ? "refused" : strerror(error));
	return 0;
}
