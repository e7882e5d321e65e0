// SPDX-License-Identifier: MIT
/*
 * An integer division traps on x86 if the divisor is 0, or if it is -1 and the dividend is the most
 * negative number. On arm64 neither does:
 *
 *     x / 0 = 0        x % 0 = x        MIN / -1 = MIN        MIN % -1 = 0
 *
 * A driver that only ever runs on arm64 can depend on that unnoticed. So when Mesa's code traps we
 * say where, put those results in the registers, and go on. Any other code keeps its trap, on which
 * a virtual machine or a test may rely.
 *
 * Test frameworks catch SIGFPE and Mesa's threads block it, so we also stand in for the functions
 * that do those things.
 */
#include "util/interpose.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/division.h"
#include "sim/mesa.h"

#define PLACES_TOLD 8

#define PREFIX_16_BIT 0x66
#define PREFIX_FS 0x64
#define OPCODE_8_BIT 0xf6
#define OPERATION_IDIV 7

enum rex {
	REX_B = BIT(0),
	REX_X = BIT(1),
	REX_W = BIT(3),
};

/* In the order of their encodings. */
static const int general_registers[] = {
	REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
	REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

static atomic_bool is_watching;
static struct sigaction programs_action; /* what it believes is installed */

struct division {
	unsigned bits;
	bool is_signed;
	uint64_t divisor;
	const uint8_t *end;
};

static uint64_t read_register(const greg_t *registers, unsigned number, bool is_extended)
{
	return registers[general_registers[number + 8 * is_extended]];
}

/* `*code` is just past the ModRM byte, and is left at the instruction's end. */
static uint64_t operand_address(const greg_t *registers, const uint8_t **code, unsigned modrm,
				enum rex rex)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	bool has_sib = base == 4;
	uint64_t address = 0;

	if (has_sib) {
		unsigned sib = *(*code)++, index = sib >> 3 & 7;

		if (index != 4 || rex & REX_X)
			address = read_register(registers, index, rex & REX_X) << (sib >> 6);
		base = sib & 7;
	}

	bool has_base = mode || base != 5;
	unsigned offset_B = mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0;
	uint64_t offset = 0;

	memcpy(&offset, *code, offset_B);
	*code += offset_B;
	if (offset_B)
		address += sign_extend(offset, 8 * offset_B);
	if (has_base)
		return address + read_register(registers, base, rex & REX_B);
	return has_sib ? address : address + (uintptr_t)*code;
}

/* The processor has told us that this is a DIV or an IDIV. */
static struct division decode(const greg_t *registers)
{
	const uint8_t *code = (const uint8_t *)registers[REG_RIP];
	struct division division = { .bits = 32 };
	uintptr_t segment = 0;
	unsigned rex = 0;

	for (; (*code & ~1) != OPCODE_8_BIT; code++) {
		rex = (*code & 0xf0) == 0x40 ? *code : 0;
		if (*code == PREFIX_16_BIT)
			division.bits = 16;
		if (*code == PREFIX_FS)
			segment = (uintptr_t)pthread_self();
	}
	division.bits = *code == OPCODE_8_BIT ? 8 : rex & REX_W ? 64 : division.bits;

	unsigned modrm = code[1], number = modrm & 7;

	code += 2;
	if (modrm >> 6 != 3)
		memcpy(&division.divisor,
		       (void *)(segment + operand_address(registers, &code, modrm, rex)),
		       division.bits / 8);
	else if (division.bits == 8 && !rex && number >= 4) /* AH, CH, DH or BH */
		division.divisor = read_register(registers, number - 4, false) >> 8;
	else
		division.divisor = read_register(registers, number, rex & REX_B);
	division.divisor &= BIT_MASK(division.bits);
	division.is_signed = (modrm >> 3 & 7) == OPERATION_IDIV;
	division.end = code;
	return division;
}

/* A result of 32 bits clears the rest of its register, and a narrower one keeps it. */
static void write_result(greg_t *to, uint64_t value, unsigned bits)
{
	*to = (bits < 32 ? *to & ~BIT_MASK(bits) : 0) | (value & BIT_MASK(bits));
}

static void finish(greg_t *registers, const struct division *division)
{
	uint64_t dividend = registers[REG_RAX] & BIT_MASK(division->bits);
	uint64_t quotient = division->divisor ? dividend : 0, remainder = dividend - quotient;

	if (division->bits == 8) {
		write_result(&registers[REG_RAX], remainder << 8 | quotient, 16);
	} else {
		write_result(&registers[REG_RAX], quotient, division->bits);
		write_result(&registers[REG_RDX], remainder, division->bits);
	}
	registers[REG_RIP] = (greg_t)division->end;
}

