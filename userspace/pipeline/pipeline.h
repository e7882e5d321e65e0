/* SPDX-License-Identifier: MIT */
/*
 * Programs, draws and dispatches. Conventions are OpenGL's: clip z runs from -w to w, and row 0
 * of an image is at clip y = -1.
 *
 * Work is recorded, and runs at pipe_flush() or sooner. It sees the memory writes of earlier
 * work. Uniforms and state are copied when it is recorded, but buffers and images are not: flush
 * before the CPU reads them, or changes one that recorded work uses.
 */
#pragma once

#include "compiler/ir_info.h"
#include "drm/gpu.h"
#include "genxml/g13.h"
#include "shaders/draw.h"

#define PIPE_MAX_ATTRIBUTES 32
#define PIPE_MAX_BINDINGS 96
#define PIPE_MAX_TEXTURES 32
#define PIPE_MAX_PATCH_VERTICES 32
#define PIPE_MAX_XFB_BUFFERS DRAW_XFB_BUFFERS
#define PIPE_MAX_STREAMS DRAW_STREAMS
#define PIPE_MAX_IMAGE_PX 16384
#define PIPE_MAX_LAYERS 2048
#define PIPE_MAX_LOD_64THS (14 * 64)

enum pipe_tess_path {
	PIPE_TESS_DEFAULT, /* VDM, but the prefix sum for indirect draws */
	PIPE_TESS_VDM,
	PIPE_TESS_PREFIX_SUM, /* taken in any case before a GS or transform feedback */
	PIPE_TESS_CPU,
};

struct pipe_options {
	enum pipe_tess_path tess_path;
	uint32_t heap_size_B; /* at first; 0 means 128 MiB */
	uint32_t heap_max_B;  /* 0 means HEAP_MAX_B */
	unsigned timeout_ms;  /* of each wait; 0 means ten minutes */
	bool split_submits;   /* wait for a pass's dispatches before submitting its draws */

	/* Called after each submit's fence, while its memory is still as the GPU left it. */
	void (*on_finished)(void *data, const struct gpu_commands *commands);
	void *data;
};

struct pipe_context;

/* The device must outlive the context, and the context all that is made from it. */
struct pipe_context *pipe_context_create(const struct gpu_device *device,
					 const struct pipe_options *options, struct error *error);
void pipe_context_destroy(struct pipe_context *context);

/* Submits what is recorded and waits for it. After a failure that work is gone. */
bool pipe_flush(struct pipe_context *context, struct error *error);

/* `data` may be NULL, for zeros. */
struct gpu_buffer *pipe_buffer_create(struct pipe_context *context, const void *data,
				      uint64_t size_B, struct error *error);

/* Like the other destroy functions, it may be called while recorded work uses the object. */
void pipe_buffer_destroy(struct pipe_context *context, struct gpu_buffer *buffer);

enum pipe_format {
	PIPE_RGBA8,
	PIPE_RGBA32F,
	PIPE_R32F,
	PIPE_R32UI,
	PIPE_R32I,
};

static inline bool pipe_format_has_integers(enum pipe_format format)
{
	return format == PIPE_R32UI || format == PIPE_R32I;
}

/* Unless it is tiled, an image has one level, and texel (x, y) is in row y of memory->map. */
struct pipe_image {
	struct gpu_buffer *memory;
	enum pipe_format format;
	unsigned width_px, height_px, layers;
	uint32_t stride_B;
	uint64_t layer_stride_B;

	bool tiled, mipmapped;
	enum ir_tex_dim dim; /* if tiled */
	unsigned samples;    /* 2 or 4 with a multisampled `dim`, else 0 */
};

static inline unsigned minify(unsigned size_px, unsigned level)
{
	return MAX(size_px >> level, 1);
}

/* `texels` are tightly packed, or NULL. Free it with pipe_buffer_destroy(image->memory). */
bool pipe_image_create(struct pipe_context *context, struct pipe_image *image,
		       enum pipe_format format, unsigned width_px, unsigned height_px,
		       unsigned layers, const void *texels, struct error *error);

/*
 * Gives memory to an image that cannot be drawn to. The caller has set its format (of 32-bit
 * texels), sizes, `dim`, `samples` and `mipmapped`. A cube has six layers. Only a 2D one whose
 * sides are powers of two has mipmaps.
 */
bool pipe_tiled_image_create(struct pipe_context *context, struct pipe_image *image,
			     struct error *error);
unsigned pipe_image_levels(const struct pipe_image *image);

/* Where the CPU finds a texel of any image. Its samples follow one another. */
void *pipe_image_texel(const struct pipe_image *image, unsigned level, unsigned layer, unsigned x,
		       unsigned y);

