// SPDX-License-Identifier: MIT
/* Vertex outputs, interpolation, sample masks and the tile buffer. */
#include "model/fragment.h"
#include "model/transfer.h"

static _Noreturn void wrong_stage(struct wave *wave, const char *stage)
{
	worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION, "it belongs in a %s", stage);
}

void exec_st_var(struct wave *wave, const struct insn *insn)
{
	const uint32_t *values = wave->registers[insn->isa.src[0].value / 2];
	lane_bits scratch;
	const uint32_t *words = read_bits(wave, &insn->isa.src[1], scratch);

	if (!wave->vertices)
		wrong_stage(wave, "vertex shader");

	foreach_bit(i, wave->active) {
		if (words[i] < wave->vertex_words)
			wave->vertices[i * wave->vertex_words + words[i]] = values[i];
		else if (wave->worker->job->strict)
			worker_fault(wave->worker, MODEL_FAULT_STRICT,
				     "output word %u is written, but %u are declared", words[i],
				     wave->vertex_words);
	}
}

uint32_t exec_storing_lanes(const struct wave *wave)
{
	uint32_t lanes = wave->active;

	foreach_bit(i, wave->quads ? lanes : 0)
		if (!wave->quads->coverage[i])
			lanes &= ~BIT(i);
	return lanes;
}

static struct quads *draw_quads(struct wave *wave)
{
	if (!wave->quads || !wave->quads->tile->draw)
		wrong_stage(wave, "draw's fragment shader");
	return wave->quads;
}

INLINE void set_planes(lane_floats planes[3], unsigned first, unsigned lanes,
		       struct plane_equation plane)
{
	for (unsigned i = 0; i < lanes; i++) {
		planes[0][first + i] = plane.a;
		planes[1][first + i] = plane.b;
		planes[2][first + i] = plane.c;
	}
}

/* Each lane's planes from one coefficient register. */
INLINE void read_planes(struct wave *wave, const struct isa_operand *operand, unsigned offset,
			lane_floats planes[3])
{
	const struct quads *quads = draw_quads(wave);
	unsigned count = quads->tile->draw->fragment->coefficient_count;

	if (operand->file == ISA_IMM && operand->value + offset >= count)
		worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION,
			     "coefficient register %u is read, but %u are bound",
			     operand->value + offset, count);

	memset(planes, 0, 3 * sizeof(lane_floats));
	if (operand->file == ISA_IMM) {
		for (unsigned quad = 0; quad < quads->count; quad++)
			set_planes(planes, quad * QUAD_LANES, QUAD_LANES,
				   quads->surfaces[quad]->coefficients[operand->value + offset]);
		return;
	}

	lane_bits scratch;
	const uint32_t *registers = read_bits(wave, operand, scratch);

	for (unsigned i = 0; i < quads->count * QUAD_LANES; i++)
		if (registers[i] + offset < count)
			set_planes(planes, i, 1,
				   quads->surfaces[i / QUAD_LANES]
					   ->coefficients[registers[i] + offset]);
}

/* The centroid is the centre if all samples are covered, or none; else the first covered one. */
INLINE void find_positions(struct wave *wave, const struct isa_instr *isa, float *restrict x,
			   float *restrict y)
{
	const struct quads *quads = draw_quads(wave);
	const struct render *render = quads->tile->render;
	lane_bits scratch;
	const uint32_t *indices = read_bits(wave, &isa->src[1], scratch);

	foreach_lane(i) {
		x[i] = (int)(wave->global[0][i] % TILE_SIDE) + 0.5f;
		y[i] = (int)(wave->global[1][i] % TILE_SIDE) + 0.5f;
	}

	foreach_bit(i, isa->position == ISA_POSITION_CENTRE ? 0 : wave->active) {
		unsigned covered = quads->input_coverage[i],
			 sample = indices[i] % wave->tile.samples;

		if (isa->position == ISA_POSITION_CENTROID) {
			if (!covered || covered == BIT_MASK(wave->tile.samples))
				continue;
			sample = __builtin_ctz(covered);
		}
		x[i] += render->sample_positions[sample].x / (float)SUBPIXELS - 0.5f;
		y[i] += render->sample_positions[sample].y / (float)SUBPIXELS - 0.5f;
	}
}

INLINE void evaluate(lane_floats planes[3], const float *x, const float *y, float *restrict out)
{
	foreach_lane(i)
		out[i] = plane_at(
			(struct plane_equation){ planes[0][i], planes[1][i], planes[2][i] }, x[i],
			y[i]);
}

VECTORISED void exec_iter(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	unsigned channels = isa->channels ?: 4;
	lane_floats x, y, planes[3], divisor, values[4];

	find_positions(wave, isa, x, y);
	for (unsigned c = 0; c < channels; c++) {
		read_planes(wave, &isa->src[0], c, planes);
		evaluate(planes, x, y, values[c]);
	}
	if (isa->op == ISA_OP_ITERPROJ) {
		read_planes(wave, &isa->src[2], 0, planes);
		evaluate(planes, x, y, divisor);
		for (unsigned c = 0; c < channels; c++)
			foreach_lane(i)
				values[c][i] /= divisor[i];
	}
	for (unsigned c = 0; c < channels; c++) {
		struct isa_operand dest = component(&isa->dest, c);

		write_floats(wave, &dest, values[c]);
	}
}

