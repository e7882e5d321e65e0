/* SPDX-License-Identifier: MIT */
/* The USC words that load a shader's state registers and name its code. */
#pragma once

#include "cmd/pool.h"
#include "genxml/g13.h"

#define CMD_UNIFORM_HALVES 512
#define CMD_MAX_SAMPLERS 16
#define CMD_MAX_LOCAL_B 32768

#define CMD_TILE_PX 32
#define CMD_SAMPLE_B 8 /* of the tile buffer, for each sample */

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
	uint64_t code;                         /* in a GPU_BUFFER_USC buffer */
	unsigned register_halves;              /* 16-bit registers, for each lane */
	unsigned local_size_B, scratch_size_B; /* for each workgroup; for each lane */
	bool writes_sample_mask;               /* so the depth test cannot come before the shader */
	struct cmd_tile tile; /* of the pass, for a fragment shader or a tile's program */

	/* Memory that is copied to uniform registers when the shader starts. A size may be 0. */
	struct cmd_uniforms {
		uint64_t va;
		unsigned start_halves, size_halves;
	} uniforms[3];

	/* It runs after those copies, and may write uniform registers below `uniform_halves`. */
	uint64_t preshader; /* or 0 */
	unsigned preshader_halves, uniform_halves;

	uint64_t textures, samplers; /* arrays of descriptors */
	unsigned texture_count, sampler_count;
	bool has_borders; /* a border_colour follows each sampler */
};

/* What a launch, a draw's state or a render command needs to name a shader. */
struct cmd_usc {
	uint32_t offset; /* of the words, from the VM's usc_base */
	struct g13_shader_counts counts;
};

/* The pool must be of GPU_BUFFER_USC memory. The result is valid until it is reset. */
struct cmd_usc cmd_usc_build(struct cmd_pool *pool, const struct cmd_shader *shader);

/* Both copy machine code to GPU_BUFFER_USC memory, and adapt its atomics to this chip. */
void cmd_code_install(const struct gpu_device *device, void *map, const uint8_t *code,
		      size_t size_B);
uint64_t cmd_code_upload(struct cmd_pool *pool, const uint8_t *code, size_t size_B);
