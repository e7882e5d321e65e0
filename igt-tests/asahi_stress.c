// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("More objects, jobs and clients than any fixed table of the GPU holds.");

/* The GPU has 63 slots for VMs, and 127 for the commands of a ring. */
#define MANY_VMS 70
#define MANY_JOBS 300
#define MANY_QUEUES 32
#define MANY_BUFFERS 1500
#define CLIENTS 4
#define WINDOW_PAGES 32

static struct asahi *gpu;

/* Gives word 0 of each of `count` pages, as the GPU sees them. */
static const uint32_t *gather(uint64_t va, unsigned count)
{
	static const char text[] = "get_sr r1, sr=global_x\n"
				   "bfi r3, 0, r1, 12\n"
				   "device_load r2, du2, r3, format=i32, mask=1\n"
				   "wait\n"
				   "device_store r2, du0, r1, format=i32, mask=1\n"
				   "wait";
	struct cmd_ptr tags = cmd_pool_alloc(&gpu->data, count * sizeof(uint32_t));
	struct cmd_stream cdm = asahi_stream(gpu);

	asahi_launch(&cdm,
		     asahi_kernel(gpu, text, (struct asahi_arguments){ .to = tags.va, .from = va }),
		     count);
	asahi_run(gpu, asahi_compute_finish(&cdm));
	return tags.map;
}

static void test_many_buffers(void)
{
	static struct drm_asahi_gem_bind_op ops[MANY_BUFFERS];
	uint64_t va = asahi_reserve(gpu, MANY_BUFFERS);

	for (unsigned i = 0; i < MANY_BUFFERS; i++) {
		struct asahi_bo bo = asahi_bo_tagged(gpu, 1, i + 1);

		munmap(bo.words, bo.size_B);
		ops[i] = (struct drm_asahi_gem_bind_op){ .flags = DRM_ASAHI_BIND_READ,
							 .handle = bo.handle,
							 .range = ASAHI_PAGE_B,
							 .addr = va + i * ASAHI_PAGE_B };
	}
	igt_assert_eq(asahi_try_bind(gpu, ops, MANY_BUFFERS), 0);

	const uint32_t *tags = gather(va, MANY_BUFFERS);

	for (unsigned i = 0; i < MANY_BUFFERS; i++) {
		igt_assert_eq_u32(tags[i], i + 1);
		asahi_gem_close(gpu, ops[i].handle);
	}
}

/* The window starts full and binds leave no holes, so this is safe on hardware. */
static void test_random_binds(void)
{
	struct asahi_bo bo = asahi_bo_tagged(gpu, WINDOW_PAGES, 0);
	uint64_t va = asahi_reserve(gpu, WINDOW_PAGES);
	unsigned short seed[3] = { 1 };
	uint32_t expected[WINDOW_PAGES];

	for (unsigned round = 0; round < 400; round++) {
		unsigned pages = round ? 1 + nrand48(seed) % 8 : WINDOW_PAGES;
		unsigned at = nrand48(seed) % (WINDOW_PAGES - pages + 1);
		unsigned first = nrand48(seed) % (WINDOW_PAGES - pages + 1);
		bool repeats = nrand48(seed) % 4 == 0;

		asahi_bind(gpu, bo.handle, first, pages, va + at * ASAHI_PAGE_B,
			   DRM_ASAHI_BIND_READ | (repeats ? DRM_ASAHI_BIND_SINGLE_PAGE : 0));
		for (unsigned i = 0; i < pages; i++)
			expected[at + i] = first + (repeats ? 0 : i);
		if (round % 10 == 9)
			igt_assert_eq(memcmp(gather(va, WINDOW_PAGES), expected, sizeof(expected)),
				      0);
	}
}

static void test_many_vms(void)
{
	struct asahi *vms[MANY_VMS];
	struct asahi_cell cells[MANY_VMS];
	uint32_t done[MANY_VMS];

	for (unsigned i = 0; i < MANY_VMS; i++) {
		vms[i] = asahi_open_vm(gpu);
		cells[i] = asahi_cell(vms[i], i);
	}
	for (unsigned i = 0; i < MANY_VMS; i++)
		done[i] = asahi_submit(vms[i], vms[i]->queue.id,
				       asahi_increment(vms[i], cells[i].va));
	for (unsigned i = 0; i < MANY_VMS; i++) {
		igt_assert_eq(asahi_sync_status(gpu, done[i], 0), 0);
		igt_assert_eq_u32(*cells[i].word, i + 1);
		asahi_close(vms[i]);
	}
}

