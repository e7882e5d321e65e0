/* SPDX-License-Identifier: MIT */
/*
 * Every operation of the IR. Operands are written (src[0], src[1], ...); a `?` marks one that may
 * be NULL. `.name` is a field of struct ir_instr. Values are 32-bit scalars unless stated.
 */
#pragma once

enum ir_op_flags {
	IR_PURE = 1 << 0,     /* depends only on its operands: may be merged, moved or dropped */
	IR_READS = 1 << 1,    /* depends on memory or on the active lanes: may only be dropped */
	IR_COMMUTES = 1 << 2, /* in its first two sources */
	IR_BOOLEAN = 1 << 3,  /* gives a 1-bit result */
	IR_FLOAT = 1 << 4,    /* takes floats */
	IR_CONTROL = 1 << 5,
	IR_API = 1 << 6, /* the caller must lower it before compiler_compile() */
};

/* Arithmetic: X(OP, name, flags). Scalar, and as wide as src[0]. ir_NAME(b, ...) builds one. */
#define IR_UNARY_OPS(X)                                                                            \
	X(INEG, ineg, 0)                                                                           \
	X(INOT, inot, 0) /* like iand, ior and ixor, also on booleans */                           \
	X(IABS, iabs, 0)                                                                           \
	X(BIT_COUNT, bit_count, 0)                                                                 \
	X(BIT_REVERSE, bit_reverse, 0)                                                             \
	X(FIND_MSB, find_msb, 0) /* unsigned; -1 for 0 */                                          \
	X(FNEG, fneg, IR_FLOAT)                                                                    \
	X(FABS, fabs, IR_FLOAT)                                                                    \
	X(FSAT, fsat, IR_FLOAT)                                                                    \
	X(FFLOOR, ffloor, IR_FLOAT)                                                                \
	X(FCEIL, fceil, IR_FLOAT)                                                                  \
	X(FTRUNC, ftrunc, IR_FLOAT)                                                                \
	X(FROUND, fround, IR_FLOAT) /* ties to even */                                             \
	X(FRCP, frcp, IR_FLOAT)                                                                    \
	X(FRSQRT, frsqrt, IR_FLOAT)                                                                \
	X(FSQRT, fsqrt, IR_FLOAT)                                                                  \
	X(FLOG2, flog2, IR_FLOAT)                                                                  \
	X(FEXP2, fexp2, IR_FLOAT)                                                                  \
	X(FSIN, fsin, IR_FLOAT)                                                                    \
	X(FCOS, fcos, IR_FLOAT)

#define IR_BINARY_OPS(X)                                                                           \
	X(IADD, iadd, IR_COMMUTES)                                                                 \
	X(ISUB, isub, 0)                                                                           \
	X(IMUL, imul, IR_COMMUTES)                                                                 \
	X(UMUL_HIGH, umul_high, IR_COMMUTES)                                                       \
	X(IMUL_HIGH, imul_high, IR_COMMUTES)                                                       \
	X(UDIV, udiv, 0)                                                                           \
	X(UMOD, umod, 0)                                                                           \
	X(IDIV, idiv, 0)                                                                           \
	X(IREM, irem, 0) /* has the sign of src[0] */                                              \
	X(IMIN, imin, IR_COMMUTES)                                                                 \
	X(IMAX, imax, IR_COMMUTES)                                                                 \
	X(UMIN, umin, IR_COMMUTES)                                                                 \
	X(UMAX, umax, IR_COMMUTES)                                                                 \
	X(IAND, iand, IR_COMMUTES)                                                                 \
	X(IOR, ior, IR_COMMUTES)                                                                   \
	X(IXOR, ixor, IR_COMMUTES)                                                                 \
	X(ISHL, ishl, 0) /* counts are 32-bit; from the width up, the result is undefined */       \
	X(ISHR, ishr, 0)                                                                           \
	X(USHR, ushr, 0)                                                                           \
	X(IEQ, ieq, IR_BOOLEAN | IR_COMMUTES)                                                      \
	X(INE, ine, IR_BOOLEAN | IR_COMMUTES)                                                      \
	X(ILT, ilt, IR_BOOLEAN)                                                                    \
	X(IGE, ige, IR_BOOLEAN)                                                                    \
	X(ULT, ult, IR_BOOLEAN)                                                                    \
	X(UGE, uge, IR_BOOLEAN)                                                                    \
	X(FADD, fadd, IR_FLOAT | IR_COMMUTES)                                                      \
	X(FMUL, fmul, IR_FLOAT | IR_COMMUTES)                                                      \
	X(FDIV, fdiv, IR_FLOAT)                                                                    \
	X(FMIN, fmin, IR_FLOAT | IR_COMMUTES) /* a NaN loses */                                    \
	X(FMAX, fmax, IR_FLOAT | IR_COMMUTES)                                                      \
	X(FEQ, feq, IR_FLOAT | IR_BOOLEAN | IR_COMMUTES)                                           \
	X(FNE, fne, IR_FLOAT | IR_BOOLEAN | IR_COMMUTES) /* the only one that is true for NaN */   \
	X(FLT, flt, IR_FLOAT | IR_BOOLEAN)                                                         \
	X(FGE, fge, IR_FLOAT | IR_BOOLEAN)

