// SPDX-License-Identifier: MIT
/* agxkit rules: lists and explains the rules of the model's checker. */
#include "observers/rules.h"

#include <stdio.h>

#include "cli/cli.h"
#include "cli/common/json_report.h"

static const char *const evidence_names[] = {
	[EVIDENCE_MEASURED] = "measured",
	[EVIDENCE_IMPLIED] = "implied",
	[EVIDENCE_ASSUMED] = "assumed",
};

static const char *level_name(const struct rule *rule)
{
	return rule->is_strict ? "strict" : "default";
}

static json_object *rule_to_json(enum rule_id id)
{
	const struct rule *rule = &rules[id];
	json_object *entry = json_object_new_object();

	cli_json_add_text(entry, "name", rule->name);
	cli_json_add_text(entry, "area", rule_area(id));
	cli_json_add_text(entry, "level", level_name(rule));
	cli_json_add_text(entry, "evidence", evidence_names[rule->evidence]);
	cli_json_add_text(entry, "breach", rule->breach);
	cli_json_add_text(entry, "source", rule->source);
	cli_json_add_text(entry, "mend", rule->mend);
	return entry;
}

static void print_rule(const struct rule *rule, bool in_full)
{
	if (in_full)
		printf("%s (%s)\n  %s\n  Evidence (%s): %s\n  To mend: %s\n", rule->name,
		       level_name(rule), rule->breach, evidence_names[rule->evidence], rule->source,
		       rule->mend);
	else
		printf("%-26s %-7s %s\n", rule->name, level_name(rule), rule->breach);
}

static enum cli_status rules_main(int argc, char **argv)
{
	bool as_json = false;
	const struct cli_option options[] = { CLI_FLAG("json", &as_json, "Print JSON"), { 0 } };
	const struct cli_syntax syntax = {
		.operands = "[NAME...]",
		.doc = "Lists the rules that the model checks, or explains those that are named.",
		.options = options,
	};
	rule_set named = 0;

	for (char **name = cli_parse(&syntax, argc, argv); *name; name++) {
		if (rules_parse(*name, &named))
			cli_usage_error("there is no rule '%s'", *name);
	}

	json_object *list = json_object_new_array();

	for (unsigned id = 0; id < RULE_COUNT; id++) {
		if (named && !(named & RULE_BIT(id)))
			continue;
		if (as_json)
			json_object_array_add(list, rule_to_json(id));
		else
			print_rule(&rules[id], named);
	}
	if (as_json)
		puts(cli_json_text(list));
	json_object_put(list);
	return CLI_PASS;
}

CLI_COMMAND("rules", "list and explain the rules that the model checks", rules_main);
