// SPDX-License-Identifier: MIT
/* Prints ioctls in the syntax that `agxkit ioctl` reads. Fields that are zero are left out. */
#include <ctype.h>
#include <inttypes.h>

#include "decode/uapi.h"
#include "util/alloc.h"
#include "util/clock.h"

#define FOREVER_NS (INT64_C(1) << 61)

/* Without a call, handles are printed as numbers. */
struct context {
	struct printer *printer;
	struct uapi_handles *handles;
	const struct uapi_call *call;
	enum uapi_print_flags flags;
};

static void print_flags(struct printer *printer, const char *key, const struct uapi_name *names,
			uint64_t value)
{
	char text[256];
	int used = 0;

	for (; names->name; names++) {
		if (value & names->value)
			used += snprintf(text + used, sizeof(text) - used, "|%s", names->name);
		value &= ~names->value;
	}
	if (value || !used)
		snprintf(text + used, sizeof(text) - used, "|%#" PRIx64, value);
	print_word(printer, key, text + 1);
}

/* Relative to the call, and rounded to two digits so that it is the same in every run. */
static void print_deadline(const struct context *c, const char *key, int64_t deadline_ns)
{
	char text[32];
	uint64_t unit_ms = 10;

	if (deadline_ns <= 0) {
		print_number(c->printer, key, VALUE_INT, deadline_ns);
	} else if (deadline_ns >= FOREVER_NS) {
		print_word(c->printer, key, "FOREVER");
	} else {
		uint64_t left_ms =
			(deadline_ns - MIN((uint64_t)deadline_ns, c->call->time_ns)) / NS_PER_MS;

		while (left_ms >= 100 * unit_ms)
			unit_ms *= 10;
		snprintf(text, sizeof(text), "+%" PRIu64 "ms",
			 (left_ms + unit_ms / 2) / unit_ms * unit_ms);
		print_word(c->printer, key, text);
	}
}

static void print_scalar(const struct context *c, const struct uapi_field *field, uint64_t value)
{
	static const enum value_kind plain[] = {
		[UAPI_UINT] = VALUE_UINT, [UAPI_HEX] = VALUE_HEX, [UAPI_ADDRESS] = VALUE_ADDRESS
	};
	const char *key = *field->name ? field->name : NULL, *name = NULL;

	switch (field->kind) {
	case UAPI_FLAGS:
		print_flags(c->printer, key, field->names, value);
		return;
	case UAPI_DEADLINE:
		print_deadline(c, key, value);
		return;
	case UAPI_ENUM:
		name = uapi_name_of(field->names, value);
		break;
	case UAPI_HANDLE:
		if (c->call && field->role == UAPI_OUT)
			name = uapi_handles_invent(c->handles, c->call, field->object, value);
		else if (c->call)
			name = uapi_handles_find(c->handles, c->call, field->object, value);
		break;
	case UAPI_INT:
		break;
	default:
		print_number(c->printer, key, plain[field->kind], value);
		return;
	}

	if (name)
		print_word(c->printer, key, name);
	else if (field->kind == UAPI_INT || field->object == UAPI_FD)
		print_number(c->printer, key, VALUE_INT, sign_extend(value, 8 * field->size_B));
	else
		print_number(c->printer, key, VALUE_UINT, value);
}

static bool is_worth_printing(const struct uapi_field *field, uint64_t value)
{
	return value || !*field->name || field->kind == UAPI_ENUM;
}

static void print_fields(const struct context *c, const struct uapi_struct *type, const void *base)
{
	uapi_foreach(field, type) {
		if (is_worth_printing(field, uapi_get(field, base)))
			print_scalar(c, field, uapi_get(field, base));
	}
}

static void print_list(const struct context *c, const char *key, const struct uapi_struct *item,
		       const uint8_t *bytes, size_t size_B)
{
	bool are_structs = *item->fields->name;

	c->printer->open(c->printer, key, NULL, true);
	for (size_t at = 0; at < size_B; at += item->size_B) {
		uint8_t whole[item->size_B];

		/* The last item may have been recorded only in part. */
		memset(whole, 0, sizeof(whole));
		memcpy(whole, bytes + at, MIN(sizeof(whole), size_B - at));
		if (are_structs)
			c->printer->open(c->printer, NULL, NULL, false);
		print_fields(c, item, whole);
		if (are_structs)
			c->printer->close(c->printer, false);
	}
	c->printer->close(c->printer, true);
}

static void print_command(const struct context *c, const struct uapi_command *command)
{
	print_fields(c, &uapi_command_header, &command->header);
	if (!command->type) {
		print_list(c, "attachments", &uapi_attachment, command->bytes,
			   command->header.size - command->header.size % uapi_attachment.size_B);
		return;
	}
	if (command->header.size != command->type->size_B)
		print_number(c->printer, "size", VALUE_UINT, command->header.size);
	print_fields(c, command->type, &command->work);
}

