// SPDX-License-Identifier: MIT
/* Prints one thread's instructions, with the values that they read and write. */
#include <inttypes.h>

#include "model/core/exec.h"
#include "model/raster/fragment.h"
#include "observers/check/check.h"

static bool is_traced(const struct wave *wave, unsigned lane)
{
	const struct model_job *job = wave->worker->job;
	const struct check *check = wave->worker->check;
	const uint32_t *id = job->trace.id;
	bool same_place = wave->global[0][lane] == id[0] && wave->global[1][lane] == id[1];

	switch (job->trace.stage) {
	case MODEL_STAGE_COMPUTE:
		return job->compute && !wave->preshaded && same_place &&
		       wave->global[2][lane] == id[2];
	case MODEL_STAGE_VERTEX:
		return wave->vertices && check->vertex_ids[lane] == id[0] &&
		       check->instance_id == id[1];
	default:
		return wave->quads && wave->quads->coverage[lane] && same_place &&
		       wave->group[2] == id[2];
	}
}

int trace_find_lane(const struct wave *wave)
{
	foreach_bit(lane, wave->helper ? 0 : wave->present) {
		if (is_traced(wave, lane))
			return lane;
	}
	return NO_LANE;
}

static void print_registers(FILE *out, const struct wave *wave, const struct register_set *set,
			    unsigned lane)
{
	for (unsigned half = 0; half < ISA_REGISTERS; half += 2) {
		unsigned halves = set->words[half / 64] >> half % 64 & 3;
		uint32_t value = halves ? wave->registers[half / 2][lane] : 0;

		if (halves == 3)
			fprintf(out, " r%u=0x%x", half / 2, value);
		else if (halves)
			fprintf(out, " r%u%c=0x%x", half / 2, "lh"[halves - 1],
				halves == 1 ? value & UINT16_MAX : value >> 16);
	}
}

static void print_uniform(FILE *out, const struct wave *wave, const struct isa_operand *operand)
{
	unsigned half = operand->value;
	uint64_t value = 0;

	memcpy(&value, &wave->shader->uniforms[half], sizeof(uint16_t) << operand->size);
	fprintf(out, " %su%u%s=0x%" PRIx64, operand->size == ISA_64 ? "d" : "", half / 2,
		operand->size != ISA_16 ? "" :
		half % 2                ? "h" :
					  "l",
		value);
}

void trace_step(struct wave *wave, const struct insn *insn)
{
	const struct model_job *job = wave->worker->job;
	unsigned lane = wave->worker->check->traced_lane;
	bool was_active = wave->active & BIT(lane);
	char line[1024], text[ISA_MAX_TEXT];

	/* No stream may be open while the instruction runs, since a fault would leak it. */
	FILE *out = fmemopen(line, sizeof(line), "w");

	if (!out)
		abort();
	fprintf(out, "trace: %#" PRIx64 "  %-48s #", insn->pc, isa_print(&insn->isa, text));
	print_registers(out, wave, &insn->reads, lane);
	for (const struct isa_operand *src = insn->isa.src; src < insn->isa.src + ISA_MAX_SOURCES;
	     src++) {
		if (src->file == ISA_UNIFORM)
			print_uniform(out, wave, src);
	}
	fclose(out);

	uint16_t depth = wave->registers[0][lane];
	struct register_set writes = insn->writes;

	insn->exec(wave, insn);
	writes.words[0] |= depth != (uint16_t)wave->registers[0][lane]; /* as a branch does */

	bool is_active = wave->active & BIT(lane);

	if (!was_active && !is_active)
		return;
	out = fmemopen(line, sizeof(line), "a");
	if (!out)
		abort();
	if (memcmp(&writes, &(struct register_set){ 0 }, sizeof(writes)) != 0)
		fputs(" ->", out);
	print_registers(out, wave, &writes, lane);
	if (was_active != is_active && insn->isa.op != ISA_OP_STOP)
		fputs(is_active ? " (active again)" : " (masked off)", out);
	fclose(out);
	job->report_line(job->report_context, line);
}
