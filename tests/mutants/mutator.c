// SPDX-License-Identifier: MIT
/*
 * Usage: model-mutator CAPTURE
 *
 * Each line of stdin has a mark of genxml/fields.toml, and a field that it covers. For each mark
 * and each submit, this flips one bit of the field wherever the submit uses it, and runs the submit
 * again; and so for up to five of its bits. It prints "noticed MARK" once that gives a finding, a
 * fault or other memory, and "missed MARK" each time that it does not. tools/model_mutants.py runs
 * it.
 */
#include <xxhash.h>

#include "capture/reader.h"
#include "isa/table.h"
#include "model/core/program.h"
#include "observers/rules.h"

#define TIMEOUT_MS 2000
#define MAX_SUBMITS 6 /* of a capture */
#define NAME_B 64

/* How far up a field each try flips a bit. One more sets it to 1, which makes any count small. */
static const unsigned quarters[] = { 0, 4, 3, 2, 1 };

#define TRY_ONE ARRAY_SIZE(quarters)

/* A field in memory, or in the submit's commands. */
struct site {
	char name[NAME_B];
	bool is_in_commands;
	uint64_t address;
	uint8_t bits[64];
	unsigned bit_count;
};

struct mark {
	char name[NAME_B];
	VEC(char *) fields;
	bool is_noticed;
};

struct copy {
	const struct memory_buffer *buffer;
	uint32_t index;
	uint8_t *bytes;
};

struct flip {
	uint8_t *byte, bit;
};

struct mutator {
	struct observer observer;
	const struct capture_reader *reader;
	const struct submit *submit;
	VEC(struct mark) marks;
	VEC(struct site) sites;
	VEC(uint64_t) reads;

	/* Of one run. */
	VEC(struct copy) copies;
	VEC(struct flip) flips;
	uint8_t *commands;
};

static bool translate(void *context, uint64_t address, struct model_mapping *mapping)
{
	struct mutator *m = context;
	uint64_t page = address - address % MODEL_PAGE_B;
	const struct mapping *found = address_map_find(&m->submit->vm->space.map, page);
	struct copy *copy = m->copies.items, wanted;

	if (!found)
		return false;
	wanted = (struct copy){ (const struct memory_buffer *)found->buffer,
				.index = mapping_offset_B(found, page) / MODEL_PAGE_B };
	while (copy < m->copies.items + m->copies.count &&
	       (copy->buffer != wanted.buffer || copy->index != wanted.index))
		copy++;
	if (copy == m->copies.items + m->copies.count) {
		wanted.bytes =
			memcpy(xcalloc(1, MODEL_PAGE_B),
			       memory_page(wanted.buffer, wanted.index, false), MODEL_PAGE_B);
		copy = vec_push(&m->copies, wanted);
	}
	*mapping = (struct model_mapping){ page, MODEL_PAGE_B, copy->bytes,
					   found->flags & DRM_ASAHI_BIND_READ,
					   found->flags & DRM_ASAHI_BIND_WRITE };
	return true;
}

static uint8_t *byte_at(struct mutator *m, uint64_t address)
{
	struct model_mapping mapping;

	return translate(m, address, &mapping) ? (uint8_t *)mapping.host + address % MODEL_PAGE_B :
						 NULL;
}

static void add_site(struct mutator *m, struct site site, const char *owner, const char *field)
{
	snprintf(site.name, sizeof(site.name), "%s.%s", owner, field);
	vec_push(&m->sites, site);
}

static void add_layout(struct mutator *m, const struct g13_layout *layout, struct site place)
{
	for (const struct g13_field *f = layout->fields; f < layout->fields + layout->field_count;
	     f++) {
		struct site site = place;

		for (unsigned p = 0; p < ARRAY_SIZE(f->pieces); p++)
			for (unsigned i = 0; i < f->pieces[p].width; i++)
				site.bits[site.bit_count++] = f->pieces[p].first_bit + i;
		add_site(m, site, layout->name, f->name);
	}
}

/* An event does not say where a word came from, so it is the last read that had its bytes. */
static void add_word(struct mutator *m, const struct g13_layout *layout, const uint8_t *packed)
{
	for (size_t i = m->reads.count; i-- > 0;) {
		uint64_t address = m->reads.items[i];
		unsigned same = 0;

		for (uint8_t *byte; same < layout->size_B && (byte = byte_at(m, address + same)) &&
				    *byte == packed[same];)
			same++;
		if (same == layout->size_B)
			return add_layout(m, layout, (struct site){ .address = address });
	}
}

