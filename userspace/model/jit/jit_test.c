// SPDX-License-Identifier: MIT
/* Compiled shaders: that they are the interpreter's equals, and that nobody notices the compiler.
 */
#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/jit/jit.h"
#include "model/jit/test_pair.h"
#include "util/alloc.h"
#include "util/float_formats.h"

#define PROGRAMS 100
#define STORE_R4 "\nget_sr r9, sr=global_x\ndevice_store r4, du0, r9, format=i32, mask=1"
#define ENDLESS "top: iadd r4, r4, 1\njmp_any distance=top"

TEST(random_programs_give_the_interpreters_results)
{
	uint64_t seed = strtoull(getenv("AGXKIT_SEED") ?: "1", NULL, 10), choices[48];
	struct pair *pair = pair_create();
	unsigned ended = 0;

	for (unsigned n = 0; n < PROGRAMS; n++) {
		for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
			choices[i] = test_random(&seed);
		assert_true(pair_agrees(pair, (uint8_t *)choices, sizeof(choices) >> n % 3));
		assert_non_null(pair->compiled.program->native);
		assert_null(pair->interpreted.program->native);
		ended += !pair->compiled.rig->fault.kind ||
			 pair->compiled.rig->fault.kind == MODEL_FAULT_RULE;
	}
	assert_in_range(ended, PROGRAMS * 3 / 4, PROGRAMS);
	pair_destroy(pair);
}

/* The generator leaves out what fails, so a mistake in it would only make the test above weaker. */
RIG_TEST(random_programs_have_every_instruction)
{
	static const enum isa_op ranges[][2] = {
		{ ISA_OP_MOV_IMM16, ISA_OP_RET },
		{ ISA_OP_ICMP_BALLOT, ISA_OP_DEVICE_ATOMIC },
		{ ISA_OP_LOCAL_LOAD, ISA_OP_STACK_ADJUST },
		{ ISA_OP_ITER, ISA_OP_IMAGE_STORE },
	};
	bool is_used[ISA_OP_COUNT] = { false };
	uint64_t seed = 1, choices[48];

	rig_stop_checking(rig);
	for (unsigned n = 0; n < 200; n++) {
		for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
			choices[i] = test_random(&seed);
		rig_use_one_thread(rig);

		char *text =
			random_program(&(struct choices){ (uint8_t *)choices,
							  (uint8_t *)choices + sizeof(choices) },
				       &(struct launch){ n % 2, 64, .workgroup = 64 }, rig);
		struct isa_instr isa;
		struct error error;
		size_t size_B;
		uint8_t *code = isa_assemble("shader", text, &size_B, &error);

		for (size_t at = 0; at < size_B; is_used[isa.op] = true)
			at += isa_decode(code + at, size_B - at, &isa);
		free(code);
		free(text);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		for (enum isa_op op = ranges[i][0]; op <= ranges[i][1]; op++)
			if (!is_used[op])
				fail_msg("no program has %s", isa_op_name(op));
}

/* Keeps the job's last program, and counts its events. */
struct spy {
	struct observer observer;
	const struct program *program;
	unsigned counts[EVENT_KINDS];
	const struct insn *to_watch;
};

static void notify_spy(struct observer *observer, const struct event *event)
{
	struct spy *spy = (struct spy *)observer;

	__atomic_fetch_add(&spy->counts[event->kind], 1, __ATOMIC_RELAXED);
	if (event->kind == EVENT_PROGRAM)
		spy->program = event->program;
	if (event->kind == EVENT_PROGRAM && spy->to_watch)
		insn_watch(spy->to_watch, 0);
}

static void begin(struct rig *rig, struct spy *spy, enum model_jit mode)
{
	*spy = (struct spy){ .observer = { BIT(EVENT_PROGRAM) | BIT(EVENT_WATCH) |
						   BIT(EVENT_LONG_LOOP),
					   notify_spy, NULL } };
	rig->job.observers[0] = &spy->observer;
	model_use_compiler(rig->model, JIT_PROGRAM, mode);
}

static void run(struct rig *rig, uint32_t shader, unsigned threads)
{
	rig_launch(rig, shader, threads, 32);
	if (!rig_run_compute(rig))
		fail_msg("%s", model_fault_text(&rig->fault));
}

RIG_TEST(a_condition_on_uniforms_alone_compiles)
{
	struct spy spy;

	begin(rig, &spy, MODEL_JIT_ALWAYS);
	run(rig,
	    rig_shader(rig,
		       "if_fcmp u2h, -0.1875, fcond=ge, nest=1\n"
		       "else_fcmp -8.0, u0.neg, fcond=max, nest=1",
		       NULL),
	    32);
	assert_non_null(spy.program->native);
}

/* A handler that agxkit-jit cannot follow is still right, so only this would notice. */
RIG_TEST(common_instructions_are_not_calls)
{
	static const char *const lines[] = {
		"mov_imm16 r0l, 0",
		"get_sr r1, sr=global_x\nget_sr r1, sr=lane\nget_sr r1, sr=workgroup_y",
		"iadd r4, r1l.sx, u2, shift=2",
		"imad dr6, r1, r2, r3",
		"bfeil r4, r1, r2, r3, width=8",
		"bitop r4h, r1l, r2l, logic=xor",
		"find_msb r4, r1",
		"convert r4, r1, convert=f_to_s32",
		"convert r4, r1, convert=u32_to_f, round=even",
		"fadd r4, r1.abs, r2l, saturate=1",
		"fmul r4l, r1, 0.5",
		"ffma r4, r1, u1.neg, r2",
		"hfma r4l, r1l, r2l, r3l",
		"floor r4, r1\nrcp r4, r4\nrsqrt r4, r4\nrsqrt_finite r4, r4",
		"log2 r4, r1\nexp2 r4, r4\nsin_fold r4, r4\nsin_ratio r4, r4",
		"fcmpsel r4, r1, r2, r1, r2, fcond=min",
		"if_fcmp r1, r2, fcond=lt, nest=1\nelse_icmp r1, 0, icond=eq, nest=1\npop_exec nest=1",
		"wait",
	};
	struct spy spy;

	begin(rig, &spy, MODEL_JIT_ALWAYS);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		run(rig, rig_shader(rig, lines[i], NULL), 1);
		if (jit_call_count(spy.program) != 1)
			fail_msg("more than the stop is called in: %s", lines[i]);
	}
}

