// SPDX-License-Identifier: MIT
#include "model/texture/sample.h"

#include "model/texture/filter.h"
#include "model/texture/test_bench.h"

#define LINEAR .minify = G13_FILTER_LINEAR, .magnify = G13_FILTER_LINEAR
#define SAMPLER(...) ((struct g13_sampler){ .max_lod_64ths = 1023, __VA_ARGS__ })
#define assert_near(got, want) assert_float_equal(got, want, 1e-4f)

/* Each texel holds x + 10 y + 100 layer + 1000 level. */
static struct sampling numbered(enum g13_dimension dimension, unsigned size,
				struct g13_sampler sampler)
{
	const struct image *image = bench_image(bench_texture(
		(struct g13_texture){ .dimension = dimension,
				      .channels = G13_CHANNELS_R32,
				      .type = G13_CHANNEL_TYPE_FLOAT,
				      .width = size,
				      .height = size,
				      .depth = dimension == G13_DIMENSION_3D ? size : 1,
				      .mipmapped = true,
				      .last_level = g13_log2(size) }));
	struct texel_position at = { 0 };

	for (const struct image_level *l = image->levels; at.level <= image->last_level;
	     at.level++, l++)
		for (at.layer = 0; at.layer < l->layers; at.layer++)
			for (at.y = 0; at.y < l->height; at.y++)
				for (at.x = 0; at.x < l->width; at.x++)
					*(float *)bench_texel(image, &at) =
						at.x + 10 * at.y + 100 * at.layer + 1000 * at.level;
	return (struct sampling){ bench.worker,
				  image,
				  sampler,
				  .channels = 0xf,
				  .axes = dimension == G13_DIMENSION_2D ? 2 : 3,
				  .is_cube = dimension == G13_DIMENSION_CUBE };
}

static float filter(const struct sampling *s, const struct lookups *in, float lod)
{
	union lane_texels out;

	sample_filter(s, in, (lane_floats){ lod }, 1, &out);
	return out.f[0][0];
}

static float sample(const struct sampling *s, float u, float v, float w, float lod)
{
	return filter(s, &(struct lookups){ .coordinates = { { u }, { v }, { w } } }, lod);
}

TEXTURE_TEST(linear_filters_reproduce_a_ramp)
{
	struct sampling s = numbered(G13_DIMENSION_3D, 4, SAMPLER(LINEAR));

	assert_near(sample(&s, 0.75f / 4, 2 / 4.f, 3.25f / 4, 0), 0.25f + 15 + 275);
}

TEXTURE_TEST(wrap_modes)
{
	static const int want[][6] = {
		[G13_WRAP_CLAMP_TO_EDGE] = { 0, 0, 0, 2, 2, 2 },
		[G13_WRAP_REPEAT] = { 2, 1, 2, 0, 1, 0 },
		[G13_WRAP_MIRRORED_REPEAT] = { 2, 1, 0, 2, 1, 0 },
		[G13_WRAP_CLAMP_TO_BORDER] = { -1, -1, -1, -1, -1, -1 },
		[G13_WRAP_CLAMP_GL] = { 0, 0, 0, 2, 2, 2 },
		[G13_WRAP_MIRRORED_CLAMP_TO_EDGE] = { 2, 1, 0, 2, 2, 2 },
	};
	static const int columns[6] = { -4, -2, -1, 3, 4, 6 };

	for (unsigned mode = 0; mode < ARRAY_SIZE(want); mode++) {
		struct sampling s = numbered(G13_DIMENSION_2D, 3,
					     SAMPLER(.wrap_s = mode, .border = G13_BORDER_CUSTOM));

		s.border[0] = float_bits(-1);
		for (unsigned i = 0; i < ARRAY_SIZE(columns); i++)
			assert_near(sample(&s, (columns[i] + 0.5f) / 3, 0, 0, 0), want[mode][i]);
	}
}

