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

/* Gives the binary without its code. */
static struct compiler_binary check(struct rig *rig, uint64_t seed, unsigned variables)
{
	struct ir_shader *shader = random_program(seed, variables);
	struct compiler_binary binary;
	uint8_t expected[MEMORY_B];
	uint64_t uniforms[UNIFORM_INPUTS];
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

	for (unsigned i = 0; i < UNIFORM_INPUTS; i++)
		uniforms[i] = UNIFORM_INPUT(i);
	run_binary(rig, name, &binary, uniforms, UNIFORM_INPUTS, THREADS);
	if (memcmp(expected, rig->data, MEMORY_B) != 0)
		fail_msg("%s: wrong result", name);
	compiler_binary_free(&binary);
	ir_shader_destroy(shader);
	return binary;
}

static unsigned seeds(void)
{
	return atoi(getenv("COMPILER_SEEDS") ?: "500");
}

RIG_TEST(programs_give_what_the_interpreter_gives)
{
	unsigned loops = 0, preshaders = 0;

	for (unsigned seed = 0; seed < seeds(); seed++) {
		struct compiler_binary binary = check(rig, seed, 2 + seed % 11);

		loops += binary.stats.loops;
		preshaders += binary.preshader.offset_B != 0;
	}
	assert_true(preshaders > seeds() / 20);
	assert_true(loops > seeds() / 2);
}

RIG_TEST(programs_that_spill_do_too)
{
	for (unsigned seed = 0; seed < seeds() / 20; seed++)
		assert_true(check(rig, seed, 800).stats.spills > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_unit_test(programs_give_what_the_interpreter_gives),
		rig_unit_test(programs_that_spill_do_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