/* LLVM would fold each of these, as if subnormals were not flushed. */
RIG_TEST(subnormals_are_flushed_even_if_llvm_knows_an_operand)
{
	static const struct {
		const char *text;
		uint32_t r4;
	} cases[] = {
		{ "fmul r4, r1, 1.0", 0 },
		{ "fadd r4, r1, -0.0", 0 },
		{ "bitop r2, r1, r1, logic=xor\nfadd r4, r1, r2.neg", 0 },
		{ "mov_imm32 r2, 0x00800000\nfmul r4, r2, 0.5", 0 },
		{ "mov_imm32 r2, 1\nfcmpsel r4, r2, 0.0, 7, 9, fcond=eq", 7 },
		{ "mov_imm32 r2, 0x3f800000\nfcmpsel r4, r1, r2, r1, r2, fcond=lt", 1 },
	};
	struct spy spy;

	begin(rig, &spy, MODEL_JIT_ALWAYS);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text = xasprintf("get_sr r1, sr=global_x\n%s" STORE_R4, cases[i].text);

		run(rig, rig_shader(rig, text, NULL), 2);
		if (rig->data[1] != cases[i].r4)
			fail_msg("%s gave %#x", text, rig->data[1]);
		free(text);
	}
}

/* 2^-126 is reached exactly in lane 20, and by rounding up in lane 21, which the G13 flushes. */
RIG_TEST(a_block_can_be_left_to_the_interpreter_halfway)
{
	uint32_t shader = rig_shader(rig,
				     "mov_imm16 r0l, 0\nget_sr r9, sr=global_x\n"
				     "device_load r2, du0, r9, format=i32, mask=3, shift=1\nwait\n"
				     "if_icmp r9, 3, icond=ne, nest=1\n"
				     "fmul r2, r2, r3\niadd r2, r2, 1\n"
				     "if_icmp r9, 4, icond=ne, nest=1\n"
				     "device_store r2, du0, r9, format=i32, mask=1, shift=1",
				     NULL);
	struct spy spy;

	for (unsigned i = 0; i < 2 * 32; i++)
		rig->data[i] = float_bits(2);
	memcpy(&rig->data[40], (uint32_t[]){ 0x00800000, 0x3f800000, 0x00800001, 0x3f7ffffe }, 16);
	begin(rig, &spy, MODEL_JIT_ALWAYS);
	run(rig, shader, 32);
	for (unsigned i = 0; i < 32; i++)
		assert_int_equal(rig->data[2 * i], i == 3 || i == 4 ? float_bits(2) :
						   i == 20          ? 0x00800001 :
						   i == 21          ? 1 :
								      float_bits(4) + 1);
	assert_int_equal(rig->work->instructions, 10);
	assert_int_equal(rig->work->active_lanes, 5 * 32 + 3 * 31 + 2 * 30);
}

