/* SPDX-License-Identifier: MIT */
/* What the decoder's files share: a walk through GPU memory that prints what it reads. */
#pragma once

#include "decode/decode.h"

#define WALK_MAX_CALLS 4

struct walk {
	struct printer *printer;
	const struct decode_request *request;
	unsigned depth, lines_left, problems;
	void *visits; /* a tree of struct visit */
};

enum visit_kind {
	VISIT_LINK,
	VISIT_CODE,
};

/* Where a stream is. With memory fixed, the same place twice is a cycle. */
struct visit {
	uint64_t kind, command, at;
	uint64_t returns[WALK_MAX_CALLS];
};

/* False if the walk has been here before. */
bool walk_visit(struct walk *walk, const struct visit *visit);

/* Past the limit of lines or problems, nothing more is read or printed. */
static inline bool walk_is_over(const struct walk *walk)
{
	return !walk->lines_left;
}

size_t walk_read(const struct walk *walk, uint64_t address, void *to, size_t size_B);

/* walk_begin() completes the line. If it gives true, add values and call walk_end(). */
bool walk_begin(struct walk *walk, struct line *line);
void walk_end(struct walk *walk, const struct line *line);

void walk_problem(struct walk *walk, uint64_t address, const char *name, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* Reads bytes, or reports that they are unmapped. */
bool walk_fetch(struct walk *walk, uint64_t address, const char *name, void *to, size_t size_B);

/* Prints a layout. `line` says where it is, and may give it another name. */
void walk_print(struct walk *walk, struct line line, const struct g13_layout *layout,
		const void *packed);

/* These print what is at *cursor and step past it. They give false only if it cannot be read. */
bool walk_layout(struct walk *walk, uint64_t *cursor, const char *name,
		 const struct g13_layout *layout, void *packed);
bool walk_words(struct walk *walk, uint64_t *cursor, const char *name, const char *const *keys);

#define walk_take(walk, cursor, name, fields)                                                      \
	({                                                                                         \
		uint8_t packed_[G13_LAYOUT_MAX_B] __attribute__((aligned(8))) = { 0 };             \
		bool read_ = walk_layout(walk, cursor, NULL, &g13_##name##_layout, packed_);       \
		(void)g13_##name##_unpack(packed_, fields);                                        \
		read_;                                                                             \
	})
#define walk_skip(walk, cursor, name) walk_layout(walk, cursor, NULL, &g13_##name##_layout, NULL)

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The fixed-function state that a draw needs in order to find its scissors and depth bias. */
struct ppp_state {
	uint32_t control_words[2];
	struct g13_ppp_indices indices;
	unsigned viewport_count;
	bool changed;
};

void walk_cdm(struct walk *walk, unsigned command, uint64_t address);
void walk_vdm(struct walk *walk, unsigned command, const struct drm_asahi_cmd_render *render);
void walk_ppp(struct walk *walk, struct ppp_state *state, uint64_t address, unsigned size_B);
void walk_ppp_arrays(struct walk *walk, struct ppp_state *state,
		     const struct drm_asahi_cmd_render *render);

/* Both offsets are from usc_exec_base. */
void walk_usc(struct walk *walk, uint32_t offset, enum g13_sampler_count samplers);
void walk_code(struct walk *walk, uint32_t offset);
