// SPDX-License-Identifier: MIT
/*
 * Turns demands into time. Work that runs together takes as long as its greatest bound, after the
 * fixed costs. A bound is the time that one thing would need if all else were free: a unit of the
 * busiest core, DRAM, or the groups' own latency spread over as many as can be resident.
 *
 * Each dispatch or draw then gets a share of that time, in proportion to its own greatest bound.
 */
#include <math.h>

#include "observers/cost/demand.h"

#define REGISTER_STEP 8

/* In nanoseconds. */
struct bounds {
	double ns[COST_BOUNDS];
	double serial_ns; /* from the start of the first group to the end of the longest */
};

static double ticks_ns(const struct cost_figures *f, double ticks)
{
	return ticks / TICKS_PER_CYCLE * 1e3 / f->clock_mhz;
}

static double cycles_ns(const struct cost_figures *f, double cycles)
{
	return cycles * 1e3 / f->clock_mhz;
}

static enum cost_bound greatest(const double ns[COST_BOUNDS])
{
	enum cost_bound bound = COST_FIXED;

	for (unsigned i = 0; i < COST_BOUNDS; i++)
		if (ns[i] > ns[bound])
			bound = i;
	return bound;
}

static double peak(const struct bounds *bounds)
{
	return bounds->ns[greatest(bounds->ns)];
}

static void bounds_add(struct bounds *total, const struct bounds *part)
{
	for (unsigned i = 0; i < COST_BOUNDS; i++)
		total->ns[i] += part->ns[i];
	total->serial_ns = MAX(total->serial_ns, part->serial_ns);
}

/*
 * The share of some data that the caches cannot keep. They are taken to be warm, as when a frame
 * repeats. Data that fits is all kept, and of twice as much, none (PG memory-hierarchy).
 */
static double overflow(const struct cost_figures *f, double size_B)
{
	return CLAMP(size_B / (f->l2_kib * 1024 * f->cores) - 1, 0, 1);
}

/* The share of the lines that reached the L2 cache, and had to go on to DRAM. */
static double dram_share(const struct cost_figures *f, const struct traffic_totals *traffic,
			 double command_B, uint64_t missed_lines)
{
	double lines = MAX(traffic->new_lines * overflow(f, command_B),
			   traffic->lines * overflow(f, (double)traffic->lines * LINE_B));

	return missed_lines ? MIN(lines / missed_lines, 1) : 0;
}

static double span_ns(const struct cost_figures *f, struct span span, double dram_share)
{
	double longer_ns = MAX(f->dram_ns - cycles_ns(f, f->l2_latency), 0);

	return ticks_ns(f, span.ticks) + span.misses * dram_share * longer_ns;
}

/* In one core. Workgroups are resident whole. */
static double resident_groups(const struct cost_figures *f, const struct work *work)
{
	const struct demand *demand = &work->demand;
	unsigned halves = ALIGN_UP(MAX(work->register_halves, 1), REGISTER_STEP);
	double groups = MIN(f->resident_groups, 2 * floor(f->register_halves / (2.0 * halves)));
	double size = demand->workgroups ? ceil((double)demand->groups / demand->workgroups) : 1;
	double workgroups = floor(groups / MAX(size, 1));

	if (work->local_B)
		workgroups = MIN(workgroups, floor(f->local_kib * 1024 / work->local_B));
	return MAX(workgroups, 1) * MAX(size, 1);
}

/* With the work spread evenly over the cores. */
static struct bounds find_bounds(const struct cost_figures *f, const struct work *work,
				 double dram_share, double command_B)
{
	const struct demand *demand = &work->demand;
	struct bounds bounds = { .serial_ns = span_ns(f, demand->longest_group, dram_share) };

	for (unsigned unit = 0; unit < CORE_UNITS; unit++)
		bounds.ns[unit] = ticks_ns(f, demand->units[unit]) / f->cores;
	bounds.ns[COST_LATENCY] =
		span_ns(f, demand->all_groups, dram_share) / resident_groups(f, work) / f->cores;
	bounds.ns[COST_DRAM] = (dram_share * demand->missed_lines * LINE_B +
				overflow(f, command_B) * demand->streamed_B) /
			       f->dram_gb_s;
	return bounds;
}

static double command_size_B(const struct command *command)
{
	double size_B = (double)command->lines * LINE_B + command->tiles.streamed_B;

	vec_foreach(work, &command->works)
		size_B += work->demand.streamed_B;
	return size_B;
}

