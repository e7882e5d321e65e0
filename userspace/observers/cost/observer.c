// SPDX-License-Identifier: MIT
/*
 * Gives each event to its worker's meter, and each meter's demands to the work that made them.
 *
 * The model starts every render with little memory for geometry, so it renders partially where a
 * chip would do so only in a program's first frames. A tile's own costs therefore count once.
 */
#include <xxhash.h>

#include "model/raster/fragment.h"
#include "observers/cost/demand.h"
#include "util/tree.h"

/* Of a CDM Barrier's `flush`. Bits 8 and 9 drain the GPU, and 3 to 6 and 10 to 16 hold it back. */
#define FULL_BARRIER_BITS 0x300
#define WEAK_BARRIER_BITS 0x1fc78

/* Primitives that are further apart than this are fetched apart (assumed). */
#define NEAR_PRIMITIVES 16

#define STAGES (MODEL_STAGE_FRAGMENT + 1)

struct costed_program {
	const struct program *program;
	uint64_t hash;
	struct insn_cost *costs;
};

/* One worker's meter, and what it needs to share its readings out. */
struct gauge {
	struct meter meter;
	struct traffic traffic[STAGES];
	VEC(struct line_counts *) counts; /* for each program; NULL until it runs here */

	/* Whose demand the meter has: a block's and a stage's, or with serial 0 the tiles'. */
	uint64_t serial;
	enum model_stage stage;
	bool is_in_tile, is_repeated_tile;

	uint64_t tile_units[CORE_UNITS], heaviest_tile[CORE_UNITS];
	const struct primitive *last_primitive; /* in this tile */
};

struct cost {
	struct observer observer;
	struct cost_figures figures;
	void (*report)(void *context, const struct cost_command *command);
	void *context;

	pthread_mutex_t lock; /* guards the demands in `command` */
	struct command command;
	size_t ended_works;
	bool follows_index_list;
	struct tally touched; /* as in struct traffic, by the whole command */

	VEC(struct costed_program) programs;
	struct tally program_numbers; /* from an address on the host to an index, plus one */
	struct gauge *gauges[MODEL_MAX_WORKERS];
	unsigned gauge_count;
};

static int compare_serial(const void *serial, const void *work)
{
	return COMPARE(*(const uint64_t *)serial, ((const struct work *)work)->result.serial);
}

/* NULL outside a dispatch or draw. */
static struct work *find_work(struct cost *cost, uint64_t serial, enum model_stage stage)
{
	unsigned halves = stage == MODEL_STAGE_COMPUTE ? 1 : 2;
	struct work *work = !cost->command.works.count ?
				    NULL :
				    bsearch(&serial, cost->command.works.items,
					    cost->command.works.count / halves,
					    halves * sizeof(*work), compare_serial);

	return work ? work + (stage == MODEL_STAGE_FRAGMENT) : NULL;
}

static void hand_over(struct cost *cost, struct gauge *gauge)
{
	struct demand *demand = &gauge->meter.demand;
	struct work *work = find_work(cost, gauge->serial, gauge->stage);

	if (work || (gauge->is_in_tile && !gauge->is_repeated_tile)) {
		pthread_mutex_lock(&cost->lock);
		demand_add(work ? &work->demand : &cost->command.tiles, demand);
		pthread_mutex_unlock(&cost->lock);
		for (unsigned u = 0; gauge->is_in_tile && u < CORE_UNITS; u++)
			gauge->tile_units[u] += demand->units[u];
	}
	*demand = (struct demand){ 0 };
}

/* Gives the meter, having made it count for the work that the worker is at. */
static struct meter *meter_for(struct cost *cost, struct gauge *gauge, const struct worker *worker)
{
	enum model_stage stage = worker->job->compute            ? MODEL_STAGE_COMPUTE :
				 worker->model->is_drawing_tiles ? MODEL_STAGE_FRAGMENT :
								   MODEL_STAGE_VERTEX;
	bool is_in_tile =
		stage == MODEL_STAGE_FRAGMENT && !(worker->wave && worker->wave->preshaded);
	bool is_repeated_tile = is_in_tile && worker->tile->resumes;

	if (worker->site.serial != gauge->serial || stage != gauge->stage ||
	    is_in_tile != gauge->is_in_tile || is_repeated_tile != gauge->is_repeated_tile) {
		hand_over(cost, gauge);
		gauge->is_in_tile = is_in_tile;
		gauge->is_repeated_tile = is_repeated_tile;
		gauge->serial = worker->site.serial;
		gauge->stage = stage;
	}
	gauge->meter.traffic = &gauge->traffic[stage];
	return &gauge->meter;
}

