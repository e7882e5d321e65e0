/* SPDX-License-Identifier: MIT */
/*
 * The checker's rules. Each is one record in rules/, from which come its constant, its text in
 * `agxkit rules`, and docs/rules.md:
 *
 *   RULE(ID, name, DEFAULT or STRICT, MEASURED or IMPLIED or ASSUMED, breach, source, mend)
 *
 * A name never changes, since users waive by it. tests/rules/ must have a case for each.
 */
#pragma once

#include "observers/observers.h"

enum rule_id {
#define AREA(title)
#define RULE(id, ...) RULE_##id,
#include "observers/rules/all.def"
#undef RULE
#undef AREA
	RULE_COUNT
};

/* As in model.h. Only the first two are reason enough to fail a run that did not ask for it. */
enum rule_evidence {
	EVIDENCE_MEASURED,
	EVIDENCE_IMPLIED,
	EVIDENCE_ASSUMED,
};

struct rule {
	const char *name;
	bool is_strict; /* costly to check, or only prudent */
	enum rule_evidence evidence;
	const char *breach, *source, *mend; /* whole sentences, in Markdown */
};

extern const struct rule rules[RULE_COUNT];

#define RULE_BIT(id) ((rule_set)1 << (id))

/* The title of the rule's area. */
const char *rule_area(enum rule_id id);

/* Those that are on unless they are waived. */
rule_set rules_of_level(bool strict);

/* Adds names, with commas between them. Gives NULL, or the place of the first that is no rule's. */
const char *rules_parse(const char *names, rule_set *set);

/* How often the checker's last job broke the rule. If it did, `first` gets the first breach. */
uint64_t checker_breaches(const struct observer *checker, enum rule_id id,
			  const struct model_fault **first);
