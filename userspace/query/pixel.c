// SPDX-License-Identifier: MIT
/*
 * The history of one sample. The frequent events are taken only in its tile.
 *
 * The order of a list is the API's. The hardware's differs: it tests an opaque fragment at once,
 * and shades it later or never. So a fragment has the depth and stencil from around its tests, and
 * the tile buffer from around its shader. If it had no test or no shader, it has what the last one
 * left.
 */
#include <math.h>

#include "model/core/transfer.h"
#include "model/raster/fragment.h"
#include "query/image.h"

#define MAX_FRAGMENTS 4096
#define SAMPLE_B UINT8_MAX

#define TILE_EVENTS                                                                                \
	(BIT(EVENT_TESTS) | BIT(EVENT_FRAGMENT) | BIT(EVENT_WAVE_RUN) | BIT(EVENT_WAVE_END) |      \
	 BIT(EVENT_DESCRIPTOR))

struct values {
	float depth;
	uint8_t stencil;
	uint8_t bytes[SAMPLE_B + sizeof(union texel)]; /* a store may reach past a sample */
};

struct fragment {
	uint64_t serial;
	uint32_t instance, id, order;
	const struct primitive *primitive; /* only to know it again, while its tile runs */
	enum g13_pass_type pass_type;
	const char *fate;
	bool is_rasterised, is_back_facing, is_tested, is_shaded;
	const char *failure; /* which test */
	float depth;
	unsigned run;
	struct values before, after;
};

/* Where the end-of-tile program finds an attachment in a sample. */
struct target {
	struct g13_pbe_packed pbe;
	struct texel_format format; /* in the tile */
	unsigned offset_B, components;
};

struct history {
	struct observer observer;
	unsigned x, y, layer, sample;
	const struct drm_asahi_cmd_render *render;

	pthread_mutex_t lock; /* for `fragments`, while primitives are clipped */
	VEC(struct fragment) fragments;
	bool is_truncated;

	/* These are for the one worker that has the tile. */
	const struct worker *_Atomic owner;
	const struct tile *tile;
	size_t first_open; /* fragments before it are from earlier partial renders */
	bool has_initial, is_unorm;
	struct values initial, now;
	uint64_t run_serial;
	unsigned runs;  /* of the pixel's thread, in that draw */
	size_t shading; /* the fragment whose shader runs, plus one */
	struct target targets[DECODE_MAX_TARGETS];
	unsigned target_count;
};

/* NULL past the limit. */
static struct fragment *add_fragment(struct history *history, const struct draw *draw,
				     uint32_t instance, uint32_t id)
{
	if ((history->is_truncated = history->fragments.count == MAX_FRAGMENTS))
		return NULL;
	return vec_push(&history->fragments,
			(struct fragment){
				draw->site.serial, instance, id, history->fragments.count,
				.pass_type = draw->ppp->control.pass_type, .fate = "unfinished" });
}

static struct fragment *fragment_of(struct history *history, const struct primitive *primitive)
{
	for (size_t i = history->fragments.count; i-- > history->first_open;) {
		if (history->fragments.items[i].primitive == primitive)
			return &history->fragments.items[i];
	}

	struct fragment *added =
		add_fragment(history, primitive->draw, primitive->instance, primitive->id);

	if (added) {
		added->primitive = primitive;
		added->is_rasterised = true;
		added->is_back_facing = primitive->back_facing;
	}
	return added;
}

/*
 * Whether a triangle would cover the sample if nothing stopped it. The weights of its corners come
 * from clip space, so it may pass behind the eye. A sample on an edge may be given to both sides.
 */
static bool would_cover(const struct history *history, const struct draw *draw,
			const struct assembled_primitive *triangle, double weights[3])
{
	const struct g13_ppp_viewport *viewport = &draw->ppp->views[triangle->view].viewport;
	uint8_t packed = history->render->ppp_multisamplectl >> 8 * history->sample;
	struct g13_sample_position position;
	double x[3], y[3], w = 0;

	(void)g13_sample_position_unpack(&packed, &position);
	for (unsigned c = 0; c < 3; c++) {
		const uint32_t *corner = triangle->outputs[c];

		x[c] = bits_float(corner[0]) * (double)viewport->scale_x +
		       bits_float(corner[3]) *
			       (viewport->translate_x - (history->x + position.x_16ths / 16.0));
		y[c] = bits_float(corner[1]) * (double)viewport->scale_y +
		       bits_float(corner[3]) *
			       (viewport->translate_y - (history->y + position.y_16ths / 16.0));
	}
	for (unsigned c = 0; c < 3; c++) {
		weights[c] = x[(c + 1) % 3] * y[(c + 2) % 3] - x[(c + 2) % 3] * y[(c + 1) % 3];
		w += weights[c] * bits_float(triangle->outputs[c][3]);
	}
	for (unsigned c = 0; c < 3; c++)
		weights[c] /= w;
	return isfinite(w) && w != 0 && weights[0] >= 0 && weights[1] >= 0 && weights[2] >= 0;
}

