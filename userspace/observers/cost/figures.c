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

struct cost_figures cost_figures_for(const struct drm_asahi_params_global *chip,
				     const char *changes)
{
	struct cost_figure list[COST_FIGURE_COUNT];
	double values[COST_FIGURE_COUNT];
	struct cost_figures figures;
	struct error error;
	unsigned long thousandths;
	char name[32];

	cost_figures_list(chip, list);

	/* In thousandths, since the program that we are in may use a decimal comma. */
	for (int length;
	     changes && sscanf(changes, " %31[^=]=%lu%n", name, &thousandths, &length) == 2;
	     changes += length)
		if (cost_figure_check(name, thousandths / 1e3, &error))
			list[find(name)].value = thousandths / 1e3;
	for (size_t i = 0; i < COST_FIGURE_COUNT; i++)
		values[i] = list[i].value;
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