/* RGBA8 colour and float depth. Both start as zeros. */
struct pipe_target {
	struct pipe_image colour;
	struct gpu_buffer *depth;
};

bool pipe_target_create(struct pipe_context *context, struct pipe_target *target, unsigned width_px,
			unsigned height_px, unsigned layers, struct error *error);
void pipe_target_destroy(struct pipe_context *context, struct pipe_target *target);

/* NULL leaves that buffer as it is. */
bool pipe_clear(struct pipe_context *context, const struct pipe_target *target,
		const float colour[4], const float *depth, struct error *error);

/* These flush, and give a layer's tightly packed rows from row 0. */
bool pipe_read_colour(struct pipe_context *context, const struct pipe_target *target,
		      unsigned layer, uint8_t *rgba, struct error *error);
bool pipe_read_depth(struct pipe_context *context, const struct pipe_target *target, unsigned layer,
		     float *depth, struct error *error);

struct pipe_spirv {
	const uint32_t *words;
	size_t word_count;
};

struct pipe_program;

/* One module for each stage, in any order; empty ones are ignored. Code is made at first use. */
struct pipe_program *pipe_program_create(struct pipe_context *context,
					 const struct pipe_spirv *modules, unsigned count,
					 struct error *error);
void pipe_program_destroy(struct pipe_program *program);

/* Attributes, uniforms, blocks and samplers by name. NULL if there is no such stage. */
const struct ir_info *pipe_program_info(const struct pipe_program *program, enum ir_stage stage);

/* The machine code that the program's draws and dispatches have needed so far. */
struct pipe_code_size {
	unsigned shaders, instructions;
	unsigned register_halves; /* of the shader with the most */
};

struct pipe_code_size pipe_program_code_size(const struct pipe_program *program);

/*
 * Sets a loose uniform, such as "scale", "light[1].colour" or "weights[3]", in each stage that has
 * it, from tightly packed 32-bit words. Matrices go by columns, and more words than one element
 * holds fill the next ones. A sampler takes one word, its texture binding.
 */
bool pipe_program_set_uniform(struct pipe_program *program, const char *name, const void *words,
			      unsigned word_count, struct error *error);

/*
 * Moves a block or sampler to another binding. An array takes consecutive ones, and "name[2]" moves
 * one element.
 */
bool pipe_program_set_binding(struct pipe_program *program, const char *name, unsigned binding,
			      struct error *error);

/* Gives an array that the shaders declare as `name[]` its length, as a Vulkan layout would. */
void pipe_program_set_length(struct pipe_program *program, unsigned set, unsigned binding,
			     unsigned length);

/* A bit for each transform feedback buffer that an output goes to. */
unsigned pipe_program_xfb_buffers(const struct pipe_program *program);

/*
 * As glTransformFeedbackVaryings: captures these outputs of the last stage before the rasteriser,
 * in place of any that its xfb qualifiers name. Knows gl_NextBuffer and gl_SkipComponentsN.
 */
bool pipe_program_set_xfb(struct pipe_program *program, const char *const *names, unsigned count,
			  bool separate_buffers, struct error *error);

/* From offset_B to the end of a buffer. */
struct pipe_slice {
	struct gpu_buffer *buffer;
	uint64_t offset_B;
};

struct pipe_texture {
	const struct pipe_image *image;
	struct g13_sampler sampler;
	float border[4];                   /* if sampler.border is custom */
	unsigned first_level, level_count; /* a count of 0 means all the rest */
	bool swizzled;
	enum g13_swizzle swizzle[4];
};

/* Vulkan's way to bind. A sampler needs no image, and a storage image uses its first level. */
struct pipe_descriptor {
	unsigned set, binding, element;
	struct pipe_slice buffer;
	struct pipe_texture texture;

	/* In OpenGL, a buffer and a texture may have the same binding. */
	enum {
		PIPE_ONLY_BUFFERS = 1,
		PIPE_ONLY_TEXTURES
	} only;
};

/*
 * A shader's resource is looked for among the descriptors. Failing that, one of set 0 comes from
 * the tables, where as in OpenGL an array takes consecutive bindings. Those hold no storage
 * images or attachments. It is an error for a shader to use what is empty or too small.
 */
struct pipe_bindings {
	const struct pipe_descriptor *descriptors;
	size_t descriptor_count;

	struct pipe_slice uniform_buffers[PIPE_MAX_BINDINGS];
	struct pipe_slice storage_buffers[PIPE_MAX_BINDINGS];
	struct pipe_slice atomic_buffers[PIPE_MAX_BINDINGS];
	struct pipe_texture textures[PIPE_MAX_TEXTURES];
};

/*
 * 32-bit components, passed as they are; missing ones are 0, 0, 0, 1. Reads past the buffer give
 * its last element. With no buffer, each vertex gets `constant`.
 */
