// SPDX-License-Identifier: MIT
/* Vertex attributes, and the commands that draw and dispatch. */
#include "script/runner.h"

#define RECT_VERTICES 4

enum draw_flags {
	DRAW_ORTHO = 1 << 0,
	DRAW_PATCH = 1 << 1,
	DRAW_INSTANCED = 1 << 2,
	DRAW_TEXTURED = 1 << 3,
	DRAW_XFB = 1 << 4,
};

static const char *const topologies[] = {
	[PIPE_POINTS] = "GL_POINTS",
	[PIPE_LINES] = "GL_LINES",
	[PIPE_LINE_LOOP] = "GL_LINE_LOOP",
	[PIPE_LINE_STRIP] = "GL_LINE_STRIP",
	[PIPE_TRIANGLES] = "GL_TRIANGLES",
	[PIPE_TRIANGLE_STRIP] = "GL_TRIANGLE_STRIP",
	[PIPE_TRIANGLE_FAN] = "GL_TRIANGLE_FAN",
	[PIPE_QUADS] = "GL_QUADS",
	[PIPE_QUAD_STRIP] = "GL_QUAD_STRIP",
	[PIPE_POLYGON] = "GL_POLYGON",
	[PIPE_LINES_ADJACENCY] = "GL_LINES_ADJACENCY",
	[PIPE_LINE_STRIP_ADJACENCY] = "GL_LINE_STRIP_ADJACENCY",
	[PIPE_TRIANGLES_ADJACENCY] = "GL_TRIANGLES_ADJACENCY",
	[PIPE_TRIANGLE_STRIP_ADJACENCY] = "GL_TRIANGLE_STRIP_ADJACENCY",
	[PIPE_PATCHES] = "GL_PATCHES",
};

static const struct ir_field *find_attribute(const struct runner *runner, const char *name,
					     unsigned *location)
{
	const struct ir_info *info = pipe_program_info(runner->state.program, IR_STAGE_VERTEX);
	unsigned element;
	const struct ir_field *field = info ? field_find(&info->inputs, name, &element) : NULL;

	if (field)
		*location = field->offset_B / SLOT_B - IR_SLOT_USER + element * field->columns;
	return field && *location < PIPE_MAX_ATTRIBUTES ? field : NULL;
}

static void clear_attributes(struct pipe_state *state)
{
	for (unsigned i = 0; i < PIPE_MAX_ATTRIBUTES; i++)
		state->attributes[i] = (struct pipe_attribute){ .constant[3] = float_bits(1) };
}

static void convert_to_float(struct runner *runner, const struct script_column *column)
{
	const struct script_vertices *vertices = &runner->script->vertices;
	union script_value *values = runner->vertices->map;

	for (size_t row = column->first_component; row < vertices->values.count;
	     row += vertices->components) {
		for (union script_value *v = values + row; v < values + row + column->components;
		     v++)
			v->f = column->scalar == IR_SCALAR_INT ? (float)v->i : (float)v->u;
	}
}

bool vertices_set_up(struct runner *runner, struct error *error)
{
	const struct script_vertices *vertices = &runner->script->vertices;

	clear_attributes(&runner->state);
	if (!vertices->values.count)
		return true;
	if (!runner_new_buffer(runner, &runner->vertices, vertices->values.items,
			       vertices->values.count * sizeof(union script_value), error))
		return false;

	vec_foreach(column, &vertices->columns) {
		unsigned location;
		const struct ir_field *field = find_attribute(runner, column->name, &location);

		if (!field)
			return error_set(error, ERROR_INPUT,
					 "the vertex shader has no input '%.64s'", column->name);
		if (!check_below(column->matrix_column, field->columns * MAX(field->length, 1),
				 "matrix column or element", error) ||
		    !check_below(location + column->matrix_column, PIPE_MAX_ATTRIBUTES, "location",
				 error))
			return false;
		if (field->scalar != IR_SCALAR_FLOAT && column->scalar == IR_SCALAR_FLOAT)
			return error_set(error, ERROR_INPUT, "'%.64s' takes integers",
					 column->name);
		if (field->scalar == IR_SCALAR_FLOAT && column->scalar != IR_SCALAR_FLOAT)
			convert_to_float(runner, column);

		runner->state.attributes[location + column->matrix_column] =
			(struct pipe_attribute){
				.slice = { runner->vertices,
					   column->first_component * sizeof(union script_value) },
				.stride_B = vertices->components * sizeof(union script_value),
				.components = column->components,
			};
	}
	return true;
}

