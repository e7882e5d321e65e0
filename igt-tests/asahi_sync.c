// SPDX-License-Identifier: MIT
#include <poll.h>

#include "asahi.h"

IGT_TEST_DESCRIPTION("SUBMIT's in-syncs and out-syncs, binary and timeline.");

#define VALUE 0x5c0b0000u
#define HIGH_POINT (BIT(40) + 1)

/* A missing wait shows only if the device happens to reorder, so each race is run again. */
#define ROUNDS 6

static struct asahi *gpu;

/* On a queue of its own, a job that stores VALUE in `cell` once it is released. */
struct writer {
	struct asahi_job job;
	struct asahi_cell release, cell;
};

static struct writer writer_create(void)
{
	struct writer writer = { asahi_job(gpu), asahi_cell(gpu, 0), asahi_cell(gpu, 0) };

	writer.job.queue = asahi_queue_create(gpu);
	asahi_job_add(&writer.job, asahi_spin(gpu, writer.release));
	asahi_job_add_after(&writer.job, asahi_store(gpu, ASAHI_COMPUTE, writer.cell.va, VALUE), 0,
			    1);
	return writer;
}

static struct writer writer_signalling(uint32_t syncobj, uint64_t point)
{
	struct writer writer = writer_create();

	asahi_job_signal(&writer.job, syncobj, point);
	asahi_job_submit(&writer.job);
	return writer;
}

/* The sync is busy until the writer is released, and signals only once the word is stored. */
static void assert_follows(struct writer *writer, uint32_t syncobj, uint64_t point)
{
	igt_assert(asahi_sync_is_busy(gpu, syncobj, point));
	*writer->release.word = 1;
	igt_assert_eq(asahi_sync_status(gpu, syncobj, point), 0);
	igt_assert_eq_u32(*writer->cell.word, VALUE);
	asahi_queue_destroy(gpu, writer->job.queue);
}

static struct asahi_cell submit_reader(struct asahi_job *reader, const struct writer *writer,
				       enum asahi_engine engine)
{
	struct asahi_cell result = asahi_cell(gpu, 0);

	asahi_job_add(reader, asahi_copy(gpu, engine, result.va, writer->cell.va));
	asahi_job_submit(reader);
	return result;
}

/* The reader has its in-syncs, and must not read before the writer has written. */
static void assert_waits(struct asahi_job *reader, struct writer *writer, enum asahi_engine engine)
{
	struct asahi_cell result = submit_reader(reader, writer, engine);

	assert_follows(writer, reader->done, 0);
	igt_assert_eq_u32(*result.word, VALUE);
}

static void repeat(void (*race)(void))
{
	for (unsigned round = 0; round < ROUNDS; round++)
		race();
}

static void race_points(uint64_t signalled, uint64_t awaited, enum asahi_engine engine)
{
	uint32_t syncobj = asahi_syncobj(gpu, 0);

	/* An earlier point, which a wait for the wrong one would be content with. */
	if (awaited > 1)
		igt_assert_eq(drmSyncobjTimelineSignal(gpu->fd, &syncobj, &(uint64_t){ 1 }, 1), 0);

	struct writer writer = writer_signalling(syncobj, signalled);
	struct asahi_job reader = asahi_job(gpu);

	asahi_job_wait_for(&reader, syncobj, awaited);
	if (signalled)
		reader.ins[0].sync_type = DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ;
	assert_waits(&reader, &writer, engine);
}

static void test_points(uint64_t signalled, uint64_t awaited, enum asahi_engine engine)
{
	for (unsigned round = 0; round < ROUNDS; round++)
		race_points(signalled, awaited, engine);
}

/* Whichever in-sync is the busy one, the job waits. */
static void test_many_ins(void)
{
	for (unsigned busy = 0; busy < ROUNDS; busy++) {
		uint32_t syncobj = asahi_syncobj(gpu, 0);
		struct writer writer = writer_signalling(syncobj, 0);
		struct asahi_job reader = asahi_job(gpu);

		for (unsigned i = 0; i < ROUNDS; i++)
			asahi_job_wait_for(&reader,
					   i == busy ?
						   syncobj :
						   asahi_syncobj(gpu, DRM_SYNCOBJ_CREATE_SIGNALED),
					   0);
		assert_waits(&reader, &writer, ASAHI_COMPUTE);
	}
}

