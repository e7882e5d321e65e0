// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

IGT_TEST_DESCRIPTION("GPU faults: what the fence says, and what still works afterwards.");

#define VALUE 0xfa017u

static struct asahi *gpu;

static void assert_faults(struct asahi_command command)
{
	asahi_require_faults(gpu);
	igt_assert_eq(asahi_run_status(gpu, command), EIO);
	asahi_assert_works(gpu);
}

static void assert_shader_faults(struct asahi_command command)
{
	asahi_require_faults(gpu);
	igt_assert_eq(asahi_run_status(gpu, command), asahi_has_soft_faults(gpu) ? 0 : EIO);
	asahi_assert_works(gpu);
}

static uint64_t unbound(void)
{
	asahi_require_faults(gpu);
	return asahi_reserve(gpu, 1);
}

static void cause_subtests(void)
{
	igt_describe("A compute stream at an unbound address gives EIO, and the queue goes on.");
	igt_subtest("cdm-stream")
		assert_faults(asahi_fault(gpu, ASAHI_COMPUTE));

	igt_describe("A vertex stream at an unbound address gives EIO, and the queue goes on.");
	igt_subtest("vdm-stream")
		assert_faults(asahi_fault(gpu, ASAHI_RENDER));

	igt_describe("A compute Link to an unbound address faults.");
	igt_subtest("cdm-link") {
		struct cmd_stream cdm = asahi_stream(gpu);

		cmd_push(&cdm.cursor, cdm_link, .target = unbound());
		assert_faults(asahi_compute_finish(&cdm));
	}

	igt_describe("A Link with Return to an unbound address faults.");
	igt_subtest("vdm-call") {
		struct asahi_pass pass = asahi_pass(gpu);

		cmd_vdm_call(&pass.vdm, unbound());
		assert_faults(asahi_pass_finish(&pass));
	}

	igt_describe("An unbound index buffer faults.");
	igt_subtest("index-buffer") {
		struct asahi_pass pass = asahi_pass(gpu);
		struct cmd_draw draw = {
			.count = 4, .instances = 1, .indices = unbound(), .indices_size_B = 4
		};

		asahi_pass_bind(&pass, G13_OBJECT_TYPE_POINT_UV10);
		cmd_vdm_draw(&pass.vdm, &draw);
		assert_faults(asahi_pass_finish(&pass));
	}

	igt_describe("An unbound render target faults.");
	igt_subtest("render-target")
		assert_faults(asahi_store(gpu, ASAHI_RENDER, unbound(), VALUE));

	igt_describe("Shader code at an unbound address faults.");
	igt_subtest("shader-code") {
		struct cmd_shader shader =
			asahi_shader(gpu, CMD_SHADER_COMPUTE, "", (struct asahi_arguments){ 0 });
		struct cmd_stream cdm = asahi_stream(gpu);

		shader.code = gpu->vm.usc_base + BIT(31);
		asahi_launch(&cdm, cmd_usc_build(&gpu->usc, &shader), 1);
		assert_faults(asahi_compute_finish(&cdm));
	}

	igt_describe("A shader's load from address 0 faults, or with SOFT_FAULTS gives 0.");
	igt_subtest("shader-load") {
		struct asahi_cell result = asahi_cell(gpu, 0);

		assert_shader_faults(asahi_copy(gpu, ASAHI_COMPUTE, result.va, 0));
		igt_assert_eq_u32(*result.word, 0);
	}

	igt_describe(
		"A shader's store just past a mapping faults, or with SOFT_FAULTS is dropped.");
	igt_subtest("shader-store") {
		struct asahi_bo bo = asahi_bo_tagged(gpu, 2, 0);
		uint64_t va = unbound();

		asahi_bind(gpu, bo.handle, 0, 1, va, ASAHI_READ_WRITE);
		assert_shader_faults(asahi_store(gpu, ASAHI_COMPUTE, va + ASAHI_PAGE_B, VALUE));
		igt_assert_eq_u32(bo.words[ASAHI_PAGE_WORDS], 1);
	}
}

static void unbind_in_flight(struct asahi_bo bo)
{
	asahi_require_faults(gpu);
	sim_waive("unbound-in-flight");
	asahi_unbind(gpu, bo.va, 1);
	sim_waive("");
}

