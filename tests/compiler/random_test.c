/* SPDX-License-Identifier: MIT */
/*
 * Seeded random programs, compiled and run on the model, against a plain interpreter.
 * COMPILER_SEEDS=N tries more of them.
 */
#include "compiler/compiler.h"
#include "tests/compiler/random_program.h"
#include "tests/compiler/run.h"

#define THREADS 40 /* a whole SIMD group and part of one */
#define MEMORY_B (THREADS * RECORD_B)

static struct compiler_stats check(struct rig *rig, uint64_t seed, unsigned variables)
{
	struct ir_shader *shader = random_program(seed, variables);
	struct compiler_binary binary;
	uint8_t expected[MEMORY_B];
	struct error error;
	char name[64];

	snprintf(name, sizeof(name), "seed %u with %u variables", (unsigned)seed, variables);
	if (!compiler_compile(shader, &binary, &error))
		fail_msg("%s: %s", name, error.text);
	for (unsigned i = 0; i < MEMORY_B / sizeof(uint32_t); i++)
		rig->data[i] = test_random(&seed) >> (i % 3 ? 32 : 60);
	memcpy(expected, rig->data, MEMORY_B);
	for (unsigned thread = 0; thread < THREADS; thread++)
		interpret(shader, thread, expected);

	run_kernel(rig,
		   &(struct compiled_kernel){ .name = name,
					      .code = binary.code,
					      .size_B = binary.size_B,
					      .register_halves = binary.register_halves },
		   THREADS);
	if (memcmp(expected, rig->data, MEMORY_B) != 0)
		fail_msg("%s: wrong result", name);
	compiler_binary_free(&binary);
	ir_shader_destroy(shader);
	return binary.stats;
}

static unsigned seeds(void)
{
	return atoi(getenv("COMPILER_SEEDS") ?: "400");
}

RIG_TEST(programs_give_what_the_interpreter_gives)
{
	unsigned loops = 0;

	for (unsigned seed = 0; seed < seeds(); seed++)
		loops += check(rig, seed, 2 + seed % 11).loops;
	assert_true(loops > seeds() / 2);
}

RIG_TEST(programs_that_spill_do_too)
{
	for (unsigned seed = 0; seed < seeds() / 20; seed++)
		assert_true(check(rig, seed, 800).spills > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_unit_test(programs_give_what_the_interpreter_gives),
		rig_unit_test(programs_that_spill_do_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