/* Conversions to the width of the result. ir_NAME(b, value, bits) builds one. */
#define IR_CONVERT_OPS(X)                                                                          \
	X(U2U, u2u, 0) /* truncates or zero-extends; a boolean gives 0 or 1 */                     \
	X(I2I, i2i, 0)                                                                             \
	X(U2F, u2f, 0)                                                                             \
	X(I2F, i2f, 0)                                                                             \
	X(F2U, f2u, IR_FLOAT)                                                                      \
	X(F2I, f2i, IR_FLOAT)                                                                      \
	X(F2F, f2f, IR_FLOAT)

/* The rest: X(OP, name, flags). ir_emit() builds one. */
#define IR_CORE_OPS(X)                                                                             \
	X(CONST, const, IR_PURE) /* .imm */                                                        \
	X(UNDEF, undef, IR_PURE)                                                                   \
	X(VEC, vec, IR_PURE)         /* (x, y?, z?, w?) */                                         \
	X(EXTRACT, extract, IR_PURE) /* (vector) .base */                                          \
	X(PACK, pack, IR_PURE)       /* (low, high): twice as wide */                              \
	X(UNPACK, unpack, IR_PURE)   /* (value) .base = 0 for the low half, 1 for the high */      \
	X(SELECT, select, IR_PURE)   /* (condition, if true, if false) */                          \
	X(FFMA, ffma, IR_PURE | IR_FLOAT | IR_COMMUTES) /* (a, b, c): a * b + c */                 \
	X(DDX, ddx, IR_READS | IR_FLOAT)                                                           \
	X(DDY, ddy, IR_READS | IR_FLOAT)                                                           \
	/* Structured control flow. ELSE and END have the opening instruction as .target. */       \
	X(IF, if, IR_CONTROL) /* (condition) */                                                    \
	X(ELSE, else, IR_CONTROL)                                                                  \
	X(LOOP, loop, IR_CONTROL)   /* repeats until a BREAK leaves it */                          \
	X(BLOCK, block, IR_CONTROL) /* runs once; a BREAK leaves it early */                       \
	X(END, end, IR_CONTROL)                                                                    \
	X(BREAK, break, IR_CONTROL) /* .target: any enclosing LOOP or BLOCK */                     \
	X(PHI, phi, IR_READS)       /* what the last SET_PHI that names it was given */            \
	X(SET_PHI, set_phi, 0)      /* (value) .target */                                          \
	/* Variables, which ir_optimize() turns into SSA. */                                       \
	X(LOAD_VAR, load_var, IR_READS) /* .base */                                                \
	X(STORE_VAR, store_var, 0)      /* (value) .base */                                        \
	/* Each lane's own arrays, which become variables or scratch memory. */                    \
	X(PRIVATE, private, IR_PURE)            /* address of array .base, of .range bytes */      \
	X(LOAD_PRIVATE, load_private, IR_READS) /* (address): a scalar */                          \
	X(STORE_PRIVATE, store_private, 0)      /* (address, scalar) */

/*
 * What the SPIR-V reader leaves for the API layer. Inputs and outputs move one 32-bit word at a
 * time, and word number .base + offset is slot * 4 + component. `offset` is NULL unless it is
 * dynamic; then it is meant to stay below .range. `vertex` is NULL where there is no array.
 *
 * Offsets are dynamic, and outputs are loaded or stored more than once, only where the data is
 * shared: in TCS outputs, and in TCS, TES and GS inputs. All other inputs are loaded at the top,
 * and all other outputs are stored outside any control flow at the end (GS: before EMIT_VERTEX).
 */
