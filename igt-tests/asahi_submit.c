// SPDX-License-Identifier: MIT
#include "asahi.h"

IGT_TEST_DESCRIPTION("SUBMIT's own arguments, and the framing of its command buffer.");

#define HEADER_B sizeof(struct drm_asahi_cmd_header)

static struct asahi *gpu;
static struct asahi_cell counter;
static struct asahi_job job;

/* A job of `count` commands, each of which adds one to the counter. */
static void begin(unsigned count)
{
	counter = asahi_cell(gpu, 0);
	job = asahi_job(gpu);

	struct asahi_command increment = asahi_increment(gpu, counter.va);

	for (unsigned i = 0; i < count; i++)
		asahi_job_add(&job, increment);
}

/* Gives the counter, once all that the queue was given has run. */
static uint32_t settled_count(void)
{
	struct asahi_job last = asahi_job(gpu);

	asahi_job_add_after(&last, asahi_increment(gpu, asahi_cell(gpu, 0).va), 0, 0);
	asahi_job_run(&last);
	return *counter.word;
}

static void assert_runs(uint32_t count)
{
	asahi_job_run(&job);
	igt_assert_eq_u32(*counter.word, count);
}

static void assert_runs_nothing(int error)
{
	igt_assert_eq(asahi_job_try(&job), error);
	igt_assert_eq_u32(settled_count(), 0);
}

static struct drm_asahi_submit valid(void)
{
	begin(1);
	return (struct drm_asahi_submit){ .cmdbuf = (uintptr_t)job.bytes,
					  .cmdbuf_size = job.size_B,
					  .queue_id = job.queue };
}

static int attempt(struct drm_asahi_submit *submit)
{
	asahi_require_streams(gpu);

	int error = asahi_ioctl(gpu, ASAHI_SUBMIT, submit);

	igt_assert_eq_u32(settled_count(), error ? 0 : 1);
	return error;
}

static void framing_subtests(void)
{
	igt_describe("A submit may hold max_commands_per_submission commands, and runs each once.");
	igt_subtest("most-commands") {
		begin(gpu->device.params.max_commands_per_submission);
		assert_runs(gpu->device.params.max_commands_per_submission);
	}

	igt_describe(
		"An older client's shorter payload is extended with zeros, not with what follows.");
	igt_subtest("short-payload") {
		begin(0);

		struct asahi_command command = asahi_increment(gpu, counter.va);

		command.header.size = offsetof(struct drm_asahi_cmd_compute, ts);
		asahi_job_add(&job, command);
		asahi_job_add(&job, command);
		assert_runs(2);
	}

	igt_describe(
		"The header accepts a longer payload whose tail is zero; the driver refuses it.");
	igt_subtest("loose-long-payload") {
		begin(0);

		struct asahi_command command = asahi_increment(gpu, counter.va);
		const uint64_t tail = 0;

		asahi_job_add(&job, command);
		asahi_job_append(&job, &tail, sizeof(tail));
		command.header.size += sizeof(tail);
		memcpy(job.bytes, &command.header, HEADER_B);

		int error = asahi_job_try(&job);

		asahi_assert_either(error, 0, EINVAL);
		igt_assert_eq_u32(settled_count(), error ? 0 : 1);
	}

	igt_describe(
		"One command more than max_commands_per_submission is refused, of either kind.");
	igt_subtest("bad-too-many-commands") {
		begin(gpu->device.params.max_commands_per_submission);
		asahi_job_add(&job, asahi_store(gpu, ASAHI_RENDER, counter.va, 1));
		assert_runs_nothing(EINVAL);
	}

	igt_describe("A submit with no commands is refused.");
	igt_subtest("bad-empty")
		asahi_assert_refused(attempt, valid(), cmdbuf_size, 0, EINVAL);

	igt_describe("A payload cannot run past the end of the buffer.");
	igt_subtest("bad-truncated-payload")
		asahi_assert_refused(attempt, valid(), cmdbuf_size, job.size_B - 1, EINVAL);

	igt_describe("The buffer cannot end in part of a header.");
	igt_subtest("bad-truncated-header") {
		const struct drm_asahi_cmd_header next = { DRM_ASAHI_SET_COMPUTE_ATTACHMENTS, 0,
							   ASAHI_NO_BARRIER, ASAHI_NO_BARRIER };

		for (unsigned size_B = 1; size_B < HEADER_B; size_B++) {
			begin(1);
			asahi_job_append(&job, &next, size_B);
			assert_runs_nothing(EINVAL);
		}
	}

	igt_describe("An unknown command is refused, and the good one before it does not run.");
	igt_subtest("bad-command-type") {
		begin(1);
		asahi_job_add(&job, (struct asahi_command){
					    .header = { DRM_ASAHI_SET_COMPUTE_ATTACHMENTS + 1, 0,
							ASAHI_NO_BARRIER, ASAHI_NO_BARRIER } });
		assert_runs_nothing(EINVAL);
	}
}

