/* SPDX-License-Identifier: MIT */
#include "pipeline/tests/cases.h"
#include "util/test.h"

static void run_case(void **state)
{
	const struct geometry_case *test = *state;

	test->run(test);
}

int main(void)
{
	struct CMUnitTest tests[geometry_case_count];

	for (unsigned i = 0; i < geometry_case_count; i++)
		tests[i] = (struct CMUnitTest){ geometry_cases[i].name, run_case,
						.initial_state = (void *)&geometry_cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