/* Whether named fields can say all that the bytes do. */
static bool commands_are_regular(const struct uapi_array *array)
{
	struct uapi_command command;
	size_t at_B = 0;

	while (uapi_command_next(array->bytes, array->size_B, &at_B, &command)) {
		if (!uapi_name_of(uapi_command_types, command.header.cmd_type) ||
		    (command.type ? command.header.size > command.type->size_B :
				    command.header.size % uapi_attachment.size_B))
			return false;
	}
	return at_B == array->size_B;
}

static void print_commands(const struct context *c, const char *key, const struct uapi_array *array)
{
	struct uapi_command command;

	c->printer->open(c->printer, key, NULL, true);
	for (size_t at_B = 0; uapi_command_next(array->bytes, array->size_B, &at_B, &command);) {
		c->printer->open(c->printer, NULL,
				 uapi_name_of(uapi_command_types, command.header.cmd_type), false);
		print_command(c, &command);
		c->printer->close(c->printer, false);
	}
	c->printer->close(c->printer, true);
}

static void print_bytes(struct printer *printer, const char *key, const struct uapi_array *array)
{
	char *text = xcalloc(1, sizeof("bytes.") + 2 * array->size_B),
	     *end = stpcpy(text, "bytes.");

	for (size_t i = 0; i < array->size_B; i++)
		end += sprintf(end, "%02x", ((const uint8_t *)array->bytes)[i]);
	print_word(printer, key, text);
	free(text);
}

/* As a word, if a script would read that back as the same text. */
static void print_name(struct printer *printer, const struct uapi_field *field,
		       struct uapi_array text)
{
	text.size_B = field->count ? text.size_B : strnlen(text.bytes, text.size_B);

	char *word = xasprintf("%.*s", (int)text.size_B, (const char *)text.bytes);
	size_t length = 0;

	while (isalnum((unsigned char)word[length]) || (word[length] && strchr("_-", word[length])))
		length++;
	if (length && length == text.size_B && strcasecmp(word, "NULL") != 0 &&
	    strcasecmp(word, "BAD") != 0)
		print_word(printer, field->name, word);
	else
		print_bytes(printer, field->name, &text);
	free(word);
}

static const struct uapi_array *find_array(const struct uapi_call *call,
					   const struct uapi_field *pointer)
{
	for (unsigned i = 0; i < call->array_count; i++) {
		if (call->arrays[i].pointer_offset_B == pointer->offset_B)
			return &call->arrays[i];
	}
	return NULL;
}

static bool is_regular(const struct uapi_struct *type, const struct uapi_field *pointer,
		       const struct uapi_array *array, const void *args)
{
	if (pointer->kind == UAPI_COMMANDS)
		return commands_are_regular(array);
	return !pointer->stride ||
	       uapi_get(uapi_field_find(type, pointer->stride), args) == pointer->item->size_B;
}

/* Whether the tracer left out a part that the driver did not take. */
static bool is_partial(const struct context *c, const struct uapi_struct *type,
		       const struct uapi_field *pointer, const void *args)
{
	const struct uapi_array *array = find_array(c->call, pointer);

	return array && pointer->role == UAPI_IN && uapi_is_pointer(pointer) &&
	       array->size_B < uapi_array_size_B(type, pointer, args);
}

/* Whether a script that leaves out this count or stride would get the same value. */
static bool is_implied(const struct context *c, const struct uapi_struct *type,
		       const struct uapi_field *field, const void *args, bool *has_default)
{
	uint64_t value = uapi_get(field, args);

	uapi_foreach(pointer, type) {
		if (pointer->stride && !strcmp(pointer->stride, field->name)) {
			*has_default = true;
			return value == pointer->item->size_B;
		}
		if (!pointer->count || strcmp(pointer->count, field->name) != 0)
			continue;

		const struct uapi_array *array = find_array(c->call, pointer);

		*has_default = pointer->kind == UAPI_STRUCT || (array && !pointer->role);
		if (pointer->kind == UAPI_STRUCT)
			return value == pointer->item->size_B;
		return *has_default && !is_partial(c, type, pointer, args) &&
		       (pointer->kind == UAPI_COMMANDS || is_regular(type, pointer, array, args));
	}
	return false;
}

static void print_input_pointer(const struct context *c, const struct uapi_struct *type,
				const struct uapi_field *field, const void *args)
{
	const struct uapi_array *array = find_array(c->call, field);
	uint64_t size_B = uapi_array_size_B(type, field, args);

	if (!array) {
		if (size_B && uapi_get(field, args))
			print_word(c->printer, field->name,
				   size_B > UAPI_MAX_ARRAY_B ? "HUGE" : "BAD");
		else if (size_B)
			print_word(c->printer, field->name, "NULL");
	} else if (field->role != UAPI_IN) {
		return;
	} else if (field->kind == UAPI_TEXT) {
		print_name(c->printer, field, *array);
	} else if (!is_regular(type, field, array, args)) {
		print_bytes(c->printer, field->name, array);
	} else if (field->kind == UAPI_LIST) {
		print_list(c, field->name, field->item, array->bytes, array->size_B);
	} else if (!(c->flags & UAPI_PRINT_NO_COMMANDS)) {
		print_commands(c, field->name, array);
	}
}

