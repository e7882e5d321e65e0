// SPDX-License-Identifier: MIT
#include "sim/rules.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/findings.h"
#include "sim/wire.h"
#include "util/waive.h"

#define PLACES_PER_RULE 4

/* A replay repeats nothing that the CPU did, so a capture keeps a note of these. */
#define UNREPEATABLE                                                                               \
	(RULE_BIT(RULE_UNORDERED_COMMANDS) | RULE_BIT(RULE_CONFLICTING_STORES) |                   \
	 RULE_BIT(RULE_UNWAITED_ACCESS) | RULE_BIT(RULE_OVERWRITTEN_IN_FLIGHT) |                   \
	 RULE_BIT(RULE_UNBOUND_IN_FLIGHT))

static rule_set configured;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	unsigned count;
	uint64_t places[PLACES_PER_RULE];
	finding_id findings[PLACES_PER_RULE];
} reported[RULE_COUNT];

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
	pthread_mutex_unlock(&lock);
}

/* A child's breaches are its own findings. */
static void forget_reports(void)
{
	memset(reported, 0, sizeof(reported));
	release_lock();
}

void sim_rules_configure(const struct sim_settings *settings)
{
	configured = rules_of_level(settings->strict) & ~settings->waived;
	pthread_atfork(take_lock, release_lock, forget_reports);
}

rule_set sim_rules(void)
{
	static atomic_bool has_complained;
	const char *names = getenv(ENV_WAIVE);
	rule_set waived = 0;

	if (names && *names && rules_parse(names, &waived) &&
	    !atomic_exchange(&has_complained, true))
		finding_report(FINDING_LOSS, "has a name that is no rule's in " ENV_WAIVE "=%s",
			       names);
	return configured & ~waived;
}

void sim_report_breach(enum rule_id id, const struct model_fault *first, uint64_t count)
{
	uint64_t place = first->has_pc ? first->pc : first->site.address;
	__auto_type known = &reported[id];
	unsigned i = 0;

	take_lock();
	while (i < known->count && known->places[i] != place)
		i++;

	/* The daemon has no verdict to give the count, and serves many programs. */
	if (!findings_are_attached() || (i == known->count && i < PLACES_PER_RULE)) {
		dprintf(STDERR_FILENO, "agxkit: %s\n", model_fault_text(first));
		if (RULE_BIT(id) & UNREPEATABLE)
			wire_report_note(model_fault_text(first));
		known->places[i] = place;
		known->findings[i] = finding_report_record(first);
		known->count += findings_are_attached();
		count--;
	}
	finding_repeat(known->findings[MIN(i, PLACES_PER_RULE - 1)], count);
	release_lock();
}

void sim_breach(enum rule_id id, const char *other, const char *format, ...)
{
	struct model_fault fault = { MODEL_FAULT_RULE, .rule = rules[id].name };
	va_list args;

	if (!sim_rule_is_on(id))
		return;
	va_start(args, format);
	vsnprintf(fault.detail, sizeof(fault.detail), format, args);
	va_end(args);
	snprintf(fault.other, sizeof(fault.other), "%s", other ?: "");
	sim_report_breach(id, &fault, 1);
}

bool sim_repeat_breach(const char *note)
{
	char name[48];
	int length = 0;

	sscanf(note, "broken rule %47[a-z-]:%n", name, &length);
	for (enum rule_id id = 0; length && id < RULE_COUNT; id++) {
		if (RULE_BIT(id) & UNREPEATABLE && !strcmp(rules[id].name, name) &&
		    sim_rule_is_on(id)) {
			sim_breach(id, NULL, "in the recording, as its note says");
			return true;
		}
	}
	return false;
}
