/* SPDX-License-Identifier: MIT */
/* SPIR-V in, G13 code out: spirv_to_ir(), the caller's own lowering, then compiler_compile(). */
#pragma once

#include "compiler/ir.h"

/* Checks a module's operands, types, control flow and interface. spirv_to_ir() begins with it. */
bool spirv_verify(const uint32_t *words, size_t word_count, struct error *error);

/*
 * Reads the named entry point, or the only one if `entry` is NULL. The result is optimised.
 * An OpenCL kernel needs no lowering: its arguments are uniform registers from u0, laid out as
 * a C struct, and info.uniforms lists them.
 */
struct ir_shader *spirv_to_ir(const uint32_t *words, size_t word_count, const char *entry,
			      struct error *error);

/* Gives the names of a module's entry points. The caller frees each, and the array. */
typedef VEC(char *) spirv_names;
bool spirv_entry_points(const uint32_t *words, size_t word_count, spirv_names *names,
			struct error *error);

/* Folds constants, builds SSA, drops what is dead and updates info.used. Safe to repeat. */
void ir_optimize(struct ir_shader *shader);

/* The varying that stands for 1/w. A shader with smooth varyings has it in coefficient 0. */
#define COMPILER_VARYING_W UINT32_MAX
#define COMPILER_MAX_COEFFICIENTS 192
#define COMPILER_UNIFORM_HALVES 512
#define COMPILER_MAX_LOCAL_B 32768
#define COMPILER_MAX_SCRATCH_B 65528 /* for each lane */
#define COMPILER_MAX_THREADS 1024    /* in a workgroup */

struct compiler_stats {
	unsigned instructions;
	unsigned spills, fills; /* instructions that move registers to and from scratch */
	unsigned loops;
};

struct compiler_binary {
	uint8_t *code; /* position-independent, with the padding that must follow it */
	size_t size_B;
	unsigned register_halves; /* 16-bit registers in use */
	unsigned uniform_halves;  /* one past the highest uniform register read */
	unsigned scratch_size_B;  /* for each lane */
	unsigned local_size_B;
	bool reads_tile, writes_sample_mask;

	/* Only if the shader's info allows them. The caller has the hardware run the one, and load
	 * the other. */
	struct {
		size_t offset_B; /* in `code`, or 0 if there is none */
		unsigned register_halves;
	} preshader;
	struct compiler_constants {
		unsigned first_half, count; /* a multiple of 4, and of 2 */
		uint16_t halves[COMPILER_UNIFORM_HALVES];
	} constants;

	/* Coefficient register i must be bound to this varying. In rising order, after W. */
	struct compiler_coefficient {
		uint32_t varying;
		enum ir_interp interp;
	} coefficients[COMPILER_MAX_COEFFICIENTS];
	unsigned coefficient_count;

	struct compiler_stats stats;
};

/* Mesa adds 10 words to a stack and aligns it to 4, as Apple's compiler does. Nobody knows why. */
static inline unsigned compiler_stack_size_B(const struct compiler_binary *binary)
{
	return binary->scratch_size_B ? ALIGN_UP(binary->scratch_size_B + 40, 16) : 0;
}

/*
 * Compiles a shader with no IR_API operations left, and leaves it as it was. info.stage must be
 * the hardware stage: vertex, fragment (background programs too) or compute (end-of-tile too).
 */
bool compiler_compile(const struct ir_shader *shader, struct compiler_binary *binary,
		      struct error *error);
void compiler_binary_free(struct compiler_binary *binary);

/*
 * Compiles one stage with no pipeline around it, to be read or measured and never run: whatever a
 * pipeline would lower comes from, or goes to, stand-in uniform registers and memory.
 */
bool compiler_compile_standalone(const struct ir_shader *shader, struct compiler_binary *binary,
				 struct error *error);
