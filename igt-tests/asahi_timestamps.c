// SPDX-License-Identifier: MIT
#include "asahi.h"

IGT_TEST_DESCRIPTION("GEM_BIND_OBJECT, and the timestamps that commands write to its objects.");

#define STAMP_B sizeof(uint64_t)
#define PAGE_STAMPS (ASAHI_PAGE_B / STAMP_B)

static struct asahi *gpu;

/* Page 1 of three is the object. */
static struct asahi_bo bo;
static uint32_t object;
static const uint64_t *stamps;

static int attempt(struct drm_asahi_gem_bind_object *args)
{
	return asahi_ioctl(gpu, ASAHI_GEM_BIND_OBJECT, args);
}

static struct drm_asahi_gem_bind_object bind(void)
{
	bo = asahi_bo_bound(gpu, 3);
	stamps = (uint64_t *)bo.words + PAGE_STAMPS;
	return (struct drm_asahi_gem_bind_object){
		.op = DRM_ASAHI_BIND_OBJECT_OP_BIND,
		.flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
		.handle = bo.handle,
		.offset = ASAHI_PAGE_B,
		.range = ASAHI_PAGE_B,
	};
}

/* Makes a new object, and gives what would unbind it. */
static struct drm_asahi_gem_bind_object begin(void)
{
	struct drm_asahi_gem_bind_object args = bind();

	igt_assert_eq(attempt(&args), 0);
	object = args.object_handle;
	igt_assert_neq(object, 0);
	return (struct drm_asahi_gem_bind_object){ .op = DRM_ASAHI_BIND_OBJECT_OP_UNBIND,
						   .object_handle = object };
}

static struct drm_asahi_timestamps pair_at(unsigned first)
{
	return (struct drm_asahi_timestamps){ { object, first * STAMP_B },
					      { object, (first + 1) * STAMP_B } };
}

/* Writes two stamps if it is a compute command, and four if it is a render. */
static struct asahi_command stamped(enum asahi_engine engine, unsigned first)
{
	struct asahi_command command = asahi_store(gpu, engine, asahi_cell(gpu, 0).va, 1);

	if (engine == ASAHI_COMPUTE) {
		command.compute.ts = pair_at(first);
	} else {
		command.render.ts_vtx = pair_at(first);
		command.render.ts_frag = pair_at(first + 2);
	}
	return command;
}

static struct asahi_command fresh(enum asahi_engine engine)
{
	begin();
	return stamped(engine, 0);
}

static int attempt_run(struct asahi_command *command)
{
	return asahi_try_run(gpu, *command);
}

/* These stamps rise from `start_ns` to now, and the rest of the buffer is still zero. */
static void assert_stamps(uint64_t start_ns, unsigned first, unsigned count)
{
	const uint64_t *all = (uint64_t *)bo.words;
	uint64_t last_ns = start_ns;

	for (const uint64_t *stamp = all; stamp < all + bo.size_B / STAMP_B; stamp++) {
		if (stamp < stamps + first || stamp >= stamps + first + count) {
			igt_assert_eq_u64(*stamp, 0);
			continue;
		}
		igt_assert_lte_u64(last_ns, *stamp);
		last_ns = *stamp;
	}
	igt_assert_lte_u64(last_ns, asahi_time_ns(gpu));
}

static void test_command(struct asahi_command command, unsigned first, unsigned count)
{
	uint64_t start_ns = asahi_time_ns(gpu);

	asahi_run(gpu, command);
	assert_stamps(start_ns, first, count);
}

static void test_unbind_in_flight(void)
{
	struct drm_asahi_gem_bind_object unbind = begin();
	struct asahi_cell release = asahi_cell(gpu, 0);
	struct asahi_job job = asahi_job(gpu);
	uint64_t start_ns = asahi_time_ns(gpu);

	asahi_job_add(&job, asahi_spin(gpu, release));
	asahi_job_add_after(&job, stamped(ASAHI_COMPUTE, 0), 0, 1);
	asahi_job_submit(&job);
	igt_assert_eq(attempt(&unbind), 0);
	*release.word = 1;
	asahi_job_wait(&job);
	assert_stamps(start_ns, 0, 2);
}

