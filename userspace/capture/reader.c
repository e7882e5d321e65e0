// SPDX-License-Identifier: MIT
#include "capture/reader.h"

#include <inttypes.h>

#define MAX_STAMPS 1024

/* In a file from before CAPTURE_GAP, only this note tells of missing work. */
#define LEFT_OUT_NOTE "a submit is left out"

/* A record adds a page at the most, so this much memory outlasts so many of them. */
#define RECORDS_BETWEEN_CHECKS 256
#define SPARE_MEMORY_B ((size_t)2 * RECORDS_BETWEEN_CHECKS * CAPTURE_PAGE_SIZE)

bool capture_open(struct capture_reader *reader, FILE *file, const char *name,
		  const struct memory_mirror *mirror, struct error *error)
{
	struct capture_header *header = &reader->header;

	*reader = (struct capture_reader){ .name = name, .input = input_create(file) };
	memory_init(&reader->memory, mirror);

	bool is_read = input_read(reader->input, header, sizeof(*header));

	if (input_damage(reader->input))
		return error_set(error, ERROR_INPUT, "%s: %s", name, input_damage(reader->input));
	if (!is_read || memcmp(header->magic, CAPTURE_MAGIC, sizeof(header->magic)) != 0)
		return error_set(
			error, ERROR_INPUT, "%s: %s", name,
			!input_position_B(reader->input) ?
				"there is nothing in it" :
				"not a capture from `agxkit trace`, nor a core dump from vagx");
	if (header->version != CAPTURE_VERSION)
		return error_set(error, ERROR_INPUT,
				 "%s: its format is version %u, and this agxkit reads version %d",
				 name, header->version, CAPTURE_VERSION);
	return true;
}

void capture_close(struct capture_reader *reader)
{
	memory_free(&reader->memory);
	input_destroy(reader->input);
	vec_free(&reader->payload);
	vec_free(&reader->call_payload);
	vec_free(&reader->submit.commands);
	vec_free(&reader->submit.stamps);
}

bool capture_parse_call(const struct capture_record *record, const uint8_t *payload,
			struct uapi_call *call)
{
	struct capture_ioctl head;
	struct capture_array array;

	if (record->size < sizeof(head))
		return false;
	memcpy(&head, payload, sizeof(head));

	size_t args_B = _IOC_SIZE(head.request), at_B = sizeof(head) + 2 * args_B;

	if (record->size < at_B)
		return false;
	*call = (struct uapi_call){ .process = record->process,
				    .file = head.file,
				    .fd = head.fd,
				    .request = head.request,
				    .error = head.error,
				    .time_ns = head.time_ns,
				    .before = payload + sizeof(head),
				    .after = payload + sizeof(head) + args_B };

	while (record->size - at_B >= sizeof(array) && call->array_count < UAPI_MAX_ARRAYS) {
		memcpy(&array, payload + at_B, sizeof(array));
		at_B += sizeof(array);
		if (array.size > record->size - at_B)
			return false;
		call->arrays[call->array_count++] =
			(struct uapi_array){ array.pointer_offset, array.size, payload + at_B };
		at_B += array.size;
	}
	return at_B == record->size;
}

static size_t least_size_B(uint32_t type)
{
	static const size_t sizes_B[] = {
		[CAPTURE_DEVICE] = offsetof(struct capture_device, params),
		[CAPTURE_VM] = sizeof(struct capture_vm),
		[CAPTURE_VM_FREE] = sizeof(uint32_t),
		[CAPTURE_BUFFER] = sizeof(struct capture_buffer),
		[CAPTURE_BUFFER_FREE] = sizeof(uint32_t),
		[CAPTURE_MAP] = sizeof(struct capture_map),
		[CAPTURE_PAGE] = sizeof(struct capture_page),
		[CAPTURE_SUBMIT] = sizeof(struct capture_submit),
		[CAPTURE_TIMESTAMP] = sizeof(struct capture_timestamp),
		[CAPTURE_RESULT] = sizeof(struct capture_result),
	};

	return type < ARRAY_SIZE(sizes_B) ? sizes_B[type] : 0;
}

/* Under a limit on the process, a capture can be too large although the machine could hold it. */
static bool has_spare_memory(void)
{
	void *volatile spare = malloc(SPARE_MEMORY_B);
	bool has_it = spare;

	free(spare);
	return has_it;
}

