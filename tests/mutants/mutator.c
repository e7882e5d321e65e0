// SPDX-License-Identifier: MIT
/*
 * Usage: model-mutator CAPTURE
 *
 * Each line of stdin names a field. For each field and each submit, this changes the field wherever
 * the submit uses it and runs the submit again, in several ways. It prints "noticed FIELD" once
 * that gives a finding, a fault or other memory, and "missed FIELD" for each submit in which it
 * does not. A field that the short form of its instruction leaves out is "unstored".
 * tools/model_mutants.py runs this.
 */
#include <inttypes.h>
#include <xxhash.h>

#include "capture/reader.h"
#include "isa/table.h"
#include "model/core/wave.h"
#include "observers/rules.h"

#define BACKSTOP_MS 120000
#define NAME_B 64

/* The changes that are tried in turn. The rest each flip one bit, spread evenly over the field. */
enum {
	SET_TO_ONE, /* which makes any count small */
	SET_TO_ZERO,
	FIRST_FLIP,
	TRIES = FIRST_FLIP + 12,
};

/* A field in memory, or in the submit's commands. */
struct site {
	char name[NAME_B];
	bool is_in_commands;
	uint64_t address;
	uint8_t bits[64];
	unsigned bit_count;
};

struct field {
	char name[NAME_B];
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
	VEC(struct field) fields;
	VEC(struct site) sites;
	VEC(uint64_t) reads;
	uint64_t work; /* what the submit spends of a budget, unchanged */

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