static void writing_subtests(void)
{
	igt_describe(
		"A compute command's start and end lie in order between two GET_TIME readings.");
	igt_subtest("compute")
		test_command(fresh(ASAHI_COMPUTE), 0, 2);

	igt_describe("A render command stamps its vertex half, then its fragment half.");
	igt_subtest("render")
		test_command(fresh(ASAHI_RENDER), 0, 4);

	igt_describe("A stamp may end exactly where its object does.");
	igt_subtest("last-slot") {
		begin();
		test_command(stamped(ASAHI_COMPUTE, PAGE_STAMPS - 2), PAGE_STAMPS - 2, 2);
	}

	igt_describe("A stamp whose handle is 0 is not written, whatever its offset.");
	igt_subtest("end-only") {
		struct asahi_command command = fresh(ASAHI_COMPUTE);

		command.compute.ts.start = (struct drm_asahi_timestamp){ .offset = UINT32_MAX };
		test_command(command, 1, 1);
	}

	igt_describe("A command behind a barrier starts no sooner than the one before it ends.");
	igt_subtest("across-barrier") {
		struct asahi_job job = asahi_job(gpu);
		uint64_t start_ns = asahi_time_ns(gpu);

		asahi_job_add(&job, fresh(ASAHI_RENDER));
		asahi_job_add_after(&job, stamped(ASAHI_COMPUTE, 4), 1, ASAHI_NO_BARRIER);
		asahi_job_run(&job);
		assert_stamps(start_ns, 0, 6);
	}

	igt_describe("An object keeps its buffer after GEM_CLOSE.");
	igt_subtest("outlives-handle") {
		struct asahi_command command = fresh(ASAHI_COMPUTE);

		asahi_gem_close(gpu, bo.handle);
		test_command(command, 0, 2);
	}

	igt_describe("A submitted command still writes to an object that has since been unbound.");
	igt_subtest("unbind-in-flight")
		test_unbind_in_flight();

	igt_describe("An unbound object is gone, for SUBMIT and for a second unbind.");
	igt_subtest("unbind") {
		struct drm_asahi_gem_bind_object unbind = begin();

		igt_assert_eq(attempt(&unbind), 0);
		igt_assert_eq(asahi_try_run(gpu, stamped(ASAHI_COMPUTE, 0)), ENOENT);
		igt_assert_eq(attempt(&unbind), ENOENT);
	}

	igt_describe("Both of a compute command's stamps must name an object.");
	igt_subtest("bad-compute-object") {
		asahi_assert_refused(attempt_run, fresh(ASAHI_COMPUTE), compute.ts.start.handle,
				     ASAHI_UNKNOWN_ID, ENOENT);
		asahi_assert_refused(attempt_run, fresh(ASAHI_COMPUTE), compute.ts.end.handle,
				     ASAHI_UNKNOWN_ID, ENOENT);
	}

	igt_describe("Each of a render command's four stamps must name an object.");
	igt_subtest("bad-render-object") {
		struct asahi_command render = fresh(ASAHI_RENDER);

		asahi_assert_refused(attempt_run, render, render.ts_vtx.start.handle,
				     ASAHI_UNKNOWN_ID, ENOENT);
		asahi_assert_refused(attempt_run, render, render.ts_vtx.end.handle,
				     ASAHI_UNKNOWN_ID, ENOENT);
		asahi_assert_refused(attempt_run, render, render.ts_frag.start.handle,
				     ASAHI_UNKNOWN_ID, ENOENT);
		asahi_assert_refused(attempt_run, render, render.ts_frag.end.handle,
				     ASAHI_UNKNOWN_ID, ENOENT);
	}

	igt_describe("All 8 bytes of a stamp must lie in the object, and not just in its buffer.");
	igt_subtest("bad-stamp-offset")
		asahi_assert_refused(attempt_run, fresh(ASAHI_COMPUTE), compute.ts.end.offset,
				     ASAHI_PAGE_B - STAMP_B + 1, ERANGE);

	igt_describe("A stamp's offset plus 8 cannot wrap round in 32 bits.");
	igt_subtest("bad-stamp-overflow")
		asahi_assert_refused(attempt_run, fresh(ASAHI_COMPUTE), compute.ts.end.offset,
				     UINT32_MAX - 3, EINVAL);
}

static void argument_subtests(void)
{
	igt_describe("An unknown op is refused.");
	igt_subtest("bad-op")
		asahi_assert_refused(attempt, bind(), op, DRM_ASAHI_BIND_OBJECT_OP_UNBIND + 1,
				     EINVAL);

	igt_describe("Padding must be 0.");
	igt_subtest("bad-pad")
		asahi_assert_refused(attempt, bind(), pad, 1, EINVAL);

	igt_describe("An object belongs to no VM.");
	igt_subtest("bad-vm")
		asahi_assert_refused(attempt, bind(), vm_id, gpu->vm.id, EINVAL);

	igt_describe("The flags must be exactly USAGE_TIMESTAMPS.");
	igt_subtest("bad-flags") {
		asahi_assert_refused(attempt, bind(), flags, 0, EINVAL);
		asahi_assert_refused(attempt, bind(), flags,
				     DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS | ASAHI_UNKNOWN_FLAG,
				     EINVAL);
	}

	igt_describe("The buffer must exist.");
	igt_subtest("bad-handle")
		asahi_assert_refused(attempt, bind(), handle, ASAHI_UNKNOWN_ID, ENOENT);

	igt_describe("The object must lie within its buffer.");
	igt_subtest("bad-range")
		asahi_assert_refused(attempt, bind(), range, bo.size_B, EINVAL);

	igt_describe("Offset plus range cannot wrap round.");
	igt_subtest("bad-overflow")
		asahi_assert_refused(attempt, bind(), offset, -ASAHI_PAGE_B, EINVAL);

	igt_describe("The driver wants whole pages; the header is silent.");
	igt_subtest("bad-alignment") {
		asahi_assert_refused(attempt, bind(), offset, STAMP_B, EINVAL);
		asahi_assert_refused(attempt, bind(), range, STAMP_B, EINVAL);
	}

	igt_describe(
		"The header lets any buffer hold timestamps; the driver refuses a VM_PRIVATE one.");
	igt_subtest("loose-private") {
		struct drm_asahi_gem_bind_object args = bind();

		args.handle = asahi_gem_create(gpu, bo.size_B, DRM_ASAHI_GEM_VM_PRIVATE);
		asahi_assert_either(attempt(&args), 0, EINVAL);
	}

	igt_describe("Handle 0 means no object: it cannot be unbound, and is never given out.");
	igt_subtest("bad-unbind-zero") {
		asahi_assert_refused(attempt, begin(), object_handle, 0, ENOENT);
		begin();
	}

	igt_describe("An unbind takes nothing but the object's handle.");
	igt_subtest("bad-unbind-fields") {
		asahi_assert_refused(attempt, begin(), flags,
				     DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS, EINVAL);
		asahi_assert_refused(attempt, begin(), handle, bo.handle, EINVAL);
		asahi_assert_refused(attempt, begin(), offset, ASAHI_PAGE_B, EINVAL);
		asahi_assert_refused(attempt, begin(), range, ASAHI_PAGE_B, EINVAL);
	}
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	writing_subtests();
	argument_subtests();

	igt_fixture()
		asahi_close(gpu);
}