/* Where the file ends too soon, this gives CAPTURE_END. The payload is followed by a NUL. */
static bool read_record(struct capture_reader *reader, struct error *error)
{
	struct capture_record *record = &reader->record;

	if (record->type == CAPTURE_END)
		return true;
	reader->record_at_B = input_position_B(reader->input);
	if (++reader->records % RECORDS_BETWEEN_CHECKS == 0 && !has_spare_memory())
		return error_set(error, ERROR_INPUT,
				 "it needs more memory than this process may have");

	bool is_whole = input_read(reader->input, record, sizeof(*record));

	if (is_whole &&
	    (record->size > CAPTURE_MAX_RECORD_SIZE || record->size < least_size_B(record->type)))
		return error_set(error, ERROR_INPUT, "a record of type %u cannot have %u bytes",
				 record->type, record->size);
	if (is_whole) {
		vec_reserve(&reader->payload, record->size + 1)[record->size] = '\0';
		is_whole = input_read(reader->input, reader->payload.items, record->size);
	}

	if (is_whole && record->type == CAPTURE_END)
		is_whole = input_end(reader->input);
	if (input_damage(reader->input)) {
		record->type = 0;
		return error_set(error, ERROR_INPUT, "the file is damaged: %s",
				 input_damage(reader->input));
	}
	if (!is_whole) {
		reader->is_cut_short = true;
		*record = (struct capture_record){ .type = CAPTURE_END };
	}
	return true;
}

static bool take_call(struct capture_reader *reader, struct error *error)
{
	size_t size_B = reader->record.size;

	memcpy(vec_reserve(&reader->call_payload, size_B + 1), reader->payload.items, size_B);
	return capture_parse_call(&reader->record, reader->call_payload.items, &reader->call) ||
	       error_set(error, ERROR_INPUT, "an ioctl's sizes do not add up");
}

static bool take_stamp(struct capture_reader *reader, struct error *error)
{
	const struct capture_timestamp *stamp = (void *)reader->payload.items;
	const struct memory_buffer *buffer = memory_find_buffer(
		&reader->memory, (struct memory_id){ reader->record.process, stamp->buffer },
		error);

	if (reader->submit.stamps.count == MAX_STAMPS)
		return error_set(error, ERROR_INPUT, "a submit has over %d timestamps", MAX_STAMPS);
	if (buffer)
		vec_push(&reader->submit.stamps, (struct submit_stamp){ buffer, stamp->offset });
	return buffer;
}

static bool take_result(struct capture_reader *reader, struct error *error)
{
	struct capture_result *result = &reader->submit.result;

	memcpy(result, reader->payload.items, sizeof(*result));
	return result->outcome <= CAPTURE_OVERLAPPED ||
	       error_set(error, ERROR_INPUT, "a submit cannot have outcome %u", result->outcome);
}

/* A submit whose result is cut off or damaged is the likeliest to be wanted, and is given too. */
static bool take_submit(struct capture_reader *reader, struct capture_event *event,
			struct error *error)
{
	const struct capture_submit *head = (void *)reader->payload.items;
	struct submit *submit = &reader->submit;
	size_t size_B = reader->record.size - sizeof(*head);

	submit->vm = memory_find_vm(&reader->memory, (struct memory_id){ event->process, head->vm },
				    error);
	submit->number++;
	submit->usc_exec_base = head->usc_exec_base;
	submit->commands.count = size_B;
	submit->stamps.count = 0;
	submit->result = (struct capture_result){ .outcome = CAPTURE_UNFINISHED };
	memcpy(vec_reserve(&submit->commands, size_B + 1), head + 1, size_B);
	event->submit = submit;

	for (bool ok = submit->vm; ok && read_record(reader, error);) {
		const struct capture_record *record = &reader->record;

		if (record->type == CAPTURE_RESULT)
			return take_result(reader, error);
		if (reader->is_cut_short)
			return true;

		if (record->type == CAPTURE_PAGE) {
			ok = memory_set_page(&reader->memory, record->process,
					     (void *)reader->payload.items, record->size, true,
					     error);
		} else if (record->type == CAPTURE_TIMESTAMP) {
			ok = take_stamp(reader, error);
		} else if (record->type == CAPTURE_IOCTL) {
			ok = take_call(reader, error);
			event->call = &reader->call;
		} else if (record->type < CAPTURE_RESULT) {
			ok = error_set(error, ERROR_INPUT, "submit %" PRIu64 " has no result",
				       submit->number);
		}
	}
	return input_damage(reader->input); /* which the next call reports */
}

