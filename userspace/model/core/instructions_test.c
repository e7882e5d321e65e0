// SPDX-License-Identifier: MIT
/* Matrices, calls, the instructions that can only be named, and agreement between hosts. */
#include "model/core/arithmetic.h"
#include "model/test_rig.h"
#include "util/alloc.h"

#define STORE_R4 "\nget_sr r9, sr=lane\ndevice_store r4, du0, r9, format=i32, mask=1\nstop\n"
#define START "mov_imm16 r0l, 0\nget_sr r2, sr=lane\nmov_imm32 r4, 0\n"
#define CALL(call) "if_icmp 0, 0, icond=eq, nest=2\n" call "\npop_exec nest=2\n"

#define ORDER 24

static void run(struct rig *rig, const char *assembly, unsigned threads)
{
	if (!rig_compute(rig, assembly, threads, MIN(threads, 32)))
		fail_msg("%s", model_fault_text(&rig->fault));
}

static void assert_faults(struct rig *rig, const char *assembly, enum model_fault_kind kind,
			  const char *text)
{
	assert_false(rig_compute(rig, assembly, 32, 32));
	rig_assert_fault(rig, kind, text);
}

/*
 * Each SIMD group makes one 8x8 tile of C += A * B. The three matrices follow each other in memory,
 * as floats, and are converted as they are loaded.
 */
static char *matrix_kernel(const char *op, const char *input, const char *output)
{
	return xasprintf(
		"mov_imm16 r0l, 0\nget_sr r1, sr=lane\nget_sr r2, sr=workgroup_x\n"
		/* The lane's row in r3 and column in r4, and the tile's in r5 and r6. */
		"bfeil r3, 0, r1, 2\nbitop r3, r3, 4, logic=and\nbfeil r3, r3, r1, 1, width=2\n"
		"bfeil r4, 0, r1, 1\nbitop r4, r4, 4, logic=and\nbfi r4, r4, r1, 1, width=1\n"
		"imad r5, r2, 11, 0\nbfeil r5, 0, r5, 5\nimad r6, r5, 3, 0\niadd r6, r2, r6.neg\n"
		"iadd r5, r3, r5, shift=3\niadd r6, r4, r6, shift=3\nmov_imm32 r10, 576\n"
		"imad r7, r5, 24, r4\nimad r8, r3, 24, r6\niadd r8, r8, r10\n"
		"imad r9, r5, 24, r6\niadd r9, r9, r10, shift=1\nmov_imm32 r10, 0\n"
		"device_load r14%3$s, du0, r9, format=i32, mask=3\n"
		"top: device_load r2%2$s, du0, r7, format=i32, mask=3\n"
		"device_load r12%2$s, du0, r8, format=i32, mask=3\nwait\n"
		"%1$s r14%3$s, r2%2$s, r12%2$s, r14%3$s\n"
		"iadd r7, r7, 8\niadd r8, r8, 192\niadd r10, r10, 1\n"
		"while_icmp r10, 3, icond=ult, nest=1\njmp_any distance=top\npop_exec nest=1\n"
		"device_store r14%3$s, du0, r9, format=i32, mask=3",
		op, input, output);
}

static uint32_t random_element(uint64_t *seed, bool is_half)
{
	float value = ldexpf((int32_t)test_random(seed), -30 - (int)(test_random(seed) % 12));

	return is_half ? float_to_half(value) : float_bits(value);
}

static float widen(uint32_t bits, bool is_half)
{
	return is_half ? half_to_float(bits) : bits_float(bits);
}

static void multiply(struct rig *rig, bool half_inputs, bool half_output)
{
	uint32_t(*a)[ORDER] = (void *)rig->data, (*b)[ORDER] = a + ORDER, (*c)[ORDER] = b + ORDER;
	uint32_t expected[ORDER][ORDER];
	uint64_t seed = 1;

	for (unsigned i = 0; i < 3 * ORDER * ORDER; i++)
		rig->data[i] =
			random_element(&seed, i < 2 * ORDER * ORDER ? half_inputs : half_output);
	for (unsigned y = 0; y < ORDER; y++) {
		for (unsigned x = 0; x < ORDER; x++) {
			float sum = widen(c[y][x], half_output);

			/* A double holds the whole of such a product and sum of halves. */
			for (unsigned k = 0; k < ORDER; k++) {
				float p = widen(a[y][k], half_inputs),
				      q = widen(b[k][x], half_inputs);

				sum = half_output ? (_Float16)((double)p * q + sum) :
						    fmaf(p, q, sum);
			}
			expected[y][x] = half_output ? float_to_half(sum) : float_bits(sum);
		}
	}

	char *text = matrix_kernel(half_output ? "matrix_hfma" : "matrix_ffma",
				   half_inputs ? "l" : "", half_output ? "l" : "");

	run(rig, text, 9 * 32);
	assert_memory_equal(c, expected, sizeof(expected));
	free(text);
}