struct attachments {
	struct drm_asahi_cmd_header header;
	struct drm_asahi_attachment list[64];
};

static struct attachments attachments(enum drm_asahi_cmd_type type, unsigned count)
{
	struct attachments set = {
		.header = { type, count * sizeof(*set.list), ASAHI_NO_BARRIER, ASAHI_NO_BARRIER },
	};
	struct drm_asahi_attachment one = { .pointer = asahi_bo_bound(gpu, 1).va,
					    .size = ASAHI_PAGE_B };

	igt_require(count <= ARRAY_SIZE(set.list));
	for (unsigned i = 0; i < count; i++)
		set.list[i] = one;
	return set;
}

/* They reach no firmware, since only compute commands follow. */
static struct attachments two_attachments(void)
{
	return attachments(DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS, 2);
}

static void add_attachments(struct attachments set)
{
	asahi_job_append(&job, &set, HEADER_B + set.header.size);
}

/* Submits the attachments between `before` commands and one more. */
static int attempt_after(unsigned before, const struct attachments *set)
{
	begin(before);
	add_attachments(*set);
	asahi_job_add(&job, asahi_increment(gpu, counter.va));

	int error = asahi_job_try(&job);

	igt_assert_eq_u32(settled_count(), error ? 0 : before + 1);
	return error;
}

static int attempt_first(const struct attachments *set)
{
	return attempt_after(0, set);
}

static int attempt_second(const struct attachments *set)
{
	return attempt_after(1, set);
}

static void test_most_attachments(enum drm_asahi_cmd_type type)
{
	struct asahi_cell pixel = asahi_cell(gpu, 0);

	begin(0);
	add_attachments(attachments(type, gpu->device.params.max_attachments));
	asahi_job_add(&job, asahi_increment(gpu, counter.va));
	asahi_job_add(&job, asahi_store(gpu, ASAHI_RENDER, pixel.va, 7));
	assert_runs(1);
	igt_assert_eq_u32(*pixel.word, 7);
}

