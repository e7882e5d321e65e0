/* SPDX-License-Identifier: MIT */
/* OpenCL C through the whole compiler, against the host's C compiler on the same source. */
#define TABLE_SPACE const
#include "tests/compiler/cases.h"
#include "tests/compiler/cases_kernels.h"
#include "tests/compiler/run.h"

#define THREADS 1000

static void compare(struct rig *rig, const struct compiled_kernel *kernel,
		    unsigned (*on_host)(unsigned, unsigned))
{
	uint32_t inputs[2 * THREADS];
	uint64_t seed = 1;

	for (unsigned i = 0; i < ARRAY_SIZE(inputs); i++)
		rig->data[i] = inputs[i] = test_random(&seed) >> (i % 7 ? 32 : 32 + i % 32);
	run_kernel(rig, kernel, THREADS);
	for (unsigned i = 0; i < ARRAY_SIZE(inputs); i += 2) {
		if (rig->data[i] != on_host(inputs[i], inputs[i + 1]))
			fail_msg("%s(%#x, %#x) gave %#x, not %#x", kernel->name, inputs[i],
				 inputs[i + 1], rig->data[i], on_host(inputs[i], inputs[i + 1]));
	}
}

#define DEFINE(name)                                                                               \
	RIG_TEST(name##_match_the_host)                                                            \
	{                                                                                          \
		compare(rig, &run_##name##_kernel, name);                                          \
	}
CASES(DEFINE)

RIG_TEST(threads_share_memory_and_lanes)
{
	enum {
		SIZE = 30
	};
	uint32_t *data = rig->data, sum = 0, most = 0, odd = 0;

	for (unsigned i = 0; i < SIZE; i++)
		data[3 * i] = i * i % 37;
	run_kernel(rig, &together_kernel, SIZE);
	for (unsigned i = 0; i < SIZE; i++) {
		assert_int_equal(data[3 * i + 1], data[3 * (SIZE - 1 - i)] + sum);
		assert_int_equal(data[3 * i + 2], i % 3 ? data[3 * (i / 3 * 3 + 3 - i % 3)] : 0);
		sum += data[3 * i];
		odd += data[3 * i] & 1;
		most = MAX(most, data[3 * i]);
	}
	assert_int_equal(data[3 * SIZE], most);
	assert_int_equal(data[3 * SIZE + 1], odd);
}

int main(void)
{
#define LIST(name) rig_unit_test(name##_match_the_host),
	const struct CMUnitTest tests[] = { CASES(LIST)
						    rig_unit_test(threads_share_memory_and_lanes) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
