// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("Jobs that never end. Each takes as long as the device's timeout.");

static struct asahi *gpu;

/*
 * A job that waits for the hung one is not left behind, and the queue goes on. It waits for a
 * point: a binary in-sync would be dropped, and a real GPU's reset cancels all that it was sent.
 */
static void test_hang(struct cmd_stream *cdm)
{
	asahi_require_faults(gpu);

	struct asahi_cell cell = asahi_cell(gpu, 0);
	struct asahi_job hung = asahi_job(gpu), next = asahi_job(gpu);
	uint32_t timeline = asahi_syncobj(gpu, 0);

	asahi_job_add(&hung, asahi_compute_finish(cdm));
	asahi_job_signal(&hung, timeline, 1);
	asahi_job_submit(&hung);
	asahi_job_wait_for(&next, timeline, 1);
	asahi_job_add(&next, asahi_increment(gpu, cell.va));
	asahi_job_submit(&next);
	igt_assert_eq(asahi_job_status(&hung), ETIMEDOUT);
	asahi_job_wait(&next);
	igt_assert_eq_u32(*cell.word, 1);
	asahi_assert_works(gpu);
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("A shader that loops for ever gives ETIMEDOUT.");
	igt_subtest("shader-loop") {
		struct cmd_stream cdm = asahi_stream(gpu);

		asahi_launch(&cdm,
			     asahi_kernel(gpu, "again: jmp_any distance=again",
					  (struct asahi_arguments){ 0 }),
			     1);
		test_hang(&cdm);
	}

	igt_describe("A stream that links to itself gives ETIMEDOUT.");
	igt_subtest("stream-loop") {
		struct cmd_stream cdm = asahi_stream(gpu);

		cmd_push(&cdm.cursor, cdm_link, .target = cdm.start.va);
		sim_waive("link-cycle");
		test_hang(&cdm);
		sim_waive("");
	}

	igt_fixture()
		asahi_close(gpu);
}
