/* SPDX-License-Identifier: MIT */
#include "pipeline/tests/cases.h"

#include <stdio.h>

#include "pipeline/context.h"

#define INDEXED(f, topology, ...)                                                                  \
	fixture_indexed(f, topology, (uint16_t[]){ __VA_ARGS__ },                                  \
			ARRAY_SIZE(((uint16_t[]){ __VA_ARGS__ })))

static void draw(struct fixture *f, const struct geometry_case *test, struct pipe_draw direct)
{
	fixture_draw(f, test->indirect ? fixture_indirect(f, direct) : direct);
}

static void scan(const struct geometry_case *test)
{
	struct fixture *f = grid_create((struct pipe_options){ .tess_path = test->path }, 64, 1);

	draw(f, test, grid_patches(test->count));
	grid_check(f, 64, test->count);
	fixture_destroy(f);
}

static void count_submit(void *data, const struct gpu_commands *commands UNUSED)
{
	++*(unsigned *)data;
}

static void flush_between(const struct geometry_case *test)
{
	unsigned submits = 0;
	const struct pipe_options options = {
		.tess_path = test->path,
		.split_submits = true,
		.on_finished = count_submit,
		.data = &submits,
	};
	struct fixture *f = grid_create(options, 4, 5);

	draw(f, test, grid_patches(11));
	grid_check(f, 4, 11);
	if (submits != 2)
		fixture_fail("%u submits, not 2", submits);
	fixture_destroy(f);
}

static void overflow_chunks(const struct geometry_case *test)
{
	struct fixture *f = grid_create((struct pipe_options){ .tess_path = test->path }, 32, 2);
	const struct batch *batch = &f->context->batch;
	struct pipe_draw one = grid_patches(1);
	unsigned past_links = 0;

	for (; past_links < 8; one.first++) {
		if (one.first == 32 * 32)
			fixture_fail("%u draws did not fill a chunk of each stream", one.first);
		draw(f, test, one);
		past_links += batch->cdm.chunk.va != batch->cdm.start.va &&
			      batch->vdm.chunk.va != batch->vdm.start.va;
	}
	grid_check(f, 32, one.first);
	fixture_destroy(f);
}

static void restart_twice(const struct geometry_case *test)
{
	struct fixture *f = ids_create(IR_PRIMITIVE_TRIANGLES);

	draw(f, test, INDEXED(f, PIPE_TRIANGLE_STRIP, 0, 1, 2, 3, RESTART, 4, 5, 6));
	draw(f, test, INDEXED(f, PIPE_TRIANGLE_STRIP, 7, 8, RESTART, RESTART, 9, 10, 11, RESTART));
	xfb_check(f, 0, "012 213 456  9ab");
	fixture_destroy(f);
}

static void no_indices(const struct geometry_case *test)
{
	struct fixture *f = ids_create(IR_PRIMITIVE_TRIANGLES);
	struct pipe_draw empty = INDEXED(f, PIPE_TRIANGLES, 2, 0, 1);

	empty.count = 0;
	empty.indices.buffer = NULL;
	draw(f, test, empty);
	xfb_check(f, 0, "");
	fixture_destroy(f);
}

static void base_vertex(const struct geometry_case *test)
{
	struct fixture *f = ids_create(IR_PRIMITIVE_TRIANGLES);
	struct pipe_draw triangle = INDEXED(f, PIPE_TRIANGLES, 2, 0, 1);

	triangle.base_vertex = 1;
	draw(f, test, triangle);
	triangle.restart = false;
	draw(f, test, triangle);
	xfb_check(f, 0, "312 312");
	fixture_destroy(f);
}

static void fan_restart(const struct geometry_case *test)
{
	struct fixture *f = ids_create(0);
	struct pipe_draw fans = INDEXED(f, PIPE_TRIANGLE_FAN, 0, 1, 2, 3, RESTART, 4, 5, 6);

	draw(f, test, fans);
	xfb_check(f, 0, "012 023 456");
	f->state.first_vertex_provokes = true;
	draw(f, test, fans);
	xfb_check(f, 0, "120 230 564");
	fixture_destroy(f);
}

static void strip_winding(const struct geometry_case *test)
{
	struct fixture *f = ids_create(0);

	draw(f, test,
	     (struct pipe_draw){ .topology = PIPE_TRIANGLE_STRIP, .count = 6, .instances = 1 });
	xfb_check(f, 0, "012 213 234 435");
	fixture_destroy(f);
}

static void restart_first_index(const struct geometry_case *test)
{
	struct fixture *f = ids_create(IR_PRIMITIVE_TRIANGLES);
	struct pipe_draw fans =
		INDEXED(f, PIPE_TRIANGLE_FAN, 9, RESTART, 9, 0, 1, 2, 3, RESTART, 4, 5, 6);

	fans.first = 3;
	fans.count -= fans.first;
	draw(f, test, fans);
	xfb_check(f, 0, "012 023 456");
	fixture_destroy(f);
}

