// SPDX-License-Identifier: MIT
/* The shader core: arithmetic at its edges, masks, lanes and memory. */
#include "model/test_rig.h"
#include "model/texture/image_address.h"
#include "util/alloc.h"

#define STORE_R4 "\nget_sr r9, sr=global_x\ndevice_store r4, du0, r9, format=i32, mask=1"

static void run(struct rig *rig, const char *assembly, unsigned threads, unsigned workgroup)
{
	if (!rig_compute(rig, assembly, threads, workgroup))
		fail_msg("%s", model_fault_text(&rig->fault));
}

/* Each runs with a, b and c in r1, r2 and r3, and r4 zero. */
static const struct {
	const char *text;
	uint32_t a, b, c, r4;
} arithmetic[] = {
	{ "iadd r4, r1l.sx, r2l", 0xffff, 0xffff, 0, 0xfffe },
	{ "iadd r4, r1, r2.neg, shift=3", 100, 2, 0, 84 },
	{ "iadd r4, r1, r2, saturate=1", 0xfffffff0, 0x20, 0, 0xffffffff },
	{ "iadd r4, r1.sx, r2.sx.neg, saturate=1", 0x80000001, 5, 0, 0x80000000 },
	{ "iadd r4h, r1l, r2l", 0xffff, 3, 0, 0x20000 },
	{ "imad dr6, r1, r2, r3\nbitop r4, r7, 0, logic=mov", 0xffffffff, 0xffffffff, 0,
	  0xfffffffe },
	{ "imad dr6, r1.sx, r2.sx, 0\nbitop r4, r7, 0, logic=mov", -2u, 3, 0, 0xffffffff },
	{ "bfi r4, 0, r1, r2", 1, 32, 0, 0 },
	{ "bfi r4, 0, r1, r2", 1, 128 + 4, 0, 16 },
	{ "bfi r4, r1, r2, r3, width=4", 0xffffffff, 0x35, 8, 0xfffff5ff },
	{ "bfeil r4, r1, r2, r3, width=8", 0x11111111, 0xabcdef, 8, 0x111111cd },
	{ "extr r4, r1, r2, r3", 0x11223344, 0x55667788, 8, 0x88112233 },
	{ "extr r4, r1, r2, r3", 0x11223344, 0x55667788, 40, 0x556677 },
	{ "asr r4, r1, r2", 0x80000000, 40, 0, 0xffffffff },
	{ "asr r4, r1l, r2", 0x8000, 4, 0, 0xfffff800 },
	{ "bitop r4, r1, r2, logic=a_and_not_b", 0xc, 0xa, 0, 4 },
	{ "find_msb r4, r1", 0x1010, 0, 0, 12 },
	{ "find_msb r4, r1", 0, 0, 0, 0xffffffff },
	{ "bitrev r4, r1", 0x3, 0, 0, 0xc0000000 },
	{ "interleave r4, r1l, r2l", 0xff, 0x100, 0, 0x25555 },
	{ "icmpsel r4, r1l, r2, 7, 9, icond=slt", 0xffff, 0, 0, 7 },
	{ "icmpsel r4, r1l, r2, 7, 9, icond=ult", 0xffff, 0, 0, 9 },
	{ "fadd r4, r1, -0.0", 0x80000001, 0, 0, 0x80000000 },
	{ "fmul r4, r1, 0.5", 0x00800000, 0, 0, 0 },
	{ "fmul r4, r1, 0.0", 0xbf800000, 0, 0, 0x80000000 },
	{ "fadd r4, r1, r2", 0xffc12345, 0, 0, 0x7fc00000 },
	{ "fadd r4, r1, r2, saturate=1", 0x7fc00000, 0, 0, 0 },
	{ "fadd r4, r1l.abs.neg, -0.0", 0x0001, 0, 0, 0xb3800000 },
	{ "ffma r4, r1, r1, r2", 0x3f800001, 0xbf800002, 0, 0x28800000 },
	/* 1.5 * 683 is halfway between two halves, and only the tiny addend decides. */
	{ "hfma r4l, r1l, r2l, r3l", 0x3e00, 0x6156, 0x0001, 0x6401 },
	{ "hfma r4l, r1l, r2l, r3l", 0x3e00, 0x6156, 0x8001, 0x6400 },
	{ "fcmpsel r4, r1, r2, r1, r2, fcond=min", 0x3f800000, 0x7fc00000, 0, 0x3f800000 },
	{ "fcmpsel r4, r1, r2, r1, r2, fcond=max", 0x7fc00000, 0x3f800000, 0, 0x3f800000 },
	{ "fcmpsel r4, r1, 0.0, r1, 9, fcond=eq", 1, 0, 0, 1 },
	{ "fcmpsel r4, r1, r2, 7, 9, fcond=min", 0x7fc00000, 0x7fc00000, 0, 9 },
	{ "reduce r4, r1, reduce=fmin", 0x7f800001, 0, 0, 0x7f800001 },
	{ "scan r4, r1, reduce=fmax", 0, 0, 0, 0x7fc00000 },
	{ "scan r4l, r1l, reduce=smax", 0, 0, 0, 0x8000 },
	/* Each of these would round up to the least normal, but only the last reaches it. */
	{ "fmul r4, r1, r2", 0x00800001, 0x3f7ffffe, 0, 0 },
	{ "ffma r4, r1, r1, r2", 0x0d800000, 0x80800000, 0, 0x80000000 },
	{ "ffma r4, r1, r1, r2", 0x0d800000, 0x00800000, 0, 0x00800000 },
	{ "shlhi r4, r1, r2, r3", 0xffffffff, 0x12345678, 8, 0x12 },
	{ "shlhi r4, r1, r2, r3", 0xffffffff, 0x12345678, 40, 0x345678ff },
	{ "shrhi r4, r1, r2, r3", 0xffffffff, 0x12345678, 8, 0x78ffffff },
	{ "shrhi r4, r1, r2, r3, width=8", 0xffffffff, 0x12345678, 40, 0xffffff56 },
	{ "asrh r4, r1, r2", 0x82345678, 8, 0, 0x78000000 },
	{ "asrh r4, r1, r2", 0x82345678, 40, 0, 0xff823456 },
	{ "convert r4, r1, convert=f_to_s32, round=even", 0x40600000, 0, 0, 4 },
	{ "convert r4, r1, convert=s32_to_f, round=zero", 0x80000001, 0, 0, 0xceffffff },
	{ "convert r4, r1, convert=u32_to_f, round=zero", 0xffffffff, 0, 0, 0x4f7fffff },
	{ "convert r4, r1, convert=f_to_u8", 0x43800000, 0, 0, 0xff },
	{ "convert r4, r1, convert=f_to_s32", 0xbfe00000, 0, 0, -1u },
	{ "convert r4, r1, convert=f_to_s32", 0x7f800000, 0, 0, 0x7fffffff },
	{ "convert r4, r1, convert=f_to_u32", 0x4f7fffff, 0, 0, 0xffffff00 },
	{ "convert r4, r1, convert=f_to_u32", 0x7fc00000, 0, 0, 0 },
	{ "convert r4, r1, convert=s8_to_f, round=even", 0x180, 0, 0, 0xc3000000 },
	{ "rint r4, r1", 0x40200000, 0, 0, 0x40000000 },
	{ "rsqrt_finite r5, r1\nfmul r4, r5, r1", 0, 0, 0, 0 },
	{ "rsqrt_finite r5, r1\nfmul r4, r5, r1", 0x7f800000, 0, 0, 0x7f800000 },
	{ "convert r4, r1, convert=f_to_s32", 0xdf000000, 0, 0, 0x80000000 },
	{ "convert r4, r1, convert=f_to_u32", 0x4f800000, 0, 0, 0xffffffff },
	{ "convert r4, r1, convert=f_to_u32", 0xc0000000, 0, 0, 0 },
	{ "log2 r4, r1", 0x41000000, 0, 0, 0x40400000 },
	{ "log2 r4, r1", 0x00000001, 0, 0, 0xff800000 },
	{ "log2 r4, r1", 0xbf800000, 0, 0, 0x7fc00000 },
	{ "log2 r4, r1", 0x7f800000, 0, 0, 0x7f800000 },
	{ "exp2 r4, r1", 0x42fe0000, 0, 0, 0x7f000000 },
	{ "exp2 r4, r1", 0x43000000, 0, 0, 0x7f800000 },
	{ "exp2 r4, r1", 0xc2fe0000, 0, 0, 0 },
	{ "exp2 r4, r1", 0xff800000, 0, 0, 0 },
	{ "sin_fold r5, r1\nsin_ratio r6, r5\nfmul r4, r5, r6", 0x40400000, 0, 0, 0xbf800000 },
};

