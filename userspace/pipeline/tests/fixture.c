/* SPDX-License-Identifier: MIT */
#include "pipeline/tests/fixture.h"

#include "glsl/glsl.h"

struct fixture *fixture_create(struct pipe_options options,
			       const char *const sources[IR_STAGE_COUNT])
{
	struct fixture *f = xcalloc(1, sizeof(*f));
	struct glsl_source texts[IR_STAGE_COUNT];
	struct pipe_spirv modules[IR_STAGE_COUNT];
	struct glsl_program compiled;
	unsigned count = 0;

	assert_ok(f, gpu_device_open(&f->device, NULL, &f->error));
	f->context = pipe_context_create(&f->device, &options, &f->error);
	assert_ok(f, f->context && pipe_target_create(f->context, &f->target, SIDE_PX, SIDE_PX, 1,
						      &f->error));
	f->state.target = &f->target;

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		if (sources[stage])
			texts[count++] = (struct glsl_source){ stage, sources[stage],
							       ir_stage_name(stage), 1, 450 };
	}
	assert_ok(f, glsl_compile(texts, count, &compiled, &f->error));
	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
		modules[stage] = (struct pipe_spirv){ compiled.spirv[stage].items,
						      compiled.spirv[stage].count };
	f->state.program = pipe_program_create(f->context, modules, IR_STAGE_COUNT, &f->error);
	glsl_program_free(&compiled);
	assert_ok(f, f->state.program);
	return f;
}

void fixture_destroy(struct fixture *f)
{
	vec_foreach(buffer, &f->buffers)
		pipe_buffer_destroy(f->context, *buffer);
	vec_free(&f->buffers);
	pipe_program_destroy(f->state.program);
	pipe_target_destroy(f->context, &f->target);
	pipe_context_destroy(f->context);
	gpu_device_close(&f->device);
	free(f);
}

struct pipe_slice fixture_buffer(struct fixture *f, const void *data, size_t size_B)
{
	struct gpu_buffer *buffer = pipe_buffer_create(f->context, data, size_B, &f->error);

	assert_ok(f, buffer);
	return (struct pipe_slice){ *vec_push(&f->buffers, buffer), 0 };
}

void fixture_uniform(struct fixture *f, const char *name, float value)
{
	assert_ok(f, pipe_program_set_uniform(f->state.program, name, &value, 1, &f->error));
}

struct pipe_draw fixture_indirect(struct fixture *f, struct pipe_draw draw)
{
	uint32_t record[] = { draw.count, draw.instances, draw.first,
			      draw.index_size_B ? (uint32_t)draw.base_vertex : draw.base_instance,
			      draw.base_instance };

	draw.indirect = fixture_buffer(f, record, sizeof(record));
	draw.count = draw.instances = draw.first = draw.base_instance = draw.base_vertex = 0;
	return draw;
}

void fixture_draw(struct fixture *f, struct pipe_draw draw)
{
	assert_ok(f, pipe_draw(f->context, &f->state, &draw, &f->error));
}

unsigned fixture_read(struct fixture *f)
{
	unsigned drawn = 0;

	assert_ok(f, pipe_read_colour(f->context, &f->target, 0, (uint8_t *)f->pixels, &f->error));
	for (unsigned i = 0; i < SIDE_PX * SIDE_PX; i++)
		drawn += f->pixels[i / SIDE_PX][i % SIDE_PX] != 0;
	return drawn;
}

const char *const grid_sources[IR_STAGE_COUNT] = {
	[IR_STAGE_VERTEX] =
		"uniform float per_instance, skipped; out float number;"
		"void main() { number = gl_VertexID + gl_InstanceID * per_instance - skipped; }",
	[IR_STAGE_TESS_CONTROL] =
		"layout(vertices = 1) out; uniform float level;"
		"in float number[]; patch out int cell;"
		"void main() {"
		"  cell = int(number[0]);"
		"  gl_TessLevelOuter = float[](cell < 0 ? 0 : level, level, level, level);"
		"  gl_TessLevelInner = float[](level + cell % 2, level);"
		"}",
	[IR_STAGE_TESS_EVAL] =
		"layout(quads) in; uniform float cells; patch in int cell;"
		"void main() {"
		"  vec2 corner = vec2(cell % int(cells), cell / int(cells));"
		"  gl_Position = vec4((corner + gl_TessCoord.xy) / cells * 2 - 1, 0, 1);"
		"}",
	[IR_STAGE_FRAGMENT] = "out vec4 colour; void main() { colour = vec4(1.0 / 255, 0, 0, 0); }",
};

struct fixture *grid_create(struct pipe_options options, unsigned cells, float level)
{
	struct fixture *f = fixture_create(options, grid_sources);

	fixture_uniform(f, "cells", (float)cells);
	fixture_uniform(f, "level", level);
	f->state.patch_vertices = 1;
	f->state.blend = true;
	f->state.blend_src = f->state.blend_dst = PIPE_BLEND_ONE;
	return f;
}

struct pipe_draw grid_patches(uint32_t count)
{
	return (struct pipe_draw){ .topology = PIPE_PATCHES, .count = count, .instances = 1 };
}

void grid_check(struct fixture *f, unsigned cells, unsigned count)
{
	fixture_read(f);
	for (unsigned y = 0; y < SIDE_PX; y++) {
		for (unsigned x = 0; x < SIDE_PX; x++) {
			unsigned cell = y * cells / SIDE_PX * cells + x * cells / SIDE_PX;

			if (f->pixels[y][x] != (cell < count))
				fail_msg("pixel %u,%u, of cell %u of %u, is %#x", x, y, cell, count,
					 f->pixels[y][x]);
		}
	}
}
