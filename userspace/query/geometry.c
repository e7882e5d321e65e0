// SPDX-License-Identifier: MIT
/* A draw's vertices and primitives, as the vertex shader and the clipper left them. */
#include <math.h>

#include "model/raster/fragment.h"
#include "query/usage.h"

#define MAX_GEOMETRY_B (128 << 20)
#define FITTED_SIDE 1024
#define FITTED_MARGIN 16

/* Lines are cut where w falls below this, so that they never pass through the eye. */
#define LEAST_W 1e-6

struct vertex {
	uint32_t instance, id;
	uint8_t view;
	uint32_t outputs[]; /* at least a position */
};

struct kept_primitive {
	uint32_t id, instance;
	uint8_t fate, view;
	const struct vertex *corners[3];
};

struct geometry {
	struct cache cache;
	unsigned corners, words;
	bool has_views, is_truncated;
	struct g13_ppp_viewport viewports[MAX_VIEWPORTS];
	VEC(struct kept_primitive) primitives;
	VEC(struct vertex *) vertices;
};

struct collector {
	struct observer observer;
	uint64_t serial;
	struct geometry *geometry;
	void *vertices; /* a tree */
	size_t size_B;
};

static int compare_vertices(const void *a, const void *b)
{
	const struct vertex *x = a, *y = b;

	return COMPARE(x->instance, y->instance) ?: COMPARE(x->id, y->id);
}

static const struct vertex *keep_vertex(struct collector *collector,
					const struct assembled_primitive *from, unsigned corner)
{
	struct vertex key = { from->instance, from->vertex_ids[corner], from->view };
	struct vertex *vertex = tree_find(&collector->vertices, &key, compare_vertices);
	unsigned words = collector->geometry->words;
	size_t size_B = sizeof(key) + MAX(words, POSITION_WORDS) * sizeof(uint32_t);

	if (vertex)
		return vertex;
	vertex = xcalloc(1, size_B);
	*vertex = key;
	memcpy(vertex->outputs, from->outputs[corner], words * sizeof(uint32_t));
	if (!tsearch(vertex, &collector->vertices, compare_vertices))
		out_of_memory();
	collector->size_B += size_B + 8 * sizeof(void *);
	return vertex;
}

static void keep_primitive(struct collector *collector, struct worker *worker,
			   const struct assembled_primitive *from)
{
	struct geometry *geometry = collector->geometry;
	struct kept_primitive kept = { from->id, from->instance, from->fate, .view = from->view };

	if ((geometry->is_truncated = collector->size_B > MAX_GEOMETRY_B))
		replayer_stop(worker);
	for (unsigned c = 0; c < geometry->corners; c++)
		kept.corners[c] = keep_vertex(collector, from, c);
	vec_push(&geometry->primitives, kept);
	collector->size_B += sizeof(kept);
}

static void notify(struct observer *observer, const struct event *event)
{
	struct collector *collector = (struct collector *)observer;
	struct geometry *geometry = collector->geometry;
	const struct draw *draw = event->draw;

	if (event->kind == EVENT_TILE) {
		if (!event->tile->render->is_partial)
			replayer_stop(event->worker);
	} else if (draw->site.serial != collector->serial) {
		return;
	} else if (event->kind == EVENT_PRIMITIVE) {
		keep_primitive(collector, event->worker, event->assembled);
	} else {
		replayer_keep_order(event->worker);
		geometry->corners = draw->corners;
		geometry->words = draw->vertex_words;
		geometry->has_views = draw->ppp;
		for (unsigned i = 0; draw->ppp && i < draw->ppp->view_count; i++)
			geometry->viewports[i] = draw->ppp->views[i].viewport;
	}
}

static void list_vertex(const void *node, VISIT visit, void *geometry)
{
	if (visit == postorder || visit == leaf)
		vec_push(&((struct geometry *)geometry)->vertices, *(struct vertex *const *)node);
}

static void release(struct cache *cache)
{
	struct geometry *geometry = (struct geometry *)cache;

	vec_foreach(vertex, &geometry->vertices)
		free(*vertex);
	vec_free(&geometry->vertices);
	vec_free(&geometry->primitives);
}

