// SPDX-License-Identifier: MIT
/*
 * Vertex outputs, interpolation, sample masks and the tile buffer. The hardware has no blender and
 * no fixed store of colour: a fragment shader reads and writes the tile buffer itself, which is
 * untyped memory with so many bytes for each sample.
 *
 * A varying is read through a coefficient register, which holds the plane equation of that varying
 * over the primitive (Mesa's docs/drivers/asahi.rst). `iter` evaluates it, and `iterproj` also
 * divides by the plane of 1/w.
 */
#include "model/core/operand_parts.h"
#include "model/core/transfer.h"
#include "model/raster/fragment.h"
#include "model/raster/plane.h"

#define SMALL_PIXEL_B 8

static _Noreturn void wrong_stage(struct wave *wave, const char *stage)
{
	worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION, "it belongs in a %s", stage);
}

SIMD_FUNCTION(void, exec_st_var)(struct wave *wave, const struct insn *insn)
{
	const uint32_t *values = wave->registers[insn->isa.src[0].value / 2];

	if (!wave->vertices)
		wrong_stage(wave, "vertex shader");

	const struct isa_operand *word = &insn->isa.src[1];

	if (likely(word->file == ISA_IMM && word->value < wave->vertex_words)) {
		uint32_t *out = wave->vertices + word->value * LANES;

		foreach_part(i)
			V(out[i]) =
				v_select((vint)V(wave->active_lanes[i]), V(values[i]), V(out[i]));
		return;
	}
	foreach_part(i) {
		vuint words = read_part(wave, word, 0, i);

		v_scatter_lanes(wave->vertices,
				(words * LANES + V(lane_numbers[i])) * (int)sizeof(uint32_t),
				V(values[i]), wave->active & v_lanes(words < wave->vertex_words, i),
				i);
	}
}

SIMD_FUNCTION(uint32_t, exec_storing_lanes)(const struct wave *wave)
{
	const struct quads *quads = wave->quads;

	return quads ? wave->active & lanes_with(i, quads->coverage[i] != 0) : wave->active;
}

static struct quads *draw_quads(struct wave *wave)
{
	if (!wave->quads || !wave->quads->tile->draw)
		wrong_stage(wave, "draw's fragment shader");
	return wave->quads;
}

INLINE void check_bound(struct wave *wave, const struct isa_operand *operand, unsigned registers)
{
	unsigned count = wave->quads->tile->draw->fragment->coefficient_count;

	if (operand->file == ISA_IMM && operand->value + registers > count)
		worker_fault(wave->worker, MODEL_FAULT_BAD_INSTRUCTION,
			     "coefficient register %u is read, but %u are bound",
			     MAX(operand->value, count), count);
}

/* Where each lane names its own register. One that is not bound reads as zeros. */
static vfloat gather_plane_terms(struct wave *wave, const struct isa_operand *operand,
				 unsigned offset, unsigned term, unsigned i)
{
	const struct quads *quads = wave->quads;
	unsigned count = quads->tile->draw->fragment->coefficient_count;
	vuint indices = read_part(wave, operand, 0, i) + offset;

	return BY_LANE(vfloat, k,
		       indices[k] < count ?
			       quads->surfaces[(i + k) / QUAD_LANES]->planes[term][indices[k]] :
			       0);
}

