// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("The compute control stream: links, calls, and words that the GPU wrote.");

static struct asahi *gpu;
static struct asahi_bo log_bo;

static struct cmd_stream begin(void)
{
	log_bo = asahi_bo_bound(gpu, 1);
	return asahi_stream(gpu);
}

static void launch_log(struct cmd_stream *cdm, uint32_t value)
{
	struct asahi_arguments arguments = { .to = log_bo.va, .value = value };

	asahi_launch(cdm, asahi_kernel(gpu, asahi_log_text, arguments), 1);
}

/* The launches that ran must be those numbered 1 to `count`, in that order. */
static void run_and_assert(struct cmd_stream *first, struct cmd_stream *last, uint32_t count)
{
	struct asahi_command command = asahi_compute_finish(last);

	command.compute.cdm_ctrl_stream_base = first->start.va;
	if (first != last)
		command.compute.cdm_ctrl_stream_end = asahi_stream_va(first);
	asahi_run(gpu, command);
	igt_assert_eq_u32(log_bo.words[0], count);
	for (uint32_t i = 1; i <= count; i++)
		igt_assert_eq_u32(log_bo.words[i], i);
}

static void test_link(struct cmd_stream first, struct cmd_stream second)
{
	launch_log(&first, 1);
	cmd_push(&first.cursor, cdm_link, .target = second.start.va);
	launch_log(&first, UINT32_MAX);
	cmd_cdm_finish(&first);
	launch_log(&second, 2);
	run_and_assert(&first, &second, 2);
}

static void test_written_stream(void)
{
	struct cmd_stream writer = begin(), model = asahi_stream(gpu), written = asahi_stream(gpu);
	struct asahi_arguments copy = { .to = written.start.va, .from = model.start.va };
	struct asahi_job job = asahi_job(gpu);

	launch_log(&model, 1);

	struct asahi_command second = asahi_compute_finish(&model);
	uint32_t size_B = asahi_stream_va(&model) - model.start.va;

	/* If the copy came too late, this would end the stream cleanly. */
	cmd_cdm_finish(&written);
	second.compute.cdm_ctrl_stream_base = written.start.va;
	second.compute.cdm_ctrl_stream_end = written.start.va + size_B;
	asahi_launch(&writer, asahi_kernel(gpu, asahi_copy_text, copy), size_B / sizeof(uint32_t));
	asahi_job_add(&job, asahi_compute_finish(&writer));
	asahi_job_add_after(&job, second, ASAHI_NO_BARRIER, 1);
	asahi_job_run(&job);
	igt_assert_eq_u32(log_bo.words[0], 1);
}

/* No driver calls a compute stream today, so on hardware this is a probe. */
static void test_call(void)
{
	struct cmd_stream caller = begin(), callee = asahi_stream(gpu);

	asahi_require_faults(gpu);
	launch_log(&caller, 1);
	cmd_push(&caller.cursor, cdm_link, .target = callee.start.va, .with_return = true);
	launch_log(&callee, 2);
	cmd_push(&callee.cursor, cdm_return);
	launch_log(&caller, 3);
	if (gpu->backend != ASAHI_HARDWARE) {
		run_and_assert(&caller, &caller, 3);
		return;
	}

	int status = asahi_run_status(gpu, asahi_compute_finish(&caller));

	igt_info("Probe: errno %d, and %u of 3 launches ran.\n", status, log_bo.words[0]);
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("Nothing after a Terminate runs, even if the command's end lies beyond it.");
	igt_subtest("terminate") {
		struct cmd_stream cdm = begin();

		cmd_cdm_finish(&cdm);
		launch_log(&cdm, 1);
		run_and_assert(&cdm, &cdm, 0);
	}

	igt_describe("A Link goes on at its target, and skips the words after it.");
	igt_subtest("link") {
		struct cmd_stream first = begin();

		test_link(first, asahi_stream(gpu));
	}

	igt_describe("A Link reaches another buffer, whose address differs above bit 31.");
	igt_subtest("link-far")
		test_link(begin(), asahi_stream_at(gpu, asahi_bo_bound(gpu, 1), 0));

	igt_describe("A Link may lead to a lower address.");
	igt_subtest("link-backwards") {
		struct cmd_stream lower = begin();

		test_link(asahi_stream(gpu), lower);
	}

	igt_describe("Launches keep their order along a stream of several linked chunks.");
	igt_subtest("link-chain") {
		struct cmd_stream cdm = begin();
		uint32_t count = 0;

		for (unsigned links = 0; links < 2;) {
			uint64_t chunk = cdm.chunk.va;

			launch_log(&cdm, ++count);
			links += cdm.chunk.va != chunk;
		}
		run_and_assert(&cdm, &cdm, count);
	}

	igt_describe("A launch's words may lie on both sides of a page boundary.");
	igt_subtest("block-across-pages") {
		struct cmd_stream first = begin();

		test_link(first, asahi_stream_at(gpu, asahi_bo_bound(gpu, 2),
						 ASAHI_PAGE_B - G13_CDM_LAUNCH_SIZE_B));
	}

	igt_describe("A Link with Return runs the target's launches, then those after the link.");
	igt_subtest("link-with-return")
		test_call();

	igt_describe("A command runs the stream that the command before it wrote.");
	igt_subtest("gpu-written-stream")
		test_written_stream();

	igt_fixture()
		asahi_close(gpu);
}
