/* SPDX-License-Identifier: MIT */
/* A module's outline: its header, entry points, execution modes, names and decorations. */
#include "compiler/spirv/reader.h"

#define HEADER_WORDS 5
#define HEADER_BOUND 3

static void reader_finish(struct spv_reader *r)
{
	for (uint32_t i = 0; i < r->id_count; i++) {
		if (r->ids[i].member_notes.items)
			vec_free(&r->ids[i].member_notes);
	}
	vec_foreach(allocation, &r->allocations)
		free(*allocation);
	vec_free(&r->allocations);
	vec_free(&r->shadows);
	free(r->ids);
	free(r);
}

static struct spv_notes *notes_for(struct spv_reader *r, const struct spv_instr *in, bool member)
{
	struct spv_id *id = spv_id(r, in, 0);
	struct spv_notes **notes = &id->notes;

	if (member) {
		while (id->member_notes.count <= in->words[1]) {
			spv_count_step(r);
			vec_push(&id->member_notes, NULL);
		}
		notes = &id->member_notes.items[in->words[1]];
	}
	if (!*notes) {
		*notes = spv_alloc(r, 1, sizeof(**notes));
		(*notes)->name = "";
	}
	return *notes;
}

static void decorate(struct spv_reader *r, const struct spv_instr *in, bool member)
{
	struct spv_notes *notes = notes_for(r, in, member);
	uint32_t decoration = spv_word(r, in, 1 + member);

	if (decoration >= ARRAY_SIZE(notes->values))
		return;
	notes->present |= BIT(decoration);
	/* Front ends leave NoContraction off built-ins and callees, so one counts for the module.
	 */
	r->exact |=
		decoration == SpvDecorationInvariant || decoration == SpvDecorationNoContraction;
	if (in->count <= 2u + member)
		return;
	if (decoration == SpvDecorationFuncParamAttr)
		notes->values[decoration] |= 1u << (in->words[2 + member] % 32);
	else
		notes->values[decoration] = in->words[2 + member];
}

static void decorate_group(struct spv_reader *r, const struct spv_instr *in)
{
	const struct spv_notes *group = spv_notes(spv_id(r, in, 0));

	for (unsigned i = 1; i < in->count; i++) {
		struct spv_notes *notes =
			notes_for(r, &(struct spv_instr){ in->op, in->words + i, 1 }, false);

		notes->present |= group->present;
		foreach_bit(decoration, group->present)
			notes->values[decoration] |= group->values[decoration];
	}
}

static void begin_entry_point(struct spv_reader *r, const struct spv_instr *in)
{
	static const enum ir_stage stages[] = {
		[SpvExecutionModelVertex] = IR_STAGE_VERTEX,
		[SpvExecutionModelTessellationControl] = IR_STAGE_TESS_CONTROL,
		[SpvExecutionModelTessellationEvaluation] = IR_STAGE_TESS_EVAL,
		[SpvExecutionModelGeometry] = IR_STAGE_GEOMETRY,
		[SpvExecutionModelFragment] = IR_STAGE_FRAGMENT,
		[SpvExecutionModelGLCompute] = IR_STAGE_COMPUTE,
		[SpvExecutionModelKernel] = IR_STAGE_COMPUTE,
	};
	const char *name = spv_string(r, in, 2);
	uint32_t model = in->words[0];

	if (r->shader) {
		error_set(r->error, ERROR_INPUT, "the module has several entry points: name one");
		longjmp(r->failed, 1);
	}
	if (model >= ARRAY_SIZE(stages))
		spv_unsupported(r, "execution model %u", model);
	r->kernel = model == SpvExecutionModelKernel;
	r->shader = ir_shader_create(stages[model], name);
	r->shader->info.geometry.invocations = model == SpvExecutionModelGeometry;
	r->b = spv_alloc(r, 1, sizeof(*r->b));
	*r->b = ir_at_end(r->shader);
	for (unsigned i = 3 + strlen(name) / SPV_WORD_B; i < in->count; i++)
		spv_id(r, in, i)->in_interface = true;
}

static uint32_t bounded(struct spv_reader *r, const struct spv_instr *in, unsigned operand,
			uint32_t limit, const char *what)
{
	if (spv_word(r, in, operand) > limit)
		spv_unsupported(r, "more than %u %s", limit, what);
	return in->words[operand];
}

void spv_set_workgroup_size(struct spv_reader *r, unsigned axis, uint32_t size)
{
	if (size > COMPILER_MAX_THREADS)
		spv_unsupported(r, "more than %u threads in a workgroup", COMPILER_MAX_THREADS);
	r->shader->info.workgroup_size[axis] = size;
}