#define IR_API_OPS(X)                                                                              \
	X(LOAD_INPUT, load_input, IR_PURE)    /* (offset?, vertex?); FS: .mode = enum ir_interp */ \
	X(LOAD_OUTPUT, load_output, IR_READS) /* (offset?, vertex) */                              \
	X(STORE_OUTPUT, store_output, 0)      /* (offset?, vertex?, value) */                      \
	X(LOAD_PATCH_INPUT, load_patch_input, IR_PURE)    /* (offset?) in enum ir_patch_slot */    \
	X(LOAD_PATCH_OUTPUT, load_patch_output, IR_READS) /* (offset?) */                          \
	X(STORE_PATCH_OUTPUT, store_patch_output, 0)      /* (offset?, NULL, value) */             \
	X(LOAD_SYSVAL, load_sysval, IR_PURE)              /* .base = enum ir_sysval */             \
	/* (offset?): a word of the default uniform block. .base, .range and offset in bytes. */   \
	X(LOAD_UNIFORM, load_uniform, IR_PURE)                                                     \
	/* These take (array element?) and .base, an index into info.resources. */                 \
	X(BUFFER_ADDRESS, buffer_address, IR_PURE) /* 64-bit; also of an image in rows */          \
	X(BUFFER_SIZE, buffer_size, IR_PURE)       /* in bytes */                                  \
	/* (array element?) .mode = enum ir_tex_size, of the first level */                        \
	X(TEXTURE_SIZE, texture_size, IR_PURE)                                                     \
	/*                                                                                         \
	 * As TEXTURE and STORE_IMAGE, but .base is a resource, .range is 0 or one more than that  \
	 * of a separate sampler, and src[4] holds the array elements of the two.                  \
	 */                                                                                        \
	X(SAMPLE, sample, IR_READS)                                                                \
	X(WRITE_IMAGE, write_image, 0)                                                             \
	X(DISCARD, discard, 0)             /* the lane goes on running, as a helper */             \
	X(EMIT_VERTEX, emit_vertex, 0)     /* .base = stream */                                    \
	X(END_PRIMITIVE, end_primitive, 0) /* .base = stream */                                    \
	X(PATCH_BARRIER, patch_barrier, 0) /* barrier() in a TCS */

/*
 * What the back end selects. Sample masks, local addresses and such are given as 32-bit values,
 * and narrowed there. Memory operations move .comps (1 to 4) values of .bits each; .format is
 * what memory holds, by default integers of that width. Addresses are aligned to one element.
 * The back end keeps an index in src[3] of a global access, and its shift in .range.
 */
