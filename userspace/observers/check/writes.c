// SPDX-License-Identifier: MIT
/*
 * Which bytes a job has written, and by which dispatch or draw. All its workers add at once, and
 * every checked read looks here, so neither takes a lock once a page and a writer are known.
 */
#include <inttypes.h>
#include <xxhash.h>

#include "observers/check/check.h"

/* Past these limits a write goes unrecorded, and so unreported. */
#define MAX_PAGES 4096
#define MAX_WRITERS 4096

#define TABLE_SLOTS (2 * MAX_PAGES)
#define WORD_B 4

struct written_page {
	uint64_t number;

	/* A bit for each byte of the word, and above them the index of its last writer. */
	_Atomic uint16_t words[MODEL_PAGE_B / WORD_B];
};

/* Entries are added under the checker's lock, and never change or move. */
struct write_table {
	struct written_page *_Atomic pages[TABLE_SLOTS];
	struct model_site writers[MAX_WRITERS];
	atomic_uint page_count;
	unsigned writer_count;
};

struct model_writes {
	struct write_table *_Atomic table; /* NULL until the first write */
	bool is_compute;
	char name[64];
};

struct model_writes *model_writes_create(void)
{
	return xcalloc(1, sizeof(struct model_writes));
}

void model_writes_destroy(struct model_writes *writes)
{
	for (unsigned i = 0; writes && writes->table && i < TABLE_SLOTS; i++)
		free(writes->table->pages[i]);
	if (writes)
		free(writes->table);
	free(writes);
}

void writes_begin(struct model_writes *writes, const struct model_job *job)
{
	writes->is_compute = job->compute;
	snprintf(writes->name, sizeof(writes->name), "%s", job->name ?: "");
}

/* The page's slot, or the empty one where it would go. */
static unsigned find_slot(const struct write_table *table, uint64_t number)
{
	unsigned slot = XXH3_64bits(&number, sizeof(number)) % TABLE_SLOTS;

	for (const struct written_page *page;
	     (page = table->pages[slot]) && page->number != number;)
		slot = (slot + 1) % TABLE_SLOTS;
	return slot;
}

static struct written_page *find_page(const struct model_writes *writes, uint64_t address)
{
	const struct write_table *table = writes->table;
	uint64_t number = address / MODEL_PAGE_B;
	struct written_page *page = table ? table->pages[find_slot(table, number)] : NULL;

	/* Another worker may just have taken the empty slot. */
	return page && page->number == number ? page : NULL;
}

/* Registers the worker's site as a writer, and gives the page. */
static struct written_page *prepare(struct check *check, uint64_t address)
{
	struct worker *worker = check->worker;
	struct model_writes *writes = check->checker->writes;

	pthread_mutex_lock(&check->checker->lock);
	if (!writes->table) {
		struct write_table *table = xcalloc(1, sizeof(*table));

		/* The first is no block: the tile programs, or the excess. */
		table->writer_count = 1;
		writes->table = table;
	}

	struct write_table *table = writes->table;
	unsigned slot = find_slot(table, address / MODEL_PAGE_B), writer = table->writer_count - 1;

	while (writer && table->writers[writer].serial > worker->site.serial)
		writer--;
	if (table->writers[writer].serial != worker->site.serial) {
		writer = table->writer_count < MAX_WRITERS ? table->writer_count++ : 0;
		if (writer)
			table->writers[writer] = worker->site;
	}
	check->writer = writer;
	check->writer_serial = worker->site.serial;

	if (!table->pages[slot] && table->page_count < MAX_PAGES) {
		struct written_page *page = xcalloc(1, sizeof(*page));

		page->number = address / MODEL_PAGE_B;
		table->pages[slot] = page;
		table->page_count++;
	}

	struct written_page *page = table->pages[slot];

	pthread_mutex_unlock(&check->checker->lock);
	return page;
}

/* Of the word at `word`, the bytes from `start` to `end`. */
static unsigned byte_mask(uint64_t word, uint64_t start, uint64_t end)
{
	return BIT_MASK(MIN(end - word, WORD_B)) & ~BIT_MASK(MAX(start, word) - word);
}

void writes_add(struct check *check, uint64_t address, unsigned size_B)
{
	struct checker *checker = check->checker;
	struct written_page *page = find_page(checker->writes, address);

	if (!page && checker->writes->table && checker->writes->table->page_count == MAX_PAGES)
		return;
	if (!page || check->writer_serial != check->worker->site.serial)
		page = prepare(check, address);
	if (!atomic_load_explicit(&checker->has_unfenced_writes, memory_order_relaxed))
		checker->has_unfenced_writes = true;

	for (uint64_t at = address & -WORD_B; page && at < address + size_B; at += WORD_B) {
		_Atomic uint16_t *word = &page->words[at % MODEL_PAGE_B / WORD_B];
		unsigned old = atomic_load_explicit(word, memory_order_relaxed);
		unsigned kept = old >> WORD_B == check->writer ? old : check->writer << WORD_B;

		atomic_store_explicit(word, kept | byte_mask(at, address, address + size_B),
				      memory_order_release);
	}
}

const struct model_site *writes_find(const struct model_writes *writes, uint64_t address,
				     unsigned size_B, uint64_t *found)
{
	const struct written_page *page = find_page(writes, address);
	const struct model_site *latest = NULL;

	for (uint64_t at = address & -WORD_B; page && at < address + size_B; at += WORD_B) {
		unsigned word = page->words[at % MODEL_PAGE_B / WORD_B];
		unsigned bytes = word & byte_mask(at, address, address + size_B);
		const struct model_site *site = &writes->table->writers[word >> WORD_B];

		if (bytes && (!latest || site->serial > latest->serial)) {
			latest = site;
			*found = at + __builtin_ctz(bytes);
		}
	}
	return latest;
}

bool writes_have_page(const struct model_writes *writes, uint64_t address)
{
	return find_page(writes, address);
}

const char *writes_describe(const struct model_writes *writes, const struct model_site *site,
			    char *text, size_t size_B)
{
	const char *name = *writes->name ? writes->name : "the command";

	if (site->address)
		snprintf(text, size_B, "the %s at %#" PRIx64 " of %s",
			 writes->is_compute ? "dispatch" : "draw", site->address, name);
	else
		snprintf(text, size_B, "%s", name);
	return text;
}
