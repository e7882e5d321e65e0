// SPDX-License-Identifier: MIT
#include "query/replay/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include <xxhash.h>

#include "capture/memory.h"

#define FAST_LEVEL (-1)
#define REMEMBERED_PAGES 65536
#define CACHED_PAGES 61

struct page_store {
	int fd;
	const char *folder;
	uint64_t size_B;
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	uint8_t packed[ZSTD_COMPRESSBOUND(CAPTURE_PAGE_SIZE)];

	struct remembered_page {
		XXH128_hash_t hash;
		struct page_place place;
	} remembered[REMEMBERED_PAGES];

	struct cached_page {
		struct page_place place;
		uint8_t bytes[CAPTURE_PAGE_SIZE];
	} cached[CACHED_PAGES];
};

struct page_store *page_store_create(struct error *error)
{
	/* Not /tmp, which is often memory. */
	const char *folder = getenv("TMPDIR") && *getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp";
	char *path = xasprintf("%s/.agxkit-pages-XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0) {
		error_set(error, ERROR_FAILED, "cannot make a temporary file in %s: %m", folder);
		free(path);
		return NULL;
	}
	unlink(path);
	free(path);

	struct page_store *store = xcalloc(1, sizeof(*store));

	store->fd = fd;
	store->folder = folder;
	if (!(store->compressor = ZSTD_createCCtx()) || !(store->decompressor = ZSTD_createDCtx()))
		out_of_memory();
	return store;
}

void page_store_destroy(struct page_store *store)
{
	if (!store)
		return;
	close(store->fd);
	ZSTD_freeCCtx(store->compressor);
	ZSTD_freeDCtx(store->decompressor);
	free(store);
}

bool page_store_add(struct page_store *store, const void *page, struct page_place *place,
		    struct error *error)
{
	*place = (struct page_place){ 0 };
	if (page == memory_zeros)
		return true;

	XXH128_hash_t hash = XXH3_128bits(page, CAPTURE_PAGE_SIZE);
	struct remembered_page *known = &store->remembered[hash.low64 % REMEMBERED_PAGES];

	if (!known->place.size_B || !XXH128_isEqual(known->hash, hash)) {
		size_t size_B =
			ZSTD_compressCCtx(store->compressor, store->packed, sizeof(store->packed),
					  page, CAPTURE_PAGE_SIZE, FAST_LEVEL);

		if (ZSTD_isError(size_B))
			out_of_memory();
		errno = ENOSPC; /* a short write sets none */
		if (pwrite(store->fd, store->packed, size_B, store->size_B) != (ssize_t)size_B)
			return error_set(
				error, ERROR_FAILED,
				"cannot keep its pages in %s: %m; TMPDIR chooses the folder",
				store->folder);
		*known = (struct remembered_page){ hash, { store->size_B, size_B } };
		store->size_B += size_B;
	}
	*place = known->place;
	return true;
}

const uint8_t *page_store_get(struct page_store *store, struct page_place place)
{
	struct cached_page *cached = &store->cached[place.at_B % CACHED_PAGES];

	if (!place.size_B)
		return memory_zeros;
	if (page_place_is_same(cached->place, place))
		return cached->bytes;

	cached->place = (struct page_place){ 0 };
	errno = EIO;
	if (pread(store->fd, store->packed, place.size_B, place.at_B) != place.size_B ||
	    ZSTD_decompressDCtx(store->decompressor, cached->bytes, CAPTURE_PAGE_SIZE,
				store->packed, place.size_B) != CAPTURE_PAGE_SIZE)
		return NULL;
	cached->place = place;
	return cached->bytes;
}
