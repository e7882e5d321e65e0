/* SPDX-License-Identifier: MIT */
/*
 * The D3D11 tessellator's kernels. A lane reads one patch, takes its memory and writes its draw.
 * Then the SIMD group writes the patterns: small ones a lane each, and large ones together.
 */
#include "genxml/g13.h"
#include "shaders/heap.h"
#include "shaders/tess_fill.h"

#define BLOCK_POINTS (1u << TESS_BLOCK_SHIFT)

/*
 * A lane alone takes about as long over this many points as the group takes to set up one patch.
 * So lanes work alone only when enough of them have little enough to do.
 */
#define SET_UP_POINTS 6u
#define ALONE_MAX_POINTS 96u

/* A pattern to write. */
struct job {
	struct patch patch;
	uint32_t first_point, first_index, first_id;
};

/* G13 reads one lane for all in one instruction, but a lane of each one's choice in several. */
INLINE uint32_t read_lane(uint32_t value, uint32_t lane, bool same_for_all)
{
	return same_for_all ? simd_broadcast(value, lane) : simd_read(value, lane);
}

INLINE struct patch patch_of_lane(struct patch patch, enum tess_domain domain, uint32_t lane,
				  bool same_for_all)
{
	struct patch theirs = { .outer0 = read_lane(patch.outer0, lane, same_for_all),
				.outer1 = read_lane(patch.outer1, lane, same_for_all) };

	if (domain != TESS_ISOLINES) {
		theirs.outer2 = read_lane(patch.outer2, lane, same_for_all);
		theirs.inner_u = theirs.inner_v = read_lane(patch.inner_u, lane, same_for_all);
	}
	if (domain == TESS_QUADS) {
		theirs.outer3 = read_lane(patch.outer3, lane, same_for_all);
		theirs.inner_v = read_lane(patch.inner_v, lane, same_for_all);
	}
	return theirs;
}

/* The first lane of the unbroken run of live, equal patches that a live lane is in. */
INLINE uint32_t run_leader(struct patch patch, enum tess_domain domain, bool live)
{
	uint32_t lane = simd_lane();
	struct patch left = patch_of_lane(patch, domain, (lane - 1) % SIMD_LANES, false);
	uint32_t difference = (left.outer0 ^ patch.outer0) | (left.outer1 ^ patch.outer1) |
			      (left.outer2 ^ patch.outer2) | (left.outer3 ^ patch.outer3) |
			      (left.inner_u ^ patch.inner_u) | (left.inner_v ^ patch.inner_v);
	uint32_t followers = simd_ballot(difference == 0) & simd_ballot(live) << 1;

	return top_bit(~followers & ((2u << lane) - 1));
}

INLINE bool read_patch(struct patch *patch, CONSTANT struct tess_params *params,
		       enum tess_domain domain, uint32_t number)
{
	uint64_t levels = params->levels + (uint64_t)number * params->levels_stride_B;

	*patch = (struct patch){ 0 };
	return number < params->patch_count &&
	       patch_read(patch, domain, params->spacing, POINTER(const uint32_t, levels));
}

INLINE uint32_t block_count(uint32_t points)
{
	return (points + BLOCK_POINTS - 1) / BLOCK_POINTS;
}

INLINE void write_blocks(uint64_t heap, uint32_t first_block, uint32_t blocks, struct job job,
			 uint32_t number)
{
	for (uint32_t block = first_block; block < first_block + blocks; block++)
		store_pair(heap, block, job.first_point - job.first_id, number);
}

/* `points` is 0 in a lane that has no pattern to write. */
INLINE void run_jobs(CONSTANT struct tess_params *params, enum tess_domain domain, uint64_t heap,
		     bool wide, struct job mine, uint32_t points)
{
	uint32_t small = popcount(simd_ballot(points - 1 < ALONE_MAX_POINTS));
	uint32_t limit = SIMD_LANES == 1 ? points : umin(small * SET_UP_POINTS, ALONE_MAX_POINTS);
	uint32_t together = simd_ballot(points > limit), alone = simd_ballot(points - 1 < limit);

	/* One loop serves both kinds of team, so that the kernel holds the pattern's code once. */
	while (alone | together) {
		struct team team = { 0, 1 };
		struct job job = mine;
		bool works = !alone || (alone >> simd_lane() & 1);

		if (!alone) {
			uint32_t from = top_bit(together);

			team = (struct team){ simd_lane(), SIMD_LANES };
			job.patch = patch_of_lane(mine.patch, domain, from, true);
			job.first_point = simd_broadcast(mine.first_point, from);
			job.first_index = simd_broadcast(mine.first_index, from);
			job.first_id = wide ? simd_broadcast(mine.first_id, from) : 0;
			together ^= 1u << from;
		}
		alone = 0;

		struct sink sink = { heap, job.first_point, job.first_index, params->output,
				     wide, job.first_id };

		if (works)
			patch_fill(sink, team, domain, params->spacing, job.patch,
				   patch_count(job.patch, domain, params->spacing));
	}
}

