// SPDX-License-Identifier: MIT
#include "observers/cost/demand.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define FIRST_CAPACITY 64
#define MAX_CAPACITY (4 << 20) /* enough for 8 GiB of lines */

static struct tally_entry *find(const struct tally *tally, uint64_t key)
{
	size_t slot = key * GOLDEN_RATIO >> (64 - __builtin_ctzll(tally->capacity));

	while (tally->entries[slot].value && tally->entries[slot].key != key)
		slot = (slot + 1) & (tally->capacity - 1);
	return &tally->entries[slot];
}

static void grow(struct tally *tally)
{
	struct tally old = *tally;

	tally->capacity = MAX(4 * old.capacity, FIRST_CAPACITY);
	tally->entries = xcalloc(tally->capacity, sizeof(*tally->entries));
	tally_foreach(entry, &old)
		*find(tally, entry->key) = *entry;
	free(old.entries);
}

uint64_t *tally_at(struct tally *tally, uint64_t key)
{
	if (2 * tally->count >= tally->capacity && tally->capacity < MAX_CAPACITY)
		grow(tally);

	struct tally_entry *entry = find(tally, key);

	if (!entry->value && 2 * tally->count >= tally->capacity)
		return &tally->overflow;
	tally->count += !entry->value;
	entry->key = key;
	return &entry->value;
}

uint64_t tally_get(const struct tally *tally, uint64_t key)
{
	return tally->count ? find(tally, key)->value : 0;
}

void tally_free(struct tally *tally)
{
	free(tally->entries);
	*tally = (struct tally){ 0 };
}