static void end_tile(struct cost *cost, struct gauge *gauge)
{
	hand_over(cost, gauge);
	for (unsigned unit = 0; unit < CORE_UNITS; unit++)
		gauge->heaviest_tile[unit] =
			MAX(gauge->heaviest_tile[unit], gauge->tile_units[unit]);
	memset(gauge->tile_units, 0, sizeof(gauge->tile_units));
	gauge->last_primitive = NULL;
}

#define foreach_gauge(gauge, cost)                                                                 \
	for (struct gauge **at_ = (cost)->gauges, *gauge;                                          \
	     at_ < (cost)->gauges + (cost)->gauge_count && (gauge = *at_, true); at_++)

static struct traffic_totals gather_traffic(struct cost *cost, enum model_stage stage)
{
	struct traffic_totals totals = { 0 };
	struct traffic all = { 0 };

	foreach_gauge(gauge, cost) {
		struct traffic *traffic = &gauge->traffic[stage];

		tally_foreach(entry, &traffic->lines)
			*tally_at(&all.lines, entry->key) |= entry->value;
		tally_foreach(entry, &traffic->atomics)
			*tally_at(&all.atomics, entry->key) += entry->value;
		tally_free(&traffic->lines);
		tally_free(&traffic->atomics);
	}
	tally_foreach(entry, &all.lines) {
		uint64_t *touched = tally_at(&cost->touched, entry->key);

		totals.lines += __builtin_popcountll(entry->value);
		totals.new_lines += __builtin_popcountll(entry->value & ~*touched);
		*touched |= entry->value;
	}
	tally_foreach(entry, &all.atomics)
		totals.hottest = MAX(totals.hottest, entry->value);
	tally_free(&all.lines);
	tally_free(&all.atomics);
	cost->command.lines += totals.new_lines;
	return totals;
}

static void add_program(struct cost *cost, const struct program *program)
{
	uint64_t *number = tally_at(&cost->program_numbers, (uintptr_t)program);

	if (*number)
		return;

	struct costed_program *added = vec_push(
		&cost->programs,
		(struct costed_program){ program, XXH3_64bits(program->code, program->code_B),
					 xcalloc(program->insn_count, sizeof(*added->costs)) });

	schedule_program(&cost->figures, program, added->costs);
	*number = cost->programs.count;
}

static size_t find_program(const struct cost *cost, const struct program *program)
{
	return tally_get(&cost->program_numbers, (uintptr_t)program) - 1;
}

static void run_wave(struct cost *cost, struct gauge *gauge, const struct wave *wave)
{
	const struct program *program =
		wave->preshaded ? wave->shader->preshader : wave->shader->program;
	struct meter *meter = meter_for(cost, gauge, wave->worker);

	if (meter->insns != program->insns) {
		size_t index = find_program(cost, program);

		while (gauge->counts.count <= index)
			vec_push(&gauge->counts, NULL);
		if (!gauge->counts.items[index])
			gauge->counts.items[index] =
				xcalloc(program->insn_count, sizeof(*meter->counts));
		meter->insns = program->insns;
		meter->costs = cost->programs.items[index].costs;
		meter->counts = gauge->counts.items[index];
	}
	if (wave->vertices || wave->preshaded)
		meter_empty_cache(meter);
	meter_run(meter, wave);
}

static void take_block(struct cost *cost, const struct worker *worker, const struct stream *stream)
{
	struct command *command = &cost->command;
	struct work work = { .result = { .serial = worker->site.serial,
					 .stage = MODEL_STAGE_COMPUTE,
					 .bound = COST_FIXED },
			     .is_bare = cost->follows_index_list };

	if (stream->block == BLOCK_LAUNCH) {
		vec_push(&command->works, work);
	} else if (stream->block == BLOCK_INDEX_LIST) {
		work.result.stage = MODEL_STAGE_VERTEX;
		vec_push(&command->works, work);
		work.result.stage = MODEL_STAGE_FRAGMENT;
		vec_push(&command->works, work);
	} else if (stream->block == BLOCK_BARRIER && stream->is_compute && command->works.count) {
		uint32_t flush = stream->cdm_barrier.flush;
		enum barrier_kind *kind = &command->works.items[command->works.count - 1].barrier;

		*kind = MAX(*kind, flush & FULL_BARRIER_BITS ? BARRIER_FULL :
				   flush & WEAK_BARRIER_BITS ? BARRIER_WEAK :
							       BARRIER_NONE);
	}
	if (stream->block == BLOCK_INDEX_LIST || stream->block == BLOCK_STATE ||
	    stream->block == BLOCK_PPP_STATE)
		cost->follows_index_list = stream->block == BLOCK_INDEX_LIST;
}

