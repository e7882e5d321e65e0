// SPDX-License-Identifier: MIT
#include <linux/sync_file.h>

#include "asahi_streams.h"

IGT_TEST_DESCRIPTION(
	"QUEUE_CREATE, QUEUE_DESTROY, and what the scheduler does with a queue's fences.");

#define TAG 0x90e0000u
#define CANCELLED_JOB_MS 20000 /* several times the longest asahi_spin() */

/* Time for the scheduler to send a job to the GPU. It doubles in each round. */
#define SEND_US 20000
#define ROUNDS 6

static struct asahi *gpu;

static int attempt(struct drm_asahi_queue_create *create)
{
	return asahi_ioctl(gpu, ASAHI_QUEUE_CREATE, create);
}

static int try_destroy(uint32_t queue, uint32_t pad)
{
	return asahi_ioctl(gpu, ASAHI_QUEUE_DESTROY,
			   (&(struct drm_asahi_queue_destroy){ queue, pad }));
}

static struct drm_asahi_queue_create valid(void)
{
	return (struct drm_asahi_queue_create){
		.vm_id = gpu->vm.id,
		.priority = DRM_ASAHI_PRIORITY_MEDIUM,
		.usc_exec_base = gpu->vm.usc_base,
	};
}

static void run_on_new_queue(struct drm_asahi_queue_create create, struct asahi_command command)
{
	igt_assert_eq(attempt(&create), 0);
	igt_assert_eq(asahi_sync_status(gpu, asahi_submit(gpu, create.queue_id, command), 0), 0);
	asahi_queue_destroy(gpu, create.queue_id);
}

static void test_priority(enum drm_asahi_priority priority)
{
	struct drm_asahi_queue_create create = valid();
	struct asahi_cell cell = asahi_cell(gpu, 0);

	create.priority = priority;
	run_on_new_queue(create, asahi_store(gpu, ASAHI_COMPUTE, cell.va, TAG));
	igt_assert_eq_u32(*cell.word, TAG);
}

/* A copy of the shader memory at another base, with other code at the same offset. */
static void test_usc_base(void)
{
	struct asahi_cell cell = asahi_cell(gpu, 0);
	struct asahi_arguments arguments = { .to = cell.va, .value = TAG };
	struct cmd_shader store =
		asahi_shader(gpu, CMD_SHADER_COMPUTE, asahi_store_text, arguments);
	uint64_t increment = asahi_assemble(gpu, asahi_increment_text);
	struct cmd_stream cdm = asahi_stream(gpu);

	asahi_launch(&cdm, cmd_usc_build(&gpu->usc, &store), 1);

	const struct gpu_buffer *slab = gpu->usc.slabs.items[0];
	struct asahi_bo copy = asahi_bo_bound(gpu, slab->size_B / ASAHI_PAGE_B);
	struct asahi_command command = asahi_compute_finish(&cdm);
	struct drm_asahi_queue_create create = valid();

	memcpy(copy.words, slab->map, slab->size_B);
	memcpy((uint8_t *)copy.words + (store.code - slab->va),
	       (uint8_t *)slab->map + (increment - slab->va), increment - store.code);
	create.usc_exec_base += BIT(32);
	asahi_bind(gpu, copy.handle, 0, copy.size_B / ASAHI_PAGE_B, slab->va + BIT(32),
		   DRM_ASAHI_BIND_READ);

	asahi_run(gpu, command);
	run_on_new_queue(create, command);
	igt_assert_eq_u32(*cell.word, TAG + 1);
}

/* The real driver may cancel the fence, but it does not stop work that has reached the GPU. */
static void test_destroy_busy(void)
{
	struct asahi_cell release = asahi_cell(gpu, 0), cell = asahi_cell(gpu, 0);
	struct asahi_job job = asahi_job(gpu);

	job.queue = asahi_queue_create(gpu);
	asahi_job_add(&job, asahi_spin(gpu, release));
	asahi_job_add_after(&job, asahi_store(gpu, ASAHI_COMPUTE, cell.va, TAG), 0, 1);
	asahi_job_submit(&job);
	igt_assert_eq(try_destroy(job.queue, 0), 0);
	*release.word = 1;

	int status = asahi_job_status(&job);

	igt_assert_f(!status || status == ECANCELED, "errno %d\n", status);

	/* A cancelled job that had been sent runs on, and would fault if our memory went first. */
	for (unsigned ms = 0; status && !*cell.word && ms < CANCELLED_JOB_MS; ms++)
		usleep(1000);
	if (!status)
		igt_assert_eq_u32(*cell.word, TAG);
	test_priority(DRM_ASAHI_PRIORITY_MEDIUM);
}

enum second_job {
	WAITS_FOR_NOTHING,
	WAITS_FOR_BINARY,
	WAITS_FOR_POINT
};

