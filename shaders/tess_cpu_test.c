/* SPDX-License-Identifier: MIT */
/* Properties of the tessellator that do not rest on the reference vectors. */
#include <stdlib.h>

#include "genxml/g13.h"
#include "shaders/params.h"
#include "util/test.h"

#define HEAP_VA UINT64_C(0x1200000000)
#define HEAP_UNITS 16384
#define UNTOUCHED 0xa5
#define ONE INT64_C(0x10000)

struct run {
	struct heap heap;
	uint32_t slot[TESS_SLOT_B / 4];
	struct tess_point memory[HEAP_UNITS];
};

static struct run *run_patch(enum tess_domain domain, enum tess_spacing spacing,
			     struct tess_levels levels, uint32_t size, uint32_t used)
{
	static struct run run;
	struct tess_params params = {
		.heap = (uintptr_t)&run.heap,
		.levels = (uintptr_t)&levels,
		.slots = (uintptr_t)run.slot,
		.patch_count = 1,
		.spacing = spacing,
		.output = TESS_CW,
	};

	memset(&run, UNTOUCHED, sizeof(run));
	run.heap = (struct heap){
		.base = (uintptr_t)run.memory, .base_va = HEAP_VA, .size = size, .used = used
	};
	tess_draw_on_cpu(domain, &params);
	return &run;
}

static void assert_untouched_from(const struct run *run, uint32_t unit)
{
	const uint8_t *bytes = (const uint8_t *)run->memory;
	size_t at_B = (size_t)unit * HEAP_UNIT_B;

	while (at_B < sizeof(run->memory) && bytes[at_B] == UNTOUCHED)
		at_B++;
	assert_int_equal(at_B, sizeof(run->memory));
}

static void assert_draws_nothing(const struct run *run)
{
	for (size_t i = 0; i < ARRAY_SIZE(run->slot); i++)
		assert_int_equal(run->slot[i], 0x20000000);
	assert_untouched_from(run, 0);
}

static struct tess_levels random_levels(uint64_t *seed)
{
	float levels[6], most = 1 << test_random(seed) % 7;

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		levels[i] = 0.5f + most * (test_random(seed) % 1000003) / 1000003;
	return (struct tess_levels){ { levels[0], levels[1], levels[2], levels[3] },
				     { levels[4], levels[5] } };
}

/* A missing, doubled or reversed triangle changes the sum of the signed areas. */
TEST(triangles_cover_the_domain_once)
{
	uint64_t seed = 1;

	for (int i = 0; i < 600; i++) {
		enum tess_domain domain = i % 2 ? TESS_QUADS : TESS_TRIANGLES;
		struct run *run = run_patch(domain, i % 3, random_levels(&seed), HEAP_UNITS, 0);
		const uint16_t *index = (const uint16_t *)run->memory + run->slot[1] / 2;
		const struct tess_block *block = (const struct tess_block *)run->memory;
		const struct tess_point *points = run->memory + block->point_bias;
		int64_t twice_area = 0;

		for (uint32_t left = run->slot[2]; left; left -= 3, index += 3) {
			struct tess_point a = points[index[0]], b = points[index[1]],
					  c = points[index[2]];

			twice_area += ((int64_t)b.u - a.u) * ((int64_t)c.v - a.v) -
				      ((int64_t)c.u - a.u) * ((int64_t)b.v - a.v);
		}
		assert_int_equal(twice_area, (domain == TESS_QUADS ? 2 : 1) * ONE * ONE);
	}
}

TEST(a_patch_fits_exactly_or_writes_nothing)
{
	uint64_t seed = 2;

	for (int i = 0; i < 90; i++) {
		struct tess_levels levels = random_levels(&seed);
		uint32_t units = run_patch(i % 3, i / 3 % 3, levels, HEAP_UNITS, 0)->heap.used;
		struct run *run = run_patch(i % 3, i / 3 % 3, levels, units, 0);

		assert_false(run->heap.overflowed);
		assert_untouched_from(run, units);

		run = run_patch(i % 3, i / 3 % 3, levels, units, 1);
		assert_true(run->heap.overflowed);
		assert_int_equal(run->heap.used, units);
		assert_draws_nothing(run);
	}
}

TEST(a_culled_patch_takes_no_memory)
{
	const float culling[] = { 0.0f, -0.0f, -1.0f, __builtin_nanf(""), -__builtin_inff() };

	for (size_t i = 0; i < 4 * ARRAY_SIZE(culling); i++) {
		struct tess_levels levels = { { 3, 3, 3, 3 }, { 3, 3 } };

		levels.outer[i % 4] = culling[i / 4];

		struct run *run = run_patch(TESS_QUADS, TESS_EQUAL, levels, HEAP_UNITS, 0);

		assert_int_equal(run->heap.used, 0);
		assert_draws_nothing(run);
	}
}

/* Spelled as numbers, so that this also checks the packers against Mesa's words. */
TEST(the_slot_is_an_index_list)
{
	struct tess_levels levels = { { 1, 1, 1 }, { 1 } };
	struct run *run = run_patch(TESS_TRIANGLES, TESS_EQUAL, levels, HEAP_UNITS, 10);
	const uint32_t expected[] = {
		0x61f20612, 14 * HEAP_UNIT_B, 3, 1, 10 << TESS_BLOCK_SHIFT, 2
	};

	assert_memory_equal(run->slot, expected, sizeof(expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(triangles_cover_the_domain_once),
		cmocka_unit_test(a_patch_fits_exactly_or_writes_nothing),
		cmocka_unit_test(a_culled_patch_takes_no_memory),
		cmocka_unit_test(the_slot_is_an_index_list),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
