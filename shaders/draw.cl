/* SPDX-License-Identifier: MIT */
/* The kernels that prepare a draw. But for measure_polygons, each is one SIMD group. */
#include "shaders/draw_size.h"

INLINE uint32_t read_index(GLOBAL struct draw_params *draw, uint32_t position)
{
	uint64_t indices = draw->values.indices;

	position = umin(position, draw->values.last_index);
	if (draw->index_size_B == 1)
		return POINTER(uint8_t, indices)[position];
	if (draw->index_size_B == 2)
		return POINTER(uint16_t, indices)[position];
	return POINTER(uint32_t, indices)[position];
}

/* Lists the primitives between the restart indices, and gives their number. */
INLINE uint32_t find_strips(GLOBAL struct draw_params *draw, GLOBAL struct strip_primitive *out,
			    uint32_t first, uint32_t count)
{
	uint32_t start = 0, total = 0, strips = 0;

	/* The position after the last counts as a restart. */
	for (uint32_t round = 0; round <= count; round += SIMD_LANES) {
		uint32_t position = round + simd_lane();
		bool restarts = read_index(draw, first + position) == draw->values.restart_index;
		uint32_t ends = simd_ballot(position < count ? restarts : position == count);

		for (; ends; ends &= ends - 1) {
			uint32_t length = round + top_bit(ends & -ends) - start;
			uint32_t primitives = rule_primitives(draw->rule, length);

			for (uint32_t i = simd_lane(); i < primitives; i += SIMD_LANES)
				out[total + i] =
					(struct strip_primitive){ start, length, i, strips };
			total += primitives;
			strips += primitives != 0;
			start += length + 1;
		}
	}
	return total;
}

kernel void set_up_draw(GLOBAL struct draw_params *draw)
{
	GLOBAL struct heap *heap = POINTER(struct heap, draw->values.heap);

	/* The API's record: count, instances, first, base vertex if indexed, and base instance. */
	GLOBAL uint32_t *record = POINTER(uint32_t, draw->indirect);
	uint32_t count = draw->indirect ? record[0] : draw->values.count;
	uint32_t first = draw->indirect ? record[2] : draw->values.first;
	uint32_t primitives = rule_primitives(draw->rule, count);
	uint64_t strips = 0;

	if (draw->restart) {
		/* No topology has more primitives than vertices. */
		uint32_t size_B = umin(saturating_product(count, sizeof(struct strip_primitive)),
				       HEAP_MAX_B + 1);
		uint32_t unit = simd_read(
			heap_take_together(heap, simd_lane() ? 0 : heap_units(size_B)), 0);

		strips = heap->base + (uint64_t)unit * HEAP_UNIT_B;
		primitives = unit == HEAP_FULL ?
				     0 :
				     find_strips(draw, POINTER(struct strip_primitive, strips),
						 first, count);
	}
	if (simd_lane())
		return;

	draw->values.strips = strips;
	if (draw->indirect) {
		draw->values.count = count;
		draw->values.instances = record[1];
		draw->values.first = first;
		draw->values.base_vertex = draw->index_size_B ? record[3] : 0;
		draw->values.base_instance = record[draw->index_size_B ? 4 : 3];
	}
	size_draw(draw, heap, primitives);

	/*
	 * The CPU could not know where the slots would be, so its stream calls this word. No source
	 * shows a plain link inside a call; that it works is assumed.
	 */
	if (draw->link && draw->tess.patch_count)
		g13_pack(POINTER(uint32_t, draw->link), vdm_link, .target = draw->tess.slots);
	else if (draw->link)
		g13_pack(POINTER(uint32_t, draw->link), vdm_barrier, .returns = true);
}

INLINE bool is_restart(GLOBAL struct draw_params *draw, uint32_t position)
{
	return draw->restart &&
	       read_index(draw, draw->values.first + position) == draw->values.restart_index;
}

INLINE float3 clip_xyw(uint64_t vertex)
{
	GLOBAL float *position = POINTER(float, vertex);

	return (float3)(position[0], position[1], position[3]);
}

/*
 * A thread for each vertex, after a VS with its own kernel. A GS gets a polygon triangle by
 * triangle, so the thread of its first vertex works out what holds for it as a whole.
 */
kernel void measure_polygons(GLOBAL struct draw_params *draw)
{
	uint32_t thread = get_global_id(0);

	if (thread >= draw->values.all_vertices)
		return;

	uint32_t position = thread % draw->values.count;

	if (is_restart(draw, position) || (position && !is_restart(draw, position - 1)))
		return;

	uint64_t hub = draw->values.vertices + thread * draw->vertex_B, vertex = hub;
	float3 p = clip_xyw(hub), u = 0;
	uint32_t outside = (1u << draw->cull_distances) - 1;
	float area = 0;

	for (; position < draw->values.count && !is_restart(draw, position); position++) {
		float3 v = clip_xyw(vertex) - p;

		/*
		 * As signed_area() in pipeline/lower/passthrough.c. This is the determinant of a
		 * fan triangle's (x, y, w), which gives its winding with no division by w.
		 */
		area += p.x * (u.y * v.z - u.z * v.y) + p.y * (u.z * v.x - u.x * v.z) +
			p.z * (u.x * v.y - u.y * v.x);
		for (uint32_t i = 0; i < draw->cull_distances; i++)
			outside &=
				~((uint32_t) !(POINTER(float, vertex + draw->cull_B)[i] < 0) << i);
		u = v;
		vertex += draw->vertex_B;
	}
	*POINTER(struct polygon_measures, hub + draw->measures_B) =
		(struct polygon_measures){ area, outside != 0 };
}

/* For a GS that takes the tessellator's primitives. */
kernel void set_up_geometry(GLOBAL struct draw_params *draw)
{
	if (simd_lane())
		return;
	draw->values.tess_first_index = draw->tess_draw.first_index;
	size_geometry(draw, POINTER(struct heap, draw->values.heap),
		      draw->tess_draw.index_count / draw->gs_corners_in);
}

kernel void skip_pass_if_full(CONSTANT struct skip_params *params)
{
	if (simd_lane() == 0 && POINTER(struct heap, params->heap)->overflowed)
		g13_pack(POINTER(uint32_t, params->vdm), vdm_terminate, .nothing = true);
}
