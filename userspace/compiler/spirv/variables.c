/* SPDX-License-Identifier: MIT */
/* Gives each variable and kernel argument its place, and records the shader's interface. */
#include "compiler/spirv/reader.h"

#define MAX_UNIFORMS_B 65536
#define MAX_ARGUMENTS_B 1024

static const struct spv_type *innermost(const struct spv_type *type)
{
	while (type->op == SpvOpTypeArray || type->op == SpvOpTypeRuntimeArray)
		type = type->element;
	return type;
}

static bool is_patch(const struct spv_type *type, const struct spv_notes *notes)
{
	type = innermost(type);
	return spv_has(notes, SpvDecorationPatch) ||
	       (type->members && type->length && spv_has(type->members->notes, SpvDecorationPatch));
}

static struct spv_pointer io_variable(struct spv_reader *r, const struct spv_type *type,
				      const struct spv_notes *notes, bool output)
{
	struct ir_info *info = &r->shader->info;
	struct spv_value system = { .type = type,
				    .comps = spv_alloc(r, type->scalars, sizeof(ir_value)) };
	struct spv_pointer p = {
		.space = output ? SPV_OUTPUT : SPV_INPUT,
		.type = type,
		.patch = is_patch(type, notes),
	};

	if (!output && spv_has(notes, SpvDecorationBuiltIn) &&
	    spv_system_value(r, notes->values[SpvDecorationBuiltIn], &system)) {
		p = spv_private(r, type);
		spv_store(r, p, system);
		return p;
	}

	bool shared = info->stage == IR_STAGE_TESS_CONTROL ||
		      (!output &&
		       (info->stage == IR_STAGE_TESS_EVAL || info->stage == IR_STAGE_GEOMETRY));

	spv_place_io(r, &p, notes);
	if (info->stage == IR_STAGE_COMPUTE || (shared && !p.patch && type->op != SpvOpTypeArray) ||
	    (p.patch && info->stage != (output ? IR_STAGE_TESS_CONTROL : IR_STAGE_TESS_EVAL)))
		spv_invalid(r, "this stage can have no such input or output as %s", notes->name);
	p.per_vertex = shared && !p.patch;
	spv_reflect(r, output ? &info->outputs : &info->inputs,
		    p.per_vertex ? spv_child(r, p, 0) : p, notes);
	if (shared)
		return p;
	if (r->interpolates && !output && info->stage == IR_STAGE_FRAGMENT)
		return spv_interpolable_copy(r, p);

	struct spv_pointer copy = spv_private(r, type);

	if (output)
		vec_push(&r->shadows, (struct spv_shadow){ p, copy });
	else
		spv_copy(r, copy, p);
	return copy;
}

void spv_store_outputs(struct spv_reader *r)
{
	vec_foreach(shadow, &r->shadows)
		spv_copy(r, shadow->real, shadow->copy);
}

static uint32_t fields_end_B(const ir_fields *fields)
{
	uint32_t end_B = 0;

	vec_foreach(field, fields) {
		unsigned lines = field->row_major ? field->rows : field->columns;
		unsigned line_B = (field->row_major ? field->columns : field->rows) * SPV_WORD_B;

		end_B = MAX(end_B, field->offset_B +
					   (MAX(field->length, 1) - 1) * field->array_stride_B +
					   (lines - 1) * field->matrix_stride_B + line_B);
	}
	return end_B;
}

static uint8_t coherence(const struct spv_notes *notes)
{
	bool races = spv_has(notes, SpvDecorationCoherent) || spv_has(notes, SpvDecorationVolatile);

	return races ? IR_COHERENT : 0;
}

static struct spv_pointer resource_variable(struct spv_reader *r, const struct spv_type *type,
					    const struct spv_notes *notes,
					    enum ir_resource_kind kind)
{
	struct ir_info *info = &r->shader->info;
	const struct spv_type *one = innermost(type);
	bool counters = kind == IR_RESOURCE_ATOMIC_COUNTERS, array = one != type && !counters;
	struct spv_pointer p = {
		.space = SPV_RESOURCE,
		.type = type,
		.resource = info->resources.count,
		.explicit_layout = !counters,
		.flags = kind == IR_RESOURCE_UNIFORM_BUFFER ? IR_CONSTANT : 0,
		.offset_B = notes->values[SpvDecorationOffset],
		.write_only = spv_has(notes, SpvDecorationNonReadable),
	};

