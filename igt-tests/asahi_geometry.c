// SPDX-License-Identifier: MIT
#include "asahi.h"
#include "pipeline/tests/cases.h"

IGT_TEST_DESCRIPTION("Draws through the prefix sum, geometry shaders and transform feedback.");

void fixture_abort(const char *message)
{
	igt_assert_f(false, "%s\n", message);
}

int igt_main()
{
	static struct asahi *gpu;

	/* Each case opens the device for itself. This skips them all if there is none to run on. */
	igt_fixture() {
		gpu = asahi_open();
		asahi_require_streams(gpu);
	}

	for (const struct geometry_case *test = geometry_cases;
	     test < geometry_cases + geometry_case_count; test++) {
		igt_describe(test->description);
		igt_subtest(test->name) {
			/* No Mesa since 24.2 calls a vertex stream. */
			if (test->path == PIPE_TESS_VDM)
				asahi_require_faults(gpu);
			test->run(test);
		}
	}

	igt_fixture()
		asahi_close(gpu);
}