#define IR_HARDWARE_OPS(X)                                                                         \
	/* .base in 16-bit halves, aligned to the result's 16, 32 or 64 bits */                    \
	X(UNIFORM_REG, uniform_reg, IR_PURE)                                                       \
	X(STORE_UNIFORM, store_uniform, 0)    /* (value) .base as above; only in a preshader */    \
	X(SPECIAL_REG, special_reg, IR_READS) /* .base = enum ir_special */                        \
	X(PRELOADED, preloaded, IR_PURE)      /* .base = enum ir_preloaded */                      \
	/* (64-bit address). With IR_CONSTANT in .flags it is treated as pure. */                  \
	X(LOAD_GLOBAL, load_global, IR_READS)                                                      \
	X(STORE_GLOBAL, store_global, 0) /* (64-bit address, value) */                             \
	/* (64-bit address, value, comparand?) .mode = enum ir_atomic: gives the old value */      \
	X(ATOMIC_GLOBAL, atomic_global, 0)                                                         \
	X(LOAD_LOCAL, load_local, IR_READS)     /* (byte offset) in workgroup memory */            \
	X(STORE_LOCAL, store_local, 0)          /* (byte offset, value) */                         \
	X(ATOMIC_LOCAL, atomic_local, 0)        /* (byte offset, value, comparand?) .mode */       \
	X(LOAD_SCRATCH, load_scratch, IR_READS) /* (byte offset) */                                \
	X(STORE_SCRATCH, store_scratch, 0)      /* (byte offset, value) */                         \
	X(BARRIER, barrier, 0)                  /* the workgroup meets; orders local memory */     \
	X(MEMORY_BARRIER, memory_barrier, 0)    /* .mode = enum ir_fence */                        \
	X(STORE_VARYING, store_varying, 0)      /* (value) .base = word of the vertex's output */  \
	/*                                                                                         \
	 * Interpolates varying .base, a number of the caller's choosing, as .mode (enum           \
	 * ir_interp) says. One varying has one mode. The binary lists the coefficients.           \
	 */                                                                                        \
	X(LOAD_VARYING, load_varying, IR_PURE)                                                     \
	/* .base = byte in the sample, .format; .mask = channels (0: the first .comps) */          \
	X(LOAD_TILE, load_tile, IR_READS)  /* (sample mask) */                                     \
	X(STORE_TILE, store_tile, 0)       /* (sample mask, value) */                              \
	X(SAMPLE_MASK, sample_mask, 0)     /* (samples to test, samples that live) */              \
	X(DEPTH_STENCIL, depth_stencil, 0) /* (samples to test, depth?, stencil?) */               \
	/*                                                                                         \
	 * (coordinates, lod?, reference?, offset?): four values of 16 or 32 bits. .base and       \
	 * .range are the texture and sampler state registers, .mode an enum ir_tex_mode and       \
	 * .format an enum ir_tex_dim. The layer is the last coordinate. Coordinates and lod are   \
	 * floats, or integers in a fetch. `offset` is a vector of integers from -8 to 7.          \
	 * A gather takes channel .mask of four texels. The layer must be within the texture.      \
	 * A sample's number is the low half of the last coordinate, and any layer the high half.  \
	 */                                                                                        \
	X(TEXTURE, texture, IR_READS)                                                              \
	/* (coordinates, four values): .base is the register with the PBE descriptor; .format */   \
	X(STORE_IMAGE, store_image, 0)                                                             \
	/*                                                                                         \
	 * Writes the tile to an image: (byte in the sample, layer?). .base is the texture state   \
	 * register with the PBE descriptor, .format the tile's, .mode an enum ir_tex_dim.         \
	 */                                                                                        \
	X(STORE_BLOCK, store_block, 0)                                                             \
	X(BALLOT, ballot, IR_READS)   /* (condition): a bit for each active lane */                \
	X(SHUFFLE, shuffle, IR_READS) /* (value, lane): any lane index, uniform or not */          \
	X(REDUCE, reduce, IR_READS)   /* (value) .mode = enum ir_op, over the active lanes */      \
	X(SCAN, scan, IR_READS)       /* as REDUCE, over the lower active lanes (exclusive) */

#define IR_OP_ENUM(op, name, flags) IR_##op,

/* clang-format off */
enum ir_op {
	IR_CORE_OPS(IR_OP_ENUM)
	IR_UNARY_OPS(IR_OP_ENUM)
	IR_BINARY_OPS(IR_OP_ENUM)
	IR_CONVERT_OPS(IR_OP_ENUM)
	IR_API_OPS(IR_OP_ENUM)
	IR_HARDWARE_OPS(IR_OP_ENUM)
	IR_OP_COUNT
};
/* clang-format on */

struct ir_op_info {
	const char *name;
	enum ir_op_flags flags;
	unsigned alu_sources; /* 0 unless it is unary, binary or a conversion */
};

extern const struct ir_op_info ir_ops[IR_OP_COUNT];

enum ir_sysval {
	IR_SYSVAL_VERTEX_ID,   /* includes the first vertex or base vertex */
	IR_SYSVAL_INSTANCE_ID, /* from 0 */
	IR_SYSVAL_BASE_VERTEX,
	IR_SYSVAL_BASE_INSTANCE,
	IR_SYSVAL_DRAW_ID,
	IR_SYSVAL_PRIMITIVE_ID, /* in every stage that reads it, the FS too */
	IR_SYSVAL_INVOCATION_ID,
	IR_SYSVAL_PATCH_VERTICES,
	IR_SYSVAL_TESS_COORD_X,
	IR_SYSVAL_TESS_COORD_Y,
	IR_SYSVAL_TESS_COORD_Z,
	IR_SYSVAL_FRAG_COORD_X,
	IR_SYSVAL_FRAG_COORD_Y,
	IR_SYSVAL_FRAG_COORD_Z,
	IR_SYSVAL_FRAG_COORD_W,
	IR_SYSVAL_POINT_COORD_X,
	IR_SYSVAL_POINT_COORD_Y,
	IR_SYSVAL_FRONT_FACING,      /* 0 or 1 */
	IR_SYSVAL_HELPER_INVOCATION, /* 0 or 1 */
	IR_SYSVAL_SAMPLE_ID,
	IR_SYSVAL_SAMPLE_MASK,
	IR_SYSVAL_VIEW_INDEX,
	IR_SYSVAL_WORKGROUP_COUNT_X,
	IR_SYSVAL_WORKGROUP_COUNT_Y,
	IR_SYSVAL_WORKGROUP_COUNT_Z,
	IR_SYSVAL_COUNT, /* callers may number their own from here */
};

