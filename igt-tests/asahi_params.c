// SPDX-License-Identifier: MIT
#include "asahi.h"

IGT_TEST_DESCRIPTION("GET_PARAMS, and how the device names itself.");

#define FILLER 0xa5
#define PARAMS_B sizeof(struct drm_asahi_params_global)

static struct asahi *gpu;
static uint8_t buffer[2 * PARAMS_B];

static int attempt(struct drm_asahi_get_params *get)
{
	return asahi_ioctl(gpu, ASAHI_GET_PARAMS, get);
}

static struct drm_asahi_get_params valid(void)
{
	return (struct drm_asahi_get_params){ .pointer = (uintptr_t)buffer, .size = PARAMS_B };
}

static void test_size(size_t size_B)
{
	struct drm_asahi_get_params get = valid();
	size_t copied_B = MIN(size_B, PARAMS_B);

	get.size = size_B;
	memset(buffer, FILLER, sizeof(buffer));
	igt_assert_eq(attempt(&get), 0);
	igt_assert_eq(memcmp(buffer, &gpu->device.params, copied_B), 0);
	for (size_t i = copied_B; i < sizeof(buffer); i++)
		igt_assert_eq(buffer[i], FILLER);
}

static uint64_t capability(uint64_t which)
{
	struct drm_get_cap get = { .capability = which };

	asahi_do(gpu, GET_CAP, &get);
	return get.value;
}

static void value_subtests(const struct drm_asahi_params_global *params)
{
	igt_describe(
		"The variant, the chip and the number of dies describe one member of the family.");
	igt_subtest("identity") {
		const struct vagx_chip *chip = vagx_chip_find(params);

		/* Only the chips of a later generation can be unknown to us. */
		igt_assert(chip ||
			   params->gpu_generation > vagx_chips[VAGX_CHIP_COUNT - 1].generation);
		igt_assert(params->gpu_variant >= 'A' && params->gpu_variant <= 'Z');
		igt_assert(chip ? params->num_dies == chip->dies : params->num_dies > 0);
		igt_assert_neq(params->max_frequency_khz, 0);
	}

	igt_describe(
		"The core masks fit the counts of clusters and cores, which size Mesa's scratch.");
	igt_subtest("core-masks") {
		uint64_t any = 0;

		for (unsigned i = 0; i < DRM_ASAHI_MAX_CLUSTERS; i++) {
			unsigned cores =
				i < params->num_clusters_total ? params->num_cores_per_cluster : 0;

			igt_assert_eq_u64(params->core_masks[i] & ~BIT_MASK(cores), 0);
			any |= params->core_masks[i];
		}
		igt_assert(any);
	}

	igt_describe(
		"The address space is whole pages, leaves out page 0, and holds Mesa's layout.");
	igt_subtest("address-space") {
		igt_assert_eq_u64((params->vm_start | params->vm_end | params->vm_kernel_min_size) %
					  ASAHI_PAGE_B,
				  0);
		igt_assert(params->vm_start > 0 && params->vm_start <= BIT(32));
		igt_assert(params->vm_kernel_min_size > 0);
		igt_assert_lte_u64(BIT(38) + params->vm_kernel_min_size, params->vm_end);
	}

	igt_describe("Timestamps count nanoseconds, as Honeykrisp requires.");
	igt_subtest("timestamp-frequency")
		igt_assert_eq_u64(params->command_timestamp_frequency_hz, 1000000000);
}

int igt_main()
{
	static struct drm_asahi_params_global params;

	igt_fixture() {
		gpu = asahi_open();
		params = gpu->device.params;
	}

	value_subtests(&params);

	igt_describe("The device offers timeline syncobjs, and PRIME in both directions.");
	igt_subtest("capabilities") {
		igt_assert_eq_u64(capability(DRM_CAP_SYNCOBJ_TIMELINE), 1);
		igt_assert_eq_u64(capability(DRM_CAP_PRIME),
				  DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT);
	}

	igt_describe("libdrm finds the device on the platform bus, where Honeykrisp looks for it.");
	igt_subtest("platform-bus") {
		drmDevicePtr device;

		igt_assert_eq(drmGetDevice2(gpu->fd, 0, &device), 0);
		igt_assert_eq(device->bustype, DRM_BUS_PLATFORM);
		drmFreeDevice(&device);
	}

	igt_describe("An older client's shorter struct gets a prefix, and no byte after it.");
	igt_subtest("size-short")
		test_size(offsetof(struct drm_asahi_params_global, num_dies));

	igt_describe("The tail of a newer client's longer struct is left alone.");
	igt_subtest("size-long")
		test_size(sizeof(buffer));

	igt_describe("A size of 0 succeeds and writes nothing.");
	igt_subtest("size-zero")
		test_size(0);

	igt_describe("An unknown parameter group is refused.");
	igt_subtest("bad-group")
		asahi_assert_refused(attempt, valid(), param_group, 1, EINVAL);

	igt_describe("Padding must be 0.");
	igt_subtest("bad-pad")
		asahi_assert_refused(attempt, valid(), pad, 1, EINVAL);

	igt_describe("A pointer to no memory is refused.");
	igt_subtest("bad-pointer")
		asahi_assert_refused(attempt, valid(), pointer, ASAHI_BAD_POINTER, EFAULT);

	igt_describe("The last number of the driver's range is no ioctl.");
	igt_subtest("bad-ioctl") {
		struct drm_asahi_get_params get = valid();

		igt_assert_eq(drmCommandWrite(gpu->fd, DRM_COMMAND_END - DRM_COMMAND_BASE - 1, &get,
					      sizeof(get)),
			      -EINVAL);
	}

	igt_fixture()
		asahi_close(gpu);
}