/* The weights are those of a point whose w is 1. */
static bool is_clipped(const struct ppp *ppp, const struct assembled_primitive *triangle,
		       const double weights[3])
{
	for (unsigned word = 2; word < ppp->vertex_words;
	     word = word == 2 ? ppp->clip_word : word + 1) {
		double value = 0;

		for (unsigned c = 0; c < 3; c++)
			value += weights[c] * bits_float(triangle->outputs[c][word]);
		if (word == 2 ? ppp->cull.depth_clip && (value < 0 || value > 1) : value < 0)
			return true;
	}
	return false;
}

static void take_primitive(struct history *history, const struct draw *draw,
			   const struct assembled_primitive *triangle)
{
	double weights[3];

	if (draw->corners != 3 || !draw->ppp || triangle->layer != history->layer ||
	    !would_cover(history, draw, triangle, weights))
		return;

	const struct box pixel = { history->x, history->y, history->x + 1, history->y + 1 };
	const char *fate =
		triangle->fate == PRIMITIVE_CULLED       ? "culled" :
		is_clipped(draw->ppp, triangle, weights) ? "clipped" :
		box_is_empty(box_intersect(pixel, draw->ppp->views[triangle->view].box)) ?
							   "scissored" :
							   NULL;

	if (!fate)
		return;
	pthread_mutex_lock(&history->lock);

	struct fragment *added = add_fragment(history, draw, triangle->instance, triangle->id);

	if (added)
		added->fate = fate;
	pthread_mutex_unlock(&history->lock);
}

static unsigned pixel_in_tile(const struct history *history)
{
	return interleave(history->x - history->tile->box.min_x,
			  history->y - history->tile->box.min_y);
}

static void read_tile_buffer(const struct history *history, struct values *values)
{
	const struct tile_layout *layout = &history->tile->render->tile;
	size_t sample = pixel_in_tile(history) * layout->samples + history->sample;

	memcpy(values->bytes, history->tile->worker->local_memory + sample * layout->sample_size_B,
	       layout->sample_size_B);
}

static void take_tile(struct history *history, struct worker *worker, const struct tile *tile)
{
	const struct box pixel = { history->x, history->y, history->x + 1, history->y + 1 };
	bool is_ours =
		tile->layer == history->layer && !box_is_empty(box_intersect(pixel, tile->box));

	worker_set_observed(worker, TILE_EVENTS, is_ours);
	if (!is_ours) {
		const struct worker *expected = worker;

		atomic_compare_exchange_strong(&history->owner, &expected, NULL);
		return;
	}
	history->owner = worker;
	history->tile = tile;
	history->first_open = history->fragments.count;
	history->target_count = 0;
	history->is_unorm = depth_is_unorm(tile->render);
	history->now.depth = tile->depth[history->sample][pixel_in_tile(history)];
	history->now.stencil = tile->stencil[history->sample][pixel_in_tile(history)];
	if (!history->has_initial)
		history->initial = history->now;
	history->has_initial = true;
}

static void take_tests(struct history *history, const struct sample_tests *tests)
{
	uint32_t lanes = lanes_where(i, (tests->x[i] == history->x) & (tests->y[i] == history->y));

	foreach_bit(i, tests->sample == history->sample ? lanes & tests->lanes : 0) {
		struct fragment *fragment = fragment_of(history, tests->primitive);

		if (!fragment)
			return;
		fragment->is_tested = true;
		fragment->depth = tests->depths[i];
		fragment->failure =
			tests->passed_depth >> i & 1 ? "failed_stencil" : "failed_depth";
		fragment->before.depth = history->now.depth;
		fragment->before.stencil = history->now.stencil;
		fragment->after.depth = history->now.depth = tests->stored_depths[i];
		fragment->after.stencil = history->now.stencil = tests->stored_stencils[i];
	}
}