static const struct geometry *find_geometry(struct call *call, struct place *place)
{
	if (!call_place(call, PLACE_DRAW, place))
		return NULL;

	struct geometry *geometry = cache_find(call->capture, CACHE_GEOMETRY, place->id);

	if (geometry)
		return geometry;
	geometry = xcalloc(1, sizeof(*geometry));
	geometry->cache.release = release;
	cache_replace(call->capture, CACHE_GEOMETRY, &geometry->cache);

	struct collector collector = {
		{ BIT(EVENT_DRAW) | BIT(EVENT_PRIMITIVE) | BIT(EVENT_TILE), notify, NULL },
		place->work->serial,
		.geometry = geometry,
	};
	bool ok = replayer_run(call->replayer, place,
			       (struct run){ .observer = &collector.observer }, call->error);

	twalk_r(collector.vertices, list_vertex, geometry);
	tree_forget(&collector.vertices);
	if (ok)
		geometry->cache.event = place->id;
	return ok ? geometry : NULL;
}

static void read_position(const struct vertex *vertex, double position[4])
{
	for (unsigned i = 0; i < POSITION_WORDS; i++)
		position[i] = bits_float(vertex->outputs[i]);
}

/* False if it has no place in the window. */
static bool project(const struct g13_ppp_viewport *viewport, const double p[4], double window[3])
{
	window[0] = (float)(p[0] / p[3] * viewport->scale_x + viewport->translate_x);
	window[1] = (float)(p[1] / p[3] * viewport->scale_y + viewport->translate_y);
	window[2] = (float)(p[2] / p[3] * viewport->scale_z + viewport->translate_z);
	return p[3] > 0 && isfinite(window[0]) && isfinite(window[1]);
}

static bool find_window(const struct geometry *geometry, const struct vertex *vertex, unsigned view,
			double window[3])
{
	double position[4];

	read_position(vertex, position);
	return geometry->has_views && project(&geometry->viewports[view], position, window);
}

static void put_vertex(json_object *json, const struct geometry *geometry,
		       const struct vertex *vertex, bool with_bits)
{
	double position[4], window[3];

	read_position(vertex, position);
	put_number(json, "id", vertex->id);
	put_number(json, "instance", vertex->instance);
	put_reals(json, "position", position, 4);
	if (find_window(geometry, vertex, vertex->view, window))
		put_reals(json, "window", window, 3);

	json_object *outputs = put_list(json, "outputs");
	json_object *bits = with_bits ? put_list(json, "bits") : NULL;

	for (unsigned i = POSITION_WORDS; i < geometry->words; i++) {
		put_real(outputs, NULL, bits_float(vertex->outputs[i]));
		if (bits)
			put_format(bits, NULL, "0x%08x", vertex->outputs[i]);
	}
}

bool query_vertices(struct call *call)
{
	struct place place;
	const struct geometry *geometry = find_geometry(call, &place);

	if (!geometry)
		return false;

	struct range range = call_range(call, geometry->vertices.count, PAGE_DEFAULT);

	put_bool(call->json, "truncated", geometry->is_truncated);

	json_object *list = put_list(call->json, "vertices");

	for (size_t i = range.first; i < range.end; i++)
		put_vertex(put_object(list, NULL), geometry, geometry->vertices.items[i],
			   call->request->format == QUERY_JSON);
	return true;
}

/* Where each corner's index is. The model gives only the vertices that the indices named. */
struct index_finder {
	struct submit_memory *memory;
	const struct survey_work *work;
	void *first_uses; /* a tree of struct index_use */
	uint32_t read_count;
};

struct index_use {
	uint32_t vertex, place;
};

static int compare_uses(const void *a, const void *b)
{
	return COMPARE(((const struct index_use *)a)->vertex,
		       ((const struct index_use *)b)->vertex);
}

static uint64_t index_address(const struct index_finder *finder, uint64_t place)
{
	return finder->work->draw.indices + place * finder->work->draw.index_B;
}

static uint32_t vertex_at(const struct index_finder *finder, uint64_t place)
{
	uint32_t index = 0;

	submit_memory_read(finder->memory, index_address(finder, place), &index,
			   finder->work->draw.index_B);
	return index + finder->work->draw.start;
}

/* The address of the first index that gives the vertex, or 0. */
static uint64_t find_first_use(struct index_finder *finder, uint32_t vertex)
{
	__auto_type draw = &finder->work->draw;
	const struct index_use key = { .vertex = vertex }, *use;

	while (!(use = tree_find(&finder->first_uses, &key, compare_uses)) &&
	       finder->read_count < MIN(draw->count, MAX_GEOMETRY_B / 64)) {
		struct index_use next = { .place = finder->read_count++ };

		next.vertex = vertex_at(finder, next.place);
		tree_intern(&finder->first_uses, &next, sizeof(next), compare_uses);
	}
	return use ? index_address(finder, use->place) : 0;
}

