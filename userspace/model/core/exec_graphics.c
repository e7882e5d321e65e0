// SPDX-License-Identifier: MIT
/*
 * Vertex outputs, interpolation, sample masks and the tile buffer. The hardware has no blender and
 * no fixed store of colour: a fragment shader reads and writes the tile buffer itself, which is
 * untyped memory with so many bytes for each sample.
 *
 * A varying is read through a coefficient register, which holds the plane equation of that varying
 * over the primitive (Mesa's docs/drivers/asahi.rst). `iter` evaluates it, and `iterproj` also
 * divides by the plane of 1/w. The result is rounded to nearest here; an M2 Max is measured to
 * round toward zero.
 */
#include "model/core/transfer.h"
#include "model/raster/fragment.h"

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

	unsigned stride = wave->vertex_words;

	if (insn->isa.src[1].file == ISA_IMM && words[0] < stride && wave->active == UINT32_MAX) {
		uint32_t *restrict out = wave->vertices + words[0];

		foreach_lane(i)
			out[i * stride] = values[i];
		return;
	}

	foreach_bit(i, wave->active) {
		if (words[i] < stride)
			wave->vertices[i * stride + words[i]] = values[i];
	}
}

uint32_t exec_storing_lanes(const struct wave *wave)
{
	const struct quads *quads = wave->quads;

	return quads ? wave->active & lanes_where(i, quads->coverage[i] != 0) : wave->active;
}

static struct quads *draw_quads(struct wave *wave)
{
	if (!wave->quads || !wave->quads->tile->draw)
		wrong_stage(wave, "draw's fragment shader");
	return wave->quads;
}

INLINE void check_bound(struct wave *wave, unsigned index)
{
	unsigned count = wave->quads->tile->draw->fragment->coefficient_count;

	if (index >= count)
		worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION,
			     "coefficient register %u is read, but %u are bound", index, count);
}

/* Each lane's planes from one coefficient register. */
static void read_planes(struct wave *wave, const struct isa_operand *operand, unsigned offset,
			struct plane_equation planes[LANES])
{
	const struct quads *quads = draw_quads(wave);
	unsigned count = quads->tile->draw->fragment->coefficient_count;
	const uint32_t *registers = read_bits(wave, operand, wave->sources[0]);

	if (operand->file == ISA_IMM)
		check_bound(wave, operand->value + offset);
	foreach_lane(i)
		planes[i] = registers[i] + offset < count ?
				    quads->surfaces[i / QUAD_LANES]
					    ->coefficients[registers[i] + offset] :
				    (struct plane_equation){ 0 };
}

/* The centroid is the centre if all samples are covered, or none; else the first covered one. */
static void find_positions(struct wave *wave, const struct isa_instr *isa, float *restrict x,
			   float *restrict y)
{
	const struct quads *quads = wave->quads;
	const struct render *render = quads->tile->render;
	const uint32_t *indices = read_bits(wave, &isa->src[1], wave->sources[1]);

	memcpy(x, quads->centre_x, sizeof(lane_floats));
	memcpy(y, quads->centre_y, sizeof(lane_floats));
	foreach_bit(i, wave->active) {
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

INLINE void evaluate(struct wave *wave, const struct isa_operand *operand, unsigned offset,
		     const float *restrict x, const float *restrict y, float *restrict out)
{
	const struct surface *const *surfaces = wave->quads->surfaces;
	unsigned index = operand->value + offset;

	if (unlikely(operand->file != ISA_IMM)) {
		struct plane_equation planes[LANES];

		read_planes(wave, operand, offset, planes);
		foreach_lane(i)
			out[i] = plane_at(planes[i], x[i], y[i]);
		return;
	}

	/* The quads of one primitive are next to each other. */
	check_bound(wave, index);
	if (surfaces[0] == surfaces[WAVE_QUADS - 1]) {
		struct plane_equation plane = surfaces[0]->coefficients[index];

		foreach_lane(i)
			out[i] = plane_at(plane, x[i], y[i]);
		return;
	}
	for (unsigned q = 0; q < WAVE_QUADS;
	     q++, x += QUAD_LANES, y += QUAD_LANES, out += QUAD_LANES) {
		struct plane_equation plane = surfaces[q]->coefficients[index];

#pragma GCC unroll 1
		for (unsigned i = 0; i < QUAD_LANES; i++)
			out[i] = plane_at(plane, x[i], y[i]);
	}
}

VECTORISED void exec_iter(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	const struct quads *quads = draw_quads(wave);
	const float *x = quads->centre_x, *y = quads->centre_y;
	unsigned channels = isa->channels ?: 4;
	lane_floats moved[2], divisor, values[4];

	if (isa->position != ISA_POSITION_CENTRE) {
		find_positions(wave, isa, moved[0], moved[1]);
		x = moved[0];
		y = moved[1];
	}
	for (unsigned c = 0; c < channels; c++)
		evaluate(wave, &isa->src[0], c, x, y, values[c]);
	if (isa->op == ISA_OP_ITERPROJ)
		evaluate(wave, &isa->src[2], 0, x, y, divisor);

	for (unsigned c = 0; c < channels; c++) {
		struct isa_operand dest = component(&isa->dest, c);

		if (isa->op == ISA_OP_ITERPROJ)
			foreach_lane(i)
				values[c][i] /= divisor[i];
		write_floats(wave, &dest, values[c]);
	}
}

VECTORISED void exec_ldcf(struct wave *wave, const struct insn *insn)
{
	struct plane_equation planes[LANES];
	uint32_t words[LANES][3];

	if (insn->isa.channels != 1 || insn->isa.dest.size != ISA_32)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "ldcf of anything but one 32-bit plane");

	read_planes(wave, &insn->isa.src[0], 0, planes);
	memcpy(words, planes, sizeof(words));
	for (unsigned c = 0; c < 3; c++) {
		struct isa_operand dest = component(&insn->isa.dest, c);

		foreach_lane(i)
			wave->result[i] = words[i][c];
		write_bits(wave, &dest, wave->result);
	}
}

/*
 * Implied by Mesa (compiler/agx_nir_lower_sample_mask.c): `sample_mask TARGET, LIVE` kills the
 * samples of TARGET that are not in LIVE, and runs the depth and stencil tests on the others.
 * zs_emit kills none, and tests with the shader's own depth or stencil. Each sample must be killed
 * or tested exactly once, before it is stored:
 *
 *    right:  sample_mask discarded, 0;    sample_mask all, all
 *    wrong:  sample_mask all, ~discarded;  sample_mask all, all
 *
 * The hardware would test twice in the second. The model tests once, and the checker reports it.
 */
VECTORISED void exec_sample_mask(struct wave *wave, const struct insn *insn)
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

	struct depth_override override = { isa->depth ? values : NULL,
					   isa->stencil ? references : NULL };
	uint32_t kills = -(isa->op == ISA_OP_SAMPLE_MASK);
	bool is_observed = observed(wave->worker, EVENT_FRAGMENT);
	lane_bits tested, killed;

	foreach_lane_alone(i) {
		uint32_t targeted = targets[i] & wave->active_lanes[i];

		killed[i] = quads->coverage[i] & targeted & ~values[i] & kills;
		quads->coverage[i] &= ~killed[i];
		tested[i] = targeted & quads->coverage[i] & quads->untested[i];
		quads->untested[i] &= ~tested[i];
	}
	for (unsigned s = 0; s < wave->tile.samples; s++) {
		uint32_t lanes = quads->tests_late ? lanes_where(i, tested[i] >> s & 1) : 0;
		uint32_t failed =
			lanes ? lanes & ~depth_test_quads(quads->tile, s, lanes, override) : 0;

		foreach_lane(i)
			quads->coverage[i] &= ~((failed >> i & 1) << s);
		if (is_observed) {
			quads_report(quads, FATE_DISCARDED, s, lanes_where(i, killed[i] >> s & 1));
			quads_report(quads, FATE_FAILED, s, failed);
		}
	}
}

