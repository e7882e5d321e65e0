// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("QUEUE_CREATE and QUEUE_DESTROY.");

#define TAG 0x90e0000u
#define CANCELLED_JOB_MS 20000 /* several times the longest asahi_spin() */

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
