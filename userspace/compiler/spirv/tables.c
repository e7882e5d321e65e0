/* SPDX-License-Identifier: MIT */
/*
 * Front ends index a constant array by copying all of it to a variable, at each look-up. Here the
 * variables that only ever hold one large constant become one copy of it, which is made first.
 */
#include "compiler/spirv/reader.h"

struct use {
	uint32_t variable; /* of a pointer: the one that it points into */
	uint32_t constant; /* of a variable: what it is given */
	bool changes;
};

static void note_pointer(struct spv_reader *r UNUSED, struct use *uses, const struct spv_instr *in)
{
	if (in->op == SpvOpVariable)
		uses[in->words[1]].variable = in->words[1];
	if (in->op == SpvOpAccessChain || in->op == SpvOpInBoundsAccessChain)
		uses[in->words[1]].variable = uses[in->words[2]].variable;
}

static void note_value(struct spv_reader *r, struct use *variable, uint32_t id)
{
	/* Only what is outside the functions has been read so far. */
	const struct spv_value *value = &r->ids[id].value;

	variable->changes |= (variable->constant && variable->constant != id) || !value->comps ||
			     value->type->op != SpvOpTypeArray ||
			     value->type->size_B <= IR_MAX_SELECTED_B ||
			     value->type->size_B > COMPILER_MAX_SCRATCH_B;
	variable->constant = id;
}

static void note_uses(struct spv_reader *r, struct use *uses, const struct spv_instr *in)
{
	switch (in->op) {
	case SpvOpLine:
	case SpvOpLoad:
		return;
	case SpvOpAccessChain:
	case SpvOpInBoundsAccessChain:
		uses[uses[in->words[2]].variable].changes |= !uses[in->words[1]].variable;
		return;
	case SpvOpVariable:
		if (in->count > 3)
			note_value(r, &uses[in->words[1]], in->words[3]);
		return;
	case SpvOpStore:
		if (uses[in->words[0]].variable != in->words[0])
			break;
		note_value(r, &uses[in->words[0]], in->words[1]);
		uses[uses[in->words[1]].variable].changes = true;
		return;
	default:
		break;
	}

	/* A literal that happens to equal a pointer's ID only costs that variable its sharing. */
	for (unsigned i = 0; i < in->count; i++) {
		if (in->words[i] < r->id_count)
			uses[uses[in->words[i]].variable].changes = true;
	}
}

static void for_each(struct spv_reader *r, size_t position, struct use *uses,
		     void (*note)(struct spv_reader *, struct use *, const struct spv_instr *))
{
	while (position < r->word_count) {
		struct spv_instr in = spv_next(r, &position);

		note(r, uses, &in);
	}
}

void spv_share_tables(struct spv_reader *r, size_t position)
{
	struct use *uses = spv_alloc(r, r->id_count, sizeof(*uses));

	for_each(r, position, uses, note_pointer);
	for_each(r, position, uses, note_uses);
	for (uint32_t id = 1; id < r->id_count; id++) {
		struct spv_id *constant = &r->ids[uses[id].constant];

		if (!uses[id].constant || uses[id].changes)
			continue;
		if (!constant->table) {
			constant->table = spv_alloc(r, 1, sizeof(*constant->table));
			*constant->table = spv_private(r, constant->value.type);
			spv_store(r, *constant->table, constant->value);
		}
		r->ids[id].table = constant->table;
	}
}
