/* SPDX-License-Identifier: MIT */
/* The life cycle of shaders and instructions. */
#include "compiler/builder.h"

#define POOL_CHUNK 256

#define OTHER(op, name, flags) [IR_##op] = { #name, flags, 0 },
#define UNARY(op, name, flags) [IR_##op] = { #name, IR_PURE | (flags), 1 },
#define BINARY(op, name, flags) [IR_##op] = { #name, IR_PURE | (flags), 2 },
#define API(op, name, flags) [IR_##op] = { #name, IR_API | (flags), 0 },

/* clang-format off */
const struct ir_op_info ir_ops[IR_OP_COUNT] = {
	IR_CORE_OPS(OTHER)
	IR_UNARY_OPS(UNARY)
	IR_BINARY_OPS(BINARY)
	IR_CONVERT_OPS(UNARY)
	IR_API_OPS(API)
	IR_HARDWARE_OPS(OTHER)
};
/* clang-format on */

const char *ir_stage_name(enum ir_stage stage)
{
	static const char *const names[IR_STAGE_COUNT] = {
		"vertex",
		"tessellation control",
		"tessellation evaluation",
		"geometry",
		"fragment",
		"compute",
	};

	return names[stage];
}

struct ir_shader *ir_shader_create(enum ir_stage stage, const char *name)
{
	struct ir_shader *shader = xcalloc(1, sizeof(*shader));

	shader->info.stage = stage;
	shader->info.name = xasprintf("%s", name);
	shader->list.op = IR_UNDEF;
	shader->list.prev = shader->list.next = &shader->list;
	return shader;
}

static ir_fields fields_clone(const ir_fields *fields)
{
	ir_fields copy = {};

	vec_foreach(field, fields)
		vec_push(&copy, *field)->name = xasprintf("%s", field->name);
	return copy;
}

static void fields_free(ir_fields *fields)
{
	vec_foreach(field, fields)
		free(field->name);
	vec_free(fields);
}

struct ir_shader *ir_shader_clone(const struct ir_shader *shader)
{
	const struct ir_info *from = &shader->info;
	struct ir_shader *copy = ir_shader_create(from->stage, from->name);
	struct ir_builder b = ir_at_end(copy);
	struct ir_info *to = &copy->info;
	char *name = to->name;

	*to = *from;
	to->name = name;
	to->inputs = fields_clone(&from->inputs);
	to->outputs = fields_clone(&from->outputs);
	to->uniforms = fields_clone(&from->uniforms);
	if (from->uniform_defaults)
		to->uniform_defaults = memcpy(xcalloc(from->uniforms_size_B + 1, 1),
					      from->uniform_defaults, from->uniforms_size_B);
	memset(&to->resources, 0, sizeof(to->resources));
	vec_foreach(resource, &from->resources) {
		struct ir_resource *added = vec_push(&to->resources, *resource);

		added->name = xasprintf("%s", resource->name);
		added->fields = fields_clone(&resource->fields);
	}
	copy->scratch_size_B = shader->scratch_size_B;
	ir_inline(&b, shader);
	return copy;
}

void ir_shader_destroy(struct ir_shader *shader)
{
	if (!shader)
		return;

	vec_foreach(chunk, &shader->pool)
		free(*chunk);
	vec_free(&shader->pool);
	vec_foreach(resource, &shader->info.resources) {
		free(resource->name);
		fields_free(&resource->fields);
	}
	vec_free(&shader->info.resources);
	fields_free(&shader->info.inputs);
	fields_free(&shader->info.outputs);
	fields_free(&shader->info.uniforms);
	free(shader->info.uniform_defaults);
	free(shader->info.name);
	free(shader);
}

void ir_insert_before(struct ir_instr *position, struct ir_instr *instr)
{
	instr->prev = position->prev;
	instr->next = position;
	position->prev->next = instr;
	position->prev = instr;
}

void ir_remove(struct ir_instr *instr)
{
	instr->prev->next = instr->next;
	instr->next->prev = instr->prev;
}

void ir_move_range_before(struct ir_instr *position, struct ir_instr *first, struct ir_instr *last)
{
	first->prev->next = last->next;
	last->next->prev = first->prev;
	first->prev = position->prev;
	last->next = position;
	position->prev->next = first;
	position->prev = last;
}

void ir_move_before(struct ir_instr *position, struct ir_instr *instr)
{
	ir_move_range_before(position, instr, instr);
}

/* Instructions live as long as their shader, so a pointer to a removed one stays valid. */
ir_value ir_insert(struct ir_builder *b, const struct ir_instr *model)
{
	struct ir_shader *shader = b->shader;
	size_t place = shader->allocated++ % POOL_CHUNK;

	if (!place)
		vec_push(&shader->pool, xcalloc(POOL_CHUNK, sizeof(*model)));

	struct ir_instr *instr = &shader->pool.items[shader->pool.count - 1][place];

	*instr = *model;
	instr->replacement = NULL;
	instr->flags |= b->flags;
	if (instr->bits && !instr->comps)
		instr->comps = 1;
	ir_insert_before(b->before, instr);
	return instr;
}

uint32_t ir_number(struct ir_shader *shader)
{
	struct ir_instr *open = NULL;
	uint32_t count = 0;

	if (shader->just_numbered) {
		shader->just_numbered = false;
		return shader->list.index;
	}
	ir_foreach(instr, shader) {
		instr->index = count++;
		instr->uses = 0;
		instr->otherwise = NULL;
		if (instr->op == IR_ELSE)
			instr->target->otherwise = instr;
		if (instr->op == IR_END) {
			instr->target->end = instr;
			open = instr->target->parent;
		}
		instr->parent = open;
		if (ir_is_construct(instr))
			open = instr;
		ir_foreach_source(src, instr)
			(*src)->uses++;
	}
	return shader->list.index = count;
}

static uint64_t slots_reached(const struct ir_instr *instr)
{
	unsigned last = instr->base + (instr->src[0] && instr->range ? instr->range - 1 : 0);

	return BIT_MASK(last / 4 + 1) & ~BIT_MASK(instr->base / 4);
}

void ir_gather(struct ir_shader *shader)
{
	struct ir_usage used = {};

	ir_foreach(instr, shader) {
		switch (instr->op) {
		case IR_LOAD_INPUT:
			used.inputs |= slots_reached(instr);
			if (instr->mode == IR_INTERP_FLAT)
				used.flat_inputs |= slots_reached(instr);
			if (instr->mode == IR_INTERP_LINEAR)
				used.linear_inputs |= slots_reached(instr);
			break;
		case IR_LOAD_OUTPUT:
			used.outputs_read |= slots_reached(instr);
			break;
		case IR_STORE_OUTPUT:
			used.outputs |= slots_reached(instr);
			break;
		case IR_LOAD_PATCH_INPUT:
			used.patch_inputs |= slots_reached(instr);
			break;
		case IR_LOAD_PATCH_OUTPUT:
			used.patch_outputs_read |= slots_reached(instr);
			break;
		case IR_STORE_PATCH_OUTPUT:
			used.patch_outputs |= slots_reached(instr);
			break;
		case IR_LOAD_SYSVAL:
			used.sysvals |= instr->base < 64 ? BIT(instr->base) : 0;
			break;
		case IR_WRITE_IMAGE:
		case IR_STORE_GLOBAL:
		case IR_ATOMIC_GLOBAL:
			used.writes_memory = true;
			break;
		case IR_DISCARD:
			used.discards = true;
			break;
		default:
			break;
		}
	}
	shader->info.used = used;
}
