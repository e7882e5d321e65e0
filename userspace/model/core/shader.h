/* SPDX-License-Identifier: MIT */
/* A program with the state registers that its USC words load. */
#pragma once

#include "model/core/program.h"
#include "model/memory/mmu.h"

#define SAMPLER_REGISTERS 17 /* Mesa loads 16 samplers, and one for fetches */

struct sampler_state {
	uint8_t sampler[G13_SAMPLER_SIZE_B];
	uint8_t border[G13_BORDER_COLOUR_SIZE_B];
};

/* What the word that points to the USC words declares. */
struct shader_request {
	enum model_stage stage;
	uint32_t pipeline;
	unsigned texture_count, preshader_halves, uniform_halves;
	enum g13_sampler_count samplers;
};

#define shader_request_from(stage, word, pipeline)                                                 \
	((struct shader_request){ stage, pipeline, (word).texture_count, (word).preshader_halves,  \
				  (word).uniform_halves, (word).samplers })

enum state_file {
	STATE_UNIFORM,
	STATE_TEXTURE,
	STATE_SAMPLER,
	STATE_FILES
};

/* A bit for each uniform half, texture register and sampler register. */
struct state_set {
	uint64_t words[STATE_FILES][ISA_UNIFORMS / 64];
};

static inline void state_set_add(struct state_set *set, enum state_file file, unsigned first,
				 unsigned count)
{
	for (unsigned end = MIN(first + count, ISA_UNIFORMS), part; first < end; first += part) {
		part = MIN(end - first, 64 - first % 64);
		set->words[file][first / 64] |= UINT64_MAX >> (64 - part) << first % 64;
	}
}

struct shader {
	enum model_stage stage;
	const struct program *program, *preshader; /* the second may be NULL */
	unsigned register_halves, preshader_halves, uniform_halves, spill_bucket;
	enum g13_sampler_count sampler_count;
	struct state_set loaded; /* by the USC words */
	struct g13_usc_shared shared;
	bool early_z;

	uint16_t uniforms[ISA_UNIFORMS + 4]; /* a wide operand may start at the last one */
	struct sampler_state samplers[SAMPLER_REGISTERS];
	unsigned sampler_size_B, texture_count;
	uint8_t textures[][G13_TEXTURE_SIZE_B]; /* texture or PBE descriptors */
};

size_t shader_size_B(struct shader_request request);

/*
 * Reads the USC words into shader_size_B() bytes of `memory`, runs the preshader, and gives the
 * shader. If `memory` is NULL, it lasts until the job ends.
 */
struct shader *shader_load(struct worker *worker, void *memory, struct shader_request request);

void shader_load_texture(struct worker *worker, struct shader *shader, unsigned index,
			 uint64_t address);
void shader_load_sampler(struct worker *worker, struct shader *shader, unsigned index,
			 uint64_t address);
