// SPDX-License-Identifier: MIT
/*
 * The checker. The model runs everything in order and at once, so it forgives much that the
 * hardware does not. These rules find what works only because of that. This file gives each event
 * to the rules that need it; their records are in ../rules/.
 */
#include <stdarg.h>
#include <unistd.h>

#include "observers/check/check.h"

#define DEFAULT_EVENTS                                                                             \
	(BIT(EVENT_JOB_BEGIN) | BIT(EVENT_JOB_END) | BIT(EVENT_HELPER) | BIT(EVENT_BLOCK) |        \
	 BIT(EVENT_PROGRAM) | BIT(EVENT_LAUNCH) | BIT(EVENT_DRAW) | BIT(EVENT_TILE_SHADER) |       \
	 BIT(EVENT_WATCH) | BIT(EVENT_MISALIGNED) | BIT(EVENT_TRANSFER) | BIT(EVENT_IMAGE))

/* These are frequent, so they are taken only if a strict rule is on. */
#define STRICT_EVENTS                                                                              \
	(BIT(EVENT_FETCH) | BIT(EVENT_WORKGROUP) | BIT(EVENT_BARRIER) | BIT(EVENT_WAVE_START) |    \
	 BIT(EVENT_ACCESS) | BIT(EVENT_READ))

static void begin_job(struct checker *checker, struct model *model)
{
	checker->workers = xreallocarray(NULL, model->worker_count, sizeof(struct check));
	for (unsigned i = 0; i < model->worker_count; i++) {
		memset(&checker->workers[i], 0, offsetof(struct check, local_written));
		checker->workers[i].checker = checker;
		checker->workers[i].worker = &model->workers[i];
	}
	memset(checker->counts, 0, sizeof(checker->counts));
	memset(checker->stack_limits_B, 0, sizeof(checker->stack_limits_B));
}

static void end_job(struct checker *checker, const struct model *model)
{
	for (unsigned i = 0; i < model->worker_count * WORKER_WAVES; i++) {
		struct check *check = &checker->workers[i / WORKER_WAVES];

		free(check->stack_written[i % WORKER_WAVES].items);
		free(check->image_writes[i % WORKER_WAVES]);
	}
	flow_destroy(checker->workers->flow);
	free(checker->workers);
	vec_free(&checker->targets);
}

/* A shader that writes memory may rewrite a link, so a cycle that runs one may yet end. */
static void note_shader(struct check *check, const struct shader *shader)
{
	if (shader->program->writes_memory)
		check->quiet_links = 0;
}

static void notify(struct observer *observer, const struct event *event)
{
	struct checker *checker = (struct checker *)observer;
	struct worker *worker = event->worker;

	if (event->kind == EVENT_JOB_BEGIN)
		begin_job(checker, worker->model);

	struct check *check = &checker->workers[worker->index];

	if (RACE_EVENTS & BIT(event->kind))
		race_notify(check, event);
	if (event->kind == EVENT_ACCESS && event->access->space == SPACE_WORKGROUP &&
	    event->access->writes)
		check_workgroup_store(check, event->wave, event->access);
	if (!(checker->events & BIT(event->kind)))
		return;

	switch (event->kind) {
	case EVENT_HELPER:
		checker->stack_limits_B[event->stacks.stage] = event->stacks.size_B;
		return;
	case EVENT_FETCH:
		return check_filled(check, event->read.address, event->read.what);
	case EVENT_BLOCK:
		return check_block(check, event->stream);
	case EVENT_PROGRAM:
		return check_program(check, event->shader, event->program);
	case EVENT_LAUNCH:
		note_shader(check, event->shader);
		return check_launch(check, event->shader, event->threads);
	case EVENT_DRAW:
		note_shader(check, event->shader);
		check_output_count(check, event->shader, event->draw);
		return check_draw(check, event->draw, event->ppp);
	case EVENT_TILE_SHADER:
		return check_tile_shader(check, event->shader, event->draw);
	case EVENT_WORKGROUP:
		if (event->shader->shared.enable)
			memset(check->local_written, false, event->shader->shared.size_B);
		return;
	case EVENT_BARRIER:
		return check_barrier(check, event->waiting, event->threads);
	case EVENT_WAVE_START:
		check->stack_written[event->wave->index].count = 0;
		return;
	case EVENT_WATCH:
		return check_watch(check, event->wave, worker->insn);
	case EVENT_TRANSFER:
		return check_texels(check, &event->transfer);
	case EVENT_MISALIGNED:
		return check_misaligned(check, event);
	case EVENT_ACCESS:
		return check_access(check, event->wave, event->access);
	case EVENT_READ:
		return check_read(check, event->read.address, event->read.size_B, event->read.what);
	case EVENT_IMAGE:
		return check_image(check, event->image);
	case EVENT_JOB_END:
		compression_check_at_end(check);
		return end_job(checker, worker->model);
	default:
		return;
	}
}

void check_report(struct check *check, enum rule_id id, uint64_t address, const char *other,
		  const char *format, ...)
{
	struct model_fault *finding = &check->checker->firsts[id];
	va_list args;

	*finding = (struct model_fault){ .rule = rules[id].name,
					 .has_address = address,
					 .address = address };
	snprintf(finding->other, sizeof(finding->other), "%s", other ?: "");
	va_start(args, format);
	vsnprintf(finding->detail, sizeof(finding->detail), format, args);
	va_end(args);
	worker_finding(check->worker, finding);
}

uint64_t checker_breaches(const struct observer *observer, enum rule_id id,
			  const struct model_fault **first)
{
	const struct checker *checker = (const struct checker *)observer;

	*first = &checker->firsts[id];
	return checker->counts[id];
}

static void release(struct observer *observer)
{
	free(((struct checker *)observer)->firsts);
	compression_checks_destroy(((struct checker *)observer)->compression);
}

struct observer *checker_create(void)
{
	struct observer *checker =
		observer_new(struct checker, { 0, notify, release }, getpagesize(),
			     .compression = compression_checks_create(),
			     .firsts = xcalloc(RULE_COUNT, sizeof(struct model_fault)));

	checker_set_rules(checker, rules_of_level(true));
	return checker;
}

void checker_set_rules(struct observer *observer, rule_set on)
{
	struct checker *checker = (struct checker *)observer;

	checker->on = on;
	checker->events = DEFAULT_EVENTS | (on & ~rules_of_level(false) ? STRICT_EVENTS : 0);
	observer->events = checker->events | RACE_EVENTS;
}