/* Copies a few words to where the GPU can read them. */
static bool upload(struct runner *runner, const void *data, size_t size_B, struct pipe_slice *slice,
		   struct error *error)
{
	struct pipe_slice *scratch = &runner->scratch;

	if (!scratch->buffer || scratch->offset_B + size_B > scratch->buffer->size_B) {
		scratch->offset_B = 0;
		if (!runner_new_buffer(runner, &scratch->buffer, NULL, GPU_PAGE_B, error))
			return false;
	}
	memcpy((uint8_t *)scratch->buffer->map + scratch->offset_B, data, size_B);
	*slice = *scratch;
	scratch->offset_B += size_B;
	return true;
}

/* The most that one draw uploads. Reserving it first keeps a draw's uploads in one buffer. */
#define DRAW_UPLOAD_B 256

static bool begin_draw(struct runner *runner, struct error *error)
{
	if (runner->scratch.offset_B + DRAW_UPLOAD_B > GPU_PAGE_B)
		runner->scratch.offset_B = GPU_PAGE_B;
	if (runner->draw_layer)
		return error_set(error, ERROR_UNSUPPORTED,
				 "needs drawing to one layer of a texture");
	runner_forget_pixels(runner);
	return runner_need_program(runner, error);
}

static bool submit(struct runner *runner, const struct pipe_state *state, struct pipe_draw draw,
		   struct error *error)
{
	if (runner->indirect) {
		uint32_t record[] = { draw.count, draw.instances, draw.first,
				      draw.index_size_B ? (uint32_t)draw.base_vertex :
							  draw.base_instance,
				      draw.base_instance };

		if (!upload(runner, record, sizeof(record), &draw.indirect, error))
			return false;
		draw.count = draw.instances = draw.first = draw.base_instance = draw.base_vertex =
			0;
	}
	return pipe_draw(runner->context, state, &draw, error);
}

/* Gives an attribute the corners of a rectangle: X, Y, WIDTH and HEIGHT. */
static bool set_corners(struct runner *runner, struct pipe_attribute *attribute,
			const float rect[4], struct error *error)
{
	float corners[RECT_VERTICES][2];

	for (unsigned i = 0; i < RECT_VERTICES; i++) {
		corners[i][0] = i & 1 ? rect[0] + rect[2] : rect[0];
		corners[i][1] = i & 2 ? rect[1] + rect[3] : rect[1];
	}
	*attribute = (struct pipe_attribute){ .stride_B = sizeof(*corners), .components = 2 };
	return upload(runner, corners, sizeof(corners), &attribute->slice, error);
}

static bool run_draw_rect(struct runner *runner, const struct call *call, struct error *error)
{
	bool instanced = call->variant & DRAW_INSTANCED;
	struct pipe_state state = runner->state;
	unsigned location;
	float numbers[8];

	if (!begin_draw(runner, error))
		return false;
	for (size_t i = instanced; i < call->count; i++)
		numbers[i - instanced] = call->values[i].f;
	for (unsigned i = 0; i < 4 && call->variant & DRAW_ORTHO; i++) {
		float side_px = i % 2 ? runner->script->height_px : runner->script->width_px;

		numbers[i] = 2 * (numbers[i] / side_px) - (i < 2);
	}

	clear_attributes(&state);
	if (!find_attribute(runner, "piglit_vertex", &location))
		location = 0;
	if (!set_corners(runner, &state.attributes[location], numbers, error))
		return false;
	if (call->variant & DRAW_TEXTURED && find_attribute(runner, "piglit_texcoord", &location) &&
	    !set_corners(runner, &state.attributes[location], numbers + 4, error))
		return false;

	state.patch_vertices = RECT_VERTICES;
	return submit(
		runner, &state,
		(struct pipe_draw){
			.topology = call->variant & DRAW_PATCH ? PIPE_PATCHES : PIPE_TRIANGLE_STRIP,
			.count = RECT_VERTICES,
			.instances = instanced ? call->values[0].u : 1,
		},
		error);
}