/* Jobs hold no reference to their memory. */
static void test_unbind_while_queued(void)
{
	struct asahi_bo bo = asahi_bo_bound(gpu, 1);
	struct asahi_cell release = asahi_cell(gpu, 0);
	struct asahi_job job = asahi_job(gpu);

	asahi_job_add(&job, asahi_spin(gpu, release));
	asahi_job_add_after(&job, asahi_store(gpu, ASAHI_RENDER, bo.va, VALUE), 0, 1);
	asahi_job_submit(&job);
	unbind_in_flight(bo);
	*release.word = 1;
	igt_assert_eq(asahi_job_status(&job), EIO);
	igt_assert_eq_u32(bo.words[0], 0);
}

/*
 * The shader counts in one word until the next is set, or for as long as asahi_spin() runs. Its
 * count must stop with the unbind.
 */
static void test_unbind_while_running(void)
{
	static const char text[] = "mov_imm16 r0l, 0\n"
				   "mov_imm32 r1, 1\n"
				   "mov_imm32 r3, 0\n"
				   "bitop r4, u4, 0, logic=mov\n"
				   "again:\n"
				   "device_atomic r2, r1, du0, 0.sx, atomic=add, coherent=1\n"
				   "wait\n"
				   "device_atomic r2, r3, du2, 0.sx, atomic=or, coherent=1\n"
				   "wait\n"
				   "iadd r4, r4, 1.neg\n"
				   "icmpsel r4, r2, 0, r4, 0, icond=eq\n"
				   "while_icmp r4, 0, icond=ne, nest=1\n"
				   "jmp_any distance=again\n"
				   "pop_exec nest=1";
	struct asahi_bo bo = asahi_bo_bound(gpu, 1);
	struct asahi_cell release = asahi_cell(gpu, 0);
	struct cmd_stream cdm = asahi_stream(gpu);
	volatile uint32_t *count = bo.words;

	asahi_launch(&cdm,
		     asahi_kernel(gpu, text,
				  (struct asahi_arguments){ .to = bo.va,
							    .from = release.va,
							    .value = asahi_spin_limit(gpu) }),
		     1);

	uint32_t done = asahi_submit(gpu, gpu->queue.id, asahi_compute_finish(&cdm));

	while (!*count && asahi_sync_is_busy(gpu, done, 0))
		usleep(1000);
	igt_require_f(gpu->backend != ASAHI_HARDWARE || asahi_sync_is_busy(gpu, done, 0),
		      "The CPU did not see the shader's writes until it had ended.\n");
	unbind_in_flight(bo);

	/* One access may have been translated already. */
	uint32_t most = *count + 1;

	usleep(50000);
	*release.word = 1;

	int status = asahi_sync_status(gpu, done, 0);

	igt_assert_f(!status || status == EIO, "errno %d\n", status);
	igt_assert(*count > 0);
	igt_assert_lte_u64(*count, most);
}

/* Gives whether the sound command ran. */
static bool run_behind_a_fault(void)
{
	struct asahi_cell counter = asahi_cell(gpu, 0);
	struct asahi_job job = asahi_job(gpu);

	asahi_job_add(&job, asahi_fault(gpu, ASAHI_COMPUTE));
	asahi_job_add_after(&job, asahi_increment(gpu, counter.va), 0, 1);
	asahi_job_submit(&job);
	igt_assert_eq(asahi_job_status(&job), EIO);
	return *counter.word;
}

/* The kernel takes a context's later fence to stand for its earlier ones. */
static void test_merged_fence(void)
{
	struct asahi_cell release = asahi_cell(gpu, 0);
	struct asahi_job bad = asahi_job(gpu);

	asahi_job_add(&bad, asahi_spin(gpu, release));
	asahi_job_add(&bad, asahi_fault(gpu, ASAHI_COMPUTE));
	asahi_job_submit(&bad);

	uint32_t good = asahi_submit(gpu, bad.queue, asahi_increment(gpu, asahi_cell(gpu, 0).va));
	uint32_t merged = asahi_syncobj(gpu, 0);
	int file = asahi_sync_merge(gpu, bad.done, good);

	igt_assert_eq(drmSyncobjImportSyncFile(gpu->fd, merged, file), 0);
	close(file);
	*release.word = 1;
	igt_assert_eq(asahi_job_status(&bad), EIO);
	igt_assert_eq(asahi_sync_status(gpu, merged, 0), asahi_sync_status(gpu, good, 0));
}

