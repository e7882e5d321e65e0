// SPDX-License-Identifier: MIT
#include "cli/common/stats.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/common/json_report.h"
#include "observers/observers.h"
#include "util/alloc.h"
#include "util/file.h"

#define MAX_FILE_B (UINT64_C(1) << 30)

static const char *const stage_names[] = {
	[MODEL_STAGE_COMPUTE] = "compute",
	[MODEL_STAGE_VERTEX] = "vertex",
	[MODEL_STAGE_FRAGMENT] = "fragment",
};

static const char *stage_name(const struct model_work *work)
{
	return work->stage < ARRAY_SIZE(stage_names) ? stage_names[work->stage] : "unknown";
}

static void print_row(const char *stage, const char *address, const struct model_work *work)
{
	fprintf(stderr,
		"%-8s %12s %11" PRIu64 " %13" PRIu64 " %13" PRIu64 " %13" PRIu64 " %12" PRIu64
		" %9u\n",
		stage, address, work->simd_groups, work->instructions, work->active_lanes,
		work->longest_group, work->memory_transactions, work->registers);
}

static void print_table(const struct model_work *works, size_t count)
{
	struct model_work total = { 0 };

	fprintf(stderr, "%-8s %12s %11s %13s %13s %13s %12s %9s\n", "stage", "stream",
		"SIMD groups", "instructions", "active lanes", "longest group", "transactions",
		"registers");
	for (const struct model_work *work = works; work < works + count; work++) {
		char address[24];

		snprintf(address, sizeof(address), "%#" PRIx64, work->stream_address);
		print_row(stage_name(work), address, work);
		total.simd_groups += work->simd_groups;
		total.instructions += work->instructions;
		total.active_lanes += work->active_lanes;
		total.longest_group = MAX(total.longest_group, work->longest_group);
		total.memory_transactions += work->memory_transactions;
		total.registers = MAX(total.registers, work->registers);
	}
	print_row("total", "", &total);
}

static json_object *work_to_json(const struct model_work *work)
{
	json_object *entry = json_object_new_object();

	cli_json_add_text(entry, "stage", stage_name(work));
#define ADD(field) cli_json_add_number(entry, #field, work->field)
	ADD(stream_address);
	ADD(simd_groups);
	ADD(instructions);
	ADD(active_lanes);
	ADD(longest_group);
	ADD(memory_transactions);
	ADD(stored_B);
	ADD(registers);
#undef ADD
	return entry;
}

static bool write_json(const char *path, const struct model_work *works, size_t count,
		       const struct cli_verdict *verdict, struct error *error)
{
	json_object *top = json_object_new_object(), *list = json_object_new_array();

	/* It comes first, since cli/common/output.c knows the file by it. */
	json_object_object_add(top, "work", list);
	cli_json_add_number(top, "exit_status", verdict->status);
	json_object_object_add(top, "failures", cli_verdict_lines(verdict));
	json_object_object_add(top, "drivers", cli_verdict_drivers(verdict));
	for (size_t i = 0; i < count; i++)
		json_object_array_add(list, work_to_json(&works[i]));

	char *text = xasprintf("%s\n", json_object_to_json_string(top));
	bool ok = file_replace(path, text, strlen(text), error);

	free(text);
	json_object_put(top);
	return ok;
}

bool cli_stats_report(const struct cli_sim_options *options, const char *path,
		      const struct cli_verdict *verdict, struct error *error)
{
	size_t size_B;
	struct model_work *works = (void *)file_read(path, MAX_FILE_B, &size_B, error);

	if (!works)
		return false;

	size_t count = size_B / sizeof(*works);

	if (options->stats)
		print_table(works, count);

	bool ok = !options->stats_json ||
		  write_json(options->stats_json, works, count, verdict, error);

	free(works);
	return ok;
}
