/* SPDX-License-Identifier: MIT */
/* The layouts as tables, for code that treats them all alike: printers and checkers. */
#pragma once

#include <stdio.h>

#include "util/macros.h"

#define G13_LAYOUT_MAX_B 32

enum g13_field_kind {
	G13_FIELD_UINT,
	G13_FIELD_BOOL,
	G13_FIELD_HEX,
	G13_FIELD_ADDRESS,
	G13_FIELD_FLOAT,
	G13_FIELD_ENUM,
};

struct g13_field {
	const char *name;
	enum g13_field_kind kind;
	struct {
		uint8_t first_bit, width;
	} pieces[3]; /* least significant first; none crosses a word */
	const char *(*enum_name)(unsigned value);
	int shift, minus, groups;
	bool log2, is_fixed;
	uint32_t fixed;
	bool (*applies)(const void *packed); /* NULL if it means something in any word */
};

struct g13_layout {
	const char *name;
	unsigned size_B, field_count;
	const struct g13_field *fields;
};

/* Ends with NULL. */
extern const struct g13_layout *const g13_layouts[];

/* In natural units, as the unpacker gives it. A float is given as its bits. */
uint64_t g13_field_value(const struct g13_field *field, const void *packed);

/* Sets the field's bits as the packer does. False if it cannot hold the value. */
bool g13_field_store(const struct g13_field *field, void *packed, uint64_t value);

/* Describes a wrong constant, bad enum value or set reserved bit. False if there is none. */
bool g13_explain(const struct g13_layout *layout, const void *packed, char *text, size_t size_B);

/* One line, "name: field=value flag ...", which leaves out clear flags and constants. */
void g13_print(FILE *out, const struct g13_layout *layout, const void *packed);
