/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "genxml/g13.h"
#include "util/test.h"

/* The words that Mesa 24.2's tessellator wrote. */
TEST(tessellation_words_match_mesa)
{
	uint32_t link[2];

	assert_int_equal(g13_word(vdm_index_list, 0, .buffer_high = 0x21,
				  .primitive = G13_PRIMITIVE_TRIANGLES,
				  .index_size = G13_INDEX_SIZE_U16, .has_buffer_size = true,
				  .has_buffer = true, .has_count = true, .has_instances = true,
				  .has_start = true),
			 0x61f20621);
	assert_int_equal(g13_word(vdm_barrier, 0, .returns = true), 0x28000000);
	assert_int_equal(g13_word(cdm_barrier, 0, .flush = 0xfffff), 0x600fffff);
	g13_pack(link, vdm_link, .target = 0x2187654320, .with_return = true);
	assert_int_equal(link[0], 0x90000021);
	assert_int_equal(link[1], 0x87654320);
}

TEST(groups_round_up_and_wrap_at_the_maximum)
{
	static const unsigned cases[][2] = { { 0, 8 }, { 8, 8 }, { 9, 16 }, { 256, 256 } };

	for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t word = g13_word(usc_registers, 0, .register_halves = cases[i][0]);
		struct g13_usc_registers fields;

		assert_true(g13_usc_registers_unpack(&word, &fields));
		assert_int_equal(fields.register_halves, cases[i][1]);
	}
}

TEST(a_short_layout_writes_only_its_bytes)
{
	uint8_t bytes[8] = { [6] = 0xaa, [7] = 0xbb };

	g13_pack(bytes, usc_shader, .code = 0x12345678);
	assert_memory_equal(bytes, "\x0d\x00\x78\x56\x34\x12\xaa\xbb", sizeof(bytes));
}

TEST(fields_left_out_do_not_disturb_those_that_share_their_bits)
{
	uint8_t bytes[G13_TEXTURE_SIZE_B];
	struct g13_texture fields;

	g13_pack(bytes, texture, .width = 16384, .address = 0xfedcba9870, .linear_stride_B = 1024);
	assert_true(g13_texture_unpack(bytes, &fields));
	assert_int_equal(fields.width, 16384);
	assert_int_equal(fields.address, 0xfedcba9870);
	assert_int_equal(fields.linear_stride_B, 1024);
}

TEST(unpackers_and_tables_agree_on_random_words)
{
	uint64_t seed = 1;
	unsigned valid = 0;

	for (unsigned i = 0; i < 4096; i++) {
		uint64_t packed = test_random(&seed), again = 0;
		struct g13_sampler fields;
		char text[128];

		packed &= i % 2 ? BIT_MASK(43) : UINT64_MAX;

		bool clean = g13_sampler_unpack(&packed, &fields);

		assert_int_equal(clean, !g13_explain(&g13_sampler_layout, &packed, text, 128));
		if (clean) {
			g13_sampler_pack(&again, fields);
			assert_int_equal(again, packed);
			valid++;
		}
	}
	assert_in_range(valid, 100, 2048);
}

TEST(the_printer_names_values_and_problems)
{
	uint32_t words[] = { 0x90000121, 0x40 };
	char *text;
	size_t size_B;
	FILE *out = open_memstream(&text, &size_B);

	g13_print(out, &g13_vdm_link_layout, words);
	fclose(out);
	assert_string_equal(text, "vdm_link: target=0x2100000040 with_return"
				  " (vdm_link has reserved bit 8 set)\n");
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tessellation_words_match_mesa),
		cmocka_unit_test(groups_round_up_and_wrap_at_the_maximum),
		cmocka_unit_test(a_short_layout_writes_only_its_bytes),
		cmocka_unit_test(fields_left_out_do_not_disturb_those_that_share_their_bits),
		cmocka_unit_test(unpackers_and_tables_agree_on_random_words),
		cmocka_unit_test(the_printer_names_values_and_problems),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
