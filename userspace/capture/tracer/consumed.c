// SPDX-License-Identifier: MIT
/*
 * How much of an array the driver took. A program's count may be too large, and what lies past its
 * array is then its stack or heap, which must stay out of the trace. The driver stops at the first
 * item that it refuses, and so do we. That item may already be past the end, so unless it is the
 * first, we keep it only up to the field that is wrong.
 */
#include <ctype.h>

#include "capture/tracer/tracer.h"
#include "shared/vagx_validate.h"

#define END_OF(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))
#define BIND_FLAGS                                                                                 \
	(DRM_ASAHI_BIND_UNBIND | DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE |                      \
	 DRM_ASAHI_BIND_SINGLE_PAGE)

static size_t handles_consumed_B(const struct traced_file *file, const uint32_t *handles,
				 size_t size_B)
{
	size_t count = 0;

	while (count < size_B / sizeof(*handles) && object_find(file, UAPI_SYNC, handles[count++]))
		;
	return count * sizeof(*handles);
}

/* `*is_taken` says whether the driver went on to the commands. */
static size_t syncs_consumed_B(const struct traced_file *file, const struct drm_asahi_sync *syncs,
			       size_t size_B, bool *is_taken)
{
	for (size_t i = 0; i < size_B / sizeof(*syncs); i++) {
		const struct drm_asahi_sync type = { .sync_type = syncs[i].sync_type };
		bool is_known = object_find(file, UAPI_SYNC, syncs[i].handle);

		if (is_known && !vagx_check_sync(&syncs[i]))
			continue;
		*is_taken = false;
		if (i && vagx_check_sync(&type))
			return i * sizeof(*syncs) + END_OF(struct drm_asahi_sync, sync_type);
		if (i && !is_known)
			return i * sizeof(*syncs) + END_OF(struct drm_asahi_sync, handle);
		return (i + 1) * sizeof(*syncs);
	}
	return size_B;
}

static size_t ops_consumed_B(const struct traced_file *file, const struct drm_asahi_vm_bind *args,
			     const void *ops)
{
	const struct traced_object *vm = object_find(file, UAPI_VM, args->vm_id);
	const struct vagx_range kernel = { vm ? vm->vm->kernel_start : 0,
					   vm ? vm->vm->kernel_end : 0 };
	__u64 size_B;

	if (vagx_check_vm_bind(args, &size_B))
		return 0;
	for (uint32_t i = 0; i < args->num_binds; i++) {
		struct drm_asahi_gem_bind_op op;
		size_t kept_B = sizeof(op);

		vagx_read_bind_op(args, ops, i, &op);

		const struct traced_object *bo = object_find(file, UAPI_BO, op.handle);

		if (!vagx_check_bind_op(&op, bo ? bo->buffer->size_B : 0, vm ? &kernel : NULL))
			continue;
		if (i && op.flags & ~BIND_FLAGS)
			kept_B = END_OF(struct drm_asahi_gem_bind_op, flags);
		else if (i && (op.flags & DRM_ASAHI_BIND_UNBIND ? op.handle != 0 : !bo))
			kept_B = END_OF(struct drm_asahi_gem_bind_op, handle);
		return (size_t)i * args->stride + MIN(kept_B, args->stride);
	}
	return size_B;
}

static bool header_is_valid(const struct uapi_command *command, const unsigned seen[VAGX_RINGS])
{
	const struct drm_asahi_cmd_header *header = &command->header;
	const unsigned barriers[VAGX_RINGS] = { header->vdm_barrier, header->cdm_barrier };

	for (unsigned ring = 0; ring < VAGX_RINGS; ring++) {
		if (barriers[ring] != DRM_ASAHI_BARRIER_NONE && barriers[ring] > seen[ring])
			return false;
	}
	if (command->type)
		return header->size <= command->type->size_B &&
		       seen[VAGX_RING_RENDER] + seen[VAGX_RING_COMPUTE] < VAGX_MAX_COMMANDS;
	return uapi_name_of(uapi_command_types, header->cmd_type) &&
	       header->size % uapi_attachment.size_B == 0 &&
	       header->size <= VAGX_MAX_ATTACHMENTS * uapi_attachment.size_B;
}

static void *find_stamps(void *file, __u32 handle, __u64 *size_B)
{
	struct traced_object *object = object_find(file, UAPI_STAMPS, handle);

	*size_B = object ? object->stamps.range : 0;
	return object;
}

