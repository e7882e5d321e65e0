// SPDX-License-Identifier: MIT
#include "capture/writer.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include <xxhash.h>

#include "capture/touched.h"
#include "util/alloc.h"

/* A changed page compresses against its last version, if that is within the window. */
#define LEVEL 3
#define WINDOW_LOG2 23

struct capture_writer {
	int fd, error;
	uint64_t size_B;
	ZSTD_CCtx *zstd;
	XXH64_state_t file_hash;
	XXH128_hash_t slots[CAPTURE_SLOTS];
	uint8_t out[ZSTD_BLOCKSIZE_MAX];
};

static bool put(struct capture_writer *writer, const void *bytes, size_t size_B)
{
	for (size_t at = 0; at < size_B && !writer->error;) {
		ssize_t written_B = write(writer->fd, (const uint8_t *)bytes + at, size_B - at);

		if (written_B < 0 && errno != EINTR)
			writer->error = errno;
		at += MAX(written_B, 0);
		writer->size_B += MAX(written_B, 0);
	}
	errno = writer->error;
	return !writer->error;
}

static bool compress(struct capture_writer *writer, const void *bytes, size_t size_B,
		     ZSTD_EndDirective directive)
{
	ZSTD_inBuffer in = { bytes, size_B, 0 };

	for (bool done = false; !done && !writer->error;) {
		ZSTD_outBuffer out = { writer->out, sizeof(writer->out), 0 };
		size_t left_B = ZSTD_compressStream2(writer->zstd, &out, &in, directive);

		if (ZSTD_isError(left_B))
			writer->error = ENOMEM;
		XXH64_update(&writer->file_hash, writer->out, out.pos);
		put(writer, writer->out, out.pos);
		done = directive == ZSTD_e_continue ? in.pos == in.size : !left_B;
	}
	errno = writer->error;
	return !writer->error;
}

static bool append(struct capture_writer *writer, const void *bytes, size_t size_B)
{
	return compress(writer, bytes, size_B, ZSTD_e_continue);
}

struct capture_writer *capture_writer_create(int fd, uint32_t flags)
{
	struct capture_writer *writer = xcalloc(1, sizeof(*writer));
	struct capture_header header = { .version = CAPTURE_VERSION, .flags = flags };

	writer->fd = fd;
	XXH64_reset(&writer->file_hash, 0);
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, LEVEL);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_windowLog, WINDOW_LOG2);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, true);
	memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	append(writer, &header, sizeof(header));
	return writer;
}

void capture_writer_destroy(struct capture_writer *writer)
{
	if (writer)
		ZSTD_freeCCtx(writer->zstd);
	free(writer);
}

static bool write_page(struct capture_writer *writer, struct capture_record record,
		       const uint8_t *payload)
{
	struct capture_page page;
	const uint8_t *bytes = payload + sizeof(page);

	memcpy(&page, payload, sizeof(page));
	if (page_is_zero(bytes)) {
		page.source = CAPTURE_PAGE_ZEROS;
	} else {
		XXH128_hash_t hash = XXH3_128bits(bytes, CAPTURE_PAGE_SIZE);

		page.slot = hash.low64 % CAPTURE_SLOTS;
		page.source = XXH128_isEqual(hash, writer->slots[page.slot]) ? CAPTURE_PAGE_SLOT :
									       CAPTURE_PAGE_KEEP;
		writer->slots[page.slot] = hash;
	}
	if (page.source != CAPTURE_PAGE_KEEP)
		record.size = sizeof(page);
	return append(writer, &record, sizeof(record)) && append(writer, &page, sizeof(page)) &&
	       append(writer, bytes, record.size - sizeof(page));
}

bool capture_write(struct capture_writer *writer, const struct capture_record *record,
		   const void *payload)
{
	if (record->type == CAPTURE_PAGE &&
	    record->size == sizeof(struct capture_page) + CAPTURE_PAGE_SIZE)
		return write_page(writer, *record, payload);
	return append(writer, record, sizeof(*record)) && append(writer, payload, record->size);
}

bool capture_writer_flush(struct capture_writer *writer)
{
	return compress(writer, NULL, 0, ZSTD_e_flush);
}

/* The end comes after the seal, so that a file that has lost its seal is seen to be cut short. */
bool capture_writer_finish(struct capture_writer *writer)
{
	const struct capture_record end = { .type = CAPTURE_END };
	struct capture_seal seal = { CAPTURE_SEAL_MAGIC, sizeof(seal.hash), 0 };

	if (!compress(writer, NULL, 0, ZSTD_e_end))
		return false;

	size_t end_B =
		ZSTD_compress2(writer->zstd, writer->out, sizeof(writer->out), &end, sizeof(end));

	if (ZSTD_isError(end_B)) {
		errno = writer->error = ENOMEM;
		return false;
	}
	XXH64_update(&writer->file_hash, writer->out, end_B);
	seal.hash = XXH64_digest(&writer->file_hash);
	return put(writer, &seal, sizeof(seal)) && put(writer, writer->out, end_B);
}

uint64_t capture_writer_size_B(const struct capture_writer *writer)
{
	return writer->size_B;
}