RIG_TEST(a_matrix_multiply_gives_the_bits_that_the_cpu_does)
{
	multiply(rig, false, false);
	multiply(rig, true, false);
	multiply(rig, true, true);
}

RIG_TEST(a_matrix_multiply_that_was_never_measured_faults)
{
	assert_faults(rig, START "if_icmp r2, 3, icond=ne, nest=1\nmatrix_ffma r4, r6, r8, 0.0",
		      MODEL_FAULT_UNIMPLEMENTED, "inactive lanes");
	assert_faults(rig, "matrix_hfma r4l, r6, r8, r4l", MODEL_FAULT_UNIMPLEMENTED,
		      "these sizes");
}

RIG_TEST(a_matrix_product_may_not_replace_a_factor)
{
	assert_faults(rig, "matrix_ffma r6, r7l, r10l, r14", MODEL_FAULT_RULE, "cannot write over");
}

RIG_TEST(a_sum_across_lanes_is_a_tree)
{
	/* Lane by lane, 2^24 would swallow every one. The tree loses only the first. */
	const char *const start = "get_sr r1, sr=lane\nmov_imm32 r2, 0x4b800000\n"
				  "mov_imm32 r3, 0x3f800000\nicmpsel r1, r1, 0, r2, r3, icond=eq\n";
	char *reduce = xasprintf("%sreduce r4, r1, reduce=fadd, simd=1" STORE_R4, start);
	char *scan = xasprintf("%sscan r4, r1, reduce=fadd, simd=1" STORE_R4, start);

	run(rig, reduce, 32);
	assert_int_equal(rig->data[0], float_bits(0x1p24f + 30));
	run(rig, scan, 32);
	assert_int_equal(rig->data[0], float_bits(-0.0f));
	assert_int_equal(rig->data[3], float_bits(0x1p24f));
	assert_int_equal(rig->data[4], float_bits(0x1p24f + 2));
	assert_int_equal(rig->data[31], float_bits(0x1p24f + 28));
	free(reduce);
	free(scan);
}

RIG_TEST(nested_calls_keep_the_callers_mask)
{
	run(rig,
	    START "if_icmp r2, 5, icond=ult, nest=1\n" CALL(
		    "call distance=outer") "iadd r4, r4, 100\npop_exec nest=1" STORE_R4 "trap\n"
					   "inner: iadd r4, r4, r2\nret r1\n"
					   "outer: bitop r5, r1, 0, logic=mov\n" CALL(
						   "call distance=inner")
						   CALL("call distance=inner") "ret r5",
	    32);
	for (unsigned i = 0; i < 32; i++)
		assert_int_equal(rig->data[i], i < 5 ? 100 + 2 * i : 0);
}

/* `call_indirect r1` goes nowhere, but gives the address after it. */
RIG_TEST(an_indirect_call_takes_the_first_lanes_target)
{
	run(rig,
	    START "call_indirect r1\njmp_any distance=main\n"
		  "iadd r4, r4, 1\nret r1\niadd r4, r4, 2\nret r1\n"
		  "main: bitop r3, r2, 1, logic=and\nimad r3, r3, 10, r1\niadd r3, r3, 6\n"
		  "call_indirect r3\niadd r4, r4, 50\npop_exec nest=2" STORE_R4,
	    32);
	for (unsigned i = 0; i < 32; i++)
		assert_int_equal(rig->data[i], i % 2 ? 50 : 1);
}

RIG_TEST(a_call_that_goes_astray_faults)
{
	assert_faults(rig, START "ret r4", MODEL_FAULT_UNIMPLEMENTED, "has no instruction");
	assert_faults(rig, START "call distance=-100", MODEL_FAULT_UNIMPLEMENTED,
		      "has no instruction");
}

#define LOAD_R5 "device_load r5, du0, 0, format=i32, mask=1\n"

RIG_TEST(the_checker_follows_calls)
{
	assert_faults(rig, START LOAD_R5 CALL("call distance=f") "stop\nf: iadd r4, r5, 1\nret r1",
		      MODEL_FAULT_RULE, "r5l is read before its wait");
}

RIG_TEST(the_checker_follows_returns)
{
	assert_faults(rig,
		      START CALL("call distance=f") "iadd r4, r5, 1\nstop\nf: " LOAD_R5 "ret r1",
		      MODEL_FAULT_RULE, "r5l is read before its wait");
}

RIG_TEST(the_checker_keeps_callers_apart)
{
	run(rig,
	    START LOAD_R5 CALL("call distance=f") "wait\n" CALL(
		    "call distance=f") "iadd r4, r5, 1\nstop\nf: ret r1",
	    32);
}

