// SPDX-License-Identifier: MIT
/* Copies an ioctl's arguments out of the program, whose pointers may be bad. */
#include "capture/tracer/tracer.h"
#include "util/clock.h"
#include "util/peek.h"

bool program_read(void *to, uint64_t from, size_t size_B)
{
	return peek(to, (void *)(uintptr_t)from, size_B);
}

/* Stops at the terminator, after which the program's other data may lie, or nothing. */
static bool read_string(char *to, uint64_t from, size_t size_B)
{
	for (size_t i = 0; i < size_B && (!i || to[i - 1]); i++) {
		if (!program_read(&to[i], from + i, 1))
			return false;
	}
	return true;
}

/*
 * A request's size may be wrong too. The driver uses only the fields that it knows, and only in the
 * request's directions, so the rest stays zero.
 */
static bool read_argument(const struct traced_call *traced, const void *copy, unsigned direction)
{
	uint32_t request = traced->call.request;
	const struct uapi_ioctl *known = uapi_ioctl_find(request);

	if (known && known->is_direct)
		return memcpy((void *)copy, &traced->user_args, sizeof(traced->user_args));
	return !known || !(_IOC_DIR(request) & direction) ||
	       program_read((void *)copy, (uintptr_t)traced->user_args,
			    MIN(_IOC_SIZE(request), known->args->size_B));
}

/* Both copies are zero-extended to the size that we know. */
bool call_begin(struct traced_call *traced, int fd, uint32_t request, void *user_args)
{
	const struct uapi_ioctl *known = uapi_ioctl_find(request);
	size_t room_B = ALIGN_UP(MAX(_IOC_SIZE(request), known ? known->args->size_B : 1), 8);
	uint8_t *copies = xcalloc(2, room_B);

	*traced = (struct traced_call){
		.call = { .fd = fd,
			  .request = request,
			  .time_ns = clock_now_ns(),
			  .before = copies,
			  .after = copies + room_B },
		.user_args = user_args,
	};
	if (read_argument(traced, copies, _IOC_WRITE))
		return true;
	link_note("%s was given an argument that cannot be read", known->name);
	link_flush();
	free(copies);
	return false;
}

static void read_array(struct uapi_call *call, const struct uapi_struct *type,
		       const struct uapi_field *pointer)
{
	uint64_t size_B = uapi_array_size_B(type, pointer, call->before);

	if (!size_B || size_B > UAPI_MAX_ARRAY_B)
		return;

	void *bytes = xcalloc(1, size_B);
	uint64_t address = uapi_get(pointer, call->before);

	if (!(pointer->count ? program_read(bytes, address, size_B) :
			       read_string(bytes, address, size_B))) {
		free(bytes);
		return;
	}

	/* What the driver did not write is the program's, and stays out of the capture. */
	if (pointer->role != UAPI_IN)
		size_B = call->error ? 0 :
				       MIN(size_B, uapi_array_size_B(type, pointer, call->after));
	call->arrays[call->array_count++] = (struct uapi_array){ pointer->offset_B, size_B, bytes };
}

void call_end(const struct traced_file *file, struct traced_call *traced, int error)
{
	struct uapi_call *call = &traced->call;
	const struct uapi_ioctl *known = uapi_ioctl_find(call->request);

	call->error = error;
	read_argument(traced, call->after, _IOC_READ | _IOC_WRITE);
	if (!known)
		return;
	uapi_foreach(field, known->args) {
		if (uapi_is_pointer(field))
			read_array(call, known->args, field);
	}
	call_trim(file, call, known);
}

void call_send(const struct uapi_call *call)
{
	const struct capture_ioctl head = { call->file, call->fd, call->request, call->error,
					    call->time_ns };
	size_t args_B = _IOC_SIZE(call->request), size_B = sizeof(head) + 2 * args_B;

	for (unsigned i = 0; i < call->array_count; i++)
		size_B += sizeof(struct capture_array) + call->arrays[i].size_B;

	uint8_t *out = mempcpy(link_record(CAPTURE_IOCTL, size_B), &head, sizeof(head));

	if (args_B)
		out = mempcpy(mempcpy(out, call->before, args_B), call->after, args_B);
	for (const struct uapi_array *a = call->arrays; a < call->arrays + call->array_count; a++) {
		const struct capture_array array = { a->pointer_offset_B, a->size_B };

		out = mempcpy(mempcpy(out, &array, sizeof(array)), a->bytes, a->size_B);
	}
}

void call_free(struct traced_call *traced)
{
	for (unsigned i = 0; i < traced->call.array_count; i++)
		free((void *)traced->call.arrays[i].bytes);
	free((void *)traced->call.before);
}
