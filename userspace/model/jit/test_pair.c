// SPDX-License-Identifier: MIT
#include "model/jit/test_pair.h"

#include "model/core/wave.h"
#include "observers/rules.h"
#include "util/alloc.h"

#define EVENTS                                                                                     \
	(BIT(EVENT_PROGRAM) | BIT(EVENT_WAVE_RUN) | BIT(EVENT_WAVE_END) | BIT(EVENT_WATCH) |       \
	 BIT(EVENT_ACCESS) | BIT(EVENT_MISALIGNED) | BIT(EVENT_FINDING))

static void mix(struct side *side, uint64_t value)
{
	side->events = test_random(&(uint64_t){ side->events ^ value });
}

static void notify(struct observer *observer, const struct event *event)
{
	struct side *side = (struct side *)observer;
	const struct insn *insn = event->worker->insn;
	const struct wave *wave = event->wave;

	mix(side, event->kind);
	mix(side, insn ? insn->pc : 0);
	if (wave)
		mix(side, (uint64_t)wave->present << 32 | wave->active);

	if (event->kind == EVENT_PROGRAM) {
		side->program = event->program;
		for (size_t i = 0; side->watched && i < side->program->insn_count;
		     i += side->watched)
			insn_watch(&side->program->insns[i], 0);
	} else if (event->kind == EVENT_WAVE_END) {
		mix(side, wave->instructions);
		mix(side, wave->lane_instructions);
		mix(side, wave->trips);
	} else if (event->kind == EVENT_WATCH) {
		/* Even the lanes that are absent. */
		foreach_bit(half, insn->reads.words[0])
			foreach_lane(i)
				mix(side, wave->registers[half / 2][i]);
	}
}

static struct rig *new_rig(void)
{
	void *rig;

	rig_set_up(&rig);
	rig_use_one_thread(rig);
	return rig;
}

static void set_up_side(struct side *side)
{
	*side = (struct side){ { EVENTS, notify, NULL }, .rig = new_rig() };
	side->rig->job.observers[2] = &side->observer;
}

struct pair *pair_create(void)
{
	struct pair *pair = xcalloc(1, sizeof(*pair));

	set_up_side(&pair->interpreted);
	set_up_side(&pair->compiled);
	model_use_compiler(pair->compiled.rig->model, JIT_PROGRAM, MODEL_JIT_ALWAYS);
	pair->scratch = new_rig();
	rig_stop_checking(pair->scratch);
	return pair;
}

void pair_destroy(struct pair *pair)
{
	rig_tear_down(&(void *){ pair->interpreted.rig });
	rig_tear_down(&(void *){ pair->compiled.rig });
	rig_tear_down(&(void *){ pair->scratch });
	free(pair);
}

struct launch {
	uint64_t seed;
	unsigned threads, workgroup, watched;
	bool soft_faults, strict;
	char *text;
};

static void run(struct side *side, struct launch launch)
{
	struct rig *rig = side->rig;
	size_t used_B = rig->used_B;
	uint32_t *uniforms = rig_alloc(rig, PROGRAM_UNIFORMS * sizeof(uint16_t));
	const uint64_t addresses[] = { rig_address(rig, rig->data),
				       rig_address(rig, rig->data + PROGRAM_WORDS) };

	for (unsigned i = 0; i < 2 * PROGRAM_WORDS; i++)
		rig->data[i] = random_word(test_random(&launch.seed));
	memcpy(uniforms, rig->data, PROGRAM_UNIFORMS * sizeof(uint16_t));
	memcpy(uniforms, addresses, sizeof(addresses));

	/* The rig's first word loads the uniforms. */
	uint32_t shader = rig_shader(rig, launch.text, NULL);

	cmd_push(&(uint8_t *){ rig->memory + shader }, usc_uniform, .size_halves = PROGRAM_UNIFORMS,
		 .address = rig_address(rig, uniforms));

	side->events = 0;
	side->watched = launch.watched;
	rig->job.soft_faults = launch.soft_faults;
	checker_set_rules(rig->checker, rules_of_level(launch.strict));
	memset(rig->work, 0, sizeof(rig->work));
	rig_launch(rig, shader, launch.threads, launch.workgroup);
	rig_run_compute(rig);
	memset(rig->memory + used_B, 0, rig->used_B - used_B);
	rig->used_B = used_B;
}

static char *describe(const struct side *side)
{
	const struct rig *rig = side->rig;
	char *text;
	FILE *out = open_memstream(&text, &(size_t){ 0 });

	if (rig->fault.kind)
		fprintf(out, "%s\n", model_fault_text(&rig->fault));
	for (unsigned id = 0; id < RULE_COUNT; id++) {
		const struct model_fault *first;
		unsigned long long count = checker_breaches(rig->checker, id, &first);

		if (count)
			fprintf(out, "%llu times: %s\n", count, model_fault_text(first));
	}
	fprintf(out, "%llu instructions in %llu lanes; events %#llx\n",
		(unsigned long long)rig->work->instructions,
		(unsigned long long)rig->work->active_lanes, (unsigned long long)side->events);
	fclose(out);
	return text;
}

static bool have_same_memory(const struct rig *a, const struct rig *b)
{
	for (unsigned i = 0; i < 2 * PROGRAM_WORDS; i++) {
		if (a->data[i] != b->data[i]) {
			fprintf(stderr, "word %u is %#x if interpreted, and %#x if compiled\n", i,
				a->data[i], b->data[i]);
			return false;
		}
	}
	return true;
}

bool pair_agrees(struct pair *pair, const uint8_t *bytes, size_t size_B)
{
	struct choices choices = { bytes, bytes + size_B };
	struct launch launch = { .seed = choose(&choices, 256) };
	unsigned options = choose(&choices, 256);

	launch.threads = PROGRAM_THREADS - choose(&choices, PROGRAM_THREADS);
	launch.workgroup = options & 1 ? 64 : 40;
	launch.soft_faults = options & 2;
	launch.strict = options & 4;
	launch.watched = options >> 3 < 24 ? 0 : (options >> 3) - 20;
	launch.text = random_program(&choices, pair->scratch);
	run(&pair->interpreted, launch);
	run(&pair->compiled, launch);

	char *expected = describe(&pair->interpreted), *got = describe(&pair->compiled);
	bool agrees = have_same_memory(pair->interpreted.rig, pair->compiled.rig) &&
		      !strcmp(expected, got);

	if (!agrees)
		fprintf(stderr, "%s\nin %u threads, interpreted:\n%s\ncompiled:\n%s", launch.text,
			launch.threads, expected, got);
	free(expected);
	free(got);
	free(launch.text);
	return agrees;
}
