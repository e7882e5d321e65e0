// SPDX-License-Identifier: MIT
#include <fcntl.h>

#include "asahi.h"

uint32_t asahi_gem_create(const struct asahi *gpu, uint64_t size_B, uint32_t flags)
{
	struct drm_asahi_gem_create create = {
		.size = size_B,
		.flags = flags,
		.vm_id = flags & DRM_ASAHI_GEM_VM_PRIVATE ? gpu->vm.id : 0,
	};

	asahi_do(gpu, ASAHI_GEM_CREATE, &create);
	return create.handle;
}

uint64_t asahi_mmap_offset(const struct asahi *gpu, uint32_t handle)
{
	struct drm_asahi_gem_mmap_offset get = { .handle = handle };

	asahi_do(gpu, ASAHI_GEM_MMAP_OFFSET, &get);
	return get.offset;
}

uint32_t *asahi_mmap(const struct asahi *gpu, uint32_t handle, uint64_t size_B)
{
	void *map = mmap(NULL, size_B, PROT_READ | PROT_WRITE, MAP_SHARED, gpu->fd,
			 asahi_mmap_offset(gpu, handle));

	igt_assert(map != MAP_FAILED);
	return map;
}

int asahi_export(const struct asahi *gpu, uint32_t handle)
{
	struct drm_prime_handle prime = { .handle = handle, .flags = DRM_CLOEXEC | DRM_RDWR };

	asahi_do(gpu, PRIME_HANDLE_TO_FD, &prime);
	return prime.fd;
}

uint32_t asahi_import(const struct asahi *gpu, int dma_buf)
{
	struct drm_prime_handle prime = { .fd = dma_buf };

	asahi_do(gpu, PRIME_FD_TO_HANDLE, &prime);
	return prime.handle;
}

void asahi_gem_close(const struct asahi *gpu, uint32_t handle)
{
	asahi_do(gpu, GEM_CLOSE, &(struct drm_gem_close){ .handle = handle });
}

uint64_t asahi_reserve(struct asahi *gpu, uint64_t pages)
{
	uint64_t va = gpu->next_va + ASAHI_PAGE_B;

	gpu->next_va = va + (pages + 1) * ASAHI_PAGE_B;
	return va;
}

static struct asahi_bo bo_create(const struct asahi *gpu, unsigned pages)
{
	struct asahi_bo bo = { .size_B = pages * ASAHI_PAGE_B };

	bo.handle = asahi_gem_create(gpu, bo.size_B, DRM_ASAHI_GEM_WRITEBACK);
	bo.words = asahi_mmap(gpu, bo.handle, bo.size_B);
	return bo;
}

struct asahi_bo asahi_bo_tagged(const struct asahi *gpu, unsigned pages, uint32_t tag)
{
	struct asahi_bo bo = bo_create(gpu, pages);

	for (unsigned page = 0; page < pages; page++)
		bo.words[page * ASAHI_PAGE_WORDS] = tag + page;
	return bo;
}

struct asahi_bo asahi_bo_bound(struct asahi *gpu, unsigned pages)
{
	struct asahi_bo bo = bo_create(gpu, pages);

	bo.va = asahi_reserve(gpu, pages);
	asahi_bind(gpu, bo.handle, 0, pages, bo.va, ASAHI_READ_WRITE);
	return bo;
}

struct asahi_cell asahi_cell(struct asahi *gpu, uint32_t value)
{
	struct cmd_ptr memory = cmd_pool_alloc(&gpu->data, sizeof(value));
	struct asahi_cell cell = { memory.map, memory.va };

	*cell.word = value;
	return cell;
}

int asahi_try_bind(const struct asahi *gpu, const struct drm_asahi_gem_bind_op *ops, unsigned count)
{
	struct drm_asahi_vm_bind bind = {
		.vm_id = gpu->vm.id,
		.num_binds = count,
		.stride = sizeof(*ops),
		.userptr = (uintptr_t)ops,
	};

	return asahi_ioctl(gpu, ASAHI_VM_BIND, &bind);
}

void asahi_bind(const struct asahi *gpu, uint32_t handle, unsigned first_page, uint64_t pages,
		uint64_t va, uint32_t flags)
{
	struct drm_asahi_gem_bind_op op = {
		.flags = flags,
		.handle = handle,
		.offset = first_page * ASAHI_PAGE_B,
		.range = pages * ASAHI_PAGE_B,
		.addr = va,
	};

	igt_assert_eq(asahi_try_bind(gpu, &op, 1), 0);
}

void asahi_unbind(const struct asahi *gpu, uint64_t va, uint64_t pages)
{
	asahi_bind(gpu, 0, 0, pages, va, DRM_ASAHI_BIND_UNBIND);
}

uint32_t asahi_gpu_read(struct asahi *gpu, uint64_t va)
{
	struct asahi_cell result = asahi_cell(gpu, UINT32_MAX);

	asahi_run(gpu, asahi_copy(gpu, ASAHI_COMPUTE, result.va, va));
	return *result.word;
}

void asahi_gpu_write(struct asahi *gpu, uint64_t va, uint32_t value)
{
	asahi_run(gpu, asahi_store(gpu, ASAHI_COMPUTE, va, value));
}

void asahi_assert_unmapped(struct asahi *gpu, uint64_t va)
{
	if (asahi_has_soft_faults(gpu)) {
		igt_assert_eq_u32(asahi_gpu_read(gpu, va), 0);
		return;
	}

	struct asahi_command load = asahi_copy(gpu, ASAHI_COMPUTE, asahi_cell(gpu, 0).va, va);

	asahi_require_faults(gpu);
	igt_assert_eq(asahi_run_status(gpu, load), EIO);
}
