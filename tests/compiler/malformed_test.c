/* SPDX-License-Identifier: MIT */
/*
 * Whatever a damaged module holds, the compiler must give code or a message. COMPILER_SEEDS=N
 * damages each module more often.
 */
#include "compiler/builder.h"
#include "compiler/compiler.h"
#include "util/file.h"
#include "util/test.h"

#define MAX_MODULE_B (1 << 20)
#define HEADER_BOUND 3

static bool compiles(const uint32_t *words, size_t count, const char *entry)
{
	struct error error = {};
	struct compiler_binary binary = {};
	struct ir_shader *shader = spirv_to_ir(words, count, entry, &error);
	bool ok = shader && compiler_compile_standalone(shader, &binary, &error);

	assert_true(ok ? binary.size_B > 0 : error.kind != ERROR_NONE && error.text[0]);
	compiler_binary_free(&binary);
	ir_shader_destroy(shader);
	return ok;
}

/* Small numbers and other IDs get further into the compiler than noise does. */
static void damage(uint32_t *words, size_t count, uint64_t *seed)
{
	uint32_t *word = &words[test_random(seed) % count];
	uint32_t any = test_random(seed), bound = words[HEADER_BOUND] ?: 1;
	uint32_t choices[] = { any,
			       any % 8,
			       any % bound,
			       *word + 1,
			       *word - 1,
			       *word ^ 1u << any % 32,
			       words[any % count] };

	*word = choices[test_random(seed) % ARRAY_SIZE(choices)];
}

static void survives_damage(void **state)
{
	unsigned seeds = atoi(getenv("COMPILER_SEEDS") ?: "1500"), refused = 0;
	struct error error;
	spirv_names names = {};
	size_t size_B;
	uint32_t *good = (uint32_t *)file_read(*state, MAX_MODULE_B, &size_B, &error);

	assert_true(good && spirv_entry_points(good, size_B / sizeof(*good), &names, &error));
	vec_foreach(name, &names)
		assert_true(compiles(good, size_B / sizeof(*good), *name));

	for (uint64_t i = 0; i < seeds; i++) {
		uint64_t seed = i;
		size_t count = size_B / sizeof(*good);

		if (i % 50 == 0)
			count = HEADER_BOUND + 1 + test_random(&seed) % (count - HEADER_BOUND);

		uint32_t *words =
			memcpy(xcalloc(count, sizeof(*words)), good, count * sizeof(*words));

		for (unsigned k = 0; k <= i % 3; k++)
			damage(words, count, &seed);
		refused += !compiles(words, count, names.items[i % names.count]);
		free(words);
	}
	assert_in_range(refused, seeds / 2, seeds - seeds / 100);

	vec_foreach(name, &names)
		free(*name);
	vec_free(&names);
	free(good);
}

/* A select for each element at each store would take gigabytes. */
TEST(a_shader_that_would_explode_is_refused)
{
	struct ir_shader *shader = ir_shader_create(IR_STAGE_COMPUTE, "wide");
	struct ir_builder b = ir_at_end(shader);
	ir_value lane = ir_special_reg(&b, IR_SPECIAL_LANE);
	ir_value array =
		ir_emit(&b, IR_PRIVATE, .bits = 32, .base = shader->private_count++, .range = 256);
	ir_value element = ir_iadd(&b, array, ir_imul_imm(&b, lane, sizeof(uint32_t)));
	struct compiler_binary binary;
	struct error error;

	for (unsigned i = 0; i < 100000; i++)
		ir_emit(&b, IR_STORE_PRIVATE, .src = { element, lane });
	assert_false(compiler_compile(shader, &binary, &error));
	assert_int_equal(error.kind, ERROR_UNSUPPORTED);
	assert_non_null(strstr(error.text, "grows past"));
	ir_shader_destroy(shader);
}

/* As in a switch whose cases fall through. A lane's count of levels would wrap. */
TEST(more_levels_than_the_hardware_counts_are_refused)
{
	struct ir_shader *shader = ir_shader_create(IR_STAGE_COMPUTE, "deep");
	struct ir_builder b = ir_at_end(shader);
	ir_value lane = ir_special_reg(&b, IR_SPECIAL_LANE),
		 first = ir_alu_imm(&b, IR_IEQ, lane, 0);
	struct compiler_binary binary;
	struct error error;

	for (unsigned i = 0; i <= UINT16_MAX; i++) {
		struct ir_instr *test = ir_if(&b, first);

		ir_emit(&b, IR_STORE_LOCAL, .src = { lane, lane });
		ir_end(&b, test);
		b.before = b.before->prev;
	}
	assert_false(compiler_compile(shader, &binary, &error));
	assert_non_null(strstr(error.text, "levels of branches"));
	ir_shader_destroy(shader);
}

#define MODULE(file)                                                                               \
	{                                                                                          \
		.name = file, .test_func = survives_damage,                                        \
		.initial_state = MODULES_FOLDER "/" file                                           \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODULE("cases.spv"),
		MODULE("many.frag.spv"),
		MODULE("many.tesc.spv"),
		cmocka_unit_test(a_shader_that_would_explode_is_refused),
		cmocka_unit_test(more_levels_than_the_hardware_counts_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
