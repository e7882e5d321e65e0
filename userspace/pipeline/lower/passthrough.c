/* SPDX-License-Identifier: MIT */
/*
 * The generated GS, for topologies that the hardware lacks, transform feedback and wireframes.
 * It copies whole slots, so structs, arrays and matrices keep their places, and so does whatever
 * is captured. The input assembler has put the provoking vertex first or last.
 */
#include "pipeline/lower/lower.h"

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

static ir_value provoking_corner(struct generator *g)
{
	return ir_select(&g->b, g->first_provokes, corner(g, 0), corner(g, g->corner_count - 1));
}

/* An outline's segments have provoking vertices of their own, so flat slots are copied over. */
static ir_value source_vertex(struct generator *g, ir_value vertex, unsigned slot)
{
	struct ir_builder *b = &g->b;

	if (g->options->mode == G13_POLYGON_MODE_FILL)
		return vertex;

	ir_value mask = ir_sysval(b, SYSVAL_FLAT_SLOTS + slot / 32);
	ir_value is_flat = ir_alu_imm(b, IR_INE, ir_alu_imm(b, IR_IAND, mask, BIT(slot % 32)), 0);

	return ir_select(b, is_flat, provoking_corner(g), vertex);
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
			ir_sysval(b, g->options->topology == PIPE_POLYGON ?
					     SYSVAL_STRIP :
					     IR_SYSVAL_PRIMITIVE_ID));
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

/* A word of the polygon's struct polygon_measures. The fan's hub is the provoking vertex. */
static ir_value load_measure(struct generator *g, unsigned offset_B)
{
	return generated_load(&g->b, provoking_corner(g),
			      MEASURES_SLOT * SLOT_WORDS + offset_B / sizeof(uint32_t));
}

/*
 * The determinant of three corners' x, y and w has the sign of their area, even behind the eye.
 * It is taken from the sides, or a small triangle's would be lost in rounding. A quad adds up both
 * its halves, since one may have no area.
 */
static ir_value signed_area(struct generator *g)
{
	static const unsigned xyw[] = { 0, 1, 3 };
	struct ir_builder exact = { g->b.shader, g->b.before, IR_EXACT }, *b = &exact;
	ir_value first[3], sides[4][3], sum = ir_float(b, 0);

	if (g->options->topology == PIPE_POLYGON)
		return load_measure(g, offsetof(struct polygon_measures, area));

	for (unsigned c = 0; c < 3; c++) {
		first[c] = generated_load(&g->b, corner(g, 0), xyw[c]);
		for (unsigned i = 1; i < g->corner_count; i++)
			sides[i][c] =
				ir_fsub(b, generated_load(&g->b, corner(g, i), xyw[c]), first[c]);
	}
	for (unsigned i = 1; i + 1 < g->corner_count; i++) {
		const ir_value *u = sides[i], *v = sides[i + 1];

		for (unsigned c = 0; c < 3; c++) {
			ir_value minor = ir_fsub(b, ir_fmul(b, u[(c + 1) % 3], v[(c + 2) % 3]),
						 ir_fmul(b, u[(c + 2) % 3], v[(c + 1) % 3]));

			sum = ir_ffma(b, first[c], minor, sum);
		}
	}
	return sum;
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

static ir_value is_culled_by_distance(struct generator *g)
{
	struct ir_builder *b = &g->b;
	ir_value culled = ir_bool(b, false);

	if (g->options->topology == PIPE_POLYGON && g->options->cull_distances)
		return ir_alu_imm(b, IR_INE,
				  load_measure(g, offsetof(struct polygon_measures, culled)), 0);
	for (unsigned i = 0; i < g->options->cull_distances; i++)
		culled = ir_ior(b, culled, is_outside(g, i));
	return culled;
}

static void emit_outline(struct generator *g)
{
	const struct passthrough *options = g->options;
	struct ir_builder *b = &g->b;
	ir_value area = signed_area(g), zero = ir_float(b, 0);

	/* A polygon with no area faces the back, whichever winding is the front. */
	ir_value is_front = options->front_is_cw ? ir_flt(b, area, zero) : ir_flt(b, zero, area);

	g->faces_front = ir_u2u(b, is_front, 32);

	struct ir_instr *survives =
		ir_if(b, ir_select(b, is_front, ir_bool(b, !options->cull_front),
				   ir_bool(b, !options->cull_back)));

	if (options->edge_flags || options->topology == PIPE_POLYGON ||
	    options->mode == G13_POLYGON_MODE_POINT) {
		for (unsigned i = 0; i < g->corner_count; i++) {
			struct ir_instr *shows = ir_if(b, edge_shows(g, i));

			emit(g, corner(g, i));
			if (options->mode == G13_POLYGON_MODE_LINE)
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

	struct ir_instr *survives = ir_if(&g.b, ir_inot(&g.b, is_culled_by_distance(&g)));

	if (options->mode != G13_POLYGON_MODE_FILL) {
		emit_outline(&g);
	} else if (g.corner_count == 4) {
		emit_quad(&g);
	} else {
		for (unsigned i = 0; i < g.corner_count; i++)
			emit(&g, corner(&g, i));
	}
	ir_end(&g.b, survives);

	shader->info.geometry.input = topology->gs_input;
	shader->info.geometry.output =
		options->mode == G13_POLYGON_MODE_LINE  ? IR_PRIMITIVE_LINES :
		options->mode == G13_POLYGON_MODE_POINT ? IR_PRIMITIVE_POINTS :
							  topology->drawn_as;
	shader->info.geometry.invocations = 1;
	ir_foreach(instr, shader)
		shader->info.geometry.max_vertices += instr->op == IR_EMIT_VERTEX;
	ir_gather(shader);

	/* measure_polygons reads these from the vertices. */
	if (shader->info.used.inputs & BIT(MEASURES_SLOT))
		shader->info.used.inputs |=
			BIT(IR_SLOT_POSITION) |
			BIT_MASK(DIV_ROUND_UP(options->cull_distances, SLOT_WORDS))
				<< IR_SLOT_CULL_DISTANCE;
	return shader;
}
