// SPDX-License-Identifier: MIT
#include "shim/handles.h"

static void heap_push(struct handles *handles, uint32_t handle)
{
	size_t at = handles->free.count;

	vec_push(&handles->free, handle);

	uint32_t *heap = handles->free.items;

	for (; at && heap[(at - 1) / 2] > handle; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = handle;
}

static uint32_t heap_pop(struct handles *handles)
{
	uint32_t *heap = handles->free.items;
	size_t count = --handles->free.count, at = 0;
	uint32_t lowest = heap[0], last = heap[count];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1] < heap[child];
		if (last < heap[child])
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return lowest;
}

void handles_finish(struct handles *handles)
{
	vec_free(&handles->slots);
	vec_free(&handles->free);
}

uint32_t handles_add(struct handles *handles, void *object)
{
	if (!handles->free.count) {
		vec_push(&handles->slots, object);
		return handles->slots.count;
	}

	uint32_t handle = heap_pop(handles);

	handles->slots.items[handle - 1] = object;
	return handle;
}

void *handles_find(const struct handles *handles, uint32_t handle)
{
	return handle && handle <= handles->slots.count ? handles->slots.items[handle - 1] : NULL;
}

void *handles_remove(struct handles *handles, uint32_t handle)
{
	void *object = handles_find(handles, handle);

	if (object) {
		handles->slots.items[handle - 1] = NULL;
		heap_push(handles, handle);
	}
	return object;
}
