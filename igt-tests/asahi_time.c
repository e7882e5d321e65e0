// SPDX-License-Identifier: MIT
#include "asahi.h"
#include "util/clock.h"

IGT_TEST_DESCRIPTION("GET_TIME.");

static struct asahi *gpu;

static int attempt(struct drm_asahi_get_time *get)
{
	return asahi_ioctl(gpu, ASAHI_GET_TIME, get);
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("Time never goes back, even when two files read it in turn.");
	igt_subtest("monotonic") {
		struct asahi *files[] = { gpu, asahi_open() };
		uint64_t last_ns = 1;

		for (unsigned i = 0; i < 1000; i++) {
			uint64_t now_ns = asahi_time_ns(files[i % 2]);

			igt_assert_lte_u64(last_ns, now_ns);
			last_ns = now_ns;
		}
		asahi_close(files[1]);
	}

	igt_describe("Time passes at the rate of the CPU's clock, to within 1%.");
	igt_subtest("rate") {
		const uint64_t sleep_ns = 50000000;
		uint64_t cpu_start_ns = clock_now_ns(), start_ns = asahi_time_ns(gpu);

		usleep(sleep_ns / 1000);

		uint64_t passed_ns = asahi_time_ns(gpu) - start_ns;

		igt_assert_lte_u64(sleep_ns * 99 / 100, passed_ns);
		igt_assert_lte_u64(passed_ns, (clock_now_ns() - cpu_start_ns) * 101 / 100);
	}

	igt_describe("Flags must be 0, in all 64 bits.");
	igt_subtest("bad-flags") {
		foreach_bit(bit, UINT64_MAX)
			asahi_assert_refused(attempt, (struct drm_asahi_get_time){ 0 }, flags,
					     BIT(bit), EINVAL);
	}

	igt_fixture()
		asahi_close(gpu);
}
