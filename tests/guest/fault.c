// SPDX-License-Identifier: MIT
/*
 * fault MEGABYTES: runs a shader that stores to an unmapped address, beside a buffer of 64 GiB with
 * a word in its last page, and one of the given size with a word in every page.
 */
#include <errno.h>

#include "shim/tests/client.h"

#define MARK 0x600dcafe

static void bind_marked(struct client *client, uint64_t size_B, uint64_t first_B)
{
	struct error error;
	struct gpu_buffer *buffer = gpu_buffer_create(&client->vm, size_B, 0, &error);

	assert_non_null(buffer);
	for (uint64_t at_B = first_B; at_B < size_B; at_B += GPU_PAGE_B)
		*(uint32_t *)((uint8_t *)buffer->map + at_B) = MARK;
}

int main(int argc, char **argv)
{
	const uint64_t sparse_B = UINT64_C(64) << 30;
	uint64_t full_B = argc > 1 ? strtoull(argv[1], NULL, 0) << 20 : 0;
	static struct client client;

	setenv("CMOCKA_TEST_ABORT", "1", true);
	client_open(&client);
	bind_marked(&client, sparse_B, sparse_B - GPU_PAGE_B);
	if (full_B)
		bind_marked(&client, full_B, 0);
	gpu_buffer_destroy(client.flag_buffer);
	return sync_file_finish(client_submit(&client, &client.spin, -1)) != -EIO;
}
