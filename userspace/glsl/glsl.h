/* SPDX-License-Identifier: MIT */
/* The GLSL front end, on glslang and SPIRV-Tools. Only the agxkit program links it. */
#pragma once

#include "compiler/ir_info.h"
#include "util/error.h"

/* Uniforms that hold the compatibility profile's state, in a program that needs them. */
#define GLSL_PROJECTION "legacy_Projection"  /* a mat4; the model-view matrix is the identity */
#define GLSL_COLOUR "legacy_Color"           /* the current colour */
#define GLSL_CLIP_PLANES "legacy_ClipPlanes" /* turn gl_ClipVertex into clip distances */
#define GLSL_READ_PLANES "legacy_ClipPlane"  /* the same values, for gl_ClipPlane */
#define GLSL_MAX_CLIP_PLANES 8

struct glsl_source {
	enum ir_stage stage;
	const char *text;
	const char *path;         /* for messages */
	unsigned first_line;      /* of the text within that file, from 1 */
	unsigned default_version; /* such as 150, for a text with no #version; 0 means 110 */
};

/* A SPIR-V module for each stage; empty where the program has no such stage. */
struct glsl_program {
	VEC(uint32_t) spirv[IR_STAGE_COUNT];
	bool reads_depth_mode; /* through shadow2D() or its kin */
};

enum glsl_linkage {
	GLSL_WHOLE_PROGRAM,
	GLSL_SEPARABLE_PROGRAM,
	GLSL_PROGRAM_PER_STAGE,
};

/* What a program is, besides its sources. */
struct glsl_options {
	enum glsl_linkage linkage;
	bool fixed_vertex_stage; /* add one, to fragment shaders that come alone */
};

/* From best to worst. */
enum glsl_outcome {
	GLSL_LINKED,
	GLSL_LINK_ERROR, /* each shader compiles, but they make no program */
	GLSL_REFUSED,    /* one does not compile, or is past a limit, or needs what we lack */
};

/*
 * Compiles and links desktop GLSL 1.10 and up, or GLSL ES. A stage may have several sources.
 * Inputs and outputs with no location get one, matched by name between stages. Names are kept, so
 * find attributes, uniforms, blocks and samplers in each stage's struct ir_info. gl_Vertex becomes
 * an attribute named "piglit_vertex", and gl_FragColor colour output 0.
 */
bool glsl_compile(const struct glsl_source *sources, size_t count, struct glsl_program *program,
		  struct error *error);
void glsl_program_free(struct glsl_program *program);

/*
 * Whether the sources declare that name as a scalar or vector of bools, or of uints. SPIR-V makes
 * the one the other in a block.
 */
bool glsl_declares(const struct glsl_source *sources, size_t count, const char *name,
		   enum ir_scalar scalar);

/* As glsl_compile(). */
enum glsl_outcome glsl_build(const struct glsl_source *sources, size_t count,
			     const struct glsl_options *options, struct glsl_program *program,
			     struct error *error);
