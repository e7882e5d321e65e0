// SPDX-License-Identifier: MIT
/* Copies to and from the client's pointers, which may be bad. */
#include <sys/uio.h>
#include <unistd.h>

#include "kernel/vagx_validate.h"
#include "shim/process.h"

static int copy(void *ours, uint64_t address, size_t size_B, bool to_user)
{
	struct iovec local = { ours, size_B }, user = { (void *)(uintptr_t)address, size_B };

	if (!size_B)
		return 0;

	ssize_t done =
		(to_user ? process_vm_writev : process_vm_readv)(gettid(), &local, 1, &user, 1, 0);

	if (done >= 0 || (errno != ENOSYS && errno != EPERM))
		return done == (ssize_t)size_B ? 0 : -EFAULT;

	/* qemu-user and some sandboxes lack those calls: there only NULL is caught. */
	if (!address)
		return -EFAULT;
	memcpy(to_user ? user.iov_base : ours, to_user ? ours : user.iov_base, size_B);
	return 0;
}

int user_read(void *to, uint64_t from, size_t size_B)
{
	return copy(to, from, size_B, false);
}

int user_write(uint64_t to, const void *from, size_t size_B)
{
	return copy((void *)from, to, size_B, true);
}

int user_read_array(void *pointer_to_copy, uint64_t from, uint64_t count, size_t item_B)
{
	void *items = count <= VAGX_MAX_ARRAY_SIZE / item_B ? malloc(count * item_B + 1) : NULL;
	int err = items ? user_read(items, from, count * item_B) : -ENOMEM;

	if (err) {
		free(items);
		items = NULL;
	}
	memcpy(pointer_to_copy, &items, sizeof(items));
	return err;
}