INLINE void write_slot(GLOBAL uint32_t *slot, enum tess_domain domain, uint32_t output,
		       uint64_t indices_va, uint32_t count, uint32_t first_id)
{
	uint32_t nop = g13_word(vdm_barrier, 0, .returns = false);

	if (count == 0) {
		UNROLL
		for (uint32_t i = 0; i < TESS_SLOT_B / sizeof(*slot); i++)
			slot[i] = nop;
	} else if (output == TESS_POINTS) {
		slot[0] = g13_word(vdm_index_list, 0, .primitive = G13_PRIMITIVE_POINTS,
				   .has_count = true, .has_instances = true, .has_start = true);
		slot[1] = count;
		slot[2] = 1;
		slot[3] = first_id;
		slot[4] = slot[5] = nop;
	} else {
		slot[0] = g13_word(vdm_index_list, 0, .buffer_high = indices_va >> 32,
				   .primitive = domain == TESS_ISOLINES ? G13_PRIMITIVE_LINES :
									  G13_PRIMITIVE_TRIANGLES,
				   .index_size = G13_INDEX_SIZE_U16, .has_buffer = true,
				   .has_count = true, .has_instances = true, .has_start = true,
				   .has_buffer_size = true);
		slot[1] = indices_va;
		slot[2] = count;
		slot[3] = 1;
		slot[4] = first_id;
		slot[5] = g13_word(vdm_buffer_size, 0, .size_B = (count + 1) / 2 * 4);
	}
}

/* A run's leader lays out its points, then its indices, then its blocks. The others have blocks. */
INLINE void tess_draw(CONSTANT struct tess_params *params, enum tess_domain domain, uint32_t number)
{
	GLOBAL struct heap *heap = POINTER(struct heap, params->heap);
	uint64_t base = heap->base;
	struct job job;
	bool live = read_patch(&job.patch, params, domain, number);
	struct patch_counts counts = patch_count(job.patch, domain, params->spacing);
	uint32_t count = patch_index_count(counts, domain, params->output);
	uint32_t leader = run_leader(job.patch, domain, live);
	bool leads = live && leader == simd_lane();
	uint32_t index_B = params->output == TESS_POINTS ? 0 : count * sizeof(uint16_t);
	uint32_t pattern = leads ? counts.points + heap_units(index_B) : 0;
	uint32_t blocks = live ? block_count(counts.points) : 0;
	uint32_t first = heap_take_together(heap, pattern + blocks);

	job.first_point = simd_read(first, leader);
	job.first_index = (job.first_point + counts.points) * (HEAP_UNIT_B / sizeof(uint16_t));
	job.first_id = (first + pattern) << TESS_BLOCK_SHIFT;

	if (number < params->patch_count)
		write_slot(POINTER(uint32_t, params->slots + (uint64_t)number * TESS_SLOT_B),
			   domain, params->output,
			   heap->base_va + job.first_index * sizeof(uint16_t),
			   live && first != HEAP_FULL ? count : 0, job.first_id);
	if (first == HEAP_FULL)
		return;

	write_blocks(base, first + pattern, blocks, job, number);
	run_jobs(params, domain, base, false, job, leads ? counts.points : 0);
}

#ifdef __OPENCL_C_VERSION__

INLINE void tess_count(CONSTANT struct tess_params *params, enum tess_domain domain,
		       uint32_t number)
{
	GLOBAL uint32_t *counts = POINTER(uint32_t, params->counts);
	struct patch patch;
	bool live = read_patch(&patch, params, domain, number);
	uint32_t count = patch_index_count(patch_count(patch, domain, params->spacing), domain,
					   params->output);

	if (number < params->patch_count)
		counts[number] = live ? count : 0;
}

INLINE void tess_emit(CONSTANT struct tess_params *params, enum tess_domain domain, uint32_t number)
{
	GLOBAL struct heap *heap = POINTER(struct heap, params->heap);
	GLOBAL struct indexed_draw *draw = POINTER(struct indexed_draw, params->draw);
	uint64_t base = heap->base;
	struct job job;

	/* Either no patch is live, or the indices did not fit. */
	if (simd_ballot(draw->index_count == 0))
		return;

	bool live = read_patch(&job.patch, params, domain, number);
	uint32_t points = live ? patch_count(job.patch, domain, params->spacing).points : 0;

	job.first_point = heap_take_together(heap, points + block_count(points));
	if (job.first_point == HEAP_FULL) {
		/* Some of the draw's indices will now never be written. */
		draw->index_count = 0;
		return;
	}
	job.first_index =
		draw->first_index + (live ? POINTER(uint32_t, params->counts)[number] : 0);
	job.first_id = (job.first_point + points) << TESS_BLOCK_SHIFT;

	write_blocks(base, job.first_point + points, block_count(points), job, number);
	run_jobs(params, domain, base, true, job, points);
}

#define TESS_KERNEL(step, name, domain)                                                            \
	kernel void tess_##step##_##name(CONSTANT struct tess_params *params)                      \
	{                                                                                          \
		tess_##step(params, domain, get_global_id(0));                                     \
	}

#define TESS_KERNELS(step)                                                                         \
	TESS_KERNEL(step, isolines, TESS_ISOLINES)                                                 \
	TESS_KERNEL(step, triangles, TESS_TRIANGLES)                                               \
	TESS_KERNEL(step, quads, TESS_QUADS)

TESS_KERNELS(draw)
TESS_KERNELS(count)
TESS_KERNELS(emit)

#endif
