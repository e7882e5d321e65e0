// SPDX-License-Identifier: MIT
#include "asahi.h"

IGT_TEST_DESCRIPTION("vdm_barrier and cdm_barrier, within a submit and between submits.");

#define VALUE 0xba771e70u
#define NONE ASAHI_NO_BARRIER

/* A missing wait shows only if the device happens to reorder, so each race is run again. */
#define ROUNDS 6

static struct asahi *gpu;

static enum asahi_engine other_than(enum asahi_engine engine)
{
	return engine == ASAHI_RENDER ? ASAHI_COMPUTE : ASAHI_RENDER;
}

static void add_behind(struct asahi_job *job, struct asahi_command command,
		       enum asahi_engine engine, uint16_t barrier)
{
	asahi_job_add_after(job, command, engine == ASAHI_RENDER ? barrier : NONE,
			    engine == ASAHI_COMPUTE ? barrier : NONE);
}

/* The writer is the last of `count` commands on its engine, and the reader waits for just that. */
static void test_within(enum asahi_engine writer, enum asahi_engine reader, unsigned count)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct asahi_cell cell = asahi_cell(gpu, 0), result = asahi_cell(gpu, 0);
		struct asahi_job job = asahi_job(gpu);

		for (unsigned i = 1; i <= count; i++)
			add_behind(&job, asahi_store(gpu, writer, cell.va, VALUE + i), writer,
				   i - 1);
		add_behind(&job, asahi_copy(gpu, reader, result.va, cell.va), writer, count);
		asahi_job_run(&job);
		igt_assert_eq_u32(*result.word, VALUE + count);
	}
}

/* A spinner keeps the writer waiting until the reader has been submitted. */
static void test_between(enum asahi_engine writer)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct asahi_cell cell = asahi_cell(gpu, 0), result = asahi_cell(gpu, 0);
		struct asahi_cell release = asahi_cell(gpu, 0);
		struct asahi_job first = asahi_job(gpu), second = asahi_job(gpu);

		asahi_job_add(&first, asahi_spin(gpu, release));
		asahi_job_add_after(&first, asahi_store(gpu, writer, cell.va, VALUE), NONE, 1);
		add_behind(&second, asahi_copy(gpu, other_than(writer), result.va, cell.va), writer,
			   0);
		asahi_job_submit(&first);
		asahi_job_submit(&second);
		*release.word = 1;
		asahi_job_wait(&second);
		igt_assert_eq_u32(*result.word, VALUE);
		asahi_job_wait(&first);
	}
}

static void test_write_after_read(enum asahi_engine reader)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct asahi_cell cell = asahi_cell(gpu, VALUE), result = asahi_cell(gpu, 0);
		struct asahi_job job = asahi_job(gpu);

		asahi_job_add(&job, asahi_copy(gpu, reader, result.va, cell.va));
		add_behind(&job, asahi_store(gpu, other_than(reader), cell.va, 1), reader, 1);
		asahi_job_run(&job);
		igt_assert_eq_u32(*result.word, VALUE);
		igt_assert_eq_u32(*cell.word, 1);
	}
}

/* A word passes from command to command, and changes engine each time. */
static void test_relay(void)
{
	struct asahi_cell cell = asahi_cell(gpu, VALUE);
	struct asahi_job job = asahi_job(gpu);

	for (unsigned i = 0; i < gpu->device.params.max_commands_per_submission; i++) {
		struct asahi_cell next = asahi_cell(gpu, 0);

		asahi_job_add_after(
			&job,
			asahi_copy(gpu, i % 2 ? ASAHI_RENDER : ASAHI_COMPUTE, next.va, cell.va),
			i / 2, (i + 1) / 2);
		cell = next;
	}
	asahi_job_run(&job);
	igt_assert_eq_u32(*cell.word, VALUE);
}

/* Submits a render, two computes, and then `last`. */
static int attempt(struct asahi_command *last)
{
	struct asahi_job job = asahi_job(gpu);

	asahi_job_add(&job, asahi_store(gpu, ASAHI_RENDER, asahi_cell(gpu, 0).va, 1));
	for (unsigned i = 0; i < 2; i++)
		asahi_job_add(&job, asahi_increment(gpu, asahi_cell(gpu, 0).va));
	asahi_job_add(&job, *last);
	return asahi_job_try(&job) ?: asahi_job_status(&job);
}

