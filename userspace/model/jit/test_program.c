// SPDX-License-Identifier: MIT
/*
 * Instructions come from random bits that decode, so they have every modifier and kind of operand,
 * and new ones need no work here. Control flow is nested as a compiler would nest it, with a
 * few jumps that no compiler would make.
 *
 * Arithmetic may write r0h to r11. r12 is an index, r13 and r14 count loops, and r15 is the thread.
 * These registers are then all moved up by the same amount, except for r0l.
 */
#include "model/jit/test_program.h"

#include <ctype.h>

#include "model/core/wave.h"
#include "util/alloc.h"

#define PROGRAM_HALVES 32
#define INDEX_REGISTER 12
#define FREE_HALVES 24
#define FREE_REGISTERS (FREE_HALVES / 2)
#define MAX_DEPTH 5
#define MAX_LOOPS 2
#define MAX_LINES 300

struct writer {
	struct choices *choices;
	struct rig *rig;
	struct launch trial;
	unsigned first_register;
	bool is_full; /* no SIMD group has an absent lane */
	FILE *out;
	unsigned lines, labels, depth, loops;
	unsigned loop_depth; /* just inside the innermost loop */
};

unsigned choose(struct choices *choices, unsigned count)
{
	unsigned value = 0;

	for (unsigned range = 1; range < count && choices->next < choices->end; range <<= 8)
		value = value << 8 | *choices->next++;
	return value % count;
}

#define pick(w, count) choose((w)->choices, count)

static PRINTF_LIKE(2, 3) void line(struct writer *w, const char *format, ...)
{
	char text[2 * ISA_MAX_TEXT], *at = text;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	while (*at) {
		bool is_register = *at == 'r' && isdigit(at[1]) && strncmp(at, "r0l", 3) != 0 &&
				   (at[-1] == ' ' || (at[-1] == 'd' && at[-2] == ' '));

		fputc(*at++, w->out);
		if (is_register)
			fprintf(w->out, "%lu", w->first_register + strtoul(at, &at, 10));
	}
	fputc('\n', w->out);
	w->lines++;
}

static uint8_t samples[ISA_OP_COUNT][ISA_MAX_SIZE_B];

/* Finds an encoding of each instruction. The rare ones are a few bits from a commoner one. */
static void find_samples(void)
{
	static const char *const rarest[] = { "device_atomic _, r1, du0, 0, atomic=add",
					      "local_atomic _, r1, 0, 0, atomic=add",
					      "stack_load r1, 0, format=i32, mask=1",
					      "matrix_hfma r1l, r2l, r3l, r4l" };
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(rarest); i++) {
		struct isa_instr isa;

		assert_true(isa_parse(rarest[i], &isa, &(struct error){ 0 }));
		isa_encode(&isa, samples[isa.op]);
	}
	for (unsigned n = 0; n < 200000; n++) {
		uint8_t bytes[ISA_MAX_SIZE_B];
		struct isa_instr isa;

		memcpy(bytes, samples[test_random(&seed) % ISA_OP_COUNT], sizeof(bytes));
		bytes[0] = n % 2 ? test_random(&seed) : bytes[0];
		for (unsigned i = 0; i < n % 5; i++) {
			unsigned bit = test_random(&seed) % (8 * sizeof(bytes));

			bytes[bit / 8] ^= 1 << bit % 8;
		}

		unsigned size_B = isa_decode(bytes, sizeof(bytes), &isa);

		if (size_B)
			memcpy(memset(samples[isa.op], 0, sizeof(bytes)), bytes, size_B);
	}
}

static void move_into_range(struct isa_operand *operand, unsigned halves)
{
	if (operand->file == ISA_REG || operand->file == ISA_UNIFORM)
		operand->value %= operand->file == ISA_REG ? halves : PROGRAM_UNIFORMS - 4;
	operand->cache = operand->discard = false;
}

