// SPDX-License-Identifier: MIT
#include "model/texture/cube.h"

/* Projecting the texel's direction again saves a table of the 24 neighbours. */
unsigned cube_cross_edge(unsigned face, int position[2], int size)
{
	float sign = face & 1 ? -1 : 1, major = sign * size;
	float s = 2.0f * position[0] + 1 - size, t = 2.0f * position[1] + 1 - size;

	face = cube_project(face >= 4 ? (struct direction){ sign * s, -t, major } :
			    face >= 2 ? (struct direction){ s, major, sign * t } :
					(struct direction){ major, -t, -sign * s },
			    &s, &t);
	position[0] = float_clamp(s * size, 0, size - 1);
	position[1] = float_clamp(t * size, 0, size - 1);
	return face;
}
