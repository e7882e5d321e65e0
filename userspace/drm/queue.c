/* SPDX-License-Identifier: MIT */
/*
 * Queues and submits. The kernel driver runs render and compute commands side by side, unless a
 * command's barriers say otherwise. Barrier N waits for this submit's Nth command of that kind, and
 * barrier 0 for those of earlier submits. So giving the counts so far orders everything.
 *
 * Attachments are hints for the firmware, and last until the end of the submit. The UAPI header
 * requires the commands that set them to have no barriers.
 */
#include "drm/gpu.h"

bool gpu_queue_create(struct gpu_queue *queue, const struct gpu_vm *vm, struct error *error)
{
	struct drm_syncobj_create sync = { .flags = DRM_SYNCOBJ_CREATE_SIGNALED };
	struct drm_asahi_queue_create create = {
		.vm_id = vm->id,
		.priority = DRM_ASAHI_PRIORITY_MEDIUM,
		.usc_exec_base = vm->usc_base,
	};

	*queue = (struct gpu_queue){ .device = vm->device, .vm = vm };
	if (!gpu_ioctl(vm->device, ASAHI_QUEUE_CREATE, &create, error))
		return false;
	queue->id = create.queue_id;

	if (!gpu_ioctl(vm->device, SYNCOBJ_CREATE, &sync, error)) {
		gpu_queue_destroy(queue);
		return false;
	}
	queue->syncobj = sync.handle;
	return true;
}

void gpu_queue_destroy(struct gpu_queue *queue)
{
	if (queue->syncobj)
		drmSyncobjDestroy(queue->device->fd, queue->syncobj);
	if (queue->id)
		drmIoctl(queue->device->fd, DRM_IOCTL_ASAHI_QUEUE_DESTROY,
			 &(struct drm_asahi_queue_destroy){ .queue_id = queue->id });
	queue->id = queue->syncobj = 0;
}

static void commands_add(struct gpu_commands *commands, enum drm_asahi_cmd_type type,
			 const void *payload, size_t size_B)
{
	bool is_work = type == DRM_ASAHI_CMD_RENDER || type == DRM_ASAHI_CMD_COMPUTE;
	struct drm_asahi_cmd_header header = {
		.cmd_type = type,
		.size = size_B,
		.vdm_barrier = is_work ? commands->render_count : DRM_ASAHI_BARRIER_NONE,
		.cdm_barrier = is_work ? commands->compute_count : DRM_ASAHI_BARRIER_NONE,
	};
	size_t at = commands->bytes.count;

	vec_reserve(&commands->bytes, at + sizeof(header) + size_B);
	memcpy(&commands->bytes.items[at], &header, sizeof(header));
	memcpy(&commands->bytes.items[at + sizeof(header)], payload, size_B);
	commands->bytes.count += sizeof(header) + size_B;
}

void gpu_commands_add_compute(struct gpu_commands *commands,
			      const struct drm_asahi_cmd_compute *compute)
{
	commands_add(commands, DRM_ASAHI_CMD_COMPUTE, compute, sizeof(*compute));
	commands->compute_count++;
}

void gpu_commands_add_render(struct gpu_commands *commands,
			     const struct drm_asahi_cmd_render *render,
			     const struct drm_asahi_attachment *attachments,
			     unsigned attachment_count)
{
	if (attachment_count)
		commands_add(commands, DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS, attachments,
			     attachment_count * sizeof(*attachments));
	commands_add(commands, DRM_ASAHI_CMD_RENDER, render, sizeof(*render));
	commands->render_count++;
}

bool gpu_queue_submit(struct gpu_queue *queue, const struct gpu_commands *commands,
		      struct error *error)
{
	struct drm_asahi_sync done = {
		.sync_type = DRM_ASAHI_SYNC_SYNCOBJ,
		.handle = queue->syncobj,
	};
	struct drm_asahi_submit submit = {
		.syncs = (uintptr_t)&done,
		.out_sync_count = 1,
		.cmdbuf = (uintptr_t)commands->bytes.items,
		.cmdbuf_size = commands->bytes.count,
		.queue_id = queue->id,
	};

	return gpu_ioctl(queue->device, ASAHI_SUBMIT, &submit, error);
}

bool gpu_queue_run(struct gpu_queue *queue, const struct gpu_commands *commands,
		   unsigned timeout_ms, struct error *error)
{
	if (gpu_queue_submit(queue, commands, error) &&
	    gpu_sync_wait(queue->device, queue->syncobj, timeout_ms, error))
		return true;
	return error_attach(error, gpu_submit_describe(queue->vm, commands->bytes.items,
						       commands->bytes.count));
}
