/* SPDX-License-Identifier: MIT */
#include "drm/gpu.h"
#include "util/test.h"

#define UNITS 256

TEST(ranges_never_overlap_and_merge_again)
{
	struct {
		uint64_t start, size;
	} live[32] = { 0 };
	bool taken[UNITS + 1] = { false };
	gpu_ranges ranges = { 0 };
	uint64_t seed = 7;

	gpu_ranges_give(&ranges, 1, UNITS);
	for (unsigned step = 0; step < 4000 + ARRAY_SIZE(live); step++) {
		bool draining = step >= 4000;
		unsigned i = draining ? step - 4000 : test_random(&seed) % ARRAY_SIZE(live);

		if (live[i].start) {
			gpu_ranges_give(&ranges, live[i].start, live[i].size);
			memset(&taken[live[i].start], false, live[i].size);
			live[i].start = 0;
		} else if (!draining) {
			live[i].size = 1 + test_random(&seed) % 24;
			live[i].start = gpu_ranges_take(&ranges, live[i].size);
			for (unsigned u = 0; live[i].start && u < live[i].size; u++) {
				assert_false(taken[live[i].start + u]);
				taken[live[i].start + u] = true;
			}
		}
	}
	assert_int_equal(gpu_ranges_take(&ranges, UNITS + 1), 0);
	assert_int_equal(gpu_ranges_take(&ranges, UNITS), 1);
	assert_int_equal(ranges.count, 0);
	vec_free(&ranges);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_never_overlap_and_merge_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
