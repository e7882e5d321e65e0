// SPDX-License-Identifier: MIT
/*
 * Links the stages: matches each output with the next stage's input by name, checks that they
 * agree, and gives both a Location. The modules come straight from glslang, and are trusted.
 */
#include "glsl/declarations.h"
#include "glsl/private.h"

#define NO_LOCATION UINT32_MAX
#define MAX_LOCATIONS (IR_SLOT_COUNT - IR_SLOT_USER)
#define MAX_COMPONENTS (4 * MAX_LOCATIONS)
#define MAX_PATCH_VERTICES 32
#define MAX_STREAMS 4

struct id {
	const uint32_t *definition;
	const char *name;
	uint32_t location; /* a block's type has that of its first member */
	bool has_location, built_in, patch, block, used;
};

struct module {
	enum ir_stage stage;
	struct id *ids;
	uint32_t bound;
	uint32_t output_vertices, last_stream;
	bool has_streams;
	size_t decorations_end; /* in words */
	VEC(uint32_t) added;
	const struct shader *shaders; /* of the whole program */
	size_t shader_count;
};

struct variable {
	struct module *module;
	uint32_t id, type; /* the type of one vertex's */
	const char *name;
	uint32_t location;
	uint64_t slots;
	bool patch, is_explicit;
	size_t rank; /* in the order of declaration */
};

typedef VEC(struct variable) variables;

static void read_decoration(struct id *id, const uint32_t *decoration)
{
	id->built_in |= *decoration == SpvDecorationBuiltIn;
	id->patch |= *decoration == SpvDecorationPatch;
	id->block |= *decoration == SpvDecorationBlock;
	if (*decoration == SpvDecorationLocation && !id->has_location) {
		id->has_location = true;
		id->location = decoration[1];
	}
}

static void module_read(struct module *module, const uint32_t *words, size_t count)
{
	module->bound = words[SPIRV_HEADER_BOUND];
	module->ids = xcalloc(module->bound, sizeof(*module->ids));

	spirv_foreach(w, words, count) {
		switch (*w & SpvOpCodeMask) {
		case SpvOpExecutionMode:
			if (w[2] == SpvExecutionModeOutputVertices)
				module->output_vertices = w[3];
			break;
		case SpvOpName:
			module->ids[w[1]].name = (const char *)&w[2];
			break;
		case SpvOpDecorate:
			read_decoration(&module->ids[w[1]], &w[2]);
			break;
		case SpvOpMemberDecorate:
			read_decoration(&module->ids[w[1]], &w[3]);
			break;
		case SpvOpTypeVoid ... SpvOpTypePointer:
			module->ids[w[1]].definition = w;
			module->decorations_end = module->decorations_end ?: (size_t)(w - words);
			break;
		case SpvOpConstant:
		case SpvOpSpecConstant:
		case SpvOpVariable:
			module->ids[w[2]].definition = w;
			break;
		case SpvOpEmitStreamVertex:
		case SpvOpEndStreamPrimitive:
			module->has_streams = true;
			if (module->ids[w[1]].definition)
				module->last_stream =
					MAX(module->last_stream, module->ids[w[1]].definition[3]);
			break;
		case SpvOpLoad:
		case SpvOpAccessChain:
			module->ids[w[3]].used = true;
			break;
		default:
			break;
		}
	}
}

static SpvOp opcode(const struct module *module, uint32_t id)
{
	return module->ids[id].definition ? *module->ids[id].definition & SpvOpCodeMask : SpvOpNop;
}

static uint32_t operand(const struct module *module, uint32_t id, unsigned word)
{
	return module->ids[id].definition[word];
}

static uint32_t array_length(const struct module *module, uint32_t type)
{
	uint32_t length = operand(module, type, 3);

	return module->ids[length].definition ? operand(module, length, 3) : 1;
}

/* In locations or in components. It stops growing past what can fit. */
static uint64_t type_size(const struct module *module, uint32_t type, bool components)
{
	uint64_t size = 0;

	switch (opcode(module, type)) {
	case SpvOpTypeVector:
		return components ? operand(module, type, 3) : 1;
	case SpvOpTypeMatrix:
		return operand(module, type, 3) *
		       type_size(module, operand(module, type, 2), components);
	case SpvOpTypeArray:
		size = array_length(module, type) *
		       type_size(module, operand(module, type, 2), components);
		break;
	case SpvOpTypeStruct:
		for (unsigned i = 2;
		     i < operand(module, type, 0) >> SpvWordCountShift && size <= MAX_COMPONENTS;
		     i++)
			size += type_size(module, operand(module, type, i), components);
		break;
	default:
		return 1;
	}
	return MIN(size, MAX_COMPONENTS + 1);
}

