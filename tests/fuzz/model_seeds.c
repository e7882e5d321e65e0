// SPDX-License-Identifier: MIT
/*
 * Usage: model-seeds FOLDER SCRIPT...
 * Runs scripts in a small window, and writes each command with the pages that it touches as an
 * input of the model target.
 */
#include <stdio.h>

#include "decode/uapi.h"
#include "model_input.h"
#include "pipeline/context.h"
#include "script/script.h"
#include "util/file.h"

#define WINDOW_PX 24
#define MAX_SEED_B (24 << 10)

/* A shorter run of zeros costs less than a new piece. */
#define GAP_B (2 * sizeof(struct input_piece))

struct seeder {
	const char *folder;
	unsigned seed_count;
	struct pipe_context *context;
	struct page {
		uint64_t address;
		uint8_t bytes[MODEL_PAGE_B];
	} pages[INPUT_MAX_MAPPINGS];
	unsigned page_count;
	VEC(uint8_t) seed;
};

static bool translate(void *context, uint64_t address, struct model_mapping *mapping)
{
	struct seeder *seeder = context;
	struct page *page = seeder->pages;

	address -= address % MODEL_PAGE_B;
	while (page < seeder->pages + seeder->page_count && page->address != address)
		page++;
	if (page == seeder->pages + seeder->page_count) {
		if (seeder->page_count == INPUT_MAX_MAPPINGS)
			return false;
		memset(page->bytes, 0, MODEL_PAGE_B);
		if (!gpu_vm_read(&seeder->context->vm, address, page->bytes, MODEL_PAGE_B))
			return false;
		page->address = address;
		seeder->page_count++;
	}
	*mapping = (struct model_mapping){ address, MODEL_PAGE_B, page->bytes, true, true };
	return true;
}

static void append(struct seeder *seeder, const void *bytes, size_t size_B)
{
	memcpy(vec_reserve(&seeder->seed, seeder->seed.count + size_B) + seeder->seed.count, bytes,
	       size_B);
	seeder->seed.count += size_B;
}

static void append_page(struct seeder *seeder, const struct page *page)
{
	struct input_piece piece = { .address = page->address };

	append(seeder, &piece, sizeof(piece));
	for (size_t start = 0, end; start < MODEL_PAGE_B; start = end) {
		end = start + 1;
		if (!page->bytes[start])
			continue;
		for (size_t at = end; at < MIN(end + GAP_B, MODEL_PAGE_B); at++)
			end = page->bytes[at] ? at + 1 : end;
		piece = (struct input_piece){ .address = page->address + start,
					      .size_B = end - start };
		append(seeder, &piece, sizeof(piece));
		append(seeder, page->bytes + start, end - start);
	}
}

static void write_seed(struct seeder *seeder, struct input_header *header)
{
	struct model *model = model_create(1);
	struct model_job job = {
		.compute = header->flags & INPUT_RENDER ? NULL : &header->compute,
		.render = header->flags & INPUT_RENDER ? &header->render : NULL,
		.usc_exec_base = header->usc_exec_base,
		.memory = { .context = seeder, .translate = translate },
		.observers = { checker_create() }, /* which reads the partial-render programs too */
	};
	struct model_fault fault;
	struct error error;

	seeder->page_count = seeder->seed.count = 0;

	bool fits = model_run(model, &job, &fault);

	model_destroy(model);
	observer_destroy(job.observers[0]);
	header->flags |= seeder->seed_count % 2 ? INPUT_STRICT : 0;
	append(seeder, header, sizeof(*header));
	for (unsigned i = 0; i < seeder->page_count; i++)
		append_page(seeder, &seeder->pages[i]);
	if (!fits || seeder->seed.count > MAX_SEED_B)
		return;

	char *path = xasprintf("%s/%u", seeder->folder, seeder->seed_count++);

	if (!file_replace(path, seeder->seed.items, seeder->seed.count, &error))
		fprintf(stderr, "%s\n", error.text);
	free(path);
}

static void take_commands(void *data, const struct gpu_commands *commands)
{
	struct seeder *seeder = data;
	struct uapi_command command;

	for (size_t at_B = 0;
	     uapi_command_next(commands->bytes.items, commands->bytes.count, &at_B, &command);) {
		struct input_header header = { .usc_exec_base = seeder->context->vm.usc_base };

		if (!command.type)
			continue;
		header.flags = command.header.cmd_type == DRM_ASAHI_CMD_RENDER ? INPUT_RENDER : 0;
		memcpy(&header.render, &command.work, sizeof(command.work));
		write_seed(seeder, &header);
	}
}

/* Probes may fail in the small window, or fall outside it, which is no matter. */
static bool run_script(struct seeder *seeder, const struct gpu_device *device, const char *path,
		       struct error *error)
{
	struct pipe_options options = { .on_finished = take_commands, .data = seeder };
	struct script_result result = { 0 };
	struct script script;
	bool ok = script_read(&script, path, error) &&
		  (seeder->context = pipe_context_create(device, &options, error));

	if (ok) {
		script.width_px = script.height_px = WINDOW_PX;
		script_run(&script, seeder->context, &(struct script_options){ 0 }, &result, error);
		pipe_context_destroy(seeder->context);
	}
	script_result_free(&result);
	script_free(&script);
	return ok;
}

int main(int argc, char **argv)
{
	static struct seeder seeder;
	struct gpu_device device;
	struct error error;
	bool ok = gpu_device_open(&device, NULL, &error);

	seeder.folder = argv[1];
	for (int i = 2; ok && i < argc; i++)
		ok = run_script(&seeder, &device, argv[i], &error);
	if (!ok)
		fprintf(stderr, "%s\n", error.text);
	return !ok;
}
