// SPDX-License-Identifier: MIT
/* GPU address spaces. */
#include <inttypes.h>
#include <sys/mman.h>

#include "shim/memory/memory.h"
#include "shim/node/hazard.h"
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

struct mapping {
	struct vagx_range range;
	struct vm *vm;
	struct buffer *buffer;
	uint64_t offset_B;
	uint32_t flags;
	struct hazard_use use;
	struct generation *generation;
	uint64_t index;
	LIST_ENTRY(mapping) buffer_link;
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

static void generation_join(struct mapping *mapping)
{
	generation = generation ?: xcalloc(1, sizeof(*generation));
	generation->references++;
	mapping->generation = generation;
	mapping->index = generation->count++;
}

static void generation_leave(const struct mapping *mapping)
{
	struct generation *own = mapping->generation;

	if (own->is_cut)
		own->is_cut[mapping->index] = true;
	if (--own->references)
		return;
	if (own->is_cut)
		munmap(own->is_cut, own->count);
	else
		generation = NULL;
	free(own);
}

static bool is_cut_elsewhere(const struct mapping *mapping)
{
	return mapping->generation->is_cut && mapping->generation->is_cut[mapping->index];
}

static uint64_t mapping_key(const struct mapping *mapping)
{
	return mapping->range.end / VAGX_PAGE_SIZE - 1;
}

/* The lowest mapping that overlaps the range. */
static struct mapping *mapping_find(const struct vm *vm, struct vagx_range range)
{
	struct mapping *mapping = trie_next(&vm->mappings, range.start / VAGX_PAGE_SIZE);

	return mapping && mapping->range.start < range.end ? mapping : NULL;
}

static uint64_t mapping_offset_B(const struct mapping *mapping, uint64_t address)
{
	bool repeats = mapping->flags & DRM_ASAHI_BIND_SINGLE_PAGE;

	return mapping->offset_B + (repeats ? 0 : address - mapping->range.start);
}

static void mapping_add(const struct mapping *fields)
{
	struct mapping *mapping = xcalloc(1, sizeof(*mapping));

	*mapping = *fields;
	generation_join(mapping);
	mapping->buffer->references++;
	LIST_INSERT_HEAD(&mapping->buffer->mappings, mapping, buffer_link);
	trie_set(&mapping->vm->mappings, mapping_key(mapping), mapping);
}

/* Removes a mapping, except for what lies outside `hole`. */
static void mapping_cut(struct mapping *mapping, struct vagx_range hole)
{
	struct mapping below = *mapping, above = *mapping;

	if (is_cut_elsewhere(mapping))
		hole = mapping->range;
	hazard_note_unbind(mapping->vm,
			   (struct vagx_range){ MAX(hole.start, mapping->range.start),
						MIN(hole.end, mapping->range.end) },
			   &mapping->use);
	trie_remove(&mapping->vm->mappings, mapping_key(mapping));
	LIST_REMOVE(mapping, buffer_link);
	mapping->vm->epoch++;

	if (mapping->range.start < hole.start) {
		below.range.end = hole.start;
		mapping_add(&below);
	}
	if (mapping->range.end > hole.end) {
		above.range.start = hole.end;
		above.offset_B = mapping_offset_B(mapping, hole.end);
		mapping_add(&above);
	}
	generation_leave(mapping);
	buffer_put(mapping->buffer);
	free(mapping);
}

static void vm_unmap(struct vm *vm, struct vagx_range range)
{
	for (struct mapping *mapping; (mapping = mapping_find(vm, range));)
		mapping_cut(mapping, range);
}

void vm_unmap_buffer(const struct file *file, struct buffer *buffer)
{
	for (struct mapping *mapping = LIST_FIRST(&buffer->mappings), *next; mapping;
	     mapping = next) {
		next = LIST_NEXT(mapping, buffer_link);
		if (mapping->vm->file == file)
			mapping_cut(mapping, mapping->range);
	}
}

void vm_put(struct vm *vm)
{
	if (!--vm->references)
		free(vm);
}

void vm_close(struct vm *vm)
{
	vm_unmap(vm, (struct vagx_range){ 0, VAGX_VM_END });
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
	struct mapping *mapping = mapping_find(vm, range);

	if (mapping && is_cut_elsewhere(mapping)) {
		process_refuse(-EFAULT,
			       "the mapping at %#" PRIx64
			       " was changed by another process on the same open file",
			       (uint64_t)mapping->range.start);
		mapping = NULL;
	}
	if (mapping) {
		hazard_note_use(&mapping->use, address);
		if (!(mapping->flags & DRM_ASAHI_BIND_SINGLE_PAGE))
			range = mapping->range;
		*out = (struct model_mapping){
			.address = range.start,
			.size_B = range.end - range.start,
			.host = mapping->buffer->host + mapping->offset_B,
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

	vm_unmap(vm, range);
	if (op->flags & DRM_ASAHI_BIND_UNBIND)
		return 0;

	if (buffer->private_to && buffer->private_to != vm)
		vagx_note_reliance("a private buffer in another VM");
	mapping_add(&(struct mapping){
		.range = range,
		.vm = vm,
		.buffer = buffer,
		.offset_B = op->offset,
		.flags = op->flags,
	});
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
