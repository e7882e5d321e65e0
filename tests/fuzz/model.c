// SPDX-License-Identifier: MIT
/* Runs one compute or render command. Each mapping is an allocation, so ASan guards its ends. */
#include "fuzz.h"
#include "model_input.h"
#include "observers/cost.h"
#include "observers/footprint.h"

#define TIMEOUT_MS 20

static const struct drm_asahi_params_global chip = {
	.gpu_generation = 13,
	.gpu_variant = 'G',
	.chip_id = 0x8103,
	.num_clusters_total = 1,
	.num_cores_per_cluster = 1,
	.core_masks = { 1 },
};

struct memory {
	struct model_mapping mappings[INPUT_MAX_MAPPINGS];
	unsigned count;
	uint8_t *spare_page;
};

static const struct model_mapping *find(const struct memory *memory, uint64_t address)
{
	for (const struct model_mapping *m = memory->mappings; m < memory->mappings + memory->count;
	     m++) {
		if (address - m->address < m->size_B)
			return m;
	}
	return NULL;
}

static bool translate(void *context, uint64_t address, struct model_mapping *mapping)
{
	const struct memory *memory = context;
	const struct model_mapping *found = find(memory, address);

	*mapping = found ? *found :
			   (struct model_mapping){ address - address % MODEL_PAGE_B, MODEL_PAGE_B,
						   memory->spare_page, true, true };
	return mapping->host;
}

static void place(struct memory *memory, const struct input_piece *piece, const uint8_t *bytes,
		  size_t size_B)
{
	uint64_t address = piece->address & BIT_MASK(40);
	const struct model_mapping *mapping = find(memory, address);

	if (!mapping && memory->count == INPUT_MAX_MAPPINGS)
		return;
	if (!mapping) {
		size_t mapped_B = (piece->extra_pages % INPUT_MAX_PAGES + 1) * (size_t)MODEL_PAGE_B;

		mapping = &memory->mappings[memory->count];
		memory->mappings[memory->count++] =
			(struct model_mapping){ address - address % MODEL_PAGE_B, mapped_B,
						xcalloc(mapped_B, 1), true,
						!(piece->read_only & 1) };
	}
	memcpy((uint8_t *)mapping->host + (address - mapping->address), bytes,
	       MIN(size_B, mapping->address + mapping->size_B - address));
}

static void read_pieces(struct memory *memory, const uint8_t *at, const uint8_t *end)
{
	for (struct input_piece piece; end - at >= (ptrdiff_t)sizeof(piece);) {
		memcpy(&piece, at, sizeof(piece));
		at += sizeof(piece);

		size_t size_B = MIN(piece.size_B, end - at);

		place(memory, &piece, at, size_B);
		at += size_B;
	}
}

static void ignore_cost(void *context UNUSED, const struct cost_command *command UNUSED)
{
}

static void ignore_work(void *context UNUSED, const struct model_work *work UNUSED)
{
}

static void ignore_text(void *context UNUSED, const char *text)
{
	fuzz_require(strlen(text) > 0);
}

static void check_finding(struct observer *observer UNUSED, const struct event *event)
{
	if (event->kind == EVENT_FINDING)
		ignore_text(NULL, model_fault_text(event->fault));
}

static void run(struct model *model, const struct model_job *job)
{
	struct model_fault fault;

	fuzz_require(model_run(model, job, &fault) ||
		     (fault.kind != MODEL_FAULT_NONE && model_fault_text(&fault)[0]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
	struct input_header header;
	struct memory memory = { 0 };

	if (size_B < sizeof(header))
		return 0;
	memcpy(&header, data, sizeof(header));
	read_pieces(&memory, data + sizeof(header), data + size_B);
	if (header.flags & INPUT_SPARE_PAGE)
		memory.spare_page = xcalloc(MODEL_PAGE_B, 1);

	struct model *model = model_create(1);
	struct footprint *footprint = footprint_create(NULL, !(header.flags & INPUT_RENDER));
	const struct rival first_run = { .footprint = footprint };
	const struct traced_threads traced = {
		!!(header.flags & INPUT_TRACE),
		{ { header.trace_stage % (MODEL_STAGE_HELPER + 1),
		    { header.trace_id[0], header.trace_id[1], header.trace_id[2] } } },
	};
	struct observer *checker = header.flags & INPUT_STRICT ? checker_create() : NULL;
	const struct cost_figures figures = cost_figures_for(&chip, NULL);
	struct model_job job = {
		.compute = header.flags & INPUT_RENDER ? NULL : &header.compute,
		.render = header.flags & INPUT_RENDER ? &header.render : NULL,
		.usc_exec_base = header.usc_exec_base,
		.memory = { .context = &memory, .translate = translate },
		.chip = header.flags & INPUT_CHIP ? &chip : NULL,
		.soft_faults = header.flags & INPUT_SOFT_FAULTS,

		.partial_render_primitives = header.partial_render_primitives,
		.timeout_ms = TIMEOUT_MS,
		.observers = { checker,
			       header.flags & INPUT_REPORT ? stats_create(ignore_work, NULL) : NULL,
			       header.flags & INPUT_REPORT ?
				       cost_create(&figures, ignore_cost, NULL) :
				       NULL,
			       header.flags & INPUT_REPORT ? envelope_create(ignore_text, NULL) :
							     NULL,
			       thread_trace_create(&traced, ignore_text, NULL),
			       observer_new(struct observer,
					    BIT(EVENT_FINDING) | BIT(EVENT_FRAGMENT), check_finding,
					    NULL) },
	};

	if (checker)
		checker_set_context(checker, &(struct race_context){ .footprint = footprint });
	run(model, &job);
	if (checker)
		checker_set_context(
			checker, &(struct race_context){ .rivals = &first_run, .rival_count = 1 });
	if (header.flags & INPUT_TWICE)
		run(model, &job);

	for (unsigned i = 0; i < MODEL_MAX_OBSERVERS; i++)
		observer_destroy(job.observers[i]);
	footprint_destroy(footprint);
	model_destroy(model);
	for (unsigned i = 0; i < memory.count; i++)
		free(memory.mappings[i].host);
	free(memory.spare_page);
	return 0;
}
