/* SPDX-License-Identifier: MIT */
/* The geometry of cube maps. */
#pragma once

/* Gives the face that a direction points at, and the coordinates on it. */
unsigned cube_project(const float direction[3], float st[2]);

/* How the coordinates on the face change with the direction. */
void cube_derivative(const float direction[3], const float change[3], float out[2]);

/* Moves a texel that is just off its face to the neighbouring face, and gives that face. */
unsigned cube_cross_edge(unsigned face, int position[2], int size);
