// SPDX-License-Identifier: MIT
/* Random lookups give the same bits through a window as without one. */
#include "model/texture/filter.h"
#include "model/texture/test_bench.h"

#define ROUNDS 400
#define METADATA_OFFSET_B (BENCH_SIZE_B / 2)
#define METADATA_B (64 << 10)
#define BODY_B (2 << 20)

static uint64_t seed = 1;
static unsigned through_windows;

static unsigned below(unsigned limit)
{
	return test_random(&seed) % limit;
}

static struct g13_texture random_texture(void)
{
	static const struct {
		enum g13_channels channels;
		enum g13_channel_type type;
		bool srgb;
	} formats[] = {
		{ G13_CHANNELS_R8G8B8A8, G13_CHANNEL_TYPE_UNORM, false },
		{ G13_CHANNELS_R8G8B8A8, G13_CHANNEL_TYPE_UNORM, true },
		{ G13_CHANNELS_R8G8B8A8, G13_CHANNEL_TYPE_SNORM, false },
		{ G13_CHANNELS_R8, G13_CHANNEL_TYPE_UNORM, false },
		{ G13_CHANNELS_R8G8, G13_CHANNEL_TYPE_UNORM, false },
		{ G13_CHANNELS_R5G6B5, G13_CHANNEL_TYPE_UNORM, false },
		{ G13_CHANNELS_R32, G13_CHANNEL_TYPE_FLOAT, false },
		{ G13_CHANNELS_R16G16B16A16, G13_CHANNEL_TYPE_FLOAT, false },
		{ G13_CHANNELS_R32G32B32A32, G13_CHANNEL_TYPE_UINT, false },
	};
	unsigned format = below(ARRAY_SIZE(formats)), shape = below(4);
	struct g13_texture texture = bench_texture((struct g13_texture){
		.dimension =
			(enum g13_dimension[]){ G13_DIMENSION_2D, G13_DIMENSION_2D,
						G13_DIMENSION_2D_ARRAY, G13_DIMENSION_CUBE }[shape],
		.channels = formats[format].channels,
		.type = formats[format].type,
		.srgb = formats[format].srgb,
		.width = below(2) ? 1u << below(8) : 1 + below(150),
		.height = 1 + below(150),
		.depth = shape == 2 ? 3 : 1,
	});

	texture.swizzle_r = below(G13_SWIZZLE_ZERO + 1);
	if (shape == 3)
		texture.height = texture.width = texture.width / 2 + 1;
	if (!shape && below(2)) {
		texture.tiling = G13_TILING_LINEAR;
		texture.linear_stride_B = 16 * (texture.width + 1);
		return texture;
	}
	texture.tiling = below(4) ? G13_TILING_GPU : G13_TILING_TWIDDLED;
	texture.mipmapped = true;
	texture.last_level = g13_log2(MAX(texture.width, texture.height));
	texture.first_level = below(2) * below(texture.last_level + 1);
	texture.compressed = texture.extended = below(2);
	texture.metadata = texture.compressed ? BENCH_ADDRESS + METADATA_OFFSET_B : 0;
	return texture;
}

/* All tiles are encoded, or else they are of every kind: encoded, plain, solid and meaningless. */
static void fill_metadata(const struct g13_texture *texture, unsigned size_B)
{
	uint64_t *marks = (uint64_t *)((uint8_t *)bench.memory + METADATA_OFFSET_B),
		 every_byte = UINT64_MAX / 255;
	const uint64_t kinds[] = { 0x5c15 | texture->channels << 16,
				   MIN(0x20 * size_B - 1, 0xff) * every_byte,
				   (size_B == 1 ? 0x60 : MIN(size_B - 1, 7)) * every_byte, 0 };
	unsigned count = below(2) ? 1 : ARRAY_SIZE(kinds);

	for (unsigned i = 0; i < METADATA_B / sizeof(*marks); i++)
		marks[i] = kinds[below(count)];
}

static void look_up(const struct sampling *s, const struct lookups *in, const float *lod,
		    uint32_t lanes, union lane_texels out[4])
{
	sample_first_level(s, in, lanes, &out[0]);
	sample_filter(s, in, lod, lanes, &out[1]);
	sample_gather(s, in, 0, lanes, &out[2]);
	if (!s->is_cube)
		sample_fetch(s, in, lod, lanes, &out[3]);
}

static void compare_lookups(const struct sampling *s)
{
	uint32_t lanes = below(2) ? UINT32_MAX : test_random(&seed) | 1;
	float reach = (float[]){ 0.4f, 0.4f, 3, 3000 }[below(4)], lod_spread = below(2) * 4;
	union lane_texels quick[4] = { 0 }, slow[4] = { 0 };
	struct lookups in = { 0 };
	lane_floats lod;

	foreach_lane(i) {
		for (unsigned axis = 0; axis < 3; axis++) {
			in.coordinates[axis][i] =
				(s->is_cube ? 0 : 0.5f) + reach * (below(20001) / 1e4f - 1);
			in.positions[axis][i] =
				(int)(in.coordinates[axis][i] * s->image->levels->width);
			in.offsets[axis][i] = reach > 1 && !s->is_cube ? below(16) - 8 : 0;
		}
		in.layer[i] = below(4);
		in.reference[i] = below(100) / 99.f;
		lod[i] = 0.25f + lod_spread * (below(1000) / 1e3f - 0.2f);
	}

	look_up(s, &in, lod, lanes, quick);
	through_windows += !s->is_cube && window_filter(s, &in, NULL, false, lanes, slow);
	worker_set_observed(bench.worker, BIT(EVENT_TEXELS), true);
	look_up(s, &in, lod, lanes, slow);
	worker_set_observed(bench.worker, BIT(EVENT_TEXELS), false);

	for (unsigned n = 0; n < 4; n++)
		for (unsigned c = 0; c < 4; c++)
			foreach_bit(i, lanes)
				assert_int_equal(quick[n].u[c][i], slow[n].u[c][i]);
}

static void compare_image(struct worker *worker, void *context UNUSED, uint64_t index UNUSED)
{
	struct g13_texture texture = random_texture();
	struct sampling s = { worker, bench_image(texture), .channels = 0xf,
			      .is_cube = texture.dimension == G13_DIMENSION_CUBE };

	s.axes = s.is_cube ? 3 : 2;
	fill_metadata(&texture, s.image->format.size_B);
	for (unsigned n = 0; n < 12; n++) {
		s.sampler = (struct g13_sampler){ .max_lod_64ths = 1023,
						  .magnify = below(2),
						  .minify = below(2),
						  .mip_filter = below(3),
						  .wrap_s = below(6),
						  .wrap_t = below(3),
						  .compare = below(8),
						  .cube_seams = below(2) };
		s.compares = !below(6) && !texel_is_integer(&s.image->format);
		compare_lookups(&s);
	}
}

TEXTURE_TEST(a_window_changes_no_result)
{
	for (unsigned i = 0; i < BODY_B / sizeof(uint32_t); i++)
		((uint32_t *)bench.memory)[i] = test_random(&seed);
	for (unsigned round = 0; round < ROUNDS; round++)
		worker_parallel_for(bench.worker, 1, compare_image, NULL);
	assert_true(through_windows > 5 * ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_window_changes_no_result) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
