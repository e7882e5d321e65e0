/* SPDX-License-Identifier: MIT */
/*
 * Turns the marks of control flow into execution-mask instructions. Each construct is one level of
 * r0l, and a break sets r0l to the number of levels that it leaves. The rules are measured on an
 * M1, by applegpu's hwtest.py:
 *
 * - r0l counts, for each lane, the levels that must end before it is active again.
 * - Only if, else, while and pop_exec set the mask, to the lanes where r0l is 0. They update r0l in
 *   inactive lanes too. Any other write to r0l needs one of them after it, with nest=0.
 *
 * A SIMD group has one program counter, so both sides of an `if` run, perhaps with no lane active.
 * A jump only skips such work, or closes a loop.
 */
#include "compiler/backend/mir.h"

/* Code that costs more than this is jumped over when no lane is left to run it. */
#define SKIP_COST 8
#define SKIP_COST_IN_LOOP 32 /* where the jump is paid on every turn and taken on one */
#define MEMORY_COST 3

struct open {
	enum mir_kind kind;
	uint32_t construct;
	uint32_t level;       /* of r0l inside it, counting from 1 */
	uint32_t top, bottom; /* labels: of a loop, and of the end of the current branch */
};

struct state {
	struct mir_program *program;
	mir_list code;
	VEC(struct open) open;
	uint32_t *levels;  /* by construct, while it is open */
	bool *ends_branch; /* by construct: an END follows its own */
};

static void emit(struct state *s, enum mir_kind kind, struct isa_instr isa, uint32_t label)
{
	vec_push(&s->code, (struct mir_instr){ .isa = isa, .kind = kind, .label = label });
}

/* Compares 0 with 0 for equality. As an `if`, this only takes the inactive lanes deeper. */
static void emit_always(struct state *s, enum isa_op op, unsigned levels)
{
	struct isa_operand zero = { .file = ISA_FIMM };

	emit(s, MIR_MASK, (struct isa_instr){ .op = op, .src = { zero, zero }, .nest = levels }, 0);
}

static void emit_pop(struct state *s, unsigned levels)
{
	emit(s, MIR_MASK, (struct isa_instr){ .op = ISA_OP_POP_EXEC, .nest = levels }, 0);
}

static void emit_set_half(struct state *s, unsigned half, unsigned value)
{
	emit(s, MIR_EFFECT,
	     (struct isa_instr){ .op = ISA_OP_MOV_IMM16,
				 .dest = isa_reg(half, ISA_16),
				 .src = { isa_imm(value) } },
	     0);
}

static void invert(struct isa_instr *test)
{
	if (test->op == ISA_OP_IF_FCMP)
		test->fcond ^= MIR_INVERTED;
	else
		test->icond ^= MIR_INVERTED;
}

/* Follows an instruction that may have turned every lane off. */
static void maybe_skip(struct state *s, const struct mir_instr *next)
{
	const struct open *inner = &s->open.items[s->open.count - 1];
	unsigned cost = 0, limit = inner->kind == MIR_LOOP ? SKIP_COST_IN_LOOP : SKIP_COST;

	for (; cost <= limit; next++) {
		if ((next->kind == MIR_END || next->kind == MIR_ELSE) &&
		    next->label == inner->construct)
			return;
		cost += next->isa.mask || next->isa.op == ISA_OP_DEVICE_ATOMIC ? MEMORY_COST : 1;
	}
	emit(s, MIR_JUMP, (struct isa_instr){ .op = ISA_OP_JMP_NONE }, inner->bottom);
}

static unsigned level_now(const struct state *s)
{
	return s->open.count ? s->open.items[s->open.count - 1].level : 0;
}

static unsigned levels_to(const struct state *s, uint32_t construct)
{
	return level_now(s) + 1 - s->levels[construct];
}

/*
 * `if (test) break`, with no level for the `if`. To leave one level, a `while` on the opposite test
 * does it all. To leave more, a select writes r0l, and the mask is then refreshed.
 */
static void break_if(struct state *s, struct mir_instr test, unsigned levels)
{
	struct isa_instr *isa = &test.isa;
	bool is_float = isa->op == ISA_OP_IF_FCMP;
	bool inverted = is_float ? isa->fcond & MIR_INVERTED : isa->icond & MIR_INVERTED;

	if (levels == 1) {
		invert(isa);
		isa->op = is_float ? ISA_OP_WHILE_FCMP : ISA_OP_WHILE_ICMP;
		test.kind = MIR_MASK;
		vec_push(&s->code, test);
		return;
	}
	if (inverted)
		invert(isa);
	isa->op = is_float ? ISA_OP_FCMPSEL : ISA_OP_ICMPSEL;
	isa->nest = 0;
	isa->dest = isa->src[3 - inverted] = isa_reg(MIR_NESTING_HALF, ISA_16);
	isa->src[2 + inverted] = isa_imm(levels);
	test.kind = MIR_EFFECT;
	vec_push(&s->code, test);
	emit_always(s, ISA_OP_IF_FCMP, 0);
}