RIG_TEST(workgroup_memory_is_indexed_by_vectors)
{
	run(rig,
	    "get_sr r2, sr=lane\niadd r5l, 4, r2l, shift=4\nmov_imm16 r5h, 4\n"
	    "local_store r2, r5l, 0, format=i32, mask=1\n"
	    "local_load r4, r5h, r2l, format=i32, mask=1" STORE_R4,
	    32);
	for (unsigned i = 0; i < 32; i++)
		assert_int_equal(rig->data[i], i);
}

RIG_TEST(a_stack_shrinks)
{
	rig_stop_checking(rig);
	run(rig,
	    "stack_adjust 4\nmov_imm32 r4, 7\nstack_store r4, 12, format=i32, mask=1\n"
	    "stack_adjust -1\nstack_load r4, 12, format=i32, mask=1" STORE_R4,
	    1);
	assert_int_equal(rig->data[0], 0);
	assert_faults(rig, "stack_adjust -1", MODEL_FAULT_UNIMPLEMENTED, "a stack whose size");
}

/* These ran on an M2 Max. Its owner later called them risky, so doctor's table leaves them out. */
RIG_TEST(rare_conditions_and_conversions_run)
{
	static const struct {
		const char *text;
		uint32_t result;
	} cases[] = {
		{ "icmpsel r4, 2, 1, 7, 9, icond=never", 9 },
		{ "icmpsel r4, 2, 1, 7, 9, icond=snever", 9 },
		{ "fcmpsel r4, 1.0, 2.0, 7, 9, fcond=never", 9 },
		{ "icmp_ballot r4, 2, 1, icond=always, simd=1", 7 },
		{ "fcmp_ballot r4, 1.0, 2.0, fcond=always, simd=1", 7 },
		{ "fadd r3, 3.5, 0.0\nconvert r4, r3, convert=f_to_u8, round=even", 4 },
		{ "fadd r3, -1.5, 0.0\nconvert r4, r3, convert=f_to_s8, round=even", 0xfe },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text = xasprintf("%s" STORE_R4, cases[i].text);

		run(rig, text, 3);
		assert_int_equal(rig->data[0], cases[i].result);
		free(text);
	}
}

/* The bytes are from Apple's compiler, in applegpu's issues 28 and 51. */
RIG_TEST(what_is_unknown_faults_by_name)
{
	assert_faults(rig, ".bytes 25412d0013d00000", MODEL_FAULT_UNIMPLEMENTED, "async_load");
	assert_faults(rig, "async_store dr2, r4", MODEL_FAULT_UNIMPLEMENTED, "async_store");
	assert_faults(rig, "stack_get_ptr r4", MODEL_FAULT_UNIMPLEMENTED, "stack_get_ptr");
	assert_faults(rig, "jmp_incomplete -2", MODEL_FAULT_UNIMPLEMENTED, "jmp_incomplete");
	assert_faults(rig, ".bytes 3a81c0222cc61200", MODEL_FAULT_UNIMPLEMENTED, "pow_fixup");
	assert_faults(rig, "unknown_to_integer r4, 13, r2", MODEL_FAULT_UNIMPLEMENTED,
		      "unknown_to_integer");
	assert_faults(rig, "unknown_to_float r4, r3l, r2", MODEL_FAULT_UNIMPLEMENTED,
		      "unknown_to_float");
	assert_faults(rig, "shuffle r4, r2, 1, shuffle=down, rotate=1", MODEL_FAULT_UNIMPLEMENTED,
		      "shuffle");
	assert_faults(rig, ".bytes 000000000000", MODEL_FAULT_BAD_INSTRUCTION, "no instruction");
}

