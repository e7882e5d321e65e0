/* SPDX-License-Identifier: MIT */
/* The USC words that load a shader's state registers and name its code. */
#pragma once

#include "cmd/pool.h"
#include "genxml/g13.h"

#define CMD_UNIFORM_HALVES 512
#define CMD_MAX_SAMPLERS 16
#define CMD_MAX_LOCAL_B 32768

#define CMD_TILE_PX 32
#define CMD_SAMPLE_B 8

/* All zeros is what cmd_render_build() gives a pass: CMD_TILE_PX a side, and one sample. */
struct cmd_tile {
	unsigned width_px, height_px, samples;
};

enum cmd_shader_kind {
	CMD_SHADER_COMPUTE,
	CMD_SHADER_VERTEX,
	CMD_SHADER_FRAGMENT,
	CMD_SHADER_TILE, /* a background or end-of-tile program */
};

struct cmd_shader {
	enum cmd_shader_kind kind;
	uint64_t code; /* in a GPU_BUFFER_USC buffer */
	unsigned register_halves;
	unsigned local_size_B, scratch_size_B;
	bool writes_sample_mask;
	struct cmd_tile tile; /* of the pass, for a fragment shader or a tile's program */

	struct cmd_uniforms {
		uint64_t va;
		unsigned start_halves, size_halves;
	} uniforms[2];
	uint64_t textures, samplers; /* arrays of descriptors */
	unsigned texture_count, sampler_count;
	bool has_borders; /* a border_colour follows each sampler */
};

struct cmd_usc {
	uint32_t offset;
	struct g13_shader_counts counts;
};

/* The pool must be of GPU_BUFFER_USC memory. */
struct cmd_usc cmd_usc_build(struct cmd_pool *pool, const struct cmd_shader *shader);

/* Both copy machine code to GPU_BUFFER_USC memory, and adapt its atomics to this chip. */
void cmd_code_install(const struct gpu_device *device, void *map, const uint8_t *code,
		      size_t size_B);
uint64_t cmd_code_upload(struct cmd_pool *pool, const uint8_t *code, size_t size_B);
