// SPDX-License-Identifier: MIT
/* client LIBRARY STEP...: takes the steps in order. "load" must come before those that divide. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static void (*divide)(void);
static sigjmp_buf step;

static void on_signal(int number)
{
	siglongjmp(step, number);
}

static void *divide_on_thread(void *unused)
{
	divide();
	return unused;
}

static void take(const char *name, const char *path)
{
	volatile int zero = 0, seven = 7;
	struct sigaction action = { .sa_handler = on_signal };
	sigset_t all;
	pthread_t thread;

	sigfillset(&all);
	if (!strcmp(name, "load")) {
		void *library = dlopen(path, RTLD_NOW);

		(void)dlsym(library, "vk_icdGetInstanceProcAddr"); /* as the Vulkan loader does */
		divide = dlsym(library, "divide");
	} else if (!strcmp(name, "signal")) {
		signal(SIGFPE, on_signal);
	} else if (!strcmp(name, "iso")) { /* what signal() is under -std=c11 */
		__sysv_signal(SIGFPE, on_signal);
	} else if (!strcmp(name, "sigaction")) {
		sigaction(SIGFPE, &action, NULL);
	} else if (!strcmp(name, "ask")) {
		sigaction(SIGFPE, NULL, &action);
		puts(action.sa_handler == on_signal ? "mine" :
		     action.sa_handler == SIG_DFL   ? "default" :
						      "another");
	} else if (!strcmp(name, "block")) {
		sigprocmask(SIG_BLOCK, &all, NULL);
	} else if (!strcmp(name, "thread")) { /* as Mesa starts its own */
		pthread_sigmask(SIG_BLOCK, &all, NULL);
		pthread_create(&thread, NULL, divide_on_thread, NULL);
		pthread_join(thread, NULL);
	} else if (!strcmp(name, "raise")) {
		raise(SIGFPE);
	} else if (!strcmp(name, "own")) {
		printf("%d\n", seven / zero);
	} else {
		divide();
	}
}

int main(int argc, char **argv)
{
	for (volatile int i = 2; i < argc; i++) {
		if (sigsetjmp(step, 1))
			puts("caught FPE");
		else
			take(argv[i], argv[1]);
	}
	return 0;
}