VECTORISED void exec_ldcf(struct wave *wave, const struct insn *insn)
{
	lane_floats planes[3];
	lane_bits bits;

	if (insn->isa.channels != 1 || insn->isa.dest.size != ISA_32)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "ldcf of anything but one 32-bit plane");

	read_planes(wave, &insn->isa.src[0], 0, planes);
	for (unsigned c = 0; c < 3; c++) {
		struct isa_operand dest = component(&insn->isa.dest, c);

		write_bits(wave, &dest, memcpy(bits, planes[c], sizeof(bits)));
	}
}

/* sample_mask kills the targeted samples that are not live. Both test those that remain. */
void exec_sample_mask(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	struct isa_operand stencil = component(&isa->src[1], isa->depth);
	struct quads *quads = wave->quads;
	lane_bits scratch[3];
	const uint32_t *targets = read_bits(wave, &isa->src[0], scratch[0]);
	const uint32_t *values = read_bits(wave, &isa->src[1], scratch[1]);
	const uint32_t *references = isa->stencil ? read_bits(wave, &stencil, scratch[2]) : values;

	if (!quads)
		wrong_stage(wave, "fragment shader");

	foreach_bit(i, wave->active) {
		struct depth_override override = { isa->depth, isa->stencil, bits_float(values[i]),
						   references[i] };

		if (isa->op == ISA_OP_SAMPLE_MASK)
			quads->coverage[i] &= ~targets[i] | values[i];

		unsigned tested = targets[i] & quads->coverage[i] & quads->untested[i];

		if (tested)
			quads->coverage[i] &=
				~tested | depth_test(quads->tile, quads->surfaces[i / QUAD_LANES],
						     quads->x[i], quads->y[i], tested, &override);
		quads->untested[i] &= ~tested;
	}
}

/* Each lane's pixel as an offset, and the samples that the instruction may touch in it. */
INLINE void find_pixels(struct wave *wave, const struct isa_instr *isa, bool store,
			uint32_t *restrict offsets_B, uint32_t *restrict samples)
{
	struct tile_layout tile = wave->tile;
	const struct isa_operand *xy = &isa->src[1 + store];
	struct isa_operand second = component(xy, 1);
	uint32_t pixel_B = tile.samples * tile.sample_size_B, all = BIT_MASK(tile.samples);
	const struct quads *quads = wave->quads;
	bool explicit = xy->file == ISA_REG;
	lane_bits scratch[3];

	if (!tile.width || tile.samples > MAX_SAMPLES ||
	    tile.width * tile.height * pixel_B > LOCAL_MEMORY_B || !(quads || explicit))
		wrong_stage(wave, "shader with a tile buffer and a pixel");

	const uint32_t *masks = read_bits(wave, &isa->src[store], scratch[0]);
	const uint32_t *xs = explicit ? read_bits(wave, xy, scratch[1]) : quads->x;
	const uint32_t *ys = explicit ? read_bits(wave, &second, scratch[2]) : quads->y;
	const uint32_t *coverage = explicit ? masks : quads->coverage;

	foreach_lane(i) {
		uint32_t inside = -((xs[i] < tile.width) & (ys[i] < tile.height));
		uint32_t named = masks[i] & all & inside & wave->active_lanes[i];

		samples[i] = named & coverage[i] || store ? named & coverage[i] : named;
		offsets_B[i] = (ys[i] * tile.width + xs[i]) * pixel_B + isa->offset;
	}
}

/* A load reads the first of its samples. Channels past the end of a sample are dropped. */
VECTORISED void exec_tile_access(struct wave *wave, const struct insn *insn)
{
	bool store = insn->isa.op == ISA_OP_ST_TILE;
	unsigned offset_B = insn->isa.offset, sample_B = wave->tile.sample_size_B;
	uint8_t *memory = wave->worker->local_memory, *pointers[LANES];
	lane_bits offsets_B, samples;
	struct transfer transfer;
	uint32_t left;

	transfer_init(&transfer, insn);
	find_pixels(wave, &insn->isa, store, offsets_B, samples);

	unsigned room = offset_B < sample_B ? (sample_B - offset_B) / transfer.element_B : 0;

	if (store)
		transfer_from_registers(&transfer, wave, insn);
	else
		memset(transfer.elements, 0, sizeof(transfer.elements));

	do {
		left = 0;
		foreach_lane(i) {
			uint32_t bit = samples[i] & -samples[i];
			uint32_t first = (bit >> 1) - (bit >> 3); /* log2, for 1 to 8 */

			pointers[i] = bit ? memory + (offsets_B[i] + first * sample_B) : NULL;
			left |= samples[i] ^= bit;
		}
		transfer_move(&transfer, pointers, transfer.element_mask & BIT_MASK(room), store);
	} while (store && left);

	if (!store)
		transfer_to_registers(&transfer, wave, insn);
}