static bool types_match(const struct module *a, uint32_t type_a, const struct module *b,
			uint32_t type_b)
{
	unsigned words = operand(a, type_a, 0) >> SpvWordCountShift;
	SpvOp op = opcode(a, type_a);
	bool same = operand(a, type_a, 0) == operand(b, type_b, 0);

	for (unsigned i = 2; same && i < words; i++) {
		if (op == SpvOpTypeStruct || (i == 2 && op != SpvOpTypeInt && op != SpvOpTypeFloat))
			same = types_match(a, operand(a, type_a, i), b, operand(b, type_b, i));
		else if (op == SpvOpTypeArray)
			same = array_length(a, type_a) == array_length(b, type_b);
		else
			same = operand(a, type_a, i) == operand(b, type_b, i);
	}
	return same;
}

/* The user's inputs or outputs. A block goes by the name of its type. */
static variables module_variables(struct module *module, SpvStorageClass storage)
{
	bool per_vertex =
		module->stage == IR_STAGE_TESS_CONTROL ||
		(storage == SpvStorageClassInput &&
		 (module->stage == IR_STAGE_TESS_EVAL || module->stage == IR_STAGE_GEOMETRY));
	variables list = { 0 };

	for (uint32_t id = 0; id < module->bound; id++) {
		if (opcode(module, id) != SpvOpVariable || operand(module, id, 3) != storage)
			continue;

		uint32_t type = operand(module, operand(module, id, 1), 3), element = type;

		while (opcode(module, element) == SpvOpTypeArray)
			element = operand(module, element, 2);

		const struct id *self = &module->ids[id], *inner = &module->ids[element];
		bool patch = self->patch || inner->patch;

		if (self->built_in || inner->built_in)
			continue;
		if (per_vertex && !patch && type != element)
			type = operand(module, type, 2);
		vec_push(&list, (struct variable){
					.module = module,
					.id = id,
					.type = type,
					.name = (inner->block ? inner->name : self->name) ?: "",
					.location = self->has_location  ? self->location :
						    inner->has_location ? inner->location :
									  NO_LOCATION,
					.slots = type_size(module, type, false),
					.patch = patch,
					.is_explicit = self->has_location || inner->has_location,
				});
	}
	return list;
}

/* The built-ins' stand-ins have no declaration in the text, and come first. */
static size_t rank_of(const struct variable *variable)
{
	const struct module *module = variable->module;
	size_t rank = 1;

	for (const struct shader *s = module->shaders; s < module->shaders + module->shader_count;
	     rank += s++->declarations.count) {
		const struct declaration *d = shader_find(s, WORD(variable->name), 0);

		if (d && s->source->stage == module->stage)
			return rank + (d - s->declarations.items);
	}
	return 0;
}

static int compare_ranks(const void *a, const void *b)
{
	const struct variable *x = a, *y = b;

	return x->rank != y->rank ? (x->rank > y->rank ? 1 : -1) : x->id > y->id ? 1 : -1;
}

/*
 * glslang lists variables by their first use. But a script draws from attribute 0 and sees colour
 * output 0, and Mesa gives those to the first that are declared.
 */
static void sort_as_declared(variables *list)
{
	if (!list->count || list->count > MAX_COMPONENTS)
		return;
	vec_foreach(variable, list)
		variable->rank = rank_of(variable);
	qsort(list->items, list->count, sizeof(*list->items), compare_ranks);
}

static void set_location(struct variable *variable, uint32_t location)
{
	const uint32_t words[] = { 4 << SpvWordCountShift | SpvOpDecorate, variable->id,
				   SpvDecorationLocation, location };

	if (variable->location != NO_LOCATION)
		return;
	variable->location = location;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		vec_push(&variable->module->added, words[i]);
}

/* `taken` has a mask for per-vertex variables, and one for those of the patch. */
static void reserve(uint64_t taken[2], const variables *list)
{
	vec_foreach(variable, list) {
		if (variable->location < MAX_LOCATIONS)
			taken[variable->patch] |= BIT_MASK(MIN(variable->slots, MAX_LOCATIONS))
						  << variable->location;
	}
}