/* With these operands left to chance, nearly every one would fault. */
static void aim(struct isa_instr *isa)
{
	bool writes = isa->op == ISA_OP_DEVICE_STORE || isa->op == ISA_OP_DEVICE_ATOMIC;

	if (writes || isa->op == ISA_OP_DEVICE_LOAD) {
		isa->src[writes] = isa_uniform(writes ? 4 : 0, ISA_64);
		if (isa->src[writes + 1].file == ISA_REG)
			isa->src[writes + 1].value = 2 * INDEX_REGISTER;
		else
			isa->src[writes + 1].value %= 256;
	} else if (isa->op == ISA_OP_LOCAL_ATOMIC) {
		isa->src[2] = isa_imm(0);
	} else if (isa->op == ISA_OP_MATRIX_HFMA) {
		isa->dest.size = isa->src[0].size = isa->src[1].size = isa->src[2].size = ISA_16;
	} else if (isa->op == ISA_OP_LDCF) {
		isa->channels = 1;
	} else if (isa->op >= ISA_OP_TEXTURE_SAMPLE && isa->op <= ISA_OP_IMAGE_STORE) {
		bool stores = isa->op == ISA_OP_IMAGE_STORE;

		isa->src[stores ? 1 : 4] = isa_imm(0);
		isa->src[2] = (struct isa_operand){ ISA_NONE, .value = 0 };
		isa->src[3] = isa_imm(stores ? PROGRAM_PBE : PROGRAM_TEXTURE);
	}
}

static bool is_allowed(const struct isa_instr *isa)
{
	struct insn insn = { .isa = *isa };

	insn_find_registers(&insn);
	return isa_encode(isa, (uint8_t[ISA_MAX_SIZE_B]){ 0 }) &&
	       insn.register_end <= PROGRAM_HALVES &&
	       !(insn.writes.words[0] & ~(BIT_MASK(FREE_HALVES) - 1));
}

/* False if it is one that programs may not have. */
static bool random_instruction(struct writer *w, enum isa_op op, struct isa_instr *isa)
{
	uint64_t seed = pick(w, 1 << 16);
	uint8_t bytes[ISA_MAX_SIZE_B];

	memcpy(bytes, samples[op], sizeof(bytes));
	for (unsigned i = 0; i < 100; i++) {
		unsigned bit = test_random(&seed) % (8 * sizeof(bytes));

		bytes[bit / 8] ^= 1 << bit % 8;
		if (!isa_decode(bytes, sizeof(bytes), isa) || isa->op != op)
			bytes[bit / 8] ^= 1 << bit % 8;
	}
	if (!isa_decode(bytes, sizeof(bytes), isa) || isa->op != op)
		return false;

	/* With fewer registers, more results are used. */
	unsigned halves = FREE_HALVES >> pick(w, 2);

	isa->unusual_length = false;
	move_into_range(&isa->dest, halves);
	for (unsigned i = 0; i < ISA_MAX_SOURCES; i++)
		move_into_range(&isa->src[i], halves);
	aim(isa);
	return is_allowed(isa);
}

static void write_instruction(struct writer *w, enum isa_op op)
{
	char text[ISA_MAX_TEXT];
	struct isa_instr isa;

	/* It faults unless every lane is active. */
	if ((op == ISA_OP_MATRIX_FFMA || op == ISA_OP_MATRIX_HFMA) && (w->depth || !w->is_full))
		return;
	if (random_instruction(w, op, &isa) &&
	    (launch_run(w->rig, &w->trial, isa_print(&isa, text)) || pick(w, 256) == 255))
		line(w, "%s", text);
}

#define pick_op(w, first, last) (ISA_OP_##first + pick(w, ISA_OP_##last - ISA_OP_##first + 1))

static void write_arithmetic(struct writer *w)
{
	static const enum isa_op common[] = { ISA_OP_FADD,    ISA_OP_FMUL,    ISA_OP_FFMA,
					      ISA_OP_FCMPSEL, ISA_OP_CONVERT, ISA_OP_IADD };
	unsigned kind = pick(w, 16);

	write_instruction(w, kind < 6  ? common[kind] :
			     kind < 15 ? pick_op(w, MOV_IMM16, FCMPSEL) :
					 pick_op(w, ICMP_BALLOT, SCAN));
}

static unsigned any_register(struct writer *w)
{
	return 1 + pick(w, FREE_REGISTERS - 1);
}

