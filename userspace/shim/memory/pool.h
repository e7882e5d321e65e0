/* SPDX-License-Identifier: MIT */
/* Memory for the buffers that have no memfd of their own. */
#pragma once

#include "shim/process.h"

struct pool_range {
	struct pool *pool;
	uint8_t *host;
	uint64_t size_B;
	bool was_mapped; /* by the client, whose mappings may outlive the buffer */
};

/* The range is untouched, and starts on a host page. */
int pool_take(uint64_t size_B, struct pool_range *range);
void pool_give_back(struct pool_range range);

/* Where a mapping of the range would join that of its neighbour, or NULL. */
void *pool_suggest_address(const struct pool_range *range);

/* Maps the start of the range over `address`. */
int pool_map(struct pool_range *range, void *address, size_t size_B, int protection);

/*
 * Copies the range to a memfd, which is mapped at `host`, and points the client's mappings there.
 * `*moved` says whether the contents are in the memfd, which they may be despite an error.
 */
int pool_move(const struct pool_range *range, int fd, uint8_t *host, bool *moved);

void pool_before_fork(void);
void pool_after_fork(bool in_child);
