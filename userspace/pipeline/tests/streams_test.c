/* SPDX-License-Identifier: MIT */
/* Decodes what a tessellated draw submitted, as the GPU left it. */
#include "decode/uapi.h"
#include "pipeline/context.h"
#include "pipeline/tests/fixture.h"

#include "pipeline/tessellator_kernels.h"

struct decoder {
	struct fixture *f;
	unsigned submits;
	VEC(uint64_t) launched; /* code addresses */
	unsigned cdm_links, vdm_links, calls, returns;
	unsigned own_draws, called_draws, called_no_ops, called_indices;
	uint64_t call_target;
};

static const uint8_t *in_buffer(const struct gpu_buffer *buffer, uint64_t va, size_t size_B)
{
	bool inside = va >= buffer->va && va + size_B <= buffer->va + buffer->size_B;

	return inside ? (const uint8_t *)buffer->map + (va - buffer->va) : NULL;
}

static const uint8_t *memory(const struct decoder *d, uint64_t va, size_t size_B)
{
	const struct pipe_context *context = d->f->context;
	const struct cmd_pool *pools[] = { &context->data, &context->usc, &context->code };
	const uint8_t *map = in_buffer(context->heap_memory, va, size_B);

	for (unsigned i = 0; i < ARRAY_SIZE(pools); i++) {
		vec_foreach(slab, &pools[i]->slabs)
			map = map ?: in_buffer(*slab, va, size_B);
	}
	assert_non_null(map);
	return map;
}

