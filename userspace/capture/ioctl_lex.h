/* SPDX-License-Identifier: MIT */
/* The words and values of ioctl scripts. */
#pragma once

#include "capture/ioctl_parse.h"

void lex_next(struct parser *parser);
bool lex_accept(struct parser *parser, char token);
bool lex_accept_word(struct parser *parser, const char *word);

/* Both give false, with an error that says what was found and what was `wanted`. */
bool lex_unexpected(struct parser *parser, const char *wanted);
bool lex_expect(struct parser *parser, char token, const char *wanted);

bool lex_is_number(const struct parser *parser);
struct symbol *lex_symbol(const struct parser *parser, const char *name);

/* A number, name, handle, time or set of flags, as the field's kind has it. */
bool lex_value(struct parser *parser, const struct uapi_field *field, uint64_t *value);
bool lex_errno(struct parser *parser, unsigned *error);

bool lex_check_list_size(struct parser *parser, size_t size_B);

/* "bytes.00ff" */
bool lex_has_bytes(const struct parser *parser);
bool lex_bytes(struct parser *parser, byte_list *bytes);
