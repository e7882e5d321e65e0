// SPDX-License-Identifier: MIT
/* Storage, atomic counter and transform feedback buffers: making, filling and probing them. */
#include <math.h>

#include "script/runner.h"

enum buffer_kind {
	BUFFER_STORAGE,
	BUFFER_ATOMIC,
	BUFFER_XFB,
};

static struct gpu_buffer **find_binding(struct runner *runner, enum buffer_kind kind,
					uint32_t binding, struct error *error)
{
	struct pipe_slice *slices[] = { runner->state.bindings.storage_buffers,
					runner->state.bindings.atomic_buffers,
					runner->state.xfb.buffers };

	if (!check_below(binding, kind == BUFFER_XFB ? PIPE_MAX_XFB_BUFFERS : PIPE_MAX_BINDINGS,
			 "binding", error))
		return NULL;
	return &slices[kind][binding].buffer;
}

/* Waits for the GPU, and gives the address of a word. */
static void *find_word(struct runner *runner, enum buffer_kind kind, uint32_t binding,
		       uint64_t offset_B, struct error *error)
{
	struct gpu_buffer **buffer = find_binding(runner, kind, binding, error);

	if (!buffer)
		return NULL;
	if (!*buffer)
		error_set(error, ERROR_INPUT, "no buffer has been made for binding %u", binding);
	else if (offset_B + WORD_B > (*buffer)->size_B)
		error_set(error, ERROR_INPUT,
			  "the word at byte %llu is outside the buffer's %llu bytes",
			  (unsigned long long)offset_B, (unsigned long long)(*buffer)->size_B);
	else if (pipe_flush(runner->context, error))
		return (uint8_t *)(*buffer)->map + offset_B;
	return NULL;
}

/* The last argument is the size. The binding, unless it is 0, comes first. */
static bool run_create(struct runner *runner, const struct call *call, struct error *error)
{
	struct gpu_buffer **buffer =
		find_binding(runner, call->variant, call->count > 1 ? call->values[0].u : 0, error);
	uint64_t size = call->values[call->count - 1].u;

	if (!buffer ||
	    !runner_new_buffer(runner, buffer, NULL,
			       call->variant == BUFFER_ATOMIC ? size * WORD_B : size, error))
		return false;

	/* Scripts rely on these zeros, and the checker must see that they are meant. */
	if (call->variant != BUFFER_XFB)
		memset((*buffer)->map, 0, (*buffer)->size_B);
	return true;
}

static bool store(void *word, union script_value value)
{
	if (word)
		memcpy(word, &value, WORD_B);
	return word;
}

static bool run_storage_data(struct runner *runner, const struct call *call, struct error *error)
{
	union script_value value;
	enum ir_scalar scalar;

	return scalar_read(call->words[1], &scalar, error) &&
	       value_read(call->words[3], scalar, &value, error) &&
	       store(find_word(runner, BUFFER_STORAGE, call->values[0].u, call->values[2].u, error),
		     value);
}

static bool run_counter_data(struct runner *runner, const struct call *call, struct error *error)
{
	return store(find_word(runner, BUFFER_ATOMIC, call->values[0].u, call->values[1].u * WORD_B,
			       error),
		     call->values[2]);
}

static double as_double(union script_value value, enum ir_scalar scalar)
{
	return scalar == IR_SCALAR_FLOAT ? (double)value.f :
	       scalar == IR_SCALAR_INT   ? (double)value.i :
					   (double)value.u;
}

static bool always_holds(enum g13_zs_func comparison, union script_value expected,
			 enum ir_scalar scalar)
{
	double value = as_double(expected, scalar);
	double least = scalar == IR_SCALAR_INT ? INT32_MIN : 0;
	double most = scalar == IR_SCALAR_INT ? INT32_MAX : UINT32_MAX;

	/* A NaN fails any other comparison of floats. */
	if (scalar == IR_SCALAR_FLOAT)
		return comparison == G13_ZS_FUNC_NOTEQUAL && isnan(value);
	return (comparison == G13_ZS_FUNC_GEQUAL && value == least) ||
	       (comparison == G13_ZS_FUNC_LEQUAL && value == most);
}

bool probe_word(struct runner *runner, const struct call *call, const void *word,
		enum ir_scalar scalar, struct error *error)
{
	char *const *last = call->words + call->count - 2;
	union script_value expected, observed;
	enum g13_zs_func comparison;