static void attachment_subtests(void)
{
	igt_describe("The fragment stage takes max_attachments hints, and work still runs.");
	igt_subtest("attachments")
		test_most_attachments(DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS);

	igt_describe("So do the vertex and compute stages, to which Mesa gives no hints.");
	igt_subtest("attachments-vertex-compute") {
		asahi_require_faults(gpu);
		test_most_attachments(DRM_ASAHI_SET_VERTEX_ATTACHMENTS);
		test_most_attachments(DRM_ASAHI_SET_COMPUTE_ATTACHMENTS);
	}

	igt_describe(
		"Attachment commands, empty ones too, do not count towards the most commands.");
	igt_subtest("attachments-not-counted") {
		begin(gpu->device.params.max_commands_per_submission);
		add_attachments(attachments(DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS, 0));
		assert_runs(gpu->device.params.max_commands_per_submission);
	}

	igt_describe(
		"The header forbids a barrier on attachments; the driver takes 0 before any work.");
	igt_subtest("loose-attachment-barrier") {
		struct attachments set = two_attachments();

		set.header.vdm_barrier = 0;
		asahi_assert_either(attempt_first(&set), EINVAL, 0);
	}

	igt_describe("Attachments cannot wait for an earlier command.");
	igt_subtest("bad-attachment-barrier")
		asahi_assert_refused(attempt_second, two_attachments(), header.cdm_barrier, 1,
				     EINVAL);

	igt_describe("Attachments alone are no submit.");
	igt_subtest("bad-only-attachments") {
		begin(0);
		add_attachments(two_attachments());
		assert_runs_nothing(EINVAL);
	}

	igt_describe("One attachment more than max_attachments is refused.");
	igt_subtest("bad-too-many-attachments") {
		struct attachments set = attachments(DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS,
						     gpu->device.params.max_attachments + 1);

		igt_assert_eq(attempt_first(&set), EINVAL);
	}

	igt_describe("A payload that ends in part of an attachment is refused.");
	igt_subtest("bad-attachment-payload")
		asahi_assert_refused(
			attempt_first, attachments(DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS, 1),
			header.size, sizeof(struct drm_asahi_attachment) + HEADER_B, EINVAL);

	igt_describe("Every attachment's flags must be 0.");
	igt_subtest("bad-attachment-flags")
		asahi_assert_refused(attempt_first, two_attachments(), list[1].flags, 1, EINVAL);

	igt_describe("Every attachment's padding must be 0.");
	igt_subtest("bad-attachment-pad")
		asahi_assert_refused(attempt_first, two_attachments(), list[1].pad, 1, EINVAL);

	igt_describe("An attachment's size in lines of 128 bytes must fit 32 bits.");
	igt_subtest("bad-attachment-size")
		asahi_assert_refused(attempt_first, two_attachments(), list[0].size, 128 * BIT(32),
				     EINVAL);
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("A job with no syncs at all runs.");
	igt_subtest("no-syncs") {
		struct drm_asahi_submit submit = valid();

		igt_assert_eq(attempt(&submit), 0);
	}

	igt_describe("The command buffer is copied: changing it after the ioctl changes nothing.");
	igt_subtest("buffer-is-copied") {
		struct asahi_cell release = asahi_cell(gpu, 0);
		uint32_t other =
			asahi_queue_create(gpu); /* its own queue's fence would be dropped */

		begin(2);
		asahi_job_wait_for(&job, asahi_submit(gpu, other, asahi_spin(gpu, release)), 0);
		asahi_job_submit(&job);
		memset(job.bytes, 0, job.size_B);
		*release.word = 1;
		asahi_job_wait(&job);
		igt_assert_eq_u32(*counter.word, 2);
		asahi_queue_destroy(gpu, other);
	}

	igt_describe("Flags must be 0.");
	igt_subtest("bad-flags")
		asahi_assert_refused(attempt, valid(), flags, 1, EINVAL);

	igt_describe("Padding must be 0.");
	igt_subtest("bad-pad")
		asahi_assert_refused(attempt, valid(), pad, 1, EINVAL);

	igt_describe("The queue must exist.");
	igt_subtest("bad-queue")
		asahi_assert_refused(attempt, valid(), queue_id, ASAHI_UNKNOWN_ID, ENOENT);

	igt_describe("The command buffer must be readable.");
	igt_subtest("bad-buffer-pointer")
		asahi_assert_refused(attempt, valid(), cmdbuf, ASAHI_BAD_POINTER, EFAULT);

	igt_describe("The array of syncs must be readable, for in-syncs and for out-syncs.");
	igt_subtest("bad-syncs-pointer") {
		asahi_assert_refused(attempt, valid(), in_sync_count, 1, EFAULT);
		asahi_assert_refused(attempt, valid(), out_sync_count, 1, EFAULT);
	}

	framing_subtests();
	attachment_subtests();

	igt_fixture()
		asahi_close(gpu);
}
