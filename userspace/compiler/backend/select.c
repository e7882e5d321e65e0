/* SPDX-License-Identifier: MIT */
/* Instruction selection: the walk over the IR, control flow, and values that need no arithmetic. */
#include "compiler/backend/select.h"

static void insert_code(mir_list *code, size_t position, mir_list *added)
{
	if (!added->count)
		return;
	vec_reserve(code, code->count + added->count);
	memmove(code->items + position + added->count, code->items + position,
		(code->count - position) * sizeof(*code->items));
	memcpy(code->items + position, added->items, added->count * sizeof(*code->items));
	code->count += added->count;
	added->count = 0;
}

static void select_control(struct selector *s, struct ir_instr *instr)
{
	static const enum mir_kind kinds[] = {
		[IR_IF] = MIR_IF,       [IR_ELSE] = MIR_ELSE, [IR_LOOP] = MIR_LOOP,
		[IR_BLOCK] = MIR_BLOCK, [IR_END] = MIR_END,   [IR_BREAK] = MIR_BREAK,
	};
	struct condition c =
		instr->op == IR_IF ? select_condition(s, instr->src[0]) : (struct condition){};
	size_t kept = 0;

	if (s->shuffle_lane)
		EMIT(s, MIR_EFFECT, (ISA_OP_MOV_IMM16), SHUFFLE_LANE, IMMEDIATE(0));
	s->shuffle_lane = NULL;
	if (instr->op == IR_LOOP && !s->outermost_loop) {
		s->outermost_loop = instr;
		s->loop_position = s->program->code.count;
	}
	select_emit(s, kinds[instr->op],
		    c.is_float ? FIELDS(ISA_OP_IF_FCMP, .fcond = c.code, .nest = 1) :
				 FIELDS(ISA_OP_IF_ICMP, .icond = c.code, .nest = 1),
		    (struct mir_operand[MIR_OPERANDS]){ NO_OPERAND, c.x, c.y })
		->label = (instr->target ?: instr)->index;
	s->program->reserved_halves = MAX(s->program->reserved_halves, MIR_NESTING_HALF + 1);

	if (instr->op == IR_END && instr->target == s->outermost_loop) {
		insert_code(&s->program->code, s->loop_position, &s->before_loop);
		s->outermost_loop = NULL;
	}
	vec_foreach(loaded, &s->loaded) {
		if (loaded->position == SIZE_MAX && s->outermost_loop)
			s->loaded.items[kept++] = *loaded;
	}
	s->loaded.count = kept;
}

/* A phi has a register of its own for the edges to write, so their moves need no ordering. */
static struct mir_operand phi_input(struct selector *s, const struct ir_instr *phi)
{
	struct mir_operand *input = &s->phi_inputs[phi->index];

	if (!input->ref.vreg)
		*input = mir_new_vreg(s->program, select_size(phi->bits), 1);
	return *input;
}

/* Each variable that lower_variables() left has a register, which is undefined at first. */
static void select_variables(struct selector *s)
{
	ir_foreach(instr, s->shader) {
		if ((instr->op != IR_LOAD_VAR && instr->op != IR_STORE_VAR) ||
		    s->variables[instr->base].ref.vreg)
			continue;
		s->variables[instr->base] = mir_new_vreg(
			s->program, select_size(instr->bits ?: instr->src[0]->bits), 1);
		EMIT(s, MIR_DEFINE, (ISA_OP_BITOP), s->variables[instr->base]);
	}
}

static void select_gather(struct selector *s, struct ir_instr *instr)
{
	struct mir_operand whole = select_result(s, instr);
	enum isa_size size = select_size(instr->src[0]->bits);

	if (instr->op == IR_PACK && instr->bits < 32)
		select_fail(s, instr);
	ir_foreach_source(src, instr)
		select_move(s, select_part(whole, (src - instr->src) << size, size), *src);
}

/* It names a 16-bit register, and has a bit for each half that it copies. */
static void select_uniform_store(struct selector *s, const struct ir_instr *instr)
{
	struct mir_operand value = select_register(s, instr->src[0], instr->src[0]->bits);

	value.isa.size = ISA_16;
	EMIT(s, MIR_EFFECT, (ISA_OP_UNIFORM_STORE, .mask = BIT_MASK(value.ref.halves)), NO_OPERAND,
	     value, IMMEDIATE(instr->base));
}