RIG_TEST(the_caller_keeps_its_subnormals)
{
	volatile float tiny = 0x1p-126f;

	run(rig, "fmul r4, r1, 0.5", 1, 1);
	assert_int_equal(float_bits(tiny / 2), 0x00400000);
}

RIG_TEST(arithmetic_at_its_edges)
{
	for (size_t i = 0; i < ARRAY_SIZE(arithmetic); i++) {
		char *text = xasprintf("mov_imm32 r1, %u\nmov_imm32 r2, %u\nmov_imm32 r3, %u\n"
				       "mov_imm32 r4, 0\n%s" STORE_R4,
				       arithmetic[i].a, arithmetic[i].b, arithmetic[i].c,
				       arithmetic[i].text);

		run(rig, text, 1, 1);
		if (rig->data[0] != arithmetic[i].r4)
			fail_msg("%s gave %#x", text, rig->data[0]);
		free(text);
	}
}

TEST(halves_round_to_nearest_even)
{
	for (uint32_t half = 0; half < 0x7bff; half++) {
		float low = half_to_float(half), middle = (low + half_to_float(half + 1)) / 2;

		assert_int_equal(float_to_half(-low), half | HALF_SIGN);
		assert_int_equal(float_to_half(nextafterf(middle, 0)), half);
		assert_int_equal(float_to_half(middle), half + half % 2);
		assert_int_equal(float_to_half(nextafterf(middle, INFINITY)), half + 1);
	}
	assert_true(half_to_float(1) == 0x1p-24f && half_to_float(0x7bff) == 65504);
	assert_int_equal(float_to_half(65520), 0x7c00);
}

