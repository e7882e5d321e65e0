// SPDX-License-Identifier: MIT
/*
 * Races in device memory between the threads of one dispatch. Each 32-bit word remembers its last
 * store, and loads by two different SIMD groups. Workgroups run on several host threads, so either
 * access of a race may come first, and each is checked against the other.
 *
 * A word costs far more to check than to move. But the threads of a dispatch mostly behave alike,
 * so only those near the grid's origin are followed, and only for their first accesses after each
 * barrier. Atomics, coherent accesses and elements of under 32 bits are left out.
 */
#include <inttypes.h>
#include <stdio.h>

#include "observers/check/check.h"

#define FOLLOWED_THREADS 4096
#define FOLLOWED_ACCESSES 64

#define CHUNK_B 128
#define BUCKETS_LOG2 12

/* A chunk's shadow takes 2 KiB, so this is 256 MiB. */
#define MAX_CHUNKS 131072

struct use {
	uint32_t workgroup; /* tells those of the dispatch apart; 0 if the use is none */
	uint16_t phase, thread;
	uint32_t insn, value; /* an index in the program, and what it stored */
	uint16_t group[3];
	bool changed;
};

struct chunk {
	uint64_t address;
	struct chunk *next;
	struct word {
		struct use store, loads[2];
	} words[CHUNK_B / sizeof(uint32_t)];
};

struct word_shadow {
	pthread_mutex_t lock; /* guards the rest */
	unsigned chunk_count;
	struct chunk *buckets[1 << BUCKETS_LOG2];
};

struct word_shadow *shadow_create(void)
{
	struct word_shadow *shadow = xcalloc(1, sizeof(*shadow));

	pthread_mutex_init(&shadow->lock, NULL);
	return shadow;
}

void shadow_destroy(struct word_shadow *shadow)
{
	for (size_t i = 0; shadow && i < ARRAY_SIZE(shadow->buckets); i++) {
		for (struct chunk *chunk; (chunk = shadow->buckets[i]); free(chunk))
			shadow->buckets[i] = chunk->next;
	}
	free(shadow);
}

/* Gives NULL past the limit. */
static struct word *find_word(struct word_shadow *shadow, uint64_t address)
{
	struct chunk **link = &shadow->buckets[footprint_hash(address / CHUNK_B, BUCKETS_LOG2)];

	while (*link && address - (*link)->address >= CHUNK_B)
		link = &(*link)->next;
	if (!*link && shadow->chunk_count < MAX_CHUNKS) {
		*link = xcalloc(1, sizeof(**link));
		(*link)->address = address - address % CHUNK_B;
		shadow->chunk_count++;
	}
	return *link ? &(*link)->words[address % CHUNK_B / sizeof(uint32_t)] : NULL;
}

static bool is_followed(struct race_worker *race, const struct wave *wave)
{
	uint64_t threads = 1, run = race->phase * WORKER_WAVES + wave->simd_group;

	for (unsigned axis = 0; axis < 3 && threads <= FOLLOWED_THREADS; axis++)
		threads *= (wave->group[axis] + UINT64_C(1)) * wave->launch_size[axis];
	race->accesses = run == race->run ? race->accesses + 1 : 1;
	race->run = run;
	return threads <= FOLLOWED_THREADS && race->accesses <= FOLLOWED_ACCESSES;
}

static bool may_overlap(const struct use *a, const struct use *b)
{
	return a->workgroup && (a->workgroup != b->workgroup ||
				(a->phase == b->phase && a->thread / LANES != b->thread / LANES));
}

/* Records a use, and gives one that races with it, which may be none. */
static struct use use_word(struct word *word, const struct use *use, bool stores)
{
	struct use other = { 0 };

	if (may_overlap(&word->store, use)) {
		if (stores ? word->store.value != use->value : word->store.changed)
			other = word->store;
	}
	if (!stores) {
		word->loads[may_overlap(&word->loads[0], use)] = *use;
		return other;
	}
	for (unsigned i = 0; use->changed && i < ARRAY_SIZE(word->loads); i++)
		other = may_overlap(&word->loads[i], use) ? word->loads[i] : other;
	word->store = *use;
	return other;
}

static const char *describe(const struct insn *insn, const struct use *use,
			    char text[FOOTPRINT_TEXT_B])
{
	snprintf(text, FOOTPRINT_TEXT_B,
		 "the %s at PC %#" PRIx64 " by thread %u of workgroup %u,%u,%u",
		 insn->isa.op == ISA_OP_DEVICE_LOAD ? "load" : "store", insn->pc, use->thread,
		 use->group[0], use->group[1], use->group[2]);
	return text;
}

static void report(struct check *check, const struct wave *wave, const struct use *other,
		   unsigned lane, uint64_t address)
{
	const struct insn *ours = check->worker->insn;
	const struct insn *theirs = wave->shader->program->insns + other->insn;
	const struct insn *load = ours->isa.op == ISA_OP_DEVICE_LOAD ? ours : theirs;
	char text[FOOTPRINT_TEXT_B];
	bool has_load = load->isa.op == ISA_OP_DEVICE_LOAD;
	enum rule_id id = has_load ? RULE_THREAD_RACE : RULE_CONFLICTING_STORES;

	if (has_load ? !threads_value_is_stored(check, load) : !race_is_visible(check, address))
		return;
	check->worker->lane = lane;
	check_breach_with(check, id, address, describe(theirs, other, text),
			  "nothing orders two SIMD groups' uses of %#" PRIx64, address);
	check->worker->lane = NO_LANE;
}

void shadow_access(struct check *check, const struct wave *wave, const struct memory_access *access)
{
	struct worker *worker = check->worker;
	struct use use = { .workgroup = check->race.workgroup * MODEL_MAX_WORKERS + worker->index,
			   .phase = check->race.phase,
			   .insn = worker->insn - wave->shader->program->insns,
			   .group = { wave->group[0], wave->group[1], wave->group[2] } };
	struct word_shadow *shadow = check->checker->race.shadow;
	struct use other = { 0 };
	uint64_t contested = 0;
	unsigned lane = 0;

	if (access_is_atomic(worker->insn) || worker->insn->isa.coherent == 3 ||
	    access->element_B != sizeof(uint32_t) || !is_followed(&check->race, wave))
		return;

	pthread_mutex_lock(&shadow->lock);
	foreach_bit(i, access->lanes) {
		use.thread = wave->simd_group * LANES + i;
		foreach_bit(c, access->element_mask) {
			uint64_t address = access->addresses[i] + c * sizeof(uint32_t);
			const uint32_t *host = mmu_try(worker, address, access->writes);
			struct word *word = host ? find_word(shadow, address) : NULL;

			if (!word)
				continue;
			if (access->writes) {
				use.value = access->stored[c][i];
				use.changed = use.value != *host;
			}

			struct use found = use_word(word, &use, access->writes);

			if (found.workgroup && !other.workgroup) {
				other = found;
				contested = address;
				lane = i;
			}
		}
	}
	pthread_mutex_unlock(&shadow->lock);
	if (other.workgroup)
		report(check, wave, &other, lane, contested);
}
