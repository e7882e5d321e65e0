// SPDX-License-Identifier: MIT
/*
 * The libc functions that start a program, for the shim and the tracer. A child that is given a new
 * environment must not lose either. All of this may run after vfork(), so it allocates only on the
 * stack.
 */
#include "util/interpose.h"

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/preload.h"

#define PRELOAD "LD_PRELOAD="
#define SANITIZER "ASAN_OPTIONS="

static VEC(char *) settings; /* the variables that agxkit set */
static const char *library_path;

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

__attribute__((constructor)) static void keep_settings(void)
{
	Dl_info library;

	if (!getenv(this_library.variable) || !dladdr(&settings, &library))
		return;
	library_path = library.dli_fname;
	for (char **variable = environ; *variable; variable++) {
		for (const char *const *prefix = this_library.prefixes; *prefix; prefix++) {
			if (starts_with(*variable, *prefix))
				vec_push(&settings, xasprintf("%s", *variable));
		}
	}
}

static void before_exec(void)
{
	if (this_library.before_exec)
		this_library.before_exec();
}

static void check_program(const char *program, const char *obstacle)
{
	if (obstacle && library_path)
		this_library.note_unseen(*program ? program : "a program", obstacle);
}

struct environment {
	char *const *given;
	size_t count;
	const char *preload;
	bool has_settings, has_sanitizer_options;
};

static struct environment survey(char *const *given)
{
	struct environment environment = { given, .preload = "" };

	for (; given && *given; given++, environment.count++) {
		if (starts_with(*given, PRELOAD))
			environment.preload = *given + strlen(PRELOAD);
		environment.has_settings |= starts_with(*given, this_library.variable) &&
					    (*given)[strlen(this_library.variable)] == '=';
		environment.has_sanitizer_options |= starts_with(*given, SANITIZER);
	}
	return environment;
}

static size_t pointers_B(const struct environment *environment)
{
	return (environment->count + settings.count + 3) * sizeof(char *);
}

static size_t room_B(const struct environment *environment)
{
	return pointers_B(environment) + sizeof(PRELOAD ":") + strlen(environment->preload) +
	       strlen(library_path ?: "");
}

static char *const *restore(const struct environment *environment, char **room)
{
	if (!library_path)
		return environment->given;

	const char *others = environment->preload;
	bool has_library = strstr(others, this_library.name) || strstr(others, library_path);
	char **next = room, *preload = (char *)room + pointers_B(environment);

	if (has_library && environment->has_settings)
		return environment->given;

	for (size_t i = 0; i < environment->count; i++) {
		if (has_library || !starts_with(environment->given[i], PRELOAD))
			*next++ = environment->given[i];
	}
	if (!has_library) {
		sprintf(preload, PRELOAD "%s%s%s", this_library.goes_first ? library_path : others,
			*others ? ":" : "", this_library.goes_first ? others : library_path);
		*next++ = preload;
	}
	if (!environment->has_sanitizer_options)
		*next++ = SANITIZER PRELOAD_SANITIZER_OPTIONS;
	for (size_t i = 0; i < settings.count && !environment->has_settings; i++)
		*next++ = settings.items[i];
	*next = NULL;
	return room;
}

#define RESTORED(given)                                                                            \
	({                                                                                         \
		const struct environment environment = survey(given);                              \
		restore(&environment, alloca(room_B(&environment)));                               \
	})

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
	before_exec();
	check_program(path, preload_obstacle_at(AT_FDCWD, path));
	return NEXT(execve)(path, argv, RESTORED(envp));
}

EXPORT int execveat(int folder, const char *path, char *const argv[], char *const envp[], int flags)
{
	before_exec();
	check_program(path, preload_obstacle_at(folder, path));
	return NEXT(execveat)(folder, path, argv, RESTORED(envp), flags);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
	before_exec();
	check_program("", preload_obstacle_at(fd, ""));
	return NEXT(fexecve)(fd, argv, RESTORED(envp));
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	before_exec();
	check_program(file, preload_obstacle(file));
	return NEXT(execvpe)(file, argv, RESTORED(envp));
}

EXPORT int execv(const char *path, char *const argv[])
{
	return execve(path, argv, environ);
}

EXPORT int execvp(const char *file, char *const argv[])
{
	return execvpe(file, argv, environ);
}

/* execl() and its kin. For execle(), the environment follows the list's NULL. */
static int exec_list(__typeof__(execve) *exec, const char *file, const char *first, va_list rest,
		     bool has_environment)
{
	size_t count = 1;
	va_list again;

	va_copy(again, rest);
	while (va_arg(again, char *))
		count++;
	va_end(again);

	char *argv[count + 1];

	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(rest, char *);
	return exec(file, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(name, exec, has_environment)                                                     \
	EXPORT int name(const char *file, const char *first, ...)                                  \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, first);                                                             \
		int result = exec_list(exec, file, first, rest, has_environment);                  \
		va_end(rest);                                                                      \
		return result;                                                                     \
	}

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)

EXPORT int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
		       const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
	check_program(path, preload_obstacle_at(AT_FDCWD, path));
	return NEXT(posix_spawn)(child, path, actions, attributes, argv, RESTORED(envp));
}

EXPORT int posix_spawnp(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
			const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
	check_program(file, preload_obstacle(file));
	return NEXT(posix_spawnp)(child, file, actions, attributes, argv, RESTORED(envp));
}

/* These two take the environment from `environ`, which is swapped only if it has lost the library.
 */
#define WITH_ENVIRON_RESTORED(call)                                                                \
	({                                                                                         \
		char **own = environ, **restored = (char **)RESTORED(own);                         \
		if (restored != own)                                                               \
			environ = restored;                                                        \
		__auto_type result = call;                                                         \
		if (restored != own)                                                               \
			environ = own;                                                             \
		result;                                                                            \
	})

EXPORT int system(const char *command)
{
	return WITH_ENVIRON_RESTORED(NEXT(system)(command));
}

EXPORT FILE *popen(const char *command, const char *mode)
{
	return WITH_ENVIRON_RESTORED(NEXT(popen)(command, mode));
}
EXPORT_ALSO_AS(popen, _IO_popen);
