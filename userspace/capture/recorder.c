// SPDX-License-Identifier: MIT
#include "capture/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <sys/random.h>
#include <unistd.h>

#include "capture/reader.h"

#define READ_B (256 << 10)
#define NAME_B 16

struct peer {
	int fd;
	uint32_t process; /* 0 until it has given the key */
	VEC(uint8_t) in;
};

static bool random_text(char *text, size_t length)
{
	if (getentropy(text, length) != 0)
		return false;
	for (size_t i = 0; i < length; i++)
		text[i] = 'a' + (text[i] & 15);
	return true;
}

static int listen_at(const char *name, enum wire_place place)
{
	struct sockaddr_un address;
	socklen_t size_B = wire_address(&address, name, place);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	mode_t mask = umask(0);

	if (fd >= 0 &&
	    (bind(fd, (struct sockaddr *)&address, size_B) != 0 || listen(fd, SOMAXCONN) != 0)) {
		close(fd);
		fd = -1;
	}
	umask(mask);
	return fd;
}

static void stop_listening(const struct recorder *recorder)
{
	struct sockaddr_un address;

	wire_address(&address, recorder->socket_name, WIRE_FILE);
	if (recorder->listeners[WIRE_FILE] >= 0) {
		unlink(address.sun_path);
		close(recorder->listeners[WIRE_FILE]);
	}
	close(recorder->listeners[WIRE_ABSTRACT]);
}

bool recorder_open(struct recorder *recorder, struct error *error)
{
	if (!random_text(recorder->socket_name, NAME_B) ||
	    !random_text(recorder->key, WIRE_KEY_B) ||
	    (recorder->listeners[WIRE_ABSTRACT] = listen_at(recorder->socket_name, WIRE_ABSTRACT)) <
		    0)
		return error_set(error, ERROR_FAILED, "the recorder's socket: %m");

	/* Few programs need it, so a read-only /tmp is no error. */
	recorder->listeners[WIRE_FILE] = listen_at(recorder->socket_name, WIRE_FILE);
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

static void sync_file(struct recorder *recorder, int fd)
{
	if (recorder->syncs && fd >= 0)
		check(recorder, fdatasync(fd) == 0 || errno == EINVAL);
}

static void publish(struct recorder *recorder)
{
	if (!recorder->file->temporary)
		return;
	check(recorder, capture_writer_flush(recorder->writer));
	sync_file(recorder, recorder->file->fd);
	if (recorder->write_error)
		return;
	if (recorder->needs_submit)
		check(recorder, replacement_keep_old(recorder->file));
	if (!recorder->write_error)
		check(recorder, replacement_publish(recorder->file));

	char *target = xasprintf("%s", recorder->file->target);
	int folder = open(dirname(target), O_RDONLY | O_CLOEXEC);

	sync_file(recorder, folder);
	if (folder >= 0)
		close(folder);
	free(target);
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

	recorder->gaps += record->type == CAPTURE_GAP;
	check(recorder, capture_write(recorder->writer, record, payload));
	if (record->type == CAPTURE_SUBMIT ||
	    (record->type == CAPTURE_IOCTL && !recorder->needs_submit))
		publish(recorder);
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

static void take_failure(struct recorder *recorder, const void *payload)
{
	struct wire_failure failure;

	memcpy(&failure, payload, sizeof(failure));
	if (failure.submit)
		vec_push(&recorder->unread_failures, failure);
	else
		vec_push(&recorder->read_failures, failure.end_ns);
}

static void drop_read_failures(struct recorder *recorder)
{
	size_t kept = 0;

	failure_times_sort(&recorder->read_failures);
	vec_foreach(failure, &recorder->unread_failures) {
		if (!failure_times_have(&recorder->read_failures, failure->end_ns))
			recorder->unread_failures.items[kept++] = *failure;
	}
	recorder->unread_failures.count = kept;
	vec_free(&recorder->read_failures);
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
		if (recorder->writer)
			sync_file(recorder, recorder->file->fd);
		answer(peer, 0);
		break;
	case WIRE_FAILURE:
		if (record->size == sizeof(struct wire_failure))
			take_failure(recorder, payload);
		break;
	default:
		take_record(recorder, record, payload);
	}
}

/* `gap` says what is lost with it, or is NULL. */
static void drop_peer(struct recorder *recorder, size_t index, const char *gap)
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
	if (peer->process && gap) {
		take_record(recorder,
			    &(struct capture_record){ CAPTURE_NOTE, strlen(gap), peer->process },
			    gap);
		take_record(recorder, &(struct capture_record){ CAPTURE_GAP, 0, peer->process },
			    NULL);
	}
	if (peer->process) {
		take_record(recorder, &(struct capture_record){ CAPTURE_EXIT, 0, peer->process },
			    NULL);
		recorder->connected--;
	}
	recorder->peers.items[index] = recorder->peers.items[--recorder->peers.count];
	close(peer->fd);
	vec_free(&peer->in);
	free(peer);
}

