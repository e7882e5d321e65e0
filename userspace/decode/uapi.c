// SPDX-License-Identifier: MIT
#include "decode/uapi.h"

#include <strings.h>

const struct uapi_ioctl *uapi_ioctl_find(uint32_t request)
{
	for (const struct uapi_ioctl *known = uapi_ioctls; known->name; known++) {
		if (_IOC_TYPE(known->request) == _IOC_TYPE(request) &&
		    _IOC_NR(known->request) == _IOC_NR(request))
			return known;
	}
	return NULL;
}

const struct uapi_field *uapi_field_find(const struct uapi_struct *type, const char *name)
{
	uapi_foreach(field, type) {
		if (!strcasecmp(field->name, name))
			return field;
	}
	return NULL;
}

const char *uapi_name_of(const struct uapi_name *names, uint64_t value)
{
	while (names->name && names->value != value)
		names++;
	return names->name;
}

uint64_t uapi_get(const struct uapi_field *field, const void *base)
{
	uint64_t value = 0;

	memcpy(&value, (const uint8_t *)base + field->offset_B, field->size_B);
	return value;
}

void uapi_set(const struct uapi_field *field, void *base, uint64_t value)
{
	memcpy((uint8_t *)base + field->offset_B, &value, field->size_B);
}

static uint64_t get_named(const struct uapi_struct *type, const char *name, const void *args)
{
	return name ? uapi_get(uapi_field_find(type, name), args) : 0;
}

uint64_t uapi_array_size_B(const struct uapi_struct *type, const struct uapi_field *pointer,
			   const void *args)
{
	uint64_t count =
		get_named(type, pointer->count, args) + get_named(type, pointer->more, args);

	if (!pointer->count)
		return pointer->item->size_B;
	if (pointer->kind == UAPI_STRUCT)
		return MIN(count, pointer->item->size_B);
	if (pointer->kind != UAPI_LIST)
		return count;
	return count *
	       (pointer->stride ? get_named(type, pointer->stride, args) : pointer->item->size_B);
}

bool uapi_command_next(const void *commands, size_t size_B, size_t *at_B,
		       struct uapi_command *command)
{
	if (size_B - *at_B < sizeof(command->header))
		return false;

	const uint8_t *header = (const uint8_t *)commands + *at_B;

	memset(command, 0, sizeof(*command));
	memcpy(&command->header, header, sizeof(command->header));
	if (size_B - *at_B - sizeof(command->header) < command->header.size)
		return false;

	command->bytes = header + sizeof(command->header);
	command->type = uapi_command_type(command->header.cmd_type);
	if (command->type)
		memcpy(&command->work, command->bytes,
		       MIN(command->header.size, command->type->size_B));
	*at_B += sizeof(command->header) + command->header.size;
	return true;
}
