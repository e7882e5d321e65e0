// SPDX-License-Identifier: MIT
/* The helper program, and the checks that depend on the chip. */
#include <stdlib.h>

#include "isa/isa.h"
#include "model/test_rig.h"
#include "shared/vagx_chip.h"

#define ATOMIC "mov_imm32 r1, 1\ndevice_atomic _, r1, du0, 0, atomic=add, coherent="

/* A cluster with a core missing, and one with a single core. */
static const struct drm_asahi_params_global two_clusters = {
	.num_clusters_total = 2,
	.num_cores_per_cluster = 3,
	.core_masks = { 0x5, 0x2 },
};

/* Grants one stack of one block, whose word is entry `core` of its argument. */
static const char helper[] = "get_sr r2, sr=helper_arg_lo\nget_sr r3, sr=helper_arg_hi\n"
			     "get_sr r1, sr=core\n"
			     "device_load r4, dr2, r1, format=i32, mask=1\nwait\n"
			     "doorbell 32\nstack_map r4, 0\ndoorbell 48\n"
			     "doorbell 32\ndoorbell 49\n"
			     "doorbell 32\n%s\ndoorbell 48\n"
			     "doorbell 32\nstop\ntrap";

static void be_chip(struct rig *rig, enum vagx_chip_index index)
{
	static struct drm_asahi_params_global params;

	vagx_fill_params(&params, index, false);
	rig->job.chip = &params;
}

static bool run(struct rig *rig, struct drm_asahi_cmd_compute command)
{
	struct model_job job = rig->job;

	cmd_push(&rig->cursor, cdm_terminate);
	command.cdm_ctrl_stream_base = rig_address(rig, rig->stream);
	if (!command.cdm_ctrl_stream_end)
		command.cdm_ctrl_stream_end = rig_address(rig, rig->cursor);
	rig->cursor = rig->stream;
	job.compute = &command;
	return model_run(rig->model, &job, &rig->fault);
}

static bool run_shader(struct rig *rig, const char *text, struct drm_asahi_helper_program fields)
{
	cmd_push(&rig->cursor, cdm_launch, .pipeline = rig_shader(rig, text, NULL));
	if (vagx_chip_has(vagx_chip_find(rig->job.chip), VAGX_LONG_LAUNCH))
		cmd_push(&rig->cursor, cdm_launch_g14x);
	cmd_push(&rig->cursor, cdm_size, 1, 1, 1);
	cmd_push(&rig->cursor, cdm_size, 1, 1, 1);
	return run(rig, (struct drm_asahi_cmd_compute){ .helper = fields });
}

/* Each core that exists gets 1 KiB in the last page, which is 8 words for each lane. */
static struct drm_asahi_helper_program set_up_helper(struct rig *rig, const char *release)
{
	char text[sizeof(helper) + 32];
	struct error error;
	size_t size_B;

	snprintf(text, sizeof(text), helper, release);

	uint8_t *code = isa_assemble("helper", text, &size_B, &error);
	void *placed = memcpy(rig_alloc(rig, size_B), code, size_B);

	foreach_bit(core, BIT(0) | BIT(2) | BIT(5))
		g13_pack(&rig->data[core], stack_block, .size_mask = 1,
			 .address =
				 RIG_BASE + (RIG_PAGES - 1) * (uint64_t)MODEL_PAGE_B + core * 1024);
	free(code);
	rig->job.chip = &two_clusters;
	return (struct drm_asahi_helper_program){
		.binary = (rig_address(rig, placed) - RIG_BASE) | 1,
		.data = rig_address(rig, rig->data),
	};
}

