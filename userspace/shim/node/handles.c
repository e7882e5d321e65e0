// SPDX-License-Identifier: MIT
#include "shim/node/handles.h"

#include <sys/mman.h>

#include "shim/process.h"

/* A claim is one of these, or a serial number that the first entry counts out. */
enum {
	CLAIM_AS_AT_FIRST_FORK,
	CLAIM_FREED,
};

#define CLAIMS (1 << 20)
#define CLAIMS_B (CLAIMS * sizeof(uint32_t))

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

void handles_unshare(struct handles *handles)
{
	if (handles->claims)
		munmap(handles->claims, CLAIMS_B);
	handles->claims = NULL;
}

void handles_finish(struct handles *handles)
{
	vec_free(&handles->slots);
	vec_free(&handles->free);
}

void handles_before_fork(struct handles *handles)
{
	if (handles->claims)
		return;
	handles->claims = mmap(NULL, CLAIMS_B, PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (handles->claims == MAP_FAILED)
		out_of_memory();
	handles->claims[0] = CLAIM_FREED;
}

void handles_leave_to_others(struct handles *handles, uint32_t last_ours, uint32_t last)
{
	for (uint32_t handle = handles->slots.count + 1; handle <= last; handle++) {
		vec_push(&handles->slots, (struct handle_slot){ .is_foreign = handle > last_ours });
		if (handle <= last_ours)
			heap_push(handles, handle);
	}
}

static _Atomic uint32_t *claim_on(const struct handles *handles, uint32_t handle)
{
	return handles->claims && handle && handle < CLAIMS ? &handles->claims[handle] : NULL;
}

static uint32_t new_claim(struct handles *handles, uint32_t handle)
{
	uint32_t serial = ++handles->claims[0];

	return handles->slots.items[handle - 1].claim = MAX(serial, CLAIM_FREED + 1u);
}

/* False if another process has taken the number. */
static bool claim(struct handles *handles, uint32_t handle)
{
	_Atomic uint32_t *shared = claim_on(handles, handle);
	uint32_t old = shared ? *shared : 0;

	return !shared || (old <= CLAIM_FREED && atomic_compare_exchange_strong(
							 shared, &old, new_claim(handles, handle)));
}

void handles_take_over(struct handles *handles, uint32_t handle)
{
	_Atomic uint32_t *shared = claim_on(handles, handle);

	if (shared)
		*shared = new_claim(handles, handle);
}

uint32_t handles_add(struct handles *handles, void *object)
{
	uint32_t handle;

	do {
		if (handles->free.count) {
			handle = heap_pop(handles);
		} else {
			vec_push(&handles->slots, (struct handle_slot){ 0 });
			handle = handles->slots.count;
		}
	} while (!claim(handles, handle));
	handles->slots.items[handle - 1].object = object;
	return handle;
}

void *handles_find(const struct handles *handles, uint32_t handle)
{
	const _Atomic uint32_t *shared = claim_on(handles, handle);
	struct handle_slot slot = { 0 };

	if (handle && handle <= handles->slots.count)
		slot = handles->slots.items[handle - 1];

	uint32_t latest = shared ? *shared : slot.claim;

	if ((latest != slot.claim && latest != CLAIM_FREED) || slot.is_foreign)
		process_refuse(-ENOENT,
			       "handle %u belongs to another process on the same open file, and "
			       "only vagx can share it",
			       handle);
	return latest == slot.claim ? slot.object : NULL;
}

void *handles_remove(struct handles *handles, uint32_t handle)
{
	_Atomic uint32_t *shared = claim_on(handles, handle);
	void *object = handles_find(handles, handle);

	if (!object)
		return NULL;
	if (shared)
		*shared = CLAIM_FREED;
	handles->slots.items[handle - 1].object = NULL;
	heap_push(handles, handle);
	return object;
}
