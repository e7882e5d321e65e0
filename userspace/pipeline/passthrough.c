/* SPDX-License-Identifier: MIT */
/*
 * The generated GS, for topologies that the hardware lacks, transform feedback and wireframes.
 * It copies whole slots, so structs, arrays and matrices keep their places, and so does whatever
 * is captured. The input assembler has put the provoking vertex first or last.
 */
#include "pipeline/lower.h"

struct generator {
	struct ir_builder b;
	const struct passthrough *options;
	uint64_t slots;
	unsigned corners[4], corner_count; /* the inputs that are not adjacency, in order */
	ir_value first_provokes;
	ir_value faces_front; /* in an outline */
};

static ir_value corner(struct generator *g, unsigned i)
{
	return ir_uint(&g->b, g->corners[i % g->corner_count]);
}

/* An outline's segments have provoking vertices of their own, so flat slots are copied over. */
static ir_value source_vertex(struct generator *g, ir_value vertex, unsigned slot)
{
	struct ir_builder *b = &g->b;

	if (!g->options->outlines)
		return vertex;

	ir_value mask = ir_sysval(b, SYSVAL_FLAT_SLOTS + slot / 32);
	ir_value is_flat = ir_alu_imm(b, IR_INE, ir_alu_imm(b, IR_IAND, mask, BIT(slot % 32)), 0);
	ir_value provoking =
		ir_select(b, g->first_provokes, corner(g, 0), corner(g, g->corner_count - 1));

	return ir_select(b, is_flat, provoking, vertex);
}

static void emit(struct generator *g, ir_value vertex)
{
	struct ir_builder *b = &g->b;

	foreach_bit(slot, g->slots) {
		ir_value source = source_vertex(g, vertex, slot);

		for (unsigned word = slot * SLOT_WORDS; word < (slot + 1) * SLOT_WORDS; word++)
			generated_store(b, NULL, word, generated_load(b, source, word));
	}
	generated_store(b, NULL, IR_SLOT_PRIMITIVE_ID * SLOT_WORDS,
			g->options->topology == PIPE_POLYGON ?
				ir_uint(b, 0) :
				ir_sysval(b, IR_SYSVAL_PRIMITIVE_ID));
	if (g->faces_front)
		generated_store(b, NULL, FACING_SLOT * SLOT_WORDS, g->faces_front);
	ir_emit(b, IR_EMIT_VERTEX);
}

/* Both triangles have the quad's provoking vertex. */
static void emit_quad(struct generator *g)
{
	static const unsigned first[] = { 0, 1, 2, 0, 2, 3 }, last[] = { 0, 1, 3, 1, 2, 3 };

	for (unsigned i = 0; i < ARRAY_SIZE(first); i++) {
		emit(g,
		     ir_select(&g->b, g->first_provokes, corner(g, first[i]), corner(g, last[i])));
		if (i == 2)
			ir_emit(&g->b, IR_END_PRIMITIVE);
	}
}

static ir_value sysval_is_set(struct ir_builder *b, unsigned sysval)
{
	return ir_alu_imm(b, IR_INE, ir_sysval(b, sysval), 0);
}

/* Of the edge from corner i to the next. */
static ir_value edge_shows(struct generator *g, unsigned i)
{
	struct ir_builder *b = &g->b;
	ir_value shows = ir_bool(b, true);

	if (g->options->edge_flags)
		shows = ir_alu_imm(b, IR_INE,
				   generated_load(b, corner(g, i), IR_SLOT_EDGE_FLAG * SLOT_WORDS),
				   0);

	/* A polygon comes as a fan, whose hub is the provoking vertex. Its spokes are inside it. */
	if (g->options->topology == PIPE_POLYGON) {
		const ir_value from_hub[] = { sysval_is_set(b, SYSVAL_OPENS_STRIP),
					      ir_bool(b, true),
					      sysval_is_set(b, SYSVAL_CLOSES_STRIP) };

		shows = ir_iand(
			b, shows,
			ir_select(b, g->first_provokes, from_hub[i], from_hub[(i + 1) % 3]));
	}
	return shows;
}

/*
 * The determinant of three corners' x, y and w has the sign of their area, even behind the eye.
 * A quad adds up both its halves, since one may have no area.
 */
