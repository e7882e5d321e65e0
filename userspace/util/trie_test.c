// SPDX-License-Identifier: MIT
#include "util/trie.h"

#include "util/test.h"

#define KEYS 300
#define LAST_KEY (BIT(TRIE_KEY_BITS) - 1)

struct entry {
	uint64_t key;
	bool present;
};

static struct entry *scan(struct entry *entries, uint64_t key)
{
	for (unsigned i = 0; i < KEYS; i++) {
		if (entries[i].present && entries[i].key >= key)
			return &entries[i];
	}
	return NULL;
}

/* The keys rise from the first to the last, by gaps of every size. */
TEST(agrees_with_a_scan)
{
	struct entry entries[KEYS] = { [KEYS - 1].key = LAST_KEY };
	struct trie trie = { 0 };
	uint64_t seed = 1;

	for (unsigned i = 1; i < KEYS - 1; i++)
		entries[i].key = entries[i - 1].key + 1 + test_random(&seed) % BIT(i % 32);

	for (unsigned step = 0; step < 20000; step++) {
		struct entry *entry = &entries[test_random(&seed) % KEYS];
		uint64_t near = entries[test_random(&seed) % KEYS].key;

		entry->present = !entry->present;
		if (entry->present)
			trie_set(&trie, entry->key, entry);
		else
			trie_remove(&trie, entry->key);

		for (int offset = -1; offset <= 1; offset++) {
			uint64_t key = near + offset;

			assert_ptr_equal(trie_next(&trie, key), scan(entries, key));
		}
	}

	for (struct entry *entry; (entry = trie_next(&trie, 0));)
		trie_remove(&trie, entry->key);
	assert_null(trie.root);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(agrees_with_a_scan) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
