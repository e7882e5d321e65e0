// SPDX-License-Identifier: MIT
/*
 * Turns an Index List's vertices into batches of points, lines or triangles.
 *
 * The hardware draws loops, fans and quads itself: Mesa passes them to it unchanged. Which vertex
 * goes where in each primitive is assumed, and follows OpenGL's rules for the provoking vertex. A
 * vertex's ID is its index plus `start`. The primitive ID starts from 0 in each instance (assumed).
 */
#include "model/raster/render.h"

struct assembler {
	struct worker *worker;
	struct render *render;
	struct batch batch;
	uint32_t batch_limit;
	uint32_t vertex_ids[3 * BATCH_PRIMITIVES];

	/* Since the start or the last restart. recent[0] is the newest. */
	uint32_t seen, first, recent[4];
};

static void submit(struct assembler *as)
{
	struct render *render = as->render;
	size_t ids_B = as->batch.count * as->batch.draw->corners * sizeof(uint32_t);

	if (!as->batch.count)
		return;

	as->batch.vertex_ids =
		memcpy(worker_alloc_geometry(as->worker, ids_B), as->vertex_ids, ids_B);
	render->batches[render->batch_count++] = as->batch;
	render->waiting_primitives += as->batch.count;
	as->batch.first_id += as->batch.count;
	as->batch.count = 0;

	uint32_t forced = as->worker->job->partial_render_primitives;

	if (render->batch_count == ARRAY_SIZE(render->batches))
		vertex_flush(as->worker, render);
	if ((forced && render->waiting_primitives >= forced) ||
	    as->worker->model->geometry_B >= tiler_memory_B(as->worker))
		render_release(as->worker, render, as->batch.draw);
}

static void emit(struct assembler *as, uint32_t a, uint32_t b, uint32_t c)
{
	uint32_t *ids = &as->vertex_ids[as->batch.count * as->batch.draw->corners];

	ids[0] = a;
	ids[1] = b;
	ids[2] = c;
	if (++as->batch.count == as->batch_limit)
		submit(as);
}

/* Both halves have the provoking vertex, which is `a` or `d`, in its place. */
static void emit_quad(struct assembler *as, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
	if (as->batch.draw->assembly.provoking_vertex) {
		emit(as, a, b, d);
		emit(as, b, c, d);
	} else {
		emit(as, a, b, c);
		emit(as, a, c, d);
	}
}

static void add_vertex(struct assembler *as, enum g13_primitive primitive, uint32_t id)
{
	bool last_provokes = as->batch.draw->assembly.provoking_vertex;
	uint32_t *v = as->recent, seen = ++as->seen;

	v[3] = v[2];
	v[2] = v[1];
	v[1] = v[0];
	v[0] = id;
	if (seen == 1)
		as->first = id;
	if (seen < as->batch.draw->corners)
		return;

	switch (primitive) {
	case G13_PRIMITIVE_POINTS:
		emit(as, id, 0, 0);
		break;
	case G13_PRIMITIVE_LINES:
	case G13_PRIMITIVE_LINE_STRIP:
	case G13_PRIMITIVE_LINE_LOOP:
		if (primitive != G13_PRIMITIVE_LINES || seen % 2 == 0)
			emit(as, v[1], v[0], 0);
		break;
	case G13_PRIMITIVE_TRIANGLES:
		if (seen % 3 == 0)
			emit(as, v[2], v[1], v[0]);
		break;
	case G13_PRIMITIVE_TRIANGLE_STRIP:
		if (seen % 2)
			emit(as, v[2], v[1], v[0]);
		else if (last_provokes)
			emit(as, v[1], v[2], v[0]);
		else
			emit(as, v[2], v[0], v[1]);
		break;
	case G13_PRIMITIVE_TRIANGLE_FAN:
		emit(as, as->first, v[1], v[0]);
		break;
	case G13_PRIMITIVE_QUADS:
		if (seen % 4 == 0)
			emit_quad(as, v[3], v[2], v[1], v[0]);
		break;
	case G13_PRIMITIVE_QUAD_STRIP:
		if (seen % 2 == 0 && last_provokes)
			emit_quad(as, v[1], v[3], v[2], v[0]);
		else if (seen % 2 == 0)
			emit_quad(as, v[3], v[2], v[0], v[1]);
		break;
	}
}

static void restart(struct assembler *as, enum g13_primitive primitive)
{
	if (primitive == G13_PRIMITIVE_LINE_LOOP && as->seen > 1)
		emit(as, as->recent[0], as->first, 0);
	as->seen = 0;
}

