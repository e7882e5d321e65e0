// SPDX-License-Identifier: MIT
#include "model/test_rig.h"

#include "isa/isa.h"
#include "util/alloc.h"

#define STREAM_B 1024
#define USC_ALIGNMENT_B 64

static bool translate(void *context, uint64_t address, struct model_mapping *mapping)
{
	struct rig *rig = context;
	uint64_t page = (address - RIG_BASE) / MODEL_PAGE_B;

	if (page >= RIG_PAGES || rig->pages[page].absent)
		return false;
	*mapping = (struct model_mapping){ RIG_BASE + page * MODEL_PAGE_B, MODEL_PAGE_B,
					   rig->memory + page * MODEL_PAGE_B, true,
					   !rig->pages[page].read_only };
	return true;
}

static void keep_work(void *context, const struct model_work *work)
{
	struct rig *rig = context;

	rig->work[rig->work_count++ % ARRAY_SIZE(rig->work)] = *work;
}

int rig_set_up(void **state)
{
	struct rig *rig = *state = xcalloc(1, sizeof(*rig));

	rig->model = model_create(3);
	rig->memory = xcalloc(RIG_PAGES, MODEL_PAGE_B);
	rig->checker = checker_create();
	rig->stats = stats_create(keep_work, rig);
	rig->job = (struct model_job){
		.usc_exec_base = RIG_BASE,
		.memory = { .context = rig, .translate = translate, .epoch = &rig->epoch },
		.observers = { rig->checker, rig->stats },
	};
	rig->data = rig_alloc(rig, 2 * MODEL_PAGE_B);
	rig->cursor = rig->stream = rig_alloc(rig, STREAM_B);
	return 0;
}

int rig_tear_down(void **state)
{
	struct rig *rig = *state;

	model_destroy(rig->model);
	observer_destroy(rig->checker);
	observer_destroy(rig->stats);
	free(rig->memory);
	free(rig);
	return 0;
}

void rig_use_one_thread(struct rig *rig)
{
	model_destroy(rig->model);
	rig->model = model_create(1);
}

void *rig_alloc(struct rig *rig, size_t size_B)
{
	void *memory = rig->memory + rig->used_B;

	rig->used_B += ALIGN_UP(size_B, USC_ALIGNMENT_B);
	assert_true(rig->used_B <= RIG_PAGES * MODEL_PAGE_B);
	return memory;
}

uint64_t rig_address(const struct rig *rig, const void *host)
{
	return RIG_BASE + ((const uint8_t *)host - rig->memory);
}

unsigned rig_page(const struct rig *rig, const void *host)
{
	return (rig_address(rig, host) - RIG_BASE) / MODEL_PAGE_B;
}

uint32_t rig_shader(struct rig *rig, const char *assembly, const void *texture)
{
	char *text = xasprintf("%s\nstop\ntrap", assembly);
	struct error error;
	size_t size_B;
	uint8_t *code = isa_assemble("shader", text, &size_B, &error);

	if (!code)
		fail_msg("%s", error.text);

	uint8_t *words = rig_alloc(rig, USC_ALIGNMENT_B), *cursor = words;
	uint64_t *uniforms = rig_alloc(rig, sizeof(*uniforms));
	void *placed = memcpy(rig_alloc(rig, size_B), code, size_B);

	*uniforms = rig_address(rig, rig->data);
	cmd_push(&cursor, usc_uniform, .size_halves = rig->state.uniform_halves ?: 4,
		 .address = rig_address(rig, rig->state.uniforms ?: uniforms));
	if (texture || rig->state.textures)
		cmd_push(&cursor, usc_texture, .count = texture ? 1 : rig->state.texture_count,
			 .address = rig_address(rig, texture ?: rig->state.textures));
	cmd_push(&cursor, usc_shared, .enable = true, .layout = G13_SHARED_LAYOUT_NO_TILE,
		 .samples = 1, .size_B = 4096);
	cmd_push(&cursor, usc_shader, .code = rig_address(rig, placed) - RIG_BASE);
	cmd_push(&cursor, usc_registers, .register_halves = rig->state.register_halves ?: 32,
		 .spill_bucket = 1);
	cmd_push(&cursor, usc_no_preshader);
	free(code);
	free(text);
	return rig_address(rig, words) - RIG_BASE;
}

void rig_launch(struct rig *rig, uint32_t shader, unsigned threads, unsigned workgroup)
{
	cmd_push(&rig->cursor, cdm_launch, .pipeline = shader);
	cmd_push(&rig->cursor, cdm_size, threads, 1, 1);
	cmd_push(&rig->cursor, cdm_size, workgroup, 1, 1);
}

bool rig_run_compute(struct rig *rig)
{
	struct drm_asahi_cmd_compute command = { .cdm_ctrl_stream_base =
							 rig_address(rig, rig->stream) };
	struct model_job job = rig->job;

	cmd_push(&rig->cursor, cdm_terminate);
	rig->cursor = rig->stream;
	rig->work_count = 0;
	job.compute = &command;
	return model_run(rig->model, &job, &rig->fault);
}

bool rig_compute(struct rig *rig, const char *assembly, unsigned threads, unsigned workgroup)
{
	rig_launch(rig, rig_shader(rig, assembly, NULL), threads, workgroup);
	return rig_run_compute(rig);
}

void rig_assert_fault(const struct rig *rig, enum model_fault_kind kind, const char *text)
{
	if (rig->fault.kind != kind || !strstr(model_fault_text(&rig->fault), text))
		fail_msg("wanted '%s', got '%s'", text, model_fault_text(&rig->fault));
}
