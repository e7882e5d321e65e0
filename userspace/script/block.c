// SPDX-License-Identifier: MIT
#include "script/block.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "cmd/stream.h"
#include "isa/isa.h"
#include "script/runner.h"

#define MAX_BLOCKS 256
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const struct script_block *find_block(const struct script *script, const char *name,
					     size_t name_B)
{
	vec_foreach(block, &script->blocks) {
		if (!strncasecmp(block->name, name, name_B) && !block->name[name_B])
			return block;
	}
	return NULL;
}

static bool read_heading(const struct script *script, const text_words *words,
			 struct script_block *block, struct error *error)
{
	static const char *const kinds[] = {
		[BLOCK_CODE] = "code", [BLOCK_USC] = "usc", [BLOCK_WORDS] = "words"
	};
	unsigned kind;

	if (words->count < 2 || words->count > 3)
		return error_set(error, ERROR_INPUT, "expected: #agxkit [KIND NAME [BYTES]]");
	if (!TEXT_CHOOSE(words->items[0], kinds, &kind, error))
		return false;

	block->kind = kind;
	block->name = words->items[1];
	if (block->name[strspn(block->name, NAME_CHARACTERS)])
		return error_set(error, ERROR_INPUT,
				 "'%.64s' is not a name of letters, digits and _", block->name);
	if (find_block(script, block->name, strlen(block->name)))
		return error_set(error, ERROR_INPUT, "a second block '%.64s'", block->name);
	if (words->count == 2)
		return true;
	if (!text_to_uint(words->items[2], &block->size_B, error))
		return false;
	return (block->size_B && block->size_B <= MAX_BUFFER_B) ||
	       error_set(error, ERROR_INPUT, "a block must have 1 to %u bytes", MAX_BUFFER_B);
}

bool block_start(struct script *script, char *heading, const char *text, unsigned line,
		 struct error *error)
{
	struct script_block block = { .text = text, .line = line };
	char *end = strchr(heading, ']');
	text_words words = { 0 };

	if (script->blocks.count == MAX_BLOCKS)
		return error_set(error, ERROR_INPUT, "more than %d blocks", MAX_BLOCKS);
	if (!end)
		return error_set(error, ERROR_INPUT, "the heading has no closing ]");
	*end = '\0';
	text_split(heading + 1, &words);

	bool ok = read_heading(script, &words, &block, error);

	if (ok)
		vec_push(&script->blocks, block);
	vec_free(&words);
	return ok;
}

bool block_build(const struct block_scope *scope, const struct script_block *block, uint8_t *to,
		 uint32_t *used_B, struct error *error)
{
	if (block->kind != BLOCK_CODE)
		return words_build(scope, block, to, used_B, error);

	size_t size_B;
	uint8_t *code =
		isa_assemble_at(scope->script->path, block->line + 1, block->text, &size_B, error);

	if (!code)
		return false;
	if (to)
		memcpy(to, code, size_B);
	*used_B = size_B;
	free(code);
	return true;
}

bool blocks_check(struct script *script, struct error *error)
{
	vec_foreach(block, &script->blocks) {
		if (!block_build(&(struct block_scope){ .script = script }, block, NULL,
				 &block->used_B, error))
			return false;
		block->size_B = block->size_B ?: block->used_B + CMD_READ_AHEAD_B;
		if (block->used_B > block->size_B)
			return error_set(
				error, ERROR_INPUT,
				"%s:%u: the block holds %u bytes, but its heading gives %u",
				script->path, block->line, block->used_B, block->size_B);
	}
	return true;
}

/* Steps past a number. */
static bool take_number(const char **text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, strncasecmp(*text, "0x", 2) ? 10 : 16);
	*text = end;
	return !errno;
}

static bool take_mark(const char **text, const char *mark)
{
	bool found = !strncmp(*text, mark, strlen(mark));

	*text += found ? strlen(mark) : 0;
	return found;
}

bool block_value_read(const struct block_scope *scope, const char *word, struct block_value *value,
		      struct error *error)
{
	const char *at = word;
	uint64_t shift = 0;

	*value = (struct block_value){ 0 };
	if (!take_mark(&at, "@")) {
		bool negative = take_mark(&at, "-");
		bool ok = take_number(&at, &value->value) && !*at;

		value->value = negative ? -value->value : value->value;
		return ok || error_set(error, ERROR_INPUT,
				       "'%.64s' is neither a whole number nor @NAME", word);
	}

	size_t name_B = strspn(at, NAME_CHARACTERS);

	value->block = find_block(scope->script, at, name_B);
	if (!value->block)
		return error_set(error, ERROR_INPUT, "'%.64s' names no block", word);
	at += name_B;
	if ((take_mark(&at, "+") && !take_number(&at, &value->offset_B)) ||
	    ((value->shifted = take_mark(&at, ">>")) && !take_number(&at, &shift)) || *at ||
	    shift >= 64 || value->offset_B > UINT32_MAX)
		return error_set(error, ERROR_INPUT, "'%.64s' is not @NAME[+OFFSET][>>SHIFT]",
				 word);

	value->value = value->offset_B;
	if (scope->buffers)
		value->value += scope->buffers[value->block - scope->script->blocks.items]->va;
	value->value >>= shift;
	return true;
}
