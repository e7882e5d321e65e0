/* SPDX-License-Identifier: MIT */
/*
 * One submit's memory, for the model to run on.
 *
 * A buffer is loaded when it is first touched, into a file in memory, and the model gets a private
 * mapping of it. So what a run wrote is undone by dropping the kernel's copies of those pages, and
 * a move to another submit loads only the pages that differ.
 */
#pragma once

#include <pthread.h>

#include "model/model.h"
#include "query/replay/timeline.h"

struct submit_memory {
	const struct timeline *timeline;
	uint32_t time;
	struct space space;
	const struct timeline_vm *vm;
	size_t bind_count; /* of `vm`'s, that are in `space` */

	pthread_mutex_t lock; /* for loading, and for all that follows */
	int fd;
	uint64_t file_B;
	VEC(struct timeline_buffer *) loaded;
	int failure; /* the errno of a buffer that could not be loaded, and so seemed unmapped */
};

/* Close it even if this fails. */
bool submit_memory_open(struct submit_memory *memory, const struct timeline *timeline,
			struct error *error);
void submit_memory_close(struct submit_memory *memory);

/* Undoes all runs, and gives the submit's mappings what they held at that time. */
void submit_memory_reset(struct submit_memory *memory, const struct timeline_submit *submit,
			 uint32_t time);

/* The lowest mapping that ends above the address, and the one that holds it. Both may give NULL. */
const struct mapping *submit_memory_next(const struct submit_memory *memory, uint64_t address);
const struct mapping *submit_memory_find(const struct submit_memory *memory, uint64_t address);

static inline struct timeline_buffer *buffer_of(const struct mapping *mapping)
{
	return (struct timeline_buffer *)mapping->buffer;
}

/* Gives the number of bytes that are mapped. */
size_t submit_memory_read(struct submit_memory *memory, uint64_t address, void *to, size_t size_B);

/* Whether the last change to any of the bytes was a job's, in this submit or a recent one. */
bool submit_memory_gpu_wrote(struct submit_memory *memory, uint64_t address, size_t size_B);

struct model_memory submit_memory_for_model(struct submit_memory *memory);
struct decode_memory submit_memory_for_decoder(struct submit_memory *memory);
