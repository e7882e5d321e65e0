// SPDX-License-Identifier: MIT
/*
 * The operands of texture reads.
 *
 * Each lane may name its own texture and sampler, so the lanes are split into sets that share both,
 * and texture/ is called for each set. Derivatives come from the other lanes of a quad, so only a
 * fragment shader has them; elsewhere the LOD is 0 (assumed).
 */
#include "model/core/exec_image.h"
#include "model/texture/sample.h"

#define FIRST_HEAP_SAMPLER 28
#define OFFSET_BITS 4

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

INLINE void read_component_floats(struct wave *wave, const struct isa_operand *operand, unsigned n,
				  float *out)
{
	struct isa_operand part = component(operand, n);

	read_plain_floats(wave, &part, out);
}

INLINE void read_lod(struct wave *wave, const struct isa_instr *isa, struct operands *in)
{
	const struct isa_operand *lod = &isa->src[1];
	unsigned axes = dim_axes(isa->dim);
	lane_bits scratch;

	foreach_lane(i) {
		in->lod[i] = 0;
		in->min_lod[i] = -INFINITY;
	}

	for (unsigned axis = 0; axis < axes; axis++) {
		if (has_gradients(isa)) {
			read_component_floats(wave, lod, 2 * axis, in->dx[axis]);
			read_component_floats(wave, lod, 2 * axis + 1, in->dy[axis]);
		} else if (has_implicit_lod(wave, isa)) {
			lanes_differentiate(in->at.coordinates[axis], in->dx[axis], in->dy[axis]);
		}
	}

	if (isa->lod == ISA_LOD_GRADIENT_MIN) {
		struct isa_operand min = isa_reg(lod->value + 4 * axes, ISA_16);

		read_plain_floats(wave, &min, in->min_lod);
	} else if (isa->lod == ISA_LOD_BIAS_MIN || isa->lod == ISA_LOD_BIAS_MIN_UNIFORM) {
		read_component_floats(wave, lod, 1, in->min_lod);
	}

	if (isa->lod == ISA_LOD_AUTO || has_gradients(isa))
		return;
	if (isa->op == ISA_OP_TEXTURE_SAMPLE) {
		read_plain_floats(wave, lod, in->lod);
	} else {
		const uint32_t *level = read_extended(wave, lod, true, scratch);

		foreach_lane(i)
			in->lod[i] = (int32_t)level[i];
	}
}

INLINE void read_operands(struct wave *wave, const struct isa_instr *isa, struct operands *in)
{
	struct isa_operand offsets = component(&isa->src[5], isa->compare);
	lane_bits scratch;

	image_read_layers(wave, isa, in->at.layer, in->at.sample);
	if (isa->op != ISA_OP_TEXTURE_SAMPLE)
		image_read_positions(wave, isa, in->at.positions);
	else
		for (unsigned axis = 0; axis < dim_axes(isa->dim); axis++)
			read_component_floats(wave, &isa->src[0], axis, in->at.coordinates[axis]);
	if (isa->compare)
		read_plain_floats(wave, &isa->src[5], in->at.reference);
	if (!isa->has_offset) {
		memset(in->at.offsets, 0, sizeof(in->at.offsets));
		return;
	}

	const uint32_t *packed = read_bits(wave, &offsets, scratch);

	for (unsigned axis = 0; axis < dim_axes(isa->dim); axis++)
		foreach_lane(i)
			in->at.offsets[axis][i] =
				(int32_t)(packed[i] << (32 - OFFSET_BITS * (axis + 1))) >>
				(32 - OFFSET_BITS);
}

static void bind_sampler(struct sampling *s, const struct wave *wave, unsigned index)
{
	const struct model_job *job = s->worker->job;
	uint64_t heap = job->compute ? job->compute->sampler_heap : job->render->sampler_heap;
	unsigned heap_count =
		job->compute ? job->compute->sampler_count : job->render->sampler_count;

	if (index < SAMPLER_REGISTERS) {
		s->sampler = mmu_unpack(s->worker, sampler, wave->shader->samplers[index].sampler);
		memcpy(s->border, wave->shader->samplers[index].border, sizeof(s->border));
	} else if (index - FIRST_HEAP_SAMPLER < heap_count) {
		heap += (index - FIRST_HEAP_SAMPLER) * G13_SAMPLER_SIZE_B;
		s->sampler = mmu_take(s->worker, sampler, heap);
		memset(s->border, 0, sizeof(s->border));
	} else {
		worker_fault(s->worker, MODEL_FAULT_BAD_INSTRUCTION,
			     "sampler %u is neither a register nor among the heap's %u", index,
			     heap_count);
	}
}

/* For lanes that share a texture and a sampler. */
INLINE void read_lanes(struct wave *wave, const struct sampling *s, const struct isa_instr *isa,
		       struct operands *in, uint32_t lanes, union lane_texels *out)
{
	if (isa->op == ISA_OP_TEXTURE_LOAD) {
		read_lod(wave, isa, in);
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

	bool derivatives = has_gradients(isa) || has_implicit_lod(wave, isa);
	lane_floats lod = { 0 };
	struct probes probes;

	read_lod(wave, isa, in);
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

VECTORISED void exec_texture(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	uint32_t absent = 0;
	struct sampling s = {
		.worker = wave->worker,
		.axes = dim_axes(isa->dim),
		.is_cube = isa->dim == ISA_DIM_CUBE || isa->dim == ISA_DIM_CUBE_ARRAY,
		.compares = isa->compare,
		.absent = &absent,
	};
	lane_bits texture_scratch, sampler_scratch;
	const uint32_t *textures = read_bits(wave, &isa->src[3], texture_scratch);
	const uint32_t *samplers = read_bits(wave, &isa->src[4], sampler_scratch);
	union lane_texels out, texels;
	struct operands in;
	unsigned n = 0;

	if (!wave->active)
		return;

	read_operands(wave, isa, &in);
	mmu_sync(wave->worker);
	for (uint32_t left = wave->active, lanes; left; left &= ~lanes) {
		unsigned first = __builtin_ctz(left);

		lanes = left;
		if (isa->src[3].file == ISA_REG || isa->src[4].file == ISA_REG)
			lanes &= lanes_like(textures, first) & lanes_like(samplers, first);
		s.image = image_bind(wave, isa, textures[first], false);
		bind_sampler(&s, wave, samplers[first]);

		union lane_texels *to = left == wave->active ? &out : &texels;

		read_lanes(wave, &s, isa, &in, lanes, to);

		if (isa->dest.size == ISA_16 &&
		    (isa->query_lod || !texel_is_integer(&s.image->format)))
			foreach_bit(c, isa->mask)
				foreach_lane(i)
					to->u[c][i] = float_to_half(to->f[c][i]);
		if (to != &out)
			lanes_merge(&out, &texels, lanes);
	}

	foreach_bit(c, isa->mask) {
		struct isa_operand dest = component(&isa->dest, n++);

		write_bits(wave, &dest, out.u[c]);
	}
	if (isa->sparse) {
		struct isa_operand dest = component(&isa->dest, n);

		foreach_lane(i)
			out.u[0][i] = absent >> i & 1;
		write_bits(wave, &dest, out.u[0]);
	}
}