static void print_inputs(const struct context *c, const struct uapi_struct *type, const void *args)
{
	bool has_partial = false;

	uapi_foreach(field, type) {
		uint64_t value = uapi_get(field, args);
		bool has_default = false;

		has_partial |= is_partial(c, type, field, args);
		if (uapi_is_pointer(field))
			print_input_pointer(c, type, field, args);
		else if (field->role == UAPI_IN &&
			 !is_implied(c, type, field, args, &has_default) &&
			 (has_default || is_worth_printing(field, value)))
			print_scalar(c, field, value);
	}
	if (has_partial)
		print_number(c->printer, "partial", VALUE_TRUE, true);
}

static void print_output_pointer(const struct context *c, const struct uapi_field *field,
				 const struct uapi_array *array)
{
	uint8_t *copy = xcalloc(1, MAX(array->size_B + 1, field->item ? field->item->size_B : 0));

	memcpy(copy, array->bytes, array->size_B);
	if (field->kind == UAPI_TEXT) {
		print_text(c->printer, field->name, (char *)copy);
	} else if (field->kind == UAPI_LIST) {
		print_list(c, field->name, field->item, copy, array->size_B);
	} else if (field->item) {
		c->printer->open(c->printer, field->name, NULL, false);
		print_fields(c, field->item, copy);
		c->printer->close(c->printer, false);
	}
	free(copy);
}

static void print_outputs(const struct context *c, const struct uapi_struct *type,
			  enum uapi_role role, const void *before, const void *after)
{
	uapi_foreach(field, type) {
		const struct uapi_array *array = find_array(c->call, field);
		uint64_t value = uapi_get(field, after);
		bool is_also_input = uapi_field_find(type, field->name) != field;

		if (field->role != role || (is_also_input && value == uapi_get(field, before)))
			continue;
		if (!uapi_is_pointer(field) && (value || role == UAPI_OUT))
			print_scalar(c, field, value);
		else if (uapi_is_pointer(field) && array && array->size_B)
			print_output_pointer(c, field, array);
	}
}

static void print_arguments(const struct context *c, const struct uapi_struct *type)
{
	const struct uapi_call *call = c->call;
	uint8_t *before = xcalloc(2, type->size_B), *after = before + type->size_B;
	size_t size_B = MIN(_IOC_SIZE(call->request), type->size_B);

	memcpy(before, call->before, size_B);
	memcpy(after, call->after, size_B);
	print_inputs(c, type, before);
	if (!call->error) {
		c->printer->part(c->printer, PART_RESULTS);
		print_outputs(c, type, UAPI_OUT, before, after);
		c->printer->part(c->printer, PART_REMARKS);
		print_outputs(c, type, UAPI_REMARK, before, after);
		if (!(c->flags & UAPI_PRINT_STABLE))
			print_outputs(c, type, UAPI_VOLATILE, before, after);
	}
	free(before);
}

static const char *target_name(struct uapi_handles *handles, const struct uapi_call *call)
{
	static _Thread_local char number[sizeof("-2147483648")];
	const char *name;

	if (!call->file) {
		snprintf(number, sizeof(number), "%d", call->fd);
		return uapi_handles_find(handles, call, UAPI_FD, call->fd) ?: number;
	}
	name = uapi_handles_find(handles, call, UAPI_FILE, call->file) ?:
		       uapi_handles_invent(handles, call, UAPI_FILE, call->file);
	return name && strcmp(name, "file1") != 0 ? name : NULL;
}

void uapi_print_call(struct printer *printer, struct uapi_handles *handles,
		     const struct uapi_call *call, enum uapi_print_flags flags)
{
	const struct context c = { printer, handles, call, flags };
	const struct uapi_ioctl *known = call->described ?: uapi_ioctl_find(call->request);
	char unknown[sizeof("0x12345678")];

	snprintf(unknown, sizeof(unknown), "0x%08x", call->request);

	const struct line line = { .target = target_name(handles, call),
				   .name = !call->request ? "CLOSE" :
					   known          ? known->name :
							    unknown };

	printer->begin(printer, &line);
	if (known)
		print_arguments(&c, known->args);
	if (call->error) {
		printer->part(printer, PART_RESULTS);
		print_word(printer, NULL, errno_name(call->error));
	}
	printer->end(printer, &line);

	if (!call->request && call->file) {
		uapi_handles_forget(handles, call->process, call->file);
		uapi_handles_name(handles, call, UAPI_FILE, call->file, NULL);
	}
}

void uapi_print_fields(struct printer *printer, const struct uapi_struct *type, const void *base)
{
	print_fields(&(struct context){ .printer = printer }, type, base);
}

void uapi_print_command(struct printer *printer, const struct uapi_command *command)
{
	print_command(&(struct context){ .printer = printer }, command);
}