static ir_value is_ccw(struct generator *g)
{
	enum {
		X = 0,
		Y = 1,
		W = 3
	};
	struct ir_builder *b = &g->b;
	ir_value sum = ir_float(b, 0);

	for (unsigned i = 0; i < 3 * (g->corner_count - 2); i++) {
		const unsigned triangle[] = { 0, i / 3 + 1, i / 3 + 2 };
		ir_value p = corner(g, triangle[i % 3]), q = corner(g, triangle[(i + 1) % 3]),
			 r = corner(g, triangle[(i + 2) % 3]);
		ir_value minor =
			ir_fsub(b, ir_fmul(b, generated_load(b, q, X), generated_load(b, r, Y)),
				ir_fmul(b, generated_load(b, q, Y), generated_load(b, r, X)));

		sum = ir_ffma(b, generated_load(b, p, W), minor, sum);
	}
	return ir_flt(b, ir_float(b, 0), sum);
}

static ir_value is_outside(struct generator *g, unsigned distance)
{
	struct ir_builder *b = &g->b;
	unsigned word = IR_SLOT_CULL_DISTANCE * SLOT_WORDS + distance;
	ir_value outside = ir_bool(b, true);

	for (unsigned i = 0; i < g->corner_count; i++)
		outside = ir_iand(b, outside,
				  ir_flt(b, generated_load(b, corner(g, i), word), ir_float(b, 0)));
	return outside;
}

static void emit_outline(struct generator *g)
{
	const struct passthrough *options = g->options;
	struct ir_builder *b = &g->b;
	ir_value ccw = is_ccw(g);
	ir_value culled =
		ir_select(b, ccw, ir_bool(b, options->cull_ccw), ir_bool(b, options->cull_cw));

	for (unsigned i = 0; i < options->cull_distances; i++)
		culled = ir_ior(b, culled, is_outside(g, i));
	g->faces_front = ir_u2u(b, options->front_is_cw ? ir_inot(b, ccw) : ccw, 32);

	struct ir_instr *survives = ir_if(b, ir_inot(b, culled));

	if (options->edge_flags || options->topology == PIPE_POLYGON) {
		for (unsigned i = 0; i < g->corner_count; i++) {
			struct ir_instr *shows = ir_if(b, edge_shows(g, i));

			emit(g, corner(g, i));
			emit(g, corner(g, i + 1));
			ir_emit(b, IR_END_PRIMITIVE);
			ir_end(b, shows);
		}
	} else {
		for (unsigned i = 0; i <= g->corner_count; i++)
			emit(g, corner(g, i));
	}
	ir_end(b, survives);
}

struct ir_shader *generate_passthrough(const struct passthrough *options)
{
	const struct topology_info *topology = topology_info(options->topology);
	struct ir_shader *shader = ir_shader_create(IR_STAGE_GEOMETRY, "passthrough");
	struct generator g = {
		.b = ir_at_end(shader),
		.options = options,
		.slots = options->slots &
			 ~(BIT(IR_SLOT_LAYER) | BIT(IR_SLOT_EDGE_FLAG) | BIT(IR_SLOT_PRIMITIVE_ID)),
		.corners = { 0, 1, 2, 3 },
		.corner_count = topology->corners,
	};

	if (topology->gs_input == IR_PRIMITIVE_LINES_ADJACENCY) {
		memcpy(g.corners, (unsigned[]){ 1, 2 }, 2 * sizeof(unsigned));
		g.corner_count = 2;
	} else if (topology->gs_input == IR_PRIMITIVE_TRIANGLES_ADJACENCY) {
		memcpy(g.corners, (unsigned[]){ 0, 2, 4 }, 3 * sizeof(unsigned));
		g.corner_count = 3;
	}
	g.first_provokes = sysval_is_set(&g.b, SYSVAL_FIRST_PROVOKES);

	if (options->outlines) {
		emit_outline(&g);
	} else if (g.corner_count == 4) {
		emit_quad(&g);
	} else {
		for (unsigned i = 0; i < g.corner_count; i++)
			emit(&g, corner(&g, i));
	}

	shader->info.geometry.input = topology->gs_input;
	shader->info.geometry.output = options->outlines ? IR_PRIMITIVE_LINES : topology->drawn_as;
	shader->info.geometry.invocations = 1;
	ir_foreach(instr, shader)
		shader->info.geometry.max_vertices += instr->op == IR_EMIT_VERTEX;
	ir_gather(shader);
	return shader;
}
