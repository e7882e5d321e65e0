/* SPDX-License-Identifier: MIT */
/*
 * The kernels' parameters and results, as the CPU and the kernels both see them. Each kernel takes
 * one argument: the address of its parameters.
 */
#pragma once

#include "shaders/cl.h"

/* Kernels with a thread for each item run whole workgroups of this size, and check the range. */
#define KERNEL_WORKGROUP_THREADS 32

#define HEAP_UNIT_B 8u
#define HEAP_MAX_B (1u << 30)

/* A watermark heap. The CPU zeroes `used` and `overflowed`, and reads the flag after the fence. */
struct heap {
	uint64_t base;    /* where kernels store: base_va, or its mapping when on the CPU */
	uint64_t base_va; /* what goes into control words */
	uint32_t size;    /* in units, as is `used`; at most HEAP_MAX_B in all */
	uint32_t used;
	uint32_t overflowed; /* something did not fit, and was not drawn */
	uint32_t padding;
};

/* What an indirect, indexed Index List reads. */
struct indexed_draw {
	uint32_t index_count, instance_count, first_index, index_bias, first_instance;
};

/*
 * scan_counts, one workgroup of SCAN_THREADS: replaces each count with the sum of those before it,
 * takes a U32 index for each unit of the total from the heap, and writes the draw of them all,
 * whose index buffer is the whole heap. If they do not fit, the draw is empty.
 */
#define SCAN_THREADS 32

struct scan_params {
	uint64_t heap;
	uint64_t counts; /* uint32_t[count] */
	uint64_t draw;   /* struct indexed_draw */
	uint32_t count;
	uint32_t padding;
};

enum tess_domain {
	TESS_ISOLINES,
	TESS_TRIANGLES,
	TESS_QUADS,
};

enum tess_spacing {
	TESS_EQUAL,
	TESS_FRACTIONAL_ODD,
	TESS_FRACTIONAL_EVEN,
};

/* In D3D's terms: GL's ccw is TESS_CW. Isolines give lines for any output but TESS_POINTS. */
enum tess_output {
	TESS_POINTS,
	TESS_LINES,
	TESS_CW,
	TESS_CCW,
};

struct tess_levels {
	float outer[4], inner[2];
};

/*
 * Each patch's share of the VDM stream: an Index List, or no-op words. An Index List may also draw
 * the patches just before its own, of the same workgroup, whose slots are then no-ops.
 */
#define TESS_SLOT_B 24u

/*
 * A workgroup for each KERNEL_WORKGROUP_THREADS patches. Those of tess_draw and tess_emit may have
 * 2, 4 or 8 times that many threads, to finish sooner. DOMAIN is isolines, triangles or quads.
 *
 *   tess_draw_DOMAIN   the VDM path: points, U16 indices and the slot
 *   tess_count_DOMAIN  the prefix-sum path: each patch's index count, for scan_counts
 *   tess_emit_DOMAIN   after that: points, and U32 indices that are whole vertex IDs
 */
struct tess_params {
	uint64_t heap;
	uint64_t levels; /* patch 0's struct tess_levels */
	uint64_t slots;  /* the VDM path: TESS_SLOT_B for each patch */
	uint64_t counts; /* the prefix-sum path: as in struct scan_params */
	uint64_t draw;   /* likewise */
	uint32_t levels_stride_B;
	uint32_t patch_count; /* of all instances */
	uint32_t spacing;     /* enum tess_spacing */
	uint32_t output;      /* enum tess_output */
};

/*
 * How the TES finds its patch and coordinate from its vertex ID. Both structures are one heap unit:
 *
 *   block = unit number (ID >> TESS_BLOCK_SHIFT) of the heap
 *   point = unit number (ID + block.point_bias), a sum that wraps at 32 bits
 *   patch = block.patch + its instance in the Index List
 *
 * A patch takes only as many IDs as it has points, rounded up to a block, so IDs run out no sooner
 * than the heap does. Patches with the same levels can share their points and indices.
 */
#define TESS_BLOCK_SHIFT 5

struct tess_block {
	uint32_t point_bias;
	uint32_t patch;
};

/* 16.16 fixed point. For triangles, w = 1 - u - v. */
struct tess_point {
	uint32_t u, v;
};

#ifndef __OPENCL_C_VERSION__
/* tess_draw_DOMAIN on the CPU. Every address but heap.base_va is then a host pointer. */
void tess_draw_on_cpu(enum tess_domain domain, const struct tess_params *params);
#endif
