// SPDX-License-Identifier: MIT
/* Built under the name of one of Mesa's libraries. Every division here would trap on x86. */
#include <assert.h>
#include <stdint.h>

/* All is volatile, or the compiler would find a way not to divide. */
#define CHECK(type, dividend, divisor, quotient, remainder)                                        \
	do {                                                                                       \
		volatile type x = dividend, y = divisor, q = x / y, r = x % y;                     \
		assert(q == (quotient) && r == (remainder));                                       \
	} while (0)

#ifdef __x86_64__
/* Operands in memory are -1, so reading the wrong place gives the result for 0 instead. */
static int32_t table[256] = { [2] = -1, [200] = -1 };
static _Thread_local int32_t local[3] __attribute__((tls_model("initial-exec"))) = { 0, -1, 0 };

#define OVERFLOWS(code, ...)                                                                       \
	do {                                                                                       \
		int32_t low = INT32_MIN, high = -1;                                                \
		__asm__ volatile(code                                                              \
				 : "+a"(low), "+d"(high)                                           \
				 : __VA_ARGS__                                                     \
				 : "r12", "r13", "memory");                                        \
		assert(low == INT32_MIN && high == 0);                                             \
	} while (0)

#define NARROW(code, before, quotient, remainder)                                                  \
	do {                                                                                       \
		uint64_t low = before, high = 0x77770000;                                          \
		__asm__ volatile(code : "+a"(low), "+d"(high) : "c"(0xff00), "S"(0xff));           \
		assert(low == (quotient) && high == (remainder));                                  \
	} while (0)

static void check_encodings(void)
{
	OVERFLOWS("idivl (%2)", "c"(&table[2]));
	OVERFLOWS("idivl -8(%2)", "c"(&table[4]));
	OVERFLOWS("idivl 800(%2)", "c"(table));
	OVERFLOWS("idivl 4(%2,%3,4)", "c"(table), "S"(1L));
	OVERFLOWS("idivl 8(,%2,1)", "c"(table));
	OVERFLOWS("idivl %2", "m"(table[2]));
	OVERFLOWS("mov %2, %%r12; idivl (%%r12)", "c"(&table[2]));
	OVERFLOWS("mov %2, %%r13; mov $1, %%r12; idivl (%%r13,%%r12,8)", "c"(table));
	OVERFLOWS("mov %2, %%r13d; idivl %%r13d", "i"(-1));
	OVERFLOWS("sub %%fs:0, %2; idivl %%fs:(%2); add %%fs:0, %2", "c"(&local[1]));

	NARROW("divb %%cl", 0x55550009, 0x55550900, 0x77770000);
	NARROW("idivb %%ch", 0x5555ff80, 0x55550080, 0x77770000);
	NARROW("idivb %%sil", 0x5555ff80, 0x55550080, 0x77770000);
	NARROW("xor %%cx, %%cx; divw %%cx; mov $0xff00, %%cx", 0x55550009, 0x55550000, 0x77770009);
}
#else
static void check_encodings(void)
{
}
#endif

void divide(void);

void divide(void)
{
	CHECK(uint32_t, 0xfffffff0, 0, 0, 0xfffffff0);
	CHECK(uint64_t, UINT64_MAX - 1, 0, 0, UINT64_MAX - 1);
	CHECK(int32_t, -7, 0, 0, -7);
	CHECK(int64_t, -7, 0, 0, -7);
	CHECK(int32_t, INT32_MIN, 0, 0, INT32_MIN);
	CHECK(int32_t, INT32_MIN, -1, INT32_MIN, 0);
	CHECK(int64_t, INT64_MIN, -1, INT64_MIN, 0);
	check_encodings();
}