/* Compiled code has the host's instructions for these. */
RIG_TEST(every_half_converts_as_in_the_interpreter)
{
	struct spy spy;

	/* Each half is widened, and it and the floats around the next tie are narrowed. */
	uint32_t shader =
		rig_shader(rig,
			   "get_sr r9, sr=global_x\ndevice_load r1, du0, r9, format=i32, mask=1\n"
			   "wait\nfadd r2, r1l, -0.0\niadd r3, r2, r1h\nfadd r4l, r3, -0.0\n"
			   "bitop r2, r2, r4l, logic=xor\n"
			   "device_store r2, du0, r9, format=i32, mask=1",
			   NULL);

	begin(rig, &spy, MODEL_JIT_ALWAYS);
	for (uint32_t first = 0, count = 8192; first < 4 << 16; first += count) {
		uint32_t step = (uint32_t[]){ 0, 0xfff, 0x1000, 0x1001 }[first >> 16];

		for (uint32_t i = 0; i < count; i++)
			rig->data[i] = step << 16 | (uint16_t)(first + i);
		run(rig, shader, count);
		for (uint32_t i = 0; i < count; i++) {
			uint32_t wide = float_result(half_to_float((uint16_t)(first + i)));

			assert_int_equal(rig->data[i],
					 wide ^ float_to_half(bits_float(wide + step)));
		}
	}
}

RIG_TEST(a_compiled_loop_times_out)
{
	struct spy spy;

	begin(rig, &spy, MODEL_JIT_ALWAYS);

	/* The time may run out while it is being compiled. */
	uint32_t shader = rig_shader(rig, ENDLESS, NULL);

	rig->job.timeout_ms = 20;
	while (!spy.counts[EVENT_LONG_LOOP]) {
		rig_launch(rig, shader, 1, 1);
		assert_false(rig_run_compute(rig));
		rig_assert_fault(rig, MODEL_FAULT_TIMEOUT, "did not end in 20 ms");
	}
	assert_non_null(spy.program->native);
	assert_int_equal(rig->fault.instruction.op, ISA_OP_JMP_ANY);
}

static void cancel_job(struct observer *observer UNUSED, const struct event *event)
{
	*(atomic_bool *)event->worker->job->cancel = true;
}

RIG_TEST(a_compiled_loop_can_be_cancelled)
{
	atomic_bool cancel = false;
	struct spy spy;

	begin(rig, &spy, MODEL_JIT_ALWAYS);
	rig->job.cancel = &cancel;
	rig->job.observers[2] = &(struct observer){ BIT(EVENT_LONG_LOOP), cancel_job, NULL };
	assert_false(rig_compute(rig, ENDLESS, 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_CANCELLED, "jmp_any");
	assert_non_null(spy.program->native);
}

RIG_TEST(watching_an_instruction_replaces_the_code)
{
	uint32_t shader = rig_shader(rig, "iadd r4, r4, 1", NULL);
	struct spy spy;

	begin(rig, &spy, MODEL_JIT_ALWAYS);
	run(rig, shader, 1);
	spy.to_watch = spy.program->insns;
	run(rig, shader, 1);
	assert_int_equal(spy.counts[EVENT_WATCH], 1);
	assert_int_equal(jit_call_count(spy.program), 2);
}

static unsigned count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	unsigned count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

/* Each thread counts to 10,000. */
static uint32_t hot_shader(struct rig *rig)
{
	return rig_shader(rig,
			  "mov_imm16 r0l, 0\nmov_imm32 r4, 0\nmov_imm32 r5, 10000\n"
			  "top: iadd r4, r4, 1\nwhile_icmp r4, r5, icond=ult, nest=1\n"
			  "jmp_any distance=top\npop_exec nest=1" STORE_R4,
			  NULL);
}

RIG_TEST(only_a_hot_program_is_compiled)
{
	uint32_t shader = hot_shader(rig);
	struct spy spy;

	begin(rig, &spy, MODEL_JIT_HOT);
	run(rig, shader, 32);
	assert_null(spy.program->compiled);
	while (!spy.program->native) {
		rig->data[100] = 0;
		run(rig, shader, 1024);
		assert_int_equal(rig->data[100], 10000);
	}
}

RIG_TEST(the_program_sees_no_descriptor_and_no_child)
{
	unsigned descriptors = count_descriptors();
	sigset_t signals;
	struct spy spy;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	begin(rig, &spy, MODEL_JIT_ALWAYS);
	run(rig, hot_shader(rig), 1);
	assert_int_equal(count_descriptors(), descriptors);

	/* qemu-user cannot hide a child. */
	bool is_hidden = waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD;

	assert_int_equal(is_hidden, !getenv("QEMU_LD_PREFIX"));
	assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), 0);
	rig_use_one_thread(rig);
	assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
	sigpending(&signals);
	assert_int_equal(sigismember(&signals, SIGCHLD), !is_hidden);
}

