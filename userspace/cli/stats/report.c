// SPDX-License-Identifier: MIT
/* Sets a run up for its statistics, writes them as JSON, and calls for the other reports. */
#include "cli/common/json_report.h"
#include "cli/stats/run.h"
#include "util/file.h"

static json_object *add_object(json_object *list)
{
	json_object *object = json_object_new_object();

	json_object_array_add(list, object);
	return object;
}

static json_object *add_list(json_object *object, const char *key)
{
	json_object *list = json_object_new_array();

	json_object_object_add(object, key, list);
	return list;
}

static void add_work(json_object *list, const struct stats_work *work, size_t submit)
{
	json_object *entry = add_object(list);

	cli_json_add_text(entry, "stage", stats_stage_name(work->counts.stage));
#define ADD(field) cli_json_add_number(entry, #field, work->counts.field)
	ADD(stream_address);
	ADD(simd_groups);
	ADD(instructions);
	ADD(active_lanes);
	ADD(longest_group);
	ADD(memory_transactions);
	ADD(stored_B);
	ADD(registers);
#undef ADD
	cli_json_add_number(entry, "estimated_ns", work->cost.estimated_ns);
	cli_json_add_text(entry, "bound", cost_bound_name(work->cost.bound));
	cli_json_add_number(entry, "submit", submit);
	if (work->cost.shader)
		cli_json_add_text(entry, "shader", stats_shader_name(work->cost.shader).text);
}

static void add_to_submit(json_object *submits, const struct stats_entry *command)
{
	json_object *submit = json_object_array_get_idx(submits, command->submit - 1);

	if (!submit) {
		submit = add_object(submits);
		cli_json_add_number(submit, "estimated_ns", 0);
		add_list(submit, "phases");
	}
	json_object_int_inc(json_object_object_get(submit, "estimated_ns"), command->estimated_ns);
	for (unsigned stage = 0; stage < STATS_STAGES; stage++) {
		const struct cost_phase *phase = &command->head->phases[stage];

		if (!phase->estimated_ns)
			continue;

		json_object *entry = add_object(json_object_object_get(submit, "phases"));

		cli_json_add_text(entry, "stage", stats_stage_name(stage));
		cli_json_add_number(entry, "estimated_ns", phase->estimated_ns);
		cli_json_add_text(entry, "bound", cost_bound_name(phase->bound));
	}
}

static void add_shader(json_object *list, const struct stats_shader *shader)
{
	json_object *entry = add_object(list);

	cli_json_add_text(entry, "shader", stats_shader_name(shader->hash).text);
	cli_json_add_text(entry, "stage", stats_stage_name(shader->stage));
#define ADD(field) cli_json_add_number(entry, #field, shader->field)
	ADD(estimated_ns);
	ADD(uses);
	ADD(simd_groups);
	ADD(instructions);
	ADD(registers);
#undef ADD
	cli_json_add_text(entry, "bound", cost_bound_name(stats_main_bound(shader->bound_ns)));
}

static json_object *describe_estimate(const struct stats_run *run)
{
	json_object *estimate = json_object_new_object();

	cli_json_add_text(estimate, "chip", run->chip ?: "none");
	cli_json_add_text(estimate, "version", AGXKIT_VERSION);
	cli_json_add_text(estimate, "changed_figures", getenv(SIM_ENV_COSTS) ?: "");
	cli_json_add_number(estimate, "median_error_percent", COST_MEDIAN_ERROR_PERCENT);
	cli_json_add_number(estimate, "p90_error_percent", COST_P90_ERROR_PERCENT);
	return estimate;
}

static json_object *run_to_json(const struct stats_run *run, const struct cli_verdict *verdict)
{
	json_object *top = json_object_new_object();

	/* It comes first, since cli/common/output.c knows the file by it. */
	json_object *works = add_list(top, "work");
	json_object *submits = add_list(top, "submits"), *shaders = add_list(top, "shaders");

	cli_json_add_number(top, "estimated_ns", run->estimated_ns);
	json_object_object_add(top, "estimate", describe_estimate(run));
	cli_json_add_number(top, "exit_status", verdict->status);
	json_object_object_add(top, "failures", cli_verdict_lines(verdict));
	json_object_object_add(top, "drivers", cli_verdict_drivers(verdict));
	vec_foreach(command, &run->commands) {
		stats_foreach_work(work, command)
			add_work(works, work, command->submit);
		add_to_submit(submits, command);
	}
	vec_foreach(shader, &run->shaders)
		add_shader(shaders, shader);
	return top;
}

/* Frees the JSON. */
static bool write_json(const char *path, json_object *json, struct error *error)
{
	char *text = xasprintf("%s\n", json_object_to_json_string(json));
	bool ok = file_replace(path, text, strlen(text), error);

	free(text);
	json_object_put(json);
	return ok;
}

/* In one write, since stderr has no buffer. A NULL path stands for it. */
static bool write_text(const char *path, void (*print)(const struct stats_run *run, FILE *out),
		       const struct stats_run *run, struct error *error)
{
	char *text;
	size_t size_B;
	FILE *out = open_memstream(&text, &size_B);

	if (!out)
		out_of_memory();
	print(run, out);
	if (fclose(out) != 0)
		out_of_memory();

	bool ok = !path || file_replace(path, text, size_B, error);

	if (!path)
		fputs(text, stderr);
	free(text);
	return ok;
}

bool cli_stats_wanted(const struct cli_sim_options *options)
{
	return options->stats || options->stats_json || options->stats_listing || options->timeline;
}

bool cli_stats_prepare(const struct cli_sim_options *options, uint32_t chip, struct error *error)
{
	char *changes = stats_figure_changes(options, chip, error);

	if (!changes)
		return false;
	if (*changes)
		setenv(SIM_ENV_COSTS, changes, true);
	if (options->stats_listing)
		setenv(SIM_ENV_PROFILES, "1", true);
	free(changes);
	return true;
}

bool cli_stats_report(const struct cli_sim_options *options, const char *path,
		      const struct cli_verdict *verdict, struct error *error)
{
	struct stats_run run;
	bool ok =
		stats_run_read(&run, path, error) &&
		(!options->stats || write_text(NULL, stats_print_table, &run, error)) &&
		(!options->stats_json ||
		 write_json(options->stats_json, run_to_json(&run, verdict), error)) &&
		(!options->stats_listing ||
		 write_text(options->stats_listing, stats_print_listing, &run, error)) &&
		(!options->timeline || write_json(options->timeline, stats_timeline(&run), error));

	stats_run_free(&run);
	return ok;
}