struct pipe_attribute {
	struct pipe_slice slice;
	uint32_t stride_B;
	uint32_t components;
	uint32_t divisor; /* instances that share an element; 0 for an element per vertex */
	uint32_t constant[4];
};

/* OpenGL's numbers. */
enum pipe_topology {
	PIPE_POINTS,
	PIPE_LINES,
	PIPE_LINE_LOOP,
	PIPE_LINE_STRIP,
	PIPE_TRIANGLES,
	PIPE_TRIANGLE_STRIP,
	PIPE_TRIANGLE_FAN,
	PIPE_QUADS,
	PIPE_QUAD_STRIP,
	PIPE_POLYGON,
	PIPE_LINES_ADJACENCY,
	PIPE_LINE_STRIP_ADJACENCY,
	PIPE_TRIANGLES_ADJACENCY,
	PIPE_TRIANGLE_STRIP_ADJACENCY,
	PIPE_PATCHES,
};

/* Each odd one is one minus the one before. */
enum pipe_blend_factor {
	PIPE_BLEND_ZERO,
	PIPE_BLEND_ONE,
	PIPE_BLEND_SRC_COLOUR,
	PIPE_BLEND_ONE_MINUS_SRC_COLOUR,
	PIPE_BLEND_SRC_ALPHA,
	PIPE_BLEND_ONE_MINUS_SRC_ALPHA,
	PIPE_BLEND_DST_COLOUR,
	PIPE_BLEND_ONE_MINUS_DST_COLOUR,
	PIPE_BLEND_DST_ALPHA,
	PIPE_BLEND_ONE_MINUS_DST_ALPHA,
};

/* All zeros is OpenGL's initial state, but for a target, a program and the default levels. */
struct pipe_state {
	const struct pipe_target *target;
	struct pipe_program *program;
	struct pipe_bindings bindings;
	struct pipe_attribute attributes[PIPE_MAX_ATTRIBUTES]; /* by location */
	struct pipe_attribute edge_flags; /* one component; with no buffer, all edges show */

	unsigned patch_vertices;           /* 0 means 3 */
	struct tess_levels default_levels; /* for a program with no TCS */

	/* Capture is on if `counters` is set. With no buffers, it only counts what is generated. */
	struct {
		struct pipe_slice counters; /* struct xfb_counters */
		struct pipe_slice buffers[PIPE_MAX_XFB_BUFFERS];
	} xfb;

	struct {
		float x, y, width, height; /* a width of 0 means the whole target */
	} viewport;
	uint8_t clip_distances; /* a mask of those that clip */
	bool cull_front, cull_back, front_is_cw;
	bool first_vertex_provokes;
	enum g13_polygon_mode polygon_mode; /* of both faces */
	bool discard;                       /* stop before the rasteriser */
	bool program_point_size;
	float point_size, line_width; /* 0 means 1 */

	bool depth_test, depth_read_only;
	enum g13_zs_func depth_func; /* set it along with depth_test */

	bool blend; /* source * blend_src + destination * blend_dst */
	enum pipe_blend_factor blend_src, blend_dst;
};

struct pipe_draw {
	enum pipe_topology topology;
	uint32_t first, count; /* vertices, or indices */
	uint32_t instances, base_instance;

	unsigned index_size_B; /* 1, 2 or 4; 0 if not indexed */
	struct pipe_slice indices;
	int32_t base_vertex;
	bool restart; /* ignored for patches */
	uint32_t restart_index;

	/* If set, OpenGL's record of 4 words (5 if indexed) gives the counts and bases instead. */
	struct pipe_slice indirect;
};

bool pipe_draw(struct pipe_context *context, const struct pipe_state *state,
	       const struct pipe_draw *draw, struct error *error);

bool pipe_dispatch(struct pipe_context *context, struct pipe_program *program,
		   const struct pipe_bindings *bindings, const uint32_t workgroups[3],
		   struct error *error);

/* What the tessellator wrote. It holds until the next call on the context. */
struct pipe_tessellation {
	const uint8_t *heap;
	uint64_t heap_va, heap_size_B;
	const uint8_t *slots;     /* TESS_SLOT_B for each patch; NULL on the prefix-sum path */
	const uint32_t *counts;   /* the prefix-sum path: as scan_counts leaves them */
	struct indexed_draw draw; /* likewise */
};

/* Runs the tessellator alone, on the context's path, and waits for it. */
bool pipe_tessellate(struct pipe_context *context, enum tess_domain domain,
		     enum tess_spacing spacing, enum tess_output output,
		     const struct tess_levels *levels, uint32_t patch_count,
		     struct pipe_tessellation *result, struct error *error);