static void add_isa_field(struct mutator *m, const struct insn *insn, const struct isa_field *field,
			  const char *owner, const char *name)
{
	struct site site = { .address = insn->pc };

	for (unsigned i = 0; i < field->bit_count; i++) {
		if (field->bits[i] < 8 * insn->size_B)
			site.bits[site.bit_count++] = field->bits[i];
	}
	if (site.bit_count)
		add_site(m, site, owner, name);
}

static void add_instruction(struct mutator *m, const struct insn *insn, const uint8_t *code)
{
	const struct isa_form *form = &isa_forms[insn->isa.op];
	isa_bits bits = 0;

	memcpy(&bits, code, insn->size_B);
	for (unsigned i = 0; i < form->field_count; i++)
		add_isa_field(m, insn, &form->fields[i], form->name, form->fields[i].name);
	for (const struct isa_cases *operand = form->operands;
	     operand < form->operands + form->operand_count; operand++) {
		for (const struct isa_case *c = operand->cases;
		     c < operand->cases + operand->case_count; c++) {
			for (unsigned i = 0;
			     (bits & c->pattern.mask) == c->pattern.value && i < c->field_count;
			     i++) {
				add_isa_field(m, insn, &c->fields[i], "operand", c->fields[i].name);
				if (!strcmp(c->fields[i].name, "value"))
					add_isa_field(m, insn, &c->fields[i], form->name,
						      "operand");
			}
		}
	}
}

static void add_command(struct mutator *m, const struct uapi_command *command)
{
	const char *owner = command->header.cmd_type == DRM_ASAHI_CMD_RENDER ? "render" : "compute";

	uapi_foreach(field, command->type) {
		struct site site = { .is_in_commands = true,
				     .address = command->bytes - m->commands + field->offset_B };

		if (strstr(field->name, ".handle") || strstr(field->name, ".offset"))
			continue; /* timestamps are the driver's to write, not the model's */
		if (field->layout)
			add_layout(m, field->layout, site);
		for (const struct uapi_name *flag = field->names; flag && flag->name; flag++) {
			site.bits[0] = __builtin_ctzll(flag->value);
			site.bit_count = 1;
			add_site(m, site, "render.flags", flag->name);
		}
		for (site.bit_count = 0; site.bit_count < 8 * field->size_B; site.bit_count++)
			site.bits[site.bit_count] = site.bit_count;
		add_site(m, site, owner, field->name);
	}
}

static void notify(struct observer *observer, const struct event *event)
{
	struct mutator *m = (struct mutator *)observer;

	if (event->kind == EVENT_READ)
		vec_push(&m->reads, event->read.address);
	else if (event->kind == EVENT_WORD)
		add_word(m, event->word.layout, event->word.packed);
	for (size_t i = 0; event->kind == EVENT_DECODE && i < event->program->insn_count; i++) {
		const struct insn *insn = &event->program->insns[i];

		add_instruction(m, insn,
				event->program->code + (insn->pc - event->program->address));
	}
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return strcmp(a->name, b->name)                ?:
		       COMPARE(a->address, b->address) ?:
							 COMPARE(a->bits[0], b->bits[0]);
}

static void change_site(struct mutator *m, const struct site *site, unsigned try)
{
	for (unsigned i = 0; i < site->bit_count; i++) {
		uint64_t at = site->address + site->bits[i] / 8;
		struct flip flip = { site->is_in_commands ? m->commands + at : byte_at(m, at),
				     BIT(site->bits[i] % 8) };
		bool is_set = *flip.byte & flip.bit;

		if (try == TRY_ONE ?
			    site->bit_count > 1 && is_set != (i == 0) :
			    try < site->bit_count && i == (site->bit_count - 1) * quarters[try] / 4)
			*vec_push(&m->flips, flip)->byte ^= flip.bit;
	}
}

static void change(struct mutator *m, const struct mark *mark, unsigned try)
{
	vec_foreach(field, &mark->fields) {
		vec_foreach(site, &m->sites) {
			if (!strcmp(site->name, *field) &&
			    (site == m->sites.items || compare_sites(site - 1, site)))
				change_site(m, site, try);
		}
	}
}

