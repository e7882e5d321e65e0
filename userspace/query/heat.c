// SPDX-License-Identifier: MIT
/*
 * Overdraw counts the fragments that covered a pixel, whatever became of them. With several samples
 * it is the most that any one had. Cost adds up the instructions of each SIMD group that had a lane
 * at the pixel, so helper lanes and divergence show in it. One worker has each tile, so neither
 * needs a lock.
 */
#include "model/raster/fragment.h"
#include "query/image.h"

struct heat {
	struct cache cache;
	unsigned layer;
	uint32_t *counts[HEAT_KINDS];
};

struct counter {
	struct observer observer;
	unsigned width, height, samples, layer;
	uint32_t *fragments; /* for each sample */
	uint32_t *instructions;
};

static void notify(struct observer *observer, const struct event *event)
{
	struct counter *counter = (struct counter *)observer;
	const struct wave *wave = event->wave;

	if (event->kind == EVENT_TILE) {
		worker_set_observed(event->worker, BIT(EVENT_FRAGMENT),
				    event->tile->layer == counter->layer);
	} else if (event->kind == EVENT_FRAGMENT) {
		size_t pixel = (size_t)event->fragment.y * counter->width + event->fragment.x;

		counter->fragments[pixel * counter->samples + event->fragment.sample]++;
	} else if (wave->quads && wave->shader->stage == MODEL_STAGE_FRAGMENT) {
		/* The last quad that is present has a sample, and no later one does. */
		uint32_t covered = lanes_where(i, wave->quads->input_coverage[i] != 0);

		for (unsigned lane = 0; lane <= (g13_log2(covered) | (QUAD_LANES - 1)); lane++) {
			struct model_thread thread = wave_thread(wave, lane);
			uint32_t x = thread.id[0], y = thread.id[1];

			if (x >= counter->width || y >= counter->height ||
			    thread.id[2] != counter->layer)
				continue;

			uint32_t *sum = &counter->instructions[(size_t)y * counter->width + x];

			*sum = MIN(*sum + wave->instructions, UINT32_MAX);
		}
	}
}

static void release(struct cache *cache)
{
	for (unsigned kind = 0; kind < HEAT_KINDS; kind++)
		free(((struct heat *)cache)->counts[kind]);
}

const uint32_t *heat_measure(struct call *call, const struct place *place, enum heat_kind kind,
			     unsigned layer)
{
	const struct drm_asahi_cmd_render *render = &place->command->payload.render;
	struct heat *heat = cache_find(call->capture, CACHE_HEAT, place->id);
	size_t pixels = (size_t)render->width_px * render->height_px;
	unsigned samples = CLAMP(render->samples, 1, MAX_SAMPLES);

	if (heat && heat->layer == layer)
		return heat->counts[kind];
	if (pixels > ATTACHMENT_MAX_PIXELS) {
		error_set(call->error, ERROR_UNSUPPORTED, "the render has more than %u pixels",
			  ATTACHMENT_MAX_PIXELS);
		return NULL;
	}

	struct counter counter = {
		{ BIT(EVENT_TILE) | BIT(EVENT_FRAGMENT) | BIT(EVENT_WAVE_END), notify, NULL },
		render->width_px,
		render->height_px,
		samples,
		layer,
		xcalloc(pixels * samples + 1, sizeof(uint32_t)),
		xcalloc(pixels + 1, sizeof(uint32_t)),
	};
	bool ok = replayer_run(call->replayer, place, (struct run){ .observer = &counter.observer },
			       call->error);

	for (size_t pixel = 0; pixel < pixels; pixel++) {
		uint32_t most = 0;

		for (unsigned s = 0; s < samples; s++)
			most = MAX(most, counter.fragments[pixel * samples + s]);
		counter.fragments[pixel] = most;
	}
	heat = xcalloc(1, sizeof(*heat));
	*heat = (struct heat){ { ok ? place->id : (struct event_id){ 0 }, release },
			       layer,
			       { counter.fragments, counter.instructions } };
	cache_replace(call->capture, CACHE_HEAT, &heat->cache);
	return ok ? heat->counts[kind] : NULL;
}
