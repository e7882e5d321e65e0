/* SPDX-License-Identifier: MIT */
/* Writes a capture: drops pages that it has just seen, and compresses. */
#pragma once

#include "shared/capture_format.h"
#include "util/error.h"

struct capture_writer;

/* The writer does not close `fd`. After a call fails, the rest do too, and errno says why. */
struct capture_writer *capture_writer_create(int fd, uint32_t flags);
void capture_writer_destroy(struct capture_writer *writer);

bool capture_write(struct capture_writer *writer, const struct capture_record *record,
		   const void *payload);

/* Makes all that was written readable, even if nothing more ever is. */
bool capture_writer_flush(struct capture_writer *writer);
bool capture_writer_finish(struct capture_writer *writer);

uint64_t capture_writer_size_B(const struct capture_writer *writer);