static void execution_mode(struct spv_reader *r, const struct spv_instr *in)
{
	struct ir_info *info = &r->shader->info;
	bool geometry = info->stage == IR_STAGE_GEOMETRY;

	/* clang-format off */
	switch (spv_word(r, in, 1)) {
	case SpvExecutionModeSpacingEqual: info->tess.spacing = IR_SPACING_EQUAL; break;
	case SpvExecutionModeSpacingFractionalEven:
		info->tess.spacing = IR_SPACING_FRACTIONAL_EVEN; break;
	case SpvExecutionModeSpacingFractionalOdd:
		info->tess.spacing = IR_SPACING_FRACTIONAL_ODD; break;
	case SpvExecutionModeVertexOrderCw: info->tess.winding = IR_WINDING_CW; break;
	case SpvExecutionModeVertexOrderCcw: info->tess.winding = IR_WINDING_CCW; break;
	case SpvExecutionModePointMode: info->tess.point_mode = true; break;
	case SpvExecutionModeQuads: info->tess.domain = IR_DOMAIN_QUADS; break;
	case SpvExecutionModeIsolines: info->tess.domain = IR_DOMAIN_ISOLINES; break;
	case SpvExecutionModeInputPoints: info->geometry.input = IR_PRIMITIVE_POINTS; break;
	case SpvExecutionModeInputLines: info->geometry.input = IR_PRIMITIVE_LINES; break;
	case SpvExecutionModeInputLinesAdjacency:
		info->geometry.input = IR_PRIMITIVE_LINES_ADJACENCY; break;
	case SpvExecutionModeInputTrianglesAdjacency:
		info->geometry.input = IR_PRIMITIVE_TRIANGLES_ADJACENCY; break;
	case SpvExecutionModeOutputPoints: info->geometry.output = IR_PRIMITIVE_POINTS; break;
	case SpvExecutionModeOutputLineStrip: info->geometry.output = IR_PRIMITIVE_LINES; break;
	case SpvExecutionModeOutputTriangleStrip:
		info->geometry.output = IR_PRIMITIVE_TRIANGLES; break;
	case SpvExecutionModeOriginUpperLeft: info->fragment.origin_upper_left = true; break;
	case SpvExecutionModePixelCenterInteger: info->fragment.pixel_center_integer = true; break;
	case SpvExecutionModeEarlyFragmentTests: info->fragment.early_tests = true; break;
	/* clang-format on */
	case SpvExecutionModeTriangles:
		if (geometry)
			info->geometry.input = IR_PRIMITIVE_TRIANGLES;
		else
			info->tess.domain = IR_DOMAIN_TRIANGLES;
		break;
	case SpvExecutionModeInvocations:
		info->geometry.invocations = bounded(r, in, 2, 32, "geometry shader invocations");
		break;
	case SpvExecutionModeOutputVertices:
		if (geometry)
			info->geometry.max_vertices = bounded(r, in, 2, 1024, "output vertices");
		else
			info->tess.output_vertices = bounded(r, in, 2, 32, "vertices in a patch");
		break;
	case SpvExecutionModeLocalSize:
		for (unsigned i = 0; i < 3; i++)
			spv_set_workgroup_size(r, i, spv_word(r, in, 2 + i));
		break;
	case SpvExecutionModeLocalSizeId:
		r->size_ids = *in;
		break;
	case SpvExecutionModeSignedZeroInfNanPreserve:
		r->exact = true;
		break;
	case SpvExecutionModeDenormPreserve:
	case SpvExecutionModeDenormFlushToZero:
		/* G13 flushes 32-bit denormals, and keeps 16-bit ones. */
		if ((spv_word(r, in, 2) == 32) == (in->words[1] == SpvExecutionModeDenormPreserve))
			spv_unsupported(r, "another treatment of %u-bit denormals", in->words[2]);
		break;
	case SpvExecutionModeRoundingModeRTZ:
		spv_unsupported(r, "rounding towards zero");
	case SpvExecutionModeSubgroupSize:
		if (spv_word(r, in, 2) != SPV_SIMD_LANES)
			spv_unsupported(r, "subgroups of %u lanes", in->words[2]);
		break;
	default:
		break;
	}
}

static void import(struct spv_reader *r, const struct spv_instr *in)
{
	const char *name = spv_string(r, in, 1);
	struct spv_id *id = spv_id(r, in, 0);

	if (!strcmp(name, "GLSL.std.450"))
		id->set = SPV_SET_GLSL;
	else if (!strcmp(name, "OpenCL.std"))
		id->set = SPV_SET_OPENCL;
	else if (strstr(name, "NonSemantic.") == name || strstr(name, "DebugInfo"))
		id->set = SPV_SET_IGNORED;
	else
		spv_unsupported(r, "the instruction set %s", name);
}

