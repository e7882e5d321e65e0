/* SPDX-License-Identifier: MIT */
#include "pipeline/tests/scenes.h"

struct fixture *fixture_from_spirv(struct pipe_options options,
				   const struct pipe_spirv modules[IR_STAGE_COUNT])
{
	struct fixture *f = xcalloc(1, sizeof(*f));

	assert_ok(f, gpu_device_open(&f->device, NULL, &f->error));
	f->context = pipe_context_create(&f->device, &options, &f->error);
	assert_ok(f, f->context && pipe_target_create(f->context, &f->target, SIDE_PX, SIDE_PX, 1,
						      &f->error));
	f->state.target = &f->target;
	f->state.program = pipe_program_create(f->context, modules, IR_STAGE_COUNT, &f->error);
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

struct pipe_draw fixture_indexed(struct fixture *f, enum pipe_topology topology,
				 const uint16_t *indices, unsigned count)
{
	return (struct pipe_draw){
		.topology = topology,
		.count = count,
		.instances = 1,
		.index_size_B = sizeof(*indices),
		.indices = fixture_buffer(f, indices, count * sizeof(*indices)),
		.restart = true,
		.restart_index = RESTART,
	};
}
