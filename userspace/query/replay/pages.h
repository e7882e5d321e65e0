/* SPDX-License-Identifier: MIT */
/*
 * A capture is one compressed stream, which can be read only from its start. So as it is read, its
 * pages are compressed one by one into a temporary file, from which any can be had at once. The
 * file has no name, and only this process can read it.
 */
#pragma once

#include "shared/capture_format.h"
#include "util/error.h"

/* Where a page is in the file. All zeros stands for a page of zeros. */
struct page_place {
	uint64_t at_B : 48, size_B : 16;
};

static inline bool page_place_is_same(struct page_place a, struct page_place b)
{
	return a.at_B == b.at_B && a.size_B == b.size_B;
}

struct page_store;

struct page_store *page_store_create(struct error *error);
void page_store_destroy(struct page_store *store);

/* A page that was stored lately gets the same place again. */
bool page_store_add(struct page_store *store, const void *page, struct page_place *place,
		    struct error *error);

/* The bytes hold until the next call. Gives NULL, and sets errno, if the file cannot be read. */
const uint8_t *page_store_get(struct page_store *store, struct page_place place);
