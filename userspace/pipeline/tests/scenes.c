/* SPDX-License-Identifier: MIT */
#include "pipeline/tests/scenes.h"

#include "pipeline/tests/case_spirv.h"

#define MODULE(words)                                                                              \
	{                                                                                          \
		words, ARRAY_SIZE(words)                                                           \
	}

const struct pipe_spirv grid_modules[IR_STAGE_COUNT] = {
	[IR_STAGE_VERTEX] = MODULE(grid_vert),
	[IR_STAGE_TESS_CONTROL] = MODULE(grid_tesc),
	[IR_STAGE_TESS_EVAL] = MODULE(grid_tese),
	[IR_STAGE_FRAGMENT] = MODULE(grid_frag),
};

struct fixture *grid_create(struct pipe_options options, unsigned cells, float level)
{
	struct fixture *f = fixture_from_spirv(options, grid_modules);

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
				fixture_fail("pixel %u,%u, of cell %u of %u, is %#x", x, y, cell,
					     count, f->pixels[y][x]);
		}
	}
}

void xfb_begin(struct fixture *f, const char *const *names, unsigned count, size_t size_B)
{
	assert_ok(f, pipe_program_set_xfb(f->state.program, names, count, false, &f->error));
	f->state.discard = true;
	f->state.xfb.counters = fixture_buffer(f, NULL, sizeof(struct xfb_counters));
	for (unsigned i = 0; i < PIPE_MAX_XFB_BUFFERS; i++)
		f->state.xfb.buffers[i] = fixture_buffer(f, NULL, size_B);
}

struct xfb_counters *xfb_counters_of(struct fixture *f)
{
	assert_ok(f, pipe_flush(f->context, &f->error));
	return f->state.xfb.counters.buffer->map;
}

void xfb_check(struct fixture *f, unsigned buffer, const char *digits)
{
	const uint32_t *words = f->state.xfb.buffers[buffer].buffer->map;
	char got[XFB_ROOM_B] = "", wanted[XFB_ROOM_B] = "";

	for (unsigned i = 0; i < xfb_counters_of(f)->offset_B[buffer] / sizeof(*words); i++)
		got[i] = "0123456789abcdef?"[MIN(words[i], 16)];
	for (size_t from = 0, to = 0; digits[from]; from++) {
		if (digits[from] != ' ')
			wanted[to++] = digits[from];
	}
	if (strcmp(got, wanted) != 0)
		fixture_fail("captured '%s', not '%s'", got, digits);
	xfb_counters_of(f)->offset_B[buffer] = 0;
}

struct fixture *ids_create(enum ir_primitive gs_input)
{
	static const struct pipe_spirv geometry[] = {
		[IR_PRIMITIVE_TRIANGLES] = MODULE(ids_triangles),
		[IR_PRIMITIVE_LINES_ADJACENCY] = MODULE(ids_lines_adjacency),
		[IR_PRIMITIVE_TRIANGLES_ADJACENCY] = MODULE(ids_triangles_adjacency),
	};
	const struct pipe_spirv modules[IR_STAGE_COUNT] = {
		[IR_STAGE_VERTEX] = MODULE(ids_vert),
		[IR_STAGE_GEOMETRY] = geometry[gs_input],
	};
	struct fixture *f = fixture_from_spirv((struct pipe_options){ 0 }, modules);

	xfb_begin(f, (const char *[]){ "id" }, 1, XFB_ROOM_B);
	return f;
}