RIG_TEST(a_broken_compiler_matters_only_if_code_is_demanded)
{
	static const char *const compilers[][2] = {
		{ "/nonexistent", "/nonexistent: No such file or directory" },
		{ "/bin/false", "/bin/false: it ended without an answer" },
	};
	uint32_t shader = hot_shader(rig);

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		rig_use_one_thread(rig);
		model_use_compiler(rig->model, compilers[i][0], MODEL_JIT_HOT);
		run(rig, shader, 4096);
		assert_int_equal(rig->data[4095], 10000);

		rig_use_one_thread(rig);
		model_use_compiler(rig->model, compilers[i][0], MODEL_JIT_ALWAYS);
		rig_launch(rig, shader, 1, 1);
		assert_false(rig_run_compute(rig));
		rig_assert_fault(rig, MODEL_FAULT_UNIMPLEMENTED, compilers[i][1]);
	}
}

static const char *write_compiler(const char *script)
{
	static char path[64];
	int fd = memfd_create("compiler", 0);

	dprintf(fd, "#!/bin/sh\n%s\n", script);
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), fd);
	return path;
}

RIG_TEST(a_compiler_that_hangs_holds_nothing_up)
{
	uint32_t shader = hot_shader(rig);
	const char *compiler = write_compiler("exec sleep 100000");

	model_use_compiler(rig->model, compiler, MODEL_JIT_HOT);
	run(rig, shader, 4096);
	while (waitpid(-1, NULL, WNOHANG | __WALL) < 0)
		sched_yield();
	rig_use_one_thread(rig);
	assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);

	model_use_compiler(rig->model, compiler, MODEL_JIT_ALWAYS);
	rig->job.timeout_ms = 20;
	rig_launch(rig, shader, 1, 1);
	assert_false(rig_run_compute(rig));
	rig_assert_fault(rig, MODEL_FAULT_TIMEOUT, "did not end in 20 ms");
}

/* The second claims a page of code, and sends one byte of it. */
RIG_TEST(a_compiler_that_crashes_gives_no_code)
{
	static const char *const scripts[] = {
		"kill -KILL $$",
		"printf '\\1\\0\\0\\0\\0\\20\\0\\0\\0\\0\\0\\0x'; kill -KILL $$",
	};
	uint32_t shader = hot_shader(rig);

	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		rig_use_one_thread(rig);
		model_use_compiler(rig->model, write_compiler(scripts[i]), MODEL_JIT_ALWAYS);
		rig_launch(rig, shader, 1, 1);
		assert_false(rig_run_compute(rig));
		rig_assert_fault(rig, MODEL_FAULT_UNIMPLEMENTED, "it ended without an answer");
	}
}

/* Between two shaders, it closes its descriptors, and forks a child that ends. */
RIG_TEST(the_program_cannot_disturb_the_compiler)
{
	struct spy spy;

	begin(rig, &spy, MODEL_JIT_ALWAYS);
	signal(SIGCHLD, SIG_IGN);
	run(rig, rig_shader(rig, "iadd r4, r4, 1", NULL), 1);
	closefrom(STDERR_FILENO + 1);
	if (!fork())
		_exit(EXIT_SUCCESS);
	run(rig, hot_shader(rig), 1);
	assert_int_equal(rig->data[0], 10000);
	rig_use_one_thread(rig);
	while (wait(NULL) > 0)
		;
	signal(SIGCHLD, SIG_DFL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_unit_test(the_program_sees_no_descriptor_and_no_child),
		rig_unit_test(a_condition_on_uniforms_alone_compiles),
		rig_unit_test(common_instructions_are_not_calls),
		rig_unit_test(subnormals_are_flushed_even_if_llvm_knows_an_operand),
		rig_unit_test(a_block_can_be_left_to_the_interpreter_halfway),
		rig_unit_test(every_half_converts_as_in_the_interpreter),
		rig_unit_test(a_compiled_loop_times_out),
		rig_unit_test(a_compiled_loop_can_be_cancelled),
		rig_unit_test(watching_an_instruction_replaces_the_code),
		rig_unit_test(only_a_hot_program_is_compiled),
		rig_unit_test(a_broken_compiler_matters_only_if_code_is_demanded),
		rig_unit_test(a_compiler_that_hangs_holds_nothing_up),
		rig_unit_test(a_compiler_that_crashes_gives_no_code),
		rig_unit_test(the_program_cannot_disturb_the_compiler),
		rig_unit_test(random_programs_have_every_instruction),
		cmocka_unit_test(random_programs_give_the_interpreters_results),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
