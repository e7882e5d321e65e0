// SPDX-License-Identifier: MIT
#include "model/format/texel.h"

#include "model/format/srgb.h"
#include "util/test.h"

static union texel decode(enum g13_channels channels, enum g13_channel_type type,
			  unsigned srgb_mask, uint64_t memory)
{
	struct texel_format format;
	uint32_t bits[4];

	assert_true(texel_format_init(&format, channels, type, srgb_mask));
	texel_split(&format, &memory, bits);
	return texel_decode(&format, bits);
}

#define assert_decodes(channels, type, memory, ...)                                                \
	assert_memory_equal(decode(G13_CHANNELS_##channels, G13_CHANNEL_TYPE_##type, 0, memory).u, \
			    ((union texel){ __VA_ARGS__ }).u, sizeof(union texel))

TEST(known_values)
{
	assert_decodes(R5G6B5, UNORM, 21 << 5 | 31, .f = { 1, 1 / 3.f, 0, 1 });
	assert_decodes(R8G8, SNORM, 0x7f80, .f = { -1, 1, 0, 1 });
	assert_decodes(R16, SINT, 0xfffe, .u = { -2, 0, 0, 1 });
	assert_decodes(R10G10B10A2, UINT, 0x80000c01, .u = { 1, 3, 0, 2 });
	assert_decodes(R16G16, FLOAT, 0x0001c000, .f = { -2, 0x1p-24f, 0, 1 });
	assert_decodes(R11G11B10, FLOAT, 16u << 27 | 31 << 17 | 15 << 6 | 32,
		       .f = { 1.5f, INFINITY, 2, 1 });
	assert_decodes(R9G9B9E5, FLOAT, 25u << 27 | 3 << 9 | 511, .f = { 1022, 6, 0, 1 });
}

TEST(srgb_spares_alpha)
{
	union texel texel = decode(G13_CHANNELS_R8G8B8A8, G13_CHANNEL_TYPE_UNORM, 7, 0x80ff0180);

	assert_memory_equal(texel.f, ((float[]){ 884 / 4095.f, 1 / 4095.f, 1, 128 / 255.f }),
			    sizeof(texel));
}

TEST(srgb_encodes_to_the_nearest_code)
{
	for (int i = -9; i < 110000; i++) {
		double linear = CLAMP(i / 1e5f, 0, 1);
		double exact = 255 * (linear <= 0.0031308 ? linear * 12.92 :
							    1.055 * pow(linear, 1 / 2.4) - 0.055);

		assert_true(fabs(float_to_srgb(srgb_tables(), i / 1e5f) - exact) < 0.5001);
	}
	assert_int_equal(float_to_srgb(srgb_tables(), NAN), 0);
}

static void check_format(const struct texel_format *format, uint64_t *seed)
{
	union lane_texels lanes;
	lane_bits words[4];

	for (unsigned w = 0; w < 4; w++)
		foreach_lane(i)
			words[w][i] = test_random(seed);
	texel_decode_lanes(format, words, &lanes);

	foreach_lane(i) {
		uint32_t memory[4] = { words[0][i], words[1][i], words[2][i], words[3][i] },
			 bits[4];

		texel_split(format, memory, bits);

		union texel texel = texel_decode(format, bits);

		texel_encode(format, texel, bits);
		texel_join(format, bits, memory);
		texel_split(format, memory, bits);

		union texel again = texel_decode(format, bits);

		for (unsigned c = 0; c < 4; c++) {
			assert_int_equal(lanes.u[c][i], texel.u[c]);
			if (texel_is_integer(format) || !isnan(texel.f[c]))
				assert_int_equal(again.u[c], texel.u[c]);
		}
	}
}

TEST(every_format_survives_encoding_and_decodes_alike_in_lanes)
{
	struct texel_format format;
	uint64_t seed = 1;
	unsigned count = 0;

	for (unsigned channels = 0; channels <= G13_CHANNELS_BC7; channels++) {
		for (unsigned type = 0; type <= G13_CHANNEL_TYPE_FLOAT; type++) {
			for (unsigned round = 0; round < 20; round++) {
				bool srgb = channels == G13_CHANNELS_R8G8B8A8 && round % 2;

				if (!texel_format_init(&format, channels, type, srgb ? 7 : 0))
					break;
				check_format(&format, &seed);
				count += !round;
			}
		}
	}
	assert_true(count > 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_values),
		cmocka_unit_test(srgb_spares_alpha),
		cmocka_unit_test(srgb_encodes_to_the_nearest_code),
		cmocka_unit_test(every_format_survives_encoding_and_decodes_alike_in_lanes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
