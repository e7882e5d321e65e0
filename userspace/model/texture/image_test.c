// SPDX-License-Identifier: MIT
#include "model/texture/sample.h"
#include "model/texture/test_bench.h"

#define R32 .channels = G13_CHANNELS_R32, .type = G13_CHANNEL_TYPE_UINT
#define IMAGE(...) bench_image(bench_texture((struct g13_texture){ __VA_ARGS__ }))
#define IMAGE_2D(...) IMAGE(.dimension = G13_DIMENSION_2D, __VA_ARGS__)
#define AT(...) ((struct texel_position){ .sample = 0, __VA_ARGS__ })
#define METADATA_B (8u << 20)

static size_t offset_B(const struct image *image, struct texel_position at)
{
	return (uint8_t *)bench_texel(image, &at) - bench.memory;
}

TEXTURE_TEST(tiles_are_pages_in_morton_order)
{
	const struct image *image = IMAGE_2D(R32, .width = 130, .height = 70);

	assert_int_equal(offset_B(image, AT(.x = 1)), 4);
	assert_int_equal(offset_B(image, AT(.y = 1)), 8);
	assert_int_equal(offset_B(image, AT(.x = 5, .y = 2)), 0b011001 * 4);
	assert_int_equal(offset_B(image, AT(.x = 64)), MODEL_PAGE_B);
	assert_int_equal(offset_B(image, AT(.y = 64)), 3 * MODEL_PAGE_B);
	assert_int_equal(image->layer_stride_B, 6 * MODEL_PAGE_B);
}

TEXTURE_TEST(a_layer_holds_the_whole_chain)
{
	/* 3x3 tiles; 2 + 1 + 1 + 1 by the estimate; then 32x32 rounded up from 32.5, and so on. */
	const struct image *image =
		IMAGE_2D(R32, .width = 130, .height = 130, .mipmapped = true, .last_level = 1);
	size_t small_B = (9 + 5) * MODEL_PAGE_B;

	assert_int_equal(image->levels[1].offset_B, 9 * MODEL_PAGE_B);
	assert_int_equal(image->levels[2].offset_B, small_B);
	assert_int_equal(image->layer_stride_B, small_B + 4096 + 1024 + 256 + 3 * IMAGE_LINE_B);
}

TEXTURE_TEST(blocks_round_up_before_they_minify)
{
	/* 33 blocks: 2x2 tiles, then 64 / 2 = 32 a side, where 33 plain texels would give 16. */
	const struct image *image = IMAGE_2D(.channels = G13_CHANNELS_BC3, .width = 132,
					     .height = 132, .mipmapped = true);

	assert_int_equal(image->levels[1].offset_B, 4 * MODEL_PAGE_B);
	assert_int_equal(image->levels[1].tile_width_log2, 5);
	assert_int_equal(image->levels[2].offset_B, 5 * MODEL_PAGE_B);
}

TEXTURE_TEST(a_pbe_counts_the_slices_of_its_own_level)
{
	struct g13_pbe_packed pbe = g13_pbe_encode((struct g13_pbe){
		R32, .dimension = G13_DIMENSION_3D, .tiling = G13_TILING_GPU, .width = 8,
		.height = 8, .mipmapped = true, .level = 2, .levels = 6, .layers = 8 });
	uint64_t stride_B = IMAGE(R32, .dimension = G13_DIMENSION_3D, .width = 8, .height = 8,
				  .depth = 32, .mipmapped = true)
				    ->layer_stride_B;
	const struct image *image = image_from_descriptor(bench.worker, &pbe, true);

	assert_int_equal(image->levels[2].layers, 8);
	assert_int_equal(image->layer_stride_B, stride_B);
}

static uint32_t label(struct texel_position at)
{
	return at.x | at.y << 10 | at.sample << 20 | at.layer << 22 | at.level << 24;
}

/* Stores each texel's label, or checks it, in rectangles that are aligned to nothing. */
static void visit_level(const struct image *image, struct texel_position corner, bool store)
{
	const struct image_level *level = &image->levels[corner.level];
	uint32_t want[32 * 32][4] = { 0 }, got[32 * 32][4];
	struct texel_array array = { store ? want : got, 23, 19, sizeof(want[0]), 4 };

	for (corner.y = 0; corner.y < level->height; corner.y += array.height) {
		for (corner.x = 0; corner.x < level->width; corner.x += array.width) {
			for (unsigned i = 0; i < 19 * 23 * 4; i++) {
				struct texel_position at = { corner.x + i / 4 % 23,
							     corner.y + i / 4 / 23, corner.layer,
							     corner.level, i % 4 };
				bool inside = at.x < level->width && at.y < level->height &&
					      at.sample < image->samples;

				want[interleave(i / 4 % 23, i / 4 / 23)][i % 4] =
					inside ? label(at) : 0;
				if (!store && inside && i % 7 == 0)
					assert_int_equal(bench_read(image, at).u[0], label(at));
			}
			memset(got, 0, sizeof(got));
			image_copy(bench.worker, image, &corner, &array, store);
			assert_true(store || !memcmp(got, want, sizeof(want)));
		}
	}
}

