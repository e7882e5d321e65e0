/* SPDX-License-Identifier: MIT */
/*
 * libagxkit: SPIR-V in, pixels out, on an asahi render node. docs/library.md has the details.
 *
 * A call that fails returns false or NULL, and agxkit_error() says why. A device and all that is
 * made from it belong to one thread at a time.
 */
#ifndef AGXKIT_H
#define AGXKIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct agxkit_device;
struct agxkit_buffer;
struct agxkit_texture;
struct agxkit_target;
struct agxkit_program;

/* The calling thread's last failure. */
const char *agxkit_error(void);

/* A NULL path means the first asahi render node. */
struct agxkit_device *agxkit_open(const char *path);

/* Works on a duplicate of the descriptor. */
struct agxkit_device *agxkit_open_fd(int fd);

/* Drops unfinished work, and destroys all that was made from the device. */
void agxkit_close(struct agxkit_device *device);

/* Runs all recorded work and waits for it. A GPU fault or a timeout is a failure. */
bool agxkit_finish(struct agxkit_device *device);

/* `data` may be NULL, for zeros. */
struct agxkit_buffer *agxkit_buffer_create(struct agxkit_device *device, const void *data,
					   size_t size_B);
void agxkit_buffer_destroy(struct agxkit_buffer *buffer);

/* Call agxkit_finish() before touching a buffer that recorded work uses. */
void *agxkit_buffer_map(struct agxkit_buffer *buffer);

/* For shaders that use buffer device addresses. It holds until the buffer is destroyed. */
uint64_t agxkit_buffer_address(const struct agxkit_buffer *buffer);

enum agxkit_format {
	AGXKIT_RGBA8,
	AGXKIT_RGBA32F,
	AGXKIT_R32F,
	AGXKIT_R32UI,
	AGXKIT_R32I,
};

/*
 * A 2D texture, from tightly packed rows, or of zeros if `texels` is NULL. With mipmaps, its sides
 * are powers of two, a texel has 4 bytes, and each level follows the one before, down to 1 by 1.
 */
struct agxkit_texture *agxkit_texture_create(struct agxkit_device *device,
					     enum agxkit_format format, uint32_t width_px,
					     uint32_t height_px, bool mipmapped,
					     const void *texels);
void agxkit_texture_destroy(struct agxkit_texture *texture);

/* RGBA8 colour, and depth. */
struct agxkit_target *agxkit_target_create(struct agxkit_device *device, uint32_t width_px,
					   uint32_t height_px);
void agxkit_target_destroy(struct agxkit_target *target);

/* Also sets the depth to 1. With NULL, it does only that. */
bool agxkit_target_clear(struct agxkit_target *target, const float rgba[4]);

/* Finishes, and gives 4 bytes a pixel. As in OpenGL, the first row is the bottom one. */
bool agxkit_target_read(struct agxkit_target *target, uint8_t *rgba);

/* The colour, for draws into other targets. It belongs to the target. */
struct agxkit_texture *agxkit_target_texture(struct agxkit_target *target);

struct agxkit_spirv {
	const uint32_t *words;
	size_t size_B;
};

/* One module for each stage, in any order. An invalid module is a failure. */
struct agxkit_program *agxkit_program_create(struct agxkit_device *device,
					     const struct agxkit_spirv *modules, size_t count);
void agxkit_program_destroy(struct agxkit_program *program);

/* Sets a uniform outside any block, or a push constant, from tightly packed 32-bit values. */
bool agxkit_program_set_uniform(struct agxkit_program *program, const char *name,
				const void *values, size_t size_B);

/* Feeds an attribute of 1 to 4 32-bit components. */
bool agxkit_program_set_attribute(struct agxkit_program *program, uint32_t location,
				  struct agxkit_buffer *buffer, uint32_t components,
				  size_t offset_B, uint32_t stride_B);

/* Uniform and storage blocks share one set of bindings. */
bool agxkit_program_set_buffer(struct agxkit_program *program, uint32_t binding,
			       struct agxkit_buffer *buffer);

/* The same by Vulkan's names for a place, where an array has one binding. NULL unbinds. */
bool agxkit_program_set_descriptor(struct agxkit_program *program, uint32_t set, uint32_t binding,
				   uint32_t element, struct agxkit_buffer *buffer);

/* With neither flag, a lookup takes the nearest texel of the nearest level, clamped to the edge. */
#define AGXKIT_LINEAR 1u /* between texels, and between levels */
#define AGXKIT_REPEAT 2u

/*
 * A NULL texture unbinds, or is for a sampler that the shader declares by itself. A shadow lookup
 * gives 1 where its reference is at most the texel.
 */
bool agxkit_program_set_texture(struct agxkit_program *program, uint32_t set, uint32_t binding,
				uint32_t element, struct agxkit_texture *texture,
				unsigned sampling);

enum agxkit_factor {
	AGXKIT_ZERO,
	AGXKIT_ONE,
	AGXKIT_SRC_COLOUR,
	AGXKIT_ONE_MINUS_SRC_COLOUR,
	AGXKIT_SRC_ALPHA,
	AGXKIT_ONE_MINUS_SRC_ALPHA,
	AGXKIT_DST_COLOUR,
	AGXKIT_ONE_MINUS_DST_COLOUR,
	AGXKIT_DST_ALPHA,
	AGXKIT_ONE_MINUS_DST_ALPHA,
};

/* A pixel becomes its new colour * source + its old one * destination, at first 1 and 0. */
bool agxkit_program_set_blend(struct agxkit_program *program, enum agxkit_factor source,
			      enum agxkit_factor destination);

#define AGXKIT_CAPTURE_BUFFERS 4

/* Transform feedback keeps this in a buffer. Start it as zeros, and each draw adds to it. */
struct agxkit_capture_counters {
	uint32_t offset_B[AGXKIT_CAPTURE_BUFFERS]; /* where the next vertex goes */
	uint32_t generated[4], written[4];         /* primitives, for each vertex stream */
};

/*
 * Captures each output that has an xfb_offset qualifier in buffers[xfb_buffer]. A primitive that
 * does not fit is left out. With no buffers, draws only count. With NULL counters too, they stop.
 */
bool agxkit_program_set_capture(struct agxkit_program *program, struct agxkit_buffer *counters,
				struct agxkit_buffer *const *buffers, size_t count);

/* The numbers are OpenGL's. */
enum agxkit_topology {
	AGXKIT_POINTS = 0,
	AGXKIT_LINES = 1,
	AGXKIT_LINE_STRIP = 3,
	AGXKIT_TRIANGLES = 4,
	AGXKIT_TRIANGLE_STRIP = 5,
	AGXKIT_PATCHES = 14,
};

struct agxkit_draw {
	enum agxkit_topology topology;
	uint32_t patch_vertices;
	uint32_t first, count; /* vertices, or indices */
	uint32_t instances;
	bool depth_test;               /* less than, with writes */
	struct agxkit_buffer *indices; /* uint32_t, or NULL */
};

bool agxkit_draw(struct agxkit_target *target, struct agxkit_program *program,
		 const struct agxkit_draw *draw);

/*
 * Ignores `first`, `count` and `instances`, and has the GPU read a record of 32-bit words: count,
 * instances, first, the base vertex if there are indices, and the base instance.
 */
bool agxkit_draw_indirect(struct agxkit_target *target, struct agxkit_program *program,
			  const struct agxkit_draw *draw, struct agxkit_buffer *record,
			  size_t offset_B);

/* Runs x * y * z workgroups of a compute program. */
bool agxkit_dispatch(struct agxkit_program *program, uint32_t x, uint32_t y, uint32_t z);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