#define take(d, va, name)                                                                          \
	({                                                                                         \
		struct g13_##name fields;                                                          \
		assert_true(                                                                       \
			g13_##name##_unpack(memory(d, va, g13_##name##_layout.size_B), &fields));  \
		(va) += g13_##name##_layout.size_B;                                                \
		fields;                                                                            \
	})

static uint64_t code_of(struct decoder *d, uint32_t pipeline)
{
	uint64_t usc_base = d->f->context->vm.usc_base, va = usc_base + pipeline;

	while (*memory(d, va, 1) == G13_USC_TAG_UNIFORM)
		take(d, va, usc_uniform);
	take(d, va, usc_shared);
	return usc_base + take(d, va, usc_shader).code;
}

static void decode_cdm(struct decoder *d, uint64_t va)
{
	/* Each batch puts its uniforms where the last one had its own. */
	assert_int_equal(take(d, va, cdm_barrier).flush, 0xfffff);
	for (;;) {
		uint64_t peek = va;

		switch (take(d, peek, cdm_header).block) {
		case G13_CDM_BLOCK_LAUNCH:
			vec_push(&d->launched, code_of(d, take(d, va, cdm_launch).pipeline));
			va += G13_CDM_SIZE_SIZE_B + G13_CDM_SIZE_SIZE_B;
			assert_int_equal(take(d, va, cdm_barrier).flush, 0xfffff);
			break;
		case G13_CDM_BLOCK_LINK:
			peek = va;
			va = take(d, peek, cdm_link).target;
			d->cdm_links++;
			break;
		default:
			take(d, va, cdm_terminate);
			return;
		}
	}
}

static void decode_draw(struct decoder *d, uint64_t *va, bool is_called)
{
	struct g13_vdm_index_list list = take(d, *va, vdm_index_list);
	uint32_t words[5];

	assert_true(list.has_buffer && list.has_count && list.has_instances && list.has_start &&
		    list.has_buffer_size);
	assert_int_equal(list.index_size, G13_INDEX_SIZE_U16);
	memcpy(words, memory(d, *va, sizeof(words)), sizeof(words));
	*va += sizeof(words);
	assert_non_null(in_buffer(d->f->context->heap_memory,
				  (uint64_t)list.buffer_high << 32 | words[0],
				  words[1] * sizeof(uint16_t)));
	*(is_called ? &d->called_draws : &d->own_draws) += 1;
	d->called_indices += words[1];
}

static void decode_vdm(struct decoder *d, uint64_t va)
{
	for (uint64_t return_to = 0;;) {
		uint64_t peek = va;
		struct g13_vdm_header header = take(d, peek, vdm_header);

		memory(d, va, CMD_READ_AHEAD_B);
		if (header.block == G13_VDM_BLOCK_PPP_STATE) {
			take(d, va, vdm_ppp_state);
		} else if (header.block == G13_VDM_BLOCK_STATE) {
			va += ALIGN_UP(1 + __builtin_popcount(header.payload), 2) *
			      sizeof(uint32_t);
		} else if (header.block == G13_VDM_BLOCK_INDEX_LIST) {
			decode_draw(d, &va, return_to);
		} else if (header.block == G13_VDM_BLOCK_LINK) {
			struct g13_vdm_link link = take(d, va, vdm_link);

			assert_false(return_to);
			return_to = link.with_return ? va : 0;
			*(link.with_return ? &d->calls : &d->vdm_links) += 1;
			va = d->call_target = link.target;
		} else if (header.block != G13_VDM_BLOCK_BARRIER) {
			take(d, va, vdm_terminate);
			return;
		} else if (take(d, va, vdm_barrier).returns) {
			va = return_to;
			return_to = 0;
			d->returns++;
		} else {
			d->called_no_ops += return_to != 0;
		}
	}
}

static void decode(void *data, const struct gpu_commands *commands)
{
	struct decoder *d = data;
	struct uapi_command command;

	d->submits++;
	for (size_t at_B = 0;
	     uapi_command_next(commands->bytes.items, commands->bytes.count, &at_B, &command);) {
		if (command.header.cmd_type == DRM_ASAHI_CMD_COMPUTE)
			decode_cdm(d, command.work.compute.cdm_ctrl_stream_base);
		if (command.header.cmd_type == DRM_ASAHI_CMD_RENDER) {
			assert_int_equal(command.header.cdm_barrier, 1);
			decode_vdm(d, command.work.render.vdm_ctrl_stream_base);
		}
	}
}

static void decoder_begin(struct decoder *d, unsigned cells, float level)
{
	*d = (struct decoder){ 0 };
	d->f = grid_create((struct pipe_options){ .on_finished = decode, .data = d }, cells, level);
	assert_ok(d->f,
		  pipe_clear(d->f->context, &d->f->target, (float[4]){ 0 }, NULL, &d->f->error));
}

TEST(the_gpu_writes_the_draws_that_the_cpu_calls)
{
	struct decoder d;

	decoder_begin(&d, 4, 4);
	fixture_uniform(d.f, "skipped", 3);
	fixture_draw(d.f, grid_patches(3 + 10));

	/* Before the submit, the first call's target holds nothing but the Return. */
	const struct pipe_context *context = d.f->context;
	const uint32_t *heap = context->heap_memory->map;
	unsigned written = 0;

	for (size_t i = 0; i < (size_t)context->heap.used * HEAP_UNIT_B / sizeof(*heap); i++)
		written += heap[i] != 0;
	assert_int_equal(written, 1);

	grid_check(d.f, 4, 10);
	assert_int_equal(d.submits, 1);
	assert_int_equal(d.launched.count, 2);
	assert_int_equal(d.launched.items[0],
			 d.f->state.program->variants.items[0]->control.code->va);
	assert_null(d.f->state.program->variants.items[0]->unmerged_vertex.code);
	assert_memory_equal(memory(&d, d.launched.items[1], tess_draw_quads_kernel.size_B),
			    tess_draw_quads_kernel.code, tess_draw_quads_kernel.size_B);

	assert_int_equal(d.calls, 1);
	assert_non_null(in_buffer(context->heap_memory, d.call_target, (size_t)13 * TESS_SLOT_B));
	assert_int_equal(d.own_draws, 0);
	assert_int_equal(d.called_draws, 10);
	assert_int_equal(d.called_indices, 5 * 3 * (32 + 38));
	assert_int_equal(d.called_no_ops, 3 * TESS_SLOT_B / G13_VDM_BARRIER_SIZE_B);
	assert_int_equal(d.returns, 1);
	fixture_destroy(d.f);
	vec_free(&d.launched);
}

TEST(small_patches_share_an_index_list)
{
	struct decoder d;

	/* Every other patch is large enough to share its pattern at level 3, and none at 2. */
	for (unsigned level = 2; level <= 3; level++) {
		decoder_begin(&d, 8, level);
		fixture_uniform(d.f, "skipped", 3);
		fixture_draw(d.f, grid_patches(3 + 40));
		grid_check(d.f, 8, 40);
		assert_int_equal(d.called_draws, level == 2 ? 2 : 40);
		assert_int_equal(d.called_indices, 20 * 3 * (level == 2 ? 8 + 10 : 18 + 22));
		fixture_destroy(d.f);
		vec_free(&d.launched);
	}
}

TEST(patterns_that_are_not_shared_join_and_equal_ones_are_instances)
{
	/*
	 * Neighbours differ in one level, unless that is clamped to 64. A list stays in its
	 * workgroup. With the three that are skipped, five patches have a SIMD group each.
	 */
	static const struct {
		unsigned level, patches, lists;
	} cases[] = { { 4, 2, 1 }, { 4, 5, 1 }, { 4, 6, 6 }, { 20, 2, 2 }, { 64, 34, 2 } };
	struct decoder d;

	for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
		decoder_begin(&d, 8, cases[i].level);
		fixture_uniform(d.f, "skipped", 3);
		fixture_draw(d.f, grid_patches(3 + cases[i].patches));
		grid_check(d.f, 8, cases[i].patches);
		assert_int_equal(d.called_draws, cases[i].lists);
		fixture_destroy(d.f);
		vec_free(&d.launched);
	}
}