TEXTURE_TEST(no_two_texels_share_memory)
{
	uint64_t seed = 1;

	for (unsigned round = 0; round < 40; round++) {
		bool multisampled = round % 4 == 3;
		struct g13_texture texture = bench_texture((struct g13_texture){
			R32,
			.dimension =
				multisampled ? G13_DIMENSION_2D_MS_ARRAY : G13_DIMENSION_2D_ARRAY,
			.samples = round / 4 % 2,
			.width = 1 + test_random(&seed) % 300,
			.height = 1 + test_random(&seed) % 300,
			.depth = 2,
			.mipmapped = !multisampled,
		});

		texture.tiling = round % 4 == 1 ? G13_TILING_TWIDDLED : G13_TILING_GPU;
		texture.last_level =
			multisampled ? 0 : g13_log2(MAX(texture.width, texture.height));

		const struct image *image = bench_image(texture);

		for (int store = 1; store >= 0; store--)
			for (unsigned level = 0; level <= image->last_level; level++)
				for (unsigned layer = 0; layer < 2; layer++)
					visit_level(image, AT(.layer = layer, .level = level),
						    store);
	}
}

TEXTURE_TEST(a_solid_tile_reads_as_its_first_texel_until_written)
{
	const struct image *image =
		IMAGE_2D(R32, .width = 64, .height = 64, .compressed = true, .extended = true,
			 .metadata = BENCH_ADDRESS + METADATA_B);
	uint8_t *mark = bench.memory + METADATA_B + 3 * COMP_TILE_METADATA_B;
	uint32_t pair[2], written = 9;

	*(uint32_t *)(bench.memory + offset_B(image, AT(.x = 16, .y = 16))) = 7;
	memset(mark, 0x03, COMP_TILE_METADATA_B);
	assert_int_equal(bench_read(image, AT(.x = 31, .y = 20)).u[0], 7);
	assert_int_equal(bench_read(image, AT(.x = 32, .y = 20)).u[0], 0);
	image_copy(bench.worker, image, &AT(.x = 31, .y = 31),
		   &(struct texel_array){ pair, 2, 1, 4, 0 }, false);
	assert_true(pair[0] == 7 && pair[1] == 0);

	image_copy(bench.worker, image, &AT(.x = 16, .y = 16),
		   &(struct texel_array){ &written, 1, 1, 4, 0 }, true);
	assert_int_not_equal(*(uint32_t *)(bench.memory + offset_B(image, AT(.x = 16, .y = 16))),
			     9);
	assert_int_equal(bench_read(image, AT(.x = 16, .y = 16)).u[0], 9);
	assert_int_equal(bench_read(image, AT(.x = 31, .y = 31)).u[0], 7);
}

TEXTURE_TEST(only_its_own_descriptor_reads_a_compressed_tile)
{
	struct g13_texture texture = bench_texture((struct g13_texture){
		R32, .dimension = G13_DIMENSION_2D, .width = 16, .height = 16, .compressed = true,
		.extended = true, .metadata = BENCH_ADDRESS + METADATA_B });
	struct g13_texture plain = texture, halves = texture;

	plain.compressed = false;
	halves.channels = G13_CHANNELS_R16G16;
	*(uint32_t *)bench.memory = 5;
	assert_int_equal(bench_read(bench_image(texture), AT()).u[0], 0);

	image_copy(bench.worker, bench_image(texture), &AT(),
		   &(struct texel_array){ &(uint32_t){ 9 }, 1, 1, 4, 0 }, true);
	assert_int_equal(bench_read(bench_image(texture), AT()).u[0], 9);
	assert_int_equal(bench_read(bench_image(texture), AT(.x = 1)).u[0], 0);
	assert_int_not_equal(bench_read(bench_image(plain), AT()).u[0], 9);
	assert_int_not_equal(bench_read(bench_image(halves), AT()).u[0], 9);
}

TEXTURE_TEST(a_solid_tile_may_lie_in_two_pages)
{
	const size_t first_B = MODEL_PAGE_B - IMAGE_LINE_B;
	struct g13_texture texture = bench_texture((struct g13_texture){
		R32, .dimension = G13_DIMENSION_2D, .width = 16, .height = 16, .compressed = true,
		.extended = true, .metadata = BENCH_ADDRESS + METADATA_B });
	uint32_t *texels = (uint32_t *)(bench.memory + first_B);

	bench.job.plain_bodies = true;
	texture.address += first_B;
	texels[0] = 7;
	memset(bench.memory + METADATA_B, 0x03, COMP_TILE_METADATA_B);
	image_copy(bench.worker, bench_image(texture), &AT(),
		   &(struct texel_array){ &(uint32_t){ 7 }, 1, 1, 4, 0 }, true);
	assert_int_equal(bench.memory[METADATA_B], 0x7f);
	for (unsigned i = 0; i <= COMP_TILE_SIDE * COMP_TILE_SIDE; i++)
		assert_int_equal(texels[i], i < COMP_TILE_SIDE * COMP_TILE_SIDE ? 7 : 0);
}