/* Each lane's pixel as an offset, and the samples that the instruction may touch in it. */
INLINE void find_pixels(struct wave *wave, const struct isa_instr *isa, bool store,
			uint32_t *restrict offsets_B, uint32_t *restrict samples)
{
	struct tile_layout tile = wave->tile;
	const struct isa_operand *xy = &isa->src[1 + store];
	uint32_t pixel_B = tile.samples * tile.sample_size_B, all = BIT_MASK(tile.samples);
	const struct quads *quads = wave->quads;
	bool explicit = xy->file == ISA_REG;

	if (!tile.width || tile.samples > MAX_SAMPLES ||
	    tile.width * tile.height * pixel_B > LOCAL_MEMORY_B || !(quads || explicit))
		wrong_stage(wave, "shader with a tile buffer and a pixel");

	const uint32_t *masks = read_bits(wave, &isa->src[store], wave->sources[0]);

	if (explicit) {
		struct isa_operand second = component(xy, 1);
		const uint32_t *x = read_bits(wave, xy, wave->sources[1]);
		const uint32_t *y = read_bits(wave, &second, wave->sources[2]);

		foreach_lane(i) {
			uint32_t inside = -((x[i] < tile.width) & (y[i] < tile.height));

			samples[i] = masks[i] & all & inside & wave->active_lanes[i];
			offsets_B[i] = interleave(x[i], y[i]) * pixel_B;
		}
		return;
	}

	foreach_lane(i) {
		uint32_t named = masks[i] & all & wave->active_lanes[i];
		uint32_t covered = named & quads->coverage[i];

		samples[i] = ((covered != 0) | store) ? covered : named;
		offsets_B[i] = quads->pixels[i] * pixel_B;
	}
}

/* A load reads the first of its samples. Channels past the end of a sample are dropped. */
VECTORISED void exec_tile_access(struct wave *wave, const struct insn *insn)
{
	bool store = insn->isa.op == ISA_OP_ST_TILE;
	unsigned offset_B = insn->isa.offset, sample_B = wave->tile.sample_size_B;
	lane_bits offsets_B, samples;
	struct transfer transfer;
	uint32_t loaded = 0;

	transfer_init(&transfer, insn);
	find_pixels(wave, &insn->isa, store, offsets_B, samples);

	unsigned room =
		offset_B < sample_B ? (sample_B - offset_B) >> g13_log2(transfer.element_B) : 0;

	if (store)
		transfer_from_registers(&transfer, wave, insn);
	else
		transfer_clear(&transfer);

	for (unsigned s = 0; s < wave->tile.samples; s++) {
		uint32_t lanes = lanes_where(i, samples[i] >> s & 1) & ~loaded;

		transfer_move(&transfer, wave->worker->local_memory + s * sample_B + offset_B,
			      offsets_B, lanes, transfer.element_mask & BIT_MASK(MIN(room, 4)),
			      store);
		loaded |= store ? 0 : lanes;
	}

	if (!store)
		transfer_to_registers(&transfer, wave, insn);
}