static bool take_memory(struct capture_reader *reader, struct error *error)
{
	const struct capture_record *record = &reader->record;
	const void *payload = reader->payload.items;
	struct memory *memory = &reader->memory;
	struct memory_id key = { .process = record->process };
	void *found;

	switch (record->type) {
	case CAPTURE_VM:
		return memory_add_vm(memory, record->process, payload, error);
	case CAPTURE_BUFFER:
		return memory_add_buffer(memory, record->process, payload, error);
	case CAPTURE_MAP:
		return memory_map(memory, record->process, payload, error);
	case CAPTURE_PAGE:
		return memory_set_page(memory, record->process, payload, record->size, false,
				       error);
	case CAPTURE_VM_FREE:
		key.id = *(const uint32_t *)payload;
		if ((found = memory_find_vm(memory, key, error)))
			memory_free_vm(memory, found);
		return found;
	case CAPTURE_BUFFER_FREE:
		key.id = *(const uint32_t *)payload;
		if ((found = memory_find_buffer(memory, key, error)))
			memory_free_buffer(memory, found);
		return found;
	case CAPTURE_TIMESTAMP:
	case CAPTURE_RESULT:
		return error_set(error, ERROR_INPUT, "a record of type %u outside a submit",
				 record->type);
	default:
		return true;
	}
}

static bool next_event(struct capture_reader *reader, struct capture_event *event,
		       struct error *error)
{
	const struct capture_record *record = &reader->record;

	while (read_record(reader, error)) {
		*event = (struct capture_event){ .type = record->type, .process = record->process };

		switch (record->type) {
		case CAPTURE_END:
			return true;
		case CAPTURE_NOTE:
		case CAPTURE_PROCESS:
			event->text = (const char *)reader->payload.items;
			reader->has_gaps |=
				!strncmp(event->text, LEFT_OUT_NOTE, strlen(LEFT_OUT_NOTE));
			return true;
		case CAPTURE_GAP:
			reader->has_gaps = true;
			break;
		case CAPTURE_EXIT:
			memory_free_process(&reader->memory, record->process);
			return true;
		case CAPTURE_DEVICE:
			memset(&reader->device, 0, sizeof(reader->device));
			memcpy(&reader->device, reader->payload.items,
			       MIN(record->size, sizeof(reader->device)));
			return reader->has_device = true;
		case CAPTURE_IOCTL:
			event->call = &reader->call;
			return take_call(reader, error);
		case CAPTURE_SUBMIT:
			return take_submit(reader, event, error);
		default:
			if (!take_memory(reader, error))
				return false;
		}
	}
	return false;
}

static bool name_the_place(const struct capture_reader *reader, struct error *error)
{
	return error_prefix(error, "%s: at uncompressed byte %" PRIu64 ": ", reader->name,
			    reader->record_at_B);
}

bool capture_next(struct capture_reader *reader, struct capture_event *event, struct error *error)
{
	memory_end_submit(&reader->memory);
	return next_event(reader, event, error) || name_the_place(reader, error);
}

bool capture_skip_to(struct capture_reader *reader, enum capture_type type, struct error *error)
{
	while (read_record(reader, error)) {
		if (reader->record.type == type || reader->record.type == CAPTURE_END)
			return true;
	}
	return name_the_place(reader, error);
}

void capture_print_text(struct printer *printer, enum capture_type type, uint32_t process,
			const char *text, bool as_comment)
{
	const char *name = type == CAPTURE_NOTE ? "# note" : "# process";
	const struct line line = { .name = as_comment ? name : name + strlen("# ") };

	printer->begin(printer, &line);
	if (type == CAPTURE_PROCESS)
		print_number(printer, "number", VALUE_UINT, process);
	print_text(printer, type == CAPTURE_NOTE ? "text" : "name", text);
	printer->end(printer, &line);
}

struct decode_request submit_for_decoder(const struct submit *submit)
{
	return (struct decode_request){ .commands = submit->commands.items,
					.size_B = submit->commands.count,
					.usc_exec_base = submit->usc_exec_base,
					.memory = memory_for_decoder(submit->vm) };
}

const char *capture_backend_name(uint32_t backend)
{
	static const char *const names[] = {
		[CAPTURE_HARDWARE] = "hardware", [CAPTURE_VAGX] = "vagx", [CAPTURE_MODEL] = "model"
	};

	return backend < ARRAY_SIZE(names) ? names[backend] : "unknown";
}
