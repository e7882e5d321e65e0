/* SPDX-License-Identifier: MIT */
/* For tests that write their own shaders and control streams. */
#pragma once

#include "asahi.h"
#include "cmd/ppp.h"
#include "cmd/render.h"

/* Every shader's uniforms: du0, du2, u4 and u5. */
struct asahi_arguments {
	uint64_t to, from;
	uint32_t value, other;
};

/* Adds the `stop`. Gives the code's address. */
uint64_t asahi_assemble(struct asahi *gpu, const char *text);
struct cmd_shader asahi_shader(struct asahi *gpu, enum cmd_shader_kind kind, const char *text,
			       struct asahi_arguments arguments);
struct cmd_usc asahi_kernel(struct asahi *gpu, const char *text, struct asahi_arguments arguments);

/* In thread x: to[x] = value + x; to[x] = from[x]; to[0] += 1; to[++to[0]] = value. */
extern const char asahi_store_text[], asahi_copy_text[], asahi_increment_text[], asahi_log_text[];

/* A stream that starts at memory of the test's choice. The test must leave it room. */
struct cmd_stream asahi_stream_at(struct asahi *gpu, struct asahi_bo bo, size_t offset_B);
struct cmd_stream asahi_stream(struct asahi *gpu);
uint64_t asahi_stream_va(const struct cmd_stream *stream);

/* Launches a row of threads. */
void asahi_launch(struct cmd_stream *cdm, struct cmd_usc kernel, uint32_t threads);
struct asahi_command asahi_compute_finish(struct cmd_stream *cdm);
struct asahi_command asahi_dispatch(struct asahi *gpu, struct cmd_usc kernel, struct cmd_grid grid);

#define ASAHI_SIDE_PX 64
#define ASAHI_VERTICES 256
#define ASAHI_INSTANCE_ROWS (ASAHI_VERTICES / ASAHI_SIDE_PX)

/* What a pixel holds after a draw: the provoking vertex, and the instance. */
#define ASAHI_DRAWN(vertex, instance) (((vertex) + 1u) + ((instance) << 24))

/*
 * A render pass into 32-bit pixels, which are cleared to `clear`. Vertex N is at
 * positions[N % ASAHI_VERTICES], at first the centre of pixel N, and each further instance is
 * ASAHI_INSTANCE_ROWS rows lower.
 */
struct asahi_pass {
	struct asahi *gpu;
	unsigned width_px, height_px, layers;
	unsigned tile_width_px, tile_height_px, samples;
	uint64_t target, clear;

	uint32_t *pixels; /* rows of ASAHI_SIDE_PX, and layers of as many rows */
	struct asahi_bo depth;
	float (*positions)[4];
	uint64_t positions_va;

	struct g13_scissor scissor;
	struct cmd_raster_state raster;
	struct cmd_stream vdm;
};

struct asahi_pass asahi_pass(struct asahi *gpu);

/* Has no depth buffer and cannot draw. */
struct asahi_pass asahi_pass_of_one_pixel(struct asahi *gpu, uint64_t target, uint64_t clear);
void asahi_pass_place(struct asahi_pass *pass, unsigned vertex, float x_px, float y_px, float z);

/* Vertices `first` to `first` + 3 become a triangle strip that covers these pixels. */
void asahi_pass_place_box(struct asahi_pass *pass, unsigned first, unsigned min_x, unsigned min_y,
			  unsigned end_x, unsigned end_y, float z);

/* Emits the shaders, `scissor` and `raster`. */
void asahi_pass_bind(struct asahi_pass *pass, enum g13_object_type type);
struct asahi_command asahi_pass_finish(struct asahi_pass *pass);

/* The same, on a stream that the test has terminated. */
struct asahi_command asahi_pass_command(struct asahi_pass *pass);
void asahi_pass_run(struct asahi_pass *pass);

/* Declares x and y, and compares every pixel of the first layer with an expression of them. */
#define asahi_assert_pixels(pass, expected)                                                        \
	for (unsigned y = 0; y < ASAHI_SIDE_PX; y++)                                               \
		for (unsigned x = 0; x < ASAHI_SIDE_PX; x++)                                       \
	igt_assert_f((pass)->pixels[y * ASAHI_SIDE_PX + x] == (uint32_t)(expected),                \
		     "pixel (%u, %u) is %#x, not %#x\n", x, y,                                     \
		     (pass)->pixels[y * ASAHI_SIDE_PX + x], (uint32_t)(expected))

/* Exactly these vertices of instance 0 were drawn, as points. */
#define asahi_assert_points(pass, ...)                                                             \
	asahi_assert_point_list(pass, (const uint32_t[]){ __VA_ARGS__ },                           \
				sizeof((uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))
void asahi_assert_point_list(const struct asahi_pass *pass, const uint32_t *vertices, size_t count);

/* The same as asahi_assert_pixels(), for whether anything was drawn. */
#define asahi_assert_covered(pass, expected)                                                       \
	for (unsigned y = 0; y < ASAHI_SIDE_PX; y++)                                               \
		for (unsigned x = 0; x < ASAHI_SIDE_PX; x++)                                       \
	igt_assert_f(!(pass)->pixels[y * ASAHI_SIDE_PX + x] == !(expected),                        \
		     "pixel (%u, %u) is %#x\n", x, y, (pass)->pixels[y * ASAHI_SIDE_PX + x])