TEXTURE_TEST(an_srgb_border_is_linear_in_12_bits)
{
	struct sampling s = {
		bench.worker,
		bench_image(bench_texture((struct g13_texture){ .dimension = G13_DIMENSION_2D,
								.channels = G13_CHANNELS_R8G8B8A8,
								.srgb = true,
								.width = 1,
								.height = 1 })),
		SAMPLER(.wrap_s = G13_WRAP_CLAMP_TO_BORDER, .border = G13_BORDER_CUSTOM),
		.border = { 819 },
		.channels = 0xf,
		.axes = 2
	};

	assert_near(sample(&s, -1, 0, 0, 0), 0.2f);
}

/* The rules are those published for an M2 Max. */
TEXTURE_TEST(bilinear_bytes_round_half_up_to_12_bits)
{
	static const uint8_t codes[4] = { 3, 200, 77, 129 };
	static const int levels[2][4] = { { 48, 3200, 1232, 2064 }, { 4, 2365, 304, 899 } };

	for (unsigned srgb = 0; srgb < 2; srgb++) {
		struct sampling s = { bench.worker,
				      bench_image(bench_texture(
					      (struct g13_texture){ .dimension = G13_DIMENSION_2D,
								    .channels = G13_CHANNELS_R8,
								    .srgb = srgb,
								    .width = 2,
								    .height = 2 })),
				      SAMPLER(LINEAR), .channels = 0xf, .axes = 2 };
		const int *t = levels[srgb];

		memcpy(bench.memory, codes, sizeof(codes));
		for (int y = 0; y < 256; y += 32) {
			for (int x = 0; x < 256; x++) {
				double exact = ((t[0] * (256 - x) + t[1] * x) * (256 - y) +
						(t[2] * (256 - x) + t[3] * x) * y) /
					       65536.0;

				assert_true(
					sample(&s, 0.25f + x / 512.f, 0.25f + y / 512.f, 0, 0) ==
					(float)(floor(exact + 0.5) / (srgb ? 4095 : 4080)));
			}
		}
	}
}

TEXTURE_TEST(levels_of_bytes_are_blended_before_they_are_rounded)
{
	struct sampling s = {
		bench.worker,
		bench_image(bench_texture((struct g13_texture){ .dimension = G13_DIMENSION_2D,
								.channels = G13_CHANNELS_R8,
								.width = 2,
								.height = 1,
								.mipmapped = true,
								.last_level = 1 })),
		SAMPLER(LINEAR, .mip_filter = G13_MIP_FILTER_LINEAR), .channels = 1, .axes = 2
	};

	*(uint8_t *)bench_texel(s.image, &(struct texel_position){ .x = 1 }) = 201;
	*(uint8_t *)bench_texel(s.image, &(struct texel_position){ .level = 1 }) = 77;
	for (int level = 0; level < 64; level++) {
		for (int x = 0; x < 256; x += 7) {
			double exact = 201 * x / 256.0 * (1 - level / 64.0) + 77 * level / 64.0;

			assert_true(sample(&s, 0.25f + x / 512.f, 0, 0, level / 64.f) ==
				    (float)(floor(exact * 16 + 0.5) / 4080));
		}
	}
}

TEXTURE_TEST(weights_round_half_up_and_halves_stay_halves)
{
	struct sampling s = numbered(G13_DIMENSION_2D, 2, SAMPLER(LINEAR));

	assert_true(sample(&s, 0.25f + 7 / 8192.f, 0, 0, 0) == 0);
	assert_true(sample(&s, 0.25f + 8 / 8192.f, 0, 0, 0) == 1 / 256.f);

	s.image = bench_image(bench_texture((struct g13_texture){ .dimension = G13_DIMENSION_2D,
								  .channels = G13_CHANNELS_R16,
								  .type = G13_CHANNEL_TYPE_FLOAT,
								  .width = 2,
								  .height = 1 }));
	memcpy(bench.memory, (uint16_t[]){ 0x3c00, 0x3c01 }, 4);
	assert_true(sample(&s, 0.625f, 0, 0, 0) == 1 + 0x1p-10f);
}

