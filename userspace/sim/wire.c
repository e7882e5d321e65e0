// SPDX-License-Identifier: MIT
#include "sim/wire.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool connect_at(int fd, const char *name, enum wire_place place)
{
	struct sockaddr_un address;
	socklen_t size_B = wire_address(&address, name, place);
	int result;

	while ((result = connect(fd, (struct sockaddr *)&address, size_B)) != 0 && errno == EINTR)
		;
	return result == 0;
}

bool wire_connect(int fd, const char *name)
{
	return connect_at(fd, name, WIRE_ABSTRACT) || connect_at(fd, name, WIRE_FILE);
}

static void send_text(int fd, uint32_t type, const char *text)
{
	const struct capture_record record = { .type = type, .size = strlen(text) };

	send(fd, &record, sizeof(record), MSG_NOSIGNAL);
	send(fd, text, record.size, MSG_NOSIGNAL);
}

void wire_report_untraced(const char *name, const char *key, const char *program,
			  const char *obstacle)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	char note[512];

	snprintf(note, sizeof(note), "%.400s is not traced: it %s", program, obstacle);
	dprintf(STDERR_FILENO, "agxkit: %s\n", note);
	if (wire_connect(fd, name)) {
		send_text(fd, WIRE_KEY, key);
		send_text(fd, CAPTURE_PROCESS, basename(program));
		send_text(fd, CAPTURE_NOTE, note);
		send_text(fd, CAPTURE_GAP, "");
	}
	syscall(SYS_close, fd); /* past the tracer's own close() */
}

void wire_report_note(const char *note)
{
	const char *settings = getenv(WIRE_ENV);
	char name[32], key[WIRE_KEY_B + 1];
	unsigned records = 0, ignored;

	if (settings)
		sscanf(settings, WIRE_ENV_FORMAT, name, key, &records, &ignored, &ignored);
	if (!records)
		return;

	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (wire_connect(fd, name)) {
		send_text(fd, WIRE_KEY, key);
		send_text(fd, CAPTURE_NOTE, note);
	}
	syscall(SYS_close, fd);
}
