// SPDX-License-Identifier: MIT
/* The connection to the recorder. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "capture/tracer/tracer.h"

#define FLUSH_B (128 << 10)
#define FIRST_FD 400 /* out of the way of the program's dup2(), and below the shim's */

static struct {
	int fd;
	ino_t inode;
	bool has_ended;
	VEC(uint8_t) out;
} connection = { .fd = -1 };

static bool is_ours(void)
{
	struct stat info;

	return connection.fd >= 0 && !real_fstat(connection.fd, &info) &&
	       info.st_ino == connection.inode && S_ISSOCK(info.st_mode);
}

void link_forget(void)
{
	if (is_ours())
		real_close(connection.fd);
	connection.fd = -1;
	connection.out.count = 0;
}

static void link_end(void)
{
	link_forget();
	connection.has_ended = true;
}

static bool connect_to_recorder(void)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), high;
	struct stat info;

	if (fd < 0)
		return false;
	if (!wire_connect(fd, tracer.socket_name)) {
		real_close(fd);
		return false;
	}
	if ((high = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_FD)) >= 0) {
		real_close(fd);
		fd = high;
	}
	real_fstat(fd, &info);
	connection.fd = fd;
	connection.inode = info.st_ino;
	return true;
}

static void send_text(uint32_t type, const char *text)
{
	size_t size_B = strlen(text);

	memcpy(link_record(type, size_B), text, size_B);
}

/* After a fork, or if the program has closed our descriptor, we start again as a new process. */
bool link_open(void)
{
	if (connection.has_ended || is_ours())
		return !connection.has_ended;

	link_forget();
	if (!connect_to_recorder()) {
		dprintf(STDERR_FILENO,
			"agxkit: %s is not traced: it cannot reach the recorder: %m\n",
			program_invocation_short_name);
		link_end();
		return false;
	}
	tracer.epoch++;
	send_text(WIRE_KEY, tracer.key);
	send_text(CAPTURE_PROCESS, program_invocation_short_name);
	return true;
}

void link_flush(void)
{
	for (size_t at = 0; at < connection.out.count && connection.fd >= 0;) {
		ssize_t sent = send(connection.fd, connection.out.items + at,
				    connection.out.count - at, MSG_NOSIGNAL);

		if (sent > 0)
			at += sent;
		else if (errno != EINTR)
			link_end();
	}
	connection.out.count = 0;
}

void *link_record(uint32_t type, size_t size_B)
{
	const struct capture_record record = { .type = type, .size = size_B };

	if (connection.out.count >= FLUSH_B)
		link_flush();

	size_t at = connection.out.count, end = at + sizeof(record) + size_B;

	vec_reserve(&connection.out, end);
	connection.out.count = end;
	return mempcpy(connection.out.items + at, &record, sizeof(record));
}

static void send_note(const char *format, va_list args) PRINTF_LIKE(1, 0);

static void send_note(const char *format, va_list args)
{
	char text[256];

	vsnprintf(text, sizeof(text), format, args);
	send_text(CAPTURE_NOTE, text);
}

void link_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	send_note(format, args);
	va_end(args);
}

void link_gap(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	send_note(format, args);
	va_end(args);
	link_record(CAPTURE_GAP, 0);
}

wire_answer link_ask(enum wire_type type)
{
	wire_answer answer = 0;

	link_record(type, 0);
	link_flush();
	while (connection.fd >= 0) {
		ssize_t read_B = recv(connection.fd, &answer, sizeof(answer), MSG_WAITALL);

		if (read_B == sizeof(answer))
			break;
		if (read_B >= 0 || errno != EINTR)
			link_end();
	}
	return answer;
}