TEXTURE_TEST(a_blend_that_is_not_a_number_is_the_same_on_any_host)
{
	struct sampling s = numbered(G13_DIMENSION_2D, 1, SAMPLER());
	union lane_texels into = { .f = { { INFINITY, -NAN } } },
			  other = { .f = { { -INFINITY, 1 } } };

	blend_floats(&s, &into, &other, (lane_floats){ 0.5f, 0.5f });
	assert_int_equal(into.u[0][0], FLOAT_NAN);
	assert_int_equal(into.u[0][1], FLOAT_NAN);
}

TEXTURE_TEST(gl_clamp_is_half_border_and_follows_the_offset)
{
	struct sampling s =
		numbered(G13_DIMENSION_2D, 4, SAMPLER(LINEAR, .wrap_s = G13_WRAP_CLAMP_GL));
	struct lookups in = { .coordinates = { { 5.5f / 4 } } };

	assert_near(filter(&s, &in, 0), 1.5f);
	in.offsets[0][0] = -3;
	assert_near(filter(&s, &in, 0), 2);
}

TEXTURE_TEST(each_lane_has_its_own_level)
{
	struct sampling s =
		numbered(G13_DIMENSION_2D, 8, SAMPLER(.mip_filter = G13_MIP_FILTER_LINEAR));
	union lane_texels out;
	lane_floats lod;

	foreach_lane(i)
		lod[i] = i / 4.f - 2;
	sample_filter(&s, &(struct lookups){ 0 }, lod, UINT32_MAX, &out);
	foreach_lane(i)
		assert_near(out.f[0][i], 1000 * float_clamp(lod[i], 0, 3));

	s.sampler.mip_filter = G13_MIP_FILTER_NEAREST;
	assert_near(sample(&s, 0, 0, 0, 1.5f), 1000);
	assert_near(sample(&s, 0, 0, 0, 1.51f), 2000);
	s.sampler.min_lod_64ths = 64;
	assert_near(sample(&s, 0, 0, 0, 0), 1000);
}

TEXTURE_TEST(the_lod_is_the_log_of_the_longer_derivative)
{
	struct sampling s = numbered(G13_DIMENSION_2D, 8, SAMPLER());
	lane_floats dx[3] = { 0 }, dy[3] = { 0 }, lod;

	foreach_lane(i) {
		dx[0][i] = 0.3f * (i + 1) / 8;
		dx[1][i] = 0.4f * (i + 1) / 8;
		dy[1][i] = 0.7f / 8;
	}
	sample_lod(&s, &(struct lookups){ 0 }, dx, dy, lod, NULL);
	foreach_lane(i)
		assert_float_equal(lod[i], log2f(MAX(0.5f * (i + 1), 0.7f)), 0.011f);

	/* As an M2 Max gave them, in 256ths, for each 16th of an octave. */
	static const int published[16] = { 0,   15,  30,  46,  62,  80,  95,  111,
					   127, 144, 159, 175, 191, 208, 223, 239 };

	foreach_lane(i) {
		dx[0][i] = exp2f(i / 16.f) / 8;
		dx[1][i] = 0;
	}
	sample_lod(&s, &(struct lookups){ 0 }, dx, dy, lod, NULL);
	foreach_lane(i)
		assert_int_equal(lod[i] * 256, i / 16 * 256 + published[i % 16]);
}

TEXTURE_TEST(the_lod_of_a_1d_descriptor_ignores_the_other_axes)
{
	struct sampling s = numbered(G13_DIMENSION_1D, 1, SAMPLER(LINEAR));
	struct lookups in = { .coordinates = { { 3 }, { 5 }, { 0.5f } } };
	lane_floats dx[3] = { { 1 }, { 0 }, { 2 } }, dy[3] = { [1] = { 4 } }, lod;

	for (unsigned is_cube = 0; is_cube < 2; is_cube++) {
		s.is_cube = is_cube;
		sample_lod(&s, &in, dx, dy, lod, NULL);
		assert_near(lod[0], 0);
	}
}