/* Lane i adds 1 to i, skipping 3, but breaks out at 10. */
RIG_TEST(lanes_diverge_in_loops_and_rejoin)
{
	run(rig,
	    "mov_imm16 r0l, 0\nmov_imm32 r4, 0\nmov_imm32 r2, 0\nget_sr r1, sr=lane\n"
	    "top: while_icmp r2, r1, icond=ult, nest=1\n"
	    "iadd r2, r2, 1\n"
	    "if_icmp r2, 10, icond=eq, nest=1\n"
	    "mov_imm16 r0l, 2\npop_exec\n"
	    "else_icmp r2, 3, icond=ne, nest=1\n"
	    "iadd r4, r4, r2\n"
	    "pop_exec nest=1\n"
	    "jmp_any distance=top\n"
	    "pop_exec nest=1" STORE_R4,
	    20, 32);
	for (unsigned i = 0; i < 32; i++) {
		unsigned n = MIN(i, 9);

		assert_int_equal(rig->data[i], i < 20 ? n * (n + 1) / 2 - (n >= 3 ? 3 : 0) : 0);
	}
}

RIG_TEST(a_conditional_stop_retires_only_the_active_lanes)
{
	run(rig,
	    "mov_imm16 r0l, 0\nget_sr r4, sr=lane\nif_icmp r4, 2, icond=eq, nest=1\nstop\n"
	    "pop_exec nest=1" STORE_R4,
	    4, 4);
	assert_memory_equal(rig->data, ((uint32_t[]){ 0, 1, 0, 3 }), 16);
}

RIG_TEST(a_shuffle_ors_the_low_index_bits_over_the_lanes_of_a_quad)
{
	run(rig,
	    "get_sr r1, sr=lane\nbitop r2l, r1l, 1, logic=and\nshuffle r4, r1, r2l, simd=1" STORE_R4,
	    5, 32);
	assert_memory_equal(rig->data, ((uint32_t[]){ 1, 1, 1, 1, 1 }), 20);

	/* Absent lanes hold anything. */
	run(rig,
	    "mov_imm16 r0l, 0\npop_exec\nget_sr r1, sr=lane\nmov_imm16 r2l, 0\niadd r1, r1, 5\n"
	    "shuffle r4, r1, r2l, simd=1" STORE_R4,
	    2, 32);
	assert_memory_equal(rig->data, ((uint32_t[]){ 5, 5 }), 8);
}

RIG_TEST(a_float_minimum_keeps_the_first_of_two_zeros)
{
	run(rig, "get_sr r1, sr=lane\nbitrev r1, r1\nreduce r4, r1, reduce=fmin" STORE_R4, 2, 2);
	assert_int_equal(rig->data[1], 0);
}

RIG_TEST(scans_are_exclusive)
{
	run(rig, "get_sr r1, sr=lane\nscan r4, r1, reduce=iadd, simd=1" STORE_R4, 32, 32);
	assert_int_equal(rig->data[1], 0);
	assert_int_equal(rig->data[31], 30 * 31 / 2);
	assert_int_equal(rig->work[0].stored_B, 32 * sizeof(uint32_t));
}

