/* SPDX-License-Identifier: MIT */
/*
 * Damages modules, and compares the compiler's verdict on each with that of SPIRV-Tools. They may
 * differ only for the reasons listed here. COMPILER_SEEDS=N damages each module more often, and
 * modules named as arguments take the place of ours.
 */
#include <spirv/unified1/spirv.h>

#include "compiler/compiler.h"
#include "glsl/test_validator.h"
#include "util/file.h"
#include "util/test.h"

#define MAX_MODULE_B (1 << 20)
#define HEADER_BOUND 3
#define HEADER_WORDS 5

/* Rules of SPIRV-Tools whose breach leaves a module with one meaning, which we give it. */
static const char *const harmless[] = {
	"source language",
	"requires one of these extensions",
	"of Decorate requires one of these capabilities",
	"-bit integer type requires",
	"requires capability VulkanMemoryModel",
	"requires SPIR-V version",
	"Duplicate non-aggregate type",
	"Expected unsigned int",
	"AliasedPointer or RestrictPointer",
	"RelaxPrecision decoration",
	"Target of Component decoration",
	"has no Block decoration",
	"BuiltIn decoration",
	"Uniform decoration",
	"FPRoundingMode decoration",
	"Unroll and DontUnroll",
	"OpEntryPoint interfaces must be",
	"Invalid use of function type",
	"Sample for Image with MS 0",
	/* The compiler finds the nesting from the branches, and not from merge instructions. */
	"must be structured",
	"preceded by an OpSelectionMerge",
	"back-edge block",
	"Back-edges",
	" construct",
};

/* Rules of the specification or of every client API that SPIRV-Tools does not check. */
static const char *const stricter[] = {
	"lacks an offset",
	"is not a block",
	"not a power of two",
	"two values of",
	"cannot be decorated with",
	"has no Location",
	"put of this stage",
	"has the wrong type",
	"OpConstantComposite: ",
	"is not for storage",
	"there is no component",
	"is not its last member",
	"this pointer cannot be used so",
};

typedef VEC(uint32_t) module;

static bool mentions(const char *text, const char *const *parts, size_t count)
{
	while (count && !strstr(text, parts[count - 1]))
		count--;
	return count;
}

static size_t any_instruction(const module *m, uint64_t *seed)
{
	size_t chosen = HEADER_WORDS, seen = 0;

	for (size_t at = HEADER_WORDS; at < m->count; at += m->items[at] >> SpvWordCountShift) {
		if (test_random(seed) % ++seen == 0)
			chosen = at;
	}
	return chosen;
}

static void insert(module *m, size_t at, const uint32_t *words, size_t count)
{
	vec_reserve(m, m->count + count);
	memmove(m->items + at + count, m->items + at, (m->count - at) * sizeof(*words));
	memcpy(m->items + at, words, count * sizeof(*words));
	m->count += count;
}

static void cut(module *m, size_t at, size_t count)
{
	m->count -= count;
	memmove(m->items + at, m->items + at + count, (m->count - at) * sizeof(*m->items));
}

/* One fault, in one instruction. The words still divide into instructions afterwards. */
static void damage(module *m, const uint32_t *good, uint64_t *seed)
{
	size_t at = any_instruction(m, seed), size = good[at] >> SpvWordCountShift;
	uint32_t *operand = &m->items[at + (size > 1 ? 1 + test_random(seed) % (size - 1) : 0)];
	uint32_t any = test_random(seed), id = 1 + any % (good[HEADER_BOUND] - 1);

	switch (test_random(seed) % 10) {
	case 0:
		cut(m, at, size);
		break;
	case 1:
		cut(m, at, size);
		insert(m, any_instruction(m, seed), good + at, size);
		break;
	case 2:
		m->items[at] += 1u << SpvWordCountShift;
		insert(m, at + size, &id, 1);
		break;
	case 3:
		m->items[at] -= (size > 1) << SpvWordCountShift;
		cut(m, at + size - 1, 1);
		break;
	case 4:
		m->items[at] ^= 1 + any % 7;
		break;
	case 5:
		*operand += any % 7 - 3;
		break;
	case 6:
		*operand ^= 1u << any % 16;
		break;
	default:
		*operand = size > 1 ? id : *operand;
	}
}

static bool agree(const module *m, const char *name, unsigned seed, unsigned *invalid)
{
	struct error ours = {}, theirs = {};
	struct ir_shader *shader = spirv_to_ir(m->items, m->count, NULL, &ours);
	bool read = shader, valid = spirv_validate(m->items, m->count, &theirs);

	ir_shader_destroy(shader);
	*invalid += !valid;
	if (valid ? ours.kind != ERROR_INPUT ||
			    mentions(ours.text, stricter, ARRAY_SIZE(stricter)) :
		    !read || mentions(theirs.text, harmless, ARRAY_SIZE(harmless)))
		return true;
	print_error("%s, seed %u: only %s says: %s\n", name, seed,
		    valid ? "the compiler" : "SPIRV-Tools", valid ? ours.text : theirs.text);
	return false;
}

static void verdicts_agree(void **state)
{
	unsigned seeds = atoi(getenv("COMPILER_SEEDS") ?: "400"), invalid = 0, differences = 0;
	struct error error;
	size_t size_B;
	uint32_t *good = (uint32_t *)file_read(*state, MAX_MODULE_B, &size_B, &error);
	module m = {};

	if (!good || !spirv_verify(good, size_B / sizeof(*good), &error) ||
	    !spirv_validate(good, size_B / sizeof(*good), &error))
		fail_msg("%s", error.text);
	for (unsigned i = 0; i < seeds; i++) {
		uint64_t seed = i;

		m.count = 0;
		insert(&m, 0, good, size_B / sizeof(*good));
		damage(&m, good, &seed);
		differences += !agree(&m, *state, i, &invalid);
	}
	vec_free(&m);
	free(good);
	assert_int_equal(differences, 0);
	assert_in_range(invalid, seeds / 2, seeds - 1);
}

int main(int argc, char **argv)
{
	char *own[] = { MODULES };
	char **paths = argc > 1 ? argv + 1 : own;
	size_t count = argc > 1 ? (size_t)argc - 1 : ARRAY_SIZE(own);
	struct CMUnitTest tests[count];

	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){ basename(paths[i]), verdicts_agree,
						.initial_state = paths[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
