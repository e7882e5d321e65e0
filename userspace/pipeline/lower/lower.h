/* SPDX-License-Identifier: MIT */
/*
 * From API stages to hardware shaders. Each build_*() function makes a fresh shader, works out the
 * system values and the places of the inputs and outputs, and appends stages to it. The lower_*()
 * passes then replace the API operations of the stage that was just appended.
 */
#pragma once

#include "compiler/builder.h"
#include "pipeline/program.h"

#define ALL_SAMPLES 0xff
#define CULL_SLOTS (UINT64_C(3) << IR_SLOT_CULL_DISTANCE)

/* System values that only the generated stages read. */
enum {
	SYSVAL_DEFAULT_LEVEL = IR_SYSVAL_COUNT,       /* four outer, two inner */
	SYSVAL_FLAT_SLOTS = SYSVAL_DEFAULT_LEVEL + 6, /* a mask: low word, high word */
	SYSVAL_FIRST_PROVOKES = SYSVAL_FLAT_SLOTS + 2,
	SYSVAL_OPENS_STRIP, /* the primitive is the first of its strip */
	SYSVAL_CLOSES_STRIP,
	SYSVAL_STRIP,
	SYSVAL_COUNT,
};

/* Varyings are numbered by their output word. These have none. */
enum {
	VARYING_POINT_X = VERTEX_WORDS,
	VARYING_POINT_Y,
	VARYING_Z,
};

/* Slots that no stage has. Word i is 1 where cull distance i is not negative, else 0. */
#define SURVIVES_SLOT (IR_SLOT_SAMPLE_MASK + 1)

/* Another. In an outline, word 0 says whether the polygon faces the front. */
#define FACING_SLOT (SURVIVES_SLOT + 2)

/* An input of the passthrough GS: a struct polygon_measures, in a polygon's first vertex. */
#define MEASURES_SLOT (FACING_SLOT + 1)
_Static_assert(MEASURES_SLOT < IR_SLOT_USER, "these slots are not the program's");

/* Vertices, or a patch's own variables, in memory. */
struct records {
	uint64_t slots;
	ir_value base; /* a 64-bit address, or a 32-bit offset in local memory */
	unsigned vertices;
	bool is_constant;
	bool *stored; /* optional: for each word, whether any store has been lowered for it */
};

struct lowering {
	struct ir_builder b;
	const struct variant_key *key;
	struct hardware_shader *hardware;

	/* Of the stage being appended. A system value that is left NULL reads as 0. */
	const struct ir_info *info;
	ir_value sysvals[SYSVAL_COUNT];
	struct records inputs, outputs, patch;

	ir_value collected[VERTEX_WORDS]; /* its outputs, if they have no records */
	const char *unsupported;
};

/* lowering.c */
void lowering_begin(struct lowering *l, enum ir_stage hardware_stage, const struct variant_key *key,
		    struct hardware_shader *hardware);

/* Appends a stage without the outputs that nobody needs, and lowers all but a GS's outputs. */
void lowering_append(struct lowering *l, const struct ir_shader *stage, uint64_t needed_slots);

/* Compiles, uploads and frees the shader. `binary` may be NULL; it is left with no code. */
bool lowering_finish(struct lowering *l, struct gpu_vm *vm, enum cmd_shader_kind kind,
		     struct compiler_binary *binary, struct error *error);

ir_value load_push(struct ir_builder *b, struct hardware_shader *hardware, struct push push);

#define load_draw_value(b, member)                                                                 \
	ir_uniform_reg(b, offsetof(struct draw_values, member) / 2,                                \
		       sizeof(((struct draw_values *)0)->member) * 8)

/* The address of element `index` of an array. */
ir_value array_element(struct ir_builder *b, ir_value array, ir_value index, unsigned element_B);

/* The passes. */
void lower_attributes(struct lowering *l);
void lower_records(struct lowering *l);
void lower_resources(struct lowering *l);
void lower_fragment_inputs(struct lowering *l);
void lower_fragment_outputs(struct lowering *l, bool writes_memory);
void lower_geometry_outputs(struct lowering *l, const struct variant *variant, ir_value thread,
			    unsigned cull_distances);

/* Kills the samples that are not in `live`, and runs the depth test on the others. */
void fragment_set_samples(struct ir_builder *b, unsigned live);

/* assembly.c: the input assembler, for stages that run as compute. */
struct strip_place {
	ir_value start, length, number, strip; /* as in struct strip_primitive */
};

struct strip_place assembly_place(struct lowering *l, ir_value primitive);

/* Where in the draw one of a primitive's vertices is, counting from its first vertex or index. */
ir_value assembly_position(struct lowering *l, struct strip_place place, ir_value corner);
ir_value assembly_index(struct lowering *l, ir_value position);

/* Splits a number that runs through all instances. Gives the remainder. */
ir_value assembly_split(struct lowering *l, ir_value number, ir_value per_instance,
			ir_value *instance);

/* The number within its instance of a primitive or patch, from its number within this dispatch. */
ir_value assembly_primitive(struct lowering *l, ir_value item, ir_value *instance);

/* generated.c and passthrough.c: stages that the program does not bring. */
ir_value generated_load(struct ir_builder *b, ir_value vertex, unsigned word);
void generated_store(struct ir_builder *b, ir_value vertex, unsigned word, ir_value value);
struct ir_shader *generate_default_control(uint64_t slots, unsigned vertices);

/* Copies one vertex's record to its outputs. */
struct ir_shader *generate_copy(uint64_t slots);

/* A fragment shader, which may be NULL, with the test of the cull distances ahead of it. */
struct ir_shader *generate_culling(const struct ir_shader *fragment, unsigned distances);

/* A fragment shader that takes gl_FrontFacing from FACING_SLOT. */
struct ir_shader *generate_outline_fragment(const struct ir_shader *fragment);

struct passthrough {
	enum pipe_topology topology;
	uint64_t slots;
	enum g13_polygon_mode mode; /* an outline is of lines or of points */
	bool edge_flags;
	bool cull_front, cull_back, front_is_cw; /* the hardware culls what is filled */
	unsigned cull_distances;                 /* 0 if the fragment shader tests them */
};

struct ir_shader *generate_passthrough(const struct passthrough *options);

/* The stages that a variant really runs. Those that were generated are owned. */
struct stage_set {
	const struct ir_shader *stages[IR_STAGE_COUNT];
	struct ir_shader *generated[IR_STAGE_COUNT];
	struct gpu_vm *vm;
	uint64_t rasterised_slots; /* what the rasteriser and the FS need of the last stage */
	uint64_t flat_slots;
	unsigned cull_distances, gs_cull_distances; /* that the FS tests, or the program's own GS */
	uint64_t control_slots, patch_slots;        /* in a patch's record */
};

/* build_compute.c and build_raster.c */
void append_tess_eval(struct lowering *l, const struct variant *variant,
		      const struct stage_set *set, ir_value id, ir_value instance,
		      uint64_t needed_slots);
bool build_control(struct variant *variant, const struct stage_set *set, struct error *error);
bool build_geometry(struct variant *variant, const struct stage_set *set, struct error *error);
bool build_compute(struct variant *variant, const struct stage_set *set, struct error *error);
bool build_fragment(struct variant *variant, const struct stage_set *set, struct error *error);
bool build_vertex(struct variant *variant, const struct stage_set *set, struct error *error);

/* linkage.c */
bool linkage_build(struct variant *variant, const struct compiler_binary *fragment,
		   struct error *error);