/* A restart moves the later indices, so where they are not in their usual places, any use must do.
 */
static uint64_t find_index(struct index_finder *finder, const struct kept_primitive *primitive,
			   unsigned corners, unsigned corner)
{
	__auto_type draw = &finder->work->draw;
	bool is_list = draw->primitive == G13_PRIMITIVE_POINTS ||
		       draw->primitive == G13_PRIMITIVE_LINES ||
		       draw->primitive == G13_PRIMITIVE_TRIANGLES;
	uint64_t first = (uint64_t)primitive->id * (is_list ? corners : 1);
	uint32_t vertex = primitive->corners[corner]->id;

	for (unsigned c = 0; c < corners; c++) {
		uint64_t place = first + (corner + c) % corners;

		if (place < draw->count && vertex_at(finder, place) == vertex)
			return index_address(finder, place);
	}
	return find_first_use(finder, vertex);
}

static void put_primitive(json_object *json, const struct geometry *geometry,
			  const struct kept_primitive *primitive, struct index_finder *finder)
{
	static const char *const fates[] = {
		[PRIMITIVE_DRAWN] = "drawn",
		[PRIMITIVE_CULLED] = "culled",
		[PRIMITIVE_CLIPPED] = "clipped",
		[PRIMITIVE_EMPTY] = "empty",
		[PRIMITIVE_NOT_FINITE] = "not_finite",
		[PRIMITIVE_NOT_RASTERISED] = "not_rasterised",
	};

	put_number(json, "id", primitive->id);
	put_number(json, "instance", primitive->instance);

	json_object *ids = put_list(json, "vertices");

	put_text(json, "fate", fates[primitive->fate]);

	json_object *windows = put_list(json, "window"), *positions = put_list(json, "positions");
	json_object *indices =
		finder->work->draw.index_B ? put_list(json, "index_addresses") : NULL;

	for (unsigned c = 0; c < geometry->corners; c++) {
		const struct vertex *vertex = primitive->corners[c];
		uint64_t index = indices ? find_index(finder, primitive, geometry->corners, c) : 0;
		double position[4], window[3];

		read_position(vertex, position);
		put_number(ids, NULL, vertex->id);
		put_reals(positions, NULL, position, 4);
		if (find_window(geometry, vertex, primitive->view, window))
			put_reals(windows, NULL, window, 3);
		else
			put_null(windows, NULL);
		if (index)
			put_address(indices, NULL, index);
		else if (indices)
			put_null(indices, NULL);
	}
}

struct canvas {
	struct picture picture;
	double scale, origin[2]; /* the window's point that is at the picture's corner */
};

static void draw_line(struct canvas *canvas, const double a[2], const double b[2], uint8_t shade)
{
	const double size[2] = { canvas->picture.width, canvas->picture.height };
	double from[2], along[2], first = 0, last = 1;

	for (unsigned i = 0; i < 2; i++) {
		from[i] = (a[i] - canvas->origin[i]) * canvas->scale;
		along[i] = (b[i] - a[i]) * canvas->scale;
		if (along[i] == 0 && (from[i] < 0 || from[i] > size[i]))
			return;
		if (along[i] == 0)
			continue;
		first = fmax(first, fmin(-from[i] / along[i], (size[i] - from[i]) / along[i]));
		last = fmin(last, fmax(-from[i] / along[i], (size[i] - from[i]) / along[i]));
	}

	double length = fmax(fabs(along[0]), fabs(along[1])) * (last - first);
	unsigned steps = last >= first ? fmin(length, size[0] + size[1]) + 1 : 0;

	for (unsigned step = 0; steps && step <= steps; step++) {
		double t = first + (last - first) * step / steps;
		size_t x = fmin(fmax(from[0] + along[0] * t, 0), size[0] - 1);
		size_t y = fmin(fmax(from[1] + along[1] * t, 0), size[1] - 1);
		uint8_t *pixel = canvas->picture.pixels[y * canvas->picture.width + x];

		memset(pixel, MAX(*pixel, shade), 3);
	}
}

