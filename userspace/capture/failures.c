// SPDX-License-Identifier: MIT
#include "capture/failures.h"

#include <linux/sync_file.h>
#include <sys/ioctl.h>

#include "util/observer.h"

void failure_times_add(failure_times *times, int sync_file)
{
	struct sync_file_info info = { .name = OBSERVER_NAME };

	if (ioctl(sync_file, SYNC_IOC_FILE_INFO, &info) != 0 || info.status >= 0)
		return;

	struct sync_fence_info *fences = xcalloc(info.num_fences + 1, sizeof(*fences));

	strcpy(info.name, OBSERVER_NAME);
	info.sync_fence_info = (uintptr_t)fences;
	if (ioctl(sync_file, SYNC_IOC_FILE_INFO, &info) == 0) {
		for (uint32_t i = 0; i < info.num_fences; i++) {
			if (fences[i].status < 0)
				vec_push(times, fences[i].timestamp_ns);
		}
	}
	free(fences);
}

static int compare_times(const void *a, const void *b)
{
	const uint64_t *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

void failure_times_sort(failure_times *times)
{
	if (times->count)
		qsort(times->items, times->count, sizeof(*times->items), compare_times);
}

bool failure_times_have(const failure_times *times, uint64_t time_ns)
{
	return times->count &&
	       bsearch(&time_ns, times->items, times->count, sizeof(time_ns), compare_times);
}