static void take_fate(struct history *history, const struct event *event)
{
	struct fragment *fragment;

	if (event->fragment.x != history->x || event->fragment.y != history->y ||
	    event->fragment.sample != history->sample ||
	    !(fragment = fragment_of(history, event->fragment.primitive)))
		return;

	bool blends = fragment->pass_type == G13_PASS_TYPE_TRANSLUCENT ||
		      fragment->pass_type == G13_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH;
	const char *const fates[] = {
		[FATE_FAILED] = fragment->failure,
		[FATE_NO_SHADER] = "no_shader",
		[FATE_HIDDEN] = "hidden",
		[FATE_DISCARDED] = "discarded",
		[FATE_SHADED] = blends ? "blended" : "shaded",
	};

	fragment->fate = fates[event->fragment.fate];
}

/* With several samples, the pixel may have several lanes: one for each of some primitives. */
static void begin_wave(struct history *history, const struct wave *wave)
{
	const struct quads *quads = wave->quads;
	uint64_t serial = wave->worker->site.serial;

	foreach_bit(i, wave->present) {
		if (quads->pixels[i] != pixel_in_tile(history) || !quads->coverage[i])
			continue;
		history->runs = serial == history->run_serial ? history->runs + 1 : 1;
		history->run_serial = serial;

		struct fragment *fragment =
			quads->coverage[i] >> history->sample & 1 ?
				fragment_of(history, quads->surfaces[i / QUAD_LANES]->primitive) :
				NULL;

		if (!fragment)
			continue;
		fragment->is_shaded = true;
		fragment->run = history->runs - 1;
		read_tile_buffer(history, &fragment->before);
		read_tile_buffer(history, &fragment->after);
		history->shading = fragment - history->fragments.items + 1;
	}
}

static void take_store(struct history *history, struct worker *worker, const void *packed)
{
	const struct isa_instr *isa = &worker->insn->isa;
	lane_bits scratch;

	if (isa->op != ISA_OP_BLOCK_STORE || history->target_count == DECODE_MAX_TARGETS)
		return;

	const struct image *image = image_from_descriptor(worker, packed, true);
	struct target *target = &history->targets[history->target_count++];
	struct texel_format *format = &target->format;

	memcpy(&target->pbe, packed, sizeof(target->pbe));
	target->offset_B = MIN(*read_bits(worker->wave, &isa->src[4], scratch), SAMPLE_B);
	target->components = 0;
	for (unsigned c = 0; c < 4 && image->format.widths[c]; c++)
		target->components |= BIT(image->swizzle[c]);

	/* As in a block store: equal widths are copied, and otherwise the tile has halves. */
	*format = transfer_texel_format(isa->format);
	texel_format_init(format, format->channels,
			  format->widths[0] == image->format.widths[0] ||
					  texel_is_integer(&image->format) ?
				  image->format.type :
				  G13_CHANNEL_TYPE_FLOAT,
			  0);
}

static void take_wave(struct history *history, const struct event *event)
{
	const struct wave *wave = event->wave;

	if (wave->shader->stage == MODEL_STAGE_TILE && event->kind == EVENT_WAVE_END) {
		if (!wave->quads)
			history->owner = NULL;
		else if (!history->tile->resumes)
			read_tile_buffer(history, &history->initial);
	} else if (wave->shader->stage != MODEL_STAGE_FRAGMENT) {
		return;
	} else if (event->kind == EVENT_WAVE_RUN && !wave->instructions) {
		begin_wave(history, wave);
	} else if (event->kind == EVENT_WAVE_END && history->shading) {
		read_tile_buffer(history, &history->fragments.items[history->shading - 1].after);
		history->shading = 0;
	}
}

static void notify(struct observer *observer, const struct event *event)
{
	struct history *history = (struct history *)observer;

	if (event->kind == EVENT_PRIMITIVE)
		take_primitive(history, event->draw, event->assembled);
	else if (event->kind == EVENT_TILE)
		take_tile(history, event->worker, event->tile);
	else if (event->worker != history->owner)
		worker_set_observed(event->worker, TILE_EVENTS, false);
	else if (event->kind == EVENT_TESTS)
		take_tests(history, event->tests);
	else if (event->kind == EVENT_FRAGMENT)
		take_fate(history, event);
	else if (event->kind == EVENT_DESCRIPTOR)
		take_store(history, event->worker, event->descriptor.packed);
	else
		take_wave(history, event);
}

static double depth_value(const struct history *history, float depth)
{
	return history->is_unorm ? depth / UINT16_MAX : depth;
}

