/* SPDX-License-Identifier: MIT */
/*
 * The D3D11 tessellator's kernels. A lane reads one patch, takes its memory and writes its draw.
 * Then the SIMD group writes the patterns: small ones a lane each, and large ones together. A
 * pattern is a patch's points and indices, which the tess_*.h files derive.
 *
 * The Index Lists that are written here keep these rules, all implied by Mesa:
 * - The words after the header are the buffer's address, the count, the instances (never 0), the
 *   index bias, and last the buffer's size, in whole 32-bit words.
 * - A vertex's ID is its index plus the bias. Nothing else tells the TES which patch it is in.
 * - A zero word is a PPP state update. The no-op is a Barrier with no bit set.
 *
 * No lane may return early on its own: all must reach each simd_*() call, with a patch or without.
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
#define ALONE_MAX_POINTS (SIMD_LANES * SET_UP_POINTS)

/*
 * Alone in an Index List, a patch with no more points than this would leave half of the TES's SIMD
 * group idle. So neighbours that are this small join in one.
 */
#define JOIN_MAX_POINTS 16u

/*
 * A run's indices count from its first unit, and each unit that it spans is worth a block of IDs.
 * It has at most 32 patches, each of one block and 16 points: 32 * 17 * 32 = 17,408 IDs.
 */
_Static_assert(SIMD_LANES *(JOIN_MAX_POINTS + 1) * BLOCK_POINTS < 1u << 16, "indices are U16");

/* A pattern to write. */
struct job {
	struct patch patch;
	uint32_t first_point, first_index;
	uint32_t index_base; /* what the first point is called */
	uint32_t parts[2];   /* for the whole group to write, and for its lane alone */
};

/* The bits in which any factor differs from that lane's. */
INLINE uint32_t patch_difference(struct patch patch, enum tess_domain domain, uint32_t lane)
{
	uint32_t difference = 0;

	UNROLL
	for (uint32_t edge = 0; edge < domain_edges(domain); edge++)
		difference |= patch.outer[edge] ^ simd_broadcast(patch.outer[edge], lane);
	if (domain != TESS_ISOLINES)
		difference |= patch.inner_u ^ simd_broadcast(patch.inner_u, lane);
	if (domain == TESS_QUADS)
		difference |= patch.inner_v ^ simd_broadcast(patch.inner_v, lane);
	return difference;
}

/* The lanes that write the parts of this lane's pattern. */
struct writers {
	uint32_t points, indices;
};

/*
 * Sharing lanes with the same segments have one leader, whose points serve those just like it.
 * Indices depend on the segments alone, which are the high half of each factor, and points on the
 * fractions too. So one XOR answers both questions. Each turn settles one set of segments.
 */