/* Gives a hash of the faults and findings. */
static uint64_t run_commands(struct mutator *m, bool finds_sites)
{
	struct model *model = model_create(1);
	struct observer *checker = checker_create();
	struct uapi_command command;
	uint64_t hash = 0;

	for (size_t at_B = 0;
	     uapi_command_next(m->commands, m->submit->commands.count, &at_B, &command);) {
		bool is_render = command.header.cmd_type == DRM_ASAHI_CMD_RENDER;
		struct model_job job = {
			.compute = is_render ? NULL : &command.work.compute,
			.render = is_render ? &command.work.render : NULL,
			.usc_exec_base = m->submit->usc_exec_base,
			.memory = { .context = m, .translate = translate },
			.chip = &m->reader->device.params,
			.timeout_ms = TIMEOUT_MS,
			.observers = { checker, finds_sites ? &m->observer : NULL },
		};
		struct model_fault fault;

		if (command.type && finds_sites)
			add_command(m, &command);
		if (command.type && !model_run(model, &job, &fault))
			hash += XXH3_64bits_withSeed(model_fault_name(&fault),
						     strlen(model_fault_name(&fault)), at_B);
	}
	model_destroy(model);
	observer_destroy(checker);
	return hash;
}

/* Gives a hash of all that the submit did, or 0 if nothing was changed. `mark` may be NULL. */
static uint64_t run(struct mutator *m, const struct mark *mark, unsigned try)
{
	uint64_t hash = 0;

	m->commands = memcpy(xcalloc(1, m->submit->commands.count), m->submit->commands.items,
			     m->submit->commands.count);
	m->flips.count = 0;
	if (mark)
		change(m, mark, try);
	if (!mark || m->flips.count)
		hash = 1 + run_commands(m, !mark);
	vec_foreach(flip, &m->flips)
		*flip->byte ^= flip->bit;
	vec_foreach(copy, &m->copies) {
		if (memcmp(copy->bytes, memory_page(copy->buffer, copy->index, false),
			   MODEL_PAGE_B) != 0)
			hash += XXH3_64bits_withSeed(copy->bytes, MODEL_PAGE_B,
						     (uintptr_t)copy->buffer + copy->index);
		free(copy->bytes);
	}
	m->copies.count = 0;
	free(m->commands);
	return hash;
}

/* A word that the job itself wrote cannot be changed beforehand. */
static bool was_written(const struct mutator *m, const struct site *site)
{
	struct decode_memory memory = memory_for_decoder(m->submit->vm);

	return !site->is_in_commands &&
	       memory.gpu_wrote(memory.context, site->address + site->bits[0] / 8, 1);
}

static void try_submit(struct mutator *m)
{
	m->sites.count = m->reads.count = 0;

	uint64_t original = run(m, NULL, 0);
	size_t kept = 0;

	vec_foreach(site, &m->sites) {
		if (!was_written(m, site))
			m->sites.items[kept++] = *site;
	}
	m->sites.count = kept;
	qsort(m->sites.items, m->sites.count, sizeof(struct site), compare_sites);
	vec_foreach(mark, &m->marks) {
		for (unsigned try = 0; try <= TRY_ONE && !mark->is_noticed; try++) {
			uint64_t result = run(m, mark, try);

			if (!result)
				continue;
			mark->is_noticed = result != original;
			printf("%s %s\n", mark->is_noticed ? "noticed" : "missed", mark->name);
		}
	}
}

int main(int argc, char **argv)
{
	static struct capture_reader reader;
	static struct mutator m = { { BIT(EVENT_READ) | BIT(EVENT_WORD) | BIT(EVENT_DECODE), notify,
				      NULL },
				    .reader = &reader };
	struct capture_event event = { 0 };
	struct error error;
	FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
	bool ok = file ? capture_open(&reader, file, argv[1], NULL, &error) :
			 error_set(&error, ERROR_INPUT, "usage: model-mutator CAPTURE");

	for (char name[NAME_B], field[NAME_B]; ok && scanf("%63s %63s", name, field) == 2;) {
		if (!m.marks.count || strcmp(m.marks.items[m.marks.count - 1].name, name) != 0)
			strcpy(vec_push(&m.marks, (struct mark){ 0 })->name, name);
		vec_push(&m.marks.items[m.marks.count - 1].fields, xasprintf("%s", field));
	}
	while (ok && event.type != CAPTURE_END && reader.submit.number < MAX_SUBMITS) {
		ok = capture_next(&reader, &event, &error);
		if (ok && (m.submit = event.submit))
			try_submit(&m);
	}
	if (!ok)
		fprintf(stderr, "%s\n", error.text);
	return !ok;
}
