/* SPDX-License-Identifier: MIT */
/* The context, and the batch that it is recording: one compute command, then one render pass. */
#pragma once

#include "cmd/stream.h"
#include "compiler/kernel.h"
#include "pipeline/program.h"

/* Memory that a batch changes, and that must be put back before it is repeated. */
struct undo {
	void *map;
	uint8_t saved[sizeof(struct xfb_counters)];
	size_t size_B;
};

struct batch {
	struct cmd_stream cdm, vdm;

	bool has_pass;
	struct pipe_target target;
	bool clears_colour, clears_depth;
	float clear_colour[4], clear_depth;
	VEC(struct g13_scissor_packed) scissors;
	bool writes_depth;

	unsigned scratch_size_B[CMD_SHADER_TILE]; /* by kind */
	double heap_bound_B;                      /* the most that its draws can take */
	bool has_indirect_draw; /* whose record may change, and break that bound */
	bool gpu_uses_heap, captures;
	bool compute_has_effects, render_has_effects; /* shaders write the API's memory */
	VEC(struct undo) undos;
};

enum tile_program {
	TILE_CLEAR,
	TILE_LOAD,
	TILE_STORE,
	TILE_PROGRAM_COUNT,
};

struct loaded_kernel {
	const struct compiled_kernel *kernel;
	uint64_t code;
};

struct pipe_context {
	struct pipe_options options;
	struct gpu_vm vm;
	struct gpu_queue queue;
	struct batch batch;
	struct cmd_pool data, usc;        /* the batch's */
	void *buffers;                    /* a tree of those from pipe_buffer_create() */
	VEC(struct gpu_buffer *) retired; /* destroyed, but kept until the batch ends */
	void (*amend)(void *data, struct drm_asahi_cmd_compute *, struct drm_asahi_cmd_render *);
	void *amend_data;

	struct cmd_scratch scratch[CMD_SHADER_TILE]; /* by kind */
	struct cmd_pool code; /* never reset: it lasts as long as the context */
	VEC(struct loaded_kernel) kernels;
	struct hardware_shader tile_programs[TILE_PROGRAM_COUNT][2]; /* plain, layered */

	/* The CPU takes from `heap` while it records. Kernels go on from there in `gpu_heap`. */
	struct heap heap;
	struct gpu_buffer *heap_memory, *gpu_heap;
	uint32_t heap_last_used; /* by the batch before */

	/* For a draw in pieces: units that outlast each batch, and a heap that may not grow. */
	uint32_t heap_kept;
	bool heap_is_held, heap_was_full;
};

/* heap.c */
bool heap_prepare(struct pipe_context *context, struct error *error);

/* Keeps what the CPU has taken. Fails, and sets heap_was_full, at the limit or if it is held. */
bool heap_grow(struct pipe_context *context, struct error *error);

/* batch.c */
bool batch_is_empty(const struct batch *batch);

/* Makes the pass draw to `target`. It may flush. */
bool batch_use_target(struct pipe_context *context, const struct pipe_target *target,
		      struct error *error);
void batch_save(struct batch *batch, void *map, size_t size_B);

/* Runs the dispatches so far, and keeps the pass and all memory. */
bool batch_run_compute(struct pipe_context *context, struct error *error);

/* Forgets all that is recorded, and frees its memory. */
void batch_reset(struct pipe_context *context);

/* pass.c */
bool pass_finish(struct pipe_context *context, struct drm_asahi_cmd_render *render,
		 struct error *error);

/* target.c */
uint64_t target_depth_layer_B(const struct pipe_target *target);

/* image.c */
#define CUBE_FACES 6

uint64_t image_upload_texture(struct cmd_pool *pool, const struct pipe_image *image);
uint64_t image_upload_pbe(struct cmd_pool *pool, const struct pipe_image *image);
struct g13_texture image_texture(const struct pipe_image *image, bool layered);
struct g13_pbe image_pbe(const struct pipe_image *image, bool layered);
unsigned image_texel_B(const struct pipe_image *image); /* with all its samples */

/* tiling.c: one level, in the GPU's own order. */
uint64_t tiled_size_B(unsigned texel_B, unsigned width_px, unsigned height_px);
size_t tiled_texel(unsigned texel_B, unsigned width_px, unsigned height_px, unsigned x, unsigned y);

/* texture.c */
bool image_has_shape(const struct pipe_image *image, enum ir_resource_kind use,
		     enum ir_tex_dim dim);
struct g13_texture texture_descriptor(const struct pipe_texture *texture, enum ir_tex_dim dim);
struct g13_pbe texture_pbe(const struct pipe_texture *texture, enum ir_tex_dim dim);
unsigned texture_size(const struct pipe_texture *texture, enum ir_tex_size which);

