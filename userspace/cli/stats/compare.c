// SPDX-License-Identifier: MIT
/* `agxkit cost compare`: two files of --stats-json, as a before and an after. */
#include <inttypes.h>
#include <math.h>

#include "cli/stats/run.h"
#include "util/tree.h"

#define LISTED_CHANGES 10

struct side {
	const char *path;
	json_object *top, *work;
};

static double number(json_object *object, const char *key)
{
	return json_object_get_double(json_object_object_get(object, key));
}

static const char *text(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "-";
}

static bool has(json_object *object, const char *key, json_type type)
{
	return json_object_is_type(json_object_object_get(object, key), type);
}

static size_t length(json_object *list)
{
	return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

#define foreach_item(item, list)                                                                   \
	for (size_t item##_index = 0; item##_index < length(list); item##_index++)                 \
		for (json_object *item = json_object_array_get_idx(list, item##_index); item;      \
		     item = NULL)

/* A run that failed or did nothing is quick, and must not pass for a gain. */
static bool read_side(struct side *side, struct error *error)
{
	if (!(side->top = stats_read_json(side->path, "a file of statistics", error)))
		return false;
	side->work = json_object_object_get(side->top, "work");
	if (!has(side->top, "estimated_ns", json_type_int) ||
	    !has(side->top, "estimate", json_type_object) ||
	    !has(side->top, "exit_status", json_type_int))
		return error_set(
			error, ERROR_INPUT,
			"%s: it has no estimate; write it with this version's --stats-json",
			side->path);
	if (number(side->top, "exit_status") != 0)
		return error_set(error, ERROR_FAILED, "%s: that run failed, with status %s",
				 side->path, text(side->top, "exit_status"));
	if (!length(side->work) || number(side->top, "estimated_ns") <= 0)
		return error_set(error, ERROR_FAILED, "%s: that run had no dispatch or draw",
				 side->path);
	return true;
}

static bool are_comparable(const struct side sides[2], struct error *error)
{
	static const char *const keys[] = { "chip", "changed_figures", "version" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *before =
			text(json_object_object_get(sides[0].top, "estimate"), keys[i]);
		const char *after = text(json_object_object_get(sides[1].top, "estimate"), keys[i]);

		if (strcmp(before, after) != 0)
			return error_set(
				error, ERROR_INPUT,
				"the estimates cannot be compared: %s is '%s' in %s, and '%s' in %s",
				keys[i], before, sides[0].path, after, sides[1].path);
	}
	return true;
}

static void print_change(double before, double after)
{
	if (before > 0)
		printf(" %+8.1f%%", 100 * (after / before - 1));
	else
		printf(" %9s", after > 0 ? "new" : "");
}

static void print_times(const char *name, double before_ns, double after_ns)
{
	printf("%-20s %14s %14s", name, stats_duration(before_ns).text,
	       stats_duration(after_ns).text);
	print_change(before_ns, after_ns);
}

static double stage_ns(const struct side *side, const char *stage)
{
	double ns = 0;

	foreach_item(submit, json_object_object_get(side->top, "submits"))
		foreach_item(phase, json_object_object_get(submit, "phases"))
			ns += strcmp(text(phase, "stage"), stage) ? 0 :
								    number(phase, "estimated_ns");
	return ns;
}

static void print_totals(const struct side sides[2])
{
	static const char *const counts[] = { "instructions", "memory_transactions" };

	printf("%-20s %14s %14s %9s\n", "", "before", "after", "change");
	print_times("estimated time", number(sides[0].top, "estimated_ns"),
		    number(sides[1].top, "estimated_ns"));
	putchar('\n');
	for (unsigned stage = 0; stage < STATS_STAGES; stage++) {
		const char *name = stats_stage_name(stage);

		print_times(name, stage_ns(&sides[0], name), stage_ns(&sides[1], name));
		putchar('\n');
	}
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		double sums[2] = { 0 };

		for (unsigned s = 0; s < 2; s++)
			foreach_item(work, sides[s].work)
				sums[s] += number(work, counts[i]);
		printf("%-20s %14.0f %14.0f", counts[i], sums[0], sums[1]);
		print_change(sums[0], sums[1]);
		putchar('\n');
	}
}

/* A shader's hash changes with its code, so shaders are paired by the work that they did. */
struct pair {
	const char *stage, *shaders[2];
	double ns[2];
};

static int compare_shaders(const void *first, const void *second)
{
	const struct pair *a = first, *b = second;

	return strcmp(a->stage, b->stage)                   ?:
		       strcmp(a->shaders[0], b->shaders[0]) ?:
							      strcmp(a->shaders[1], b->shaders[1]);
}

static int compare_change(const void *first, const void *second)
{
	const struct pair *a = first, *b = second;

	return COMPARE(fabs(b->ns[1] - b->ns[0]), fabs(a->ns[1] - a->ns[0])) ?:
									       compare_shaders(a, b);
}

/* Gives their number, or 0 if the runs did different work. */
static size_t find_pairs(const struct side sides[2], struct pair *pairs)
{
	size_t count = length(sides[0].work), kept = 0;

	if (count != length(sides[1].work))
		return 0;
	for (size_t i = 0; i < count; i++) {
		for (unsigned s = 0; s < 2; s++) {
			json_object *work = json_object_array_get_idx(sides[s].work, i);

			if (s && strcmp(pairs[i].stage, text(work, "stage")) != 0)
				return 0;
			pairs[i].stage = text(work, "stage");
			pairs[i].shaders[s] = text(work, "shader");
			pairs[i].ns[s] = number(work, "estimated_ns");
		}
	}
	qsort(pairs, count, sizeof(*pairs), compare_shaders);
	for (size_t i = 1; i < count; i++) {
		if (compare_shaders(&pairs[kept], &pairs[i])) {
			pairs[++kept] = pairs[i];
		} else {
			pairs[kept].ns[0] += pairs[i].ns[0];
			pairs[kept].ns[1] += pairs[i].ns[1];
		}
	}
	qsort(pairs, kept + 1, sizeof(*pairs), compare_change);
	return kept + 1;
}

static void print_shaders(const struct side sides[2])
{
	struct pair *pairs = xcalloc(length(sides[0].work), sizeof(*pairs));
	size_t count = find_pairs(sides, pairs);

	if (!count)
		puts("\nThe runs have different dispatches and draws, so their shaders are not paired.");
	for (struct pair *pair = pairs;
	     pair < pairs + MIN(count, LISTED_CHANGES) && pair->ns[0] != pair->ns[1]; pair++) {
		if (pair == pairs)
			puts("\nThe shaders that changed most:");
		print_times(pair->stage, pair->ns[0], pair->ns[1]);
		printf("  %s -> %s\n", pair->shaders[0], pair->shaders[1]);
	}
	free(pairs);
}

enum cli_status stats_compare(const char *before, const char *after, double limit_percent)
{
	struct side sides[2] = { { .path = before }, { .path = after } };
	struct error error;
	bool ok = read_side(&sides[0], &error) && read_side(&sides[1], &error) &&
		  are_comparable(sides, &error);

	if (ok) {
		double rise = 100 * (number(sides[1].top, "estimated_ns") /
					     number(sides[0].top, "estimated_ns") -
				     1);

		print_totals(sides);
		print_shaders(sides);
		printf("\n" STATS_KNOWN_ERROR "\n", COST_MEDIAN_ERROR_PERCENT,
		       COST_P90_ERROR_PERCENT);
		fflush(stdout);
		ok = rise <= limit_percent ||
		     error_set(&error, ERROR_FAILED,
			       "the estimated time has risen by %.2f%%, and the limit is %g%%",
			       rise, limit_percent);
	}
	json_object_put(sides[0].top);
	json_object_put(sides[1].top);
	return ok ? CLI_PASS : cli_report(&error);
}
