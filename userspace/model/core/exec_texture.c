// SPDX-License-Identifier: MIT
/*
 * The operands of texture reads.
 *
 * Each lane may name its own texture and sampler, so the lanes are split into sets that share both,
 * and texture/ is called for each set. Derivatives come from the other lanes of a quad, so only a
 * fragment shader has them; elsewhere the LOD is 0 (assumed).
 */
#include "model/core/exec_image.h"
#include "model/core/operand_parts.h"
#include "model/texture/sample.h"

#define FIRST_HEAP_SAMPLER 28
#define OFFSET_BITS 4

/* A level is rounded down to these (measured on an M2 Max), and so is a bias (assumed). */
#define LOD_STEPS 64

struct operands {
	struct lookups at;
	lane_floats dx[3], dy[3];
	lane_floats lod, min_lod; /* `lod` is the bias in some modes */
};

static bool has_implicit_lod(const struct wave *wave, const struct isa_instr *isa)
{
	return wave->quads && isa->op == ISA_OP_TEXTURE_SAMPLE && isa->gather == ISA_GATHER_NONE &&
	       isa->lod != ISA_LOD_LEVEL && isa->lod != ISA_LOD_LEVEL_UNIFORM;
}

static bool has_gradients(const struct isa_instr *isa)
{
	return isa->lod == ISA_LOD_GRADIENT || isa->lod == ISA_LOD_GRADIENT_MIN;
}

INLINE void read_floats(const struct wave *wave, const struct isa_operand *operand, unsigned n,
			float *out)
{
	foreach_part(i)
		V(out[i]) = read_part_floats(wave, operand, n, i);
}

INLINE void differentiate(const float *u, float *dx, float *dy)
{
	foreach_part(i) {
		V(dx[i]) =
			v_within_quads(V(u[i]), 1, 1, 3, 3) - v_within_quads(V(u[i]), 0, 0, 2, 2);
		V(dy[i]) =
			v_within_quads(V(u[i]), 2, 3, 2, 3) - v_within_quads(V(u[i]), 0, 1, 0, 1);
	}
}

INLINE void read_lod(struct wave *wave, const struct isa_instr *isa, unsigned axes,
		     struct operands *in)
{
	const struct isa_operand *lod = &isa->src[1];
	lane_bits scratch;

	foreach_lane(i) {
		in->lod[i] = 0;
		in->min_lod[i] = -INFINITY;
	}

	for (unsigned axis = 0; axis < axes; axis++) {
		if (has_gradients(isa)) {
			read_floats(wave, lod, 2 * axis, in->dx[axis]);
			read_floats(wave, lod, 2 * axis + 1, in->dy[axis]);
		} else if (has_implicit_lod(wave, isa)) {
			differentiate(in->at.coordinates[axis], in->dx[axis], in->dy[axis]);
		}
	}

	if (isa->lod == ISA_LOD_GRADIENT_MIN) {
		struct isa_operand min = isa_reg(lod->value + 4 * axes, ISA_16);

		read_floats(wave, &min, 0, in->min_lod);
	} else if (isa->lod == ISA_LOD_BIAS_MIN || isa->lod == ISA_LOD_BIAS_MIN_UNIFORM) {
		read_floats(wave, lod, 1, in->min_lod);
	}

	if (isa->lod == ISA_LOD_AUTO || has_gradients(isa))
		return;
	if (isa->op == ISA_OP_TEXTURE_SAMPLE) {
		read_floats(wave, lod, 0, in->lod);
		foreach_lane(i)
			in->lod[i] = floorf(in->lod[i] * LOD_STEPS) / LOD_STEPS;
	} else {
		const uint32_t *level = read_extended(wave, lod, true, scratch);

		foreach_lane(i)
			in->lod[i] = (int32_t)level[i];
	}
}

INLINE void read_operands(struct wave *wave, const struct isa_instr *isa, unsigned axes,
			  struct operands *in)
{
	struct isa_operand offsets = component(&isa->src[5], isa->compare);
	lane_bits scratch;

	if (isa->dim == ISA_DIM_2D)
		foreach_part(i)
			V(in->at.layer[i]) = V(in->at.sample[i]) = v_words(0);
	else
		image_read_layers(wave, isa, in->at.layer, in->at.sample);
	if (isa->op != ISA_OP_TEXTURE_SAMPLE)
		image_read_positions(wave, isa, in->at.positions);
	else
		for (unsigned axis = 0; axis < axes; axis++)
			read_floats(wave, &isa->src[0], axis, in->at.coordinates[axis]);
	if (isa->compare)
		read_floats(wave, &isa->src[5], 0, in->at.reference);
	if (!isa->has_offset) {
		for (unsigned axis = 0; axis < 3; axis++)
			foreach_part(i)
				V(in->at.offsets[axis][i]) = v_ints(0);
		return;
	}

