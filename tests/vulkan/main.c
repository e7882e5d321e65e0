// SPDX-License-Identifier: MIT
/* Vulkan tests whose expected values follow from the specification, so any driver must pass. */
#include <stdio.h>

#include "context.h"

static VEC(struct CMUnitTest) tests;

void main_list_test(struct CMUnitTest test)
{
	vec_push(&tests, test);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "--list")) {
		vec_foreach(test, &tests)
			puts(test->name);
		return 0;
	}
	if (argc != 3) {
		fprintf(stderr, "usage: %s PART-OF-DEVICE-NAME TEST-PATTERN | --list\n", argv[0]);
		return 2;
	}
	context_device_name = argv[1];
	cmocka_set_test_filter(argv[2]);
	return _cmocka_run_group_tests("vulkan", tests.items, tests.count, NULL, NULL) != 0;
}