/* Scales the works' own times, which are in `own_ns`, so that they add up to `total_ns`. */
static void share_out(struct work *works, const double *own_ns, size_t count, size_t step,
		      double total_ns)
{
	double sum_ns = 0, before_ns = 0;

	for (size_t i = 0; i < count; i += step)
		sum_ns += own_ns[i];
	for (size_t i = 0; sum_ns > 0 && i < count; i += step) {
		double after_ns = before_ns + own_ns[i] / sum_ns * total_ns;

		works[i].result.estimated_ns = llround(after_ns) - llround(before_ns);
		before_ns = after_ns;
	}
}

/*
 * How much more the busiest core has than an even share. Workgroups that all fit at once are dealt
 * to the clusters, and then to their cores, of which some clusters have fewer. Later ones go
 * wherever there is room (PG dispatch-launch).
 */
static double imbalance(const struct cost_figures *f, double workgroups, bool all_fit)
{
	double fewest_cores = MAX(floor(f->cores / f->clusters), 1);
	double most = all_fit ? ceil(ceil(workgroups / f->clusters) / fewest_cores) :
				ceil(workgroups / f->cores);

	return workgroups ? most * f->cores / workgroups : 1;
}

static struct bounds dispatch_bounds(const struct cost_figures *f, const struct work *work,
				     double command_B)
{
	const struct demand *demand = &work->demand;
	double share = dram_share(f, &work->traffic, command_B, demand->missed_lines);
	struct bounds bounds = find_bounds(f, work, share, command_B);

	bounds.serial_ns += span_ns(f, demand->preshaders, share);
	bounds.ns[COST_LAUNCH] = MAX(cycles_ns(f, MAX(demand->workgroups * f->workgroup_cycles,
						      demand->groups * f->group_cycles)) /
					     f->cores,
				     f->launch_ns);
	bounds.ns[COST_CONTENTION] = work->traffic.hottest * f->contention_ns;
	return bounds;
}

/* Dispatches with no full barrier between them overlap. Adds their time to its bound in `spent`. */
static void estimate_overlapping(const struct cost_figures *f, struct work *works, size_t count,
				 double command_B, bool is_last, double spent_ns[COST_BOUNDS])
{
	double *own_ns = xcalloc(count, sizeof(*own_ns));
	double workgroups = 0, cores_filled = 0, queued_ns = 0;
	struct bounds all = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct bounds bounds = dispatch_bounds(f, &works[i], command_B);
		bool is_weak = works[i].barrier == BARRIER_WEAK;

		bounds.ns[COST_BARRIER] = is_weak ? f->weak_barrier_ns : 0;
		bounds_add(&all, &bounds);
		workgroups += works[i].demand.workgroups;
		cores_filled += works[i].demand.groups / resident_groups(f, &works[i]);
		queued_ns += bounds.serial_ns /
			     (is_weak ? f->weak_barrier_launches : f->launches_in_flight);
		bounds.ns[COST_LATENCY] = MAX(bounds.ns[COST_LATENCY], bounds.serial_ns);
		own_ns[i] = peak(&bounds);
		works[i].result.bound = greatest(bounds.ns);
	}
	for (unsigned unit = 0; unit < COST_LAUNCH; unit++)
		all.ns[unit] *= imbalance(f, workgroups, cores_filled <= f->cores);
	all.ns[COST_LATENCY] = MAX(MAX(all.ns[COST_LATENCY], queued_ns), all.serial_ns);

	enum cost_bound bound = greatest(all.ns);

	/* The command's fixed cost has its last flush. */
	double barrier_ns = is_last ? 0 : f->barrier_ns;
	struct cost_work *last = &works[count - 1].result;

	share_out(works, own_ns, count, 1, all.ns[bound]);
	if (count == 1)
		last->bound = bound;
	if (barrier_ns > last->estimated_ns)
		last->bound = COST_BARRIER;
	last->estimated_ns += llround(barrier_ns);
	spent_ns[bound] += all.ns[bound];
	spent_ns[COST_BARRIER] += barrier_ns;
	free(own_ns);
}

void estimate_compute(const struct cost_figures *f, struct command *command,
		      struct cost_command *result)
{
	double spent_ns[COST_BOUNDS] = { [COST_FIXED] = f->compute_ns };
	double command_B = command_size_B(command);
	struct cost_phase *phase = &result->phases[MODEL_STAGE_COMPUTE];
	struct work *first = command->works.items;