TEST(a_pass_that_blends_is_guarded_only_if_the_heap_may_fill)
{
	struct decoder d;

	/* The heap holds about 990 of the largest patch. */
	for (unsigned patches = 900; patches <= 1100; patches += 200) {
		d = (struct decoder){ 0 };
		d.f = grid_create((struct pipe_options){ .on_finished = decode, .data = &d }, 8, 1);
		fixture_uniform(d.f, "skipped", patches - 10);
		fixture_draw(d.f, grid_patches(patches));
		grid_check(d.f, 8, 10);
		assert_int_equal(d.launched.count, patches == 900 ? 2 : 3);
		fixture_destroy(d.f);
		vec_free(&d.launched);
	}
}

TEST(many_draws_run_through_linked_chunks)
{
	enum {
		DRAWS = 1000
	};
	struct decoder d;

	decoder_begin(&d, 32, 2);
	for (unsigned i = 0; i < DRAWS; i++) {
		struct pipe_draw draw = grid_patches(1);

		draw.first = i;
		fixture_draw(d.f, draw);
	}
	grid_check(d.f, 32, DRAWS);
	assert_int_equal(d.submits, 1);
	assert_int_equal(d.launched.count, 2 * DRAWS);
	assert_int_equal(d.returns, DRAWS);
	assert_true(d.cdm_links > 1 && d.vdm_links > 1);
	fixture_destroy(d.f);
	vec_free(&d.launched);
}

static uint8_t *control_code(const char *vertices, size_t *size_B)
{
	char *text = xasprintf(
		"layout(vertices = 2) out; void main() { gl_TessLevelOuter[0] = %s * 0.5; }",
		vertices);
	const char *sources[IR_STAGE_COUNT] = { "void main() {}", text,
						"layout(isolines) in; void main() {}" };
	struct fixture *f = fixture_create((struct pipe_options){ 0 }, sources);

	f->state.patch_vertices = 7;
	fixture_draw(f, grid_patches(0));

	const struct hardware_shader *control = &f->state.program->variants.items[0]->control;
	uint8_t *code = memcpy(xcalloc(1, control->code->size_B), control->code->map,
			       control->code->size_B);

	assert_int_equal(control->pushes.count, 0);
	*size_B = control->code->size_B;
	fixture_destroy(f);
	free(text);
	return code;
}

TEST(a_known_system_value_compiles_as_its_constant_does)
{
	size_t sysval_B, constant_B;
	uint8_t *sysval = control_code("gl_PatchVerticesIn", &sysval_B),
		*constant = control_code("7", &constant_B);

	assert_int_equal(sysval_B, constant_B);
	assert_memory_equal(sysval, constant, constant_B);
	free(sysval);
	free(constant);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_gpu_writes_the_draws_that_the_cpu_calls),
		cmocka_unit_test(a_known_system_value_compiles_as_its_constant_does),
		cmocka_unit_test(small_patches_share_an_index_list),
		cmocka_unit_test(patterns_that_are_not_shared_join_and_equal_ones_are_instances),
		cmocka_unit_test(a_pass_that_blends_is_guarded_only_if_the_heap_may_fill),
		cmocka_unit_test(many_draws_run_through_linked_chunks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
