// SPDX-License-Identifier: MIT
/* The ioctls that give names and deadlines, which change no result. These pass on vagx too. */
/* This brings its own drm.h. Others may be too old for a client's name. */
#include <drm/asahi_drm.h>

#include <errno.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shim/tests/client.h"
#include "util/sync_deadline.h"

#define THIRTY_TWO "0123456789abcdef0123456789abcdef"

static int error_of(int fd, unsigned long request, const void *args)
{
	return ioctl(fd, request, args) ? errno : 0;
}

static int name_client(int fd, const char *name, uint64_t length)
{
	return error_of(fd, DRM_IOCTL_SET_CLIENT_NAME,
			&(struct drm_set_client_name){ length, (uintptr_t)name });
}

TEST(a_client_takes_a_short_printable_name)
{
	struct client client;

	client_open(&client);
	assert_int_equal(name_client(client.fd, THIRTY_TWO THIRTY_TWO "x", 64), 0);
	assert_int_equal(name_client(client.fd, NULL, 0), 0);
	assert_int_equal(name_client(client.fd, THIRTY_TWO THIRTY_TWO "x", 65), EINVAL);
	assert_int_equal(name_client(client.fd, "a b", 3), EINVAL);
	assert_int_equal(name_client(client.fd, "ab", 3), EINVAL);
	assert_int_equal(name_client(client.fd, "a\x7f", 2), EINVAL);
	assert_int_equal(name_client(client.fd, "\xc3\xa9", 2), EINVAL);
	assert_int_equal(name_client(client.fd, NULL, 1), EFAULT);
	client_close(&client);
}

TEST(a_dma_buf_takes_a_short_name)
{
	const size_t page_B = getpagesize();
	char *pages =
		mmap(NULL, 2 * page_B, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *last = strcpy(pages + page_B - sizeof("ab"), "ab");
	struct client client;

	client_open(&client);
	mprotect(pages + page_B, page_B, PROT_NONE);

	int dma_buf = client_export_flags(&client);

	assert_int_equal(error_of(dma_buf, DMA_BUF_SET_NAME, "any text"), 0);
	assert_int_equal(error_of(dma_buf, DMA_BUF_SET_NAME_A, ""), 0);
	assert_int_equal(error_of(dma_buf, DMA_BUF_SET_NAME, &THIRTY_TWO[1]), 0);
	assert_int_equal(error_of(dma_buf, DMA_BUF_SET_NAME, THIRTY_TWO), EINVAL);
	assert_int_equal(error_of(dma_buf, DMA_BUF_SET_NAME, NULL), EFAULT);
	assert_int_equal(error_of(dma_buf, DMA_BUF_SET_NAME, last), 0);
	last[2] = 'c';
	assert_int_equal(error_of(dma_buf, DMA_BUF_SET_NAME, last), EFAULT);
	close(dma_buf);
	munmap(pages, 2 * page_B);
	client_close(&client);
}

TEST(a_sync_file_takes_a_deadline)
{
	struct sync_set_deadline args = { .deadline_ns = 1 };
	struct client client;

	client_open(&client);

	int job = client_spin(&client);

	assert_int_equal(error_of(job, SYNC_IOC_SET_DEADLINE, &args), 0);
	assert_int_equal(sync_file_status(job), 0);
	args.pad = 1;
	assert_int_equal(error_of(job, SYNC_IOC_SET_DEADLINE, &args), EINVAL);
	assert_int_equal(error_of(job, SYNC_IOC_SET_DEADLINE, NULL), EFAULT);
	client.flags->released = true;
	assert_int_equal(sync_file_finish(job), 1);
	client_close(&client);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_client_takes_a_short_printable_name),
		cmocka_unit_test(a_dma_buf_takes_a_short_name),
		cmocka_unit_test(a_sync_file_takes_a_deadline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
