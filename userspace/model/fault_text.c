// SPDX-License-Identifier: MIT
#include "model/fault_text.h"

#include <inttypes.h>

#include "observers/check/check.h"

#define NEAREST_MIB 16

static void print_thread(FILE *out, const struct worker *worker)
{
	const struct check *check = worker->check;
	const struct wave *wave = check->wave;
	unsigned lane = check->lane;

	if (wave->preshaded || wave->helper) {
		fputs(wave->helper ? "; the helper program" : "; the preshader", out);
		return;
	}
	if (check->lane == NO_LANE) {
		lane = __builtin_ctz(wave->active ?: wave->present ?: 1);
		fprintf(out, "; lanes 0x%08x, from ", wave->active);
	} else {
		fprintf(out, "; lane %u, ", lane);
	}

	uint32_t x = wave->global[0][lane], y = wave->global[1][lane];

	if (worker->job->compute)
		fprintf(out, "thread %u,%u,%u", x, y, wave->global[2][lane]);
	else if (wave->vertices)
		fprintf(out, "vertex %u of instance %u", check->vertex_ids[lane],
			check->instance_id);
	else
		fprintf(out, "%s %u,%u of layer %u", wave->quads ? "pixel" : "tile at", x, y,
			wave->group[2]);
}

static void print_mapping(FILE *out, const char *relation, const struct model_mapping *mapping)
{
	fprintf(out, " %s the %smapping %#" PRIx64 "-%#" PRIx64, relation,
		mapping->writable ? "" :
		mapping->readable ? "read-only " :
				    "unreadable ",
		mapping->address, mapping->address + mapping->size_B);
}

static void print_nearest(FILE *out, const struct model_memory *memory, uint64_t address)
{
	struct model_mapping mapping;

	if (memory->translate(memory->context, address, &mapping)) {
		fprintf(out, "; %#" PRIx64 " bytes", address - mapping.address);
		print_mapping(out, "into", &mapping);
		return;
	}
	if (memory->was_unbound && memory->was_unbound(memory->context, address))
		fputs("; it was unbound while this submit was in flight", out);

	for (uint64_t step_B = MODEL_PAGE_B / 2; step_B <= NEAREST_MIB << 20;
	     step_B += MODEL_PAGE_B) {
		if (memory->translate(memory->context, address - step_B, &mapping)) {
			fprintf(out, "; %#" PRIx64 " bytes",
				address - mapping.address - mapping.size_B);
			print_mapping(out, "past", &mapping);
			return;
		}
		if (memory->translate(memory->context, address + step_B, &mapping)) {
			fprintf(out, "; %#" PRIx64 " bytes", mapping.address - address);
			print_mapping(out, "before", &mapping);
			return;
		}
	}
	fprintf(out, "; no mapping within %d MiB", NEAREST_MIB);
}

/* It bypasses the TLB, whose misses the checker watches. */
static uint32_t peek_word(const struct model_memory *memory, uint64_t address)
{
	struct model_mapping mapping;
	uint32_t word = 0;

	if (memory->translate(memory->context, address, &mapping) && mapping.readable)
		memcpy(&word, (uint8_t *)mapping.host + (address - mapping.address), sizeof(word));
	return word;
}

void fault_print_layout(FILE *out, const struct g13_layout *layout, const void *packed)
{
	g13_print(out, layout, packed);
	fseek(out, -1, SEEK_CUR); /* over its newline */
}

static void print_site(FILE *out, const struct model_job *job, const struct site *site)
{
	const struct g13_layout *layout = stream_block_layout(job->compute, site->word);
	uint32_t packed[G13_LAYOUT_MAX_B / sizeof(uint32_t)] = {
		site->word, peek_word(&job->memory, site->address + sizeof(uint32_t))
	};

	fprintf(out, "; in %s word 0x%08x at %#" PRIx64, job->compute ? "CDM" : "VDM", site->word,
		site->address);
	if (layout) {
		fputs(" (", out);
		fault_print_layout(out, layout, packed);
		fputc(')', out);
	}

	fprintf(out, "; path: start %#llx",
		job->compute ? job->compute->cdm_ctrl_stream_base :
			       job->render->vdm_ctrl_stream_base);
	if (site->path.outer_link)
		fprintf(out, " > link at %#" PRIx64, site->path.outer_link);
	if (site->path.call)
		fprintf(out, " > call at %#" PRIx64, site->path.call);
	if (site->path.inner_link)
		fprintf(out, " > link at %#" PRIx64, site->path.inner_link);
}

void fault_describe(const struct worker *worker, struct model_fault *fault, const char *kind,
		    const char *cause, bool has_address)
{
	const struct insn *insn = worker->insn;
	const struct model_job *job = worker->job;
	FILE *out = fmemopen(fault->text, sizeof(fault->text) - 1, "w");
	char text[ISA_MAX_TEXT];

	fault->pc = insn ? insn->pc : 0;
	fault->stream_address = worker->site.address;
	fault->stream_word = worker->site.word;
	if (!out)
		abort();

	fprintf(out, "%s: %s", kind, cause);
	if (insn)
		fprintf(out, "; at PC %#" PRIx64, insn->pc);
	if (insn && insn->size_B)
		fprintf(out, " (%s)", isa_print(&insn->isa, text));
	if (worker->check && worker->check->wave && (insn || worker->check->lane != NO_LANE))
		print_thread(out, worker);
	if (worker->subject)
		fprintf(out, "; for %s", worker->subject);
	if (has_address)
		print_nearest(out, &job->memory, fault->address);
	if (worker->site.address)
		print_site(out, job, &worker->site);
	if (job->name)
		fprintf(out, "; %s", job->name);
	fclose(out);
}
