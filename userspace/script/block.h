/* SPDX-License-Identifier: MIT */
/* Blocks of assembly and control words, and the values that point into them. */
#pragma once

#include "script/script.h"

/* `buffers` has one for each block. It and `chip` are NULL while the script is only checked. */
struct block_scope {
	const struct script *script;
	struct gpu_buffer *const *buffers;
	const struct vagx_chip *chip;
};

/* NUMBER or @NAME[+OFFSET][>>SHIFT]. */
struct block_value {
	const struct script_block *block; /* NULL for a number */
	uint64_t offset_B;
	uint64_t value;
	bool shifted;
};

/* `heading` is "[KIND NAME [BYTES]]". The text runs to wherever the next heading cuts it off. */
bool block_start(struct script *script, char *heading, const char *text, unsigned line,
		 struct error *error);

/* Reads every block, and sizes it. */
bool blocks_check(struct script *script, struct error *error);

/* Writes a block's bytes to `to`, unless that is NULL, and gives their count. */
bool block_build(const struct block_scope *scope, const struct script_block *block, uint8_t *to,
		 uint32_t *used_B, struct error *error);
bool words_build(const struct block_scope *scope, const struct script_block *block, uint8_t *to,
		 uint32_t *used_B, struct error *error);

bool block_value_read(const struct block_scope *scope, const char *word, struct block_value *value,
		      struct error *error);