/* Two fences of one queue are busy, and the later is named first or last in turn. */
static void test_two_busy_ins(void)
{
	for (unsigned round = 0; round < 2 * ROUNDS; round++) {
		struct writer writer = writer_create();
		struct asahi_job reader = asahi_job(gpu);
		uint32_t syncobjs[] = { asahi_submit(gpu, writer.job.queue,
						     asahi_spin(gpu, writer.release)),
					writer.job.done };

		asahi_job_submit(&writer.job);
		asahi_job_wait_for(&reader, syncobjs[round % 2], 0);
		asahi_job_wait_for(&reader, syncobjs[1 - round % 2], 0);
		assert_waits(&reader, &writer, ASAHI_COMPUTE);
	}
}

/* The same with two queues, of which the writer's is the older or the newer in turn. */
static void test_two_busy_queues(void)
{
	for (unsigned round = 0; round < 2 * ROUNDS; round++) {
		struct writer writer = writer_create();
		struct asahi_job other = asahi_job(gpu), reader = asahi_job(gpu);
		struct asahi_job *jobs[] = { &writer.job, &other };

		other.queue = asahi_queue_create(gpu);
		asahi_job_add(&other, asahi_spin(gpu, writer.release));
		for (unsigned i = round; i < round + 2; i++) {
			asahi_job_submit(jobs[i % 2]);
			asahi_job_wait_for(&reader, jobs[i % 2]->done, 0);
		}
		assert_waits(&reader, &writer, ASAHI_COMPUTE);
		asahi_queue_destroy(gpu, other.queue);
	}
}

static void race_in_and_out(void)
{
	uint32_t syncobj = asahi_syncobj(gpu, 0);
	struct writer writer = writer_signalling(syncobj, 0);
	struct asahi_job reader = asahi_job(gpu);

	asahi_job_wait_for(&reader, syncobj, 0);
	asahi_job_signal(&reader, syncobj, 0);

	struct asahi_cell result = submit_reader(&reader, &writer, ASAHI_COMPUTE);

	assert_follows(&writer, syncobj, 0);
	igt_assert_eq_u32(*result.word, VALUE);
}

static void race_fence_is_taken(void)
{
	uint32_t syncobj = asahi_syncobj(gpu, 0);
	struct writer writer = writer_signalling(syncobj, 0);
	struct asahi_job reader = asahi_job(gpu);

	asahi_job_wait_for(&reader, syncobj, 0);

	struct asahi_cell result = submit_reader(&reader, &writer, ASAHI_COMPUTE);

	igt_assert_eq(drmSyncobjSignal(gpu->fd, &syncobj, 1), 0);
	igt_assert_eq(drmSyncobjDestroy(gpu->fd, syncobj), 0);
	assert_follows(&writer, reader.done, 0);
	igt_assert_eq_u32(*result.word, VALUE);
}

static void in_subtests(void)
{
	igt_describe("A compute job waits for another queue's job, through a binary syncobj.");
	igt_subtest("in-binary")
		test_points(0, 0, ASAHI_COMPUTE);

	igt_describe("A render job waits for its in-sync too.");
	igt_subtest("in-binary-render")
		test_points(0, 0, ASAHI_RENDER);

	igt_describe("A job waits for a point of a timeline.");
	igt_subtest("in-timeline")
		test_points(5, 5, ASAHI_COMPUTE);

	igt_describe("A wait for a point that was passed over waits for the next one.");
	igt_subtest("in-timeline-between")
		test_points(5, 3, ASAHI_COMPUTE);

	igt_describe("Point 0 of a timeline means its newest fence.");
	igt_subtest("in-timeline-zero")
		test_points(5, 0, ASAHI_COMPUTE);

	igt_describe("A point has 64 bits, in an in-sync and in an out-sync.");
	igt_subtest("in-timeline-64-bit")
		test_points(HIGH_POINT, HIGH_POINT, ASAHI_COMPUTE);

	igt_describe("A job waits for the one busy in-sync among several, wherever it stands.");
	igt_subtest("in-many")
		test_many_ins();

	igt_describe("A job waits for both of two busy in-syncs.");
	igt_subtest("in-two-busy")
		test_two_busy_ins();

	igt_describe("A job waits for the busy fences of two other queues.");
	igt_subtest("in-two-queues")
		test_two_busy_queues();

	igt_describe("One syncobj may be waited for and then replaced by the same job.");
	igt_subtest("in-and-out")
		repeat(race_in_and_out);

	igt_describe(
		"The fence is taken in the ioctl: what then happens to its syncobj is no matter.");
	igt_subtest("in-fence-is-taken")
		repeat(race_fence_is_taken);
}

