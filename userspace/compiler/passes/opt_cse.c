/* SPDX-License-Identifier: MIT */
/* Merges equal pure instructions, where the first is in a construct that is still open. */
#include <xxhash.h>

#include "compiler/passes.h"

struct table {
	ir_value *slots;
	size_t mask;
};

static bool commutes(const struct ir_instr *instr)
{
	return ir_ops[instr->op].flags & IR_COMMUTES;
}

static uint64_t hash(const struct ir_instr *instr)
{
	uint64_t key[2 + IR_MAX_SOURCES] = {
		(uint64_t)instr->base << 24 | instr->bits << 8 | instr->op, instr->imm
	};
	bool swaps = commutes(instr) && instr->src[0]->index > instr->src[1]->index;

	for (unsigned i = 0; i < IR_MAX_SOURCES; i++)
		key[2 + (i < 2 ? i ^ swaps : i)] = instr->src[i] ? instr->src[i]->index + 1 : 0;
	return XXH3_64bits(key, sizeof(key));
}

static bool equal(const struct ir_instr *a, const struct ir_instr *b)
{
	if (a->op != b->op || a->bits != b->bits || a->comps != b->comps || a->flags != b->flags ||
	    a->mode != b->mode || a->format != b->format || a->mask != b->mask ||
	    a->base != b->base || a->range != b->range || a->imm != b->imm)
		return false;
	if (commutes(a) && a->src[0] == b->src[1] && a->src[1] == b->src[0])
		return a->src[2] == b->src[2];
	return !memcmp(a->src, b->src, sizeof(a->src));
}

static bool reaches(const struct ir_instr *first, const struct ir_instr *later)
{
	const struct ir_instr *around = first->parent;

	if (!around)
		return true;
	if (around->otherwise && first->index < around->otherwise->index)
		return later->index < around->otherwise->index;
	return later->index < around->end->index;
}

static ir_value merge(struct ir_builder *b UNUSED, struct ir_instr *instr, void *data)
{
	struct table *table = data;

	if (!ir_is_pure(instr))
		return NULL;

	size_t i = hash(instr) & table->mask;

	while (table->slots[i] && !equal(table->slots[i], instr))
		i = (i + 1) & table->mask;
	if (table->slots[i] && reaches(table->slots[i], instr))
		return table->slots[i];
	table->slots[i] = instr;
	return NULL;
}

bool opt_cse(struct ir_shader *shader)
{
	size_t size = BIT(65 - __builtin_clzll(ir_number(shader) + 1));
	struct table table = { xcalloc(size, sizeof(ir_value)), size - 1 };
	bool changed = ir_lower(shader, merge, &table);

	free(table.slots);
	return changed;
}
