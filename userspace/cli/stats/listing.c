// SPDX-License-Identifier: MIT
/* What --stats-listing writes: each shader's code, with what each instruction cost. */
#include <inttypes.h>

#include "cli/stats/run.h"
#include "isa/isa.h"

struct line {
	uint64_t count;
	double issue_cycles, stall_cycles;
};

static const struct cost_line *lines_of(const struct stats_profile *profile)
{
	return (const struct cost_line *)(profile + 1);
}

static void print_code(const struct stats_profile *profile, const struct line *lines, FILE *out)
{
	const uint8_t *code = (const uint8_t *)(lines_of(profile) + profile->line_count);
	double all_cycles = 0;
	size_t offset = 0;

	for (size_t i = 0; i < profile->line_count; i++)
		all_cycles += lines[i].issue_cycles + lines[i].stall_cycles;
	fprintf(out, "%12s %7s %7s %6s %6s\n", "runs", "issue", "stall", "share", "offset");
	for (const struct line *line = lines; line < lines + profile->line_count; line++) {
		struct isa_instr instruction;
		unsigned size_B = isa_decode(code + offset, profile->code_B - offset, &instruction);
		char text[ISA_MAX_TEXT];

		if (!size_B)
			break;
		if (line->count)
			fprintf(out, "%12" PRIu64 " %7.1f %7.1f %5.1f%% %6zx  %s\n", line->count,
				line->issue_cycles / line->count, line->stall_cycles / line->count,
				100 * (line->issue_cycles + line->stall_cycles) / all_cycles,
				offset, isa_print(&instruction, text));
		else if (instruction.op != ISA_OP_TRAP)
			fprintf(out, "%12u %22s %6zx  %s\n", 0, "", offset,
				isa_print(&instruction, text));
		offset += size_B;
	}
}

static void print_shader(const struct stats_run *run, const struct stats_shader *shader, FILE *out)
{
	const struct stats_profile *first = NULL;
	struct line *lines = NULL;

	vec_foreach(at, &run->profiles) {
		const struct stats_profile *profile = *at;

		if (profile->shader != shader->hash)
			continue;
		if (!first) {
			first = profile;
			lines = xcalloc(first->line_count + 1, sizeof(*lines));
		}
		for (size_t i = 0; i < MIN(first->line_count, profile->line_count); i++) {
			lines[i].count += lines_of(profile)[i].count;
			lines[i].issue_cycles += lines_of(profile)[i].issue_cycles;
			lines[i].stall_cycles += lines_of(profile)[i].stall_cycles;
		}
	}
	fprintf(out, "\n%s shader %s: estimated %s, bound by %s; %u registers\n",
		stats_stage_name(shader->stage), stats_shader_name(shader->hash).text,
		stats_duration(shader->estimated_ns).text,
		cost_bound_name(stats_main_bound(shader->bound_ns)), shader->registers);
	if (first)
		print_code(first, lines, out);
	free(lines);
}

void stats_print_listing(const struct stats_run *run, FILE *out)
{
	fprintf(out,
		"Shaders by estimated time. Issue and stall are in cycles, for one run by one SIMD group.\n" STATS_KNOWN_ERROR
		"\n",
		COST_MEDIAN_ERROR_PERCENT, COST_P90_ERROR_PERCENT);
	vec_foreach(shader, &run->shaders)
		print_shader(run, shader, out);
}
