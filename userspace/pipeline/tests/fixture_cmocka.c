/* SPDX-License-Identifier: MIT */
#include "glsl/glsl.h"
#include "pipeline/tests/fixture.h"

void fixture_abort(const char *message)
{
	fail_msg("%s", message);
	abort();
}

struct fixture *fixture_create_over(struct pipe_options options,
				    const struct pipe_spirv base[IR_STAGE_COUNT],
				    const char *const sources[IR_STAGE_COUNT])
{
	struct glsl_source texts[IR_STAGE_COUNT];
	struct pipe_spirv modules[IR_STAGE_COUNT];
	struct glsl_program compiled;
	struct error error;
	unsigned count = 0;

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		if (sources[stage])
			texts[count++] = (struct glsl_source){ stage, sources[stage],
							       ir_stage_name(stage), 1, 450 };
	}
	if (!glsl_compile(texts, count, &compiled, &error))
		fixture_abort(error.text);
	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
		modules[stage] = sources[stage] ?
					 (struct pipe_spirv){ compiled.spirv[stage].items,
							      compiled.spirv[stage].count } :
					 base[stage];

	struct fixture *f = fixture_from_spirv(options, modules);

	glsl_program_free(&compiled);
	return f;
}

struct fixture *fixture_create(struct pipe_options options,
			       const char *const sources[IR_STAGE_COUNT])
{
	return fixture_create_over(options, (struct pipe_spirv[IR_STAGE_COUNT]){ 0 }, sources);
}