	if (array && type->element != one)
		spv_unsupported(r, "nested arrays of buffers or textures");
	p.flags |= coherence(notes);

	struct ir_resource *resource = vec_push(
		&info->resources,
		(struct ir_resource){
			.name = xasprintf("%s", one->members ? one->notes->name : notes->name),
			.kind = kind,
			.set = notes->values[SpvDecorationDescriptorSet],
			.binding = notes->values[SpvDecorationBinding],
			.length = array ? type->length : 0,
			.unsized = array && !type->length,
			.has_integers = one->has_integers,
		});

	if (kind >= IR_RESOURCE_TEXTURE)
		return p;
	if (!counters && !one->members)
		spv_invalid(r, "a buffer is not a struct");
	if (!array) {
		p.space = SPV_GLOBAL;
		p.dynamic = ir_emit(r->b, IR_BUFFER_ADDRESS, .bits = 64, .base = p.resource);
	}
	spv_reflect(r, &resource->fields, array ? spv_child(r, p, 0) : p, notes);
	resource->size_B = fields_end_B(&resource->fields);
	return p;
}

static void grow_uniforms(struct spv_reader *r, uint64_t size_B)
{
	struct ir_info *info = &r->shader->info;

	if (size_B > MAX_UNIFORMS_B)
		spv_unsupported(r, "more than %u bytes of uniforms", MAX_UNIFORMS_B);
	if (size_B <= info->uniforms_size_B)
		return;
	info->uniform_defaults = xreallocarray(info->uniform_defaults, size_B, 1);
	memset(info->uniform_defaults + info->uniforms_size_B, 0, size_B - info->uniforms_size_B);
	info->uniforms_size_B = size_B;
}

/* Reserves the next place in the default block, or for push constants the whole of it. */
static struct spv_pointer uniform_variable(struct spv_reader *r, const struct spv_type *type,
					   const struct spv_notes *notes, bool push_constants)
{
	struct ir_info *info = &r->shader->info;
	struct spv_pointer p = {
		.space = SPV_UNIFORM,
		.type = type,
		.explicit_layout = push_constants,
		.offset_B = push_constants ? 0 : ALIGN_UP(info->uniforms_size_B, type->align_B),
	};

	*(push_constants ? &r->has_push_constants : &r->has_loose_uniforms) = true;
	if (r->has_push_constants && r->has_loose_uniforms)
		spv_unsupported(r, "push constants together with uniforms outside blocks");
	spv_reflect(r, &info->uniforms, p, notes);
	grow_uniforms(r,
		      push_constants ? fields_end_B(&info->uniforms) : p.offset_B + type->size_B);
	return p;
}

static void initialise_uniform(struct spv_reader *r, struct spv_pointer p, struct spv_value value)
{
	if (p.explicit_layout || value.type->scalars * (uint64_t)SPV_WORD_B != p.type->size_B)
		spv_unsupported(r, "this uniform's initialiser");
	for (uint32_t i = 0; i < value.type->scalars; i++) {
		uint32_t word = value.comps[i]->imm;

		memcpy(r->shader->info.uniform_defaults + p.offset_B + i * SPV_WORD_B, &word,
		       sizeof(word));
	}
}

