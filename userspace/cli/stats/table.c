// SPDX-License-Identifier: MIT
/* What --stats prints: a row for each dispatch and half of a draw, and then where the time goes. */
#include <inttypes.h>

#include "cli/stats/run.h"

#define RANKED_SHADERS 10

static void print_counts(FILE *out, const char *stage, const char *address,
			 const struct model_work *work, uint64_t estimated_ns)
{
	fprintf(out,
		"%-8s %12s %11" PRIu64 " %13" PRIu64 " %13" PRIu64 " %13" PRIu64 " %12" PRIu64
		" %9u %12.2f",
		stage, address, work->simd_groups, work->instructions, work->active_lanes,
		work->longest_group, work->memory_transactions, work->registers,
		estimated_ns / 1e3);
}

static void print_works(const struct stats_run *run, FILE *out)
{
	struct model_work total = { 0 };

	fprintf(out, "%-8s %12s %11s %13s %13s %13s %12s %9s %12s %-12s %s\n", "stage", "stream",
		"SIMD groups", "instructions", "active lanes", "longest group", "transactions",
		"registers", "estimated us", "bound", "shader");
	vec_foreach(command, &run->commands) {
		stats_foreach_work(work, command) {
			const struct model_work *counts = &work->counts;
			char address[24];

			snprintf(address, sizeof(address), "%#" PRIx64, counts->stream_address);
			print_counts(out, stats_stage_name(counts->stage), address, counts,
				     work->cost.estimated_ns);
			fprintf(out, " %-12s %s\n", cost_bound_name(work->cost.bound),
				stats_shader_name(work->cost.shader).text);
			total.simd_groups += counts->simd_groups;
			total.instructions += counts->instructions;
			total.active_lanes += counts->active_lanes;
			total.longest_group = MAX(total.longest_group, counts->longest_group);
			total.memory_transactions += counts->memory_transactions;
			total.registers = MAX(total.registers, counts->registers);
		}
	}
	print_counts(out, "total", "", &total, run->estimated_ns);
	fputc('\n', out);
}

static double percent(const struct stats_run *run, uint64_t ns)
{
	return 100.0 * ns / MAX(run->estimated_ns, 1);
}

static void print_shaders(const struct stats_run *run, FILE *out)
{
	fprintf(out, "\n%-12s %-8s %12s %6s %8s %13s %9s %s\n", "shader", "stage", "estimated us",
		"share", "uses", "instructions", "registers", "bound");
	for (size_t i = 0; i < MIN(run->shaders.count, RANKED_SHADERS); i++) {
		const struct stats_shader *shader = &run->shaders.items[i];

		fprintf(out, "%-12s %-8s %12.2f %5.1f%% %8" PRIu64 " %13" PRIu64 " %9u %s\n",
			stats_shader_name(shader->hash).text, stats_stage_name(shader->stage),
			shader->estimated_ns / 1e3, percent(run, shader->estimated_ns),
			shader->uses, shader->instructions, shader->registers,
			cost_bound_name(stats_main_bound(shader->bound_ns)));
	}
	if (run->shaders.count > RANKED_SHADERS)
		fprintf(out, "and %zu more, which --stats-json has\n",
			run->shaders.count - RANKED_SHADERS);
}

static void print_bounds(const struct stats_run *run, FILE *out)
{
	uint64_t bound_ns[COST_BOUNDS] = { [COST_FIXED] = run->estimated_ns };
	const char *separator = "Bound by: ";

	vec_foreach(command, &run->commands) {
		const struct cost_phase *fragment = &command->head->phases[MODEL_STAGE_FRAGMENT];

		bound_ns[fragment->tiles_bound] += fragment->tiles_ns;
		bound_ns[COST_FIXED] -= MIN(fragment->tiles_ns, bound_ns[COST_FIXED]);
		stats_foreach_work(work, command) {
			bound_ns[work->cost.bound] += work->cost.estimated_ns;
			bound_ns[COST_FIXED] -= MIN(work->cost.estimated_ns, bound_ns[COST_FIXED]);
		}
	}
	for (enum cost_bound bound;
	     percent(run, bound_ns[bound = stats_main_bound(bound_ns)]) >= 1;) {
		fprintf(out, "%s%s %.0f%%", separator, cost_bound_name(bound),
			percent(run, bound_ns[bound]));
		bound_ns[bound] = 0;
		separator = ", ";
	}
	fputs(".\n", out);
}

void stats_print_table(const struct stats_run *run, FILE *out)
{
	uint64_t stage_ns[STATS_STAGES] = { 0 };

	print_works(run, out);
	if (!run->commands.count)
		return;
	if (run->shaders.count)
		print_shaders(run, out);
	vec_foreach(command, &run->commands)
		for (unsigned stage = 0; stage < STATS_STAGES; stage++)
			stage_ns[stage] += command->head->phases[stage].estimated_ns;
	fprintf(out, "\nEstimated time on %s: %s (compute %s, vertex %s, fragment %s).\n",
		run->chip, stats_duration(run->estimated_ns).text,
		stats_duration(stage_ns[MODEL_STAGE_COMPUTE]).text,
		stats_duration(stage_ns[MODEL_STAGE_VERTEX]).text,
		stats_duration(stage_ns[MODEL_STAGE_FRAGMENT]).text);
	print_bounds(run, out);
	fprintf(out, STATS_KNOWN_ERROR "\n", COST_MEDIAN_ERROR_PERCENT, COST_P90_ERROR_PERCENT);
}