static bool read_topology(const char *word, struct pipe_draw *draw, struct error *error)
{
	unsigned choice;
	bool ok = TEXT_CHOOSE(word, topologies, &choice, error);

	draw->topology = choice;
	return ok;
}

static bool check_range(const struct pipe_draw *draw, size_t available, const char *section,
			struct error *error)
{
	return (uint64_t)draw->first + draw->count <= available ||
	       error_set(error, ERROR_INPUT, "the draw needs %llu vertices, but %s has %zu",
			 (unsigned long long)draw->first + draw->count, section, available);
}

/* As in piglit, each capture starts the buffers and the counts afresh, and draws nothing. */
static bool begin_xfb(struct runner *runner, struct pipe_state *state, struct error *error)
{
	if (!runner_new_buffer(runner, &runner->xfb_counters, NULL, sizeof(struct xfb_counters),
			       error))
		return false;
	state->xfb.counters.buffer = runner->xfb_counters;
	state->discard = true;
	return true;
}

static bool run_draw_arrays(struct runner *runner, const struct call *call, struct error *error)
{
	const struct script_vertices *vertices = &runner->script->vertices;
	struct pipe_state state = runner->state;
	struct pipe_draw draw = {
		.first = call->values[1].u,
		.count = call->values[2].u,
		.instances = call->count > 3 ? call->values[3].u : 1,
		.base_instance = call->count > 4 ? call->values[4].u : 0,
	};

	if (vertices->components &&
	    !check_range(&draw, vertices->values.count / vertices->components, "[vertex data]",
			 error))
		return false;
	return read_topology(call->words[0], &draw, error) && begin_draw(runner, error) &&
	       (!(call->variant & DRAW_XFB) || begin_xfb(runner, &state, error)) &&
	       submit(runner, &state, draw, error);
}

static bool upload_elements(struct runner *runner, struct error *error)
{
	struct pipe_draw *draw = &runner->indexed;
	size_t count = runner->script->elements.count;

	if (!runner_new_buffer(runner, &draw->indices.buffer, NULL,
			       MAX(count, 1) * draw->index_size_B, error))
		return false;
	for (size_t i = 0; i < count; i++) {
		const uint32_t *element = &runner->script->elements.items[i];

		if (*element > BIT_MASK(8 * draw->index_size_B))
			return error_set(error, ERROR_INPUT, "element %u does not fit in %u bytes",
					 *element, draw->index_size_B);
		memcpy((uint8_t *)draw->indices.buffer->map + i * draw->index_size_B, element,
		       draw->index_size_B);
	}
	return true;
}

static bool run_draw_elements(struct runner *runner, const struct call *call, struct error *error)
{
	if (!runner->indexed.indices.buffer && !upload_elements(runner, error))
		return false;

	struct pipe_state state = runner->state;
	struct pipe_draw draw = runner->indexed;

	draw.count = call->values[1].u;
	draw.base_vertex = call->values[2].i;
	draw.first = call->count > 3 ? call->values[3].u : 0;
	draw.instances = call->count > 4 ? call->values[4].u : 1;
	draw.base_instance = call->count > 5 ? call->values[5].u : 0;

	return check_range(&draw, runner->script->elements.count, "[elements]", error) &&
	       read_topology(call->words[0], &draw, error) && begin_draw(runner, error) &&
	       (!(call->variant & DRAW_XFB) || begin_xfb(runner, &state, error)) &&
	       submit(runner, &state, draw, error);
}

