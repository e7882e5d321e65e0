// SPDX-License-Identifier: MIT
/* --costs and --cost: figures that replace the published ones. */
#include <math.h>
#include <strings.h>

#include "cli/stats/run.h"
#include "shared/vagx_chip.h"

static bool add_change(char **changes, const char *name, double value, struct error *error)
{
	if (!cost_figure_check(name, value, error))
		return false;

	char *longer = xasprintf("%s %s=%lld", *changes, name, llround(value * 1e3));

	free(*changes);
	*changes = longer;
	return true;
}

static bool add_object(char **changes, json_object *top, uint32_t chip, struct error *error)
{
	const char *gpu = json_object_get_string(json_object_object_get(top, "chip"));
	json_object *figures = json_object_object_get(top, "figures");

	if (!json_object_is_type(figures, json_type_object))
		return error_set(error, ERROR_INPUT, "not a file of costs: it has no \"figures\"");
	if (gpu && strcasecmp(gpu, vagx_chips[chip].gpu) != 0)
		return error_set(error, ERROR_INPUT,
				 "its figures are for %s, but the model is a %s; see --chip", gpu,
				 vagx_chips[chip].gpu);
	json_object_object_foreach(figures, name, value) {
		bool is_number = json_object_is_type(value, json_type_double) ||
				 json_object_is_type(value, json_type_int);

		if (!add_change(changes, name, is_number ? json_object_get_double(value) : NAN,
				error))
			return false;
	}
	return true;
}

static bool add_file(char **changes, const char *path, uint32_t chip, struct error *error)
{
	json_object *top = stats_read_json(path, "a file of costs", error);
	bool ok =
		top && (add_object(changes, top, chip, error) || error_prefix(error, "%s: ", path));

	json_object_put(top);
	return ok;
}

static bool add_option(char **changes, const char *option, struct error *error)
{
	char *name = xasprintf("%s", option), *number = strchr(name, '='), *end;
	double value = NAN;

	if (number) {
		*number++ = '\0';
		value = strtod(number, &end);
		value = *end ? NAN : value;
	}

	bool ok = add_change(changes, name, value, error) ||
		  error_prefix(error, "--cost %s: ", option);

	free(name);
	return ok;
}

char *stats_figure_changes(const struct cli_sim_options *options, uint32_t chip,
			   struct error *error)
{
	char *changes = xasprintf("%s", getenv(SIM_ENV_COSTS) ?: "");
	bool ok = !options->costs_file || add_file(&changes, options->costs_file, chip, error);

	for (unsigned i = 0; ok && i < options->cost_count; i++)
		ok = add_option(&changes, options->costs[i], error);

	char *sorted = ok ? cost_changes_sort(changes) : NULL;

	free(changes);
	return sorted;
}