static void draw_edge(struct canvas *canvas, const struct g13_ppp_viewport *viewport,
		      const struct vertex *a, const struct vertex *b, uint8_t shade)
{
	double ends[2][4], windows[2][3];

	read_position(a, ends[0]);
	read_position(b, ends[1]);
	for (unsigned e = 0; e < 2; e++) {
		double t = (LEAST_W - ends[e][3]) / (ends[!e][3] - ends[e][3]);

		for (unsigned i = 0; ends[e][3] <= 0 && ends[!e][3] > LEAST_W && i < 4; i++)
			ends[e][i] += t * (ends[!e][i] - ends[e][i]);
	}
	if (project(viewport, ends[0], windows[0]) && project(viewport, ends[1], windows[1]))
		draw_line(canvas, windows[0], windows[1], shade);
}

static struct canvas fit_canvas(const struct geometry *geometry)
{
	double least[2] = { INFINITY, INFINITY }, most[2] = { -INFINITY, -INFINITY }, window[3];

	vec_foreach(vertex, &geometry->vertices) {
		for (unsigned i = 0;
		     i < 2 && find_window(geometry, *vertex, (*vertex)->view, window); i++) {
			least[i] = fmin(least[i], window[i]);
			most[i] = fmax(most[i], window[i]);
		}
	}

	double extent = fmax(fmax(most[0] - least[0], most[1] - least[1]), 1.0 / SUBPIXELS);
	double scale = (FITTED_SIDE - 2 * FITTED_MARGIN) / extent, half = FITTED_SIDE / scale / 2;

	return (struct canvas){ picture_create(FITTED_SIDE, FITTED_SIDE),
				scale,
				{ (least[0] + most[0]) / 2 - half,
				  (least[1] + most[1]) / 2 - half } };
}

/* White on black, and grey for what was not drawn. */
static bool give_wireframe(struct call *call, const struct geometry *geometry,
			   const struct drm_asahi_cmd_render *render)
{
	bool fits = call_number(call, "fit", 0, 1), flip = call_number(call, "flip", 0, 1);
	size_t pixels = (size_t)render->width_px * render->height_px;

	if (!geometry->has_views)
		return error_set(call->error, ERROR_UNSUPPORTED, "the draw rasterises nothing");
	if (!fits && (!pixels || pixels > BIT(26)))
		return error_set(call->error, ERROR_UNSUPPORTED,
				 "a wireframe cannot be %ux%u; give fit=1", render->width_px,
				 render->height_px);

	struct canvas canvas =
		fits ? fit_canvas(geometry) :
		       (struct canvas){ picture_create(render->width_px, render->height_px),
					.scale = 1 };

	for (size_t i = 0; i < (size_t)canvas.picture.width * canvas.picture.height; i++)
		canvas.picture.pixels[i][3] = UINT8_MAX;
	vec_foreach(each, &geometry->primitives) {
		for (unsigned c = 0; c < geometry->corners; c++)
			draw_edge(&canvas, &geometry->viewports[each->view], each->corners[c],
				  each->corners[(c + 1) % geometry->corners],
				  each->fate == PRIMITIVE_DRAWN ? UINT8_MAX : UINT8_MAX / 3);
		if (!replayer_poll(call->replayer, call->error)) {
			free(canvas.picture.pixels);
			return false;
		}
	}
	return call_give_png(call, canvas.picture, flip);
}

bool query_primitives(struct call *call)
{
	struct place place;
	const struct geometry *geometry = find_geometry(call, &place);

	if (!geometry)
		return false;

	const struct drm_asahi_cmd_render *render = &place.command->payload.render;

	if (call->request->format == QUERY_PNG)
		return give_wireframe(call, geometry, render);
	if (place.work->draw.index_B && !usage_run(call, &place))
		return false;

	struct range range = call_range(call, geometry->primitives.count, PAGE_DEFAULT);
	struct index_finder finder = { &call->replayer->memory, .work = place.work };

	put_bool(call->json, "truncated", geometry->is_truncated);
	put_number(call->json, "width", render->width_px);
	put_number(call->json, "height", render->height_px);
	if (place.work->draw.index_B)
		put_format(call->json, "index_type", "u%u", 8 * place.work->draw.index_B);

	json_object *list = put_list(call->json, "primitives");

	for (size_t i = range.first; i < range.end; i++)
		put_primitive(put_object(list, NULL), geometry, &geometry->primitives.items[i],
			      &finder);
	tdestroy(finder.first_uses, free);
	return true;
}