RIG_TEST(a_stack_must_fit_what_the_helper_gives)
{
	struct drm_asahi_helper_program fields = set_up_helper(rig, "stack_unmap r4, 0");

	assert_true(run_shader(rig, "stack_adjust 8", fields));
	assert_false(run_shader(rig, "stack_adjust 9", fields));
	rig_assert_fault(rig, MODEL_FAULT_RULE, "36 bytes a lane, but the helper program gives 32");
	assert_false(run_shader(rig, "stack_adjust 1", (struct drm_asahi_helper_program){ 0 }));
	rig_assert_fault(rig, MODEL_FAULT_RULE, "no helper program");
}

RIG_TEST(every_core_needs_blocks_of_its_own)
{
	struct drm_asahi_helper_program fields = set_up_helper(rig, "stack_unmap r4, 0");
	const struct {
		uint32_t word;
		enum model_fault_kind kind;
		const char *text;
	} cases[] = {
		{ 0, MODEL_FAULT_BAD_WORD, "core 5 grants a stack whose first block is 0" },
		{ rig->data[2], MODEL_FAULT_BAD_WORD, "to two stacks at once" },
		{ rig->data[2] | 2, MODEL_FAULT_BAD_WORD, "not aligned to its 4096 bytes" },
		{ 1, MODEL_FAULT_UNMAPPED, "stack block" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		rig->data[5] = cases[i].word;
		assert_false(run_shader(rig, "", fields));
		rig_assert_fault(rig, cases[i].kind, cases[i].text);
	}
}

RIG_TEST(the_helper_must_keep_to_the_protocol)
{
	assert_false(run_shader(rig, "", set_up_helper(rig, "")));
	rig_assert_fault(rig, MODEL_FAULT_BAD_WORD, "does not take a stack back");
	assert_false(run_shader(rig, "", set_up_helper(rig, "stop")));
	rig_assert_fault(rig, MODEL_FAULT_BAD_WORD, "does not answer request 1");
	assert_false(run_shader(rig, "doorbell 32", (struct drm_asahi_helper_program){ 0 }));
	rig_assert_fault(rig, MODEL_FAULT_UNIMPLEMENTED, "outside a helper program");
}

/* Mesa's rule, from agx_device.c. */
RIG_TEST(atomics_must_suit_the_generation_and_dies)
{
	const struct drm_asahi_helper_program none = { 0 };

	for (unsigned i = 0; i < VAGX_CHIP_COUNT; i++) {
		const struct vagx_chip *chip = &vagx_chips[i];
		bool needs_3 = (chip->generation == 13 && chip->clusters > 1) || chip->dies > 1;

		be_chip(rig, i);
		assert_true(run_shader(rig, needs_3 ? ATOMIC "3" : ATOMIC "1", none));
		assert_false(run_shader(rig, needs_3 ? ATOMIC "1" : ATOMIC "3", none));
		rig_assert_fault(rig, MODEL_FAULT_RULE,
				 needs_3 ? "needs coherent=3" : "needs coherent=1");
	}
}

RIG_TEST(a_coherent_subtraction_is_another_operation_on_an_m2_max)
{
	const char *subtract =
		"mov_imm32 r1, 1\ndevice_atomic _, r1, du0, 0, atomic=sub, coherent=3";
	const struct drm_asahi_helper_program none = { 0 };

	rig_stop_checking(rig);
	be_chip(rig, VAGX_G13C);
	assert_true(run_shader(rig, subtract, none));
	be_chip(rig, VAGX_G14C);
	assert_false(run_shader(rig, subtract, none));
	rig_assert_fault(rig, MODEL_FAULT_UNIMPLEMENTED, "sum of floats");
}

static bool run_launch(struct rig *rig, enum g13_cdm_mode mode, bool is_long)
{
	static const uint32_t ones[] = { 1, 1, 1, 1, 1, 1 };
	void *sizes = memcpy(rig_alloc(rig, sizeof(ones)), ones, sizeof(ones));

	cmd_push(&rig->cursor, cdm_launch, .pipeline = rig_shader(rig, "", NULL), .mode = mode);
	if (is_long) {
		cmd_push_word(&rig->cursor, 0);
		cmd_push_word(&rig->cursor, 0x40000000);
	}
	if (mode == G13_CDM_MODE_DIRECT)
		cmd_push(&rig->cursor, cdm_size, 1, 1, 1);
	else
		cmd_push(&rig->cursor, cdm_indirect, .address = rig_address(rig, sizes));
	if (mode != G13_CDM_MODE_INDIRECT_LOCAL)
		cmd_push(&rig->cursor, cdm_size, 1, 1, 1);
	return run(rig, (struct drm_asahi_cmd_compute){ 0 });
}

RIG_TEST(a_launch_in_another_chip_s_form_is_named)
{
	for (unsigned i = 0; i < VAGX_CHIP_COUNT; i++) {
		bool is_long = vagx_chips[i].generation == 14 && vagx_chips[i].clusters > 1;

		be_chip(rig, i);
		for (unsigned mode = 0; mode <= G13_CDM_MODE_INDIRECT_LOCAL; mode++) {
			assert_true(run_launch(rig, mode, is_long));
			assert_false(run_launch(rig, mode, !is_long));
			rig_assert_fault(rig, MODEL_FAULT_BAD_WORD,
					 is_long ? "form of a G13 or G14G" : "form of a G14S");
			rig_assert_fault(rig, MODEL_FAULT_BAD_WORD, vagx_chips[i].gpu);
		}
	}
}

RIG_TEST(a_stream_ends_where_its_first_piece_does)
{
	uint64_t start = rig_address(rig, rig->stream);
	uint8_t *second = rig_alloc(rig, G13_CDM_TERMINATE_SIZE_B);
	const uint64_t ends[] = { start + G13_CDM_LINK_SIZE_B, start - 4,
				  rig_address(rig, second) + G13_CDM_TERMINATE_SIZE_B };

	be_chip(rig, VAGX_G13G);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		cmd_push(&rig->cursor, cdm_link, .target = rig_address(rig, second));
		rig->cursor = second;
		assert_int_equal(
			run(rig, (struct drm_asahi_cmd_compute){ .cdm_ctrl_stream_end = ends[i] }),
			i == 0);
		if (i)
			rig_assert_fault(rig, MODEL_FAULT_RULE, "cdm_ctrl_stream_end");
	}
}