static bool select_data_movement(struct selector *s, struct ir_instr *instr)
{
	struct compiler_binary *binary = s->program->binary;
	enum isa_size size = select_size(instr->bits);
	struct mir_operand *place = &s->places[instr->index];
	ir_value x = instr->src[0];

	switch (instr->op) {
	case IR_CONST:
	case IR_UNDEF:
	case IR_PRELOADED:
		break;
	case IR_UNIFORM_REG:
		*place = select_part((struct mir_operand){ .isa = isa_uniform(instr->base, size) },
				     0, size);
		binary->uniform_halves = MAX(binary->uniform_halves, instr->base + (1 << size));
		break;
	case IR_STORE_UNIFORM:
		select_uniform_store(s, instr);
		break;
	case IR_SPECIAL_REG:
		EMIT(s, MIR_PURE, (ISA_OP_GET_SR, .sr = instr->base), select_result(s, instr));
		break;
	case IR_VEC:
	case IR_PACK:
		select_gather(s, instr);
		break;
	case IR_EXTRACT:
	case IR_UNPACK:
		*place = select_part(select_stored(s, x, x->bits), instr->base << size, size);
		break;
	case IR_PHI:
		select_copy(s, select_result(s, instr), phi_input(s, instr));
		break;
	case IR_SET_PHI:
		select_move(s, phi_input(s, instr->target), x);
		break;
	case IR_LOAD_VAR:
		select_copy(s, select_result(s, instr), s->variables[instr->base]);
		break;
	case IR_STORE_VAR:
		select_move(s, s->variables[instr->base], x);
		break;
	case IR_IF ... IR_BREAK:
		select_control(s, instr);
		break;
	default:
		return false;
	}
	return true;
}

static void select_preloads(struct selector *s)
{
	struct mir_operand copies[IR_PRELOADED_INSTANCE_ID + 1] = {}, fixed[ARRAY_SIZE(copies)];

	for (unsigned reg = IR_PRELOADED_VERTEX_ID; reg < ARRAY_SIZE(copies); reg++) {
		fixed[reg] = mir_new_vreg(s->program, ISA_32, 1);
		s->program->vregs.items[fixed[reg].ref.vreg].fixed = true;
		s->program->vregs.items[fixed[reg].ref.vreg].half = reg * 2;
		EMIT(s, MIR_DEFINE, (ISA_OP_BITOP), fixed[reg]);
	}
	for (unsigned reg = IR_PRELOADED_VERTEX_ID; reg < ARRAY_SIZE(copies); reg++) {
		copies[reg] = mir_new_vreg(s->program, ISA_32, 1);
		select_copy(s, copies[reg], fixed[reg]);
	}
	ir_foreach(instr, s->shader) {
		if (instr->op == IR_PRELOADED && instr->base < ARRAY_SIZE(copies))
			s->places[instr->index] = copies[instr->base];
	}
}

/* The hardware writes r5 and r6 of any vertex shader, and must be told if it has no outputs. */
static void finish_vertex_shader(struct selector *s)
{
	s->program->binary->register_halves = (IR_PRELOADED_INSTANCE_ID + 1) * 2;
	vec_foreach(instr, &s->program->code) {
		if (instr->isa.op == ISA_OP_ST_VAR)
			return;
	}
	EMIT(s, MIR_EFFECT, (ISA_OP_NO_VAR), NO_OPERAND);
}

/* A phi or a variable is only a copy, whose registers say all that orders it. */
static void note_read(struct mir_instr *last)
{
	last->reads_state = last->kind != MIR_COPY;
}

bool mir_select(struct mir_program *program, struct ir_shader *shader, bool hoist,
		struct error *error)
{
	uint32_t count = ir_number(shader);
	struct selector s = {
		.program = program,
		.shader = shader,
		.places = xcalloc(count + 1, sizeof(*s.places)),
		.phi_inputs = xcalloc(count + 1, sizeof(*s.phi_inputs)),
		.variables = xcalloc(shader->variable_count + 1, sizeof(*s.variables)),
		.hoist = hoist,
		.error = error,
	};

	program->code = mir_list_for(count);
	program->label_count = count;
	select_preloads(&s);
	select_variables(&s);
	select_find_coefficients(&s);
	ir_foreach(instr, shader) {
		if (s.failed)
			break;
		if (!select_data_movement(&s, instr) && !select_integer_op(&s, instr) &&
		    !select_float_op(&s, instr) && !select_memory_op(&s, instr) &&
		    !select_graphics_op(&s, instr))
			select_fail(&s, instr);
		else if (ir_ops[instr->op].flags & IR_READS && !ir_is_pure(instr))
			note_read(&program->code.items[program->code.count - 1]);
	}
	if (shader->info.stage == IR_STAGE_VERTEX)
		finish_vertex_shader(&s);
	EMIT(&s, MIR_EFFECT, (ISA_OP_STOP), NO_OPERAND);
	mir_drop_unused(program);

	free(s.places);
	free(s.phi_inputs);
	free(s.variables);
	vec_free(&s.loaded);
	vec_free(&s.before_loop);
	return !s.failed;
}
