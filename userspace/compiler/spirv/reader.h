/* SPDX-License-Identifier: MIT */
/*
 * The SPIR-V reader's state. The module has passed spirv_verify(), so operands have the types that
 * their opcodes ask for. What is wrong for this entry point, or is beyond the compiler, leaves
 * through spv_invalid() or spv_unsupported(). Composites are flat lists of scalars.
 */
#pragma once

#include <setjmp.h>
#include <spirv/unified1/spirv.h>

#include "compiler/compiler.h"
#include "compiler/passes.h"
#include "compiler/verify/grammar.h"

#define SPV_MAX_SCALARS 65536 /* in one value */
#define SPV_MAX_DEPTH 1000    /* of control flow and calls together */
#define SPV_SIMD_LANES 32
#define SPV_WORD_B 4
#define SPV_SLOT_B 16

struct spv_instr {
	SpvOp op;
	const uint32_t *words; /* the operands */
	unsigned count;
};

/* The decorations that we use are all numbered below 64. */
struct spv_notes {
	const char *name;
	uint64_t present;
	uint32_t values[64];
};

struct spv_member {
	const struct spv_type *type;
	const struct spv_notes *notes;
	uint32_t offset_B, first_scalar, first_slot;
};

struct spv_type {
	SpvOp op;
	const struct spv_notes *notes;
	unsigned bits; /* of a scalar or pointer, or of a vector's or matrix's components */
	enum ir_scalar scalar;
	uint32_t length;                /* elements, columns or members */
	const struct spv_type *element; /* or the pointee */
	struct spv_member *members;
	SpvStorageClass storage;
	enum ir_resource_kind resource; /* of an image or sampler */
	SpvDim dim;
	bool arrayed, multisampled, has_integers;
	uint32_t scalars, slots, depth;
	uint32_t size_B, align_B; /* where no layout is given: C's, or packed outside kernels */
};

enum spv_space {
	SPV_PRIVATE,
	SPV_LOCAL,
	SPV_GLOBAL,
	SPV_UNIFORM,
	SPV_INPUT,
	SPV_OUTPUT,
	SPV_RESOURCE, /* an image, a sampler, or an array of those or of buffers */
};

struct spv_pointer {
	enum spv_space space;
	const struct spv_type *type; /* of the pointee */
	ir_value dynamic;            /* the address, or an offset in bytes (I/O: words), or NULL */
	uint32_t offset_B;           /* added to that */
	uint32_t end_B;              /* uniforms and I/O: the end of what `dynamic` may reach */
	uint32_t align_B;            /* 0 if natural */
	uint8_t flags;               /* for its accesses */

	bool physical; /* from a buffer device address, so offsets may pass 32 bits */
	bool explicit_layout, row_major;
	uint32_t matrix_stride_B, component_stride_B;

	bool per_vertex, patch, compact;
	enum ir_interp interp;
	ir_value index; /* the vertex, or the element of an array of resources */
	uint32_t resource;
	uint32_t sampler; /* one more than the resource, if a texture has been given one */
	ir_value sampler_index;
	bool write_only;
	ir_value texel_exists; /* if it points into an image */
	uint32_t plane_B;      /* in a copy of a fragment input that can be interpolated again */
};

struct spv_value {
	const struct spv_type *type;
	ir_value *comps;             /* NULL for a pointer that is not a number */
	struct spv_pointer *pointer; /* where more is known than a number says */
	bool unplaced;               /* workgroup memory that nothing has used yet */
};

struct spv_id {
	struct spv_notes *notes;
	VEC(struct spv_notes *) member_notes;
	struct spv_type *type;
	struct spv_value value;
	enum {
		SPV_SET_NONE,
		SPV_SET_GLSL,
		SPV_SET_OPENCL,
		SPV_SET_IGNORED
	} set;
	size_t function; /* the word at which it starts */
	struct spv_block *block;
	uint32_t first_variable;   /* of a phi */
	struct spv_pointer *table; /* of a constant, and of each variable that only holds it */
	bool in_interface, being_inlined;
};

/* An output that lives in a private array until the end. */
struct spv_shadow {
	struct spv_pointer real, copy;
};

struct spv_reader {
	const uint32_t *words;
	size_t word_count, position;
	struct spv_id *ids;
	uint32_t id_count;

	struct ir_shader *shader;
	struct ir_builder *b;
	bool kernel, interpolates, culls;
	bool has_images, has_push_constants, has_loose_uniforms;
	bool exact;            /* no arithmetic may depend on what is around it */
	ir_value inverse_w[3]; /* if it interpolates: the value, and its slopes in x and y */
	VEC(struct spv_shadow) shadows;
	struct spv_instr size_ids; /* a LocalSizeId mode, which precedes the constants it names */
	struct ir_instr *main_block;
	unsigned depth;
	size_t steps;

	VEC(void *) allocations;
	size_t allocated_B;
	struct error *error;
	jmp_buf failed;
};

