/* SPDX-License-Identifier: MIT */
/*
 * The D3D11 tessellator's kernels. A lane reads one patch, takes its memory and writes its draw.
 * Then the SIMD group writes the patterns: small ones a lane each, and large ones together. A
 * pattern is a patch's points and indices, which the tess_*.h files derive.
 *
 * The Index Lists that are written here keep these rules, all implied by Mesa:
 * - The words after the header are the buffer's address, the count, the instances (never 0), the
 *   index bias, and last the buffer's size, in whole 32-bit words.
 * - A vertex's ID is its index plus the bias. Only that and its instance tell the TES its patch.
 * - A zero word is a PPP state update. The no-op is a Barrier with no bit set.
 *
 * No lane may return early on its own: all must reach each simd_*() call, with a patch or without.
 */
#include "genxml/g13.h"
#include "shaders/heap.h"
#include "shaders/tess_fill.h"

#define BLOCK_POINTS (1u << TESS_BLOCK_SHIFT)

#define ALONE_MAX_POINTS 320u

/*
 * Alone in an Index List, a patch with no more points than the first would leave half of the TES's
 * SIMD group idle, so it joins its neighbours' list. One with up to the second does so too, unless
 * it can share its pattern. Beyond that, a list costs little beside its primitives.
 */
#define SMALL_MAX_POINTS 16u
#define JOIN_MAX_POINTS 256u

_Static_assert(SIMD_LANES *JOIN_MAX_POINTS < 1u << 16, "the indices of a whole group are U16");

/* A pattern to write. */
struct job {
	struct patch patch;
	uint32_t first_point, first_index;
	uint32_t index_base; /* what the first point is called */
	uint32_t parts[2];   /* for the whole group to write, and for its lane alone */
};

/* What the first SIMD group leaves for the whole workgroup. */
struct work {
	uint32_t lanes[2]; /* a bit for each job with parts of that kind */
	struct job jobs[SIMD_LANES];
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
	bool is_shared; /* with some other lane */
};

/*
 * Sharing lanes with the same segments have one leader, whose points serve those just like it.
 * Indices depend on the segments alone, which are the high half of each factor, and points on the
 * fractions too. So one XOR answers both questions. Each turn settles one set of segments.
 */