/* Every register that Mesa's shaders read, and little of what they do with memory. */
static void write_source(struct writer *w)
{
	static const char *const specials[] = { "lane",        "global_x",   "local_x",
						"workgroup_x", "simd_group", "local_index" };
	unsigned kind = pick(w, 4), to = any_register(w);

	if (kind == 0) {
		line(w, "get_sr r%u, sr=%s", to, specials[pick(w, ARRAY_SIZE(specials))]);
	} else if (kind == 1) {
		line(w, "iadd r12, r15, %u", pick(w, 256));
		line(w, "device_load r%u, du0, r12, format=i32, mask=1\nwait", to);
	} else {
		line(w, "mov_imm32 r%u, %u", to,
		     random_word(test_random(&(uint64_t){ pick(w, 1024) })));
	}
}

static void write_access(struct writer *w)
{
	unsigned kind = pick(w, 8);

	line(w, "bfeil r12, 0, r%u, 0, width=7", pick(w, 2) ? 15 : any_register(w));

	/* One index in many is beyond all memory in some lanes. */
	if (pick(w, 64) == 63)
		line(w, "bfi r12, r12, r%u, 24, width=1", any_register(w));
	if (kind == 0)
		line(w, "barrier");
	else if (kind < 3)
		write_instruction(w, pick_op(w, WAIT, DEVICE_ATOMIC));
	else if (kind < 5)
		write_instruction(w, pick_op(w, TEXTURE_SAMPLE, IMAGE_STORE));
	else if (w->trial.is_draw)
		write_instruction(w, pick_op(w, ITER, ST_TILE));
	else
		write_instruction(w, pick_op(w, LOCAL_LOAD, STACK_STORE));
}

static void write_branch(struct writer *w, enum isa_op on_ints, enum isa_op on_floats,
			 unsigned nest)
{
	struct isa_instr isa;
	char text[ISA_MAX_TEXT];

	if (pick(w, 2) && random_instruction(w, pick(w, 2) ? on_ints : on_floats, &isa)) {
		isa.nest = nest;
		line(w, "%s", isa_print(&isa, text));
	} else {
		line(w, "%s r15, %u, icond=ult, nest=%u", isa_op_name(on_ints), pick(w, 128), nest);
	}
}

static void write_statements(struct writer *w, unsigned count);

static void write_arm(struct writer *w)
{
	unsigned label = w->labels++, ending = pick(w, 16);

	if (pick(w, 2))
		line(w, "jmp_none distance=l%u", label);
	write_statements(w, pick(w, 8));
	if (ending == 1)
		line(w, "stop");
	else if (ending > 10 && w->loops)
		line(w, "mov_imm16 r0l, %u\npop_exec", w->depth - w->loop_depth + 2);
	line(w, "l%u:", label);
}

static void write_if(struct writer *w)
{
	w->depth++;
	write_branch(w, ISA_OP_IF_ICMP, ISA_OP_IF_FCMP, 1);
	write_arm(w);
	if (pick(w, 2)) {
		write_branch(w, ISA_OP_ELSE_ICMP, ISA_OP_ELSE_FCMP, 1);
		write_arm(w);
	}
	line(w, "pop_exec nest=1");
	w->depth--;
}

/* A lane's count of turns is its own, and some loops are long enough to be polled. */
static void write_loop(struct writer *w)
{
	unsigned label = w->labels++, counter = 13 + w->loops++, outer = w->loop_depth;

	w->loop_depth = w->depth += 2;
	line(w, "bfeil r%u, 0, r%u, 0, width=%u", counter, any_register(w), 1 + pick(w, 5));

	/* An outermost loop needs no push, so its first turn may be known to have every lane. */
	if (w->depth > 2 || pick(w, 2))
		line(w, "if_icmp r0l, r0l, icond=eq, nest=2");
	line(w, "l%u:", label);
	write_statements(w, pick(w, 12));
	if (pick(w, 2))
		write_branch(w, ISA_OP_WHILE_ICMP, ISA_OP_WHILE_FCMP, 2);
	line(w, "iadd r%u, r%u, 1.neg", counter, counter);
	line(w, "while_icmp r%u, 0, icond=sgt, nest=2", counter);
	line(w, "jmp_any distance=l%u\npop_exec nest=2", label);
	w->loop_depth = outer;
	w->depth -= 2;
	w->loops--;
}