TEXTURE_TEST(anisotropy_averages_a_finer_level_along_the_longer_derivative)
{
	struct sampling s =
		numbered(G13_DIMENSION_2D, 16,
			 SAMPLER(LINEAR, .mip_filter = G13_MIP_FILTER_LINEAR, .max_anisotropy = 4));
	struct lookups in = { .coordinates = { { 0.5f / 16 }, { 0.5f / 16 } } };
	lane_floats dx[3] = { { 1 / 16.f, 1 / 16.f } }, dy[3] = { [1] = { 3 / 16.f, 1 } }, lod;
	union lane_texels out;
	struct probes probes;

	sample_lod(&s, &in, dx, dy, lod, &probes);
	assert_near(lod[0], 0);
	assert_near(lod[1], 2);

	/* The three probes are 0.75 rows apart, and the first is clamped. */
	sample_probes(&s, &in, &probes, lod, 1, &out);
	assert_near(out.f[0][0], (0 + 0 + 7.5f) / 3);

	s.sampler.minify = s.sampler.magnify = G13_FILTER_NEAREST;
	sample_lod(&s, &in, dx, dy, lod, &probes);
	assert_near(lod[0], 0);
	sample_probes(&s, &in, &probes, lod, 1, &out);
	assert_near(out.f[0][0], (0 + 0 + 10.f) / 3);
}

TEXTURE_TEST(cubes_filter_across_edges_unless_they_have_seams)
{
	struct sampling s = numbered(G13_DIMENSION_CUBE, 2, SAMPLER(LINEAR));

	/* On the edge between +z and +x, in the top row. */
	assert_near(sample(&s, 1, 0.5f, 1, 0), (401 + 0) / 2.f);
	assert_near(sample(&s, 1, 1, 1, 0), (401 + 0 + 211) / 3.f);
	s.sampler.cube_seams = true;
	assert_near(sample(&s, 1, 0.5f, 1, 0), 0); /* a tie goes to x */
}

TEXTURE_TEST(gathers_go_round_from_the_bottom_left)
{
	struct sampling s = numbered(G13_DIMENSION_2D, 4, SAMPLER());
	union lane_texels out;

	sample_gather(&s, &(struct lookups){ .coordinates = { { 0.5f }, { 0.75f } } }, 0, 1, &out);
	for (unsigned c = 0; c < 4; c++)
		assert_near(out.f[c][0], ((float[]){ 31, 32, 22, 21 })[c]);
}

TEXTURE_TEST(comparison_comes_before_filtering)
{
	struct sampling s =
		numbered(G13_DIMENSION_2D, 2, SAMPLER(LINEAR, .compare = G13_COMPARE_LESS));

	s.compares = true;
	assert_near(filter(&s,
			   &(struct lookups){ .coordinates = { { 0.5f }, { 0.5f } },
					      .reference = { 10 } },
			   0),
		    0.25f);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(linear_filters_reproduce_a_ramp),
		cmocka_unit_test(wrap_modes),
		cmocka_unit_test(an_srgb_border_is_linear_in_12_bits),
		cmocka_unit_test(bilinear_bytes_round_half_up_to_12_bits),
		cmocka_unit_test(levels_of_bytes_are_blended_before_they_are_rounded),
		cmocka_unit_test(weights_round_half_up_and_halves_stay_halves),
		cmocka_unit_test(a_blend_that_is_not_a_number_is_the_same_on_any_host),
		cmocka_unit_test(gl_clamp_is_half_border_and_follows_the_offset),
		cmocka_unit_test(each_lane_has_its_own_level),
		cmocka_unit_test(the_lod_is_the_log_of_the_longer_derivative),
		cmocka_unit_test(the_lod_of_a_1d_descriptor_ignores_the_other_axes),
		cmocka_unit_test(anisotropy_averages_a_finer_level_along_the_longer_derivative),
		cmocka_unit_test(cubes_filter_across_edges_unless_they_have_seams),
		cmocka_unit_test(gathers_go_round_from_the_bottom_left),
		cmocka_unit_test(comparison_comes_before_filtering),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
