// SPDX-License-Identifier: MIT
#include "shim/handles.h"

uint32_t handles_add(struct handles *handles, void *object)
{
	size_t slot = handles->first_free;

	while (slot < handles->slots.count && handles->slots.items[slot])
		slot++;
	if (slot == handles->slots.count)
		vec_push(&handles->slots, NULL);
	handles->slots.items[slot] = object;
	handles->first_free = slot + 1;
	return slot + 1;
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
		handles->first_free = MIN(handles->first_free, handle - 1);
	}
	return object;
}
