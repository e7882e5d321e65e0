// SPDX-License-Identifier: MIT
/* GPU address spaces. */
#include <inttypes.h>
#include <sys/mman.h>

#include "shim/hazard/hazard.h"
#include "shim/memory/memory.h"
#include "shim/node/ioctl.h"

/*
 * The mappings made between two forks. Parent and child each have a copy of them, and a shared flag
 * keeps one from using what the other has unbound.
 */
struct generation {
	uint64_t references, count;
	atomic_bool *is_cut; /* NULL until the fork */
};

static struct generation *generation;

struct vm_mapping {
	struct mapping base;
	struct generation *generation;
	uint64_t index;
};

void vm_before_fork(void)
{
	if (!generation)
		return;
	generation->is_cut = mmap(NULL, generation->count, PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (generation->is_cut == MAP_FAILED)
		out_of_memory();
	generation = NULL;
}

static void mapping_added(struct mapping *base)
{
	struct vm_mapping *mapping = (struct vm_mapping *)base;

	generation = generation ?: xcalloc(1, sizeof(*generation));
	generation->references++;
	mapping->generation = generation;
	mapping->index = generation->count++;
	((struct buffer *)base->buffer)->references++;
}

static bool is_cut_elsewhere(const struct vm_mapping *mapping)
{
	return mapping->generation->is_cut && mapping->generation->is_cut[mapping->index];
}

static void mapping_cutting(struct mapping *base, struct vagx_range *hole)
{
	struct vm_mapping *mapping = (struct vm_mapping *)base;
	struct vm *vm = (struct vm *)base->map;

	if (is_cut_elsewhere(mapping))
		*hole = (struct vagx_range){ base->start, base->end };
	hazard_note_unbind(vm, *hole);
	vm->epoch++;
}

static void mapping_removed(struct mapping *base)
{
	const struct vm_mapping *mapping = (struct vm_mapping *)base;
	struct generation *own = mapping->generation;

	if (own->is_cut)
		own->is_cut[mapping->index] = true;
	buffer_put((struct buffer *)base->buffer);
	if (--own->references)
		return;
	if (own->is_cut)
		munmap(own->is_cut, own->count);
	else
		generation = NULL;
	free(own);
}

static const struct mapping_ops mapping_ops = { sizeof(struct vm_mapping), mapping_added,
						mapping_cutting, mapping_removed };

void vm_unmap_buffer(const struct file *file, struct buffer *buffer)
{
	for (struct mapping *mapping = LIST_FIRST(&buffer->mappings), *next; mapping;
	     mapping = next) {
		next = LIST_NEXT(mapping, link);
		if (((struct vm *)mapping->map)->file == file)
			mapping_cut(mapping, WHOLE_MAP);
	}
}

void vm_put(struct vm *vm)
{
	if (!--vm->references)
		free(vm);
}

void vm_close(struct vm *vm)
{
	address_map_unmap(&vm->map, WHOLE_MAP);
	vm_put(vm);
}

static bool vm_translate(void *context, uint64_t address, struct model_mapping *out)
{
	struct vm *vm = context;
	uint64_t page = address - address % VAGX_PAGE_SIZE;

	if (page >= VAGX_VM_END) {
		*out = (struct model_mapping){ page, VAGX_PAGE_SIZE, vm->end_page, true, true };
		return page == VAGX_VM_END;
	}

	pthread_mutex_lock(&process.lock);

	struct vagx_range range = { page, page + VAGX_PAGE_SIZE };
	struct mapping *mapping = address_map_find(&vm->map, page);
	struct vm_mapping *ours = (struct vm_mapping *)mapping;

	if (mapping && is_cut_elsewhere(ours)) {
		process_refuse(-EFAULT,
			       "the mapping at %#" PRIx64
			       " was changed by another process on the same open file",
			       mapping->start);
		mapping = NULL;
	}
	if (mapping) {
		if (!(mapping->flags & DRM_ASAHI_BIND_SINGLE_PAGE))
			range = (struct vagx_range){ mapping->start, mapping->end };
		*out = (struct model_mapping){
			.address = range.start,
			.size_B = range.end - range.start,
			.host = ((struct buffer *)mapping->buffer)->host + mapping->offset_B,
			.readable = mapping->flags & DRM_ASAHI_BIND_READ,
			.writable = mapping->flags & DRM_ASAHI_BIND_WRITE,
		};
	}
	pthread_mutex_unlock(&process.lock);
	return mapping != NULL;
}

struct model_memory vm_memory(struct vm *vm)
{
	return (struct model_memory){ .context = vm,
				      .translate = vm_translate,
				      .epoch = &vm->epoch,
				      .was_unbound = hazard_was_unbound,
				      .lazily_filled = true };
}

int ioctl_vm_create(struct file *file, struct drm_asahi_vm_create *args)
{
	struct vagx_range kernel;
	int err = vagx_check_vm_create(args, &kernel);

	if (err)
		return err;

	struct vm *vm = xcalloc(1, sizeof(*vm));

	vm->references = 1;
	vm->file = file;
	vm->kernel = kernel;
	args->vm_id = handles_add(&file->vms, vm);
	return 0;
}

int ioctl_vm_destroy(struct file *file, struct drm_asahi_vm_destroy *args)
{
	int err = vagx_check_vm_destroy(args, handles_find(&file->vms, args->vm_id));

	if (!err)
		vm_close(handles_remove(&file->vms, args->vm_id));
	return err;
}

static int vm_apply(struct file *file, struct vm *vm, const struct drm_asahi_gem_bind_op *op)
{
	struct buffer *buffer = handles_find(&file->buffers, op->handle);
	struct vagx_range range = { op->addr, op->addr + op->range };
	int err = vagx_check_bind_op(op, buffer ? buffer->size_B : 0, vm ? &vm->kernel : NULL);

	if (err || !op->range)
		return err;

	address_map_unmap(&vm->map, range);
	if (op->flags & DRM_ASAHI_BIND_UNBIND)
		return 0;

	if (buffer->private_to && buffer->private_to != vm)
		vagx_note_reliance("a private buffer in another VM");

	struct vm_mapping mapping = { .base = { range.start, range.end, .offset_B = op->offset,
						op->flags, &vm->map, &buffer->mappings,
						&mapping_ops } };

	mapping_add(&mapping.base);
	return 0;
}

int ioctl_vm_bind(struct file *file, struct drm_asahi_vm_bind *args)
{
	struct vm *vm = handles_find(&file->vms, args->vm_id);
	void *ops = NULL;
	__u64 size_B;
	int err = vagx_check_vm_bind(args, &size_B) ?:
						      user_read_array(&ops, args->userptr, size_B, 1);

	for (uint32_t i = 0; i < args->num_binds && !err; i++) {
		struct drm_asahi_gem_bind_op op;

		vagx_read_bind_op(args, ops, i, &op);
		err = vm_apply(file, vm, &op);
	}
	free(ops);
	return err;
}
