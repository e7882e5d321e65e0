/* SPDX-License-Identifier: MIT */
/*
 * State that the model could run with, but that Mesa takes care never to give the hardware. Only a
 * strict job calls these.
 */
#pragma once

#include "model/core/wave.h"
#include "streams/ppp.h"

void check_occupancy(struct worker *worker, const struct shader *shader, unsigned threads);

/* For a draw that stops before the rasteriser. */
void check_discard(struct worker *worker, const struct ppp *ppp);

/* These follow ppp_resolve(). */
void check_region_clips(struct worker *worker, const struct ppp *ppp);
void check_triangle_merging(struct worker *worker, const struct ppp *ppp,
			    const struct shader *fragment);

/* For a fragment shader or a tile's program. */
void check_tile_size(struct worker *worker, const struct shader *shader);
void check_partial_programs(struct worker *worker);