	if (!word || !comparison_read(last[0], &comparison, error) ||
	    !value_read(last[1], scalar, &expected, error))
		return false;
	if (always_holds(comparison, expected, scalar))
		return error_set(error, ERROR_INPUT, "this probe cannot fail: every value is %s %s",
				 last[0], last[1]);
	memcpy(&observed, word, WORD_B);
	if (comparison_holds(comparison, as_double(observed, scalar), as_double(expected, scalar)))
		return true;
	if (scalar == IR_SCALAR_UINT && !strncasecmp(last[1], "0x", 2))
		return runner_fail(runner, call, "expected %s %s, observed 0x%08x (%+lld)", last[0],
				   last[1], observed.u, (long long)observed.u - expected.u);
	return runner_fail(runner, call, "expected %s %s, observed %.10g", last[0], last[1],
			   as_double(observed, scalar));
}

static bool run_probe_storage(struct runner *runner, const struct call *call, struct error *error)
{
	enum ir_scalar scalar;

	return scalar_read(call->words[0], &scalar, error) &&
	       probe_word(runner, call,
			  find_word(runner, BUFFER_STORAGE, call->values[1].u, call->values[2].u,
				    error),
			  scalar, error);
}

static bool run_probe_counter(struct runner *runner, const struct call *call, struct error *error)
{
	uint32_t binding = call->variant ? call->values[0].u : 0;
	uint64_t offset_B = call->variant ? call->values[1].u : call->values[0].u * WORD_B;

	return probe_word(runner, call, find_word(runner, BUFFER_ATOMIC, binding, offset_B, error),
			  IR_SCALAR_UINT, error);
}

static bool run_probe_xfb(struct runner *runner, const struct call *call, struct error *error)
{
	const float *observed =
		find_word(runner, BUFFER_XFB, call->values[0].u, call->values[1].u * WORD_B, error);

	return observed &&
	       (fabsf(*observed - call->values[2].f) < runner->tolerance[0] ||
		runner_fail(runner, call, "expected %s, observed %.9g", call->words[2], *observed));
}

static bool run_verify_query(struct runner *runner, const struct call *call, struct error *error)
{
	static const char *const queries[] = { "GL_PRIMITIVES_GENERATED",
					       "GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN" };
	uint32_t stream = call->variant ? call->values[1].u : 0,
		 expected = call->values[call->count - 1].u;
	unsigned written;

	if (!TEXT_CHOOSE(call->words[0], queries, &written, error) ||
	    !check_below(stream, PIPE_MAX_STREAMS, "stream", error))
		return false;
	if (!runner->xfb_counters)
		return error_set(error, ERROR_INPUT, "there has been no xfb draw");
	if (!pipe_flush(runner->context, error))
		return false;

	const struct xfb_counters *counters = runner->xfb_counters->map;
	uint32_t observed = written ? counters->written[stream] : counters->generated[stream];

	return observed == expected ||
	       runner_fail(runner, call, "expected %u primitives, observed %u", expected, observed);
}

static bool run_xfb_varyings(struct runner *runner, const struct call *call, struct error *error)
{
	return runner_need_program(runner, error) &&
	       pipe_program_set_xfb(runner->state.program, (const char *const *)call->words,
				    call->count, call->variant, error);
}

const struct command_type buffer_commands[] = {
	{ "ssbo BINDING:u BYTES:u", run_create, BUFFER_STORAGE },
	{ "ssbo BINDING:u subdata TYPE OFFSET:u VALUE", run_storage_data, 0 },
	{ "probe ssbo TYPE BINDING:u OFFSET:u COMPARISON VALUE", run_probe_storage, 0 },
	{ "atomic counters COUNT:u", run_create, BUFFER_ATOMIC },
	{ "atomic counter buffer BINDING:u COUNT:u", run_create, BUFFER_ATOMIC },
	{ "atomic counter BINDING:u INDEX:u VALUE:u", run_counter_data, 0 },
	{ "probe atomic counter INDEX:u COMPARISON VALUE", run_probe_counter, false },
	{ "probe atomic counter buffer BINDING:u OFFSET:u COMPARISON VALUE", run_probe_counter,
	  true },
	{ "xfb buffer object BINDING:u BYTES:u", run_create, BUFFER_XFB },
	{ "probe xfb buffer float BINDING:u INDEX:u VALUE:f", run_probe_xfb, 0 },
	{ "verify query_object QUERY COUNT:u", run_verify_query, false },
	{ "agxkit verify stream QUERY STREAM:u COUNT:u", run_verify_query, true },
	{ "agxkit capture interleaved NAME...", run_xfb_varyings, false },
	{ "agxkit capture separate NAME...", run_xfb_varyings, true },
	{ 0 },
};
