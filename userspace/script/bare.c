// SPDX-License-Identifier: MIT
/* The commands that run and read blocks. */
#include "pipeline/bare.h"

#include "cmd/usc.h"
#include "compiler/compiler.h"
#include "isa/isa.h"
#include "script/block.h"
#include "script/runner.h"

#define DUMP_LINE_WORDS 8
#define MAX_DUMP_LINES (1 << 20)

/* The longest vector that one register operand names: the gradients of a 3D texture read. */
#define LONGEST_OPERAND_HALVES 14

enum {
	SUBMIT_COMPUTE = 1 << 0,
	SUBMIT_RENDER = 1 << 1,
};

static struct block_scope scope_of(const struct runner *runner)
{
	return (struct block_scope){ runner->script, runner->block_buffers,
				     pipe_bare_chip(runner->context) };
}

bool blocks_set_up(struct runner *runner, struct error *error)
{
	const struct script *script = runner->script;
	const struct script_block *blocks = script->blocks.items;
	struct gpu_buffer **buffers = xcalloc(script->blocks.count + 1, sizeof(void *));
	uint32_t used_B;

	runner->block_buffers = buffers;
	for (size_t i = 0; i < script->blocks.count; i++) {
		const struct block_scope unplaced = { script, NULL,
						      pipe_bare_chip(runner->context) };

		/* A block grows by the words that this chip adds to its launches. */
		used_B = blocks[i].used_B;
		if (blocks[i].kind != BLOCK_CODE &&
		    !words_build(&unplaced, &blocks[i], NULL, &used_B, error))
			return false;
		buffers[i] = pipe_bare_buffer_create(
			runner->context, blocks[i].size_B + used_B - blocks[i].used_B,
			blocks[i].kind == BLOCK_WORDS ? 0 : GPU_BUFFER_USC, error);
		if (!buffers[i])
			return error_prefix(error, "%s:%u: ", script->path, blocks[i].line);
	}

	struct block_scope scope = scope_of(runner);

	for (size_t i = 0; i < script->blocks.count; i++) {
		if (!block_build(&scope, &blocks[i], buffers[i]->map, &used_B, error))
			return false;
		if (blocks[i].kind == BLOCK_CODE)
			cmd_code_install(buffers[i]->vm->device, buffers[i]->map, buffers[i]->map,
					 used_B);
	}
	return true;
}

void blocks_tear_down(struct runner *runner)
{
	for (struct gpu_buffer **buffer = runner->block_buffers; buffer && *buffer; buffer++)
		pipe_buffer_destroy(runner->context, *buffer);
	free(runner->block_buffers);
}

/* Gives the host address of a place that has `size_B` bytes of its block after it. */
static uint8_t *read_place(struct runner *runner, const char *word, uint64_t size_B,
			   struct block_value *place, struct error *error)
{
	struct block_scope scope = scope_of(runner);

	if (!block_value_read(&scope, word, place, error))
		return NULL;
	if (!place->block || place->shifted)
		error_set(error, ERROR_INPUT, "'%.64s' is not @NAME[+OFFSET]", word);
	else if (place->offset_B + size_B > place->block->size_B)
		error_set(error, ERROR_INPUT, "%llu bytes at %.64s are outside the block's %u",
			  (unsigned long long)size_B, word, place->block->size_B);
	else
		return (uint8_t *)scope.buffers[place->block - scope.script->blocks.items]->map +
		       place->offset_B;
	return NULL;
}

static unsigned operand_end_halves(const struct isa_operand *operand)
{
	return operand->file == ISA_REG ? operand->value + LONGEST_OPERAND_HALVES : 0;
}

static unsigned register_halves(const uint8_t *code, size_t size_B)
{
	unsigned halves = LONGEST_OPERAND_HALVES;
	struct isa_instr instr;

	for (size_t at = 0, step_B; at < size_B; at += step_B) {
		step_B = isa_decode(code + at, size_B - at, &instr);
		if (!step_B)
			return ISA_REGISTERS;
		halves = MAX(halves, operand_end_halves(&instr.dest));
		for (unsigned i = 0; i < ISA_MAX_SOURCES; i++)
			halves = MAX(halves, operand_end_halves(&instr.src[i]));
	}
	return MIN(halves, ISA_REGISTERS);
}

