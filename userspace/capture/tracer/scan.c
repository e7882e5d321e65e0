// SPDX-License-Identifier: MIT
/* Sends the pages of a VM that are no longer as the capture has them. */
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

#include <xxhash.h>

#include "capture/touched.h"
#include "capture/tracer/tracer.h"
#include "util/dirty_ioctl.h"

/* Up to this, reading every page is quicker than asking which were touched. */
#define SMALL_BUFFER_B (4 * CAPTURE_PAGE_SIZE)

struct scan {
	struct traced_buffer *buffer;
	const uint8_t *map;
	bool is_lazy;
};

/* The shim lends us its own mapping: a process may have only some 65,000. */
static const uint8_t *buffer_map(const struct traced_file *file, struct traced_buffer *buffer)
{
	struct drm_asahi_gem_mmap_offset args = { .handle = buffer->handle };
	struct dirty_args lent = { .op = DIRTY_LOCATE, .handle = buffer->handle };

	if (buffer->map || buffer->is_unreadable)
		return buffer->map;
	if (file->backend == CAPTURE_MODEL && !real_ioctl(file->fd, DIRTY_IOCTL, &lent))
		return (const uint8_t *)(uintptr_t)lent.address;

	int error = real_ioctl(file->fd, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &args);
	void *map =
		error ? MAP_FAILED :
			mmap(NULL, buffer->size_B, PROT_READ, MAP_SHARED, file->fd, args.offset);

	buffer->is_unreadable = map == MAP_FAILED;
	if (buffer->is_unreadable)
		link_gap("a buffer of %" PRIu64
			 " bytes cannot be mapped (%s), so it holds zeros here",
			 buffer->size_B, errno_name(error ?: errno));
	else
		buffer->map = map;
	return buffer->map;
}

static uint64_t page_hash(const void *page)
{
	return page_is_zero(page) ? 0 : XXH3_64bits(page, CAPTURE_PAGE_SIZE) ?: 1;
}

static void scan_pages(void *context, uint32_t first, uint32_t count)
{
	const struct scan *scan = context;
	struct traced_buffer *buffer = scan->buffer;
	bool *touched =
		touched_pages(scan->map + (size_t)first * CAPTURE_PAGE_SIZE, count, scan->is_lazy);

	for (uint32_t i = first; i < first + count; i++) {
		const uint8_t *page = scan->map + (size_t)i * CAPTURE_PAGE_SIZE;

		if ((!touched[i - first] && !buffer->hashes[i]) ||
		    page_hash(page) == buffer->hashes[i])
			continue;

		const struct capture_page head = { buffer->id, i, CAPTURE_PAGE_BYTES, 0 };
		void *copy = mempcpy(link_record(CAPTURE_PAGE, sizeof(head) + CAPTURE_PAGE_SIZE),
				     &head, sizeof(head));

		/* Another thread may be writing: it is the copy that the capture will have. */
		buffer->hashes[i] = page_hash(memcpy(copy, page, CAPTURE_PAGE_SIZE));
	}
	free(touched);
}

void vm_scan(const struct traced_file *file, struct traced_vm *vm, bool after_job)
{
	watch_poll(file->fd, after_job);
	for (struct space_use *use = LIST_FIRST(&vm->space.awake), *next; use; use = next) {
		next = LIST_NEXT(use, link);

		struct traced_buffer *buffer = (struct traced_buffer *)use->buffer;
		struct scan scan = { buffer, .is_lazy = file->backend == CAPTURE_MODEL &&
							buffer->size_B > SMALL_BUFFER_B };

		/* One that can sleep is read in any case, so that it does. */
		bool may_differ = after_job ? use->writable_mappings :
					      buffer->has_other_writers || tracer.has_left_a_job ||
						      buffer->watch.can_sleep;

		/* Mapping may leave a note, which cannot come between a submit and its result. */
		if ((may_differ || use->writable_mappings) &&
		    (scan.map = buffer_map(file, buffer)) && may_differ &&
		    !watch_scan(&buffer->watch, file->fd, scan_pages, &scan))
			space_sleep(use);
	}
}
