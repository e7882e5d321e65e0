// SPDX-License-Identifier: MIT
#include "sim/findings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNLISTED (FINDINGS_LISTED + 1)

static struct findings *attached;
static uint32_t attached_run;

/* The shim calls this while it starts, when its own open() and mmap() cannot run yet. */
struct findings *findings_map(const char *session)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" FINDINGS_FILE, session);

	long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	void *map = (void *)syscall(SYS_mmap, NULL, sizeof(struct findings), PROT_READ | PROT_WRITE,
				    MAP_SHARED, fd, 0L);

	syscall(SYS_close, fd);
	return map == MAP_FAILED ? NULL : map;
}

finding_id findings_add(struct findings *findings, uint32_t run, enum finding_kind kind,
			const struct finding_facts *facts, uint64_t count)
{
	/* Until it is listed it is counted, in case the process dies halfway. */
	findings->unlisted++;
	for (unsigned i = 0; i < FINDINGS_LISTED; i++) {
		struct finding *finding = &findings->list[i];

		if (atomic_compare_exchange_strong(&finding->kind, &(unsigned){ FINDING_NONE },
						   FINDING_BEING_WRITTEN)) {
			finding->run = run;
			finding->count = count;
			finding->facts = *facts;
			finding->kind = kind;
			findings->unlisted--;
			return i + 1;
		}
	}
	return UNLISTED;
}

void findings_attach(struct findings *findings, uint32_t run)
{
	attached = findings;
	attached_run = run;
	if (findings)
		findings->attachments++;
}

uint32_t findings_run(void)
{
	return attached_run;
}

void findings_note_traced(uint32_t threads)
{
	if (attached)
		attached->traced |= threads;
}

bool findings_are_attached(void)
{
	return attached;
}

static finding_id report(enum finding_kind kind, struct finding_facts *facts, const char *lead,
			 const char *text)
{
	facts->process = getpid();
	snprintf(facts->text, sizeof(facts->text), "%.64s (process %u) %.40s%.880s",
		 program_invocation_short_name, facts->process, lead, text);
	return attached ? findings_add(attached, attached_run, kind, facts, 1) : 0;
}

finding_id finding_report(enum finding_kind kind, const char *format, ...)
{
	struct finding_facts facts = { 0 };
	char text[sizeof(facts.text)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return report(kind, &facts, "", text);
}

finding_id finding_report_record(const struct model_fault *record)
{
	struct finding_facts facts = { .pc = record->pc,
				       .address = record->address,
				       .block = record->site.address };

	snprintf(facts.name, sizeof(facts.name), "%s", model_fault_name(record));
	memcpy(facts.other, record->other, sizeof(facts.other));
	if (record->rule)
		return report(FINDING_RULE, &facts, "has a ", model_fault_text(record));
	return report(FINDING_FAULT, &facts, FINDING_UNREAD, model_fault_text(record));
}

void finding_repeat(finding_id id, uint64_t times)
{
	if (attached && id && id <= FINDINGS_LISTED)
		attached->list[id - 1].count += times;
}

void finding_withdraw(finding_id id)
{
	if (attached && id == UNLISTED)
		attached->unlisted--;
	else if (attached && id && id <= FINDINGS_LISTED)
		attached->list[id - 1].kind = FINDING_NONE;
}