INLINE uint32_t index_at(const void *indices, unsigned index_B, size_t i)
{
	return index_B == 4 ? ((const uint32_t *)indices)[i] :
	       index_B == 2 ? ((const uint16_t *)indices)[i] :
			      ((const uint8_t *)indices)[i];
}

/*
 * The buffer's size does not make later indices zero: Honeykrisp copies the buffer and pads it, for
 * that reason (libagx/draws.cl). They are assumed to come from memory. They cannot fault, since
 * Honeykrisp draws any number of them from a page of zeros whose size it gives as 4 bytes.
 */
static uint32_t read_index(struct worker *worker, const struct index_list *list, uint32_t i)
{
	uint64_t index_B = BIT(list->flags.index_size);
	uint64_t offset_B = (list->words.first_index + i) * index_B;
	uint64_t address = (list->words.buffer + offset_B) & -index_B;
	const void *index = offset_B < list->words.buffer_B ?
				    mmu_map(worker, address, false, "index buffer") :
				    mmu_try(worker, address, false);

	return index ? index_at(index, index_B, 0) : 0;
}

static void observe_indices(struct worker *worker, const struct index_list *list)
{
	uint64_t index_B = BIT(list->flags.index_size);
	uint64_t start_B = list->words.first_index * index_B;
	uint64_t end_B = MIN(start_B + list->words.count * index_B, list->words.buffer_B);

	if (list->flags.has_buffer && start_B < end_B)
		observe_range(worker, UNIT_INDICES, (list->words.buffer + start_B) & -index_B,
			      end_B - start_B);
}

/*
 * As add_vertex(), for as many whole triangles of a list as fit in the batch. Gives the number of
 * indices that it took, which is 0 if they have a restart or do not lie in one mapping.
 */
static VECTORISED uint32_t add_triangles(struct assembler *as, const struct index_list *list,
					 uint32_t first)
{
	uint32_t count =
		3 * MIN((list->words.count - first) / 3, as->batch_limit - as->batch.count);
	uint32_t *restrict ids = &as->vertex_ids[3 * as->batch.count], start = list->words.start;
	uint64_t index_B = BIT(list->flags.index_size);
	uint64_t address =
		(list->words.buffer + (list->words.first_index + first) * index_B) & -index_B;

	if (list->flags.has_buffer) {
		const struct model_mapping *mapping = mmu_try_mapping(as->worker, address, false);
		uint32_t restarts = 0, restart_index = list->restart_index;

		if (!mapping || count * index_B > mapping->size_B - (address - mapping->address))
			return 0;

		const void *indices = (const uint8_t *)mapping->host + (address - mapping->address);

		for (size_t i = 0; i < count; i++) {
			uint32_t index = index_at(indices, index_B, i);

			restarts |= index == restart_index;
			ids[i] = index + start;
		}
		if (restarts && list->flags.restart)
			return 0;
	} else {
		for (size_t i = 0; i < count; i++)
			ids[i] = first + i + start;
	}
	as->batch.count += count / 3;
	if (as->batch.count == as->batch_limit)
		submit(as);
	return count;
}

void assembly_run(struct worker *worker, struct render *render, struct draw *draw,
		  const struct index_list *list)
{
	struct assembler as;

	as.worker = worker;
	as.render = render;
	as.batch_limit =
		MIN(worker->job->partial_render_primitives ?: UINT32_MAX, BATCH_PRIMITIVES);
	as.seen = as.first = 0;
	memset(as.recent, 0, sizeof(as.recent));

	observe_indices(worker, list);
	for (uint32_t instance = 0; instance < list->words.instances; instance++) {
		as.batch = (struct batch){ .draw = draw, .instance = instance };

		uint32_t i = 0, taken;

		do {
			worker_poll(worker);
			mmu_sync(worker);
			taken = list->flags.primitive == G13_PRIMITIVE_TRIANGLES ?
					add_triangles(&as, list, i) :
					0;
			i += taken;
		} while (taken);
		for (; i < list->words.count; i++) {
			if (i % BATCH_PRIMITIVES == 0) {
				worker_poll(worker);
				mmu_sync(worker);
			}

			uint32_t index = list->flags.has_buffer ? read_index(worker, list, i) : i;

			if (list->flags.has_buffer && list->flags.restart &&
			    index == list->restart_index)
				restart(&as, list->flags.primitive);
			else
				add_vertex(&as, list->flags.primitive, index + list->words.start);
		}
		restart(&as, list->flags.primitive);
		submit(&as);
	}
}
