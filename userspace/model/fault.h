/* SPDX-License-Identifier: MIT */
/* The record of a fault or a finding: its cause, and where the GPU was. model.h includes this. */
#pragma once

#include "genxml/layout.h"
#include "isa/isa.h"
#include "streams/path.h"

#define NO_LANE (-1)

/* Whole pages that are contiguous for the GPU and the host, with one set of permissions. */
struct model_mapping {
	uint64_t address;
	uint64_t size_B;
	void *host;
	bool readable, writable;
};

enum model_stage {
	MODEL_STAGE_COMPUTE,
	MODEL_STAGE_VERTEX,
	MODEL_STAGE_FRAGMENT,
	MODEL_STAGE_TILE, /* a background or end-of-tile program */

	/* These are not shaders of their own, so only a thread has them. */
	MODEL_STAGE_PRESHADER,
	MODEL_STAGE_HELPER,
};

/* One lane of a SIMD group. A background program has pixels, so its threads are fragments. */
struct model_thread {
	enum model_stage stage;
	uint32_t id[3]; /* x, y and z; a vertex, its instance and 0; or x, y and the layer */
};

/* A block of a control stream. All zeros is none: helper programs and tile programs have none. */
struct model_site {
	uint64_t address;
	uint32_t word;   /* its first */
	uint64_t serial; /* counts the job's blocks from 1, in the order that they run */
	struct stream_path path;
};

enum model_fault_kind {
	MODEL_FAULT_NONE,
	MODEL_FAULT_UNMAPPED,
	MODEL_FAULT_PERMISSION,
	MODEL_FAULT_BAD_WORD, /* in a stream, state record or descriptor */
	MODEL_FAULT_BAD_INSTRUCTION,
	MODEL_FAULT_UNIMPLEMENTED,
	MODEL_FAULT_RULE, /* an observer's finding, after which the job went on */
	MODEL_FAULT_TIMEOUT,
	MODEL_FAULT_CANCELLED,
};

/* It owns nothing, and can be copied. `job_name` is the job's, and other pointers are constants. */
struct model_fault {
	enum model_fault_kind kind;

	/* The cause is one of these three. */
	const char *access;              /* what could not read or write, as "shader load" */
	const struct g13_layout *layout; /* what the bytes in `packed` are not a valid one of */
	char detail[256];                /* anything else, as a phrase */
	uint8_t packed[G13_LAYOUT_MAX_B];

	/* Of a finding: the rule's name, and the other party if there is one, as "the draw at
	 * 0x80". */
	const char *rule;
	char other[160];

	/* The address of the access or word, if there is one. */
	bool has_address, write;
	uint64_t address;
	bool was_unbound;             /* after the job was submitted */
	struct model_mapping nearest; /* of size 0 if none is within MODEL_NEAREST_MIB; no `host` */

	/* The instruction, inside a shader. */
	bool has_pc, has_instruction; /* the second is false for bytes that do not decode */
	uint64_t pc;
	struct isa_instr instruction;

	/* Threads are followed only while an observer takes EVENT_INSTRUCTION. */
	bool has_thread;
	int lane;                   /* the one at fault, or NO_LANE if it is the whole SIMD group */
	uint32_t active_lanes;      /* a bit for each */
	struct model_thread thread; /* of `lane`, or else of the first active lane */

	const char *subject; /* a field of the command that was being followed, or NULL */
	struct model_site site;
	uint32_t second_word; /* of the site's block, or 0 if it cannot be read */
	uint64_t stream_start;
	bool is_compute;
	const char *job_name; /* or NULL */
};

/* The name of the rule, or else of the kind. */
const char *model_fault_name(const struct model_fault *fault);

#define MODEL_NEAREST_MIB 16
#define MODEL_FAULT_TEXT_B 2048

/*
 * Writes the record as one line for a user, and gives `text`. The line starts with `heading`, or
 * if that is NULL with the name of the fault's kind. Execution never calls this.
 */
const char *model_fault_format(const struct model_fault *fault, const char *heading,
			       char text[MODEL_FAULT_TEXT_B]);

/* The text holds until the end of the enclosing block. */
#define model_fault_text(fault) model_fault_format(fault, NULL, (char[MODEL_FAULT_TEXT_B]){ 0 })