static void take_shader(struct cost *cost, const struct worker *worker, const struct shader *shader)
{
	struct work *work = shader->stage == MODEL_STAGE_TILE ?
				    NULL :
				    find_work(cost, worker->site.serial, shader->stage);

	if (!work)
		return;
	work->result.shader = cost->programs.items[find_program(cost, shader->program)].hash;
	work->register_halves = shader->register_halves;
	if (shader->stage == MODEL_STAGE_COMPUTE && shader->shared.enable)
		work->local_B = shader->shared.size_B;
}

static void rasterise(struct cost *cost, struct gauge *gauge, const struct event *event)
{
	const struct cost_figures *f = &cost->figures;
	const struct tile *tile = event->binned.tile;
	const struct primitive *primitive = event->binned.primitive, *last = gauge->last_primitive;
	struct box whole = primitive_pixels(primitive), box = box_intersect(whole, tile->box);
	bool is_near = last && last->draw == primitive->draw &&
		       (last->instance == primitive->instance ?
				primitive->id - last->id < NEAR_PRIMITIVES :
				primitive->instance - last->instance == 1);

	/* The part of its box that lies in the tile. */
	double samples = (double)MAX(box.end_x - box.min_x, 0) * MAX(box.end_y - box.min_y, 0) *
			 tile->render->tile.samples;

	meter_for(cost, gauge, event->worker)->demand.units[COST_RASTER] += to_ticks(
		f->setup_cycles + !is_near * f->scatter_cycles + samples / LANES * f->block_cycles);
	gauge->last_primitive = primitive;
}

static void begin_tile(struct cost *cost, struct gauge *gauge, const struct event *event)
{
	const struct tile_layout *layout = &event->tile->render->tile;
	struct meter *meter = meter_for(cost, gauge, event->worker);

	end_tile(cost, gauge);
	meter_empty_cache(meter);
	meter->demand.units[COST_TILES] +=
		to_ticks(cost->figures.tile_cycles * layout->width * layout->height / TILE_PIXELS);
}

static struct cost_profile gather_profile(struct cost *cost, size_t index)
{
	const struct costed_program *costed = &cost->programs.items[index];
	const struct program *program = costed->program;
	struct cost_line *lines = xcalloc(program->insn_count, sizeof(*lines));

	for (size_t i = 0; i < program->insn_count; i++) {
		const struct insn_cost *own = &costed->costs[i];
		uint64_t count = 0, stall_ticks = 0;

		foreach_gauge(gauge, cost) {
			if (index < gauge->counts.count && gauge->counts.items[index]) {
				count += gauge->counts.items[index][i].count;
				stall_ticks += gauge->counts.items[index][i].stall_ticks;
			}
		}
		stall_ticks += count * (MAX(own->ticks, own->interval) - own->interval);
		lines[i] =
			(struct cost_line){ count, (double)count * own->interval / TICKS_PER_CYCLE,
					    (double)stall_ticks / TICKS_PER_CYCLE };
	}
	return (struct cost_profile){ costed->hash, program->code, program->code_B, lines,
				      program->insn_count };
}

static void report(struct cost *cost, struct cost_command *result)
{
	struct cost_work *works = xcalloc(cost->command.works.count + 1, sizeof(*works));
	struct cost_profile *profiles = xcalloc(cost->programs.count + 1, sizeof(*profiles));

	for (unsigned stage = 0; stage < STAGES; stage++)
		result->estimated_ns += result->phases[stage].estimated_ns;
	vec_foreach(work, &cost->command.works)
		works[result->work_count++] = work->result;
	for (; result->profile_count < cost->programs.count; result->profile_count++)
		profiles[result->profile_count] = gather_profile(cost, result->profile_count);
	result->works = works;
	result->profiles = profiles;
	cost->report(cost->context, result);
	for (size_t i = 0; i < cost->programs.count; i++)
		free((void *)profiles[i].lines);
	free(profiles);
	free(works);
}

static void end_job(struct cost *cost, const struct model_job *job)
{
	struct command *command = &cost->command;
	struct cost_command result = { 0 };

	foreach_gauge(gauge, cost) {
		end_tile(cost, gauge);
		for (unsigned u = 0; u < CORE_UNITS; u++)
			command->heaviest_tile[u] =
				MAX(command->heaviest_tile[u], gauge->heaviest_tile[u]);
	}
	for (unsigned stage = 0; stage < STAGES; stage++)
		command->traffic[stage] = gather_traffic(cost, stage);
	if (job->compute)
		estimate_compute(&cost->figures, command, &result);
	else
		estimate_render(&cost->figures, command, &result);
	report(cost, &result);

	foreach_gauge(gauge, cost) {
		vec_foreach(counts, &gauge->counts)
			free(*counts);
		vec_free(&gauge->counts);
		free(gauge);
	}
	vec_foreach(program, &cost->programs)
		free(program->costs);
	vec_free(&cost->programs);
	vec_free(&command->works);
	tally_free(&cost->program_numbers);
	tally_free(&cost->touched);
	*command = (struct command){ 0 };
	cost->ended_works = cost->follows_index_list = 0;
}