INLINE struct writers find_writers(struct patch patch, enum tess_domain domain, bool shares)
{
	struct writers writers = { simd_lane(), simd_lane() };

	for (uint32_t left = simd_ballot(shares); left;) {
		uint32_t lane = top_bit(left), difference = patch_difference(patch, domain, lane);
		bool follows = factor_segments(difference) == 0;

		if (follows && shares)
			writers = (struct writers){ difference ? writers.points : lane, lane };
		left &= ~simd_ballot(follows);
	}
	return writers;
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

/*
 * A patch's blocks start at unit `first`, so its point i has the ID first * 32 + i. That point is
 * in unit first_point + i, so the bias from an ID to its unit is first_point - first * 32, in every
 * block. It may wrap. A heap has at most 2^27 units, so an ID always fits in 32 bits.
 */
INLINE void write_blocks(uint64_t heap, uint32_t first, uint32_t blocks, uint32_t first_point,
			 uint32_t number)
{
	for (uint32_t block = first; block < first + blocks; block++)
		store_pair(heap, block, first_point - (first << TESS_BLOCK_SHIFT), number);
}

INLINE struct sink job_sink(CONSTANT struct tess_params *params, uint64_t heap, bool wide,
			    uint32_t first_point, uint32_t first_index, uint32_t index_base,
			    uint32_t parts)
{
	return (struct sink){
		heap, first_point, first_index, params->output, wide, index_base, parts,
	};
}

/*
 * Whether a part of a pattern with this many points is better left to its own lane. Lanes that work
 * alone run side by side, so they cost what the largest of them does. Together, they would cost at
 * least a set-up each. Subtracting 1 makes a lane with no points wrap round, and so not count.
 */
INLINE bool works_alone(uint32_t points)
{
	uint32_t small = popcount(simd_ballot(points - 1 < ALONE_MAX_POINTS));

	return points - 1 < small * SET_UP_POINTS;
}

/*
 * `points` is 0 in a lane that has nothing to write. One that writes indices writes points too.
 * `jobs` has room for each lane's.
 */
INLINE void run_jobs(CONSTANT struct tess_params *params, enum tess_domain domain, uint64_t heap,
		     bool wide, LOCAL volatile struct job *jobs, struct job mine, uint32_t points,
		     bool writes_indices)
{
	if (domain != TESS_ISOLINES && points && mine.patch.inner_u == UNCUT) {
		uncut_fill(job_sink(params, heap, wide, mine.first_point, mine.first_index,
				    mine.index_base, PART_POINTS | PART_INDICES),
			   domain);
		points = 0;
	}
	if (!simd_ballot(points != 0))
		return;

	LOCAL volatile struct job *slot = &jobs[simd_lane()];
	uint32_t parts = !points ? 0 : writes_indices ? PART_POINTS | PART_INDICES : PART_POINTS;
	uint32_t own_parts = (works_alone(points) ? PART_POINTS : 0) |
			     (works_alone(writes_indices ? points : 0) ? PART_INDICES : 0);

	UNROLL
	for (uint32_t edge = 0; edge < domain_edges(domain); edge++)
		slot->patch.outer[edge] = mine.patch.outer[edge];
	slot->patch.inner_u = mine.patch.inner_u;
	slot->patch.inner_v = mine.patch.inner_v;
	slot->first_point = mine.first_point;
	slot->first_index = mine.first_index;
	slot->index_base = mine.index_base;
	slot->parts[false] = parts ^ own_parts;
	slot->parts[true] = own_parts;
	local_barrier();

	uint32_t together = simd_ballot(parts != own_parts), alone = simd_ballot(own_parts != 0);

	/* One loop serves both kinds of team, so that the kernel holds the pattern's code once. */
	while (alone | together) {
		uint32_t lane = simd_lane(), from = alone ? lane : top_bit(together);
		struct team team = { alone ? 0 : lane, alone ? 1 : SIMD_LANES };
		LOCAL const volatile struct job *job = &jobs[from];
		uint32_t wanted = job->parts[alone != 0];

		together ^= alone ? 0 : 1u << from;
		alone = 0;
		if (wanted)
			patch_fill(job_sink(params, heap, wide, job->first_point, job->first_index,
					    job->index_base, wanted),
				   team, domain, &job->patch);
	}
}

INLINE void write_slot(GLOBAL uint32_t *slot, enum tess_domain domain, uint32_t output,
		       uint64_t indices_va, uint32_t count, uint32_t bias)
{
	if (count == 0) {
		UNROLL
		for (uint32_t i = 0; i < TESS_SLOT_B / sizeof(*slot); i++)
			slot[i] = g13_word(vdm_barrier, 0, .returns = false);
		return;
	}
	slot[0] = g13_word(vdm_index_list, 0, .buffer_high = indices_va >> 32,
			   .primitive = output == TESS_POINTS   ? G13_PRIMITIVE_POINTS :
					domain == TESS_ISOLINES ? G13_PRIMITIVE_LINES :
								  G13_PRIMITIVE_TRIANGLES,
			   .index_size = G13_INDEX_SIZE_U16, .has_buffer = true, .has_count = true,
			   .has_instances = true, .has_start = true, .has_buffer_size = true);
	slot[1] = indices_va;
	slot[2] = count;
	slot[3] = 1;
	slot[4] = bias;
	slot[5] = g13_word(vdm_buffer_size, 0, .size_B = (count + 1) / 2 * 4);
}

/*
 * Whether a lane is the last of consecutive ones that do not stand alone, or stands alone. The
 * three terms are: it stands alone, the next lane does, or there is no next lane.
 */
INLINE bool run_ends(bool stands_alone)
{
	uint32_t alone = simd_ballot(stands_alone);

	return (alone | alone >> 1 | 1u << (SIMD_LANES - 1)) >> simd_lane() & 1;
}

/*
 * Each lane's blocks and points lie together, and all the group's indices follow in lane order:
 *
 *   | blocks 0 | points 0 | blocks 1 | points 1 | ... | indices 0 | indices 1 | ... |
 *
 * So a run of small patches has its vertex IDs close together and its indices in one piece, from
 * where the last large patch ended. One Index List, in the run's last slot, draws it all. Its bias
 * is the first ID of the run, and each patch adds its distance from there to its indices.
 *
 * A large patch is a list of its own, so its indices start from 0, and other patches can use them.
 * One that shares a part has no room here for it, but always has its own blocks, which name it.
 */
INLINE void tess_draw(CONSTANT struct tess_params *params, enum tess_domain domain, uint32_t number,
		      LOCAL struct job *jobs)
{
	GLOBAL struct heap *heap = POINTER(struct heap, params->heap);
	uint64_t base = heap->base;
	struct job job;
	bool live = read_patch(&job.patch, params, domain, number);
	struct patch_counts counts = patch_count(job.patch, domain);
	uint32_t points = live ? counts.points : 0, blocks = block_count(points);
	uint32_t count = patch_index_count(counts, domain, params->output) * live;
	bool large = points > JOIN_MAX_POINTS, has_slot = number < params->patch_count;
	struct writers writers = find_writers(job.patch, domain, large);
	uint32_t own_points = writers.points == simd_lane() ? points : 0;
	uint32_t own_indices = writers.indices == simd_lane() ? count : 0;

	/* Places are from the start of the group's memory, or of its indices. */
	uint32_t unit = simd_sum_before(blocks + own_points), index = simd_sum_before(own_indices);
	uint32_t units_end = unit + blocks + own_points, indices_end = index + own_indices;
	uint32_t point = unit + blocks, list_unit = 0, list_index = 0;

	if (simd_ballot(large)) {
		/*
		 * Ends rise with the lane, so the greatest before this is the last large patch's.
		 */
		uint32_t run_unit = simd_max_before(large ? units_end : 0);
		uint32_t run_index = simd_max_before(large ? indices_end : 0);
		uint32_t shared_index = simd_read(index, writers.indices);

		point = simd_read(point, writers.points);
		list_unit = large ? unit : run_unit;
		list_index = large ? shared_index : run_index;
	}

	/* The last lane's ends are the group's totals, and only its request counts. */
	uint32_t first =
		heap_take_for_group(heap, units_end + heap_units(indices_end * sizeof(uint16_t)));
	uint32_t indices = (first + simd_broadcast(units_end, SIMD_LANES - 1)) *
			   (HEAP_UNIT_B / sizeof(uint16_t));
	bool draws = run_ends(large || !has_slot) && first != HEAP_FULL;

	if (has_slot)
		write_slot(POINTER(uint32_t, params->slots + (uint64_t)number * TESS_SLOT_B),
			   domain, params->output,
			   heap->base_va + (uint64_t)(indices + list_index) * sizeof(uint16_t),
			   !draws ? 0 :
			   large  ? count :
				    indices_end - list_index,
			   (first + list_unit) << TESS_BLOCK_SHIFT);
	if (first == HEAP_FULL)
		return;

	job.first_point = first + point;
	job.first_index = indices + index;
	job.index_base = (unit - list_unit) << TESS_BLOCK_SHIFT;
	write_blocks(base, first + unit, blocks, job.first_point, number);
	run_jobs(params, domain, base, false, jobs, job, own_points, own_indices != 0);
}

#ifdef __OPENCL_C_VERSION__

INLINE void tess_count(CONSTANT struct tess_params *params, enum tess_domain domain,
		       uint32_t number)
{
	GLOBAL uint32_t *counts = POINTER(uint32_t, params->counts);
	struct patch patch;
	bool live = read_patch(&patch, params, domain, number);
	uint32_t count = patch_index_count(patch_count(patch, domain), domain, params->output);

	if (number < params->patch_count)
		counts[number] = live ? count : 0;
}

/*
 * The prefix-sum path has one Index List, and so one bias, for all patches. Each index is therefore
 * a whole vertex ID, of 32 bits, and no two patches can share indices.
 */
INLINE void tess_emit(CONSTANT struct tess_params *params, enum tess_domain domain, uint32_t number,
		      LOCAL struct job *jobs)
{
	GLOBAL struct heap *heap = POINTER(struct heap, params->heap);
	GLOBAL struct indexed_draw *draw = POINTER(struct indexed_draw, params->draw);
	uint64_t base = heap->base;
	struct job job;

	/* Either no patch is live, or the indices did not fit. Other groups may write the count. */
	if (simd_ballot(draw->instance_count == 0))
		return;

	bool live = read_patch(&job.patch, params, domain, number);
	uint32_t points = live ? patch_count(job.patch, domain).points : 0;
	uint32_t blocks = block_count(points), first = heap_take_together(heap, blocks + points);

	if (first == HEAP_FULL) {
		/* Some of the draw's indices will now never be written. */
		atomic_min(&draw->index_count, 0);
		return;
	}
	job.first_index =
		draw->first_index + (live ? POINTER(uint32_t, params->counts)[number] : 0);
	job.first_point = first + blocks;
	job.index_base = first << TESS_BLOCK_SHIFT;

	write_blocks(base, first, blocks, job.first_point, number);
	run_jobs(params, domain, base, true, jobs, job, points, true);
}

#define TESS_KERNELS(name, domain)                                                                 \
	kernel void tess_draw_##name(CONSTANT struct tess_params *params)                          \
	{                                                                                          \
		LOCAL struct job jobs[KERNEL_WORKGROUP_THREADS];                                   \
		tess_draw(params, domain, get_global_id(0), jobs);                                 \
	}                                                                                          \
	kernel void tess_count_##name(CONSTANT struct tess_params *params)                         \
	{                                                                                          \
		tess_count(params, domain, get_global_id(0));                                      \
	}                                                                                          \
	kernel void tess_emit_##name(CONSTANT struct tess_params *params)                          \
	{                                                                                          \
		LOCAL struct job jobs[KERNEL_WORKGROUP_THREADS];                                   \
		tess_emit(params, domain, get_global_id(0), jobs);                                 \
	}

_Static_assert(KERNEL_WORKGROUP_THREADS == SIMD_LANES, "jobs are indexed by lane");

TESS_KERNELS(isolines, TESS_ISOLINES)
TESS_KERNELS(triangles, TESS_TRIANGLES)
TESS_KERNELS(quads, TESS_QUADS)

#endif