		if (strstr(field->name, ".usc"))
			add_layout(m, &g13_program_pointer_layout, site);
		if (!strcmp(field->name, "ppp_multisamplectl"))
			add_layout(m, &g13_sample_position_layout, site);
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

/* The helper program loads these words itself, so they are known by naming memory that exists. */
static void add_stack_blocks(struct mutator *m, const struct memory_access *access)
{
	foreach_bit(c, access->lanes && !access->writes ? access->element_mask : 0) {
		uint64_t address = access->addresses[0] + c * access->element_B;
		const uint8_t *word = byte_at(m, address);
		struct g13_stack_block block;

		if (access->element_B == G13_STACK_BLOCK_SIZE_B && word &&
		    g13_stack_block_unpack(word, &block) && block.size_mask & 1 &&
		    address_map_find(&m->submit->vm->space.map, block.address))
			add_layout(m, &g13_stack_block_layout, (struct site){ .address = address });
	}
}

static void add_read(struct mutator *m, uint64_t address, size_t size_B, const char *what)
{
	vec_push(&m->reads, address);

	/* The model unpacks these two only after ORing them, and never unpacks a border. */
	if (!strcmp(what, "ppp_control"))
		add_layout(m, &g13_ppp_control_layout, (struct site){ .address = address });
	if (size_B == sizeof(struct sampler_state) && !strcmp(what, "sampler descriptor"))
		add_layout(m, &g13_border_colour_layout,
			   (struct site){ .address = address + G13_SAMPLER_SIZE_B });
}

static void notify(struct observer *observer, const struct event *event)
{
	struct mutator *m = (struct mutator *)observer;

	if (event->kind == EVENT_READ)
		add_read(m, event->read.address, event->read.size_B, event->read.what);
	else if (event->kind == EVENT_ACCESS && event->wave->helper)
		add_stack_blocks(m, event->access);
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

static bool flips(const struct site *site, unsigned try, unsigned bit, bool is_set)
{
	unsigned count = MIN(site->bit_count, TRIES - FIRST_FLIP);

	if (try < FIRST_FLIP)
		return is_set != (try == SET_TO_ONE && bit == 0);
	try -= FIRST_FLIP;
	return try < count && bit == (site->bit_count - 1) * try / MAX(count - 1, 1);
}

static void change(struct mutator *m, const char *field, unsigned try)
{
	vec_foreach(site, &m->sites) {
		for (unsigned i = 0; !strcmp(site->name, field) && i < site->bit_count; i++) {
			uint64_t at = site->address + site->bits[i] / 8;
			struct flip flip = { site->is_in_commands ? m->commands + at :
								    byte_at(m, at),
					     BIT(site->bits[i] % 8) };

			if (flips(site, try, i, *flip.byte & flip.bit))
				*vec_push(&m->flips, flip)->byte ^= flip.bit;
		}
	}
}

/* A change may make a job endless. That is told by its work, so that a slow machine agrees. */
struct budget {
	struct observer observer;
	uint64_t spent, limit;
};

static void spend(struct observer *observer, const struct event *event)
{
	struct budget *budget = (struct budget *)observer;

	if (event->kind == EVENT_LONG_LOOP || ++budget->spent > budget->limit)
		worker_fault(event->worker, MODEL_FAULT_TIMEOUT, "it does far more work");
}

/* Gives whether there was a fault or a finding. */
static bool run_commands(struct mutator *m, bool finds_sites)
{
	struct model *model = model_create(1);
	struct observer *checker = checker_create();
	struct budget budget = { { BIT(EVENT_BLOCK) | BIT(EVENT_WAVE_START) | BIT(EVENT_LONG_LOOP),
				   spend, NULL },
				 .limit = finds_sites ? UINT64_MAX : 2 * m->work + 1000 };
	struct uapi_command command;
	bool has_failed = false;

	for (size_t at_B = 0;
	     uapi_command_next(m->commands, m->submit->commands.count, &at_B, &command);) {
		bool is_render = command.header.cmd_type == DRM_ASAHI_CMD_RENDER;
		struct model_job job = {
			.compute = is_render ? NULL : &command.work.compute,
			.render = is_render ? &command.work.render : NULL,
			.usc_exec_base = m->submit->usc_exec_base,
			.memory = { .context = m, .translate = translate },
			.chip = &m->reader->device.params,
			.timeout_ms = BACKSTOP_MS,
			.observers = { checker, &budget.observer,
				       finds_sites ? &m->observer : NULL },
		};
		struct model_fault fault;

		if (command.type && finds_sites)
			add_command(m, &command);
		has_failed |= command.type && !model_run(model, &job, &fault);
		if (has_failed && finds_sites) {
			fprintf(stderr, "submit %" PRIu64 " fails unchanged: %s\n",
				m->submit->number, model_fault_text(&fault));
			exit(EXIT_FAILURE);
		}
	}
	if (finds_sites)
		m->work = budget.spent;
	model_destroy(model);
	observer_destroy(checker);
	return has_failed;
}

/* Gives a hash of all that the submit did, or 0 if nothing was changed. `field` may be NULL. */
static uint64_t run(struct mutator *m, const char *field, unsigned try)
{
	uint64_t hash = 0;

	m->commands = memcpy(xcalloc(1, m->submit->commands.count), m->submit->commands.items,
			     m->submit->commands.count);
	m->flips.count = 0;
	if (field)
		change(m, field, try);
	if (!field || m->flips.count)
		hash = 1 + run_commands(m, !field);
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

static void find_sites(struct mutator *m)
{
	size_t kept = 0;

	qsort(m->sites.items, m->sites.count, sizeof(struct site), compare_sites);
	vec_foreach(site, &m->sites) {
		if (!was_written(m, site) &&
		    (!kept || compare_sites(&m->sites.items[kept - 1], site)))
			m->sites.items[kept++] = *site;
	}
	m->sites.count = kept;
}

static void try_submit(struct mutator *m)
{
	m->sites.count = m->reads.count = 0;

	uint64_t original = run(m, NULL, 0);

	find_sites(m);
	vec_foreach(field, &m->fields) {
		bool was_tried = false, is_used = false;

		vec_foreach(site, &m->sites)
			is_used |= !field->is_noticed && !strcmp(site->name, field->name);
		for (unsigned try = 0; is_used && try < TRIES && !field->is_noticed; try++) {
			uint64_t result = run(m, field->name, try);

			was_tried |= result;
			field->is_noticed = result && result != original;
		}
		if (is_used)
			printf("%s %s\n",
			       field->is_noticed ? "noticed" :
			       was_tried         ? "missed" :
						   "unstored",
			       field->name);
	}
}

int main(int argc, char **argv)
{
	static struct capture_reader reader;
	static struct mutator m = { { BIT(EVENT_READ) | BIT(EVENT_WORD) | BIT(EVENT_DECODE) |
					      BIT(EVENT_ACCESS),
				      notify, NULL },
				    .reader = &reader };
	struct capture_event event = { 0 };
	struct error error;
	FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
	bool ok = file ? capture_open(&reader, file, argv[1], NULL, &error) :
			 error_set(&error, ERROR_INPUT, "usage: model-mutator CAPTURE");

	for (struct field field = { 0 }; scanf("%63s", field.name) == 1;)
		vec_push(&m.fields, field);
	while (ok && event.type != CAPTURE_END) {
		ok = capture_next(&reader, &event, &error);
		if (ok && (m.submit = event.submit))
			try_submit(&m);
	}
	if (!ok)
		fprintf(stderr, "%s\n", error.text);
	return !ok;
}