RIG_TEST(a_workgroup_s_registers_must_fit_on_a_core)
{
	/* Rows of Mesa's table. */
	static const struct {
		unsigned halves, threads;
	} most[] = { { 112, 896 }, { 128, 832 }, { 160, 640 }, { 208, 512 }, { 256, 384 } };
	uint32_t shader = rig_shader(rig, "", NULL);

	for (size_t i = 0; i < ARRAY_SIZE(most); i++) {
		g13_pack(rig->memory + shader + G13_USC_UNIFORM_SIZE_B + G13_USC_SHARED_SIZE_B +
				 G13_USC_SHADER_SIZE_B,
			 usc_registers, .register_halves = most[i].halves);
		rig_launch(rig, shader, 1, most[i].threads);
		assert_true(rig_run_compute(rig));
		rig_launch(rig, shader, 1, most[i].threads + 1);
		assert_false(rig_run_compute(rig));
		rig_assert_fault(rig, MODEL_FAULT_RULE, "does not fit on a core");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_unit_test(a_stack_must_fit_what_the_helper_gives),
		rig_unit_test(every_core_needs_blocks_of_its_own),
		rig_unit_test(the_helper_must_keep_to_the_protocol),
		rig_unit_test(atomics_must_suit_the_generation_and_dies),
		rig_unit_test(a_coherent_subtraction_is_another_operation_on_an_m2_max),
		rig_unit_test(a_launch_in_another_chip_s_form_is_named),
		rig_unit_test(a_stream_ends_where_its_first_piece_does),
		rig_unit_test(a_workgroup_s_registers_must_fit_on_a_core),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