/* The a, b or c of each lane's plane in one coefficient register. */
INLINE vfloat plane_terms(struct wave *wave, const struct isa_operand *operand, unsigned offset,
			  unsigned term, unsigned i)
{
	const struct surface *const *surfaces = wave->quads->surfaces;

	if (unlikely(operand->file != ISA_IMM))
		return gather_plane_terms(wave, operand, offset, term, i);
	return (vfloat)v_by_quad(q, i,
				 float_bits(surfaces[q]->planes[term][operand->value + offset]));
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

/* `is_shared` says that all lanes have one plane. */
INLINE vfloat evaluate(struct wave *wave, bool is_shared, const struct isa_operand *operand,
		       unsigned offset, unsigned i, struct wide x, struct wide y)
{
	struct wide terms[3];

	for (unsigned n = 0; n < 3; n++)
		terms[n] = is_shared ? wide_all(wave->quads->surfaces[0]
							->planes[n][operand->value + offset]) :
				       wide_of(plane_terms(wave, operand, offset, n, i));
	return plane_at(terms[0], terms[1], terms[2], x, y);
}

INLINE void iterate(struct wave *wave, const struct isa_instr *isa, bool is_shared, const float *xs,
		    const float *ys)
{
	const struct isa_operand dest = isa->dest, planes = isa->src[0];
	bool divides = isa->op == ISA_OP_ITERPROJ;
	unsigned channels = isa->channels ?: 4;

	foreach_part(i) {
		struct wide x = wide_of(V(xs[i])), y = wide_of(V(ys[i]));
		vfloat divisor =
			divides ? evaluate(wave, is_shared, &isa->src[2], 0, i, x, y) : v_floats(1);
		vfloat values[4];

		for (unsigned c = 0; c < channels; c++) {
			values[c] = evaluate(wave, is_shared, &planes, c, i, x, y);
			if (divides) /* here, so that the host's divider works beside the rest */
				values[c] /= divisor;
		}
		for (unsigned c = 0; c < channels; c++)
			write_part_floats(wave, &dest, c, i, values[c]);
	}
}

SIMD_FUNCTION(void, exec_iter)(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	const struct quads *quads = draw_quads(wave);
	const float *x = quads->centre_x, *y = quads->centre_y;
	bool divides = isa->op == ISA_OP_ITERPROJ;
	lane_floats moved[2];

	check_bound(wave, &isa->src[0], isa->channels ?: 4);
	if (divides)
		check_bound(wave, &isa->src[2], 1);
	if (isa->position != ISA_POSITION_CENTRE) {
		find_positions(wave, isa, moved[0], moved[1]);
		x = moved[0];
		y = moved[1];
	}

	/* The quads of one primitive are next to each other. */
	if (quads->surfaces[0] == quads->surfaces[WAVE_QUADS - 1] && isa->src[0].file == ISA_IMM &&
	    (!divides || isa->src[2].file == ISA_IMM))
		iterate(wave, isa, true, x, y);
	else
		iterate(wave, isa, false, x, y);
}

SIMD_FUNCTION(void, exec_ldcf)(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;

	if (isa->channels != 1 || isa->dest.size != ISA_32)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "ldcf of anything but one 32-bit plane");

	draw_quads(wave);
	check_bound(wave, &isa->src[0], 1);
	foreach_part(i) {
		vfloat terms[3];

		for (unsigned n = 0; n < 3; n++)
			terms[n] = plane_terms(wave, &isa->src[0], 0, n, i);
		for (unsigned n = 0; n < 3; n++)
			write_part(wave, &isa->dest, n, i, (vuint)terms[n]);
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
SIMD_FUNCTION(void, exec_sample_mask)(struct wave *wave, const struct insn *insn)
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
		uint32_t lanes = quads->tests_late ? lanes_with(i, tested[i] >> s & 1) : 0;
		uint32_t failed =
			lanes ? lanes & ~depth_test_quads(quads->tile, s, lanes, override) : 0;

		foreach_lane(i)
			quads->coverage[i] &= ~((failed >> i & 1) << s);
		if (is_observed) {
			quads_report(quads, FATE_DISCARDED, s, lanes_with(i, killed[i] >> s & 1));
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
static __attribute__((noinline)) void access_tile(struct wave *wave, const struct insn *insn)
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
		uint32_t lanes = lanes_with(i, samples[i] >> s & 1) & ~loaded;

		transfer_move(&transfer, wave->worker->local_memory + s * sample_B + offset_B,
			      offsets_B, lanes, transfer.element_mask & BIT_MASK(MIN(room, 4)),
			      store);
		loaded |= store ? 0 : lanes;
	}

	if (!store)
		transfer_to_registers(&transfer, wave, insn);
}

/* The commonest access: four unorm bytes of each lane's own pixel, in a tile of 8-byte pixels. */
INLINE void access_bytes(struct wave *wave, const struct isa_instr *isa, bool store)
{
	const struct isa_operand data = store ? isa->src[0] : isa->dest;
	uint8_t *memory = wave->worker->local_memory + isa->offset;
	const struct quads *quads = wave->quads;
	lane_bits offsets_B;

	foreach_part(i) {
		vint is_named = (vint)(read_part(wave, &isa->src[store], 0, i) << 31);
		vuint words = { 0 };

		V(offsets_B[i]) = V(quads->pixels[i]) * SMALL_PIXEL_B;
		if (store) {
			for (unsigned c = 0; c < 4; c++)
				words |= (vuint)v_round(v_clamp(read_part_floats(wave, &data, c, i),
								0, 1) *
							UINT8_MAX)
					 << 8 * c;
			v_scatter_quads(
				memory, offsets_B, words,
				wave->active &
					v_lanes(is_named & (vint)(V(quads->coverage[i]) << 31), i),
				i);
			continue;
		}
		words = v_gather_quads(memory, offsets_B, i) & (vuint)(is_named >> 31);
		for (unsigned c = 0; c < 4; c++)
			write_part_floats(wave, &data, c, i,
					  v_fraction(words >> 8 * c & UINT8_MAX, UINT8_MAX));
	}
}

SIMD_FUNCTION(void, exec_tile_access)(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	bool store = isa->op == ISA_OP_ST_TILE;

	if (isa->format != ISA_FORMAT_UNORM8 || isa->mask != BIT_MASK(4) || !wave->quads ||
	    isa->src[1 + store].file == ISA_REG || wave->tile.samples != 1 ||
	    wave->tile.sample_size_B != SMALL_PIXEL_B ||
	    isa->offset + sizeof(uint32_t) > SMALL_PIXEL_B)
		access_tile(wave, insn);
	else if (store)
		access_bytes(wave, isa, true);
	else
		access_bytes(wave, isa, false);
}