/* Handles what may come before the first type. False for anything else. */
static bool read_preamble(struct spv_reader *r, const struct spv_instr *in, const char *wanted,
			  struct spv_id **entry)
{
	switch (in->op) {
	case SpvOpExtInstImport:
		import(r, in);
		return true;
	case SpvOpMemoryModel:
		if (spv_word(r, in, 0) == SpvAddressingModelPhysical32)
			spv_unsupported(r, "32-bit addressing");
		return true;
	case SpvOpEntryPoint:
		if (!wanted || !strcmp(spv_string(r, in, 2), wanted)) {
			begin_entry_point(r, in);
			*entry = spv_id(r, in, 1);
		}
		return true;
	case SpvOpExecutionMode:
	case SpvOpExecutionModeId:
		if (spv_id(r, in, 0) == *entry)
			execution_mode(r, in);
		return true;
	case SpvOpName:
		notes_for(r, in, false)->name = spv_string(r, in, 1);
		return true;
	case SpvOpMemberName:
		notes_for(r, in, true)->name = spv_string(r, in, 2);
		return true;
	case SpvOpDecorate:
	case SpvOpMemberDecorate:
		decorate(r, in, in->op == SpvOpMemberDecorate);
		return true;
	case SpvOpGroupDecorate:
		decorate_group(r, in);
		return true;
	case SpvOpCapability:
		r->interpolates |= spv_word(r, in, 0) == SpvCapabilityInterpolationFunction;
		r->culls |= in->words[0] == SpvCapabilityCullDistance;
		return true;
	case SpvOpSourceContinued ... SpvOpSourceExtension:
	case SpvOpExtension:
	case SpvOpString:
	case SpvOpModuleProcessed:
	case SpvOpDecorationGroup:
	case SpvOpDecorateId:
	case SpvOpDecorateString:
	case SpvOpMemberDecorateString:
		return true;
	default:
		return false;
	}
}

static void read_module(struct spv_reader *r, const char *wanted)
{
	struct spv_id *entry = NULL;
	size_t first_function = 0;

	r->id_count = r->words[HEADER_BOUND];
	r->ids = xcalloc(r->id_count + 1, sizeof(*r->ids));
	for (size_t position = HEADER_WORDS; position < r->word_count;) {
		struct spv_instr in = spv_next(r, &position);

		if (in.op == SpvOpFunction) {
			spv_id(r, &in, 1)->function = r->position;
			first_function = first_function ?: r->position;
		}
		if (first_function || read_preamble(r, &in, wanted, &entry))
			continue;
		if (!entry)
			break;
		if (!spv_declare(r, &in))
			spv_instruction(r, &in);
	}
	if (!entry) {
		error_set(r->error, ERROR_INPUT, "the module has no entry point%s%s",
			  wanted ? " named " : "", wanted ?: "");
		longjmp(r->failed, 1);
	}
	for (unsigned axis = 0; r->size_ids.count && axis < 3; axis++) {
		if (!r->shader->info.workgroup_size[axis])
			spv_set_workgroup_size(r, axis, spv_constant(r, &r->size_ids, 2 + axis));
	}
	spv_share_tables(r, first_function);
	spv_inline_entry(r, entry);
}

/* A distance array may be declared, as part of gl_PerVertex, and never used. */
static void forget_unused_distances(struct ir_info *info)
{
	uint64_t used = info->stage == IR_STAGE_FRAGMENT ? info->used.inputs : info->used.outputs;

	if (!(used >> IR_SLOT_CLIP_DISTANCE & 3))
		info->clip_distances = 0;
	if (!(used >> IR_SLOT_CULL_DISTANCE & 3))
		info->cull_distances = 0;
}

static struct spv_reader *reader_create(const uint32_t *words, size_t count, struct error *error)
{
	struct spv_reader *r = xcalloc(1, sizeof(*r));

	r->words = words;
	r->word_count = count;
	r->error = error;
	return r;
}

struct ir_shader *spirv_to_ir(const uint32_t *words, size_t word_count, const char *entry,
			      struct error *error)
{
	if (!spirv_verify(words, word_count, error))
		return NULL;

	struct spv_reader *const volatile r = reader_create(words, word_count, error);

	if (setjmp(r->failed)) {
		ir_shader_destroy(r->shader);
		reader_finish(r);
		return NULL;
	}
	read_module(r, entry);
	if (!ir_validate(r->shader, error)) {
		error_prefix(error, "invalid SPIR-V: ");
		longjmp(r->failed, 1);
	}
	ir_optimize(r->shader);
	if (!ir_check_size(r->shader, error))
		longjmp(r->failed, 1);

	struct ir_shader *shader = r->shader;

	reader_finish(r);
	forget_unused_distances(&shader->info);
	return shader;
}

bool spirv_entry_points(const uint32_t *words, size_t word_count, spirv_names *names,
			struct error *error)
{
	if (!spirv_verify(words, word_count, error))
		return false;
	for (size_t at = HEADER_WORDS; at < word_count; at += words[at] >> SpvWordCountShift) {
		if ((words[at] & SpvOpCodeMask) == SpvOpEntryPoint)
			vec_push(names, xasprintf("%s", (const char *)&words[at + 3]));
	}
	return true;
}