static void test_timeline_order(void)
{
	uint32_t syncobj = asahi_syncobj(gpu, 0);
	struct writer writer = writer_signalling(syncobj, 1);
	struct asahi_job later = asahi_job(gpu);
	uint64_t point;

	asahi_job_add(&later, asahi_increment(gpu, asahi_cell(gpu, 0).va));
	asahi_job_signal(&later, syncobj, 2);
	asahi_job_submit(&later);
	igt_assert_eq(drmSyncobjQuery(gpu->fd, &syncobj, &point, 1), 0);
	igt_assert_eq_u64(point, 0);
	assert_follows(&writer, syncobj, 2);
	igt_assert_eq(drmSyncobjQuery(gpu->fd, &syncobj, &point, 1), 0);
	igt_assert_eq_u64(point, 2);
}

static void test_many_outs(void)
{
	struct writer writer = writer_create();
	struct asahi_job *job = &writer.job;

	for (unsigned i = 0; i < ASAHI_MAX_SYNCS; i++)
		asahi_job_signal(job, asahi_syncobj(gpu, 0), i % 2 ? i : 0);
	asahi_job_submit(job);
	for (unsigned i = 0; i < ASAHI_MAX_SYNCS; i++)
		igt_assert(
			asahi_sync_is_busy(gpu, job->outs[i].handle, job->outs[i].timeline_value));
	assert_follows(&writer, job->done, 0);
	for (unsigned i = 0; i < ASAHI_MAX_SYNCS; i++)
		igt_assert(
			!asahi_sync_is_busy(gpu, job->outs[i].handle, job->outs[i].timeline_value));
}

/* No barrier orders the two engines, so either may be the last to finish. */
static void race_both_engines(void)
{
	struct asahi_cell pixel = asahi_cell(gpu, 0);
	struct writer writer = writer_create();

	asahi_job_add(&writer.job, asahi_store(gpu, ASAHI_RENDER, pixel.va, VALUE));
	asahi_job_submit(&writer.job);
	assert_follows(&writer, writer.job.done, 0);
	igt_assert_eq_u32(*pixel.word, VALUE);
}

static void test_timeline_zero(void)
{
	uint32_t syncobj = asahi_syncobj(gpu, 0);
	uint64_t point = 5;

	igt_assert_eq(drmSyncobjTimelineSignal(gpu->fd, &syncobj, &point, 1), 0);

	struct writer writer = writer_create();

	asahi_job_signal(&writer.job, syncobj, 0);
	writer.job.outs[0].sync_type = DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ;
	asahi_job_submit(&writer.job);

	/* The DRM core's own signal of point 0 does not replace the timeline either. */
	igt_assert_eq(drmSyncobjTimelineSignal(gpu->fd, &syncobj, &(uint64_t){ 0 }, 1), 0);
	assert_follows(&writer, syncobj, 0);
	igt_assert_eq(drmSyncobjQuery(gpu->fd, &syncobj, &point, 1), 0);
	igt_assert_eq_u64(point, 5);
}

