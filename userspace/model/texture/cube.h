/* SPDX-License-Identifier: MIT */
/*
 * Cube maps. Faces and their axes are those of the Vulkan specification. Ties go to x, and then y
 * (measured on an M2 Max). No branches, so that loops over lanes vectorise.
 */
#pragma once

#include "model/format/number.h"

struct direction {
	float x, y, z;
};

/* A vector's components along a face's axes. */
struct on_face {
	float major, s, t;
};

INLINE unsigned cube_select(struct direction d)
{
	float x = fabsf(d.x), y = fabsf(d.y), z = fabsf(d.z);

	return ((x >= y) & (x >= z)) ? d.x < 0 : y >= z ? 2 + (d.y < 0) : 4 + (d.z < 0);
}

INLINE struct on_face cube_turn(unsigned face, struct direction d)
{
	float sign = face & 1 ? -1 : 1;

	return (struct on_face){ face >= 4 ? d.z :
				 face >= 2 ? d.y :
					     d.x,
				 face >= 4 ? sign * d.x :
				 face >= 2 ? d.x :
					     -sign * d.z,
				 face / 2 == 1 ? sign * d.z : -d.y };
}

/* Gives the face, and coordinates from 0 to 1 on it. */
INLINE unsigned cube_project(struct direction d, float *s, float *t)
{
	unsigned face = cube_select(d);
	struct on_face at = cube_turn(face, d);

	*s = 0.5f * at.s / fabsf(at.major) + 0.5f;
	*t = 0.5f * at.t / fabsf(at.major) + 0.5f;
	return face;
}

/* How those coordinates change with the direction, up to their signs. */
INLINE void cube_derivative(struct direction d, struct direction change, float *ds, float *dt)
{
	struct on_face at = cube_turn(cube_select(d), d), by = cube_turn(cube_select(d), change);
	float ratio = by.major / at.major;

	*ds = 0.5f * (by.s - at.s * ratio) / at.major;
	*dt = 0.5f * (by.t - at.t * ratio) / at.major;
}

/* Moves a texel that is just beyond a face's edge to its neighbour, and gives that face. */
unsigned cube_cross_edge(unsigned face, int position[2], int size);
