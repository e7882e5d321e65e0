#version 460
// SPDX-License-Identifier: MIT
// C = A x B, tiled through workgroup memory. Each thread keeps 4 x 4 sums, as inference kernels do.
#extension GL_EXT_buffer_reference : require

#define SIDE 512
#define TILE 64
#define DEPTH 16
#define OWN 4

layout(local_size_x = TILE / OWN, local_size_y = TILE / OWN) in;
layout(buffer_reference, std430) buffer Matrices { float a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE]; };
layout(push_constant) uniform Constants { Matrices m; };

shared float a[DEPTH][TILE + 1], b[DEPTH][TILE];

void main()
{
	uvec2 corner = gl_WorkGroupID.xy * TILE, own = gl_LocalInvocationID.xy * OWN;
	mat4 sums = mat4(0);

	for (uint first = 0; first < SIDE; first += DEPTH) {
		for (uint n = 0; n < OWN; n++) {
			uint i = gl_LocalInvocationIndex + n * TILE * DEPTH / OWN;

			a[i % DEPTH][i / DEPTH] = m.a[corner.y + i / DEPTH][first + i % DEPTH];
			b[i / TILE][i % TILE] = m.b[first + i / TILE][corner.x + i % TILE];
		}
		barrier();
		for (uint k = 0; k < DEPTH; k++) {
			vec4 row = vec4(b[k][own.x], b[k][own.x + 1], b[k][own.x + 2], b[k][own.x + 3]);

			for (uint y = 0; y < OWN; y++)
				sums[y] += a[k][own.y + y] * row;
		}
		barrier();
	}
	for (uint y = 0; y < OWN; y++)
		for (uint x = 0; x < OWN; x++)
			m.c[corner.y + own.y + y][corner.x + own.x + x] = sums[y][x];
}