TEXTURE_TEST(an_absent_sparse_page_reads_as_zeros)
{
	const struct image *image =
		IMAGE_2D(R32, .width = 128, .height = 64, .mode = G13_IMAGE_MODE_SPARSE);

	for (size_t page = 0; page < 2; page++)
		g13_sparse_block_pack(
			bench.memory + page * G13_SPARSE_BLOCK_SIZE_B,
			(struct g13_sparse_block){ .address = BENCH_ADDRESS + MODEL_PAGE_B,
						   .resident = page });
	bench.memory[MODEL_PAGE_B + 4] = 7;
	assert_int_equal(bench_read(image, AT(.x = 1)).u[0], 0);
	assert_int_equal(bench_read(image, AT(.x = 65)).u[0], 7);
}

static void read_first_texel(const void *texture)
{
	bench_read(bench_image(*(const struct g13_texture *)texture), AT());
}

TEXTURE_TEST(what_cannot_be_read_is_a_named_fault)
{
	struct g13_texture texture =
		bench_texture((struct g13_texture){ .dimension = G13_DIMENSION_2D,
						    .channels = G13_CHANNELS_PVRTC_4BPP,
						    .width = 8,
						    .height = 8 });

	assert_int_equal(bench_catch(read_first_texel, &texture), MODEL_FAULT_UNIMPLEMENTED);
	assert_non_null(strstr(model_fault_text(&bench.fault), "pvrtc_4bpp"));

	texture.channels = G13_CHANNELS_SOFTWARE_R32G32B32;
	texture.type = G13_CHANNEL_TYPE_FLOAT;
	assert_non_null(bench_image(texture));
	assert_int_equal(bench_catch(read_first_texel, &texture), MODEL_FAULT_UNIMPLEMENTED);

	texture.channels = G13_CHANNELS_R32;
	texture.address += BENCH_SIZE_B;
	assert_int_equal(bench_catch(read_first_texel, &texture), MODEL_FAULT_UNMAPPED);
}

static void sample_at_random(const void *argument)
{
	uint64_t seed = *(const uint64_t *)argument, sampler = test_random(&seed);
	struct g13_texture_packed packed = g13_texture_encode(
		bench_texture((struct g13_texture){ .dimension = G13_DIMENSION_2D,
						    .channels = G13_CHANNELS_R8G8B8A8,
						    .width = 33,
						    .height = 20,
						    .depth = 6,
						    .mipmapped = true,
						    .last_level = 3 }));
	struct sampling s = { bench.worker, .axes = 1 + sampler % 3, .compares = sampler >> 2 & 1 };
	struct lookups in;
	union lane_texels out;

	for (unsigned flips = 0; flips < 4; flips++) {
		unsigned bit = test_random(&seed) % (8 * sizeof(packed));

		packed.words[bit / 32] ^= 1u << bit % 32;
	}
	for (unsigned i = 0; i < sizeof(in); i++)
		((uint8_t *)&in)[i] = test_random(&seed);
	for (unsigned axis = 0; axis < 3; axis++)
		foreach_lane(i)
			in.offsets[axis][i] %= 8;

	s.is_cube = s.axes == 3 && sampler >> 3 & 1;
	s.image = image_from_descriptor(bench.worker, &packed, false);
	s.sampler = (struct g13_sampler){ .max_lod_64ths = 1023,
					  .minify = sampler >> 4 & 1,
					  .mip_filter = (sampler >> 8) % 3,
					  .wrap_s = (sampler >> 16) % 6,
					  .wrap_t = (sampler >> 24) % 6,
					  .wrap_r = (sampler >> 32) % 6,
					  .border = sampler >> 5 & 3,
					  .cube_seams = sampler >> 7 & 1 };
	sample_filter(&s, &in, in.reference, UINT32_MAX, &out);
	sample_gather(&s, &in, 3, UINT32_MAX, &out);
	sample_fetch(&s, &in, in.reference, UINT32_MAX, &out);
}

TEXTURE_TEST(damaged_descriptors_and_wild_operands_fault_or_finish)
{
	unsigned finished = 0;

	for (uint64_t seed = 0; seed < 5000; seed++)
		finished += !bench_catch(sample_at_random, &seed);
	assert_in_range(finished, 1000, 4500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tiles_are_pages_in_morton_order),
		cmocka_unit_test(a_layer_holds_the_whole_chain),
		cmocka_unit_test(blocks_round_up_before_they_minify),
		cmocka_unit_test(a_pbe_counts_the_slices_of_its_own_level),
		cmocka_unit_test(no_two_texels_share_memory),
		cmocka_unit_test(a_solid_tile_reads_as_its_first_texel_until_written),
		cmocka_unit_test(only_its_own_descriptor_reads_a_compressed_tile),
		cmocka_unit_test(a_solid_tile_may_lie_in_two_pages),
		cmocka_unit_test(an_absent_sparse_page_reads_as_zeros),
		cmocka_unit_test(what_cannot_be_read_is_a_named_fault),
		cmocka_unit_test(damaged_descriptors_and_wild_operands_fault_or_finish),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