static void out_subtests(void)
{
	igt_describe("A binary out-sync's old, signalled fence is replaced by the job's.");
	igt_subtest("out-binary") {
		uint32_t syncobj = asahi_syncobj(gpu, DRM_SYNCOBJ_CREATE_SIGNALED);
		struct writer writer = writer_signalling(syncobj, 0);

		assert_follows(&writer, syncobj, 0);
	}

	igt_describe(
		"A timeline reaches a point only when the jobs of all earlier points are done.");
	igt_subtest("out-timeline")
		test_timeline_order();

	igt_describe("A timeline out-sync at point 0 extends the timeline, which keeps its value.");
	igt_subtest("out-timeline-zero")
		test_timeline_zero();

	igt_describe("Each of 64 out-syncs, of both types, gets the job's fence.");
	igt_subtest("out-many")
		test_many_outs();

	igt_describe("The fence waits for the commands on both engines.");
	igt_subtest("out-both-engines")
		repeat(race_both_engines);

	igt_describe(
		"A job's fence, exported as a sync file, becomes readable when the job is done.");
	igt_subtest("out-sync-file") {
		struct writer writer = writer_signalling(asahi_syncobj(gpu, 0), 0);
		struct pollfd file = { .events = POLLIN };

		igt_assert_eq(drmSyncobjExportSyncFile(gpu->fd, writer.job.done, &file.fd), 0);
		igt_assert_eq(poll(&file, 1, 0), 0);
		*writer.release.word = 1;
		igt_assert_eq(poll(&file, 1, ASAHI_WAIT_S * 1000), 1);
		igt_assert_eq_u32(*writer.cell.word, VALUE);
		close(file.fd);
	}
}

/* Has a binary in-sync, a timeline in-sync at point 1, and a binary out-sync. */
static struct asahi_job valid(void)
{
	struct asahi_job job = asahi_job(gpu);
	uint32_t timeline = asahi_syncobj(gpu, 0);

	igt_assert_eq(drmSyncobjTimelineSignal(gpu->fd, &timeline, &(uint64_t){ 1 }, 1), 0);
	asahi_job_wait_for(&job, asahi_syncobj(gpu, DRM_SYNCOBJ_CREATE_SIGNALED), 0);
	asahi_job_wait_for(&job, timeline, 1);
	asahi_job_signal(&job, asahi_syncobj(gpu, 0), 0);
	asahi_job_add(&job, asahi_increment(gpu, asahi_cell(gpu, 0).va));
	return job;
}

/* A refused job must leave `done`, its first out-sync, with no fence. */
static int attempt(struct asahi_job *job)
{
	int error = asahi_job_try(job);

	if (error)
		igt_assert_eq(drmSyncobjWait(gpu->fd, &job->done, 1, 0, 0, NULL), -EINVAL);
	return error ?: asahi_job_status(job);
}

static void argument_subtests(void)
{
	igt_describe("An unknown type of sync is refused.");
	igt_subtest("bad-type") {
		asahi_assert_refused(attempt, valid(), ins[0].sync_type,
				     DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ + 1, EINVAL);
		asahi_assert_refused(attempt, valid(), outs[0].sync_type,
				     DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ + 1, EINVAL);
	}

	igt_describe("A binary sync has no point.");
	igt_subtest("bad-binary-point") {
		asahi_assert_refused(attempt, valid(), ins[1].sync_type, DRM_ASAHI_SYNC_SYNCOBJ,
				     EINVAL);
		asahi_assert_refused(attempt, valid(), outs[0].timeline_value, 1, EINVAL);
	}

	igt_describe("An in-sync's syncobj must exist.");
	igt_subtest("bad-in-handle")
		asahi_assert_refused(attempt, valid(), ins[1].handle, ASAHI_UNKNOWN_ID, ENOENT);

	igt_describe("An out-sync's syncobj must exist, or no out-sync changes.");
	igt_subtest("bad-out-handle")
		asahi_assert_refused(attempt, valid(), outs[0].handle, ASAHI_UNKNOWN_ID, ENOENT);

	igt_describe("A binary in-sync must have a fence already.");
	igt_subtest("bad-in-no-fence")
		asahi_assert_refused(attempt, valid(), ins[0].handle, asahi_syncobj(gpu, 0),
				     EINVAL);

	igt_describe("A timeline in-sync's point must have been submitted already.");
	igt_subtest("bad-in-future-point")
		asahi_assert_refused(attempt, valid(), ins[1].timeline_value, 2, EINVAL);

	igt_describe("A submit whose commands are refused leaves its out-syncs alone.");
	igt_subtest("bad-commands-keep-outs")
		asahi_assert_refused(attempt, valid(), size_B, 0, EINVAL);
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	in_subtests();
	out_subtests();
	argument_subtests();

	igt_fixture()
		asahi_close(gpu);
}
