// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "observers/cost.h"
#include "shared/vagx_chip.h"

/* Wide enough for any chip, and narrow enough that no sum overflows and no rate is zero. */
#define LEAST_FIGURE 1e-3
#define GREATEST_FIGURE 1e6

#define INDEX(name) (offsetof(struct cost_figures, name) / sizeof(double))

static const struct cost_figure common[] = {
#define FIGURE(name, value, source) { #name, source, value },
#include "observers/cost/figures.def"
#undef FIGURE
};

#define SCALED "assumed: the M1's share of the rated speed"
#define LIKE_M1 "assumed: as on the M1"
#define LIKE_MAX "assumed: as on the M1 Max"
#define LIKE_ULTRA "assumed: as on the M1 Ultra"

static const struct {
	struct chip_figure {
		double value;
		const char *source;
	} dram_gb_s, barrier_ns;
} chips[VAGX_CHIP_COUNT] = {
	[VAGX_G13G] = { { 58.5, "JW" }, { 2830, "fitted: GI chaintest" } },
	[VAGX_G13S] = { { 175, SCALED }, { 3780, LIKE_MAX } },
	[VAGX_G13C] = { { 351, SCALED }, { 3780, "GB g13d-results, less the M1's launch" } },
	[VAGX_G13D] = { { 702, SCALED }, { 4310, "GB g13d-results, less the M1's launch" } },
	[VAGX_G14G] = { { 88, SCALED }, { 2830, LIKE_M1 } },
	[VAGX_G14S] = { { 175, SCALED }, { 3780, LIKE_MAX } },
	[VAGX_G14C] = { { 351, SCALED }, { 3780, LIKE_MAX } },
	[VAGX_G14D] = { { 702, SCALED }, { 4310, LIKE_ULTRA } },
};

static void set(struct cost_figure *figure, struct chip_figure to)
{
	figure->value = to.value;
	figure->source = to.source;
}

void cost_figures_list(const struct drm_asahi_params_global *chip,
		       struct cost_figure list[COST_FIGURE_COUNT])
{
	const struct vagx_chip *known = vagx_chip_find(chip);
	size_t row = known ? known - vagx_chips : VAGX_G13G;

	memcpy(list, common, sizeof(common));
	list[INDEX(cores)].value = MAX(vagx_count_cores(chip), 1);
	list[INDEX(clusters)].value = MAX(chip->num_clusters_total, 1);
	list[INDEX(clock_mhz)].value =
		(chip->max_frequency_khz ?: vagx_chips[row].max_frequency_khz) / 1e3;
	set(&list[INDEX(dram_gb_s)], chips[row].dram_gb_s);
	set(&list[INDEX(barrier_ns)], chips[row].barrier_ns);
}

static size_t find(const char *name)
{
	size_t index = 0;

	while (index < COST_FIGURE_COUNT && strcmp(common[index].name, name) != 0)
		index++;
	return index;
}

bool cost_figure_check(const char *name, double value, struct error *error)
{
	if (find(name) == COST_FIGURE_COUNT)
		return error_set(error, ERROR_INPUT,
				 "no figure is called '%s'; `agxkit cost figures` lists them",
				 name);
	if (!(value >= LEAST_FIGURE && value <= GREATEST_FIGURE))
		return error_set(error, ERROR_INPUT, "%s must be a number from %g to %.0f", name,
				 LEAST_FIGURE, GREATEST_FIGURE);
	return true;
}

/* In thousandths, since the program that we are in may use a decimal comma. */
static void read_changes(const char *changes, unsigned long thousandths[COST_FIGURE_COUNT])
{
	struct error error;
	unsigned long number;
	char name[32];

	for (int length; changes && sscanf(changes, " %31[^=]=%lu%n", name, &number, &length) == 2;
	     changes += length)
		if (cost_figure_check(name, number / 1e3, &error))
			thousandths[find(name)] = number;
}

char *cost_changes_sort(const char *changes)
{
	unsigned long thousandths[COST_FIGURE_COUNT] = { 0 };
	char *sorted = xasprintf("%s", "");

	read_changes(changes, thousandths);
	for (size_t i = 0; i < COST_FIGURE_COUNT; i++) {
		char *shorter = sorted;

		if (!thousandths[i])
			continue;
		sorted = xasprintf("%s%s%s=%lu", shorter, *shorter ? " " : "", common[i].name,
				   thousandths[i]);
		free(shorter);
	}
	return sorted;
}

struct cost_figures cost_figures_for(const struct drm_asahi_params_global *chip,
				     const char *changes)
{
	struct cost_figure list[COST_FIGURE_COUNT];
	unsigned long thousandths[COST_FIGURE_COUNT] = { 0 };
	double values[COST_FIGURE_COUNT];
	struct cost_figures figures;

	cost_figures_list(chip, list);
	read_changes(changes, thousandths);
	for (size_t i = 0; i < COST_FIGURE_COUNT; i++)
		values[i] = thousandths[i] ? thousandths[i] / 1e3 : list[i].value;
	memcpy(&figures, values, sizeof(figures));
	return figures;
}

const char *cost_bound_name(enum cost_bound bound)
{
	static const char *const names[COST_BOUNDS] = {
		[COST_ISSUE] = "issue",
		[COST_COMPLEX] = "complex-unit",
		[COST_CROSS_LANE] = "cross-lane",
		[COST_TEXTURE] = "texture",
		[COST_L1] = "l1",
		[COST_L2] = "l2",
		[COST_LOCAL] = "local-memory",
		[COST_ATOMICS] = "atomics",
		[COST_LAUNCH] = "launch",
		[COST_RASTER] = "raster",
		[COST_TILES] = "tiles",
		[COST_LATENCY] = "latency",
		[COST_DRAM] = "dram",
		[COST_CONTENTION] = "contention",
		[COST_DRAWS] = "draws",
		[COST_GEOMETRY] = "geometry",
		[COST_BARRIER] = "barrier",
		[COST_FIXED] = "fixed",
	};

	return bound < COST_BOUNDS ? names[bound] : "unknown";
}