/* Each thread reads what the opposite one of its workgroup wrote. The last workgroup is partial. */
RIG_TEST(a_barrier_holds_the_whole_workgroup)
{
	run(rig,
	    "get_sr r1, sr=local_x\nget_sr r2, sr=global_x\nget_sr r3, sr=local_size_x\n"
	    "iadd r5l, 0, r1l, shift=2\nlocal_store r2, r5l, 0, format=i32, mask=1\nbarrier\n"
	    "iadd r3, r3, 1.neg\niadd r3, r3, r1.neg\niadd r5l, 0, r3l, shift=2\n"
	    "local_load r4, r5l, 0, format=i32, mask=1" STORE_R4,
	    170, 100);
	for (unsigned i = 0; i < 171; i++)
		assert_int_equal(rig->data[i], i < 100 ? 99 - i : i < 170 ? 269 - i : 0);
}

RIG_TEST(atomics_count_across_threads)
{
	run(rig, "mov_imm32 r1, 1\ndevice_atomic _, r1, du0, 0, atomic=add, coherent=1", 200000,
	    64);
	assert_int_equal(rig->data[0], 200000);
	assert_int_equal(rig->work[0].simd_groups, 6250);
	assert_int_equal(rig->work[0].instructions, 3 * 6250);
	assert_int_equal(rig->work[0].active_lanes, 3 * 200000);
	assert_int_equal(rig->work[0].memory_transactions, 6250);
}

RIG_TEST(masked_channels_fill_consecutive_registers_across_a_page)
{
	unsigned last = MODEL_PAGE_B / sizeof(uint32_t) - 1;

	memcpy(&rig->data[last - 1], (uint32_t[]){ 1, 20, 300, 4000 }, 16);
	run(rig,
	    "device_load r2, du0, 4094, format=i32, mask=10\nwait\niadd r4, r2, r3, shift=1" STORE_R4,
	    1, 1);
	assert_int_equal(rig->data[0], 8020);
}

RIG_TEST(changed_code_is_decoded_again)
{
	size_t used_B = rig->used_B;

	run(rig, "mov_imm32 r4, 1" STORE_R4, 1, 1);
	rig->used_B = used_B;
	run(rig, "mov_imm32 r4, 2" STORE_R4, 1, 1);
	assert_int_equal(rig->data[0], 2);
}

/* Mesa's PBEs swizzle only the channels that the format has. */
RIG_TEST(a_tile_store_keeps_a_shared_exponent)
{
	void *pbe = rig_alloc(rig, G13_PBE_SIZE_B);
	uint32_t shader = rig_shader(rig,
				     "mov_imm32 r1, 0x8c452304\nmov_imm32 r2, 0\n"
				     "local_store r1, r2l, 0, format=i32, mask=1\n"
				     "block_store r0, 0, _, 0, r2, dim=2d, format=rgb9e5",
				     pbe);

	g13_pack(pbe, pbe, .dimension = G13_DIMENSION_2D, .channels = G13_CHANNELS_R9G9B9E5,
		 .type = G13_CHANNEL_TYPE_FLOAT, .swizzle_g = 1, .swizzle_b = 2, .width = 1,
		 .height = 1, .address = rig_address(rig, rig->data), .linear_stride_B = 16);
	g13_pack(rig->memory + shader + G13_USC_UNIFORM_SIZE_B + G13_USC_TEXTURE_SIZE_B, usc_shared,
		 .enable = true, .layout = G13_SHARED_LAYOUT_32X32, .samples = 1,
		 .sample_size_B = 8, .size_B = 8192);
	rig_launch(rig, shader, 1, 1);
	assert_true(rig_run_compute(rig));
	assert_int_equal(rig->data[0], 0x8c452304);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_unit_test(the_caller_keeps_its_subnormals),
		rig_unit_test(arithmetic_at_its_edges),
		cmocka_unit_test(halves_round_to_nearest_even),
		rig_unit_test(lanes_diverge_in_loops_and_rejoin),
		rig_unit_test(a_conditional_stop_retires_only_the_active_lanes),
		rig_unit_test(a_shuffle_ors_the_low_index_bits_over_the_lanes_of_a_quad),
		rig_unit_test(a_float_minimum_keeps_the_first_of_two_zeros),
		rig_unit_test(scans_are_exclusive),
		rig_unit_test(a_barrier_holds_the_whole_workgroup),
		rig_unit_test(atomics_count_across_threads),
		rig_unit_test(masked_channels_fill_consecutive_registers_across_a_page),
		rig_unit_test(changed_code_is_decoded_again),
		rig_unit_test(a_tile_store_keeps_a_shared_exponent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