/* From the tables of the OpenGL specification. `first` is NULL where it is the same as `last`. */
static const struct assembly {
	enum pipe_topology topology;
	unsigned count;
	enum ir_primitive gs_input;
	const char *last, *first;
} assemblies[] = {
	{ PIPE_POINTS, 3, 0, "0 1 2", NULL },
	{ PIPE_LINES, 5, 0, "01 23", NULL },
	{ PIPE_LINE_LOOP, 3, 0, "01 12 20", NULL },
	{ PIPE_LINE_STRIP, 3, 0, "01 12", NULL },
	{ PIPE_TRIANGLES, 8, 0, "012 345", NULL },
	{ PIPE_TRIANGLE_STRIP, 5, 0, "012 213 234", "012 132 234" },
	{ PIPE_TRIANGLE_FAN, 5, 0, "012 023 034", "120 230 340" },
	{ PIPE_QUADS, 9, 0, "013 123 457 567", "012 023 456 467" },
	{ PIPE_QUAD_STRIP, 7, 0, "203 013 425 235", "013 032 235 254" },
	{ PIPE_POLYGON, 5, 0, "120 230 340", "012 023 034" },
	{ PIPE_LINES_ADJACENCY, 9, 0, "12 56", NULL },
	{ PIPE_LINE_STRIP_ADJACENCY, 5, 0, "12 23", NULL },
	{ PIPE_TRIANGLES_ADJACENCY, 13, 0, "024 68a", NULL },
	{ PIPE_TRIANGLE_STRIP_ADJACENCY, 9, 0, "024 426", "024 264" },
	{ PIPE_LINE_STRIP_ADJACENCY, 5, IR_PRIMITIVE_LINES_ADJACENCY, "0123 1234", NULL },
	{ PIPE_TRIANGLE_STRIP_ADJACENCY, 6, IR_PRIMITIVE_TRIANGLES_ADJACENCY, "012543", NULL },
	{ PIPE_TRIANGLE_STRIP_ADJACENCY, 8, IR_PRIMITIVE_TRIANGLES_ADJACENCY, "012643 402567",
	  "012643 256740" },
	{ PIPE_TRIANGLE_STRIP_ADJACENCY, 11, IR_PRIMITIVE_TRIANGLES_ADJACENCY,
	  "012643 402568 426987", "012643 256840 426987" },
};

static void check_assembly(struct fixture *f, const struct assembly *row, const char *expected)
{
	struct pipe_draw plain = { .topology = row->topology, .count = row->count, .instances = 1 };
	uint16_t indices[32] = { RESTART };
	char twice[128];

	fixture_draw(f, plain);
	xfb_check(f, 0, expected);

	snprintf(twice, sizeof(twice), "%s%s", expected, expected);
	plain.instances = 2;
	fixture_draw(f, fixture_indirect(f, plain));
	xfb_check(f, 0, twice);

	for (unsigned i = 0; i < 2 * (row->count + 1); i++)
		indices[1 + i] =
			i % (row->count + 1) == row->count ? RESTART : i % (row->count + 1);
	fixture_draw(f, fixture_indexed(f, row->topology, indices, 2 * row->count + 2));
	xfb_check(f, 0, twice);
}

static void topologies(const struct geometry_case *test UNUSED)
{
	for (const struct assembly *row = assemblies; row < assemblies + ARRAY_SIZE(assemblies);
	     row++) {
		struct fixture *f = ids_create(row->gs_input);

		check_assembly(f, row, row->last);
		f->state.first_vertex_provokes = true;
		check_assembly(f, row, row->first ?: row->last);
		fixture_destroy(f);
	}
}

#define BOTH_WAYS(name, description, ...)                                                          \
	{ name, description ".", __VA_ARGS__ },                                                    \
	{                                                                                          \
		name "-indirect", description ", with the counts in a buffer.", __VA_ARGS__,       \
			.indirect = true                                                           \
	}

#define SCAN(patches)                                                                              \
	BOTH_WAYS("scan-" #patches, "The prefix sum places the indices of " #patches " patches",   \
		  .run = scan, .path = PIPE_TESS_PREFIX_SUM, .count = patches)

/* An indirect draw on the VDM path is left out: no hardware is known to take its link in a call. */
#define ON_THE_GPU(name, description, function)                                                    \
	{ name "-vdm", description ".", .run = function, .path = PIPE_TESS_VDM },                  \
		BOTH_WAYS(name "-prefix-sum", description, .run = function,                        \
			  .path = PIPE_TESS_PREFIX_SUM)

const struct geometry_case geometry_cases[] = {
	SCAN(1023),
	SCAN(1024),
	SCAN(1025),
	SCAN(2049),
	ON_THE_GPU("flush", "A tessellated draw is submitted after its dispatches have finished",
		   flush_between),
	ON_THE_GPU("chunks", "Tessellated draws overflow a chunk of the CDM and of the VDM stream",
		   overflow_chunks),
	BOTH_WAYS("restart-twice", "Two U16 restart draws in a row reach a geometry shader",
		  .run = restart_twice),
	BOTH_WAYS("restart-first-index", "A restart draw starts at index 3",
		  .run = restart_first_index),
	BOTH_WAYS("base-vertex", "Indices 2, 0, 1 with base vertex 1 fetch vertices 3, 1, 2",
		  .run = base_vertex),
	BOTH_WAYS("fan-restart", "A fan restarts at a new hub, whichever vertex provokes",
		  .run = fan_restart),
	BOTH_WAYS("strip-winding", "Transform feedback keeps the winding of a strip's triangles",
		  .run = strip_winding),
	{ "no-indices", "An indexed draw of nothing needs no index buffer.", .run = no_indices },
	{ "topologies", "Each topology is assembled as OpenGL says, whichever vertex provokes.",
	  .run = topologies },
};

const unsigned geometry_case_count = ARRAY_SIZE(geometry_cases);