/* Runs two jobs on one queue. Gives whether the first's fence was busy as the second began. */
static bool starts_before_signal(enum second_job kind, unsigned round)
{
	struct asahi_cell releases[] = { asahi_cell(gpu, 0), asahi_cell(gpu, 0) };
	struct asahi_cell started = asahi_cell(gpu, 0);
	struct asahi_job first = asahi_job(gpu), second = asahi_job(gpu);
	uint32_t timeline = asahi_syncobj(gpu, 0);

	asahi_job_add(&first, asahi_spin(gpu, releases[0]));
	asahi_job_signal(&first, timeline, 1);

	/* Only an in-sync could hold a render back, since it has an engine of its own. */
	bool renders = kind != WAITS_FOR_NOTHING;

	asahi_job_add(&second,
		      asahi_store(gpu, renders ? ASAHI_RENDER : ASAHI_COMPUTE, started.va, 1));
	asahi_job_add_after(&second, asahi_spin(gpu, releases[1]), renders ? 1 : ASAHI_NO_BARRIER,
			    ASAHI_NO_BARRIER);
	if (kind == WAITS_FOR_BINARY)
		asahi_job_wait_for(&second, first.done, 0);
	if (kind == WAITS_FOR_POINT)
		asahi_job_wait_for(&second, timeline, 1);
	asahi_job_submit(&first);
	asahi_job_submit(&second);
	usleep(SEND_US << round);
	*releases[0].word = 1;
	while (!*started.word && asahi_sync_is_busy(gpu, second.done, 0))
		usleep(1000);

	bool was_busy = asahi_sync_is_busy(gpu, first.done, 0);

	*releases[1].word = 1;
	asahi_job_wait(&second);
	asahi_job_wait(&first);
	igt_assert_eq_u32(*started.word, 1);
	return was_busy;
}

/* The second job may be sent too late to show it, and real firmware need not hold the first. */
static void test_starts_before_signal(enum second_job kind)
{
	bool seen = false;

	for (unsigned round = 0; round < ROUNDS && !seen; round++)
		seen = starts_before_signal(kind, round);
	igt_info("Probe: the second job %s before the first's fence signalled.\n",
		 seen ? "began" : "never began");
	igt_assert(seen || gpu->backend == ASAHI_HARDWARE);
}

static void test_one_context(void)
{
	struct asahi_cell release = asahi_cell(gpu, 0);
	uint32_t earlier = asahi_submit(gpu, gpu->queue.id, asahi_spin(gpu, release));
	uint32_t later = asahi_submit(gpu, gpu->queue.id, asahi_spin(gpu, release));
	struct sync_file_info info = { 0 };
	int merged = asahi_sync_merge(gpu, earlier, later);

	igt_assert_eq(drmIoctl(merged, SYNC_IOC_FILE_INFO, &info), 0);
	close(merged);
	igt_assert(asahi_sync_is_busy(gpu, earlier, 0));
	*release.word = 1;
	igt_assert_eq(asahi_sync_status(gpu, earlier, 0), 0);
	igt_assert_eq(asahi_sync_status(gpu, later, 0), 0);
	igt_assert_eq_u32(info.num_fences, 1);
}

static void fence_subtests(void)
{
	igt_describe("A job's fence may be held until the later jobs of its queue have finished.");
	igt_subtest("holds-fence")
		test_starts_before_signal(WAITS_FOR_NOTHING);

	igt_describe(
		"A render does not wait for its own queue's compute job through a binary in-sync.");
	igt_subtest("ignores-own-binary")
		test_starts_before_signal(WAITS_FOR_BINARY);

	igt_describe("A job does wait for a timeline's point that its own queue signals.");
	igt_subtest("waits-for-own-point")
		igt_assert(!starts_before_signal(WAITS_FOR_POINT, 0));

	igt_describe("A queue's fences share a context, so two busy ones merge into one.");
	igt_subtest("is-one-context")
		test_one_context();
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("A queue of LOW priority runs jobs.");
	igt_subtest("priority-low")
		test_priority(DRM_ASAHI_PRIORITY_LOW);

	igt_describe("Shader offsets count from the usc_exec_base of the queue that runs them.");
	igt_subtest("usc-exec-base")
		test_usc_base();

	igt_describe("A destroyed queue's id takes no job, and cannot be destroyed again.");
	igt_subtest("destroy") {
		struct asahi_job job = asahi_job(gpu);

		job.queue = asahi_queue_create(gpu);
		asahi_job_add(&job, asahi_increment(gpu, asahi_cell(gpu, 0).va));
		asahi_job_run(&job);
		igt_assert_eq(try_destroy(job.queue, 0), 0);
		igt_assert_eq(asahi_job_try(&job), ENOENT);
		igt_assert_eq(try_destroy(job.queue, 0), ENOENT);
	}

	igt_describe("A queue with a running job can be destroyed, and the job's fence signals.");
	igt_subtest("destroy-busy")
		test_destroy_busy();

	fence_subtests();

	igt_describe("Flags must be 0.");
	igt_subtest("bad-flags")
		asahi_assert_refused(attempt, valid(), flags, 1, EINVAL);

	igt_describe("The VM must exist.");
	igt_subtest("bad-vm")
		asahi_assert_refused(attempt, valid(), vm_id, ASAHI_UNKNOWN_ID, ENOENT);

	igt_describe("HIGH and REALTIME are refused, whoever asks.");
	igt_subtest("bad-priority-high") {
		asahi_assert_refused(attempt, valid(), priority, DRM_ASAHI_PRIORITY_HIGH, EINVAL);
		asahi_assert_refused(attempt, valid(), priority, DRM_ASAHI_PRIORITY_REALTIME,
				     EINVAL);
	}

	igt_describe("An unknown priority is refused, even one that is negative as an int.");
	igt_subtest("bad-priority-unknown")
		asahi_assert_refused(attempt, valid(), priority, UINT32_MAX, EINVAL);

	igt_describe("Id 0 is never a queue.");
	igt_subtest("bad-destroy-zero")
		igt_assert_eq(try_destroy(0, 0), ENOENT);

	igt_describe("The header forbids padding that is not 0; the driver ignores it.");
	igt_subtest("loose-pad")
		asahi_assert_either(try_destroy(asahi_queue_create(gpu), 1), EINVAL, 0);

	igt_fixture()
		asahi_close(gpu);
}
