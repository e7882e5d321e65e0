// SPDX-License-Identifier: MIT
/* Blocks built by hand from the specification. piglit's files cover the modes in bulk. */
#include "model/format/block.h"

#include "model/format/bptc.h"
#include "model/texture/test_bench.h"

static const union texel *decode(enum g13_channels channels, enum g13_channel_type type,
				 unsigned srgb_mask, const void *block)
{
	struct texel_format format;

	assert_true(block_format_init(&format, channels, type, srgb_mask));
	return block_decode(bench.worker, &format, block);
}

#define DECODE(channels, type, ...)                                                                \
	decode(G13_CHANNELS_##channels, G13_CHANNEL_TYPE_##type, 0,                                \
	       (uint8_t[BLOCK_MAX_B]){ __VA_ARGS__ })

#define assert_bytes(texel, ...)                                                                   \
	for (unsigned c = 0; c < 4; c++)                                                           \
	assert_int_equal(float_to_unorm((texel).f[c], 8), ((uint8_t[]){ __VA_ARGS__ })[c])

TEXTURE_TEST(bc1_has_thirds_or_a_transparent_texel)
{
	const union texel *texels = DECODE(BC1, UNORM, 0x00, 0xf8, 0x1f, 0x00, 0b11100100);

	assert_bytes(texels[0], 255, 0, 0, 255);
	assert_bytes(texels[2], 170, 0, 85, 255);
	texels = DECODE(BC1, UNORM, 0x1f, 0x00, 0x00, 0xf8, 0b11100100);
	assert_bytes(texels[3], 0, 0, 0, 0);
}

TEXTURE_TEST(bc4_orders_its_endpoints_by_the_type)
{
	assert_float_equal(DECODE(BC4, UNORM, 0x81, 0x7f, 7)->f[0], (129 + 6 * 127) / 7.f / 255,
			   1e-6f);
	assert_float_equal(DECODE(BC4, SNORM, 0x81, 0x7f, 7)->f[0], 1, 0);
	assert_float_equal(DECODE(BC5, SNORM, [8] = 0x81, 0x7f, 2)->f[1], -0.6f, 1e-6f);
}

TEXTURE_TEST(bc6h_ends_at_the_largest_half)
{
	/* Mode 3 has two plain 10-bit endpoints. */
	bptc_bits block = 3 | 0x3ff << 5 | 0x1ff << 15;
	const union texel *texels =
		decode(G13_CHANNELS_BC6H_UNSIGNED, G13_CHANNEL_TYPE_FLOAT, 0, &block);

	assert_float_equal(texels[0].f[0], 65504, 0);
	texels = decode(G13_CHANNELS_BC6H_SIGNED, G13_CHANNEL_TYPE_FLOAT, 0, &block);
	assert_float_equal(texels[0].f[0], -93 * 0x1p-24f, 0);
	assert_float_equal(texels[0].f[1], 65504, 0);
	assert_bytes(*DECODE(BC6H_UNSIGNED, FLOAT, 0xff, 0xff), 0, 0, 0, 255);
}

TEXTURE_TEST(bc7_rotates_channels)
{
	/* Mode 5, with red and alpha exchanged. Red runs from 255 to 0; texel 1 has index 1. */
	bptc_bits block =
		1 << 5 | 1 << 6 | 0x7f << 8 | (bptc_bits)0x4040 << 50 | (bptc_bits)1 << 67;
	const union texel *texels = decode(G13_CHANNELS_BC7, G13_CHANNEL_TYPE_UNORM, 0, &block);

	assert_bytes(texels[0], 64, 0, 0, 255);
	assert_bytes(texels[1], 64, 0, 0, 171);
	assert_bytes(*DECODE(BC7, UNORM, 0, 0xff), 0, 0, 0, 0);
}

TEST(every_subset_has_one_anchor)
{
	for (unsigned subsets = 1; subsets <= 3; subsets++) {
		for (unsigned number = 0; number < 64; number++) {
			struct bptc_partition partition = bptc_partition(subsets, number);
			unsigned anchored = 0;

			foreach_bit(i, partition.anchors)
				anchored += 1 << bptc_subset(partition, i);
			assert_int_equal(anchored, BIT_MASK(subsets));
		}
	}
}

TEXTURE_TEST(etc2_numbers_texels_down_the_columns)
{
	/* Left 0x88 with the modifiers 2 and 8; right 0x11 with 47 and 183. */
	const union texel *texels =
		DECODE(ETC2_RGB8, UNORM, 0x81, 0x81, 0x81, 7 << 2, 0, 0x02, 0, 0x12);

	assert_bytes(texels[0], 138, 138, 138, 255);
	assert_bytes(texels[1], 144, 144, 144, 255);
	assert_bytes(texels[2], 64, 64, 64, 255);
	assert_bytes(texels[4], 128, 128, 128, 255);
}

TEXTURE_TEST(etc2_punches_through)
{
	const union texel *texels = DECODE(ETC2_RGB8A1, UNORM, 0x80, 0x80, 0x80, 0, 0, 0x10, 0, 0);

	assert_bytes(texels[0], 132, 132, 132, 255);
	assert_bytes(texels[1], 0, 0, 0, 0);
}

TEXTURE_TEST(eac_scales_its_modifiers)
{
	assert_float_equal(DECODE(EAC_R11, UNORM, 100, 0x20)->f[0], (804 - 3 * 16) / 2047.f, 0);
	assert_float_equal(DECODE(EAC_R11, SNORM, 0x80, 0x00, 0xe0)->f[0], (-1016 + 14) / 1023.f,
			   0);
	assert_bytes(*DECODE(ETC2_RGBA8, UNORM, 100, 0x20), 2, 2, 2, 94);
}

TEXTURE_TEST(astc_has_constant_and_illegal_blocks)
{
	const uint16_t constant[8] = { 0xfdfc, 0xffff, 0xffff, 0xffff, 0xffff, 0x8080, 0, 0x8080 };

	assert_bytes(decode(G13_CHANNELS_ASTC_12X12, G13_CHANNEL_TYPE_UNORM, 0, constant)[143], 255,
		     128, 0, 128);
	assert_bytes(decode(G13_CHANNELS_ASTC_12X12, G13_CHANNEL_TYPE_UNORM, 7, constant)[143], 255,
		     55, 0, 128);
	assert_bytes(DECODE(ASTC_5X4, UNORM, 0)[19], 255, 0, 255, 255);
}

TEXTURE_TEST(rewritten_blocks_are_decoded_again)
{
	const struct image *image =
		bench_image(bench_texture((struct g13_texture){ .dimension = G13_DIMENSION_2D,
								.channels = G13_CHANNELS_BC4,
								.width = 8,
								.height = 8 }));

	for (unsigned value = 0; value < 2000; value++) {
		memcpy(bench.memory + 2 * 8, &value, 2);
		assert_bytes(bench_read(image, (struct texel_position){ .x = 3, .y = 5 }), value, 0,
			     0, 255);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bc1_has_thirds_or_a_transparent_texel),
		cmocka_unit_test(bc4_orders_its_endpoints_by_the_type),
		cmocka_unit_test(bc6h_ends_at_the_largest_half),
		cmocka_unit_test(bc7_rotates_channels),
		cmocka_unit_test(every_subset_has_one_anchor),
		cmocka_unit_test(etc2_numbers_texels_down_the_columns),
		cmocka_unit_test(etc2_punches_through),
		cmocka_unit_test(eac_scales_its_modifiers),
		cmocka_unit_test(astc_has_constant_and_illegal_blocks),
		cmocka_unit_test(rewritten_blocks_are_decoded_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
