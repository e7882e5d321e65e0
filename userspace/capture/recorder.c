// SPDX-License-Identifier: MIT
#include "capture/recorder.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "capture/reader.h"
#include "capture/wire.h"

#define READ_B (256 << 10)

struct peer {
	int fd;
	uint32_t process;
	VEC(uint8_t) in;
};

bool recorder_open(struct recorder *recorder, struct error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size_B = sizeof(address);
	int fd = recorder->listener =
		socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	/* With no name, Linux picks an abstract one, which leaves nothing to clean up. */
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address.sun_family)) != 0 ||
	    listen(fd, SOMAXCONN) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size_B) != 0)
		return error_set(error, ERROR_FAILED, "the recorder's socket: %m");
	snprintf(recorder->socket_name, sizeof(recorder->socket_name), "%.31s",
		 address.sun_path + 1);
	return true;
}

static void check(struct recorder *recorder, bool written)
{
	if (!written && !recorder->write_error)
		recorder->write_error = errno;
}

static void print_record(struct recorder *recorder, const struct capture_record *record,
			 const uint8_t *payload)
{
	struct uapi_call call;

	if (record->type == CAPTURE_IOCTL && capture_parse_call(record, payload, &call)) {
		uapi_print_call(recorder->printer, &recorder->handles, &call, 0);
	} else if (record->type == CAPTURE_EXIT) {
		uapi_handles_forget(&recorder->handles, record->process, UAPI_ALL_FILES);
	} else if (record->type == CAPTURE_PROCESS || record->type == CAPTURE_NOTE) {
		char *text = xasprintf("%.*s", (int)record->size, payload);

		capture_print_text(recorder->printer, record->type, record->process, text, true);
		free(text);
	}
}

static void take_record(struct recorder *recorder, const struct capture_record *record,
			const void *payload)
{
	struct capture_result result;

	recorder->ioctls += record->type == CAPTURE_IOCTL;
	if (!recorder->writer) {
		print_record(recorder, record, payload);
		return;
	}

	check(recorder, capture_write(recorder->writer, record, payload));
	if (record->type == CAPTURE_SUBMIT) {
		recorder->submits++;
		recorder->in_submit = true;
	} else if (record->type == CAPTURE_RESULT && record->size == sizeof(result)) {
		memcpy(&result, payload, sizeof(result));
		recorder->failed_submits += result.error && result.outcome != CAPTURE_REFUSED;
		recorder->unfinished_submits += result.outcome == CAPTURE_UNFINISHED;
		recorder->in_submit = false;
	} else {
		return;
	}
	check(recorder, capture_writer_flush(recorder->writer));
}

static void answer(const struct peer *peer, wire_answer value)
{
	send(peer->fd, &value, sizeof(value), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void take_message(struct recorder *recorder, struct peer *peer,
			 const struct capture_record *record, const void *payload)
{
	switch (record->type) {
	case WIRE_LOCK:
		recorder->holder = peer;
		answer(peer, recorder->submits + 1);
		break;
	case WIRE_UNLOCK:
		recorder->holder = NULL;
		break;
	case WIRE_SYNC:
		if (recorder->sync_fd >= 0)
			check(recorder, fdatasync(recorder->sync_fd) == 0 || errno == EINVAL);
		answer(peer, 0);
		break;
	default:
		take_record(recorder, record, payload);
	}
}

static void drop_peer(struct recorder *recorder, size_t index)
{
	const struct capture_result unseen = { .outcome = CAPTURE_UNFINISHED };
	struct peer *peer = recorder->peers.items[index];

	if (recorder->holder == peer && recorder->in_submit)
		take_record(
			recorder,
			&(struct capture_record){ CAPTURE_RESULT, sizeof(unseen), peer->process },
			&unseen);
	if (recorder->holder == peer)
		recorder->holder = NULL;
	take_record(recorder, &(struct capture_record){ CAPTURE_EXIT, 0, peer->process }, NULL);
	recorder->peers.items[index] = recorder->peers.items[--recorder->peers.count];
	close(peer->fd);
	vec_free(&peer->in);
	free(peer);
}

/* Gives what recv() did, or 0 for a peer that makes no sense. */
static ssize_t read_peer(struct recorder *recorder, struct peer *peer)
{
	uint8_t *in = vec_reserve(&peer->in, peer->in.count + READ_B);
	ssize_t read_B = recv(peer->fd, in + peer->in.count, READ_B, MSG_DONTWAIT);
	struct capture_record record;
	size_t at = 0;

	if (read_B <= 0)
		return read_B < 0 && errno == EAGAIN ? -1 : 0;
	for (peer->in.count += read_B; peer->in.count - at >= sizeof(record);) {
		memcpy(&record, in + at, sizeof(record));
		if (record.size > CAPTURE_MAX_RECORD_SIZE)
			return 0;
		if (peer->in.count - at - sizeof(record) < record.size)
			break;
		record.process = peer->process;
		take_message(recorder, peer, &record, in + at + sizeof(record));
		at += sizeof(record) + record.size;
	}
	peer->in.count -= at;
	memmove(in, in + at, peer->in.count);
	return read_B;
}

/* Anybody can reach an abstract socket. */
static void accept_peers(struct recorder *recorder)
{
	for (int fd; (fd = accept4(recorder->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
		struct ucred who = { .uid = -1 };
		socklen_t size_B = sizeof(who);

		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &who, &size_B);
		if (recorder->write_error || who.uid != geteuid()) {
			close(fd);
			continue;
		}

		struct peer *peer = *vec_push(&recorder->peers, xcalloc(1, sizeof(*peer)));

		*peer = (struct peer){ .fd = fd, .process = ++recorder->processes };
	}
}

static bool is_heard(const struct recorder *recorder, const struct peer *peer)
{
	return !recorder->holder || recorder->holder == peer;
}

bool recorder_serve(struct recorder *recorder, int other_fd, int timeout_ms)
{
	size_t count = recorder->peers.count;
	struct pollfd *fds = xcalloc(count + 2, sizeof(*fds));

	for (size_t i = 0; i < count; i++) {
		const struct peer *peer = recorder->peers.items[i];

		fds[i] = (struct pollfd){ is_heard(recorder, peer) ? peer->fd : -1, POLLIN, 0 };
	}
	fds[count] = (struct pollfd){ recorder->listener, POLLIN, 0 };
	fds[count + 1] = (struct pollfd){ other_fd, POLLIN, 0 };
	poll(fds, count + 2, timeout_ms);

	for (size_t i = count; i--;) {
		struct peer *peer = recorder->peers.items[i];

		if (fds[i].revents && is_heard(recorder, peer) && !read_peer(recorder, peer))
			drop_peer(recorder, i);
	}
	while (recorder->write_error && recorder->peers.count)
		drop_peer(recorder, 0);
	if (fds[count].revents)
		accept_peers(recorder);

	bool is_readable = fds[count + 1].revents;

	free(fds);
	return is_readable;
}

void recorder_close(struct recorder *recorder)
{
	accept_peers(recorder);
	close(recorder->listener);
	while (recorder->peers.count) {
		size_t i = 0;

		while (!is_heard(recorder, recorder->peers.items[i]))
			i++;

		/* A process that outlives the command can then send no more. */
		shutdown(recorder->peers.items[i]->fd, SHUT_RDWR);
		while (read_peer(recorder, recorder->peers.items[i]) > 0)
			;
		drop_peer(recorder, i);
	}
	if (recorder->writer)
		check(recorder, capture_writer_finish(recorder->writer));
	vec_free(&recorder->peers);
	uapi_handles_free(&recorder->handles);
}
