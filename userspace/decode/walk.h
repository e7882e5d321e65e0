/* SPDX-License-Identifier: MIT */
/* What the decoder's files share: a walk through GPU memory that prints what it reads. */
#pragma once

#include "decode/decode.h"
#include "streams/streams.h"

struct walk {
	struct stream_reader
		reader; /* prints each record, and what a fragment shader record leads to */
	struct printer *printer;
	const struct decode_request *request;
	unsigned depth, lines_left, problems;
	void *visits; /* a tree of struct visit */
};

struct walk walk_open(struct printer *printer, const struct decode_request *request);

enum visit_kind {
	VISIT_LINK,
	VISIT_CODE,
};

/* Where a stream is. With memory fixed, the same place twice is a cycle. */
struct visit {
	uint64_t kind, command, at;
	uint64_t returns[STREAM_MAX_CALLS];
};

/* False if the walk has been here before. */
bool walk_visit(struct walk *walk, const struct visit *visit);

/* Past the limit of lines or problems, nothing more is read or printed. */
static inline bool walk_is_over(const struct walk *walk)
{
	return !walk->lines_left;
}

size_t walk_read(const struct walk *walk, uint64_t address, void *to, size_t size_B);

/* walk_begin() completes the line. If it gives true, add values and call walk_end(). */
bool walk_begin(struct walk *walk, struct line *line);
void walk_end(struct walk *walk, const struct line *line);

void walk_problem(struct walk *walk, uint64_t address, const char *name, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* Reads bytes, or reports that they are unmapped. */
bool walk_fetch(struct walk *walk, uint64_t address, const char *name, void *to, size_t size_B);

/* Prints a layout. `line` says where it is, and may give it another name. */
void walk_print(struct walk *walk, struct line line, const struct g13_layout *layout,
		const void *packed);

/* The two functions of walk->reader. */
bool walk_read_record(struct stream_reader *reader, const struct stream_record *record, void *to);
void walk_print_record(struct stream_reader *reader, const struct stream_record *record,
		       const void *bytes, bool is_valid);

/* Prints the layout at a cursor and steps past it. Gives false only if it cannot be read. */
#define walk_take(cursor, type) ((void)stream_take(cursor, type), !(cursor)->failed)

/* Prints the VDM stream of `render`, or if that is NULL the CDM stream at `address`. */
void walk_stream(struct walk *walk, unsigned command, const struct drm_asahi_cmd_render *render,
		 uint64_t address);
void walk_fragment_shader(struct walk *walk, const void *packed);

/* Both offsets are from usc_exec_base. */
void walk_usc(struct walk *walk, uint32_t offset, enum g13_sampler_count samplers);
void walk_code(struct walk *walk, uint32_t offset);
