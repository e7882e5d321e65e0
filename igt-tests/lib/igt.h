/* SPDX-License-Identifier: MIT */
/*
 * The part of IGT's interface that the suite uses, for Debian's libigt, which has no headers, and
 * for our stand-in. In IGT's own tree, its igt.h takes the place of this one.
 */
#pragma once

#include <errno.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define IGT_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

enum igt_log_level {
	IGT_LOG_DEBUG,
	IGT_LOG_INFO,
};

#pragma GCC visibility push(default)

extern const char *__igt_test_description;
extern sigjmp_buf igt_subtest_jmpbuf;

int igt_subtest_init_parse_opts(int *argc, char **argv, const char *short_options,
				const void *long_options, const char *help, void *handler,
				void *handler_data);
_Noreturn void igt_exit(void);

bool __igt_fixture(void);
void __igt_fixture_complete(void);
bool __igt_run_subtest(const char *name, const char *file, int line);
void igt_success(void);
void __igt_subtest_group_save(int *outcome, int *described);
void __igt_subtest_group_restore(int outcome, int described);

IGT_PRINTF(1) void igt_describe_f(const char *format, ...);
IGT_PRINTF(3) void igt_log(const char *domain, enum igt_log_level level, const char *format, ...);

IGT_PRINTF(6)
_Noreturn void __igt_fail_assert(const char *domain, const char *file, int line,
				 const char *function, const char *check, const char *format, ...);
IGT_PRINTF(5)
_Noreturn void __igt_skip_check(const char *file, int line, const char *function, const char *check,
				const char *format, ...);

bool __igt_fork(void);
void igt_waitchildren(void);

#pragma GCC visibility pop

#define IGT_TEST_DESCRIPTION(text) const char *__igt_test_description = text

/* Written `int igt_main() { ... }`. */
#define igt_main()                                                                                 \
	main(int argc, char **argv);                                                               \
	static void igt_body(void);                                                                \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		igt_subtest_init_parse_opts(&argc, argv, NULL, NULL, NULL, NULL, NULL);            \
		igt_body();                                                                        \
		igt_exit();                                                                        \
	}                                                                                          \
	static void igt_body(void)

/* The library leaves a block that fails or skips by a long jump. So does igt_success(). */
#define IGT_ENTERED() (!sigsetjmp(igt_subtest_jmpbuf, true))

#define igt_fixture()                                                                              \
	for (volatile bool igt_pending = true; igt_pending && __igt_fixture() && IGT_ENTERED();    \
	     igt_pending = false, __igt_fixture_complete())

#define igt_subtest(name)                                                                          \
	for (; __igt_run_subtest(name, __FILE__, __LINE__) && IGT_ENTERED(); igt_success())

#define igt_subtest_group()                                                                        \
	for (int igt_saved[2] = { 0 },                                                             \
		 igt_open = (__igt_subtest_group_save(igt_saved, igt_saved + 1), 1);               \
	     igt_open; igt_open = 0, __igt_subtest_group_restore(igt_saved[0], igt_saved[1]))

#define igt_fork(child, count)                                                                     \
	for (int child = 0; child < (count); child++)                                              \
		for (; __igt_fork(); exit(EXIT_SUCCESS))

#define igt_describe(text) igt_describe_f("%s", text)
#define igt_info(...) igt_log(NULL, IGT_LOG_INFO, __VA_ARGS__)

#define IGT_FAIL(check, ...)                                                                       \
	__igt_fail_assert(NULL, __FILE__, __LINE__, __func__, check, __VA_ARGS__)
#define IGT_SKIP(check, ...) __igt_skip_check(__FILE__, __LINE__, __func__, check, __VA_ARGS__)

#define igt_assert(condition) ((condition) ? (void)0 : IGT_FAIL(#condition, NULL))
#define igt_assert_f(condition, ...) ((condition) ? (void)0 : IGT_FAIL(#condition, __VA_ARGS__))
#define igt_require(condition) ((condition) ? (void)0 : IGT_SKIP(#condition, NULL))
#define igt_require_f(condition, ...) ((condition) ? (void)0 : IGT_SKIP(#condition, __VA_ARGS__))

#define IGT_COMPARE(type, format, a, op, b, check)                                                 \
	({                                                                                         \
		type igt_a = (a), igt_b = (b);                                                     \
		if (!(igt_a op igt_b))                                                             \
			IGT_FAIL(check, "the values are " format " and " format "\n", igt_a,       \
				 igt_b);                                                           \
	})

#define igt_assert_eq(a, b) IGT_COMPARE(int, "%d", a, ==, b, #a " == " #b)
#define igt_assert_neq(a, b) IGT_COMPARE(int, "%d", a, !=, b, #a " != " #b)
#define igt_assert_eq_u32(a, b) IGT_COMPARE(uint32_t, "%#x", a, ==, b, #a " == " #b)
#define igt_assert_eq_u64(a, b) IGT_COMPARE(unsigned long long, "%#llx", a, ==, b, #a " == " #b)
#define igt_assert_lte_u64(a, b) IGT_COMPARE(unsigned long long, "%llu", a, <=, b, #a " <= " #b)
