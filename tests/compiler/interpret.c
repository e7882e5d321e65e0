/* SPDX-License-Identifier: MIT */
#include "compiler/passes.h"
#include "tests/compiler/random_program.h"
#include "util/test.h"

#define ARRAY_B 1024

static uint64_t arithmetic(const struct ir_instr *instr, const uint64_t *sources)
{
	struct ir_instr copy = *instr, constants[IR_MAX_SOURCES];
	uint64_t result;

	ir_foreach_source(src, &copy) {
		size_t i = src - copy.src;

		constants[i] = (struct ir_instr){ .op = IR_CONST,
						  .bits = (*src)->bits,
						  .imm = sources[i] };
		*src = &constants[i];
	}
	assert_true(ir_evaluate(&copy, &result));
	return result;
}

void interpret(struct ir_shader *shader, uint32_t thread, uint8_t *memory)
{
	uint64_t *values = xcalloc(ir_number(shader), sizeof(*values));
	uint64_t *variables = xcalloc(shader->variable_count, sizeof(*variables));
	uint8_t *arrays = xcalloc(shader->private_count, ARRAY_B);

	for (struct ir_instr *instr = shader->list.next; instr != &shader->list;
	     instr = instr->next) {
		uint64_t *result = &values[instr->index], x[IR_MAX_SOURCES] = {};

		ir_foreach_source(src, instr)
			x[src - instr->src] = values[(*src)->index];

		/* clang-format off */
		switch (instr->op) {
		case IR_CONST: *result = instr->imm; break;
		case IR_UNIFORM_REG: *result = instr->base ? UNIFORM_INPUT(instr->base / 4 - 1) : 0; break;
		case IR_LOOP: case IR_BLOCK: break;
		case IR_SPECIAL_REG: *result = thread; break;
		case IR_PRIVATE: *result = instr->base * ARRAY_B; break;
		case IR_SELECT: *result = x[0] ? x[1] : x[2]; break;
		case IR_LOAD_VAR: *result = variables[instr->base]; break;
		case IR_STORE_VAR: variables[instr->base] = x[0]; break;
		case IR_LOAD_GLOBAL: memcpy(result, memory + x[0], instr->bits / 8); break;
		case IR_LOAD_PRIVATE: memcpy(result, arrays + x[0], instr->bits / 8); break;
		case IR_STORE_GLOBAL: memcpy(memory + x[0], &x[1], instr->src[1]->bits / 8); break;
		case IR_STORE_PRIVATE: memcpy(arrays + x[0], &x[1], instr->src[1]->bits / 8); break;
		case IR_IF: instr = x[0] ? instr : instr->otherwise ?: instr->end; break;
		case IR_ELSE: case IR_BREAK: instr = instr->target->end; break;
		case IR_END: instr = instr->target->op == IR_LOOP ? instr->target : instr; break;
		default: *result = arithmetic(instr, x);
		}
		/* clang-format on */
	}
	free(values);
	free(variables);
	free(arrays);
}
