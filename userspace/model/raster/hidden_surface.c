// SPDX-License-Identifier: MIT
/*
 * Hidden-surface removal. Opaque fragments are tested at once but shaded later, and only where no
 * later opaque fragment has covered them. Any other pass type has to see what is under it, so it
 * first makes the waiting fragments be shaded.
 *
 * The hardware takes the driver's word for the pass type. A blending draw that is marked opaque
 * gives one layer, and not the blend (measured on an M2 Max). That a shader which writes memory is
 * never hidden is assumed.
 */
#include "model/raster/fragment.h"

static bool is_opaque(const struct draw *draw)
{
	return draw->ppp->control.pass_type == G13_PASS_TYPE_OPAQUE &&
	       !draw->fragment->shader->program->writes_memory;
}

/* Takes the hidden samples away, and with them the blocks that have no other. */
static void prune(struct tile *tile)
{
	struct samples hidden[TILE_BLOCKS] = { 0 };
	unsigned first = tile->deferred_count;
	bool is_observed = observed(tile->worker, EVENT_FRAGMENT);

	for (unsigned i = tile->deferred_count; i-- > 0;) {
		struct deferred_block *deferred = &tile->deferred[i];
		uint32_t any = 0;

		for (unsigned s = 0; is_observed && s < MAX_SAMPLES; s++)
			block_report(tile, FATE_HIDDEN, deferred->primitive, deferred->block, s,
				     deferred->live.lanes[s] & hidden[deferred->block].lanes[s]);
		for (unsigned s = 0; s < MAX_SAMPLES; s++) {
			any |= deferred->live.lanes[s] &= ~hidden[deferred->block].lanes[s];
			hidden[deferred->block].lanes[s] |= deferred->live.lanes[s];
		}
		if (any && --first != i)
			tile->deferred[first] = *deferred;
	}
	tile->deferred_count -= first;
	if (first)
		memmove(tile->deferred, tile->deferred + first,
			tile->deferred_count * sizeof(*tile->deferred));
}

void hidden_resolve(struct tile *tile)
{
	const struct primitive *current = NULL;

	if (!tile->deferred_count)
		return;

	prune(tile);
	for (unsigned i = 0; i < tile->deferred_count; i++) {
		const struct deferred_block *deferred = &tile->deferred[i];

		if (deferred->primitive != current) {
			current = deferred->primitive;
			tile_begin_primitive(tile, current);
			fragment_next_surface(tile, current);
		}
		fragment_queue(tile, deferred->block, &deferred->live, &deferred->covered);
	}
	tile->deferred_count = 0;
	fragment_flush(tile);
}

bool hidden_defers(struct tile *tile, const struct draw *draw)
{
	if (draw->ppp->control.no_tag_write)
		return false;
	if (!is_opaque(draw)) {
		hidden_resolve(tile);
		return false;
	}

	if (tile->deferred_count + TILE_BLOCKS > DEFERRED_BLOCKS) {
		prune(tile);
		if (tile->deferred_count > DEFERRED_BLOCKS / 2)
			hidden_resolve(tile);
	}
	return true;
}