static bool payload_is_valid(const struct traced_file *file, const struct uapi_command *command)
{
	struct {
		struct drm_asahi_cmd_header header;
		union {
			union vagx_payload work;
			struct drm_asahi_attachment attachments[VAGX_MAX_ATTACHMENTS];
		} payload;
	} alone = { .header = { command->header.cmd_type, command->header.size,
				DRM_ASAHI_BARRIER_NONE, DRM_ASAHI_BARRIER_NONE } };
	struct vagx_command parsed = { 0 };

	memcpy(&alone.payload, command->bytes, command->header.size);
	return !vagx_parse_commands(&alone, sizeof(alone.header) + alone.header.size, &parsed,
				    find_stamps, (void *)file);
}

size_t commands_consumed_B(const struct traced_file *file, const void *commands, size_t size_B)
{
	unsigned seen[VAGX_RINGS] = { 0 };
	struct uapi_command command;

	for (size_t at_B = 0;;) {
		size_t header_end_B = MIN(size_B, at_B + sizeof(command.header));

		if (!uapi_command_next(commands, size_B, &at_B, &command) ||
		    !header_is_valid(&command, seen))
			return header_end_B;
		if (!payload_is_valid(file, &command))
			return at_B;
		seen[VAGX_RING_RENDER] += command.header.cmd_type == DRM_ASAHI_CMD_RENDER;
		seen[VAGX_RING_COMPUTE] += command.header.cmd_type == DRM_ASAHI_CMD_COMPUTE;
	}
}

static void trim_submit(const struct traced_file *file, struct uapi_call *call)
{
	const struct drm_asahi_submit *args = call->before;
	bool is_taken = !vagx_check_submit(args, object_find(file, UAPI_QUEUE, args->queue_id));

	for (struct uapi_array *a = call->arrays; a < call->arrays + call->array_count; a++) {
		if (!is_taken)
			a->size_B = 0;
		else if (a->pointer_offset_B == offsetof(struct drm_asahi_submit, syncs))
			a->size_B = syncs_consumed_B(file, a->bytes, a->size_B, &is_taken);
		else
			a->size_B = commands_consumed_B(file, a->bytes, a->size_B);
	}
}

/* The driver looks at no point until it has found every handle. */
static void trim_syncobjs(const struct traced_file *file, struct uapi_call *call,
			  const struct uapi_struct *type)
{
	const struct uapi_field *field = uapi_field_find(type, "handles");
	size_t found_B = 0;

	for (struct uapi_array *a = call->arrays; a < call->arrays + call->array_count; a++) {
		const uint32_t *handles = a->bytes;

		if (field && a->pointer_offset_B == field->offset_B) {
			found_B = a->size_B = handles_consumed_B(file, handles, a->size_B);
			if (!object_find(file, UAPI_SYNC, handles[found_B / sizeof(*handles) - 1]))
				found_B = 0;
		} else if (!found_B) {
			a->size_B = 0;
		}
	}
}

/* The driver steps over what a long stride adds to each op, even when it succeeds. */
static void trim_bind(const struct traced_file *file, struct uapi_call *call)
{
	const struct drm_asahi_vm_bind *args = call->before;
	const size_t op_B = sizeof(struct drm_asahi_gem_bind_op);
	uint8_t *ops = (uint8_t *)call->arrays->bytes;

	for (size_t i = 0; i < args->num_binds && args->stride > op_B; i++)
		memset(ops + i * args->stride + op_B, 0, args->stride - op_B);
	if (call->error)
		call->arrays->size_B = ops_consumed_B(file, args, ops);
}

/* A refused name is kept up to the first letter that is wrong, which is often its terminator. */
static void trim_client_name(struct uapi_array *name)
{
	const char *letters = name->bytes;
	size_t length = 0;

	while (length < MIN(name->size_B, DRM_CLIENT_NAME_MAX_LEN) &&
	       isgraph((unsigned char)letters[length++]))
		;
	name->size_B = length;
}

void call_trim(const struct traced_file *file, struct uapi_call *call,
	       const struct uapi_ioctl *known)
{
	static const struct traced_file no_objects;

	if (!call->array_count || known->is_direct)
		return;
	file = file ?: &no_objects;
	if (known->request == DRM_IOCTL_ASAHI_VM_BIND)
		trim_bind(file, call);
	else if (call->error && known->request == DRM_IOCTL_ASAHI_SUBMIT)
		trim_submit(file, call);
	else if (call->error && known->request == DRM_IOCTL_SET_CLIENT_NAME)
		trim_client_name(call->arrays);
	else if (call->error)
		trim_syncobjs(file, call, known->args);
}