	vec_foreach(work, &command->works) {
		bool is_last = work + 1 == command->works.items + command->works.count;

		if (is_last || work->barrier == BARRIER_FULL) {
			estimate_overlapping(f, first, work + 1 - first, command_B, is_last,
					     spent_ns);
			first = work + 1;
		}
	}
	*phase = (struct cost_phase){ llround(f->compute_ns), .bound = greatest(spent_ns) };
	vec_foreach(work, &command->works)
		phase->estimated_ns += work->result.estimated_ns;
}

static void add_geometry(const struct cost_figures *f, const struct work *work,
			 struct bounds *bounds)
{
	const struct demand *demand = &work->demand;

	bounds->ns[COST_DRAWS] = work->is_bare ? f->index_list_ns : f->draw_ns;
	bounds->ns[COST_GEOMETRY] = cycles_ns(f, demand->primitives * f->primitive_cycles +
							 demand->instances * f->instance_cycles +
							 demand->output_words * f->output_cycles) /
				    f->clusters;
}

/* A tile stays on one core, so the last few leave the others idle. */
static void add_tile_tail(const struct cost_figures *f, const struct command *command,
			  struct bounds *all)
{
	for (unsigned unit = 0; unit < CORE_UNITS; unit++) {
		double heaviest_ns = ticks_ns(f, command->heaviest_tile[unit]);

		all->ns[unit] =
			MIN(all->ns[unit] + f->tile_tail * heaviest_ns, all->ns[unit] * f->cores);
	}
}

/* The draws of a render all overlap, in each half. */
static struct cost_phase estimate_half(const struct cost_figures *f, struct command *command,
				       enum model_stage stage)
{
	const bool is_fragment = stage == MODEL_STAGE_FRAGMENT;
	const double command_B = command_size_B(command);
	const size_t count = command->works.count;
	struct work *works = command->works.items;
	double *own_ns = xcalloc(count + 1, sizeof(*own_ns)), draws_ns = 0;
	const struct work none = { 0 }, bare_tiles = { .demand = command->tiles };
	const struct work *tiles = is_fragment ? &bare_tiles : &none;
	struct demand total = tiles->demand;

	for (size_t i = is_fragment; i < count; i += 2)
		demand_add(&total, &works[i].demand);

	double share = dram_share(f, &command->traffic[stage], command_B, total.missed_lines);
	struct bounds all = find_bounds(f, tiles, share, command_B);
	double tiles_ns = peak(&all);
	struct cost_phase phase = { .tiles_bound = greatest(all.ns) };

	for (size_t i = is_fragment; i < count; i += 2) {
		struct bounds bounds = find_bounds(f, &works[i], share, command_B);

		if (!is_fragment)
			add_geometry(f, &works[i], &bounds);
		bounds_add(&all, &bounds);
		draws_ns += own_ns[i] = peak(&bounds);
		works[i].result.bound = greatest(bounds.ns);
	}
	if (is_fragment)
		add_tile_tail(f, command, &all);
	else if (total.primitives)
		all.ns[COST_GEOMETRY] *=
			CLAMP(f->unshared_primitives / total.primitives, 1, f->clusters);
	all.ns[COST_LATENCY] = MAX(all.ns[COST_LATENCY], all.serial_ns);
	all.ns[COST_CONTENTION] = command->traffic[stage].hottest * f->contention_ns;

	double busy_ns = peak(&all);
	double shared_ns = draws_ns > 0 ? busy_ns * draws_ns / (draws_ns + tiles_ns) : 0;

	if (draws_ns > 0)
		share_out(works + is_fragment, own_ns + is_fragment, count - is_fragment, 2,
			  shared_ns);
	free(own_ns);
	all.ns[COST_FIXED] = is_fragment ? f->fragment_ns : f->vertex_ns;
	phase.estimated_ns = llround(busy_ns) + llround(all.ns[COST_FIXED]);
	phase.tiles_ns = llround(MAX(busy_ns - shared_ns, 0));
	phase.bound = greatest(all.ns);
	return phase;
}

void estimate_render(const struct cost_figures *f, struct command *command,
		     struct cost_command *result)
{
	for (unsigned stage = MODEL_STAGE_VERTEX; stage <= MODEL_STAGE_FRAGMENT; stage++)
		result->phases[stage] = estimate_half(f, command, stage);
}