static bool allocate(uint64_t taken[2], struct variable *variable, struct error *error)
{
	uint64_t mask = BIT_MASK(MIN(variable->slots, MAX_LOCATIONS));

	/* A smaller one might fit if we packed components, so that is our lack, not an error. */
	if (type_size(variable->module, variable->type, true) > MAX_COMPONENTS)
		return error_set(error, ERROR_INPUT,
				 "'%s' has more than the %u components between two stages",
				 variable->name, MAX_COMPONENTS);

	for (uint32_t at = 0;
	     variable->location == NO_LOCATION && at + variable->slots <= MAX_LOCATIONS; at++) {
		if (!(taken[variable->patch] & mask << at)) {
			taken[variable->patch] |= mask << at;
			set_location(variable, at);
		}
	}
	return variable->location != NO_LOCATION ||
	       error_set(error, ERROR_UNSUPPORTED,
			 "'%s' needs more than the %u locations between two stages", variable->name,
			 MAX_LOCATIONS);
}

static bool link_input(uint64_t taken[2], const variables *outputs, struct variable *input,
		       struct error *error)
{
	bool used = input->module->ids[input->id].used;

	vec_foreach(output, outputs) {
		if (strcmp(output->name, input->name) != 0 ||
		    (output->is_explicit && input->is_explicit))
			continue;
		if (output->patch != input->patch ||
		    !types_match(output->module, output->type, input->module, input->type))
			return error_set(error, ERROR_INPUT,
					 "input '%s' has another type in the %s shader",
					 input->name, ir_stage_name(output->module->stage));
		if (input->is_explicit)
			set_location(output, input->location);
		if (!allocate(taken, output, error))
			return false;
		set_location(input, output->location);
		return true;
	}
	return !used || input->is_explicit ||
	       error_set(error, ERROR_INPUT, "no earlier stage writes input '%s'", input->name);
}

/* Either module may be NULL, at the ends of the pipeline. */
static bool link_pair(struct module *producer, struct module *consumer, enum ir_stage *culprit,
		      struct error *error)
{
	variables outputs =
		producer ? module_variables(producer, SpvStorageClassOutput) : (variables){ 0 };
	variables inputs =
		consumer ? module_variables(consumer, SpvStorageClassInput) : (variables){ 0 };
	uint64_t taken[2] = { 0 };
	bool ok = true;

	if (!producer || !consumer)
		sort_as_declared(producer ? &outputs : &inputs);
	reserve(taken, &outputs);
	reserve(taken, &inputs);
	vec_foreach(input, &inputs)
		ok = ok && (!producer || link_input(taken, &outputs, input, error));
	vec_foreach(output, &outputs) {
		if (ok && !(ok = allocate(taken, output, error)))
			*culprit = producer->stage;
	}
	vec_foreach(input, &inputs)
		ok = ok && allocate(taken, input, error);

	vec_free(&outputs);
	vec_free(&inputs);
	return ok;
}

bool glsl_assign_locations(const struct shader *shaders, size_t shader_count,
			   struct glsl_program *program, enum ir_stage *culprit,
			   struct error *error)
{
	struct module modules[IR_STAGE_COUNT] = { 0 }, *previous = NULL;
	bool ok = true;

	for (unsigned stage = 0; ok && stage <= IR_STAGE_FRAGMENT; stage++) {
		if (!program->spirv[stage].count)
			continue;
		*culprit = modules[stage].stage = stage;
		modules[stage].shaders = shaders;
		modules[stage].shader_count = shader_count;
		module_read(&modules[stage], program->spirv[stage].items,
			    program->spirv[stage].count);
		if (stage == IR_STAGE_TESS_CONTROL &&
		    modules[stage].output_vertices > MAX_PATCH_VERTICES)
			ok = error_set(error, ERROR_INPUT, "a patch must have 1 to %u vertices",
				       MAX_PATCH_VERTICES);
		if (modules[stage].last_stream >= MAX_STREAMS)
			ok = error_set(error, ERROR_INPUT, "a stream must be 0 to %u",
				       MAX_STREAMS - 1);
		ok = ok && link_pair(previous, &modules[stage], culprit, error);
		previous = &modules[stage];
	}
	ok = ok && link_pair(previous, NULL, culprit, error);

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		struct module *module = &modules[stage];

		/* glslang declares it only along with an output of another stream. */
		const uint32_t capability[] = { 2 << SpvWordCountShift | SpvOpCapability,
						SpvCapabilityGeometryStreams };

		glsl_insert_words(program, stage, module->decorations_end, module->added.items,
				  module->added.count);
		if (module->has_streams)
			glsl_insert_words(program, stage, SPIRV_HEADER_WORDS, capability,
					  ARRAY_SIZE(capability));
		vec_free(&module->added);
		free(module->ids);
	}
	return ok;
}
