/* SPDX-License-Identifier: MIT */
/* G13 instructions. genxml/isa.xml lists each one's operands, in order, and its fields. */
#pragma once

#include <stdio.h>

#include "isa/isa_enums.h"
#include "util/error.h"

#define ISA_MAX_SIZE_B 12
#define ISA_MAX_SOURCES 6
#define ISA_MAX_TEXT 256

/* Both in 16-bit halves. */
#define ISA_REGISTERS 256
#define ISA_UNIFORMS 512

/* The `coherent` field of a device atomic, which depends on the chip. */
#define ISA_ATOMIC_IN_ONE_CLUSTER 1
#define ISA_ATOMIC_ACROSS_CLUSTERS 3

enum isa_file {
	ISA_NONE,
	ISA_REG,
	ISA_UNIFORM,
	ISA_IMM,  /* also a texture, sampler or coefficient register's number */
	ISA_FIMM, /* an 8-bit float */
};

enum isa_size {
	ISA_16,
	ISA_32,
	ISA_64,
};

struct isa_operand {
	enum isa_file file;
	uint32_t value;     /* registers count halves; a vector is named by its first */
	enum isa_size size; /* of one component; ignored for immediates */
	uint32_t cache, discard, abs, neg, sx;
};

struct isa_instr {
	enum isa_op op;
	struct isa_operand dest, src[ISA_MAX_SOURCES];
	ISA_INSTR_FIELDS

	/* Takes the length that Mesa would not choose, where both can hold the instruction. */
	bool unusual_length;
};

static inline struct isa_operand isa_reg(unsigned half, enum isa_size size)
{
	return (struct isa_operand){ .file = ISA_REG, .value = half, .size = size };
}

static inline struct isa_operand isa_uniform(unsigned half, enum isa_size size)
{
	return (struct isa_operand){ .file = ISA_UNIFORM, .value = half, .size = size };
}

static inline struct isa_operand isa_imm(uint32_t value)
{
	return (struct isa_operand){ .file = ISA_IMM, .value = value };
}

/* False if no 8-bit float has exactly this value. */
bool isa_fimm(float value, struct isa_operand *operand);
float isa_fimm_value(uint8_t bits);

const char *isa_op_name(enum isa_op op);

/* Gives the size in bytes, or 0 if the instruction has no encoding. */
unsigned isa_encode(const struct isa_instr *instr, uint8_t code[ISA_MAX_SIZE_B]);

/* Gives the size in bytes, or 0 for an unknown or cut-off instruction. Encoding undoes it exactly.
 */
unsigned isa_decode(const void *code, size_t size_B, struct isa_instr *instr);

/* "iadd r1, r2l.sx, u4.neg, shift=2". Fields that are zero are left out, unless they have names. */
const char *isa_print(const struct isa_instr *instr, char text[ISA_MAX_TEXT]);
bool isa_parse(const char *text, struct isa_instr *instr, struct error *error);

/* One instruction a line, with its offset and bytes. False if any bytes were unknown. */
bool isa_disassemble(const void *code, size_t size_B, FILE *out);

/* Followed by hexadecimal digits, it stands for those bytes. */
#define ISA_BYTES ".bytes"

/* Lines as isa_print() gives them, with "label:", "distance=label" and "#" or "//" comments. */
uint8_t *isa_assemble(const char *name, const char *text, size_t *size_B, struct error *error);
uint8_t *isa_assemble_at(const char *name, unsigned first_line, const char *text, size_t *size_B,
			 struct error *error);

/* Text that assembles to exactly these bytes. Gives the offset of the first unknown, or size_B. */
size_t isa_write_source(const void *code, size_t size_B, FILE *out);

/* Reports a decoded instruction's opcode, operand kinds, enums and flags: "iadd src1=uniform32". */
typedef void isa_feature_fn(void *context, const char *feature);
void isa_features(const struct isa_instr *instr, isa_feature_fn *report, void *context);