static void put_colour(json_object *list, const struct target *target, const struct values *values)
{
	double colour[4] = { 0, 0, 0, 1 };
	uint32_t bits[4];

	texel_split(&target->format, values->bytes + target->offset_B, bits);

	union texel texel = texel_decode(&target->format, bits);

	foreach_bit(c, target->components)
		colour[c] = channel_value(target->format.type, texel.u[c]);
	put_reals(list, NULL, colour, 4);
}

static void put_values(json_object *to, const char *key, const struct history *history,
		       const struct values *values, bool with_bytes)
{
	json_object *json = put_object(to, key), *colours = put_list(json, "colours");

	for (unsigned i = 0; i < history->target_count; i++)
		put_colour(colours, &history->targets[i], values);
	put_real(json, "depth", depth_value(history, values->depth));
	put_number(json, "stencil", values->stencil);
	if (with_bytes || !history->target_count)
		put_bytes(json, "bytes", values->bytes, history->render->sample_size_B);
}

/* Gives the fragment what it has not measured, from `last`, and then makes that its result. */
static void fill_values(struct fragment *fragment, struct values *last)
{
	if (!fragment->is_tested) {
		fragment->before.depth = fragment->after.depth = last->depth;
		fragment->before.stencil = fragment->after.stencil = last->stencil;
	}
	if (!fragment->is_shaded) {
		memcpy(fragment->before.bytes, last->bytes, sizeof(last->bytes));
		memcpy(fragment->after.bytes, last->bytes, sizeof(last->bytes));
	}
	*last = fragment->after;
}

static void put_fragment(json_object *json, const struct history *history,
			 const struct place *place, const struct fragment *fragment, bool is_json)
{
	put_event(json, "event",
		  (struct event_id){ place->id.submit, place->id.command,
				     survey_find_work(place->command, fragment->serial) });
	put_number(json, "primitive", fragment->id);
	put_number(json, "instance", fragment->instance);
	put_text(json, "pass_type", g13_pass_type_name(fragment->pass_type));
	put_text(json, "fate", fragment->fate);
	if (!fragment->is_rasterised)
		return;
	put_bool(json, "back_facing", fragment->is_back_facing);
	if (fragment->is_tested)
		put_real(json, "depth", depth_value(history, fragment->depth));
	put_values(json, "before", history, &fragment->before, is_json);
	put_values(json, "after", history, &fragment->after, is_json);
	if (!fragment->is_shaded)
		return;
	put_thread(json, "thread",
		   (struct model_thread){ MODEL_STAGE_FRAGMENT,
					  { history->x, history->y, history->layer } });
	put_number(json, "run", fragment->run);
}

static int compare_fragments(const void *a, const void *b)
{
	const struct fragment *x = a, *y = b;

	return COMPARE(x->serial, y->serial)             ?:
		       COMPARE(x->instance, y->instance) ?:
		       COMPARE(x->id, y->id)             ?:
							   COMPARE(x->order, y->order);
}

static void put_history(struct call *call, const struct place *place, struct history *history)
{
	bool is_json = call->request->format == QUERY_JSON;
	struct values last = history->initial;

	if (history->has_initial)
		put_values(call->json, "initial", history, &history->initial, is_json);
	put_bool(call->json, "truncated", history->is_truncated);

	json_object *list = put_list(call->json, "fragments");

	if (history->fragments.count)
		qsort(history->fragments.items, history->fragments.count, sizeof(struct fragment),
		      compare_fragments);
	vec_foreach(fragment, &history->fragments) {
		fill_values(fragment, &last);
		put_fragment(put_object(list, NULL), history, place, fragment, is_json);
	}
}

bool query_pixel(struct call *call)
{
	struct place place;

	if (!call_require(call, "x") || !call_require(call, "y") ||
	    !call_place(call, PLACE_RENDER | PLACE_DRAW, &place))
		return false;

	const struct drm_asahi_cmd_render *render = &place.command->payload.render;
	struct history history = {
		{ BIT(EVENT_PRIMITIVE) | BIT(EVENT_TILE) | TILE_EVENTS, notify, NULL },
		call_number(call, "x", 0, MAX(render->width_px, 1) - 1),
		call_number(call, "y", 0, MAX(render->height_px, 1) - 1),
		call_number(call, "layer", 0, MAX(render->layers, 1) - 1),
		call_number(call, "sample", 0, CLAMP(render->samples, 1, MAX_SAMPLES) - 1),
		render,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	bool ok = call_ok(call) &&
		  replayer_run(call->replayer, &place,
			       (struct run){ .observer = &history.observer }, call->error);

	if (ok)
		put_history(call, &place, &history);
	vec_free(&history.fragments);
	return ok;
}
