// SPDX-License-Identifier: MIT
/* Reads a run's records, and adds up its submits and shaders. */
#include "cli/stats/run.h"

#include <inttypes.h>

#include "shared/vagx_chip.h"
#include "util/file.h"
#include "util/tree.h"

const char *stats_stage_name(enum model_stage stage)
{
	static const char *const names[STATS_STAGES] = {
		[MODEL_STAGE_COMPUTE] = "compute",
		[MODEL_STAGE_VERTEX] = "vertex",
		[MODEL_STAGE_FRAGMENT] = "fragment",
	};

	return stage < STATS_STAGES ? names[stage] : "unknown";
}

enum cost_bound stats_main_bound(const uint64_t bound_ns[COST_BOUNDS])
{
	enum cost_bound main = COST_FIXED;

	for (unsigned bound = 0; bound < COST_BOUNDS; bound++)
		if (bound_ns[bound] > bound_ns[main])
			main = bound;
	return main;
}

struct stats_text stats_shader_name(uint64_t hash)
{
	struct stats_text name = { "-" };

	if (hash)
		snprintf(name.text, sizeof(name.text), "%012" PRIx64, hash >> 16);
	return name;
}

struct stats_text stats_duration(double ns)
{
	struct stats_text duration;
	bool is_long = ns >= 1e7 || ns <= -1e7;

	snprintf(duration.text, sizeof(duration.text), "%.2f %s", ns / (is_long ? 1e6 : 1e3),
		 is_long ? "ms" : "us");
	return duration;
}

struct cursor {
	const char *at;
	size_t left_B;
};

/* NULL if the file ends first. */
static const void *take(struct cursor *cursor, uint64_t count, size_t size_B)
{
	const char *taken = cursor->at;

	if (count > cursor->left_B / size_B)
		return NULL;
	cursor->at += count * size_B;
	cursor->left_B -= count * size_B;
	return taken;
}

static bool take_command(struct stats_run *run, struct cursor *cursor)
{
	struct stats_entry command = { .head = take(cursor, 1, sizeof(*command.head)) };

	if (!command.head || command.head->chip >= VAGX_CHIP_COUNT ||
	    command.head->phases[MODEL_STAGE_FRAGMENT].tiles_bound >= COST_BOUNDS ||
	    !(command.works = take(cursor, command.head->work_count, sizeof(*command.works))))
		return false;
	stats_foreach_work(work, &command)
		if (work->cost.bound >= COST_BOUNDS || work->cost.stage >= STATS_STAGES)
			return false;
	for (uint64_t i = 0; i < command.head->profile_count; i++) {
		const struct stats_profile *profile = take(cursor, 1, sizeof(*profile));

		if (!profile || !take(cursor, profile->line_count, sizeof(struct cost_line)) ||
		    !take(cursor, profile->code_B, 1) ||
		    !take(cursor, -profile->code_B % sizeof(uint64_t), 1))
			return false;
		vec_push(&run->profiles, profile);
	}
	for (unsigned stage = 0; stage < STATS_STAGES; stage++)
		command.estimated_ns += command.head->phases[stage].estimated_ns;

	const char *chip = vagx_chips[command.head->chip].gpu;

	run->chip = !run->chip || run->chip == chip ? chip : "several";
	run->estimated_ns += command.estimated_ns;
	vec_push(&run->commands, command);
	return true;
}

/* The commands of two queues may take turns, so a submit's need not be neighbours. */
static void number_submits(struct stats_run *run)
{
	json_object *numbers = json_object_new_object();

	vec_foreach(command, &run->commands) {
		char *key = xasprintf("%" PRIu64 " %" PRIu64, command->head->process,
				      command->head->submit);

		command->submit = json_object_get_uint64(json_object_object_get(numbers, key));
		if (!command->submit) {
			command->submit = json_object_object_length(numbers) + 1;
			json_object_object_add(numbers, key,
					       json_object_new_uint64(command->submit));
		}
		free(key);
	}
	json_object_put(numbers);
}

static int compare_identity(const void *first, const void *second)
{
	const struct stats_work *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(a->cost.shader, b->cost.shader) ?: COMPARE(a->cost.stage, b->cost.stage);
}

static int compare_cost(const void *first, const void *second)
{
	const struct stats_shader *a = first, *b = second;

	return COMPARE(b->estimated_ns, a->estimated_ns) ?:
		       COMPARE(a->hash, b->hash)         ?:
							   COMPARE(a->stage, b->stage);
}

static void rank_shaders(struct stats_run *run)
{
	VEC(const struct stats_work *) works = { 0 };
	struct stats_shader *shader = NULL;

	vec_foreach(command, &run->commands)
		stats_foreach_work(work, command)
			if (work->cost.shader)
				vec_push(&works, work);
	if (!works.count)
		return;
	qsort(works.items, works.count, sizeof(void *), compare_identity);
	vec_foreach(at, &works) {
		const struct stats_work *work = *at;

		if (!shader || compare_identity(at - 1, at))
			shader = vec_push(&run->shaders,
					  (struct stats_shader){ work->cost.shader,
								 .stage = work->cost.stage });
		shader->estimated_ns += work->cost.estimated_ns;
		shader->bound_ns[work->cost.bound] += work->cost.estimated_ns;
		shader->uses++;
		shader->simd_groups += work->counts.simd_groups;
		shader->instructions += work->counts.instructions;
		shader->registers = MAX(shader->registers, work->counts.registers);
	}
	qsort(run->shaders.items, run->shaders.count, sizeof(*shader), compare_cost);
	vec_free(&works);
}

bool stats_run_read(struct stats_run *run, const char *path, struct error *error)
{
	struct cursor cursor;

	*run = (struct stats_run){ .bytes = file_read(path, STATS_MAX_FILE_B, &cursor.left_B,
						      error) };
	if (!(cursor.at = run->bytes))
		return false;

	/* A process that could write only part of a record has reported the loss. */
	while (take_command(run, &cursor))
		;
	number_submits(run);
	rank_shaders(run);
	return true;
}

void stats_run_free(struct stats_run *run)
{
	vec_free(&run->commands);
	vec_free(&run->shaders);
	vec_free(&run->profiles);
	free(run->bytes);
}
