// SPDX-License-Identifier: MIT
/* Reads a patch back the way the VDM and the TES do. */
#include "cli/tess/tess.h"
#include "streams/streams.h"

#define MAX_POINTS (65 * 65)
#define MAX_INDICES (64 * 64 * 6)

static bool corrupt(struct error *error, const char *what)
{
	return error_set(error, ERROR_FAILED, "the tessellator wrote %s", what);
}

static bool read_heap(const struct pipe_tessellation *written, uint64_t offset_B, void *to,
		      size_t size_B, struct error *error)
{
	if (offset_B > written->heap_size_B || size_B > written->heap_size_B - offset_B)
		return corrupt(error, "an address outside the heap");
	memcpy(to, written->heap + offset_B, size_B);
	return true;
}

static bool read_ids(struct tess_mesh *mesh, const struct pipe_tessellation *written,
		     uint64_t offset_B, size_t index_B, uint32_t count, uint32_t bias,
		     struct error *error)
{
	if (count > MAX_INDICES * KERNEL_WORKGROUP_THREADS)
		return corrupt(error, "more indices than a workgroup's patches can have");
	for (uint32_t i = 0; i < count; i++) {
		uint32_t index = 0;

		if (!read_heap(written, offset_B + i * index_B, &index, index_B, error))
			return false;
		vec_push(&mesh->indices, index + bias);
	}
	return true;
}

static bool read_block(const struct pipe_tessellation *written, uint32_t id,
		       struct tess_block *block, struct error *error)
{
	return read_heap(written, (uint64_t)(id >> TESS_BLOCK_SHIFT) * HEAP_UNIT_B, block,
			 sizeof(*block), error);
}

static const uint32_t *slot_words(const struct pipe_tessellation *written, uint32_t slot)
{
	return (const uint32_t *)(written->slots + (size_t)slot * TESS_SLOT_B);
}

static bool slot_is_empty(const struct pipe_tessellation *written, uint32_t slot)
{
	for (size_t i = 0; i < TESS_SLOT_B / sizeof(uint32_t); i++) {
		if (slot_words(written, slot)[i] != g13_word(vdm_barrier, 0, .returns = false))
			return false;
	}
	return true;
}

/* The slots are the host's, so a cursor's address is a pointer. */
static bool read_slot(struct stream_reader *reader UNUSED, const struct stream_record *record,
		      void *to)
{
	return memcpy(to, (const void *)(uintptr_t)record->address, record->size_B);
}

static bool read_list(struct tess_mesh *mesh, const struct pipe_tessellation *written,
		      struct tess_mode mode, const uint32_t *word, uint32_t *instances,
		      struct error *error)
{
	enum g13_primitive primitive = mode.output == TESS_POINTS ? G13_PRIMITIVE_POINTS :
				       mode.output == TESS_LINES  ? G13_PRIMITIVE_LINES :
								    G13_PRIMITIVE_TRIANGLES;
	struct g13_vdm_index_list list;
	struct stream_cursor rest = { &(struct stream_reader){ .read = read_slot },
				      .at = (uintptr_t)(word + 1) };

	if (!g13_vdm_index_list_unpack(word, &list))
		return corrupt(error, "a slot that is neither an Index List nor no-ops");
	if (list.primitive != primitive || !list.has_buffer || !list.has_count ||
	    !list.has_instances || !list.has_start || !list.has_buffer_size || list.has_indirect ||
	    list.has_unknown_pair || list.has_unknown_word || list.restart ||
	    list.index_size != G13_INDEX_SIZE_U16)
		return corrupt(error, "an Index List with the wrong flags");

	struct vdm_index_list draw = vdm_take_index_list(&rest, &list);

	*instances = draw.instances;
	if (draw.instances - 1 >= KERNEL_WORKGROUP_THREADS ||
	    draw.count * sizeof(uint16_t) > draw.buffer_B)
		return corrupt(error, "an Index List with the wrong instance count or buffer size");
	return read_ids(mesh, written, draw.buffer - written->heap_va, sizeof(uint16_t), draw.count,
			draw.start, error);
}

/* A patch's vertex IDs are among those of an instance of the first Index List from its slot on. */
static bool read_slots(struct tess_mesh *mesh, const struct pipe_tessellation *written,
		       struct tess_mode mode, uint32_t patch, uint32_t patch_count,
		       uint32_t *instance, struct error *error)
{
	uint32_t first = patch, last = patch, instances = 1;
	size_t kept = 0;

	while (slot_is_empty(written, last)) {
		if (++last == patch_count || last % KERNEL_WORKGROUP_THREADS == 0)
			return true;
	}
	while (first % KERNEL_WORKGROUP_THREADS && slot_is_empty(written, first - 1))
		first--;
	if (!read_list(mesh, written, mode, slot_words(written, last), &instances, error))
		return false;
	if (instances > last + 1 - first)
		return corrupt(error, "more instances than empty slots");
	last -= instances - 1;
	*instance = patch > last ? patch - last : 0;
	if (instances > 1)
		first = last;

	vec_foreach(id, &mesh->indices) {
		struct tess_block block;

		if (!read_block(written, *id, &block, error))
			return false;
		if (block.patch < first || block.patch > last)
			return corrupt(error, "patches out of order");
		first = block.patch;
		if (block.patch + *instance == patch)
			mesh->indices.items[kept++] = *id;
	}
	mesh->indices.count = kept;
	return true;
}

static bool read_range(struct tess_mesh *mesh, const struct pipe_tessellation *written,
		       uint32_t patch, uint32_t patch_count, struct error *error)
{
	uint32_t start = written->counts[patch];
	uint32_t end =
		patch + 1 < patch_count ? written->counts[patch + 1] : written->draw.index_count;

	return read_ids(mesh, written,
			((uint64_t)written->draw.first_index + start) * sizeof(uint32_t),
			sizeof(uint32_t), end - start, written->draw.index_bias, error);
}

bool tess_mesh_read(struct tess_mesh *mesh, const struct pipe_tessellation *written,
		    struct tess_mode mode, uint32_t patch, uint32_t patch_count,
		    struct error *error)
{
	uint32_t first_id = UINT32_MAX, points = 0, instance = 0;

	mesh->points.count = mesh->indices.count = 0;
	if (written->slots ?
		    !read_slots(mesh, written, mode, patch, patch_count, &instance, error) :
		    !read_range(mesh, written, patch, patch_count, error))
		return false;

	vec_foreach(id, &mesh->indices)
		first_id = MIN(first_id, *id);
	vec_foreach(index, &mesh->indices) {
		*index -= first_id;
		if (*index >= MAX_POINTS)
			return corrupt(error, "an index past any patch's last point");
		points = MAX(points, *index + 1);
	}
	for (uint32_t i = 0; i < points; i++) {
		uint32_t id = first_id + i;
		struct tess_block block = { 0 };
		struct tess_point point;

		if (!read_block(written, id, &block, error) ||
		    !read_heap(written, (uint64_t)(id + block.point_bias) * HEAP_UNIT_B, &point,
			       sizeof(point), error))
			return false;
		if (block.patch + instance != patch)
			return corrupt(error, "a vertex ID that belongs to another patch");
		vec_push(&mesh->points, point);
	}
	return true;
}

void tess_mesh_free(struct tess_mesh *mesh)
{
	vec_free(&mesh->points);
	vec_free(&mesh->indices);
}