	const uint32_t *packed = read_bits(wave, &offsets, scratch);

	for (unsigned axis = 0; axis < axes; axis++)
		foreach_lane(i)
			in->at.offsets[axis][i] =
				(int32_t)(packed[i] << (32 - OFFSET_BITS * (axis + 1))) >>
				(32 - OFFSET_BITS);
}

static __attribute__((noinline)) void bind_heap_sampler(struct sampling *s, unsigned index)
{
	const struct model_job *job = s->worker->job;
	uint64_t heap = job->compute ? job->compute->sampler_heap : job->render->sampler_heap;
	unsigned count = job->compute ? job->compute->sampler_count : job->render->sampler_count;

	if (index - FIRST_HEAP_SAMPLER >= count)
		worker_fault(s->worker, MODEL_FAULT_BAD_INSTRUCTION,
			     "sampler %u is neither a register nor among the heap's %u", index,
			     count);
	s->sampler = mmu_take(s->worker, sampler,
			      heap + (index - FIRST_HEAP_SAMPLER) * G13_SAMPLER_SIZE_B);
}

/* That a custom border needs room is implied by a fault that Mesa's commit b69ab37bdc2 mends. */
INLINE void bind_sampler(struct sampling *s, const struct shader *shader, unsigned index)
{
	if (unlikely(index >= SAMPLER_REGISTERS)) {
		bind_heap_sampler(s, index);
	} else {
		const struct sampler_state *state = &shader->samplers[index];

		s->sampler = *sampler_from_descriptor(s->worker, state->sampler);
		memcpy(s->border, state->border, sizeof(s->border));
	}
	if (s->sampler.border == G13_BORDER_CUSTOM &&
	    (index >= SAMPLER_REGISTERS || shader->sampler_size_B == G13_SAMPLER_SIZE_B))
		worker_fault(s->worker, MODEL_FAULT_BAD_WORD,
			     "a custom border colour in a sampler that has no room for one");
}

INLINE unsigned wanted_channels(const struct image *image, const struct isa_instr *isa)
{
	unsigned wanted = isa->gather == ISA_GATHER_NONE ? 0 : BIT_MASK(4);

	for (unsigned c = 0; c < 4; c++)
		wanted |= (isa->mask >> c & 1) << image->swizzle[c];
	return wanted & BIT_MASK(4);
}

static void read_with_lod(struct wave *wave, const struct sampling *s, const struct isa_instr *isa,
			  struct operands *in, uint32_t lanes, union lane_texels *out)
{
	bool derivatives = has_gradients(isa) || has_implicit_lod(wave, isa);
	lane_floats lod = { 0 };
	struct probes probes;

	read_lod(wave, isa, s->axes, in);
	if (derivatives)
		sample_lod(s, &in->at, in->dx, in->dy, lod, &probes);
	foreach_lane(i)
		lod[i] = MAX(lod[i] + in->lod[i], in->min_lod[i]);
	if (isa->query_lod)
		sample_query_lod(s, lod, out);
	else if (derivatives && sampling_is_anisotropic(s))
		sample_probes(s, &in->at, &probes, lod, lanes, out);
	else
		sample_filter(s, &in->at, lod, lanes, out);
}

/* For lanes that share a texture and a sampler. */
INLINE void read_lanes(struct wave *wave, const struct sampling *s, const struct isa_instr *isa,
		       struct operands *in, uint32_t lanes, union lane_texels *out)
{
	if (isa->op == ISA_OP_TEXTURE_LOAD) {
		read_lod(wave, isa, s->axes, in);
		sample_fetch(s, &in->at, in->lod, lanes, out);
		return;
	}
	if (isa->gather != ISA_GATHER_NONE) {
		sample_gather(s, &in->at, isa->gather / 2, lanes, out);
		return;
	}
	if (!isa->query_lod && !sampling_needs_lod(s)) {
		sample_first_level(s, &in->at, lanes, out);
		return;
	}
	read_with_lod(wave, s, isa, in, lanes, out);
}

/* Those of `lanes` that have the first one's texture and sampler. */
INLINE uint32_t lanes_bound_alike(const struct wave *wave, const struct isa_instr *isa,
				  uint32_t lanes, uint32_t indices[2])
{
	unsigned first = __builtin_ctz(lanes);

	for (unsigned n = 0; n < 2; n++) {
		const struct isa_operand *operand = &isa->src[3 + n];
		lane_bits scratch;

		indices[n] = operand->value;
		if (likely(operand->file == ISA_IMM))
			continue;

		const uint32_t *all = read_bits(wave, operand, scratch);

		indices[n] = all[first];
		lanes &= lanes_with(i, all[i] == indices[n]);
	}
	return lanes;
}

