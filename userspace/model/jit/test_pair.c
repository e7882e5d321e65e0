// SPDX-License-Identifier: MIT
#include "model/jit/test_pair.h"

#include "model/core/wave.h"
#include "observers/rules.h"
#include "util/alloc.h"

#define EVENTS                                                                                     \
	(BIT(EVENT_PROGRAM) | BIT(EVENT_WAVE_RUN) | BIT(EVENT_WAVE_END) | BIT(EVENT_WATCH) |       \
	 BIT(EVENT_ACCESS) | BIT(EVENT_MISALIGNED) | BIT(EVENT_FINDING) | BIT(EVENT_LONG_LOOP))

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
	} else if (event->kind == EVENT_LONG_LOOP) {
		side->cancel = true;
	} else if (event->kind == EVENT_WATCH) {
		/* Even the lanes that are absent. */
		for (unsigned w = 0; w < ARRAY_SIZE(insn->reads.words); w++)
			foreach_bit(half, insn->reads.words[w])
				foreach_lane(i)
					mix(side, wave->registers[(64 * w + half) / 2][i]);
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
	side->rig->job.cancel = &side->cancel;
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

static void run(struct side *side, const struct launch *launch, const char *text, uint64_t seed)
{
	struct rig *rig = side->rig;

	for (unsigned i = 0; i < 2 * PROGRAM_WORDS; i++)
		rig->data[i] = random_word(test_random(&seed));

	/* A kept program keeps its watches, and the two models drop programs at different times. */
	program_cache_clear(&rig->model->programs);
	side->events = 0;
	side->cancel = false;
	memset(rig->work, 0, sizeof(rig->work));
	launch_run(rig, launch, text);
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
	for (const struct model_work *work = rig->work; work < rig->work + rig->work_count; work++)
		fprintf(out, "%llu instructions in %llu lanes, %llu lines, %llu bytes stored\n",
			(unsigned long long)work->instructions,
			(unsigned long long)work->active_lanes,
			(unsigned long long)work->memory_transactions,
			(unsigned long long)work->stored_B);
	fprintf(out, "events %#llx\n", (unsigned long long)side->events);
	fclose(out);
	return text;
}

static bool have_same_memory(const struct rig *a, const struct rig *b)
{
	for (unsigned i = 0; i < (a->used_B + PROGRAM_SCRATCH_B) / sizeof(uint32_t); i++) {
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
	unsigned seed = choose(&choices, 256), options = choose(&choices, 256);
	struct launch launch = { .is_draw = choose(&choices, 3) == 2,
				 .workgroup = options & 1 ? 64 : 40,
				 .soft_faults = options & 2,
				 .strict = options & 4 };

	/* Half of all dispatches fill their SIMD groups. */
	launch.threads =
		PROGRAM_THREADS - (choose(&choices, 2) ? choose(&choices, PROGRAM_THREADS) : 0);
	pair->interpreted.watched = pair->compiled.watched =
		options >> 3 < 24 ? 0 : (options >> 3) - 20;

	/* A model is slow once it has kept thousands of programs from one address. */
	rig_use_one_thread(pair->scratch);

	char *text = random_program(&choices, &launch, pair->scratch);

	run(&pair->interpreted, &launch, text, seed);
	run(&pair->compiled, &launch, text, seed);

	char *expected = describe(&pair->interpreted), *got = describe(&pair->compiled);
	bool agrees = have_same_memory(pair->interpreted.rig, pair->compiled.rig) &&
		      !strcmp(expected, got);

	if (!agrees)
		fprintf(stderr, "%s\nin a %s, interpreted:\n%s\ncompiled:\n%s", text,
			launch.is_draw ? "draw" : "dispatch", expected, got);
	free(expected);
	free(got);
	free(text);
	return agrees;
}