static bool run_index_size(struct runner *runner, const struct call *call, struct error *error)
{
	static const char *const sizes[] = { [1] = "1", [2] = "2", [4] = "4" };

	return TEXT_CHOOSE(call->words[0], sizes, &runner->indexed.index_size_B, error) &&
	       upload_elements(runner, error);
}

static bool run_restart(struct runner *runner, const struct call *call, struct error *error UNUSED)
{
	runner->indexed.restart = call->count;
	runner->indexed.restart_index = call->count ? call->values[0].u : 0;
	return true;
}

static bool run_indirect(struct runner *runner, const struct call *call, struct error *error UNUSED)
{
	runner->indirect = call->variant;
	return true;
}

static bool run_compute(struct runner *runner, const struct call *call, struct error *error)
{
	const uint32_t workgroups[] = { call->values[0].u, call->values[1].u, call->values[2].u };

	return runner_need_program(runner, error) &&
	       pipe_dispatch(runner->context, runner->state.program, &runner->state.bindings,
			     workgroups, error);
}

#define RECT " X:f Y:f WIDTH:f HEIGHT:f"
#define ARRAYS " MODE FIRST:u COUNT:u"
#define ELEMENTS " MODE COUNT:u BASE_VERTEX:i"
#define ELEMENTS_IN_FULL ELEMENTS " FIRST:u INSTANCES:u BASE_INSTANCE:u"

const struct command_type draw_commands[] = {
	{ "draw rect" RECT, run_draw_rect, 0 },
	{ "draw rect patch" RECT, run_draw_rect, DRAW_PATCH },
	{ "draw rect ortho" RECT, run_draw_rect, DRAW_ORTHO },
	{ "draw rect ortho patch" RECT, run_draw_rect, DRAW_ORTHO | DRAW_PATCH },
	{ "draw rect tex" RECT " S:f T:f S_SPAN:f T_SPAN:f", run_draw_rect, DRAW_TEXTURED },
	{ "draw instanced rect INSTANCES:u" RECT, run_draw_rect, DRAW_INSTANCED },
	{ "draw instanced rect ortho INSTANCES:u" RECT, run_draw_rect,
	  DRAW_INSTANCED | DRAW_ORTHO },
	{ "draw instanced rect ortho patch INSTANCES:u" RECT, run_draw_rect,
	  DRAW_INSTANCED | DRAW_ORTHO | DRAW_PATCH },
	{ "draw arrays" ARRAYS, run_draw_arrays, 0 },
	{ "draw arrays instanced" ARRAYS " INSTANCES:u", run_draw_arrays, 0 },
	{ "draw arrays instanced base" ARRAYS " INSTANCES:u BASE_INSTANCE:u", run_draw_arrays, 0 },
	{ "draw elements" ELEMENTS, run_draw_elements, 0 },
	{ "xfb draw arrays" ARRAYS, run_draw_arrays, DRAW_XFB },
	{ "compute X:u Y:u Z:u", run_compute, 0 },
	{ "agxkit draw elements" ELEMENTS_IN_FULL, run_draw_elements, 0 },
	{ "agxkit xfb draw arrays" ARRAYS " INSTANCES:u BASE_INSTANCE:u", run_draw_arrays,
	  DRAW_XFB },
	{ "agxkit xfb draw elements" ELEMENTS_IN_FULL, run_draw_elements, DRAW_XFB },
	{ "agxkit index size BYTES", run_index_size, 0 },
	{ "agxkit restart INDEX:u", run_restart, 0 },
	{ "agxkit restart off", run_restart, 0 },
	{ "agxkit indirect on", run_indirect, true },
	{ "agxkit indirect off", run_indirect, false },
	{ 0 },
};
