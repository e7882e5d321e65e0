// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "isa/table.h"
#include "util/test.h"

/* Whatever decodes must print, parse and encode back to the same bytes. */
TEST(random_words_round_trip)
{
	uint64_t seed = 1;

	for (enum isa_op op = 0; op < ISA_OP_COUNT; op++) {
		const struct isa_pattern *pattern = &isa_forms[op].pattern;
		unsigned decoded = 0;

		for (unsigned i = 0; i < 20000; i++) {
			isa_bits word = ~(isa_bits)0;
			struct isa_instr instr, parsed;
			uint8_t code[ISA_MAX_SIZE_B];
			char text[ISA_MAX_TEXT];
			struct error error;

			for (unsigned thinning = 0; thinning <= i % 5; thinning++)
				word &= ISA_BITS(test_random(&seed), test_random(&seed));
			word = (word & ~pattern->mask) | pattern->value;

			unsigned size_B = isa_decode(&word, sizeof(word), &instr);

			if (!size_B)
				continue;
			decoded += instr.op == op;
			if (!isa_parse(isa_print(&instr, text), &parsed, &error))
				fail_msg("%s: %s", text, error.text);
			if (isa_encode(&parsed, code) != size_B || memcmp(code, &word, size_B) != 0)
				fail_msg("%s encodes differently", text);
			assert_int_equal(isa_decode(&word, size_B - 1, &instr), 0);
		}
		if (!decoded)
			fail_msg("%s never decodes", isa_op_name(op));
	}
}

static void assert_refused(const char *text, const char *message)
{
	struct error error;
	size_t size_B;

	assert_null(isa_assemble("a.s", text, &size_B, &error));
	assert_string_equal(error.text, message);
}

TEST(bad_assembly_names_its_line)
{
	assert_refused("stop\nfrob r0", "a.s:2: unknown instruction 'frob'");
	assert_refused("iadd r0, r1", "a.s:1: iadd takes 3 operands");
	assert_refused("iadd r0, r1, 256", "a.s:1: iadd cannot take these operands and fields");
	assert_refused("hadd r0, r1l, r2l", "a.s:1: hadd cannot take these operands and fields");
	assert_refused("icmpsel r0, r1, r2, r3l, 0",
		       "a.s:1: icmpsel cannot take these operands and fields");
	assert_refused("fadd r0, r1, 0.1", "a.s:1: '0.1' is no operand");
	assert_refused("wait colour=1", "a.s:1: 'colour' is no field of wait");
	assert_refused("\njmp_any distance=away", "a.s:2: no label 'away'");
	assert_refused("a:\na:", "a.s:2: a second label 'a'");
}

TEST(jumps_count_from_their_own_start)
{
	struct isa_instr back, forward;
	struct error error;
	size_t size_B;
	uint8_t *code = isa_assemble("a.s",
				     "top: wait # two bytes\r\n"
				     "jmp_any distance=top\r\n"
				     "JMP_NONE distance=end\n"
				     "end: stop",
				     &size_B, &error);

	assert_int_equal(size_B, 16);
	isa_decode(code + 2, 6, &back);
	isa_decode(code + 8, 6, &forward);
	assert_int_equal(back.distance, -2);
	assert_int_equal(forward.distance, 6);
	free(code);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_words_round_trip),
		cmocka_unit_test(bad_assembly_names_its_line),
		cmocka_unit_test(jumps_count_from_their_own_start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
