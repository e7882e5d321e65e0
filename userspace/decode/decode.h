/* SPDX-License-Identifier: MIT */
/* Decodes a submit: its commands, their streams, and the state, descriptors and code they use. */
#pragma once

#include "decode/uapi.h"
#include "genxml/g13.h"

#define DECODE_MAX_LINES 4000000
#define DECODE_MAX_PROBLEMS 100

struct decode_memory {
	void *context;

	/* Gives the number of bytes that the GPU could read. */
	size_t (*read)(void *context, uint64_t address, void *to, size_t size_B);

	/* Optional: whether the submit itself changed any of these bytes. */
	bool (*gpu_wrote)(void *context, uint64_t address, size_t size_B);
};

enum decode_detail {
	DECODE_ALL,
	DECODE_NO_STREAMS, /* all that a command points to, but its control stream */
	DECODE_ONLY_WORDS, /* commands or blocks, without the state and code that they point to */
};

struct decode_request {
	const void *commands; /* as in drm_asahi_submit.cmdbuf */
	size_t size_B;
	uint64_t usc_exec_base;
	struct decode_memory memory;
	const struct drm_asahi_params_global *chip; /* optional */
	enum decode_detail detail;
	bool no_disassembly;
	unsigned max_lines; /* 0 for DECODE_MAX_LINES */
};

/* Gives the number of problems: words that are unknown, unmapped or in a cycle. */
unsigned decode_submit(struct printer *printer, const struct decode_request *request);

/* Prints blocks as if they followed each other: of the VDM stream of `render`, or else a CDM's. */
void decode_blocks(struct printer *printer, const struct decode_request *request,
		   const struct drm_asahi_cmd_render *render, const uint64_t *addresses,
		   size_t count);

/* Prints one line, for bytes that came from `address`, or from no memory if that is 0. */
void decode_word(struct printer *printer, const struct decode_request *request,
		 const struct g13_layout *layout, const void *packed, uint64_t address);

/* decode_submit() as text, which the caller frees. */
char *decode_submit_text(const struct decode_request *request);

#define DECODE_MAX_TARGETS 8

/* Finds the PBE descriptors that a render's end-of-tile program stores to, and gives how many. */
unsigned decode_targets(const struct decode_request *request,
			const struct drm_asahi_cmd_render *render,
			struct g13_pbe_packed targets[DECODE_MAX_TARGETS]);
