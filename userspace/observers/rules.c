// SPDX-License-Identifier: MIT
#include "observers/rules.h"

#include <strings.h>

_Static_assert(RULE_COUNT <= 8 * sizeof(rule_set), "rule_set needs more bits");

#define IS_STRICT_DEFAULT false
#define IS_STRICT_STRICT true

#define AREA(title)
#define RULE(id, name, level, evidence, ...)                                                       \
	_Static_assert(IS_STRICT_##level || EVIDENCE_##evidence != EVIDENCE_ASSUMED,               \
		       name " is on by default, so it needs evidence");
#include "observers/rules/all.def"
#undef RULE

const struct rule rules[] = {
#define RULE(id, name, level, evidence, breach, source, mend)                                      \
	{ name, IS_STRICT_##level, EVIDENCE_##evidence, breach, source, mend },
#include "observers/rules/all.def"
#undef RULE
#undef AREA
};

const char *rule_area(enum rule_id id)
{
	const char *areas[RULE_COUNT], *area;

#define AREA(title) area = title;
#define RULE(id, ...) areas[RULE_##id] = area;
#include "observers/rules/all.def"
	return areas[id];
}

rule_set rules_of_level(bool strict)
{
	rule_set set = 0;

	for (unsigned id = 0; id < RULE_COUNT; id++)
		set |= strict || !rules[id].is_strict ? RULE_BIT(id) : 0;
	return set;
}

const char *rules_parse(const char *names, rule_set *set)
{
	for (;; names++) {
		size_t length = strcspn(names, ",");
		unsigned id = 0;

		while (strncasecmp(names, rules[id].name, length) != 0 || rules[id].name[length]) {
			if (++id == RULE_COUNT)
				return names;
		}
		*set |= RULE_BIT(id);
		names += length;
		if (!*names)
			return NULL;
	}
}
