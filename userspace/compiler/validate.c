/* SPDX-License-Identifier: MIT */
/* Checks what the passes and the back end take for granted. */
#include "compiler/passes.h"

/* For each source: the width as a letter (see width_matches), in upper case if it may be NULL. */
static const char *const signatures[IR_OP_COUNT] = {
	[IR_VEC] = "rRRR",
	[IR_EXTRACT] = "v",
	[IR_PACK] = "s=",
	[IR_UNPACK] = "s",
	[IR_SELECT] = "brr",
	[IR_FFMA] = "rrr",
	[IR_DDX] = "r",
	[IR_DDY] = "r",
	[IR_IF] = "b",
	[IR_SET_PHI] = "s",
	[IR_STORE_VAR] = "s",
	[IR_LOAD_PRIVATE] = "w",
	[IR_STORE_PRIVATE] = "ws",
	[IR_LOAD_INPUT] = "WW",
	[IR_LOAD_OUTPUT] = "WW",
	[IR_STORE_OUTPUT] = "WWw",
	[IR_LOAD_PATCH_INPUT] = "W",
	[IR_LOAD_PATCH_OUTPUT] = "W",
	[IR_STORE_PATCH_OUTPUT] = "WWw",
	[IR_LOAD_UNIFORM] = "W",
	[IR_BUFFER_ADDRESS] = "W",
	[IR_BUFFER_SIZE] = "W",
	[IR_TEXTURE_SIZE] = "W",
	[IR_SAMPLE] = "vVSVv",
	[IR_WRITE_IMAGE] = "vvSVv",
	[IR_STORE_UNIFORM] = "s",
	[IR_LOAD_GLOBAL] = "aSSW",
	[IR_STORE_GLOBAL] = "avSW",
	[IR_ATOMIC_GLOBAL] = "awWW",
	[IR_LOAD_LOCAL] = "s",
	[IR_STORE_LOCAL] = "sv",
	[IR_ATOMIC_LOCAL] = "swW",
	[IR_LOAD_SCRATCH] = "w",
	[IR_STORE_SCRATCH] = "wv",
	[IR_STORE_VARYING] = "w",
	[IR_LOAD_TILE] = "s",
	[IR_STORE_TILE] = "sv",
	[IR_SAMPLE_MASK] = "ss",
	[IR_DEPTH_STENCIL] = "sWS",
	[IR_TEXTURE] = "vVSV",
	[IR_STORE_IMAGE] = "vv",
	[IR_STORE_BLOCK] = "wS",
	[IR_BALLOT] = "b",
	[IR_SHUFFLE] = "rs",
	[IR_REDUCE] = "r",
	[IR_SCAN] = "r",
	[IR_ISHL] = "rw",
	[IR_ISHR] = "rw",
	[IR_USHR] = "rw",
};

static const char *signature(enum ir_op op)
{
	if (signatures[op] || !ir_ops[op].alu_sources)
		return signatures[op] ?: "";
	if (ir_ops[op].alu_sources == 2)
		return ir_ops[op].flags & IR_BOOLEAN ? "s=" : "rr";
	return op >= IR_U2U && op <= IR_F2F ? "s" : "r";
}

static bool width_matches(const struct ir_instr *instr, const struct ir_instr *src, char letter)
{
	if (!src->bits || (src->comps > 1 && letter != 'v'))
		return false;

	/* clang-format off */
	switch (letter) {
	case 'r': return src->bits == instr->bits;
	case '=': return src->bits == instr->src[0]->bits;
	case 'b': return src->bits == 1;
	case 'w': return src->bits == 32;
	case 'a': return src->bits == 64;
	default: return true; /* any scalar, or any vector */
	}
	/* clang-format on */
}

static const char *check_sources(const struct ir_instr *instr, ir_value *seen)
{
	const char *letters = signature(instr->op);

	for (unsigned i = 0; i < IR_MAX_SOURCES; i++) {
		const struct ir_instr *src = instr->src[i];
		char letter = i < strlen(letters) ? letters[i] : '\0';
		bool optional = letter >= 'A' && letter <= 'Z';

		if (!src && letter && !optional)
			return "a source is missing";
		if (src && !letter)
			return "it has too many sources";
		if (src && (src->index >= instr->index || seen[src->index] != src))
			return "a source is not defined before it";
		if (src && !width_matches(instr, src, optional ? letter - 'A' + 'a' : letter))
			return "a source has the wrong width";
	}
	if (instr->op == IR_EXTRACT && instr->base >= instr->src[0]->comps)
		return "there is no such component";
	if (instr->op == IR_SET_PHI && (!instr->target || instr->target->op != IR_PHI ||
					instr->target->bits != instr->src[0]->bits))
		return "its target is not a phi of that width";
	return NULL;
}

static const char *check_nesting(struct ir_instr *instr, ir_value *seen, ir_value *open,
				 unsigned *depth)
{
	if (ir_is_construct(instr))
		open[(*depth)++] = instr;
	if (instr->op == IR_ELSE || instr->op == IR_END) {
		if (!*depth || open[*depth - 1] != instr->target ||
		    (instr->op == IR_ELSE && instr->target->op != IR_IF))
			return "it does not match the open construct";
		if (instr->op == IR_END)
			seen[open[--*depth]->index] = NULL;
	}
	if (instr->op != IR_BREAK)
		return NULL;

	/* A construct stays in `seen` only while it is open. */
	const struct ir_instr *to = instr->target;

	if (to && (to->op == IR_LOOP || to->op == IR_BLOCK) && to->index < instr->index &&
	    seen[to->index] == to)
		return NULL;
	return "its target is not a loop or block around it";
}

bool ir_check_size(const struct ir_shader *shader, struct error *error)
{
	return !shader->too_large ||
	       error_set(error, ERROR_UNSUPPORTED,
			 "the compiler does not support a shader that grows past %u operations",
			 IR_MAX_ALLOCATED);
}

bool ir_validate(struct ir_shader *shader, struct error *error)
{
	uint32_t count = ir_number(shader);
	ir_value *seen = xcalloc(count + 1, sizeof(*seen)),
		 *open = xcalloc(count + 1, sizeof(*open));
	const char *problem = NULL;
	unsigned depth = 0;

	ir_foreach(instr, shader) {
		problem = check_sources(instr, seen) ?: check_nesting(instr, seen, open, &depth);
		if (problem) {
			error_set(error, ERROR_INPUT, "instruction %u (%s): %s", instr->index,
				  ir_ops[instr->op].name, problem);
			break;
		}
		seen[instr->index] = instr;
	}
	free(seen);
	free(open);
	return !problem && (!depth || error_set(error, ERROR_INPUT, "a construct has no end"));
}
