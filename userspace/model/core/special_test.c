// SPDX-License-Identifier: MIT
/*
 * The special functions against what is published about whole ranges of them. Single values are in
 * doctor's table. The figures are from an M2 Max, in Jianwen-Ding/Apple-M2-Playground.
 */
#include "model/core/special.h"

#include "util/test.h"

#define ONE 0x3f800000
#define TWO 0x40000000
#define FOUR 0x40800000

/* In units of the last place of the true value. */
static double error_of(float result, double truth)
{
	return fabs(result - truth) / bits_float(float_bits(truth) & FLOAT_INFINITY) * 0x1p23;
}

#define assert_near(value, published, tolerance)                                                   \
	assert_float_equal(value, published, (published) * (tolerance))

TEST(rcp_is_as_often_wrong_and_one_newton_step_mends_it)
{
	unsigned wrong = 0, unmended = 0;
	double worst = 0;

	for (uint32_t bits = ONE; bits < TWO; bits++) {
		float x = bits_float(bits), y = special_rcp(x);

		wrong += y != 1 / x;
		unmended += fmaf(fmaf(-x, y, 1), y, y) != 1 / x;
		worst = MAX(worst, error_of(y, 1. / x));
	}
	assert_near(wrong, 1619725, 0.001);
	assert_near(worst, 0.7496, 0.001);
	assert_int_equal(unmended, 0);
}

TEST(rsqrt_is_as_often_wrong_and_one_correction_mends_a_root)
{
	unsigned wrong = 0, wrong_roots = 0, unmended = 0;
	double worst = 0;

	for (uint32_t bits = ONE; bits < FOUR; bits++) {
		float x = bits_float(bits), y = special_rsqrt(x), root = x * y;
		double truth = 1 / sqrt(x);

		wrong += y != (float)truth;
		wrong_roots += root != sqrtf(x);
		unmended += fmaf(fmaf(-root, root, x), y / 2, root) != sqrtf(x);
		worst = MAX(worst, error_of(y, truth));
	}
	assert_near(wrong, 3323275, 0.001);
	assert_true(worst <= 0.8177);
	assert_near(wrong_roots, 5430945, 0.01);
	assert_int_equal(unmended, 0);
}

TEST(the_others_stay_within_the_published_errors)
{
	for (int32_t fraction = 0; fraction < FRACTION_ONE; fraction += 61) {
		float m = bits_float(ONE + fraction), t = m - 1, below = m / 2;
		float ratio = fraction ? sin(t * M_PI_2) / t : M_PI_2;

		assert_true(fabs(special_log2(m) - log2(m)) <= exp2(-22.05));
		assert_true(fabs(special_log2(below) - log2(below)) <= exp2(-22.05));
		assert_true(fabs(special_log2(2 * m) / log2(2 * m) - 1) <= exp2(-22.22));
		assert_true(error_of(special_exp2(-t / 3), exp2(-t / 3)) <= 2.315);
		assert_in_range(float_bits(ratio) - float_bits(special_sin_ratio(t)), 0, 2);
	}
}

TEST(as_many_halves_are_misrounded)
{
	unsigned logarithms = 0, powers = 0;

	for (uint32_t half = 0; half <= UINT16_MAX; half++) {
		float x = half_to_float(half);
		_Float16 logarithm = special_log2(x), power = special_exp2(x);

		logarithms += x > 0 && logarithm != (_Float16)log2(x);
		powers += !isnan(x) && power != (_Float16)exp2(x);
	}
	assert_int_equal(logarithms, 2);
	assert_int_equal(powers, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rcp_is_as_often_wrong_and_one_newton_step_mends_it),
		cmocka_unit_test(rsqrt_is_as_often_wrong_and_one_correction_mends_a_root),
		cmocka_unit_test(the_others_stay_within_the_published_errors),
		cmocka_unit_test(as_many_halves_are_misrounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
