// SPDX-License-Identifier: MIT
/* The commands of a submit. */
#include "decode/walk.h"
#include "util/tree.h"

#define HELPER_FLAGS 3 /* the low bits of drm_asahi_helper_program.binary */
#define MAX_HEAP_SAMPLERS 1024

static void heading(struct walk *walk, const char *name)
{
	struct line line = { .name = name };

	if (walk_begin(walk, &line))
		walk_end(walk, &line);
}

static void tile_program(struct walk *walk, const char *name,
			 const struct drm_asahi_bg_eot *program)
{
	struct g13_shader_counts counts;
	struct g13_program_pointer pointer;

	if (!program->usc)
		return;
	(void)g13_shader_counts_unpack(&program->rsrc_spec, &counts);
	(void)g13_program_pointer_unpack(&program->usc, &pointer);
	walk_print(walk, (struct line){ .name = name }, &g13_shader_counts_layout,
		   &program->rsrc_spec);
	walk->depth++;
	walk_usc(walk, pointer.offset, counts.samplers);
	walk->depth--;
}

static void helper(struct walk *walk, const char *name,
		   const struct drm_asahi_helper_program *program)
{
	if (!program->binary)
		return;
	heading(walk, name);
	walk->depth++;
	walk_code(walk, program->binary & ~HELPER_FLAGS);
	walk->depth--;
}

static void sampler_heap(struct walk *walk, uint64_t address, unsigned count)
{
	struct stream_cursor heap = { &walk->reader, .at = address };

	if (!count)
		return;
	heading(walk, "sampler_heap");
	walk->depth++;
	if (count > MAX_HEAP_SAMPLERS)
		walk_problem(walk, address, "sampler", "a heap holds at most %d samplers, not %u",
			     MAX_HEAP_SAMPLERS, count);
	else
		while (count-- && walk_take(&heap, sampler))
			;
	walk->depth--;
}

static void work(struct walk *walk, unsigned index, const struct uapi_command *command)
{
	const struct drm_asahi_cmd_render *render = &command->work.render;
	const struct drm_asahi_cmd_compute *compute = &command->work.compute;

	uapi_foreach(field, command->type) {
		uint64_t value = uapi_get(field, &command->work);

		if (field->layout && value)
			walk_print(walk, (struct line){ .name = field->name }, field->layout,
				   &value);
	}

	if (command->header.cmd_type == DRM_ASAHI_CMD_COMPUTE) {
		walk_stream(walk, index, NULL, compute->cdm_ctrl_stream_base);
		sampler_heap(walk, compute->sampler_heap, compute->sampler_count);
		helper(walk, "helper", &compute->helper);
		return;
	}
	walk_stream(walk, index, render, render->vdm_ctrl_stream_base);
	tile_program(walk, "bg", &render->bg);
	tile_program(walk, "eot", &render->eot);
	tile_program(walk, "partial_bg", &render->partial_bg);
	tile_program(walk, "partial_eot", &render->partial_eot);
	sampler_heap(walk, render->sampler_heap, render->sampler_count);
	helper(walk, "vertex_helper", &render->vertex_helper);
	helper(walk, "fragment_helper", &render->fragment_helper);
}

static void commands(struct walk *walk)
{
	const struct decode_request *request = walk->request;
	struct uapi_command command;
	size_t at_B = 0;

	for (unsigned index = 0;
	     uapi_command_next(request->commands, request->size_B, &at_B, &command); index++) {
		const char *name = uapi_name_of(uapi_command_types, command.header.cmd_type);
		struct line line = { .name = name ?: "command",
				     .problem = name ? NULL : "its type is unknown" };

		if (!walk_begin(walk, &line))
			return;
		if (name)
			uapi_print_command(walk->printer, &command);
		else
			print_number(walk->printer, "cmd_type", VALUE_UINT,
				     command.header.cmd_type);
		walk_end(walk, &line);

		walk->depth++;
		if (command.type && request->detail != DECODE_ONLY_WORDS)
			work(walk, index, &command);
		walk->depth--;
	}

	struct line cut = { .name = "command", .problem = "it runs past the end of cmdbuf" };

	if (at_B != request->size_B && walk_begin(walk, &cut))
		walk_end(walk, &cut);
}

unsigned decode_submit(struct printer *printer, const struct decode_request *request)
{
	struct walk walk = walk_open(printer, request);

	walk.depth = 1;
	commands(&walk);
	tdestroy(walk.visits, free);
	return walk.problems;
}

char *decode_submit_text(const struct decode_request *request)
{
	char *text = NULL;
	size_t size_B;
	FILE *out = open_memstream(&text, &size_B);
	struct text_printer printer = text_printer(out);

	if (!out)
		out_of_memory();
	decode_submit(&printer.printer, request);
	fclose(out);
	return text;
}