/* Hashes of what each gave on x86-64. They say nothing of the hardware, only that hosts agree. */
static const struct {
	const char *text;
	uint32_t hash;
} hashed[] = {
	{ "fadd r4, r1, r2.neg", 0x323f6401 },
	{ "fmul r4, r1, r2", 0x58ddde15 },
	{ "fmul r4l, r1, r2.abs, saturate=1", 0x8cf9c5d0 },
	{ "ffma r4, r1, r2, r3", 0x03410d46 },
	{ "ffma r4l, r1h, r2, r3h", 0x336a2c09 },
	{ "hadd r4l, r1h, r2h", 0xf761d7e7 },
	{ "hfma r4l, r1h, r2h, r3h", 0x0485fc98 },
	{ "floor r4, r1", 0xcdf36e4d },
	{ "rint r4, r1", 0xfc794592 },
	{ "rcp r4, r1", 0xfbb84690 },
	{ "rsqrt r4, r1", 0x7cf6b300 },
	{ "log2 r4, r1", 0x00dbcf89 },
	{ "exp2 r4, r1", 0xd5d04088 },
	{ "sin_fold r4, r1", 0xa0568fa6 },
	{ "sin_ratio r4, r1", 0xe3fc1807 },
	{ "dfdx r4, r1", 0x0b4695f2 },
	{ "fcmpsel r4, r1, r2, r1, r2, fcond=min", 0xdb1e53fd },
	{ "convert r4, r1, convert=f_to_u32", 0x41319c9a },
	{ "convert r4, r1, convert=f_to_s16, round=even", 0x1cef78dc },
	{ "convert r4, r1, convert=u32_to_f, round=zero", 0x34f6f1c7 },
	{ "convert r4l, r1, convert=s32_to_f, round=even", 0x04bab8be },
	{ "reduce r4, r1, reduce=fmul", 0xb55a36d4 },
	{ "scan r4, r1, reduce=fmax, simd=1", 0x620514eb },
	{ "scan r4l, r1h, reduce=fadd, simd=1", 0x264f945c },
	{ "matrix_ffma r4, r1, r2, 0.0", 0x03767f0c },
	{ "matrix_hfma r4l, r1l, r2l, r3l", 0x1dbd7880 },
	{ "local_store r1, r6l, 0, format=srgba8, mask=15\nlocal_load r4, r6l, 0, format=i32, mask=1",
	  0x04ee251d },
	{ "local_store r1, r6l, 0, format=snorm16, mask=3\nlocal_load r4, r6l, 0, format=i32, mask=1",
	  0x827480df },
	{ "local_store r1, r6l, 0, format=rg11b10f, mask=7\nlocal_load r4, r6l, 0, format=i32, mask=1",
	  0x79c59036 },
	{ "local_store r1, r6l, 0, format=rgb9e5, mask=7\nlocal_load r4, r6l, 0, format=i32, mask=1",
	  0x84f6b2d4 },
	{ "local_store r1, r6l, 0, format=i32, mask=1\nlocal_load r4, r6l, 0, format=f16, mask=1",
	  0x1962beb8 },
};

/* Mostly zeros, subnormals, infinities, NaNs, and numbers whose products are nearly subnormal. */
static uint32_t awkward_float(uint64_t *seed)
{
	uint32_t any = test_random(seed), choice = test_random(seed);
	const uint32_t exponents[] = { 0, 1, 1, 126, 126, 120 + any % 16, 255, any % 256 };
	const uint32_t mantissas[] = { 0, 1, ~1u, any >> 8 };

	return (any & FLOAT_SIGN) | exponents[choice % 8] << FLOAT_MANTISSA_BITS |
	       (mantissas[choice / 8 % 4] & BIT_MASK(FLOAT_MANTISSA_BITS));
}

RIG_TEST(every_host_gives_the_same_bits)
{
	const unsigned threads = 2048;
	bool agrees = true;

	for (size_t n = 0; n < ARRAY_SIZE(hashed); n++) {
		char *text =
			xasprintf("get_sr r9, sr=global_x\nget_sr r6, sr=lane\n"
				  "iadd r6, 0, r6, shift=2\nmov_imm32 r4, 0\n"
				  "device_load r1, du0, r9, format=i32, mask=7, shift=2\nwait\n%s\n"
				  "device_store r4, du0, r9, format=i32, mask=1, shift=2",
				  hashed[n].text);
		uint64_t seed = 1;
		uint32_t hash = 0;

		for (unsigned i = 0; i < 4 * threads; i++)
			rig->data[i] = awkward_float(&seed);
		run(rig, text, threads);
		for (unsigned i = 0; i < 4 * threads; i += 4)
			hash = (hash ^ hash >> 15 ^ rig->data[i]) * 0x9e3779b1;
		if (hash != hashed[n].hash)
			print_error("%s gave the hash %#010x\n", hashed[n].text, hash);
		agrees &= hash == hashed[n].hash;
		free(text);
	}
	assert_true(agrees);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_unit_test(a_matrix_multiply_gives_the_bits_that_the_cpu_does),
		rig_unit_test(a_matrix_multiply_that_was_never_measured_faults),
		rig_unit_test(a_matrix_product_may_not_replace_a_factor),
		rig_unit_test(a_sum_across_lanes_is_a_tree),
		rig_unit_test(nested_calls_keep_the_callers_mask),
		rig_unit_test(an_indirect_call_takes_the_first_lanes_target),
		rig_unit_test(a_call_that_goes_astray_faults),
		rig_unit_test(the_checker_follows_calls),
		rig_unit_test(the_checker_follows_returns),
		rig_unit_test(the_checker_keeps_callers_apart),
		rig_unit_test(workgroup_memory_is_indexed_by_vectors),
		rig_unit_test(a_stack_shrinks),
		rig_unit_test(rare_conditions_and_conversions_run),
		rig_unit_test(what_is_unknown_faults_by_name),
		rig_unit_test(every_host_gives_the_same_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
