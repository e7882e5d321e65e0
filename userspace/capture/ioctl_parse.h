/* SPDX-License-Identifier: MIT */
/* The reader of ioctl scripts. It builds each statement's arguments as it goes. */
#pragma once

#include "capture/ioctl_script.h"

#define STATEMENT_MAX_ARGS_B (_IOC_SIZEMASK + 1)

typedef VEC(uint8_t) byte_list;

struct symbol {
	char *name;
	enum uapi_object object;
	uint32_t value; /* of a file, its descriptor */
	bool is_closed;
};

struct statement {
	unsigned line;
	struct symbol *target; /* NULL for a descriptor given as a number */
	int fd;
	const struct uapi_ioctl *ioctl; /* NULL for CLOSE, or an unknown request */
	uint32_t request;
	unsigned expected_error;

	uint8_t args[STATEMENT_MAX_ARGS_B] __attribute__((aligned(8)));
	struct field_text {
		bool is_given, is_bad; /* as an input; is_bad for a pointer */
		byte_list bytes;
		bool has_bytes;

		bool is_expected;
		uint64_t expected;
		char *new_name; /* of a handle that the ioctl gives */
	} * fields;             /* one for each of ioctl->args */
};

struct parser {
	const char *at;
	unsigned line, nesting;
	char token; /* a punctuation mark, 'w' for a word, '>' for "->", '\n' or 0 */
	char *word;
	void *symbols;
	uint64_t now_ns;
	struct error *error;
};

/* The statements that reach into a buffer, described as if they were ioctls. */
struct buffer_access {
	uint32_t handle, count;
	uint64_t offset, words;
};
extern const struct uapi_ioctl statement_write, statement_read;

void parser_init(struct parser *parser, const char *text, struct error *error);
void parser_free(struct parser *parser);
bool parser_is_done(struct parser *parser);

/* Free the statement even if this fails. Errors lack the file and line. */
bool parser_next(struct parser *parser, struct statement *statement);
void statement_free(struct statement *statement);

struct symbol *parser_define(struct parser *parser, const char *name, enum uapi_object object);