/* The sampler that fetches use: out of bounds, they give zeros. */
extern const struct g13_sampler fetch_sampler;

/* launch.c. `grid` may be NULL, for one workgroup. */
struct launch_grid {
	const uint32_t *workgroups; /* if the CPU knows them */
	uint64_t indirect;
};

void launch_usc(struct pipe_context *context, const struct cmd_usc *usc,
		const struct launch_grid *grid);
void launch_kernel(struct pipe_context *context, const struct compiled_kernel *kernel,
		   uint64_t params, const struct launch_grid *grid);
void launch_skip_pass_if_full(struct pipe_context *context);

/* A draw whose dispatches are being recorded. */
struct recording {
	struct pipe_context *context;
	struct draw_params *params;
	uint64_t params_va;
	bool sized_on_gpu;
	uint32_t piece_primitives; /* 0 for a whole draw */
	enum pipe_tess_path path;
	enum tess_domain domain;
};

#define recording_va(recording, member)                                                            \
	((recording)->params_va + offsetof(struct draw_params, member))
#define recording_grid(recording, member)                                                          \
	(&(struct launch_grid){ (recording)->sized_on_gpu ? NULL : (recording)->params->member,    \
				recording_va(recording, member) })

/* Copies the template to the GPU, and links its parts by their addresses. */
bool recording_begin(struct recording *recording, struct pipe_context *context,
		     const struct draw_params *template, bool uses_heap, struct error *error);

/* Sizes the draw: at once, or by recording the set-up kernel. */
bool recording_set_up(struct recording *recording, struct error *error);

/* Does nothing unless the VS has a kernel of its own. */
void recording_vertices(struct recording *recording, const struct cmd_usc *vertex);
bool recording_tessellate(struct recording *recording, struct error *error);
void recording_geometry(struct recording *recording, const struct cmd_usc *geometry,
			bool follows_tessellation);

/* Some consecutive primitives of a direct draw, counted through all its instances. */
struct draw_piece {
	struct draw_values whole; /* from draw_run_vertices() */
	uint32_t first, count;
};

struct draw_job {
	struct pipe_context *context;
	const struct pipe_state *state;
	const struct pipe_draw *draw;
	const struct variant *variant;
	const struct draw_piece *piece; /* NULL for the whole draw */

	/* These are draw.c's own. */
	struct recording recording;
	struct cmd_usc unmerged_vertex, control, geometry, vertex, fragment;
};

/* draw.c */
bool draw_record(struct draw_job *job, struct error *error);

/* Runs what the pieces share: the search for restarts, and a VS with a kernel of its own. */
bool draw_run_vertices(struct draw_job *job, struct draw_values *whole, struct error *error);

struct saved_range {
	void *map, *copy;
	size_t size_B;
};

/* snapshot.c. All zeros is an empty one, and it must be finished even if taking it failed. */
struct snapshot {
	VEC(struct saved_range) ranges;
};

bool snapshot_take(struct snapshot *snapshot, const struct draw_job *job, struct error *error);
void snapshot_finish(struct snapshot *snapshot, bool put_back);

/* pieces.c: the most that a draw can take from the heap. It reads an indirect draw's record. */
double draw_heap_bound_B(const struct draw_job *job);

/* Runs a draw that may not fit, whole or in pieces. The batch holds nothing but clears. */
bool draw_large(struct draw_job *job, struct error *error);

/* bind.c */
struct bind_sources {
	const struct pipe_program *program;
	const struct pipe_bindings *bindings;
	const struct pipe_state *state; /* NULL in a dispatch */
	const uint32_t *workgroups;     /* NULL in a draw */
	uint64_t draw_values;
};

/* Uploads what a shader reads, and its USC words. A shader with no code is left alone. */
bool bind_shader(struct pipe_context *context, const struct hardware_shader *shader,
		 const struct bind_sources *sources, struct cmd_usc *usc, struct error *error);

/* The bytes from a slice's offset to the end of its buffer, at most what 32 bits hold. */
uint32_t slice_size_B(const struct pipe_slice *slice);
const struct pipe_attribute *state_attribute(const struct pipe_state *state, unsigned location);

/* bind_resources.c: the value of a push that describes a buffer or an image, and descriptors. */
bool bind_resource_value(const struct bind_sources *sources, const struct push *push,
			 uint64_t *value, struct error *error);
bool bind_textures(struct pipe_context *context, const struct hardware_shader *shader,
		   const struct bind_sources *sources, struct cmd_shader *usc, struct error *error);

/* raster.c */
void raster_emit_state(struct pipe_context *context, const struct pipe_state *state,
		       const struct variant *variant, const struct cmd_usc *vertex,
		       const struct cmd_usc *fragment);

/* check.c */
bool draw_check(const struct pipe_state *state, const struct pipe_draw *draw, struct error *error);
