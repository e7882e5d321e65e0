/* SPDX-License-Identifier: MIT */
/* A SIMD group: 32 lanes that run one program in step. */
#pragma once

#include "model/core/shader.h"
#include "model/format/number.h"

#define LANES 32
#define QUAD_LANES 4

/*
 * agxkit-jit runs the body once, on vectors (docs/jit.md). It knows these two functions by name,
 * and a few others: see call_special().
 */
#ifdef LANES_AT_ONCE
unsigned lanes_begin(void), lanes_end(void);
#define foreach_lane(i) for (unsigned i = lanes_begin(), once_ = 1; once_; once_ = lanes_end())
#else
#define foreach_lane(i) for (unsigned i = 0; i < LANES; i++)
#endif

/* For a loop whose result may be one of its sources: each lane depends only on itself. */
#ifdef __clang__
#define foreach_lane_alone(i) foreach_lane(i)
#else
#define foreach_lane_alone(i) _Pragma("GCC ivdep") foreach_lane(i)
#endif

/* Builds a function for each vector width, and picks one when the library loads. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) &&                 \
	!defined(__SANITIZE_ADDRESS__) && !defined(ONE_VECTOR_WIDTH)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

typedef uint32_t lane_bits[LANES] __attribute__((aligned(64)));
typedef int32_t lane_ints[LANES] __attribute__((aligned(64)));
typedef float lane_floats[LANES] __attribute__((aligned(64)));

/* The tile buffer, or a workgroup's memory seen as one. */
struct tile_layout {
	unsigned width, height, samples, sample_size_B;
};

/* As the USC words declare it. All zeros if they declare no tile. */
struct tile_layout shader_tile(const struct shader *shader);

struct wave {
	lane_bits registers[ISA_REGISTERS / 2];
	lane_bits active_lanes; /* `active`, as all ones or zero for each lane */
	lane_bits sources[4];   /* an instruction's operands that are not whole registers */
	lane_bits result;       /* and its result, until it is merged into one */

	lane_bits vertex_ids; /* in a vertex shader, which may overwrite its own */

	struct worker *worker;
	unsigned index; /* in worker->waves */
	const struct shader *shader;
	const struct insn *next; /* NULL when it has stopped or is at a barrier */
	const struct insn *resume;
	uint32_t present; /* lanes that exist and have not stopped */
	uint32_t active;
	uint64_t instructions, lane_instructions; /* so far; the second sums their active lanes */

	uint8_t *stack;
	size_t stack_B, stack_capacity_B; /* for each lane */
	unsigned local_memory_B;

	/* The launcher sets what its stage has. In a tile, `global` is the pixel. */
	lane_bits global[3], local[3];
	uint32_t group[3], group_size[3], launch_size[3], simd_group;
	struct tile_layout tile;
	struct shader *preshaded;
	struct helper *helper;
	struct quads *quads;
	uint32_t *vertices;
	unsigned vertex_words, instance;
	uint64_t trips; /* jumps back */
};

struct wave *wave_get(struct worker *worker, unsigned index);
void wave_destroy(struct wave *wave);

void wave_start(struct wave *wave, const struct shader *shader, const struct program *program,
		unsigned register_halves, uint32_t present);

static inline struct wave *wave_start_main(struct worker *worker, unsigned index,
					   const struct shader *shader, unsigned lanes)
{
	struct wave *wave = wave_get(worker, index);

	wave_start(wave, shader, shader->program, shader->register_halves, BIT_MASK(lanes));
	return wave;
}

/* Runs to the next barrier and gives true, or to the end. The second passes every barrier. */
bool wave_run(struct wave *wave);
void wave_finish(struct wave *wave);

struct model_thread wave_thread(const struct wave *wave, unsigned lane);

/* From all ones or zero in each lane. */
INLINE uint32_t lanes_to_mask(const uint32_t *lanes)
{
	uint32_t mask = 0;

	foreach_lane(i)
		mask |= lanes[i] & 1u << i;
	return mask;
}

/* The lanes where a condition on the lane number `i` holds. */
#define lanes_where(i, condition)                                                                  \
	({                                                                                         \
		uint32_t mask_ = 0;                                                                \
		foreach_lane(i)                                                                    \
			mask_ |= -(uint32_t)(condition)&1u << i;                                   \
		mask_;                                                                             \
	})

/* Compiled code takes the answer to be no, and leaves the wave to the interpreter if it is not. */
INLINE bool lanes_have_rare_zero(const uint32_t *values)
{
	uint32_t least = UINT32_MAX;

	foreach_lane(i)
		least = MIN(least, values[i]);
	return unlikely(!least);
}

/* The lanes that have the same value as this one. */
INLINE uint32_t lanes_like(const uint32_t *values, unsigned lane)
{
	uint32_t value = values[lane];

	return lanes_where(i, values[i] == value);
}

INLINE void wave_set_active(struct wave *wave, uint32_t active)
{
	wave->active = active;
	foreach_lane(i)
		wave->active_lanes[i] = -(active >> i & 1);
}