static struct asahi_command behind_all(enum asahi_engine engine)
{
	struct asahi_command command = asahi_store(gpu, engine, asahi_cell(gpu, 0).va, 1);

	command.header.vdm_barrier = 1;
	command.header.cdm_barrier = 2;
	return command;
}

static void ordering_subtests(void)
{
	igt_describe("A render with cdm_barrier 1 reads what the submit's compute command wrote.");
	igt_subtest("compute-to-render")
		test_within(ASAHI_COMPUTE, ASAHI_RENDER, 1);

	igt_describe(
		"A compute command with vdm_barrier 1 reads the pixels of the submit's render.");
	igt_subtest("render-to-compute")
		test_within(ASAHI_RENDER, ASAHI_COMPUTE, 1);

	igt_describe("A compute command with cdm_barrier 1 reads what the one before it wrote.");
	igt_subtest("compute-to-compute")
		test_within(ASAHI_COMPUTE, ASAHI_COMPUTE, 1);

	igt_describe("A render with vdm_barrier 1 reads the pixels of the one before it.");
	igt_subtest("render-to-render")
		test_within(ASAHI_RENDER, ASAHI_RENDER, 1);

	igt_describe("cdm_barrier 3 waits for the third compute command, and not just the second.");
	igt_subtest("third-compute")
		test_within(ASAHI_COMPUTE, ASAHI_RENDER, 3);

	igt_describe("vdm_barrier 3 waits for the third render, and not just the second.");
	igt_subtest("third-render")
		test_within(ASAHI_RENDER, ASAHI_COMPUTE, 3);

	igt_describe("cdm_barrier 0 waits for the compute commands of earlier submits.");
	igt_subtest("earlier-compute")
		test_between(ASAHI_COMPUTE);

	igt_describe("vdm_barrier 0 waits for the renders of earlier submits.");
	igt_subtest("earlier-render")
		test_between(ASAHI_RENDER);

	igt_describe(
		"A barrier keeps a render from overwriting what a compute command has to read.");
	igt_subtest("write-after-compute-read")
		test_write_after_read(ASAHI_COMPUTE);

	igt_describe(
		"A barrier keeps a compute command from overwriting what a render has to read.");
	igt_subtest("write-after-render-read")
		test_write_after_read(ASAHI_RENDER);

	igt_describe(
		"A full submit of alternating commands, with both barriers each, runs in order.");
	igt_subtest("relay")
		test_relay();
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	ordering_subtests();

	igt_describe("Barriers of 0 on a new queue have nothing to wait for.");
	igt_subtest("new-queue") {
		struct asahi_cell cell = asahi_cell(gpu, 0);
		struct asahi_job job = asahi_job(gpu);

		job.queue = asahi_queue_create(gpu);
		asahi_job_add_after(&job, asahi_increment(gpu, cell.va), 0, 0);
		asahi_job_run(&job);
		igt_assert_eq_u32(*cell.word, 1);
	}

	igt_describe("vdm_barrier counts renders alone, and only those before the command.");
	igt_subtest("bad-vdm-barrier")
		asahi_assert_refused(attempt, behind_all(ASAHI_COMPUTE), header.vdm_barrier, 2,
				     EINVAL);

	igt_describe(
		"cdm_barrier counts compute commands alone, and only those before the command.");
	igt_subtest("bad-cdm-barrier")
		asahi_assert_refused(attempt, behind_all(ASAHI_RENDER), header.cdm_barrier, 3,
				     EINVAL);

	igt_describe("A command cannot wait for itself.");
	igt_subtest("bad-self-barrier") {
		asahi_assert_refused(attempt, behind_all(ASAHI_RENDER), header.vdm_barrier, 2,
				     EINVAL);
		asahi_assert_refused(attempt, behind_all(ASAHI_COMPUTE), header.cdm_barrier, 3,
				     EINVAL);
	}

	igt_fixture()
		asahi_close(gpu);
}