static void recovery_subtests(void)
{
	igt_describe("A job whose first command faults has the error, though its last is sound.");
	igt_subtest("first-command")
		run_behind_a_fault();

	igt_describe(
		"The driver skips no command after a fault. What the firmware does is unknown.");
	igt_subtest("rest-of-submit") {
		bool ran = run_behind_a_fault();

		igt_info("Probe: the command after the fault %s.\n", ran ? "ran" : "did not run");
		igt_assert(ran || gpu->backend == ASAHI_HARDWARE);
	}

	igt_describe(
		"Two busy fences of a queue merge into the later, and lose the other's error.");
	igt_subtest("merged-fence")
		test_merged_fence();

	igt_describe("What a job wrote before its last command faulted stays written.");
	igt_subtest("last-command") {
		struct asahi_cell cell = asahi_cell(gpu, 0);
		struct asahi_job job = asahi_job(gpu);

		asahi_job_add(&job, asahi_store(gpu, ASAHI_COMPUTE, cell.va, VALUE));
		asahi_job_add_after(&job, asahi_fault(gpu, ASAHI_RENDER), 0, 1);
		asahi_job_submit(&job);
		igt_assert_eq(asahi_job_status(&job), EIO);
		igt_assert_eq_u32(*cell.word, VALUE);
	}

	igt_describe(
		"A faulting job's timeline point is reached, and a job that waits for it runs.");
	igt_subtest("failed-in-sync") {
		struct asahi_job bad = asahi_job(gpu), next = asahi_job(gpu);
		struct asahi_cell cell = asahi_cell(gpu, 0);
		uint32_t timeline = asahi_syncobj(gpu, 0);

		bad.queue = asahi_queue_create(gpu);
		asahi_job_add(&bad, asahi_fault(gpu, ASAHI_COMPUTE));
		asahi_job_signal(&bad, timeline, 1);
		asahi_job_submit(&bad);
		asahi_job_wait_for(&next, timeline, 1);
		asahi_job_add(&next, asahi_store(gpu, ASAHI_COMPUTE, cell.va, VALUE));
		asahi_job_run(&next);
		igt_assert_eq(asahi_job_status(&bad), EIO);
		igt_assert_eq_u32(*cell.word, VALUE);
	}

	igt_describe("A job that faulted runs once the page that it missed is bound.");
	igt_subtest("bind-and-retry") {
		struct asahi_bo bo = asahi_bo_tagged(gpu, 1, 0);
		uint64_t va = unbound();
		struct asahi_command store = asahi_store(gpu, ASAHI_RENDER, va, VALUE);

		igt_assert_eq(asahi_run_status(gpu, store), EIO);
		asahi_bind(gpu, bo.handle, 0, 1, va, ASAHI_READ_WRITE);
		asahi_run(gpu, store);
		igt_assert_eq_u32(bo.words[0], VALUE);
	}

	igt_describe("Many faults in a row ban neither the queue nor the VM.");
	igt_subtest("repeated") {
		for (unsigned i = 0; i < 20; i++)
			igt_assert_eq(asahi_run_status(gpu, asahi_fault(gpu, ASAHI_COMPUTE)), EIO);
		asahi_assert_works(gpu);
	}

	igt_describe("Another file's VM and queue work after a fault.");
	igt_subtest("other-file") {
		struct asahi *other = asahi_open();

		asahi_assert_works(other);
		igt_assert_eq(asahi_run_status(gpu, asahi_fault(gpu, ASAHI_RENDER)), EIO);
		asahi_assert_works(other);
		asahi_close(other);
	}

	igt_describe(
		"An unbind does not wait for a queued job, which then faults and writes nothing.");
	igt_subtest("unbind-while-queued")
		test_unbind_while_queued();

	igt_describe("A running shader loses a page as soon as the unbind returns.");
	igt_subtest("unbind-while-running")
		test_unbind_while_running();
}

int igt_main()
{
	igt_fixture() {
		gpu = asahi_open();
		asahi_require_faults(gpu);
	}

	cause_subtests();
	recovery_subtests();

	igt_fixture()
		asahi_close(gpu);
}
