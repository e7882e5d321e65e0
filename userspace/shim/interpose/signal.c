// SPDX-License-Identifier: MIT
/* The libc functions that set a signal's handler. They hide ours, of SIGFPE and SIGSEGV. */
#include "util/interpose.h"

#include "shim/division.h"
#include "shim/hazard/views.h"

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	if (number == SIGSEGV)
		views_give_up_signal();
	return division_has_signal(number) ? division_set_action(action, old) :
					     NEXT(sigaction)(number, action, old);
}
EXPORT_ALSO_AS(sigaction, __sigaction);

static bool is_ours(int number)
{
	return number == SIGSEGV || division_has_signal(number);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, old;

	return sigaction(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
	return is_ours(number) ? set_handler(number, handler, SA_RESTART) :
				 NEXT(signal)(number, handler);
}
EXPORT_ALSO_AS(signal, bsd_signal);
EXPORT_ALSO_AS(signal, ssignal);

/* What signal() is in a program that is compiled as strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
	return is_ours(number) ? set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER)) :
				 NEXT(__sysv_signal)(number, handler);
}
EXPORT_ALSO_AS(__sysv_signal, sysv_signal);

/* Signal handlers and the children of vfork() call these, and must not be the first to look up. */
__attribute__((constructor)) static void look_up_early(void)
{
	struct sigaction action;

	sigaction(SIGFPE, NULL, &action);
	signal(0, SIG_DFL);
	__sysv_signal(0, SIG_DFL);
}
