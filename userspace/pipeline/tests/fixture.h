/* SPDX-License-Identifier: MIT */
/* A context with a small target, for the pipeline's tests. */
#pragma once

#include "pipeline/pipeline.h"
#include "util/test.h"

#define SIDE_PX 64

struct fixture {
	struct gpu_device device;
	struct pipe_context *context;
	struct pipe_target target;
	struct pipe_state state;
	struct error error;
	VEC(struct gpu_buffer *) buffers;
	uint32_t pixels[SIDE_PX][SIDE_PX]; /* red is the low byte */
};

#define assert_ok(f, call)                                                                         \
	do {                                                                                       \
		if (!(call))                                                                       \
			fail_msg("%s", (f)->error.text);                                           \
	} while (0)

/* The target starts as zeros. `sources` are GLSL 4.50, by stage. */
struct fixture *fixture_create(struct pipe_options options,
			       const char *const sources[IR_STAGE_COUNT]);
void fixture_destroy(struct fixture *f);

struct pipe_slice fixture_buffer(struct fixture *f, const void *data, size_t size_B);
void fixture_uniform(struct fixture *f, const char *name, float value);

/* The same draw, with its counts moved to a record in a buffer. */
struct pipe_draw fixture_indirect(struct fixture *f, struct pipe_draw draw);
void fixture_draw(struct fixture *f, struct pipe_draw draw);

/* Fills `pixels`, and gives how many are not zero. */
unsigned fixture_read(struct fixture *f);

/*
 * Patches of one vertex. Patch n of `cells` squared, counting through the instances, covers cell n
 * of a grid with a red of 1/255, at tessellation level `level`. Patches before `skipped` are
 * culled.
 */
extern const char *const grid_sources[IR_STAGE_COUNT];

/* Blends by adding, so that whatever is drawn twice shows. */
struct fixture *grid_create(struct pipe_options options, unsigned cells, float level);
struct pipe_draw grid_patches(uint32_t count);

/* The first `count` cells, and nothing else, were drawn exactly once. */
void grid_check(struct fixture *f, unsigned cells, unsigned count);
