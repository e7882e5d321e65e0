/* SPDX-License-Identifier: MIT */
/* A context with a small target, and two programs whose results are easy to check. */
#pragma once

#include "pipeline/pipeline.h"

#define SIDE_PX 64
#define RESTART 0xffff
#define XFB_ROOM_B 4096

struct fixture {
	struct gpu_device device;
	struct pipe_context *context;
	struct pipe_target target;
	struct pipe_state state;
	struct error error;
	VEC(struct gpu_buffer *) buffers;
	uint32_t pixels[SIDE_PX][SIDE_PX]; /* red is the low byte */
};

/* Fails the running test. Each program defines it, with its own test library. */
_Noreturn void fixture_abort(const char *message);
#define fixture_fail(...) fixture_abort(xasprintf(__VA_ARGS__))

#define assert_ok(f, call) ((call) ? (void)0 : fixture_abort((f)->error.text))

/* The target starts as zeros. */
struct fixture *fixture_from_spirv(struct pipe_options options,
				   const struct pipe_spirv modules[IR_STAGE_COUNT]);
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
extern const struct pipe_spirv grid_modules[IR_STAGE_COUNT];

/* Blends by adding, so that whatever is drawn twice shows. */
struct fixture *grid_create(struct pipe_options options, unsigned cells, float level);
struct pipe_draw grid_patches(uint32_t count);

/* The first `count` cells, and nothing else, were drawn exactly once. */
void grid_check(struct fixture *f, unsigned cells, unsigned count);

/* Captures these outputs, interleaved, into buffers of `size_B`, and draws nothing. */
void xfb_begin(struct fixture *f, const char *const *names, unsigned count, size_t size_B);
struct xfb_counters *xfb_counters_of(struct fixture *f);

/* Compares a buffer's words with hexadecimal digits, and rewinds it. Spaces are for the reader. */
void xfb_check(struct fixture *f, unsigned buffer, const char *digits);

/*
 * Captures each vertex's ID. Unless `gs_input` is 0, a geometry shader takes those primitives and
 * emits each of their vertices as a point.
 */
struct fixture *ids_create(enum ir_primitive gs_input);

/* With RESTART as the restart index. */
struct pipe_draw fixture_indexed(struct fixture *f, enum pipe_topology topology,
				 const uint16_t *indices, unsigned count);
