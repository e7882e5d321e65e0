/* SPDX-License-Identifier: MIT */
/* The model target's input: a header, then pieces of memory, each followed by its bytes. */
#pragma once

#include "observers/observers.h"

#define INPUT_MAX_MAPPINGS 48
#define INPUT_MAX_PAGES 4 /* in a mapping */

enum input_flags {
	INPUT_RENDER = 1 << 0,
	INPUT_STRICT = 1 << 1,
	INPUT_SOFT_FAULTS = 1 << 2,
	INPUT_TRACE = 1 << 3,
	INPUT_REPORT = 1 << 4,
	INPUT_SPARE_PAGE = 1 << 5, /* stands at every address that has no other */
	INPUT_TWICE = 1 << 6,      /* the second run may overlap the first */
	INPUT_CHIP = 1 << 7,       /* has a core, on which helper programs run */
};

struct input_header {
	uint8_t flags, partial_render_primitives;
	uint8_t trace_stage, trace_id[3];
	uint64_t usc_exec_base;
	union {
		struct drm_asahi_cmd_compute compute;
		struct drm_asahi_cmd_render render;
	};
};

/* A piece whose address is not yet mapped maps it. */
struct input_piece {
	uint64_t address;
	uint16_t size_B;
	uint8_t extra_pages, read_only;
} __attribute__((packed));
