/* SPDX-License-Identifier: MIT */
/* Which of the checker's rules are on in this process, and how their breaches are told. */
#pragma once

#include "observers/rules.h"
#include "sim/settings.h"

/* Call it once, before any of the others. */
void sim_rules_configure(const struct sim_settings *settings);

rule_set sim_rules(void);

static inline bool sim_rule_is_on(enum rule_id id)
{
	return sim_rules() & RULE_BIT(id);
}

/* Fails the run. It prints the breach unless it is a repeat, which is only counted. */
void sim_report_breach(enum rule_id id, const struct model_fault *first, uint64_t count);

/* The same for one breach outside any job, if the rule is on. `other` may be NULL. */
void sim_breach(enum rule_id id, const char *other, const char *format, ...) PRINTF_LIKE(3, 4);

/* If a capture's note tells of a breach that no replay can find, reports it again and gives true.
 */
bool sim_repeat_breach(const char *note);
