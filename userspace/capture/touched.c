// SPDX-License-Identifier: MIT
#include "capture/touched.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "shared/capture_format.h"
#include "util/alloc.h"

/* mincore() cannot tell a page that was swapped out from one that was never touched. */
static bool swap_is_empty(void)
{
	struct sysinfo info;

	return sysinfo(&info) == 0 && info.freeswap == info.totalswap;
}

bool *touched_pages(const void *map, size_t count, bool lazy)
{
	size_t size_B = count * CAPTURE_PAGE_SIZE, host_page_B = getpagesize();
	bool *touched = memset(xcalloc(count + 1, sizeof(bool)), true, count);

	if (!lazy)
		return touched;

	size_t host_count = DIV_ROUND_UP(size_B, host_page_B);
	uint8_t *resident = xcalloc(host_count, 1);

	if (mincore((void *)map, size_B, resident) == 0 && swap_is_empty()) {
		memset(touched, false, count);
		for (size_t i = 0; i < host_count; i++) {
			if (!(resident[i] & 1))
				continue;

			size_t first = i * host_page_B / CAPTURE_PAGE_SIZE;

			memset(touched + first, true,
			       MIN(count - first, DIV_ROUND_UP(host_page_B, CAPTURE_PAGE_SIZE)));
		}
	}
	free(resident);
	return touched;
}

bool page_is_zero(const void *page)
{
	const uint8_t *bytes = page;

	return !*bytes && !memcmp(bytes, bytes + 1, CAPTURE_PAGE_SIZE - 1);
}
