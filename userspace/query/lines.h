/* SPDX-License-Identifier: MIT */
/* A printer that keeps the decoder's lines, so that they can be chosen, compared and paged. */
#pragma once

#include "query/call.h"

/* Texts are offsets in `struct lines`'s, since that moves as it grows. */
struct kept_field {
	size_t name, value;
	bool is_address; /* or part of one */
	uint64_t link;   /* 0 unless it leads to mapped memory */
};

struct kept_line {
	unsigned depth;
	size_t name, text, problem; /* the last is 0 if there is none */
	bool has_address, gpu_written;
	uint64_t address;
	uint8_t bytes[LINE_MAX_SIZE_B];
	unsigned size_B;
	size_t first_field, field_count;
};

typedef VEC(struct kept_line) line_list;

struct lines {
	struct printer printer;
	const struct submit_memory *memory;
	uint64_t usc_exec_base;

	line_list all;
	VEC(struct kept_field) fields;
	VEC(char) texts;

	/* The open line. */
	struct text_printer text;
	char *line_text;
	size_t line_B;
	VEC(const char *) keys; /* of the open structs and lists */
};

/* It must not move afterwards. */
void lines_init(struct lines *lines, const struct submit_memory *memory, uint64_t usc_exec_base);
void lines_clear(struct lines *lines);
void lines_free(struct lines *lines);

static inline const char *lines_text(const struct lines *lines, size_t offset)
{
	return lines->texts.items + offset;
}

json_object *put_line(json_object *to, const char *key, const struct lines *lines,
		      const struct kept_line *line);
