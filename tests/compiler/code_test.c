/* SPDX-License-Identifier: MIT */
/* What the back end makes of small shaders: their order, hints, constants and preshaders. */
#include "compiler/compiler.h"
#include "isa/isa.h"
#include "util/test.h"

#define SPARE 16

struct code {
	struct compiler_binary binary;
	char shader[2048], preshader[1024]; /* instructions, each followed by "; " */
};

static void list(const struct compiler_binary *binary, size_t at_B, bool in_full, char *text)
{
	struct isa_instr instr;
	char line[ISA_MAX_TEXT];

	do {
		at_B += isa_decode(binary->code + at_B, binary->size_B - at_B, &instr);
		text += sprintf(text, "%s; ",
				in_full ? isa_print(&instr, line) : isa_op_name(instr.op));
	} while (instr.op != ISA_OP_STOP);
}

static struct code compile(const char *text, bool in_full)
{
	struct error error;
	struct ir_shader *shader = ir_parse(IR_STAGE_VERTEX, text, &error);
	struct code code = {};

	if (!shader)
		fail_msg("%s", error.text);
	shader->info.spare_uniforms = SPARE;
	shader->info.wants_preshader = true;
	if (!compiler_compile(shader, &code.binary, &error))
		fail_msg("%s", error.text);
	list(&code.binary, 0, in_full, code.shader);
	if (code.binary.preshader.offset_B)
		list(&code.binary, code.binary.preshader.offset_B, in_full, code.preshader);
	compiler_binary_free(&code.binary);
	ir_shader_destroy(shader);
	return code;
}

/* In the IR, flags=1 is IR_CONSTANT. */
#define START "%x = preloaded base=5; %y = preloaded base=6; %p = uniform_reg.64 base=0;"

TEST(uniform_work_goes_to_a_preshader)
{
	struct code code = compile(START "%u = load_global %p flags=1; %r = frsqrt %u;"
					 "%v = fmul %x, %r; store_varying %v",
				   false);

	assert_string_equal(code.preshader, "device_load; wait; rsqrt; uniform_store; stop; ");
	assert_string_equal(code.shader, "fmul; st_var; stop; ");
	assert_int_equal(code.binary.uniform_halves, SPARE + 4);
}

TEST(a_load_stays_if_it_is_conditional_or_its_memory_may_change)
{
	assert_string_equal(compile(START "%u = load_global %p; store_varying %u", false).preshader,
			    "");
	assert_string_equal(compile(START "%c = ult %x, 9; if %c; %u = load_global %p flags=1;"
					  "store_local %x, %u; end",
				    false)
				    .preshader,
			    "");
}

TEST(a_constant_is_read_from_a_uniform_register)
{
	struct code code = compile(START "%a = iadd %x, 0x12345; %b = ixor %a, 0x12345;"
					 "store_varying %b",
				   false);

	assert_string_equal(code.shader, "iadd; bitop; st_var; stop; ");
	assert_int_equal(code.binary.constants.first_half, SPARE);
	assert_int_equal(code.binary.constants.count, 2);
	assert_memory_equal(code.binary.constants.halves, &(uint32_t){ 0x12345 }, 4);
}

TEST(results_are_stored_before_more_are_computed)
{
	char text[4096] = START, *end = text + strlen(text);

	for (unsigned i = 0; i < 40; i++)
		end += sprintf(end, "%%v%u = imul %%x, %u; %%w%u = load_local %%v%u;", i,
			       101 + 2 * i, i, i);
	for (unsigned i = 0; i < 40; i++)
		end += sprintf(end, "store_varying %%w%u base=%u;", i, i);
	assert_int_equal(compile(text, false).binary.register_halves, 14); /* the least there are */
}

TEST(loads_start_early_but_not_before_a_store)
{
	const char *text = START "%q = uniform_reg.64 base=4; store_global %p, %x;"
				 "%a = load_global %p; %b = frcp %a; store_varying %b;"
				 "%c = load_global %q; store_varying %c base=1";

	assert_string_equal(
		compile(text, false).shader,
		"device_store; device_load; device_load; wait; rcp; st_var; st_var; stop; ");
}

TEST(only_a_last_use_outside_branches_discards)
{
	struct code code =
		compile(START "%a = fmul %x, %y; %b = fadd %a, %x; %e = fmul %b, %a;"
			      "%c = ult %e, 9; if %c; %d = fmul %e, %y; store_local 0, %d; end",
			true);

	assert_non_null(strstr(code.shader, "fmul r1.cache, r5.cache, r6; "));
	assert_non_null(strstr(code.shader, "r1.cache, r5.discard; "));
	assert_null(strstr(strstr(code.shader, "if_icmp"), "discard"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(uniform_work_goes_to_a_preshader),
		cmocka_unit_test(a_load_stays_if_it_is_conditional_or_its_memory_may_change),
		cmocka_unit_test(a_constant_is_read_from_a_uniform_register),
		cmocka_unit_test(results_are_stored_before_more_are_computed),
		cmocka_unit_test(loads_start_early_but_not_before_a_store),
		cmocka_unit_test(only_a_last_use_outside_branches_discards),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
