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
	/* Each case opens the device for itself. This skips them all if there is none. */
	igt_fixture()
		asahi_close(asahi_open());

	for (const struct geometry_case *test = geometry_cases;
	     test < geometry_cases + geometry_case_count; test++) {
		igt_describe(test->description);
		igt_subtest(test->name)
			test->run(test);
	}
}