/* It passes over instructions, whether or not they have active lanes. */
static void write_jump(struct writer *w)
{
	unsigned label = w->labels++;

	line(w, "jmp_%s distance=l%u", pick(w, 2) ? "any" : "none", label);
	write_statements(w, pick(w, 4));
	line(w, "l%u:", label);
}

/* The interpreter takes over in the subroutine, and gives the wave back at a barrier. */
static void write_call(struct writer *w)
{
	unsigned label = w->labels++;

	line(w, "if_icmp r0l, r0l, icond=eq, nest=2\ncall distance=f%u\npop_exec nest=2", label);
	line(w, "jmp_any distance=l%u\njmp_none distance=l%u", label, label);
	line(w, "f%u: iadd r2, r2, r%u", label, any_register(w));
	fputs("ret r1\n", w->out);
	line(w, "l%u:%s", label, pick(w, 2) ? " barrier" : "");
}

static void write_statements(struct writer *w, unsigned count)
{
	for (; count && w->lines < MAX_LINES && w->choices->next < w->choices->end; count--) {
		unsigned kind = pick(w, 32);

		if (kind < 19 || (kind > 26 && w->depth >= MAX_DEPTH))
			write_arithmetic(w);
		else if (kind < 22)
			write_source(w);
		else if (kind < 27)
			write_access(w);
		else if (kind < 30)
			write_if(w);
		else if (kind == 30 && w->loops < MAX_LOOPS)
			write_loop(w);
		else if (pick(w, 8) == 7)
			write_call(w);
		else
			write_jump(w);
	}
}

char *random_program(struct choices *choices, struct launch *launch, struct rig *rig)
{
	/* agxkit-jit's sets of registers have two words. */
	static const unsigned first_registers[] = { 0, 0, 56,
						    (ISA_REGISTERS - PROGRAM_HALVES) / 2 };
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char *text;
	struct writer w = { choices, rig, .out = open_memstream(&text, &(size_t){ 0 }) };

	pthread_once(&once, find_samples);
	w.trial = (struct launch){ launch->is_draw, LANES, LANES, .soft_faults = true };
	w.is_full = !launch->is_draw && (launch->threads | launch->workgroup) % LANES == 0;
	w.first_register = first_registers[pick(&w, ARRAY_SIZE(first_registers))];
	launch->register_halves = 2 * w.first_register + PROGRAM_HALVES;

	/* Some results are not stored, so that their registers are dead. */
	unsigned dropped = pick(&w, 2) ? pick(&w, 1 << FREE_REGISTERS) : 0;

	line(&w, "get_sr r15, sr=global_x");
	if (launch->is_draw)
		line(&w, "get_sr r14, sr=global_y\nimad r15, r14, %u, r15", PROGRAM_WIDTH);
	else if (pick(&w, 4) == 3)
		line(&w, "stack_adjust 64");
	for (unsigned r = 0; r < FREE_REGISTERS; r += 4) {
		line(&w, "iadd r12, r15, %u", 16 * r);
		line(&w, "device_load r%u, du0, r12, format=i32, mask=15, shift=2\nwait", r);
	}
	line(&w, "mov_imm16 r0l, 0");
	if (pick(&w, 4) == 3)
		write_loop(&w);
	write_statements(&w, MAX_LINES);

	line(&w, "imad r12, r15, %u, 0", FREE_REGISTERS);
	line(&w, "mov_imm32 r13, %u\niadd r12, r12, r13",
	     PROGRAM_WORDS - PROGRAM_THREADS * FREE_REGISTERS);
	for (unsigned r = 0; r < FREE_REGISTERS; r++)
		if (!(dropped >> r & 1))
			line(&w, "device_store r%u, du2, r12, format=i32, mask=1\niadd r12, r12, 1",
			     r);
	fclose(w.out);
	return text;
}
