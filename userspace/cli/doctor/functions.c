// SPDX-License-Identifier: MIT
/*
 * Dumps every value of a special function over the range that all its others follow from. Nobody
 * has published these in a form that we could read, so the model only approximates them.
 */
#include "cli/doctor/functions.h"

#include <inttypes.h>
#include <zlib.h>

#include "cmd/usc.h"
#include "isa/isa.h"
#include "model/core/special.h"
#include "pipeline/bare.h"

#define CHUNK_VALUES (1 << 20)
#define WORKGROUP 256
#define REGISTER_HALVES 8

/* The argument of value N is the float whose bits are `first` + N, less `less`. */
static const struct function {
	const char *step, *summary, *op;
	float (*model)(float);
	float first, less;
	unsigned binades;
} functions[] = {
	{ "table-rcp", "dump rcp over [1, 2)", "rcp", special_rcp, 1, 0, 1 },
	{ "table-rsqrt", "dump rsqrt over [1, 4)", "rsqrt", special_rsqrt, 1, 0, 2 },
	{ "table-log2", "dump log2 over [0.5, 2)", "log2", special_log2, 0.5f, 0, 2 },
	{ "table-exp2", "dump exp2 over [1, 2)", "exp2", special_exp2, 1, 0, 1 },
	{ "table-sine", "dump sin_ratio over [0, 1)", "sin_ratio", special_sin_ratio, 1, 1, 1 },
};

struct dump {
	const struct function *function;
	struct pipe_context *context;
	struct gpu_buffer *code, *results;
	gzFile file;
	uint32_t previous, differences, worst;
};

static bool load_kernel(struct dump *dump, struct error *error)
{
	char *text = xasprintf("get_sr r1, sr=global_x\niadd r2, r1, u2\nfadd r2, r2, u4.neg\n"
			       "%s r2, r2\ndevice_store r2, du0, r1, format=i32, mask=1\nstop",
			       dump->function->op);
	size_t size_B;
	uint8_t *code = isa_assemble(dump->function->op, text, &size_B, error);

	if (code)
		dump->code =
			pipe_bare_buffer_create(dump->context, GPU_PAGE_B, GPU_BUFFER_USC, error);
	if (dump->code)
		cmd_code_install(dump->code->vm->device, dump->code->map, code, size_B);
	free(code);
	free(text);
	return dump->code;
}

/* Each word is stored as its step from the one before, which compresses well. */
static bool dump_chunk(struct dump *dump, uint32_t first, struct error *error)
{
	const struct function *function = dump->function;
	const struct pipe_bare_kernel kernel = {
		dump->code->va,
		REGISTER_HALVES,
		CHUNK_VALUES,
		WORKGROUP,
		{ dump->results->va, first, float_bits(function->less) },
		3,
	};
	uint32_t *words = dump->results->map;

	if (!pipe_bare_dispatch(dump->context, &kernel, error))
		return false;

	for (uint32_t i = 0; i < CHUNK_VALUES; i++) {
		uint32_t seen = words[i];
		uint32_t model =
			float_bits(function->model(bits_float(first + i) - function->less));

		dump->differences += seen != model;
		dump->worst = MAX(dump->worst, MAX(seen, model) - MIN(seen, model));
		words[i] = seen - dump->previous;
		dump->previous = seen;
	}
	return gzfwrite(words, sizeof(*words), CHUNK_VALUES, dump->file) == CHUNK_VALUES ||
	       error_set(error, ERROR_FAILED, "cannot write the table: %m");
}

static bool dump_function(struct doctor_run *run, struct dump *dump, struct error *error)
{
	uint32_t count = dump->function->binades << FLOAT_MANTISSA_BITS;

	dump->results =
		pipe_bare_buffer_create(dump->context, CHUNK_VALUES * sizeof(uint32_t), 0, error);
	if (!dump->results || !load_kernel(dump, error))
		return false;
	for (uint32_t done = 0; done < count; done += CHUNK_VALUES)
		if (!dump_chunk(dump, float_bits(dump->function->first) + done, error))
			return false;

	run->wrong = dump->differences;
	if (run->wrong)
		printf("%" PRIu32 " of %" PRIu32 " values are not the model's, by at most %" PRIu32
		       " ulps\n",
		       dump->differences, count, dump->worst);
	return true;
}

static bool run_step(struct doctor_run *run, struct error *error)
{
	struct dump dump = { .function = functions };
	char *path = xasprintf("%s.steps.gz", run->step->name);

	while (strcmp(dump.function->step, run->step->name) != 0)
		dump.function++;
	dump.file = gzopen(path, "wbe");
	dump.context = dump.file ? doctor_context_create(run, PIPE_TESS_DEFAULT, error) : NULL;

	bool ok = dump.file ? dump.context && dump_function(run, &dump, error) :
			      error_set(error, ERROR_FAILED, "%s: %m", path);

	if (dump.file && gzclose(dump.file) != Z_OK && ok)
		ok = error_set(error, ERROR_FAILED, "%s: %m", path);
	if (dump.context) {
		pipe_buffer_destroy(dump.context, dump.code);
		pipe_buffer_destroy(dump.context, dump.results);
		pipe_context_destroy(dump.context);
	}
	free(path);
	return ok;
}

void doctor_add_table_steps(doctor_steps *steps)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		vec_push(steps, (struct doctor_step){ functions[i].step, functions[i].summary,
						      run_step, .kind = DOCTOR_PROBE });
}

bool doctor_is_table(const struct doctor_step *step)
{
	return step->run == run_step;
}
