// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The checks of every ioctl but SUBMIT. */
#include "vagx_validate.h"

#define KERNEL_RANGE_ALIGN	0x8000ULL

static bool page_aligned(__u64 value)
{
	return !(value & (VAGX_PAGE_SIZE - 1));
}

/* Whether [start, start + size) ends by @limit, without overflow. */
static bool fits(__u64 start, __u64 size, __u64 limit)
{
	return size <= limit && start <= limit - size;
}

static void ignore_pad(__u32 pad)
{
	if (pad)
		vagx_note_reliance("padding that is not zero");
}

int vagx_check_get_params(const struct drm_asahi_get_params *args)
{
	return args->param_group || args->pad ? -EINVAL : 0;
}

int vagx_check_get_time(const struct drm_asahi_get_time *args)
{
	return args->flags ? -EINVAL : 0;
}

int vagx_check_vm_create(const struct drm_asahi_vm_create *args,
			 struct vagx_range *kernel)
{
	__u64 start = args->kernel_start, end = args->kernel_end;

	if (start < VAGX_VM_START || end > VAGX_VM_END)
		return -EINVAL;
	if (!fits(start, VAGX_KERNEL_MIN_SIZE, end))
		return -EINVAL;
	if (!page_aligned(start) || !page_aligned(end))
		return -EINVAL;

	ignore_pad(args->pad);
	kernel->start = (start + KERNEL_RANGE_ALIGN - 1) & ~(KERNEL_RANGE_ALIGN - 1);
	kernel->end = end & ~(KERNEL_RANGE_ALIGN - 1);
	return 0;
}

int vagx_check_vm_destroy(const struct drm_asahi_vm_destroy *args, bool found)
{
	ignore_pad(args->pad);
	return found ? 0 : -ENOENT;
}

int vagx_check_gem_create(const struct drm_asahi_gem_create *args,
			  bool vm_found, __u64 *size)
{
	bool private = args->flags & DRM_ASAHI_GEM_VM_PRIVATE;

	if (args->flags & ~(DRM_ASAHI_GEM_WRITEBACK | DRM_ASAHI_GEM_VM_PRIVATE))
		return -EINVAL;
	if (!private && args->vm_id)
		return -EINVAL;
	if (private && !vm_found)
		return -ENOENT;
	if (!args->size || args->size > VAGX_MAX_BO_SIZE)
		return -ENOSPC;

	ignore_pad(args->pad);
	*size = (args->size + VAGX_PAGE_SIZE - 1) & ~(VAGX_PAGE_SIZE - 1);
	return 0;
}

int vagx_check_mmap_offset(const struct drm_asahi_gem_mmap_offset *args,
			   bool found)
{
	if (args->flags)
		return -EINVAL;
	return found ? 0 : -ENOENT;
}

int vagx_check_queue_create(const struct drm_asahi_queue_create *args,
			    bool vm_found)
{
	if (args->flags || args->priority >= DRM_ASAHI_PRIORITY_HIGH)
		return -EINVAL;
	return vm_found ? 0 : -ENOENT;
}

int vagx_check_queue_destroy(const struct drm_asahi_queue_destroy *args,
			     bool found)
{
	ignore_pad(args->pad);
	return found ? 0 : -ENOENT;
}

int vagx_check_vm_bind(const struct drm_asahi_vm_bind *args, __u64 *size)
{
	if (!args->stride || args->pad)
		return -EINVAL;

	*size = (__u64)args->stride * args->num_binds;
	return *size > VAGX_MAX_ARRAY_SIZE ? -ENOMEM : 0;
}

void vagx_read_bind_op(const struct drm_asahi_vm_bind *args, const void *ops,
		       __u32 index, struct drm_asahi_gem_bind_op *op)
{
	const __u8 *bytes = (const __u8 *)ops + (size_t)index * args->stride;

	memset(op, 0, sizeof(*op));
	memcpy(op, bytes, args->stride < sizeof(*op) ? args->stride : sizeof(*op));

	for (size_t i = sizeof(*op); i < args->stride; i++) {
		if (bytes[i]) {
			vagx_note_reliance("a bind op whose tail is not zero");
			break;
		}
	}
}

static bool in_user_range(const struct drm_asahi_gem_bind_op *op)
{
	return op->addr >= VAGX_VM_START && fits(op->addr, op->range, VAGX_VM_END);
}

static int check_map(const struct drm_asahi_gem_bind_op *op, __u64 bo_size)
{
	const __u32 access = DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE;
	bool single = op->flags & DRM_ASAHI_BIND_SINGLE_PAGE;

	if (!page_aligned(op->addr | op->range | op->offset))
		return -EINVAL;
	if (op->flags & ~(access | DRM_ASAHI_BIND_SINGLE_PAGE))
		return -EINVAL;
	if (!bo_size)
		return -ENOENT;
	if (!fits(op->offset, single ? VAGX_PAGE_SIZE : op->range, bo_size))
		return -EINVAL;
	if (!in_user_range(op))
		return -EINVAL;
	if (!(op->flags & access))
		return -EINVAL;
	return 0;
}

static int check_unmap(const struct drm_asahi_gem_bind_op *op)
{
	if (op->offset || op->handle || op->flags != DRM_ASAHI_BIND_UNBIND)
		return -EINVAL;
	if (!page_aligned(op->addr | op->range))
		return -EINVAL;
	return in_user_range(op) ? 0 : -EINVAL;
}

int vagx_check_bind_op(const struct drm_asahi_gem_bind_op *op, __u64 bo_size,
		       const struct vagx_range *kernel)
{
	int err = op->flags & DRM_ASAHI_BIND_UNBIND ? check_unmap(op) :
						      check_map(op, bo_size);

	if (err)
		return err;
	if (!kernel)
		return -ENOENT;
	if (op->addr < kernel->end && op->addr + op->range > kernel->start)
		return -EINVAL;
	return 0;
}

int vagx_check_bind_object(const struct drm_asahi_gem_bind_object *args,
			   __u64 bo_size, bool bo_private)
{
	if (args->pad || args->vm_id)
		return -EINVAL;
	if (args->op == DRM_ASAHI_BIND_OBJECT_OP_UNBIND)
		return args->range || args->offset || args->flags || args->handle ?
		       -EINVAL : 0;
	if (args->op != DRM_ASAHI_BIND_OBJECT_OP_BIND)
		return -EINVAL;

	if (!page_aligned(args->offset | args->range))
		return -EINVAL;
	if (args->flags != DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS)
		return -EINVAL;
	if (!fits(args->offset, args->range, ~0ULL))
		return -EINVAL;
	if (!bo_size)
		return -ENOENT;
	if (!fits(args->offset, args->range, bo_size) || bo_private)
		return -EINVAL;
	return args->range ? 0 : -ENOSPC;
}
