// SPDX-License-Identifier: MIT
/* Each fast way of moving words, against a plain loop. */
#include "model/test_rig.h"
#include "util/alloc.h"

#define THREADS 32
#define WORDS 1024 /* the rig's workgroup memory */

/* Places in rig->data, in words. */
enum {
	INDICES = 0,
	REGISTERS = 128,
	MEMORY = 1024,
};

enum pattern {
	SAME,
	NEAR,
	ROW,
	SCATTERED,
	PATTERNS
};

/* An inactive lane has an index of 65535 here, and would fault. */
static void choose_indices(uint32_t *indices, enum pattern pattern, bool all, uint64_t *seed)
{
	unsigned first = test_random(seed) % (WORDS / 2);

	for (unsigned i = 0; i < THREADS; i++) {
		unsigned any = test_random(seed) % (WORDS - 4);

		indices[i] = pattern == SAME ? first :
			     pattern == NEAR ? first + (i ? any % 65 : 0) :
			     pattern == ROW  ? first + i :
					       any;
		if (!all && test_random(seed) % 3 == 0)
			indices[i] = UINT16_MAX;
	}
}

/* Workgroup memory is a copy of MEMORY. A device address has a base past 2^33 and a negative index.
 */
static char *program(bool is_local, bool store, unsigned count)
{
	const char *name = store ? "store" : "load";
	char *text, *copies[2] = { NULL, NULL };
	FILE *out = open_memstream(&text, &(size_t){ 0 });

	fprintf(out,
		"mov_imm16 r0l, 0\nget_sr r1, sr=lane\ndevice_load r2, du0, r1, format=i32, mask=1\n"
		"iadd r3, r1, %u\ndevice_load r4, du0, r3, format=i32, mask=15, shift=2\nwait\n",
		REGISTERS / 4);
	for (unsigned back = 0; back < 2; back++) {
		const char *both =
			back ? "local_load r8, r12l, 0, format=i32, mask=15\n"
			       "device_store r8, du0, r13, format=i32, mask=15, shift=2" :
			       "device_load r8, du0, r13, format=i32, mask=15, shift=2\nwait\n"
			       "local_store r8, r12l, 0, format=i32, mask=15";

		copies[back] = xasprintf(
			"iadd r14, r1, 0\nmov_imm32 r15, %u\nl%u: iadd r13, r14, r15\n"
			"iadd r12, 0, r14, shift=4\n%s\niadd r14, r14, 32\n"
			"while_icmp r14, r15, icond=ult, nest=1\njmp_any distance=l%u\npop_exec nest=1\n",
			MEMORY / 4, back, both, back);
	}
	fprintf(out, "%smov_imm32 r8, 65535\nif_icmp r2, r8, icond=ne, nest=1\n",
		is_local ? copies[0] : "");
	if (is_local)
		fprintf(out, "iadd r2, 0, r2, shift=2\nlocal_%s r4, r2l, 0", name);
	else
		fprintf(out,
			"mov_imm32 r9, 0x7fffffff\nmov_imm32 r10, 4\nimad dr10, r9, r10, 0\nbitop r12, u0, 0, logic=mov\n"
			"bitop r13, u1, 0, logic=mov\niadd dr10, dr10, dr12\niadd r2, r2, r9.neg\n"
			"mov_imm32 r9, %u\niadd r2, r2, r9\ndevice_%s r4, dr10, r2.sx",
			MEMORY, name);
	fprintf(out,
		", format=i32, mask=%u\nwait\npop_exec nest=1\n%s"
		"device_store r4, du0, r3, format=i32, mask=15, shift=2",
		(unsigned)BIT_MASK(count), is_local ? copies[1] : "");
	fclose(out);
	free(copies[0]);
	free(copies[1]);
	return text;
}

static bool is_repeat(const uint32_t *indices, unsigned lane)
{
	for (unsigned i = 0; i < lane; i++)
		if (indices[i] == indices[lane])
			return true;
	return false;
}

/* Of the lanes that store to one device address, only the first does. */
static void check(struct rig *rig, uint32_t shader, bool is_local, bool store, unsigned count,
		  unsigned round)
{
	uint32_t expected[MEMORY + WORDS];
	uint64_t seed = round;

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		expected[i] = test_random(&seed);
	choose_indices(expected + INDICES, round % PATTERNS, round / PATTERNS % 2, &seed);
	memcpy(rig->data, expected, sizeof(expected));
	for (unsigned i = 0; i < THREADS; i++) {
		uint32_t *registers = &expected[REGISTERS + 4 * i], index = expected[INDICES + i];

		if (index != UINT16_MAX &&
		    (is_local || !store || !is_repeat(expected + INDICES, i)))
			memcpy(store ? &expected[MEMORY + index] : registers,
			       store ? registers : &expected[MEMORY + index],
			       count * sizeof(uint32_t));
	}

	rig_launch(rig, shader, THREADS, THREADS);
	if (!rig_run_compute(rig))
		fail_msg("%s", model_fault_text(&rig->fault));
	assert_memory_equal(rig->data, expected, sizeof(expected));
}

RIG_TEST(every_pattern_moves_the_right_words)
{
	rig_stop_checking(rig);
	for (unsigned kind = 0; kind < 16; kind++) {
		bool is_local = kind & 1, store = kind & 2;
		char *text = program(is_local, store, 1 + kind / 4);
		uint32_t shader = rig_shader(rig, text, NULL);

		for (unsigned round = 0; round < 16 * PATTERNS; round++)
			check(rig, shader, is_local, store, 1 + kind / 4, round);
		free(text);
	}
}

RIG_TEST(constants_fault_if_they_reach_an_absent_page)
{
	const char *text = "device_load r4, du0, %u, format=i32, mask=15\nwait\n"
			   "device_store r4, du0, 0, format=i32, mask=15";
	unsigned end = MODEL_PAGE_B / sizeof(uint32_t);
	char *inside = xasprintf(text, end - 4), *across = xasprintf(text, end - 3);

	memcpy(rig->data + end - 4, (uint32_t[]){ 4, 5, 6, 7 }, sizeof(uint32_t[4]));
	rig->pages[1].absent = true;
	assert_true(rig_compute(rig, inside, 1, 1));
	assert_memory_equal(rig->data, rig->data + end - 4, sizeof(uint32_t[4]));
	assert_false(rig_compute(rig, across, 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_UNMAPPED, "shader load");
	free(inside);
	free(across);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_unit_test(every_pattern_moves_the_right_words),
		rig_unit_test(constants_fault_if_they_reach_an_absent_page),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
