// SPDX-License-Identifier: MIT
#include "cli/common/resources.h"

#include <sys/mman.h>
#include <ucontext.h>

#include "util/alloc.h"
#include "util/limit.h"
#include "util/thread.h"

#define GUARD_B (1 << 20)

/* std::set_new_handler(), for glslang and SPIRV-Tools, which let std::bad_alloc abort. */
void *set_new_handler(void (*handler)(void)) __asm__("_ZSt15set_new_handlerPFvvE");

static struct {
	enum cli_status (*work)(int argc, char **argv);
	int argc;
	char **argv;
	enum cli_status status;
} call;

static void make_call(void)
{
	call.status = call.work(call.argc, call.argv);
}

/* Our limits on nesting assume the usual stack. This stays on the main thread, for its signals. */
static void make_call_on_a_full_stack(void)
{
	static ucontext_t caller, callee;
	char *stack = mmap(NULL, GUARD_B + THREAD_STACK_B, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

	if (stack == MAP_FAILED ||
	    mprotect(stack + GUARD_B, THREAD_STACK_B, PROT_READ | PROT_WRITE))
		out_of_memory();
	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = stack + GUARD_B, .ss_size = THREAD_STACK_B };
	callee.uc_link = &caller;
	makecontext(&callee, make_call, 0);
	swapcontext(&caller, &callee);
}

enum cli_status cli_run_within_limits(enum cli_status (*work)(int argc, char **argv), int argc,
				      char **argv)
{
	set_new_handler(out_of_memory);
	call.work = work;
	call.argc = argc;
	call.argv = argv;

	/* Under `ulimit -v`, the first stack may find no room to grow. */
	if (limit_get(RLIMIT_STACK) < THREAD_STACK_B || limit_get(RLIMIT_AS) != UINT64_MAX)
		make_call_on_a_full_stack();
	else
		make_call();
	return call.status;
}
