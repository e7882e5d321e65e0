/* SPDX-License-Identifier: MIT */
/* Decoders describe lines and their values. A printer makes text or JSON of them. */
#pragma once

#include <stdio.h>

#include "util/macros.h"

#define LINE_MAX_SIZE_B 32

struct line {
	unsigned depth;
	const char *target; /* of an ioctl: the file or descriptor, unless it is the first file */
	const char *name;

	/* Of a word or instruction in GPU memory. */
	uint64_t address;
	const void *bytes;
	unsigned size_B;
	bool gpu_written;

	const char *problem; /* why the hardware or the model would reject it */
};

enum value_kind {
	VALUE_UINT,
	VALUE_INT,
	VALUE_HEX,
	VALUE_ADDRESS,
	VALUE_OFFSET, /* an address, counted from usc_exec_base */
	VALUE_FLOAT,  /* `number` holds its bits */
	VALUE_TRUE,   /* the key alone */
	VALUE_WORD,
	VALUE_TEXT, /* anything: it is quoted */
};

struct value {
	enum value_kind kind;
	uint64_t number;
	const char *text;
};

/* A line's values come in this order. */
enum line_part {
	PART_FIELDS,
	PART_RESULTS,
	PART_REMARKS, /* results that differ between runs or devices */
};

/* In a list, `key` is NULL. `tag` names a struct's type, if its list has several. */
struct printer {
	void (*begin)(struct printer *printer, const struct line *line);
	void (*part)(struct printer *printer, enum line_part part);
	void (*value)(struct printer *printer, const char *key, struct value value);
	void (*open)(struct printer *printer, const char *key, const char *tag, bool is_list);
	void (*close)(struct printer *printer, bool is_list);
	void (*end)(struct printer *printer, const struct line *line);
};

struct text_printer {
	struct printer printer;
	FILE *out;
	bool no_addresses;
	enum line_part part, printed_part;
	bool at_opening;
};

struct text_printer text_printer(FILE *out);

/* Writes text with backslash escapes, so that it cannot end a line or steer a terminal. */
void print_escaped(FILE *out, const char *text);

static inline void print_number(struct printer *printer, const char *key, enum value_kind kind,
				uint64_t number)
{
	printer->value(printer, key, (struct value){ kind, .number = number });
}

static inline void print_word(struct printer *printer, const char *key, const char *word)
{
	printer->value(printer, key, (struct value){ VALUE_WORD, .text = word });
}

static inline void print_text(struct printer *printer, const char *key, const char *text)
{
	printer->value(printer, key, (struct value){ VALUE_TEXT, .text = text });
}

/* "EINVAL", or the number if it has no name. The text holds until the thread's next call. */
const char *errno_name(unsigned error);
