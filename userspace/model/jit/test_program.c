// SPDX-License-Identifier: MIT
/*
 * Arithmetic comes from random bits that decode, so it has every modifier and kind of operand, and
 * new instructions need no work here. Control flow is nested as a compiler would nest it, with a
 * few jumps that no compiler would make.
 *
 * Arithmetic may write r0h to r11. r12 is an index, r13 and r14 count loops, and r15 is the thread.
 */
#include "model/jit/test_program.h"

#include "model/core/program.h"
#include "util/alloc.h"

#define FREE_HALVES 24
#define FREE_REGISTERS (FREE_HALVES / 2)
#define MAX_DEPTH 5
#define MAX_LOOPS 2
#define MAX_LINES 300

struct writer {
	struct choices *choices;
	struct rig *rig;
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

uint32_t random_word(uint64_t bits)
{
	static const uint32_t edges[] = {
		0,          1,          2,          31,         32,         0x00007fff, 0x0000ffff,
		0x00003c00, 0x00007c00, 0x7e017bff, 0x007fffff, 0x00800000, 0x00800001, 0x00ffffff,
		0x33800000, 0x387fe000, 0x3f000000, 0x3f7fffff, 0x3f800000, 0x40000000, 0x477ff000,
		0x4f000000, 0x4f800000, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff,
	};

	if (bits % 4 == 0)
		return bits >> 32;
	if (bits % 4 == 1)
		return float_bits((int16_t)(bits >> 32) / 1024.0f);
	return edges[(bits >> 8) % ARRAY_SIZE(edges)] ^ (bits & 4) << 29;
}

#define pick(w, count) choose((w)->choices, count)

static PRINTF_LIKE(2, 3) void line(struct writer *w, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(w->out, format, args);
	va_end(args);
	fputc('\n', w->out);
	w->lines++;
}

/* An encoding of each instruction, or zeros if random bits gave none. */
static const uint8_t *sample_of(enum isa_op op)
{
	static uint8_t samples[ISA_OP_COUNT][ISA_MAX_SIZE_B];
	static bool has_samples;

	for (uint64_t seed = 1, n = 0; !has_samples; has_samples = ++n == 100000) {
		uint64_t bytes[2] = { test_random(&seed), test_random(&seed) };
		struct isa_instr isa;

		/* Most encodings have many bits that must be zero. */
		for (unsigned i = 0; i < 1 + n % 4; i++) {
			bytes[0] &= test_random(&seed) | UINT8_MAX;
			bytes[1] &= test_random(&seed);
		}
		if (isa_decode(bytes, ISA_MAX_SIZE_B, &isa))
			memcpy(samples[isa.op], bytes, ISA_MAX_SIZE_B);
	}
	return samples[op];
}

static void move_into_range(struct isa_operand *operand, unsigned halves)
{
	if (operand->file == ISA_REG || operand->file == ISA_UNIFORM)
		operand->value %= operand->file == ISA_REG ? halves : PROGRAM_UNIFORMS - 4;
	operand->cache = operand->discard = false;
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

	memcpy(bytes, sample_of(op), sizeof(bytes));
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
	return is_allowed(isa);
}

static void write_arithmetic(struct writer *w)
{
	static const enum isa_op common[] = { ISA_OP_FADD,    ISA_OP_FMUL,    ISA_OP_FFMA,
					      ISA_OP_FCMPSEL, ISA_OP_CONVERT, ISA_OP_IADD };
	unsigned kind = pick(w, 16);
	enum isa_op op =
		kind < 6  ? common[kind] :
		kind < 15 ? pick(w, ISA_OP_FCMPSEL + 1) :
			    ISA_OP_ICMP_BALLOT + pick(w, ISA_OP_SCAN - ISA_OP_ICMP_BALLOT + 1);
	char text[ISA_MAX_TEXT];
	struct isa_instr isa;

	if (!random_instruction(w, op, &isa))
		return;

	size_t used_B = w->rig->used_B;

	if (rig_compute(w->rig, isa_print(&isa, text), 1, 1) || pick(w, 256) == 255)
		line(w, "%s", text);
	w->rig->used_B = used_B;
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
	static const char *const formats[] = { "i8", "i16", "i32", "i32", "unorm8" };
	const char *format = formats[pick(w, ARRAY_SIZE(formats))];
	unsigned data = 1 + pick(w, FREE_REGISTERS - 4), mask = 1 + pick(w, 15), kind = pick(w, 8);

	/* One index in many is anything, and so faults. */
	unsigned width = pick(w, 64) == 63 ? 31 : 9;

	line(w, "bfeil r12, 0, r%u, 0, width=%u", pick(w, 2) ? 15 : any_register(w), width);
	if (kind < 2)
		line(w, "device_load r%u, du0, r12, format=%s, mask=%u\nwait", data, format, mask);
	else if (kind < 5)
		line(w, "device_store r%u, du2, r12, format=%s, mask=%u, shift=2", data, format,
		     mask);
	else if (kind == 5)
		line(w, "local_load r%u, r12l, 0, format=i32, mask=%u", data, mask);
	else if (kind == 6)
		line(w, "local_store r%u, r12l, 0, format=i32, mask=%u", data, mask);
	else
		line(w, "barrier");
}

static void write_branch(struct writer *w, enum isa_op on_ints, enum isa_op on_floats)
{
	struct isa_instr isa;
	char text[ISA_MAX_TEXT];

	if (pick(w, 2) && random_instruction(w, pick(w, 2) ? on_ints : on_floats, &isa)) {
		isa.nest = 1;
		line(w, "%s", isa_print(&isa, text));
	} else {
		line(w, "%s r15, %u, icond=ult, nest=1", isa_op_name(on_ints), pick(w, 128));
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
	write_branch(w, ISA_OP_IF_ICMP, ISA_OP_IF_FCMP);
	write_arm(w);
	if (pick(w, 2)) {
		write_branch(w, ISA_OP_ELSE_ICMP, ISA_OP_ELSE_FCMP);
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
	line(w, "if_icmp r0l, r0l, icond=eq, nest=2\nl%u:", label);
	write_statements(w, pick(w, 12));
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

static void write_statements(struct writer *w, unsigned count)
{
	for (; count && w->lines < MAX_LINES && w->choices->next < w->choices->end; count--) {
		unsigned kind = pick(w, 32);

		if (kind < 20 || (kind > 26 && w->depth >= MAX_DEPTH))
			write_arithmetic(w);
		else if (kind < 24)
			write_source(w);
		else if (kind < 27)
			write_access(w);
		else if (kind < 30)
			write_if(w);
		else if (kind == 30 && w->loops < MAX_LOOPS)
			write_loop(w);
		else
			write_jump(w);
	}
}

char *random_program(struct choices *choices, struct rig *rig)
{
	char *text;
	struct writer w = { choices, rig, .out = open_memstream(&text, &(size_t){ 0 }) };

	/* Some results are not stored, so that their registers are dead. */
	unsigned dropped = pick(&w, 2) ? pick(&w, 1 << FREE_REGISTERS) : 0;

	line(&w, "get_sr r15, sr=global_x");
	for (unsigned r = 0; r < FREE_REGISTERS; r += 4) {
		line(&w, "iadd r12, r15, %u", 16 * r);
		line(&w, "device_load r%u, du0, r12, format=i32, mask=15, shift=2\nwait", r);
	}
	line(&w, "mov_imm16 r0l, 0");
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
