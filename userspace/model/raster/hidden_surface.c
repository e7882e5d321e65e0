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

/* Takes the hidden samples away, and with them the blocks that have no other. Gives the first left.
 */
INLINE unsigned prune_samples(struct tile *tile, unsigned samples)
{
	uint32_t hidden[MAX_SAMPLES][TILE_BLOCKS];
	unsigned first = tile->deferred_count;
	bool is_observed = observed(tile->worker, EVENT_FRAGMENT);

	memset(hidden, 0, samples * sizeof(hidden[0]));
	for (unsigned i = tile->deferred_count; i-- > 0;) {
		struct covered_block *block = &tile->deferred[first - 1];
		uint32_t any = 0;

		*block = tile->deferred[i];
		for (unsigned s = 0; s < samples; s++) {
			uint32_t *over = &hidden[s][block->block];

			if (is_observed)
				block_report(tile, FATE_HIDDEN, block->primitive, block->block, s,
					     block->live.lanes[s] & *over);
			any |= block->live.lanes[s] &= ~*over;
			*over |= block->live.lanes[s];
		}
		first -= any != 0;
	}
	return first;
}

static unsigned prune(struct tile *tile)
{
	unsigned samples = tile->render->tile.samples;

	return samples == 1 ? prune_samples(tile, 1) : prune_samples(tile, samples);
}

void hidden_resolve(struct tile *tile)
{
	const struct covered_block *end = tile->deferred + tile->deferred_count;

	if (!tile->deferred_count)
		return;

	for (const struct covered_block *first = tile->deferred + prune(tile), *next; first < end;
	     first = next) {
		for (next = first + 1; next < end && next->primitive == first->primitive; next++)
			;
		tile_begin_primitive(tile, first->primitive);
		fragment_shade(tile, first, next - first);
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
		unsigned first = prune(tile);

		tile->deferred_count -= first;
		memmove(tile->deferred, tile->deferred + first,
			tile->deferred_count * sizeof(*tile->deferred));
		if (tile->deferred_count > DEFERRED_BLOCKS / 2)
			hidden_resolve(tile);
	}
	return true;
}