/* reader.c */
_Noreturn void spv_invalid(struct spv_reader *r, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void spv_unsupported(struct spv_reader *r, const char *format, ...) PRINTF_LIKE(2, 3);
void *spv_alloc(struct spv_reader *r, size_t count, size_t size_B);
char *spv_format(struct spv_reader *r, const char *format, ...) PRINTF_LIKE(2, 3);
void spv_count_step(struct spv_reader *r);
struct spv_instr spv_next(struct spv_reader *r, size_t *position);
uint32_t spv_word(struct spv_reader *r, const struct spv_instr *in, unsigned operand);
const char *spv_string(struct spv_reader *r, const struct spv_instr *in, unsigned operand);
struct spv_id *spv_id(struct spv_reader *r, const struct spv_instr *in, unsigned operand);
const struct spv_notes *spv_notes(const struct spv_id *id);
const struct spv_type *spv_type(struct spv_reader *r, const struct spv_instr *in, unsigned operand);
struct spv_value spv_any_value(struct spv_reader *r, const struct spv_instr *in, unsigned operand);
struct spv_value spv_value(struct spv_reader *r, const struct spv_instr *in, unsigned operand);
/* Component `comp` of an operand. A scalar stands for all of them. */
ir_value spv_comp(struct spv_reader *r, const struct spv_instr *in, unsigned operand,
		  unsigned comp);
uint32_t spv_constant(struct spv_reader *r, const struct spv_instr *in, unsigned operand);
/* Defines the instruction's result, and gives its scalars to fill in. */
struct spv_value spv_result(struct spv_reader *r, const struct spv_instr *in);
void spv_scalar_result(struct spv_reader *r, const struct spv_instr *in, ir_value value);

static inline bool spv_has(const struct spv_notes *notes, SpvDecoration decoration)
{
	return notes->present & BIT(decoration);
}

/* module.c */
void spv_set_workgroup_size(struct spv_reader *r, unsigned axis, uint32_t size);

/* types.c */
bool spv_declare(struct spv_reader *r, const struct spv_instr *in);
bool spv_is_scalar(const struct spv_type *type);
unsigned spv_scalar_bits(const struct spv_type *type, uint32_t scalar);

/* pointers.c */
struct spv_pointer spv_pointer(struct spv_reader *r, const struct spv_instr *in, unsigned operand);
void spv_pointer_result(struct spv_reader *r, const struct spv_instr *in, struct spv_pointer p);
struct spv_pointer spv_private(struct spv_reader *r, const struct spv_type *type);
struct spv_pointer spv_child(struct spv_reader *r, struct spv_pointer p, uint32_t index);
uint32_t spv_stride_B(const struct spv_pointer *p);
ir_value spv_address(struct spv_reader *r, const struct spv_pointer *p);
void spv_access_chain(struct spv_reader *r, const struct spv_instr *in);

/* memory.c */
void spv_load(struct spv_reader *r, struct spv_pointer p, ir_value *comps);
void spv_store(struct spv_reader *r, struct spv_pointer p, struct spv_value value);
void spv_copy(struct spv_reader *r, struct spv_pointer to, struct spv_pointer from);

/* variables.c */
void spv_variable(struct spv_reader *r, const struct spv_instr *in);
void spv_store_outputs(struct spv_reader *r);
struct spv_value spv_kernel_argument(struct spv_reader *r, const struct spv_instr *in);

/* tables.c: `position` is that of the first function. */
void spv_share_tables(struct spv_reader *r, size_t position);

/* builtins.c */
bool spv_system_value(struct spv_reader *r, SpvBuiltIn builtin, struct spv_value *value);
void spv_place_io(struct spv_reader *r, struct spv_pointer *p, const struct spv_notes *notes);

/* interpolate.c */
struct spv_pointer spv_interpolable_copy(struct spv_reader *r, struct spv_pointer input);
void spv_interpolate(struct spv_reader *r, const struct spv_instr *in, struct spv_value result);

/* reflect.c */
void spv_reflect(struct spv_reader *r, ir_fields *fields, struct spv_pointer p,
		 const struct spv_notes *notes);

/* functions.c */
void spv_inline_entry(struct spv_reader *r, struct spv_id *function);

/* Each of these translates the instructions that it knows, and returns false for the others. */
bool spv_alu(struct spv_reader *r, const struct spv_instr *in);
bool spv_composite(struct spv_reader *r, const struct spv_instr *in);
bool spv_image(struct spv_reader *r, const struct spv_instr *in);
bool spv_memory(struct spv_reader *r, const struct spv_instr *in);
bool spv_subgroup(struct spv_reader *r, const struct spv_instr *in);
bool spv_sync(struct spv_reader *r, const struct spv_instr *in);
void spv_glsl_instruction(struct spv_reader *r, const struct spv_instr *in);
void spv_opencl_instruction(struct spv_reader *r, const struct spv_instr *in);
void spv_check_stage(struct spv_reader *r, const struct spv_instr *in);
void spv_instruction(struct spv_reader *r, const struct spv_instr *in);

/* math.c */
ir_value spv_fimm(struct ir_builder *b, ir_value like, double value);
ir_value spv_dot(struct ir_builder *b, const ir_value *x, const ir_value *y, unsigned count);
ir_value spv_is_infinite(struct ir_builder *b, ir_value x);
ir_value spv_find_lsb(struct ir_builder *b, ir_value x);
ir_value spv_atan2(struct ir_builder *b, ir_value y, ir_value x);
ir_value spv_ldexp(struct ir_builder *b, ir_value x, ir_value exponent);
ir_value spv_frexp(struct ir_builder *b, ir_value x, ir_value *exponent);
ir_value spv_determinant(struct ir_builder *b, const ir_value *matrix, unsigned size);
void spv_inverse(struct ir_builder *b, const ir_value *matrix, unsigned size, ir_value *inverse);
