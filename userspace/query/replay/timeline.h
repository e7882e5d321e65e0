/* SPDX-License-Identifier: MIT */
/*
 * An index of a capture: its submits, and each version of each page. It grows as the file is read,
 * which happens once, and only as far as a query needs.
 *
 * A *time* orders the versions. Submit n starts at time 2n, and what it wrote is there from 2n + 1.
 */
#pragma once

#include "capture/reader.h"
#include "query/replay/pages.h"

#define TIME_BEFORE(submit) (2 * (submit))
#define TIME_AFTER(submit) (2 * (submit) + 1)

struct page_version {
	uint32_t time;
	struct page_place place;
};

struct page_history {
	uint32_t index;
	bool has_gpu_version;
	VEC(struct page_version) versions;
	struct page_place loaded; /* for memory.c */
};

struct timeline_buffer {
	struct space_buffer mapped;
	uint32_t id, freed_time;
	uint64_t size_B;
	struct trie pages; /* of struct page_history */

	/* For memory.c. */
	uint8_t *host;
	uint64_t file_offset_B;
	_Atomic uint32_t loaded_time;
};

#define foreach_page_history(page, buffer)                                                         \
	for (struct page_history *page = trie_next(&(buffer)->pages, 0); page;                     \
	     page = trie_next(&(buffer)->pages, page->index + 1))

struct timeline_bind {
	struct drm_asahi_gem_bind_op op;
	struct timeline_buffer *buffer; /* NULL for an unbind */
};

struct timeline_vm {
	VEC(struct timeline_bind) binds;
};

struct timeline_submit {
	uint32_t number;
	const struct timeline_vm *vm;
	size_t bind_count; /* of the VM's, that came before it */
	const char *process;
	uint64_t usc_exec_base;
	uint8_t *commands;
	size_t commands_B;
	struct capture_result result;
	uint32_t chip; /* an index in vagx_chips */
	bool soft_faults;
	size_t first_note, note_count; /* those between it and the next */
	unsigned race_notes;

	/* For survey.c. The totals outlast the survey. */
	struct survey *survey;
	struct event_totals {
		bool failed;
		uint32_t findings;
		uint64_t estimated_ns;
	} totals;
	bool is_surveyed;
};

struct timeline {
	char *name;
	uint32_t flags;    /* of the header */
	double fraction;   /* of the file that has been read */
	bool is_complete;  /* nothing more will be read */
	struct error stop; /* why that is, unless the file ended */
	bool is_cut_short, has_gaps, has_device;
	struct capture_device device;
	uint32_t first_failure; /* a submit, or 0 */

	VEC(struct timeline_submit *) submits;
	VEC(char *) notes;
	struct page_store *pages;

	FILE *file;
	uint64_t file_B, index_B;
	struct capture_reader reader;
	VEC(struct timeline_vm *) vms;
	VEC(struct timeline_buffer *) buffers;
	void *processes; /* a tree */
	VEC(char *) names;
};

/* Close it even if this fails. */
bool timeline_open(struct timeline *timeline, const char *path, struct error *error);
void timeline_close(struct timeline *timeline);

/* Takes the file's next event. What is damaged ends the timeline, and keeps what came before. */
void timeline_read(struct timeline *timeline);

/* Ends the timeline, having checked the rest of the file without indexing it. */
void timeline_skip_rest(struct timeline *timeline);

/* Whether its job faulted, or did not end, in the recording. */
static inline bool submit_failed(const struct timeline_submit *submit)
{
	return submit->result.outcome == CAPTURE_UNFINISHED ||
	       (submit->result.error && submit->result.outcome != CAPTURE_REFUSED);
}

/* A replay repeats nothing that the CPU did, so a capture has a note of each race with it. */
#define RACE_NOTE "broken rule "

struct page_history *timeline_page(const struct timeline_buffer *buffer, uint64_t offset_B);
struct page_place page_history_at(const struct page_history *page, uint32_t time);

/*
 * Gives the last time, up to `time`, at which some bytes of one page changed, or 0 if there is none
 * among the page's last `versions`.
 */
uint32_t timeline_last_change(const struct timeline *timeline, const struct timeline_buffer *buffer,
			      uint64_t offset_B, size_t size_B, uint32_t time, size_t versions);