/* Job N logs N, on each queue in turn, after point N - 1 of a timeline. */
static void test_chain(unsigned queue_count, unsigned job_count)
{
	struct asahi_bo log = asahi_bo_bound(gpu, 1);
	uint32_t timeline = asahi_syncobj(gpu, 0), queues[MANY_QUEUES];
	struct cmd_grid one = { .threads = { 1, 1, 1 }, .workgroup = { 1, 1, 1 } };

	for (unsigned i = 0; i < queue_count; i++)
		queues[i] = asahi_queue_create(gpu);
	for (unsigned point = 1; point <= job_count; point++) {
		struct asahi_arguments arguments = { .to = log.va, .value = point };
		struct asahi_job job = asahi_job(gpu);

		job.queue = queues[point % queue_count];
		if (point > 1)
			asahi_job_wait_for(&job, timeline, point - 1);
		asahi_job_signal(&job, timeline, point);
		asahi_job_add(
			&job,
			asahi_dispatch(gpu, asahi_kernel(gpu, asahi_log_text, arguments), one));
		asahi_job_submit(&job);
	}
	igt_assert_eq(asahi_sync_status(gpu, timeline, job_count), 0);
	igt_assert_eq_u32(log.words[0], job_count);
	for (unsigned point = 1; point <= job_count; point++)
		igt_assert_eq_u32(log.words[point], point);
}

static void test_deep_queue(void)
{
	struct asahi_cell release = asahi_cell(gpu, 0), counter = asahi_cell(gpu, 0);
	struct asahi_job job = asahi_job(gpu);

	asahi_job_add_after(&job, asahi_increment(gpu, counter.va), 0, 0);
	asahi_submit(gpu, job.queue, asahi_spin(gpu, release));
	for (unsigned i = 0; i < MANY_JOBS; i++)
		asahi_job_submit(&job);
	*release.word = 1;
	asahi_job_wait(&job);
	igt_assert_eq_u32(*counter.word, MANY_JOBS);
}

static void test_processes(void)
{
	const unsigned jobs = 25;
	struct asahi_bo counter = asahi_bo_bound(gpu, 1);
	int dma_buf = asahi_export(gpu, counter.handle);

	asahi_require_streams(gpu);
	igt_fork(child, CLIENTS) {
		struct asahi *own = asahi_open();
		uint64_t va = asahi_reserve(own, 1);

		asahi_bind(own, asahi_import(own, dma_buf), 0, 1, va, ASAHI_READ_WRITE);
		for (unsigned i = 0; i < jobs; i++)
			asahi_run(own, asahi_increment(own, va));
	}
	igt_waitchildren();
	igt_assert_eq_u32(counter.words[0], CLIENTS * jobs);
	close(dma_buf);
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	/* First, since ThreadSanitizer cannot follow a fork once the model has threads. */
	igt_describe("Four processes submit at once, and add to one shared counter.");
	igt_subtest("processes")
		test_processes();

	igt_describe("One call binds 1,500 buffers, and one launch reads them all.");
	igt_subtest("many-buffers")
		test_many_buffers();

	igt_describe(
		"After seeded random binds over one another, each page is what a plain table says.");
	igt_subtest("random-binds")
		test_random_binds();

	igt_describe(
		"70 VMs with the same addresses have jobs at once, and each writes its own word.");
	igt_subtest("many-vms")
		test_many_vms();

	igt_describe("Jobs that go round 32 queues, joined by one timeline, run in its order.");
	igt_subtest("many-queues")
		test_chain(MANY_QUEUES, 4 * MANY_QUEUES);

	igt_describe("300 jobs queue behind a busy one, with no error from SUBMIT, and all run.");
	igt_subtest("deep-queue")
		test_deep_queue();

	igt_describe("Files that are used and closed with no clean-up leave the device working.");
	igt_subtest("open-close") {
		for (unsigned i = 0; i < MANY_VMS; i++) {
			struct asahi *file = asahi_open();

			asahi_assert_works(file);
			asahi_close(file);
		}
	}

	igt_fixture()
		asahi_close(gpu);
}