/* The hardware's numbers. Y and Z follow each X. */
enum ir_special {
	IR_SPECIAL_WORKGROUP_X = 0,
	IR_SPECIAL_LAYER = 2,
	IR_SPECIAL_WORKGROUP_SIZE_X = 4,
	IR_SPECIAL_LOCAL_X = 48,
	IR_SPECIAL_LOCAL_INDEX = 51,
	IR_SPECIAL_LANE = 52,
	IR_SPECIAL_SIMD_GROUP = 53,
	IR_SPECIAL_ACTIVE_RANK = 58,
	IR_SPECIAL_ACTIVE_COUNT = 59,
	IR_SPECIAL_COVERAGE = 60,
	IR_SPECIAL_BACK_FACING = 62,
	IR_SPECIAL_NOT_HELPER = 63,
	IR_SPECIAL_GLOBAL_X = 80, /* the integer pixel in a fragment shader */
	IR_SPECIAL_INPUT_COVERAGE = 124,
};

/* The 32-bit registers that a hardware vertex shader starts with. */
enum ir_preloaded {
	IR_PRELOADED_VERTEX_ID = 5,
	IR_PRELOADED_INSTANCE_ID = 6,
};

/* Memory and tile formats. Those from F16 on convert to and from floats. */
enum ir_format {
	IR_FORMAT_AUTO, /* integers as wide as the value */
	IR_FORMAT_I8,   /* zero-extended or truncated */
	IR_FORMAT_I16,
	IR_FORMAT_I32,
	IR_FORMAT_F16,
	IR_FORMAT_UNORM8,
	IR_FORMAT_SNORM8,
	IR_FORMAT_UNORM16,
	IR_FORMAT_SNORM16,
	IR_FORMAT_RGB10A2,
	IR_FORMAT_SRGBA8,
	IR_FORMAT_RG11B10F,
	IR_FORMAT_RGB9E5,
};

enum ir_atomic {
	IR_ATOMIC_ADD,
	IR_ATOMIC_EXCHANGE,
	IR_ATOMIC_COMPARE_EXCHANGE,
	IR_ATOMIC_UMIN,
	IR_ATOMIC_IMIN,
	IR_ATOMIC_UMAX,
	IR_ATOMIC_IMAX,
	IR_ATOMIC_AND,
	IR_ATOMIC_OR,
	IR_ATOMIC_XOR,
};

enum ir_fence {
	IR_FENCE_MEMORY,
	IR_FENCE_IMAGES_BEFORE, /* these two stand on each side of a barrier */
	IR_FENCE_IMAGES_AFTER,
	IR_FENCE_AFTER_IMAGE_WRITE, /* these two let the lane read what it wrote */
	IR_FENCE_AFTER_IMAGE_ATOMIC,
	IR_FENCE_COMPILER, /* no instruction: it only keeps accesses on their sides of it */
};

enum ir_interp {
	IR_INTERP_SMOOTH,
	IR_INTERP_FLAT,
	IR_INTERP_LINEAR,
};

enum ir_tex_mode {
	IR_TEX_AUTO, /* fragment shaders only, like BIAS */
	IR_TEX_BIAS, /* a second component of `lod` is the least level */
	IR_TEX_LOD,
	IR_TEX_FETCH,
	IR_TEX_GRADIENT, /* `lod` is du/dx, du/dy, dv/dx, dv/dy */
	IR_TEX_GATHER,
	IR_TEX_READ, /* a fetch from an image that shaders write */
};

enum ir_tex_size {
	IR_SIZE_WIDTH,
	IR_SIZE_HEIGHT,
	IR_SIZE_LAYERS, /* or depth */
	IR_SIZE_LEVELS,
	IR_SIZE_SAMPLES,
	IR_SIZE_ROW_B, /* these two only of an image in rows */
	IR_SIZE_LAYER_B,
};

/* 1D textures are 2D ones of one row. */
enum ir_tex_dim {
	IR_DIM_2D,
	IR_DIM_2D_ARRAY,
	IR_DIM_3D,
	IR_DIM_CUBE,
	IR_DIM_CUBE_ARRAY,
	IR_DIM_2D_MS,
	IR_DIM_2D_MS_ARRAY,
};