INLINE void narrow(const struct isa_instr *isa, const struct image *image,
		   union lane_texels *texels)
{
	if (isa->dest.size == ISA_16 && (isa->query_lod || !texel_is_integer(&image->format)))
		foreach_bit(c, isa->mask)
			foreach_part(i)
				V(texels->u[c][i]) = v_to_halves(V(texels->f[c][i]));
}

/* Gives the number of components. */
INLINE unsigned write_texels(struct wave *wave, const struct isa_instr *isa,
			     const union lane_texels *texels)
{
	const struct isa_operand dest = isa->dest;
	unsigned n = 0;

	if (dest.size == ISA_32 && isa->mask == BIT_MASK(4)) { /* gets its own code */
		const struct isa_operand words = isa_reg(dest.value, ISA_32);

		for (; n < 4; n++)
			foreach_part(i)
				write_part(wave, &words, n, i, V(texels->u[n][i]));
		return n;
	}
	foreach_bit(c, isa->mask) {
		foreach_part(i)
			write_part(wave, &dest, n, i, V(texels->u[c][i]));
		n++;
	}
	return n;
}

static __attribute__((noinline)) void read_any(struct wave *wave, const struct isa_instr *isa)
{
	union lane_texels out, texels;
	uint32_t absent = 0, indices[2];
	struct operands in;
	struct sampling s;

	s.worker = wave->worker;
	s.axes = dim_axes(isa->dim);
	s.is_cube = isa->dim == ISA_DIM_CUBE || isa->dim == ISA_DIM_CUBE_ARRAY;
	s.compares = isa->compare;
	s.absent = &absent;
	read_operands(wave, isa, s.axes, &in);
	mmu_sync(wave->worker);
	for (uint32_t left = wave->active, lanes; left; left &= ~lanes) {
		union lane_texels *to = left == wave->active ? &out : &texels;

		lanes = lanes_bound_alike(wave, isa, left, indices);
		s.image = image_bind(wave, isa, indices[0], false);
		s.channels = wanted_channels(s.image, isa);
		bind_sampler(&s, wave->shader, indices[1]);
		read_lanes(wave, &s, isa, &in, lanes, to);
		narrow(isa, s.image, to);
		if (to != &out)
			lanes_merge(&out, &texels, lanes);
	}

	unsigned n = write_texels(wave, isa, &out);

	if (isa->sparse)
		foreach_part(i)
			write_part(wave, &isa->dest, n, i, (vuint)v_mask(absent, i) & 1);
}

/* The commonest: a 2D sample with no extras, from one texture. */
INLINE bool is_plain_sample(const struct isa_instr *isa)
{
	return isa->op == ISA_OP_TEXTURE_SAMPLE && isa->dim == ISA_DIM_2D &&
	       !(isa->compare | isa->has_offset | isa->gather | isa->query_lod | isa->sparse) &&
	       isa->src[0].size == ISA_32 && isa->src[3].file == ISA_IMM &&
	       isa->src[4].file == ISA_IMM;
}

/* As read_any(), with nothing to decide. */
INLINE void read_plain(struct wave *wave, const struct isa_instr *isa)
{
	const struct isa_operand coordinates = isa_reg(isa->src[0].value, ISA_32);
	union lane_texels out;
	struct operands in;
	struct sampling s;

	s.worker = wave->worker;
	s.axes = 2;
	s.is_cube = s.compares = false;
	s.absent = NULL;
	foreach_part(i) {
		V(in.at.layer[i]) = V(in.at.sample[i]) = v_words(0);
		for (unsigned axis = 0; axis < 3; axis++)
			V(in.at.offsets[axis][i]) = v_ints(0);
	}
	for (unsigned axis = 0; axis < 2; axis++)
		read_floats(wave, &coordinates, axis, in.at.coordinates[axis]);
	mmu_sync(wave->worker);
	s.image = image_bind(wave, isa, isa->src[3].value, false);
	s.channels = isa->mask == BIT_MASK(4) ? isa->mask : wanted_channels(s.image, isa);
	bind_sampler(&s, wave->shader, isa->src[4].value);
	if (sampling_needs_lod(&s))
		read_with_lod(wave, &s, isa, &in, wave->active, &out);
	else
		sample_first_level(&s, &in.at, wave->active, &out);
	narrow(isa, s.image, &out);
	write_texels(wave, isa, &out);
}

SIMD_FUNCTION(void, exec_texture)(struct wave *wave, const struct insn *insn)
{
	if (!wave->active)
		return;
	if (is_plain_sample(&insn->isa))
		read_plain(wave, &insn->isa);
	else
		read_any(wave, &insn->isa);
}