static bool run_dispatch(struct runner *runner, const struct call *call, struct error *error)
{
	enum {
		CODE,
		THREADS,
		WORKGROUP,
		ARGUMENTS
	};
	struct block_scope scope = scope_of(runner);
	struct block_value value;
	const uint8_t *code = read_place(runner, call->words[CODE], 1, &value, error);

	if (!code)
		return false;
	if (value.block->kind != BLOCK_CODE)
		return error_set(error, ERROR_INPUT, "%s is not a code block", value.block->name);

	struct pipe_bare_kernel kernel = {
		.code = value.value,
		.register_halves = register_halves(code - value.offset_B, value.block->used_B),
		.threads = call->values[THREADS].u,
		.workgroup = call->values[WORKGROUP].u,
		.argument_count = call->count - ARGUMENTS,
	};

	if (!kernel.workgroup || kernel.workgroup > COMPILER_MAX_THREADS)
		return error_set(error, ERROR_INPUT, "a workgroup has 1 to %d threads",
				 COMPILER_MAX_THREADS);
	if (call->count - ARGUMENTS > PIPE_MAX_BARE_ARGUMENTS)
		return error_set(error, ERROR_INPUT, "more than %d arguments",
				 PIPE_MAX_BARE_ARGUMENTS);
	for (unsigned i = 0; i < kernel.argument_count; i++) {
		if (!block_value_read(&scope, call->words[ARGUMENTS + i], &value, error))
			return false;
		kernel.arguments[i] = value.value;
	}
	return !kernel.threads || pipe_bare_dispatch(runner->context, &kernel, error);
}

static bool run_submit(struct runner *runner, const struct call *call, struct error *error)
{
	struct block_value cdm = { 0 }, vdm = { 0 };

	if ((call->variant & SUBMIT_COMPUTE &&
	     !read_place(runner, call->words[0], 1, &cdm, error)) ||
	    (call->variant & SUBMIT_RENDER &&
	     !read_place(runner, call->words[call->count - 1], 1, &vdm, error)))
		return false;
	runner_forget_pixels(runner);
	return pipe_bare_submit(runner->context, cdm.value, vdm.value, runner->state.target, error);
}

static bool run_probe(struct runner *runner, const struct call *call, struct error *error)
{
	struct block_value place;
	enum ir_scalar scalar;

	return scalar_read(call->words[0], &scalar, error) && pipe_flush(runner->context, error) &&
	       probe_word(runner, call, read_place(runner, call->words[1], WORD_B, &place, error),
			  scalar, error);
}

static bool run_dump(struct runner *runner, const struct call *call, struct error *error)
{
	enum {
		FLOAT,
		INT,
		UINT,
		HEX
	};
	static const char *const types[] = { "float", "int", "uint", "hex" };
	uint32_t count = call->values[2].u;
	struct block_value place;
	const uint8_t *bytes = read_place(runner, call->words[1], count * WORD_B, &place, error);
	unsigned type;

	if (!bytes || !TEXT_CHOOSE(call->words[0], types, &type, error) ||
	    !pipe_flush(runner->context, error))
		return false;
	if (runner->result->dumps.count + count / DUMP_LINE_WORDS > MAX_DUMP_LINES)
		return error_set(error, ERROR_INPUT, "more than %d lines of dumps", MAX_DUMP_LINES);

	for (uint32_t first = 0; first < count; first += DUMP_LINE_WORDS) {
		char line[256], *to = line;

		for (uint32_t i = first; i < MIN(first + DUMP_LINE_WORDS, count); i++) {
			size_t left_B = line + sizeof(line) - to;
			union script_value word;

			memcpy(&word, bytes + i * WORD_B, WORD_B);
			to += type == FLOAT ? snprintf(to, left_B, " %.9g", word.f) :
			      type == INT   ? snprintf(to, left_B, " %d", word.i) :
			      type == UINT  ? snprintf(to, left_B, " %u", word.u) :
					      snprintf(to, left_B, " 0x%08x", word.u);
		}
		vec_push(&runner->result->dumps,
			 xasprintf("@%.64s+%llu:%s", place.block->name,
				   (unsigned long long)place.offset_B + first * WORD_B, line));
	}
	return true;
}

const struct command_type bare_commands[] = {
	{ "agxkit dispatch CODE THREADS:u WORKGROUP:u ARGUMENT...", run_dispatch, 0 },
	{ "agxkit submit compute CDM", run_submit, SUBMIT_COMPUTE },
	{ "agxkit submit render VDM", run_submit, SUBMIT_RENDER },
	{ "agxkit submit compute CDM render VDM", run_submit, SUBMIT_COMPUTE | SUBMIT_RENDER },
	{ "agxkit probe TYPE PLACE COMPARISON VALUE", run_probe, 0 },
	{ "agxkit dump TYPE PLACE COUNT:u", run_dump, 0 },
	{ 0 },
};
