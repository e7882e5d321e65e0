/* SPDX-License-Identifier: MIT */
#include "drm/gpu.h"
#include "util/test.h"

TEST(a_gpu_that_is_not_known_is_refused_by_name)
{
	static const struct {
		uint32_t generation, variant, chip_id, clusters;
		const char *refusal;
	} cases[] = {
		{ 13, 'G', 0x8103, 1, NULL },
		{ 13, 'D', 0x6002, 8, NULL },
		{ 14, 'G', 0x8112, 1, NULL },
		{ 14, 'C', 0x6021, 4, NULL },
		{ 15, 'G', 0x8122, 1, "G15G (chip 0x8122, 1 clusters of 8 cores)" },
		{ 14, 'G', 0x8103, 1, "G14G (chip 0x8103" },
		{ 13, 'P', 0x8101, 1, "G13P" },
		{ 13, '\n', 0x8103, 1, "G13?" },
		{ 13, 'G', 0x6000, 1, "chip 0x6000" },
		{ 13, 'S', 0x6000, 0, "0 clusters" },
		{ 13, 'S', 0x6000, 3, "3 clusters" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct drm_asahi_params_global params = {
			.gpu_generation = cases[i].generation,
			.gpu_variant = cases[i].variant,
			.chip_id = cases[i].chip_id,
			.num_clusters_total = cases[i].clusters,
			.num_cores_per_cluster = 8,
		};
		struct error error;

		assert_int_equal(gpu_check_known(&params, &error), !cases[i].refusal);
		if (cases[i].refusal) {
			assert_int_equal(error.kind, ERROR_UNSUPPORTED);
			assert_non_null(strstr(error.text, cases[i].refusal));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_gpu_that_is_not_known_is_refused_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
