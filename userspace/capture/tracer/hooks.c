// SPDX-License-Identifier: MIT
/* The libc functions that the tracer stands in front of. */
#include "util/interpose.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/tracer/tracer.h"
#include "util/dirty_ioctl.h"
#include "util/preload.h"

struct tracer tracer;

/* The tracer goes in front of the shim. */
static void note_unseen(const char *program, const char *obstacle)
{
	wire_report_untraced(tracer.socket_name, tracer.key, program, obstacle);
}

const struct preload this_library = {
	.name = "libagxkit-trace",
	.variable = WIRE_ENV,
	.prefixes = (const char *const[]){ WIRE_ENV "=", "ASAHI_MESA_DEBUG=", NULL },
	.goes_first = true,
	.note_unseen = note_unseen,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner; /* a vfork() child shares our memory, and must leave it alone */
static _Thread_local bool inside;
static _Thread_local int cancel_state;

int real_ioctl(int fd, uint32_t request, void *args)
{
	return NEXT(ioctl)(fd, request, args) < 0 ? errno : 0;
}

int real_close(int fd)
{
	return NEXT(close)(fd) < 0 ? errno : 0;
}

int real_fstat(int fd, struct stat *info)
{
	return syscall(SYS_fstat, fd, info) < 0 ? errno : 0;
}

static void enter(void)
{
	inside = true;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&lock);
}

static void leave(void)
{
	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(cancel_state, NULL);
	inside = false;
}

static void before_fork(void)
{
	enter();
	files_share();
}

static void after_fork_in_child(void)
{
	owner = getpid();
	link_forget();
	submits_forget();
	leave();
}

/* Before the program can clear its environment. */
__attribute__((constructor)) static void read_environment(void)
{
	const char *settings = getenv(WIRE_ENV);

	if (settings)
		sscanf(settings, WIRE_ENV_FORMAT, tracer.socket_name, tracer.key, &tracer.records,
		       &tracer.syncs, &tracer.wait_ms);
}

/* Not in the constructor: registered after the shim's handlers, ours take their lock first. */
static void start(void)
{
	if (!*tracer.socket_name)
		read_environment();
	owner = getpid();
	pthread_atfork(before_fork, leave, after_fork_in_child);
}

static void finish_call(struct traced_file *file, struct traced_call *traced, int error)
{
	call_end(file, traced, error);
	call_send(&traced->call);
	submits_note_call(&traced->call);
	if (file)
		objects_update(file, &traced->call);
}

/* Called and returns with the lock held. Gives the errno. */
static int trace_call(struct traced_file *file, struct traced_call *traced)
{
	const struct uapi_call *call = &traced->call;
	const struct uapi_ioctl *known = uapi_ioctl_find(call->request);
	int error;

	traced->call.file = file ? file->number : 0;
	if (known && known->request == DRM_IOCTL_ASAHI_SUBMIT && tracer.records)
		return submit_record(file, traced);
	if (known && known->request == DRM_IOCTL_ASAHI_GEM_CREATE && tracer.records &&
	    file->backend == CAPTURE_MODEL)
		tracer.can_watch = watch_start(call->fd, false);

	if (known && known->may_block) {
		leave();
		error = real_ioctl(call->fd, call->request, traced->user_args);
		enter();
		file = file ? files_find(call->fd) : NULL; /* another thread may have closed it */
	} else {
		error = real_ioctl(call->fd, call->request, traced->user_args);
	}
	finish_call(file, traced, error);
	return error;
}

static bool is_wanted(uint32_t request)
{
	if (_IOC_TYPE(request) == DRM_IOCTL_BASE)
		return true;

	/* Other drivers share the letters of sync files and dma-bufs. */
	const struct uapi_ioctl *known = uapi_ioctl_find(request);

	return known && known->request == request;
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct traced_call traced;
	va_list rest;

	va_start(rest, request);

	void *args = va_arg(rest, void *);

	va_end(rest);
	if (inside || !is_wanted(request))
		return NEXT(ioctl)(fd, request, args);

	/* The shim answers one asker, and a traced `agxkit replay` would be a second. */
	if ((uint32_t)request == DIRTY_IOCTL && tracer.records)
		return libc_result(-EBUSY);

	int saved_errno = errno;
	bool is_drm = _IOC_TYPE(request) == DRM_IOCTL_BASE;

	pthread_once(&once, start);
	enter();

	struct traced_file *file = is_drm && *tracer.socket_name ? files_find(fd) : NULL;

	if (!(is_drm ? file != NULL : tracer.epoch) || !link_open() ||
	    !call_begin(&traced, fd, request, args)) {
		leave();
		errno = saved_errno;
		return NEXT(ioctl)(fd, request, args);
	}

	int error = trace_call(file, &traced);

	call_free(&traced);
	submits_check_unfinished();
	if (tracer.records)
		link_flush();
	else
		link_ask(WIRE_SYNC);
	leave();
	errno = saved_errno;
	return libc_result(-error);
}

/* Afterwards it would be too late to ask which other descriptors are of the same file. */
static void before_closing(unsigned first, unsigned last)
{
	if (inside || (first == last && !files_know(first)) || getpid() != owner)
		return;

	int saved_errno = errno;

	enter();
	files_close(first, last);
	leave();
	errno = saved_errno;
}

EXPORT int close(int fd)
{
	before_closing(fd, fd);
	return NEXT(close)(fd);
}
EXPORT_ALSO_AS(close, __close);

EXPORT int fclose(FILE *stream)
{
	int saved_errno = errno, fd = fileno(stream);

	errno = saved_errno;
	before_closing(fd, fd);
	return NEXT(fclose)(stream);
}
EXPORT_ALSO_AS(fclose, _IO_fclose);

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
	if (!(flags & ~CLOSE_RANGE_UNSHARE))
		before_closing(first, last);
	return NEXT(close_range)(first, last, flags);
}

EXPORT void closefrom(int first)
{
	before_closing(MAX(first, 0), INT_MAX);
	NEXT(closefrom)(first);
}

static void before_replacing(int fd, int by)
{
	if (files_know(fd) && fd != by && fcntl(by, F_GETFD) >= 0)
		before_closing(fd, fd);
}

EXPORT int dup2(int from, int to)
{
	before_replacing(to, from);
	return NEXT(dup2)(from, to);
}
EXPORT_ALSO_AS(dup2, __dup2);

EXPORT int dup3(int from, int to, int flags)
{
	before_replacing(to, from);
	return NEXT(dup3)(from, to, flags);
}
