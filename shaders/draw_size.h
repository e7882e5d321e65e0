/* SPDX-License-Identifier: MIT */
/* Sizes a draw's dispatches and takes their memory. If any does not fit, they all become empty. */
#pragma once

#include "genxml/g13.h"
#include "shaders/draw.h"
#include "shaders/heap.h"

/* Of a 64-bit product clang would make umul.with.overflow, which llvm-spirv 15 gets wrong. */
INLINE uint32_t saturating_product(uint32_t a, uint32_t b)
{
	return mul_hi(a, b) ? 0xffffffffu : a * b;
}

/*
 * The first primitive takes `least` vertices, and each further one `step`. Triangles are (3, 3), a
 * triangle strip is (3, 1), and a line loop is (2, 1) with one more line that closes it.
 */
INLINE uint32_t rule_primitives(struct topology_rule rule, uint32_t vertices)
{
	return vertices < rule.least ? 0 : (vertices - rule.least) / rule.step + 1 + rule.closes;
}

/* Gives the array's address, or clears `fits`. */
INLINE uint64_t take_array(GLOBAL struct heap *heap, uint32_t count, uint32_t item_B,
			   uint32_t extra_B, uint32_t *fits)
{
	uint32_t size_B = umin(saturating_product(count, item_B), HEAP_MAX_B + 1) + extra_B;
	uint32_t unit = heap_take(heap, heap_units(size_B));

	*fits &= unit != HEAP_FULL;
	return heap->base_va + (uint64_t)unit * HEAP_UNIT_B;
}

INLINE void set_grid(GLOBAL uint32_t *grid, uint32_t items, uint32_t items_per_group)
{
	grid[0] = items ? (items - 1) / items_per_group + 1 : 0;
	grid[1] = grid[2] = 1;
}

INLINE void size_geometry(GLOBAL struct draw_params *draw, GLOBAL struct heap *heap,
			  uint32_t primitives)
{
	uint32_t threads = saturating_product(primitives, draw->gs_invocations), fits = 1;
	uint64_t counts =
		take_array(heap, threads, (1 + draw->gs_streams) * sizeof(uint32_t), 0, &fits);

	draw->values.gs_counts = counts;
	draw->values.gs_room =
		(take_array(heap, threads, draw->gs_room_B, 0, &fits) - heap->base_va) /
		HEAP_UNIT_B;
	if (!fits)
		primitives = threads = 0;

	draw->values.gs_primitives = primitives;
	draw->values.gs_threads = threads;
	set_grid(draw->gs_grid, primitives, draw->gs_per_group);
	set_grid(draw->gs_emit_grid, threads, KERNEL_WORKGROUP_THREADS);
	for (uint32_t s = 0; s < draw->gs_streams; s++) {
		draw->streams[s].scan.counts = counts + (1 + s) * threads * sizeof(uint32_t);
		draw->streams[s].scan.count = threads;
	}
}

/* The VDM calls the slots as a stream, so a Return and the read-ahead's room follow the last. */
INLINE void size_tessellation(GLOBAL struct draw_params *draw, GLOBAL struct heap *heap,
			      uint32_t patches, uint32_t *fits)
{
	draw->values.patches = draw->tess.levels =
		take_array(heap, patches, draw->patch_B, 0, fits);
	if (draw->has_slots)
		draw->tess.slots = take_array(heap, patches, TESS_SLOT_B,
					      G13_VDM_BARRIER_SIZE_B + DRAW_READ_AHEAD_B, fits);
	else
		draw->tess.counts = draw->tess_scan.counts =
			take_array(heap, patches, sizeof(uint32_t), 0, fits);
	if (!*fits)
		patches = 0;

	draw->tess.patch_count = draw->tess_scan.count = patches;
	set_grid(draw->control_grid, patches, draw->patches_per_group);
	set_grid(draw->tess_grid, patches, KERNEL_WORKGROUP_THREADS);
	if (draw->has_slots && patches)
		g13_pack(POINTER(uint32_t, draw->tess.slots - heap->base_va + heap->base +
						   patches * TESS_SLOT_B),
			 vdm_barrier, .returns = true);
}

INLINE void size_primitives(GLOBAL struct draw_params *draw, GLOBAL struct heap *heap, uint32_t all,
			    uint32_t fits)
{
	if (draw->patch_B)
		size_tessellation(draw, heap, all, &fits);
	else if (draw->gs_vertex_B)
		size_geometry(draw, heap, fits ? all : 0);
	draw->values.all_primitives = fits ? all : 0;
}

/* `primitives` is of one instance. */
INLINE void size_draw(GLOBAL struct draw_params *draw, GLOBAL struct heap *heap,
		      uint32_t primitives)
{
	uint32_t fits = 1;

	if (draw->vertex_B) {
		uint32_t vertices = saturating_product(draw->values.count, draw->values.instances);

		draw->values.vertices = take_array(heap, vertices, draw->vertex_B, 0, &fits);
		draw->values.all_vertices = fits ? vertices : 0;
		set_grid(draw->vertex_grid, draw->values.all_vertices, KERNEL_WORKGROUP_THREADS);
	}
	draw->values.primitives = primitives;
	size_primitives(draw, heap, saturating_product(primitives, draw->values.instances), fits);
}