static bool authenticate(struct recorder *recorder, struct peer *peer, const void *key)
{
	if (memcmp(key, recorder->key, WIRE_KEY_B) != 0)
		return false;
	peer->process = ++recorder->processes;
	recorder->connected++;
	return true;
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
		if (peer->process ? record.size > CAPTURE_MAX_RECORD_SIZE :
				    record.type != WIRE_KEY || record.size != WIRE_KEY_B)
			return 0;
		if (peer->in.count - at - sizeof(record) < record.size)
			break;
		record.process = peer->process;
		if (peer->process)
			take_message(recorder, peer, &record, in + at + sizeof(record));
		else if (!authenticate(recorder, peer, in + at + sizeof(record)))
			return 0;
		at += sizeof(record) + record.size;
	}
	peer->in.count -= at;
	memmove(in, in + at, peer->in.count);
	return read_B;
}

static void accept_peers(struct recorder *recorder, enum wire_place place)
{
	for (int fd; (fd = accept4(recorder->listeners[place], NULL, NULL, SOCK_CLOEXEC)) >= 0;)
		(*vec_push(&recorder->peers, xcalloc(1, sizeof(struct peer))))->fd = fd;
}

static bool may_receive_from(const struct recorder *recorder, const struct peer *peer)
{
	return !recorder->holder || recorder->holder == peer;
}

bool recorder_serve(struct recorder *recorder, int other_fd, int timeout_ms)
{
	size_t count = recorder->peers.count;
	struct pollfd *fds = xcalloc(count + 1 + WIRE_PLACES, sizeof(*fds));

	for (size_t i = 0; i < count; i++) {
		const struct peer *peer = recorder->peers.items[i];

		fds[i] = (struct pollfd){ may_receive_from(recorder, peer) ? peer->fd : -1, POLLIN,
					  0 };
	}
	fds[count] = (struct pollfd){ other_fd, POLLIN, 0 };
	for (size_t i = 0; i < WIRE_PLACES; i++)
		fds[count + 1 + i] = (struct pollfd){ recorder->listeners[i], POLLIN, 0 };
	poll(fds, count + 1 + WIRE_PLACES, timeout_ms);

	for (size_t i = count; i--;) {
		struct peer *peer = recorder->peers.items[i];

		if (fds[i].revents && may_receive_from(recorder, peer) &&
		    !read_peer(recorder, peer))
			drop_peer(recorder, i, NULL);
	}
	for (size_t i = 0; i < WIRE_PLACES; i++) {
		if (fds[count + 1 + i].revents)
			accept_peers(recorder, i);
	}
	while (recorder->write_error && recorder->peers.count)
		drop_peer(recorder, 0, NULL);

	bool is_readable = fds[count].revents;

	free(fds);
	return is_readable;
}

void recorder_close(struct recorder *recorder)
{
	for (size_t i = 0; i < WIRE_PLACES; i++)
		accept_peers(recorder, i);
	stop_listening(recorder);
	while (recorder->peers.count) {
		size_t i = 0;

		while (!may_receive_from(recorder, recorder->peers.items[i]))
			i++;

		struct peer *peer = recorder->peers.items[i];
		bool has_ended = poll(&(struct pollfd){ .fd = peer->fd }, 1, 0) > 0;

		/* A process that outlives the command can then send no more. */
		shutdown(peer->fd, SHUT_RDWR);
		while (read_peer(recorder, peer) > 0)
			;
		drop_peer(recorder, i,
			  has_ended ? NULL : "a process went on after the trace had ended");
	}
	if (recorder->writer)
		check(recorder, capture_writer_finish(recorder->writer));
	sync_file(recorder, recorder->file->fd);
	drop_read_failures(recorder);
	vec_free(&recorder->peers);
	uapi_handles_free(&recorder->handles);
}