static void begin_job(struct cost *cost, const struct model *model)
{
	for (cost->gauge_count = 0; cost->gauge_count < model->worker_count; cost->gauge_count++) {
		struct gauge *gauge = xcalloc(1, sizeof(*gauge));

		gauge->meter.figures = &cost->figures;
		meter_empty_cache(&gauge->meter);
		cost->gauges[cost->gauge_count] = gauge;
	}
}

static void end_launch(struct cost *cost)
{
	foreach_gauge(gauge, cost)
		hand_over(cost, gauge);
	cost->command.works.items[cost->ended_works++].traffic =
		gather_traffic(cost, MODEL_STAGE_COMPUTE);
}

static __attribute__((noinline)) void take_rarer(struct cost *cost, struct gauge *gauge,
						 const struct event *event)
{
	const struct worker *worker = event->worker;
	struct demand *demand;

	switch (event->kind) {
	case EVENT_JOB_BEGIN:
		return begin_job(cost, worker->model);
	case EVENT_JOB_END:
		return end_job(cost, worker->job);
	case EVENT_FAULT: /* what was cut short has no true demands */
		cost->command.works.count = cost->ended_works;
		return;
	case EVENT_BLOCK:
		return take_block(cost, worker, event->stream);
	case EVENT_PROGRAM:
		return add_program(cost, event->program);
	case EVENT_LAUNCH_END:
		return end_launch(cost);
	case EVENT_WORKGROUP:
		meter_for(cost, gauge, worker)->demand.workgroups++;
		return meter_empty_cache(&gauge->meter);
	case EVENT_BARRIER:
		return meter_barrier(&gauge->meter, event->waiting);
	case EVENT_WAVE_RUN:
		return run_wave(cost, gauge, event->wave);
	case EVENT_WAVE_END:
		return meter_end(&gauge->meter, event->wave);
	case EVENT_ACCESS:
		return meter_access(&gauge->meter, worker->insn, event->access);
	case EVENT_TRANSFER:
		return meter_transfer(meter_for(cost, gauge, worker), worker->insn,
				      &event->transfer);
	case EVENT_PRIMITIVE:
		demand = &meter_for(cost, gauge, worker)->demand;
		demand->primitives++;
		demand->instances += event->assembled->id == 0;
		return;
	case EVENT_TILE:
		return begin_tile(cost, gauge, event);
	case EVENT_BINNED:
		return rasterise(cost, gauge, event);
	default: /* a launch, a draw or a tile's shader */
		return take_shader(cost, worker, event->shader);
	}
}

static void notify(struct observer *observer, const struct event *event)
{
	struct cost *cost = (struct cost *)observer;
	struct gauge *gauge = cost->gauges[event->worker->index];

	if (likely(event->kind == EVENT_INSTRUCTION))
		meter_instruction(&gauge->meter, event->worker->insn);
	else
		take_rarer(cost, gauge, event);
}

struct observer *cost_create(const struct cost_figures *figures,
			     void (*report)(void *context, const struct cost_command *command),
			     void *context)
{
	uint64_t events = BIT(EVENT_JOB_BEGIN) | BIT(EVENT_JOB_END) | BIT(EVENT_FAULT) |
			  BIT(EVENT_BLOCK) | BIT(EVENT_PROGRAM) | BIT(EVENT_LAUNCH) |
			  BIT(EVENT_LAUNCH_END) | BIT(EVENT_DRAW) | BIT(EVENT_TILE_SHADER) |
			  BIT(EVENT_WORKGROUP) | BIT(EVENT_BARRIER) | BIT(EVENT_WAVE_RUN) |
			  BIT(EVENT_WAVE_END) | BIT(EVENT_INSTRUCTION) | BIT(EVENT_ACCESS) |
			  BIT(EVENT_TRANSFER) | BIT(EVENT_PRIMITIVE) | BIT(EVENT_TILE) |
			  BIT(EVENT_BINNED);

	return observer_new(struct cost, { events, .notify = notify }, *figures, report, context,
			    .lock = PTHREAD_MUTEX_INITIALIZER);
}
