/* SPDX-License-Identifier: MIT */
/* What the commands of [test] share. Each file that implements some has a table of them. */
#pragma once

#include "script/reader.h"

#define MAX_BUFFER_B (1u << 30)
#define WORD_B sizeof(union script_value)
#define SLOT_B 16 /* of an input or output */

/* A command being run. Its arguments are as typed, and as numbers where the form says so. */
struct call {
	unsigned variant;
	unsigned line;
	char *const *words;
	const union script_value *values;
	size_t count;
};

struct runner;

struct command_type {
	/*
	 * Lower-case words stand for themselves. Arguments are NAME for a word, NAME:f, NAME:i and
	 * NAME:u for numbers, and a final NAME... for any number of words. A last argument in
	 * brackets may be left out. NULL ends a table.
	 */
	const char *form;
	bool (*run)(struct runner *runner, const struct call *call, struct error *error);
	unsigned variant;
};

extern const struct command_type bare_commands[], buffer_commands[], control_commands[],
	draw_commands[], field_commands[], framebuffer_commands[], legacy_commands[],
	probe_commands[], program_commands[], query_commands[], sampler_commands[],
	state_commands[], texture_commands[], uniform_commands[];

struct uniform_block {
	const struct ir_resource *resource;
	unsigned binding;
};

enum texture_target {
	TARGET_2D,
	TARGET_1D,
	TARGET_3D,
	TARGET_RECT,
	TARGET_CUBE,
	TARGET_1D_ARRAY,
	TARGET_2D_ARRAY,
	TARGET_CUBE_ARRAY,
};

struct runner {
	const struct script *script;
	const struct script_options *options;
	struct script_result *result;
	struct pipe_context *context;

	struct pipe_state state;
	bool reads_depth_mode;

	struct pipe_target window;
	struct pipe_target textures[PIPE_MAX_TEXTURES];
	unsigned texture_unit;              /* of the texture that was made last */
	enum texture_target texture_target; /* likewise */
	struct {
		const struct pipe_target *target;
		unsigned layer;
	} read;
	unsigned draw_layer;
	uint8_t *pixels; /* of `read`, until something changes them */
	float tolerance[4];

	float clear_colour[4], clear_depth;
	bool clears_colour, clears_depth;

	VEC(struct uniform_block) uniform_blocks;
	unsigned uniform_block_element;

	struct gpu_buffer **block_buffers; /* one for each of the script's blocks */

	struct gpu_buffer *vertices, *xfb_counters;
	struct pipe_slice scratch; /* the unused part of a buffer for rectangles and records */
	struct pipe_draw indexed;  /* how `draw elements` reads [elements] */
	bool indirect;

	struct {
		size_t first, end; /* commands */
	} list;
	size_t next_command;
	struct field_override *overrides; /* of `#agxkit set` */
};

/* The commands from `first` up to `end`. */
bool runner_run(struct runner *runner, size_t first, size_t end, struct error *error);

bool runner_need_program(struct runner *runner, struct error *error);

/* Records a failed check. The script goes on, so it returns true. */
bool runner_fail(struct runner *runner, const struct call *call, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Call before anything that changes or replaces what probes read. */
void runner_forget_pixels(struct runner *runner);

/* Replaces *buffer, which may be NULL, with a new one. */
bool runner_new_buffer(struct runner *runner, struct gpu_buffer **buffer, const void *data,
		       uint64_t size_B, struct error *error);

/* Finds "name" or "name[element]". */
const struct ir_field *field_find(const ir_fields *fields, const char *name, unsigned *element);

/* A loose uniform of any stage. */
const struct ir_field *uniform_find(const struct runner *runner, const char *name);

/* The call's last two arguments are a comparison and a value. A NULL word passes an error on. */
bool probe_word(struct runner *runner, const struct call *call, const void *word,
		enum ir_scalar scalar, struct error *error);

bool blocks_set_up(struct runner *runner, struct error *error);
void blocks_tear_down(struct runner *runner);
void overrides_tear_down(struct runner *runner);
bool program_set_up(struct runner *runner, struct error *error);
bool program_link(struct pipe_program *program, struct error *error);
bool vertices_set_up(struct runner *runner, struct error *error);
bool uniform_blocks_set_up(struct runner *runner, struct error *error);

static inline bool check_below(uint32_t value, uint32_t limit, const char *what,
			       struct error *error)
{
	return value < limit ||
	       error_set(error, ERROR_INPUT, "%s %u is not below %u", what, value, limit);
}
