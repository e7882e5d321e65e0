// SPDX-License-Identifier: MIT
/*
 * glslang marks only the operators that feed a precise variable, in the same function. It leaves
 * out dot(), mix() and every other built-in, and the body of any function that is called. So in a
 * stage that says `precise` or `invariant`, all arithmetic gets the mark here.
 */
#include "glsl/declarations.h"
#include "glsl/private.h"

static bool wants_exact(const struct shader *shaders, size_t count, enum ir_stage stage)
{
	bool found = false;

	for (const struct shader *s = shaders; s < shaders + count; s++) {
		if (s->source->stage != stage)
			continue;
		found |= s->all_invariant;
		vec_foreach(token, &s->tokens)
			found |= token_is(token, "precise") || token_is(token, "invariant");
	}
	return found;
}

static SpvOp opcode(const uint32_t *w)
{
	return *w & SpvOpCodeMask;
}

static bool is_float_arithmetic(SpvOp op)
{
	return op == SpvOpFNegate || op == SpvOpFAdd || op == SpvOpFSub || op == SpvOpFMul ||
	       op == SpvOpFDiv || (op >= SpvOpFRem && op <= SpvOpDot) || op == SpvOpExtInst;
}

void glsl_mark_precise(const struct shader *shaders, size_t count, enum ir_stage stage,
		       struct glsl_program *program)
{
	if (!wants_exact(shaders, count, stage))
		return;

	__auto_type module = &program->spirv[stage];
	bool *is_marked = xcalloc(module->items[SPIRV_HEADER_BOUND], sizeof(*is_marked));
	VEC(uint32_t) marks = { 0 };
	size_t first_type = 0;

	spirv_foreach(w, module->items, module->count) {
		if (opcode(w) == SpvOpDecorate && w[2] == SpvDecorationNoContraction)
			is_marked[w[1]] = true;
		if (!first_type && opcode(w) >= SpvOpTypeVoid && opcode(w) <= SpvOpTypeFunction)
			first_type = w - module->items;
		if (is_float_arithmetic(opcode(w)) && !is_marked[w[2]]) {
			vec_push(&marks, 3 << SpvWordCountShift | SpvOpDecorate);
			vec_push(&marks, w[2]);
			vec_push(&marks, SpvDecorationNoContraction);
		}
	}

	/* Decorations end where the types begin. */
	glsl_insert_words(program, stage, first_type, marks.items, marks.count);
	vec_free(&marks);
	free(is_marked);
}
