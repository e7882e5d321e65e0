// SPDX-License-Identifier: MIT
/* Ends a subtest in every possible way. Built on libigt and on the stand-in, to compare them. */
#include <signal.h>

#include "igt.h"

IGT_TEST_DESCRIPTION("Ends a subtest in every possible way.");

int igt_main()
{
	igt_fixture()
		igt_require(!getenv("PROBE_SKIP_ALL"));

	igt_describe("Passes.");
	igt_subtest("pass")
		igt_info("a message\n");

	igt_describe("Skips, and has a description that is so long that it cannot be printed on "
		     "one line, nor even on two of them, however the words in it are arranged.");
	igt_subtest("skip")
		igt_require_f(false, "for a reason\n");

	igt_subtest("fail")
		igt_assert_eq(1, 2);

	igt_subtest("fork-pass") {
		igt_fork(child, 2)
			igt_assert(child < 2);
		igt_waitchildren();
	}

	igt_subtest("fork-fail") {
		igt_fork(child, 2)
			igt_assert(child < 1);
		igt_waitchildren();
	}

	igt_subtest_group() {
		igt_fixture()
			igt_require(false);
		igt_subtest("fixture-skip")
			igt_info("not reached\n");
	}

	igt_subtest_group() {
		igt_fixture()
			igt_assert(!getenv("PROBE_FAIL_FIXTURE"));
		igt_subtest("fixture-fail")
			igt_info("the fixture passed\n");
	}

	igt_subtest("crash") {
		if (getenv("PROBE_CRASH"))
			raise(SIGSEGV);
	}

	igt_subtest("pass-again")
		igt_assert(true);
}
