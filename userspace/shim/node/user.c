// SPDX-License-Identifier: MIT
/* Copies to and from the client's pointers, which may be bad. */
#include "shared/vagx_validate.h"
#include "shim/process.h"
#include "util/peek.h"

int user_read(void *to, uint64_t from, size_t size_B)
{
	return peek(to, (void *)(uintptr_t)from, size_B) ? 0 : -EFAULT;
}

int user_write(uint64_t to, const void *from, size_t size_B)
{
	return poke((void *)(uintptr_t)to, from, size_B) ? 0 : -EFAULT;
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
