// SPDX-License-Identifier: MIT
/*
 * Faces and their axes are those of the Vulkan specification. That ties go to z, and then y, is
 * assumed. A texel beyond a face's edge is found by projecting its direction again, which saves a
 * table of the 24 neighbours.
 */
#include "model/texture/cube.h"

#include "model/format/number.h"

/* For each face: the axis that points at it, those along s and t, and their signs. */
static const struct cube_face {
	uint8_t major, s, t;
	int8_t major_sign, s_sign, t_sign;
} cube_faces[] = {
	{ 0, 2, 1, +1, -1, -1 }, { 0, 2, 1, -1, +1, -1 }, { 1, 0, 2, +1, +1, +1 },
	{ 1, 0, 2, -1, +1, -1 }, { 2, 0, 1, +1, +1, -1 }, { 2, 0, 1, -1, -1, -1 },
};

static unsigned cube_select(const float direction[3])
{
	float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
	unsigned axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;

	return 2 * axis + (direction[axis] < 0);
}

unsigned cube_project(const float direction[3], float st[2])
{
	unsigned index = cube_select(direction);
	const struct cube_face *face = &cube_faces[index];
	float major = fabsf(direction[face->major]);
	float s = face->s_sign * direction[face->s], t = face->t_sign * direction[face->t];

	st[0] = 0.5f * s / major + 0.5f;
	st[1] = 0.5f * t / major + 0.5f;
	return index;
}

void cube_derivative(const float direction[3], const float change[3], float out[2])
{
	const struct cube_face *face = &cube_faces[cube_select(direction)];
	float major = direction[face->major], ratio = change[face->major] / major;

	out[0] = 0.5f * (change[face->s] - direction[face->s] * ratio) / major;
	out[1] = 0.5f * (change[face->t] - direction[face->t] * ratio) / major;
}

unsigned cube_cross_edge(unsigned index, int position[2], int size)
{
	const struct cube_face *face = &cube_faces[index];
	float direction[3], st[2];

	direction[face->major] = face->major_sign * size;
	direction[face->s] = face->s_sign * (2.0f * position[0] + 1 - size);
	direction[face->t] = face->t_sign * (2.0f * position[1] + 1 - size);
	index = cube_project(direction, st);
	for (unsigned axis = 0; axis < 2; axis++)
		position[axis] = float_clamp(st[axis] * size, 0, size - 1);
	return index;
}
