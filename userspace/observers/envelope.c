// SPDX-License-Identifier: MIT
#include "observers/envelope.h"

#include <inttypes.h>
#include <search.h>

#include "model/core/program.h"
#include "util/alloc.h"

#define FNV_PRIME 0x100000001b3
#define MESA_STREAM_ALIGNMENT_B 1024

static int compare_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void report(void *context, const char *feature)
{
	struct worker *worker = context;
	struct model *model = worker->model;

	pthread_mutex_lock(&model->lock);
	if (!tfind(feature, &model->features, compare_text)) {
		tsearch(xasprintf("%s", feature), &model->features, compare_text);
		worker->job->report_feature(worker->job->report_context, feature);
	}
	pthread_mutex_unlock(&model->lock);
}

void envelope_note_program(struct worker *worker, const struct program *program)
{
	for (size_t i = 0; i < program->insn_count; i++) {
		const struct insn *insn = &program->insns[i];
		uint8_t code[ISA_MAX_SIZE_B];

		if (!insn->size_B) {
			report(worker, "error: bytes that are no instruction");
			continue;
		}
		isa_features(&insn->isa, report, worker);
		if (isa_encode(&insn->isa, code) != insn->size_B ||
		    memcmp(code, program->code + (insn->pc - program->address), insn->size_B) != 0)
			report(worker, "error: an instruction that encodes differently");
	}
}

void envelope_note_stream(struct worker *worker, uint64_t start)
{
	if (start % MESA_STREAM_ALIGNMENT_B)
		report(worker, "a command's stream that is not aligned to 1 KiB");
}

static bool seen_lately(struct worker *worker, const struct g13_layout *layout,
			const uint8_t *packed)
{
	uint64_t hash = (uintptr_t)layout;

	for (unsigned i = 0; i < layout->size_B; i++)
		hash = (hash ^ packed[i]) * FNV_PRIME;

	uint64_t *slot = &worker->recent_words[(hash >> 32) % ARRAY_SIZE(worker->recent_words)];
	bool seen = *slot == hash;

	*slot = hash;
	return seen;
}

void envelope_note_word(struct worker *worker, const struct g13_layout *layout, const void *packed)
{
	if (seen_lately(worker, layout, packed))
		return;

	report(worker, layout->name);
	for (const struct g13_field *f = layout->fields; f < layout->fields + layout->field_count;
	     f++) {
		uint64_t value = g13_field_value(f, packed);
		bool unexplained = !strncmp(f->name, "unknown", strlen("unknown")) ||
				   !strcmp(f->name, "flush") || !strcmp(f->name, "tag");
		char text[128];

		if (f->is_fixed)
			continue;
		if (f->kind == G13_FIELD_ENUM)
			snprintf(text, sizeof(text), "%s %s=%s", layout->name, f->name,
				 f->enum_name(value));
		else if (f->kind == G13_FIELD_BOOL || unexplained)
			snprintf(text, sizeof(text), "%s %s=%" PRIu64, layout->name, f->name,
				 value);
		else
			continue;
		report(worker, text);
	}
}
