/* SPDX-License-Identifier: MIT */
/* For tests that call the texture unit directly: a worker, and memory at BENCH_ADDRESS. */
#pragma once

#include "model/texture/image.h"
#include "util/test.h"

#define BENCH_ADDRESS BIT(32)
#define BENCH_SIZE_B (16u << 20)

struct bench {
	struct worker *worker;
	struct model_job job;
	struct model_fault fault;
	uint8_t *memory;
};

extern struct bench bench;

/* Runs the body on a new bench. It fails at any fault that bench_catch() does not catch. */
#define TEXTURE_TEST(name)                                                                         \
	static void name##_body(void);                                                             \
	TEST(name)                                                                                 \
	{                                                                                          \
		bench_run(name##_body);                                                            \
	}                                                                                          \
	static void name##_body(void)

void bench_run(void (*body)(void));

/* Gives the kind of fault that ended the call, if one did. */
enum model_fault_kind bench_catch(void (*call)(const void *argument), const void *argument);

/* A tiled image at the start of memory, with the identity swizzle. Other fields are as given. */
struct g13_texture bench_texture(struct g13_texture fields);
const struct image *bench_image(struct g13_texture texture);

void *bench_texel(const struct image *image, const struct texel_position *at);
union texel bench_read(const struct image *image, struct texel_position at);