static struct open *push(struct state *s, const struct mir_instr *mark, bool own_level)
{
	uint32_t first = s->program->label_count;

	s->program->label_count += 2;
	s->levels[mark->label] = level_now(s) + own_level;
	return vec_push(&s->open, (struct open){ mark->kind, mark->label, s->levels[mark->label],
						 first, first + 1 });
}

/* Returns the last of the instructions that it has dealt with. */
static struct mir_instr *lower_if(struct state *s, struct mir_instr *mark)
{
	struct mir_instr test = *mark;

	if (mark[1].kind == MIR_ELSE) {
		invert(&test.isa);
		mark++;
	}
	if (mark[1].kind == MIR_END)
		return mark + 1;
	if (mark[1].kind == MIR_BREAK && mark[2].kind == MIR_END &&
	    levels_to(s, mark[1].label) <= UINT8_MAX) {
		break_if(s, test, levels_to(s, mark[1].label));
		maybe_skip(s, mark + 3);
		return mark + 2;
	}
	push(s, &test, true);
	test.kind = MIR_MASK;
	vec_push(&s->code, test);
	maybe_skip(s, mark + 1);
	return mark;
}

static void lower_else(struct state *s, const struct mir_instr *mark)
{
	struct open *inner = &s->open.items[s->open.count - 1];

	if (mark[1].kind == MIR_END)
		return;
	emit(s, MIR_LABEL, (struct isa_instr){}, inner->bottom);
	inner->bottom = s->program->label_count++;
	emit_always(s, ISA_OP_ELSE_FCMP, 1);
	maybe_skip(s, mark + 1);
}

static void lower_end(struct state *s)
{
	const struct open *inner = &s->open.items[--s->open.count];

	if (inner->kind == MIR_LOOP) {
		emit(s, MIR_JUMP, (struct isa_instr){ .op = ISA_OP_JMP_ANY }, inner->top);
		s->program->binary->stats.loops++;
	}
	emit(s, MIR_LABEL, (struct isa_instr){}, inner->bottom);
	if (inner->level > level_now(s))
		emit_pop(s, 1);
}

/* To leave a loop that ends an `if` is to leave the `if`, so one level serves both. */
static void lower_loop_or_block(struct state *s, const struct mir_instr *mark)
{
	bool shares = s->open.count && s->open.items[s->open.count - 1].kind == MIR_IF &&
		      s->ends_branch[mark->label];

	/* At the top, no lane is off that would need to go a level deeper. */
	if (s->open.count && !shares)
		emit_always(s, ISA_OP_IF_FCMP, 1);

	const struct open *opened = push(s, mark, !shares);

	if (mark->kind == MIR_LOOP)
		emit(s, MIR_LABEL, (struct isa_instr){}, opened->top);
}

/* stack_adjust counts 32-bit words (implied by Mesa). r0 is not assumed to start as zero. */
static void emit_prologue(struct state *s)
{
	unsigned scratch_words = compiler_stack_size_B(s->program->binary) / sizeof(uint32_t);

	if (scratch_words)
		emit(s, MIR_EFFECT,
		     (struct isa_instr){ .op = ISA_OP_STACK_ADJUST,
					 .src = { isa_imm(scratch_words) } },
		     0);
	for (unsigned half = 0; half < s->program->reserved_halves; half++)
		emit_set_half(s, half, 0);
}

void mir_lower_control(struct mir_program *program)
{
	struct state s = { .program = program,
			   .code = mir_list_for(program->code.count),
			   .levels = xcalloc(program->label_count + 1, sizeof(uint32_t)),
			   .ends_branch = xcalloc(program->label_count + 1, sizeof(bool)) };

	vec_foreach(instr, &program->code) {
		if (instr->kind == MIR_END)
			s.ends_branch[instr->label] = instr[1].kind == MIR_END;
	}
	emit_prologue(&s);
	vec_foreach(instr, &program->code) {
		switch (instr->kind) {
		case MIR_IF:
			instr = lower_if(&s, instr);
			break;
		case MIR_ELSE:
			lower_else(&s, instr);
			break;
		case MIR_LOOP:
		case MIR_BLOCK:
			lower_loop_or_block(&s, instr);
			break;
		case MIR_BREAK:
			emit_set_half(&s, MIR_NESTING_HALF, levels_to(&s, instr->label));
			emit_pop(&s, 0);
			break;
		case MIR_END:
			lower_end(&s);
			break;
		default:
			vec_push(&s.code, *instr);
		}
	}
	free(s.levels);
	free(s.ends_branch);
	vec_free(&s.open);
	vec_free(&program->code);
	program->code = s.code;
}
