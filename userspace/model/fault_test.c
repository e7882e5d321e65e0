// SPDX-License-Identifier: MIT
/* Each way that a job can go wrong ends in a fault that says where. */
#include <pthread.h>
#include <sched.h>

#include "isa/isa.h"
#include "model/test_rig.h"

#define SPIN "top: jmp_any distance=top"
#define LOAD_FROM_NOWHERE                                                                          \
	"mov_imm32 r2, 0x1230\nmov_imm32 r3, 0x55\ndevice_load r4, dr2, 1, format=i32, mask=1\nwait\n"

RIG_TEST(a_bad_address_is_named_with_its_pc_and_stream_word)
{
	assert_false(rig_compute(rig, LOAD_FROM_NOWHERE, 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_UNMAPPED,
			 "read of 0x5500001234 (shader load); at PC 0x1");
	rig_assert_fault(rig, MODEL_FAULT_UNMAPPED, "(device_load r4, dr2, 1,");
	rig_assert_fault(rig, MODEL_FAULT_UNMAPPED, "in CDM word 0x00001012 at 0x100008000");
	assert_int_equal(rig->fault.address, 0x5500001234);
	assert_false(rig->fault.write);

	assert_true(rig_compute(rig, "", 1, 1));
}

RIG_TEST(soft_faults_load_zero)
{
	rig->job.soft_faults = true;
	rig->data[0] = 1;
	assert_true(rig_compute(rig,
				LOAD_FROM_NOWHERE "device_store r4, dr2, 0, format=i32, mask=1\n"
						  "device_store r4, du0, 0, format=i32, mask=1",
				1, 1));
	assert_int_equal(rig->data[0], 0);
}

RIG_TEST(a_read_only_page_is_not_written)
{
	rig->pages[0].read_only = true;
	assert_false(rig_compute(
		rig, "mov_imm32 r4, 7\ndevice_store r4, du0, 0, format=i32, mask=1", 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_PERMISSION, "write of 0x100000000");
	assert_int_equal(rig->data[0], 0);
}

RIG_TEST(unknown_instructions_fault_when_reached)
{
	uint32_t shader = rig_shader(rig, "wait\nwait", NULL);
	uint8_t *code = rig->memory + rig->used_B - 64;

	code[2] = code[3] = 0xff;
	rig_launch(rig, shader, 1, 1);
	assert_false(rig_run_compute(rig));
	rig_assert_fault(rig, MODEL_FAULT_BAD_INSTRUCTION, "no instruction starts with ffff8800");
	assert_int_equal(rig->fault.pc, rig_address(rig, code + 2));

	assert_false(rig_compute(rig, "stack_get_ptr r1", 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_UNIMPLEMENTED, "the instruction stack_get_ptr");
	assert_false(rig_compute(rig, "jmp_any distance=3", 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_BAD_INSTRUCTION, "the target is no instruction");
}

RIG_TEST(the_checker_finds_a_missing_wait)
{
	const char *early =
		"device_load r2, du0, 0, format=i32, mask=3, slot=1\nwait\niadd r4, r3h, 1";

	assert_false(rig_compute(rig, early, 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_RULE, "r3h is read before its wait on slot 1");
	assert_false(rig_compute(rig, "device_load r2, du0, 0, format=i32, mask=1\nmov_imm32 r2, 0",
				 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_RULE, "r2l is overwritten before its wait");
	assert_false(rig_compute(rig, "mov_imm32 r16, 0", 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_RULE, "34 register halves are used, but 32 are declared");

	rig_stop_checking(rig);
	assert_true(rig_compute(rig, early, 1, 1));
}

RIG_TEST(endless_shaders_and_streams_time_out)
{
	rig->job.timeout_ms = 20;
	assert_false(rig_compute(rig, SPIN, 1000, 32));
	rig_assert_fault(rig, MODEL_FAULT_TIMEOUT, "did not end in 20 ms; at PC");

	rig_stop_checking(rig); /* or it would see the cycle */
	cmd_push(&rig->cursor, cdm_link, .target = rig_address(rig, rig->stream));
	assert_false(rig_run_compute(rig));
	rig_assert_fault(rig, MODEL_FAULT_TIMEOUT, "in CDM word 0x20000001");
}

struct event_log {
	struct observer observer;
	enum event_kind kinds[16];
	unsigned count;
};

static void log_event(struct observer *observer, const struct event *event)
{
	struct event_log *log = (struct event_log *)observer;

	log->kinds[log->count++ % ARRAY_SIZE(log->kinds)] = event->kind;
}

RIG_TEST(an_observer_gets_its_events_in_order_and_a_fault_is_a_record)
{
	const enum event_kind wanted[] = { EVENT_JOB_BEGIN,       EVENT_BLOCK,
					   EVENT_LAUNCH,          EVENT_INSTRUCTION,
					   EVENT_INSTRUCTION_END, EVENT_INSTRUCTION,
					   EVENT_ACCESS,          EVENT_FAULT,
					   EVENT_JOB_END };
	struct event_log log = { .observer.notify = log_event };
	const struct model_fault *fault = &rig->fault;

	for (unsigned i = 0; i < ARRAY_SIZE(wanted); i++)
		log.observer.events |= BIT(wanted[i]);
	rig->job.observers[0] = &log.observer;
	rig->pages[rig_page(rig, rig->data) + 1].read_only = true;
	assert_false(rig_compute(
		rig, "mov_imm32 r1, 4097\ndevice_store r1, du0, r1, format=i32, mask=1", 3, 3));
	assert_int_equal(log.count, ARRAY_SIZE(wanted));
	assert_memory_equal(log.kinds, wanted, sizeof(wanted));

	assert_int_equal(fault->kind, MODEL_FAULT_PERMISSION);
	assert_string_equal(fault->access, "shader store");
	assert_int_equal(fault->address, rig_address(rig, &rig->data[4097]));
	assert_int_equal(fault->nearest.address, rig_address(rig, &rig->data[4096]));
	assert_int_equal(fault->instruction.op, ISA_OP_DEVICE_STORE);
	assert_int_equal(fault->active_lanes, 7);
	assert_int_equal(fault->site.address, rig_address(rig, rig->stream));
	assert_int_equal(rig->work_count, 0);
}

RIG_TEST(a_job_can_be_cancelled)
{
	atomic_bool cancel = true;

	rig->job.cancel = &cancel;
	assert_false(rig_compute(rig, SPIN, 1, 1));
	rig_assert_fault(rig, MODEL_FAULT_CANCELLED, "cancelled");
}

static void *revoke_once_written(void *argument)
{
	struct rig *rig = argument;

	while (!__atomic_load_n(rig->data, __ATOMIC_SEQ_CST))
		sched_yield();
	rig->pages[0].absent = true;
	rig->epoch++;
	return NULL;
}

RIG_TEST(a_page_can_be_revoked_mid_job)
{
	pthread_t thread;

	rig->job.timeout_ms = 60000;
	pthread_create(&thread, NULL, revoke_once_written, rig);
	assert_false(rig_compute(rig,
				 "mov_imm32 r1, 1\ntop: device_atomic _, r1, du0, 0, atomic=or\n"
				 "jmp_any distance=top",
				 1, 1));
	pthread_join(thread, NULL);
	rig_assert_fault(rig, MODEL_FAULT_UNMAPPED, "0x100000000");
}

RIG_TEST(bad_streams_name_their_word)
{
	cmd_push(&rig->cursor, cdm_return);
	assert_false(rig_run_compute(rig));
	rig_assert_fault(rig, MODEL_FAULT_BAD_WORD, "a Return outside a call");

	cmd_push(&rig->cursor, cdm_link, .target = rig_address(rig, rig->stream),
		 .with_return = true);
	assert_false(rig_run_compute(rig));
	rig_assert_fault(rig, MODEL_FAULT_UNIMPLEMENTED, "a nested call");

	cmd_push(&rig->cursor, cdm_link, .target = 0x4000);
	assert_false(rig_run_compute(rig));
	rig_assert_fault(
		rig, MODEL_FAULT_UNMAPPED,
		"read of 0x4000 (control stream); no mapping within 16 MiB; in CDM word 0x2");

	assert_false(rig_compute(rig, "", 2000, 2000));
	rig_assert_fault(rig, MODEL_FAULT_BAD_WORD, "a workgroup of 2000 x 1 x 1");
}

/* Programs of random valid instructions may fault, but nothing else. */
RIG_TEST(random_programs_do_no_harm)
{
	uint32_t shader = rig_shader(rig, "", NULL);
	uint8_t *code = rig->memory + rig->used_B - 64;
	uint64_t seed = 1;
	unsigned ended = 0;

	rig_alloc(rig, 256);
	rig_use_one_thread(rig);
	rig_stop_checking(rig);
	rig->job.soft_faults = true;
	rig->job.timeout_ms = 5;
	for (unsigned round = 0; round < 20000; round++) {
		unsigned used_B = 0;

		for (unsigned n = 0; n < 3;) {
			uint64_t word[2] = { test_random(&seed), test_random(&seed) };
			struct isa_instr instr;

			word[0] &= test_random(&seed) | 0xffff;
			word[1] &= test_random(&seed);

			unsigned size_B = isa_decode(word, sizeof(word), &instr);

			memcpy(code + used_B, word, size_B);
			used_B += size_B;
			n += size_B > 0;
		}
		isa_encode(&(struct isa_instr){ .op = ISA_OP_STOP }, code + used_B);
		rig_launch(rig, shader, 40, 40);
		ended += rig_run_compute(rig);
	}
	assert_in_range(ended, 1000, 19000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_unit_test(a_bad_address_is_named_with_its_pc_and_stream_word),
		rig_unit_test(soft_faults_load_zero),
		rig_unit_test(a_read_only_page_is_not_written),
		rig_unit_test(unknown_instructions_fault_when_reached),
		rig_unit_test(the_checker_finds_a_missing_wait),
		rig_unit_test(endless_shaders_and_streams_time_out),
		rig_unit_test(an_observer_gets_its_events_in_order_and_a_fault_is_a_record),
		rig_unit_test(a_job_can_be_cancelled),
		rig_unit_test(a_page_can_be_revoked_mid_job),
		rig_unit_test(bad_streams_name_their_word),
		rig_unit_test(random_programs_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
