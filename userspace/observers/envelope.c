// SPDX-License-Identifier: MIT
/*
 * The envelope: every instruction form and control word value that a run uses. Stock Mesa is known
 * to work on the hardware, so a feature that it never uses is one that we have no evidence for.
 */
#include <inttypes.h>
#include <xxhash.h>

#include "model/core/program.h"
#include "observers/observers.h"
#include "util/tree.h"

#define MESA_STREAM_ALIGNMENT_B 1024
#define RECENT_WORDS 256

struct envelope {
	struct observer observer;
	observer_text_fn *report;
	void *context;
	pthread_mutex_t lock; /* guards `features`, and calls of `report` */
	void *features;       /* a tree of those reported */

	/* For each worker, the hashes of words whose features are reported: most words repeat. */
	uint64_t recent[MODEL_MAX_WORKERS][RECENT_WORDS];
};

static int compare_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void report(void *context, const char *feature)
{
	struct envelope *envelope = context;

	pthread_mutex_lock(&envelope->lock);
	if (!tree_find(&envelope->features, feature, compare_text)) {
		tree_intern(&envelope->features, feature, strlen(feature) + 1, compare_text);
		envelope->report(envelope->context, feature);
	}
	pthread_mutex_unlock(&envelope->lock);
}

static void note_program(struct envelope *envelope, const struct program *program)
{
	for (size_t i = 0; i < program->insn_count; i++) {
		const struct insn *insn = &program->insns[i];
		uint8_t code[ISA_MAX_SIZE_B];

		if (!insn->size_B) {
			report(envelope, "error: bytes that are no instruction");
			continue;
		}
		isa_features(&insn->isa, report, envelope);
		if (isa_encode(&insn->isa, code) != insn->size_B ||
		    memcmp(code, program->code + (insn->pc - program->address), insn->size_B) != 0)
			report(envelope, "error: an instruction that encodes differently");
	}
}

static void note_word(struct envelope *envelope, uint64_t recent[RECENT_WORDS],
		      const struct g13_layout *layout, const void *packed)
{
	uint64_t hash = XXH3_64bits_withSeed(packed, layout->size_B, (uintptr_t)layout);

	if (recent[hash % RECENT_WORDS] == hash)
		return;
	recent[hash % RECENT_WORDS] = hash;

	report(envelope, layout->name);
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
		report(envelope, text);
	}
}

static void notify(struct observer *observer, const struct event *event)
{
	struct envelope *envelope = (struct envelope *)observer;

	if (event->kind == EVENT_WORD)
		note_word(envelope, envelope->recent[event->worker->index], event->word.layout,
			  event->word.packed);
	else if (event->kind == EVENT_DECODE)
		note_program(envelope, event->program);
	else if (!event->worker->site.serial && event->read.address % MESA_STREAM_ALIGNMENT_B)
		report(envelope, "a command's stream that is not aligned to 1 KiB");
}

static void release(struct observer *observer)
{
	tdestroy(((struct envelope *)observer)->features, free);
}

struct observer *envelope_create(observer_text_fn *report_feature, void *context)
{
	return observer_new(
		struct envelope,
		{ BIT(EVENT_WORD) | BIT(EVENT_DECODE) | BIT(EVENT_FETCH), notify, release },
		report_feature, context, .lock = PTHREAD_MUTEX_INITIALIZER);
}
