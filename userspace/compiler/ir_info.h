/* SPDX-License-Identifier: MIT */
/* What a shader declares: its stage, modes and interface. */
#pragma once

#include "compiler/ir_ops.h"
#include "util/alloc.h"

enum ir_stage {
	IR_STAGE_VERTEX,
	IR_STAGE_TESS_CONTROL,
	IR_STAGE_TESS_EVAL,
	IR_STAGE_GEOMETRY,
	IR_STAGE_FRAGMENT,
	IR_STAGE_COMPUTE, /* OpenCL kernels too */
	IR_STAGE_COUNT,
};

const char *ir_stage_name(enum ir_stage stage);

/* A slot is four words. Distances are compact: element i is word i from the first slot. */
enum ir_slot {
	IR_SLOT_POSITION,
	IR_SLOT_POINT_SIZE,
	IR_SLOT_CLIP_DISTANCE, /* two slots */
	IR_SLOT_CULL_DISTANCE = IR_SLOT_CLIP_DISTANCE + 2,
	IR_SLOT_LAYER = IR_SLOT_CULL_DISTANCE + 2,
	IR_SLOT_VIEWPORT,
	IR_SLOT_PRIMITIVE_ID, /* as a GS output */
	IR_SLOT_EDGE_FLAG,    /* never from SPIR-V */
	IR_SLOT_FRAG_DEPTH,
	IR_SLOT_SAMPLE_MASK,
	IR_SLOT_USER = 16, /* + Location: varyings, vertex attributes and colour outputs */
	IR_SLOT_COUNT = 64,
};

enum ir_patch_slot {
	IR_PATCH_SLOT_OUTER, /* compact: four words */
	IR_PATCH_SLOT_INNER, /* compact: two words */
	IR_PATCH_SLOT_USER,  /* + Location */
	IR_PATCH_SLOT_COUNT = 64,
};

/* Zero stands for "this stage does not say" in the next four. */
enum ir_domain {
	IR_DOMAIN_ISOLINES = 1,
	IR_DOMAIN_TRIANGLES,
	IR_DOMAIN_QUADS
};
enum ir_spacing {
	IR_SPACING_EQUAL = 1,
	IR_SPACING_FRACTIONAL_ODD,
	IR_SPACING_FRACTIONAL_EVEN
};
enum ir_winding {
	IR_WINDING_CW = 1,
	IR_WINDING_CCW
};
enum ir_primitive {
	IR_PRIMITIVE_POINTS = 1,
	IR_PRIMITIVE_LINES, /* as an output, line strips */
	IR_PRIMITIVE_TRIANGLES,
	IR_PRIMITIVE_LINES_ADJACENCY,
	IR_PRIMITIVE_TRIANGLES_ADJACENCY,
};

enum ir_scalar {
	IR_SCALAR_FLOAT,
	IR_SCALAR_INT,
	IR_SCALAR_UINT,
	IR_SCALAR_BOOL
};

/*
 * A scalar, vector or matrix, or an array of one of those. Structs and outer arrays are flattened
 * and named as GL does: "light[1].colour", "Block.member", "gl_Position". A bool is 0 or not.
 */
struct ir_field {
	char *name; /* empty where the SPIR-V has no names */
	enum ir_scalar scalar;
	unsigned rows, columns; /* a vec3 is 3 by 1 */
	unsigned length;        /* 0 unless an array; per-vertex arrays do not count */
	bool row_major;
	/* In an input or output, offset_B / 4 is the word number. */
	unsigned offset_B, array_stride_B, matrix_stride_B;
	int location; /* of a uniform, or -1 */

	/* Inputs and outputs only */
	bool patch;
	enum ir_interp interp;
	unsigned stream;
	int xfb_buffer; /* -1 unless the shader asks for capture */
	unsigned xfb_offset_B, xfb_stride_B;
};

typedef VEC(struct ir_field) ir_fields;

enum ir_resource_kind {
	IR_RESOURCE_UNIFORM_BUFFER,
	IR_RESOURCE_STORAGE_BUFFER,
	IR_RESOURCE_ATOMIC_COUNTERS, /* a buffer */
	IR_RESOURCE_TEXTURE,         /* with a sampler, unless the shader gives it another */
	IR_RESOURCE_SAMPLER,
	IR_RESOURCE_IMAGE, /* a storage image */
	IR_RESOURCE_ATTACHMENT,
};

struct ir_resource {
	char *name; /* the block's, or the sampler variable's */
	enum ir_resource_kind kind;
	unsigned set, binding;
	unsigned length;   /* 0 unless an array */
	bool unsized;      /* an array whose length the shader leaves to the caller */
	bool has_integers; /* the shader takes its texels for integers */
	unsigned size_B;   /* of a buffer, without any unsized array */
	ir_fields fields;
};

struct ir_info {
	enum ir_stage stage;
	char *name; /* of the entry point */

	struct {
		enum ir_domain domain;
		enum ir_spacing spacing;
		enum ir_winding winding;
		bool point_mode;
		unsigned output_vertices;
	} tess;
	struct {
		enum ir_primitive input, output;
		unsigned max_vertices, invocations;
	} geometry;
	struct {
		bool origin_upper_left, pixel_center_integer, early_tests;
		/* Set it in a background program, which need not wait for earlier pixels. */
		bool ignore_tile_order;
	} fragment;
	unsigned workgroup_size[3]; /* zeros if a kernel leaves it open */
	unsigned local_size_B;
	/* The compiler may fill the uniform registers from this half on, unless it is 0. */
	unsigned spare_uniforms;
	bool wants_preshader;
	bool has_addresses;                      /* it can reach buffers that are not bound */
	unsigned clip_distances, cull_distances; /* written, or read by an FS */

	ir_fields inputs, outputs;
	/* The default block: loose uniforms or push constants, or a kernel's arguments. */
	ir_fields uniforms;
	unsigned uniforms_size_B;
	uint8_t *uniform_defaults; /* uniforms_size_B bytes of initialisers, zero elsewhere */
	VEC(struct ir_resource) resources;

	/* What the code uses, as of the last ir_gather() or ir_optimize(). Bits are slots. */
	struct ir_usage {
		uint64_t inputs, outputs, outputs_read;
		uint64_t patch_inputs, patch_outputs, patch_outputs_read;
		uint64_t sysvals;
		uint64_t flat_inputs, linear_inputs;
		bool writes_memory, discards;
	} used;
};
