// SPDX-License-Identifier: MIT
#include <libxml/chvalid.h>
#include <libxml/tree.h>
#include <stdio.h>

#include "cli/conform/conform.h"
#include "util/file.h"

/* Of each kind, failures and the rest. CI servers refuse the file of a whole Vulkan run. */
#define MAX_LISTED 20000

/* A program's output can hold bytes that XML has no way to spell. */
static void set(xmlNode *node, const char *name, const char *value)
{
	xmlChar *text = (xmlChar *)text_copy(value), *end = text + strlen(value);

	for (xmlChar *c = text; c < end;) {
		int length = (int)MIN(end - c, 4), code = xmlGetUTF8Char(c, &length);
		int shortest = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

		if (code >= 0 && xmlIsCharQ(code) && length == shortest && (*c & 0xc0) != 0x80)
			c += length;
		else
			*c++ = '?';
	}
	xmlNewProp(node, (const xmlChar *)name, text);
	free(text);
}

static void set_number(xmlNode *node, const char *name, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6g", value);
	set(node, name, text);
}

static xmlNode *add(xmlNode *parent, const char *name)
{
	return xmlNewChild(parent, NULL, (const xmlChar *)name, NULL);
}

bool junit_write(const struct run *run, struct error *error)
{
	xmlDoc *document = xmlNewDoc((const xmlChar *)"1.0");
	xmlNode *suite = add(add((xmlNode *)document, "testsuites"), "testsuite");
	const char *title = run->piglit ? "piglit" : basename(run->location);
	unsigned failures = 0, others = 0, skipped = 0;

	vec_foreach(result, &run->results) {
		const enum status verdict = result_verdict(result, &run->expected);
		const bool has_failed = status_is_failure(verdict);
		unsigned *listed = has_failed ? &failures : &others;

		if (*listed == MAX_LISTED)
			continue;
		++*listed;

		xmlNode *test = add(suite, "testcase");

		set(test, "classname", title);
		set(test, "name", result->name);
		set_number(test, "time", result->seconds);
		if (verdict == STATUS_PASS || verdict == STATUS_WARN)
			continue;

		char *message = xasprintf("%s%s%s", result_verdict_name(result, verdict),
					  result->note ? ": " : "", result->note ?: "");

		set(add(test, has_failed ? "failure" : "skipped"), "message", message);
		skipped += !has_failed;
		free(message);
	}
	set(suite, "name", title);
	set_number(suite, "tests", failures + others);
	set_number(suite, "failures", failures);
	set_number(suite, "errors", 0);
	set_number(suite, "skipped", skipped);

	char *path = xasprintf("%s/junit.xml", run->output);
	xmlChar *text;
	int size_B;

	xmlDocDumpFormatMemoryEnc(document, &text, &size_B, "UTF-8", true);
	if (!text)
		out_of_memory();

	bool ok = file_replace(path, text, size_B, error);

	xmlFree(text);
	xmlFreeDoc(document);
	free(path);
	return ok;
}
