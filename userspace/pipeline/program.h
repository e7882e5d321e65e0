/* SPDX-License-Identifier: MIT */
/* A program, and its variants: the machine code for one combination of draw state. */
#pragma once

#include "cmd/scratch.h"
#include "cmd/usc.h"
#include "compiler/compiler.h"
#include "pipeline/stages.h"

#define SLOT_WORDS 4
#define SLOT_B (SLOT_WORDS * 4)
#define VERTEX_WORDS (IR_SLOT_COUNT * SLOT_WORDS)

/* Edge flags are fetched as one more attribute. */
#define EDGE_FLAG_ATTRIBUTE PIPE_MAX_ATTRIBUTES

/* A value that the CPU looks up for a shader at each draw. */
struct push {
	enum push_kind {
		PUSH_UNIFORM_WORD,  /* index: its byte in the stage's default block */
		PUSH_BUFFER_SIZE,   /* index: the resource */
		PUSH_TEXTURE_WIDTH, /* these seven follow enum ir_tex_size */
		PUSH_TEXTURE_HEIGHT,
		PUSH_TEXTURE_LAYERS,
		PUSH_TEXTURE_LEVELS,
		PUSH_TEXTURE_SAMPLES,
		PUSH_TEXTURE_ROW_B,
		PUSH_TEXTURE_LAYER_B,
		PUSH_ATTRIBUTE_STRIDE, /* index: the location */
		PUSH_ATTRIBUTE_LAST,
		PUSH_ATTRIBUTE_DIVISOR,
		PUSH_DEFAULT_LEVEL,
		PUSH_POINT_SIZE,
		PUSH_TARGET_HEIGHT,
		PUSH_WORKGROUP_COUNT,
		/* The rest are addresses. */
		PUSH_UNIFORM_BLOCK,
		PUSH_BUFFER,
		PUSH_ATTRIBUTE,
	} kind;
	enum ir_stage stage;
	unsigned index, element;
	unsigned offset_B; /* in the shader's table */
};

static inline unsigned push_size_B(enum push_kind kind)
{
	return kind >= PUSH_UNIFORM_BLOCK ? sizeof(uint64_t) : sizeof(uint32_t);
}

/*
 * Uniform registers hold struct draw_values, and then as much of the table as fits. The table
 * starts with its own address, through which the rest is read.
 */
#define TABLE_START_HALVES (sizeof(struct draw_values) / 2)
#define TABLE_IN_REGISTERS_B ((CMD_UNIFORM_HALVES - TABLE_START_HALVES) * 2)

/* Sampler 0 is for fetches. Texture register i goes with sampler i + 1. */
#define MAX_SHADER_TEXTURES (CMD_MAX_SAMPLERS - 1)

struct used_texture {
	struct push source, sampler; /* only their stages, resources and elements count */
	enum ir_tex_dim dim;
	unsigned is_written;  /* the register holds a PBE descriptor */
	unsigned is_compared; /* with a reference, which its sampler must allow */
};

/* One piece of machine code, which may hold several API stages. */
struct hardware_shader {
	struct gpu_buffer *code; /* NULL if the variant has no such shader */
	struct cmd_shader usc;   /* all but the addresses of its state */
	VEC(struct push) pushes;
	unsigned table_B;
	VEC(struct used_texture) textures;
	unsigned instructions;
	bool writes_memory; /* the API's memory */
};

/* Every member is a byte, so that keys compare as memory. */
struct variant_key {
	uint8_t topology, patch_vertices, index_size_B;
	bool restart, instanced, in_pieces, first_provokes;
	bool captures, discard;
	uint8_t polygon_mode;
	bool edge_flags, cull_front, cull_back, front_is_cw; /* unless polygons are filled */
	bool program_point_size, layered;
	uint8_t clip_distances;
	bool blend;
	uint8_t blend_src, blend_dst;
	struct {
		uint8_t components;
		bool per_instance;
	} attributes[EDGE_FLAG_ATTRIBUTE + 1];
};

/* How the hardware vertex stage's outputs reach the fragment shader. */
struct linkage {
	VEC(uint32_t) varyings; /* output words, in the hardware's order */
	VEC(struct g13_cf_binding) bindings;
	struct g13_cf_header header;
	struct g13_ppp_varyings counts;
	struct g13_ppp_output_select select;
	unsigned output_words;
	bool generates_primitive_id;
};

struct variant {
	struct variant_key key;
	const struct stage_plan *plan;
	enum ir_primitive rasterised; /* points, lines or triangles */
	struct hardware_shader unmerged_vertex, control, geometry, vertex, fragment, compute;
	struct linkage linkage;
	bool is_translucent; /* a fragment that passes its tests may leave what is behind it showing
			      */
	bool writes_depth, needs_whole_quads;

	/* The sizes and rules that do not depend on the draw's counts. */
	struct draw_params params;
	uint64_t gs_slots; /* what a GS vertex holds */
	enum tess_domain domain;
};

struct captured_word {
	unsigned word, stream, buffer, offset_B;
};

/* An element of an array of resources that does not follow the array's binding. */
struct element_binding {
	const struct ir_resource *resource;
	unsigned element, binding;
};

struct pipe_program {
	struct pipe_context *context;
	struct ir_shader *stages[IR_STAGE_COUNT];
	uint8_t *uniforms[IR_STAGE_COUNT];
	VEC(struct captured_word) captured;
	unsigned xfb_stride_B[PIPE_MAX_XFB_BUFFERS];
	VEC(struct element_binding) element_bindings;
	VEC(struct variant *) variants;
};

/* The last stage before the rasteriser. */
const struct ir_info *program_last_info(const struct pipe_program *program);

/* Captures what the last stage's xfb qualifiers name. */
bool program_set_declared_xfb(struct pipe_program *program, struct error *error);

/* Gives the field that a name such as "a.b[2]" means, and which element, or NULL. */
const struct ir_field *fields_find(const ir_fields *fields, const char *name, unsigned *element,
				   bool *is_indexed);

unsigned program_binding(const struct pipe_program *program, const struct ir_resource *resource,
			 unsigned element);

/* Compiles the variant unless the program has it. A compute program has one, with a zero key. */
const struct variant *program_variant(struct pipe_program *program, const struct variant_key *key,
				      struct error *error);
void program_drop_variants(struct pipe_program *program);

/* Where a word is in a record that holds only the slots of a mask. */
static inline unsigned record_offset_B(uint64_t slots, unsigned word)
{
	return __builtin_popcountll(slots & BIT_MASK(word / SLOT_WORDS)) * SLOT_B +
	       word % SLOT_WORDS * sizeof(uint32_t);
}

static inline unsigned record_size_B(uint64_t slots)
{
	return __builtin_popcountll(slots) * SLOT_B;
}

static inline bool variant_compute_has_effects(const struct variant *variant)
{
	return variant->unmerged_vertex.writes_memory || variant->control.writes_memory ||
	       variant->geometry.writes_memory;
}

static inline bool variant_render_has_effects(const struct variant *variant)
{
	return variant->vertex.writes_memory || variant->fragment.writes_memory;
}