static struct spv_pointer place(struct spv_reader *r, SpvStorageClass storage,
				const struct spv_type *type, const struct spv_notes *notes)
{
	const struct spv_type *one = innermost(type);

	switch (storage) {
	case SpvStorageClassInput:
	case SpvStorageClassOutput:
		return io_variable(r, type, notes, storage == SpvStorageClassOutput);
	case SpvStorageClassFunction:
	case SpvStorageClassPrivate:
		return spv_private(r, type);
	case SpvStorageClassWorkgroup:
		return (struct spv_pointer){ .space = SPV_LOCAL,
					     .type = type,
					     .flags = coherence(notes),
					     .dynamic = ir_uint(r->b, 0) };
	case SpvStorageClassUniformConstant:
		if (r->kernel)
			return spv_private(r, type);
		if (one->resource >= IR_RESOURCE_TEXTURE)
			return resource_variable(r, type, notes, one->resource);
		/* fall through */
	case SpvStorageClassPushConstant:
		return uniform_variable(r, type, notes, storage == SpvStorageClassPushConstant);
	case SpvStorageClassUniform:
		if (!spv_has(one->notes, SpvDecorationBufferBlock))
			return resource_variable(r, type, notes, IR_RESOURCE_UNIFORM_BUFFER);
		/* fall through */
	case SpvStorageClassStorageBuffer:
		return resource_variable(r, type, notes, IR_RESOURCE_STORAGE_BUFFER);
	case SpvStorageClassAtomicCounter:
		return resource_variable(r, type, notes, IR_RESOURCE_ATOMIC_COUNTERS);
	default:
		spv_unsupported(r, "variables of storage class %u", storage);
	}
}

void spv_variable(struct spv_reader *r, const struct spv_instr *in)
{
	const struct spv_type *type = spv_type(r, in, 0);
	struct spv_id *id = spv_id(r, in, 1);
	SpvStorageClass storage = spv_word(r, in, 2);

	if (type->op != SpvOpTypePointer || !type->element)
		spv_invalid(r, "a variable's type is not a pointer");
	if ((storage == SpvStorageClassInput || storage == SpvStorageClassOutput) &&
	    !id->in_interface && !r->kernel)
		return;
	if (id->table) {
		spv_pointer_result(r, in, *id->table);
		return;
	}

	struct spv_pointer p = place(r, storage, type->element, spv_notes(id));

	spv_pointer_result(r, in, p);
	id->value.unplaced = p.space == SPV_LOCAL;
	if (in->count > 3 && p.space == SPV_UNIFORM)
		initialise_uniform(r, p, spv_value(r, in, 3));
	else if (in->count > 3 && p.space != SPV_LOCAL)
		spv_store(r, p, spv_value(r, in, 3));
}

static void load_argument(struct spv_reader *r, struct spv_pointer p, ir_value **next)
{
	for (uint32_t i = 0; i < p.type->length; i++)
		load_argument(r, spv_child(r, p, i), next);
	if (!spv_is_scalar(p.type))
		return;

	unsigned bits = p.type->bits;

	if (p.type->op == SpvOpTypePointer && bits != 64)
		spv_unsupported(r, "kernel arguments that point outside device memory");
	if (p.offset_B % p.type->size_B)
		spv_unsupported(r, "misaligned kernel arguments");

	ir_value value = ir_uniform_reg(r->b, p.offset_B / 2, MAX(bits, 16));

	*(*next)++ = ir_u2u(r->b, ir_alu_imm(r->b, IR_USHR, value, p.offset_B % 2 * 8), bits);
}

struct spv_value spv_kernel_argument(struct spv_reader *r, const struct spv_instr *in)
{
	const struct spv_notes *notes = spv_notes(spv_id(r, in, 1));
	const struct spv_type *type = spv_type(r, in, 0);
	bool by_value = notes->values[SpvDecorationFuncParamAttr] &
			1u << SpvFunctionParameterAttributeByVal;

	if (by_value && type->element)
		type = type->element;

	struct spv_pointer p = uniform_variable(r, type, notes, false);
	struct spv_value value = { .type = type,
				   .comps = spv_alloc(r, type->scalars, sizeof(ir_value)) };
	ir_value *next = value.comps;

	if (r->shader->info.uniforms_size_B > MAX_ARGUMENTS_B)
		spv_unsupported(r, "more than %u bytes of kernel arguments", MAX_ARGUMENTS_B);
	load_argument(r, p, &next);
	if (!by_value)
		return value;
	p = spv_private(r, type);
	spv_store(r, p, value);
	spv_pointer_result(r, in, p);
	return spv_any_value(r, in, 1);
}