static bool is_news(void *place)
{
	static void *_Atomic told[PLACES_TOLD];

	for (size_t i = 0; i < PLACES_TOLD; i++) {
		void *old = NULL;

		if (atomic_compare_exchange_strong(&told[i], &old, place) || old == place)
			return !old;
	}
	return false;
}

static void tell(void *place, const Dl_info *library, const char *what, const char *outcome)
{
	char text[1024];
	int length = snprintf(text, sizeof(text), "agxkit: %.64s: %s at %.768s+%#tx; %s\n",
			      program_invocation_short_name, what, library->dli_fname,
			      (char *)place - (char *)library->dli_fbase, outcome);

	if (is_news(place))
		(void)!write(STDERR_FILENO, text, length);
}

/* Gives whether the program can go on. */
static bool handle_division(greg_t *registers)
{
	void *place = (void *)registers[REG_RIP];
	struct division division = decode(registers);
	bool is_by_minus_one = division.is_signed && division.divisor == BIT_MASK(division.bits);
	const char *what =
		division.divisor ? "an integer division overflows" : "an integer division by zero";
	Dl_info library;

	/* Only assembly code has a dividend of twice the divisor's width, to overflow otherwise. */
	if (!dladdr(place, &library) || (division.divisor && !is_by_minus_one))
		return false;
	if (mesa_part_of(library.dli_fname) == MESA_NO_PART) {
		tell(place, &library, what, "it traps on x86, and would not on a Mac");
		return false;
	}
	tell(place, &library, what, "Mesa goes on with arm64's result, as on a Mac");
	finish(registers, &division);
	return true;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	const struct sigaction action = programs_action;
	int saved_errno = errno;
	bool is_handled = info->si_code == FPE_INTDIV &&
			  handle_division(((ucontext_t *)context)->uc_mcontext.gregs);
	bool was_sent = info->si_code <= 0;

	errno = saved_errno;
	if (is_handled || (action.sa_handler == SIG_IGN && was_sent))
		return;
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
		/* A trap comes again by itself, so a core dump shows its place. */
		NEXT(sigaction)(number, &action, NULL);
		if (was_sent)
			raise(number);
		return;
	}
	if (action.sa_flags & SA_RESETHAND)
		programs_action.sa_handler = SIG_DFL;
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(number, info, context);
	else
		action.sa_handler(number);
}

/* With the program's mask and flags, since its handler runs inside ours. */
static int install(void)
{
	struct sigaction ours = programs_action;

	ours.sa_sigaction = on_signal;
	ours.sa_flags = (ours.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
	return NEXT(sigaction)(SIGFPE, &ours, NULL);
}

void division_watch(void)
{
	sigset_t signals;

	if (!atomic_exchange(&is_watching, true)) {
		NEXT(sigaction)(SIGFPE, NULL, &programs_action);
		install();
	}
	sigemptyset(&signals);
	sigaddset(&signals, SIGFPE);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

bool division_has_signal(int number)
{
	return number == SIGFPE && is_watching;
}

int division_set_action(const struct sigaction *action, struct sigaction *old)
{
	const struct sigaction before = programs_action;

	if (action)
		programs_action = *action;
	if (old)
		*old = before;
	return install();
}

/* A trap that is blocked kills the process. */
static const sigset_t *without_sigfpe(int how, const sigset_t *signals, sigset_t *room)
{
	if (!is_watching || !signals || how == SIG_UNBLOCK)
		return signals;
	*room = *signals;
	sigdelset(room, SIGFPE);
	return room;
}

EXPORT int pthread_sigmask(int how, const sigset_t *signals, sigset_t *old)
{
	return NEXT(pthread_sigmask)(how, without_sigfpe(how, signals, &(sigset_t){ 0 }), old);
}

EXPORT int sigprocmask(int how, const sigset_t *signals, sigset_t *old)
{
	return NEXT(sigprocmask)(how, without_sigfpe(how, signals, &(sigset_t){ 0 }), old);
}

/* Signal handlers and the children of vfork() call these, and must not be the first to look up. */
__attribute__((constructor)) static void look_up_early(void)
{
	pthread_sigmask(SIG_BLOCK, NULL, NULL);
	sigprocmask(SIG_BLOCK, NULL, NULL);
}
