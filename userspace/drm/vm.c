/* SPDX-License-Identifier: MIT */
/*
 * The GPU's address space. The kernel driver takes any usc_exec_base, and needs a range for its own
 * buffers, such as the tiler's. We place both as Mesa does:
 *
 *   0x11_0000_0000   4 GiB for what 32-bit USC offsets name: code, USC words and bindings
 *   0x20_0000_0000   all other buffers
 *   the top 32 GiB   the kernel's
 */
#include "drm/gpu.h"

/* Nothing lies below 4 GiB, so a pointer cut to 32 bits faults. */
#define USC_BASE UINT64_C(0x1100000000)
#define USC_SIZE_B BIT(32)
#define DATA_BASE UINT64_C(0x2000000000)
#define KERNEL_SIZE_B BIT(35)

uint64_t gpu_ranges_take(gpu_ranges *ranges, uint64_t size_B)
{
	vec_foreach(range, ranges) {
		uint64_t start = range->start;

		if (range->end - start < size_B)
			continue;
		range->start += size_B;
		if (range->start == range->end)
			memmove(range, range + 1,
				(ranges->items + --ranges->count - range) * sizeof(*range));
		return start;
	}
	return 0;
}

void gpu_ranges_give(gpu_ranges *ranges, uint64_t start, uint64_t size_B)
{
	struct gpu_range merged = { start, start + size_B };
	size_t first = 0;

	for (size_t beyond = ranges->count; first < beyond;) {
		size_t middle = (first + beyond) / 2;

		if (ranges->items[middle].end < merged.start)
			first = middle + 1;
		else
			beyond = middle;
	}

	size_t end = first;

	for (; end < ranges->count && ranges->items[end].start <= merged.end; end++) {
		merged.start = MIN(merged.start, ranges->items[end].start);
		merged.end = MAX(merged.end, ranges->items[end].end);
	}

	size_t later = ranges->count - end;

	vec_reserve(ranges, ranges->count + 1);
	memmove(&ranges->items[first + 1], &ranges->items[end], later * sizeof(merged));
	ranges->items[first] = merged;
	ranges->count = first + 1 + later;
}

bool gpu_vm_create(struct gpu_vm *vm, const struct gpu_device *device, struct error *error)
{
	const struct drm_asahi_params_global *params = &device->params;
	struct drm_asahi_vm_create create = {
		.kernel_start = params->vm_end - MAX(params->vm_kernel_min_size, KERNEL_SIZE_B),
		.kernel_end = params->vm_end,
	};

	*vm = (struct gpu_vm){ .device = device, .usc_base = USC_BASE };
	if (!gpu_ioctl(device, ASAHI_VM_CREATE, &create, error))
		return false;

	vm->id = create.vm_id;

	/* The first page stays unbound, so that a USC offset left at 0 names nothing. */
	gpu_ranges_give(&vm->free_usc, USC_BASE + GPU_PAGE_B, USC_SIZE_B - GPU_PAGE_B);
	gpu_ranges_give(&vm->free_data, DATA_BASE, create.kernel_start - DATA_BASE);
	return true;
}

void gpu_vm_destroy(struct gpu_vm *vm)
{
	if (vm->id)
		drmIoctl(vm->device->fd, DRM_IOCTL_ASAHI_VM_DESTROY,
			 &(struct drm_asahi_vm_destroy){ .vm_id = vm->id });
	vec_free(&vm->free_usc);
	vec_free(&vm->free_data);
	vm->id = 0;
}