INLINE struct writers find_writers(struct patch patch, enum tess_domain domain, bool shares)
{
	struct writers writers = { simd_lane(), simd_lane(), false };
	uint32_t peers = 0;

	for (uint32_t left = simd_ballot(shares); left;) {
		uint32_t lane = top_bit(left), difference = patch_difference(patch, domain, lane);
		bool follows = factor_segments(difference) == 0 && shares;
		uint32_t followers = simd_ballot(follows);

		writers.points = follows && !difference ? lane : writers.points;
		writers.indices = follows ? lane : writers.indices;
		peers = follows ? followers : peers;
		left ^= followers;
	}
	writers.is_shared = peers & (peers - 1);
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

/*
 * Whether the draw has a SIMD group for each patch. All its patterns then take as long as one, so
 * to search for equal ones or to leave one to a lane would only delay them.
 */
INLINE bool has_group_each(CONSTANT struct tess_params *params)
{
	return params->patch_count <= simd_groups();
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
 * least a set-up each. So the more lanes have a small pattern, the larger it may be: 16 points for
 * 4 lanes, and 320 for all. That curve did best in the benchmark. Subtracting 1 makes a lane with
 * no points wrap round, and so not count.
 */
INLINE bool works_alone(uint32_t points)
{
	uint32_t small = popcount(simd_ballot(points - 1 < ALONE_MAX_POINTS));

	return points - 1 < small * (4 + small / 5);
}

/*
 * Leaves a lane's job in its place in `work`, for run_jobs(). `points` is 0 in a lane that has
 * nothing to write. One that writes indices writes points too.
 */
INLINE void post_job(CONSTANT struct tess_params *params, enum tess_domain domain, uint64_t heap,
		     bool wide, LOCAL volatile struct work *work, struct job mine, uint32_t points,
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

	LOCAL volatile struct job *slot = &work->jobs[simd_lane()];
	uint32_t parts = !points ? 0 : writes_indices ? PART_POINTS | PART_INDICES : PART_POINTS;
	uint32_t own_parts = (works_alone(points) ? PART_POINTS : 0) |
			     (works_alone(writes_indices ? points : 0) ? PART_INDICES : 0);

	/* Isolines' indices are never written without their points. */
	if (domain == TESS_ISOLINES && (parts ^ own_parts) == PART_INDICES)
		own_parts = 0;
	if (has_group_each(params))
		own_parts = 0;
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
	work->lanes[false] = simd_ballot(parts != own_parts);
	work->lanes[true] = simd_ballot(own_parts != 0);
}

/* The workgroup's SIMD groups share out the lanes' jobs. The last also takes the small patterns. */
INLINE void run_jobs(CONSTANT struct tess_params *params, enum tess_domain domain, bool wide,
		     LOCAL const struct work *work)
{
	local_barrier();

	uint32_t together = work->lanes[false], alone = work->lanes[true];

	if (!(together | alone))
		return;

	uint32_t last = simd_groups() - 1, group = simd_group();

	together &= simd_ballot((simd_lane() & last) == group);
	alone = group == last ? alone : 0;

	/* One loop serves both kinds of team, so that the kernel holds the pattern's code once. */
	while (alone | together) {
		uint32_t lane = simd_lane(), from = alone ? lane : top_bit(together);
		struct team team = { alone ? 0 : lane, alone ? 1 : SIMD_LANES };
		LOCAL const volatile struct job *job = &work->jobs[from];
		uint32_t wanted = job->parts[alone != 0];

		together ^= alone ? 0 : 1u << from;
		alone = 0;
		if (wanted)
			patch_fill(job_sink(params, POINTER(struct heap, params->heap)->base, wide,
					    job->first_point, job->first_index, job->index_base,
					    wanted),
				   team, domain, &job->patch);
	}
}

INLINE void write_slot(GLOBAL uint32_t *slot, enum tess_domain domain, uint32_t output,
		       uint64_t indices_va, uint32_t count, uint32_t instances, uint32_t bias)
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
	slot[3] = instances;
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

/* What an Index List draws: a run of patches that join, or one pattern for one patch or several. */
struct list {
	uint32_t first_block, first_index; /* from the group's first */
	uint32_t instances;
};

/*
 * The group's blocks come first, then its points, then its indices, each in the order of the lanes.
 *
 * So a run of patches that join has its vertex IDs close together and its indices in one piece. One
 * Index List, in the run's last slot, draws it all. Its bias is the first ID of the run, and each
 * patch adds its distance from there to its indices.
 *
 * Any other patch has indices that start from 0, which others can use. One that shares a part has
 * no room here for it. Neighbours that share both parts are instances of one list, again in the
 * last one's slot. Only that one has blocks, which name the first.
 */
INLINE void tess_draw(CONSTANT struct tess_params *params, enum tess_domain domain, uint32_t number,
		      LOCAL struct work *work)
{
	GLOBAL struct heap *heap = POINTER(struct heap, params->heap);
	uint64_t base = heap->base;
	struct job job;
	bool live = read_patch(&job.patch, params, domain, number);
	struct patch_counts counts = patch_count(job.patch, domain);
	uint32_t lane = simd_lane(), points = live ? counts.points : 0,
		 blocks = block_count(points);
	uint32_t count = patch_index_count(counts, domain, params->output) * live;
	bool has_slot = number < params->patch_count, apart = false, repeats = false;
	struct writers writers = { lane, lane, false };
	struct list list = { 0, 0, 1 };
	bool shares = points > (has_group_each(params) ? JOIN_MAX_POINTS : SMALL_MAX_POINTS);
	bool any_large = simd_ballot(shares);

	if (any_large) {
		writers = find_writers(job.patch, domain, shares);
		apart = writers.is_shared || points > JOIN_MAX_POINTS;
		repeats = simd_read(writers.points, (lane + 1) % SIMD_LANES) == writers.points &&
			  lane < writers.points;
		list.instances = lane + 1 - simd_max_before(repeats ? 0 : lane + 1);
		blocks = repeats ? 0 : blocks;
	}

	/* Places are from the start of the group's blocks, points or indices. */
	uint32_t own_points = writers.points == lane ? points : 0;
	uint32_t own_indices = writers.indices == lane ? count : 0;
	uint32_t block = simd_sum_before(blocks), blocks_end = block + blocks;
	uint32_t point = simd_sum_before(own_points), units_end = blocks_end + point + own_points;
	uint32_t index = simd_sum_before(own_indices), indices_end = index + own_indices;

	if (any_large) {
		/* Ends rise with the lane, so the greatest before this is where a run began. */
		uint32_t run_block = simd_max_before(apart ? blocks_end : 0);
		uint32_t run_index = simd_max_before(apart ? indices_end : 0);
		uint32_t shared_index = simd_read(index, writers.indices);

		point = simd_read(point, writers.points);
		list.first_block = apart ? block : run_block;
		list.first_index = apart ? shared_index : run_index;
	}

	/* The last lane's ends are the group's totals, and only its request counts. */
	uint32_t first =
		heap_take_for_group(heap, units_end + heap_units(indices_end * sizeof(uint16_t)));
	uint32_t indices = (first + simd_broadcast(units_end, SIMD_LANES - 1)) *
			   (HEAP_UNIT_B / sizeof(uint16_t));
	bool draws = run_ends(apart || !has_slot) && !repeats && first != HEAP_FULL;

	job.first_point = first + simd_broadcast(blocks_end, SIMD_LANES - 1) + point;
	job.first_index = indices + index;
	job.index_base = (block - list.first_block) << TESS_BLOCK_SHIFT;
	if (has_slot)
		write_slot(POINTER(uint32_t, params->slots + (uint64_t)number * TESS_SLOT_B),
			   domain, params->output,
			   heap->base_va +
				   (uint64_t)(indices + list.first_index) * sizeof(uint16_t),
			   !draws ? 0 :
			   apart  ? count :
				    indices_end - list.first_index,
			   list.instances, (first + list.first_block) << TESS_BLOCK_SHIFT);
	if (first == HEAP_FULL)
		return;
	write_blocks(base, first + block, blocks, job.first_point, number + 1 - list.instances);
	post_job(params, domain, base, false, work, job, own_points, own_indices != 0);
}

/*
 * The prefix-sum path has one Index List, and so one bias, for all patches. Each index is therefore
 * a whole vertex ID, of 32 bits, and no two patches can share indices.
 */
INLINE void tess_emit(CONSTANT struct tess_params *params, enum tess_domain domain, uint32_t number,
		      LOCAL struct work *work)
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
	post_job(params, domain, base, true, work, job, points, true);
}

/* The first SIMD group of a workgroup reads its patches. Any others only help with the patterns. */
INLINE void tessellate(CONSTANT struct tess_params *params, enum tess_domain domain, bool wide,
		       uint32_t workgroup, LOCAL struct work *work)
{
	uint32_t number = workgroup * SIMD_LANES + simd_lane();

	if (simd_group() == 0) {
		work->lanes[false] = work->lanes[true] = 0;
		if (wide)
			tess_emit(params, domain, number, work);
		else
			tess_draw(params, domain, number, work);
	}
	run_jobs(params, domain, wide, work);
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

#define TESS_KERNELS(name, domain)                                                                 \
	kernel void tess_draw_##name(CONSTANT struct tess_params *params)                          \
	{                                                                                          \
		LOCAL struct work work;                                                            \
		tessellate(params, domain, false, get_group_id(0), &work);                         \
	}                                                                                          \
	kernel void tess_count_##name(CONSTANT struct tess_params *params)                         \
	{                                                                                          \
		tess_count(params, domain, get_global_id(0));                                      \
	}                                                                                          \
	kernel void tess_emit_##name(CONSTANT struct tess_params *params)                          \
	{                                                                                          \
		LOCAL struct work work;                                                            \
		tessellate(params, domain, true, get_group_id(0), &work);                          \
	}

_Static_assert(KERNEL_WORKGROUP_THREADS == SIMD_LANES,
	       "a grid has a workgroup for each 32 patches");

TESS_KERNELS(isolines, TESS_ISOLINES)
TESS_KERNELS(triangles, TESS_TRIANGLES)
TESS_KERNELS(quads, TESS_QUADS)

#endif
