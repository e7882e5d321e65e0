// SPDX-License-Identifier: MIT
/* A fault's record as one line: the cause, and then the place from the inside out. */
#include <inttypes.h>
#include <stdlib.h>

#include "model/fault.h"
#include "streams/streams.h"
#include "util/alloc.h"

static const char *const kind_names[] = {
	[MODEL_FAULT_NONE] = "no fault",
	[MODEL_FAULT_UNMAPPED] = "unmapped address",
	[MODEL_FAULT_PERMISSION] = "no permission",
	[MODEL_FAULT_BAD_WORD] = "bad control word",
	[MODEL_FAULT_BAD_INSTRUCTION] = "bad instruction",
	[MODEL_FAULT_UNIMPLEMENTED] = "not implemented",
	[MODEL_FAULT_RULE] = "broken rule",
	[MODEL_FAULT_TIMEOUT] = "timeout",
	[MODEL_FAULT_CANCELLED] = "cancelled",
};

const char *model_fault_name(const struct model_fault *fault)
{
	return fault->rule ?: kind_names[fault->kind];
}

static void print_layout(FILE *out, const struct g13_layout *layout, const void *packed)
{
	fputs(" (", out);
	g13_print(out, layout, packed);
	fseek(out, -1, SEEK_CUR); /* over its newline */
	fputc(')', out);
}

static void print_cause(FILE *out, const struct model_fault *fault)
{
	char problem[200] = "";

	if (fault->access)
		fprintf(out, "%s of 0x%" PRIx64 " (%s)", fault->write ? "write" : "read",
			fault->address, fault->access);
	if (fault->layout)
		g13_explain(fault->layout, fault->packed, problem, sizeof(problem));
	fprintf(out, "%s%s", fault->detail, problem);

	/* A stream's own word is decoded with the site. */
	if (!fault->layout || (fault->has_address && fault->address == fault->site.address))
		return;
	if (fault->has_address)
		fprintf(out, " at %#" PRIx64, fault->address);
	print_layout(out, fault->layout, fault->packed);
}

static void print_thread(FILE *out, const struct model_fault *fault)
{
	enum model_stage stage = fault->thread.stage;
	const uint32_t *id = fault->thread.id;

	if (stage == MODEL_STAGE_HELPER || stage == MODEL_STAGE_PRESHADER)
		fputs(stage == MODEL_STAGE_HELPER ? "; the helper program" : "; the preshader",
		      out);
	else if (fault->lane == NO_LANE)
		fprintf(out, "; lanes 0x%08x, from ", fault->active_lanes);
	else
		fprintf(out, "; lane %u, ", fault->lane);

	if (stage == MODEL_STAGE_COMPUTE)
		fprintf(out, "thread %u,%u,%u", id[0], id[1], id[2]);
	else if (stage == MODEL_STAGE_VERTEX)
		fprintf(out, "vertex %u of instance %u", id[0], id[1]);
	else if (stage == MODEL_STAGE_FRAGMENT || stage == MODEL_STAGE_TILE)
		fprintf(out, "%s %u,%u of layer %u",
			stage == MODEL_STAGE_TILE ? "tile at" : "pixel", id[0], id[1], id[2]);
}

static void print_nearest(FILE *out, const struct model_fault *fault)
{
	const struct model_mapping *near = &fault->nearest;
	int64_t from_start = fault->address - near->address, from_end = from_start - near->size_B;

	if (fault->was_unbound)
		fputs("; it was unbound while this submit was in flight", out);
	if (!near->size_B) {
		fprintf(out, "; no mapping within %d MiB", MODEL_NEAREST_MIB);
		return;
	}
	fprintf(out, "; %#" PRIx64 " bytes %s the %smapping %#" PRIx64 "-%#" PRIx64,
		from_end >= 0 ? from_end : labs(from_start),
		from_end >= 0   ? "past" :
		from_start >= 0 ? "into" :
				  "before",
		near->writable ? "" :
		near->readable ? "read-only " :
				 "unreadable ",
		near->address, near->address + near->size_B);
}

static void print_site(FILE *out, const struct model_fault *fault)
{
	const struct model_site *site = &fault->site;
	const struct g13_layout *layout = stream_block_layout(fault->is_compute, site->word);
	uint32_t packed[G13_LAYOUT_MAX_B / sizeof(uint32_t)] = { site->word, fault->second_word };

	fprintf(out, "; in %s word 0x%08x at %#" PRIx64, fault->is_compute ? "CDM" : "VDM",
		site->word, site->address);
	if (layout)
		print_layout(out, layout, packed);

	fprintf(out, "; path: start %#" PRIx64, fault->stream_start);
	if (site->path.outer_link)
		fprintf(out, " > link at %#" PRIx64, site->path.outer_link);
	if (site->path.call)
		fprintf(out, " > call at %#" PRIx64, site->path.call);
	if (site->path.inner_link)
		fprintf(out, " > link at %#" PRIx64, site->path.inner_link);
}

const char *model_fault_format(const struct model_fault *fault, const char *heading,
			       char text[MODEL_FAULT_TEXT_B])
{
	FILE *out = fmemopen(memset(text, 0, MODEL_FAULT_TEXT_B), MODEL_FAULT_TEXT_B - 1, "w");
	char instruction[ISA_MAX_TEXT];

	if (!out)
		out_of_memory();
	fprintf(out, "%s%s%s: ", heading ?: kind_names[fault->kind], fault->rule ? " " : "",
		fault->rule ?: "");
	print_cause(out, fault);
	if (*fault->other)
		fprintf(out, "; the other party is %s", fault->other);
	if (fault->has_pc)
		fprintf(out, "; at PC %#" PRIx64, fault->pc);
	if (fault->has_instruction)
		fprintf(out, " (%s)", isa_print(&fault->instruction, instruction));
	if (fault->has_thread)
		print_thread(out, fault);
	if (fault->subject)
		fprintf(out, "; for %s", fault->subject);
	if (fault->has_address)
		print_nearest(out, fault);
	if (fault->site.address)
		print_site(out, fault);
	if (fault->job_name)
		fprintf(out, "; %s", fault->job_name);
	fclose(out);
	return text;
}
